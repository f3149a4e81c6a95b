use crate::prelude::*;

use crate::port::bundles::{Balance, BalanceIn};

/// Adds a lane to the balance of the others: the least credit, and all the buffers in use. What it says of
/// waits and of the accept is the lane's alone.
///
/// Latency: 1 cycle, and 1 more where another lane comes to have least. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Summary {
    pub clock: Signal<In, Clock>,
    pub lane: BalanceIn,
    pub others: BalanceIn,
    pub all: Balance,
    others_have_less_tx: DFF<Bit>,
    others_have_less_rx: DFF<Bit>,
    tx: DFF<Bits<16>>,
    rx: DFF<Bits<16>>,
    used: DFF<Bits<16>>,
    lost: DFF<Bit>,
}

impl Logic for Summary {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, others_have_less_tx, others_have_less_rx, tx, rx, used, lost);
        self.others_have_less_tx.d.next = (bit_cast::<17, 16>(self.others.tx_remaining.val())
            - bit_cast::<17, 16>(self.lane.tx_remaining.val()))
        .get_bit(16);
        self.others_have_less_rx.d.next = (bit_cast::<17, 16>(self.others.rx_remaining.val())
            - bit_cast::<17, 16>(self.lane.rx_remaining.val()))
        .get_bit(16);
        self.tx.d.next = self.lane.tx_remaining.val();
        if self.others_have_less_tx.q.val() {
            self.tx.d.next = self.others.tx_remaining.val();
        }
        self.rx.d.next = self.lane.rx_remaining.val();
        if self.others_have_less_rx.q.val() {
            self.rx.d.next = self.others.rx_remaining.val();
        }
        self.used.d.next = self.lane.buffers_used.val() + self.others.buffers_used.val();
        self.lost.d.next = self.lane.credit_lost.val() | self.others.credit_lost.val();

        self.all.empty.next = self.lane.empty.val() & self.others.empty.val();
        self.all.waiting.next = self.lane.waiting.val();
        self.all.accept_unanswered.next = self.lane.accept_unanswered.val();
        self.all.longest_spell.next = self.lane.longest_spell.val();
        self.all.credit_lost.next = self.lost.q.val();
        self.all.tx_remaining.next = self.tx.q.val();
        self.all.rx_remaining.next = self.rx.q.val();
        self.all.buffers_used.next = self.used.q.val();
    }
}
