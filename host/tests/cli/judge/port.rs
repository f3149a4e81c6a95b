//! A port in Icarus, right and with planted bugs.

use std::fs;

use super::{broken, counts, judge, rules};
use crate::far_end::{BOTH, counter, example, partners};
use crate::generate::quietly;
use crate::integration::generated;
use crate::support::bbcredit;

#[test]
fn a_right_port_passes_with_a_plot_a_capture_and_a_report() {
    let folder = generated(BOTH);
    example(folder.path(), &[("dut.port);", "dut.port, dut);")]);
    let file = |name: &str| folder.path().join(name);
    let [plot, pcap, junit] = ["it.svg", "it.pcapng", "it.xml"].map(|name| file(name).display().to_string());
    let report =
        judge(&file("link.vcd"), &format!("--scope dut.port --plot {plot} --wire-pcap {pcap} --junit {junit}"))
            .exits(0)
            .json();
    let keys = [
        "frames_out",
        "frames_in",
        "frames_delivered",
        "bb_scr_credits_restored",
        "bb_scs_credits_resent",
        "tx_credits",
    ];
    assert_eq!(counts(&report, keys), [40, 19, 19, 2, 1, 8]);
    assert_eq!((&report["scope"], &report["speed"]), (&"link_tb.dut.port".into(), &"2G".into()));
    assert!(rules(&report["not_judged"]).is_empty() && report["ports"]["a"]["limited_by"] == "credits", "{report:#}");

    assert!(fs::read_to_string(plot).unwrap().contains("credits remaining"));
    assert!(fs::read_to_string(junit).unwrap().contains(r#"tests="16" skipped="0" failures="0""#));
    let good = quietly(
        folder.path(),
        "sh",
        &["-c", "tshark -r it.pcapng -Y 'fc.crc.status == 1 && fc.type == 0' 2>/dev/null"],
    );
    assert!(good.lines().count() >= 40, "{good}");

    // Its wrapper has only the line.
    let bare = judge(&file("link.vcd"), "").exits(0).prints("--scope link_tb.dut.port has more").json();
    assert_eq!(rules(&bare["not_judged"]), ["credit-count", "buffer-not-free", "buffer-count", "rrdy-withheld"]);
    assert_eq!(
        counts(&bare, ["txwait_ticks", "bb_scr_credits_restored"]),
        counts(&report, ["txwait_ticks", "bb_scr_credits_restored"])
    );
}

/// Puts an expression of `meant` and `heard` between the port and its line.
fn planted(sent: &str, heard: &str) -> [(&'static str, String); 3] {
    let wires = format!(
        "localparam IDLE = 32'hB5B595BC, R_RDY = 32'h4A4A95BC, BB_SCR = 32'hD6D695BC; wire [31:0] meant; \
         reg [95:0] past; always @(posedge clock) past <= {{past, meant}}; wire [31:0] arrived = line_rx_data; \
         assign line_tx_data = {sent}; wire [31:0] heard = {heard}; bbcredit_port port ("
    );
    let pins = [
        (".line_tx_data(line_tx_data)", ".line_tx_data(meant)"),
        (".line_rx_data(line_rx_data)", ".line_rx_data(heard)"),
    ];
    [("bbcredit_port port (", wires), (pins[0].0, pins[0].1.into()), (pins[1].0, pins[1].1.into())]
}

#[test]
fn each_planted_bug_breaks_its_rule_at_its_time() {
    let folder = generated(BOTH);
    let dump = folder.path().join("link.vcd");
    for (sent, heard, rule) in [
        ("meant", "arrived == IDLE && frame == 8 && reads && word == 0 && !tready ? R_RDY : arrived", "no-credit"),
        ("meant == BB_SCR ? IDLE : meant", "arrived", "checkpoint-missing"),
        (
            "link_up && meant == IDLE && past == {R_RDY, IDLE, IDLE} && has_sent ? R_RDY : meant",
            "arrived",
            "unearned-rrdy",
        ),
        ("meant == 32'h500 ? 32'h501 : meant", "arrived", "crc"),
        ("meant == 32'h500 ? 32'hx : meant", "arrived", "unknown-values"),
    ] {
        let bug = planted(sent, heard);
        let mut edits: Vec<_> = bug.iter().map(|(old, new)| (*old, new.as_str())).collect();
        edits.extend([("partner.wait_until_sent;", "#9000 $finish;"), ("partner.send(", "#4000 partner.send(")]);
        edits.push(("METRES(500)", "METRES(200)"));
        edits.push(("$dumpvars(1, dut.port)", "$dumpvars(1, dut)"));
        example(folder.path(), &edits);
        assert!(broken(&dump, "").iter().any(|it| it == rule), "{rule}: {:?}", broken(&dump, ""));
    }

    // The last dump's X appears one cycle before the edge that is reported.
    let first = &judge(&dump, "").json()["violations"][0];
    let before = format!("#{}\n", first["timestamp"].as_u64().unwrap() - 18_824);
    let text = fs::read_to_string(&dump).unwrap();
    assert!(text.split(&before).nth(1).unwrap().split("\n#").next().unwrap().contains("bx "), "{first}");
    let said = format!("At {}, port a broke the rule `unknown-values`", first["time"].as_str().unwrap());
    bbcredit(&format!("judge {}", dump.display())).exits(1).prints(&said);
    judge(&dump, "--waive unknown-values,crc").exits(0);
    judge(&dump, "--waive crcc").exits(2).complains("did you mean `crc`");
}

#[test]
fn a_wide_node_gives_its_own_counters() {
    let folder = generated("--block partner --buffers 8 --speed 16G");
    let printed = partners(folder.path(), "WORDS=2 HALF_PERIOD=2.353 METRES=40 FRAMES=24 BYTES=60 LOSS=0.15");
    let report = judge(&folder.path().join("partners.vcd"), "").exits(0).json();
    let restored = counter(&printed, "bb_scr_credits_restored");
    assert!(restored > 0 && report["speed"] == "16G", "{printed}");
    assert_eq!(counts(&report, ["frames_out", "frames_in", "bb_scr_credits_restored"]), [24, 24, restored]);
}

#[test]
fn a_whole_bench_needs_no_scope_and_a_pause_in_its_dump_is_allowed_for() {
    let folder = generated(BOTH);
    let pause = "partner.send(20, 64); #3000 $dumpoff; #2500 $dumpon;";
    example(folder.path(), &[("$dumpvars(1, dut.port)", "$dumpvars(3, link_tb)"), ("partner.send(20, 64);", pause)]);
    let report = judge(&folder.path().join("link.vcd"), "").exits(0).json();
    assert!(report["scope"] == "link_tb.dut" && counts(&report, ["frames_in"])[0] < 19, "{report:#}");
}
