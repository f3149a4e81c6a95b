//! What a buffer must show, given the frames that it has been given.

use std::collections::VecDeque;

use super::pins::{Beat, Shown};
use super::{EOF_INVALID, LONGEST_BAD_FRAME, Rule};

/// What is to become of a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    Dropped,
    Either,
}

struct Arrival {
    number: u64,
    /// As they should come out.
    words: Vec<u32>,
    is_sound: bool,
    fate: Fate,
}

/// What is wrong, and the rule that it breaks whatever the trial is about.
pub(super) struct Breach(pub String, pub Option<Rule>);

/// A strobe that must follow an event, within the latency.
#[derive(Default)]
struct Owed(VecDeque<u64>);

impl Owed {
    fn check(&mut self, name: &str, strobe: bool, overdue_before: u64) -> Result<(), String> {
        if strobe && self.0.pop_front().is_none() {
            Err(format!("`{name}` is high, and no frame has earned it"))
        } else if let Some(cycle) = self.0.front().filter(|&&cycle| cycle < overdue_before) {
            Err(format!("no `{name}` has come for the frame that was read in cycle {cycle}"))
        } else {
            Ok(())
        }
    }
}

/// Of the time since the last reset.
#[derive(Default)]
pub(super) struct Scoreboard {
    /// The frames that may yet come out, oldest first.
    waiting: VecDeque<Arrival>,
    /// Those of them that must.
    promised: usize,
    is_arriving: bool,
    packet: Vec<u32>,
    untaken: Option<Beat>,
    /// Cycles for which a frame has waited with nothing on offer, and since a frame last came or went.
    starved: u64,
    still: u64,
    freed: Owed,
    delivered: Owed,
    /// Frames that have begun and not come out, the sound ones of them, and the strobes for those.
    unread: u64,
    unread_sound: u64,
    dropped: u64,
    overruns: u64,
}

impl Scoreboard {
    /// The frames that may hold a place.
    pub fn held(&self) -> usize {
        self.waiting.len()
    }

    /// Whether a frame must still come out.
    pub fn has_promised(&self) -> bool {
        self.promised > 0
    }

    /// Whether a packet has begun to come out, and not ended.
    pub fn is_mid_packet(&self) -> bool {
        !self.packet.is_empty()
    }

    /// Cycles since anything happened on either side.
    pub fn still(&self) -> u64 {
        self.still
    }

    pub fn frame_begins(&mut self, number: u64, mut words: Vec<u32>, is_sound: bool, fate: Fate) {
        words.last_mut().filter(|_| !is_sound).into_iter().for_each(|last| *last = EOF_INVALID);
        self.waiting.extend((fate != Fate::Dropped).then_some(Arrival { number, words, is_sound, fate }));
        self.promised += usize::from(fate == Fate::Kept);
        (self.unread, self.unread_sound) = (self.unread + 1, self.unread_sound + u64::from(is_sound));
        self.is_arriving = true;
    }

    pub fn frame_ends(&mut self) {
        self.is_arriving = false;
    }

    /// Judges one cycle, but for the rules that are `closed`. Gives the number of a frame that has been read to its end.
    pub fn see(
        &mut self,
        now: u64,
        shown: Shown,
        ready: bool,
        latency: u64,
        closed: &[Rule],
    ) -> Result<Option<u64>, Breach> {
        if self.untaken.is_some_and(|beat| shown.beat != Some(beat)) {
            return Err(Breach(
                "the word on offer has changed or gone, and was not taken".into(),
                Some(Rule::SlowReader),
            ));
        }
        self.untaken = shown.beat.filter(|_| !ready);
        let taken = shown.beat.filter(|_| ready);
        let read = taken.map_or(Ok(None), |beat| self.take(now, beat)).map_err(|problem| Breach(problem, None))?;

        let complete = self.waiting.iter().take(self.waiting.len().saturating_sub(self.is_arriving.into()));
        let due =
            complete.take(if shown.beat.is_none() { self.waiting.len() } else { 0 }).find(|it| it.fate == Fate::Kept);
        self.starved = if due.is_some() { self.starved + 1 } else { 0 };
        if let Some(Arrival { number, .. }) = due.filter(|_| self.starved > latency) {
            return Err(Breach(
                format!("frame {number} waits, and nothing has been on offer for {latency} cycles"),
                None,
            ));
        }
        self.still = if self.is_arriving || taken.is_some() { 0 } else { self.still + 1 };
        self.dropped += u64::from(shown.dropped);
        self.overruns += u64::from(shown.overrun);
        let overdue_before = now.saturating_sub(latency);
        let strobes = (self.freed.check("freed", shown.freed, overdue_before)).and(self.delivered.check(
            "delivered",
            shown.delivered,
            overdue_before,
        ));
        let is_at_rest = self.still > 2 * latency;
        if !closed.contains(&Rule::OneCredit) {
            strobes.map_err(|problem| Breach(problem, Some(Rule::OneCredit)))?;
            self.check_drops(is_at_rest, shown.beat.is_none()).map_err(|problem| Breach(problem, None))?;
        }
        let held = self.unread.saturating_sub(self.dropped);
        if is_at_rest && !closed.contains(&Rule::Occupancy) && (u64::from(shown.used), shown.empty) != (held, held == 0)
        {
            let problem =
                format!("it holds {held}, and shows `used` {} and `empty` {}", shown.used, u8::from(shown.empty));
            return Err(Breach(problem, Some(Rule::Occupancy)));
        }
        Ok(read)
    }

