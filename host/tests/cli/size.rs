use crate::support::bbcredit;
use bbcredit::sizing::{Link, Rules, size};
use bbcredit::units::{Distance, Percent, Speed, TimeSpan};
use serde_json::Value;

fn rule(name: &str, flags: &str) -> Value {
    bbcredit(&format!("size --json {flags}")).exits(0).json()["rules"][name].take()
}

fn credits(name: &str, speed: u32, km: u32, frame: u32) -> Value {
    rule(name, &format!("--speed {speed}G --distance {km}km --frame-bytes {frame}"))["credits"].take()
}

#[test]
fn cisco_matches_its_guide() {
    for (speed, frame, expected) in [(16, 2150, 400), (16, 1075, 800), (16, 1323, 651), (8, 1323, 326)] {
        assert_eq!(credits("cisco", speed, 50, frame), expected);
    }
    assert_eq!(rule("cisco", "--speed 16G --distance 50km")["credits"], 400);
}

#[test]
fn a_mean_frame_comes_from_a_ports_counters() {
    let mean = bbcredit::units::MeanFrameSize::from_totals(18_624_775_031_572, 14_079_632_456);
    assert_eq!(mean.unwrap().to_string(), "1323");
}

#[test]
fn brocade_matches_its_guide() {
    for (speed, expected) in [(1, 31), (2, 56), (4, 106), (8, 206), (10, 256), (16, 406)] {
        assert_eq!(credits("brocade", speed, 50, 2148), expected);
        assert_eq!(credits("brocade", speed, 50, 2150), expected);
    }
    assert_eq!(credits("brocade", 8, 100, 1024 + 36), 828 + 6);
    assert_eq!(rule("brocade", "--speed 4G --distance 50km --brocade-qos")["credits"], 120);
}

#[test]
fn brocade_has_no_answer_without_a_payload() {
    assert_eq!(credits("brocade", 8, 100, 36), Value::Null);
}

#[test]
fn ls_takes_the_configured_distance_and_ld_the_lesser() {
    let with = |flags| rule("brocade", &format!("--speed 8G --distance 50km {flags}"));
    assert_eq!(with("--brocade-mode LS --configured-distance 100km")["credits"], 406);
    assert_eq!(with("--brocade-mode ld --configured-distance 100km")["credits"], 206);
    let short = with("--brocade-mode ld --configured-distance 25km");
    assert_eq!(short["credits"], 106);
    assert!(short["warnings"][0].as_str().unwrap().contains("degraded"));
}

#[test]
fn an_ls_setting_beyond_the_pool_is_refused() {
    bbcredit("size --speed 8G --distance 50km --brocade-pool 206").exits(0);
    bbcredit("size --speed 8G --distance 50km --brocade-pool 205").exits(1).prints("refuses");
}

#[test]
fn l0_warns_beyond_its_rating() {
    bbcredit("size --speed 8G --distance 1.4km --brocade-mode l0").prints("rated to 1km");
    bbcredit("size --speed 32G --distance 6km --brocade-mode l0").prints("may starve");
}

#[test]
fn le_always_sizes_for_10_km() {
    let le = |flags| rule("brocade", &format!("--speed 16G --brocade-mode le {flags}"));
    let near = le("--distance 7km");
    assert!(near["credits"] == 86 && near["reach_km"] == 10.0 && near.get("warnings").is_none(), "{near}");
    assert!(
        le("--distance 11km")["warnings"].is_array() && le("--distance 7km --frame-bytes 1092")["warnings"].is_array()
    );
}

#[test]
fn the_ports_own_figure_is_the_measured_one() {
    for link in ["--speed 8G --distance 300m", "--speed 10G --distance 1km --frame-bytes 512 --cut-through"] {
        let sized = bbcredit(&format!("size --json --measure {link}")).exits(0).json();
        assert_eq!(sized["rules"]["port"]["credits"], sized["measured"]["credits"], "{link}");
    }
}

#[test]
fn kembel_matches_the_published_table() {
    for (speed, frame, expected) in [(1, 2148, 49), (1, 68, 1155), (2, 2148, 98), (2, 68, 2310)] {
        assert_eq!(credits("kembel", speed, 100, frame), expected);
    }
}

