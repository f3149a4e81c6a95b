//! Credit per lane, returned by VC_RDY. A build option of the port.

mod arbiter;
mod lane;
mod tally;

use crate::prelude::*;

use crate::buffer::FrameIn;
use crate::interfaces::{LineTx, LineTxIn, StreamIn, StreamOut};
use crate::primitives::{Const, constant};
use crate::protocol::{R_RDY, vc_rdy};
use arbiter::Arbiter;
use lane::Lane;
use tally::Tally;

/// How many lanes a port is built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are numbers")]
#[non_exhaustive]
pub enum LaneCount {
    Two = 2,
    Three = 3,
    Four = 4,
}

impl LaneCount {
    /// As a number.
    pub fn get(self) -> usize {
        self as usize
    }
}

/// A further lane's streams.
#[derive(LogicInterface, Default)]
pub struct LaneStreams {
    /// Frames to send.
    pub s_axis: StreamIn,
    /// Frames received.
    pub m_axis: StreamOut,
}

/// What every lane is told.
#[derive(LogicInterface, Default)]
pub(super) struct LaneSettings {
    pub reset: Signal<In, Bit>,
    /// The link is active and logged in. Low resets the credit.
    pub active: Signal<In, Bit>,
    pub link_up: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub tx_credits: Signal<In, Bits<16>>,
    pub rx_credits: Signal<In, Bits<16>>,
    pub cut_through: Signal<In, Bit>,
    pub is_e_port: Signal<In, Bit>,
    pub credit_loss_timeout: Signal<In, Bits<24>>,
    pub congestion_drop_timeout: Signal<In, Bits<24>>,
    pub no_credit_drop_timeout: Signal<In, Bits<24>>,
}

/// What happened on any lane.
#[derive(LogicInterface, Default)]
pub(super) struct LaneEvents {
    pub tx_reached_zero: Signal<Out, Bit>,
    pub rx_reached_zero: Signal<Out, Bit>,
    pub surplus: Signal<Out, Bits<2>>,
    pub overrun: Signal<Out, Bit>,
    pub credit_loss: Signal<Out, Bit>,
    pub credit_lost: Signal<Out, Bit>,
    pub starved: Signal<Out, Bit>,
    pub occupied: Signal<Out, Bit>,
    pub delivered: Signal<Out, Bit>,
    pub discarded: Signal<Out, Bit>,
    /// The word that the decoder now calls invalid was a VC_RDY.
    pub understood: Signal<Out, Bit>,
}

/// Two to four lanes, each with its own streams, buffers and the login's full credit.
///
/// To the scheduler they look like one stream and one credit engine, whose R_RDYs become VC_RDYs on
/// the way out. A frame's lane is in the low two bits of its CS_CTL; one that we lack means lane 0.
/// Latency: 3 more cycles for a frame in, and 1 for a frame out or a VC_RDY in.
#[derive(LogicBlock)]
pub(super) struct Lanes {
    pub clock: Signal<In, Clock>,
    pub setting: LaneSettings,
    pub s_axis: StreamIn,
    pub m_axis: StreamOut,
    pub further: Vec<LaneStreams>,
    pub frame: FrameIn,
    /// The decoder's word, and whether it is an ordered set.
    pub word: Signal<In, Bits<32>>,
    pub word_is_set: Signal<In, Bit>,
    pub stream: StreamOut,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub discard: Signal<Out, Bit>,
    pub scheduler_discarded: Signal<In, Bit>,
    pub ready_due: Signal<Out, Bit>,
    pub ready_sent: Signal<In, Bit>,
    pub encoded: LineTxIn,
    pub line: LineTx,
    pub events: LaneEvents,
    /// Of the lane that has least.
    pub tx_remaining: Signal<Out, Bits<16>>,
    pub rx_remaining: Signal<Out, Bits<16>>,
    /// Of all lanes.
    pub used: Signal<Out, Bits<16>>,
    count: Constant<Bits<8>>,
    r_rdy: Const<32, { R_RDY as u64 }>,
    vc_rdy: Const<32, { vc_rdy(0) as u64 }>,
    lanes: Vec<Lane>,
    arbiter: Arbiter,
    deliveries: Tally,
    discards: Tally,
    /// A frame's words, and their `first`, `last` and `good`, wait here for its CS_CTL.
    data_1: DFF<Bits<32>>,
    data_2: DFF<Bits<32>>,
    data_3: DFF<Bits<32>>,
    first: DFF<Bits<3>>,
    last: DFF<Bits<3>>,
    good: DFF<Bits<3>>,
    arriving_lane: DFF<Bits<2>>,
    returned: DFF<Bit>,
    returned_lane: DFF<Bits<2>>,
    /// For each slot in the encoder: a bit for a VC_RDY, over its lane.
    leaving: DFF<Bits<12>>,
    flags: Signal<Local, Bits<8>>,
    due: Signal<Local, Bits<4>>,
    allowed: Signal<Local, Bits<4>>,
    stale: Signal<Local, Bits<4>>,
    delivered: Signal<Local, Bits<5>>,
    served: Signal<Local, Bits<2>>,
}

