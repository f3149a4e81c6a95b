use std::path::PathBuf;

use crate::capture::CaptureError;
use crate::driver::{BusError, DriverError};
use crate::files::{ReadError, WriteError};

/// Why a scenario could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScenarioError {
    /// The file could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The text is no valid scenario.
    #[error("{}{message}", place(path, *line))]
    Invalid {
        /// The file, if the text came from one.
        path: Option<PathBuf>,
        /// The line, from 1, if the fault is on one.
        line: Option<usize>,
        /// What is wrong.
        message: String,
    },
}

fn place(path: &Option<PathBuf>, line: Option<usize>) -> String {
    match (path, line) {
        (Some(path), Some(line)) => format!("{}, line {line}: ", path.display()),
        (Some(path), None) => format!("{}: ", path.display()),
        (None, Some(line)) => format!("line {line}: "),
        (None, None) => String::new(),
    }
}

impl ScenarioError {
    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { path: None, line: None, message: message.into() }
    }

    pub(super) fn in_file(mut self, file: &std::path::Path) -> Self {
        if let Self::Invalid { path, .. } = &mut self {
            *path = Some(file.into());
        }
        self
    }
}

/// Why a scenario could not be run. One that ran and failed is an [`Outcome`](super::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scenario is not valid.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A port refused a setting, or the device failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
    /// The capture to replay is no use.
    #[error(transparent)]
    Capture(#[from] CaptureError),
    /// A waveform or a capture could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The user's design cannot be built, or does not fit.
    #[error(transparent)]
    Rtl(#[from] crate::rtl::RtlError),
    /// It hung or stopped the simulation, as this says.
    #[error("{0}")]
    Halted(String),
    /// The board, or the user's design, cannot do this, for the reason given.
    #[error("{0}")]
    Unsupported(String),
}

impl From<BusError> for RunError {
    fn from(error: BusError) -> Self {
        Self::Driver(error.into())
    }
}
