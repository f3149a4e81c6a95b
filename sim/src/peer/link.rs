//! The scripted peer's link states and credit. It is as quick as the rules allow, and judges what it hears.

use std::collections::VecDeque;

use super::frames::{Frame, Offer};
use crate::Word;

pub const IDLE: u32 = 0xBC95_B5B5;
const R_RDY: u32 = 0xBC95_4A4A;
const BB_SCS: u32 = 0xBC95_9696;
const BB_SCR: u32 = 0xBC95_D6D6;
const NOS: u32 = 0xBC55_BF45;
const OLS: u32 = 0xBC35_8A55;
const LR: u32 = 0xBC49_BF49;
const LRR: u32 = 0xBC35_BF49;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Sending(u32),
    /// LRR has been heard.
    AwaitingIdle,
    Active,
}

pub enum Event {
    Active,
    Down,
    Received(Frame),
    Sent(Frame),
}

/// Where a peer's link layer may differ from another's.
#[derive(Clone, Copy)]
pub struct Manner {
    pub fill: u32,
    pub opening_idles: u32,
    /// Cycles for which it keeps each frame.
    pub holds_for: u64,
    /// Cycles that it takes over LRR.
    pub answers_lr_after: u64,
    pub sends_checkpoints: bool,
    /// It makes good the credit that a checkpoint shows to be lost, and does not complain of it.
    pub repairs: bool,
    /// The R_RDY that it damages, counted from login.
    pub loses_rrdy: Option<u32>,
    /// That R_RDY goes as fill, as if a box on the line had swallowed it.
    pub loses_silently: bool,
}

impl Default for Manner {
    fn default() -> Self {
        Self {
            fill: IDLE,
            opening_idles: 6,
            holds_for: 0,
            answers_lr_after: 0,
            sends_checkpoints: true,
            repairs: false,
            loses_rrdy: None,
            loses_silently: false,
        }
    }
}

#[derive(Default)]
struct Counts {
    outstanding: u32,
    /// When each frame leaves its buffer, and whether its R_RDY counts toward a BB_SCr.
    held: VecDeque<(u64, bool)>,
    frames_out: u32,
    rrdys_out: u32,
    all_rrdys_out: u32,
    frames_in: u32,
    rrdys_in: u32,
}

pub struct Link {
    pub manner: Manner,
    pub queue: VecDeque<Frame>,
    /// What the port did wrong.
    pub complaints: Vec<String>,
    pub resets_heard: u32,
    pub times_down: u32,
    /// The port's offer and ours, once there is a login.
    pub terms: Option<(Offer, Offer)>,
    /// It has yet to learn whether recovery is on, and passes over checkpoints.
    pub undecided: bool,
    state: State,
    now: u64,
    run: (u32, u32),
    lrr_at: Option<u64>,
    /// Transmit credits, receive credits and the checkpoint period in force.
    limits: (u32, u32, Option<u32>),
    counts: Counts,
    /// Fill words still to go before a primitive, and words before a frame.
    fill_due: u32,
    gap_due: u32,
    sending: Option<(Frame, VecDeque<u32>)>,
    arriving: Vec<u32>,
}

impl Link {
    pub fn new(manner: Manner) -> Self {
        Self {
            manner,
            queue: VecDeque::new(),
            complaints: Vec::new(),
            resets_heard: 0,
            times_down: 0,
            terms: None,
            undecided: false,
            state: State::Sending(NOS),
            now: 0,
            run: (0, 0),
            lrr_at: None,
            limits: (1, 1, None),
            counts: Counts::default(),
            fill_due: 0,
            gap_due: 0,
            sending: None,
            arriving: Vec::new(),
        }
    }

    pub fn reset(&mut self) {
        self.state = State::Sending(LR);
    }

    pub fn lose_light(&mut self) {
        (self.state, self.terms, self.sending) = (State::Sending(NOS), None, None);
    }

    pub fn all_credit_is_home(&self) -> bool {
        self.state == State::Active && self.counts.outstanding == 0 && self.counts.held.is_empty()
    }

    /// Starts the counts on the live link. Frames still held are those of the login, whose R_RDYs are counted or not.
    pub fn reload(&mut self, counts_login_rrdy: bool) {
        let held = self.counts.held.iter().map(|&(until, _)| (until, counts_login_rrdy)).collect();
        self.counts = Counts { held, ..Counts::default() };
        self.restart_checkpoints();
    }

    /// Takes up the terms, and leaves the credit that is under way as it is.
    pub fn restart_checkpoints(&mut self) {
        let counts = &mut self.counts;
        (counts.frames_out, counts.rrdys_out, counts.frames_in, counts.rrdys_in) = (0, 0, 0, 0);
        self.limits = self.terms.map_or((1, 1, None), |(theirs, ours)| {
            let recovers = theirs.bb_sc_n > 0 && ours.bb_sc_n > 0;
            (theirs.credits, ours.credits, recovers.then(|| 1 << theirs.bb_sc_n.max(ours.bb_sc_n)))
        });
    }

