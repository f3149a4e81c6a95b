use crate::prelude::*;

use super::GuestEngine;
use crate::primitives::{Fifo, constant};

/// Stands between a guest engine, which may take `latency` cycles to answer, and a scheduler that looks again after three.
///
/// It takes R_RDYs and checkpoints from the guest at the guest's pace, while frames fill the line, and hands
/// them on at the scheduler's. A frame waits until the guest has had time to count the last.
/// Latency: 1 cycle. While `running` is low it offers nothing and forgets everything.
#[derive(LogicBlock, Default)]
pub(super) struct HoldOff {
    pub clock: Signal<In, Clock>,
    pub running: Signal<In, Bit>,
    /// From bit 0 up: a frame, an R_RDY, a BB_SCs and a BB_SCr. Likewise the next three.
    pub guest_offers: Signal<In, Bits<4>>,
    pub guest_sent: Signal<Out, Bits<4>>,
    pub offers: Signal<Out, Bits<4>>,
    pub sent: Signal<In, Bits<4>>,
    latency: Constant<Bits<8>>,
    /// The cycles between two of the guest's strobes.
    gap: Constant<Bits<8>>,
    /// A one for each BB_SCr, and a zero for each R_RDY.
    returns: Fifo<6, 1>,
    tx_wait: DFF<Bits<8>>,
    rx_wait: DFF<Bits<8>>,
    pause: DFF<Bits<8>>,
    strobes: DFF<Bits<4>>,
    frame_untold: DFF<Bit>,
    bb_scs_taken: DFF<Bit>,
    allowed: DFF<Bit>,
    frame_to_tell: Signal<Local, Bit>,
    tx_settled: Signal<Local, Bit>,
    rx_settled: Signal<Local, Bit>,
    choice: Signal<Local, Bits<4>>,
}

impl HoldOff {
    pub fn new(guest: GuestEngine) -> Self {
        Self {
            latency: constant(guest.latency.into()),
            gap: constant(guest.gap()),
            returns: Fifo::small(),
            ..Self::default()
        }
    }
}

impl Logic for HoldOff {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, tx_wait, rx_wait, pause, strobes, frame_untold, bb_scs_taken, allowed);
        clock!(self, clock, returns);
        self.frame_to_tell.next = self.frame_untold.q.val() | self.sent.val().get_bit(0);
        self.tx_settled.next = !self.tx_wait.q.val().any() & !self.frame_to_tell.val() & !self.bb_scs_taken.q.val();
        self.rx_settled.next = !self.rx_wait.q.val().any() & !self.returns.level.val().all();

        self.choice.next = 0.into();
        if self.running.val() & !self.pause.q.val().any() {
            if self.rx_settled.val() & self.guest_offers.val().get_bit(3) {
                self.choice.next = 8.into();
            } else if self.tx_settled.val() & self.guest_offers.val().get_bit(2) {
                self.choice.next = 4.into();
            } else if self.frame_to_tell.val() {
                self.choice.next = 1.into();
            } else if self.rx_settled.val() & self.guest_offers.val().get_bit(1) & (self.returns.level.val() < 48) {
                self.choice.next = 2.into();
            }
        }
        self.strobes.d.next = self.choice.val();
        if self.choice.val().any() {
            self.pause.d.next = self.gap.val();
        } else if self.pause.q.val().any() {
            self.pause.d.next = self.pause.q.val() - 1;
        }

        if self.choice.val().get_bit(0) | self.choice.val().get_bit(2) {
            self.tx_wait.d.next = self.latency.val();
        } else if self.tx_wait.q.val().any() {
            self.tx_wait.d.next = self.tx_wait.q.val() - 1;
        }
        self.frame_untold.d.next = self.frame_to_tell.val() & !self.choice.val().get_bit(0);
        self.bb_scs_taken.d.next =
            self.choice.val().get_bit(2) | (self.bb_scs_taken.q.val() & !self.sent.val().get_bit(2));
        self.allowed.d.next =
            self.tx_settled.val() & self.guest_offers.val().get_bit(0) & !self.guest_offers.val().get_bit(2);

        self.returns.reset.next = !self.running.val();
        self.returns.push.next = self.choice.val().get_bit(1) | self.choice.val().get_bit(3);
        self.returns.newest.next = self.choice.val().get_bits::<1>(3);
        self.returns.pop.next = (self.sent.val().get_bit(1) | self.sent.val().get_bit(3)) & self.returns.any.val();
        if self.returns.push.val() {
            self.rx_wait.d.next = self.latency.val();
        } else if self.rx_wait.q.val().any() {
            self.rx_wait.d.next = self.rx_wait.q.val() - 1;
        }

        if !self.running.val() {
            self.tx_wait.d.next = 0.into();
            self.rx_wait.d.next = 0.into();
            self.frame_untold.d.next = false;
            self.bb_scs_taken.d.next = false;
            self.allowed.d.next = false;
        }

        self.guest_sent.next = self.strobes.q.val();
        self.offers.next = bit_cast::<4, 1>(self.allowed.q.val().into())
            | (bit_cast::<4, 1>((self.returns.any.val() & !self.returns.oldest.val().any()).into()) << 1)
            | (bit_cast::<4, 1>(self.bb_scs_taken.q.val().into()) << 2)
            | (bit_cast::<4, 1>((self.returns.any.val() & self.returns.oldest.val().any()).into()) << 3);
    }
}
