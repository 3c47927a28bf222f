import type { JobResult } from '@crabrix/runtime';
import { type Observer, unsupported } from '../../backend.ts';
import { type RustcDiagnostic, wording } from '../../diagnostics.ts';
import type { Compilation, Compiled } from '../compiler.ts';
import type { Controls } from '../controls.ts';
import { type Build, type Context, type Crate, USE_CARGO, usesDevDependencies } from './build.ts';
import type { Plan } from './plan.ts';
import { crateName } from './settings.ts';
import { step } from './step.ts';

const MAX_LISTED = 8;

export function inWords(items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MAX_LISTED ? [`${distinct.length - MAX_LISTED} more`] : [];
  return new Intl.ListFormat('en-GB').format([...distinct.slice(0, MAX_LISTED), ...more]);
}

export interface Performed extends Pick<Compiled, 'result' | 'read'> {
  /** What the engine lacks for it, where that is why it did not compile. */
  lacks?: string[];
}

export interface Run {
  args?: string[];
  /** Called as the program starts. */
  announce?(observer: Observer): void;
  hear?(stdout: string): void;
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
    const { driver } = this.context;
    const program = run && { goal: 'run' as const, program: { args: run.args, stdin: driver.request.stdin } };
    let performed: Performed | undefined;
    const result = await step(this.context, async (controls, observer) => {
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
    });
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
    const diagnostic = (each: RustcDiagnostic) => held.push(each);
    const { result, read } = await this.context.compiler.compile(compilation, controls, {
      ...observer,
      diagnostic,
      running,
    });
    const lacks = this.#blame(crate, held);
    if (lacks.length > 0)
      return { result: unsupported(`The wasm engine lacks ${inWords(lacks)}. ${USE_CARGO}`), read, lacks };
    release();
    return { result, read };
  }

  #blame(crate: Crate, diagnostics: RustcDiagnostic[]): string[] {
    if (!usesDevDependencies(crate)) return [];
    const errors = diagnostics
      .filter(({ level }) => level === 'error')
      .map(wording)
      .join('\n');
    const words = new Set(errors.match(/(?<=`)\w+(?=`|::)/g));
    const missing = [...this.#missing].filter(([dependency]) => crate.unit.package.dependencies.includes(dependency));
    const named = missing.filter(([dependency]) => words.has(crateName(dependency)));
    // A feature such as serde's `derive` brings macros that no error ties to its crate.
    const unnamed = /cannot find (derive macro|attribute)/.test(errors) ? missing : [];
    return (named.length > 0 ? named : unnamed).flatMap(([, lacks]) => lacks);
  }
}
