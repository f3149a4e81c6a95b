use crate::prelude::*;

use crate::Width;
use crate::buffer::FrameIn;
use crate::service::EchoOut;

/// Takes the fields of login frames: ELP and its replies on an E port, FLOGI and its replies on the others.
///
/// Fields are taken as they pass, before the CRC is known, so they mean something only once the
/// classifier has found a frame. The caller then raises a `keep_` input to protect them from later
/// frames. Latency: 2 cycles, or 1 at 64 bits, where an ACK leaves no more time. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Parser {
    pub clock: Signal<In, Clock>,
    pub is_e_port: Signal<In, Bit>,
    pub node_name: Signal<In, Bits<64>>,
    pub frame: FrameIn,
    pub keep_terms: Signal<In, Bit>,
    pub keep_request: Signal<In, Bit>,
    pub keep_reply: Signal<In, Bit>,
    /// The frame's words, big-endian: at 32 bits, of the cycle before.
    pub word: Words<Out, Bits<32>>,
    /// Bit k is high while `word` holds word k of a frame, counting the SOF as 0.
    pub at: Signal<Out, Bits<32>>,
    pub echo: EchoOut,
    /// An ELP's switch name is below ours.
    pub outranked: Signal<Out, Bit>,
    /// An ELP or its accept names a flow control mode other than R_RDY.
    pub other_flow_control: Signal<Out, Bit>,
    /// An LS_ACC is from an F port.
    pub from_fabric: Signal<Out, Bit>,
    pub destination: Signal<Out, Bits<24>>,
    /// A reject's reason, over its explanation.
    pub reason: Signal<Out, Bits<16>>,
    pub credits: Signal<Out, Bits<16>>,
    pub bb_sc_n: Signal<Out, Bits<4>>,
    pub data_field_size: Signal<Out, Bits<12>>,
    wide: Wide,
    swapped: DFF<Bits<32>>,
    place: DFF<Bits<32>>,
    ended: DFF<Bit>,
    class_2: DFF<Bit>,
    own_name: DFF<Bits<32>>,
    word_below: DFF<Bit>,
    word_equal: DFF<Bit>,
    low_half_below: DFF<Bit>,
    name_below: DFF<Bit>,
    name_tied: DFF<Bit>,
    other_mode: DFF<Bit>,
    f_port: DFF<Bit>,
    addressee: DFF<Bits<24>>,
    reject_code: DFF<Bits<16>>,
    too_many_credits: DFF<Bit>,
    peer_credits: DFF<Bits<16>>,
    peer_n: DFF<Bits<4>>,
    peer_size: DFF<Bits<12>>,
    asked_sequence: DFF<Bits<32>>,
    asked_ox_id: DFF<Bits<16>>,
    asked_in_class_2: DFF<Bit>,
    answered_sequence: DFF<Bits<32>>,
    answered_rx_id: DFF<Bits<16>>,
    big_endian: Words<Local, Bits<32>>,
    /// The one of `word` that can have an odd place.
    odd_word: Signal<Local, Bits<32>>,
    even_places: Signal<Local, Bits<32>>,
}

