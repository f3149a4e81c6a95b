mod buffer;
mod fitting;
mod proofs;
mod verdicts;

use std::fs;
use std::process::Command;

use bbcredit::check::STARTER;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, command, repo_root};

pub const EXAMPLE: &str = "examples/credit-engine/credit_engine.v";
/// Leaves out the trials that take millions of cycles.
const QUICK: &str = "--max-credits 300 --max-bb-sc-n 5 --waive long-run,long-stall,faulty-link";

/// A folder for sources and waveforms.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("my rtl ").tempdir().unwrap())
    }

    fn command(&self, source: &str, line: &str) -> Command {
        let file = self.0.path().join("design.sv");
        fs::write(&file, source).unwrap();
        let mut command = command();
        command.env("PATH", path_with_provers());
        command.env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).args(["check", "--wave-dir"]).arg(self.0.path());
        command.arg("--rtl").arg(file).args(line.split_whitespace());
        command
    }

    fn check(&self, source: &str, line: &str) -> Run {
        finish(&mut self.command(source, line))
    }

    /// Checks the starter with `extra` in its body.
    fn check_starter(&self, extra: &str, line: &str) -> Run {
        self.check(&STARTER.replace("endmodule", &format!("{extra}\nendmodule")), &format!("--top my_credit {line}"))
    }
}

/// `./dev setup` puts them in `.tools`.
fn path_with_provers() -> String {
    format!("{}:{}/.tools/bin", std::env::var("PATH").unwrap(), repo_root().display())
}

pub fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn example() -> String {
    fs::read_to_string(repo_root().join(EXAMPLE)).unwrap()
}

fn rules<'a>(report: &'a Value, status: &str) -> Vec<&'a Value> {
    report["rules"].as_array().unwrap().iter().filter(|rule| rule["status"] == status).collect()
}

fn names<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    rules(report, status).iter().map(|rule| rule["name"].as_str().unwrap()).collect()
}
