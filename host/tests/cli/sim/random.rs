//! Seeded random runs, against the recovery algorithm worked out on paper.

use std::collections::BTreeSet;

use bbcredit::scenario::{Scenario, SimOptions};

struct Stream {
    lost: BTreeSet<u32>,
    lost_checkpoints: BTreeSet<u32>,
}

impl Stream {
    fn random(random: &mut fastrand::Rng, frames: u32, period: u32) -> Self {
        let mut pick = |most: u32, range: u32| (0..random.u32(1..=most)).map(|_| random.u32(1..=range)).collect();
        Self { lost: pick(12, frames), lost_checkpoints: pick(2, frames / period + 1) }
    }

    /// Of `sent` frames or R_RDYs, how many arrive and how many checkpoints find missing.
    fn outcome(&self, sent: u32, period: u32) -> (u32, u32) {
        let (mut arrived, mut found, mut unreported) = (0, 0, 0);
        for number in 1..=sent {
            *if self.lost.contains(&number) { &mut unreported } else { &mut arrived } += 1;
            if number % period == 0 && !self.lost_checkpoints.contains(&(number / period)) {
                found += std::mem::take(&mut unreported) % period;
            }
        }
        (arrived, found)
    }
}

fn listed(kind: &str, numbers: &BTreeSet<u32>) -> String {
    format!("'{kind}@{}'", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}

fn scenario(seed: u64) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    // More credits than can be lost, so that no link reset is needed.
    let (credits, bb_sc_n, metres) = (random.u32(25..64), random.u32(1..=5), random.u32(0..2000));
    let (period, cut_through) = (1 << bb_sc_n, random.bool());
    let mut text = format!(
        "version = 1\nseed = {seed}\nlink = {{ speed = '2G', distance = '{metres}m' }}\n\
         ports.all = {{ credits = {credits}, bb_sc_n = {bb_sc_n}, cut_through = {cut_through} }}\n"
    );
    let mut events = String::new();
    for (from, to) in [("a", "b"), ("b", "a")] {
        let (frames, largest) = (random.u32(50..200), random.u32(36..800));
        let (sofs, rrdys) = (Stream::random(random, frames, period), Stream::random(random, frames, period));
        let spoiled = Stream::random(random, frames, period).lost;
        let faults = [
            listed("sof-lost", &sofs.lost),
            listed("bbscs-lost", &sofs.lost_checkpoints),
            listed("rrdy-lost", &rrdys.lost),
            listed("bbscr-lost", &rrdys.lost_checkpoints),
            listed("crc", &spoiled),
        ];
        let (arrived, resent) = sofs.outcome(frames, period);
        let (returned, restored) = rrdys.outcome(arrived + resent, period);
        let bad = spoiled.difference(&sofs.lost).count() as u32;
        text += &format!(
            "traffic.{from} = {{ frames = {frames}, frame_bytes = '36-{largest}', faults = [{}] }}\n",
            faults.join(", ")
        );
        for (port, key, value) in [
            (from, "frames_out", frames),
            (from, "bb_scr_credits_restored", restored),
            (from, "tx_credit_remaining", credits + returned + restored - frames),
            (from, "credit_excess", 0),
            (to, "frames_in", arrived),
            (to, "bb_scs_credits_resent", resent),
            (to, "crc_errors", bad),
            (to, "sink_good_frames", arrived - bad),
            (to, "rx_credit_remaining", credits),
        ] {
            text += &format!("expect.{port}.{key} = {value}\n");
        }
        let mut at = 0;
        for drain in [0, random.u32(10..100), 0, 100] {
            at += random.u32(1..80);
            events += &format!("[[events]]\nat = '{at}us'\nport = '{to}'\nset.drain = '{drain}%'\n");
        }
    }
    text + &events
}

fn assert_predicted(seeds: std::ops::Range<u64>) {
    let mut options = SimOptions::default();
    options.threads = Some(std::num::NonZeroUsize::MIN);
    let mut every_cycle = SimOptions::default();
    (every_cycle.threads, every_cycle.every_cycle) = (options.threads, true);
    for text in seeds.map(scenario) {
        let outcome = text.parse::<Scenario>().unwrap().simulate(&options).unwrap();
        assert!(outcome.passed(), "{}\n{text}", outcome.failures());
        let mut plain = text.parse::<Scenario>().unwrap().simulate(&every_cycle).unwrap();
        plain.cycles_simulated = outcome.cycles_simulated;
        assert_eq!(plain, outcome);
    }
}

#[test]
fn random_faults_and_stalls_end_with_every_frame_accounted_for_and_the_predicted_credit() {
    assert_predicted(0..25);
}

#[test]
#[ignore = "long"]
fn so_do_a_thousand_more_seeds() {
    assert_predicted(25..1025);
}
