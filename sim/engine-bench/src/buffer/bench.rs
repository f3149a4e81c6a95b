//! Plays a trial's steps on a buffer. Any list of steps is a fair test, so a failing one can be cut down freely.

use std::collections::VecDeque;

use fastrand::Rng;
use verilator::{Halt, Messages};

use super::coverage::Met;
use super::pins::{Design, Given};
use super::scoreboard::{Breach, Fate, Scoreboard};
use super::{EOF, Rule, SOF, Terms};
use crate::Event;

/// As long as the port holds it.
const RESET_CYCLES: usize = 10;
/// A buffer may drop a frame that starts this soon after another, which only noise can cause.
const CROWDED: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// It waits for a credit. So does the next.
    Sound,
    Bad,
    /// It is sound, and does not wait.
    Pushy,
    /// It has no `frame_first`.
    OfAnotherLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// A frame of this many words, and the idle cycles after it.
    Frame(Kind, u16, u16),
    /// From now on the reader is ready in this many cycles of 100.
    Reader(u8),
    CutThrough(bool),
    /// All is read, and the buffer comes to rest.
    Drain,
    /// It comes to rest with nothing read.
    Rest,
    Reset {
        warm: bool,
    },
}

#[derive(Clone)]
pub(super) struct Trial {
    pub limit: u16,
    pub seed: u64,
    pub steps: Vec<Step>,
}

pub(super) enum Failure {
    Breach(Breach),
    Halt(Halt),
}

pub(super) struct Bench<'a> {
    pub design: Design,
    pub messages: Messages,
    /// Kept only where there is a waveform.
    pub events: Option<Vec<Event>>,
    /// Frames begun, and steps taken.
    pub frames: u64,
    pub steps: usize,
    pub met: Met,
    terms: &'a Terms,
    closed: &'a [Rule],
    limit: u16,
    board: Scoreboard,
    random: Rng,
    eagerness: u8,
    cut_through: bool,
    last_start: u64,
    /// When each credit that has been earned reaches the sender.
    returning: VecDeque<u64>,
}

impl<'a> Bench<'a> {
    pub fn new(design: Design, trial: &Trial, terms: &'a Terms, closed: &'a [Rule]) -> Self {
        let (messages, events, frames, steps, met, board, cut_through, last_start, returning) = Default::default();
        let (limit, random, eagerness) = (trial.limit, Rng::with_seed(trial.seed), 100);
        Self {
            design,
            messages,
            events,
            frames,
            steps,
            met,
            terms,
            closed,
            limit,
            board,
            random,
            eagerness,
            cut_through,
            last_start,
            returning,
        }
    }

    pub fn play(&mut self, steps: &[Step]) -> Result<(), Failure> {
        // An asynchronous reset needs an edge.
        self.design.step(Given::default());
        self.reset(false)?;
        self.design.watch.set_assertions(&mut self.design.model, self.terms.assertions);
        for &step in steps.iter().chain([&Step::Drain]) {
            self.steps += 1;
            match step {
                Step::Frame(kind, words, gap) => self.frame(kind, words.into()).and_then(|()| self.idle(gap.into()))?,
                Step::Reader(eagerness) => self.eagerness = eagerness,
                Step::CutThrough(is_on) => {
                    self.cut_through = is_on;
                    self.note(|| format!("cut_through {}", if is_on { "rises" } else { "falls" }));
                    self.idle(2)?;
                }
                Step::Drain => {
                    self.rest(100)?;
                    self.board.give_up();
                }
                Step::Rest => self.rest(0)?,
                Step::Reset { warm } => self.reset(warm)?,
            }
        }
        Ok(())
    }

    fn latency(&self) -> u64 {
        self.terms.latency.into()
    }

    fn note(&mut self, what: impl FnOnce() -> String) {
        let (cycle, owed) = (self.design.cycle, self.board.held() as u32);
        let credit = u32::from(self.limit).saturating_sub(owed);
        self.events
            .iter_mut()
            .zip([what])
            .for_each(|(events, what)| events.push(Event { cycle, what: vec![what()], credit, owed }));
    }

    fn listen(&mut self) -> Result<(), Failure> {
        let Design { watch, model, .. } = &mut self.design;
        let halt = if watch.has_news(model) { watch.take_news(model, &mut self.messages) } else { None };
        halt.map_or(Ok(()), |halt| Err(Failure::Halt(halt)))
    }

    /// What no strobe qualifies is noise.
    fn noise(&mut self) -> Given {
        Given { data: self.random.u64(..), good: self.random.bool(), half: self.random.bool(), ..Given::default() }
    }

    fn cycle(&mut self, given: Given) -> Result<(), Failure> {
        let (now, ready) = (self.design.cycle, self.random.u8(..100) < self.eagerness);
        let given = Given { ready, cut_through: self.cut_through, ..given };
        let shown = self.design.step(given);
        self.met.note(given, shown, !self.has_credit());
        self.listen()?;
        if let Some(number) = self.board.see(now, shown, ready, self.latency(), self.closed).map_err(Failure::Breach)? {
            self.returning.push_back(now + self.latency() + CROWDED);
            self.note(|| format!("frame {number} has been read"));
        }
        self.returning.pop_front_if(|arrives| *arrives <= now);
        Ok(())
    }

