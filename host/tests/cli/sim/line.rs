//! What each speed and width puts on the line.

use std::fs;

use super::{figure, sim};
use crate::support::bbcredit;

const SHORT: &str = "--distance 100m --login flogi --duplex";
const WIDE: &str = "--width 64 --speed 16G --distance 100m --duplex";

#[test]
fn only_8g_fills_with_arbff_unless_told_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    let wave = folder.path().join("link.vcd");
    let arbff = format!("b{:b} ", bbcredit_hdl::protocol::ARB_FF);
    for (flags, expected) in [("8G", true), ("8G --fill-arbff off", false), ("4G", false), ("4G --fill-arbff on", true)]
    {
        sim(&format!("{SHORT} --frames 1 --wave {} --speed {flags}", wave.display()));
        assert_eq!(fs::read_to_string(&wave).unwrap().contains(&arbff), expected, "{flags}");
    }
}

#[test]
fn only_8g_scrambles_unless_told_otherwise() {
    // The same bits flip, and what that does depends on the codes that they fall in.
    let noisy = |flags: &str| {
        sim(&format!("{SHORT} --frames 300 --frame-bytes 200 --ber 5e-5 --speed {flags}"))["ports"].clone()
    };
    for (speed, usual, other) in [("8G", "on", "off"), ("4G", "off", "on")] {
        let by_default = noisy(speed);
        assert_eq!(by_default, noisy(&format!("{speed} --scrambling {usual}")));
        assert_ne!(by_default, noisy(&format!("{speed} --scrambling {other}")));
    }
    let clean = sim(&format!("{SHORT} --frames 30 --frame-bytes 36-2148 --speed 8G --scrambling on"));
    assert_eq!((figure(&clean, "b.sink_good_frames"), figure(&clean, "b.bit_errors")), (30.0, 0.0));
}

#[test]
fn a_16g_link_keeps_line_rate_both_ways_with_the_clocks_200_ppm_apart() {
    for (bytes, frames, ppm) in [(36, 6000, 200), (2148, 200, -200)] {
        let result =
            sim(&format!("{WIDE} --credits 100 --bb-sc-n 0 --frame-bytes {bytes} --frames {frames} --ppm {ppm}"));
        let (fast, slow) = if ppm > 0 { ("b", "a") } else { ("a", "b") };
        assert!(figure(&result, &format!("{fast}.words_added")) >= 10.0, "{result:#}");
        assert!(figure(&result, &format!("{slow}.words_dropped")) >= 10.0, "{result:#}");
        for port in ["a", "b"] {
            let of = |key| figure(&result, &format!("{port}.{key}"));
            assert_eq!(
                [of("sink_good_frames"), of("invalid_words"), of("tx_credit_remaining")],
                [frames.into(), 0.0, 100.0]
            );
            assert!(of("utilization") > 0.999, "{result:#}");
        }
    }
}

#[test]
fn bit_errors_in_64b_66b_spoil_frames_and_credit_that_recovery_restores() {
    let result =
        sim(&format!("{WIDE} --credits 64 --bb-sc-n 2 --frame-bytes 36-200 --frames 3000 --ber 2e-5 --ppm 100"));
    for (port, peer) in [("a", "b"), ("b", "a")] {
        let of = |key| figure(&result, &format!("{port}.{key}"));
        assert!(of("crc_errors") > 20.0 && of("bb_scr_credits_restored") > 0.0, "{result:#}");
        assert_eq!([of("sink_content_errors"), of("link_resets")], [0.0; 2]);
        assert_eq!(of("sink_good_frames"), of("frames_delivered"));
        assert!(of("sink_good_frames") >= figure(&result, &format!("{peer}.frames_out")) - of("bit_errors"));
    }
    bbcredit(&format!("sim {WIDE} --scrambling off")).exits(2).complains("64b/66b");
}

#[test]
fn an_elastic_buffer_that_slips_breaks_no_rule_of_credit() {
    let result = sim(&format!("{WIDE} --ppm -10000 --frames 50 --credit-loss-timeout 50us"));
    assert!(figure(&result, "b.sync_losses") > 0.0);
}
