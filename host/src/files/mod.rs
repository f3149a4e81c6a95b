//! Reading text as people save it, and writing files without ever leaving half of one.

mod lines;
mod read;
mod write;

pub use lines::TextLines;
pub use read::{ReadError, read_text};
pub use write::{OutputFile, WriteError, discard_unfinished_outputs, write_file};
