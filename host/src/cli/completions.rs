//! `bbcredit completions`

use super::{Cli, Outcome, Output, Status};
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

const EXAMPLE: &str = "\
Example:
  bbcredit completions bash > ~/.local/share/bash-completion/completions/bbcredit";

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "bbcredit", &mut script);
    let script = String::from_utf8(script)?;
    out.result(&json!({ "script": script }), &script)?;
    Ok(Status::Success)
}
