//! The methods of `Client`, by topic.

pub(crate) mod change;
mod debug;
mod file;
mod folder;
mod job;
mod notice;
mod plan;
mod room;
mod runtime;
mod selection;
mod status;

pub use file::FileRef;
pub use job::LATEST;
pub use plan::Operation;
pub use runtime::SELF;
