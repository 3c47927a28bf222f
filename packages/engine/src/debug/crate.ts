import type { SupportCrate } from '../support-crate.ts';
import { ACTIONS } from './actions.ts';

/** Files under /target. The native engine passes the channel as descriptor 3 instead. */
export const DEVICES = { breakpoints: 'breakpoints', channel: 'channel' };

/** Names another place for the breakpoints, for a native program that has no sandbox to put them under /target. */
export const BREAKPOINTS_VARIABLE = 'CRABRIX_BREAKPOINTS';

const MAX_FRAMES = 64;
const MAX_VALUE_BYTES = 1000;

/**
 * What checkpoints call. A pause is one message of little-endian u32s: its length, the session's secret, the number
 * of frames, each frame's checkpoint, and for each local its binding and two length-prefixed texts (type, value).
 */
export const DEBUG_CRATE: SupportCrate = {
  name: '__crabrix',
  source: `
#![feature(specialization, thread_local)]
use std::fmt::{self, Debug, Write as _};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

const FRAMES: usize = ${MAX_FRAMES};
const ANY_DEPTH: usize = usize::MAX;

/// The latest checkpoint of each of the innermost frames, as a ring.
#[thread_local] static mut STACK: [u32; FRAMES] = [0; FRAMES];
#[thread_local] static mut DEPTH: usize = 0;
/// A step ends at the next checkpoint no deeper than this, unless another thread has paused since.
#[thread_local] static mut STEP_DEPTH: usize = 0;
#[thread_local] static mut STEP_PAUSE: usize = 0;
/// Set while a local's own Debug code runs, which has checkpoints too.
#[thread_local] static mut DESCRIBING: bool = false;
static PAUSES: AtomicUsize = AtomicUsize::new(0);
static PAUSED: AtomicBool = AtomicBool::new(false);
static CHANNEL: Mutex<Option<File>> = Mutex::new(None);

pub struct Frame { displaced: u32, ends_step: bool }

/// An async body enters anew at each checkpoint, so leaving it must not end a step.
#[inline(always)]
pub fn enter(ends_step: bool) -> Frame {
    unsafe {
        DEPTH += 1;
        Frame { displaced: STACK[DEPTH % FRAMES], ends_step }
    }
}

impl Drop for Frame {
    #[inline(always)]
    fn drop(&mut self) {
        unsafe {
            STACK[DEPTH % FRAMES] = self.displaced;
            if STEP_DEPTH == DEPTH && self.ends_step { STEP_DEPTH -= 1 }
            DEPTH -= 1;
        }
    }
}

/// Whether to pause at this checkpoint.
#[inline(never)]
pub fn reach(checkpoint: u32) -> bool {
    unsafe {
        if DESCRIBING { return false }
        STACK[DEPTH % FRAMES] = checkpoint;
        if PAUSED.load(Relaxed) { drop(CHANNEL.lock()) }
        (DEPTH <= STEP_DEPTH && STEP_PAUSE == PAUSES.load(Relaxed)) || is_breakpoint(checkpoint as usize)
    }
}

fn open_breakpoints() -> i32 {
    let elsewhere = if cfg!(miri) { None } else { std::env::var_os("${BREAKPOINTS_VARIABLE}") };
    File::open(elsewhere.unwrap_or("/target/${DEVICES.breakpoints}".into())).unwrap().into_raw_fd()
}

#[cfg(miri)]
#[inline]
unsafe fn is_breakpoint(checkpoint: usize) -> bool {
    extern "C" {
        fn read(fd: i32, to: *mut u8, size: usize) -> isize;
        fn lseek64(fd: i32, offset: i64, whence: i32) -> i64;
    }
    #[thread_local] static mut TABLE: i32 = 0;
    #[thread_local] static mut FLAG: u8 = 0;
    if TABLE == 0 { TABLE = open_breakpoints() }
    lseek64(TABLE, checkpoint as i64, 0);
    read(TABLE, std::ptr::addr_of_mut!(FLAG), 1);
    FLAG != 0
}

#[cfg(not(miri))]
unsafe fn is_breakpoint(checkpoint: usize) -> bool {
    extern "C" {
        fn mmap(at: usize, size: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> usize;
    }
    const PROT_READ: i32 = 1;
    const MAP_SHARED: i32 = 1;
    static TABLE: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    let table = *TABLE.get_or_init(|| {
        let fd = open_breakpoints();
        let file = File::from_raw_fd(fd);
        mmap(0, file.metadata().unwrap().len() as usize, PROT_READ, MAP_SHARED, fd, 0)
    });
    ((table + checkpoint) as *const u8).read_volatile() != 0
}

struct Clipped(String);

impl fmt::Write for Clipped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut room = ${MAX_VALUE_BYTES}usize.checked_sub(self.0.len()).ok_or(fmt::Error)?;
        if text.len() <= room { return Ok(self.0.push_str(text)) }
        while !text.is_char_boundary(room) { room -= 1 }
        self.0.push_str(&text[..room]);
        self.0.push('…');
        Err(fmt::Error)
    }
}

trait Describe { fn describe(&self) -> String; }

impl<T> Describe for T {
    default fn describe(&self) -> String { String::new() }
}

impl<T: Debug> Describe for T {
    fn describe(&self) -> String {
        let mut text = Clipped(String::new());
        let _ = write!(text, "{self:?}");
        text.0
    }
}

pub struct Pause { channel: MutexGuard<'static, Option<File>>, message: Vec<u8> }

#[inline(never)]
pub fn pause(secret: u32) -> Pause {
    let mut pause = Pause { channel: CHANNEL.lock().unwrap(), message: Vec::with_capacity(4096) };
    PAUSED.store(true, Relaxed);
    unsafe {
        DESCRIBING = true;
        let frames = DEPTH.min(FRAMES);
        pause.number(0);
        pause.number(secret);
        pause.number(frames as u32);
        for level in 0..frames { pause.number(STACK[(DEPTH - level) % FRAMES]) }
    }
    pause
}

impl Pause {
    fn number(&mut self, number: u32) {
        self.message.extend_from_slice(&number.to_le_bytes());
    }

    #[inline(never)]
    fn record(&mut self, binding: u32, type_name: &str, value: &dyn Describe) {
        let value = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| value.describe()));
        self.number(binding);
        for text in [type_name, value.as_deref().unwrap_or("<its Debug panicked>")] {
            self.number(text.len() as u32);
            self.message.extend_from_slice(text.as_bytes());
        }
    }

    #[inline(never)]
    pub fn local<T>(mut self, binding: u32, value: &T) -> Self {
        self.record(binding, std::any::type_name::<T>(), value);
        self
    }

    #[inline(never)]
    pub fn wait(mut self) {
        let length = (self.message.len() as u32).to_le_bytes();
        self.message[..4].copy_from_slice(&length);
        let channel = self.channel.get_or_insert_with(|| match cfg!(miri) {
            true => File::options().read(true).write(true).open("/target/${DEVICES.channel}").unwrap(),
            false => unsafe { File::from_raw_fd(3) },
        });
        let mut action = [0];
        channel.write_all(&self.message).and_then(|()| channel.read_exact(&mut action)).unwrap();
        unsafe {
            STEP_PAUSE = PAUSES.fetch_add(1, Relaxed) + 1;
            STEP_DEPTH = match action[0] {
                ${ACTIONS.into} => ANY_DEPTH,
                ${ACTIONS.over} => DEPTH,
                ${ACTIONS.out} => DEPTH - 1,
                _ => 0,
            };
            DESCRIBING = false;
        }
        PAUSED.store(false, Relaxed);
    }
}
`,
};
