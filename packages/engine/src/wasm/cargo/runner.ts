import type { Dependency } from '@crabrix/project/cargo';
import type { JobResult } from '@crabrix/runtime';
import { type Observer, unsupported } from '../../backend.ts';
import { type RustcDiagnostic, wording } from '../../diagnostics.ts';
import type { Compilation, Compiled } from '../compiler.ts';
import type { Controls } from '../controls.ts';
import { NO_MACRO, Pruning } from '../pruning/pruning.ts';
import { type Build, type Context, type Crate, USE_CARGO, usesDevDependencies } from './build.ts';
import type { Plan } from './plan.ts';
import { crateName } from './settings.ts';
import { step } from './step.ts';

const MAX_LISTED = 8;
/** Each takes a run of the compiler, and follows what is missing through one more file. */
const MAX_PRUNINGS = 8;
const NO_LINTS = '--cap-lints=allow';

export function inWords(items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MAX_LISTED ? [`${distinct.length - MAX_LISTED} more`] : [];
  return new Intl.ListFormat('en-GB').format([...distinct.slice(0, MAX_LISTED), ...more]);
}

export function lacking(lacks: string[]): string {
  return `The wasm engine lacks ${inWords(lacks)}.`;
}

export interface Performed extends Pick<Compiled, 'result' | 'read'> {
  /** What the engine lacks for it, where that is why it did not compile. */
  lacks?: string[];
  /** The tests that were taken out so that the rest could run. */
  pruned?: { names: string[]; lacks: string[] };
}

type Attempt = Pick<Compiled, 'result' | 'read'> & { errors: RustcDiagnostic[] };

export interface Run {
  args?: string[];
  /** Called as the program starts. */
  announce?(observer: Observer): void;
  hear?(stdout: string): void;
  /** Leaves out the checks for undefined behaviour. */
  unchecked?: boolean;
}

export type TestRun = Required<Pick<Run, 'args' | 'announce'>>;

/** Records a test or a target that did not run, and why. */
export type LeaveOut = (what: string, result: JobResult, lacks?: string[]) => void;

export function isBeyondEngine({ outcome }: JobResult): boolean {
  return outcome === 'unsupported' || outcome === 'engine-error';
}

/** Compiles and runs the crates of a job whose libraries are built. */
export class Runner {
  readonly context: Context;
  readonly build: Build;
  readonly #missing: Plan['missing'];

  constructor(context: Context, build: Build, { missing }: Plan) {
    this.context = context;
    this.build = build;
    this.#missing = missing;
  }

  /** Checks a crate or, given `run`, runs it, as a step of the job. */
  async step(crate: Crate, run?: Run): Promise<Performed> {
    const { driver, compiler } = this.context;
    const time = crate.role === 'test' ? { runMs: compiler.limits.testMs } : undefined;
    const program = run && {
      goal: 'run' as const,
      program: { args: run.args, stdin: driver.request.stdin },
      ...(run.unchecked && { checked: false }),
    };
    let performed: Performed | undefined;
    const result = await step(
      this.context,
      async (controls, observer) => {
        const running = () => {
          observer.running();
          run?.announce?.(observer);
        };
        const decoder = new TextDecoder();
        const output: Observer['output'] = (stream, bytes) => {
          if (stream === 'stdout') run?.hear?.(decoder.decode(bytes, { stream: true }));
          observer.output(stream, bytes);
        };
        performed = await this.perform(crate, { ...this.build.compilation(crate), ...program }, controls, {
          ...observer,
          output,
          running,
        });
        return performed.result;
      },
      time,
    );
    return { read: [], ...performed, result };
  }

  /** Errors that come of a missing dev-dependency are not the project's, so they are not shown. */
  async perform(crate: Crate, compilation: Compilation, controls: Controls, observer: Observer): Promise<Performed> {
    const held: RustcDiagnostic[] = [];
    const release = () => held.splice(0).forEach(observer.diagnostic);
    const running = () => {
      release();
      observer.running();
    };
    const heard = { ...observer, running, diagnostic: (each: RustcDiagnostic) => held.push(each) };
    const attempt = async (changes?: Partial<Compilation>): Promise<Attempt> => {
      held.length = 0;
      const { result, read } = await this.context.compiler.compile({ ...compilation, ...changes }, controls, heard);
      return { result, read, errors: held.filter(({ level }) => level === 'error') };
    };
    const performed = await this.#withoutMissing(crate, compilation, attempt);
    if (!performed.lacks) release();
    return performed;
  }

  /** A test program is tried again without the tests that need what is missing. */
  async #withoutMissing(
    crate: Crate,
    { args, sources }: Compilation,
    attempt: (changes?: Partial<Compilation>) => Promise<Attempt>,
  ): Promise<Performed> {
    let { result, read, errors } = await attempt();
    const blamed = new Set(this.#blame(crate, errors));
    if (blamed.size === 0) return { result, read };
    const lacks = () => [...blamed].flatMap((dependency) => this.#missing.get(dependency) ?? []);
    const pruning = new Pruning(this.#missingFor(crate).map(crateName), this.context.sources.texts, sources);
    // What is left would seem to have unused code.
    const quiet = [...args.filter((arg) => arg !== NO_LINTS), NO_LINTS];
    const rounds = crate.role === 'test' && crate.target.harness ? MAX_PRUNINGS : 0;
    for (let round = 0; round < rounds && pruning.prune(errors); round++) {
      ({ result, read, errors } = await attempt({ args: quiet, sources: { ...pruning.sources } }));
      for (const dependency of this.#blame(crate, errors)) blamed.add(dependency);
      if (errors.some((error) => pruning.explains(error))) continue;
      const names = pruning.tests.length > 0 ? pruning.tests : [`part of ${crate.target.path}`];
      return { result, read, pruned: { names, lacks: lacks() } };
    }
    return { result: unsupported(`${lacking(lacks())} ${USE_CARGO}`), read, lacks: lacks() };
  }

  #missingFor(crate: Crate): Dependency[] {
    const own = usesDevDependencies(crate) ? crate.unit.package.dependencies : [];
    return own.filter((dependency) => this.#missing.has(dependency));
  }

  #blame(crate: Crate, errors: RustcDiagnostic[]): Dependency[] {
    const text = errors.map(wording).join('\n');
    const words = new Set(text.match(/(?<=`)\w+(?=`|::)/g));
    const missing = this.#missingFor(crate);
    const named = missing.filter((dependency) => words.has(crateName(dependency)));
    return named.length === 0 && NO_MACRO.test(text) ? missing : named;
  }
}
