use crate::prelude::*;

use super::bundles::{BodyIn, NoticeIn};
use super::ethernet::{FCOE_TYPE, FIRST_TIME_FIELD, PAUSE_ADDRESS, PAUSE_TYPE, VLAN_TYPE};
use super::pins::{MacTx, PauseSettings};
use super::tag::Tag;
use crate::primitives::Const;

/// Puts the first byte of a MAC address in bits 7:0. Latency: none.
#[derive(LogicBlock, Default)]
struct WireOrder {
    written: Signal<In, Bits<48>>,
    sent: Signal<Out, Bits<64>>,
}

impl Logic for WireOrder {
    #[hdl_gen]
    fn update(&mut self) {
        self.sent.next = bit_cast::<64, 8>(self.written.val().get_bits::<8>(40))
            | (bit_cast::<64, 8>(self.written.val().get_bits::<8>(32)) << 8)
            | (bit_cast::<64, 8>(self.written.val().get_bits::<8>(24)) << 16)
            | (bit_cast::<64, 8>(self.written.val().get_bits::<8>(16)) << 24)
            | (bit_cast::<64, 8>(self.written.val().get_bits::<8>(8)) << 32)
            | (bit_cast::<64, 8>(self.written.val().get_bits::<8>(0)) << 40);
    }
}

