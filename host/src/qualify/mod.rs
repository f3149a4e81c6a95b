//! Qualifies a loop: its clocks, its length, the credits that it needs, its errors, and recovery from lost credit.

mod credits;
mod errors;
mod html;
mod recovery;
mod report;

use bbcredit_hdl::registers::{lab, node};

use crate::driver::{Bus, DriverError, PortId, TrafficPattern};
use crate::lab::Saved;
use crate::measure::{LinkFigures, MeasureError};
use crate::scenario::RunError;
use crate::transport::Board;
use crate::units::{Distance, FrameSize, TimeSpan};
pub use report::{Check, Curve, ErrorTest, Recovery, Report, Spread};

/// Frames sent one by one to time the loop, before the error test times many more.
const PROBES: u32 = 8;

/// What to test, and what passes.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Options {
    /// The sizes to find the credits for.
    pub frame_bytes: Vec<FrameSize>,
    /// Of the error test, in link time.
    pub duration: TimeSpan,
    /// What that test sends.
    #[serde(skip)]
    pub pattern: TrafficPattern,
    /// The most errors in it.
    pub max_errors: Option<u64>,
    /// The highest error rate that it may leave possible.
    pub max_ber: Option<f64>,
    /// The longest loop.
    pub max_distance: Option<Distance>,
    /// The most credits that the largest frames may need.
    pub max_credits: Option<u32>,
    /// The least light received.
    pub min_rx_power_dbm: Option<f64>,
}

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QualifyError {
    /// The board failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
    /// The caller asked to stop.
    #[error("interrupted; the board's settings are as they were")]
    Interrupted,
    /// The board's gateware cannot time a frame.
    #[error("the board's gateware is too old to measure a loop")]
    OldGateware,
}

/// Why the tests ended early.
enum Halt {
    Error(QualifyError),
    /// The loop is too bad to go on with.
    Failed(String),
}

impl<E: Into<DriverError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(QualifyError::Driver(error.into()))
    }
}

fn halt(error: MeasureError) -> Halt {
    match error {
        MeasureError::Run(RunError::Driver(error)) => error.into(),
        other => Halt::Failed(other.to_string()),
    }
}

/// Hears what is being done and how much of it is, 0 to 1. It answers false to stop.
pub type Progress<'a> = &'a dyn Fn(&str, f64) -> bool;

struct Session<'a> {
    board: &'a mut Board,
    options: &'a Options,
    progress: Progress<'a>,
    saved: &'a Saved,
    /// The link as measured so far.
    link: LinkFigures,
    return_delay: TimeSpan,
    report: Report,
}

/// Runs every test on port `a` and the fibre's far end. The board's settings are put back, however it ends.
///
/// # Errors
/// If the board fails, or `progress` asks to stop. A bad loop is no error: its report does not pass.
pub fn qualify(board: &mut Board, options: &Options, progress: Progress) -> Result<Report, QualifyError> {
    let info = board.bus().info();
    let has_instruments = board.bus().get(lab::CUE_DEPTH).map_err(DriverError::from)? > 0;
    let speed = info.speed.filter(|_| has_instruments).ok_or(QualifyError::OldGateware)?;
    let (saved, health) = (board.save()?, board.settled_health()?);
    let report = Report::new(board.bus().address(), info, health, options);
    let return_delay = board.port(PortId::A)?.settings()?.return_delay.unwrap_or_default();
    // A long guess, so that the first waits cover any loop.
    let link = LinkFigures { speed, distance: Distance::LONGEST_SIMULATED, ..LinkFigures::default() };
    let mut session = Session { board, options, progress, saved: &saved, link, return_delay, report };

    let ended = session.run();
    let is_interrupted = !progress("putting the settings back", 1.0);
    let restored = session.board.restore(&saved);
    match ended {
        Err(Halt::Error(error @ QualifyError::Driver(_))) => return Err(error),
        Err(Halt::Failed(why)) => session.report.check("completed", false, why),
        _ => {}
    }
    restored?;
    if is_interrupted { Err(QualifyError::Interrupted) } else { Ok(session.report.judged()) }
}

impl Session<'_> {
    fn tell(&self, step: &str, done: f64) -> Result<(), Halt> {
        if (self.progress)(step, done) { Ok(()) } else { Err(Halt::Error(QualifyError::Interrupted)) }
    }

    fn run(&mut self) -> Result<(), Halt> {
        self.tell("reading the optics", 0.0)?;
        self.report.sfp = self.board.bus().sfp()?;
        if self.return_delay > TimeSpan::ZERO {
            self.report
                .notes
                .push(format!("Port a's return delay of {} counts as part of the loop.", self.return_delay));
        }
        self.board.restore(&self.saved.plain())?;
        if !self.board.is_up()? {
            let cause = match self.board.bus().has_light()? {
                true => "check the light, the cabling and the polarity",
                false => "the light is turned off",
            };
            return Err(Halt::Failed(format!("the link does not come up: {cause}")));
        }
        self.time_the_loop()?;
        for &size in &self.options.frame_bytes {
            let curve = self.find_credits(size)?;
            self.report.frames.push(curve);
        }
        self.lose_credits()?;
        self.count_errors()?;
        self.read_round_trip()
    }

    fn time_the_loop(&mut self) -> Result<(), Halt> {
        self.tell("measuring the round trip", 0.0)?;
        let mut port = self.board.port(PortId::A)?;
        let ones = [node::TRAFFIC_FRAMES, node::TRAFFIC_MIN_WORDS, node::TRAFFIC_MAX_WORDS];
        ones.into_iter().try_for_each(|register| port.write(register, 1))?;
        // A source that no other board's frames have, so that only an echo can match.
        port.write(node::TRAFFIC_SOURCE, 0x10_0000 | std::process::id() & 0xF_FFFF)?;
        self.board.bus().set(lab::FLIGHT_CLEAR, 0)?;
        for _ in 0..PROBES {
            self.board.port(PortId::A)?.start_traffic()?;
            let wait = self.board.bus().round_trip()?.map_or(self.link.distance.one_way() / 4, |trip| trip.max);
            self.board.bus().wait(wait)?;
        }
        self.read_round_trip()
    }

    fn read_round_trip(&mut self) -> Result<(), Halt> {
        let Some(trip) = self.board.bus().round_trip()? else {
            // A loss of sync has cleared the later figures, and shows among the errors.
            let no_echo = || Halt::Failed("no frame came back, so the port is not on a loop".into());
            return self.report.round_trip_us.map(drop).ok_or_else(no_echo);
        };
        let delay_metres = self.return_delay.picos() / Distance::from_metres(1).round_trip().picos();
        self.link.distance = Distance::from_metres(trip.distance.millimetres() / 1000 + delay_metres as u64);
        let [min, mean, max] =
            [trip.min, trip.mean, trip.max].map(|time| ((time + self.return_delay).picos() / 1000) as f64 / 1e3);
        self.report.round_trip_us = Some(Spread { min, mean, max, samples: trip.samples });
        self.report.distance_km = Some(self.link.distance.km());
        Ok(())
    }
}
