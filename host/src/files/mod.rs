//! Reading text as people save it, and writing files without ever leaving half of one.

mod kind;
mod lines;
mod read;
mod write;

pub use kind::{Kind, sealed};
pub use lines::TextLines;
pub use read::{ReadError, read_text};
pub use write::{Destination, OutputFile, WriteError, discard_unfinished_outputs};
