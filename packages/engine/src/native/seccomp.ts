/** System call numbers, from the kernel's unistd.h, and the AUDIT_ARCH value of each architecture. */
const ARCHITECTURES = {
  // clone3, fork, vfork, socket, io_uring_setup, unshare, memfd_create, shmget, msgget, add_key, request_key, keyctl
  x64: { audit: 0xc000003e, clone: 56, denied: [435, 57, 58, 41, 425, 272, 319, 29, 68, 248, 249, 250] },
  arm64: { audit: 0xc00000b7, clone: 220, denied: [435, 198, 425, 97, 279, 194, 186, 217, 218, 219] },
};

const [LOAD, IF_EQUAL, IF_AT_LEAST, IF_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
const FIELDS = { number: 0, architecture: 4, firstArgument: 16 };
const X32_CALLS = 0x40000000;
const CLONE_THREAD = 0x10000;
const ALLOW = 0x7fff0000;
/** ENOSYS, on which the C library falls back from clone3 to clone, whose flags a filter can read. */
const DENY = 0x00050000 | 38;

type Instruction = [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

/**
 * A BPF filter that keeps a program to one process, so that its caps on memory and CPU time are the job's, and away
 * from sockets, kernel keys and memory that the caps would not count. Undefined on other architectures.
 */
export function seccompFilter(): Buffer | undefined {
  if (process.arch !== 'x64' && process.arch !== 'arm64') return undefined;
  const { audit, clone, denied } = ARCHITECTURES[process.arch];
  const deny: Instruction = [RETURN, DENY];
  const program: Instruction[] = [
    [LOAD, FIELDS.architecture],
    [IF_EQUAL, audit, 1, 0],
    deny,
    [LOAD, FIELDS.number],
    [IF_AT_LEAST, X32_CALLS, 0, 1],
    deny,
    ...denied.flatMap((call): Instruction[] => [[IF_EQUAL, call, 0, 1], deny]),
    [IF_EQUAL, clone, 0, 3],
    [LOAD, FIELDS.firstArgument],
    [IF_BIT, CLONE_THREAD, 1, 0],
    deny,
    [RETURN, ALLOW],
  ];
  const filter = Buffer.alloc(program.length * 8);
  for (const [index, [code, value, ifTrue = 0, ifFalse = 0]] of program.entries()) {
    filter.writeUInt16LE(code, index * 8);
    filter.set([ifTrue, ifFalse], index * 8 + 2);
    filter.writeUInt32LE(value, index * 8 + 4);
  }
  return filter;
}
