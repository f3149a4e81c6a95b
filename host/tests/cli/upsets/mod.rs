//! Random runs of cable pulls, resets, changes of settings and faults. Each must end with the link whole.

mod credit;
mod pause;
mod timeline;

use bbcredit::driver::{Code, FaultKind};
use fastrand::Rng;

use crate::check::finish;
use crate::support::{bbcredit, command, repo_root};

const SEEDS: u64 = 1000;
const LONG_SEEDS: u64 = 20_000;

/// Two N ports lose the R_RDY of a login frame, and one logs in again late. Just before the link reset that follows,
/// its peer answers a BB_SCs with 7 R_RDYs that nobody lost. They arrive in the reset and count for nothing.
const NOT_MENDED: u64 = 19_049;
/// A pull of 4 ns destroys a frame and leaves the link up. The generator allows a pull no recovery, and one is due.
const BRIEF_PULL: u64 = 2061;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// The text of the scenario with this seed. Of eight, one is a fabric and one is under pause.
pub fn scenario(seed: u64) -> String {
    let make = match seed % 8 {
        7 => credit::fabric,
        3 => pause::link,
        _ => credit::link,
    };
    format!("version = 1\nseed = {}\n{}", seed + 1, make(&mut Rng::with_seed(seed)))
}

/// The files of a failed run stay where the message says.
fn assert_survived(seeds: impl IntoIterator<Item = u64>) {
    let seeds = Vec::from_iter(seeds);
    let folder = format!("{}/upsets-{}", env!("CARGO_TARGET_TMPDIR"), seeds[0]);
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(&folder).unwrap();
    seeds.iter().for_each(|&seed| std::fs::write(format!("{folder}/{seed}.toml"), scenario(seed)).unwrap());
    let report = finish(command().env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).args(["run", &folder, "--json"]));
    let report = report.json();
    let runs = report["scenarios"].as_array().unwrap();
    let failed = runs.iter().filter(|run| run["status"] != "passed");
    assert_eq!(failed.map(|run| format!("{}: {}", run["file"], run["reason"])).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(runs.len(), seeds.len());
}

#[test]
fn random_runs_end_with_the_link_whole() {
    assert_survived(0..SEEDS);
}

#[test]
#[ignore = "long"]
fn many_more_random_runs_end_with_the_link_whole() {
    assert_survived((SEEDS..SEEDS + LONG_SEEDS).filter(|seed| ![NOT_MENDED, BRIEF_PULL].contains(seed)));
}

#[test]
fn a_new_login_may_cut_a_frame() {
    assert_survived([4335, 14_505]);
}

#[test]
fn a_pull_too_brief_to_lose_sync_costs_a_credit_that_is_recovered() {
    let outcome = crate::sim::simulate(&scenario(BRIEF_PULL));
    assert_eq!(outcome.failures().lines().count(), 2, "{}", outcome.failures());
    let ports = serde_json::json!(outcome.ports);
    assert_eq!(
        [&ports["b"]["frames_out"], &ports["a"]["frames_in"], &ports["a"]["bb_scs_credits_resent"]],
        [43, 42, 1]
    );
}

#[test]
fn credit_that_a_link_reset_has_restored_is_no_longer_called_lost() {
    assert_survived([14_367, 16_007, 19_503]);
}

#[test]
#[should_panic(expected = "a.bb_scs_credits_resent: expected 1 or less, got 7")]
fn one_seed_still_fails() {
    assert_survived([NOT_MENDED]);
}

#[test]
fn the_runs_reach_every_option_and_every_fault() {
    let texts: Vec<_> = (0..SEEDS).map(scenario).collect();
    for words in [
        &["width = 64", "ppm"][..],
        &["width = 64", "faults"],
        &["scrambling = true"],
        &["ber = 1e"],
        &["set.pause_quanta"],
        &["set.bb_sc_n"],
        &["[rtl]", "set.return_delay"],
        &["switches", "faults"],
        &["lanes = 2", "pull-cable", "cut_through = true"],
    ] {
        assert!(texts.iter().any(|text| words.iter().all(|word| text.contains(word))), "{words:?}");
    }
    for (_, name, _) in FaultKind::ALL {
        assert!(texts.iter().any(|text| text.contains(&format!("{name}@"))), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_upsets_that_once_went_wrong_pass() {
    let copies = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(repo_root().join("../shared/faults/link")).unwrap().map(Result::unwrap) {
        let mut text = std::fs::read_to_string(file.path()).unwrap();
        // Three in ten of its R_RDYs are invented, so it overruns, and a scenario has to expect that.
        if file.file_name() == "extra-rrdy-after-reset-monitor.toml" {
            text += "expect.b.overruns = 3\n";
        }
        std::fs::write(copies.path().join(file.file_name()), text).unwrap();
    }
    bbcredit(&format!("run {} ../shared/faults/return-delay-on-lanes.toml", copies.path().display()))
        .exits(0)
        .prints("11 passed, 0 failed, 0 skipped");
}
