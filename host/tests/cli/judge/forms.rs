//! One link, in the forms in which other people's tools would record it.

use std::fs::{self, File};
use std::ops::ControlFlow;
use std::sync::LazyLock;

use dump::{Dump, Probe};
use serde_json::Value;

use super::{counts, judge, rules};
use crate::support::{Run, bbcredit};

/// The data and the control sent, and the same received.
type Row = [u64; 4];

const PINS: [&str; 4] = ["line_tx_data", "line_tx_control", "line_rx_data", "line_rx_control"];
const TERMS: &str = "--tx-credits 4 --rx-credits 4 --bb-sc-n 2";
const KEYS: [&str; 5] = ["frames_out", "frames_in", "bytes_out", "bb_scr_credits_restored", "txwait_ticks"];

/// A duplex link from power-up, with port a's line as rows, and what `sim` said of it.
static LINK: LazyLock<(Vec<Row>, Value)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let wave = folder.path().join("link.fst");
    let flags = "--distance 1km --credits 4 --bb-sc-n 2 --frames 41 --frame-bytes 200 --duplex --fault rrdy-lost@30";
    let simulated = bbcredit(&format!("sim --json {flags} --wave-bring-up --wave {}", wave.display())).exits(0).json();
    let dump = Dump::open(File::open(wave).unwrap()).unwrap();
    let probe = |name: &str| {
        let signal = dump.header.signals.iter().position(|signal| signal.name == name)?;
        Some(Probe { signal, low: 0, width: dump.header.signals[signal].width(), inverted: false })
    };
    let (clock, probes, mut rows) =
        (probe("clock"), ["tx_data", "tx_control", "rx_data", "rx_control"].map(probe), Vec::new());
    let mut take = |cycle: &dump::Cycle| {
        rows.push([0, 1, 2, 3].map(|pin| cycle.values[pin].unwrap()));
        ControlFlow::Continue(())
    };
    dump.cycles(clock, &probes, &mut take).unwrap();
    (rows, simulated)
});

/// As Vivado writes it.
fn table(names: [&str; 4], rows: impl IntoIterator<Item = Row>) -> String {
    let rows = (0..).zip(rows).map(|(at, [a, b, c, d])| format!("{at},{at},0,{a:08x},{b:x},{c:08x},{d:x}\n"));
    let heading = format!("Sample in Buffer,Sample in Window,TRIGGER,{}\n", names.join(","));
    heading + "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,HEX,HEX\n" + &rows.collect::<String>()
}

fn judged(text: &str, flags: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dump"), text).unwrap();
    judge(&folder.path().join("dump"), &format!("--speed 4G {flags}"))
}

fn swapped(row: &Row) -> Row {
    let swap = |word: u64| u64::from((word as u32).swap_bytes());
    [swap(row[0]), row[1], swap(row[2]), row[3]]
}

/// Two words in a cycle, the first in the low half or the high.
fn wide(rows: &[Row], is_high_first: bool) -> Vec<Row> {
    let pair = |[first, second]: &[Row; 2]| {
        let (low, high) = if is_high_first { (second, first) } else { (first, second) };
        [0, 1, 2, 3].map(|pin| low[pin] | high[pin] << if pin % 2 == 0 { 32 } else { 1 })
    };
    rows.as_chunks().0.iter().map(pair).collect()
}

#[test]
fn both_widths_and_either_byte_order_give_the_same_counters() {
    let (rows, simulated) = &*LINK;
    let big_endian: Vec<_> = rows.iter().map(swapped).collect();
    for rows in [rows.clone(), wide(rows, false), wide(&big_endian, true), wide(&big_endian, false), big_endian] {
        let report = judged(&table(PINS, rows), "").exits(0).json();
        assert_eq!(counts(&report, KEYS), counts(simulated, KEYS));
        assert_eq!(report["ports"]["a"]["limited_by"], simulated["ports"]["a"]["limited_by"]);
    }
}

