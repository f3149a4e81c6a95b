//! The verdict engine on figures worked out from first principles.

use bbcredit::diagnose::{Diagnosis, PortVerdict, judge};
use serde_json::{Value, json};

fn diagnosis(figures: Value) -> Diagnosis {
    judge(&serde_json::from_value(figures).unwrap())
}

fn with(mut figures: Value, more: Value) -> Value {
    figures.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    figures
}

/// A drained 4G port after 2 ms of full frames, to a peer that takes them at `drain` of line rate.
fn short_run(km: f64, credits: u32, drain: f64) -> Value {
    let (seconds, frame) = (2e-3, 543.0 / 106.25e6);
    let pace = f64::max(frame / drain, (km * 10e-6 + 2.0 * frame) / f64::from(credits));
    let frames = (seconds / pace) as u64;
    json!({
        "speed": "4G", "distance": format!("{km}km"), "seconds_since_clear": seconds,
        "frames_in": 0, "frames_out": frames, "bytes_out": frames * 2148,
        "txwait_ticks": (frames as f64 * (pace - frame) / 2.5e-6) as u64,
        "tx_credit_remaining": credits, "rx_credit_remaining": 32,
    })
}

#[test]
fn a_frame_on_its_way_between_two_snapshots_is_no_wrap() {
    let figures = |bytes: u64| -> bbcredit::diagnose::PortFigures {
        serde_json::from_value(json!({"frames_out": 134, "bytes_out": bytes})).unwrap()
    };
    assert_eq!(figures(288_468).mean_frame_out().unwrap().to_string(), "2148");
    assert!(figures(136 * 2148).has_wrapped());
}

#[test]
fn a_run_of_milliseconds_is_judged_from_counters_speed_and_distance() {
    for (km, credits, drain, verdict) in [
        (10.0, 32, 1.0, PortVerdict::Healthy),
        (10.0, 8, 1.0, PortVerdict::TooFewCredits),
        (10.0, 20, 1.0, PortVerdict::TooFewCredits),
        (50.0, 2, 1.0, PortVerdict::TooFewCredits),
        (0.0, 1, 1.0, PortVerdict::TooFewCredits),
        (10.0, 32, 0.5, PortVerdict::SlowDrain),
        (10.0, 8, 0.1, PortVerdict::SlowDrain),
        (0.0, 32, 0.9, PortVerdict::SlowDrain),
        (10.0, 23, 0.95, PortVerdict::Undecided),
    ] {
        let found = diagnosis(short_run(km, credits, drain));
        assert_eq!(found.verdict, verdict, "{km}km, {credits} credits, {drain}: {found:?}");
    }
}

#[test]
fn a_live_ports_remaining_credit_is_not_taken_for_all_of_it() {
    let live = json!({"tx_credit_remaining": 10, "recent_frames_out_per_second": 97_000});
    assert_eq!(diagnosis(with(short_run(10.0, 32, 0.5), live)).verdict, PortVerdict::Undecided);
}

#[test]
fn stalls_with_bit_errors_are_lost_credits_and_errors_alone_a_damaged_link() {
    let errors = json!({"crc_errors": 40});
    assert_eq!(diagnosis(with(short_run(10.0, 8, 1.0), errors.clone())).verdict, PortVerdict::LostCredits);
    assert_eq!(diagnosis(with(short_run(10.0, 32, 1.0), errors)).verdict, PortVerdict::DamagedLink);
}

#[test]
fn a_port_stalled_after_a_few_frames_is_not_idle() {
    let stalled = json!({"frames_out": 8, "credit_loss": 1, "seconds_since_clear": 60});
    assert_eq!(diagnosis(stalled).verdict, PortVerdict::SlowDrain);
}

#[test]
fn a_port_that_never_logged_in_is_idle() {
    let dead = json!({"frames_out": 2, "tx_credit_remaining": 0, "rx_credit_remaining": 1, "txwait_ticks": 9});
    assert_eq!(diagnosis(dead).verdict, PortVerdict::Idle);
}

