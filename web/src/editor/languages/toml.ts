import { StreamLanguage } from '@codemirror/language';
import { toml } from '@codemirror/legacy-modes/mode/toml';

export const tomlLanguage = StreamLanguage.define({
  ...toml,
  token(stream, state) {
    const style = toml.token(stream, state);
    // The palette leaves properties plain, for the sake of Rust's fields.
    return style === 'property' ? 'attributeName' : style;
  },
});
