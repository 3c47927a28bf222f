export type Language = 'go' | 'rust';

/** How one language departs from what the generator would write by itself. */
export interface Style {
  name?: string;
  /** In place of the shape's own. */
  type?: string;
  /** Shapes whose fields it holds as a whole: embedded in Go, flattened in Rust. */
  embeds?: string[];
  /** Types of the language, for single fields. */
  types?: Record<string, string>;
  /** Fields that the client adds, as source. */
  extra?: string;
  /** Go: what the names of an enum's constants start with. */
  prefix?: string;
  /** Rust: programs may match all of it, or build it. */
  exhaustive?: boolean;
  /** Rust: a builder's constructor, and the fields that it takes. */
  start?: [name: string, ...fields: string[]];
  /** Rust: a builder's fields whose setters are written by hand. */
  manual?: string[];
  /** Rust: a builder that holds secrets and standing approvals. It has no derived `Debug`, and its flags take a value. */
  settings?: boolean;
}

/** One named type of the clients. */
export interface Shape {
  /** TypeScript, in which `Api` is the library. */
  type: string;
  /** Completes "NAME is …". */
  doc: string;
  /** What an enum's values or a union's kinds mean, in their order. Those that are not listed follow. */
  values?: Record<string, string>;
  /** False if that language has no such type. */
  go?: Style | false;
  rust?: Style | false;
}

export type Shapes = Record<string, Shape>;
