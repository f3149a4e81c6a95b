//! `bbcredit run` on fabrics.

use std::fs;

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
fn a_fabric_has_faults_line_code_waveforms_and_a_digest() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let text = r#"version = 1
        links = [{ ends = ["x", "s"], ppm = -1000 }, { ends = ["s", "y"], ppm = 1000 }]
        fabric = { speed = "1G", duration = "300us", switches = ["s"], devices = ["x", "y"] }
        traffic.x = { to = "y", faults = ["rrdy-lost@2"] }
        ports.all.bb_sc_n = 1
        events = [{ at = "200us", port = "x", expect.bb_scr_credits_restored = 1 }]
        expect.ports = { x.faults_injected = 1, "s:x".words_dropped.min = 1, y = { sink_good_frames.min = 10, aborted_in = 0 } }
        variants = [{ name = "one" }, { name = "two", links = [{ ends = ["y", "s"], distance = "100m" }] }]"#;
    fs::write(path("f.toml"), text).unwrap();
    bbcredit(&format!("run {} --bless --wave {}", path("f.toml"), path("w.vcd"))).exits(0).prints("digest pinned");
    assert!(["w.vcd", "w-2.vcd"].iter().all(|name| fs::read_to_string(path(name)).unwrap().contains("module s__y")));
    fs::write(path("f.toml"), fs::read_to_string(path("f.toml")).unwrap().replace("100m", "200m")).unwrap();
    bbcredit(&format!("run {}", path("f.toml"))).exits(1).prints("two: digest: expected").prints("on port 2/");
}

#[test]
fn a_link_has_a_load_and_a_plot() {
    let folder = tempfile::tempdir().unwrap();
    let [file, plot] = ["l.toml", "l.svg"].map(|name| folder.path().join(name).display().to_string());
    let text = "version = 1
        link.distance = '10m'
        traffic.a = { duration = '200us', frame_bytes = 256, load = '40%' }
        expect.a = { utilization = { min = 0.39, max = 0.41 }, limited_by = 'offered-load' }";
    fs::write(&file, text).unwrap();
    bbcredit(&format!("run {file} --plot {plot}")).exits(0);
    assert!(fs::read_to_string(plot).unwrap().contains("credits at a"));
    bbcredit("run tests/scenarios/fabric --plot target/never.svg").exits(2).complains("record one run");
}
