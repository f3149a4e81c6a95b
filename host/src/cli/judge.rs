//! `bbcredit judge`

use std::path::PathBuf;

use bbcredit::files::{Destination, Kind};
use bbcredit::judge::{JudgeError, Options, Report, is_reading, judge};
use bbcredit::rtl::Handshake;
use bbcredit::units::Speed;
use clap::value_parser;

use super::cure::quoted;
use super::rtl::named;
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit judge link.vcd --plot credits.svg --wire-pcap wire.pcapng
  bbcredit judge tb.fst --scope tb.dut --port clock=clk --port 'reset=!rst_n' --port 'line_tx_data=tx[31:0]'
  bbcredit judge ila.csv --speed 8G --tx-credits 32 --rx-credits 16 --bb-sc-n 0";

const TERMS: &str = "For a dump with no login";

/// Judge a port or a credit engine in a waveform from your own simulator or logic analyser
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A VCD, FST or GHW file, or a logic analyser's CSV
    file: PathBuf,
    /// Where the signals are; the end of the path will do [default: the only scope that has them]
    #[arg(long, value_name = "PATH")]
    scope: Option<String>,
    /// Use a signal of another name, as in clock=clk, 'reset=!rst_n' or 'line_tx_control=tx[35]'; repeatable
    #[arg(long, value_name = "OURS=YOURS")]
    port: Vec<String>,
    /// Link speed, for TxWait and rates [default: that of the dump's clock]
    #[arg(long)]
    speed: Option<Speed>,
    /// The port's lanes; with more than one it returns credit with VC_RDY
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=4))]
    lanes: u8,
    /// Cycles within which an engine answers a strobe, or that a port may take beyond our own
    #[arg(long, value_name = "CYCLES", default_value_t = 16, value_parser = value_parser!(u32).range(1..=1 << 24))]
    max_latency: u32,
    /// An owed R_RDY may be held this long, as by a design that batches
    #[arg(long, value_name = "CYCLES", default_value_t = 0, value_parser = value_parser!(u32).range(..=1_000_000))]
    max_hold: u32,
    /// How words are taken from an engine, as in `check`
    #[arg(long, value_name = "KIND", default_value = "strobe", value_parser = named::<Handshake>(&["strobe", "ready", "pulse"]))]
    handshake: Handshake,
    /// An engine starts with no credit, and hands out its own after reset
    #[arg(long)]
    initial_grant: bool,
    /// Do not hold the design to a rule; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    waive: Vec<String>,

    /// The credits that the peer gave it
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = TERMS)]
    tx_credits: Option<u16>,
    /// The credits that it gave the peer
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = TERMS)]
    rx_credits: Option<u16>,
    /// A checkpoint follows every 2^N frames or R_RDYs: 0 (off) to 15
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=15), help_heading = TERMS)]
    bb_sc_n: Option<u8>,

    /// Draw its credit and buffer fill against time, as SVG
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    plot: Option<PathBuf>,
    /// Write every frame on the wire, both ways and login included, as pcapng
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    wire_pcap: Option<PathBuf>,
    /// Write a result for each rule, as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    junit: Option<PathBuf>,
}

fn advised(error: JudgeError) -> Failure {
    let help = match &error {
        JudgeError::Missing(pins) => {
            let (pin, nearest) = pins.iter().find_map(|(pin, nearest)| Some((pin, nearest.first()?))).unzip();
            let example = pin.zip(nearest).filter(|(pin, _)| !pin.contains('.')).map(|(pin, it)| format!("{pin}={it}"));
            format!(
                "name each signal as in --port {}, and see that the dump records it",
                quoted(&example.unwrap_or("clock=clk".into()))
            )
        }
        JudgeError::SeveralScopes(scopes) => format!("pick one, as with --scope {}", quoted(&scopes[0])),
        JudgeError::Width { pin, .. } => format!("take a part of a signal as in --port '{pin}=NAME[31:0]'"),
        JudgeError::NoTerms(_) => "give the terms in force with --tx-credits, --rx-credits and --bb-sc-n".into(),
        JudgeError::Write(_) | JudgeError::Unreadable(..) | JudgeError::Flag(_) => return error.into(),
    };
    Failure::from(error).help(help)
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (file, junit) = (args.file, args.junit);
    let options = Options {
        scope: args.scope,
        ports: args.port,
        tx_credits: args.tx_credits,
        rx_credits: args.rx_credits,
        bb_sc_n: args.bb_sc_n,
        lanes: args.lanes,
        speed: args.speed,
        max_latency: args.max_latency,
        handshake: args.handshake,
        initial_grant: args.initial_grant,
        max_hold: args.max_hold,
        waive: args.waive,
        plot: args.plot,
        wire_pcap: args.wire_pcap,
    };
    let junit = junit.map(|path| Destination::open(&path, Kind::Junit, std::slice::from_ref(&file))).transpose()?;
    let save = |xml: String| junit.as_ref().map_or(Ok(()), |file| file.write(xml));
    if junit.as_ref().is_some_and(|file| !file.is_stream()) {
        save(Report::junit_of_error("the dump was not judged to its end"))?;
    }
    // The libraries panic on some damaged dumps, which comes back as an error with the same message.
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_reading() {
            usual_hook(panic)
        }
    }));
    let report = judge(&file, &options);
    save(report.as_ref().map_or_else(|error| Report::junit_of_error(&error.to_string()), Report::junit))?;
    let report = report.map_err(advised)?;
    out.result(&report, &report)?;
    Ok(Status::of_check(report.passed))
}
