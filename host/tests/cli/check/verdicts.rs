//! No wrong engine passes, and a failure shows its cause.

use bbcredit_hdl::{CreditEngine, verilog::export};

use super::*;

#[test]
fn our_engine_and_the_example_pass_every_rule_at_full_size_and_meet_every_situation() {
    let ours = export(&CreditEngine::default(), "credit_engine").unwrap().source;
    // Ours also shows its credit, transitions and recoveries.
    for (source, rules) in [(ours, 26), (example(), 23)] {
        let report = Desk::new().check(&source, "--top credit_engine --json").exits(0).json();
        assert_eq!(names(&report, "passed").len(), rules, "{report:#}");
        let groups = report["coverage"].as_array().unwrap();
        assert!(groups.len() >= 6 && groups.iter().all(|group| group["hit"] == group["bins"]), "{groups:#?}");
    }
}

#[test]
fn each_bug_in_the_example_fails_its_rule_and_no_other() {
    let (source, table) =
        (example(), fs::read_to_string(repo_root().join("examples/credit-engine/README.md")).unwrap());
    let rows: Vec<Vec<_>> =
        table.lines().filter(|row| row.starts_with("| `BUG_")).map(|row| row.split('`').collect()).collect();
    assert_eq!(rows.len(), source.matches("def BUG_").count() + source.matches("`elsif BUG_").count());
    for row in rows {
        let (bug, rule, desk) = (row[1], row[row.len() - 2], Desk::new());
        let report = desk.check(&source, &format!("--top credit_engine --define {bug} {QUICK} --json")).exits(1).json();
        assert_eq!(names(&report, "failed"), [rule], "{bug}");

        let failure = rules(&report, "failed")[0];
        let events = failure["trace"].as_array().unwrap().len() as u64 + failure["events_omitted"].as_u64().unwrap();
        assert!(events <= if rule == "wide-counts" { 520 } else { 20 }, "{bug} takes {events} events");
        let wave = fs::read_to_string(failure["wave"].as_str().unwrap()).unwrap();
        let moment = format!("\n#{}\n", 10 * failure["cycle"].as_u64().unwrap());
        assert!(
            [" next_owed ", " expected_credit ", " expected_owed ", &moment].iter().all(|it| wave.contains(it)),
            "{bug}: the waveform lacks the failure"
        );
    }
}

/// Runs the command on line 2 of each fixture for which `more` gives further flags.
fn check_fixtures(more: impl Fn(i32) -> Option<&'static str>) {
    let (folder, waves) = (repo_root().join("tests/fixtures/engines"), tempfile::tempdir().unwrap());
    let mut ran = 0;
    for text in fs::read_dir(&folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()) {
        let Some(status) = text.strip_prefix("// Right: exit ").map(|rest| rest[..1].parse().unwrap()) else {
            continue;
        };
        let Some(more) = more(status) else { continue };
        let line = format!("{} {more}", text.lines().nth(1).unwrap().replace("// Run: bbcredit", "").replace('\'', ""));
        let mut command = command();
        command.env("PATH", path_with_provers());
        command.current_dir(&folder).env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).args(line.split_whitespace());
        finish(command.arg("--wave-dir").arg(waves.path())).exits(status);
        ran += 1;
    }
    assert!(ran >= 7);
}

#[test]
fn each_wrong_fixture_fails() {
    check_fixtures(|status| (status != 0).then_some("--fail-fast"));
}

#[test]
fn each_fixture_gives_the_result_on_its_first_line() {
    check_fixtures(|_| Some(""));
}

const STREAM_ENGINE: &str = "--rtl examples/stream-engine/check.toml";

fn check_stream_engine(more: &str) -> Run {
    let waves = tempfile::tempdir().unwrap();
    let mut command = command();
    command
        .env("PATH", path_with_provers())
        .current_dir(repo_root())
        .args(["check", "--json", "--wave-dir"])
        .arg(waves.path());
    finish(command.args(format!("{STREAM_ENGINE} {more}").split_whitespace()))
}

