//! Where a port's time went, and what its sink read.

use std::collections::BTreeMap;

use bbcredit_hdl::protocol::GAP_WORDS;

use crate::monitor::{PortStatus, RESIDUE};
use crate::word::Meaning;
use crate::{Beat, Word};

/// Cycles between glances at the status pins. A prime, so as not to keep step with the frames.
pub(crate) const GLANCE_CYCLES: u64 = 17;
/// The word of a frame that holds its S_ID.
const SOURCE_WORD: usize = 2;
/// That of a generated frame which holds its serial number.
const SERIAL_WORD: usize = 6;

/// The good frames that a sink has read from one sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivered {
    /// How many.
    pub frames: u64,
    /// Their words and gaps.
    pub cycles: u64,
    /// When the last one ended.
    pub last: u64,
    /// Generated frames that were skipped before the last that came.
    pub missing: u32,
    /// Those that came again, or after a later one.
    pub disordered: u32,
    next_serial: u32,
}

/// A port's totals since power-up. Times are in cycles, from a glance every 17.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Time with the link down.
    pub down: u64,
    /// Time up and without transmit credit.
    pub no_credit: u64,
    /// Time with a frame ready and no credit.
    pub waiting: u64,
    /// By S_ID, once [`count_deliveries`](crate::Station::count_deliveries) has been called.
    pub delivered: BTreeMap<u32, Delivered>,
    /// Frames read as good whose delimiters or CRC were not, once [`verify_deliveries`](crate::Station::verify_deliveries)
    /// has been called.
    pub garbled: u64,
    /// The frame being read, if frames are verified.
    pub(crate) whole: Option<Vec<u32>>,
    /// The start of the frame being read, and its length so far.
    header: [u32; SERIAL_WORD + 1],
    words: usize,
}

fn is_sound(frame: &[u32]) -> bool {
    let &[sof, ref content @ .., eof] = frame else { return false };
    let bytes: Vec<_> = content.iter().flat_map(|word| word.to_le_bytes()).collect();
    matches!([sof, eof].map(|word| Word::new(word, true).meaning()), [Meaning::Sof, Meaning::Eof { .. }])
        && crc32fast::hash(&bytes) == RESIDUE
}

impl Tally {
    pub(crate) fn glance(&mut self, status: PortStatus, cycles: u64) {
        self.down += cycles * u64::from(!status.link_up);
        self.no_credit += cycles * u64::from(status.link_up && status.tx_credit_remaining == 0);
        self.waiting += cycles * u64::from(status.tx_waiting);
    }

    #[inline]
    pub(crate) fn add_beat(&mut self, cycle: u64, beat: Beat) {
        if let Some(word) = self.header.get_mut(self.words) {
            *word = beat.data;
        }
        self.whole.iter_mut().for_each(|whole| whole.push(beat.data));
        self.words += 1;
        if beat.last {
            self.end_frame(cycle, beat.bad);
        }
    }

    #[inline(never)]
    fn end_frame(&mut self, cycle: u64, is_bad: bool) {
        if let Some(whole) = &mut self.whole {
            self.garbled += u64::from(!is_bad && !is_sound(whole));
            whole.clear();
        }
        if !is_bad {
            let seen = self.delivered.entry(self.header[SOURCE_WORD].swap_bytes() & 0xFF_FFFF).or_default();
            seen.frames += 1;
            seen.cycles += (self.words + GAP_WORDS) as u64;
            seen.last = cycle;
            match u32::try_from(self.header[SERIAL_WORD].wrapping_sub(seen.next_serial).cast_signed()) {
                Ok(skipped) => seen.missing = seen.missing.wrapping_add(skipped),
                Err(_) => seen.disordered += 1,
            }
            seen.next_serial = self.header[SERIAL_WORD].wrapping_add(1);
        }
        self.words = 0;
    }
}
