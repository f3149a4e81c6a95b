//! `bbcredit run` on fabrics.

use std::fs;

use crate::board::Served;
use crate::support::bbcredit;

const SLOW_DEVICE: &str = r#"
version = 1
links = [{ ends = ["x", "s"] }, { ends = ["s", "y"] }]
fabric = { speed = "1G", duration = "200us", switches = ["s"], devices = ["x", "y"] }
ports = { all.credits = 4, y.drain = "10%" }
traffic.x = { to = "y", frame_bytes = 128 }
expect.verdict = "healthy"
"#;

#[test]
fn a_failing_fabric_gives_its_culprit_in_text_json_junit_and_a_plot() {
    let folder = tempfile::tempdir().unwrap();
    let [file, junit, plot] = ["f.toml", "f.xml", "f.svg"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&file, SLOW_DEVICE).unwrap();
    let miss = "fabric: verdict: expected healthy, got slow-drain";
    let text = bbcredit(&format!("run {file} --ports --junit {junit} --plot {plot}")).exits(1);
    text.prints(miss).prints("The culprit is y").prints("A model, not gateware: forwarding inside s.");
    assert!(fs::read_to_string(junit).unwrap().contains(&format!("<failure message=\"{miss}")));
    assert!(fs::read_to_string(plot).unwrap().contains("x to y"));

    let result = bbcredit(&format!("run {file} --json")).exits(1).json();
    let variant = &result["scenarios"][0]["variants"][0];
    assert_eq!((&variant["culprit"], &variant["trail"]), (&"y".into(), &vec!["x", "s:y"].into()));
    assert!(variant["ports"]["s:y"]["txwait_ticks"].as_u64() > Some(50));
    bbcredit(&format!("run {file} --plot {file}")).exits(2);
    assert_eq!(fs::read_to_string(file).unwrap(), SLOW_DEVICE);
}

#[test]
fn a_board_skips_fabrics_with_the_reason() {
    let result = Served::start().run("run tests/scenarios/fabric").exits(0);
    result.prints("exist only in the simulator").prints("0 passed, 0 failed, 5 skipped");
}

#[test]
fn a_recording_of_the_wrong_kind_is_refused() {
    bbcredit("run tests/scenarios/fabric --plot target/never.svg").exits(2).complains("one run of a fabric");
    bbcredit("run tests/scenarios/fabric/lanes.toml --wave target/never.fst").exits(2).complains("this is a fabric");
}
