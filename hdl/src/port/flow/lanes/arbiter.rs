use crate::prelude::*;

use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};

/// Gives the line to each lane in turn that has both a frame and a credit, and drops frames that
/// have waited too long. It writes the lane's number into the low two bits of CS_CTL.
///
/// The peer answers on the lane that it reads there. So a frame that ends or stalls before CS_CTL is safely out is
/// padded to five words: the last two become the CRC and the EOFa.
///
/// Latency: 1 cycle to pick a lane, which then keeps the line for a frame. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Arbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub sources: Vec<StreamIn>,
    /// A bit per lane, like the next three.
    pub allowed: Signal<In, Bits<4>>,
    pub discard: Signal<In, Bits<4>>,
    /// A frame is on offer and not moving.
    pub offered: Signal<Out, Bits<4>>,
    /// Strobes: a frame is being dropped.
    pub discarded: Signal<Out, Bits<4>>,
    pub stream: StreamOut,
    /// The bit of the lane that has the line.
    pub chosen: Signal<Out, Bits<4>>,
    wide: Wide,
    lane: DFF<Bits<2>>,
    locked: DFF<Bit>,
    /// The lane was picked in the last beat of a frame, and may turn out to have no frame or no credit.
    guessed: DFF<Bit>,
    /// Fills with ones as the frame's first words go.
    place: DFF<Bits<4>>,
    /// The frame's source has no more part in it.
    padding: DFF<Bit>,
    waiting: DFF<Bits<4>>,
    dropping: DFF<Bits<4>>,
    began_dropping: DFF<Bits<4>>,
    valid: Signal<Local, Bits<4>>,
    last: Signal<Local, Bits<4>>,
    eligible: Signal<Local, Bits<4>>,
    later: Signal<Local, Bits<4>>,
    candidates: Signal<Local, Bits<4>>,
    moving: Signal<Local, Bits<4>>,
    drops: Signal<Local, Bits<4>>,
    in_header: Signal<Local, Bit>,
    stalls: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    guessed_wrong: Signal<Local, Bit>,
}

impl Arbiter {
    pub fn new(lanes: usize, width: Width) -> Self {
        Self {
            sources: (0..lanes).map(|_| width.into()).collect(),
            stream: width.into(),
            wide: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Arbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, lane, locked, place, padding, waiting, dropping, began_dropping, guessed);
        self.chosen.next = bit_cast::<4, 1>(self.locked.q.val().into()) << bit_cast::<4, 2>(self.lane.q.val());
        self.moving.next = self.dropping.q.val();
        if self.stream.tready.val() & !self.padding.q.val() {
            self.moving.next = self.dropping.q.val() | self.chosen.val();
        }
        self.valid.next = 0.into();
        self.last.next = 0.into();
        self.stream.tdata.next = self.sources[0].tdata.val();
        self.stream.tuser.next = self.sources[0].tuser.val();
        if self.wide.val() {
            self.stream.tdata[1].next = self.sources[0].tdata[1].val();
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = self.sources[0].tkeep[1].val();
        }
        for i in 0..self.sources.len() {
            self.valid.next = self.valid.val().replace_bit(i, self.sources[i].tvalid.val());
            self.last.next = self.last.val().replace_bit(i, self.sources[i].tvalid.val() & self.sources[i].tlast.val());
            self.sources[i].tready.next = self.moving.val().get_bit(i);
            if self.lane.q.val().index() == i {
                self.stream.tdata.next = self.sources[i].tdata.val();
                self.stream.tuser.next = self.sources[i].tuser.val();
                if self.wide.val() {
                    self.stream.tdata[1].next = self.sources[i].tdata[1].val();
                    self.stream.tkeep[1].next = self.sources[i].tkeep[1].val();
                }
            }
        }
        if self.wide.val() {
            self.in_header.next = self.place.q.val().get_bits::<2>(0) == 1;
            if self.in_header.val() {
                self.stream.tdata.next = ((self.stream.tdata.val() >> 2) << 2) | bit_cast::<32, 2>(self.lane.q.val());
            }
        } else {
            if self.place.q.val().get_bits::<2>(1) == 1 {
                self.stream.tdata.next = ((self.stream.tdata.val() >> 2) << 2) | bit_cast::<32, 2>(self.lane.q.val());
            }
            self.in_header.next = self.place.q.val().get_bit(0) & !self.place.q.val().get_bit(3);
        }
        self.stalls.next = !(self.valid.val() & self.chosen.val()).any();
        self.ends.next = (self.last.val() & self.chosen.val()).any();
        self.stream.tvalid.next = !self.stalls.val() | self.in_header.val() | self.padding.q.val();
        self.stream.tlast.next = (self.ends.val() | self.padding.q.val()) & !self.in_header.val();

        self.eligible.next = self.valid.val() & self.allowed.val() & !self.dropping.q.val();
        self.later.next = self.eligible.val() & (bits::<4>(0b1110) << bit_cast::<4, 2>(self.lane.q.val()));
        self.candidates.next = self.eligible.val();
        if self.later.val().any() {
            self.candidates.next = self.later.val();
        }
        if !self.locked.q.val() {
            self.locked.d.next = self.eligible.val().any();
            for i in 0..4 {
                if self.candidates.val().get_bit(3 - i) {
                    self.lane.d.next = (3 - i).to_bits();
                }
            }
        } else if self.stream.tready.val() & self.stream.tvalid.val() {
            self.place.d.next = (self.place.q.val() << 1) | 1;
            self.padding.d.next = self.in_header.val() & (self.padding.q.val() | self.stalls.val() | self.ends.val());
            if self.stream.tlast.val() {
                self.place.d.next = 0.into();
                self.locked.d.next = false;
            }
        }

        // At 64 bits the gap between frames has no cycle to spare, so the next lane is guessed as a frame ends.
        if self.wide.val() {
            self.guessed.d.next = false;
            self.guessed_wrong.next = self.guessed.q.val() & !(self.eligible.val() & self.chosen.val()).any();
            if self.guessed_wrong.val() {
                self.stream.tvalid.next = false;
                self.locked.d.next = false;
            } else if self.locked.q.val()
                & self.stream.tready.val()
                & self.stream.tlast.val()
                & self.eligible.val().any()
            {
                self.locked.d.next = true;
                self.guessed.d.next = true;
                for i in 0..4 {
                    if self.candidates.val().get_bit(3 - i) {
                        self.lane.d.next = (3 - i).to_bits();
                    }
                }
            }
        }

        self.waiting.d.next = self.valid.val() & !self.moving.val();
        self.drops.next = self.waiting.q.val()
            & self.discard.val()
            & !self.allowed.val()
            & !self.chosen.val()
            & !self.dropping.q.val();
        self.began_dropping.d.next = self.drops.val();
        if self.in_header.val() & self.stream.tready.val() & self.stalls.val() & !self.padding.q.val() {
            self.drops.next = self.drops.val() | self.chosen.val();
        }
        self.dropping.d.next = self.drops.val() | (self.dropping.q.val() & !self.last.val());
        if self.reset.val() {
            self.place.d.next = 0.into();
            self.padding.d.next = false;
            self.locked.d.next = false;
            self.dropping.d.next = 0.into();
            self.waiting.d.next = 0.into();
        }
        self.offered.next = self.waiting.q.val();
        self.discarded.next = self.began_dropping.q.val();
    }
}
