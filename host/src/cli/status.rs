/// How a command ended. The values are the exit statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    CheckFailed = 1,
    BadInput = 2,
    /// A device or an outside tool is missing or failed.
    Unavailable = 3,
    /// Ctrl-C ended a test before anything had failed.
    Interrupted = 130,
}

impl Status {
    pub(crate) fn of_check(passed: bool) -> Self {
        if passed { Self::Success } else { Self::CheckFailed }
    }
}
