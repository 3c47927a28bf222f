import type { EngineJob, Pause, StepMode } from '@crabrix/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeEngines } from './engines.ts';
import { perform } from './jobs.ts';

const at = (...lines: number[]) => lines.map((line) => ({ path: 'main.rs', line }));
const lines = (pauses: Pause[]) => pauses.map(({ location }) => location.line);
const values = (pause?: Pause) => Object.fromEntries(pause!.locals.map(({ name, value }) => [name, value]));
const stepInto = (job: EngineJob) => job.step('into');

const CALLS = `fn double(n: u32) -> u32 {
    let twice = n * 2;
    twice
}
fn main() {
    let a = double(1);
    let b = double(a) + double(3);
    // A comment.
    println!("{}",
        a + b);
    println!("end");
}`;

/** Moves, borrows, late initialisation, closures, async and temporaries, with every drop printed. */
const OWNERSHIP = `use std::{future::Future, pin::pin, sync::Arc, task::*};
#[derive(Debug)]
struct Noisy(&'static str);
impl Drop for Noisy { fn drop(&mut self) { println!("drop {}", self.0) } }
struct Pair { left: Noisy, right: Noisy }
struct Idle;
impl Wake for Idle { fn wake(self: Arc<Self>) {} }
const fn size() -> usize { let n = 2; n }
static TABLE: [u8; { 1 + 1 }] = [{ 7 }; size()];
async fn later(n: u8) -> u8 { let m = async { n + 1 }.await; m }
fn consume(noisy: Noisy) -> usize { noisy.0.len() }
fn main() {
    let pair = Pair { left: Noisy("left"), right: Noisy("right") };
    let only_left = move || { println!("{}", pair.left.0); };
    only_left();
    drop(only_left);
    let late;
    if TABLE[0] > 1 { late = Noisy("late") } else { late = Noisy("other") }
    let mut moved = Noisy("moved");
    for _ in 0..2 { consume(moved); moved = Noisy("again"); }
    let outlived;
    { let short = String::from("short"); outlived = &short; println!("{outlived}"); }
    let kept = &Noisy("extended");
    let length = match Noisy("scrutinee").0 { "" => 0, name if name.len() > 3 => Noisy("arm").0.len(), _ => 1 };
    let Some(first) = [late.0, kept.0].iter().map(|name| name.len() + length).next() else { return };
    let waker = Arc::new(Idle).into();
    println!("{first} {:?} {}", pin!(later(1)).poll(&mut Context::from_waker(&waker)), column!());
    match first { 7 => panic!("at {}", dbg!(first)), _ => {} }
}`;

