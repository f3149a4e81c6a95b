//! How long a port waited for credit, where it does not say.

use bbcredit_hdl::protocol::GAP_WORDS;

use crate::Word;
use crate::word::Meaning;

/// A frame that starts within this many word times of a credit was waiting for it.
const PROMPT: u64 = 48;

/// What is known of a port in one cycle.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub link_up: bool,
    /// It has no transmit credit. `None` while an unknown amount is under way.
    pub is_spent: Option<bool>,
    /// It has a frame to send.
    pub is_offering: Option<bool>,
    /// Its own word on that.
    pub is_waiting: Option<bool>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Waits {
    sure: u64,
    /// Idle time that was waiting if a frame follows the next credit at once.
    pending: u64,
    was_spent: bool,
    /// Word times since that credit came.
    relieved: Option<u64>,
    /// Since the last frame that it sent.
    fill_words: u64,
    spell: u64,
    pub longest_spell: u64,
    pub is_waiting: bool,
    /// How often it has waited.
    pub count: u64,
}

impl Waits {
    /// A port that ends with no credit is taken to be waiting still.
    pub fn total(&self) -> u64 {
        self.sure + if self.was_spent { self.pending } else { 0 }
    }

    pub fn clear(&mut self) {
        *self = Self { fill_words: self.fill_words, ..Self::default() };
    }

    /// Takes `cycles` of these words. Says whether a wait has just shown that the credit had run out, unseen.
    pub fn observe(&mut self, sent: Word, received: Word, want: Want, cycles: u64) -> bool {
        let is_sending = sent.is_data() || matches!(sent.meaning(), Meaning::Sof | Meaning::Eof { .. });
        self.fill_words = if is_sending { 0 } else { self.fill_words + cycles };
        let is_spent = want.link_up && want.is_spent == Some(true);
        self.spell = if is_spent { self.spell + cycles } else { 0 };
        self.longest_spell = self.longest_spell.max(self.spell);

        let is_idle = want.link_up && self.fill_words > GAP_WORDS as u64 && want.is_offering != Some(false);
        let may_wait = is_idle && want.is_spent != Some(false);
        let known = want.is_waiting.or(want.is_spent.and(want.is_offering).map(|_| may_wait));
        self.count += u64::from(known == Some(true) && !self.is_waiting);
        self.is_waiting = known == Some(true);
        if known.is_some() {
            self.sure += cycles * u64::from(self.is_waiting);
            return false;
        }
        if !want.link_up {
            *self = Self { sure: self.total(), pending: 0, relieved: None, ..*self };
        }
        let was_spent = std::mem::replace(&mut self.was_spent, is_spent) || want.is_spent.is_none();
        let is_return = matches!(received.meaning(), Meaning::Rrdy | Meaning::VcRdy(_) | Meaning::BbScr);
        self.relieved = self.relieved.map(|age| age + cycles).or((is_return && was_spent && !is_spent).then_some(0));
        // A port takes as long to act on the credit as its wait took to show on the line.
        self.pending += cycles * u64::from(may_wait || is_idle && self.relieved.is_some());
        if !is_sending {
            return false;
        }
        let waited =
            std::mem::take(&mut self.pending) * u64::from(self.relieved.take().is_some_and(|age| age <= PROMPT));
        (self.sure, self.count) = (self.sure + waited, self.count + u64::from(waited > 0));
        waited > 0 && want.is_spent.is_none()
    }
}
