//! The command line: a thin layer over the library, one file per subcommand.
//!
//! A subcommand has an `Args` struct, whose `after_help` holds an example, and a function
//! `run(args: Args, out: &Output) -> Outcome`.

#[cfg(unix)]
mod apart;
mod bitstream;
mod board;
mod board_state;
mod check;
mod clear;
mod completions;
mod cure;
mod devices;
mod diagnose;
mod failure;
mod flow;
mod generate;
mod help;
mod inject;
mod journal;
#[cfg(feature = "sim")]
mod judge;
#[cfg(feature = "sim")]
mod link;
mod man;
mod measure;
mod output;
mod pool;
#[cfg(feature = "sim")]
mod progress;
mod qualify;
mod replay;
mod rtl;
mod run;
#[cfg(feature = "sim")]
mod serve;
mod set;
mod settings;
mod show;
mod signals;
#[cfg(feature = "sim")]
mod sim;
mod size;
mod status;
#[cfg(feature = "sim")]
mod sweep;
mod trace;
mod watch;
#[cfg(feature = "sim")]
mod wave;

use bbcredit::files::{Destination, Kind};
use clap::{FromArgMatches, Parser, Subcommand};
use failure::{Advise, Failure, Outcome};
use output::Output;
use status::Status;
use std::process::ExitCode;

/// Simulate, drive, size and diagnose Fibre Channel buffer-to-buffer credit
#[derive(Parser)]
#[command(name = "bbcredit", version, after_help = EXIT_STATUS)]
struct Cli {
    /// Print one JSON object instead of text
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 success, 1 a check failed, 2 bad input or usage, \
                           3 a device or an outside tool is missing or failed.";

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "sim")]
    Sim(Box<sim::Args>),
    Run(Box<run::Args>),
    Pool(pool::Args),
    Diagnose(diagnose::Args),
    Size(size::Args),
    #[cfg(feature = "sim")]
    Sweep(Box<sweep::Args>),
    Generate(generate::Args),
    Check(check::Args),
    #[cfg(feature = "sim")]
    Judge(judge::Args),
    Bitstream(bitstream::Args),
    Devices(devices::Args),
    Qualify(qualify::Args),
    Show(show::Args),
    Watch(watch::Args),
    Clear(clear::Args),
    Set(Box<set::Args>),
    Inject(inject::Args),
    Trace(trace::Args),
    #[cfg(feature = "sim")]
    Serve(serve::Args),
    Completions(completions::Args),
    Man(man::Args),
}

fn dispatch(command: Command, out: &Output) -> Outcome {
    match command {
        #[cfg(feature = "sim")]
        Command::Sim(args) => sim::run(*args, out),
        Command::Run(args) => run::run(*args, out),
        Command::Pool(args) => pool::run(args, out),
        Command::Diagnose(args) => diagnose::run(args, out),
        Command::Size(args) => size::run(args, out),
        #[cfg(feature = "sim")]
        Command::Sweep(args) => sweep::run(*args, out),
        Command::Generate(args) => generate::run(args, out),
        Command::Check(args) => check::run(args, out),
        #[cfg(feature = "sim")]
        Command::Judge(args) => judge::run(args, out),
        Command::Bitstream(args) => bitstream::run(args, out),
        Command::Devices(args) => devices::run(args, out),
        Command::Qualify(args) => qualify::run(args, out),
        Command::Show(args) => show::run(args, out),
        Command::Watch(args) => watch::run(args, out),
        Command::Clear(args) => clear::run(args, out),
        Command::Set(args) => set::run(*args, out),
        Command::Inject(args) => inject::run(args, out),
        Command::Trace(args) => trace::run(args, out),
        #[cfg(feature = "sim")]
        Command::Serve(args) => serve::run(args, out),
        Command::Completions(args) => completions::run(args, out),
        Command::Man(args) => man::run(args, out),
    }
}

/// Ends the program over its arguments, or with the help that they asked for.
fn refuse(error: &clap::Error) -> ! {
    let is_json = std::env::args_os().take_while(|it| it != "--").any(|it| it == "--json");
    let text = error.to_string();
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Output::new(is_json && error.use_stderr()).error(message.trim_end(), &[]);
    error.exit()
}

pub(crate) fn main() -> ExitCode {
    let matches = help::command().try_get_matches().unwrap_or_else(|error| refuse(&error));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| refuse(&error));
    let out = Output::new(cli.json);
    #[cfg(unix)]
    if let Some(code) = apart::supervise(&out) {
        return code;
    }
    match cli.command {
        // These take a signal as the request to finish.
        Command::Watch(_) | Command::Qualify(_) | Command::Set(_) => {}
        #[cfg(feature = "sim")]
        Command::Serve(_) => {}
        _ => signals::tidy_before_ending(),
    }
    #[cfg(feature = "sim")]
    bbcredit_sim::on_build(|name| eprintln!("Building the simulator's model {name}. That takes some seconds, once."));
    let _reserved = cli.json.then(|| Destination::open("-".as_ref(), Kind::Edited, &[]));
    let outcome = flow::check(&matches).and_then(|()| dispatch(cli.command, &out));
    let status = outcome.and_then(|status| out.flush().map(|()| status)).unwrap_or_else(|failure| failure.report(&out));
    ExitCode::from(status as u8)
}
