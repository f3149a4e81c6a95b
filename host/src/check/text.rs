//! A report for a person, and for a CI service.

use std::fmt::{self, Display, Write as _};
use std::time::Duration;

use super::{Answer, CodeCoverage, Evidence, Place, Proof, Report, RuleReport, Verdict};
use crate::junit;
use crate::text::{counted, table};

const MOST_HOLES_SHOWN: usize = 5;
const MOST_PLACES_SHOWN: usize = 20;

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let findings = &self.findings;
        let mut counts = [0; 4];
        for RuleReport { name, statement, verdict, .. } in &findings.rules {
            let (kind, remark) = match verdict {
                Verdict::Passed { .. } => (0, statement.to_string()),
                Verdict::Failed(_) => (1, statement.to_string()),
                Verdict::Skipped { reason } => (2, format!("({reason})")),
                Verdict::Waived => (3, statement.to_string()),
            };
            counts[kind] += 1;
            writeln!(f, "{:8} {name:17} {remark}", ["passed", "FAILED", "skipped", "waived"][kind])?;
        }
        for rule in &findings.rules {
            if let Verdict::Failed(evidence) = &rule.verdict {
                write!(f, "\n{}", explain(rule.name, evidence))?;
            }
        }
        if !findings.messages.is_empty() {
            writeln!(f, "\nThe design printed:")?;
        }
        for message in &findings.messages {
            let again = if message.count > 1 { format!("  ({} times)", message.count) } else { String::new() };
            writeln!(f, "  {}{again}", message.text)?;
        }

        let holes: Vec<_> = findings.coverage.iter().flat_map(|group| &group.missed).collect();
        let bins: usize = findings.coverage.iter().map(|group| group.bins).sum();
        let bb_sc = if self.bb_sc { format!(" and BB_SC_N {}", self.max_bb_sc_n) } else { String::new() };
        writeln!(
            f,
            "\nCoverage: {} of {bins} situations, in {} cycles, up to {}{bb_sc}",
            bins - holes.len(),
            findings.cycles,
            counted(self.max_credits.into(), "credit")
        )?;
        holes.iter().take(MOST_HOLES_SHOWN).try_for_each(|hole| writeln!(f, "  never met: {hole}"))?;
        let CodeCoverage { lines, lines_hit, branches, branches_hit, missed, .. } = &findings.code_coverage;
        if *lines > 0 {
            writeln!(f, "Your code: {lines_hit} of {lines} lines and {branches_hit} of {branches} branches ran")?;
        }
        for Place { file, line, kind, .. } in missed.iter().take(MOST_PLACES_SHOWN) {
            writeln!(f, "  never ran: {file}:{line} ({kind})")?;
        }
        if missed.len() > MOST_PLACES_SHOWN {
            writeln!(f, "  and {} more", missed.len() - MOST_PLACES_SHOWN)?;
        }
        self.proof.iter().try_for_each(|proof| writeln!(f, "Proof: {proof}"))?;

        let [passed, failed, skipped, waived] = counts;
        write!(f, "\n{}: {passed} passed, {failed} failed, {skipped} skipped", self.top)?;
        if waived > 0 {
            write!(f, ", {waived} waived")?;
        }
        match &self.proof {
            Some(Proof { answer: Answer::Refuted { .. }, .. }) => write!(f, "; the proof is refuted"),
            _ => Ok(()),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.answer {
            Answer::Proved => write!(f, "proved, for all time"),
            Answer::Bounded { depth, reached, not_reached } => {
                write!(f, "undecided. No run of {depth} cycles from power-up breaks the contract")?;
                if let Some(least) = reached.iter().filter_map(|it| it.depth).min() {
                    let rules: Vec<_> = reached.iter().map(|it| it.rule).collect();
                    write!(f, "\n  reached, each searched for {least} cycles or more: {}", rules.join(", "))?;
                }
                write!(
                    f,
                    "\n  not reached: {}",
                    if not_reached.is_empty() { "none".into() } else { not_reached.join(", ") }
                )
            }
            Answer::Refuted { rule, evidence } => write!(f, "REFUTED\n{}", explain(rule, evidence).trim_end()),
        }
    }
}

fn explain(rule: &str, evidence: &Evidence) -> String {
    let Evidence { problem, cycle, credits, bb_sc_n, trace, events_omitted, wave, .. } = evidence;
    let row = |cycle: String, what: String| [cycle, String::new(), String::new(), what];
    let mut rows = vec![["    cycle", "credit", " owed", ""].map(String::from)];
    rows.extend(
        trace.iter().map(|it| [it.cycle.to_string(), it.credit.to_string(), it.owed.to_string(), it.what.join(" ")]),
    );
    if *events_omitted > 0 {
        rows.insert(1 + Evidence::FIRST_EVENTS, row("...".into(), format!("({events_omitted} more)")));
    }
    rows.push(row(cycle.to_string(), problem.clone()));
    let mut text = format!("{rule}, with credits {credits} and BB_SC_N {bb_sc_n}:\n{}", table(">>><", rows));
    if let Some(wave) = wave {
        let _ = writeln!(text, "  waveform: {}, at time {}", wave.display(), 10 * cycle);
    }
    text
}

impl Report {
    /// JUnit XML, with a test for each rule and one for the proof.
    pub fn junit(&self) -> String {
        let case =
            |name, verdict, details: &str| junit::case(name, ["check", &self.top], verdict, details, Duration::ZERO);
        let failure = |name, rule, evidence: &Evidence| {
            case(name, junit::Verdict::Failed, &format!("{}\n{}", evidence.problem, explain(rule, evidence)))
        };
        let rules = self.findings.rules.iter().map(|rule| match &rule.verdict {
            Verdict::Passed { .. } => case(rule.name, junit::Verdict::Passed, ""),
            Verdict::Failed(evidence) => failure(rule.name, rule.name, evidence),
            Verdict::Skipped { reason } => case(rule.name, junit::Verdict::Skipped, reason),
            Verdict::Waived => case(rule.name, junit::Verdict::Skipped, "waived"),
        });
        let proof = self.proof.iter().map(|proof| match &proof.answer {
            Answer::Refuted { rule, evidence } => failure("proof", rule, evidence),
            Answer::Proved => case("proof", junit::Verdict::Passed, ""),
            Answer::Bounded { .. } => case("proof", junit::Verdict::Skipped, &proof.to_string()),
        });
        junit::xml(rules.chain(proof))
    }

    /// JUnit XML for a check of `top` that did not get as far as a report.
    pub fn junit_of_error(top: &str, problem: &str) -> String {
        junit::xml([junit::case("check", ["check", top], junit::Verdict::Error, problem, Duration::ZERO)])
    }
}
