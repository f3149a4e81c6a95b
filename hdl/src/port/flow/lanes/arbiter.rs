use crate::prelude::*;

use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};
use crate::primitives::Stage;

/// Gives the line to each lane in turn that has both a frame and a credit, and drops frames that
/// have waited too long. It writes the lane's number into the low two bits of CS_CTL.
///
/// The peer answers on the lane that it reads there. So a frame that ends or stalls before CS_CTL is safely out is
/// padded to five words: the last two become the CRC and the EOFa.
///
/// The next lane is picked while a frame still goes, since the gap has no cycle to spare.
/// Latency: 2 cycles to pick another lane, which then keeps the line for a frame, and 1 for each beat. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Arbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub sources: Vec<StreamIn>,
    /// A bit per lane, like the next three. A frame's cost must show here in the cycle after its first beat leaves.
    pub allowed: Signal<In, Bits<4>>,
    pub discard: Signal<In, Bits<4>>,
    /// A frame is on offer and not moving.
    pub offered: Signal<Out, Bits<4>>,
    /// Strobes: a frame is being dropped.
    pub discarded: Signal<Out, Bits<4>>,
    pub stream: StreamOut,
    /// The bit of the lane that has the line, until its first beat has left.
    pub chosen: Signal<Out, Bits<4>>,
    wide: Wide,
    /// The bit of the lane that is to go next, if any.
    next: DFF<Bits<4>>,
    /// That of the lane whose beats are taken. It may turn out to have no further frame.
    granted: DFF<Bits<4>>,
    /// The number of the last lane to be granted.
    lane: DFF<Bits<2>>,
    /// Fills with ones as the frame's first beats are taken.
    place: DFF<Bits<4>>,
    /// The frame's source has no more part in it.
    padding: DFF<Bit>,
    waiting: DFF<Bits<4>>,
    dropping: DFF<Bits<4>>,
    began_dropping: DFF<Bits<4>>,
    stage: Stage,
    word: Signal<Local, Bits<32>>,
    valid: Signal<Local, Bits<4>>,
    last: Signal<Local, Bits<4>>,
    candidates: Signal<Local, Bits<4>>,
    later: Signal<Local, Bits<4>>,
    first: Signal<Local, Bits<4>>,
    moving: Signal<Local, Bits<4>>,
    drops: Signal<Local, Bits<4>>,
    in_header: Signal<Local, Bit>,
    at_cs_ctl: Signal<Local, Bit>,
    stalls: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    moves_on: Signal<Local, Bit>,
}

impl Arbiter {
    pub fn new(lanes: usize, width: Width) -> Self {
        Self {
            sources: (0..lanes).map(|_| width.into()).collect(),
            stream: width.into(),
            wide: width.into(),
            stage: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Arbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next, granted, lane, place, padding, waiting, dropping, began_dropping);
        clock!(self, clock, stage);
        self.moving.next = self.dropping.q.val();
        if self.stage.source.tready.val() {
            self.moving.next = self.dropping.q.val() | self.granted.q.val();
        }
        self.valid.next = 0.into();
        self.last.next = 0.into();
        Payload::join(&mut self.sources[0], &mut self.stage.source);
        self.word.next = self.sources[0].tdata[0].val();
        for i in 0..self.sources.len() {
            self.valid.next = self.valid.val().replace_bit(i, self.sources[i].tvalid.val());
            self.last.next = self.last.val().replace_bit(i, self.sources[i].tvalid.val() & self.sources[i].tlast.val());
            self.sources[i].tready.next = self.moving.val().get_bit(i);
            if self.lane.q.val().index() == i {
                Payload::join(&mut self.sources[i], &mut self.stage.source);
                self.word.next = self.sources[i].tdata[0].val();
            }
        }
        if self.wide.val() {
            self.in_header.next = self.place.q.val().get_bits::<2>(0) == 1;
            self.at_cs_ctl.next = self.in_header.val();
        } else {
            self.in_header.next = self.place.q.val().get_bit(0) & !self.place.q.val().get_bit(3);
            self.at_cs_ctl.next = self.place.q.val().get_bits::<2>(1) == 1;
        }
        if self.at_cs_ctl.val() {
            self.stage.source.tdata[0].next = ((self.word.val() >> 2) << 2) | bit_cast::<32, 2>(self.lane.q.val());
        }
        self.stalls.next = !(self.valid.val() & self.granted.q.val()).any();
        self.ends.next = (self.last.val() & self.granted.q.val()).any();
        self.stage.reset.next = self.reset.val();
        self.stage.source.tvalid.next = !self.stalls.val() | self.in_header.val() | self.padding.q.val();
        self.stage.source.tlast.next = (self.ends.val() | self.padding.q.val()) & !self.in_header.val();
        StreamOut::link(&mut self.stream, &mut self.stage.stream);

        self.candidates.next = self.valid.val() & self.allowed.val() & !self.dropping.q.val();
        self.later.next = self.candidates.val() & (bits::<4>(0b1110) << bit_cast::<4, 2>(self.lane.q.val()));
        if self.later.val().any() {
            self.candidates.next = self.later.val();
        }
        // With no frame anywhere, the last lane keeps the line, as it is the likeliest to have one next.
        self.first.next =
            self.allowed.val() & !self.dropping.q.val() & (bits::<4>(1) << bit_cast::<4, 2>(self.lane.q.val()));
        for i in 0..4 {
            if self.candidates.val().get_bit(3 - i) {
                self.first.next = bits::<4>(0).replace_bit(3 - i, true);
            }
        }
        self.next.d.next = self.first.val();

        self.moves_on.next = !self.place.q.val().get_bit(0) & self.stalls.val();
        if self.stage.source.tready.val() {
            if self.stage.source.tvalid.val() {
                self.place.d.next = (self.place.q.val() << 1) | 1;
            }
            if self.stage.source.tlast.val() {
                self.place.d.next = 0.into();
            }
            self.padding.d.next = self.in_header.val() & (self.stalls.val() | self.ends.val());
            if self.ends.val() | (self.in_header.val() & self.stalls.val()) {
                self.granted.d.next = 0.into();
            }
            // After a shorter frame, `next` does not yet know of its cost.
            self.moves_on.next = self.moves_on.val() | (self.ends.val() & self.place.q.val().get_bit(3));
        }
        if self.moves_on.val() {
            self.granted.d.next = self.next.q.val();
            for i in 0..self.sources.len() {
                if self.next.q.val().get_bit(i) {
                    self.lane.d.next = i.to_bits();
                }
            }
        }

        self.waiting.d.next = self.valid.val() & !self.moving.val();
        self.drops.next = self.waiting.q.val()
            & self.discard.val()
            & !(self.allowed.val() | self.next.q.val() | self.granted.q.val() | self.dropping.q.val());
        self.began_dropping.d.next = self.drops.val();
        if self.in_header.val() & self.stage.source.tready.val() {
            self.drops.next = self.drops.val() | (self.granted.q.val() & !self.valid.val());
        }
        self.dropping.d.next = self.drops.val() | (self.dropping.q.val() & !self.last.val());
        if self.reset.val() {
            self.next.d.next = 0.into();
            self.granted.d.next = 0.into();
            self.lane.d.next = 0.into();
            self.place.d.next = 0.into();
            self.padding.d.next = false;
            self.dropping.d.next = 0.into();
            self.waiting.d.next = 0.into();
        }
        self.chosen.next = self.granted.q.val();
        self.offered.next = self.waiting.q.val();
        self.discarded.next = self.began_dropping.q.val();
    }
}
