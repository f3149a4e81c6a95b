//! The error test: traffic at the most credits for as long as was asked, whatever happens meanwhile.

use std::time::Duration;

use bbcredit_hdl::registers::node;

use super::session::{BOARD_PATIENCE, halt};
use super::{FarEnd, Halt, Session};
use crate::driver::{Code, PortId, Traffic, TrafficPattern, Trigger};
use crate::measure::LinkFigures;
use crate::units::FrameSize;

/// The link is read this many times, or once in the longest rest.
const LOOKS: f64 = 20.0;
const LONGEST_REST: Duration = Duration::from_secs(1);

impl Session<'_> {
    pub(super) fn soak(&mut self) -> Result<(), Halt> {
        self.enter("counting errors")?;
        let duration = self.options.duration.seconds();
        // The seconds of link time at which the traffic first ran.
        let mut began = None;
        loop {
            let done = began.map_or(0.0, |began| self.witness.seconds - began);
            (self.done, self.report.soak_seconds) = ((done / duration).min(1.0), done);
            if done >= duration {
                break;
            }
            let left = Duration::from_secs_f64(duration - done);
            let step = self.keep_sending().and_then(|()| {
                if began.is_none() {
                    (began, self.witness.is_soaking) = (Some(self.witness.seconds), true);
                    self.look()?;
                }
                // A virtual board is far behind the wall clock, so its reading tells how far it has got.
                let share = Duration::from_secs_f64(duration / LOOKS * if self.is_simulated() { 20.0 } else { 1.0 });
                self.rest(left.min(share).min(LONGEST_REST))?;
                self.look()
            });
            match step {
                Ok(()) | Err(Halt::Spoiled) => {}
                Err(Halt::Driver(error)) => self.reconnect(error, left.max(BOARD_PATIENCE))?,
                Err(Halt::Failed(_)) if matches!(self.look(), Err(Halt::Spoiled)) => {}
                Err(other) => return Err(other),
            }
        }
        self.witness.is_soaking = false;
        if matches!(self.report.far_end, FarEnd::Loop | FarEnd::Emulated) {
            // A loss of sync clears the figures, and then those of the probes stand.
            self.board.bus().round_trip()?.into_iter().for_each(|trip| self.note_round_trip(PortId::A, trip));
        }
        Ok(())
    }

    /// Starts the traffic, at first and after a restart or another command has stopped it.
    fn keep_sending(&mut self) -> Result<(), Halt> {
        self.mend()?;
        let (senders, mut is_sending) = (self.senders(), true);
        for &sender in &senders {
            is_sending &= self.board.port(sender)?.read(node::TRAFFIC_BUSY)? != 0;
        }
        if is_sending || !self.board.is_up()? {
            return Ok(());
        }
        senders.iter().try_for_each(|&sender| self.board.port(sender)?.stop_traffic())?;
        let credits = self.board.most_credits()?;
        if self.report.far_end == FarEnd::Device {
            self.offer_device(credits)?;
        } else {
            let trial = LinkFigures { credits, ..self.link_from(PortId::A) };
            self.log_in_with(|board| trial.set_up_on(board, PortId::A).map_err(halt))?;
        }
        for (id, faults) in self.saved.faults() {
            let rates: Vec<_> = faults.iter().filter(|it| matches!(it.trigger, Trigger::Rate(_))).cloned().collect();
            self.board.port(id)?.inject(&rates, 1)?;
        }
        for sender in senders {
            let mut port = self.board.port(sender)?;
            let destination = port.read(node::TRAFFIC_DESTINATION)?;
            port.prepare_traffic(&Traffic { destination, ..Traffic::of(FrameSize::MAX) })?;
            port.write(node::TRAFFIC_PATTERN, self.options.pattern.unwrap_or(TrafficPattern::Counting).code())?;
            port.start_traffic()?;
        }
        self.look()
    }
}
