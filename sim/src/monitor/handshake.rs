//! Whether the link is active, read from the words on the wire.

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
    /// The port has sent a primitive sequence since the link went down.
    announced: bool,
    was_dark: bool,
    /// What has come since the peer's last primitive sequence: a fill word, and a word that counts.
    heard_fill: bool,
    heard_traffic: bool,
}

impl Default for Handshake {
    fn default() -> Self {
        Self {
            down_since: Some(0),
            in_doubt: false,
            run: (Word::NONE, 0, 0),
            announced: true,
            was_dark: false,
            heard_fill: false,
            heard_traffic: false,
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
        (self.announced, self.was_dark) = (true, false);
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
        (self.heard_fill, self.heard_traffic) = (false, false);
    }

    pub fn fill_received(&mut self) {
        self.heard_fill = true;
    }

    /// An SOF, R_RDY or checkpoint arrived while the link was not active.
    pub fn traffic_received(&mut self) {
        self.heard_traffic = true;
    }

    /// For when the port sends fill. Every handshake ends with fill words both ways; says whether this one just has.
    pub fn completes(&mut self) -> bool {
        if self.is_active() || !self.heard_fill || self.was_dark {
            return false;
        }
        self.in_doubt = !self.announced || self.heard_traffic;
        (self.down_since, self.announced) = (None, false);
        true
    }
}
