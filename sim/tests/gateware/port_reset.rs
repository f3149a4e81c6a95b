//! The bare port: reset alone brings it up from any state, and is safe at any moment.

use std::cell::Cell;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use bbcredit_hdl::protocol::{SOF_I2, SOF_I3};
use bbcredit_hdl::registers::{Code, LoginMode, counters, end_to_end, node as reg};
use bbcredit_hdl::verilog::Design;
use bbcredit_hdl::{LaneCount, Port, PortSpec, Width};

use crate::bench::{Bench, uninitialised};
use crate::streams::{User, loop_back};

const CREDITS: u64 = 3;

thread_local!(static WIDTH: Cell<Width> = Cell::default());

fn design(width: Width) -> Design {
    uninitialised(&Port::with_width(NonZeroU16::new(4).unwrap(), width), "asic_port")
}

fn step(bench: &mut Bench) {
    loop_back(bench, 0);
    bench.tick();
}

/// A looped port that has had one reset since a random power-up.
fn powered_up(mode: LoginMode, cut_through: bool) -> Bench {
    static DESIGNS: [LazyLock<Design>; 2] =
        [LazyLock::new(|| design(Width::Bits32)), LazyLock::new(|| design(Width::Bits64))];
    power_up(&DESIGNS[WIDTH.get().words() - 1], mode, cut_through)
}

fn power_up(design: &Design, mode: LoginMode, cut_through: bool) -> Bench {
    let mut bench = Bench::of_design(design);
    for register in reg::OF_PORT {
        bench.model.set(&format!("setting_{}", register.name), register.default.into()).ok();
    }
    let settings = [("rx_credits", CREDITS), ("tx_credits", CREDITS), ("tick_period", 256), ("ols_time", 4)];
    for (name, value) in
        settings.into_iter().chain([("login_mode", mode.code().into()), ("cut_through", cut_through.into())])
    {
        bench.set(&format!("setting_{name}"), value);
    }
    // The user's own reset logic powers up at random too.
    for reset in [false, true, true, false, false].into_iter().chain([true; 10]) {
        bench.set("reset", reset);
        step(&mut bench);
    }
    bench.set("reset", false);
    bench
}

fn run(bench: &mut Bench, user: &mut User, cycles: u32) {
    for _ in 0..cycles {
        user.drive(bench);
        step(bench);
    }
}

fn with_options() -> Design {
    let mut spec = PortSpec::new(NonZeroU16::new(4).unwrap());
    (spec.lanes, spec.end_to_end) = (Some(LaneCount::Two), true);
    uninitialised(&Port::of(spec), "asic_port")
}

#[test]
fn a_port_with_lanes_and_end_to_end_credit_has_every_frame_acknowledged() {
    let design = with_options();
    for seed in 0..20 {
        let (mut bench, mut user) = (power_up(&design, LoginMode::EPort, false), User::new(seed, 9..=40, 30));
        (user.sof, user.reads) = (SOF_I2, 70);
        run(&mut bench, &mut user, 6000);
        bench.set("bus_0_address", end_to_end::ACKS_IN.offset);
        for strobe in [true, false] {
            bench.set("bus_0_read", strobe);
            step(&mut bench);
        }
        assert!(bench.is_high("bus_0_done"));
        assert_eq!((user.received.len(), bench.get("bus_0_read_data")), (30, 30));
    }
}

