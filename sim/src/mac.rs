//! A model of an Ethernet MAC, between 64-bit streams and the words of XGMII. It adds no delay of its own.
//!
//! It stores nothing, so a gap in a frame puts idle words on the line, and the frame arrives as bad.

use std::collections::VecDeque;

use crate::Word;

const PREAMBLE: u32 = u32::from_le_bytes([0x55, 0x55, 0x55, 0xD5]);

/// One beat of a MAC's stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MacBeat {
    pub data: u64,
    pub last: bool,
    /// With `last`: only the low word counts.
    pub half: bool,
    /// Going out: the line damages this beat. Coming in, with `last`: the frame is bad.
    pub bad: bool,
}

#[derive(Default)]
pub(crate) struct Mac {
    /// Each word as it is meant, and as the line carries it.
    outgoing: VecDeque<(Word, Word)>,
    sending: Option<crc32fast::Hasher>,
    /// Words that have arrived and are not yet in a beat. The last may be the FCS.
    unsorted: VecDeque<u32>,
    /// With whether the preamble has passed.
    receiving: Option<(crc32fast::Hasher, bool)>,
    arrived: VecDeque<MacBeat>,
}

impl Mac {
    pub fn is_idle(&self) -> bool {
        self.outgoing.is_empty() && self.arrived.is_empty() && self.receiving.is_none()
    }

    /// Whether it needs a beat in this clock cycle, to keep the line busy.
    pub fn is_ready(&self) -> bool {
        self.outgoing.len() < 2
    }

    pub fn send(&mut self, beat: MacBeat) {
        let (mut fcs, whole) = (self.sending.take(), |word| (word, word));
        if fcs.is_none() {
            self.outgoing.extend([Word::START, Word::new(PREAMBLE, false)].map(whole));
        }
        let words = [(beat.data as u32, false), ((beat.data >> 32) as u32, beat.bad)];
        for (word, is_damaged) in words.into_iter().take(if beat.half { 1 } else { 2 }) {
            fcs.get_or_insert_default().update(&word.to_le_bytes());
            self.outgoing.push_back((Word::new(word, false), Word::new(word ^ u32::from(is_damaged), false)));
        }
        if let Some(fcs) = fcs.take_if(|_| beat.last) {
            let fcs = Word::new(fcs.finalize(), false);
            self.outgoing.extend([fcs, Word::TERMINATE, Word::ETHERNET_IDLE, Word::ETHERNET_IDLE].map(whole));
        }
        self.sending = fcs;
    }

    /// The next word as it is meant, and as the line carries it.
    pub fn transmit(&mut self) -> (Word, Word) {
        self.outgoing.pop_front().unwrap_or((Word::ETHERNET_IDLE, Word::ETHERNET_IDLE))
    }

    pub fn receive(&mut self, word: Word) {
        match &mut self.receiving {
            None => self.receiving = (word == Word::START).then(Default::default),
            Some((_, in_frame @ false)) if word.is_data() => *in_frame = true,
            Some(_) if word.is_data() => {
                self.unsorted.push_back(word.data());
                if self.unsorted.len() == 4 {
                    let beat = self.sort(2);
                    self.arrived.push_back(beat);
                }
            }
            Some(_) => {
                let fcs = self.unsorted.pop_back();
                let beat = self.sort(self.unsorted.len());
                let is_right = self.receiving.take().map(|(sum, _)| sum.finalize()) == fcs;
                self.arrived.push_back(MacBeat { last: true, bad: !is_right || word != Word::TERMINATE, ..beat });
            }
        }
    }

    fn sort(&mut self, words: usize) -> MacBeat {
        let mut beat = MacBeat { half: words < 2, ..MacBeat::default() };
        for (at, word) in self.unsorted.drain(..words).enumerate() {
            self.receiving.iter_mut().for_each(|(sum, _)| sum.update(&word.to_le_bytes()));
            beat.data |= u64::from(word) << (32 * at);
        }
        beat
    }

    /// The beat for this clock cycle.
    pub fn deliver(&mut self) -> Option<MacBeat> {
        self.arrived.pop_front()
    }
}

#[test]
fn a_gap_of_one_cycle_aborts_the_frame() {
    for gap_before in [None, Some(1), Some(7)] {
        let (mut mac, mut beat, mut gap, mut ends) = (Mac::default(), 0, gap_before, Vec::new());
        for _ in 0..20 {
            if mac.is_ready() && beat < 8 && gap.take_if(|&mut at| at == beat).is_none() {
                mac.send(MacBeat { last: beat == 7, ..MacBeat::default() });
                beat += 1;
            }
            [mac.transmit(), mac.transmit()].into_iter().for_each(|word| mac.receive(word.1));
            ends.extend(mac.deliver().filter(|it| it.last).map(|it| it.bad));
        }
        assert_eq!(ends, [gap_before.is_some()]);
    }
}
