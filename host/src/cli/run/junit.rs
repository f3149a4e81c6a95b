//! Results as JUnit XML, which every CI service reads.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::case::{Report, Verdict};

/// XML has no way to write most control characters, even escaped.
fn writable(text: &str) -> String {
    text.replace(|it: char| (it.is_control() && it != '\n') || matches!(it, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

fn case(xml: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let folder = Path::new(&report.file).parent().and_then(Path::to_str).filter(|folder| !folder.is_empty());
    let element = xml.create_element("testcase").with_attributes([
        ("name", &*writable(&report.name)),
        ("classname", &*writable(folder.unwrap_or("scenarios"))),
        ("file", &*writable(&report.file)),
        ("time", &*format!("{:.3}", report.seconds)),
    ]);
    let tag = match report.status {
        Verdict::Passed => return element.write_empty().map(drop),
        Verdict::Failed => "failure",
        Verdict::Skipped => "skipped",
        Verdict::Error => "error",
    };
    let details = writable(&report.details());
    let message = ("message", details.lines().next().unwrap_or_default());
    let inner = |xml: &mut Writer<_>| {
        xml.create_element(tag).with_attribute(message).write_text_content(BytesText::new(&details)).map(drop)
    };
    element.write_inner_content(inner).map(drop)
}

pub(super) fn xml(reports: &[Report]) -> io::Result<Vec<u8>> {
    let totals = [
        ("name", "bbcredit".into()),
        ("tests", reports.len().to_string()),
        ("failures", Verdict::Failed.count(reports).to_string()),
        ("errors", Verdict::Error.count(reports).to_string()),
        ("skipped", Verdict::Skipped.count(reports).to_string()),
        ("time", format!("{:.3}", reports.iter().fold(0.0, |sum, report| sum + report.seconds))),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals());
        suite.write_inner_content(|xml| reports.iter().try_for_each(|report| case(xml, report))).map(drop)
    })?;
    Ok([xml.into_inner(), b"\n".into()].concat())
}
