//! The generated constraints in OpenSTA, on netlists whose equal registers are merged.

use std::fs;
use std::path::Path;

use crate::generate::quietly;
use crate::integration::{attempt, generated, in_repo};

/// Inputs that may come from any clock, or that a synchroniser samples.
const UNTIMED_PINS: [&str; 11] = [
    "reset",
    "axil_reset",
    "rx_signal",
    "uart_rx",
    "reference_locked",
    "tx_ready",
    "rx_ready",
    "sfp_rx_los",
    "sfp_absent",
    "sfp_tx_fault",
    "sfp_sda_in",
];

/// The names of a module's pins of one direction.
fn pins<'a>(source: &'a str, module: &str, direction: &str) -> Vec<&'a str> {
    let header = source.split(&format!("module {module} (")).nth(1).and_then(|rest| rest.split("\n);").next());
    let declarations = header.unwrap_or_default().lines().filter(|line| line.trim_start().starts_with(direction));
    declarations.filter_map(|line| line.split("//").next()?.trim_end_matches([',', ' ']).rsplit(' ').next()).collect()
}

/// For speed: memories of two words, and a large module with one clock as a flip-flop between all its pins.
fn shrunk(source: &str, top: &str) -> String {
    let shallow = source.lines().map(|line| {
        line.split_once(" [0:")
            .filter(|_| line.contains(" cells"))
            .map_or(line.to_owned(), |(memory, _)| format!("{memory} [0:1];"))
    });
    let mut text = shallow.collect::<Vec<_>>().join("\n");
    for module in ["managed_port", "node", "trace"].map(|leaf| format!("{top}_{leaf}")) {
        let Some(start) = text.find(&format!("module {module} (")) else { continue };
        let (clocks, inputs): (Vec<_>, Vec<_>) =
            pins(source, &module, "input").into_iter().partition(|pin| pin.ends_with("clock"));
        assert_eq!(clocks, ["clock"], "{module}");
        let outputs = pins(source, &module, "output").join(", ");
        let [body, end] = ["\n);", "endmodule"].map(|mark| start + text[start..].find(mark).unwrap());
        let header = text[start..body].replace("output reg", "output wire");
        let flop = format!("reg any; always @(posedge clock) any <= ^{{{}}};", inputs.join(", "));
        text.replace_range(start..end, &format!("{header}\n);\n{flop}\nassign {{{outputs}}} = {{2048{{any}}}};\n"));
    }
    text
}

/// Writes `netlist.v`, flat, with a dot between levels, and returns it.
fn synthesize(folder: &Path, source: &str, top: &str) -> String {
    fs::write(folder.join("small.v"), shrunk(source, top)).unwrap();
    let script = format!(
        "read_verilog small.v; hierarchy -top {top}; proc; memory -nordff; opt_dff; opt_clean; techmap; \
         rename -wire -suffix _reg t:$_*DFF*; flatten; opt_expr; opt_merge; dffunmap; aigmap; dfflibmap -liberty {}; \
         chtype -map $_AND_ AND; chtype -map $_NOT_ INV; splitnets; opt_clean -purge; write_verilog -noattr -noexpr netlist.v",
        in_repo("tests/netlist/cells.lib")
    );
    let (succeeded, printed) = attempt(folder, "yosys", &["-q", "-p", &script]);
    assert!(succeeded, "{printed}");
    // Vendors' tools put the bit's number last.
    let netlist = fs::read_to_string(folder.join("netlist.v")).unwrap();
    let netlist = (0..66).fold(netlist, |text, bit| text.replace(&format!("[{bit}]_reg"), &format!("_reg[{bit}]")));
    fs::write(folder.join("netlist.v"), &netlist).unwrap();
    netlist
}

