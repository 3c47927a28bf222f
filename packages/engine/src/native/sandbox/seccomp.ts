/** System call numbers, from the kernel's unistd.h, and the AUDIT_ARCH value of each architecture. */
const ARCHITECTURES = {
  x64: {
    audit: 0xc000003e,
    clone: 56,
    socket: 41,
    forks: [57, 58],
    // clone3, io_uring_setup, unshare, memfd_create, shmget, msgget, add_key, request_key, keyctl, ptrace, process_vm_writev
    denied: [435, 425, 272, 319, 29, 68, 248, 249, 250, 101, 311],
  },
  arm64: {
    audit: 0xc00000b7,
    clone: 220,
    socket: 198,
    forks: [],
    denied: [435, 425, 97, 279, 194, 186, 217, 218, 219, 117, 271],
  },
};

const [LOAD, IF_EQUAL, IF_AT_LEAST, IF_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
const FIELDS = { number: 0, architecture: 4, firstArgument: 16 };
const X32_CALLS = 0x40000000;
const CLONE_THREAD = 0x10000;
const CLONE_NEWUSER = 0x10000000;
/** AF_UNIX, AF_INET, AF_INET6 and AF_NETLINK. A network namespace does not contain all others, such as AF_VSOCK. */
const FAMILIES = [1, 2, 10, 16];

type Instruction = [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

const ALLOW: Instruction = [RETURN, 0x7fff0000];
/** ENOSYS, on which the C library falls back from clone3 to clone, whose flags a filter can read. */
const DENY: Instruction = [RETURN, 0x00050000 | 38];

export const HAS_FILTER = process.platform === 'linux' && process.arch in ARCHITECTURES;

/**
 * A BPF filter that keeps a command from kernel keys, namespaces of its own, and memory that the caps would not count.
 * With `oneProcess` it also has no sockets and cannot fork, so that its caps on memory and CPU time are the job's.
 */
export function seccompFilter(oneProcess: boolean): Buffer {
  const { audit, clone, socket, forks, denied } = ARCHITECTURES[process.arch as keyof typeof ARCHITECTURES];
  const on = (call: number, ...checks: Instruction[]): Instruction[] => [[IF_EQUAL, call, 0, checks.length], ...checks];
  const argument: Instruction = [LOAD, FIELDS.firstArgument];
  const program: Instruction[] = [
    [LOAD, FIELDS.architecture],
    [IF_EQUAL, audit, 1, 0],
    DENY,
    [LOAD, FIELDS.number],
    [IF_AT_LEAST, X32_CALLS, 0, 1],
    DENY,
    ...[...denied, ...(oneProcess ? forks : [])].flatMap((call) => on(call, DENY)),
    ...on(socket, argument, ...(oneProcess ? [] : FAMILIES).flatMap((family) => on(family, ALLOW)), DENY),
    ...on(clone, argument, oneProcess ? [IF_BIT, CLONE_THREAD, 1, 0] : [IF_BIT, CLONE_NEWUSER, 0, 1], DENY),
    ALLOW,
  ];
  const filter = Buffer.alloc(program.length * 8);
  for (const [index, [code, value, ifTrue = 0, ifFalse = 0]] of program.entries()) {
    filter.writeUInt16LE(code, index * 8);
    filter.set([ifTrue, ifFalse], index * 8 + 2);
    filter.writeUInt32LE(value, index * 8 + 4);
  }
  return filter;
}
