//! The generated files in other people's tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::generate::{generate, quietly};
use crate::support::repo_root;

pub fn generated(flags: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), flags).exits(0);
    folder
}

pub fn in_repo(path: &str) -> String {
    repo_root().join(path).to_str().unwrap().to_owned()
}

/// Runs a tool, and returns whether it succeeded and all that it printed.
pub fn attempt(folder: &Path, tool: &str, args: &[&str]) -> (bool, String) {
    let output = Command::new(tool).current_dir(folder).env("PYTHONDONTWRITEBYTECODE", "1").args(args).output();
    let output = output.unwrap_or_else(|error| panic!("{tool}, which ./dev setup installs: {error}"));
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[track_caller]
fn python(folder: &Path, args: &[&str]) -> String {
    let (succeeded, printed) = attempt(folder, &in_repo(".tools/bin/python"), args);
    assert!(succeeded, "{printed}");
    printed
}

fn without_initial_values(file: &Path) {
    let source = fs::read_to_string(file).unwrap();
    let kept: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("initial ")).collect();
    fs::write(file, kept.join("\n") + "\n").unwrap();
}

#[test]
fn cocotb_drives_the_core_with_pauses_on_every_channel_and_no_initial_values() {
    let folder = generated("--block core --buffers 8");
    without_initial_values(&folder.path().join("bbcredit_core.v"));
    let printed = python(folder.path(), &[&in_repo("examples/cocotb/test_core.py"), "bbcredit_core.v"]);
    assert!(printed.contains("PASS=1 FAIL=0") && !printed.contains("ERROR"), "{printed}");
}

#[test]
#[ignore = "long"]
fn the_ecp5_netlist_logs_in_carries_frames_and_recovers_at_gate_level() {
    let folder = generated("--block core --buffers 8");
    let script = "synth_ecp5 -top bbcredit_core; chtype -map DP16KD block_ram; splitnets; write_verilog -noattr netlist.v; \
        write_file cells.v +/ecp5/cells_sim.v";
    quietly(folder.path(), "yosys", &["-q", "-p", script, "bbcredit_core.v"]);
    fs::write(folder.path().join("options.v"), "`define NO_INCLUDES\n").unwrap();
    let files = ["netlist.v", "options.v", "cells.v", &in_repo("tests/netlist/block_ram.v")];
    python(folder.path(), &[&[in_repo("examples/cocotb/test_core.py").as_str()], &files[..]].concat());
}

/// Each family's script, the step before it turns the memories that are left into flip-flops, and its block RAM.
const FAMILIES: [(&str, &str, &str); 4] = [
    ("synth_ecp5", "map_ffram", "t:*DP*16KD"),
    ("synth_ice40", "map_ffram", "t:SB_RAM40_4K*"),
    ("synth_xilinx -family xc7 -flatten", "map_ffram", "t:RAMB*"),
    ("synth_intel_alm -family cyclonev", "map_ffram", "t:MISTRAL_M10K"),
];

#[test]
#[ignore = "long"]
fn yosys_synthesizes_the_core_for_four_families_with_the_buffer_in_block_ram() {
    let folder = generated("--block core --buffers 4");
    for (family, pause, block_ram) in FAMILIES {
        let (top, buffer) = ("-top bbcredit_core", "c:*u_buffer.u_store.u_heads*");
        let mut script = format!("{family} {top} -run :{pause}; select -assert-min 2 {buffer} {block_ram} %i; ");
        script += &format!("select -assert-none {buffer} t:$mem* %i");
        script += &format!("; {family} {top} -run {pause}:");
        let (succeeded, printed) = attempt(folder.path(), "yosys", &["-q", "-p", &script, "bbcredit_core.v"]);
        assert!(succeeded, "{family}: {printed}");
    }
}

