//! Ctrl-C, termination requests and hang-ups.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Advise, Failure, Status};

type LastWord = Box<dyn FnOnce() + Send>;

static LAST_WORDS: Mutex<Vec<LastWord>> = Mutex::new(Vec::new());

/// A hang-up is among them unless `nohup` has had it ignored.
pub(super) fn ending_signals() -> Vec<c_int> {
    let mut signals = vec![SIGINT, SIGTERM];
    #[cfg(unix)]
    #[allow(unsafe_code, reason = "signal-hook cannot tell whether a signal is ignored")]
    // SAFETY: with no new action the call only fills in `action`, for which zeroes are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action);
        signals.extend((action.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP));
    }
    signals
}

/// A flag that any of them raises. A second one ends the program at once.
pub(super) fn stop_flag() -> Result<Arc<AtomicBool>, Failure> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in ending_signals() {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&stop)).status(Status::Unavailable)?;
        signal_hook::flag::register(signal, Arc::clone(&stop)).status(Status::Unavailable)?;
    }
    Ok(stop)
}

/// Has `save` keep the finished work, if a signal ends the program.
pub(super) fn before_ending(save: impl FnOnce() + Send + 'static) {
    if let Ok(mut all) = LAST_WORDS.lock() {
        all.push(Box::new(save));
    }
}

/// Lets a signal end the program as usual, but with finished work kept and no half-written file left.
pub(super) fn tidy_before_ending() {
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(ending_signals()) {
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                LAST_WORDS.lock().iter_mut().flat_map(|all| all.drain(..)).for_each(|save| save());
                let _frozen = bbcredit::files::discard_unfinished_outputs();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}
