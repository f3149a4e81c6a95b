//! `bbcredit man`

use super::{Cli, Outcome, Output, Status};
use anyhow::Context;
use bbcredit::files::{Kind, write_all_as};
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
    std::fs::create_dir_all(&args.out).with_context(|| format!("cannot write to {}", args.out.display()))?;
    let mut tool = Cli::command().disable_help_subcommand(true);
    tool.build();
    let mut pages = Vec::new();
    for command in tool.get_subcommands().chain([&tool]) {
        let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render(&mut text)?;
        pages.push((args.out.join(page.get_filename()), text));
    }
    write_all_as(Kind::ManPage, &pages)?;
    let page = args.out.join("bbcredit.1").display().to_string();
    out.result(&json!({ "page": page }), format!("wrote {page}, and a page for each command beside it"))?;
    Ok(Status::Success)
}
