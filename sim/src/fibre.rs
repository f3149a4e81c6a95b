//! One direction of a fibre: a ring of words that two threads can share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The furthest that one end may run ahead of the other. It bounds the ring's spare room.
const MAX_LEAD: u64 = 1 << 14;

/// An extender has done all that it will about a word by then.
const SETTLED_CYCLES: u64 = 64;

/// A place in a ring, which moves on by one slot per cycle.
///
/// The slots need no ordering of their own: each end publishes its progress after a batch, and
/// never runs further ahead of the other's than [`lead`].
pub(crate) struct FibreEnd {
    ring: Arc<[AtomicU64]>,
    at: usize,
    /// The last word sent, and how often in a row.
    run: (u64, u64),
}

/// Cycles that one end of a fibre can run without hearing from the other.
pub(crate) fn lead(delay: u64) -> u64 {
    (delay + 1).min(MAX_LEAD)
}

/// The sending and the receiving end of a dark fibre. With no `delay` it is a plain wire: what is
/// sent in one cycle is received in the next.
pub(crate) fn fibre(delay: u64) -> (FibreEnd, FibreEnd) {
    let ring: Arc<[AtomicU64]> = (0..delay + 1 + lead(delay)).map(|_| AtomicU64::new(0)).collect();
    (FibreEnd { ring: Arc::clone(&ring), at: delay as usize + 1, run: (0, 0) }, FibreEnd { ring, at: 0, run: (0, 0) })
}

impl FibreEnd {
    #[inline]
    fn next_slot(&mut self) -> &AtomicU64 {
        if let Some(slot) = self.ring.get(self.at) {
            self.at += 1;
            return slot;
        }
        std::hint::cold_path();
        self.at = 1;
        &self.ring[0]
    }

    #[inline]
    pub fn send(&mut self, bits: u64) {
        if bits == self.run.0 {
            self.run.1 += 1;
        } else {
            self.run = (bits, 1);
        }
        self.next_slot().store(bits, Ordering::Relaxed);
    }

    /// Whether this sending end has filled the ring with one word, so that both ends can skip any number of cycles.
    pub fn is_steady(&self) -> bool {
        self.run.1 > self.ring.len() as u64 + SETTLED_CYCLES
    }

    #[inline]
    pub fn receive(&mut self) -> u64 {
        self.next_slot().load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_is_exact_even_with_the_sender_at_its_furthest_ahead() {
        for delay in [0, 1, 7, MAX_LEAD + 5] {
            let (mut sender, mut receiver) = fibre(delay);
            (1..lead(delay)).for_each(|cycle| sender.send(cycle));
            for cycle in 1..5 * (delay + 1) {
                sender.send(cycle + lead(delay) - 1);
                assert_eq!(receiver.receive(), cycle.saturating_sub(delay + 1));
            }
        }
    }
}
