use crate::prelude::*;

/// Keeps from the engine a checkpoint that would make credit out of a surplus.
///
/// The engine counts modulo 2^N, so it reads one word too many as 2^N - 1 too few. Up to 2^N words since the last
/// checkpoint can only mean a loss, and are believed. More mean a surplus, unless a checkpoint was lost as well. That is
/// believed only if the line showed a damaged word for it, and one for each of at most 127 words claimed.
///
/// The engine's count runs on through a refusal, and so does this one. Strobes may come every cycle, but not together.
/// Latency: none, and 3 cycles to `refused`, as in the engine. `restart` begins afresh.
#[derive(LogicBlock, Default)]
pub(super) struct CheckpointGuard {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    /// 2^N - 1.
    pub period_mask: Signal<In, Bits<15>>,
    /// Strobe: one of the words that the checkpoint counts.
    pub arrival: Signal<In, Bit>,
    pub checkpoint: Signal<In, Bit>,
    /// Strobe: a word could not be read. It counts for a checkpoint that comes 2 cycles later or more.
    pub damaged: Signal<In, Bit>,
    pub believed: Signal<Out, Bit>,
    pub refused: Signal<Out, Bit>,
    /// The next arrival completes a period.
    pub one_short: Signal<Out, Bit>,
    /// Counts down from the last checkpoint that was believed, so that its low N bits are the claim.
    due: DFF<Bits<15>>,
    begun: DFF<Bit>,
    /// The arrivals make whole periods, so a checkpoint would claim nothing.
    whole: DFF<Bit>,
    overfull: DFF<Bit>,
    /// Damaged words since the last checkpoint, up to 128.
    damage: DFF<Bits<8>>,
    /// They outnumber the claim.
    explained: DFF<Bit>,
    refusals: DFF<Bits<3>>,
    opens_period: Signal<Local, Bit>,
    unfounded: Signal<Local, Bit>,
    inverted_claim: Signal<Local, Bits<15>>,
}

impl Logic for CheckpointGuard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, due, begun, whole, overfull, damage, explained, refusals);
        self.inverted_claim.next = !(self.due.q.val() & self.period_mask.val());
        self.one_short.next = !((self.due.q.val() ^ 1) & self.period_mask.val()).any();
        self.opens_period.next = self.arrival.val() & self.whole.q.val();
        if self.arrival.val() {
            self.due.d.next = self.due.q.val() - 1;
            self.begun.d.next = true;
            self.whole.d.next = self.one_short.val();
        }
        self.overfull.d.next = self.overfull.q.val() | (self.opens_period.val() & self.begun.q.val());

        if self.checkpoint.val() | self.restart.val() {
            self.damage.d.next = bit_cast::<8, 1>((self.damaged.val() & !self.restart.val()).into());
        } else if self.damaged.val() & !self.damage.q.val().get_bit(7) {
            self.damage.d.next = self.damage.q.val() + 1;
        }
        // Against the claim as this cycle's arrival leaves it: one less, or 2^N - 1 if it opens a period.
        self.explained.d.next = self.inverted_claim.val().get_bits::<8>(7).all()
            & (bit_cast::<8, 7>(self.inverted_claim.val().get_bits::<7>(0)) + self.damage.q.val() + self.arrival.val())
                .get_bit(7);
        if self.opens_period.val() {
            self.explained.d.next = (self.damage.q.val() & !self.period_mask.val().get_bits::<8>(0)).any();
        }

        self.unfounded.next = self.overfull.q.val() & !self.whole.q.val() & !self.explained.q.val();
        self.believed.next = self.checkpoint.val() & !self.unfounded.val();
        self.refusals.d.next =
            (self.refusals.q.val() << 1).replace_bit(0, self.checkpoint.val() & self.unfounded.val());
        if self.believed.val() | self.restart.val() {
            self.due.d.next = 0.into();
            self.begun.d.next = false;
            self.whole.d.next = true;
            self.overfull.d.next = false;
        }
        self.refused.next = self.refusals.q.val().get_bit(2);
    }
}
