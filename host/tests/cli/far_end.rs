//! `generate --block partner`, in Icarus.

use std::fs;
use std::path::Path;

use crate::generate::quietly;
use crate::integration::{attempt, generated, in_repo};

/// Runs a command that needs `bbcredit` on its path, and returns what it printed.
#[track_caller]
pub fn with_bbcredit(folder: &Path, command: &[&str]) -> String {
    let tools = Path::new(env!("CARGO_BIN_EXE_bbcredit")).parent().unwrap();
    let path = format!("PATH={}:{}", tools.display(), std::env::var("PATH").unwrap());
    let (passed, printed) = attempt(folder, "env", &[&[path.as_str()], command].concat());
    assert!(passed, "{printed}");
    printed
}

/// Runs the example's bench and port after these edits, and returns what it printed. It leaves `link.vcd`.
#[track_caller]
pub fn example(folder: &Path, edits: &[(&str, &str)]) -> String {
    compile_example(folder, edits);
    quietly(folder, "vvp", &["bench"])
}

#[track_caller]
fn compile_example(folder: &Path, edits: &[(&str, &str)]) {
    let read = |name| fs::read_to_string(in_repo(&format!("examples/partner/{name}"))).unwrap();
    let edited = edits.iter().fold(read("link_tb.v") + &read("my_port.v"), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    fs::write(folder.join("bench.v"), edited).unwrap();
    quietly(folder, "iverilog", &["-g2005", "-o", "bench", "bench.v", "bbcredit_port.v", "bbcredit_partner.v"]);
}

/// Runs two partners with these parameters, and returns what they printed. It leaves `partners.vcd`.
#[track_caller]
pub fn partners(folder: &Path, parameters: &str) -> String {
    let mut args: Vec<_> = parameters.split_whitespace().map(|it| format!("-Ppartners_tb.{it}")).collect();
    args.extend([
        "-o".into(),
        "bench".into(),
        in_repo("tests/fixtures/dumps/partners_tb.v"),
        "bbcredit_partner.v".into(),
    ]);
    quietly(folder, "iverilog", &args.iter().map(String::as_str).collect::<Vec<_>>());
    quietly(folder, "vvp", &["bench"])
}

/// A counter that the partner printed, the last time that it did. Those that it leaves out are 0.
pub fn counter(printed: &str, name: &str) -> u64 {
    let last = printed.rsplit("print_counters").next().unwrap();
    last.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap_or(0)
}

pub const BOTH: &str = "--block port --block partner --buffers 8";
const SCRIPT: &str = "partner.lose_rrdys(2); partner.lose_frames(1);";

#[test]
fn it_is_plain_verilog_and_clean_at_each_width() {
    for flags in ["", "--speed 16G --lanes 2 --end-to-end"] {
        let folder = generated(&format!("--block partner --prefix fc --buffers 2 {flags}"));
        quietly(folder.path(), "verilator", &["--lint-only", "-Wall", "--timing", "fc_partner.v"]);
        quietly(folder.path(), "iverilog", &["-g2005", "-o", "compiled", "fc_partner.v"]);
    }
    assert!(fs::read_to_string(in_repo("examples/partner/link_tb.v")).unwrap().lines().count() <= 20);
}

#[test]
fn it_logs_in_in_every_mode_and_carries_frames_both_ways() {
    let folder = generated(BOTH);
    for (login, mode) in [("none", 0), ("f", 2), ("f", 3), ("n", 2), ("n", 4), ("np", 4)] {
        let (login, mode) = (format!("LOGIN(\"{login}\")"), format!("LOGIN_MODE = {mode}"));
        let edits = [
            ("LOGIN(\"e\")", login.as_str()),
            ("LOGIN_MODE = 1", &mode),
            ("METRES(500)", "METRES(0)"),
            (SCRIPT, ""),
            ("#10000", "#2000"),
        ];
        let printed = example(folder.path(), &edits);
        // An N port resets the link after its login, which cuts a frame that an F port has already begun.
        let [whole, cut, credit] =
            ["frames_delivered", "aborted_in", "tx_credit_remaining"].map(|it| counter(&printed, it));
        assert!(
            whole + cut == 40
                && cut <= u64::from(mode.ends_with('4'))
                && credit == 8
                && counter(&printed, "frames_out") >= 20,
            "{login} {mode}: {printed}"
        );
    }
}

#[test]
fn the_fibre_has_its_length() {
    let folder = generated("--block partner --buffers 8");
    // The far end has 4 credits for 12 frames, so it waits for two round trips, and the near end for less.
    let ticks = |metres| counter(&partners(folder.path(), &format!("METRES={metres} FRAMES=9")), "txwait_ticks");
    assert_eq!([0, 1000].map(ticks), [0, 3], "a round trip over 1 km is 4 ticks, less the time to send 8 frames");
}

#[test]
fn a_cut_a_reset_and_a_stopped_sink_are_all_got_over() {
    let script = "wait (has_sent); #2000 partner.cut_fibre(1); #1000 partner.cut_fibre(0); partner.wait_for_link; \
        partner.reset_link; #1000 partner.print_counters; reset = 1; #400 reset = 0;";
    let stop = ("partner.wait_for_link;\n", "partner.drain(0); partner.wait_for_link; #3000 partner.drain(50);\n");
    let printed = example(generated(BOTH).path(), &[stop, (SCRIPT, script), ("METRES(500)", "METRES(10)")]);
    let (before, after) = printed.rsplit_once("link_tb.partner.print_counters").unwrap();
    assert_eq!(["signal_losses", "frames_delivered"].map(|name| counter(before, name)), [1, 40], "{printed}");
    assert!(counter(before, "link_resets") == 3 && counter(before, "rx_transitions_to_zero") > 2, "{printed}");
    assert_eq!(["signal_losses", "tx_credit_remaining"].map(|name| counter(after, name)), [0, 8], "{printed}");
}

#[test]
fn a_mistake_or_a_dead_link_ends_the_simulation_with_its_cause() {
    let folder = generated(BOTH);
    for (edit, complaint) in [
        (("CREDITS(8)", "CREDITS(9)"), "CREDITS must be 1 to 8"),
        (("LOGIN(\"e\")", "LOGIN(\"elp\")"), "LOGIN must be"),
        ((".FIBRE_METRES(500), .LOGIN(\"e\")", ".PATIENCE(900), .LOGIN(\"f\")"), "the link did not come up"),
    ] {
        compile_example(folder.path(), &[edit]);
        let (passed, printed) = attempt(folder.path(), "vvp", &["bench"]);
        assert!(!passed && printed.contains(complaint), "{complaint}: {printed}");
    }
}

#[cfg(feature = "sim")]
#[test]
fn the_icarus_example_ends_with_judge() {
    let printed = with_bbcredit(tempfile::tempdir().unwrap().path(), &[&in_repo("examples/partner/run.sh")]);
    assert!(printed.contains("frames_delivered 40") && printed.contains("Passed: no violation"), "{printed}");
}

#[cfg(feature = "sim")]
#[test]
fn the_cocotb_example_calls_its_tasks_and_ends_with_judge() {
    let command = [&in_repo(".tools/bin/python"), &in_repo("examples/partner/test_link.py"), "."];
    let printed = with_bbcredit(generated(BOTH).path(), &command);
    assert!(printed.contains("PASS=1 FAIL=0") && printed.contains("Passed: no violation"), "{printed}");
}
