import { Directory, type Fd, File, type Inode, OpenFile, PreopenDirectory, wasi } from '@bjorn3/browser_wasi_shim';
import { DEVICES } from '../../debug/crate.ts';
import { SYSTEM_FOLDER, TARGET, type Task } from '../task.ts';

/** A read-only file over bytes that stay where they are. The shim's own would copy 80 MB twice for each job. */
class SharedFile extends File {
  constructor(bytes: Uint8Array) {
    super([], { readonly: true });
    this.data = bytes;
  }

  override path_open(oflags: number, rights: bigint, flags: number) {
    const { ret, fd_obj } = super.path_open(oflags, rights, flags);
    return { ret, fd_obj: fd_obj && new OpenSharedFile(this) } as ReturnType<File['path_open']>;
  }
}

class OpenSharedFile extends OpenFile {
  override fd_read(size: number) {
    const data = this.file.data.subarray(Number(this.file_pos), Number(this.file_pos) + size);
    this.file_pos += BigInt(data.length);
    return { ret: wasi.ERRNO_SUCCESS, data };
  }
}

/** A file of the project. It is copied when first opened, since other tasks share its bytes. */
class ProjectFile extends File {
  opened = false;

  constructor(bytes: Uint8Array) {
    super([]);
    this.data = bytes;
  }

  override path_open(oflags: number, rights: bigint, flags: number) {
    if (!this.opened) this.data = this.data.slice();
    this.opened = true;
    return super.path_open(oflags, rights, flags);
  }
}

/** Gives what the job began with, and then whatever `more` waits for. */
export class Stdin extends OpenFile {
  readonly #more: () => Uint8Array;

  constructor(text: string, more: () => Uint8Array) {
    super(new File(new TextEncoder().encode(text), { readonly: true }));
    this.#more = more;
  }

  override fd_read(size: number) {
    if (size > 0 && this.file_pos >= this.file.size) {
      this.file.data = this.#more();
      this.file_pos = 0n;
    }
    return super.fd_read(size);
  }
}

/** A file whose reads and writes are calls into the host. */
export class Device extends File {
  readonly #calls: Partial<Fd>;

  constructor(read: () => number, write: (bytes: Uint8Array) => void) {
    super([]);
    this.#calls = {
      fd_read: () => ({ ret: wasi.ERRNO_SUCCESS, data: Uint8Array.of(read()) }),
      fd_write: (bytes) => {
        write(bytes);
        return { ret: wasi.ERRNO_SUCCESS, nwritten: bytes.length };
      },
    };
  }

  override path_open() {
    return { ret: wasi.ERRNO_SUCCESS, fd_obj: Object.assign(new OpenFile(this), this.#calls) };
  }
}

function place(root: Directory, path: string, inode: Inode): void {
  const [name = '', ...rest] = path.split('/');
  if (rest.length === 0) {
    root.contents.set(name, inode);
    return;
  }
  const existing = root.contents.get(name);
  const folder = existing instanceof Directory ? existing : new Directory([]);
  root.contents.set(name, folder);
  place(folder, rest.join('/'), inode);
}

/** Everything that one task can see. It is built afresh each time, so nothing passes from job to job. */
export class FileSystem {
  readonly project = new PreopenDirectory('/', new Map([['tmp', new Directory([])]]));
  readonly system = new PreopenDirectory(SYSTEM_FOLDER, new Map());
  readonly #out = new Directory([]);
  readonly #compiled = new Map<string, ProjectFile>();
  readonly #originals = new Map<string, Uint8Array>();

  /** The compiler finds `sources` in place of the files with their paths. */
  constructor(task: Task, sources: Record<string, string>, toDebugger: (bytes: Uint8Array) => void) {
    const { toolchain, libraries, files, debug } = task;
    const system = this.system.dir;
    for (const [name, bytes] of toolchain.libraries)
      place(system, `lib/rustlib/${TARGET}/lib/${name}`, new SharedFile(bytes));
    for (const [name, bytes] of libraries) place(system, name, new SharedFile(bytes));
    place(system, 'out', this.#out);
    for (const [path, bytes] of files) {
      this.#compiled.set(path, new ProjectFile(bytes));
      if (Object.hasOwn(sources, path)) this.#originals.set(path, bytes);
    }
    for (const [path, text] of Object.entries(sources))
      this.#compiled.set(path, new ProjectFile(new TextEncoder().encode(text)));
    for (const [path, file] of this.#compiled) place(this.project.dir, path, file);
    if (!debug) return;
    const nextAction = () => {
      Atomics.wait(debug.action, 0, 0);
      return Atomics.exchange(debug.action, 0, 0);
    };
    place(system, DEVICES.breakpoints, new SharedFile(debug.breakpoints));
    place(system, DEVICES.channel, new Device(nextAction, toDebugger));
  }

  restoreOriginals(): void {
    for (const [path, bytes] of this.#originals) place(this.project.dir, path, new ProjectFile(bytes));
  }

  get read(): string[] {
    return [...this.#compiled].filter(([, file]) => file.opened).map(([path]) => path);
  }

  get metadata(): Uint8Array | undefined {
    const file = [...this.#out.contents].find(([name]) => name.endsWith('.rmeta'))?.[1];
    return file instanceof File ? file.data : undefined;
  }
}