impl Lanes {
    pub fn new(count: usize, buffers: usize) -> Self {
        Self {
            clock: Signal::default(),
            setting: LaneSettings::default(),
            s_axis: StreamIn::default(),
            m_axis: StreamOut::default(),
            further: (1..count).map(|_| LaneStreams::default()).collect(),
            frame: FrameIn::default(),
            word: Signal::default(),
            word_is_set: Signal::default(),
            stream: StreamOut::default(),
            frame_allowed: Signal::default(),
            frame_sent: Signal::default(),
            discard: Signal::default(),
            scheduler_discarded: Signal::default(),
            ready_due: Signal::default(),
            ready_sent: Signal::default(),
            encoded: LineTxIn::default(),
            line: LineTx::default(),
            events: LaneEvents::default(),
            tx_remaining: Signal::default(),
            rx_remaining: Signal::default(),
            used: Signal::default(),
            count: constant(count),
            r_rdy: Const,
            vc_rdy: Const,
            lanes: (0..count).map(|_| Lane::new(buffers)).collect(),
            arbiter: Arbiter::new(count),
            deliveries: Tally::default(),
            discards: Tally::default(),
            data_1: DFF::default(),
            data_2: DFF::default(),
            data_3: DFF::default(),
            first: DFF::default(),
            last: DFF::default(),
            good: DFF::default(),
            arriving_lane: DFF::default(),
            returned: DFF::default(),
            returned_lane: DFF::default(),
            leaving: DFF::default(),
            flags: Signal::default(),
            due: Signal::default(),
            allowed: Signal::default(),
            stale: Signal::default(),
            delivered: Signal::default(),
            served: Signal::default(),
        }
    }
}

