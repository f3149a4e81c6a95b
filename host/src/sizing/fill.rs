//! The fewest credits that keep a line full of some frames, while others come the other way.
//!
//! A credit's round varies. A small frame waits in the buffer behind a large one, an R_RDY waits for the end of a
//! frame, and several in one gap stretch it. So the frames and gaps of both ends are worked out in turn.

use std::collections::VecDeque;
use std::iter;

use bbcredit_hdl::protocol::{FILL_ROUND_PRIMITIVE, GAP_WORDS};

use super::CreditLoop;
use crate::units::Width;

/// No more frames than this are worked through.
pub(crate) const MAX_FRAMES: usize = 1 << 14;
/// Frames of one size meet those of the other end in every phase within so many.
const MIN_FRAMES: usize = 128;
/// The rounds of all credits over which a rate is worked out.
const ROUNDS: usize = 256;
/// The share of time that a sender may still wait: half of that which counts as a limit.
const RARELY: f64 = 0.0005;
/// Where a round holds thousands of frames, their number stays within this factor of its mean.
const SPREAD: f64 = 1.03;
/// The words that a buffer's reader loses between two frames.
const READER_GAP: f64 = 5.0;
const GAP: f64 = GAP_WORDS as f64;
const FILL: f64 = FILL_ROUND_PRIMITIVE as f64;
/// The word times by which the way out may be longer than half of the round. That moves R_RDYs from gap to gap.
const SKEWS: [f64; 5] = [0.0, -16.0, 16.0, -8.0, 8.0];
/// So many frames fall in every way without a skew.
const MANY_FRAMES: usize = 1 << 12;
/// How well the round is known where R_RDYs share the line with frames.
const DOUBT_CYCLES: u64 = 2;

/// What comes the other way. Each list of frames, in words, repeats for as long as it is needed.
#[derive(Clone, Copy)]
pub(crate) enum Back<'a> {
    /// The port's own frames, round a loop.
    Looped,
    /// A peer's frames, if it has any, and the share of its line that they take.
    Frames(&'a [u32], f64),
}

/// The frames of both directions.
pub(crate) struct Exchange<'a> {
    pub out: &'a [u32],
    pub back: Back<'a>,
    pub bb_sc_n: u32,
}

impl Exchange<'_> {
    /// The fewest credits for the frames `out`, on this way round.
    pub fn credits(&self, way: CreditLoop) -> u64 {
        let back = match self.back {
            Back::Looped => self.out,
            Back::Frames(frames, _) => frames,
        };
        let frame_words = self.out.iter().map(|&words| f64::from(words)).sum::<f64>() / self.out.len() as f64;
        let blocked = back.iter().max().map_or(0.0, |&words| f64::from(words) + FILL + 1.0);
        let steady = (CreditLoop { frame_words, ..way }.cycles() + blocked) / (frame_words + GAP);
        let is_even = self.out.iter().all(|&words| words == self.out[0]);
        let count = self.out.len().max(4 * steady as usize).max(if is_even { MIN_FRAMES } else { 0 });
        if is_even && back.is_empty() {
            return steady.ceil() as u64;
        } else if count > MAX_FRAMES {
            return (steady * if is_even { 1.0 } else { SPREAD }).ceil() as u64;
        }
        let skews = &SKEWS[..if back.is_empty() { 1 } else { (MANY_FRAMES / count).clamp(1, SKEWS.len()) }];
        let doubt = if back.is_empty() { 0 } else { DOUBT_CYCLES * way.width.words() as u64 };
        let way = CreditLoop { round_trip_cycles: way.round_trip_cycles + doubt, ..way };
        let patience = RARELY * count as f64 * (frame_words + GAP);
        let is_short = |&credits: &usize| {
            skews.iter().any(|&skew| self.waits(way, credits, skew).take(count).any(|(waited, _)| waited > patience))
        };
        Vec::from_iter(1..count).partition_point(is_short) as u64 + 1
    }

    /// The share of line rate that so many credits allow, which passes 1 if some are to spare.
    pub fn window(&self, way: CreditLoop, credits: u64) -> f64 {
        let (nominal, credits) = (way.window(credits), credits.clamp(1, self.out.len() as u64) as usize);
        let count = self.out.len().min(ROUNDS * credits);
        let waited = |&skew: &f64| self.waits(way, credits, skew).nth(count - 1).map_or(0.0, |it| it.0);
        let waited = SKEWS.iter().map(waited).fold(0.0, f64::max);
        let sent: f64 = self.out[..count].iter().map(|&words| f64::from(words) + GAP).sum();
        if waited > 0.0 { nominal.min(sent / (sent + waited)) } else { nominal }
    }

    /// The word times by which R_RDYs and checkpoints stretch a mean gap, on a full line.
    pub fn stretch(&self, way: CreditLoop) -> f64 {
        let count = self.out.len().min(MANY_FRAMES);
        let end = self.waits(way, count, 0.0).nth(count - 1).map_or(0.0, |it| it.1);
        (end - self.out[..count].iter().map(|&words| f64::from(words) + GAP).sum::<f64>()) / count as f64
    }

    /// After each of the sender's frames: how long it has waited for one of its `credits`, and the time.
    fn waits(&self, way: CreditLoop, credits: usize, skew: f64) -> impl Iterator<Item = (f64, f64)> {
        let mut ends = vec![End { credits: Some(vec![0.0; credits].into()), ..End::new(self.out, 1.0) }];
        if let Back::Frames(frames, load) = self.back {
            ends.push(End::new(frames, load));
        }
        let (last, [outward, homeward]) = (ends.len() - 1, [skew, -skew].map(|skew| way.latency() / 2.0 + skew));
        iter::repeat_with(move || {
            let turn = if ends[0].next().0 <= ends[last].next().0 { 0 } else { last };
            let sent = ends[turn].send(way.width, self.bb_sc_n);
            let far = &mut ends[last - turn];
            match sent {
                Sent::Frame { start, words } => {
                    let stored = start + words + if turn == 0 { outward } else { homeward };
                    far.read = if way.cut_through { stored + 1.0 } else { stored.max(far.read + READER_GAP) + words };
                    far.owed.push_back(far.read);
                    return (turn == 0).then_some((ends[0].waited, ends[0].frame_from));
                }
                Sent::Rrdy(at) => far.credits.iter_mut().for_each(|credits| credits.push_back(at + homeward)),
                Sent::Checkpoint => {}
            }
            None
        })
        .flatten()
    }
}

