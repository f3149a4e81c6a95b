//! The simulator's models: how they are built, and their plain form.

use crate::check::finish;
use crate::support::command;

#[test]
fn the_plain_verilog_gives_the_same_result_and_leaps_as_far() {
    let stall = "sim --json --credits 4 --frames 40 --frame-bytes 36-2148 --fault rrdy-lost@21-24 --patience 2s";
    let [plain, skipping] = ["1", "0"].map(|is_plain| {
        finish(command().env("BBCREDIT_PLAIN_VERILOG", is_plain).args(stall.split(' '))).exits(0).json()
    });
    assert_eq!(plain["ports"]["a"]["credit_loss"], 1);
    for key in ["ports", "cycles", "cycles_simulated"] {
        assert_eq!(plain[key], skipping[key], "{key}");
    }
}

#[test]
#[cfg(not(any(feature = "linked-models", feature = "vendored-libusb")))]
fn a_model_is_built_once_with_a_line_that_says_so_and_then_needs_no_verilator() {
    let (cache, no_tools) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let sim = |has_tools: bool| {
        let mut sim = command();
        sim.env("BBCREDIT_CACHE", cache.path()).envs((!has_tools).then_some(("PATH", no_tools.path())));
        finish(sim.args(["sim", "--flow", "pause", "--frames", "3"]))
    };
    sim(false).exits(3).complains("`verilator` is not installed").complains("apt-get install verilator");
    sim(true).exits(0).complains("Building the simulator's model");
    assert!(!sim(false).exits(0).stderr.contains("Building"));
}