/// Chooses the next frame for the MAC, and spells out pause frames and Ethernet headers.
///
/// A pause frame goes first, and is never paused. Latency: 1 cycle. Reset forgets the frame.
#[derive(LogicBlock, Default)]
pub(super) struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub setting: PauseSettings,
    pub body: BodyIn,
    pub ready: Signal<Out, Bit>,
    pub paused: Signal<In, Bit>,
    /// Frames are to be dropped.
    pub timed_out: Signal<In, Bit>,
    pub notice: NoticeIn,
    /// Strobe: a pause frame starts.
    pub pause_starts: Signal<Out, Bit>,
    pub mac: MacTx,
    /// Strobe: an FCoE frame has started.
    pub sent_frame: Signal<Out, Bit>,
    /// Of its SOF through EOF, in this cycle.
    pub sent_bytes: Signal<Out, Bits<4>>,
    /// Strobe: a frame is being dropped.
    pub discarded: Signal<Out, Bit>,
    pause_address: Const<64, PAUSE_ADDRESS>,
    pause_type: Const<64, PAUSE_TYPE>,
    vlan_type: Const<64, VLAN_TYPE>,
    fcoe_type: Const<64, FCOE_TYPE>,
    first_time_field: Const<5, FIRST_TIME_FIELD>,
    own: WireOrder,
    peer: WireOrder,
    tag: Tag,
    in_pause: DFF<Bit>,
    in_header: DFF<Bit>,
    in_body: DFF<Bit>,
    dropping: DFF<Bit>,
    /// The next beat's place in its frame. It stops at 4 in a body.
    index: DFF<Bits<3>>,
    time_field: DFF<Bits<5>>,
    time: DFF<Bits<16>>,
    data: DFF<Bits<64>>,
    valid: DFF<Bit>,
    last: DFF<Bit>,
    half: DFF<Bit>,
    started: DFF<Bit>,
    bytes: DFF<Bits<4>>,
    gave_up: DFF<Bit>,
    loads: Signal<Local, Bit>,
    is_idle: Signal<Local, Bit>,
    times: Signal<Local, Bits<64>>,
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_pause, in_header, in_body, dropping, index, time_field, time);
        dff_setup!(self, clock, data, valid, last, half, started, bytes, gave_up);
        self.own.written.next = self.setting.own_address.val();
        self.peer.written.next = self.setting.peer_address.val();
        self.tag.vlan.next = self.setting.vlan.val();
        self.tag.priority.next = self.setting.priority.val();
        self.time_field.d.next = self.first_time_field.val() + bit_cast::<5, 3>(self.notice.priority.val());
        self.time.d.next = 0.into();
        if self.notice.is_xoff.val() {
            self.time.d.next = (self.notice.quanta.val() << 8) | (self.notice.quanta.val() >> 8);
        }
        self.times.next = 0.into();
        if self.index.q.val() == self.time_field.q.val().get_bits::<3>(2) {
            self.times.next = bit_cast::<64, 16>(self.time.q.val())
                << (bit_cast::<6, 2>(self.time_field.q.val().get_bits::<2>(0)) << 4);
        }

        self.loads.next = !self.valid.q.val() | self.mac.tready.val();
        self.is_idle.next = !(self.in_pause.q.val() | self.in_header.q.val() | self.in_body.q.val());
        self.pause_starts.next = self.loads.val() & self.is_idle.val() & self.notice.due.val();
        self.ready.next = self.loads.val() & self.in_body.q.val();
        self.started.d.next = false;
        self.bytes.d.next = 0.into();
        self.gave_up.d.next = false;
        if self.loads.val() {
            self.valid.d.next = true;
            self.last.d.next = false;
            self.half.d.next = false;
            self.index.d.next = self.index.q.val() + 1;
            if self.in_body.q.val() {
                self.data.d.next = self.body.data.val();
                self.valid.d.next = self.body.valid.val() & !self.dropping.q.val();
                self.last.d.next = self.body.last.val();
                self.half.d.next = self.body.half.val();
                self.in_body.d.next = !(self.body.valid.val() & self.body.last.val());
                self.index.d.next = self.index.q.val();
                if self.body.valid.val() & !self.dropping.q.val() {
                    self.index.d.next = 4.into();
                    self.bytes.d.next = 4.into();
                    if self.index.q.val().get_bit(2) & !self.body.half.val() {
                        self.bytes.d.next = 8.into();
                    }
                }
            } else if self.in_header.q.val() {
                self.data.d.next = self.fcoe_type.val();
                if self.index.q.val().get_bit(0) {
                    self.data.d.next = (self.own.sent.val() >> 16)
                        | (self.vlan_type.val() << 32)
                        | (bit_cast::<64, 16>(self.tag.field.val()) << 48);
                }
                self.in_header.d.next = self.index.q.val().get_bit(0);
                self.in_body.d.next = !self.index.q.val().get_bit(0);
            } else if self.in_pause.q.val() {
                self.data.d.next = self.times.val();
                if self.index.q.val() == 1 {
                    self.data.d.next = (self.own.sent.val() >> 16) | (self.pause_type.val() << 32);
                } else if self.index.q.val() == 2 {
                    self.data.d.next = self.times.val()
                        | (bit_cast::<64, 1>(true.into()) << (bit_cast::<4, 3>(self.notice.priority.val()) | 8));
                }
                self.last.d.next = self.index.q.val().all();
                self.half.d.next = self.index.q.val().all();
                self.in_pause.d.next = !self.index.q.val().all();
            } else {
                self.index.d.next = 1.into();
                self.data.d.next = self.peer.sent.val() | (self.own.sent.val() << 48);
                self.dropping.d.next = self.paused.val();
                if self.notice.due.val() {
                    self.data.d.next = self.pause_address.val() | (self.own.sent.val() << 48);
                    self.in_pause.d.next = true;
                } else {
                    self.valid.d.next = self.body.coming.val() & !self.paused.val();
                    self.in_header.d.next = self.body.coming.val() & !self.paused.val();
                    self.started.d.next = self.body.coming.val() & !self.paused.val();
                    self.in_body.d.next = self.body.coming.val() & self.paused.val() & self.timed_out.val();
                    self.gave_up.d.next = self.body.coming.val() & self.paused.val() & self.timed_out.val();
                }
            }
        }
        if self.reset.val() {
            self.in_pause.d.next = false;
            self.in_header.d.next = false;
            self.in_body.d.next = false;
            self.valid.d.next = false;
        }

        self.mac.tdata.next = self.data.q.val();
        self.mac.tkeep.next = 0xFF.into();
        if self.half.q.val() {
            self.mac.tkeep.next = 0x0F.into();
        }
        self.mac.tvalid.next = self.valid.q.val();
        self.mac.tlast.next = self.last.q.val();
        self.sent_frame.next = self.started.q.val();
        self.sent_bytes.next = self.bytes.q.val();
        self.discarded.next = self.gave_up.q.val();
    }
}