    fn idle(&mut self, cycles: u64) -> Result<(), Failure> {
        (0..cycles).try_for_each(|_| {
            let noise = self.noise();
            self.cycle(noise)
        })
    }

    fn rest(&mut self, eagerness: u8) -> Result<(), Failure> {
        let usual = std::mem::replace(&mut self.eagerness, eagerness);
        self.idle(2 * self.latency() + 2)?;
        while self.board.still() <= 2 * self.latency() + 1 {
            self.idle(1)?;
        }
        self.eagerness = usual;
        Ok(())
    }

    fn has_credit(&self) -> bool {
        self.board.held() + self.returning.len() < self.limit.into()
    }

    fn frame(&mut self, kind: Kind, length: usize) -> Result<(), Failure> {
        let waits = matches!(kind, Kind::Sound | Kind::Bad);
        while waits && !self.has_credit() {
            if self.returning.is_empty() && (self.eagerness == 0 || !self.board.has_promised()) {
                return Ok(());
            }
            self.idle(1)?;
        }
        let (now, is_sound, is_ours) = (self.design.cycle, kind != Kind::Bad, kind != Kind::OfAnotherLane);
        let word = |at| {
            if at == 0 {
                SOF
            } else if at + 1 == length {
                EOF
            } else {
                payload_word(&mut self.random)
            }
        };
        let words: Vec<_> = (0..length).map(word).collect();
        let fate = match is_sound {
            true if self.has_credit() && now > self.last_start + CROWDED => Fate::Kept,
            false if !self.cut_through => Fate::Dropped,
            _ => Fate::Either,
        };
        if is_ours {
            (self.frames, self.last_start) = (self.frames + 1, now);
            self.board.frame_begins(self.frames, words.clone(), is_sound, fate);
        }
        let (number, beyond) = (self.frames, fate == Fate::Either && kind == Kind::Pushy);
        self.note(|| match kind {
            Kind::OfAnotherLane => format!("{length} words of another lane begin"),
            Kind::Bad => format!("frame {number} begins: {length} words, bad"),
            _ => format!("frame {number} begins: {length} words{}", if beyond { ", with no credit" } else { "" }),
        });

        let beats = words.chunks(1 + usize::from(self.terms.is_wide));
        let (count, warns) = (beats.len(), self.terms.is_wide && beats.len() > 4 && self.random.u8(..4) > 0);
        for (at, beat) in beats.enumerate() {
            let (noise, last) = (self.noise(), at + 1 == count);
            let data = u64::from(beat[0]) | beat.get(1).map_or(noise.data, |&second| second.into()) << 32;
            let (good, half) = if last { (is_sound, beat.len() == 1) } else { (noise.good, noise.half) };
            let (first, nearly) = (at == 0 && is_ours, warns && at + 3 == count);
            self.cycle(Given { data, first, last, good, half, nearly, ..noise })?;
        }
        self.board.frame_ends();
        self.returning.extend((fate == Fate::Dropped).then_some(self.design.cycle + self.latency() + CROWDED));
        Ok(())
    }

    fn reset(&mut self, warm: bool) -> Result<(), Failure> {
        let mut is_open = warm && self.board.is_mid_packet();
        self.note(|| if warm { "reset, with warm" } else { "reset" }.into());
        (self.board, self.returning) = Default::default();
        let given = Given { warm, cut_through: self.cut_through, ..Given::default() };
        (0..RESET_CYCLES).for_each(|_| _ = self.design.step(Given { reset: true, ..given }));
        let mut ends = Vec::new();
        for _ in 0..if warm { 2 * self.latency() } else { 0 } {
            let shown = self.design.step(Given { ready: true, ..given });
            is_open = shown.beat.map_or(is_open, |beat| !beat.last);
            ends.extend(shown.beat.filter(|beat| beat.last).map(|beat| beat.flagged && !shown.freed));
            ends.extend((shown.freed || shown.dropped).then_some(false));
        }
        if is_open || !matches!(ends[..], [] | [true]) {
            let problem = if is_open { "has not ended" } else { "has ended unflagged, or earned a credit" };
            return Err(Failure::Breach(Breach(format!("the packet that reset cut short {problem}"), None)));
        }
        self.idle(2 * self.latency() + 2)
    }
}

/// Data may look like an empty memory, or like any SOF or EOF.
fn payload_word(random: &mut Rng) -> u32 {
    const SECOND: [u8; 4] = [0xB5, 0x95, 0x8A, 0xAA];
    const LAST: [u8; 11] = [0x56, 0x36, 0x55, 0x35, 0x17, 0x57, 0x37, 0x58, 0xD5, 0x75, 0xF5];
    let (second, last) = (SECOND[random.usize(..SECOND.len())], LAST[random.usize(..LAST.len())]);
    match random.u8(..32) {
        0 => 0,
        1 => u32::MAX,
        2 | 3 => u32::from_le_bytes([0xBC, second, last, last]),
        _ => random.u32(..),
    }
}
