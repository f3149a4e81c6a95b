use crate::prelude::*;

use super::slot::SlotOut;
use crate::Width;
use crate::interfaces::StreamIn;
use crate::port::bundles::{Departure, LoginFrameIn, OfferIn, PermitIn};
use crate::port::symbol::Symbol;

/// Decides what goes in each slot on the line, and takes frames from the user or from login.
///
/// Checkpoints go first, then R_RDYs, each with two fill words on both sides, then a frame six
/// words after the last. A frame that only waits for the end of that gap is not overtaken, or a late
/// R_RDY would stretch the gap and cost line rate. A user's frame that stalls or runs too long is
/// ended there, and the rest of it is swallowed.
///
/// At 64 bits the gap may be two cycles, so its last primitive and the next frame are decided together. Each is given
/// the first slot of a cycle, and `late` moves it to the second where the gap needs that. A frame that ends in its
/// first cycle is dropped, since 64b/66b cannot code it.
/// Latency: 1 cycle from a request to its slot. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Scheduler {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Its `fill` takes effect only two words after a frame or primitive.
    pub permit: PermitIn,
    pub user: StreamIn,
    pub login: LoginFrameIn,
    /// High until `login_leading`, after which the frame must come on consecutive cycles.
    pub login_grant: Signal<Out, Bit>,
    pub offer: OfferIn,
    pub departure: Departure,
    pub slot: SlotOut,
    /// Strobe: a frame of a single beat is being dropped.
    pub refused: Signal<Out, Bit>,
    wide: Wide,
    streaming: DFF<Bit>,
    first: DFF<Bit>,
    from_login: DFF<Bit>,
    committed: DFF<Bit>,
    taking: DFF<Bit>,
    rrdy: DFF<Bit>,
    bb_scs: DFF<Bit>,
    bb_scr: DFF<Bit>,
    /// This slot holds a primitive.
    primitive: DFF<Bit>,
    was_fill: DFF<Bit>,
    /// Fills with ones after a frame. Once it is full, the next may start.
    gap: DFF<Bits<5>>,
    filling: DFF<Symbol>,
    /// The next word's place in its frame, less 8, so that its sign tells the header from the rest.
    place: DFF<Bits<11>>,
    /// That of the link on which the frame began.
    most_words: DFF<Bits<10>>,
    long_enough: DFF<Bit>,
    at_limit: DFF<Bit>,
    waiting: DFF<Bit>,
    dropped: DFF<Bit>,
    rejected: DFF<Bit>,
    late: DFF<Bit>,
    /// The last frame's gap ends in the middle of a cycle.
    gap_is_odd: DFF<Bit>,
    calm: Signal<Local, Bit>,
    free: Signal<Local, Bit>,
    owed: Signal<Local, Bit>,
    user_waits: Signal<Local, Bit>,
    go: Signal<Local, Bit>,
    start: Signal<Local, Bit>,
    drop: Signal<Local, Bit>,
    complete: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    /// The frame ends in the first slot of two.
    half: Signal<Local, Bit>,
    /// The frame has to wait for primitives.
    yields: Signal<Local, Bit>,
    /// An SOF may go in the next cycle.
    spaced: Signal<Local, Bit>,
    cut_at_half: Signal<Local, Bit>,
}

impl Scheduler {
    pub fn new(width: Width) -> Self {
        Self { user: width.into(), login: width.into(), slot: width.into(), wide: width.into(), ..Self::default() }
    }
}

