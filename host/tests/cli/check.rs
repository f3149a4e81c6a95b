use std::fs;
use std::process::Command;

use bbcredit::check::STARTER;
use bbcredit_hdl::{CreditEngine, verilog::export};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, command, repo_root};

const EXAMPLE: &str = "examples/credit-engine/credit_engine.v";
/// Leaves out the trials that take millions of cycles.
const QUICK: &str = "--max-credits 300 --max-bb-sc-n 5";

/// A folder for sources and waveforms.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("my rtl ").tempdir().unwrap())
    }

    fn command(&self, source: &str, line: &str) -> Command {
        let file = self.0.path().join("design.sv");
        fs::write(&file, source).unwrap();
        let mut command = command();
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).args(["check", "--wave-dir"]).arg(self.0.path());
        command.arg("--rtl").arg(file).args(line.split_whitespace());
        command
    }

    fn check(&self, source: &str, line: &str) -> Run {
        finish(&mut self.command(source, line))
    }

    /// Checks the starter with `extra` in its body.
    fn check_starter(&self, extra: &str, line: &str) -> Run {
        self.check(&STARTER.replace("endmodule", &format!("{extra}\nendmodule")), &format!("--top my_credit {line}"))
    }
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn example() -> String {
    fs::read_to_string(repo_root().join(EXAMPLE)).unwrap()
}

fn rules<'a>(report: &'a Value, status: &str) -> Vec<&'a Value> {
    report["rules"].as_array().unwrap().iter().filter(|rule| rule["status"] == status).collect()
}

fn names<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    rules(report, status).iter().map(|rule| rule["name"].as_str().unwrap()).collect()
}

#[test]
fn our_engine_and_the_example_pass_every_rule_at_full_size() {
    let ours = export(&CreditEngine::default(), "credit_engine").unwrap().source;
    for source in [ours, example()] {
        let report = Desk::new().check(&source, "--top credit_engine --json").exits(0).json();
        assert_eq!((&report["passed"], names(&report, "passed").len()), (&true.into(), 16), "{report:#}");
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
        assert!((1..=10).contains(&failure["trace"].as_array().unwrap().len()));
        let wave = fs::read_to_string(failure["wave"].as_str().unwrap()).unwrap();
        let moment = format!("\n#{}\n", 10 * failure["cycle"].as_u64().unwrap());
        assert!(wave.contains(" next_owed ") && wave.contains(&moment), "{bug}: the waveform lacks the failure");
    }
}

#[test]
fn an_engine_without_bb_sc_is_judged_on_the_plain_rules() {
    let run = Desk::new().check_starter("initial $display(\"hello\");", QUICK).exits(0);
    run.prints("skipped  lost-rrdy         (no bb_sc_n port)").prints("my_credit: 9 passed, 0 failed, 7 skipped");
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
    let line = format!("{EXAMPLE} --top slow --port clock=clk --port reset=!rst_n {QUICK} -G");
    Desk::new().check(slow, &format!("{line} EXTRA=15")).exits(0).prints("16 passed").complains("low: scan_enable");
    Desk::new().check(slow, &format!("{line} EXTRA=16")).exits(1).prints("FAILED   credit-limit");
}

#[test]
fn every_port_that_does_not_fit_is_named() {
    let source = "module m (input clk, reset, input [7:0] tx_credits, input frame_allowed, frame_sent, rrdy_received,
        buffer_freed, rrdy_sent, output rrdy_due, input [3:0] bb_sc_n); endmodule";
    (Desk::new().check(source, "--top m").exits(2))
        .complains("`clock` is missing: a 1-bit input; is it `clk`?")
        .complains("`tx_credits` has a width of 8, and must have 16")
        .complains("`frame_allowed` is an input, and must be an output")
        .complains("`bb_scs_due` is missing: a 1-bit output, which an engine with BB_SC needs");
}

#[test]
fn a_design_that_hangs_or_ends_the_run_fails_with_the_cause() {
    for (body, cause) in [
        ("always @(posedge clock) while (frame_sent) $display(\"again\");", "the design hung"),
        ("wire ring = frame_sent & !ring; always @(posedge ring) $display(\"rang\");", "zero-delay loop"),
        ("always @(posedge clock) if (frame_sent) $finish;", "Verilog $finish"),
        ("always @(posedge clock) if (frame_sent) $fatal(1, \"my own check\");", "my own check"),
    ] {
        let run = Desk::new().check_starter(body, "--timeout 1s").exits(1);
        run.prints("FAILED   credit-limit").prints(cause).prints("0 passed, 1 failed");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let desk = Desk::new();
    desk.check("module m (input a;", "--top m").exits(2).complains("design.sv:1:");
    desk.check(STARTER, "--top other").exits(2).complains("'other' was not found");
    desk.check(STARTER, "--top a;b").exits(2).complains("not a module name");
    desk.check(STARTER, "absent.v --top my_credit").exits(2).complains("cannot read absent.v");
    desk.check(STARTER, "examples --top my_credit").exits(2).complains("examples is not a file");
    desk.check_starter("", "--max-latency 0").exits(2).complains("1 to 64");
    desk.check_starter("", "--port clk=clock").exits(2).complains("must be one of clock");
    desk.check_starter("", "-G WIDTH").exits(2).complains("NAME=VALUE");
}

#[test]
fn a_missing_verilator_is_named_with_the_cure() {
    let desk = Desk::new();
    let run = finish(desk.command(STARTER, "--top my_credit").env("PATH", desk.0.path()));
    run.exits(3).complains("`verilator` is not installed").complains("apt-get install");
}

#[test]
fn a_source_in_the_current_folder_is_found() {
    let desk = Desk::new();
    fs::write(desk.0.path().join("my.v"), STARTER).unwrap();
    let flags = format!("check --rtl my.v -I ./ --top my_credit {QUICK}");
    let output = command().current_dir(desk.0.path()).args(flags.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