#[test]
fn the_valid_ready_example_passes_and_each_of_its_bugs_fails() {
    let report = check_stream_engine("").exits(0).json();
    assert!(
        names(&report, "skipped").is_empty() && report["code_coverage"]["lines_hit"].as_u64() > Some(0),
        "{report:#}"
    );
    let table = fs::read_to_string(repo_root().join("examples/stream-engine/README.md")).unwrap();
    let bugs = table.lines().filter_map(|row| row.split('|').nth(1)?.trim().parse::<u32>().ok());
    let missed: Vec<_> =
        bugs.filter(|bug| check_stream_engine(&format!("-G BUG={bug} --fail-fast")).status != 1).collect();
    assert_eq!(missed, [0; 0]);
}

#[test]
fn each_of_several_surplus_rrdys_in_a_pipeline_may_cancel_a_frame() {
    for (credits, n) in [(1, 1), (2, 1), (4, 2)] {
        check_stream_engine(&format!("--max-credits {credits} --max-bb-sc-n {n}")).exits(0);
    }
}

#[test]
fn an_unknown_is_named_and_the_coverage_of_the_sources_is_written() {
    let desk = Desk::new();
    let source = STARTER.replace("credit != 0;", "credit != 0 && !tripped;").replace(
        "  wire returned",
        "  reg tripped;\n  always @(posedge clock) if (credit == 77 && owed == 7777) tripped <= 1;\n  wire returned",
    );
    desk.check(&source, &format!("--top my_credit {QUICK}"))
        .exits(1)
        .prints("FAILED   unknown-values")
        .prints("`my_credit.tripped`");
    let lcov = desk.0.path().join("it.info");
    let mut command = desk.command(&source, &format!("--top my_credit {QUICK} --power-up zero --coverage"));
    finish(command.arg(&lcov)).exits(0).prints("never ran: ");
    let (lcov, trip) =
        (fs::read_to_string(lcov).unwrap(), source.lines().position(|it| it.contains("7777")).unwrap() + 1);
    let never_taken = |row: &str| row.starts_with(&format!("BRDA:{trip},")) && row.ends_with(",0");
    assert!(
        lcov.contains("design.sv\n") && lcov.contains(&format!("\nDA:{trip},")) && lcov.lines().any(never_taken),
        "{lcov}"
    );
}

#[test]
fn a_design_that_drives_z_is_not_said_to_be_free_of_unknowns() {
    let source = STARTER.replace("credit != 0;", "credit != 0 ? 1'b1 : 1'bz;");
    let report = Desk::new().check(&source, &format!("--top my_credit {QUICK} --json")).json();
    assert!(
        names(&report, "skipped").contains(&"unknown-values") && report.to_string().contains("drives Z"),
        "{report}"
    );
}

#[test]
fn bugs_in_far_corners_fail_the_rule_that_they_break() {
    let restore = "if (bb_scr_received) next_credit";
    let earn = "if (bb_scs_received) next_owed";
    let free = "if (buffer_freed) next_owed = next_owed + 16'd1;\n`endif";
    let unless = |condition: &str, line: &str| line.replacen(")", &format!(" && !({condition}))"), 1);
    for (sound, broken, rule) in [
        (restore, unless("bb_sc_n == 11", restore), "lost-rrdy"),
        (restore, unless("missing(rrdys_in) > 20000", restore), "lost-rrdy"),
        (earn, unless("buffer_freed && frame_dropped && rrdy_sent", earn), "lost-frame"),
        (free, unless("owed == 40000", free), "wide-counts"),
        (free, unless("bb_scr_received && frame_sent && frame_dropped", free), "faulty-link"),
        ("[16:0] next_credit", "[15:0] next_credit".into(), "wide-counts"),
        ("16'd1 << bb_sc_n;", "recovery_on ? 16'd1 << bb_sc_n : 16'd4;".into(), "stray-checkpoint"),
        ("rrdys_in   + {15'd0, rrdy_received}", "rrdys_in + (rrdy_received && ~&rrdys_in)".into(), "long-run"),
        ("frames_in  + {15'd0, frame_received}", "frames_in + (frame_received && ~&frames_in)".into(), "long-run"),
    ] {
        assert!(example().contains(sound));
        let run = Desk::new().check(&example().replace(sound, &broken), "--top credit_engine --fail-fast --json");
        assert_eq!(names(&run.json(), "failed"), [rule], "{broken}");
    }
}

