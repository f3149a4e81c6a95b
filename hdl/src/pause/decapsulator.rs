use crate::prelude::*;

use super::bundles::{HeardIn, Incoming};
use super::ethernet::{DROP_ELIGIBLE, EOFS, FCOE_TYPE, SOFS, VLAN_TYPE};
use super::lookup::Lookup;
use super::pins::PauseSettings;
use super::tag::Tag;
use crate::Width;
use crate::primitives::{Const, Crc};
use crate::protocol::{EOF_N, EOF_T, MAX_FRAME_WORDS, MIN_FRAME_WORDS};

/// The beat of an FCoE frame that holds the CRC and the EOF of a frame of this odd number of words.
const fn last_beat(words: usize) -> u64 {
    3 + words as u64 / 2
}

/// Strobes, for the counters of the same names.
#[derive(LogicInterface, Described, Default)]
pub(super) struct Flaws {
    pub crc_errors: Signal<Out, Bit>,
    pub too_long: Signal<Out, Bit>,
    pub too_short: Signal<Out, Bit>,
    pub unterminated: Signal<Out, Bit>,
    pub aborted_in: Signal<Out, Bit>,
}

/// Takes the Fibre Channel frame out of each FCoE frame of the port's VLAN and priority, and judges it. Other
/// frames pass unseen, since no XOFF would stop them.
///
/// A frame that is too long is cut short. Latency: 1 cycle. Reset forgets the frame.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Decapsulator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub setting: PauseSettings,
    pub heard: HeardIn,
    pub frame: Incoming,
    pub low: Signal<Out, Bits<32>>,
    pub high: Signal<Out, Bits<32>>,
    pub flaws: Flaws,
    vlan_type: Const<16, VLAN_TYPE>,
    drop_eligible: Const<16, DROP_ELIGIBLE>,
    fcoe_type: Const<16, FCOE_TYPE>,
    eof_n: Const<32, { EOF_N as u64 }>,
    eof_t: Const<32, { EOF_T as u64 }>,
    shortest: Const<9, { last_beat(MIN_FRAME_WORDS) }>,
    longest: Const<9, { last_beat(MAX_FRAME_WORDS) }>,
    #[default(Lookup::to_word(SOFS))]
    sof: Lookup<8, 32>,
    #[default(Lookup::to_word(EOFS))]
    eof: Lookup<8, 32>,
    tag: Tag,
    #[default(Crc::stalling(Width::Bits64))]
    crc: Crc,
    /// So far, the frame is FCoE, and the port's own.
    matches: DFF<Bit>,
    /// Its SOF has gone by.
    in_body: DFF<Bit>,
    starts: DFF<Bit>,
    /// The high word of the last beat.
    carried: DFF<Bits<32>>,
    /// That is the EOF, which needs a beat of its own.
    spills: DFF<Bit>,
    is_long: DFF<Bit>,
    is_short: DFF<Bit>,
    is_undelimited: DFF<Bit>,
    is_aborted: DFF<Bit>,
    is_damaged: DFF<Bit>,
    out_low: DFF<Bits<32>>,
    out_high: DFF<Bits<32>>,
    valid: DFF<Bit>,
    first: DFF<Bit>,
    last: DFF<Bit>,
    half: DFF<Bit>,
    judging: DFF<Bit>,
    sound: DFF<Bit>,
    is_well_formed: Signal<Local, Bit>,
}

