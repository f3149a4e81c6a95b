//! `bbcredit run`

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::board::Served;
use crate::support::{Run, bbcredit, repo_root, run};

const FIVE_FRAMES: &str = "version = 1\nlink.distance = '10m'\ntraffic.a = { frames = 5, frame_bytes = '36-200' }\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, more) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{FIVE_FRAMES}{more}\n")).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, flags: &str) -> Run {
        bbcredit(&format!("run {} {flags}", self.path("")))
    }
}

fn field(result: &Value, key: &str) -> Vec<String> {
    result["scenarios"].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_shipped_scenario_passes() {
    let result = bbcredit("run tests/scenarios").exits(0).prints(" 0 failed, 0 skipped");
    assert!(result.stdout.lines().filter(|line| line.starts_with("pass")).count() >= 40);
}

#[test]
fn the_library_runs_scenarios_and_panics_on_a_miss() {
    bbcredit::scenario::assert_passes(repo_root().join("tests/scenarios/recovery/lost-rrdys.toml"));
    let path = Folder::with(&[("wrong.toml", "expect.b.frames_in = 6")]);
    assert!(std::panic::catch_unwind(|| bbcredit::scenario::assert_passes(path.path(""))).is_err());
}

#[test]
fn a_failure_shows_expected_against_actual_and_a_replay_that_works() {
    let folder = Folder::with(&[("good.toml", ""), ("deep/it's <bad>.toml", "expect.b.frames_in = { min = 6 }")]);
    let result = folder.run(&format!("--junit {}", folder.path("out.xml"))).exits(1);
    let result = result.prints("b.frames_in: expected 6 or more, got 5").prints("1 passed, 1 failed");

    let xml = folder.read("out.xml");
    assert!(xml.contains(r#"tests="2" skipped="0" failures="1""#) && xml.contains("&lt;bad&gt;.toml"), "{xml}");
    assert_eq!(xml.matches("<failure message=\"b.frames_in").count(), 1);

    let replay = result.stdout.lines().find_map(|line| line.trim().strip_prefix("replay: bbcredit")).unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("\"$0\" {replay}"), env!("CARGO_BIN_EXE_bbcredit")]).current_dir(folder.0.path());
    assert_eq!(shell.output().unwrap().status.code(), Some(1));
    assert!(fs::metadata(folder.path("failure.fst")).unwrap().len() > 1000);
}

#[test]
fn an_unexpected_stall_fails_and_so_does_a_missing_one() {
    Folder::with(&[("x.toml", "ports.b.drain = '0%'")]).run("").exits(1).prints("expected no stall");
    Folder::with(&[("x.toml", "expect_stall = true")]).run("").exits(1).prints("expected a stall");
}

#[test]
fn shards_cover_every_run_once_and_seeds_differ() {
    let folder = Folder::with(&[("a.toml", ""), ("b/c.toml", ""), ("notes.txt", "")]);
    let all = folder.run("--seeds 2 --json").exits(0).json();
    assert_ne!(field(&all, "digest")[0], field(&all, "digest")[2]);
    let shard = |k| field(&folder.run(&format!("--seeds 2 --shard {k}/3 --json")).exits(0).json(), "name");
    let (mut parts, mut whole) = ([1, 2, 3].map(shard).concat(), field(&all, "name"));
    parts.sort();
    whole.sort();
    assert_eq!((parts.len(), parts), (4, whole));
    folder.run("--shard 0/3").exits(2).complains("from 1 to N");
}

#[test]
fn a_pinned_digest_catches_and_locates_a_change_of_one_cycle() {
    let folder = Folder::with(&[("x.toml", "digest = '' # kept")]);
    folder.run("").exits(1);
    folder.run("--bless").exits(0).prints("digest pinned");
    folder.run("--seeds 2").exits(0);
    assert!(folder.read("x.toml").contains("\" # kept"));

    // At 4G two metres of fibre are one cycle.
    fs::write(folder.path("x.toml"), folder.read("x.toml").replace("10m", "12m")).unwrap();
    let trace = folder.read("x.trace");
    let first: u64 =
        trace.lines().find(|line| line.starts_with("b ")).unwrap().split(' ').nth(2).unwrap().parse().unwrap();
    folder.run("").exits(1).prints(&format!("on port b, R_RDY at cycle {first} is now R_RDY at cycle {}", first + 1));
}

#[test]
fn a_wrong_file_stops_the_suite_before_it_starts() {
    let folder = Folder::with(&[("good.toml", ""), ("typo.toml", "ports.a.credit = 3")]);
    let result = folder.run("").exits(2).complains("typo.toml, line 4: unknown key `credit`; did you mean `credits`?");
    assert_eq!(result.stdout, "");
    Folder::with(&[]).run("").exits(2).complains("no scenario");
    Folder::with(&[("x.toml", "ports.a.credits = 9000")])
        .run("")
        .exits(2)
        .complains("x.toml: port a: it has 8192 receive buffers, so `credits`");
}

#[test]
fn sim_saves_a_scenario_that_runs_the_same() {
    let folder = Folder::with(&[]);
    let saved = folder.path("saved.toml");
    let flags = format!("sim --json --distance 100m --frames 9 --fault crc@2 --drain 30% --save-scenario {saved}");
    let first = bbcredit(&flags).exits(0).json();
    assert_eq!(run(&["run", "--json", &saved], b"").exits(0).json()["scenarios"][0]["ports"], first["ports"]);
}

#[test]
fn a_board_runs_what_it_can_and_skips_the_rest_with_the_reason() {
    let folder = Folder::with(&[
        ("1.toml", "expect.b.frames_in = 6"),
        ("2.toml", "link.speed = '32G'"),
        ("3.toml", "link.ber = 1e-9"),
        ("4.toml", "digest = '00'"),
        ("5.toml", "ports.b.credits = 4000"),
        ("6.toml", "expect.a.utilization = { min = 0 }"),
    ]);
    let board = Served::start();
    let shipped =
        "tests/scenarios/recovery/lost-frames-and-rrdys.toml tests/scenarios/recovery/all-credit-lost-stalls.toml";
    let result = board.run(&format!("run {shipped} {} --json", folder.path(""))).exits(1).json();
    assert_eq!(field(&result, "status"), [&["passed"; 2][..], &["failed"], &["skipped"; 5]].concat());
    for (index, reason) in
        ["got 5", "cannot have that speed", "bit errors", "digest", "receive buffers", "utilization"].iter().enumerate()
    {
        assert!(result["scenarios"][index + 2]["reason"].as_str().unwrap().contains(reason), "{reason}");
    }
}

#[test]
fn a_bus_of_the_users_own_runs_a_scenario() {
    let board = Served::start();
    let mut bus = bbcredit::transport::BoardBus::open(&board.device.parse().unwrap()).unwrap();
    let text = "version = 1\nlink = { speed = '2G', distance = '1km' }\ntraffic.a.frames = 5\nexpect.b.frames_in = 5";
    bus.set_fibre_length("1km".parse().unwrap()).unwrap();
    let outcome = text.parse::<bbcredit::scenario::Scenario>().unwrap().run_on_bus(&mut bus).unwrap();
    assert!(outcome.passed() && outcome.digest.is_none(), "{}", outcome.failures());
}
