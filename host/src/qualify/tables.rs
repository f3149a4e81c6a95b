//! The report in words and tables, which the text, the page and JUnit share.

use std::fmt;
use std::time::Duration;

use super::report::{Check, Curve, Direction, Outage};
use super::{FarEnd, Report, Verdict};
use crate::junit;
use crate::text::table;

pub(super) const CREDITS: &str = "Credits for line rate";
pub(super) const NOT_JUDGED: &str = "not judged";

/// A table under its title. The first row holds the headings.
pub(super) struct Section {
    pub title: String,
    pub remark: Option<String>,
    pub rows: Vec<Vec<String>>,
}

fn section(title: impl Into<String>, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Section {
    let headings = headings.iter().map(|&it| it.into()).collect();
    Section { title: title.into(), remark: None, rows: [headings].into_iter().chain(rows).collect() }
}

fn result(passed: bool) -> String {
    if passed { "pass" } else { "FAIL" }.into()
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

impl Check {
    fn title(&self) -> String {
        self.direction.as_ref().map_or(self.name.into(), |direction| format!("{}, {direction}", self.name))
    }
}

impl Outage {
    fn end(&self) -> String {
        self.to.map_or("not ended".into(), |to| format!("{to:.0}"))
    }

    fn what(&self) -> String {
        let excuse = if self.counts || self.to.is_none() { "" } else { ". This alone fails nothing" };
        format!("While {}, {}{excuse}", self.phase, self.cause)
    }
}

impl Curve {
    fn how(&self) -> String {
        match self.curve.last() {
            None => "from the time that a credit takes".into(),
            Some(top) if self.extrapolated => {
                format!("extrapolated: {} buffers are too few, and reach {:.1}%", self.buffers, top.utilization * 100.0)
            }
            Some(_) => "measured".into(),
        }
    }
}

impl Report {
    /// What was tested.
    pub(super) fn subject(&self) -> &'static str {
        match self.far_end {
            FarEnd::Loop | FarEnd::Emulated => "loop",
            FarEnd::Span => "span",
            FarEnd::Device => "link",
        }
    }

    /// `text`, with the direction if there are two.
    pub(super) fn of_direction(&self, way: &Direction, text: impl fmt::Display) -> String {
        if self.far_end == FarEnd::Span { format!("{text}, {} to {}", way.from, way.to) } else { text.to_string() }
    }

    /// Who and what was tested, a line each.
    pub(super) fn about(&self) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", self.device, self.boards)];
        lines.extend(self.circuit.iter().map(|name| format!("Circuit: {}", name.replace(char::is_control, " "))));
        lines.push(format!("From {:.0} to {:.0}", self.time, self.ended));
        for way in self.directions.iter().rev() {
            let place = if self.far_end == FarEnd::Span { format!(" of port {}", way.to) } else { String::new() };
            lines.extend(way.sfp.iter().map(|sfp| format!("SFP{place}: {sfp}")));
        }
        if let Some(peer) = self.peer {
            lines.push(format!("Far end: {}", peer.login));
            lines.push(format!(
                "It offers {} credits, BB_SC_N {} and data fields of {} bytes. BB_SC_N {} is in force.",
                peer.credits, peer.login.bb_sc_n, peer.data_field_size, peer.bb_sc_n_in_force
            ));
            lines.push(format!(
                "Frames went to {:#08x}. Errors are counted only on their way to the board.",
                peer.destination
            ));
        }
        lines.extend(self.notes.iter().cloned());
        lines
    }

    /// The verdict in a sentence, and what it leaves out.
    pub(super) fn conclusion(&self) -> String {
        let subject = self.subject();
        let verdict = match (self.verdict, self.complete) {
            (Verdict::Pass, _) => format!("The {subject} passes."),
            (Verdict::Fail, true) => format!("The {subject} FAILS."),
            (Verdict::Fail, false) => format!("The {subject} FAILS, and the test is incomplete."),
            (Verdict::Incomplete, _) => "The test is INCOMPLETE. Nothing had failed when it ended.".into(),
        };
        let mut unjudged: Vec<_> =
            self.checks.iter().filter(|it| !it.judged && it.name != "completed").map(|it| it.name).collect();
        unjudged.dedup();
        if unjudged.is_empty() { verdict } else { format!("{verdict} Not judged: {}.", unjudged.join(", ")) }
    }

    /// The checks come first.
    pub(super) fn sections(&self) -> Vec<Section> {
        let checks = self.checks.iter().map(|it| {
            let result = if it.judged { result(it.passed) } else { NOT_JUDGED.into() };
            vec![it.title(), result, or_dash(it.limit.as_ref()), it.finding.clone()]
        });
        let outages = self.outages.iter().map(|it| vec![format!("{:.0}", it.from), it.end(), it.what()]);
        let frames = self.directions.iter().flat_map(|way| {
            way.frames.iter().map(|it| vec![self.of_direction(way, it.bytes), it.credits_needed.to_string(), it.how()])
        });
        let recovery = self.directions.iter().flat_map(|way| {
            way.recovery.iter().map(|it| {
                let counts = [it.credits_lost, it.credits_recovered, it.link_resets].map(|count| count.to_string());
                [&[self.of_direction(way, it.lost)], &counts[..], &[result(it.passed)]].concat()
            })
        });
        let mut all = vec![
            section("Checks", &["Check", "Result", "Limit", "Finding"], checks),
            section("Outages", &["Outage after", "Over by", "What happened"], outages),
        ];
        all.extend(self.for_speed.iter().map(|it| {
            let (credits, is_loop) = (format!("Credits at {}", it.speed), it.measured_on == FarEnd::Loop);
            let headings = ["Frame bytes", &credits, "Cisco's rule", "Brocade's rule", "Span looped back"];
            let rows = it.frames.iter().map(|need| {
                let figures = [Some(need.credits_needed), need.cisco, need.brocade, need.credits_if_looped_back];
                [need.bytes.to_string()]
                    .into_iter()
                    .chain(figures.map(or_dash))
                    .take(4 + usize::from(is_loop))
                    .collect()
            });
            Section { remark: Some(it.basis()), ..section(&credits, &headings[..4 + usize::from(is_loop)], rows) }
        }));
        let credits = format!("Credits at {}", or_dash(self.board.speed));
        all.push(section(CREDITS, &["Frame bytes", &credits, "How"], frames));
        all.push(section(
            "Recovery",
            &["Lost on purpose", "Credits lost", "Recovered", "Link resets", "Result"],
            recovery,
        ));
        all.retain(|section| section.rows.len() > 1);
        all
    }

    /// A test for each check and for each outage. What was not judged is skipped.
    pub fn junit(&self) -> String {
        let case = |name: &str, verdict, details: &str| {
            let group = ["qualify"].into_iter().chain(self.circuit.as_deref());
            let mut case = junit::case(name, group, verdict, details, Duration::ZERO);
            case.set_system_out(details);
            case
        };
        let checks = self.checks.iter().map(|it| {
            let verdict = match (it.judged, it.passed) {
                (false, _) if it.name == "completed" => junit::Verdict::Error,
                (false, _) => junit::Verdict::Skipped,
                (true, true) => junit::Verdict::Passed,
                (true, false) => junit::Verdict::Failed,
            };
            let limit = it.limit.as_ref().map_or(NOT_JUDGED.into(), |limit| format!("limit: {limit}"));
            case(&it.title(), verdict, &format!("{} ({limit})", it.finding))
        });
        let outages = self.outages.iter().zip(1..).map(|(it, number)| {
            let verdict = if it.counts { junit::Verdict::Failed } else { junit::Verdict::Skipped };
            case(&format!("outage {number}"), verdict, &format!("{} ({:.0} to {})", it.what(), it.from, it.end()))
        });
        junit::xml(checks.chain(outages))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.about().iter().try_for_each(|line| writeln!(f, "{line}"))?;
        for Section { remark, rows, .. } in self.sections().into_iter().rev() {
            write!(f, "\n{}", table("<", rows))?;
            remark.iter().try_for_each(|remark| writeln!(f, "{remark}"))?;
        }
        write!(f, "\n{}", self.conclusion())
    }
}
