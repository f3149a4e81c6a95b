//! TOML, with errors that give the line and the name that was meant.

use serde::de::DeserializeOwned;

use super::model::VERSION;
use super::{Scenario, ScenarioError};
use crate::text::did_you_mean;

/// Turns serde's list of every valid name into the nearest one.
fn with_nearest_name(message: &str) -> Option<String> {
    let (what, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
        .into_iter()
        .find_map(|(what, start)| Some((what, message.strip_prefix(start)?)))?;
    let (unknown, valid) = rest.rsplit_once("`, expected ")?;
    let guess = did_you_mean(unknown, valid.split('`').skip(1).step_by(2));
    let hint = if guess.is_empty() { format!("; here it must be {valid}") } else { guess };
    Some(format!("unknown {what} `{unknown}`{hint}"))
}

/// Reads either kind of scenario, with errors that give the line.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, ScenarioError> {
    let text = text.trim_start_matches('\u{feff}');
    let located = |error: toml::de::Error| {
        let line_of = |at| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        let message = with_nearest_name(error.message()).unwrap_or_else(|| match error.message().trim_end() {
            "missing field `version`" => {
                format!("the version is missing: start the file with `version = {VERSION}`")
            }
            message => message
                .replace("expected u32", "expected a whole number")
                .replace("expected u64", "expected a whole number")
                .replace("expected usize", "expected a whole number"),
        });
        ScenarioError::Invalid { path: None, line: error.span().map(|span| line_of(span.start)), message }
    };
    // A stray character is often invisible, so a syntax error quotes its line.
    let quoting = |error| match located(error) {
        ScenarioError::Invalid { path, line: Some(line), message } => {
            let quoted: String = text.lines().nth(line - 1).unwrap_or_default().chars().take(80).collect();
            ScenarioError::Invalid { path, line: Some(line), message: format!("{message}, in {quoted:?}") }
        }
        other => other,
    };
    // A newer format's keys would otherwise be reported as mistakes.
    let version = text.parse::<toml::Table>().map_err(quoting)?.get("version").and_then(toml::Value::as_integer);
    if let Some(version) = version.and_then(|version| u32::try_from(version).ok()) {
        Scenario { version, ..Scenario::default() }.validate()?;
    }
    toml::from_str(text).map_err(located)
}