describeEngines('debugging', ({ run, create }) => {
  const debug: typeof run = (source, options) => run(source, { operation: 'debug', ...options });

  test('a breakpoint in a second file shows frames and locals as a person would read them', async () => {
    const files = {
      'main.rs': `mod shop;
fn main() {
    println!("before");
    let cart = shop::Cart { owner: "Ada".into(), prices: vec![3, 4] };
    println!("{}", cart.total(Some(1.5)));
}`,
      'shop.rs': `#[derive(Debug)]
pub struct Cart { pub owner: String, pub prices: Vec<u32> }
struct Till;
impl Cart {
    pub fn total<T>(&self, tip: T) -> u32 {
        let (till, sum) = (Till, self.prices.iter().sum());
        sum
    }
}`,
    };
    const order: string[] = [];
    const job = await debug(files, {
      breakpoints: [{ path: 'shop.rs', line: 7 }],
      onEvent: (_, { kind }) => order.push(kind),
    });
    expect(job.pauses).toEqual([
      {
        location: { path: 'shop.rs', line: 7 },
        frames: [
          { name: 'Cart::total', path: 'shop.rs', line: 7 },
          { name: 'main', path: 'main.rs', line: 5 },
        ],
        locals: [
          { name: 'self', type: '&Cart', value: 'Cart { owner: "Ada", prices: [3, 4] }' },
          { name: 'tip', type: 'Option<f64>', value: 'Some(1.5)' },
          { name: 'till', type: 'Till', value: 'Till' },
          { name: 'sum', type: 'u32', value: '7' },
        ],
      },
    ]);
    expect(job).toMatchObject({ outcome: 'ok', stdout: 'before\n7\n' });
    expect(order.indexOf('stdout')).toBeLessThan(order.indexOf('paused'));
  });

  test('with no breakpoints it pauses at the first statement, and steps into, out and over', async () => {
    const steps: StepMode[] = ['into', 'out', 'into', 'over', 'over'];
    const job = await debug(CALLS, {
      onPause: (paused, { length }) => (length <= steps.length ? paused.step(steps[length - 1]!) : paused.continue()),
    });
    expect(lines(job.pauses)).toEqual([6, 2, 7, 2, 3, 9]);
    expect(job).toMatchObject({ outcome: 'ok', stdout: '12\nend\n' });
  });

  test('a breakpoint finds its statement, or says that there is none', async () => {
    const job = await debug(CALLS, { breakpoints: at(1, 10, 40) });
    expect(lines(job.pauses)).toEqual([2, 2, 2, 9]);
    expect(job.diagnostics).toMatchObject([{ level: 'warning', message: expect.stringContaining('main.rs:40') }]);
  });

  test('breakpoints can change while paused and while running', async () => {
    const source = 'fn main() {\n  println!("go");\n  loop {\n    std::hint::spin_loop();\n  }\n}';
    const job = await debug(source, {
      breakpoints: at(2, 3),
      onPause(paused, { length }) {
        paused.setBreakpoints([]);
        if (length === 1) paused.continue();
        else paused.stop();
      },
      onEvent: (running, { kind }) => kind === 'stdout' && running.setBreakpoints(at(4)),
    });
    expect(job.outcome).toBe('stopped');
    expect(lines(job.pauses)).toEqual([2, 4]);
  });

  test('a local shows wherever it may be read, and nowhere else', async () => {
    const source = `fn main() {
    let mut list = vec![1];
    let first = &mut list[0];
    *first += 1;
    list.push(5);
    let mut text = String::from("a");
    drop(text);
    text = String::from("b");
    let list = list.len();
    println!("{list}{text}");
}`;
    const { pauses } = await debug(source, { onPause: stepInto });
    expect(pauses.map(values)).toEqual([
      {},
      { list: '[1]' },
      { first: '1' },
      { list: '[2]', first: '2' },
      { list: '[2, 5]' },
      { list: '[2, 5]', text: '"a"' },
      { list: '[2, 5]' },
      { list: '[2, 5]', text: '"b"' },
      { list: '2', text: '"b"' },
    ]);
  });

  test('stepping through a program changes neither its output, its drop order nor its panic', async () => {
    const plain = await run(OWNERSHIP);
    const stepped = await debug(OWNERSHIP, { onPause: stepInto });
    expect(plain).toMatchObject({ exitCode: 101, stdout: expect.stringContaining('drop right') });
    const { stdout, stderr, exitCode, diagnostics } = plain;
    expect(stepped).toMatchObject({ stdout, stderr, exitCode, diagnostics });
    const functions = stepped.pauses.map(({ frames }) => frames[0]!.name);
    expect(functions).toEqual(expect.arrayContaining(['main::{closure}', 'Noisy::drop', 'later', 'later::{async}']));
    expect(values(stepped.pauses.findLast(({ frames }) => frames.length === 1))).toMatchObject({
      late: 'Noisy("late")',
      first: '7',
    });
  });

  test('a thread pauses in its closure and shows what that captured', async () => {
    const source = `fn main() {
    let name = String::from("worker");
    std::thread::spawn(move || {
        println!("{name}");
    }).join().unwrap();
}`;
    const job = await debug(source, { breakpoints: at(4) });
    expect(job.pauses).toMatchObject([
      { frames: [{ name: 'main::{closure}' }], locals: [{ name: 'name', value: '"worker"' }] },
    ]);
  });

  test('long, cyclic and panicking values are shown safely', async () => {
    const source = `use std::{cell::RefCell, fmt, rc::Rc};
#[derive(Debug)] struct Ring(RefCell<Option<Rc<Ring>>>);
struct Touchy;
impl fmt::Debug for Touchy { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { panic!("no") } }
fn main() {
    let (long, ring, touchy) = ("é".repeat(600), Rc::new(Ring(None.into())), Touchy);
    ring.0.replace(Some(ring.clone()));
    println!("done");
}`;
    const job = await debug(source, { breakpoints: at(4, 8) });
    expect(job).toMatchObject({ outcome: 'ok', stdout: 'done\n' });
    expect(job.pauses.map(values)).toEqual([
      {
        long: `"${'é'.repeat(499)}…`,
        ring: expect.stringMatching(/^Ring\(RefCell.*…$/),
        touchy: '<its Debug panicked>',
      },
    ]);
  });

  test('frames are right after a deep recursion has returned', async () => {
    const source = `fn down(n: u32) { if n > 0 { down(n - 1) } }
fn middle() { down(200);
    print!("") }
fn main() { middle() }`;
    const { pauses } = await debug(source, { breakpoints: at(3) });
    expect(pauses[0]!.frames.map(({ name }) => name)).toEqual(['middle', 'main']);
  });

  test('names outside ASCII, and syntax that the parser does not know, still debug', async () => {
    const source = 'fn main() {\n  let 数 = 7u8;\n  match 数 {\n    5.. => print!("big"),\n    _ => {}\n  }\n}';
    const job = await debug(source, { breakpoints: at(4) });
    expect(job).toMatchObject({
      stdout: 'big',
      pauses: [{ location: { line: 4 }, locals: [{ name: '数', value: '7' }] }],
    });
  });

  test('a function that cannot take pauses is named, and the rest still pauses', async () => {
    const source = 'fn odd() { struct __frame; print!("odd") }\nfn main() {\n  odd();\n}';
    const job = await debug(source, { breakpoints: at(3) });
    expect(job).toMatchObject({ stdout: 'odd', pauses: [{ location: { line: 3 } }] });
    expect(job.diagnostics).toContainEqual(
      expect.objectContaining({ line: 1, message: expect.stringContaining('pause in `odd`') }),
    );
  });

  test('a program that reads its own source sees no checkpoints', async () => {
    const files = {
      'main.rs': 'fn main() { print!("{}{}", include_str!("data.rs"), std::fs::read_to_string("main.rs").unwrap()) }',
      'data.rs': 'fn f() { g() }',
    };
    expect(await debug(files)).toMatchObject({ stdout: files['data.rs'] + files['main.rs'] });
  });

  test('time spent paused does not count against the limit', async () => {
    const engine = await create({ limits: { runMs: 30_000 } });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const onPause = (job: EngineJob) => {
      vi.advanceTimersByTime(60_000);
      job.continue();
    };
    expect(await perform(engine, 'fn main() { print!("") }', { operation: 'debug', onPause })).toMatchObject({
      outcome: 'ok',
    });
  });
});
