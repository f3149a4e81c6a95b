//! `bbcredit sim`, and what a whole link must show.

mod advice;
mod causes;
mod files;
mod flags;
mod leap;
mod line;
mod long;
mod models;
mod random;
mod throughput;

use bbcredit::scenario::{Outcome, Scenario, SimOptions};
use serde_json::Value;

use crate::support::bbcredit;

/// A run in which no port breaks a rule. Tests already run side by side, so it takes one thread.
#[track_caller]
fn sim(flags: &str) -> Value {
    let result = bbcredit(&format!("sim --json --threads 1 {flags}")).exits(0).json();
    assert_eq!(result["violations"], Value::Array(Vec::new()), "{flags}");
    result
}

/// The same from a link's TOML, whatever it finds.
#[track_caller]
pub fn simulate(text: &str) -> Outcome {
    let mut options = SimOptions::default();
    options.threads = Some(std::num::NonZeroUsize::MIN);
    text.parse::<Scenario>().unwrap_or_else(|error| panic!("{error}\n{text}")).simulate(&options).unwrap()
}

/// A number from a port's report, named like `a.frames_out`.
#[track_caller]
fn figure(result: &Value, name: &str) -> f64 {
    let (port, key) = name.split_once('.').unwrap();
    result["ports"][port][key].as_f64().unwrap_or_else(|| panic!("no {name} in {result:#}"))
}
