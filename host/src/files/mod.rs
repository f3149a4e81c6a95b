//! Reading text as people save it, and writing files without ever leaving half of one.

mod kind;
mod lines;
mod read;
mod seal;
mod write;

pub use kind::Kind;
pub use lines::TextLines;
pub use read::{ReadError, read_text};
pub use write::{Destination, OutputFile, WriteError, discard_unfinished_outputs, write_all_as, write_together};
