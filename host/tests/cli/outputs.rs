//! No command destroys a file of the user's.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const SCENARIO: &str = "version = 1\nlink.distance = '10m'\ntraffic.a.frames = 2\n";
const SIM: &str = "bbcredit sim --distance 10m --frames 2";

/// Runs a line of shell in `folder`, with the binary on the path.
pub fn shell(folder: &Path, line: &str) -> Output {
    let tools = Path::new(env!("CARGO_BIN_EXE_bbcredit")).parent().unwrap().display();
    let line = format!("PATH='{tools}':$PATH; {line}");
    Command::new("bash").args(["-c", &line]).current_dir(folder).output().unwrap()
}

#[track_caller]
fn exits(folder: &Path, status: i32, line: &str) -> String {
    let output = shell(folder, line);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{line}: {errors}");
    errors.into()
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    ["a.toml", "b.toml"].iter().for_each(|name| fs::write(folder.path().join(name), SCENARIO).unwrap());
    folder
}

#[test]
fn an_output_replaces_its_own_kind_and_nothing_else() {
    let folder = folder();
    let (folder, sweep) = (folder.path(), "bbcredit sweep --distance 10m --credits 1,2 --frame-bytes 36");
    for (command, name) in [
        ("bbcredit run a.toml --junit", "r.xml"),
        (&format!("{SIM} --wave"), "w.vcd"),
        (&format!("{SIM} --wave"), "w.fst"),
        (&format!("{SIM} --pcap"), "p.pcap"),
        (&format!("{SIM} --wire-pcap"), "p.pcapng"),
        (&format!("{SIM} --plot"), "p.svg"),
        (&format!("{SIM} --diagram"), "d.svg"),
        (&format!("{SIM} --save-scenario"), "s.toml"),
        (&format!("{sweep} --csv"), "s.csv"),
    ] {
        let line = format!("{command} {name}");
        exits(folder, 0, &format!("touch {name} && {line} && {line}"));
        assert!(exits(folder, 2, &format!("chmod a-w {name}; {line}")).contains("read-only"));
        assert!(exits(folder, 2, &format!("cp -f --remove-destination a.toml {name}; {line}")).contains("left alone"));
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), SCENARIO);
    }
    exits(folder, 0, "for _ in 1 2; do bbcredit generate --out g --block engine && bbcredit man --out g || exit; done");
    exits(folder, 2, "echo 'module mine;' > g/bbcredit_engine.v; bbcredit generate --out g --block engine");
    exits(folder, 0, &format!("{SIM} --save-scenario e.toml"));
    exits(folder, 2, &format!("echo '# mine' >> e.toml; {SIM} --save-scenario e.toml"));
}

#[test]
fn a_forgotten_name_an_input_and_a_second_output_are_refused() {
    let folder = folder();
    exits(folder.path(), 0, &format!("{SIM} --pcap x.pcap > c.txt; cp c.txt d.txt; cksum * > .sums"));
    for line in [
        "bbcredit run --junit *.toml",
        "bbcredit diagnose --speed 4G --distance 1km --scenario *.txt",
        "bbcredit diagnose --speed 4G --distance 1km - --scenario c.txt < c.txt",
        "bbcredit watch --prometheus a.toml",
        "bbcredit sim --replay x.pcap --pcap ./x.pcap",
        &format!("{SIM} --pcap y --save-scenario y"),
        &format!("{SIM} --pcap - --json"),
        "bbcredit sim --duration 1h --save-scenario nowhere/x.toml",
    ] {
        exits(folder.path(), 2, line);
        exits(folder.path(), 0, "cksum * | cmp - .sums && ! ls .bbcredit-*");
    }
}

#[test]
fn a_stream_is_added_to() {
    let folder = folder();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    exits(folder.path(), 0, "echo before > ci.log; bbcredit run a.toml --junit /dev/stdout >> ci.log");
    assert!(read("ci.log").starts_with("before\npass") && read("ci.log").matches("<testsuites").count() == 1);
    assert!(exits(folder.path(), 0, "bbcredit run a.toml --junit - > r.xml").contains("1 passed"));
    assert!(read("r.xml").starts_with("<?xml") && read("r.xml").contains(r#"classname="bbcredit.run""#));
    exits(folder.path(), 0, &format!("{SIM} --pcap x.pcap && {SIM} --pcap - | cmp - x.pcap && test ! -e ./-"));
}

#[test]
fn the_report_never_stays_green_after_a_wrong_file_or_a_signal() {
    let folder = folder();
    let report = || fs::read_to_string(folder.path().join("r.xml")).unwrap();
    let run = "bbcredit run -j1 . --junit r.xml";
    exits(folder.path(), 0, run);
    assert!(report().contains(r#"tests="2" skipped="0" failures="0" errors="0""#));
    exits(folder.path(), 2, &format!("echo 'versio = 1' > b.toml; {run}"));
    assert!(report().contains(r#"errors="2""#) && report().contains("did you mean"), "{}", report());

    fs::write(folder.path().join("b.toml"), "version = 1\ntraffic.a.duration = '1h'").unwrap();
    exits(folder.path(), 128 + 15, &format!("{run} > log & until [ -s log ]; do sleep 0.1; done; kill $!; wait $!"));
    assert!(report().contains(r#"tests="2" skipped="0" failures="0" errors="1""#) && report().contains("not run"));
}
