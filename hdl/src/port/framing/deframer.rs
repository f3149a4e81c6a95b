use crate::prelude::*;

use super::decoder::DecodedIn;
use crate::Width;
use crate::buffer::FrameOut;

/// Cuts decoded words into frames, and judges each one.
///
/// Every SOF that comes while `accepting` starts a frame, and every frame gets a last word: its EOF,
/// the word before any other ordered set, or the word at the size limit. A bad frame strobes exactly
/// one of the five faults. At 64 bits, only an SOF in the low half counts. Latency: 2 cycles. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Deframer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub accepting: Signal<In, Bit>,
    pub max_data_words: Signal<In, Bits<10>>,
    pub words: DecodedIn,
    /// A cycle after `words`: the word before this one was a right CRC.
    pub after_crc: Words<In, Bit>,
    pub frame: FrameOut,
    /// High for each word of a frame.
    pub counted: Words<Out, Bit>,
    pub crc_error: Signal<Out, Bit>,
    pub too_long: Signal<Out, Bit>,
    pub too_short: Signal<Out, Bit>,
    pub unterminated: Signal<Out, Bit>,
    pub aborted: Signal<Out, Bit>,
    wide: Wide,
    data_1: PerWord<DFF<Bits<32>>>,
    in_frame: DFF<Bit>,
    first_1: DFF<Bit>,
    eof_1: PerWord<DFF<Bit>>,
    aborts_1: PerWord<DFF<Bit>>,
    /// An ordered set keeps the frame out of the high half.
    stops_short: DFF<Bit>,
    /// A copy of its own, since the setting comes from afar.
    limit_is_odd: DFF<Bit>,
    spoiled: DFF<Bit>,
    /// The first word's place in its frame, less 8, so that its sign tells the header from the rest.
    place: DFF<Bits<11>>,
    long_enough: DFF<Bit>,
    at_limit: DFF<Bit>,
    data_2: PerWord<DFF<Bits<32>>>,
    first_2: DFF<Bit>,
    last_2: DFF<Bit>,
    in_frame_2: DFF<Bit>,
    half_2: DFF<Bit>,
    good_2: DFF<Bit>,
    eof_2: DFF<Bit>,
    aborts_2: DFF<Bit>,
    long_enough_2: DFF<Bit>,
    at_limit_2: DFF<Bit>,
    ends: Signal<Local, Bit>,
    /// It ends in the low half.
    half: Signal<Local, Bit>,
    /// If the frame ends in this word, it is good.
    sound: Words<Local, Bit>,
    bad: Signal<Local, Bit>,
}

