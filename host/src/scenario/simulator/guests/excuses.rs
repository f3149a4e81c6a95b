//! Tells a run that the user's design has failed from one that says nothing of it.

use super::invalid;
use crate::scenario::plan::Plan;
use crate::scenario::record::Record;
use crate::scenario::{Miss, RunError, VariantOutcome};

/// Why a run of the plan's design can be called neither passed nor failed, if that is so.
pub(in crate::scenario) fn unjudged(plan: &Plan, record: &Record, outcome: &VariantOutcome) -> Option<RunError> {
    let source = plan.rtl.as_ref().filter(|_| outcome.violations.is_empty())?;
    let excuse = |miss: &Miss| {
        let unknown = || format!("{} cannot be known of {}", miss.unknown.as_ref().unwrap_or(&miss.what), source.top);
        let other = record.excuses.iter().find(|(what, _)| miss.what.starts_with(what)).map(|it| it.1.clone());
        miss.unknown.is_some().then(unknown).or(other)
    };
    let excuses = outcome.misses.iter().map(excuse).collect::<Option<Vec<_>>>().unwrap_or_default();
    let reason = record.unsupported.clone().or(excuses.into_iter().next())?;
    Some(if source.imposed { RunError::Unsupported(reason) } else { invalid(reason) })
}
