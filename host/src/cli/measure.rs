//! `bbcredit size --measure`

use bbcredit::measure::{LinkFigures, MeasureError, Search};
use bbcredit::sizing::Link;
use bbcredit::transport::{Board, DeviceAddress};
use bbcredit::units::{Distance, FrameSize, MeanFrameSize, Speed};
use indicatif::ProgressBar;
use serde::Serialize;
use std::fmt;
use std::time::Duration;

use super::rtl::GuestArgs;
use super::{Failure, Status};

#[derive(clap::Args)]
#[command(next_help_heading = "Measuring")]
#[command(mut_group("sources", |group| group.requires("measure").conflicts_with("device")))]
pub(super) struct MeasureArgs {
    /// Also find the fewest credits with which the gateware reaches line rate; exits 1 if it has too few buffers. Under pause, the headroom that it uses
    #[arg(long, requires = "distance", conflicts_with_all = ["return_time", "processing_time"])]
    pub measure: bool,
    /// Measure with a receiver that delivers each frame as it arrives
    #[arg(long, requires = "measure")]
    pub cut_through: bool,
    /// Measure on this board, which is restarted: usb, usb:SERIAL, serial:PATH or tcp:HOST:PORT. Given twice, between two boards [default: the simulator]
    #[arg(long, short, requires = "measure")]
    device: Vec<DeviceAddress>,
    /// Threads for the simulator; the result is the same [default: automatic]
    #[arg(long, value_name = "N", requires = "measure", conflicts_with = "device")]
    threads: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    rtl: GuestArgs,
}

/// A search, and where it ran.
#[derive(Serialize)]
pub(super) struct Measured {
    #[serde(flatten)]
    pub search: Search,
    on: String,
    #[serde(skip)]
    trial: LinkFigures,
}

impl MeasureArgs {
    pub fn open(&self) -> Result<Option<Board>, Failure> {
        Ok((!self.device.is_empty()).then(|| bbcredit::transport::open_link(&self.device)).transpose()?)
    }

    /// The headroom that the FCoE port uses, as JSON and in words.
    #[cfg(feature = "sim")]
    pub fn headroom(&self, speed: Speed, distance: Distance) -> Result<(serde_json::Value, String), Failure> {
        let it = bbcredit::measure::Headroom::measure(speed, distance, self.threads).map_err(failure)?;
        let text = format!(
            "Measured on the simulator (full frames both ways, the receiver stopped): {} bytes.\n\
             Its two ports respond in {}, for which the calculation gives {}.",
            it.headroom_bytes, it.response_time, it.calculated_bytes
        );
        Ok((serde_json::json!(it), text))
    }

    #[cfg(not(feature = "sim"))]
    pub fn headroom(&self, _: Speed, _: Distance) -> Result<(serde_json::Value, String), Failure> {
        Err(Failure::new("this build has no simulator").status(Status::Unavailable))
    }

    pub fn run(&self, board: Option<Board>, link: &Link) -> Result<Option<Measured>, Failure> {
        let Some((speed, distance)) = link.speed.zip(link.distance).filter(|_| self.measure) else {
            return Ok(None);
        };
        #[cfg(feature = "sim")]
        let rtl = self.rtl.source()?;
        let mut trial = LinkFigures::default();
        (trial.speed, trial.distance, trial.cut_through) = (speed, distance, self.cut_through);
        trial.width = link.width;
        trial.frame_bytes = link.frame.map_or(FrameSize::MAX, MeanFrameSize::rounded_up);
        let spinner = ProgressBar::new_spinner();
        spinner.enable_steady_tick(Duration::from_millis(200));
        let starting = |credits| spinner.set_message(format!("measuring with {credits} credits"));
        let (search, on) = match board {
            Some(mut board) => (trial.fewest_credits_on(&mut board, &starting), board.bus().description()),
            #[cfg(feature = "sim")]
            None => {
                let with = rtl.as_ref().map_or(String::new(), |source| format!(" with {}", source.top));
                (trial.fewest_credits_simulated(rtl.as_ref(), self.threads, &starting), format!("simulator{with}"))
            }
            #[cfg(not(feature = "sim"))]
            None => return Err(Failure::new("this build has no simulator").help("give --device to use a board")),
        };
        spinner.finish_and_clear();
        Ok(Some(Measured { search: search.map_err(failure)?, on, trial }))
    }
}

pub(super) fn failure(error: MeasureError) -> Failure {
    match error {
        MeasureError::Run(error) => super::run::failure(error),
        MeasureError::TooLong(_) => error.into(),
        error => Failure::from(error).status(Status::CheckFailed),
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { search, on, trial } = self;
        let mode = if trial.cut_through { "cut-through" } else { "store and forward" };
        write!(f, "Measured on the {on} ({}-byte frames, {mode}): ", trial.frame_bytes.wire_bytes())?;
        match search.credits {
            Some(1) => writeln!(f, "1 credit reaches line rate")?,
            Some(credits) => writeln!(f, "{credits} credits reach line rate")?,
            None => {
                let needed = trial.calculated_credits();
                writeln!(f, "its {} buffers are too few; by calculation it needs {needed}", search.buffers)?;
            }
        }
        let mut runs: Vec<_> = search.runs.iter().collect();
        runs.sort_by_key(|run| run.link.credits);
        runs.iter().try_for_each(|run| {
            // Rounded down, so that only line rate reads 100.
            let percent = (run.utilization * 1e4).floor() / 100.0;
            writeln!(f, "  with {:>4}: {percent:6.2}% of line rate", run.link.credits)
        })
    }
}
