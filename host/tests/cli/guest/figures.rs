//! What is shown of the user's port is theirs, and what their design cannot run is not run.

use super::*;

const BATCHES: &str = "--rtl tests/fixtures/engines/batches.sv --top batches";

/// Runs a scenario of these lines with `flags`.
fn run_text(lines: &str, flags: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("it.toml");
    fs::write(&file, format!("version = 2\nlink.distance = '100m'\n{lines}")).unwrap();
    run_in(repo_root(), &format!("run {} {flags}", file.display()))
}

fn example_flags() -> String {
    format!("--rtl {EXAMPLE} --top credit_engine")
}

#[test]
fn the_credit_at_the_end_is_counted_and_recoveries_stand_only_if_it_bears_them_out() {
    let sim = "sim --json --distance 100m --frames 48 --frame-bytes 64 --fault rrdy-lost@5,6,21";
    let sound = with_example(sim).exits(0).json();
    assert_eq!([&sound["ports"]["a"]["tx_credit_remaining"], &sound["ports"]["a"]["bb_scr_credits_restored"]], [32, 3]);

    // It never runs dry, so only the count can show its loss.
    let lossy = with_example(&format!("{sim} -D BUG_RESTORES_ONE")).exits(1).json();
    assert_eq!((rules_broken(&lossy), &lossy["ports"]["a"]["tx_credit_remaining"]), (vec!["credit-count"], &31.into()));
    assert!(lossy["ports"]["a"].get("bb_scr_credits_restored").is_none());
    let expecting = "traffic.a = { frames = 48, frame_bytes = 64, faults = ['rrdy-lost@5,6,21'] }\nexpect.a.tx_credit_remaining = 32";
    let waived = format!("{} -D BUG_RESTORES_ONE --waive credit-count", example_flags());
    run_text(expecting, &waived).exits(1).prints("expected 32, got 31");
}

#[test]
fn expecting_what_cannot_be_known_is_an_error_or_under_rtl_a_skip() {
    let lines = "traffic.a.frames = 9\nevents = [{ at = '300us', port = 'a', expect.tx_credit_remaining = 32 }]\n";
    let reason = "a.tx_credit_remaining at 300us cannot be known of credit_engine";
    let table = format!("rtl = {{ files = '{}', top = 'credit_engine' }}", repo_root().join(EXAMPLE).display());
    run_text(&format!("{lines}{table}"), "").exits(2).prints(reason);
    run_text(lines, &example_flags()).exits(1).prints(reason).prints("0 failed, 1 skipped");
    run_text(&format!("{lines}expect.a.frames_out = 8"), &example_flags()).exits(1).prints("1 failed");
}

#[test]
fn a_scenario_that_the_design_cannot_run_as_written_is_skipped() {
    let flags = format!("{} --max-bb-sc-n 3", example_flags());
    for (lines, reason) in [
        ("traffic.a.frames = 9\nports.all.bb_sc_n = 4", "needs a BB_SC_N of 4, and credit_engine supports up to 3"),
        ("traffic.a = { frames = 40, faults = ['rrdy-lost@5'] }", "needs a BB_SC_N of 4"),
        ("traffic.a.frames = 9\nlink.flow = 'pause'", "means nothing under pause"),
    ] {
        run_text(lines, &flags).exits(1).prints(reason).prints("0 failed, 1 skipped");
    }
}

#[test]
fn a_receiver_goes_where_frames_arrive_and_is_waited_for_while_it_holds_rrdys() {
    let sim = |more: &str| {
        let link = "--distance 2km --credits 16 --frames 40";
        run_in(repo_root(), &format!("sim {BATCHES} -G BATCH=64 -G TIMEOUT=60000 {link} {more}"))
    };
    let report = sim("--waive rrdy-withheld --json").exits(0).prints("engine of port b").json();
    let [a, b] = ["a", "b"].map(|port| &report["ports"][port]);
    assert_eq!([&b["sink_good_frames"], &a["tx_credit_remaining"]], [40, 16]);
    assert!(a.get("credits_needed").is_none());
    assert_eq!(rules_broken(&sim("--json").exits(1).json()), ["rrdy-withheld"]);
    sim("--rtl-on a").exits(2).complains("would sit unused");
}

#[test]
#[ignore = "builds a model of its own"]
fn an_early_return_breaks_only_the_rule_about_that() {
    let sim = |more: &str| {
        run_in(repo_root(), &format!("sim {BATCHES} -G EARLY=1 --distance 2km --credits 4 --frames 40 --json {more}"))
    };
    assert_eq!(rules_broken(&sim("").exits(1).json()), ["buffer-not-free"]);
    assert_eq!(sim("--waive buffer-not-free").exits(0).json()["ports"]["b"]["rx_credit_remaining"], 4);
    let overrun = sim("--waive buffer-not-free --drain 20%").json();
    assert!(rules_broken(&overrun).is_empty() && overrun["ports"]["b"]["overruns"].as_u64() > Some(0));
}

#[test]
fn a_buffer_of_the_users_own_delivers_every_frame_for_a_credit_each() {
    let packed = "--rtl examples/packed-buffer/packed_buffer.v --top packed_buffer";
    let sim = |more: &str| {
        run_in(repo_root(), &format!("sim {packed} --distance 1km --frames 300 --drain 50% --json {more}"))
    };
    for (traffic, credits) in [("--frame-bytes 36-2148", 8), ("--frame-bytes 128", 136)] {
        let report = sim(&format!("{traffic} --credits {credits} --fault crc@5")).exits(0).json();
        assert_eq!(
            [&report["ports"]["b"]["sink_good_frames"], &report["ports"]["a"]["tx_credit_remaining"]],
            [299, credits]
        );
    }
    assert!(sim("--credits 10").exits(1).json()["ports"]["b"]["overruns"].as_u64() > Some(0));
    sim("--cut-through").exits(2).complains("no pin for cut_through");
}
