//! `qualify` facing the models of someone else's device.

use serde_json::{Value, json};

use super::{Served, checks_without, number};

fn facing(device: &str, flags: &str, status: i32) -> Value {
    let board = Served::versa(&format!("--distance 2km --far-end {device}"));
    board.run(&format!("qualify --disturb --json --frame-bytes 2148 --duration 1ms {flags}")).exits(status).json()
}

fn recovered(report: &Value) -> Vec<&Value> {
    report["recovery"].as_array().unwrap().iter().map(|test| &test["credits_recovered"]).collect()
}

#[test]
fn a_switch_is_left_alone_without_the_flag() {
    let board = Served::versa("--distance 2km --far-end switch");
    board.run("qualify").exits(2).complains("--disturb");
    board.run("set --mode n").exits(0).prints("Tx credits 8");
    board.run("clear").exits(0);
    board.run("qualify").exits(2).complains("F port 20:01:02:00:00:00:00:01");
    let port = board.json("show")["ports"]["a"].take();
    assert_eq!([&port["frames_out"], &port["link_resets"], &port["ols_out"]], [0; 3]);
}

#[test]
fn a_switch_is_named_timed_and_seen_to_repair() {
    let report = facing("switch", "", 0);
    let peer = &report["peer"];
    let keys = ["role", "node_name", "credits", "bb_sc_n", "sends_bb_scr", "sends_bb_scs", "destination"];
    assert_eq!(json!(keys.map(|key| &peer[key])), json!(["F", "10:00:02:00:00:00:00:01", 8, 3, true, true, 0xED_0100]));
    // The fibre takes 20 us, the switch holds a frame for 2, and the frame and the switch's line code take the rest.
    assert!((22.0..23.0).contains(&number(peer, "/credit_return_us/mean")), "{peer}");
    // A full frame adds 10 us, and its R_RDY waits as long again behind the frame on its way back.
    assert!(recovered(&report) == [2, 2] && report["frames"][0]["credits_needed"] == 5, "{report:#}");
}

#[test]
fn a_device_that_sends_no_frames_back_is_asked_for_echoes() {
    for (device, flags, role) in [("adapter", "", "N"), ("switch", "--destination 0xED0200", "F")] {
        let report = facing(device, flags, 0);
        assert!(report["peer"]["role"] == role && recovered(&report) == [2, 2], "{report:#}");
    }
}

#[test]
fn a_switch_whose_recovery_is_broken_fails() {
    let report = facing("broken-switch", "", 1);
    assert!(checks_without(&report, "passed") == ["recovery"] && recovered(&report) == [0, 0], "{report:#}");
    assert_eq!(checks_without(&facing("silent-switch", "", 1), "passed"), ["checkpoints"]);
}
