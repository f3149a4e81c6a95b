//! Class 2 end-to-end credit, between a port and its user. A build option.

mod acknowledger;
mod credit_for_acks;
mod destination;
mod header;
mod incoming;
mod outgoing;
mod table;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{BusTarget, StreamIn, StreamOut};
use crate::port::TornPacket;
use crate::registers::end_to_end::EndToEndRegisters;
pub(crate) use credit_for_acks::CreditForAcks;
use incoming::Incoming;
use outgoing::Outgoing;
use table::Table;

/// Lets a class 2 data frame go only while its destination has credit, and returns credit with ACK_1.
///
/// A frame that the user reads, unflagged, earns an ACK_1. An ACK goes before the user's next frame,
/// even one that waits, and those that arrive never reach the user. Other classes pass untouched.
/// Latency: 9 cycles out, 8 at 64 bits, and 2 in. Reset forgets every count, and what is yet to be sent.
#[derive(LogicBlock, Default)]
pub(crate) struct EndToEnd {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// With `reset`: the user's streams run on, so the packets under way on them must be seen to their ends.
    pub warm: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    /// Strobe: zero the counts of ACKs.
    pub clear: Signal<In, Bit>,
    pub bus: BusTarget,
    pub traffic_class_2: Signal<Out, Bit>,
    pub from_user: StreamIn,
    pub to_port: StreamOut,
    pub from_port: StreamIn,
    pub to_user: StreamOut,
    /// Strobe: an ACK has been taken to its end.
    pub swallowed: Signal<Out, Bit>,
    registers: EndToEndRegisters,
    guard: TornPacket,
    outgoing: Outgoing,
    incoming: Incoming,
    table: Table,
    /// Copies of their own, since each has far to go.
    resetting: DFF<Bit>,
    clearing: DFF<Bit>,
    ticked: DFF<Bit>,
    acks_in: DFF<Bits<32>>,
    acks_out: DFF<Bits<32>>,
    timeouts: DFF<Bits<32>>,
    #[role(Time)]
    waited: DFF<Bits<32>>,
}

impl EndToEnd {
    pub fn new(width: Width) -> Self {
        Self {
            from_user: width.into(),
            to_port: width.into(),
            from_port: width.into(),
            to_user: width.into(),
            guard: TornPacket::new(width),
            outgoing: width.into(),
            incoming: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for EndToEnd {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, resetting, clearing, ticked, acks_in, acks_out, timeouts, waited);
        clock!(self, clock, registers, guard, outgoing, incoming, table);
        self.resetting.d.next = self.reset.val();
        self.clearing.d.next = self.reset.val() | self.clear.val();
        self.ticked.d.next = self.tick.val();

        self.guard.reset.next = self.reset.val();
        self.guard.warm.next = self.warm.val();
        self.outgoing.reset.next = self.reset.val();
        self.incoming.reset.next = self.reset.val();
        self.incoming.warm.next = self.warm.val();
        StreamIn::link(&mut self.from_user, &mut self.guard.source);
        StreamOut::join(&mut self.guard.stream, &mut self.outgoing.user);
        StreamOut::link(&mut self.to_port, &mut self.outgoing.stream);
        StreamIn::link(&mut self.from_port, &mut self.incoming.source);
        StreamOut::join(&mut self.incoming.acks, &mut self.outgoing.acks);
        StreamOut::link(&mut self.to_user, &mut self.incoming.user);
        self.swallowed.next = self.incoming.swallowed.val();

        self.table.reset.next = self.resetting.q.val();
        self.table.tick.next = self.ticked.q.val();
        self.table.timeout.next = self.registers.ack_timeout.val();
        self.table.credits.next = self.registers.ee_credits.val();
        self.table.ask.next = self.outgoing.ask.val();
        self.table.costs_credit.next = self.outgoing.costs_credit.val();
        self.table.destination.next = self.outgoing.destination.val();
        self.outgoing.granted.next = self.table.granted.val();
        self.table.acknowledged.next = self.incoming.acknowledged.val();
        self.table.acknowledger.next = self.incoming.acknowledger.val();

        if self.incoming.acknowledged.val() {
            self.acks_in.d.next = self.acks_in.q.val() + 1;
        }
        self.acks_out.d.next = self.acks_out.q.val() + self.outgoing.ack_sent.val();
        self.timeouts.d.next = self.timeouts.q.val() + bit_cast::<32, 11>(self.table.lost.val());
        if self.ticked.q.val() & self.table.waiting.val() {
            self.waited.d.next = self.waited.q.val() + 1;
        }
        if self.clearing.q.val() {
            self.acks_in.d.next = 0.into();
            self.acks_out.d.next = 0.into();
            self.timeouts.d.next = 0.into();
            self.waited.d.next = 0.into();
        }

        self.registers.reset.next = self.reset.val();
        BusTarget::link(&mut self.bus, &mut self.registers.bus);
        self.traffic_class_2.next = self.registers.traffic_class_2.val().any();
        self.registers.ee_outstanding.next = self.table.outstanding.val();
        self.registers.acks_in.next = self.acks_in.q.val();
        self.registers.acks_out.next = self.acks_out.q.val();
        self.registers.ack_timeouts.next = self.timeouts.q.val();
        self.registers.ee_wait_ticks.next = self.waited.q.val();
    }
}
