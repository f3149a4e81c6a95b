//! From words on the line to events and frames.

mod decoder;
mod deframer;

pub(super) use decoder::Decoder;
pub(super) use deframer::Deframer;
