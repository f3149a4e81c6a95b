//! Whether the link is active, read from the words on the wire.

use super::violation::LATENCY;
use crate::Word;

/// A primitive sequence counts after this many equal words.
const SEQUENCE_RUN: u32 = 3;

pub(super) struct Handshake {
    /// Since when the link has not been active.
    pub down_since: Option<u64>,
    /// The two ends may have started their counts at different words. A right port settles that with
    /// another link reset, and until then its credit cannot be judged.
    pub in_doubt: bool,
    /// The primitive sequence word arriving, how often in a row, and when last.
    run: (Word, u32, u64),
    /// When the port last sent a primitive sequence, if it has since the link went down.
    announced: Option<u64>,
    was_dark: bool,
    /// What has come since the peer's last primitive sequence: a fill word, and the last word that counts.
    heard_fill: bool,
    heard_traffic: Option<u64>,
}

impl Default for Handshake {
    fn default() -> Self {
        Self {
            down_since: Some(0),
            in_doubt: false,
            run: (Word::NONE, 0, 0),
            announced: Some(0),
            was_dark: false,
            heard_fill: false,
            heard_traffic: None,
        }
    }
}

impl Handshake {
    pub fn is_active(&self) -> bool {
        self.down_since.is_none()
    }

    /// The link is active, and its credit can be judged.
    pub fn counts(&self) -> bool {
        self.is_active() && !self.in_doubt
    }

    pub fn sequence_sent(&mut self, now: u64) {
        self.down_since.get_or_insert(now);
        (self.announced, self.was_dark) = (Some(now), false);
    }

    /// Whether this word makes a primitive sequence.
    pub fn sequence_word_received(&mut self, word: Word, now: u64) -> bool {
        let (last, count, then) = self.run;
        self.run = (word, if (last, then + 1) == (word, now) { count.saturating_add(1) } else { 1 }, now);
        let recognised = self.run.1 >= SEQUENCE_RUN;
        if recognised {
            self.interrupt(now);
        }
        recognised
    }

    pub fn rest(&mut self, now: u64, cycles: u64) {
        self.run.2 += if self.run.2 == now { cycles } else { 0 };
    }

    pub fn dark(&mut self, now: u64) {
        self.interrupt(now);
        self.was_dark = true;
    }

    fn interrupt(&mut self, now: u64) {
        self.down_since.get_or_insert(now);
        (self.heard_fill, self.heard_traffic) = (false, None);
    }

    pub fn fill_received(&mut self) {
        self.heard_fill = true;
    }

    /// An SOF, R_RDY or checkpoint arrived while the link was not active.
    pub fn traffic_received(&mut self, now: u64) {
        self.heard_traffic = Some(now);
    }

    /// For when the port sends fill. Every handshake ends with fill words both ways; says whether this one just has.
    pub fn completes(&mut self) -> bool {
        if self.is_active() || !self.heard_fill || self.was_dark {
            return false;
        }
        // A port counts from the peer's IDLEs, which may come before its own last LRR has left.
        let crossed = |announced| self.heard_traffic.is_some_and(|heard| heard + 2 * LATENCY >= announced);
        self.in_doubt = self.announced.is_none_or(crossed);
        (self.down_since, self.announced) = (None, None);
        true
    }
}
