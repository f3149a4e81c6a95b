use crate::prelude::*;

use crate::interfaces::{LineRx, LineTx, StreamIn, StreamOut};
use crate::primitives::{Const, Ticker};
use crate::protocol::NOS;
use crate::{LaneCount, LaneStreams, PortSettings, PortSpec, Width};

/// The guest's module.
#[derive(LogicBlock, Default)]
#[role(Guest)]
struct TheirPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_tx: LineTx,
    pub line_rx: LineRx,
    pub s_axis: StreamIn,
    pub m_axis: StreamOut,
    pub lane: Vec<LaneStreams>,
}

impl Logic for TheirPort {
    fn update(&mut self) {}
}

/// What of a port's status the instruments need.
#[derive(LogicInterface, Default)]
pub(crate) struct Presumed {
    /// The guest does not say what its peer takes, so the generator keeps to the setting.
    pub agreed_data_field_size: Signal<Out, Bits<12>>,
}

/// Someone else's port behind the line and the streams of [`Port`](crate::Port).
///
/// Offline, the guest is held in reset. Until its first ordered set, the line carries NOS. Latency: none.
#[derive(LogicBlock, Default)]
pub(crate) struct HostedPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_tx: LineTx,
    pub line_rx: LineRx,
    pub s_axis: StreamIn,
    pub m_axis: StreamOut,
    pub setting: PortSettings,
    pub status: Presumed,
    /// The instruments round it still need the time.
    pub tick: Signal<Out, Bit>,
    pub lane: Vec<LaneStreams>,
    nos: Const<32, { NOS as u64 }>,
    guest: TheirPort,
    ticker: Ticker,
    began: DFF<Bit>,
}

fn further_lanes(lanes: usize, width: Width) -> Vec<LaneStreams> {
    (1..lanes).map(|_| LaneStreams::of(width)).collect()
}

impl HostedPort {
    pub fn new(spec: PortSpec) -> Self {
        let width = spec.width;
        let (line_tx, line_rx, s_axis, m_axis) = (width.into(), width.into(), width.into(), width.into());
        let lane = further_lanes(LaneCount::Four.get(), width);
        Self {
            guest: TheirPort { line_tx, line_rx, s_axis, m_axis, lane, ..TheirPort::default() },
            line_tx: width.into(),
            line_rx: width.into(),
            s_axis: width.into(),
            m_axis: width.into(),
            lane: further_lanes(spec.lane_count(), width),
            ..Self::default()
        }
    }
}

impl Logic for HostedPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, began);
        clock!(self, clock, guest, ticker);
        self.ticker.restart.next = self.reset.val();
        self.ticker.run.next = true;
        self.ticker.period.next = self.setting.tick_period.val();
        self.tick.next = self.ticker.tick.val();
        self.status.agreed_data_field_size.next = self.setting.data_field_size.val();

        self.guest.reset.next = self.reset.val() | !self.setting.online.val();
        LineRx::link(&mut self.line_rx, &mut self.guest.line_rx);
        StreamIn::link(&mut self.s_axis, &mut self.guest.s_axis);
        StreamOut::link(&mut self.m_axis, &mut self.guest.m_axis);
        for i in self.lane.len()..self.guest.lane.len() {
            for word in 0..self.s_axis.tdata.words() {
                self.guest.lane[i].s_axis.tdata[word].next = 0.into();
            }
            for word in 0..self.s_axis.tkeep.words() {
                self.guest.lane[i].s_axis.tkeep[word].next = 0.into();
            }
            self.guest.lane[i].s_axis.tvalid.next = false;
            self.guest.lane[i].s_axis.tlast.next = false;
            self.guest.lane[i].s_axis.tuser.next = false;
            self.guest.lane[i].m_axis.tready.next = false;
        }
        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.guest.lane[i]);
        }

        self.began.d.next = !self.guest.reset.val() & (self.began.q.val() | self.guest.line_tx.control.val());
        LineTx::link(&mut self.line_tx, &mut self.guest.line_tx);
        if self.guest.reset.val() | !(self.began.q.val() | self.guest.line_tx.control.val()) {
            for word in 0..self.line_tx.data.words() {
                self.line_tx.data[word].next = self.nos.val();
                self.line_tx.control[word].next = true;
            }
        }
    }
}
