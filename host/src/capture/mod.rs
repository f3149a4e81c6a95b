//! Fibre Channel frames in pcap and pcapng files.

mod decode;
mod fcip;
mod layers;
mod read;
#[cfg(test)]
mod tests;
#[cfg(any(test, feature = "sim"))]
mod write;

use std::path::PathBuf;

pub use read::{Capture, MAX_CAPTURE_BYTES};
#[cfg(any(test, feature = "sim"))]
pub(crate) use write::CaptureWriter;

/// Why a capture cannot be replayed.
#[derive(Debug, thiserror::Error)]
#[error("cannot replay {}: {problem}", path.display())]
#[non_exhaustive]
pub struct CaptureError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: CaptureProblem,
}

/// The cause of a [`CaptureError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureProblem {
    /// The system refused.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// It is larger than [`MAX_CAPTURE_BYTES`].
    #[error("it is larger than the limit of {} MiB, or of 1 GiB once padded; split it with editcap -c", MAX_CAPTURE_BYTES >> 20)]
    TooLarge,
    /// It is compressed.
    #[error("it is compressed; unpack it with gunzip first")]
    Compressed,
    /// It is some other kind of file.
    #[error("it is neither pcap nor pcapng")]
    NotACapture,
    /// It is a file of this other format.
    #[error("it is neither pcap nor pcapng, but {0}")]
    OtherFormat(&'static str),
    /// No packet is a Fibre Channel frame. The text says what they were.
    #[error("it holds no Fibre Channel frame (link type 224 or 225, FCoE, FCIP or Cisco's MDS header). {0}")]
    NoFrames(String),
}
