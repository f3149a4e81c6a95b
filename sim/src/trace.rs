//! A digest of everything that a port puts on the wire, and marks that locate a change in it.

use crate::Word;
use crate::word::Meaning;

/// When this many marks are held, every other one is dropped.
const MAX_MARKS: usize = 1024;

/// The digest so far, at an ordered set other than a fill word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// How many such ordered sets came before. A run of one primitive sequence counts once.
    pub number: u64,
    /// Cycles since the trace began.
    pub cycle: u64,
    /// The ordered set.
    pub word: Word,
    /// The digest up to and including it.
    pub digest: u64,
}

/// The running digest of one port's words and their cycles. Its size is bounded.
#[derive(Clone, Debug)]
pub struct Trace {
    start: u64,
    digest: u64,
    previous: Word,
    ordered_sets: u64,
    stride: u64,
    marks: Vec<Mark>,
}

impl Trace {
    pub(crate) fn starting_at(start: u64) -> Self {
        let marks = Vec::with_capacity(MAX_MARKS);
        Self { start, digest: 0, previous: Word::NONE, ordered_sets: 0, stride: 1, marks }
    }

    /// Repeats are implied by the next change's cycle, so idling on at the end changes nothing.
    #[inline]
    pub(crate) fn add(&mut self, cycle: u64, word: Word) {
        if word == self.previous {
            return;
        }
        self.previous = word;
        let cycle = cycle - self.start;
        self.digest = (self.digest.rotate_left(29) ^ word.to_bits() ^ cycle << 36).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        if word.is_control() {
            self.mark(cycle, word);
        }
    }

    fn mark(&mut self, cycle: u64, word: Word) {
        if word.meaning() == Meaning::Fill {
            return;
        }
        let number = self.ordered_sets;
        self.ordered_sets += 1;
        if number & (self.stride - 1) == 0 {
            if self.marks.len() == MAX_MARKS {
                self.stride *= 2;
                self.marks.retain(|mark| mark.number.is_multiple_of(self.stride));
            }
            self.marks.push(Mark { number, cycle, word, digest: self.digest });
        }
    }

    /// The digest of every word so far.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Every ordered set of a short trace, and evenly spaced ones of a long trace.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_rrdy_at(moment: u64, cycles: u64) -> u64 {
        let mut trace = Trace::starting_at(0);
        (0..cycles).for_each(|cycle| trace.add(cycle, Word::named(if cycle == moment { "R_RDY" } else { "IDLE" })));
        trace.digest()
    }

    #[test]
    fn a_shift_of_one_cycle_changes_the_digest_and_idling_on_does_not() {
        assert_ne!(with_rrdy_at(10, 50), with_rrdy_at(11, 50));
        assert_eq!(with_rrdy_at(10, 50), with_rrdy_at(10, 90));
    }

    #[test]
    fn a_long_trace_keeps_few_marks_evenly_spaced() {
        let mut trace = Trace::starting_at(0);
        (0..100_000).for_each(|cycle| trace.add(cycle, Word::named(if cycle % 3 == 0 { "R_RDY" } else { "IDLE" })));
        assert!(trace.marks().len() <= MAX_MARKS);
        assert!(trace.marks().windows(2).all(|pair| pair[1].number - pair[0].number == 64));
    }
}
