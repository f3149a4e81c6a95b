//! A waveform of `sim` gives `sim`'s counters.

use super::judge;
use crate::support::bbcredit;

#[track_caller]
fn agrees(link: &str, file: &str, terms: &str) {
    let folder = tempfile::tempdir().unwrap();
    let wave = folder.path().join(file);
    let bring_up = if terms.is_empty() { "--wave-bring-up" } else { "" };
    let simulated =
        bbcredit(&format!("sim --json {link} --wave {} --wave-to 1s {bring_up}", wave.display())).exits(0).json();
    for port in ["a", "b"] {
        let judged = judge(&wave, &format!("--scope link.{port} {terms}")).exits(0).json();
        assert_eq!(judged["speed"], simulated["speed"]);
        let (ours, theirs) = (judged["ports"]["a"].as_object().unwrap(), &simulated["ports"][port]);
        // The simulator clears and reads its counters a little later.
        for (key, value) in ours.iter().filter(|(key, _)| !key.starts_with("elapsed")) {
            let slack = match key.as_str() {
                "utilization" => 0.02,
                "longest_zero_credit_ticks" => 1.0,
                _ => 0.0,
            };
            let is_near = value.as_f64().zip(theirs[key].as_f64()).is_some_and(|(a, b)| (a - b).abs() <= slack);
            assert!(
                is_near || *value == theirs[key],
                "{link}: {key} of {port} is {value}, and sim says {}",
                theirs[key]
            );
        }
    }
}

#[test]
fn with_its_login_or_from_the_start_of_traffic() {
    let link = "--distance 2km --credits 4 --bb-sc-n 3 --frames 40 --frame-bytes 400 --fault rrdy-lost@5,21 --fault sof-lost@30";
    agrees(link, "link.vcd", "");
    agrees(link, "link.fst", "--tx-credits 4 --rx-credits 4 --bb-sc-n 3");
}

#[test]
fn at_either_width_with_each_cause_of_a_slow_link() {
    for link in [
        "--speed 16G --distance 300m --credits 6 --frames 60 --frame-bytes 36-900 --duplex --fault crc@3",
        "--speed 8G --distance 10m --credits 4 --frames 30 --drain 50% --login flogi",
        "--distance 100m --frames 30 --load 40%",
        "--speed 2G --distance 100m --frame-bytes 64 --duplex --load 70% --frames 400",
        "--speed 2G --distance 100m --frame-bytes 64 --duplex --frames 400",
        "--distance 100m --frames 30",
        "--distance 10m --credits 4 --frames 20 --fault rrdy-lost@1-4 --credit-loss-timeout 5ms",
    ] {
        agrees(link, "link.fst", "");
    }
}

#[test]
fn a_prompt_peer_is_not_called_slow_for_mixed_frames_both_ways_or_a_damaged_one() {
    let folder = tempfile::tempdir().unwrap();
    let (wave, mut undecided) = (folder.path().join("link.fst"), 0);
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut one_of = |choices: &'static str| random.choice(Vec::from_iter(choices.split('|'))).unwrap();
        let link = [
            one_of("--speed 2G|--speed 16G"),
            one_of("--distance 0m|--distance 100m|--distance 1km"),
            one_of("--credits 1|--credits 2|--credits 3"),
            one_of("--frame-bytes 100|--frame-bytes 36-400|--frame-bytes 36-2148"),
            one_of("|--duplex"),
            one_of("|--fault crc@3"),
            one_of("||--cut-through"),
        ]
        .join(" ");
        let recording = format!("--wave {} --wave-to 1s --wave-bring-up", wave.display());
        let simulated = bbcredit(&format!("sim --json --frames 60 --seed {seed} {link} {recording}")).exits(0).json();
        let judged = judge(&wave, "--scope link.a").exits(0).json();
        let [found, truth] = [&judged, &simulated].map(|it| &it["ports"]["a"]["limited_by"]);
        assert!(found.is_null() || found == truth, "seed {seed}, {link}: {found}, and sim says {truth}");
        undecided += usize::from(found.is_null());
    }
    assert!(undecided <= 10, "{undecided}");
}
