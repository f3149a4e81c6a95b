//! Class 2 end-to-end credit, between a port and its user. A build option.

mod acknowledger;
mod credit_for_acks;
mod destination;
mod lookahead;
mod wide_headers;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{BusTarget, StreamIn, StreamOut};
use crate::registers::end_to_end::{DESTINATIONS, EndToEndRegisters};
use acknowledger::Acknowledger;
pub(crate) use credit_for_acks::CreditForAcks;
use destination::Destination;
use lookahead::Lookahead;

/// Lets a class 2 data frame go only while its destination has credit, and returns credit with ACK_1.
///
/// A frame that the user has read, unflagged, earns an ACK_1. ACKs go before the user's next frame,
/// even one that waits, and those that arrive never reach the user. Other classes pass untouched.
/// Latency: 3 cycles out and 2 in. Reset forgets every count.
#[derive(LogicBlock, Default)]
pub(crate) struct EndToEnd {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    /// Strobe: zero the counts of ACKs.
    pub clear: Signal<In, Bit>,
    pub bus: BusTarget,
    pub traffic_class_2: Signal<Out, Bit>,
    pub from_user: StreamIn,
    pub to_port: StreamOut,
    pub from_port: StreamIn,
    pub to_user: StreamOut,
    /// Inside a port, one pin. It forgets the counts and the settings, and lets the packets under way end.
    pub restart: Vec<Signal<In, Bit>>,
    /// Inside a port, one pin. Strobe: an ACK has been taken to its end.
    pub swallowed: Vec<Signal<Out, Bit>>,
    wide: Wide,
    registers: EndToEndRegisters,
    outgoing: Lookahead,
    incoming: Lookahead,
    acknowledger: Acknowledger,
    destinations: [Destination; DESTINATIONS],
    sending_user: DFF<Bit>,
    sending_ack: DFF<Bit>,
    place: DFF<Bits<3>>,
    receiving_data: DFF<Bit>,
    receiving_ack: DFF<Bit>,
    sender: DFF<Bits<24>>,
    acknowledged: DFF<Bit>,
    acks_in: DFF<Bits<32>>,
    acks_out: DFF<Bits<32>>,
    lost_now: DFF<Bits<11>>,
    timeouts: DFF<Bits<32>>,
    #[role(Time)]
    waited: DFF<Bits<32>>,
    known: Signal<Local, Bit>,
    unplaced: Signal<Local, Bit>,
    may_go: Signal<Local, Bit>,
    asks: Signal<Local, Bit>,
    spends: Signal<Local, Bit>,
    swallows: Signal<Local, Bit>,
    beat: Signal<Local, Bit>,
    ends_well: Signal<Local, Bit>,
    lost: Signal<Local, Bits<11>>,
    outstanding: Signal<Local, Bits<11>>,
}

impl EndToEnd {
    /// With the pins that a port needs.
    pub fn for_port(width: Width) -> Self {
        Self { restart: vec![Signal::default()], swallowed: vec![Signal::default()], ..Self::new(width) }
    }

    pub fn new(width: Width) -> Self {
        Self {
            from_user: width.into(),
            to_port: width.into(),
            from_port: width.into(),
            to_user: width.into(),
            wide: width.into(),
            outgoing: Lookahead::new(width),
            incoming: Lookahead::new(width),
            acknowledger: Acknowledger::new(width),
            ..Self::default()
        }
    }
}

