use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::counters::{self, Counter};
use bbcredit_hdl::registers::{node, pause};
use serde::{Serialize, Serializer};

use super::port::Block;
use super::quantity::span_of_ticks;
use super::{Code, DriverError, FailureCause, LinkState, LoginFailure, LoginStatus, Port, PortId, ResetCause};
use super::{FlowControl, PauseReport};
use crate::units::TimeSpan;

fn by_name<S: Serializer>(code: &impl Code, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(code.name())
}

/// Where a port's link stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LinkStatus {
    /// The link state machine's state.
    #[serde(serialize_with = "by_name")]
    pub link_state: LinkState,
    /// Active and logged in, so that user frames flow.
    pub link_up: bool,
    /// How far login has got.
    #[serde(serialize_with = "by_name")]
    pub login_status: LoginStatus,
    /// Why the last login could not be used, until one succeeds.
    #[serde(serialize_with = "by_name")]
    pub login_failure: LoginFailure,
    /// The last reject's reason and explanation, in the high and low byte, until a login succeeds.
    pub login_reject: u32,
    /// The peer rejected a login that offered BB_SC, so the port asked again without.
    pub bb_sc_refused: bool,
    /// The address that the fabric or the peer assigned, or 0.
    pub port_address: u32,
    /// Why the link was last reset.
    #[serde(serialize_with = "by_name")]
    pub reset_cause: ResetCause,
    /// Why the link last failed.
    #[serde(serialize_with = "by_name")]
    pub failure_cause: FailureCause,
    /// The peer's receive credits.
    pub tx_credits: u32,
    /// The receive credits in force.
    pub rx_credits: u32,
    /// The BB_SC_N in force.
    pub bb_sc_n: u32,
    /// The largest data field that the peer takes, in bytes.
    pub data_field_size: u32,
    /// Receive buffers that hold a frame.
    pub buffers_used: u32,
    /// A frame waits for credit.
    pub tx_waiting: bool,
    /// The generator has frames left to offer.
    pub traffic_busy: bool,
}

impl LinkStatus {
    fn of(block: &Block) -> Result<Self, DriverError> {
        Ok(Self {
            link_state: block.code(node::LINK_STATE)?,
            link_up: block.flag(node::LINK_UP),
            login_status: block.code(node::LOGIN_STATUS)?,
            login_failure: block.code(node::LOGIN_FAILURE)?,
            login_reject: block.get(node::LOGIN_REJECT),
            bb_sc_refused: block.flag(node::BB_SC_REFUSED),
            port_address: block.get(node::PORT_ADDRESS),
            reset_cause: block.code(node::RESET_CAUSE)?,
            failure_cause: block.code(node::FAILURE_CAUSE)?,
            tx_credits: block.get(node::AGREED_TX_CREDITS),
            rx_credits: block.get(node::AGREED_RX_CREDITS),
            bb_sc_n: block.get(node::AGREED_BB_SC_N),
            data_field_size: block.get(node::AGREED_DATA_FIELD_SIZE),
            buffers_used: block.get(node::BUFFERS_USED),
            tx_waiting: block.flag(node::TX_WAITING),
            traffic_busy: block.flag(node::TRAFFIC_BUSY),
        })
    }

    /// How far login has got, or why it failed, in a phrase.
    pub fn login_meaning(&self) -> &'static str {
        if self.login_failure == LoginFailure::Never {
            self.login_status.meaning()
        } else {
            self.login_failure.meaning()
        }
    }
}

/// What the sink made of the frames delivered to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SinkCounts {
    /// Frames found right, as the port's 32-bit register has them.
    #[serde(skip)]
    pub sink_good_frames: u32,
    /// The same, with the times that it has wrapped.
    #[serde(rename = "sink_good_frames")]
    pub sink_good_total: u64,
    /// Frames delivered as good with the wrong content or length.
    pub sink_content_errors: u32,
    /// Frames that came again, or after a later one.
    pub sink_order_errors: u32,
    /// Frames missing before the last one that arrived.
    pub sink_missing_frames: u32,
}

/// A port's counters as of one clock cycle, and its status just after.
///
/// It serializes as one flat object, and displays in a switch operator's wording.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The port.
    #[serde(skip)]
    pub port: PortId,
    #[serde(flatten, serialize_with = "counters_by_name")]
    counters: Vec<(Counter, u64)>,
    /// The keys that cannot be known of the user's design at this port.
    #[serde(skip)]
    unknown: Vec<&'static str>,
    /// The peer's credits less the frames not yet answered.
    pub tx_credit_remaining: u32,
    /// Our credits less the frames received whose R_RDY has not left.
    pub rx_credit_remaining: u32,
    /// The longest spell at zero transmit credit, in ticks of 2.5 us.
    pub longest_zero_credit_ticks: u32,
    /// The counters' age.
    pub seconds_since_clear: f64,
    /// The share of a timed run spent on frames and their gaps. The port itself does not know it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utilization: Option<f64>,
    /// Frames that the port has taken from its generator since traffic started.
    pub traffic_taken: u32,
    /// The link.
    #[serde(flatten)]
    pub status: LinkStatus,
    /// The sink.
    #[serde(flatten)]
    pub sink: SinkCounts,
    /// Only of an FCoE port, whose figures of credit and login are all zero.
    #[serde(flatten)]
    pub pause: Option<PauseReport>,
}

