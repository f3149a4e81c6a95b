//! `diagnose` on whole switches and hosts that have run for years.

use serde_json::{Value, json};

use crate::diagnose::ports_in;
use crate::support::run;

/// One port of a Brocade switch, as REST gives it, with `more` beside its traffic.
fn rest_port(name: &str, frames: u64, more: Value) -> Value {
    let mut port = json!({
        "name": name, "in-frames": frames, "out-frames": frames, "in-octets": frames * 1500, "out-octets": frames * 1500,
        "in-frame-rate": 900, "out-frame-rate": 900, "bb-credit-zero": 0, "crc-errors": 0,
    });
    port.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    port
}

fn rest(ports: impl IntoIterator<Item = Value>) -> String {
    json!({"Response": {"fibrechannel-statistics": Vec::from_iter(ports)}}).to_string()
}

fn timeouts(way: &str, count: u64) -> Value {
    json!({format!("class3-{way}-discards"): count, "class-3-discards": count})
}

#[test]
fn a_few_time_outs_in_years_of_traffic_make_no_victim_and_the_worst_port_comes_first() {
    let old = (0..44).map(|n| rest_port(&format!("0/{n}"), 1 << 40, timeouts(["in", "out"][n % 2], 1 + n as u64 / 2)));
    let ill = [
        rest_port("0/44", 1 << 30, timeouts("in", 500)),
        rest_port("0/45", 1 << 30, timeouts("in", 900_000)),
        rest_port("0/46", 1 << 30, json!({"crc-errors": 2000})),
        rest_port("0/47", 1 << 30, timeouts("out", 4_000_000)),
    ];
    let report = run(&["diagnose", "-"], rest(old.chain(ill)).as_bytes()).exits(0).stdout;
    let headings: Vec<_> = report.lines().filter(|line| line.starts_with("0/")).collect();
    assert_eq!(headings, ["0/47: slow-drain", "0/46: damaged-link", "0/45: victim", "0/44: victim"], "{report}");
    assert!(report.starts_with(headings[0]) && report.contains("Healthy: 0/0, 0/1, "), "{report}");
    assert!(report.contains("48 ports: 1 slow-drain, 1 damaged-link, 2 victim, 44 healthy"), "{report}");
}

#[test]
fn a_value_that_no_counter_can_have_is_named_and_not_used() {
    for (label, key, value) in [
        ("crc-errors", "crc_errors", json!(4_294_967_295_u64)),
        ("crc-errors", "crc_errors", json!(-3)),
        ("crc-errors", "crc_errors", json!(900_000_000_000_u64)),
        ("link-failures", "link_failures", json!(8_589_934_590_u64)),
        ("class3-out-discards", "timeout_discards", json!(u64::MAX - 6)),
        ("bb-credit-zero", "txwait_ticks", json!(-1)),
    ] {
        let port = &ports_in(rest([rest_port("0/1", 1 << 30, json!({label: value}))]), &[])["0/1"];
        assert!(port.get(key).is_none() && port["verdict"] == "undecided", "{label} {value}: {port}");
        assert!(port["evidence"].to_string().contains(&value.to_string()), "{port}");
    }
}

#[test]
fn a_directors_port_is_one_port_by_index_or_by_slot_in_either_order() {
    let table = "sw:admin> switchshow\nIndex Slot Port Address Media Speed State Proto\n=====\n\
                 133 1 21 018500 id N16 Online FC F-Port\n 21 2 5 011500 id N16 Online FC F-Port\n";
    let counters = "sw:admin> portstatsshow -i 133\nstat_ftx 5000000\nstat_frx 5000000\n\
                    sw:admin> portstatsshow 1/21 | grep crc\ner_crc 77\n";
    for text in [format!("{table}{counters}"), format!("{counters}{table}")] {
        let ports = ports_in(text, &[]);
        assert_eq!(Vec::from_iter(ports.as_object().unwrap().keys()), ["1/21"]);
        assert!(ports["1/21"]["frames_out"] == 5_000_000 && ports["1/21"]["crc_errors"] == 77, "{ports}");
    }
}

