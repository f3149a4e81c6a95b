//! The rules, and the record of one being broken.

use crate::Word;

/// The most cycles of its own clock that a port may take to act on a word.
pub(super) const LATENCY: u64 = 24;
/// Words kept before a violation, and after it.
const BEFORE: usize = 12;
const AFTER: usize = 4;
const HISTORY: usize = 16;
/// One fault tends to break a rule over and over. After these, only the first of each rule is kept.
const MAX_KEPT: usize = 16;

macro_rules! rules {
    ($($variant:ident $name:literal $text:literal,)+) => {
        /// A rule that a port must keep in what it sends.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Rule { $(#[doc = $text] $variant,)+ }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// Its name in reports.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            /// What it demands.
            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }
    };
}

rules! {
    NoCredit "no-credit" "A frame starts only while the port has credit.",
    CreditCount "credit-count" "The port's transmit credit is what the wire implies.",
    UnearnedRrdy "unearned-rrdy" "Each R_RDY answers a frame, or one that a checkpoint found lost.",
    BufferNotFree "buffer-not-free" "An R_RDY leaves only for a buffer that is free.",
    BufferCount "buffer-count" "The buffers that the port says are in use are those that the wire and its stream imply.",
    RrdyWithheld "rrdy-withheld" "An owed R_RDY goes out once the line is free.",
    CheckpointMissing "checkpoint-missing" "A checkpoint follows every 2^N frames or R_RDYs, before the next one.",
    CheckpointEarly "checkpoint-early" "No checkpoint goes out at any other time.",
    Gap "gap" "Six words separate an EOF from the next SOF.",
    Fill "fill" "Two fill words come before and after an R_RDY or a checkpoint, and six after a primitive sequence.",
    Framing "framing" "A frame is an SOF, data words and an EOF; only known ordered sets come between frames.",
    Length "length" "A frame has 36 bytes or more, and no larger data field than the peer takes.",
    Crc "crc" "A frame that ends as good has the right CRC.",
    NotActive "not-active" "Frames, R_RDYs and checkpoints go out only on an active link.",
    Login "login" "The port is up, and sends its user's frames, only after a request to log in has been accepted.",
    Encapsulation "encapsulation" "An FCoE port sends only whole, tagged FCoE frames and priority pause frames.",
    PauseIgnored "pause-ignored" "No frame starts from 6144 bit times after an XOFF until its time is over.",
    PauseInvented "pause-invented" "The port is paused only for the time that it was asked.",
    XoffWithheld "xoff-withheld" "An XOFF is in force from the pause threshold until the XON.",
    XonWithheld "xon-withheld" "An XON goes out at the resume threshold.",
}

/// What a port sent and received in one cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// Cycles since power-up.
    pub cycle: u64,
    /// The port's own word, before any injected fault.
    pub sent: Word,
    /// The word that arrived.
    pub received: Word,
}

/// A rule broken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// Cycles since power-up.
    pub cycle: u64,
    /// The rule.
    pub rule: Rule,
    /// What the port did.
    pub detail: String,
    /// The cycles round it.
    pub words: Vec<Moment>,
}

/// The last few words, and the violations so far.
#[derive(Default)]
pub(super) struct Log {
    history: [Moment; HISTORY],
    /// Edges of the port's clock so far, which is what the rules count in.
    pub now: u64,
    pub kept: Vec<Violation>,
    /// How many to keep, if that is more than usual.
    pub wanted: usize,
    pub count: u64,
    pub waived: Vec<Rule>,
    /// Until then, some violation still wants the words that follow it.
    collect_until: u64,
}

impl Log {
    #[inline]
    pub fn remember(&mut self, moment: Moment) {
        self.now += 1;
        self.history[self.now as usize % HISTORY] = moment;
        if self.now <= self.collect_until {
            self.collect();
        }
    }

    #[cold]
    fn collect(&mut self) {
        let moment = self.last();
        let recent = self.kept.iter_mut().filter(|violation| moment.cycle <= violation.cycle + AFTER as u64);
        recent.for_each(|violation| violation.words.push(moment));
    }

    pub fn last(&self) -> Moment {
        self.earlier(0)
    }

    #[inline]
    pub fn earlier(&self, age: usize) -> Moment {
        self.history[(self.now as usize).wrapping_sub(age) % HISTORY]
    }

    pub fn cycle(&self) -> u64 {
        self.last().cycle
    }

    #[cold]
    pub fn report(&mut self, rule: Rule, detail: std::fmt::Arguments) {
        if self.waived.contains(&rule) {
            return;
        }
        self.count += 1;
        if self.kept.len() < MAX_KEPT.max(self.wanted) || self.kept.iter().all(|kept| kept.rule != rule) {
            let moments = self.now.saturating_sub(BEFORE as u64).max(1)..=self.now;
            let words = moments.map(|moment| self.history[moment as usize % HISTORY]).collect();
            self.kept.push(Violation { cycle: self.cycle(), rule, detail: detail.to_string(), words });
            self.collect_until = self.now + AFTER as u64;
        }
    }
}
