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

#[test]
fn an_early_allowance_does_not_excuse_later_overruns() {
    let link = "link.flow = 'pause'\ntraffic.a.duration = '400us'
        ports.b = { drain = '10%', buffer_bytes = 20000, pause_threshold = 15000, resume_threshold = 10000 }
        events = [{ at = '1us', port = 'b', expect.overruns = { max = 1 } }]\n";
    run(link, "").1.exits(1).prints("b.overruns: expected 0, got");
    run(&link.replace("{ max = 1 }", "'a.overruns'"), "").1.exits(1).prints("b.overruns: expected 0, got");
    run(&format!("{link}expect.b.overruns = {{ min = 2 }}"), "").1.exits(0);
}

#[test]
fn too_few_end_to_end_credits_are_named_and_the_advice_cures_them() {
    let link = |more| {
        format!("link.distance = '20km'\nports.all.credits = 64\ntraffic.a = {{ class = 2, duration = '2ms'{more} }}\n")
    };
    let short = link("") + "expect = { verdict = 'too-few-credits', a.limited_by = 'end-to-end-credits' }";
    let told = run(&short, "").1.exits(0).stdout;
    let needed = told.split_once("16 end-to-end credits limited the traffic; it needs about ").unwrap().1;
    let needed: u32 = needed.split('.').next().unwrap().parse().unwrap();
    let more = format!(", ee_credits = {needed}");
    run(&(link(&more) + "expect = { verdict = 'healthy', a.utilization = { min = 0.99 } }"), "").1.exits(0);
    assert!(needed <= 48, "41 would do, and it says {needed}");
}

#[test]
fn a_wait_for_acks_is_charged_to_the_count_only_if_that_is_too_low() {
    let link = |more| {
        format!(
            "link.distance = '50km'\nports.all.credits = 200\ntraffic.a = {{ class = 2, duration = '5ms', {more} }}\n"
        )
    };
    for (more, verdict, said) in [
        ("ee_credits = 4, ack_timeout = '100us'", "too-few-credits", "its 4 end-to-end credits"),
        ("ee_credits = 200, ack_timeout = '2ms'", "undecided", "`ack_timeout`"),
        ("frame_bytes = 256", "too-few-credits", "a port has at most 255"),
    ] {
        run(&format!("{}expect.verdict = '{verdict}'", link(more)), "").1.exits(0).prints(said);
    }
}

#[test]
fn paced_traffic_is_judged_against_its_pace() {
    let limit = |credits| {
        bbcredit(&format!("sim --json --load 30% --frames 100 --credits {credits}")).json()["ports"]["a"]["limited_by"]
            .take()
    };
    assert_eq!([4, 8].map(limit), ["credits", "offered-load"]);
    let gaps = "links = [{ ends = ['x', 's'] }, { ends = ['y', 's'] }, { ends = ['s', 'z'], speed = '1G' }]
        fabric = { switches = ['s'], devices = ['x', 'y', 'z'], duration = '500us' }
        traffic = { x = { to = 'z', gap = '100us' }, y = { to = 'z', gap = '100us' } }\nexpect.verdict = 'healthy'";
    run(gaps, "").1.exits(0);
}

#[test]
fn a_link_is_oversubscribed_by_its_load_and_not_by_its_queue() {
    let mismatch = "links = [{ ends = ['a', 's'], speed = '8G' }, { ends = ['s', 'b'], speed = '4G' }]
        fabric = { devices = ['a', 'b'], switches = ['s'], duration = '300us' }
        traffic.a.to = 'b'\nports.all.credits = 500\nexpect = { verdict = 'oversubscribed', culprit = 's:b' }";
    run(mismatch, "").1.exits(0);
    let bursts = "links = [{ ends = ['x', 's'] }, { ends = ['y', 's'] }, { ends = ['s', 't'] }, { ends = ['t', 'v'] }, { ends = ['t', 'w'], speed = '2G' }]
        fabric = { speed = '8G', switches = ['s', 't'], devices = ['x', 'y', 'v', 'w'], duration = '400us', warm_up = '100us' }
        traffic = { x = { to = 'v', load = '60%' }, y = { to = 'w', load = '20%', frame_bytes = 256 } }
        ports.all.credits = 4\n";
    run(&format!("{bursts}expect.verdict = 'too-few-credits'"), "").1.exits(0).prints("`credits` of its peer, t:s.");
    run(&format!("{bursts}ports.'t:s'.credits = 32\nexpect.verdict = 'healthy'"), "").1.exits(0);
}

#[test]
fn a_flow_keeps_its_rate_however_short_or_late_it_is() {
    for traffic in [
        "frames = 10",
        "frames = 3, load = '10%'",
        "frames = 20, gap = '50us'",
        "frames = 100, faults = ['crc@100']",
        "start = '1ms'",
        "frames = 100, start = '200us'",
        "duration = '500us'",
    ] {
        let fabric = "links = [{ ends = ['a', 'b'], distance = '5km' }]\nfabric.devices = ['a', 'b']";
        let kept = "expect.traffic.a.kept = { min = 0.98, max = 1.01 }";
        run(&format!("{fabric}\ntraffic.a = {{ to = 'b', {traffic} }}\n{kept}"), "").1.exits(0);
    }
}

#[test]
fn a_sweep_heads_no_row_with_a_value_that_it_did_not_run() {
    for flags in ["--distance 2km,20km --vary link.distance=1km", "--credits 2,8 --vary ports.b.credits=4"] {
        bbcredit(&format!("sweep {flags}")).exits(2).complains("--vary sets what --");
    }
    bbcredit("sweep --distance 1km --credits 64 --vary ports.b.data_field_size=256,2112")
        .prints("344.3")
        .prints("413.3");
}

#[test]
fn advice_on_credits_names_a_reader_that_would_undo_it() {
    bbcredit("sim --distance 20km --credits 8 --drain 50% --frames 100")
        .prints("42 would fill the link if b kept up, but");
}
