//! The shape of what a port sends: frames, gaps and fill words.

use super::violation::{Log, Rule};
use crate::Word;

const GAP: u64 = 6;
const FILL_ROUND_PRIMITIVE: u64 = 2;
const FILL_AFTER_SEQUENCE: u64 = 6;
const HEADER_BYTES: usize = 24;
const CRC_BYTES: usize = 4;
pub(super) const MAX_DATA_FIELD: usize = 2112;
const KEPT_WORDS: usize = (HEADER_BYTES + MAX_DATA_FIELD + CRC_BYTES) / 4;
/// The CRC-32 of anything followed by its own CRC-32.
pub(crate) const RESIDUE: u32 = 0x2144_DF1C;

/// The words between an SOF and an EOF.
pub(super) struct Body {
    words: [[u8; 4]; KEPT_WORDS],
    /// May pass what is kept.
    count: usize,
    pub open: bool,
}

impl Default for Body {
    fn default() -> Self {
        Self { words: [[0; 4]; KEPT_WORDS], count: 0, open: false }
    }
}

impl Body {
    pub fn begin(&mut self) {
        (self.count, self.open) = (0, true);
    }

    #[inline]
    pub fn push(&mut self, word: Word) {
        if let Some(slot) = self.words.get_mut(self.count) {
            *slot = word.data().to_le_bytes();
        }
        self.count += 1;
    }

    /// Bytes of its data field.
    pub fn data_field(&self) -> usize {
        (4 * self.count).saturating_sub(HEADER_BYTES + CRC_BYTES)
    }

    /// Header, data field and CRC, if the length and the CRC are right.
    pub fn sound(&self) -> Option<&[u8]> {
        let bytes = self.words.get(..self.count)?.as_flattened();
        (bytes.len() >= HEADER_BYTES + CRC_BYTES && crc32fast::hash(bytes) == RESIDUE).then_some(bytes)
    }
}

/// How much of the line a port's frames have taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The cycle of the first SOF.
    pub first_sof: Option<u64>,
    /// Cycles spent on frames and the six words after each.
    pub busy_cycles: u64,
    /// The first cycle after those.
    pub busy_until: u64,
}

#[derive(Default)]
pub(super) struct Framing {
    pub body: Body,
    sof_cycle: u64,
    /// The first moments at which an SOF keeps the gap, and an SOF or a primitive the fill words.
    gap_ends: u64,
    fill_ends: u64,
    pub usage: Usage,
}

impl Framing {
    /// Between frames, with nothing owed to the last.
    pub fn after(usage: Usage) -> Self {
        Self { usage, ..Self::default() }
    }

    /// Usage up to and including the last cycle seen.
    pub fn usage(&self, log: &Log) -> Usage {
        let (mut usage, now) = (self.usage, log.cycle() + 1);
        if self.body.open && usage.first_sof.is_some() {
            usage.busy_cycles += now - self.sof_cycle;
            usage.busy_until = now;
        }
        usage.busy_cycles -= usage.busy_until.saturating_sub(now).min(usage.busy_cycles);
        usage.busy_until = usage.busy_until.min(now);
        usage
    }

    pub fn open(&mut self, cycle: u64) {
        self.body.begin();
        self.sof_cycle = cycle;
        self.usage.first_sof.get_or_insert(cycle);
    }

    pub fn close(&mut self, log: &Log, gap: u64) {
        self.body.open = false;
        if self.usage.first_sof.is_some() {
            self.usage.busy_until = log.cycle() + 1 + gap;
            self.usage.busy_cycles += self.usage.busy_until - self.sof_cycle;
        }
    }

    /// Any ordered set but an EOF or a primitive sequence must find the last frame ended.
    pub fn between_frames(&mut self, word: Word, log: &mut Log) {
        if self.body.open {
            log.report(Rule::Framing, format_args!("{word} came inside a frame"));
            self.close(log, 0);
        }
    }

    fn after_fill(&mut self, word: Word, log: &mut Log) {
        self.between_frames(word, log);
        if log.now < self.fill_ends {
            log.report(Rule::Fill, format_args!("{word} came {} fill words too soon", self.fill_ends - log.now));
        }
    }

    pub fn primitive(&mut self, word: Word, log: &mut Log) {
        self.after_fill(word, log);
        self.fill_ends = log.now + 1 + FILL_ROUND_PRIMITIVE;
    }

    /// A primitive sequence may cut a frame off.
    pub fn sequence(&mut self, log: &Log) {
        if self.body.open {
            self.close(log, 0);
        }
        self.fill_ends = log.now + 1 + FILL_AFTER_SEQUENCE;
    }

    /// Whether a frame could have started before now.
    pub fn was_free(&self, log: &Log) -> bool {
        log.now > self.gap_ends.max(self.fill_ends)
    }

    pub fn sof(&mut self, word: Word, log: &mut Log) {
        self.after_fill(word, log);
        if log.now < self.gap_ends {
            log.report(Rule::Gap, format_args!("the gap was {} words", GAP - (self.gap_ends - log.now)));
        }
        self.open(log.cycle());
    }

    /// Returns the frame's body if it is sound.
    pub fn eof(&mut self, word: Word, good: bool, data_field: usize, log: &mut Log) -> Option<&[u8]> {
        if !self.body.open {
            log.report(Rule::Framing, format_args!("{word} came outside a frame"));
            return None;
        }
        self.close(log, GAP);
        self.gap_ends = log.now + 1 + GAP;
        self.fill_ends = log.now + 1 + FILL_ROUND_PRIMITIVE;
        if !good {
            return None;
        }
        let (bytes, least) = (4 * self.body.count, HEADER_BYTES + CRC_BYTES);
        if !(least..=least + data_field).contains(&bytes) {
            let most = least + data_field + 8;
            log.report(Rule::Length, format_args!("a frame of {} bytes ended as good; 36 to {most} fit", bytes + 8));
            return None;
        }
        let sound = self.body.sound();
        if sound.is_none() {
            log.report(Rule::Crc, format_args!("a frame with a wrong CRC ended with {word}"));
        }
        sound
    }
}
