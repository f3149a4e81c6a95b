//! The credit engine: event strobes in and out, and no data path.

mod checkpointer;
mod ledger;
mod rx_credit;
mod tx_credit;

use crate::prelude::*;

use crate::primitives::Const;
use rx_credit::RxCredit;
use tx_credit::TxCredit;

/// Buffer-to-buffer credit in both directions, with BB_SC recovery.
///
/// The engine says what may go on the wire next, and the caller says what did. Each `*_sent`
/// strobe counts only while its `*_allowed` or `*_due` is high, and those fall only after their
/// strobe or a reset. Obeying them keeps every checkpoint in its place in the stream.
///
/// Latency: 4 cycles from `rrdy_received` to `frame_allowed`, and 2 from `buffer_freed` to
/// `rrdy_due`. A frame may go every 4 cycles, and an R_RDY every 2.
///
/// Reset is the link reset: it loads the three settings, restores full credit, cancels owed R_RDYs
/// and zeroes the checkpoint counters.
///
/// The caller must strobe at most one `*_received` per cycle, in wire order, and answer each
/// `frame_received` with one later `buffer_freed` or `frame_dropped`.
///
/// This block is also right when printed by rust-hdl's own `generate_verilog`.
#[derive(LogicBlock, Default)]
#[role(Engine)]
pub struct CreditEngine {
    /// Every pin is synchronous to its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// The peer's receive credits. Read during reset.
    pub tx_credits: Signal<In, Bits<16>>,
    /// The credits that we advertise. Read during reset.
    pub rx_credits: Signal<In, Bits<16>>,
    /// A checkpoint follows every 2^N frames or R_RDYs; 0 turns recovery off. Read during reset.
    pub bb_sc_n: Signal<In, Bits<4>>,

    /// A frame may start.
    pub frame_allowed: Signal<Out, Bit>,
    /// Strobe: an SOF went out.
    pub frame_sent: Signal<In, Bit>,
    /// An R_RDY is owed.
    pub rrdy_due: Signal<Out, Bit>,
    /// Strobe: it went out.
    pub rrdy_sent: Signal<In, Bit>,
    /// A BB_SCs must go before the next frame.
    pub bb_scs_due: Signal<Out, Bit>,
    /// Strobe: it went out.
    pub bb_scs_sent: Signal<In, Bit>,
    /// A BB_SCr must go before the next R_RDY.
    pub bb_scr_due: Signal<Out, Bit>,
    /// Strobe: it went out.
    pub bb_scr_sent: Signal<In, Bit>,

    /// Strobe: an SOF arrived.
    pub frame_received: Signal<In, Bit>,
    /// Strobe: an R_RDY arrived.
    pub rrdy_received: Signal<In, Bit>,
    /// Strobe: a BB_SCs arrived.
    pub bb_scs_received: Signal<In, Bit>,
    /// Strobe: a BB_SCr arrived.
    pub bb_scr_received: Signal<In, Bit>,
    /// Strobe: a frame left its buffer, which earns an R_RDY.
    pub buffer_freed: Signal<In, Bit>,
    /// Strobe: a frame was thrown away, which earns one too. May coincide with `buffer_freed`.
    pub frame_dropped: Signal<In, Bit>,

    /// The peer's credits less the frames not yet answered. Lags the strobes by 4 cycles.
    pub tx_credit_remaining: Signal<Out, Bits<16>>,
    /// High while that is zero.
    pub tx_credit_exhausted: Signal<Out, Bit>,
    /// Our credits less the frames whose R_RDY has not left, or zero if overrun. Lags by 4 cycles.
    pub rx_credit_remaining: Signal<Out, Bits<16>>,
    /// Strobe: a frame took `tx_credit_remaining` to zero.
    pub tx_reached_zero: Signal<Out, Bit>,
    /// Strobe: a frame took `rx_credit_remaining` to zero.
    pub rx_reached_zero: Signal<Out, Bit>,
    /// Strobe: an R_RDY came with no frame outstanding, and was ignored.
    pub surplus_rrdy: Signal<Out, Bit>,
    /// Strobe: a BB_SCr claimed more than was outstanding, and was ignored.
    pub false_bb_scr: Signal<Out, Bit>,
    /// Strobe: a BB_SCs claimed more than the peer can have sent, and was ignored.
    pub false_bb_scs: Signal<Out, Bit>,
    /// Strobe: a BB_SCr found R_RDYs lost.
    pub bb_scr_action: Signal<Out, Bit>,
    /// The credits that it put back; zero in other cycles.
    pub bb_scr_credits_restored: Signal<Out, Bits<15>>,
    /// Strobe: a BB_SCs found frames lost.
    pub bb_scs_action: Signal<Out, Bit>,
    /// The R_RDYs now owed for them; zero in other cycles.
    pub bb_scs_credits_resent: Signal<Out, Bits<15>>,

    tx: TxCredit,
    rx: RxCredit,
    period_mask: DFF<Bits<15>>,
    all_ones: Const<15, 0x7FFF>,
}

impl Logic for CreditEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, period_mask);
        clock!(self, clock, tx, rx);
        if self.reset.val() {
            self.period_mask.d.next = !(self.all_ones.val() << bit_cast::<15, 4>(self.bb_sc_n.val()));
        }

        self.tx.reset.next = self.reset.val();
        self.tx.credits.next = self.tx_credits.val();
        self.tx.period_mask.next = self.period_mask.q.val();
        self.tx.frame_sent.next = self.frame_sent.val();
        self.tx.bb_scs_sent.next = self.bb_scs_sent.val();
        self.tx.rrdy_received.next = self.rrdy_received.val();
        self.tx.bb_scr_received.next = self.bb_scr_received.val();
        self.frame_allowed.next = self.tx.frame_allowed.val();
        self.bb_scs_due.next = self.tx.bb_scs_due.val();
        self.tx_credit_remaining.next = self.tx.remaining.val();
        self.tx_credit_exhausted.next = self.tx.exhausted.val();
        self.tx_reached_zero.next = self.tx.reached_zero.val();
        self.surplus_rrdy.next = self.tx.surplus_rrdy.val();
        self.false_bb_scr.next = self.tx.false_checkpoint.val();
        self.bb_scr_action.next = self.tx.recovered.val();
        self.bb_scr_credits_restored.next = self.tx.recovered_count.val();

        self.rx.reset.next = self.reset.val();
        self.rx.credits.next = self.rx_credits.val();
        self.rx.period_mask.next = self.period_mask.q.val();
        self.rx.frame_received.next = self.frame_received.val();
        self.rx.bb_scs_received.next = self.bb_scs_received.val();
        self.rx.buffer_freed.next = self.buffer_freed.val();
        self.rx.frame_dropped.next = self.frame_dropped.val();
        self.rx.rrdy_sent.next = self.rrdy_sent.val();
        self.rx.bb_scr_sent.next = self.bb_scr_sent.val();
        self.rrdy_due.next = self.rx.rrdy_due.val();
        self.bb_scr_due.next = self.rx.bb_scr_due.val();
        self.rx_credit_remaining.next = self.rx.remaining.val();
        self.rx_reached_zero.next = self.rx.reached_zero.val();
        self.false_bb_scs.next = self.rx.false_checkpoint.val();
        self.bb_scs_action.next = self.rx.recovered.val();
        self.bb_scs_credits_resent.next = self.rx.recovered_count.val();
    }
}
