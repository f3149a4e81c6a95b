use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, bbcredit, repo_root};

pub fn generate(folder: &Path, flags: &str) -> Run {
    bbcredit(&format!("generate --out {} {flags}", folder.display()))
}

/// Runs a tool that must succeed and write nothing to standard error, and returns its output.
#[track_caller]
pub fn quietly(folder: &Path, tool: &str, args: &[&str]) -> String {
    let output = Command::new(tool).current_dir(folder).args(args).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.is_empty(), "{tool} {args:?}: {complaints}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn every_block_is_clean_in_verilator_icarus_and_yosys() {
    let sizes = [
        ("engine", 1),
        ("line-code", 1),
        ("port", 1),
        ("port", 100),
        ("port", 65535),
        ("node", 32),
        ("lab", 32),
        ("core", 2),
        ("transceiver", 1),
        ("transceiver --speed 8G", 1),
        ("line-code --speed 8G", 1),
        ("line-code --width 64", 1),
        ("transceiver --width 64", 1),
        ("port --width 64", 3),
        ("core --width 64", 1),
        ("node --width 64", 32),
        ("pause", 1),
        ("buffer", 4),
        ("buffer --width 64", 4),
        ("port --lanes 3 --end-to-end", 2),
        ("core --lanes 2 --end-to-end --width 64", 2),
        ("node --lanes 2 --end-to-end", 2),
    ];
    for (block, buffers) in sizes {
        let folder = tempfile::tempdir().unwrap();
        let size = if block == "pause" { String::new() } else { format!("--buffers {buffers}") };
        generate(folder.path(), &format!("--block {block} {size} --prefix fc")).exits(0);
        let top = format!("fc_{}", block.split(' ').next().unwrap().replace('-', "_"));
        let file = format!("{top}.v");
        quietly(folder.path(), "verilator", &["--lint-only", "-Wall", "-DBBCREDIT_ASSERTIONS", &file]);
        let script = format!("read_verilog {file}; hierarchy -check -top {top}; proc; check -assert");
        quietly(folder.path(), "yosys", &["-q", "-p", &script]);
        if buffers <= 100 {
            quietly(folder.path(), "iverilog", &["-g2005", "-o", "compiled", &file]);
        }
        let source = fs::read_to_string(folder.path().join(file)).unwrap();
        assert_eq!(source.matches("lint_off").count(), 2 + usize::from(top == "fc_core"));
        assert!(source.lines().filter_map(|line| line.strip_prefix("module ")).all(|name| name.starts_with(&top)));
    }
}

#[test]
fn the_port_runs_in_a_plain_verilog_test_bench_with_no_unknown_values() {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), "").exits(0);
    let bench = repo_root().join("examples/testbench/loopback_tb.v");
    for language in ["-g2005", "-g2012"] {
        quietly(folder.path(), "iverilog", &[language, "-o", "loopback", "bbcredit_port.v", bench.to_str().unwrap()]);
        let printed = quietly(folder.path(), "vvp", &["loopback"]);
        assert!(printed.contains("sent 20, received 20, counted 20, errors 0"), "{printed}");
    }
}

#[test]
fn the_header_compiles_and_agrees_with_the_json() {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), "--prefix fc").exits(0);
    let map: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("fc_registers.json")).unwrap()).unwrap();
    let mut source = String::from("#include \"fc_registers.h\"\n_Static_assert(FC_WINDOW(1) == 0x1200, \"\");\n");
    for table in map["tables"].as_array().unwrap() {
        for row in table["registers"].as_array().unwrap() {
            let name = format!("FC_{}_{}", table["name"].as_str().unwrap(), row["name"].as_str().unwrap());
            source += &format!("_Static_assert({} == {}, \"\");\n", name.to_uppercase(), row["offset"]);
        }
    }
    assert!(source.contains("FC_COUNTER_FRAMES_IN == 256"));
    fs::write(folder.path().join("check.c"), source + "_Static_assert(FC_LINK_STATE_AC == 8, \"\");\n").unwrap();
    quietly(folder.path(), "cc", &["-Wall", "-Wextra", "-pedantic", "-fsyntax-only", "check.c"]);
}

#[test]
fn a_prefix_that_is_not_an_identifier_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for prefix in ["../up", "9lives", "a;b", "é", &"x".repeat(60)] {
        generate(&folder.path().join("rtl"), &format!("--prefix {prefix}")).exits(2).complains("--prefix takes");
    }
    generate(folder.path(), "--buffers 0").exits(2).complains("1 to 65535");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_edited_starter_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let written = generate(folder.path(), "--block starter --json").exits(0).json();
    let path = written["files"][0].as_str().unwrap();
    fs::write(path, "// mine").unwrap();
    generate(folder.path(), "--block starter").exits(2).complains("has been changed");
    assert_eq!(fs::read_to_string(path).unwrap(), "// mine");
}

#[test]
fn the_speed_and_the_width_set_the_defaults_in_the_verilog_and_in_the_maps() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, tick_period, fill_arbff) in [
        ("", 4250, 0),
        ("--speed 1G", 2125, 0),
        ("--speed 8G", 17000, 1),
        ("--speed 8G --width 64", 8500, 1),
        ("--speed 10G --width 64", 12750, 0),
        ("--width 64", 17000, 0),
    ] {
        generate(folder.path(), &format!("--block core --block node --buffers 1 --prefix fc {flags}")).exits(0);
        let verilog =
            [format!("TICK_PERIOD_DEFAULT = 20'h{tick_period:x};"), format!("ARBFF_DEFAULT = 1'h{fill_arbff};")];
        for (file, expected) in [
            ("fc_core.v", verilog.clone()),
            ("fc_node.v", verilog),
            ("fc_registers.h", [format!("TICK_PERIOD_DEFAULT {tick_period}u"), format!("ARBFF_DEFAULT {fill_arbff}u")]),
            (
                "fc_registers.rdl",
                [format!("{tick_period};\n  }} tick_period"), format!("{fill_arbff};\n  }} fill_arbff")],
            ),
        ] {
            let text = fs::read_to_string(folder.path().join(file)).unwrap();
            assert!(expected.iter().all(|it| text.contains(it)), "{flags}: {file} lacks {expected:?}");
        }
    }
}

#[test]
fn the_speed_and_the_width_choose_the_line_code() {
    let folder = tempfile::tempdir().unwrap();
    for (block, file) in [("line-code", "bbcredit_line_code.v"), ("transceiver", "bbcredit_transceiver.v")] {
        for (flags, scrambles_frames, has_blocks) in [
            ("", false, false),
            ("--speed 8G", true, false),
            ("--speed 8G --scrambling off", false, false),
            ("--scrambling on", true, false),
            ("--speed 16G", false, true),
        ] {
            generate(folder.path(), &format!("--block {block} {flags}")).exits(0);
            let source = fs::read_to_string(folder.path().join(file)).unwrap();
            let found = (source.contains("_frame_scrambler"), source.contains("_block_lock"));
            assert_eq!(found, (scrambles_frames, has_blocks), "{block} {flags}");
        }
    }
    for (flags, complaint) in [
        ("line-code --speed 16G --width 32", "give --width 64"),
        ("transceiver --speed 8G --width 64", "leave out --width 64"),
        ("line-code --speed 32G --width 64", "no line code here for 32G"),
        ("line-code --width 64 --scrambling off", "always scrambles"),
        ("lab --speed 16G", "for 1, 2, 4 and 8G"),
        ("lab --width 64", "32 bits wide"),
        ("pause --width 32", "64 bits wide"),
    ] {
        generate(folder.path(), &format!("--block {flags}")).exits(2).complains(complaint);
    }
}