#[test]
fn a_dump_may_start_at_any_moment_of_the_traffic() {
    let (rows, simulated) = &*LINK;
    let start = simulated["traffic_start_cycle"].as_u64().unwrap() as usize;
    for cut in (start..start + 4000).step_by(173) {
        let report = judged(&table(PINS, rows[cut..].to_vec()), TERMS).exits(0).json();
        assert_eq!(report["ports"]["a"]["limited_by"], "credits", "from {cut}: {report:#}");
    }
    let late = table(PINS, rows[start + 1500..].to_vec());
    judged(&late, "").exits(2).complains("--tx-credits");
    judged(&late, "--tx-credits 4 --rx-credits 4").exits(2).complains("BB_SC_N");
    // A port that goes on sending after its last R_RDY, and one whose checkpoints come twice as often as stated.
    let mut unanswered = rows[start + 1500..].to_vec();
    unanswered[1000..].iter_mut().for_each(|row| row[2..].copy_from_slice(&[0xB5B5_95BC, 1]));
    for (dump, n, rule) in [(&table(PINS, unanswered), 2, "no-credit"), (&late, 3, "checkpoint-early")] {
        let report = judged(dump, &format!("--rx-credits 4 --tx-credits 4 --bb-sc-n {n}")).exits(1).json();
        assert!(rules(&report["violations"]).contains(&rule.into()), "{report:#}");
    }
    // A login on the wire overrules the flags.
    judged(&table(PINS, rows.clone()), "--tx-credits 1 --rx-credits 1 --bb-sc-n 0").exits(0);
}

#[test]
fn a_missing_signal_gets_the_nearest_names_and_can_be_given() {
    let names = ["top/tx/tx_data[31:0]", "top/tx/txcharisk", "top/rx/rx_data[31:0]", "top/rx/rx_not_k"];
    let text = table(names, LINK.0.iter().map(|&[a, b, c, d]| [a, b, c, 1 - d]));
    judged(&text, "")
        .exits(2)
        .complains("`line_tx_data`; the nearest: top.tx.tx_data")
        .complains("`line_tx_control`; the nearest: top.tx.txcharisk");
    let ports = "--port line_tx_data=tx_data --port line_tx_control=top/tx/txcharisk --port line_rx_data=rx.rx_data";
    judged(&text, &format!("{ports} --port line_rx_control=!rx_not_k")).exits(0);
    judged(&text, &format!("{ports} --port line_rx_control=rx_not_q")).exits(2).complains("top.rx.rx_not_k");
    judged(&text, "--port line_tx_dat=tx_data").exits(2).complains("did you mean `line_tx_data`");

    // As on an Avalon stream, with a flag for each byte above the data.
    let packed = LINK.0.iter().map(swapped).map(|[a, b, c, d]| [a | b << 35, 0, c | d << 35, 0]);
    let text = table(["tx[35:0]", "a", "rx[35:0]", "b"], packed);
    let ports = "--port line_tx_control=tx[35:32] --port line_rx_data=rx[31:0] --port line_rx_control=rx[35]";
    judged(&text, &format!("{ports} --port line_tx_data=tx[31:0]")).exits(0);
    judged(&text, &format!("{ports} --port line_tx_data=tx")).exits(2).complains("has 36 bits");
    judged(&text, &format!("{ports} --port line_tx_data=tx[39:8]")).exits(2).complains("lacks the bits");
}

#[test]
fn two_ports_need_a_scope() {
    let one = table(PINS, LINK.0.clone());
    let names = |port| PINS.map(|pin| format!("tb/{port}/{pin}")).join(",");
    let rows = LINK.0.iter().map(|[a, b, c, d]| format!("{a},{b},{c},{d},{a},{b},{c},{d}\n"));
    let both = format!("{},{}\n{}", names("left"), names("right"), rows.collect::<String>());
    judged(&both, "").exits(2).complains("tb.left, tb.right");
    judged(&both, "--scope tb.rihgt").exits(2).complains("did you mean `tb.right`");
    assert_eq!(judged(&both, "--scope right").exits(0).json()["ports"], judged(&one, "").json()["ports"]);
}

#[test]
fn a_dump_with_nothing_to_judge_does_not_pass() {
    let start = LINK.1["traffic_start_cycle"].as_u64().unwrap() as usize;
    for (rows, why) in [
        (vec![[0xB5B5_95BC, 1, 0xB5B5_95BC, 1]; 500], "no whole frame"),
        (LINK.0[..start].to_vec(), "no whole frame"),
        (LINK.0[..200].to_vec(), "does not come up"),
        (vec![[0xFFFF_FFFF, 0, 0xFFFF_FFFF, 0]; 500], "never sends an ordered set"),
    ] {
        judged(&table(PINS, rows), TERMS).exits(1).prints(why);
    }
    judged("", "").exits(2).complains("no VCD, FST or GHW");
    let damaged = judged("$scope $end\n$enddefinitions $end\n", "").exits(2).complains("damaged");
    assert!(!damaged.stderr.contains("panicked"));
}