fn counters_by_name<S: Serializer>(values: &[(Counter, u64)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(values.iter().map(|(counter, value)| (counter.name, value)))
}

/// The count with these low bits that is nearest to the frames delivered, which nearly all are good.
fn unwrapped(low: u32, delivered: u64) -> u64 {
    delivered.checked_add_signed((low.wrapping_sub(delivered as u32) as i32).into()).unwrap_or(low.into())
}

impl Snapshot {
    /// One counter of [`bbcredit_hdl::registers::counters`].
    pub fn get(&self, counter: Counter) -> u64 {
        self.counters().find(|(known, _)| known.offset == counter.offset).map_or(0, |(_, value)| value)
    }

    /// Every counter that the port has, with its value.
    pub fn counters(&self) -> impl Iterator<Item = (Counter, u64)> {
        self.counters.iter().copied()
    }

    /// Whether the figure with this JSON key means anything. Of the user's design, some cannot be known.
    pub fn knows(&self, key: &str) -> bool {
        !self.unknown.contains(&key)
    }

    #[cfg(feature = "sim")]
    pub(crate) fn forget(&mut self, keys: &[&'static str]) {
        self.counters.retain(|(counter, _)| !keys.contains(&counter.name));
        self.unknown.extend(keys);
    }

    /// A counter of ticks, as time.
    pub fn time(&self, counter: Counter) -> TimeSpan {
        span_of_ticks(self.get(counter))
    }

    /// The share of the counters' time, less `idle_cycles`, that frames sent and their gaps took.
    pub(crate) fn busy_share(&self, idle_cycles: u64) -> f64 {
        let busy = self.get(counters::BYTES_OUT) / 4 + GAP_WORDS as u64 * self.get(counters::FRAMES_OUT);
        (busy as f64 / self.get(counters::ELAPSED_CYCLES).saturating_sub(idle_cycles).max(1) as f64).min(1.0)
    }

    /// Whether flow control lets it start a frame.
    pub(crate) fn may_send(&self) -> bool {
        self.pause.as_ref().map_or(self.tx_credit_remaining > 0, |it| !it.paused)
    }

    /// What its buffer holds: frames, or under pause bytes.
    pub(crate) fn held(&self) -> u32 {
        self.pause.as_ref().map_or(self.status.buffers_used, |it| it.buffered_bytes)
    }

    /// A port that has seen nothing.
    pub fn blank(port: PortId) -> Self {
        Self::blank_under(port, FlowControl::Credit)
    }

    pub(crate) fn blank_under(port: PortId, flow: FlowControl) -> Self {
        Self::read(port, flow, |first, last| Ok(Block::of_zeros(port, first, last)))
            .expect("zero is a code of each kind")
    }

    /// From the blocks of registers that `read` gives, each from its first offset to its last.
    fn read(
        port: PortId,
        flow: FlowControl,
        mut read: impl FnMut(u16, u16) -> Result<Block, DriverError>,
    ) -> Result<Self, DriverError> {
        let status = LinkStatus::of(&read(node::LINK_STATE.offset, node::TRAFFIC_BUSY.offset)?)?;
        let instruments = read(node::TRAFFIC_TAKEN.offset, node::SINK_MISSING_FRAMES.offset)?;
        let last = flow.counters().iter().map(|counter| counter.offset + 1).max().unwrap_or(counters::FIRST_OFFSET);
        let frozen = read(node::TX_CREDIT_REMAINING.offset, last)?;
        let levels =
            (flow == FlowControl::Pause).then(|| read(pause::BUFFERED_BYTES.offset, pause::RESUME_THRESHOLD.offset));
        Ok(Self {
            port,
            counters: flow.counters().iter().map(|&counter| (counter, frozen.count(counter))).collect(),
            unknown: Vec::new(),
            tx_credit_remaining: frozen.get(node::TX_CREDIT_REMAINING),
            rx_credit_remaining: frozen.get(node::RX_CREDIT_REMAINING),
            longest_zero_credit_ticks: frozen.get(node::LONGEST_ZERO_CREDIT_TICKS),
            seconds_since_clear: span_of_ticks(frozen.count(counters::ELAPSED_TICKS)).seconds(),
            utilization: None,
            traffic_taken: instruments.get(node::TRAFFIC_TAKEN),
            status,
            sink: SinkCounts {
                sink_good_frames: instruments.get(node::SINK_GOOD_FRAMES),
                sink_good_total: unwrapped(
                    instruments.get(node::SINK_GOOD_FRAMES),
                    frozen.count(counters::FRAMES_DELIVERED),
                ),
                sink_content_errors: instruments.get(node::SINK_CONTENT_ERRORS),
                sink_order_errors: instruments.get(node::SINK_ORDER_ERRORS),
                sink_missing_frames: instruments.get(node::SINK_MISSING_FRAMES),
            },
            pause: levels.transpose()?.map(|levels| PauseReport::of(&levels, &frozen)),
        })
    }
}

impl Port<'_> {
    /// Where the link stands now.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn status(&mut self) -> Result<LinkStatus, DriverError> {
        LinkStatus::of(&self.read_block(node::LINK_STATE.offset, node::TRAFFIC_BUSY.offset)?)
    }

    /// Freezes every counter in one clock cycle, and reads them.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn snapshot(&mut self) -> Result<Snapshot, DriverError> {
        self.counter_command(node::SNAPSHOT)?;
        self.last_snapshot()
    }

    /// The counters as last frozen, with the status as it is now.
    pub(crate) fn last_snapshot(&mut self) -> Result<Snapshot, DriverError> {
        Snapshot::read(self.info.id, self.info.flow(), |first, last| self.read_block(first, last))
    }
}

#[test]
fn the_sinks_count_goes_on_past_32_bits() {
    assert_eq!(
        [unwrapped(5, 9), unwrapped(u32::MAX, 3 << 32), unwrapped(7, (1 << 32) - 2)],
        [5, (3 << 32) - 1, (1 << 32) + 7]
    );
}
