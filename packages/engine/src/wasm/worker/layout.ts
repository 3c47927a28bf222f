/**
 * The compiler and the interpreted program share one WASI process. Where a call's arguments lie on the compiler's
 * own stack tells them apart: those addresses are fixed in the pinned build, and no program can choose them.
 */

/** Where the interpreter stores the time as it starts, which is once the program has compiled. */
export const START_TIME_ADDRESS = 979_752;

/** The buffer lists of a program's two ways to stderr: `write` and `miri_write_to_stderr`. */
export const PROGRAM_STDERR_ADDRESSES = [974_308, 977_172];

/** The pointer and length of the interpreter's `Vec<Thread>`, and where a thread has its number of frames. */
const THREADS_ADDRESS = 984_380;
const THREAD_BYTES = 144;
const DEPTH_OFFSET = 112;

/** The number of frames of the program's deepest thread. Meaningful only while it runs. */
export function callDepth(memory: DataView): number {
  const threads = memory.getUint32(THREADS_ADDRESS, true);
  let depth = 0;
  for (let index = memory.getUint32(THREADS_ADDRESS + 4, true) - 1; index >= 0; index--) {
    const address = threads + index * THREAD_BYTES + DEPTH_OFFSET;
    if (address + 4 > memory.byteLength) return 0;
    depth = Math.max(depth, memory.getUint32(address, true));
  }
  return depth;
}

/** The last letter of the `--cfg=miri` that the driver adds to every command. */
export const MIRI_CFG_ADDRESS = 1_052_229;
