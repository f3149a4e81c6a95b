//! `bbcredit set`

use std::num::NonZeroU32;

use bbcredit::driver::{self, LoginMode, PortId, PortSettings, Traffic};
use bbcredit::lab::Change;
use bbcredit::transport::{Board, BoardBus};
use bbcredit::units::{Distance, FrameSize, Percent, TimeSpan};
use clap::builder::BoolishValueParser;
use serde_json::{Map, json};

use super::board::Target;
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit set --credits 8 --distance 20km
  bbcredit set --port a --traffic on --frame-bytes 1024
  bbcredit set --port b --drain 50%
  bbcredit set --return-delay 500us
  bbcredit set                  (changes nothing, and prints the settings)";

/// Change a board's credits, timers, traffic or fibre, and print its settings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    traffic: TrafficArgs,
    #[command(flatten)]
    lab: LabArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Link")]
struct LinkArgs {
    /// Receive credits to advertise. Like the next two, a change starts the link again
    #[arg(long, value_name = "N")]
    credits: Option<u32>,
    /// BB_SC_N to offer: 0 (off) to 15
    #[arg(long, value_name = "N")]
    bb_sc_n: Option<u32>,
    /// The port's role at login: e, n, np, f, or none
    #[arg(long, value_parser = driver::parse_login)]
    mode: Option<LoginMode>,
    /// Transmit credits, for --mode none
    #[arg(long, value_name = "N")]
    tx_credits: Option<u32>,
    /// Delay on the R_RDYs that return to the port; 10us stands in for 1km more fibre
    #[arg(long, value_name = "TIME", visible_alias = "rrdy-delay")]
    return_delay: Option<TimeSpan>,
    /// Time at zero credit before a link reset; 0s picks the role's default
    #[arg(long, value_name = "TIME")]
    credit_loss_timeout: Option<TimeSpan>,
    /// Time that a frame may wait for credit before it is dropped; 0s is for ever
    #[arg(long, value_name = "TIME")]
    congestion_drop_timeout: Option<TimeSpan>,
    /// Time at zero credit after which every frame is dropped; 0s is never
    #[arg(long, value_name = "TIME")]
    no_credit_drop_timeout: Option<TimeSpan>,
    /// Bring the port online, or take it offline
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    online: Option<bool>,
    /// Reset the link, which restores every credit
    #[arg(long)]
    link_reset: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Traffic")]
struct TrafficArgs {
    /// Start or stop sending. Any of the next four also starts it, with defaults for the others
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    traffic: Option<bool>,
    /// Send this many frames [default: until stopped]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Frame size, SOF through EOF: 36 to 2148 [default: 2148]
    #[arg(long, value_name = "BYTES")]
    frame_bytes: Option<FrameSize>,
    /// Spread the sizes evenly from this one up to --frame-bytes
    #[arg(long, value_name = "BYTES")]
    min_frame_bytes: Option<FrameSize>,
    /// Time to leave between frames [default: the least allowed]
    #[arg(long, value_name = "TIME")]
    gap: Option<TimeSpan>,
    /// The share of line rate at which the port empties its receive buffer; 0% stops it
    #[arg(long, value_name = "PERCENT")]
    drain: Option<Percent>,
    /// Time for which each received frame waits before it is read
    #[arg(long, value_name = "TIME")]
    drain_hold: Option<TimeSpan>,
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
    /// First restart the SERDES and the ports, with every setting at its default
    #[arg(long)]
    restart: bool,
}

impl Args {
    fn settings(&self) -> PortSettings {
        let (link, mut settings) = (&self.link, PortSettings::default());
        (settings.credits, settings.tx_credits, settings.bb_sc_n) = (link.credits, link.tx_credits, link.bb_sc_n);
        (settings.mode, settings.online, settings.return_delay) = (link.mode, link.online, link.return_delay);
        settings.credit_loss_timeout = link.credit_loss_timeout;
        settings.congestion_drop_timeout = link.congestion_drop_timeout;
        settings.no_credit_drop_timeout = link.no_credit_drop_timeout;
        (settings.drain, settings.drain_hold) = (self.traffic.drain, self.traffic.drain_hold);
        settings
    }
}

impl TrafficArgs {
    /// The traffic to start, if any.
    fn to_start(&self) -> Result<Option<Traffic>, Failure> {
        let described =
            self.frames.is_some() || self.gap.is_some() || self.frame_bytes.or(self.min_frame_bytes).is_some();
        match self.traffic {
            Some(false) if described => return Err(Failure::new("--traffic off takes no frame count, size or gap")),
            Some(true) => {}
            _ if described => {}
            _ => return Ok(None),
        }
        let mut traffic = Traffic::of(self.frame_bytes.unwrap_or(FrameSize::MAX));
        traffic.smallest = self.min_frame_bytes.unwrap_or(traffic.largest);
        if traffic.smallest > traffic.largest {
            return Err(Failure::new("--min-frame-bytes is larger than --frame-bytes"));
        }
        (traffic.frames, traffic.gap) = (self.frames.map(NonZeroU32::get), self.gap.unwrap_or_default());
        Ok(Some(traffic))
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut change = Change::default();
    (change.settings, change.start) = (args.settings(), args.traffic.to_start()?);
    (change.stop, change.link_reset) = (args.traffic.traffic == Some(false), args.link.link_reset);
    (change.distance, change.light) = (args.lab.distance, args.lab.light);
    let mut bus = BoardBus::open(&args.target.board.device)?;
    if args.lab.restart {
        bus.restart()?;
    }
    let mut board = bus.into_board()?;
    let applied =
        args.target.ports_of(&mut board).and_then(|ids| Ok((board.apply(&ids, &change, args.lab.restart)?, ids)));
    if applied.is_err() && args.lab.restart {
        out.warn("the board has restarted, and every setting is at its default");
    }
    let (is_well, ids) = applied?;
    if !is_well {
        out.warn("the link has not come up; `bbcredit show` tells how far it got");
    }
    report(&mut board, &ids, out)
}

fn report(board: &mut Board, ids: &[PortId], out: &Output) -> Outcome {
    let fibre = board.bus().fibre()?;
    let mut text = fibre.map_or(String::new(), |fibre| {
        let cut = if fibre.cut { ", cut" } else { "" };
        format!("Emulated fibre: {}{cut} (up to {})\n", fibre.distance, fibre.longest)
    });
    let mut ports = Map::new();
    for &id in ids {
        let mut port = board.port(id)?;
        let (settings, status) = (json!(port.settings()?), port.status()?);
        let state = if status.link_up { "up" } else { "down" };
        text += &format!("Port {id} is {state}, {}\n", if status.traffic_busy { "sending" } else { "not sending" });
        for key in ["credits", "bb_sc_n", "mode", "drain", "drain_hold", "return_delay", "credit_loss_timeout"] {
            text += &format!("    {:<22} {}\n", key.replace('_', "-"), settings[key].to_string().trim_matches('"'));
        }
        let mut entry = json!(status);
        entry["settings"] = settings;
        ports.insert(id.to_string(), entry);
    }
    out.result(&json!({"device": board.bus().address(), "fibre": fibre, "ports": ports}), text)?;
    Ok(Status::Success)
}
