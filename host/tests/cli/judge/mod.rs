//! `bbcredit judge`, on dumps from Icarus, GHDL and our own simulator. The C driver's test has those from Verilator.

mod engine;
mod forms;
mod own;
mod port;

use std::path::Path;

use serde_json::Value;

use crate::support::{Run, bbcredit};

/// With `--json`.
pub fn judge(dump: &Path, flags: &str) -> Run {
    bbcredit(&format!("judge {} --json {flags}", dump.display()))
}

fn rules(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().into()).collect()
}

/// The rules that the dump breaks, in order.
#[track_caller]
pub fn broken(dump: &Path, flags: &str) -> Vec<String> {
    rules(&judge(dump, flags).exits(1).json()["violations"])
}

fn counts<const N: usize>(report: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| report["ports"]["a"][key].as_u64().unwrap_or_else(|| panic!("no {key} in {report:#}")))
}
