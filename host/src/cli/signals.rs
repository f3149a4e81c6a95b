//! Ctrl-C, termination requests, hang-ups, and crashes in the user's design.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Advise, Failure, Status};

type LastWord = Box<dyn FnOnce() + Send>;

static LAST_WORDS: Mutex<Vec<LastWord>> = Mutex::new(Vec::new());

/// The signal of the first crash, and the run that its thread was making.
static CRASH: OnceLock<(c_int, Option<usize>)> = OnceLock::new();

thread_local! {
    /// The number of the run that this thread is making.
    pub(super) static RUN: Cell<Option<usize>> = const { Cell::new(None) };
}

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

/// A flag that a signal raises. The program then ends once the other value is dropped, or some seconds later.
pub(super) fn stop_before_ending() -> (Arc<AtomicBool>, impl Sized) {
    let (stop, (busy, done)) = (Arc::new(AtomicBool::new(false)), std::sync::mpsc::channel::<()>());
    let raised = Arc::clone(&stop);
    before_ending(move || {
        raised.store(true, std::sync::atomic::Ordering::Relaxed);
        let _ = done.recv_timeout(std::time::Duration::from_secs(20));
    });
    (stop, busy)
}

/// Lets a signal end the program as usual, but with finished work kept and no half-written file left.
pub(super) fn tidy_before_ending() {
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(ending_signals()) {
        if may_crash() {
            tidy_after_a_crash();
        }
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                LAST_WORDS.lock().iter_mut().flat_map(|all| all.drain(..)).for_each(|save| save());
                let _frozen = bbcredit::files::discard_unfinished_outputs();
                let _ = signal_hook::low_level::emulate_default_handler(CRASH.get().map_or(signal, |crash| crash.0));
            }
        });
    }
}

/// Whether this process runs the user's design, with a parent to report its crash.
pub(super) fn may_crash() -> bool {
    #[cfg(unix)]
    return super::apart::is_child();
    #[cfg(not(unix))]
    false
}

/// Whether a crash is ending the program, and in which run if that is known.
pub(super) fn crashed_run() -> Option<Option<usize>> {
    CRASH.get().map(|crash| crash.1)
}

/// Makes a crash end the program as a request to terminate does. The thread that crashed only waits for that.
#[cfg(unix)]
#[allow(unsafe_code, reason = "signal-hook refuses these signals, and cannot use the stack that is kept for them")]
fn tidy_after_a_crash() {
    /// Ends the program if the crash has left a lock held that the tidying needs.
    const PATIENCE_SECONDS: u32 = 10;
    extern "C" fn crashed(signal: c_int) {
        // SAFETY: these calls take only numbers, and are allowed in a handler.
        unsafe {
            if CRASH.set((signal, RUN.get())).is_ok() {
                libc::alarm(PATIENCE_SECONDS);
                libc::kill(libc::getpid(), SIGTERM);
            }
            loop {
                libc::pause();
            }
        }
    }
    for signal in [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP] {
        // SAFETY: zeroes are valid for `action`, and the handler neither allocates nor returns.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (crashed as extern "C" fn(c_int) as usize, libc::SA_ONSTACK);
            libc::sigaddset(&raw mut action.sa_mask, SIGTERM);
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}
