//! Soaks, and timers at their true values.

use bbcredit::scenario::{Scenario, SimOptions};

use super::{figure, sim};

fn assert_passes(text: &str) {
    let scenario: Scenario = format!("version = 1\n{text}").parse().unwrap();
    let outcome = scenario.simulate(&SimOptions::default()).unwrap();
    assert!(outcome.passed(), "{}", outcome.failures());
}

#[test]
#[ignore = "long"]
fn a_noisy_link_delivers_nothing_damaged_and_never_stays_stalled() {
    let soak = |bb_sc_n| {
        let result =
            sim(&format!("--ber 1e-6 --duration 950ms --credits 24 --credit-loss-timeout 50ms --bb-sc-n {bb_sc_n}"));
        assert!(result["cycles"].as_u64() >= Some(100_000_000) && result["stall"].is_null());
        assert!(figure(&result, "b.crc_errors") > 1000.0);
        assert_eq!(figure(&result, "b.sink_good_frames"), figure(&result, "b.frames_delivered"));
        assert!(figure(&result, "a.longest_zero_credit_ticks") <= 20_010.0);
        figure(&result, "a.utilization")
    };
    let (on, off) = (soak(4), soak(0));
    assert!(on > 0.99 && off < 0.9, "utilization is {on} with BB_SC and {off} without");
}

#[test]
fn the_link_comes_up_with_its_true_timers() {
    let result = sim("--speed 1G --distance 1km --true-timers --frames 4");
    assert!(result["traffic_start_cycle"].as_f64().unwrap() > 5e-3 * 26.5625e6, "OLS lasts 5 ms");
    assert_eq!(figure(&result, "b.sink_good_frames"), 4.0);
}

#[test]
fn lost_sync_fails_the_link_after_100_ms() {
    assert_passes(
        "link = { speed = '1G', true_timers = true }
         events = [
             { at = '0s', port = 'b', ber = 0.5 },
             { at = '99ms', port = 'b', expect.link_failures = 0 },
             { at = '101ms', port = 'b', expect.failure_cause = 'sync-loss', ber = 0 },
         ]
         expect.b.link_up = true",
    );
}