impl Logic for Lanes {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data_1, data_2, data_3, first, last, good);
        dff_setup!(self, clock, arriving_lane, returned, returned_lane, leaving);
        clock!(self, clock, arbiter, deliveries, discards);
        self.data_1.d.next = self.frame.data.val();
        self.data_2.d.next = self.data_1.q.val();
        self.data_3.d.next = self.data_2.q.val();
        self.first.d.next = (self.first.q.val() << 1).replace_bit(0, self.frame.first.val());
        self.last.d.next = (self.last.q.val() << 1).replace_bit(0, self.frame.last.val());
        self.good.d.next = (self.good.q.val() << 1).replace_bit(0, self.frame.good.val());
        self.arriving_lane.d.next = 0.into();
        if (self.frame.data.val().get_bits::<8>(0) & 3) < self.count.val() {
            self.arriving_lane.d.next = self.frame.data.val().get_bits::<2>(0);
        }
        self.returned.d.next = self.word_is_set.val()
            & (self.word.val().get_bits::<16>(0) == self.vc_rdy.val().get_bits::<16>(0))
            & (self.word.val().get_bits::<8>(16) == self.word.val().get_bits::<8>(24))
            & (self.word.val().get_bits::<8>(16) < self.count.val());
        self.returned_lane.d.next = self.word.val().get_bits::<2>(16);

        self.flags.next = 0.into();
        self.due.next = 0.into();
        self.allowed.next = 0.into();
        self.stale.next = 0.into();
        self.delivered.next = 0.into();
        self.served.next = 0.into();
        self.tx_remaining.next = self.lanes[0].tx_remaining.val();
        self.rx_remaining.next = self.lanes[0].rx_remaining.val();
        self.used.next = 0.into();
        for i in 0..self.lanes.len() {
            self.flags.next = self.flags.val() | self.lanes[i].flags.val();
            self.due.next = self.due.val().replace_bit(i, self.lanes[i].ready_due.val());
            self.allowed.next = self.allowed.val().replace_bit(i, self.lanes[i].frame_allowed.val());
            self.stale.next = self.stale.val().replace_bit(i, self.lanes[i].discard.val());
            self.delivered.next = self.delivered.val().replace_bit(i, self.lanes[i].delivered.val());
            self.used.next = self.used.val() + self.lanes[i].used.val();
            if self.lanes[i].ready_due.val() {
                self.served.next = i.to_bits();
            }
        }
        for i in 1..self.lanes.len() {
            if self.lanes[i].tx_remaining.val() < self.tx_remaining.val() {
                self.tx_remaining.next = self.lanes[i].tx_remaining.val();
            }
            if self.lanes[i].rx_remaining.val() < self.rx_remaining.val() {
                self.rx_remaining.next = self.lanes[i].rx_remaining.val();
            }
        }
        for i in 0..self.lanes.len() {
            self.lanes[i].clock.next = self.clock.val();
            LaneSettings::link(&mut self.setting, &mut self.lanes[i].setting);
            self.lanes[i].frame.data.next = self.data_3.q.val();
            self.lanes[i].frame.first.next = self.first.q.val().get_bit(2) & (self.arriving_lane.q.val().index() == i);
            self.lanes[i].frame.last.next = self.last.q.val().get_bit(2);
            self.lanes[i].frame.good.next = self.good.q.val().get_bit(2);
            self.lanes[i].frame_offered.next = self.arbiter.offered.val().get_bit(i);
            self.lanes[i].frame_sent.next = self.frame_sent.val() & self.arbiter.chosen.val().get_bit(i);
            self.lanes[i].ready_sent.next = self.ready_sent.val() & (self.served.val().index() == i);
            self.lanes[i].ready_received.next = self.returned.q.val() & (self.returned_lane.q.val().index() == i);
        }

        StreamOut::link(&mut self.m_axis, &mut self.lanes[0].stream);
        StreamIn::link(&mut self.s_axis, &mut self.arbiter.sources[0]);
        for i in 0..self.further.len() {
            StreamOut::link(&mut self.further[i].m_axis, &mut self.lanes[i + 1].stream);
            StreamIn::link(&mut self.further[i].s_axis, &mut self.arbiter.sources[i + 1]);
        }

        self.arbiter.reset.next = self.setting.reset.val();
        self.arbiter.allowed.next = self.allowed.val();
        self.arbiter.discard.next = self.stale.val();
        StreamOut::link(&mut self.stream, &mut self.arbiter.stream);
        self.frame_allowed.next = (self.allowed.val() & self.arbiter.chosen.val()).any();
        self.discard.next = (self.stale.val() & self.arbiter.chosen.val()).any();
        self.ready_due.next = self.due.val().any();

        self.leaving.d.next =
            (self.leaving.q.val() << 3) | bit_cast::<12, 2>(self.served.val()).replace_bit(2, self.due.val().any());
        self.line.control.next = self.encoded.control.val();
        self.line.data.next = self.encoded.data.val();
        if self.leaving.q.val().get_bit(11) & self.encoded.control.val() & (self.encoded.data.val() == self.r_rdy.val())
        {
            self.line.data.next = self.vc_rdy.val()
                | (bit_cast::<32, 2>(self.leaving.q.val().get_bits::<2>(9)) << 16)
                | (bit_cast::<32, 2>(self.leaving.q.val().get_bits::<2>(9)) << 24);
        }

        self.deliveries.reset.next = self.setting.reset.val();
        self.deliveries.strobes.next = self.delivered.val();
        self.discards.reset.next = self.setting.reset.val();
        self.discards.strobes.next =
            bit_cast::<5, 4>(self.arbiter.discarded.val()).replace_bit(4, self.scheduler_discarded.val());
        self.events.tx_reached_zero.next = self.flags.val().get_bit(0);
        self.events.rx_reached_zero.next = self.flags.val().get_bit(1);
        self.events.surplus.next = bit_cast::<2, 1>(self.flags.val().get_bits::<1>(2));
        self.events.overrun.next = self.flags.val().get_bit(3);
        self.events.credit_loss.next = self.flags.val().get_bit(4);
        self.events.credit_lost.next = self.flags.val().get_bit(5);
        self.events.starved.next = self.flags.val().get_bit(6);
        self.events.occupied.next = self.flags.val().get_bit(7);
        self.events.delivered.next = self.deliveries.strobe.val();
        self.events.discarded.next = self.discards.strobe.val();
        self.events.understood.next = self.returned.q.val();
    }
}