impl Parser {
    pub fn new(width: Width) -> Self {
        Self {
            frame: width.into(),
            word: width.into(),
            wide: width.into(),
            big_endian: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, swapped, place, ended, class_2, own_name, word_below, word_equal, name_below);
        dff_setup!(self, clock, name_tied, other_mode, f_port, addressee, reject_code, too_many_credits, peer_credits);
        dff_setup!(self, clock, peer_n, peer_size, asked_sequence, asked_ox_id, asked_in_class_2);
        dff_setup!(self, clock, answered_sequence, answered_rx_id, low_half_below);
        for i in 0..self.word.words() {
            self.big_endian[i].next = (self.frame.data[i].val() << 24)
                | ((self.frame.data[i].val() & 0xFF00) << 8)
                | ((self.frame.data[i].val() >> 8) & 0xFF00)
                | (self.frame.data[i].val() >> 24);
        }
        if self.wide.val() {
            self.word[0].next = self.big_endian[0].val();
            self.word[1].next = self.big_endian[1].val();
            self.odd_word.next = self.big_endian[1].val();
            self.even_places.next = self.place.q.val() | bit_cast::<32, 1>(self.frame.first.val().into());
            self.at.next = self.even_places.val() | (self.even_places.val() << 1);
            self.place.d.next = (self.even_places.val() << 2) & 0x5555_5555;
            if self.frame.last.val() {
                self.place.d.next = 0.into();
                // Words 9, 28 and 30 tell the classifier a frame's length, which they must not overstate.
                self.at.next = (self.even_places.val() | (self.even_places.val() << 1)) & 0xFFFF_FDFF_u64;
                if self.frame.half.val() {
                    self.at.next = (self.even_places.val() | (self.even_places.val() << 1)) & 0xAFFF_FDFF_u64;
                }
            }
        } else {
            self.swapped.d.next = self.big_endian.val();
            self.word.next = self.swapped.q.val();
            self.odd_word.next = self.swapped.q.val();
            self.at.next = self.place.q.val();
            self.place.d.next = bit_cast::<32, 1>(self.frame.first.val().into());
            if !self.ended.q.val() {
                self.place.d.next = (self.at.val() << 1) | bit_cast::<32, 1>(self.frame.first.val().into());
            }
            self.ended.d.next = self.frame.last.val();
        }

        if self.at.val().get_bit(0) {
            // Among SOFs, only those of class 2 end in 5.
            self.class_2.d.next = self.word.val().get_bits::<2>(0) == 1;
            self.other_mode.d.next = false;
        }
        if self.at.val().get_bit(1) {
            self.addressee.d.next = self.odd_word.val().get_bits::<24>(0);
        }
        if self.at.val().get_bit(8) {
            self.reject_code.d.next = self.word.val().get_bits::<16>(8);
        }
        if self.at.val().get_bit(9) {
            self.f_port.d.next = self.odd_word.val().get_bit(28);
        }
        if self.at.val().get_bit(27) {
            self.other_mode.d.next = self.is_e_port.val() & (self.odd_word.val().get_bits::<16>(16) != 2);
        }
        // The switch name is words 13 and 14.
        self.word_below.d.next =
            (bit_cast::<33, 32>(self.odd_word.val()) - bit_cast::<33, 32>(self.own_name.q.val())).get_bit(32);
        self.word_equal.d.next = self.odd_word.val() == self.own_name.q.val();
        if self.at.val().get_bit(14) {
            self.name_below.d.next = self.word_below.q.val();
            self.name_tied.d.next = self.word_equal.q.val();
        }
        self.own_name.d.next = self.node_name.val().get_bits::<32>(32);
        if self.wide.val() {
            self.low_half_below.d.next = (bit_cast::<33, 32>(self.word.val())
                - bit_cast::<33, 32>(self.node_name.val().get_bits::<32>(0)))
            .get_bit(32);
            if self.at.val().get_bit(16) & self.name_tied.q.val() {
                self.name_below.d.next = self.low_half_below.q.val();
            }
        } else {
            if !self.at.val().get_bit(12) {
                self.own_name.d.next = self.node_name.val().get_bits::<32>(0);
            }
            if self.at.val().get_bit(15) & self.name_tied.q.val() {
                self.name_below.d.next = self.word_below.q.val();
            }
        }
        self.too_many_credits.d.next = self.at.val().get_bit(28) & self.word.val().get_bits::<16>(16).any();

        if !self.keep_request.val() {
            if self.at.val().get_bit(4) {
                self.asked_sequence.d.next = self.word.val() & 0xFF00_FFFF_u64;
                self.asked_in_class_2.d.next = self.class_2.q.val();
            }
            if self.at.val().get_bit(5) {
                self.asked_ox_id.d.next = self.odd_word.val().get_bits::<16>(16);
            }
        }
        if !self.keep_reply.val() {
            if self.at.val().get_bit(4) {
                self.answered_sequence.d.next = self.word.val() & 0xFF00_FFFF_u64;
            }
            if self.at.val().get_bit(5) {
                self.answered_rx_id.d.next = self.odd_word.val().get_bits::<16>(0);
            }
        }
        if !self.keep_terms.val() {
            if self.is_e_port.val() {
                if self.at.val().get_bit(8) {
                    // Before revision 3 the field is reserved.
                    self.peer_n.d.next = 0.into();
                    if self.word.val().get_bits::<6>(26).any() | self.word.val().get_bits::<2>(24).all() {
                        self.peer_n.d.next = self.word.val().get_bits::<4>(0);
                    }
                }
                // Class F's size, unless class 3 is on offer.
                if self.at.val().get_bit(16) {
                    self.peer_size.d.next = self.word.val().get_bits::<12>(0);
                } else if self.at.val().get_bit(21) & self.odd_word.val().get_bit(31) {
                    self.peer_size.d.next = self.odd_word.val().get_bits::<12>(0);
                }
                if self.too_many_credits.q.val() {
                    self.peer_credits.d.next = 0xFFFF.into();
                } else if self.at.val().get_bit(28) {
                    self.peer_credits.d.next = self.word.val().get_bits::<16>(0);
                }
            } else {
                if self.at.val().get_bit(8) {
                    self.peer_credits.d.next = self.word.val().get_bits::<16>(0);
                }
                if self.at.val().get_bit(9) {
                    self.peer_n.d.next = self.odd_word.val().get_bits::<4>(12);
                    self.peer_size.d.next = self.odd_word.val().get_bits::<12>(0);
                }
            }
        }

        self.outranked.next = self.name_below.q.val();
        self.other_flow_control.next = self.other_mode.q.val();
        self.from_fabric.next = self.f_port.q.val();
        self.destination.next = self.addressee.q.val();
        self.reason.next = self.reject_code.q.val();
        self.credits.next = self.peer_credits.q.val();
        self.bb_sc_n.next = self.peer_n.q.val();
        self.data_field_size.next = self.peer_size.q.val();
        self.echo.request_sequence.next = self.asked_sequence.q.val();
        self.echo.request_ox_id.next = self.asked_ox_id.q.val();
        self.echo.request_is_class_2.next = self.asked_in_class_2.q.val();
        self.echo.reply_sequence.next = self.answered_sequence.q.val();
        self.echo.reply_rx_id.next = self.answered_rx_id.q.val();
    }
}
