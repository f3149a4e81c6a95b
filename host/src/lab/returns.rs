//! The time that a credit takes to come back from a far end that is not this board's, read from the trace.

use bbcredit_hdl::protocol::{R_RDY, SOF_I3};
use bbcredit_hdl::registers::{lab, node};

use super::{OrderedSet, RoundTrip, TraceEntry, TraceEvent, TraceTrigger};
use crate::driver::{Bus, DriverError, PortId, Traffic};
use crate::transport::Board;
use crate::units::{FrameSize, TimeSpan};

const PROBES: u32 = 8;
/// Between two probes, so that none queues behind another.
const PROBE_GAP: TimeSpan = TimeSpan::from_micros(30);
/// The waits for the last credit start at this and double, up to 100 ms in all.
const WAITS: (u32, TimeSpan) = (10, TimeSpan::from_micros(100));

/// The cycles from each SOF, from the trigger on, to the R_RDY that answers it.
fn answers(
    entries: &[TraceEntry],
    sofs: fn(&TraceEntry) -> Option<TraceEvent>,
    rrdys: fn(&TraceEntry) -> Option<TraceEvent>,
) -> Vec<f64> {
    let times = |side: fn(&TraceEntry) -> Option<TraceEvent>, is_wanted: fn(OrderedSet) -> bool| {
        let is_one =
            move |entry: &&TraceEntry| matches!(side(entry), Some(TraceEvent::OrderedSet(set)) if is_wanted(set));
        entries.iter().filter(|entry| entry.cycle >= 0).filter(is_one).map(|entry| entry.cycle).collect::<Vec<_>>()
    };
    let (sofs, rrdys) = (times(sofs, OrderedSet::is_sof), times(rrdys, |set| set.0 == R_RDY));
    // With one missing, the rest cannot be told apart.
    sofs.iter().zip(&rrdys).filter(|_| sofs.len() == rrdys.len()).map(|(sof, rrdy)| (rrdy - sof) as f64).collect()
}

/// The least, the mean and the most.
pub(crate) fn spread(values: &[f64]) -> Option<[f64; 3]> {
    let all = || values.iter().copied();
    Some([all().reduce(f64::min)?, all().sum::<f64>() / values.len() as f64, all().reduce(f64::max)?])
}

impl Board {
    /// Sends a few frames one by one, and gives the cycles from the SOF of each to its R_RDY, as the port's pins see them.
    /// There are none unless every credit came back.
    pub(crate) fn time_returns(&mut self, sender: PortId, size: FrameSize) -> Result<Vec<f64>, DriverError> {
        self.bus().arm_trace(sender, TraceTrigger::sent(SOF_I3), lab::TRACE_DEPTH - 1)?;
        let mut port = self.port(sender)?;
        let destination = port.read(node::TRAFFIC_DESTINATION)?;
        port.prepare_traffic(&Traffic { frames: Some(PROBES), gap: PROBE_GAP, destination, ..Traffic::of(size) })?;
        port.start_traffic()?;
        for doublings in 0..WAITS.0 {
            self.bus().wait(WAITS.1 * (1 << doublings))?;
            let port = self.port(sender)?.snapshot()?;
            if !port.status.link_up || (!port.status.traffic_busy && port.tx_credit_remaining == port.status.tx_credits)
            {
                break;
            }
        }
        self.port(sender)?.stop_traffic()?;
        let trace = self.bus().read_trace_at(sender)?;
        Ok(if trace.triggered { answers(&trace.entries, |it| it.sent, |it| it.received) } else { Vec::new() })
    }

    /// The round trip between two boards: the time that a credit takes, less the time that it spends in either.
    /// Each board times its own part, so they need no common clock. `None` unless the frames reach the other board.
    pub(crate) fn measure_span(&mut self, sender: PortId) -> Result<Option<RoundTrip>, DriverError> {
        let receiver = self.far_end(sender);
        self.bus().arm_trace(receiver, TraceTrigger::received(SOF_I3), lab::TRACE_DEPTH - 1)?;
        let (whole, far) = (self.time_returns(sender, FrameSize::MIN)?, self.bus().read_trace_at(receiver)?);
        let held = if far.triggered { answers(&far.entries, |it| it.received, |it| it.sent) } else { Vec::new() };
        let overhead = self.bus().get(lab::FLIGHT_OVERHEAD)? + self.bus().end(PortId::B)?.get(lab::FLIGHT_OVERHEAD)?;
        let words: Vec<_> =
            whole.iter().zip(held).map(|(whole, held)| (whole - held - f64::from(overhead)) / 2.0).collect();
        let trip = spread(&words).map(|spread| self.bus().trip(spread, words.len() as u32));
        self.bus().span = trip.map(|trip| trip.distance);
        Ok(trip)
    }
}