#[test]
fn an_assertion_of_the_designs_own_fails_one_rule_which_may_be_waived() {
    let own =
        "assert property (@(posedge clock) disable iff (reset) rrdy_received |-> credit != tx_credits || frame_sent);";
    let desk = Desk::new();
    let junit = desk.0.path().join("report.xml");
    let source = STARTER.replace("endmodule", &format!("{own}\nendmodule"));
    let run = finish(desk.command(&source, &format!("--top my_credit {QUICK} --json --junit")).arg(&junit));
    let report = run.exits(1).json();
    assert_eq!((names(&report, "failed"), names(&report, "passed").len()), (vec!["surplus-rrdy"], 11));
    assert!(
        rules(&report, "failed")[0]["problem"].as_str().unwrap().contains("design.sv:45: Assertion failed"),
        "{report:#}"
    );
    assert!(fs::read_to_string(junit).unwrap().contains(r#"tests="23" skipped="11" failures="1""#));

    let waiving =
        |more| desk.check_starter(own, &format!("{QUICK} --waive surplus-rrdy --json {more}")).exits(0).json();
    let (once, twice) = (waiving(""), waiving("--seeds 2"));
    assert!(names(&once, "waived").contains(&"surplus-rrdy"));
    assert!(twice["cycles"].as_u64() > once["cycles"].as_u64());
}

#[test]
fn a_reset_that_comes_through_a_synchronizer_is_no_fault() {
    let late = "reg [2:0] stages = 0; always @(posedge clock) stages <= {stages[1:0], pin}; wire reset = stages[2];\n  wire returned";
    let source = STARTER
        .replace("wire        reset,", "wire pin,")
        .replace("wire returned", late)
        .replace("credit != 0;", "credit != 0 && !reset;");
    Desk::new().check(&source, "--top my_credit --port reset=pin").exits(0);
}

#[test]
fn latency_up_to_the_bound_passes_and_one_cycle_more_fails() {
    let slow = "module slow #(parameter int EXTRA = 2) (
          input logic clk, rst_n, scan_enable, input logic [15:0] tx_credits, input logic [3:0] bb_sc_n,
          input logic frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent, buffer_freed, frame_dropped,
          input logic frame_received, rrdy_received, bb_scs_received, bb_scr_received,
          output logic frame_allowed, rrdy_due, bb_scs_due, bb_scr_due);
        logic [3:0] now;
        logic [EXTRA:1][3:0] line;
        credit_engine core (.clock(clk), .reset(!rst_n), .frame_allowed(now[3]), .rrdy_due(now[2]),
          .bb_scs_due(now[1]), .bb_scr_due(now[0]), .*);
        always_ff @(posedge clk) line <= #1 {line[EXTRA-1:1], now};
        assign {frame_allowed, rrdy_due, bb_scs_due, bb_scr_due} = line[EXTRA];
        endmodule";
    let line = format!("{EXAMPLE} --top slow --port clock=clk --port reset=!rst_n --tie scan_enable=0 {QUICK} -G");
    Desk::new().check(slow, &format!("{line} EXTRA=15")).exits(0).prints("20 passed");
    Desk::new().check(slow, &format!("{line} EXTRA=16")).exits(1).prints("FAILED   credit-limit");
}

#[test]
fn a_design_that_hangs_or_ends_the_run_fails_with_the_cause() {
    for (body, cause) in [
        ("always @(posedge clock) while (frame_sent) $display(\"again\");", "the design hung"),
        ("wire ring = frame_sent & !ring; always @(posedge ring) $display(\"rang\");", "zero-delay loop"),
        ("always @(posedge clock) if (frame_sent) $finish;", "Verilog $finish"),
    ] {
        let run = Desk::new().check_starter(body, "--timeout 1s").exits(1);
        run.prints("FAILED   credit-limit").prints(cause).prints("0 passed, 1 failed");
    }
}

#[test]
fn a_design_that_crashes_or_exits_does_not_take_the_tool_with_it() {
    for (call, cause) in [("abort", "it crashed"), ("exit(0); abort", "called exit")] {
        Desk::new()
            .check_starter(&format!("always @(posedge frame_sent) $c(\"{call}();\");"), "")
            .exits(1)
            .complains(cause);
    }
}