const FRAMES: usize = 0;
const RRDYS: usize = 1;

enum Sent {
    Frame { start: f64, words: f64 },
    Rrdy(f64),
    Checkpoint,
}

/// One end's transmitter, in word times.
#[derive(Default)]
struct End<'a> {
    frames: &'a [u32],
    load: f64,
    /// When each credit comes to hand. Without them, credit never runs out.
    credits: Option<VecDeque<f64>>,
    /// When each R_RDY falls due, and each checkpoint, which goes first.
    owed: VecDeque<f64>,
    checkpoints: VecDeque<f64>,
    sent: [usize; 2],
    /// When the buffer's reader is done with the last frame that was sent to it.
    read: f64,
    /// When the next frame is offered, and when the line has room for it or for a primitive.
    offered: f64,
    frame_from: f64,
    primitive_from: f64,
    /// A primitive that falls due later goes after a frame that is ready.
    cutoff: f64,
    waited: f64,
}

impl<'a> End<'a> {
    fn new(frames: &'a [u32], load: f64) -> Self {
        let offered = if frames.is_empty() { f64::INFINITY } else { 0.0 };
        Self { frames, load, offered, ..Self::default() }
    }

    /// When it next sends, and whether that is a frame.
    fn next(&self) -> (f64, bool) {
        let credit = self.credits.as_ref().map_or(f64::MIN, |it| *it.front().unwrap_or(&f64::INFINITY));
        let ready = self.offered.max(credit);
        let due = *self.checkpoints.front().or(self.owed.front()).unwrap_or(&f64::INFINITY);
        if due <= self.cutoff.max(ready - GAP + FILL) {
            (due.max(self.primitive_from), false)
        } else {
            (ready.max(self.frame_from), true)
        }
    }

    fn send(&mut self, width: Width, bb_sc_n: u32) -> Sent {
        let (at, is_frame) = self.next();
        let sent = if is_frame {
            let words = f64::from(self.frames[self.sent[FRAMES] % self.frames.len()]);
            self.credits.as_mut().and_then(VecDeque::pop_front);
            self.waited += at - self.frame_from;
            self.offered += (words + GAP) / self.load;
            (self.primitive_from, self.frame_from) = (at + words + FILL, at + words + GAP);
            self.cutoff = self.primitive_from;
            Sent::Frame { start: at, words }
        } else {
            // At 64 bits a primitive takes two cycles, and the last in a gap is decided with the frame after it.
            (self.primitive_from, self.cutoff) =
                if width == Width::Bits64 { (at + 4.0, at) } else { (at + FILL + 1.0, at + FILL + 1.0) };
            self.waited += (at - self.frame_from).max(0.0);
            self.frame_from = self.frame_from.max(at + GAP - FILL);
            if self.checkpoints.pop_front().is_some() {
                return Sent::Checkpoint;
            }
            self.owed.pop_front();
            Sent::Rrdy(at)
        };
        let count = &mut self.sent[if is_frame { FRAMES } else { RRDYS }];
        *count += 1;
        self.checkpoints.extend((bb_sc_n > 0 && count.trailing_zeros() >= bb_sc_n).then_some(at + 1.0));
        sent
    }
}
