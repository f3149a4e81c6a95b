use crate::prelude::*;

use crate::interfaces::LineRx;

/// Keeps what the far end says of itself: its address, and the terms and names of its login.
///
/// It does not wait for a frame's CRC, since a link comes up only after a sound login.
/// Latency: 2 cycles. A loss of sync forgets all, and is its reset.
#[derive(LogicBlock, Default)]
pub(crate) struct LoginTap {
    pub clock: Signal<In, Clock>,
    pub line: LineRx,
    pub link_up: Signal<In, Bit>,
    /// The S_ID of the last link service frame.
    pub address: Signal<Out, Bits<24>>,
    /// Words 1 to 8 of the payload, big-endian.
    pub payload: [Signal<Out, Bits<32>>; 8],
    word: DFF<Bits<32>>,
    is_data: DFF<Bit>,
    has_sync: DFF<Bit>,
    /// Bit k is high while `word` is word k after the SOF, from 0.
    at: DFF<Bits<15>>,
    is_service: DFF<Bit>,
    is_login: DFF<Bit>,
    source: DFF<Bits<24>>,
    kept: [DFF<Bits<32>>; 8],
    first_byte: Signal<Local, Bits<8>>,
}

impl Logic for LoginTap {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, word, is_data, has_sync, at, is_service, is_login, source);
        self.word.d.next = (self.line.data.val() << 24)
            | ((self.line.data.val() & 0xFF00) << 8)
            | ((self.line.data.val() >> 8) & 0xFF00)
            | (self.line.data.val() >> 24);
        self.is_data.d.next = !self.line.control.val();
        self.has_sync.d.next = self.line.sync.val();
        self.first_byte.next = self.word.q.val().get_bits::<8>(24);

        self.at.d.next = 0.into();
        if !self.line.control.val() {
            self.at.d.next = (self.at.q.val() << 1).replace_bit(0, !self.is_data.q.val());
        }
        if self.at.q.val().get_bit(0) {
            // R_CTL is 02 or 03 between switches, and 22 or 23 elsewhere.
            self.is_service.d.next = (self.first_byte.val() & 0xDE) == 0x02;
        }
        if self.at.q.val().get_bit(1) & self.is_service.q.val() {
            self.source.d.next = self.word.q.val().get_bits::<24>(0);
        }
        if self.at.q.val().get_bit(6) {
            self.is_login.d.next = self.is_service.q.val()
                & !self.link_up.val()
                & ((self.first_byte.val() == 0x02) | (self.first_byte.val() == 0x04) | (self.first_byte.val() == 0x10));
        }
        for i in 0..8 {
            dff_setup!(self, clock, kept[i]);
            if self.at.q.val().get_bit(7 + i) & self.is_login.q.val() {
                self.kept[i].d.next = self.word.q.val();
            }
            if !self.has_sync.q.val() {
                self.kept[i].d.next = 0.into();
            }
            self.payload[i].next = self.kept[i].q.val();
        }
        if !self.has_sync.q.val() {
            self.source.d.next = 0.into();
        }
        self.address.next = self.source.q.val();
    }
}
