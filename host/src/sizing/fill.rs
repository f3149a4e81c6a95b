//! The fewest credits that keep a line full of some frames, while others come the other way.
//!
//! A credit's round varies. A small frame waits in the buffer behind a large one, and an R_RDY waits for the end of a
//! frame. So each frame's round is worked out in turn.

use bbcredit_hdl::protocol::GAP_WORDS;

use super::CreditLoop;

/// No more frames than this are worked through.
pub(crate) const MAX_FRAMES: usize = 1 << 14;
/// The share of time that frames of mixed sizes may still wait: half of that which counts as a limit.
const RARELY: f64 = 0.0005;
/// Where a round holds thousands of frames, their number stays within this factor of its mean.
const SPREAD: f64 = 1.03;
/// The words that a buffer's reader loses between two frames.
const READER_GAP: f64 = 5.0;
/// An R_RDY and the two fill words before it.
const RETURN_WORDS: f64 = 3.0;
/// The two ends' frames may be this many word times out of step, either way.
const SKEW: f64 = 32.0;

/// The frames of both directions, in words. Each list repeats for as long as it is needed.
pub(crate) struct Exchange<'a> {
    pub out: &'a [u32],
    pub back: &'a [u32],
    /// The R_RDYs that the sender returns in a word time, which stretch its gaps.
    pub return_rate: f64,
    /// The words by which checkpoints are sure to stretch a gap, on average.
    pub crowding: f64,
}

impl Exchange<'_> {
    fn slot(&self, words: f64) -> f64 {
        (words + GAP_WORDS as f64 + self.crowding)
            .max((words + RETURN_WORDS - 1.0) / (1.0 - RETURN_WORDS * self.return_rate).max(0.5))
    }

    /// The fewest credits for the frames `out`, on this way round.
    pub fn credits(&self, way: CreditLoop) -> u64 {
        let mean = self.out.iter().map(|&words| f64::from(words)).sum::<f64>() / self.out.len() as f64;
        let blocked = self.back.iter().max().map_or(0.0, |&words| f64::from(words) + RETURN_WORDS);
        let steady = (CreditLoop { frame_words: mean, ..way }.cycles() + blocked) / self.slot(mean);
        let count = self.out.len().max(2 * steady as usize + 2);
        if self.out.iter().all(|&words| words == self.out[0]) {
            return steady.ceil() as u64;
        } else if count > MAX_FRAMES {
            return (steady * SPREAD).ceil() as u64;
        }
        let skews = if self.back.is_empty() { &[0.0][..] } else { &[-SKEW, 0.0, SKEW] };
        skews.iter().map(|&skew| fewest(&self.rounds(way, count, skew))).max().unwrap_or(1)
    }

    /// When each of `count` frames starts on a full line, and when its credit can be spent again.
    fn rounds(&self, way: CreditLoop, count: usize, skew: f64) -> Vec<(f64, f64)> {
        let half = way.latency() / 2.0;
        let mut others = self.back.iter().map(|&words| f64::from(words)).cycle().peekable();
        let (mut start, mut read, mut answered, mut other_start) = (0.0, 0.0_f64, 0.0_f64, skew);
        let round = |&words: &u32| {
            let (words, began) = (f64::from(words), start);
            let stored = began + words + half;
            read = if way.cut_through { stored + 1.0 } else { stored.max(read + READER_GAP) + words };
            while let Some(other) = others.next_if(|&other| other_start + self.slot(other) <= read) {
                other_start += self.slot(other);
            }
            let free = others.peek().map_or(0.0, |other| other_start + other + RETURN_WORDS - 1.0);
            answered = read.max(free).max(answered + RETURN_WORDS);
            start += self.slot(words);
            (began, answered + half)
        };
        self.out.iter().cycle().take(count).map(round).collect()
    }
}

/// The fewest credits with which frames that make these rounds seldom wait.
fn fewest(rounds: &[(f64, f64)]) -> u64 {
    let waits_long = |&credits: &usize| {
        let mut late = vec![0.0_f64; rounds.len()];
        for at in credits..rounds.len() {
            late[at] = late[at - 1].max(rounds[at - credits].1 + late[at - credits] - rounds[at].0);
        }
        late[rounds.len() - 1] > RARELY * rounds[rounds.len() - 1].0
    };
    Vec::from_iter(1..rounds.len()).partition_point(waits_long) as u64 + 1
}
