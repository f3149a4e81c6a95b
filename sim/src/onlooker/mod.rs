//! The status and counters of a port that has none, read off its wire.

mod counts;
mod waits;

use std::collections::BTreeMap;

use bbcredit_hdl::registers::counters::{self as c, Counter};
use bbcredit_hdl::registers::{Code, LinkState, LoginStatus, node};

use crate::word::Meaning;
use crate::{Beat, Monitor, Node, PortStatus, Word};
pub use counts::WireCounts;
pub(crate) use waits::Want;

/// The counters that the wire and the streams of a guest port show.
pub const WIRE_COUNTERS: &[Counter] = &[
    c::FRAMES_IN,
    c::FRAMES_OUT,
    c::BYTES_IN,
    c::BYTES_OUT,
    c::TX_TRANSITIONS_TO_ZERO,
    c::RX_TRANSITIONS_TO_ZERO,
    c::TXWAIT_TICKS,
    c::ELAPSED_TICKS,
    c::ELAPSED_CYCLES,
    c::FRAMES_DELIVERED,
    c::LINK_RESETS,
];

/// Stands for the registers of a guest port.
#[derive(Default)]
pub(crate) struct Onlooker {
    monitor: Monitor,
    cycle: u64,
    sent: Word,
    counts: WireCounts,
    /// In 32nds of a cycle.
    tick_period: Option<u32>,
    /// By register.
    frozen: BTreeMap<u16, u32>,
}

impl Onlooker {
    /// For the port of `node`.
    pub fn of(node: &impl Node) -> Self {
        let mut monitor = if node.lanes() > 1 { Monitor::with_lanes() } else { Monitor::default() };
        monitor.settings.words_per_clock = node.words_per_clock();
        Self { monitor, ..Self::default() }
    }

    /// One cycle, in which the node's sink takes `sunk`, and its generator has frames to offer if `is_offering`.
    pub fn observe(&mut self, sent: Word, received: Word, sunk: Option<Beat>, is_offering: bool) {
        let before = self.status();
        self.monitor.observe(self.cycle, sent, received, || before);
        self.monitor.follow_lanes();
        self.cycle += 1;
        sunk.inspect(|&beat| self.delivered(0, beat));
        let status = self.status();
        self.counts.observe(&mut self.monitor, sent, received, status);
        let (is_spent, is_offering) = (Some(status.tx_credit_remaining == 0), Some(is_offering));
        self.counts.waits.observe(
            sent,
            received,
            Want { link_up: status.link_up, is_spent, is_offering, is_waiting: None },
            1,
        );
        self.sent = sent;
    }

    /// The port's user has taken this word.
    pub fn delivered(&mut self, lane: usize, beat: Beat) {
        if beat.last {
            self.monitor.packet_read(lane);
            self.counts.add(c::FRAMES_DELIVERED, (!beat.bad).into());
        }
    }

    pub fn status(&self) -> PortStatus {
        let state = match self.sent.meaning() {
            _ if self.monitor.is_active() => LinkState::Active,
            Meaning::Reset if self.sent.name() == "LR" => LinkState::Lr1,
            Meaning::Reset => LinkState::Lr2,
            Meaning::Offline if self.sent.name() == "OLS" => LinkState::Ol1,
            Meaning::Fill => LinkState::Lr3,
            _ => LinkState::Lf2,
        };
        PortStatus {
            link_state: state.code() as u8,
            tx_waiting: self.counts.waits.is_waiting,
            ..self.monitor.implied_status()
        }
    }

    pub fn write(&mut self, offset: u16, value: u32) {
        self.monitor.settings.note_write(offset, value);
        if offset == node::TICK_PERIOD.offset {
            self.tick_period = Some(value);
        } else if offset == node::CLEAR.offset {
            self.counts.clear();
        } else if offset == node::SNAPSHOT.offset {
            let period = self.tick_period.unwrap_or(node::TICK_PERIOD.default).max(1);
            let (period, status) = (period * self.monitor.settings.words_per_clock, self.status());
            let totals = self.counts.counters(f64::from(period) / 32.0).map(|(counter, total)| (counter.offset, total));
            self.frozen = totals.flat_map(|(at, total)| [(at, total as u32), (at + 1, (total >> 32) as u32)]).collect();
            self.frozen.insert(node::TX_CREDIT_REMAINING.offset, status.tx_credit_remaining);
            self.frozen.insert(node::RX_CREDIT_REMAINING.offset, status.rx_credit_remaining);
        }
    }

    /// The register's value, if it is one that the wire shows.
    pub fn read(&self, offset: u16) -> Option<u32> {
        let (status, [tx_credits, rx_credits, bb_sc_n, data_field_size]) = (self.status(), self.monitor.terms());
        let login = if status.link_up { LoginStatus::Done } else { LoginStatus::Waiting };
        let live = [
            (node::LINK_STATE, status.link_state.into()),
            (node::LINK_UP, status.link_up.into()),
            (node::LOGIN_STATUS, login.code()),
            (node::AGREED_TX_CREDITS, tx_credits),
            (node::AGREED_RX_CREDITS, rx_credits),
            (node::AGREED_BB_SC_N, bb_sc_n),
            (node::AGREED_DATA_FIELD_SIZE, data_field_size),
            (node::BUFFERS_USED, status.buffers_used),
            (node::TX_WAITING, status.tx_waiting.into()),
        ];
        let live = live.into_iter().find(|(register, _)| register.offset == offset);
        live.map(|(_, value)| value).or(self.frozen.get(&offset).copied())
    }
}