    /// At rest with nothing on offer, every frame that has not come out has been dropped.
    fn check_drops(&mut self, is_at_rest: bool, is_bare: bool) -> Result<(), String> {
        let Self { unread, unread_sound, dropped, overruns, .. } = *self;
        if dropped > unread - self.promised as u64 {
            return Err("`dropped` is high, and every frame that could be dropped has been".into());
        } else if overruns > unread_sound - self.promised as u64 {
            return Err("`overrun` is high, and no sound frame lacked a place".into());
        }
        let may_be_held = if is_bare { 0 } else { self.waiting.len() as u64 };
        if is_at_rest && dropped + may_be_held < unread {
            return Err(format!(
                "frames that have not come out: {}; strobes of `dropped`: {dropped}",
                unread - may_be_held
            ));
        } else if is_at_rest && is_bare && overruns < unread_sound {
            return Err(format!(
                "sound frames that have not come out: {unread_sound}; strobes of `overrun`: {overruns}"
            ));
        }
        Ok(())
    }

    /// Forgets the frames that could have come out and have not.
    pub fn give_up(&mut self) {
        self.waiting.clear();
    }

    fn take(&mut self, now: u64, beat: Beat) -> Result<Option<u64>, String> {
        self.packet.extend(&beat.words[..if beat.keep > 0x0F { 2 } else { 1 }]);
        if ![0x0F, 0xFF].contains(&beat.keep) {
            return Err(format!("`stream_tkeep` is {:#04x}", beat.keep));
        } else if !beat.last {
            let is_endless = self.packet.len() > LONGEST_BAD_FRAME;
            return if is_endless { Err("a packet is longer than any frame".into()) } else { Ok(None) };
        }
        let packet = std::mem::take(&mut self.packet);
        let first_promised = self.waiting.iter().position(|it| it.fate == Fate::Kept).unwrap_or(usize::MAX - 1);
        let place = self.waiting.iter().take(first_promised + 1).position(|it| it.words == packet);
        let Some(frame) = place.and_then(|place| self.waiting.drain(..=place).next_back()) else {
            return Err(self.misfit(&packet, first_promised));
        };
        if beat.flagged == frame.is_sound {
            let (kind, level) = if frame.is_sound { ("sound", "high") } else { ("bad", "low") };
            return Err(format!("frame {} is {kind}, and ends with `stream_tuser` {level}", frame.number));
        }
        self.promised -= usize::from(frame.fate == Fate::Kept);
        (self.unread, self.unread_sound) = (self.unread - 1, self.unread_sound - u64::from(frame.is_sound));
        self.freed.0.push_back(now);
        self.delivered.0.extend(frame.is_sound.then_some(now));
        Ok(Some(frame.number))
    }

    /// How a packet differs from what should have come, which is no later than the frame at `first_promised`.
    fn misfit(&self, packet: &[u32], first_promised: usize) -> String {
        let alike =
            |frame: &Arrival| frame.words.iter().zip(packet).take_while(|(ours, theirs)| ours == theirs).count();
        let nearest = self.waiting.iter().take(first_promised + 1).max_by_key(|frame| alike(frame));
        match (nearest, self.waiting.iter().find(|it| it.words == packet)) {
            (None, _) => format!("a packet of {} words has come out, and no frame waits", packet.len()),
            (Some(due), Some(later)) => format!("frame {} has come out before frame {}", later.number, due.number),
            (Some(due), None) if let Some((ours, theirs)) = due.words.get(alike(due)).zip(packet.get(alike(due))) => {
                format!("word {} of frame {} has come out as {theirs:08x}, and was {ours:08x}", alike(due), due.number)
            }
            (Some(due), None) => {
                format!("frame {} has {} words, and {} have come out", due.number, due.words.len(), packet.len())
            }
        }
    }
}
