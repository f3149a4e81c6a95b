//! `bbcredit check`

use std::env;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use bbcredit::check::{CheckError, Checker, Evidence, Options, RuleReport, Source, Verdict};
use bbcredit::units::TimeSpan;
use serde_json::json;

use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit check --rtl my_credit.v --top my_credit
  bbcredit check --rtl pkg.sv credit.sv --top credit --port clock=clk --port 'reset=!rst_n' --max-credits 255

`bbcredit generate --block starter --out DIR` writes a module with the ports that this expects.";

/// Judge your own credit engine against ours, over a faulty link
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Verilog or SystemVerilog files, packages first
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    rtl: Vec<PathBuf>,
    /// The engine's module
    #[arg(long, value_name = "NAME")]
    top: String,
    /// Define a macro; repeatable
    #[arg(long, short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Set a parameter of the module; repeatable
    #[arg(long, short = 'G', value_name = "NAME=VALUE")]
    parameter: Vec<String>,
    /// Also look here for included files; repeatable
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Use a port of another name, as in clock=clk; 'reset=!rst_n' inverts it too; repeatable
    #[arg(long, value_name = "OURS=YOURS")]
    port: Vec<String>,
    /// Cycles within which every output must answer a strobe: 1 to 64
    #[arg(long, value_name = "CYCLES", default_value_t = Options::default().max_latency)]
    max_latency: u32,
    /// The most credits that the engine supports
    #[arg(long, value_name = "N", default_value_t = Options::default().max_credits)]
    max_credits: u16,
    /// The largest BB_SC_N that it supports
    #[arg(long, value_name = "N", default_value_t = Options::default().max_bb_sc_n)]
    max_bb_sc_n: u8,
    /// Seeds the traffic and the faults
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// A design that takes longer than this over a thousand cycles has hung
    #[arg(long, value_name = "TIME", default_value = "10s")]
    timeout: TimeSpan,
    /// Where to write a waveform for each failed rule
    #[arg(long, value_name = "DIR", default_value = "check-waves")]
    wave_dir: PathBuf,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut source = Source::default();
    (source.files, source.top, source.include_folders) = (args.rtl, args.top, args.include);
    (source.defines, source.parameters, source.renames) = (args.define, args.parameter, args.port);
    let mut options = Options::default();
    (options.max_latency, options.max_credits) = (args.max_latency, args.max_credits);
    (options.max_bb_sc_n, options.seed, options.wave_folder) = (args.max_bb_sc_n, args.seed, Some(args.wave_dir));
    options.timeout = Duration::try_from_secs_f64(args.timeout.seconds())?;

    let fallback = tempfile::tempdir().map_err(|error| advise(error.into()))?;
    let cache = cache_folder().unwrap_or_else(|| fallback.path().into());
    let checker = Checker::build(&source, &options, &cache).map_err(advise)?;
    if !checker.unknown_inputs().is_empty() {
        out.warn(format!(
            "these inputs are not in the interface, and stay low: {}",
            checker.unknown_inputs().join(", ")
        ));
    }
    let rules = checker.judge().map_err(advise)?;
    let passed = !rules.iter().any(|rule| matches!(rule.verdict, Verdict::Failed(_)));
    let body = json!({
        "top": source.top, "passed": passed, "bb_sc": checker.has_bb_sc(), "max_latency": options.max_latency,
        "max_credits": options.max_credits, "max_bb_sc_n": options.max_bb_sc_n, "seed": options.seed,
        "rules": serde_json::to_value(&rules)?,
    });
    out.result(&body, text(&source.top, &rules)?)?;
    Ok(Status::of_check(passed))
}

/// The user's cache folder, if there is one that can be written to.
fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?.join("bbcredit/check");
    std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).ok()?;
    Some(folder)
}

fn advise(error: CheckError) -> Failure {
    match error {
        CheckError::Ports(_) => Failure::from(error)
            .help("if a port has another name, give it as in --port clock=clk")
            .help("`bbcredit generate --block starter --out DIR` writes a module with the right ports"),
        CheckError::ToolMissing(_) => Failure::from(error)
            .help("install Verilator 5 and a C++ compiler, as with `sudo apt-get install verilator g++`")
            .status(Status::Unavailable),
        CheckError::ToolFailed(..) | CheckError::Io(_) => Failure::from(error).status(Status::Unavailable),
        _ => error.into(),
    }
}

fn text(top: &str, rules: &[RuleReport]) -> Result<String, std::fmt::Error> {
    let (mut table, mut failures) = (String::new(), String::new());
    let (mut passed, mut failed) = (0, 0);
    for RuleReport { name, statement, verdict, .. } in rules {
        match verdict {
            Verdict::Passed { .. } => {
                passed += 1;
                writeln!(table, "passed   {name:17} {statement}")?;
            }
            Verdict::Failed(evidence) => {
                failed += 1;
                writeln!(table, "FAILED   {name:17} {statement}")?;
                explain(&mut failures, name, evidence)?;
            }
            Verdict::Skipped { reason } => writeln!(table, "skipped  {name:17} ({reason})")?,
            _ => {}
        }
    }
    let skipped = rules.len() - passed - failed;
    Ok(format!("{table}{failures}\n{top}: {passed} passed, {failed} failed, {skipped} skipped"))
}

fn explain(text: &mut String, rule: &str, evidence: &Evidence) -> std::fmt::Result {
    let Evidence { problem, cycle, credits, bb_sc_n, trace, wave, .. } = evidence;
    writeln!(text, "\n{rule}, with credits {credits} and BB_SC_N {bb_sc_n}:")?;
    writeln!(text, "    cycle  credit   owed")?;
    for event in trace {
        writeln!(text, "{:9} {:7} {:6}  {}", event.cycle, event.credit, event.owed, event.what.join(" "))?;
    }
    writeln!(text, "{cycle:9} {:14}  {problem}", "")?;
    wave.iter().try_for_each(|wave| writeln!(text, "  waveform: {}, at time {}", wave.display(), 10 * cycle))
}
