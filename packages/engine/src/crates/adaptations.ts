/** What a crate needs in order to compile here: mostly what its build script would print for Rust 1.78. */
export interface Adaptation {
  cfgs?: string[];
  /** The files that the script would write to `OUT_DIR`. */
  generated?: Record<string, string>;
}

/** Serde's crates name a module after their version, so that each works only with its own derive macro. */
function privateModule(version: string): [name: string, source: string] {
  const name = `__private${version.split('.')[2]}`;
  return [name, `#[doc(hidden)] pub mod ${name} { pub use crate::private::*; }`];
}

/** Every crate of the set that has a build script is here. `npm run crates` checks that. */
export const ADAPTATIONS: Record<string, (version: string) => Adaptation> = {
  anyhow: () => ({ cfgs: ['anyhow_no_core_error', 'anyhow_no_clippy_format_args'] }),
  chacha20: () => ({ cfgs: ['chacha20_backend="soft"'] }),
  // It answers with the target's own features, and never asks the processor.
  cpufeatures: () => ({
    generated: {
      'feature_cfg.rs': `#[macro_export] macro_rules! __feature_cfg {
        ([$($name:tt),+] $rest:tt => $body:expr) => { cfg!(all($(target_feature = $name),+)) };
      }`,
    },
  }),
  getrandom: () => ({}),
  'num-traits': () => ({ cfgs: ['has_total_cmp'] }),
  serde(version) {
    const [name, source] = privateModule(version);
    return { generated: { 'private.rs': `${source} use serde_core::${name} as serde_core_private;` } };
  },
  serde_core: (version) => ({ cfgs: ['no_core_error'], generated: { 'private.rs': privateModule(version)[1] } }),
  serde_json: (version) => ({ cfgs: ['fast_arithmetic="64"'], generated: { 'private.rs': privateModule(version)[1] } }),
  zmij: () => ({ cfgs: ['zmij_no_select_unpredictable'] }),
};

/** Crates get the standard library's own copy of this, since compiling it takes longer than all the rest of rand. */
export const BORROWED = 'libc';

/** Asking the processor for its features takes assembly, which the interpreter cannot run. */
export function withoutDetection(source: string): string {
  return source.replace(/std::(?:arch::)?is_x86_feature_detected!\("[\w.]+"\)/g, 'false');
}
