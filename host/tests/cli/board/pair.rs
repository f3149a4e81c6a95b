//! Two boards as one link.

use super::{Served, checks_without, eventually, number};
use crate::support::bbcredit;

#[test]
fn a_span_is_measured_and_judged_in_each_direction() {
    let boards = Served::pair("--distance 3km");
    boards.run("inject --port b crc@rate=0.1").exits(0);
    let report = boards.run("qualify --json --frame-bytes 2148 --duration 2ms --for-speed 16G").exits(1).json();
    for (at, sfp) in [(0, "0002"), (1, "0001")] {
        let way = &report["directions"][at];
        assert!((number(way, "/distance_km") - 3.0).abs() < 0.01 && way["sfp"]["serial"] == sfp, "{way:#}");
        assert!(way["frames"][0]["credits_needed"] == 6 && way["recovery"][3]["passed"] == true, "{way:#}");
        assert_eq!(number(way, "/errors/count") > 0.0, at == 1, "{way:#}");
    }
    assert!(
        checks_without(&report, "passed") == ["errors"] && report["for_speed"]["measured_on"] == "span",
        "{report:#}"
    );
}

#[test]
fn a_spans_credits_are_judged_for_traffic_both_ways() {
    let run = Served::pair("--distance 3km").run("qualify --frame-bytes 2148 --duration 1ms --max-credits 6");
    run.exits(1).prints("6 fill the link with 2148-byte frames one way, 7 both ways");
}

#[test]
fn each_command_takes_the_second_board_for_port_b() {
    let boards = Served::pair("--distance 2km");
    assert_eq!(boards.json("set --port b --credits 5")["ports"]["b"]["rx_credits"], 5);
    boards.run("clear").exits(0);
    boards.run("inject rrdy-lost@next=3").exits(0).prints("port b");
    boards.run("set --port a --frames 40").exits(0).prints("Tx credits 5");
    let shown = eventually(|| Some(boards.json("show")).filter(|it| it["ports"]["b"]["sink_good_frames"] == 40));
    assert_eq!(shown["ports"]["a"]["bb_scr_credits_restored"], 3);
    // 200 ppm of 53.125 MHz is 10.6 kHz.
    let apart = [0, 1].map(|at| number(&shown, &format!("/boards/{at}/rx_clock_khz")) - 53_125.0);
    assert!((apart[0] + 10.6).abs() < 1.5 && (apart[1] - 10.6).abs() < 1.5, "{apart:?}");

    let measured = boards.json("size --measure --distance 6km");
    let more = number(&measured, "/measured/credits") - number(&measured, "/rules/port/credits");
    assert!((0.0..=1.0).contains(&more), "{measured}");

    let first = boards.device.split(' ').next().unwrap();
    bbcredit(&format!("show -d {first} -d {first}")).exits(2).complains("two different boards");
    bbcredit(&format!("qualify -d {first}")).exits(2).complains("give --device twice");

    boards.run("set --port b --light off").exits(0);
    let ports = boards.json("watch --count 1")["ports"].take();
    assert_eq!([&ports["a"]["rx_power_dbm"], &ports["b"]["rx_power_dbm"]], [-40.0, -4.21]);
}

#[test]
fn two_boards_that_are_not_cabled_together_fail() {
    let (one, other) = (Served::versa("--distance 100m"), Served::versa("--distance 100m"));
    one.run(&format!("qualify --device {}", other.device)).exits(1).prints("did not answer each other's frames");
}

fn scenario(folder: &tempfile::TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(format!("{name}.toml"));
    std::fs::write(&path, format!("version = 2\n{text}")).unwrap();
    path.display().to_string()
}

#[test]
fn two_boards_keep_time_through_the_fibre_and_a_failure_keeps_its_counters_and_traces() {
    let (boards, folder) = (Served::pair("--distance 5km"), tempfile::tempdir().unwrap());
    let both = "traffic.a = { frames = 1, frame_bytes = 36 }\ntraffic.b = { frames = 1, frame_bytes = 36 }";
    let file = scenario(&folder, "together", &format!("{both}\nexpect.b.frames_in = 2"));
    let run = boards.run(&format!("run {file} --json")).exits(1).json()["scenarios"][0].take();
    // Each board hears the other's frame a flight after it sent its own, and the two differ by twice the skew.
    let waits = [0, 1].map(|board| {
        let entries = run["traces"][board]["entries"].as_array().unwrap();
        let last = |side: &str| entries.iter().rfind(|it| it[side] == "SOFi3").unwrap()["cycle"].as_i64().unwrap();
        last("received") - last("sent")
    });
    assert!((waits[0] - waits[1]).abs() <= 2 * 5 && (waits[0] - 1328).abs() < 30, "{waits:?}");
    boards.run(&format!("run {file}")).exits(1).prints("Rx total frames").prints("Port b: 16 entries").prints("SOFi3");
}

#[test]
fn a_loop_runs_a_link_with_one_sender_and_says_what_the_others_need() {
    let (board, folder) = (Served::versa("--distance 1km"), tempfile::tempdir().unwrap());
    let sends = "traffic.b = { frames = 40, faults = ['rrdy-lost@2,3'] }\nports.a.credits = 6\nports.b.credits = 9";
    let expects = "expect.b = { tx_credits = 6, bb_scr_credits_restored = 2 }\nexpect.a = { sink_good_frames = 40, frames_in = 'b.frames_out' }";
    scenario(&folder, "1", &format!("link.distance = '4km'\n{sends}\n{expects}"));
    scenario(&folder, "2", &format!("{sends}\nexpect.b.frames_in = 0"));
    scenario(&folder, "3", &format!("{sends}\ntraffic.a.frames = 1"));
    let run = board.run(&format!("run {}", folder.path().display())).exits(0).prints("1 passed, 0 failed, 2 skipped");
    run.prints("cannot tell one end's `frames_in`").prints("exactly one sender; give --device twice");
}

#[test]
#[cfg(unix)]
fn ctrl_c_in_a_run_leaves_no_fault_armed() {
    let (board, folder) = (Served::versa("--distance 100m"), tempfile::tempdir().unwrap());
    let file = scenario(&folder, "long", "traffic.a = { duration = '30s', faults = ['crc@rate=0.5'] }");
    // The board cannot be asked how far the run has got, so each try waits longer.
    let mut pause = std::time::Duration::from_millis(250);
    eventually(|| {
        let run = super::Background::spawn(crate::support::command().args(["run", &file, "--device", &board.device]));
        pause *= 2;
        std::thread::sleep(pause);
        run.interrupt();
        (number(&board.json("show"), "/ports/a/crc_errors") > 0.0).then_some(())
    });
    assert_eq!(board.json("inject")["ports"]["a"]["armed"], serde_json::json!([]));
    assert_eq!(board.json("set")["ports"]["a"]["traffic_busy"], false);
}

#[test]
#[ignore = "long"]
fn the_shipped_scenarios_pass_on_a_ulx3s_and_on_two_versas() {
    let summary = Served::pair("--distance 0m").run("run tests/scenarios --json").exits(0).json();
    let ulx3s = Served::start().run("run tests/scenarios --json").exits(0).json();
    for (two, one) in summary["scenarios"].as_array().unwrap().iter().zip(ulx3s["scenarios"].as_array().unwrap()) {
        // A Versa has fewer buffers, and is otherwise as able.
        let lacks_buffers = two["reason"].as_str().is_some_and(|reason| reason.contains("receive buffers"));
        assert!(two["status"] == "passed" || one["status"] == "skipped" || lacks_buffers, "{two:#}");
    }
}
