//! Results as JUnit XML, which every CI service reads.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::text::well_formed;

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "they are JUnit's own words")]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
    Error,
}

/// One test. `group` places it in the CI service's tree, and the first line of `details` is its message.
pub fn case<'a>(
    name: &str,
    group: impl IntoIterator<Item = &'a str>,
    verdict: Verdict,
    details: &str,
    time: Duration,
) -> TestCase {
    let mut status = match verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(details.lines().next().unwrap_or_default()).set_description(details);
    // Jenkins makes a package and a class of this, and a URL of each.
    let word = |part: &str| part.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
    let class: Vec<_> = ["bbcredit".into()].into_iter().chain(group.into_iter().map(word)).collect();
    let mut case = TestCase::new(name, status);
    case.set_classname(class.join(".")).set_time(time);
    case
}

/// The report, for an output of [`Kind::Junit`](crate::files::Kind::Junit).
pub fn xml(cases: impl IntoIterator<Item = TestCase>) -> String {
    let (mut report, mut suite) = (Report::new("bbcredit"), TestSuite::new("bbcredit"));
    suite.add_test_cases(cases);
    let time = suite.test_cases.iter().filter_map(|case| case.time).sum();
    suite.set_time(time);
    well_formed(&report.set_time(time).add_test_suite(suite).to_string().expect("writing to memory cannot fail"))
}
