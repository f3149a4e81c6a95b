//! Throughput against min(1, credits x frame time / credit return time).

use super::{figure, sim};

/// As `docs/simulator.md` gives them, for 32 and for 64 bits.
const FIXED_LATENCY: [f64; 2] = [34.0, 87.5];

struct Link {
    gfc: u32,
    metres: u32,
    bytes: u32,
    credits: u32,
}

impl Link {
    fn flags(&self) -> String {
        let Self { gfc, metres, bytes, credits } = self;
        format!("--speed {gfc}G --distance {metres}m --frame-bytes {bytes} --credits {credits} --login none")
    }

    fn frame_cycles(&self) -> f64 {
        f64::from(self.bytes / 4 + 6)
    }

    fn return_cycles(&self) -> f64 {
        let round_trip = f64::from(self.metres) * 10e-9 * 26.5625e6 * f64::from(self.gfc);
        round_trip + 2.0 * f64::from(self.bytes / 4) + FIXED_LATENCY[usize::from(self.gfc >= 16)]
    }

    fn law(&self) -> f64 {
        (f64::from(self.credits) * self.frame_cycles() / self.return_cycles()).min(1.0)
    }

    /// Sends whole windows and one frame more, which starts exactly that many return times after the first.
    fn assert_follows_the_law(&self) {
        let frames = self.credits * (20_000.0 / self.return_cycles()).ceil().max(2.0) as u32;
        let utilization = figure(&sim(&format!("{} --frames {}", self.flags(), frames + 1)), "a.utilization");
        let measured = f64::from(frames) / (f64::from(frames + 1) / utilization - 1.0);
        assert!((measured / self.law() - 1.0).abs() < 0.02, "{}: {measured}, not {}", self.flags(), self.law());
    }
}

fn assert_all_follow_the_law(links: &[(u32, u32, u32, u32)]) {
    links
        .iter()
        .for_each(|&(gfc, metres, bytes, credits)| Link { gfc, metres, bytes, credits }.assert_follows_the_law());
}

#[test]
fn throughput_follows_the_law_on_short_links() {
    for bytes in [36, 256, 2148] {
        assert_all_follow_the_law(&[(1, 0, bytes, 1), (8, 0, bytes, 2), (64, 0, bytes, 8), (16, 30, bytes, 3)]);
    }
}

#[test]
fn throughput_follows_the_law_on_long_links() {
    assert_all_follow_the_law(&[
        (1, 100_000, 2148, 25),
        (1, 100_000, 36, 1000),
        (2, 50_000, 1024, 64),
        (4, 10_000, 2148, 1),
        (8, 10_000, 512, 100),
        (16, 5_000, 2148, 48),
        (32, 2_000, 64, 500),
        (64, 1_000, 2148, 16),
    ]);
}

#[test]
fn throughput_follows_the_law_at_every_speed_over_100_km() {
    for gfc in [1, 2, 4, 8, 16, 32, 64] {
        assert_all_follow_the_law(&[(gfc, 100_000, 2148, 32 * gfc), (gfc, 100_000, 36, 4095)]);
    }
}

#[test]
fn a_timed_run_reports_the_same_throughput() {
    let link = Link { gfc: 1, metres: 10_000, bytes: 512, credits: 8 };
    let measured = figure(&sim(&format!("{} --duration 8ms", link.flags())), "a.utilization");
    assert!((measured / link.law() - 1.0).abs() < 0.02, "{measured}, not {}", link.law());
}

#[test]
fn the_credits_that_the_report_asks_for_are_the_fewest_that_fill_100_km() {
    let run = |flags: &str| sim(&format!("--speed 1G --distance 100km --login none --frames 120 {flags}"));
    for (mode, needed) in [("", 51), ("--cut-through", 50)] {
        let short = run(&format!("{mode} --credits {}", needed - 1));
        assert!(
            short["summary"][0].as_str().unwrap().contains(&format!("{needed} would fill")),
            "{}",
            short["summary"]
        );
        assert_eq!(figure(&run(&format!("{mode} --credits {needed}")), "a.utilization"), 1.0);
    }
}

#[test]
fn distance_takes_only_the_sender_to_zero_and_slow_drain_the_receiver_too() {
    let far = sim("--speed 1G --distance 40km --credits 8 --frames 40");
    assert!(figure(&far, "a.tx_transitions_to_zero") >= 4.0);
    assert_eq!(figure(&far, "b.rx_transitions_to_zero"), 0.0);
    assert_eq!(far["ports"]["a"]["limited_by"], "credits");

    let slow = sim("--speed 1G --distance 10m --credits 8 --frames 40 --drain 50%");
    assert!(figure(&slow, "a.tx_transitions_to_zero") >= 20.0 && figure(&slow, "b.rx_transitions_to_zero") >= 20.0);
    assert_eq!(slow["ports"]["a"]["limited_by"], "drain");
}
