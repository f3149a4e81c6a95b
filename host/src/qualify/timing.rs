//! The fibre's length, from the time that frames take.

use bbcredit_hdl::registers::{lab, node};

use super::report::Spread;
use super::{FarEnd, Halt, Session};
use crate::driver::{Bus, PortId, Traffic};
use crate::lab::RoundTrip;
use crate::measure::LinkFigures;
use crate::units::{Distance, FrameSize, TimeSpan};

/// Frames sent one by one to time a loop, before the error test times many more.
const PROBES: u32 = 8;

/// The length of fibre whose round trip takes `time`, to the metre.
pub(super) fn length_of(time: TimeSpan) -> Distance {
    Distance::from_metres((time.picos() / Distance::from_metres(1).round_trip().picos()) as u64)
}

impl Session<'_> {
    pub(super) fn time_the_fibre(&mut self) -> Result<(), Halt> {
        self.witness.expect_first_frames();
        for sender in self.senders() {
            let (trip, failure) = match self.report.far_end {
                FarEnd::Span => (self.board.measure_span(sender)?, "the two boards did not answer each other's frames"),
                _ => (self.time_the_loop()?, "no frame came back, so the port is not on a loop"),
            };
            self.note_round_trip(sender, trip.ok_or(Halt::Failed(failure.into()))?);
        }
        self.end_damage().map(drop)
    }

    fn time_the_loop(&mut self) -> Result<Option<RoundTrip>, Halt> {
        // A source that no other board's frames have, so that only an echo can match.
        let source = 0x10_0000 | std::process::id() & 0xF_FFFF;
        self.board.port(PortId::A)?.prepare_traffic(&Traffic { source, ..Traffic::of(FrameSize::MIN) })?;
        self.board.port(PortId::A)?.write(node::TRAFFIC_FRAMES, 1)?;
        self.board.bus().set(lab::FLIGHT_CLEAR, 0)?;
        for _ in 0..PROBES {
            self.board.port(PortId::A)?.start_traffic()?;
            let wait = self.board.bus().round_trip()?.map_or(self.link.distance.one_way() / 4, |trip| trip.max);
            self.board.bus().wait(wait)?;
        }
        Ok(self.board.bus().round_trip()?)
    }

    /// A port's return delay counts as more fibre.
    pub(super) fn note_round_trip(&mut self, sender: PortId, trip: RoundTrip) {
        let way = self.report.direction(sender);
        let [min, mean, max] = [trip.min, trip.mean, trip.max].map(|time| time + way.return_delay);
        way.round_trip_us = Some(Spread::in_micros([min, mean, max], trip.samples));
        let metres = (trip.distance.millimetres() + length_of(way.return_delay).millimetres()) / 1000;
        way.distance = Some(Distance::from_metres(metres));
    }

    /// The link as the credits of `sender` find it.
    pub(super) fn link_from(&mut self, sender: PortId) -> LinkFigures {
        LinkFigures { distance: self.report.direction(sender).distance.unwrap_or(self.link.distance), ..self.link }
    }
}
