//! `bbcredit run`

use bbcredit::scenario::RunError;

use super::Failure;

/// Unwraps a driver's error, so that it gets its advice and its exit status.
pub(super) fn failure(error: RunError) -> Failure {
    match error {
        RunError::Driver(error) => error.into(),
        error => error.into(),
    }
}
