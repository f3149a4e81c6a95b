//! `bbcredit check`

use std::path::PathBuf;
use std::time::Duration;

use bbcredit::check::{Checker, Options, Report};
use bbcredit::files::{Destination, Kind};
use bbcredit::units::{FrameSize, TimeSpan};

use super::rtl::RtlArgs;
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit check --rtl my_credit.v --top my_credit
  bbcredit check -f files.f --top credit --port clock=clk --port 'reset=!rst_n' --tie enable=1 --prove
  bbcredit check --rtl design.toml --handshake ready --coverage design.info

`bbcredit generate --block starter --out DIR` writes a module with the ports that this expects.";

/// Judge your own credit engine or receive buffer, by simulation and by proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The engine has this one depth, and needs no tx_credits port
    #[arg(long, value_name = "N")]
    credits: Option<u16>,
    /// The longest frame that a buffer is given [default: 2148]
    #[arg(long, value_name = "BYTES")]
    frame_bytes: Option<FrameSize>,
    /// Also try to prove the credit contract of it
    #[arg(long)]
    prove: bool,
    /// Give the prover this long
    #[arg(long, value_name = "TIME", default_value = "40s", requires = "prove")]
    prove_time: TimeSpan,
    /// Seeds the traffic and the faults
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Try this many seeds, from that one on
    #[arg(long, value_name = "N", default_value_t = Options::default().seeds)]
    seeds: u64,
    /// Stop at the first rule that fails
    #[arg(long)]
    fail_fast: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the line and branch coverage of your sources, as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Where to write a waveform for each failed rule
    #[arg(long, value_name = "DIR", default_value = "check-waves")]
    wave_dir: PathBuf,
    #[command(flatten)]
    rtl: RtlArgs,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut source =
        args.rtl.source()?.ok_or_else(|| Failure::new("no design is named").help("add --rtl FILE --top NAME"))?;
    source.credits = args.credits.or(source.credits);
    let mut options = Options::default();
    (options.seed, options.seeds, options.fail_fast) = (args.seed, args.seeds, args.fail_fast);
    options.prove = args.prove.then_some(Duration::try_from_secs_f64(args.prove_time.seconds())?);
    (options.wave_folder, options.frame_bytes) = (Some(args.wave_dir), args.frame_bytes);

    let inputs = source.named_files().collect::<Vec<_>>();
    let junit = args.junit.map(|path| Destination::open(&path, Kind::Junit, &inputs)).transpose()?;
    let coverage = args.coverage.map(|path| Destination::open(&path, Kind::Coverage, &inputs)).transpose()?;
    let save = |xml: String| junit.as_ref().map_or(Ok(()), |file| file.write(xml));
    if junit.as_ref().is_some_and(|file| !file.is_stream()) {
        save(Report::junit_of_error(&source.top, "the check did not finish"))?;
    }
    let report = Checker::build(&source, &options).and_then(|checker| checker.judge());
    save(report.as_ref().map_or_else(|error| Report::junit_of_error(&source.top, &error.to_string()), Report::junit))?;
    let report = report?;
    coverage.map_or(Ok(()), |file| file.write(&report.findings.code_coverage.lcov))?;
    out.result(&report, &report)?;
    Ok(Status::of_check(report.passed))
}
