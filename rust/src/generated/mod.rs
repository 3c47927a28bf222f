//! The library's types, as `npm run generate` writes them.
#![allow(missing_docs, reason = "the library leaves a field without a comment where its name says all")]

mod enums;
mod options;
mod results;

pub use enums::*;
pub use options::*;
pub use results::*;