impl Logic for Decapsulator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, matches, in_body, starts, carried, spills, is_long, is_short, is_undelimited);
        dff_setup!(self, clock, is_aborted, is_damaged, out_low, out_high, valid, first, last, half, judging, sound);
        clock!(self, clock, crc);
        self.tag.vlan.next = self.setting.vlan.val();
        self.tag.priority.next = self.setting.priority.val();
        self.crc.hold[0].next = self.in_body.q.val() & !self.heard.valid.val();
        self.crc.start[0].next = false;
        self.crc.start[1].next = !self.in_body.q.val();
        self.crc.word[0].next = self.heard.low.val();
        self.crc.word[1].next = self.heard.high.val();
        self.sof.key.next = self.heard.high.val().get_bits::<8>(24);
        self.eof.key.next = self.heard.high.val().get_bits::<8>(0);
        if self.heard.half.val() {
            self.eof.key.next = self.heard.low.val().get_bits::<8>(0);
        }

        self.out_low.d.next = self.carried.q.val();
        self.out_high.d.next = self.heard.low.val();
        self.valid.d.next = self.spills.q.val();
        self.first.d.next = false;
        self.last.d.next = self.spills.q.val();
        self.half.d.next = self.spills.q.val();
        self.spills.d.next = false;
        if self.heard.valid.val() & self.in_body.q.val() {
            self.carried.d.next = self.heard.high.val();
            self.valid.d.next = !self.is_long.q.val();
            self.first.d.next = self.starts.q.val();
            self.starts.d.next = false;
            if self.heard.last.val() {
                self.in_body.d.next = false;
                self.carried.d.next = self.eof.value.val();
                self.spills.d.next = !self.heard.half.val();
                if self.heard.half.val() {
                    self.out_high.d.next = self.eof.value.val();
                    self.valid.d.next = true;
                    self.last.d.next = true;
                }
                self.is_short.d.next = (self.heard.index.val() < self.shortest.val())
                    | ((self.heard.index.val() == self.shortest.val()) & self.heard.half.val());
                self.is_undelimited.d.next =
                    self.is_undelimited.q.val() | self.heard.ragged.val() | !self.eof.is_known.val();
                self.is_aborted.d.next =
                    (self.eof.value.val() != self.eof_n.val()) & (self.eof.value.val() != self.eof_t.val());
                self.is_damaged.d.next = self.heard.bad.val();
            } else if self.heard.index.val() == self.longest.val() {
                self.is_long.d.next = true;
            }
        } else if self.heard.valid.val() {
            if self.heard.index.val() == 1 {
                self.matches.d.next = (self.heard.high.val().get_bits::<16>(0) == self.vlan_type.val())
                    & ((self.heard.high.val().get_bits::<16>(16) & !self.drop_eligible.val()) == self.tag.field.val());
            } else if self.heard.index.val() == 2 {
                // The version, in the high half of the next byte, is 0.
                self.matches.d.next = self.matches.q.val()
                    & (self.heard.low.val().get_bits::<16>(0) == self.fcoe_type.val())
                    & !self.heard.low.val().get_bits::<4>(20).any();
            } else if self.heard.index.val() == 3 {
                self.in_body.d.next = self.matches.q.val() & !self.heard.last.val();
                self.starts.d.next = true;
                self.carried.d.next = self.sof.value.val();
                self.is_long.d.next = false;
                self.is_undelimited.d.next = !self.sof.is_known.val();
            }
        }

        // The CRC's state after the frame's own CRC word shows just as the last beat does.
        self.judging.d.next = self.last.q.val();
        if self.last.q.val() & self.half.q.val() {
            self.is_damaged.d.next =
                self.is_damaged.q.val() | (!self.crc.state[0].val().all() & !self.is_aborted.q.val());
        } else if self.last.q.val() {
            self.is_damaged.d.next =
                self.is_damaged.q.val() | (!self.crc.state[1].val().all() & !self.is_aborted.q.val());
        }
        self.is_well_formed.next =
            self.judging.q.val() & !(self.is_undelimited.q.val() | self.is_long.q.val() | self.is_short.q.val());
        self.sound.d.next = self.is_well_formed.val() & !self.is_aborted.q.val() & !self.is_damaged.q.val();
        if self.reset.val() {
            self.in_body.d.next = false;
            self.spills.d.next = false;
            self.valid.d.next = false;
            self.last.d.next = false;
        }

        self.low.next = self.out_low.q.val();
        self.high.next = self.out_high.q.val();
        self.frame.valid.next = self.valid.q.val();
        self.frame.first.next = self.first.q.val();
        self.frame.last.next = self.last.q.val();
        self.frame.half.next = self.half.q.val();
        self.frame.sound.next = self.sound.q.val();
        self.flaws.unterminated.next = self.judging.q.val() & self.is_undelimited.q.val();
        self.flaws.too_long.next = self.judging.q.val() & !self.is_undelimited.q.val() & self.is_long.q.val();
        self.flaws.too_short.next = self.judging.q.val() & !self.is_undelimited.q.val() & self.is_short.q.val();
        self.flaws.crc_errors.next = self.is_well_formed.val() & self.is_damaged.q.val();
        self.flaws.aborted_in.next = self.is_well_formed.val() & !self.is_damaged.q.val() & self.is_aborted.q.val();
    }
}
