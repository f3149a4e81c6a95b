//! What one run of a program costs.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

use crate::support::repo_root;

pub struct Cost {
    pub seconds: f64,
    /// With that of its children.
    pub cpu_seconds: f64,
    pub megabytes: f64,
    pub printed: String,
}

impl Cost {
    pub fn of(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (succeeded, cost) = Self::until_end(child, start)?;
        ensure!(succeeded, "{command:?} failed:\n{}", cost.printed);
        Ok(cost)
    }

    fn until_end(mut child: Child, start: Instant) -> Result<(bool, Self)> {
        let mut printed = String::new();
        child.stdout.take().map(|mut out| out.read_to_string(&mut printed)).transpose()?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        let (cpu_seconds, megabytes) = ((rusage.utime + rusage.stime).as_secs_f64(), rusage.maxrss as f64 / 1e6);
        Ok((status.success(), Self { seconds: start.elapsed().as_secs_f64(), cpu_seconds, megabytes, printed }))
    }

    pub fn json(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.printed)?)
    }

    pub fn cycles(&self) -> Result<f64> {
        self.json()?["cycles"].as_f64().context("no cycle count")
    }
}

/// A `bbcredit`.
pub struct Binary(pub PathBuf);

impl Binary {
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(repo_root()).args(line.split(' '));
        command
    }

    pub fn sim(&self, flags: &str) -> Result<Cost> {
        Cost::of(&mut self.command(&format!("sim --json {flags}")))
    }

    pub fn scenarios(&self, folder: &Path) -> Result<Cost> {
        Cost::of(self.command("run --jobs 1").arg(folder))
    }

    /// The CPU seconds of a virtual Versa and of its `qualify`.
    pub fn qualify(&self) -> Result<f64> {
        let mut serve = self.command("serve --json --board versa --distance 4km --idle-cpu 0% --listen 127.0.0.1:0");
        let mut board = serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut lines = BufReader::new(board.stdout.take().context("no pipe")?).lines().map_while(Result::ok);
        let device = lines.find_map(|line| line.split('"').find(|word| word.starts_with("tcp:")).map(String::from));
        let host = device.context("the board did not start").and_then(|device| {
            Cost::of(&mut self.command(&format!("qualify --frame-bytes 2148,1024 --duration 20ms --device {device}")))
        });
        board.kill()?;
        Ok(Cost::until_end(board, Instant::now())?.1.cpu_seconds + host?.cpu_seconds)
    }
}
