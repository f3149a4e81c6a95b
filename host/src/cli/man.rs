//! `bbcredit man`

use super::{Cli, Outcome, Output, Status};
use anyhow::Context;
use clap::CommandFactory;
use serde_json::json;
use std::path::PathBuf;

const EXAMPLE: &str = "\
Example:
  bbcredit man --out ~/.local/share/man/man1";

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Args {
    /// Folder to write to; made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    std::fs::create_dir_all(&args.out)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &args.out))
        .with_context(|| format!("cannot write to {}", args.out.display()))?;
    let page = args.out.join("bbcredit.1").display().to_string();
    out.result(&json!({ "page": page }), format!("wrote {page}, and a page for each command beside it"))?;
    Ok(Status::Success)
}
