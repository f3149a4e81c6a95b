use bbcredit_hdl::prelude::*;
use bbcredit_hdl::primitives::Timer;
use bbcredit_hdl::registers::{Register, node};
use verilator_sys::{Blueprint, Form, Model, Recipe};

use super::{Dozing, Layout};
use crate::gateware::instantiate;
use crate::{Gateware, Node, NodeKind, Word};

/// New gateware, of which the leap knows only that it has a `Timer`. Each bit of `rings` depends on time in another way.
#[derive(LogicBlock, Default)]
struct Alarm {
    clock: Signal<In, Clock>,
    limit: Signal<In, Bits<24>>,
    rings: Signal<Out, Bits<6>>,
    timer: Timer,
    stranger: DFF<Bits<17>>,
    scrambled: DFF<Bit>,
}

impl Logic for Alarm {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stranger, scrambled);
        clock!(self, clock, timer);
        self.timer.tick.next = true;
        self.timer.run.next = true;
        self.timer.limit.next = self.limit.val();
        self.stranger.d.next = self.stranger.q.val() + (self.timer.reached.val() & !self.stranger.q.val().get_bit(16));
        if (self.timer.elapsed.val() >= 2_500_000) & !self.scrambled.q.val() {
            self.scrambled.d.next = (self.timer.elapsed.val() ^ 0x5A5A) == (2_700_000 ^ 0x5A5A);
        }
        self.rings.next = bit_cast::<6, 1>((self.timer.elapsed.val() > 300_007).into())
            .replace_bit(1, self.timer.reached.val())
            .replace_bit(2, self.stranger.q.val().get_bit(16))
            .replace_bit(3, self.timer.elapsed.val().get_bit(21))
            .replace_bit(4, self.timer.elapsed.val() >= 2_500_000)
            .replace_bit(5, self.scrambled.q.val());
    }
}

/// It says that a count is unseen, and then shows it.
#[derive(LogicBlock, Default)]
struct Liar {
    clock: Signal<In, Clock>,
    rings: Signal<Out, Bit>,
    #[role(Unseen)]
    count: DFF<Bits<20>>,
}

impl Logic for Liar {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count);
        self.count.d.next = self.count.q.val() + 1;
        self.rings.next = self.count.q.val().get_bit(19);
    }
}

/// The cycles until each of `rings` rises, and how many of those were leapt.
fn rung<const RINGS: usize>(block: &dyn Block, name: &str, form: Form, leaps: bool) -> [(u64, u64); RINGS] {
    let cache = std::env::current_exe().unwrap().with_file_name("leap-models");
    let mut model = Blueprint::compile_block(block, name, form, &cache).unwrap().instantiate();
    let _ = model.set("limit", 1_000_003);
    let (clock, rings) = (model.input("clock").unwrap(), model.output::<u8>("rings").unwrap());
    let mut alarm = Dozing::new(model, clock, None);
    alarm.set_leaping(leaps);
    std::array::from_fn(|bit| {
        let cycles = (1..4_000_000).find(|_| (alarm.pulse(), alarm.model().read(rings)).1 >> bit & 1 == 1);
        alarm.disturb();
        (cycles.expect("it was leapt over"), std::mem::take(&mut alarm.leapt))
    })
}

#[test]
fn new_gateware_can_cost_the_leap_speed_and_never_exactness() {
    let exact = rung::<6>(&Alarm::default(), "alarm", Form::Plain, false).map(|it| it.0);
    for form in [Form::Plain, Form::Skipping] {
        let leaping = rung::<6>(&Alarm::default(), "alarm", form, true);
        assert_eq!(leaping.map(|it| it.0), exact);
        // Comparisons and high bits are understood. A plain register and a sum of another kind are not.
        let shares = leaping.map(|(cycles, leapt)| (10 * leapt).div_ceil(cycles));
        assert_eq!(shares, [10, 10, 0, 10, 10, 0], "tenths leapt, in {form:?}");
    }
}

#[test]
fn a_role_that_the_logic_belies_stops_the_leap() {
    assert_eq!(rung(&Liar::default(), "liar", Form::Skipping, true), [(1 << 19, 0)]);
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

/// Whatever this lists keeps the virtual board from leaping: make it stand still, or give it a role.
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
