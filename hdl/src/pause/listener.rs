use crate::prelude::*;

use super::bundles::Heard;
use super::pins::MacRx;

/// Registers what the MAC gives, and numbers each frame's beats. Latency: 1 cycle. Reset starts a new frame.
#[derive(LogicBlock, Default)]
pub(super) struct Listener {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub mac: MacRx,
    pub heard: Heard,
    data: DFF<Bits<64>>,
    valid: DFF<Bit>,
    last: DFF<Bit>,
    half: DFF<Bit>,
    ragged: DFF<Bit>,
    bad: DFF<Bit>,
    index: DFF<Bits<9>>,
}

impl Logic for Listener {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data, valid, last, half, ragged, bad, index);
        self.data.d.next = self.mac.tdata.val();
        self.valid.d.next = self.mac.tvalid.val() & !self.reset.val();
        self.last.d.next = self.mac.tlast.val();
        self.half.d.next = !self.mac.tkeep.val().get_bit(4);
        self.ragged.d.next = (self.mac.tkeep.val() != 0xFF) & (self.mac.tkeep.val() != 0x0F);
        self.bad.d.next = self.mac.tuser.val();
        if self.reset.val() | (self.valid.q.val() & self.last.q.val()) {
            self.index.d.next = 0.into();
        } else if self.valid.q.val() & !self.index.q.val().all() {
            self.index.d.next = self.index.q.val() + 1;
        }

        self.heard.low.next = self.data.q.val().get_bits::<32>(0);
        self.heard.high.next = self.data.q.val().get_bits::<32>(32);
        self.heard.valid.next = self.valid.q.val();
        self.heard.last.next = self.last.q.val();
        self.heard.half.next = self.half.q.val();
        self.heard.ragged.next = self.ragged.q.val();
        self.heard.bad.next = self.bad.q.val();
        self.heard.index.next = self.index.q.val();
    }
}
