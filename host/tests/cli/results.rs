//! A regression cannot pass by doing nothing, and a failure brings its evidence.

use std::fs;

use crate::board::Served;
use crate::support::{Run, bbcredit};

fn run(text: &str, flags: &str) -> (tempfile::TempDir, Run) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("x.toml"), format!("version = 1\n{text}")).unwrap();
    let result = bbcredit(&format!(
        "run {0}/x.toml {1}",
        folder.path().display(),
        flags.replace('@', folder.path().to_str().unwrap())
    ));
    (folder, result)
}

const TWO_SENDERS: &str = "links = [{ ends = ['x', 's'] }, { ends = ['y', 's'] }, { ends = ['z', 's'] }]
    fabric = { speed = '1G', duration = '200us', switches = ['s'], devices = ['x', 'y', 'z'] }
    traffic.y = { to = 'z', frame_bytes = 64, load = '20%' }\n";

#[test]
fn a_fault_that_never_strikes_is_reported_and_fails_a_scenario_with_no_other() {
    let link = |faults| format!("link.distance = '10m'\ntraffic.a = {{ frames = 10, faults = [{faults}] }}\n");
    let never = "The fault rrdy-lost@50 on the traffic from a never struck";
    run(&link("'rrdy-lost@50'"), "").1.exits(1).prints(never).prints("expected at least one to strike");
    run(&link("'rrdy-lost@50', 'crc@2,20'"), "").1.exits(0).prints(never).prints("Of 2 crc faults");
    run(&(link("'rrdy-lost@50'") + "expect.a.faults_injected = 0"), "").1.exits(0);
    run(&format!("{TWO_SENDERS}traffic.x = {{ to = 'z', faults = ['crc@999'] }}"), "")
        .1
        .exits(1)
        .prints("never struck");
    bbcredit("sim --distance 10m --frames 10 --fault rrdy-lost@50").exits(0).prints(never);
}

#[test]
fn a_digest_that_goes_unchecked_is_said_to() {
    run("digest = '00'\nlink.distance = '10m'", "--seed 2").1.exits(0).prints("digest was not checked");
}

#[test]
fn each_senders_frames_are_counted_apart() {
    let text = format!(
        "{TWO_SENDERS}traffic.x = {{ to = 'z', frame_bytes = 64, load = '50%', faults = ['crc@3,9'] }}
         expect.ports.z = {{ sink_missing_frames = 2, sink_order_errors = 0, sink_good_frames.min = 150 }}"
    );
    run(&text, "").1.exits(0);
}

#[test]
fn a_surplus_is_called_refused_and_what_is_lost_without_sync_recovered() {
    bbcredit("sim --fault rrdy-extra@40 --duration 3ms --drain 50% --distance 20km")
        .exits(0)
        .prints("help. a refused 1 claim of credit that was not owed.");
    let noise = "link.distance = '100m'
        traffic.a = { frames = 1500, frame_bytes = 36 }
        events = [{ at = '20us', port = 'a', ber = 0.5 }, { at = '21.5us', port = 'a', ber = 0.0 }]
        expect.a = { sync_losses.min = 1, credit_excess = 0 }";
    run(noise, "-v").1.exits(0).prints("BB_SC recovered");
}

#[test]
fn skipping_fails_if_all_is_skipped_or_if_asked_to() {
    let (board, some) = (Served::start(), "run tests/scenarios/fabric/lanes.toml tests/scenarios/frames/padding.toml");
    board
        .run("run tests/scenarios/fabric")
        .exits(1)
        .prints("exist only in the simulator")
        .complains("every run was skipped");
    board.run(some).exits(0).prints("1 passed, 0 failed, 1 skipped");
    board.run(&format!("{some} --fail-on-skip")).exits(1).complains("1 of 2 runs were skipped");
}

#[test]
fn the_waveform_of_a_failure_runs_from_its_cause_to_it() {
    let text = "link = { speed = '1G', distance = '10m' }
        traffic.a = { duration = '4ms', faults = ['crc@100'] }
        events = [{ at = '2.6ms', port = 'b', expect.crc_errors = 0 }]";
    let (folder, result) = run(text, "--json --wave-dir @/waves");
    let result = result.exits(1).json()["scenarios"][0].take();
    let fst = fs::read(result["wave"].as_str().unwrap()).unwrap();
    let start = result["traffic_start_cycle"].as_f64().unwrap() / 26.5625e3;
    let [from, to] = [9, 17].map(|at| u64::from_be_bytes(fst[at..at + 8].try_into().unwrap()) as f64 / 1e9 - start);
    // The hundredth frame leaves at 2.02 ms.
    assert!((1.7..2.0).contains(&from) && (2.6..3.0).contains(&to), "{from} to {to} ms");
    assert!(result["replay"].as_str().unwrap().contains("--wave-from 1.8"), "{}", result["replay"]);
    assert_eq!(fs::read_dir(folder.path().join("waves")).unwrap().count(), 1);

    let (folder, result) = run(
        &format!("{TWO_SENDERS}variants = [{{ name = 'a' }}, {{ name = 'b', expect.culprit = 'x' }}]"),
        "--wave-dir @/w",
    );
    result.exits(1).prints("waveform: ");
    assert_eq!(fs::read_dir(folder.path().join("w")).unwrap().count(), 1);
}

#[test]
fn a_sweep_shows_a_leak_as_a_stall_or_as_one_to_come() {
    let flags = "sweep --json --loss-rate 1e-2,2e-2 --bb-sc-n 0 --frame-bytes 256 --distance 1km";
    for (more, stalled) in [("", true), ("--duration 500us", false)] {
        for point in bbcredit(&format!("{flags} {more}")).exits(0).json()["points"].as_array().unwrap() {
            assert!(point["stalled"] == stalled && point["stall_to_come"] != stalled, "{point}");
            assert_eq!(point["utilization"].as_f64() < Some(0.6), stalled);
        }
    }
}

#[test]
fn the_virtual_board_waits_out_a_true_timer() {
    let text =
        "link = { distance = '1km', patience = '2s' }\nports.all = { credits = 4, congestion_drop_timeout = '0s' }
        traffic.a = { frames = 8, faults = ['rrdy-lost@1-4'] }
        expect.a = { credit_loss = 1, longest_zero_credit_ticks = { min = 599998, max = 600002 } }
        expect.b.sink_good_frames = 8";
    let board = Served::start();
    run(text, &format!("--device {}", board.device)).1.exits(0).prints("1 passed");
}
