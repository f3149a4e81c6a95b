use crate::prelude::*;

use crate::buffer::FrameIn;

/// Reads login requests and accepts: ELP and SW_ACC on an E port, FLOGI and LS_ACC on the others.
///
/// Fields are taken as they pass, before the CRC is known, so they mean something only from a
/// strobe on. The caller then raises a `keep_` input to protect them from later frames.
/// Latency: 2 cycles from the EOF. Needs no reset beyond `enabled` low.
#[derive(LogicBlock, Default)]
pub(super) struct Parser {
    pub clock: Signal<In, Clock>,
    pub enabled: Signal<In, Bit>,
    pub is_e_port: Signal<In, Bit>,
    pub node_name: Signal<In, Bits<64>>,
    pub frame: FrameIn,
    pub keep_terms: Signal<In, Bit>,
    pub keep_request: Signal<In, Bit>,
    pub keep_accept: Signal<In, Bit>,
    pub request: Signal<Out, Bit>,
    pub accept: Signal<Out, Bit>,
    /// With `request`: its switch name is below ours.
    pub outranked: Signal<Out, Bit>,
    pub credits: Signal<Out, Bits<16>>,
    pub bb_sc_n: Signal<Out, Bits<4>>,
    pub data_field_size: Signal<Out, Bits<12>>,
    pub request_sequence: Signal<Out, Bits<32>>,
    pub request_ox_id: Signal<Out, Bits<16>>,
    pub accept_sequence: Signal<Out, Bits<32>>,
    pub accept_rx_id: Signal<Out, Bits<16>>,
    /// Big-endian.
    word: DFF<Bits<32>>,
    /// Bit k is high while `word` is word k of a frame, counting the SOF as 0.
    at: DFF<Bits<32>>,
    ended: DFF<Bit>,
    sound: DFF<Bit>,
    is_reply: DFF<Bit>,
    right_r_ctl: DFF<Bit>,
    right_type: DFF<Bit>,
    right_command: DFF<Bit>,
    complete: DFF<Bit>,
    found: DFF<Bit>,
    own_name: DFF<Bits<32>>,
    word_below: DFF<Bit>,
    word_equal: DFF<Bit>,
    name_below: DFF<Bit>,
    name_tied: DFF<Bit>,
    too_many_credits: DFF<Bit>,
    peer_credits: DFF<Bits<16>>,
    peer_n: DFF<Bits<4>>,
    peer_size: DFF<Bits<12>>,
    asked_sequence: DFF<Bits<32>>,
    asked_ox_id: DFF<Bits<16>>,
    answered_sequence: DFF<Bits<32>>,
    answered_rx_id: DFF<Bits<16>>,
    top_byte: Signal<Local, Bits<8>>,
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            word,
            at,
            ended,
            sound,
            is_reply,
            right_r_ctl,
            right_type,
            right_command,
            complete,
            found
        );
        dff_setup!(self, clock, own_name, word_below, word_equal, name_below, name_tied, too_many_credits);
        dff_setup!(
            self,
            clock,
            peer_credits,
            peer_n,
            peer_size,
            asked_sequence,
            asked_ox_id,
            answered_sequence,
            answered_rx_id
        );
        self.top_byte.next = self.word.q.val().get_bits::<8>(24);
        self.at.d.next = 0.into();
        self.found.d.next = false;
        if self.enabled.val() {
            self.word.d.next = (self.frame.data.val() << 24)
                | ((self.frame.data.val() & 0xFF00) << 8)
                | ((self.frame.data.val() >> 8) & 0xFF00)
                | (self.frame.data.val() >> 24);
            self.at.d.next = bit_cast::<32, 1>(self.frame.first.val().into());
            if !self.ended.q.val() {
                self.at.d.next = (self.at.q.val() << 1) | bit_cast::<32, 1>(self.frame.first.val().into());
            }
            self.ended.d.next = self.frame.last.val();
            self.sound.d.next = self.frame.last.val() & self.frame.good.val();
            self.found.d.next = self.sound.q.val()
                & self.complete.q.val()
                & self.right_r_ctl.q.val()
                & self.right_type.q.val()
                & self.right_command.q.val();
            self.own_name.d.next = self.node_name.val().get_bits::<32>(0);
            if self.at.q.val().get_bit(12) {
                self.own_name.d.next = self.node_name.val().get_bits::<32>(32);
            }
            self.word_below.d.next =
                (bit_cast::<33, 32>(self.word.q.val()) - bit_cast::<33, 32>(self.own_name.q.val())).get_bit(32);
            self.word_equal.d.next = self.word.q.val() == self.own_name.q.val();
            self.too_many_credits.d.next = self.at.q.val().get_bit(28) & self.word.q.val().get_bits::<16>(16).any();

            if self.at.q.val().get_bit(0) {
                self.complete.d.next = false;
            } else if self.at.q.val().get_bit(30) {
                self.complete.d.next = true;
            }
            if self.at.q.val().get_bit(1) {
                self.is_reply.d.next = self.top_byte.val().get_bit(0);
                self.right_r_ctl.d.next =
                    ((self.top_byte.val() & 0xDE) == 0x02) & (self.top_byte.val().get_bit(5) != self.is_e_port.val());
            }
            if self.at.q.val().get_bit(3) {
                self.right_type.d.next = (self.is_e_port.val() & (self.top_byte.val() == 0x22))
                    | (!self.is_e_port.val() & (self.top_byte.val() == 0x01));
            }
            if self.at.q.val().get_bit(7) {
                if self.is_reply.q.val() {
                    self.right_command.d.next = self.top_byte.val() == 0x02;
                } else if self.is_e_port.val() {
                    self.right_command.d.next = self.top_byte.val() == 0x10;
                } else {
                    self.right_command.d.next = self.top_byte.val() == 0x04;
                }
            }
            if self.at.q.val().get_bit(14) {
                self.name_below.d.next = self.word_below.q.val();
                self.name_tied.d.next = self.word_equal.q.val();
            } else if self.at.q.val().get_bit(15) & self.name_tied.q.val() {
                self.name_below.d.next = self.word_below.q.val();
            }

            if !self.keep_request.val() {
                if self.at.q.val().get_bit(4) {
                    self.asked_sequence.d.next = self.word.q.val() & 0xFF00_FFFF_u64;
                }
                if self.at.q.val().get_bit(5) {
                    self.asked_ox_id.d.next = self.word.q.val().get_bits::<16>(16);
                }
            }
            if !self.keep_accept.val() {
                if self.at.q.val().get_bit(4) {
                    self.answered_sequence.d.next = self.word.q.val() & 0xFF00_FFFF_u64;
                }
                if self.at.q.val().get_bit(5) {
                    self.answered_rx_id.d.next = self.word.q.val().get_bits::<16>(0);
                }
            }
            if !self.keep_terms.val() {
                if self.is_e_port.val() {
                    if self.at.q.val().get_bit(8) {
                        self.peer_n.d.next = self.word.q.val().get_bits::<4>(0);
                    }
                    // Class F's size, unless class 3 is on offer.
                    if self.at.q.val().get_bit(16) | (self.at.q.val().get_bit(21) & self.word.q.val().get_bit(31)) {
                        self.peer_size.d.next = self.word.q.val().get_bits::<12>(0);
                    }
                    if self.too_many_credits.q.val() {
                        self.peer_credits.d.next = 0xFFFF.into();
                    } else if self.at.q.val().get_bit(28) {
                        self.peer_credits.d.next = self.word.q.val().get_bits::<16>(0);
                    }
                } else {
                    if self.at.q.val().get_bit(8) {
                        self.peer_credits.d.next = self.word.q.val().get_bits::<16>(0);
                    }
                    if self.at.q.val().get_bit(9) {
                        self.peer_n.d.next = self.word.q.val().get_bits::<4>(12);
                        self.peer_size.d.next = self.word.q.val().get_bits::<12>(0);
                    }
                }
            }
        }

        self.request.next = self.found.q.val() & !self.is_reply.q.val();
        self.accept.next = self.found.q.val() & self.is_reply.q.val();
        self.outranked.next = self.name_below.q.val();
        self.credits.next = self.peer_credits.q.val();
        self.bb_sc_n.next = self.peer_n.q.val();
        self.data_field_size.next = self.peer_size.q.val();
        self.request_sequence.next = self.asked_sequence.q.val();
        self.request_ox_id.next = self.asked_ox_id.q.val();
        self.accept_sequence.next = self.answered_sequence.q.val();
        self.accept_rx_id.next = self.answered_rx_id.q.val();
    }
}
