//! An engine's strobes, from GHDL and from Icarus.

use super::{broken, counts, judge, rules};
use crate::far_end::{BOTH, example};
use crate::generate::quietly;
use crate::integration::{generated, in_repo};

#[test]
fn ghdls_three_formats_give_one_verdict() {
    let folder = tempfile::tempdir().unwrap();
    quietly(folder.path(), "ghdl", &["-a", &in_repo("tests/fixtures/dumps/engine_tb.vhd")]);
    for (bug, rule) in [(0, None), (1, Some("credit-limit")), (2, Some("rrdy-per-buffer")), (3, Some("unknown-values"))]
    {
        let mut reports = Vec::new();
        for (flag, file) in [("vcd", "it.vcd"), ("fst", "it.fst"), ("wave", "it.ghw")] {
            let (generic, wave) = (format!("-gBUG={bug}"), format!("--{flag}={file}"));
            quietly(folder.path(), "ghdl", &["-r", "engine_tb", &generic, &wave, "--ieee-asserts=disable"]);
            reports.push(judge(&folder.path().join(file), "").exits(rule.is_some().into()).json());
        }
        let report = &reports[0];
        assert_eq!(rules(&report["violations"]).first().map(String::as_str), rule);
        assert!(
            reports.iter().all(|it| it["violations"] == report["violations"] && it["ports"] == report["ports"]),
            "{reports:#?}"
        );
        if rule.is_none() {
            assert_eq!(counts(report, ["frames_in", "tx_credits"]), [61, 4]);
            assert!(
                counts(report, ["tx_transitions_to_zero"])[0] > 10
                    && rules(&report["not_judged"]).contains(&"bb-scs-place".into())
            );
        }
    }
}

#[test]
fn an_integer_that_ghdl_did_not_store_is_not_read_as_zero() {
    let folder = tempfile::tempdir().unwrap();
    let bench = std::fs::read_to_string(in_repo("tests/fixtures/dumps/engine_tb.vhd")).unwrap();
    let bench = bench.replacen("  signal ", "  signal bb_sc_n : integer := 2;\n  signal ", 1);
    std::fs::write(folder.path().join("it.vhd"), bench).unwrap();
    quietly(folder.path(), "ghdl", &["-a", "it.vhd"]);
    quietly(folder.path(), "ghdl", &["-r", "engine_tb", "--fst=it.fst", "--ieee-asserts=disable"]);
    judge(&folder.path().join("it.fst"), "").exits(2).complains("one bit of the integer `bb_sc_n`");
}

#[test]
fn our_engine_passes_from_its_reset_or_from_mid_traffic() {
    let folder = generated(BOTH);
    let dump = folder.path().join("link.vcd");
    let engine = "$dumpvars(1, dut.port.u_flow.u_single_0.u_engine);";
    example(folder.path(), &[("$dumpvars(1, dut.port);", engine)]);
    let report = judge(&dump, "").exits(0).json();
    assert_eq!(counts(&report, ["bb_scr_credits_restored", "bb_scs_credits_resent"]), [2, 1]);
    assert_eq!(broken(&dump, "--bb-sc-n 3")[0], "bb-scs-place");
    judge(&dump, "--wire-pcap -").exits(2);

    example(
        folder.path(),
        &[("$dumpvars(1, dut.port);", ""), ("partner.send(20, 64);", &format!("partner.send(20, 64); #7000 {engine}"))],
    );
    judge(&dump, "").exits(0).prints("begins on an active link");
    assert_eq!(broken(&dump, "--bb-sc-n 3")[0], "bb-scs-place");
}
