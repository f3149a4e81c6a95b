use crate::prelude::*;

use crate::buffer::FrameOut;
use crate::primitives::Crc;

/// Cuts decoded words into frames, and judges each one.
///
/// Every SOF that comes while `accepting` starts a frame, and every frame gets a last word: its EOF,
/// the word before any other ordered set, or the word at the size limit. A bad frame strobes exactly
/// one of the five faults. Latency: 2 cycles. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Deframer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub accepting: Signal<In, Bit>,
    pub max_data_words: Signal<In, Bits<10>>,
    pub data: Signal<In, Bits<32>>,
    pub sof: Signal<In, Bit>,
    pub eof: Signal<In, Bit>,
    pub aborts: Signal<In, Bit>,
    pub boundary: Signal<In, Bit>,
    pub damaged: Signal<In, Bit>,
    pub frame: FrameOut,
    /// High for each word of a frame.
    pub counted: Signal<Out, Bit>,
    pub crc_error: Signal<Out, Bit>,
    pub too_long: Signal<Out, Bit>,
    pub too_short: Signal<Out, Bit>,
    pub unterminated: Signal<Out, Bit>,
    pub aborted: Signal<Out, Bit>,
    crc: Crc,
    data_1: DFF<Bits<32>>,
    in_frame: DFF<Bit>,
    first_1: DFF<Bit>,
    eof_1: DFF<Bit>,
    aborts_1: DFF<Bit>,
    spoiled: DFF<Bit>,
    /// The word's place in its frame, less 7, so that its sign tells the header from the rest.
    place: DFF<Bits<11>>,
    long_enough: DFF<Bit>,
    at_limit: DFF<Bit>,
    crc_right: DFF<Bit>,
    data_2: DFF<Bits<32>>,
    first_2: DFF<Bit>,
    last_2: DFF<Bit>,
    good_2: DFF<Bit>,
    eof_2: DFF<Bit>,
    aborts_2: DFF<Bit>,
    long_enough_2: DFF<Bit>,
    at_limit_2: DFF<Bit>,
    ends: Signal<Local, Bit>,
    bad: Signal<Local, Bit>,
}

impl Logic for Deframer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data_1, in_frame, first_1, eof_1, aborts_1, spoiled, place, long_enough, at_limit);
        dff_setup!(self, clock, crc_right, data_2, first_2, last_2, good_2, eof_2, aborts_2, long_enough_2, at_limit_2);
        clock!(self, clock, crc);
        // Restarting on every ordered set, not only an SOF, keeps an idle port still.
        self.crc.start.next = self.boundary.val();
        self.crc.word.next = self.data.val();

        self.ends.next = self.eof_1.q.val() | self.at_limit.q.val() | (self.boundary.val() & !self.eof.val());
        self.data_1.d.next = self.data.val();
        self.first_1.d.next = self.sof.val() & self.accepting.val();
        self.in_frame.d.next = (self.sof.val() & self.accepting.val()) | (self.in_frame.q.val() & !self.ends.val());
        self.eof_1.d.next = self.eof.val();
        self.aborts_1.d.next = self.aborts.val();
        self.crc_right.d.next = self.crc.state.val().all();
        self.place.d.next = self.place.q.val() + 1;
        if self.boundary.val() {
            self.place.d.next = 0x7F9.into();
        }
        if self.sof.val() {
            self.spoiled.d.next = false;
            self.long_enough.d.next = false;
            self.at_limit.d.next = false;
        } else {
            self.spoiled.d.next = self.spoiled.q.val() | self.damaged.val();
            self.long_enough.d.next = !self.place.q.val().get_bit(10);
            self.at_limit.d.next = self.place.q.val() == bit_cast::<11, 10>(self.max_data_words.val());
        }

        self.data_2.d.next = self.data_1.q.val();
        self.first_2.d.next = self.first_1.q.val();
        self.last_2.d.next = self.in_frame.q.val() & self.ends.val();
        self.good_2.d.next = self.eof_1.q.val()
            & !self.aborts_1.q.val()
            & self.long_enough.q.val()
            & self.crc_right.q.val()
            & !self.spoiled.q.val();
        self.eof_2.d.next = self.eof_1.q.val();
        self.aborts_2.d.next = self.aborts_1.q.val();
        self.long_enough_2.d.next = self.long_enough.q.val();
        self.at_limit_2.d.next = self.at_limit.q.val();
        if self.reset.val() {
            self.in_frame.d.next = false;
            self.first_1.d.next = false;
            self.first_2.d.next = false;
            self.last_2.d.next = false;
        }

        self.frame.data.next = self.data_2.q.val();
        self.frame.first.next = self.first_2.q.val();
        self.frame.last.next = self.last_2.q.val();
        self.frame.good.next = self.good_2.q.val();
        self.counted.next = self.in_frame.q.val();
        self.bad.next = self.last_2.q.val() & !self.good_2.q.val();
        self.too_long.next = self.bad.val() & !self.eof_2.q.val() & self.at_limit_2.q.val();
        self.unterminated.next = self.bad.val() & !self.eof_2.q.val() & !self.at_limit_2.q.val();
        self.aborted.next = self.bad.val() & self.eof_2.q.val() & self.aborts_2.q.val();
        self.too_short.next =
            self.bad.val() & self.eof_2.q.val() & !self.aborts_2.q.val() & !self.long_enough_2.q.val();
        self.crc_error.next = self.bad.val() & self.eof_2.q.val() & !self.aborts_2.q.val() & self.long_enough_2.q.val();
    }
}
