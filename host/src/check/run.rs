//! Runs the bench program as a child process.

use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::judge::{Judge, Tally};
use super::trial::Trial;
use super::{Evidence, Options};

/// The bench's exit statuses.
const HUNG: i32 = 90;
const FINISHED: i32 = 91;

const WAVE_CYCLES_BEFORE: u64 = 5000;
const WAVE_CYCLES_AFTER: u64 = 8;
const KEPT_OUTPUT_BYTES: usize = 2000;

pub(super) struct Bench {
    pub program: PathBuf,
    pub _folder: TempDir,
}

impl Bench {
    fn start(&self, trial: &Trial, options: &Options, finish: impl FnOnce(&mut Command)) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        let timeout = options.timeout.as_millis().min(u32::MAX.into());
        command.args([options.seed.to_string(), options.max_latency.to_string(), timeout.to_string()]);
        finish(command.stdin(Stdio::piped()));
        let mut child = command.spawn()?;
        // The bench reads all of this before it runs any of the design.
        child.stdin.take().expect("piped").write_all(trial.to_string().as_bytes())?;
        Ok(child)
    }

    /// Runs `trial` to its end, or to the first thing that the design does wrong.
    pub fn judge(&self, trial: &Trial, options: &Options) -> io::Result<Result<Tally, Box<Evidence>>> {
        let mut child = self.start(trial, options, |command| {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        })?;
        let (sender, printed) = mpsc::channel();
        let stderr = child.stderr.take().expect("piped");
        thread::spawn(move || sender.send(tail(stderr)));
        let mut records = BufReader::new(child.stdout.take().expect("piped"));

        let mut judge = Judge::new(trial, options.max_latency);
        for phase in &trial.phases {
            for _ in 0..phase.cycles {
                let mut record = [0; 4];
                if records.read_exact(&mut record).is_err() {
                    let status = child.wait()?;
                    // A program that the design started may hold the pipe open for ever.
                    let printed = printed.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
                    return Ok(Err(judge.evidence(phase, why_it_ended(status, &printed, options), true)));
                }
                if let Err(problem) = judge.step(phase, u32::from_ne_bytes(record)) {
                    child.kill()?;
                    child.wait()?;
                    return Ok(Err(judge.evidence(phase, problem, false)));
                }
            }
        }
        child.wait()?;
        Ok(Ok(judge.tally))
    }

    /// Runs `trial` again, and writes the cycles round `cycle` to `wave`.
    pub fn record(&self, trial: &Trial, options: &Options, cycle: u64, wave: &Path) -> io::Result<()> {
        let window = [cycle.saturating_sub(WAVE_CYCLES_BEFORE), cycle + WAVE_CYCLES_AFTER];
        let mut child = self.start(trial, options, |command| {
            command.arg(wave).args(window.map(|cycle| cycle.to_string())).stdout(Stdio::null()).stderr(Stdio::null());
        })?;
        child.wait().map(drop)
    }
}

/// The end of all that `stream` gives, however much that is.
fn tail(mut stream: impl Read) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; 8192]);
    while let Ok(length @ 1..) = stream.read(&mut chunk) {
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_OUTPUT_BYTES));
    }
    String::from_utf8_lossy(&kept).replace(|c: char| c.is_control() && c != '\n', " ")
}

fn why_it_ended(status: ExitStatus, printed: &str, options: &Options) -> String {
    let said = |mark: &str| printed.lines().find(|line| line.contains(mark)).map(|line| format!(": {}", line.trim()));
    match status.code() {
        Some(HUNG) => format!("the design hung, and was stopped after {:?}; look for an endless loop", options.timeout),
        Some(FINISHED) => format!("the design ended the simulation{}", said("$finish").unwrap_or_default()),
        _ if printed.contains("did not converge") => "the design never settles; look for a zero-delay loop".into(),
        _ => {
            let cause = said("%Fatal").or_else(|| said("%Error")).unwrap_or_else(|| format!(" ({status})"));
            format!("the design stopped the simulation{cause}")
        }
    }
}