impl Logic for EndToEnd {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sending_user, sending_ack, place, receiving_data, receiving_ack, sender, acknowledged);
        dff_setup!(self, clock, acks_in, acks_out, lost_now, timeouts, waited);
        clock!(self, clock, registers, outgoing, incoming, acknowledger);
        self.outgoing.reset.next = self.reset.val();
        self.incoming.reset.next = self.reset.val();
        self.acknowledger.reset.next = self.reset.val();
        StreamIn::link(&mut self.from_user, &mut self.outgoing.source);
        StreamIn::link(&mut self.from_port, &mut self.incoming.source);

        // A frame is charged to its destination's entry, or else to the first free one.
        self.known.next = false;
        self.may_go.next = false;
        self.lost.next = 0.into();
        self.outstanding.next = 0.into();
        for i in 0..DESTINATIONS {
            self.known.next = self.known.val() | self.destinations[i].matched.val();
            self.lost.next = self.lost.val() + self.destinations[i].lost.val();
            self.outstanding.next = self.outstanding.val() + self.destinations[i].outstanding.val();
        }
        for i in 0..DESTINATIONS {
            if (self.destinations[i].matched.val() & self.destinations[i].has_credit.val())
                | (self.destinations[i].free.val() & !self.known.val() & self.registers.ee_credits.val().any())
            {
                self.may_go.next = true;
            }
        }
        self.asks.next = self.outgoing.first.val()
            & !self.sending_user.q.val()
            & !self.sending_ack.q.val()
            & !self.acknowledger.stream.tvalid.val();
        self.spends.next = self.asks.val() & self.outgoing.is_data.val() & self.may_go.val();
        self.unplaced.next = !self.known.val();
        for i in 0..DESTINATIONS {
            self.destinations[i].clock.next = self.clock.val();
            self.destinations[i].reset.next = self.reset.val();
            self.destinations[i].tick.next = self.tick.val();
            self.destinations[i].timeout.next = self.registers.ack_timeout.val();
            self.destinations[i].credits.next = self.registers.ee_credits.val();
            self.destinations[i].outgoing.next = self.outgoing.destination.val();
            self.destinations[i].acknowledged.next = self.acknowledged.q.val();
            self.destinations[i].acknowledger.next = self.sender.q.val();
            self.destinations[i].spend.next = self.spends.val()
                & (self.destinations[i].matched.val() | (self.destinations[i].free.val() & self.unplaced.val()));
            self.unplaced.next = self.unplaced.val() & !self.destinations[i].free.val();
        }

        // Frames out.
        self.to_port.tvalid.next = self.sending_user.q.val() & self.outgoing.stream.tvalid.val();
        self.to_port.tdata.next = self.outgoing.stream.tdata.val();
        if self.wide.val() {
            self.to_port.tdata[1].next = self.outgoing.stream.tdata[1].val();
            self.to_port.tkeep[0].next = self.outgoing.stream.tkeep[0].val();
            self.to_port.tkeep[1].next = self.outgoing.stream.tkeep[1].val();
        }
        self.to_port.tlast.next = self.outgoing.stream.tlast.val();
        self.to_port.tuser.next = self.outgoing.stream.tuser.val();
        self.outgoing.stream.tready.next = self.sending_user.q.val() & self.to_port.tready.val();
        self.acknowledger.stream.tready.next = false;
        if self.sending_ack.q.val() {
            StreamOut::link(&mut self.to_port, &mut self.acknowledger.stream);
        }
        if self.to_port.tvalid.val() & self.to_port.tready.val() & self.to_port.tlast.val() {
            self.sending_user.d.next = false;
            self.sending_ack.d.next = false;
            self.acks_out.d.next = self.acks_out.q.val() + self.sending_ack.q.val();
        } else if self.asks.val() {
            self.sending_user.d.next = self.may_go.val() | !self.outgoing.is_data.val();
            self.waited.d.next =
                self.waited.q.val() + (self.tick.val() & !self.may_go.val() & self.outgoing.is_data.val());
        } else if !self.sending_user.q.val() & self.acknowledger.stream.tvalid.val() {
            self.sending_ack.d.next = true;
        }

        // Frames in.
        self.swallows.next = self.receiving_ack.q.val();
        if self.incoming.first.val() {
            self.swallows.next = self.incoming.is_ack.val();
            self.receiving_ack.d.next = self.incoming.is_ack.val();
            self.receiving_data.d.next = self.incoming.is_data.val();
        }
        StreamOut::link(&mut self.to_user, &mut self.incoming.stream);
        if self.swallows.val() {
            self.to_user.tvalid.next = false;
            self.incoming.stream.tready.next = true;
        }
        self.beat.next = self.incoming.stream.tvalid.val() & (self.swallows.val() | self.to_user.tready.val());
        self.ends_well.next = self.beat.val() & self.incoming.stream.tlast.val() & !self.incoming.stream.tuser.val();
        if self.beat.val() {
            self.place.d.next = self.place.q.val() + !self.place.q.val().all();
            if self.incoming.stream.tlast.val() {
                self.place.d.next = 0.into();
            }
            if self.wide.val() {
                if self.place.q.val() == 1 {
                    self.sender.d.next = self.incoming.stream.tdata.val().get_bits::<24>(8);
                }
            } else if self.place.q.val() == 2 {
                self.sender.d.next = self.incoming.stream.tdata.val().get_bits::<24>(8);
            }
        }
        self.acknowledged.d.next = self.ends_well.val() & self.receiving_ack.q.val();
        self.acknowledger.beat.next = self.beat.val();
        self.acknowledger.place.next = self.place.q.val();
        self.acknowledger.word.next = self.incoming.stream.tdata.val();
        if self.wide.val() {
            self.acknowledger.word[1].next = self.incoming.stream.tdata[1].val();
        }
        self.acknowledger.earned.next = self.ends_well.val() & self.receiving_data.q.val();

        self.acks_in.d.next = self.acks_in.q.val() + self.acknowledged.q.val();
        self.lost_now.d.next = self.lost.val();
        self.timeouts.d.next = self.timeouts.q.val() + bit_cast::<32, 11>(self.lost_now.q.val());
        if self.reset.val() | self.clear.val() {
            self.acks_in.d.next = 0.into();
            self.acks_out.d.next = 0.into();
            self.timeouts.d.next = 0.into();
            self.waited.d.next = 0.into();
        }
        if self.reset.val() {
            self.sending_user.d.next = false;
            self.sending_ack.d.next = false;
            self.place.d.next = 0.into();
        }

        self.registers.reset.next = self.reset.val();
        for i in 0..self.restart.len() {
            self.registers.reset.next = self.restart[i].val();
            for j in 0..DESTINATIONS {
                self.destinations[j].reset.next = self.restart[i].val();
            }
            self.swallowed[i].next = self.beat.val() & self.incoming.stream.tlast.val() & self.swallows.val();
        }
        BusTarget::link(&mut self.bus, &mut self.registers.bus);
        self.traffic_class_2.next = self.registers.traffic_class_2.val().any();
        self.registers.ee_outstanding.next = self.outstanding.val();
        self.registers.acks_in.next = self.acks_in.q.val();
        self.registers.acks_out.next = self.acks_out.q.val();
        self.registers.ack_timeouts.next = self.timeouts.q.val();
        self.registers.ee_wait_ticks.next = self.waited.q.val();
    }
}
