//! A receive buffer at its pins.

use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::{Width, verilog::export};

use super::*;

fn packed(file: &str) -> String {
    fs::read_to_string(repo_root().join("examples/packed-buffer").join(file)).unwrap()
}

#[test]
fn our_buffer_passes_every_rule_at_both_widths() {
    for width in [Width::Bits32, Width::Bits64] {
        let ours = export(&ReceiveBuffer::with_width(5, width), "ours").unwrap().source;
        let report = Desk::new().check(&ours, "--top ours --max-credits 5 --json").exits(0).json();
        assert_eq!(names(&report, "passed").len(), 13, "{report:#}");
        assert_eq!(report["coverage"][0]["hit"], report["coverage"][0]["bins"]);
    }
}

#[test]
fn the_packed_buffer_holds_what_its_memory_does_and_no_more() {
    let (desk, source) = (Desk::new(), packed("packed_buffer.v"));
    let check = |line: &str| desk.check(&source, &format!("--top packed_buffer --json {line}"));
    let found = check("").exits(0).json();
    assert_eq!(found["max_credits"], 8);
    assert_eq!(names(&found, "skipped"), ["holds-limit", "cut-through", "warm-reset"]);
    check("--frame-bytes 128 --max-credits 136").exits(0);
    assert_eq!(names(&check("--frame-bytes 128 --max-credits 137").exits(1).json(), "failed"), ["holds-limit"]);
    check("--waive credit-limit").exits(2).complains("no rule \"credit-limit\"");
}

#[test]
fn a_buffer_that_takes_data_for_a_delimiter_or_damages_a_header_fails() {
    let broken = |word: &str| packed("packed_buffer.v").replace("{frame_last, frame_data}", word);
    let by_value = broken("{frame_last || frame_data == 32'h757595BC, frame_data}");
    Desk::new()
        .check(&by_value, "--top packed_buffer --max-credits 8 --fail-fast")
        .exits(1)
        .prints("FAILED   whole-frames");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("it.v"), broken("{frame_last, frame_data ^ {31'b0, frame_last}}")).unwrap();
    let line = "sim --rtl it.v --top packed_buffer --credits 4 --frames 20 --distance 100m";
    super::finish(crate::support::command().current_dir(folder.path()).args(line.split(" ")))
        .exits(1)
        .prints("20 damaged frames were delivered as good");
}

#[test]
fn each_bug_in_the_packed_buffer_fails_its_rule_first() {
    let (source, table) = (packed("packed_buffer.v"), packed("README.md"));
    let rows: Vec<Vec<_>> =
        table.lines().filter(|row| row.starts_with("| `BUG_")).map(|row| row.split('`').collect()).collect();
    assert_eq!(rows.len(), source.matches("def BUG_").count() + source.matches("`elsif BUG_").count());
    for row in rows {
        let (bug, rule, desk) = (row[1], row[row.len() - 2], Desk::new());
        let line = format!("--top packed_buffer --max-credits 8 --fail-fast --json -D {bug}");
        let report = desk.check(&source, &line).exits(1).json();
        assert_eq!(names(&report, "failed"), [rule], "{bug}");
        let failure = rules(&report, "failed")[0];
        let moment = format!("\n#{}\n", 10 * failure["cycle"].as_u64().unwrap() + 5);
        let wave = fs::read_to_string(failure["wave"].as_str().unwrap()).unwrap();
        assert!(wave.contains(" spilled ") && wave.contains(&moment), "{bug}: the waveform lacks the failure");
    }
}
