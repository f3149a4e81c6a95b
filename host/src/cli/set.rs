//! `bbcredit set`

use std::num::NonZeroU32;

use bbcredit::driver::{Code, Port, Traffic, TrafficPattern};
use bbcredit::lab::Change;
use bbcredit::transport::{BoardBus, TransportError};
use bbcredit::units::{Distance, FrameSize, TimeSpan};
use bbcredit_hdl::registers::node;
use clap::builder::BoolishValueParser;

use super::board::{Target, parse_address};
use super::board_state::BoardState;
use super::settings::SettingFlags;
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit set --credits 8 --distance 20km
  bbcredit set --port a --traffic on --frame-bytes 1024
  bbcredit set --port b --drain 50%
  bbcredit set --return-delay 500us
  bbcredit set                  (changes nothing, and prints the settings)";

/// Change a board's credits, timers, traffic or fibre, and print what changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("return_delay", |arg| arg.visible_alias("rrdy-delay")))]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Reset the link, which restores every credit
    #[arg(long, help_heading = "Link")]
    link_reset: bool,
    #[command(flatten)]
    traffic: TrafficArgs,
    #[command(flatten)]
    lab: LabArgs,
    #[command(flatten)]
    settings: SettingFlags<false>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Traffic")]
struct TrafficArgs {
    /// Start or stop sending. Any of the next seven also starts it. All but --frames stay until changed
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    traffic: Option<bool>,
    /// Send this many frames [default: until stopped]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Frame size, SOF through EOF: 36 to 2148 [at first: 2148]
    #[arg(long, value_name = "BYTES")]
    frame_bytes: Option<FrameSize>,
    /// Spread the sizes evenly from this one up to --frame-bytes
    #[arg(long, value_name = "BYTES")]
    min_frame_bytes: Option<FrameSize>,
    /// Time to leave between frames [at first: the least allowed]
    #[arg(long, value_name = "TIME")]
    gap: Option<TimeSpan>,
    /// What the frames hold: counting, or the test pattern cjtpat or crpat [at first: counting]
    #[arg(long, value_parser = parse_pattern, conflicts_with_all = ["frame_bytes", "min_frame_bytes"])]
    pattern: Option<TrafficPattern>,
    /// The frames' D_ID, such as 0x010200
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    destination: Option<u32>,
    /// Their S_ID [at first: the address that the port was given at login]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    source: Option<u32>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Whole board")]
struct LabArgs {
    /// One-way length of the emulated fibre, such as 20km
    #[arg(long, allow_hyphen_values = true)]
    distance: Option<Distance>,
    /// With off, pull the emulated fibre or turn the SFP's laser off
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    light: Option<bool>,
    /// Invert the bits sent, for a pair whose + and - are swapped
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    invert_tx: Option<bool>,
    /// Invert the bits received
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    invert_rx: Option<bool>,
    /// First restart the SERDES and the ports, with every setting at its default
    #[arg(long)]
    restart: bool,
}

pub(super) fn parse_pattern(text: &str) -> Result<TrafficPattern, &'static str> {
    let found = TrafficPattern::ALL.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(text));
    found.map(|row| row.0).ok_or("write counting, cjtpat or crpat")
}

impl TrafficArgs {
    fn starts(&self) -> Result<bool, Failure> {
        let described = self.frames.is_some() || self.pattern.is_some() || self.gap.is_some() || self.has_size();
        let described = described || self.source.or(self.destination).is_some();
        if described && self.traffic == Some(false) {
            return Err(Failure::new("--traffic off takes no frame count, size, pattern, gap or address"));
        }
        if self.min_frame_bytes.zip(self.frame_bytes).is_some_and(|(smallest, largest)| smallest > largest) {
            return Err(Failure::new("--min-frame-bytes is larger than --frame-bytes"));
        }
        Ok(described || self.traffic == Some(true))
    }

    fn has_size(&self) -> bool {
        self.frame_bytes.or(self.min_frame_bytes).is_some()
    }

    /// The change that starts a port's traffic. What no flag gives stays as the port has it, or will after a restart.
    fn start(&self, port: &mut Port, restarts: bool) -> Result<Change, Failure> {
        let mut traffic = if restarts { Traffic::of(FrameSize::MAX) } else { port.traffic_shape()? };
        // The test patterns have sizes of their own.
        let pattern =
            TrafficPattern::from_code(port.read(node::TRAFFIC_PATTERN)?).filter(|_| !restarts && !self.has_size());
        traffic.largest = self.frame_bytes.unwrap_or(traffic.largest);
        traffic.smallest = self.min_frame_bytes.or(self.frame_bytes).unwrap_or(traffic.smallest);
        (traffic.frames, traffic.gap) = (self.frames.map(NonZeroU32::get), self.gap.unwrap_or(traffic.gap));
        traffic.source = self.source.unwrap_or(traffic.source);
        traffic.destination = self.destination.unwrap_or(traffic.destination);
        port.check_traffic(&traffic)?;
        let mut change = Change::default();
        change.start = Some((traffic, self.pattern.or(pattern).unwrap_or(TrafficPattern::Counting)));
        Ok(change)
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (mut change, starts) = (Change::default(), args.traffic.starts()?);
    (change.settings, change.link_reset) = (args.settings.0, args.link_reset);
    change.stop = starts || args.traffic.traffic == Some(false);
    (change.distance, change.light) = (args.lab.distance, args.lab.light);
    (change.invert_tx, change.invert_rx, change.restart) = (args.lab.invert_tx, args.lab.invert_rx, args.lab.restart);
    let open = || BoardBus::open_link(&args.target.board.device);
    let mut board = match open()?.into_board() {
        // Ports with no clock cannot check a change, and have no settings to lose.
        Err(error)
            if change.restart && matches!(TransportError::inside(&error), Some(TransportError::NoWordClock(..))) =>
        {
            let mut bus = open()?;
            bus.ends().try_for_each(|end| bus.end(end)?.restart())?;
            bus.into_board()?
        }
        other => other?,
    };
    let ids = args.target.ports_of(&mut board)?;
    let start = |&id| Ok((id, args.traffic.start(&mut board.port(id)?, change.restart)?));
    let starts = ids.iter().filter(|_| starts).map(start).collect::<Result<Vec<_>, Failure>>()?;
    starts.iter().try_for_each(|(id, start)| board.check_change(&[*id], start))?;
    let asks_nothing = change == Change::default();
    let before = (!asks_nothing).then(|| BoardState::read(&mut board, &ids)).transpose()?;
    // From here on, Ctrl-C would leave half of the change.
    let _stop = super::signals::stop_flag()?;
    if !board.apply(&ids, &change)? {
        out.warn("the link has not come up; `bbcredit show` tells how far it got");
    }
    starts.iter().try_for_each(|(id, start)| board.apply(&[*id], start).map(drop))?;
    let after = BoardState::read(&mut board, &ids)?;
    out.result(&after.json(), after.text(before.as_ref()))?;
    Ok(Status::Success)
}