#[test]
fn a_worrying_line_that_is_not_understood_is_shown_and_stops_healthy() {
    let port = |more: &str| format!("fc1/1\n 5000000 frames output\n 0 timeout discards\n {more}\n");
    for (line, count) in [
        ("3 frobnicator errors", "3"),
        ("Credit shortfall events: 12", "12"),
        ("xq_wait_cycles 900", "900"),
        ("Egress time-outs seen: 1", "1"),
        ("900000 class-3 frames discarded due to errors", "900000"),
        ("Percentage RxWait for last 1s/1m/1h/72h: 0%/90%/90%/90%", "90"),
        ("Slowport credit delay: 450ms", "450"),
    ] {
        run(&["diagnose", "-"], port(line).as_bytes()).prints("fc1/1: undecided").prints("not understood");
        assert_eq!(ports_in(port(&line.replace(count, "0")), &[])["fc1/1"]["verdict"], "healthy", "{line}");
    }
}

#[test]
fn a_hosts_notices_from_the_fabric_are_judged() {
    for (key, count, verdict) in [
        ("fpin_cn_credit_stall", 0, "healthy"),
        ("fpin_cn_credit_stall", 500, "slow-drain"),
        ("fpin_cn_lost_credit", 500, "lost-credits"),
        ("fpin_cn_oversubscription", 500, "undecided"),
        ("cn_sig_alarm", 10_000, "undecided"),
        ("cn_sig_warn", 10_000, "undecided"),
        ("fpin_dn_timeout", 500, "victim"),
        ("fpin_li_invalid_crc_count", 500, "damaged-link"),
    ] {
        let lines = [("tx_frames", 1_u64 << 36), ("rx_frames", 1 << 36), ("invalid_crc_count", 0), (key, count)];
        let text = lines.map(|(key, count)| format!("/sys/class/fc_host/host1/statistics/{key}:{count:#x}\n"));
        let port = &ports_in(text.concat(), &[])["host1"];
        assert_eq!(port["verdict"], verdict, "{key}: {port}");
    }
}

#[test]
fn every_counter_that_comes_by_lane_is_summed() {
    let lanes = (0..4).map(|lane| {
        format!(
            " Tx B2B credit transitions to zero for VL {lane}: {lane}\n Rx B2B credit transitions to zero for VL {lane}: 10\n \
             TxWait 2.5us due to lack of transmit credits for VL {lane}: 100\n"
        )
    });
    let port = &ports_in(lanes.fold("fc1/1\n 5000000 frames output\n".to_owned(), |text, it| text + &it), &[])["fc1/1"];
    assert_eq!([&port["tx_transitions_to_zero"], &port["rx_transitions_to_zero"], &port["txwait_ticks"]], [6, 40, 400]);
}

#[test]
fn a_lanes_value_is_checked_as_any_other_is() {
    let port = |lanes: &str| {
        ports_in(format!("fc1/1\n 5000000 frames output\n Timeout discards for VL 0-3: {lanes}\n"), &[])["fc1/1"]
            .clone()
    };
    for value in ["-7", "4294967295", "18446744073709551000", "12x"] {
        let port = port(&format!("0, 0, 0, {value}"));
        assert!(port["verdict"] == "undecided" && port["evidence"].to_string().contains(value), "{port}");
    }
    assert_eq!([port("0,0,100,900"), port("0, 0, 1,000, 900")].map(|it| it["timeout_discards"].clone()), [1000, 1900]);
}

#[test]
fn rests_two_credit_figures_size_nothing() {
    let port = rest_port("0/1", 1 << 30, json!({"bb-credit": 12, "peer-bb-credit": 20}));
    let port = &ports_in(rest([port]), &[])["0/1"];
    assert!(port.get("tx_credits").or(port.get("rx_credits")).is_none() && port["verdict"] == "healthy", "{port}");
}
