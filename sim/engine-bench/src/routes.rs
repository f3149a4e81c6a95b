//! Finds the shortest way to a state in which a set of strobes can come.

use std::collections::{HashSet, VecDeque};

use crate::coverage::WITH_LOSS;
use crate::strobes::*;

const LONGEST_ROUTE: usize = 16;

/// One side's counts, with time left out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    /// What may be sent, what the peer may send, and the buffers in use.
    pub level: u32,
    pub abroad: u32,
    pub held: u32,
    /// Items sent, and words received, since their checkpoints.
    pub sent: u32,
    pub seen: u32,
}

/// How strobes move one side's counts.
pub(crate) struct Map {
    pub side: usize,
    pub period: u32,
    /// What is earned goes unasked, as pulses do.
    pub drains: bool,
    pub may_lose: bool,
}

impl Map {
    /// None if the strobes `set` cannot all come at `from`.
    pub fn after(&self, from: Position, set: Strobes) -> Option<Position> {
        let (names, count) = (&SIDES[self.side], |strobes: Strobes| (set & strobes).count_ones());
        let (sent, received, released) =
            (count(names.sent), count(names.received), count(BUFFER_FREED | FRAME_DROPPED));
        let (sends_checkpoint, gets_checkpoint) =
            (count(names.checkpoint_sent) == 1, count(names.checkpoint_received) == 1);
        let is_over = |words: u32| self.period != 0 && words >= self.period;
        let lost = if gets_checkpoint { from.seen.wrapping_neg() & self.period.checked_sub(1)? } else { 0 };
        let is_in_place = [
            if is_over(from.sent) { sent == 0 } else { !sends_checkpoint },
            received == 0 || !is_over(from.seen),
            !gets_checkpoint || from.seen > 0 && (lost > 0) == (set & WITH_LOSS != 0) && (lost == 0 || self.may_lose),
            !self.drains || set & SENT == 0,
        ];
        let (kept, earned) = if self.side == RX { (received, released + lost) } else { (0, received + lost) };
        let drained = if self.drains { earned } else { 0 };
        let position = Position {
            level: from.level.checked_sub(sent)? + earned - drained,
            abroad: from.abroad.checked_sub(received + lost)? + sent + drained,
            held: from.held.checked_sub(released)? + kept,
            sent: if sends_checkpoint || self.period == 0 { 0 } else { from.sent + sent },
            seen: if gets_checkpoint || self.period == 0 { 0 } else { from.seen + received },
        };
        is_in_place.iter().all(|&it| it).then_some(position)
    }

    /// Single strobes that lead to the nearest position at which there is a `goal`, and that goal.
    pub fn route<T>(&self, from: Position, goal: impl Fn(Position) -> Option<T>) -> Option<(Vec<Strobes>, T)> {
        let Side { sent, checkpoint_sent, received, checkpoint_received, .. } = SIDES[self.side];
        let moves =
            [sent, checkpoint_sent, received, checkpoint_received, checkpoint_received | WITH_LOSS, BUFFER_FREED];
        let (mut queue, mut known) = (VecDeque::from([(from, Vec::new())]), HashSet::from([from]));
        while let Some((at, route)) = queue.pop_front() {
            if let Some(found) = goal(at) {
                return Some((route, found));
            }
            for strobe in moves.into_iter().filter(|_| route.len() < LONGEST_ROUTE) {
                let next = self.after(at, strobe).filter(|&next| known.insert(next));
                queue.extend(next.map(|next| (next, [&route[..], &[strobe & !WITH_LOSS]].concat())));
            }
        }
        None
    }
}
