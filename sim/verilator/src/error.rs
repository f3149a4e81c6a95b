use std::io;

/// Why a model could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A program is not on the path.
    #[error("`{0}` is not installed")]
    ToolMissing(String),
    /// A program failed, through no fault of the design.
    #[error("`{tool}` failed:\n{output}")]
    ToolFailed {
        /// The program.
        tool: String,
        /// What it printed.
        output: String,
    },
    /// The design was refused, in these words.
    #[error("Verilator cannot build the design:\n{0}")]
    Rejected(String),
    /// The design calls these functions, and no source defines them.
    #[error("the design calls C functions that no source defines: {}", .0.join(", "))]
    Undefined(Vec<String>),
    /// The shim passes a port as one integer.
    #[error("port {0} is wider than 64 bits")]
    PinTooWide(String),
    /// A file could not be read or written.
    #[error("cannot use the build folder")]
    Io(#[from] io::Error),
}

impl BuildError {
    /// For a step that reads the design, whose failure is therefore the design's.
    pub(crate) fn blame_design(self) -> Self {
        match self {
            Self::ToolFailed { output, .. } => Self::Rejected(output),
            other => other,
        }
    }
}
