use bbcredit_hdl::prelude::*;
use bbcredit_hdl::primitives::Timer;
use bbcredit_hdl::registers::{Register, node};
use bbcredit_hdl::verilog::export;
use verilator_sys::{Blueprint, Model, Recipe};

use super::{Dozing, Layout};
use crate::gateware::instantiate;
use crate::{Gateware, Node, NodeKind, Word};

/// Rings once a `Timer` has run out, and then again after a wait that a plain register counts.
#[derive(LogicBlock, Default)]
struct Alarm {
    clock: Signal<In, Clock>,
    limit: Signal<In, Bits<24>>,
    rings: Signal<Out, Bits<2>>,
    timer: Timer,
    stranger: DFF<Bits<17>>,
}

impl Logic for Alarm {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stranger);
        clock!(self, clock, timer);
        self.timer.tick.next = true;
        self.timer.run.next = true;
        self.timer.limit.next = self.limit.val();
        self.stranger.d.next = self.stranger.q.val() + (self.timer.reached.val() & !self.stranger.q.val().get_bit(16));
        self.rings.next =
            bit_cast::<2, 1>(self.timer.reached.val().into()).replace_bit(1, self.stranger.q.val().get_bit(16));
    }
}

#[test]
fn a_timer_that_the_leap_does_not_know_costs_speed_and_never_exactness() {
    let cache = std::env::current_exe().unwrap().with_file_name("leap-models");
    let blueprint = Blueprint::compile(&export(&Alarm::default(), "alarm").unwrap(), &cache).unwrap();
    let run = |leaps| {
        let mut model = blueprint.instantiate();
        model.set("limit", 1_000_003).unwrap();
        let (clock, rings) = (model.input("clock").unwrap(), model.output::<u8>("rings").unwrap());
        let mut alarm = Dozing::new(model, clock, None);
        alarm.set_leaping(leaps);
        // When it rings, and how much has been leapt by then.
        [1, 3].map(|rung| {
            let cycles = (1..).find(|_| (alarm.pulse(), alarm.model().read(rings)).1 == rung).unwrap();
            alarm.disturb();
            (cycles, alarm.leapt)
        })
    };
    let ([known, unknown], plain) = (run(true), run(false));
    assert_eq!([known.0, unknown.0], plain.map(|it| it.0));
    assert!(known.1 > 990_000, "the known timer is leapt: {known:?}");
    assert_eq!(unknown.1, known.1, "the other is not");
}

fn whole_state(model: &Model) -> Vec<(String, &[u8])> {
    model.variables().iter().enumerate().map(|(at, variable)| (variable.name(), model.bytes(at))).collect()
}

#[test]
fn after_a_leap_every_register_and_memory_is_as_if_each_cycle_had_run() {
    let run = |leaps: bool, cycles: u32| {
        let mut port = Gateware::new(NodeKind::Small).unwrap();
        port.set_leaping(leaps.then_some(0));
        let loop_back = |port: &mut Gateware, cycles| (0..cycles).for_each(|_| port.step(port.words().1));
        let write = |port: &mut Gateware, (register, value): (Register, u32)| {
            port.request(register.offset, Some(value));
            loop_back(port, 8);
        };
        (0..200).for_each(|_| port.step(Word::DARK));
        // A tick of 12.5 cycles, so that the period is short. It is starved, with three timers running.
        let settings = [(node::TICK_PERIOD, 400), (node::OLS_TIME, 1), (node::LOGIN_MODE, 0), (node::DRAIN_RATE, 0)];
        let timers =
            [(node::CONGESTION_DROP_TIMEOUT, 9000), (node::NO_CREDIT_DROP_TIMEOUT, 30_000), (node::TRAFFIC_FRAMES, 40)];
        settings.into_iter().chain(timers).for_each(|setting| write(&mut port, setting));
        loop_back(&mut port, 3000);
        write(&mut port, (node::TRAFFIC_START, 0));
        loop_back(&mut port, cycles);
        port.model();
        port
    };
    for cycles in [100_000, 100_003, 100_077, 500_000] {
        let (mut leaping, mut plain) = (run(true, cycles), run(false, cycles));
        assert!(leaping.leapt() > u64::from(cycles) / 4, "only {} of {cycles} were leapt", leaping.leapt());
        let differing =
            whole_state(leaping.model()).into_iter().zip(whole_state(plain.model())).filter(|(a, b)| a != b);
        assert_eq!(differing.map(|(it, _)| it.0).collect::<Vec<_>>(), [""; 0]);
    }
}

/// Whatever this lists keeps the virtual board from leaping: make it stand still, or name it in the layout.
#[test]
fn nothing_unknown_moves_on_an_idle_board() {
    let mut board = instantiate(Recipe::VirtualBoard).unwrap();
    let (clock, layout) = (board.input("clock").unwrap(), Layout::of(&board).unwrap());
    board.set("uart_rx", 1).unwrap();
    let mut after = |cycles: u64| {
        (0..cycles).for_each(|_| board.pulse(clock));
        let watched = layout.repeating.iter().chain(&layout.pins);
        watched.map(|&at| (board.variables()[at].name(), board.bytes(at).to_vec())).collect::<Vec<_>>()
    };
    let moved = after(400_000).into_iter().zip(after(4250)).filter(|(before, after)| before != after);
    assert_eq!(moved.map(|(it, _)| it.0).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_probe_does_not_copy_the_frames() {
    let node = instantiate(NodeKind::Plain.recipe()).unwrap();
    assert!(Layout::of(&node).unwrap().state(&node).len() < 1 << 18);
}
