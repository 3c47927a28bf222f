import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeCargo, inRoom, manifest, program } from './projects.ts';

/** Prints when each of its two crates was compiled. */
const stamped = (word: string) => ({
  'Cargo.toml': manifest(),
  'build.rs':
    'fn main() { println!("cargo:rerun-if-changed=build.rs\\ncargo:rustc-env=AT={:?}", std::time::Instant::now()) }',
  'src/main.rs': `fn main() { print!("${word} {}", env!("AT")) }`,
});
const EMPTY = { 'Cargo.toml': manifest(), 'src/lib.rs': '' };

describeCargo('warm builds', ({ run, create, home }) => {
  async function ownHome(limits = {}) {
    const own = mkdtempSync(join(tmpdir(), 'crabrix-warmth-'));
    onTestFinished(() => rmSync(own, { recursive: true, force: true, maxRetries: 10 }));
    const kept = () => (existsSync(join(own, 'builds')) ? readdirSync(join(own, 'builds')) : []);
    return { ...(await create({ home: own, limits })), kept };
  }

  test("a room's build serves its next job and a later engine, and no other room", async () => {
    const at = (await run(stamped('one'), inRoom('a'))).stdout.slice('one '.length);
    expect((await run(stamped('two'), inRoom('a'))).stdout).toBe(`two ${at}`);
    const later = await create();
    const isHeld = (name: string) => readdirSync(join(home, 'builds', name, 'claims')).length > 0;
    await expect.poll(() => readdirSync(join(home, 'builds')).some(isHeld)).toBe(false);
    expect((await later.run(stamped('one'), inRoom('a'))).stdout).toBe(`one ${at}`);
    const [other, same] = await Promise.all([
      later.run(stamped('one'), inRoom('b')),
      later.run(stamped('two'), inRoom('b')),
    ]);
    expect([other.stdout, same.stdout]).toEqual([expect.stringMatching(/^one /), expect.stringMatching(/^two /)]);
    expect(other.stdout).not.toContain(at);
  });

  test('a build script that writes among the source gives the same answer each time', async () => {
    const files = {
      ...program('print!("{}", include!("made.rs"))'),
      'build.rs':
        'fn main() { println!("cargo:rerun-if-changed=build.rs"); std::fs::write("src/made.rs", "2").unwrap() }',
      'src/made.rs': '1',
    };
    for (const _ of [1, 2]) expect((await run(files, inRoom('generated'))).stdout).toBe('2');
  });

  test('a folder goes when its room ends or expires, and a job outside a room keeps none', async () => {
    const { engine, run, kept } = await ownHome();
    await run(EMPTY, { operation: 'check', ...inRoom('ends') });
    await run(EMPTY, { operation: 'check' });
    await run(EMPTY, { operation: 'check', ...inRoom('expires', 1500) });
    await expect.poll(kept).toHaveLength(1);
    engine.forget('ends');
    await expect.poll(kept).toEqual([]);
  });

  test('the least recently used folder goes when the total is over the cap', async () => {
    const { run, kept } = await ownHome({ keptBytes: 1_500_000 });
    const files = { ...EMPTY, padding: 'x'.repeat(1_000_000) };
    await run(files, { operation: 'check', ...inRoom('old') });
    const [old] = kept();
    await run(files, { operation: 'check', ...inRoom('new') });
    await expect.poll(kept).toHaveLength(1);
    expect(kept()).not.toContain(old);
  });
});
