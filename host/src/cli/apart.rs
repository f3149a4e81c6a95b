//! Runs a command that loads the user's RTL in a child process, so that a crash in it is reported like any fault.

use std::env;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::process::{self, Command, ExitCode};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use signal_hook::iterator::Signals;

use super::{Advise, Failure, Output, Status, signals};

/// Holds the id of the process that is, or is to be, the parent.
const PARENT: &str = "BBCREDIT_PARENT";
const GLANCE: Duration = Duration::from_millis(200);

fn is_parent(id: u32) -> bool {
    env::var(PARENT).is_ok_and(|parent| parent == id.to_string())
}

pub(super) fn is_child() -> bool {
    is_parent(parent_id())
}

fn same_command() -> anyhow::Result<Command> {
    let mut command = Command::new(env::current_exe().context("cannot find this program's own file")?);
    command.args(env::args_os().skip(1)).env(PARENT, process::id().to_string());
    Ok(command)
}

/// Returns only in the child. Otherwise the command starts again, so call this before it writes anything.
pub(super) fn continue_in_child() -> Result<(), Failure> {
    if is_child() {
        return Ok(());
    }
    Err(same_command()?.exec()).context("cannot start a child process").status(Status::Unavailable)
}

/// In the parent, runs the child and returns how the program is to end.
pub(super) fn supervise(out: &Output) -> Option<ExitCode> {
    let parent = parent_id();
    if is_parent(parent) {
        thread::spawn(move || {
            while parent_id() == parent {
                thread::sleep(GLANCE);
            }
            signal_hook::low_level::raise(libc::SIGTERM)
        });
    }
    is_parent(process::id()).then(|| run_child(out).unwrap_or_else(|failure| ExitCode::from(failure.report(out) as u8)))
}

fn run_child(out: &Output) -> Result<ExitCode, Failure> {
    let mut endings = Signals::new(signals::ending_signals()).status(Status::Unavailable)?;
    let mut child = same_command()?.spawn().status(Status::Unavailable)?;
    let id = child.id().cast_signed();
    thread::spawn(move || {
        for signal in endings.forever() {
            // A terminal signals the child too, which takes a second signal as the order to stop at once.
            thread::sleep(GLANCE);
            #[allow(unsafe_code, reason = "the standard library can send only SIGKILL")]
            // SAFETY: the call takes two numbers and touches no memory.
            let _ = unsafe { libc::kill(id, signal) };
        }
    });
    let status = child.wait().status(Status::Unavailable)?;
    match (status.code(), status.signal()) {
        (Some(code), _) => return Ok(ExitCode::from(code as u8)),
        (_, Some(signal)) if signals::ending_signals().contains(&signal) => {
            signal_hook::low_level::emulate_default_handler(signal)?
        }
        _ => {}
    }
    let problem = format!("the design stopped the simulation: it crashed ({status})");
    if out.is_json() {
        out.json(&serde_json::json!({ "passed": false, "problem": problem }))?;
    }
    Err(Failure::new(problem)
        .help("look at its DPI functions and any use of $c or $system")
        .status(Status::CheckFailed))
}
