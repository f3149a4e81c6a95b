use crate::prelude::*;

use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};

/// Holds a frame's SOF back until the word after it, with R_CTL and D_ID, is in view.
///
/// Latency: 2 cycles, and no bubbles of its own. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct Lookahead {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub source: StreamIn,
    pub stream: StreamOut,
    /// The word on `stream` starts a frame, which the next three describe.
    pub first: Signal<Out, Bit>,
    /// It is of class 2 and not link control, so it costs end-to-end credit and earns an ACK.
    pub is_data: Signal<Out, Bit>,
    /// It is a class 2 ACK_1.
    pub is_ack: Signal<Out, Bit>,
    /// Its bytes as they lie in the word.
    pub destination: Signal<Out, Bits<24>>,
    wide: Wide,
    /// Each stage is `tuser` and `tlast` over the data.
    behind: DFF<Bits<34>>,
    behind_valid: DFF<Bit>,
    ahead: DFF<Bits<34>>,
    ahead_valid: DFF<Bit>,
    /// The second word of each stage, under whether it is kept.
    behind_second: DFF<Bits<33>>,
    ahead_second: DFF<Bits<33>>,
    in_frame: DFF<Bit>,
    class_2: Signal<Local, Bit>,
    leaves: Signal<Local, Bit>,
}

impl Lookahead {
    pub fn new(width: Width) -> Self {
        Self { source: width.into(), stream: width.into(), wide: width.into(), ..Self::default() }
    }
}

impl Logic for Lookahead {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, behind, behind_valid, ahead, ahead_valid, in_frame, behind_second, ahead_second);
        self.stream.tdata.next = self.ahead.q.val().get_bits::<32>(0);
        self.stream.tlast.next = self.ahead.q.val().get_bit(32);
        self.stream.tuser.next = self.ahead.q.val().get_bit(33);
        self.stream.tvalid.next =
            self.ahead_valid.q.val() & (self.in_frame.q.val() | self.behind_valid.q.val() | self.stream.tlast.val());
        self.leaves.next = self.stream.tvalid.val() & self.stream.tready.val();
        self.source.tready.next = !self.behind_valid.q.val() | !self.ahead_valid.q.val() | self.leaves.val();
        if self.leaves.val() {
            self.in_frame.d.next = !self.stream.tlast.val();
        }
        if self.leaves.val() | !self.ahead_valid.q.val() {
            self.ahead.d.next = self.behind.q.val();
            self.ahead_valid.d.next = self.behind_valid.q.val();
        }
        if self.source.tready.val() {
            self.behind.d.next = bit_cast::<34, 32>(self.source.tdata.val())
                .replace_bit(32, self.source.tlast.val())
                .replace_bit(33, self.source.tuser.val());
            self.behind_valid.d.next = self.source.tvalid.val();
        }
        if self.reset.val() {
            self.behind_valid.d.next = false;
            self.ahead_valid.d.next = false;
            self.in_frame.d.next = false;
        }

        // The third bytes of SOFi2 and SOFn2.
        self.class_2.next = !self.stream.tlast.val()
            & ((self.ahead.q.val().get_bits::<8>(16) == 0x55) | (self.ahead.q.val().get_bits::<8>(16) == 0x35));
        self.first.next = self.stream.tvalid.val() & !self.in_frame.q.val();
        if self.wide.val() {
            self.stream.tdata[1].next = self.ahead_second.q.val().get_bits::<32>(0);
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = 0.into();
            if self.ahead_second.q.val().get_bit(32) {
                self.stream.tkeep[1].next = 0xF.into();
            }
            if self.leaves.val() | !self.ahead_valid.q.val() {
                self.ahead_second.d.next = self.behind_second.q.val();
            }
            if self.source.tready.val() {
                self.behind_second.d.next = bit_cast::<33, 32>(self.source.tdata[1].val())
                    .replace_bit(32, self.source.tkeep[1].val().get_bit(0));
            }
            self.is_data.next = self.class_2.val() & (self.ahead_second.q.val().get_bits::<4>(4) != 0xC);
            self.is_ack.next = self.class_2.val() & (self.ahead_second.q.val().get_bits::<8>(0) == 0xC0);
            self.destination.next = self.ahead_second.q.val().get_bits::<24>(8);
        } else {
            self.is_data.next = self.class_2.val() & (self.behind.q.val().get_bits::<4>(4) != 0xC);
            self.is_ack.next = self.class_2.val() & (self.behind.q.val().get_bits::<8>(0) == 0xC0);
            self.destination.next = self.behind.q.val().get_bits::<24>(8);
        }
    }
}