#[test]
fn transitions_are_not_time() {
    let found =
        diagnosis(json!({"tx_transitions_to_zero": 15_031, "txwait_ticks": 11_192, "seconds_since_clear": 57 * 3600}));
    assert_eq!(found.verdict, PortVerdict::Healthy);
    assert!(found.evidence[0].starts_with("28.0ms"));
}

#[test]
fn ticks_alone_are_undecided_and_name_the_command_that_decides() {
    let found = diagnosis(json!({"kind": "brocade", "txwait_ticks": 2_332_904}));
    assert_eq!(found.verdict, PortVerdict::Undecided);
    assert!(found.next_step.unwrap().contains("date; portstatsshow"));
}

#[test]
fn more_credits_do_not_cure_spreading_congestion() {
    // A shared 16G link held to the pace of a 4G host behind it.
    let found = diagnosis(json!({
        "speed": "16G", "distance": "2km", "tx_credits": 500, "seconds_since_clear": 60,
        "frames_out": 11_740_000u64, "bytes_out": 11_740_000u64 * 2148, "txwait_ticks": 18_000_000,
    }));
    assert_eq!(found.verdict, PortVerdict::SlowDrain);
    assert!(found.next_step.unwrap().contains("more credits will not help"));
}

#[test]
fn only_a_switch_port_that_holds_its_peer_back_is_a_victim() {
    let holding = json!({"frames_in": 1_000_000, "rx_transitions_to_zero": 400_000});
    assert_eq!(diagnosis(with(holding.clone(), json!({"kind": "cisco"}))).verdict, PortVerdict::Victim);
    assert_eq!(diagnosis(holding).verdict, PortVerdict::Healthy);
}

#[test]
fn a_brocade_link_beyond_l0s_rating_gets_a_warning_and_no_blame() {
    let link = json!({"kind": "brocade", "speed": "8G", "tx_credits": 20});
    let found = diagnosis(with(short_run(1.4, 20, 0.5), link));
    assert_eq!(found.verdict, PortVerdict::Undecided);
    assert!(found.evidence.join(" ").contains("rated to 1km"));
}

#[test]
fn time_outs_count_by_their_rate() {
    let port = json!({"kind": "brocade", "frames_in": 6e11 as u64, "frames_out": 4e11 as u64, "crc_errors": 0});
    for (key, verdict) in [("timeout_discards", PortVerdict::SlowDrain), ("rx_timeout_discards", PortVerdict::Victim)] {
        for (count, verdict) in [(1, PortVerdict::Healthy), (23, PortVerdict::Healthy), (23_000, verdict)] {
            assert_eq!(diagnosis(with(port.clone(), json!({key: count}))).verdict, verdict, "{count} {key}");
        }
    }
}

#[test]
fn the_advice_on_bb_sc_fits_its_state() {
    let lossy =
        with(short_run(10.0, 32, 0.2), json!({"invalid_words": 28, "tx_credits": 32, "tx_credit_remaining": 4}));
    for (state, advice) in [
        (json!({"bb_sc_n": 0}), "turn BB_SC on"),
        (json!({"bb_sc_n": 0, "ols_out": 1}), "turn BB_SC on"),
        (json!({}), "see that BB_SC is on"),
        (json!({"bb_sc_n": 4}), "keep BB_SC on"),
    ] {
        let found = diagnosis(with(lossy.clone(), state));
        assert!(found.next_step.as_ref().unwrap().contains(advice), "{found:?}");
    }
}

#[test]
fn errors_and_failures_count_by_their_rate() {
    let year = json!({"kind": "cisco", "frames_in": 1e12 as u64, "txwait_ticks": 0, "seconds_since_clear": 3e7});
    for (key, few, many) in
        [("crc_errors", 900, 900_000), ("link_failures", 40, 4000), ("invalid_words", 9000, 9_000_000)]
    {
        assert_eq!(diagnosis(with(year.clone(), json!({key: few}))).verdict, PortVerdict::Healthy, "{key}");
        assert_eq!(diagnosis(with(year.clone(), json!({key: many}))).verdict, PortVerdict::DamagedLink, "{key}");
    }
    let starved = json!({"link_failures": 4000, "credit_loss": 4000});
    assert_eq!(diagnosis(with(year, starved)).verdict, PortVerdict::SlowDrain);
}