    pub fn hear(&mut self, word: Word) -> Option<Event> {
        self.now += 1;
        let set = match word.data().swap_bytes() {
            // The form that an EOF takes after a positive disparity.
            eof @ (0xBCB5_D5D5 | 0xBCB5_7575 | 0xBCB5_F5F5 | 0xBCAA_D5D5) if word.is_control() => eof & !0x20_0000,
            other => other,
        };
        if word.has_error() || !word.has_sync() {
            return None;
        } else if !word.is_control() {
            self.run = (0, 0);
            self.arriving.extend((!self.arriving.is_empty()).then_some(set));
            return None;
        }
        self.run = (set, if self.run.0 == set { self.run.1 + 1 } else { 1 });
        if self.lrr_at.take_if(|at| *at <= self.now).is_some() {
            self.state = State::Sending(LRR);
        }
        match (set, self.state) {
            (NOS | OLS | LR | LRR | IDLE, _) if self.run.1 < 3 => {}
            (NOS | OLS, before) => {
                self.state = State::Sending(if set == NOS { OLS } else { LR });
                self.times_down += u32::from(before == State::Active);
                (self.terms, self.sending) = (None, None);
                self.queue.clear();
                return Some(Event::Down);
            }
            (LR, State::Sending(NOS | LRR)) => {}
            (LR, before) if self.lrr_at.is_none() && self.sending.is_none() => {
                self.resets_heard += u32::from(before == State::Active);
                let wait = if before == State::Active { self.manner.answers_lr_after } else { 0 };
                self.lrr_at = Some(self.now + wait);
                self.state = if before == State::Active { State::Sending(IDLE) } else { before };
            }
            (LRR, State::Sending(LR | LRR)) => self.state = State::AwaitingIdle,
            (IDLE, State::Sending(LRR) | State::AwaitingIdle) => {
                (self.state, self.counts) = (State::Active, Counts::default());
                (self.fill_due, self.gap_due) = (self.manner.opening_idles, self.manner.opening_idles);
                self.reload(true);
                return Some(Event::Active);
            }
            (_, State::Active) => return self.count(set),
            _ => {}
        }
        None
    }

    fn count(&mut self, set: u32) -> Option<Event> {
        let (counts, (_, buffers, period)) = (&mut self.counts, self.limits);
        let mut lost = |count: &mut u32, name| {
            let counted = std::mem::take(count);
            match period {
                Some(period) if self.manner.repairs => return counted.wrapping_neg() % period,
                _ if period == Some(counted) || self.undecided => {}
                _ => self.complaints.push(format!("a {name} is out of step")),
            }
            0
        };
        match set {
            // With nothing outstanding, it is that of the frame that ended the login.
            R_RDY if counts.outstanding == 0 => {}
            R_RDY => (counts.outstanding, counts.rrdys_in) = (counts.outstanding - 1, counts.rrdys_in + 1),
            BB_SCS => counts.held.extend((0..lost(&mut counts.frames_in, "BB_SCs")).map(|_| (self.now, true))),
            BB_SCR => counts.outstanding = counts.outstanding.saturating_sub(lost(&mut counts.rrdys_in, "BB_SCr")),
            0xBCB5_3535 | 0xBCB5_3636 | 0xBCB5_5555 | 0xBCB5_5656 | 0xBCB5_5858 => {
                if counts.held.len() as u32 >= buffers {
                    self.complaints.push(format!("a frame came with all {buffers} buffers full"));
                }
                counts.frames_in += 1;
                self.arriving = vec![set];
            }
            0xBC95_D5D5 | 0xBC95_7575 | 0xBC95_F5F5 | 0xBC8A_D5D5 if !self.arriving.is_empty() => {
                counts.held.push_back((self.now + self.manner.holds_for, true));
                let words = std::mem::take(&mut self.arriving);
                let frame = Frame { sof: words[0], words: words[1..words.len().max(2) - 1].to_vec(), eof: set };
                if frame.on_the_line() == [&words[..], &[set]].concat() {
                    return Some(Event::Received(frame));
                }
                self.complaints.push("a frame has a wrong CRC".to_owned());
            }
            _ => {}
        }
        None
    }

    pub fn speak(&mut self) -> (Word, Option<Event>) {
        let set = |word: u32| Word::new(word.swap_bytes(), true);
        if let Some((_, words)) = &mut self.sending {
            let word = words.pop_front().unwrap();
            if !words.is_empty() {
                return (Word::new(word.swap_bytes(), false), None);
            }
            (self.fill_due, self.gap_due) = (2, 6);
            return (set(word), self.sending.take().map(|(frame, _)| Event::Sent(frame)));
        }
        let word = match self.state {
            State::Sending(sequence) => sequence,
            State::AwaitingIdle => IDLE,
            State::Active => self.next_active_word(),
        };
        (set(word), None)
    }

    fn next_active_word(&mut self) -> u32 {
        let (counts, (credits, _, period)) = (&mut self.counts, self.limits);
        let period = period.filter(|_| self.manner.sends_checkpoints);
        let (fill_due, gap_due) = (self.fill_due, self.gap_due);
        (self.fill_due, self.gap_due) = (fill_due.saturating_sub(1), gap_due.saturating_sub(1));
        let primitive = if fill_due > 0 {
            return self.manner.fill;
        } else if period == Some(counts.rrdys_out) {
            counts.rrdys_out = 0;
            BB_SCR
        } else if period == Some(counts.frames_out) {
            counts.frames_out = 0;
            BB_SCS
        } else if let Some((_, counted)) = counts.held.pop_front_if(|(until, _)| *until <= self.now) {
            counts.rrdys_out += u32::from(counted);
            counts.all_rrdys_out += 1;
            let lost = if self.manner.loses_silently { self.manner.fill } else { R_RDY ^ 1 };
            if self.terms.is_some() && self.manner.loses_rrdy == Some(counts.all_rrdys_out) { lost } else { R_RDY }
        } else if let Some(frame) = self.queue.pop_front_if(|_| gap_due == 0 && counts.outstanding < credits) {
            (counts.outstanding, counts.frames_out) = (counts.outstanding + 1, counts.frames_out + 1);
            let (sof, words) = (frame.sof, frame.on_the_line().split_off(1).into());
            self.sending = Some((frame, words));
            return sof;
        } else {
            return self.manner.fill;
        };
        self.fill_due = 2;
        primitive
    }
}
