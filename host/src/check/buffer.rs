//! What a check does differently for a receive buffer.

use std::ops::Range;

use bbcredit_hdl::Width;
use bbcredit_hdl::protocol::MAX_FRAME_WORDS;
use engine_bench::Findings;
use engine_bench::buffer::{self, Rule, TOP_MODULE, Terms};
use verilator::WatchedLibrary;

use super::Options;
use crate::rtl::{Rtl, RtlError};

pub(super) fn rule_names() -> Vec<&'static str> {
    Rule::ALL.iter().map(|rule| rule.name()).collect()
}

fn terms(rtl: &Rtl, options: &Options) -> Result<Terms, RtlError> {
    let source = rtl.source();
    Ok(Terms {
        is_wide: rtl.guest()?.width() == Some(Width::Bits64),
        cuts_through: rtl.has_pin("cut_through"),
        has_warm_reset: rtl.has_pin("warm"),
        max_credits: source.credits.or(source.max_credits),
        fixed_credits: source.credits.is_some(),
        longest_frame: options.frame_bytes.map_or(MAX_FRAME_WORDS as u16, |size| size.words() as u16),
        latency: source.max_latency,
        waived: Rule::ALL.iter().copied().filter(|rule| source.waive.iter().any(|name| name == rule.name())).collect(),
        assertions: !source.no_assertions,
    })
}

/// Compiles the buffer inside its bench.
pub(super) fn build(rtl: &Rtl, options: &Options) -> Result<WatchedLibrary, RtlError> {
    if options.prove.is_some() {
        return Err(RtlError::Invalid(format!(
            "{} is a receive buffer, and only an engine can be proved",
            rtl.source().top
        )));
    }
    rtl.load(TOP_MODULE, &buffer::top_source(terms(rtl, options)?.is_wide), &buffer::top_pins())
}

/// Also gives the most credits that were tried.
pub(super) fn judge(
    rtl: &Rtl,
    library: &WatchedLibrary,
    options: &Options,
    seeds: Range<u64>,
) -> Result<(Findings, u16), RtlError> {
    let power_up = |seed| rtl.power_up(library, seed);
    Ok(buffer::judge(&power_up, library.cover_points(), &terms(rtl, options)?, seeds, options.fail_fast))
}
