//! A model of an Ethernet MAC, between 64-bit streams and the words of XGMII. It adds no delay of its own.
//!
//! It stores nothing, so a gap in a frame puts idle words on the line, and the frame arrives as bad.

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

/// More than can wait: a beat with its preamble and ending, behind one word.
const QUEUE_PLACES: usize = 16;

/// A queue that never grows, and so takes a third of the instructions of the library's.
#[derive(Default)]
struct Queue<T> {
    places: [T; QUEUE_PLACES],
    pushed: usize,
    popped: usize,
}

impl<T: Copy> Queue<T> {
    fn len(&self) -> usize {
        self.pushed - self.popped
    }

    fn push(&mut self, item: T) {
        self.places[self.pushed % QUEUE_PLACES] = item;
        self.pushed += 1;
    }

    fn pop(&mut self) -> Option<T> {
        (self.pushed != self.popped).then(|| {
            self.popped += 1;
            self.places[(self.popped - 1) % QUEUE_PLACES]
        })
    }
}

/// A frame's FCS, summed many words at a time, which is far quicker than word by word.
struct Fcs {
    sum: crc32fast::Hasher,
    words: [[u8; 4]; 256],
    count: usize,
}

impl Default for Fcs {
    fn default() -> Self {
        Self { sum: crc32fast::Hasher::new(), words: [[0; 4]; 256], count: 0 }
    }
}

impl Fcs {
    #[inline]
    fn add(&mut self, word: u32) {
        if self.count >= self.words.len() {
            self.flush();
        }
        self.words[self.count] = word.to_le_bytes();
        self.count += 1;
    }

    #[cold]
    fn flush(&mut self) {
        self.sum.update(self.words[..std::mem::take(&mut self.count)].as_flattened());
    }

    /// Ends the frame.
    fn take(&mut self) -> u32 {
        self.flush();
        std::mem::take(&mut self.sum).finalize()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Receiving {
    #[default]
    Nothing,
    Preamble,
    /// With this many words that are not yet in a beat. The last may be the FCS.
    Frame(usize),
}

#[derive(Default)]
pub(crate) struct Mac {
    /// Each word as it is meant, and as the line carries it.
    outgoing: Queue<(Word, Word)>,
    is_sending: bool,
    sent: Fcs,
    receiving: Receiving,
    unsorted: [u32; 3],
    received: Fcs,
    arrived: Queue<MacBeat>,
}

impl Mac {
    pub fn is_idle(&self) -> bool {
        self.outgoing.len() + self.arrived.len() == 0 && self.receiving == Receiving::Nothing
    }

    /// Whether it needs a beat in this clock cycle, to keep the line busy.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.outgoing.len() < 2
    }

    /// It must be [ready](Self::is_ready).
    #[inline(always)]
    pub fn send(&mut self, beat: MacBeat) {
        if !std::mem::replace(&mut self.is_sending, !beat.last) {
            self.send_whole(&[Word::START, Word::new(PREAMBLE, false)]);
        }
        self.send_word(beat.data as u32, false);
        if !beat.half {
            self.send_word((beat.data >> 32) as u32, beat.bad);
        }
        if beat.last {
            let fcs = Word::new(self.sent.take(), false);
            self.send_whole(&[fcs, Word::TERMINATE, Word::ETHERNET_IDLE, Word::ETHERNET_IDLE]);
        }
    }

    #[cold]
    fn send_whole(&mut self, words: &[Word]) {
        words.iter().for_each(|&word| self.outgoing.push((word, word)));
    }

    #[inline(always)]
    fn send_word(&mut self, word: u32, is_damaged: bool) {
        self.sent.add(word);
        self.outgoing.push((Word::new(word, false), Word::new(word ^ u32::from(is_damaged), false)));
    }

    /// The next word as it is meant, and as the line carries it.
    #[inline]
    pub fn transmit(&mut self) -> (Word, Word) {
        self.outgoing.pop().unwrap_or((Word::ETHERNET_IDLE, Word::ETHERNET_IDLE))
    }

    #[inline(always)]
    pub fn receive(&mut self, word: Word) {
        self.receiving = match self.receiving {
            Receiving::Nothing if word == Word::START => Receiving::Preamble,
            Receiving::Nothing => return,
            Receiving::Preamble if word.is_data() => Receiving::Frame(0),
            Receiving::Frame(3) if word.is_data() => {
                let beat = self.sort(2);
                self.arrived.push(beat);
                (self.unsorted[0], self.unsorted[1]) = (self.unsorted[2], word.data());
                Receiving::Frame(2)
            }
            Receiving::Frame(held) if word.is_data() => {
                self.unsorted[held] = word.data();
                Receiving::Frame(held + 1)
            }
            Receiving::Frame(held) => self.end(held, word),
            Receiving::Preamble => self.end(0, word),
        };
    }

    #[inline(never)]
    fn end(&mut self, held: usize, ending: Word) -> Receiving {
        let beat = self.sort(held.saturating_sub(1));
        let is_right = self.unsorted[..held].last() == Some(&self.received.take());
        self.arrived.push(MacBeat { last: true, bad: !is_right || ending != Word::TERMINATE, ..beat });
        Receiving::Nothing
    }

    #[inline(always)]
    fn sort(&mut self, words: usize) -> MacBeat {
        let mut beat = MacBeat { half: words < 2, ..MacBeat::default() };
        for (at, &word) in self.unsorted[..words].iter().enumerate() {
            self.received.add(word);
            beat.data |= u64::from(word) << (32 * at);
        }
        beat
    }

    /// The beat for this clock cycle.
    #[inline]
    pub fn deliver(&mut self) -> Option<MacBeat> {
        self.arrived.pop()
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