#[test]
fn the_system_rdl_compiles_and_agrees_with_the_json() {
    let folder = generated("--block core");
    let script = "
import json, systemrdl
compiler = systemrdl.RDLCompiler()
compiler.compile_file('bbcredit_registers.rdl')
tables = json.load(open('bbcredit_registers.json'))['tables']
rows = {row['name']: row for table in tables if table['name'] in ('port', 'counter', 'core') for row in table['registers']}
for register in compiler.elaborate().top.registers():
    row, (field,) = rows[register.inst_name], register.fields()
    assert (register.absolute_address, field.width) == (4 * row['offset'], max(row['width'], 1))
    assert field.get_property('reset') == row.get('default')
    print(register.inst_name)
";
    let names = python(folder.path(), &["-c", script]);
    let has = |name| names.lines().any(|line| line == name);
    assert_eq!(["rx_credits", "interrupt_mask", "lr_out", "traffic_start"].map(has), [true, true, true, false]);
}

#[test]
fn the_verilog_reads_like_its_source() {
    let folder = generated("--block core");
    let source = fs::read_to_string(folder.path().join("bbcredit_core.v")).unwrap();
    for expected in [
        "module bbcredit_core_credit_engine (",
        "output wire s_axis_tready,  // The beat is taken.",
        "localparam [31:0] R_RDY = 32'h4a4a95bc;",
        "LINKSTATE_ACTIVE",
        "(* ASYNC_REG = \"TRUE\" *) reg unsettled;",
    ] {
        assert!(source.contains(expected), "{expected}");
    }
    let lines: Vec<_> = source.lines().collect();
    let bare = lines.windows(2).filter(|pair| pair[1].starts_with("module ") && !pair[0].starts_with("// "));
    assert_eq!(bare.map(|pair| pair[1]).collect::<Vec<_>>(), [""; 0], "each module has its contract");
}

#[test]
fn a_breach_of_the_callers_duties_is_reported_only_with_the_macro() {
    let folder = generated("");
    let bench = fs::read_to_string(in_repo("examples/testbench/loopback_tb.v")).unwrap();
    let simulate = |edit: (&str, &str), define: &str| {
        assert!(bench.contains(edit.0));
        fs::write(folder.path().join("bench.v"), bench.replace(edit.0, edit.1)).unwrap();
        quietly(folder.path(), "iverilog", &[define, "-o", "bench", "bbcredit_port.v", "bench.v"]);
        attempt(folder.path(), "vvp", &["bench"]).1
    };
    assert!(!simulate(("", ""), "-DBBCREDIT_ASSERTIONS").contains("ERROR"));
    for (edit, complaint) in [
        (("repeat (10)", "repeat (3)"), "reset must be held"),
        (("sent < FRAMES;", "sent < FRAMES && sent_at != 5;"), "s_axis_tvalid fell in mid-frame"),
        (("word(sent, sent_at)", "word(sent, sent_at) ^ received_at"), "s_axis was changed"),
        (("12'd2112", "12'd4000"), "setting_data_field_size must be"),
    ] {
        assert!(simulate(edit, "-DBBCREDIT_ASSERTIONS").contains(complaint), "{complaint}");
    }
    assert!(!simulate(("12'd2112", "12'd4000"), "-DNOTHING").contains("ERROR"));
}

#[test]
fn the_test_bench_runs_in_verilator_after_a_file_with_no_time_scale() {
    let folder = generated("--buffers 8");
    let bench = fs::read_to_string(in_repo("examples/testbench/loopback_tb.v")).unwrap();
    fs::write(folder.path().join("bench.v"), format!("`timescale 1ns / 1ps\n{bench}")).unwrap();
    let flags = ["--binary", "--timing", "-CFLAGS", "-O0", "--top-module", "loopback_tb", "bbcredit_port.v", "bench.v"];
    let (built, printed) = attempt(folder.path(), "verilator", &flags);
    assert!(built, "{printed}");
    let printed = quietly(folder.path(), folder.path().join("obj_dir/Vloopback_tb").to_str().unwrap(), &[]);
    assert!(printed.contains("sent 20, received 20, counted 20, errors 0"), "{printed}");
}
