//! The command's report, stalls and refusals.

use super::{figure, sim};
use crate::support::bbcredit;

const SHORT: &str = "--speed 1G --distance 1km";

#[test]
fn the_report_has_every_key_of_the_contract() {
    let result = sim(&format!("{SHORT} --frames 3 --duplex"));
    let keys = "frames_in frames_out bytes_in bytes_out tx_credit_remaining rx_credit_remaining tx_transitions_to_zero \
                rx_transitions_to_zero txwait_ticks bb_scs_actions bb_scs_credits_resent bb_scr_actions \
                bb_scr_credits_restored credit_excess overruns crc_errors too_long too_short credit_loss link_resets \
                timeout_discards ols_in ols_out lrr_in lrr_out nos_in nos_out seconds_since_clear utilization";
    for key in keys.split_whitespace() {
        assert!(figure(&result, &format!("a.{key}")) >= 0.0 && figure(&result, &format!("b.{key}")) >= 0.0);
    }
    assert_eq!(figure(&result, "a.bytes_in"), 3.0 * 2148.0);
}

#[test]
fn the_text_says_what_limited_the_link_and_that_timers_were_shortened() {
    let run =
        bbcredit(&format!("sim {SHORT} --credits 16 --bb-sc-n 0 --frame-bytes 64 --frames 200 --fault rrdy-lost@1-9"))
            .exits(0)
            .prints("Bring-up timers are shortened")
            .prints("lost credits limited it: 9 went missing")
            .prints("The wire monitor saw no violation");
    let row = |label| {
        Vec::from_iter(run.stdout.lines().find_map(|it| it.trim().strip_prefix(label)).unwrap().split_whitespace())
    };
    assert_eq!(row("Tx B2B credit remaining:"), ["7", "16"]);
    assert_eq!(row("Credits needed to fill the link:"), ["16", "-"]);
}

#[test]
fn a_stall_names_the_timer_that_would_have_ended_it() {
    let starved = format!("{SHORT} --credits 4 --frames 10 --fault rrdy-lost@1-4");
    for (login, period) in [("elp", "1.5s"), ("flogi", "1s")] {
        let result = sim(&format!("{starved} --login {login}"));
        let message = result["stall"]["message"].as_str().unwrap();
        assert!(message.contains(&format!("credit-loss time-out would reset the link after {period}")), "{message}");
        assert!(result["cycles"].as_u64() < Some(50_000), "it did not wait for that timer");
    }
    let freed = sim(&format!("{starved} --credit-loss-timeout 2ms"));
    assert!(freed["stall"].is_null());
    assert_eq!((figure(&freed, "a.link_resets"), figure(&freed, "b.frames_in")), (1.0, 10.0));
}

#[test]
fn a_link_that_cannot_come_up_fails_the_run() {
    bbcredit("sim --speed 1G --distance 0m --ber 0.2").exits(1).prints("The link did not come up");
}

#[test]
fn threads_and_recording_change_nothing_and_the_seed_does() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--speed 1G --distance 5km --duration 2ms --duplex --frame-bytes 36-600 --fault sof-lost@rate=0.02";
    for line in ["", "--ber 1e-6 --ppm -150"] {
        let run = |more: &str| bbcredit(&format!("sim --json {flags} {line} {more}")).exits(0).json();
        let plain = run("--threads 1");
        assert_eq!(
            run(&format!("--threads 2 --pcap {0}/x.pcap --wave {0}/x.fst --wave-to 1ms", folder.path().display())),
            plain
        );
        assert_ne!(run("--threads 1 --seed 2")["digest"], plain["digest"]);
    }
}

#[test]
fn no_frame_or_rrdy_is_lost_at_200_ppm_either_way() {
    for (ppm, fast, slow) in [(200, "b", "a"), (-200, "a", "b")] {
        let result =
            sim(&format!("{SHORT} --ppm {ppm} --duplex --frame-bytes 36 --frames 4000 --credits 64 --bb-sc-n 0"));
        for port in ["a", "b"] {
            let get = |key| figure(&result, &format!("{port}.{key}"));
            assert_eq!(
                [get("sink_good_frames"), get("tx_credit_remaining"), get("credit_excess")],
                [4000.0, 64.0, 0.0]
            );
        }
        assert!(figure(&result, &format!("{fast}.words_added")) >= 10.0);
        assert!(figure(&result, &format!("{slow}.words_dropped")) >= 10.0);
    }
}

#[test]
fn bad_flags_are_refused_with_the_cause() {
    for (flags, cause) in [
        ("--distance 10", "10km"),
        ("--distance 1001km", "limit is 1000km"),
        ("--credits 0", "1 to 8192"),
        ("--credits-b 9000", "port b: it has 8192 receive buffers, so `credits` cannot be 9000"),
        ("--bb-sc-n 16", "0 to 15"),
        ("--frame-bytes 35", "36 to 2148"),
        ("--frames 5 --duration 1ms", "cannot be used with"),
        ("--duration 0s", "more than zero"),
        ("--fault rrdy-gone@1", "rrdy-lost, rrdy-extra"),
        ("--fault crc@1-2000", "holds 1024"),
        ("--ber 2", "0 to 1"),
        ("--credit-loss-timeout 1min", "or less"),
        ("--wave out.txt", ".vcd or .fst"),
        ("--pcap no/such/folder/x.pcap", "cannot write"),
        ("--replay README.md", "cannot replay"),
    ] {
        bbcredit(&format!("sim {flags}")).exits(2).complains(cause);
    }
}

#[test]
fn traffic_in_step_with_the_monitors_audits_is_no_violation() {
    bbcredit(&format!("sim {SHORT} --credits 16 --bb-sc-n 2 --frames 600 --frame-bytes 40")).exits(0);
}

#[test]
fn the_summary_blames_credit_only_for_a_wait_and_owns_up_to_what_is_missing() {
    bbcredit("sim --credits 8 --frames 8").exits(0).prints("only the line rate limited it");
    bbcredit("sim --distance 1km --frames 64 --fault rrdy-lost@1-16").exits(0).prints("It ended short of 16 credits.");
}
