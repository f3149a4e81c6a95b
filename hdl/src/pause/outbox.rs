use crate::prelude::*;

use super::ring::Ring;
use super::tally::Tally;
use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};
use crate::primitives::constant;

/// Holds each of the user's packets until it is whole, so that a source that stalls holds up nothing else.
///
/// A packet that is too short is flagged. One that is too long is cut and flagged, and its rest is swallowed.
/// Latency: 4 cycles from a packet's last beat to its first. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct Outbox {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub user: StreamIn,
    /// No packet has a gap.
    pub whole: StreamOut,
    /// Strobe: a packet's first beat is taken.
    pub begins: Signal<Out, Bit>,
    /// The place of the beat whose low word is the longest frame's EOF.
    longest: Constant<Bits<9>>,
    most_held: Constant<Bits<9>>,
    ring: Ring,
    /// The next beat's place in its packet.
    index: DFF<Bits<9>>,
    swallowing: DFF<Bit>,
    is_whole: DFF<Bit>,
    held: Tally<9>,
    has_room: DFF<Bit>,
    takes: Signal<Local, Bit>,
    stores: Signal<Local, Bit>,
    is_short: Signal<Local, Bit>,
    at_limit: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    ends_low: Signal<Local, Bit>,
}

impl Outbox {
    /// For frames of up to this odd number of words.
    pub fn new(frame_words: usize) -> Self {
        let depth = (frame_words.div_ceil(2) + 2).next_power_of_two();
        Self {
            user: StreamIn::of(Width::Bits64),
            whole: StreamOut::of(Width::Bits64),
            longest: constant(frame_words / 2),
            most_held: constant(depth - 1),
            ring: Ring::new(8 * depth),
            ..Self::default()
        }
    }
}

impl Logic for Outbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, index, swallowing, is_whole, has_room);
        clock!(self, clock, ring, held);
        self.user.tready.next = self.has_room.q.val();
        self.takes.next = self.user.tvalid.val() & self.has_room.q.val();
        self.stores.next = self.takes.val() & !self.swallowing.q.val();
        self.begins.next = self.stores.val() & !self.index.q.val().any();
        // The shortest frame's nine words end in beat 4.
        self.is_short.next = !self.index.q.val().get_bits::<7>(2).any();
        self.at_limit.next = self.index.q.val() == self.longest.val();
        self.ends.next = self.user.tlast.val() | self.at_limit.val();
        self.ends_low.next = self.user.tlast.val() & !self.user.tkeep[1].val().get_bit(0);
        if self.takes.val() {
            self.swallowing.d.next = (self.swallowing.q.val() | self.at_limit.val()) & !self.user.tlast.val();
        }
        self.is_whole.d.next = self.stores.val() & self.ends.val();
        if self.stores.val() & self.ends.val() {
            self.index.d.next = 0.into();
        } else if self.stores.val() {
            self.index.d.next = self.index.q.val() + 1;
        }

        self.ring.reset.next = self.reset.val();
        self.ring.admission.write.next = self.stores.val();
        self.ring.admission.keep.next = self.is_whole.q.val();
        self.ring.admission.forget.next = false;
        self.ring.last.next = self.ends.val();
        self.ring.half.next = self.ends_low.val() | self.at_limit.val();
        self.ring.low.next = self.user.tdata[0].val();
        self.ring.high.next = self.user.tdata[1].val();
        // A last beat starts with the EOF's K28.5 or the CRC's place. Neither is read, so the flag goes there.
        if self.ends.val() {
            self.ring.low.next = self.user.tdata[0].val().replace_bit(
                0,
                self.user.tuser.val() | self.is_short.val() | (self.at_limit.val() & !self.ends_low.val()),
            );
        }
        StreamOut::link(&mut self.whole, &mut self.ring.stream);
        self.whole.tuser.next = self.ring.stream.tuser.val() | self.ring.stream.tdata[0].val().get_bit(0);

        self.held.reset.next = self.reset.val();
        self.held.up.next = self.stores.val();
        self.held.down.next = self.ring.stream.tvalid.val() & self.whole.tready.val();
        // It comes a beat late, and the ring must keep a place free.
        self.has_room.d.next = (self.held.count.val() | 1) != self.most_held.val();
        if self.reset.val() {
            self.index.d.next = 0.into();
            self.swallowing.d.next = false;
            self.is_whole.d.next = false;
        }
    }
}
