//! Ctrl-C and termination requests.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Advise, Failure, Status};

/// A flag that either signal raises. A second one ends the program at once.
pub(super) fn stop_flag() -> Result<Arc<AtomicBool>, Failure> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&stop)).status(Status::Unavailable)?;
        signal_hook::flag::register(signal, Arc::clone(&stop)).status(Status::Unavailable)?;
    }
    Ok(stop)
}

/// Lets either signal end the program as usual, but without leaving half-written files behind.
pub(super) fn tidy_before_ending() {
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        std::thread::spawn(move || {
            for signal in signals.forever() {
                bbcredit::files::discard_unfinished_outputs();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}