impl Deframer {
    pub fn new(width: Width) -> Self {
        Self {
            words: width.into(),
            after_crc: width.into(),
            frame: width.into(),
            counted: width.into(),
            wide: width.into(),
            data_1: width.into(),
            eof_1: width.into(),
            aborts_1: width.into(),
            data_2: width.into(),
            sound: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Deframer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_frame, first_1, stops_short, limit_is_odd, spoiled, place, long_enough, at_limit);
        dff_setup!(self, clock, in_frame_2);
        dff_setup!(self, clock, first_2, last_2, half_2, good_2, eof_2, aborts_2, long_enough_2, at_limit_2);
        for i in 0..self.data_1.words() {
            dff_setup!(self, clock, data_1[i], eof_1[i], aborts_1[i], data_2[i]);
            self.data_1[i].d.next = self.words.data[i].val();
            self.eof_1[i].d.next = self.words.eof[i].val();
            self.aborts_1[i].d.next = self.words.aborts[i].val();
            self.data_2[i].d.next = self.data_1[i].q.val();
            self.frame.data[i].next = self.data_2[i].q.val();
            self.sound[i].next = self.eof_1[i].q.val()
                & !self.aborts_1[i].q.val()
                & self.long_enough.q.val()
                & self.after_crc[i].val()
                & !self.spoiled.q.val();
        }

        self.first_1.d.next = self.words.sof.val() & self.accepting.val();
        self.long_enough.d.next = !self.words.sof.val() & !self.place.q.val().get_bit(10);
        self.good_2.d.next = self.sound.val();
        self.eof_2.d.next = self.eof_1.q.val();
        self.aborts_2.d.next = self.aborts_1.q.val();
        self.at_limit_2.d.next = self.at_limit.q.val();
        self.counted.next = self.in_frame.q.val();
        if !self.wide.val() {
            self.ends.next =
                self.eof_1.q.val() | self.at_limit.q.val() | (self.words.boundary.val() & !self.words.eof.val());
            self.place.d.next = self.place.q.val() + 1;
            if self.words.boundary.val() {
                self.place.d.next = 0x7F9.into();
            }
            self.spoiled.d.next = !self.words.sof.val() & (self.spoiled.q.val() | self.words.damaged.val());
            self.at_limit.d.next =
                !self.words.sof.val() & (self.place.q.val() == bit_cast::<11, 10>(self.max_data_words.val()));
        } else {
            self.stops_short.d.next = self.words.eof.val() | (self.words.boundary[1].val() & !self.words.eof[1].val());
            self.limit_is_odd.d.next = self.max_data_words.val().get_bit(0);
            self.half.next = self.stops_short.q.val() | (self.at_limit.q.val() & !self.limit_is_odd.q.val());
            self.ends.next = self.stops_short.q.val()
                | self.eof_1[1].q.val()
                | self.at_limit.q.val()
                | (self.words.boundary.val() & !self.words.eof.val());
            self.place.d.next = self.place.q.val() + 2;
            if self.words.boundary.val() {
                self.place.d.next = 0x7FA.into();
            }
            self.spoiled.d.next = (!self.words.sof.val() & (self.spoiled.q.val() | self.words.damaged.val()))
                | (!self.words.eof.val() & self.words.damaged[1].val());
            self.at_limit.d.next = !self.words.sof.val()
                & ((self.place.q.val() >> 1) == (bit_cast::<11, 10>(self.max_data_words.val()) >> 1));

            self.half_2.d.next = self.half.val();
            if !self.half.val() {
                self.good_2.d.next = self.sound[1].val();
                self.eof_2.d.next = self.eof_1[1].q.val();
                self.aborts_2.d.next = self.aborts_1[1].q.val();
            } else if self.limit_is_odd.q.val() {
                self.at_limit_2.d.next = false;
            }
            self.in_frame_2.d.next = self.in_frame.q.val();
            self.counted[0].next = self.in_frame_2.q.val();
            self.counted[1].next = self.in_frame_2.q.val() & !self.half_2.q.val();
            self.frame.half.next = self.half_2.q.val();
            self.frame.nearly.next = self.in_frame.q.val()
                & !self.first_1.q.val()
                & !self.ends.val()
                & (self.words.eof.val() | self.words.eof[1].val());
        }
        self.in_frame.d.next =
            (self.words.sof.val() & self.accepting.val()) | (self.in_frame.q.val() & !self.ends.val());
        self.first_2.d.next = self.first_1.q.val();
        self.last_2.d.next = self.in_frame.q.val() & self.ends.val();
        self.long_enough_2.d.next = self.long_enough.q.val();
        if self.reset.val() {
            self.in_frame.d.next = false;
            self.first_1.d.next = false;
            self.first_2.d.next = false;
            self.last_2.d.next = false;
        }

        self.frame.first.next = self.first_2.q.val();
        self.frame.last.next = self.last_2.q.val();
        self.frame.good.next = self.good_2.q.val();
        self.bad.next = self.last_2.q.val() & !self.good_2.q.val();
        self.too_long.next = self.bad.val() & !self.eof_2.q.val() & self.at_limit_2.q.val();
        self.unterminated.next = self.bad.val() & !self.eof_2.q.val() & !self.at_limit_2.q.val();
        self.aborted.next = self.bad.val() & self.eof_2.q.val() & self.aborts_2.q.val();
        self.too_short.next =
            self.bad.val() & self.eof_2.q.val() & !self.aborts_2.q.val() & !self.long_enough_2.q.val();
        self.crc_error.next = self.bad.val() & self.eof_2.q.val() & !self.aborts_2.q.val() & self.long_enough_2.q.val();
    }
}
