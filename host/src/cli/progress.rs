//! A bar on a terminal, and elsewhere a line now and then, for work that takes a while.

use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

/// It is wiped when it is dropped.
pub(super) struct Bar {
    bar: ProgressBar,
    shown: Mutex<Instant>,
}

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {percent:>3}% {msg}").unwrap_or(ProgressStyle::default_bar());
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, shown: Instant::now().into() }
    }

    pub fn show(&self, fraction: f64, message: impl FnOnce() -> String) {
        let interval = Duration::from_millis(if self.bar.is_hidden() { 5000 } else { 300 });
        let Some(mut shown) = self.shown.lock().ok().filter(|shown| shown.elapsed() >= interval) else { return };
        *shown = Instant::now();
        if self.bar.is_hidden() {
            let _ = writeln!(std::io::stderr(), "{:3.0}% {}", fraction * 100.0, message());
        } else {
            self.bar.set_message(message());
            self.bar.set_position((fraction * STEPS as f64) as u64);
        }
    }
}
