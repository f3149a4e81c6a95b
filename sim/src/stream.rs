//! The user's side of a port: frames to send, and frames delivered.

use std::collections::VecDeque;

use crate::word::Meaning;
use crate::{Beat, Word};

/// A frame, SOF through EOF.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its words, each with the first byte in bits 7:0.
    pub words: Vec<u32>,
    /// Flagged as bad on its last word, or cut off before an EOF.
    pub bad: bool,
    /// The cycle of its last word, if it was seen in a simulation.
    pub cycle: u64,
}

impl Frame {
    /// A frame from its bytes in wire order. A last part of a word is left out.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { words: bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), ..Self::default() }
    }

    /// Its bytes in wire order.
    pub fn bytes(&self) -> Vec<u8> {
        in_wire_order(&self.words)
    }

    /// If it is a whole Ethernet frame off the wire: its bytes between the preamble and the FCS, and whether that is right.
    pub fn ethernet(&self) -> Option<(Vec<u8>, bool)> {
        let [start, _, words @ .., fcs, _] = &self.words[..] else { return None };
        let bytes = in_wire_order(words);
        let is_right = crc32fast::hash(&bytes) == *fcs;
        (*start == Word::START.data() && !self.bad).then_some((bytes, is_right))
    }
}

fn in_wire_order(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Gathers words into frames.
#[derive(Default)]
pub(crate) struct FrameLog {
    current: Vec<u32>,
    pub frames: Vec<Frame>,
}

impl FrameLog {
    fn finish(&mut self, cycle: u64, bad: bool) {
        self.frames.push(Frame { words: self.current.clone(), bad, cycle });
        self.current.clear();
    }

    pub fn add_beat(&mut self, cycle: u64, beat: Beat) {
        self.current.push(beat.data);
        if beat.last {
            self.finish(cycle, beat.bad);
        }
    }

    /// Says whether that has ended a frame.
    #[inline]
    pub fn add_word(&mut self, cycle: u64, word: Word) -> bool {
        match self.current.is_empty() {
            false if word.is_data() => self.current.push(word.data()),
            true if word == Word::ETHERNET_IDLE => {}
            _ => {
                let before = self.frames.len();
                self.add_other(cycle, word);
                return self.frames.len() > before;
            }
        }
        false
    }

    #[inline(never)]
    fn add_other(&mut self, cycle: u64, word: Word) {
        let meaning = word.meaning();
        if !self.current.is_empty() {
            match meaning {
                Meaning::Data => self.current.push(word.data()),
                Meaning::Eof { good } => self.add_beat(cycle, Beat { data: word.data(), last: true, bad: !good }),
                _ => self.finish(cycle, true),
            }
        }
        if meaning == Meaning::Sof {
            self.current.push(word.data());
        }
    }
}

/// A port's two AXI4-Streams. The port uses them once its `tx_from_user` and `rx_to_user` registers are set.
pub struct UserStreams {
    waiting: VecDeque<Frame>,
    next_word: usize,
    delivered: FrameLog,
    capacity: usize,
}

impl Default for UserStreams {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), next_word: 0, delivered: FrameLog::default(), capacity: usize::MAX }
    }
}

impl UserStreams {
    /// Queues a frame to send. One without words is ignored.
    pub fn send(&mut self, frame: Frame) {
        if !frame.words.is_empty() {
            self.waiting.push_back(frame);
        }
    }

    /// Frames that the port has not yet taken whole.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Hands over the frames delivered so far.
    pub fn take_delivered(&mut self) -> Vec<Frame> {
        std::mem::take(&mut self.delivered.frames)
    }

    /// Stops reading while this many delivered frames have not been taken.
    pub fn set_capacity(&mut self, frames: usize) {
        self.capacity = frames;
    }

    /// Drives the streams for the edge that follows.
    pub(crate) fn drive(&mut self, exchange: impl FnOnce(Option<Beat>, bool) -> (bool, Option<Beat>), cycle: u64) {
        let offer = self.waiting.front().map(|frame| {
            let last = self.next_word + 1 == frame.words.len();
            Beat { data: frame.words[self.next_word], last, bad: last && frame.bad }
        });
        let ready = self.delivered.frames.len() < self.capacity;
        let (taken, arriving) = exchange(offer, ready);

        if taken {
            self.next_word += 1;
            if offer.is_some_and(|beat| beat.last) {
                self.waiting.pop_front();
                self.next_word = 0;
            }
        }
        if let Some(beat) = arriving.filter(|_| ready) {
            self.delivered.add_beat(cycle, beat);
        }
    }
}
