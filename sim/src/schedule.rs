//! The one clock loop. Each element runs as far as the elements that it hears from allow.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

/// Cycles that an element runs before it publishes its progress.
const BATCH: u64 = 512;
/// After this many idle looks, the other thread has probably lost its core.
const SPINS: u32 = 200;

/// A station, an extender, or a switch with its stations, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Element {
    cycle: AtomicU64,
    /// Each element that it hears from, and how many cycles it may run ahead of that one.
    pub leads: Vec<(usize, u64)>,
}

impl Element {
    pub fn at(cycle: u64, leads: Vec<(usize, u64)>) -> Self {
        Self { cycle: cycle.into(), leads }
    }

    pub fn rest(&mut self, cycles: u64) {
        *self.cycle.get_mut() += cycles;
    }
}

/// Lets the other threads finish if this one panics, so that the panic is seen and not a hang.
struct Release<'a>(&'a [Element], &'a [usize]);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.1.iter().for_each(|&number| self.0[number].cycle.store(u64::MAX / 2, Ordering::Release));
        }
    }
}

/// Takes the elements numbered `own` to cycle `end`, by calling `run` with a number and its next cycles.
pub(crate) fn work(elements: &[Element], own: &[usize], end: u64, mut run: impl FnMut(usize, Range<u64>)) {
    let (_guard, mut idle) = (Release(elements, own), 0);
    loop {
        let (mut moved, mut finished) = (false, true);
        for (number, element) in own.iter().map(|&number| (number, &elements[number])) {
            let cycle = element.cycle.load(Ordering::Relaxed);
            let heard = element.leads.iter().map(|&(other, lead)| elements[other].cycle.load(Ordering::Acquire) + lead);
            let limit = heard.fold(end.min(cycle + BATCH), u64::min);
            if limit > cycle {
                run(number, cycle..limit);
                element.cycle.store(limit, Ordering::Release);
                moved = true;
            }
            finished &= limit == end;
        }
        if finished {
            return;
        }
        idle = if moved { 0 } else { SPINS.min(idle + 1) };
        match idle {
            0 => {}
            SPINS => thread::yield_now(),
            _ => std::hint::spin_loop(),
        }
    }
}
