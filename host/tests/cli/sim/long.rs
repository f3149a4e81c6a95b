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
#[ignore = "long"]
fn lost_credit_times_out_after_a_second_on_an_f_link_and_a_half_more_on_an_e_link() {
    for (login, ticks) in [("flogi", 400_000), ("elp", 600_000)] {
        assert_passes(&format!(
            "link = {{ speed = '1G', login = '{login}', true_timers = true, patience = '2s' }}
             ports.all = {{ credits = 4, congestion_drop_timeout = '0s' }}
             traffic.a = {{ frames = 8, faults = ['rrdy-lost@1-4'] }}
             expect.a = {{ link_resets = 1, longest_zero_credit_ticks = {{ min = {}, max = {} }} }}
             expect.b.sink_good_frames = 8",
            ticks - 2,
            ticks + 2
        ));
    }
}

#[test]
#[ignore = "long"]
fn a_device_that_holds_its_frames_meets_each_timer_in_turn() {
    assert_passes(
        "expect_stall = true
         link = { speed = '1G', login = 'flogi', true_timers = true }
         ports = { all.credits = 4, b.drain = '0%' }
         traffic.a.frames = 10
         events = [
             { at = '499ms', port = 'a', expect.timeout_discards = 0 },
             { at = '501ms', port = 'a', expect.timeout_discards = 1 },
             { at = '999ms', port = 'a', expect.credit_loss = 0 },
             { at = '1001ms', port = 'a', expect = { credit_loss = 1, link_state = 'LR1', invalid_words = 0 } },
             { at = '1089ms', port = 'b', expect.link_failures = 0 },
             { at = '1091ms', port = 'b', expect = { link_failures = 1, failure_cause = 'buffer-not-drained' } },
         ]",
    );
}

#[test]
#[ignore = "long"]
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