/// The ends of the paths between two clocks that `constraints` leave without a limit, and any complaint about them.
fn unlimited(folder: &Path, source: &str, top: &str, constraints: &str) -> String {
    let inputs = pins(source, top, "input");
    let mut commands =
        format!("read_liberty {}\nread_verilog netlist.v\nlink_design {top}\n", in_repo("tests/netlist/cells.lib"));
    commands += "create_clock -name elsewhere -period 10\n";
    for clock in inputs.iter().filter(|pin| pin.ends_with("clock")) {
        commands += &format!("create_clock -name {clock} -period 10 {clock}\n");
    }
    for &pin in inputs.iter().filter(|pin| UNTIMED_PINS.contains(pin)) {
        let clock = match pin {
            "reset" if !top.ends_with("lab") => "clock",
            "axil_reset" => "axil_clock",
            "tx_ready" if !top.ends_with("lab") => "tx_clock",
            _ => "elsewhere",
        };
        commands += &format!("set_input_delay -clock {clock} 0 {pin}\n");
    }
    // A path that has the limit then has far more slack than any other.
    commands += "set bbcredit_limit 1000\n";
    commands += &constraints.replace('/', ".");
    commands += "
        foreach from [all_clocks] { foreach to [all_clocks] { if {$from != $to} {
            foreach end [find_timing_paths -from $from -to $to -slack_max 500] { puts [get_full_name [[$end vertex] pin]] }
        } } }\n";
    fs::write(folder.join("check.tcl"), commands).unwrap();
    quietly(folder, "sta", &["-no_splash", "-exit", "check.tcl"])
}

/// The XDC's paths, in the words that OpenSTA has for them.
fn as_sdc(xdc: &str) -> String {
    let limits: Vec<_> = xdc.lines().filter(|line| line.starts_with("set_max_delay")).collect();
    limits.join("\n").replace("-datapath_only", "-ignore_clock_latency").replace("-quiet ", "").replace("_reg*/*", "*")
}

#[test]
fn every_crossing_of_every_block_is_limited() {
    for (block, width) in [
        ("core", 32),
        ("core", 64),
        ("line-code", 32),
        ("line-code", 64),
        ("transceiver", 32),
        ("transceiver", 64),
        ("lab", 32),
    ] {
        let folder = generated(&format!("--block {block} --width {width} --buffers 1"));
        let top = format!("bbcredit_{}", block.replace('-', "_"));
        let [source, sdc, xdc, fusesoc] = ["v", "sdc", "xdc", "core"]
            .map(|ending| fs::read_to_string(folder.path().join(format!("{top}.{ending}"))).unwrap());
        assert!(sdc.contains("is for OpenSTA") && xdc.contains("is for Vivado") && fusesoc.contains(".xdc"));
        let netlist = synthesize(folder.path(), &source, &top);
        let bits = |register| netlist.matches(&format!("u_written.{register}_reg[")).count();
        assert!(bits("gray") + bits("binary") < 2 * bits("unsettled"), "{top}: no top bit was merged");

        let unlimited = |constraints: &str| unlimited(folder.path(), &source, &top, constraints);
        assert_eq!([unlimited(&sdc), unlimited(&as_sdc(&xdc))], ["", ""], "{top} at {width} bits");
        for left_out in ["u_written/", "/cells", "u_reset_seen/"] {
            let lacking: Vec<_> = sdc.lines().filter(|line| !line.contains(left_out)).collect();
            assert!(unlimited(&lacking.join("\n")).contains("/D"), "{top} passes without {left_out}");
        }
    }
}

#[test]
fn a_block_has_constraints_only_if_it_has_several_clocks() {
    let folder = generated("--block engine --block port --block node --block pause --buffers 1");
    for top in ["engine", "port", "node", "pause"].map(|block| format!("bbcredit_{block}")) {
        let source = fs::read_to_string(folder.path().join(format!("{top}.v"))).unwrap();
        assert_eq!(pins(&source, &top, "input").iter().filter(|pin| pin.ends_with("clock")).count(), 1);
        assert!(!folder.path().join(format!("{top}.sdc")).exists());
    }
}