#[test]
fn the_window_matches_the_published_table() {
    let long = rule("window", "--rate 57.8Gbps --distance 100km --frame-bytes 2000");
    assert_eq!(long["credits"], 3613);
    for (gbps, frame, us, given, needed, fraction) in [
        (16, 2000, 100, 64, 100, 0.64),
        (16, 1000, 100, 64, 200, 0.32),
        (32, 2000, 100, 64, 200, 0.32),
        (16, 2000, 150, 64, 150, 64.0 / 150.0),
        (16, 2000, 100, 100, 100, 1.0),
    ] {
        let flags = format!("--rate {gbps}Gbps --return-time {us}us --frame-bytes {frame} --credits {given}");
        let window = rule("window", &flags);
        assert_eq!(window["credits"], needed);
        assert!((window["fraction"].as_f64().unwrap() - fraction).abs() < 1e-12);
    }
}

#[test]
fn twice_the_credits_give_twice_the_rate_at_100_km() {
    let rate = |credits| {
        let flags = format!("--speed 2G --distance 100km --credits {credits}");
        rule("kembel", &flags)["bytes_per_second"].as_f64().unwrap()
    };
    assert!((rate(40) / rate(20) - 2.0).abs() < 1e-12);
}

#[test]
fn margin_and_processing_time_count_before_rounding() {
    let flags = "--rate 16Gbps --distance 10km --frame-bytes 2000 --processing-time 0.5us --margin 10%";
    assert_eq!(rule("window", flags)["credits"], 111);
}

#[test]
fn ciscos_fcoe_settings_for_3_km_leave_enough_headroom() {
    let line = "size --json --fcoe --rate 10Gbps --distance 3km --fcoe-buffer";
    let fcoe = bbcredit(&format!("{line} 152000")).exits(0).json()["fcoe"].take();
    assert_eq!(fcoe["in_flight_bytes"], 37_500);
    assert_eq!(fcoe["headroom_bytes"], 47_872);
    assert!(fcoe["max_pause_threshold_bytes"].as_u64().unwrap() >= 103_360);
    bbcredit(&format!("{line} 40000")).exits(1);
}

#[test]
fn reach_is_the_last_metre_that_the_credits_cover() {
    let answers = |r: Rules| [r.cisco.unwrap(), r.brocade.unwrap(), r.kembel.unwrap(), r.window, r.port.unwrap()];
    for case in 0..300u32 {
        let given = 100 + case * 13;
        let mut link = Link::default();
        link.speed = Some(Speed::ALL[case as usize % Speed::ALL.len()]);
        link.frame = Some((2150 - case * 7).to_string().parse().unwrap());
        link.margin = Percent::from_ppm(case % 5 * 70_001).unwrap();
        link.processing = TimeSpan::from_nanos((case % 3 * 111).into());
        link.credits = given.try_into().ok();
        for (rule, answer) in answers(size(&link).unwrap()).iter().enumerate() {
            let reach = (answer.reach_km.unwrap() * 1e3).round() as u64;
            let mut needed = |metres| {
                link.distance = Some(Distance::from_metres(metres));
                answers(size(&link).unwrap())[rule].credits.unwrap()
            };
            assert!(needed(reach) <= u64::from(given), "case {case}, rule {rule}");
            assert!(needed(reach + 1) > u64::from(given), "case {case}, rule {rule}");
        }
    }
}

#[test]
fn extreme_figures_do_not_overflow() {
    for rate in ["1bps", "9999999999999bps"] {
        for frame in ["36.001", "2149.999"] {
            let flags = format!(
                "size --speed 64G --rate {rate} --frame-bytes {frame} --distance 19999.999999km \
                 --processing-time 9.999999999999s --margin 99.9999% --credits 4294967295"
            );
            bbcredit(&flags).exits(0);
        }
    }
}

#[test]
fn an_incomplete_question_says_what_to_add() {
    bbcredit("size --distance 10km").exits(2).complains("  help: give --speed");
    bbcredit("size --speed 4G").exits(2).complains("--distance");
    bbcredit("size --speed 4G --distance 10").exits(2).complains("10km");
    bbcredit("size --speed 4G --return-time 1h").exits(2).complains("limit");
}