impl Logic for Scheduler {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, streaming, first, from_login, committed, taking, rrdy, bb_scs, bb_scr, primitive);
        dff_setup!(self, clock, was_fill, gap, filling, place, long_enough, at_limit, waiting, dropped, rejected);
        dff_setup!(self, clock, most_words, late, gap_is_odd);
        self.owed.next = self.offer.bb_scr_due.val() | self.offer.bb_scs_due.val() | self.offer.rrdy_due.val();
        if self.wide.val() {
            self.calm.next = !self.streaming.q.val() & !self.primitive.q.val();
            self.yields.next = self.offer.more_due.val()
                | (self.offer.bb_scr_due.val() & self.offer.bb_scs_due.val())
                | ((self.offer.bb_scr_due.val() | self.offer.bb_scs_due.val()) & self.offer.rrdy_due.val());
            self.spaced.next = self.gap.q.val().get_bit(4) & !(self.primitive.q.val() & self.late.q.val());
        } else {
            self.calm.next = self.was_fill.q.val() & !self.streaming.q.val() & !self.primitive.q.val();
            self.yields.next = self.owed.val();
            self.spaced.next = self.gap.q.val().get_bit(4);
        }
        self.free.next = self.calm.val() & self.permit.send.val() & !self.committed.q.val();
        self.user_waits.next = self.user.tvalid.val() & !self.taking.q.val();

        self.bb_scr.d.next = self.free.val() & self.offer.bb_scr_due.val();
        self.bb_scs.d.next = self.free.val() & !self.offer.bb_scr_due.val() & self.offer.bb_scs_due.val();
        self.rrdy.d.next =
            self.free.val() & !self.offer.bb_scr_due.val() & !self.offer.bb_scs_due.val() & self.offer.rrdy_due.val();
        self.primitive.d.next = self.free.val() & self.owed.val();

        if !self.streaming.q.val() & !self.committed.q.val() {
            self.from_login.d.next = self.login.request.val();
        }
        self.go.next = self.free.val() & !self.yields.val() & self.offer.frame_allowed.val();
        self.start.next =
            self.committed.q.val() & self.spaced.val() & (!self.from_login.q.val() | self.login.leading.val());
        self.committed.d.next = (self.go.val()
            & (self.login.request.val()
                | (self.permit.send_user.val() & self.user_waits.val() & !self.user.tlast.val())))
            | (self.committed.q.val() & self.permit.send.val() & !self.start.val());

        for i in 0..self.slot.data.words() {
            self.slot.data[i].next = self.user.tdata[i].val();
            if self.from_login.q.val() {
                self.slot.data[i].next = self.login.data[i].val();
            }
        }
        if self.from_login.q.val() {
            self.complete.next = self.login.last.val();
            self.ends.next = self.login.last.val();
        } else {
            self.complete.next = self.user.tvalid.val() & self.user.tlast.val();
            self.ends.next = !self.user.tvalid.val() | self.user.tlast.val() | self.at_limit.q.val();
        }
        if self.wide.val() {
            self.cut_at_half.next = self.at_limit.q.val() & !self.most_words.q.val().get_bit(0);
            if self.from_login.q.val() {
                self.complete.next = true;
                self.ends.next = self.login.last[0].val() | self.login.last[1].val();
                self.half.next = self.login.last[0].val();
            } else {
                self.complete.next = self.user.tvalid.val()
                    & self.user.tlast.val()
                    & !(self.cut_at_half.val() & self.user.tkeep[1].val().get_bit(0));
                self.half.next = !self.user.tvalid.val()
                    | (self.user.tlast.val() & !self.user.tkeep[1].val().get_bit(0))
                    | self.cut_at_half.val();
            }
        }
        self.first.d.next = self.start.val();
        self.streaming.d.next = self.start.val() | (self.streaming.q.val() & !self.ends.val());
        self.drop.next = self.user_waits.val()
            & !self.committed.q.val()
            & (self.user.tlast.val()
                | (self.offer.discard.val() & self.waiting.q.val() & !self.offer.frame_allowed.val()));
        self.taking.d.next = (self.start.val() & !self.from_login.q.val())
            | self.drop.val()
            | (self.taking.q.val() & !(self.user.tvalid.val() & self.user.tlast.val()));
        self.dropped.d.next = self.drop.val() & !self.user.tlast.val();
        self.rejected.d.next = self.drop.val() & self.user.tlast.val();
        self.waiting.d.next = self.user_waits.val();

        self.was_fill.d.next = !self.streaming.q.val() & !self.primitive.q.val();
        self.gap.d.next = (self.gap.q.val() << 1) | 1;
        self.place.d.next = 0x7F9.into();
        if self.streaming.q.val() {
            self.gap.d.next = 0.into();
            self.place.d.next = self.place.q.val() + 1;
        } else if self.permit.send.val() {
            self.most_words.d.next = self.permit.tx_data_words.val();
        }
        self.long_enough.d.next = !self.place.q.val().get_bit(10);
        self.at_limit.d.next = self.place.q.val() == bit_cast::<11, 10>(self.most_words.q.val());
        if self.wide.val() {
            self.place.d.next = 0x7FA.into();
            if self.streaming.q.val() {
                self.place.d.next = self.place.q.val() + 2;
                // Two cycles after an EOF that goes out in the low half, and otherwise three.
                self.gap.d.next = bits::<5>(0b0111).replace_bit(3, self.half.val() & !self.late.q.val());
                self.gap_is_odd.d.next = self.half.val() != self.late.q.val();
            }
            self.at_limit.d.next = (self.place.q.val() >> 1) == (bit_cast::<11, 10>(self.most_words.q.val()) >> 1);
            if self.start.val() {
                self.late.d.next = self.gap_is_odd.q.val() | self.primitive.q.val();
            }
            if self.reset.val() {
                self.late.d.next = false;
                self.gap_is_odd.d.next = false;
            }
        }
        if self.calm.val() {
            self.filling.d.next = self.permit.fill.val();
        }

        if self.reset.val() {
            self.streaming.d.next = false;
            self.first.d.next = false;
            self.committed.d.next = false;
            self.taking.d.next = false;
            self.waiting.d.next = false;
        }

        self.slot.symbol.next = self.filling.q.val();
        if self.rrdy.q.val() & self.offer.by_lane.val() {
            match self.offer.lane.val().index() {
                0 => self.slot.symbol.next = Symbol::VcRdy0,
                1 => self.slot.symbol.next = Symbol::VcRdy1,
                2 => self.slot.symbol.next = Symbol::VcRdy2,
                _ => self.slot.symbol.next = Symbol::VcRdy3,
            }
        } else if self.rrdy.q.val() {
            self.slot.symbol.next = Symbol::Rrdy;
        } else if self.bb_scs.q.val() {
            self.slot.symbol.next = Symbol::BbScs;
        } else if self.bb_scr.q.val() {
            self.slot.symbol.next = Symbol::BbScr;
        }
        self.slot.in_frame.next = self.streaming.q.val();
        self.slot.first.next = self.first.q.val();
        self.slot.last.next = self.streaming.q.val() & self.ends.val();
        if self.wide.val() {
            self.slot.symbol[1].next = self.filling.q.val();
            self.slot.in_frame[1].next = self.streaming.q.val() & !self.half.val();
            self.slot.last[0].next = self.streaming.q.val() & self.half.val();
            self.slot.last[1].next = self.streaming.q.val() & self.ends.val() & !self.half.val();
            self.slot.late.next = self.late.q.val();
        }
        self.slot.aborted.next = !self.complete.val() | !self.long_enough.q.val();
        self.slot.flagged.next = !self.from_login.q.val() & self.user.tuser.val();
        self.user.tready.next = self.taking.q.val();
        self.login_grant.next = self.committed.q.val() & self.from_login.q.val();
        self.departure.sof.next = self.first.q.val();
        self.departure.of_login.next = self.from_login.q.val();
        self.departure.login_waits.next = self.login.request.val();
        self.departure.rrdy.next = self.rrdy.q.val();
        self.departure.bb_scs.next = self.bb_scs.q.val();
        self.departure.bb_scr.next = self.bb_scr.q.val();
        self.departure.quiet.next = self.was_fill.q.val();
        self.departure.offered.next = self.waiting.q.val();
        self.departure.line_free.next = self.gap.q.val().get_bit(4);
        self.departure.discarded.next = self.dropped.q.val();
        self.refused.next = self.rejected.q.val();
    }
}
