//! Qualifies a link: its clocks, its light, its length, the credits that it needs, recovery from lost credit, and every
//! error and outage from the first second to the last.

mod checks;
mod credits;
mod device;
mod for_speed;
mod html;
mod recovery;
mod report;
mod session;
mod soak;
mod tables;
mod timing;
mod witness;

use crate::driver::{DriverError, TrafficPattern};
use crate::transport::Board;
use crate::units::{Distance, FrameSize, Speed, TimeSpan};
use crate::watch::Reading;
pub use report::{FarEnd, Report, Verdict};
use session::{Halt, Session};

/// What to test, and what passes.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Options {
    /// The sizes to find the credits for.
    pub frame_bytes: Vec<FrameSize>,
    /// Of the error test, in link time.
    pub duration: TimeSpan,
    /// What that test sends, if it is not counting frames.
    #[serde(skip)]
    pub pattern: Option<TrafficPattern>,
    /// A name for the report.
    #[serde(skip)]
    pub circuit: Option<String>,
    /// The speed at which the fibre is to be used.
    pub for_speed: Option<Speed>,
    /// Someone else's device may be logged in to, and have its credit damaged.
    pub disturb: bool,
    /// The D_ID of frames to such a device.
    pub destination: Option<u32>,
    /// The most errors.
    pub max_errors: Option<u64>,
    /// The highest error rate that may be left possible.
    pub max_ber: Option<f64>,
    /// The longest fibre.
    pub max_distance: Option<Distance>,
    /// The most credits that the largest frames may need, at `for_speed` if there is one.
    pub max_credits: Option<u32>,
    /// The least light received.
    pub min_rx_power_dbm: Option<f64>,
}

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QualifyError {
    /// The board failed, or refused an option.
    #[error(transparent)]
    Driver(#[from] DriverError),
    /// The board's gateware lacks an instrument.
    #[error("the board's gateware is too old for this test")]
    OldGateware,
    /// The far end is someone else's, and the options do not let it be disturbed.
    #[error("the fibre leads to another device{}, and the test would disturb its port", .0.as_ref().map_or(String::new(), |it| format!(", {it}")))]
    NotOurs(Option<crate::lab::PeerLogin>),
    /// Each would spoil the other.
    #[error("another `bbcredit qualify` is using the board")]
    InUse,
}

/// How far the test has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done.
    pub phase: &'a str,
    /// How much of it is, 0 to 1.
    pub done: f64,
    /// Since the first second.
    pub errors: u64,
    /// Likewise.
    pub outages: usize,
    /// The error rate is below this, at 95% confidence.
    pub rate_below: f64,
}

/// Whoever follows a test.
pub trait Observer {
    /// Answers false to stop. The board is free for others during the first call of each phase.
    fn progress(&mut self, progress: Progress) -> bool;

    /// The ports were read during the error test. Before that, their counters show what the tests did on purpose.
    fn reading(&mut self, _reading: &Reading) {}

    /// Nothing is known from now until the next reading.
    fn gap(&mut self, _cause: &str) {}
}

/// Runs every test that the far end allows. The board's settings are put back, however it ends.
///
/// # Errors
/// If the test cannot begin. After that there is a report, whatever happens.
pub fn qualify(board: &mut Board, options: &Options, observer: &mut dyn Observer) -> Result<Report, QualifyError> {
    let mut session = Session::begin(board, options, observer)?;
    let ended = run(&mut session);
    Ok(session.end(ended))
}

fn run(session: &mut Session) -> Result<(), Halt> {
    if session.report.far_end == FarEnd::Device {
        session.test_device()?;
    } else {
        session.attempt("setting the ports up", Session::set_up)?;
        session.attempt("measuring the round trip", Session::time_the_fibre)?;
        for sender in session.senders() {
            let way = if session.report.far_end == FarEnd::Span { format!(" from port {sender}") } else { "".into() };
            for &size in &session.options.frame_bytes {
                let phase = format!("finding the credits for {size}-byte frames{way}");
                let curve = session.attempt(&phase, |session| session.find_credits(sender, size))?;
                session.report.direction(sender).frames.push(curve);
            }
            let tests = session.attempt(&format!("losing credit{way}"), |session| session.lose_credits(sender))?;
            session.report.direction(sender).recovery = tests;
        }
    }
    session.soak()
}