#[test]
fn reset_alone_is_enough_after_a_random_power_up() {
    for seed in 0..400 {
        let mode = [LoginMode::EPort, LoginMode::NPort, LoginMode::Off][seed as usize % 3];
        let (mut bench, mut user) = (powered_up(mode, seed % 2 == 0), User::new(seed, 9..=20, 20));
        run(&mut bench, &mut user, 2000);
        assert_eq!((user.received, user.flagged), ((0..20).collect(), 0), "{seed}");
        let status =
            ["agreed_tx_credits", "tx_credit_remaining", "rx_credit_remaining", "login_reject", "failure_cause"];
        assert_eq!(status.map(|pin| bench.get(&format!("status_{pin}"))), [CREDITS, CREDITS, CREDITS, 0, 0], "{seed}");

        bench.set("counters_snapshot", true);
        step(&mut bench);
        bench.set("counters_snapshot", false);
        (0..270).for_each(|_| step(&mut bench));
        let faults =
            [counters::CRC_ERRORS, counters::OVERRUNS, counters::CREDIT_EXCESS, counters::BB_SCR_CREDITS_RESTORED];
        for (counter, count) in faults.map(|it| (it, 0)).into_iter().chain([(counters::FRAMES_DELIVERED, 20)]) {
            bench.set("counters_address", counter.offset - counters::FIRST_OFFSET);
            (0..3).for_each(|_| step(&mut bench));
            assert_eq!(bench.get("counters_data"), count, "{} with {seed}", counter.name);
        }
    }
}

#[test]
fn a_frame_beyond_its_credit_takes_a_spare_buffer_while_there_is_one() {
    for (sent_at_once, arrive) in [(4, 4), (6, 4)] {
        let (mut bench, mut user) = (powered_up(LoginMode::Off, false), User::new(0, 9..=40, sent_at_once));
        bench.set("setting_tx_credits", sent_at_once);
        bench.set("setting_reset_on_overrun", false);
        user.reads = 0;
        run(&mut bench, &mut user, 1500);
        assert_eq!(["agreed_rx_credits", "buffers_used"].map(|pin| bench.get(&format!("status_{pin}"))), [CREDITS, 4]);
        user.reads = 100;
        run(&mut bench, &mut user, 500);
        assert_eq!(user.received, (0..arrive).collect::<Vec<_>>());
        let remaining = ["tx", "rx"].map(|side| bench.get(&format!("status_{side}_credit_remaining")));
        assert_eq!(remaining, [sent_at_once.into(), CREDITS]);
    }
}

#[test]
fn a_reset_in_mid_frame_marks_no_damaged_frame_as_good() {
    reset_in_mid_frame(SOF_I3, |cut_through| powered_up(LoginMode::Off, cut_through));
}

#[test]
fn nor_does_it_with_lanes_and_end_to_end_credit() {
    let design = with_options();
    reset_in_mid_frame(SOF_I2, |cut_through| power_up(&design, LoginMode::EPort, cut_through));
}

fn reset_in_mid_frame(sof: u32, port: impl Fn(bool) -> Bench) {
    let mut flagged = 0;
    for seed in 0..240 {
        let (user_is_reset, mut bench) = (seed % 3 == 0, port(seed % 2 == 0));
        let mut user = User::new(seed, 20..=60, u32::MAX);
        user.sof = sof;
        user.reads = [100, 60, 10][seed as usize / 3 % 3];
        run(&mut bench, &mut user, 700 + seed as u32);
        bench.set("reset", true);
        for _ in 0..10 {
            if user_is_reset {
                user.reset(&mut bench)
            } else {
                user.drive(&mut bench)
            }
            step(&mut bench);
        }
        bench.set("reset", false);
        let (sent, received) = (user.sent, user.received.len());
        (user.frames, user.reads) = (5, 100);
        run(&mut bench, &mut user, 2000);
        // What the user starts after the reset all arrives.
        assert!(user.is_done() && user.received.len() - received >= 5 && user.sent >= sent + 5, "{seed}");
        assert_eq!(
            ["tx_credit_remaining", "buffers_used"].map(|pin| bench.get(&format!("status_{pin}"))),
            [CREDITS, 0]
        );
        flagged += user.flagged;
    }
    assert!(flagged > 100, "{flagged}");
}

#[test]
fn reset_does_the_same_at_64_bits() {
    WIDTH.set(Width::Bits64);
    reset_alone_is_enough_after_a_random_power_up();
    a_reset_in_mid_frame_marks_no_damaged_frame_as_good();
    a_frame_beyond_its_credit_takes_a_spare_buffer_while_there_is_one();
    WIDTH.take();
}
