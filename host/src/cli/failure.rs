//! Errors that name the next step.

use std::io::Write;

use super::{Output, Status};

/// What a subcommand returns. One that printed a failed check is `Ok(Status::CheckFailed)`.
pub(crate) type Outcome = Result<Status, Failure>;

/// An error with advice. `?` makes one from any error, with the status for bad input,
/// except that an error from a device or its driver brings its own status and advice.
#[derive(Debug)]
pub(crate) struct Failure {
    error: anyhow::Error,
    help: Vec<String>,
    status: Status,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        anyhow::Error::msg(message.into()).into()
    }

    /// Adds a `help:` line.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub(crate) fn status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// Prints the error, its causes and the advice to standard error, and under `--json` in the object too.
    pub(super) fn report(self, out: &Output) -> Status {
        let message = format!("{:#}", self.error);
        out.error(message.trim_end(), &self.help);
        let mut stderr = std::io::stderr().lock();
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(stderr, "error: {}", message.trim_end());
        for help in &self.help {
            let _ = writeln!(stderr, "  help: {help}");
        }
        self.status
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let (status, help) = super::cure::of(&error).unwrap_or((Status::BadInput, Vec::new()));
        Self { error, help, status }
    }
}

/// Advice on a result: `open().help("plug the board in").status(Status::Unavailable)?`.
pub(crate) trait Advise<T> {
    fn help(self, help: impl Into<String>) -> Result<T, Failure>;
    fn status(self, status: Status) -> Result<T, Failure>;
}

impl<T, E: Into<Failure>> Advise<T> for Result<T, E> {
    fn help(self, help: impl Into<String>) -> Result<T, Failure> {
        self.map_err(|error| error.into().help(help))
    }

    fn status(self, status: Status) -> Result<T, Failure> {
        self.map_err(|error| error.into().status(status))
    }
}
