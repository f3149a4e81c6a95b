//! The port's counters.

mod bank;
mod sweep;

use crate::prelude::*;

use super::bundles::{FlowEventsIn, FramingEventsIn, LinkEventsIn};
use crate::Width;
use crate::interfaces::CounterAccess;
use bank::CounterBank;
pub(crate) use bank::{Events, counter_bank};
pub(crate) use sweep::Sweep;

/// Counts what the other three parts report.
///
/// Latency: a snapshot or a clear takes effect within 262 cycles. Reset clears.
#[derive(LogicBlock, Default)]
pub(super) struct Stats {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub framing: FramingEventsIn,
    pub link: LinkEventsIn,
    pub flow: FlowEventsIn,
    pub access: CounterAccess,
    /// Strobe: a clear is taking effect.
    pub cleared: Signal<Out, Bit>,
    wide: Wide,
    bank: CounterBank,
}

impl Stats {
    pub fn new(width: Width) -> Self {
        Self { framing: width.into(), wide: width.into(), bank: width.into(), ..Self::default() }
    }
}

impl Logic for Stats {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, bank);
        self.bank.reset.next = self.reset.val();
        CounterAccess::link(&mut self.access, &mut self.bank.access);
        self.cleared.next = self.bank.cleared.val();
        self.bank.events.elapsed_ticks.next = self.tick.val().into();
        self.bank.events.elapsed_cycles.next = 1.into();

        FramingEventsIn::join(&mut self.framing, &mut self.bank.events);
        self.bank.events.bytes_in.next = bit_cast::<4, 1>(self.framing.words_in.val().into()) << 2;
        self.bank.events.bytes_out.next = bit_cast::<4, 1>(self.framing.words_out.val().into()) << 2;
        self.bank.events.invalid_words.next = bit_cast::<2, 1>(self.framing.invalid_words.val().into());
        if self.wide.val() {
            self.bank.events.elapsed_cycles.next = 2.into();
            if self.framing.words_in[1].val() {
                self.bank.events.bytes_in.next = 8.into();
            }
            if self.framing.words_out[1].val() {
                self.bank.events.bytes_out.next = 8.into();
            }
            self.bank.events.invalid_words.next =
                bit_cast::<2, 1>(self.framing.invalid_words[0].val().into()) + self.framing.invalid_words[1].val();
        }

        FlowEventsIn::join(&mut self.flow, &mut self.bank.events);
        self.bank.events.credit_excess.next = bit_cast::<2, 1>(self.flow.false_bb_scs.val().into())
            + (self.flow.surplus_rrdy.val() | self.flow.false_bb_scr.val());

        LinkEventsIn::join(&mut self.link, &mut self.bank.events);
        self.bank.events.nos_in.next = self.link.sequences_in.val().get_bits::<1>(0);
        self.bank.events.ols_in.next = self.link.sequences_in.val().get_bits::<1>(1);
        self.bank.events.lr_in.next = self.link.sequences_in.val().get_bits::<1>(2);
        self.bank.events.lrr_in.next = self.link.sequences_in.val().get_bits::<1>(3);
        self.bank.events.nos_out.next = self.link.sequences_out.val().get_bits::<1>(0);
        self.bank.events.ols_out.next = self.link.sequences_out.val().get_bits::<1>(1);
        self.bank.events.lr_out.next = self.link.sequences_out.val().get_bits::<1>(2);
        self.bank.events.lrr_out.next = self.link.sequences_out.val().get_bits::<1>(3);
    }
}
