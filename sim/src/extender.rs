//! A model of one distance extender of a pair, between a port and a long fibre.
//!
//! It is transparent until the link reset that ends a login. From then on it swallows its port's
//! R_RDYs, answers its port's frames itself while the far extender has room, and stores the far
//! port's frames until its own has credit for them. Checkpoints pass through, which is the trouble.

use std::collections::VecDeque;

use bbcredit_hdl::protocol::{GAP_WORDS, IDLE, R_RDY};

use crate::Word;
use crate::fibre::FibreEnd;
use crate::monitor::advertised_credits;
use crate::word::Meaning;

/// Beside a word on the long fibre: the sender has passed a stored frame on.
const ROOM: u64 = 1 << 40;
const FILL: Word = Word::new(IDLE, true);
const FILL_ROUND_PRIMITIVE: usize = 2;
/// Frames stored beyond `buffers`: a port's own credit, at its largest.
const HEADROOM: usize = 8192;

/// All that a link reset forgets.
#[derive(Default)]
struct Exchange {
    /// Frames passed to the port and not answered.
    outstanding: u32,
    /// The port's frames that we have not answered.
    owed: u32,
    /// Those that we have, and that the far extender has yet to pass on.
    promised: u32,
    arriving: Vec<Word>,
    /// Frames, and each BB_SCs in its place among them.
    stored: VecDeque<Vec<Word>>,
    bb_scrs: u32,
    sending: std::vec::IntoIter<Word>,
    fill_left: usize,
    gap_left: usize,
}

pub(crate) struct Extender {
    /// The sending and the receiving end, of the patch cable and of the long fibre.
    port: (FibreEnd, FibreEnd),
    far: (FibreEnd, FibreEnd),
    buffers: u32,
    login_frame: Vec<u8>,
    /// What the port advertised.
    credits: Option<u32>,
    spoofing: bool,
    flow: Exchange,
}

impl Extender {
    pub fn new(port: (FibreEnd, FibreEnd), far: (FibreEnd, FibreEnd), buffers: u32) -> Self {
        Self { port, far, buffers, login_frame: Vec::new(), credits: None, spoofing: false, flow: Exchange::default() }
    }

    pub fn is_steady(&self) -> bool {
        self.port.0.is_steady() && self.far.0.is_steady()
    }

    pub fn step(&mut self) {
        let slot = self.far.1.receive();
        let (near, far) = (Word::from_bits(self.port.1.receive()), Word::from_bits(slot & !ROOM));
        let meanings = [near.meaning(), far.meaning()];
        let resetting = meanings.contains(&Meaning::Reset);
        if meanings.iter().any(|meaning| matches!(meaning, Meaning::Offline | Meaning::Dark)) {
            (self.credits, self.spoofing) = (None, false);
        } else if resetting {
            (self.spoofing, self.flow) = (self.credits.is_some(), Exchange::default());
        }

        let (mut to_port, mut to_far) = (far, near.to_bits());
        if !self.spoofing {
            self.overhear_login(near, meanings[0]);
        } else if resetting {
            to_port = if meanings[1] == Meaning::Reset { far } else { FILL };
        } else {
            match meanings[0] {
                Meaning::Rrdy => {
                    self.flow.outstanding = self.flow.outstanding.saturating_sub(1);
                    to_far = FILL.to_bits();
                }
                Meaning::Eof { .. } => self.flow.owed += 1,
                _ => {}
            }
            self.flow.promised = self.flow.promised.saturating_sub((slot & ROOM != 0).into());
            self.store(far, meanings[1]);
            to_port = self.next_word();
            to_far |= if to_port.meaning() == Meaning::Sof { ROOM } else { 0 };
        }
        self.port.0.send(to_port.to_bits());
        self.far.0.send(to_far);
    }

    fn overhear_login(&mut self, word: Word, meaning: Meaning) {
        match meaning {
            Meaning::Sof => self.login_frame.clear(),
            Meaning::Data => self.login_frame.extend(word.data().to_le_bytes()),
            Meaning::Eof { good: true } => self.credits = advertised_credits(&self.login_frame).or(self.credits),
            _ => {}
        }
    }

    fn store(&mut self, word: Word, meaning: Meaning) {
        let flow = &mut self.flow;
        match meaning {
            Meaning::Sof => flow.arriving = vec![word],
            Meaning::Data if !flow.arriving.is_empty() => flow.arriving.push(word),
            Meaning::Eof { .. } if !flow.arriving.is_empty() => {
                flow.arriving.push(word);
                let frame = std::mem::take(&mut flow.arriving);
                if flow.stored.len() < self.buffers as usize + HEADROOM {
                    flow.stored.push_back(frame);
                }
            }
            Meaning::BbScs => flow.stored.push_back(vec![word]),
            Meaning::BbScr => flow.bb_scrs += 1,
            _ => {}
        }
    }

    fn next_word(&mut self) -> Word {
        let flow = &mut self.flow;
        if let Some(word) = flow.sending.next() {
            return word;
        }
        let may_start_frame = flow.gap_left == 0 && Some(flow.outstanding) < self.credits;
        flow.gap_left = flow.gap_left.saturating_sub(1);
        if flow.fill_left > 0 {
            flow.fill_left -= 1;
            return FILL;
        }
        let word = if flow.bb_scrs > 0 {
            flow.bb_scrs -= 1;
            Word::new(bbcredit_hdl::protocol::BB_SCR, true)
        } else if flow.owed > 0 && flow.promised < self.buffers {
            (flow.owed, flow.promised) = (flow.owed - 1, flow.promised + 1);
            Word::new(R_RDY, true)
        } else if flow.stored.front().is_some_and(|next| next.len() == 1 || may_start_frame) {
            flow.sending = flow.stored.pop_front().unwrap_or_default().into_iter();
            if flow.sending.len() > 1 {
                (flow.outstanding, flow.gap_left) = (flow.outstanding + 1, GAP_WORDS);
            }
            flow.sending.next().unwrap_or(FILL)
        } else {
            return FILL;
        };
        flow.fill_left = FILL_ROUND_PRIMITIVE;
        word
    }
}
