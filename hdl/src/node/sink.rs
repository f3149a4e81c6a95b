use crate::prelude::*;

use super::PATTERN_STEP;
use super::pattern::{CJTPAT_START, CRPAT_START};
use crate::Width;
use crate::primitives::Const;

/// Checks the order, length and content of one generator's frames. It ignores flagged frames, and
/// leaves a test pattern's to their CRC.
///
/// Latency: 3 cycles from a frame's last word to the counts. `clear` zeroes them; reset also expects
/// serial number 0 again.
#[derive(LogicBlock, Default)]
pub(super) struct Sink {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub clear: Signal<In, Bit>,
    /// Strobe: a beat is being taken.
    pub beat: Signal<In, Bit>,
    pub tdata: Words<In, Bits<32>>,
    /// With `tlast`: the beat has one word.
    pub half: WideOnly<Signal<In, Bit>>,
    pub tlast: Signal<In, Bit>,
    pub tuser: Signal<In, Bit>,
    pub good_frames: Signal<Out, Bits<32>>,
    pub content_errors: Signal<Out, Bits<32>>,
    pub order_errors: Signal<Out, Bits<32>>,
    pub missing_frames: Signal<Out, Bits<32>>,
    pattern_step: Const<32, PATTERN_STEP>,
    cjtpat: Const<32, CJTPAT_START>,
    crpat: Const<32, CRPAT_START>,
    wide: Wide,
    is_test: DFF<Bit>,
    /// Words taken before this beat.
    index: DFF<Bits<10>>,
    last_index: DFF<Bits<10>>,
    serial: DFF<Bits<32>>,
    pattern: DFF<Bits<32>>,
    /// That word of the beat before broke the pattern, as the CRC is bound to.
    previous_wrong: PerWord<DFF<Bit>>,
    wrong: DFF<Bit>,
    ended_right: DFF<Bit>,
    ended_wrong: DFF<Bit>,
    expected: DFF<Bits<32>>,
    skipped: DFF<Bits<32>>,
    judging: DFF<Bit>,
    good: DFF<Bits<32>>,
    damaged: DFF<Bits<32>>,
    disordered: DFF<Bits<32>>,
    missing: DFF<Bits<32>>,
    /// With `tlast`: the frame's length and content are right.
    is_right: Signal<Local, Bit>,
}

impl Sink {
    pub fn new(width: Width) -> Self {
        Self {
            tdata: width.into(),
            half: width.into(),
            wide: width.into(),
            previous_wrong: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Sink {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, index, last_index, serial, pattern, wrong, ended_right, ended_wrong);
        dff_setup!(self, clock, expected, skipped, judging, good, damaged, disordered, missing, is_test);
        self.ended_right.d.next = false;
        self.ended_wrong.d.next = false;
        for i in 0..self.previous_wrong.words() {
            dff_setup!(self, clock, previous_wrong[i]);
        }
        self.is_right.next = !self.wrong.q.val() & (self.index.q.val() == self.last_index.q.val());
        if self.wide.val() {
            self.is_right.next = !self.wrong.q.val()
                & !self.previous_wrong[0].q.val()
                & (self.half.val() | !self.previous_wrong[1].q.val())
                & ((self.index.q.val() + !self.half.val()) == self.last_index.q.val());
        }
        if self.beat.val() {
            self.index.d.next = self.index.q.val() + 1;
            self.previous_wrong.d.next = (self.index.q.val() > 6) & (self.tdata.val() != self.pattern.q.val());
            self.wrong.d.next = self.wrong.q.val() | self.previous_wrong.q.val();
            if self.wide.val() {
                self.index.d.next = self.index.q.val() + 2;
                self.previous_wrong[1].d.next =
                    (self.index.q.val() > 5) & (self.tdata[1].val() != (self.tdata[0].val() + self.pattern_step.val()));
                self.wrong.d.next =
                    self.wrong.q.val() | self.previous_wrong[0].q.val() | self.previous_wrong[1].q.val();
            }
            for i in 0..self.tdata.words() {
                self.pattern.d.next = self.tdata[i].val() + self.pattern_step.val();
                if (self.index.q.val() | i.to_bits()) == 1 {
                    self.is_test.d.next =
                        (self.tdata[i].val() == self.cjtpat.val()) | (self.tdata[i].val() == self.crpat.val());
                }
                if (self.index.q.val() | i.to_bits()) == 5 {
                    self.last_index.d.next = self.tdata[i].val().get_bits::<10>(16) - 1;
                }
            }
            if self.index.q.val() == 6 {
                self.serial.d.next = self.tdata.val();
            }
            if self.tlast.val() {
                self.index.d.next = 0.into();
                for i in 0..self.previous_wrong.words() {
                    self.previous_wrong[i].d.next = false;
                }
                self.wrong.d.next = false;
                if self.is_test.q.val() | self.is_right.val() {
                    self.ended_right.d.next = !self.tuser.val();
                } else {
                    self.ended_wrong.d.next = !self.tuser.val();
                }
            }
        }

        self.judging.d.next = self.ended_right.q.val();
        if self.ended_right.q.val() & self.is_test.q.val() {
            self.skipped.d.next = 0.into();
        } else if self.ended_right.q.val() {
            self.skipped.d.next = self.serial.q.val() - self.expected.q.val();
            self.expected.d.next = self.serial.q.val() + 1;
        }
        if self.ended_wrong.q.val() {
            self.damaged.d.next = self.damaged.q.val() + 1;
        }
        if self.judging.q.val() {
            if self.skipped.q.val().get_bit(31) {
                self.disordered.d.next = self.disordered.q.val() + 1;
            } else {
                self.good.d.next = self.good.q.val() + 1;
                self.missing.d.next = self.missing.q.val() + self.skipped.q.val();
            }
        }

        if self.reset.val() | self.clear.val() {
            self.good.d.next = 0.into();
            self.damaged.d.next = 0.into();
            self.disordered.d.next = 0.into();
            self.missing.d.next = 0.into();
        }
        if self.reset.val() {
            self.index.d.next = 0.into();
            for i in 0..self.previous_wrong.words() {
                self.previous_wrong[i].d.next = false;
            }
            self.wrong.d.next = false;
            self.expected.d.next = 0.into();
        }

        self.good_frames.next = self.good.q.val();
        self.content_errors.next = self.damaged.q.val();
        self.order_errors.next = self.disordered.q.val();
        self.missing_frames.next = self.missing.q.val();
    }
}
