use crate::prelude::*;

use super::overheard::Overheard;
use crate::Width;
use crate::buffer::FrameIn;

/// Off a fabric, a PLOGI and its accept settle BB_SC_N. They are the user's frames, so this only listens, both ways.
///
/// A frame that leaves counts before it has ended, so that the link reset can follow an accept with nothing between.
/// Latency: 2 cycles from the end of a frame that arrives, and 3 from word 11 of one that leaves. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Plogi {
    pub clock: Signal<In, Clock>,
    /// The port is logged in as an N port, and not to a fabric.
    pub point_to_point: Signal<In, Bit>,
    pub arriving: FrameIn,
    /// The user's frame, as [`Overheard`] takes it.
    pub leaving_word: Signal<In, Bits<32>>,
    pub leaving_first: Signal<In, Bit>,
    pub leaving_last: Signal<In, Bit>,
    /// Strobe: `bb_sc_n` is what the two frames agree.
    pub settled: Signal<Out, Bit>,
    pub bb_sc_n: Signal<Out, Bits<4>>,
    theirs: Overheard,
    ours: Overheard,
    accepted: DFF<Bit>,
    agreed_n: DFF<Bits<4>>,
}

impl Plogi {
    pub fn new(width: Width) -> Self {
        Self { arriving: width.into(), theirs: Overheard::new(width), ours: Overheard::new(width), ..Self::default() }
    }
}

impl Logic for Plogi {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, accepted, agreed_n);
        clock!(self, clock, theirs, ours);
        self.theirs.forget.next = !self.point_to_point.val();
        for i in 0..self.arriving.data.words() {
            self.theirs.word.next = self.arriving.data[i].val();
        }
        self.theirs.first.next = self.arriving.first.val();
        self.theirs.last.next = self.arriving.last.val();
        self.theirs.confirm.next = self.arriving.last.val() & self.arriving.good.val();
        self.theirs.asked.next = self.ours.asks.val();
        self.theirs.asked_ox_id.next = self.ours.ox_id.val();
        self.theirs.answered.next = self.ours.replied.val();

        self.ours.forget.next = !self.point_to_point.val();
        self.ours.word.next = self.leaving_word.val();
        self.ours.first.next = self.leaving_first.val();
        self.ours.last.next = self.leaving_last.val();
        self.ours.confirm.next = true;
        self.ours.asked.next = self.theirs.asks.val();
        self.ours.asked_ox_id.next = self.theirs.ox_id.val();
        self.ours.answered.next = self.theirs.replied.val();

        self.accepted.d.next = self.theirs.accepted.val() | self.ours.accepted.val();
        self.agreed_n.d.next = self.ours.bb_sc_n.val();
        if !self.theirs.bb_sc_n.val().any() | !self.ours.bb_sc_n.val().any() {
            self.agreed_n.d.next = 0.into();
        } else if self.theirs.bb_sc_n.val() > self.ours.bb_sc_n.val() {
            self.agreed_n.d.next = self.theirs.bb_sc_n.val();
        }
        self.settled.next = self.accepted.q.val();
        self.bb_sc_n.next = self.agreed_n.q.val();
    }
}
