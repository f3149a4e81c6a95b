//! The core, looped to itself, with its three clocks apart. Each instance powers up in a random state.

use std::cell::Cell;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use bbcredit_hdl::protocol::{IDLE, R_RDY, SOF_I2};
use bbcredit_hdl::registers::counters::{self, Counter};
use bbcredit_hdl::registers::{LoginMode, Register, end_to_end as class2, interrupts as irq, node as reg};
use bbcredit_hdl::verilog::Design;
use bbcredit_hdl::{Core, LaneCount, PortSpec, Width};

use crate::bench::{Bench, uninitialised};
use crate::streams::{User, loop_back};

const LINE: usize = 0;
const AXIS: usize = 1;
const AXIL: usize = 2;
const PREFIXES: [&str; 3] = ["", "axis_", "axil_"];
const OKAY: u64 = 0;
const SLVERR: u64 = 2;
const CREDITS: u32 = 4;
/// Periods of the three clocks.
const RATIOS: [[u64; 3]; 4] = [[100, 100, 100], [100, 37, 410], [100, 290, 23], [100, 97, 103]];

thread_local!(static WIDTH: Cell<Width> = Cell::default());
static DESIGNS: [LazyLock<Design>; 2] =
    [LazyLock::new(|| design(PLAIN)), LazyLock::new(|| design(PLAIN.at(Width::Bits64)))];
const PLAIN: PortSpec = PortSpec::new(NonZeroU16::new(16).unwrap());

fn design(spec: PortSpec) -> Design {
    let mut design = uninitialised(&Core::of(spec), "asic_core");
    // Verilator would give this pin another name in C++.
    design.source =
        design.source.replace("wire interrupt\n", "wire irq\n").replace("assign interrupt =", "assign irq =");
    design.pins.last_mut().unwrap().name = "irq".to_owned();
    design
}

struct Soc {
    bench: Bench,
    user: User,
    /// Those of the further lanes.
    further: Vec<User>,
    periods: [u64; 3],
    next_edges: [u64; 3],
    resetting: [bool; 3],
    /// R_RDYs still to be damaged, and extra ones to be sent in place of fill.
    lose: u32,
    invent: u32,
    /// Edges after which the line's clock stops.
    line_edges: u32,
    /// The words that the core has sent.
    line: Vec<u32>,
}

impl Soc {
    fn new(periods: [u64; 3], user: User) -> Self {
        Self::of(&DESIGNS[WIDTH.get().words() - 1], periods, user, Vec::new())
    }

    fn of(design: &Design, periods: [u64; 3], user: User, further: Vec<User>) -> Self {
        let bench = Bench::of_design(design);
        let (next_edges, resetting, line_edges, line) = ([0, 11, 17], [false; 3], u32::MAX, Vec::new());
        let mut soc =
            Self { bench, user, further, periods, next_edges, resetting, lose: 0, invent: 0, line_edges, line };
        soc.reset_together();
        soc.configure();
        soc
    }

    fn hold_resets(&mut self, resetting: [bool; 3]) {
        self.resetting = resetting;
        PREFIXES
            .into_iter()
            .zip(resetting)
            .for_each(|(prefix, level)| self.bench.set(&format!("{prefix}reset"), level));
    }

    fn reset_together(&mut self) {
        self.hold_resets([true; 3]);
        self.run((0..3).max_by_key(|&domain| self.periods[domain]).unwrap(), 10);
        self.hold_resets([false; 3]);
    }

    fn configure(&mut self) {
        for (register, value) in [(reg::TICK_PERIOD, 256), (reg::RX_CREDITS, CREDITS), (reg::OLS_TIME, 4)] {
            self.write(register, value);
        }
        self.wait_for_link();
    }

    fn wait_for_link(&mut self) {
        assert!((0..500).any(|_| self.read(reg::LINK_UP) == 1));
    }

    /// Runs through this many edges of one clock.
    fn run(&mut self, clock: usize, mut edges: u32) {
        while edges > 0 {
            let next = (0..3).min_by_key(|&domain| self.next_edges[domain]).unwrap();
            self.next_edges[next] += self.periods[next];
            self.bench.set(&format!("{}reset", PREFIXES[next]), self.resetting[next]);
            if next == LINE {
                let Some(left) = self.line_edges.checked_sub(1) else { continue };
                self.line_edges = left;
                self.line.push(self.bench.get("line_tx_data") as u32);
                let sent = self.bench.get("line_tx_data") * (self.bench.get("line_tx_control") & 1);
                let lost = sent == u64::from(R_RDY) && self.lose > 0;
                let invented = sent == u64::from(IDLE) && self.invent > 0 && self.user.random.u8(..) < 4;
                (self.lose, self.invent) = (self.lose - u32::from(lost), self.invent - u32::from(invented));
                loop_back(&mut self.bench, if invented { sent ^ u64::from(R_RDY) } else { u64::from(lost) << 24 });
            } else if next == AXIS && self.resetting[AXIS] {
                self.further.iter_mut().chain([&mut self.user]).for_each(|user| user.reset(&mut self.bench));
            } else if next == AXIS {
                self.further.iter_mut().chain([&mut self.user]).for_each(|user| user.drive(&mut self.bench));
            }
            self.bench.pulse(&format!("{}clock", PREFIXES[next]));
            edges -= u32::from(next == clock);
        }
    }

    fn reset(&mut self, domain: usize) {
        self.resetting[domain] = true;
        self.run(domain, 10);
        self.resetting[domain] = false;
    }

    fn offer(&mut self, offset: u16, value: Option<u32>, offered: bool) {
        for pin in ["awaddr", "araddr"] {
            self.bench.set(&format!("s_axil_{pin}"), 4 * offset);
        }
        self.bench.set("s_axil_wdata", value.unwrap_or(0));
        for (pin, is_write) in [("awvalid", true), ("wvalid", true), ("arvalid", false)] {
            self.bench.set(&format!("s_axil_{pin}"), offered && value.is_some() == is_write);
        }
    }

    /// The response, and what was read.
    fn access(&mut self, offset: u16, value: Option<u32>, strobes: u8) -> (u64, u32) {
        let (request, response) = if value.is_some() { ("s_axil_aw", "s_axil_b") } else { ("s_axil_ar", "s_axil_r") };
        self.bench.set("s_axil_wstrb", strobes);
        self.offer(offset, value, true);
        let taken = (0..2100).any(|_| {
            let ready = self.bench.is_high(&format!("{request}ready"));
            self.run(AXIL, 1);
            ready
        });
        self.offer(offset, value, false);
        assert!(taken && self.bench.is_high(&format!("{response}valid")), "the bus hangs");
        let answer = (self.bench.get(&format!("{response}resp")), self.bench.get("s_axil_rdata") as u32);
        for ready in [true, false] {
            self.bench.set(&format!("{response}ready"), ready);
            self.run(AXIL, 1);
        }
        answer
    }

    fn write(&mut self, register: Register, value: u32) {
        assert_eq!(self.access(register.offset, Some(value), 15).0, OKAY);
    }

    fn read(&mut self, register: Register) -> u32 {
        let (response, value) = self.access(register.offset, None, 0);
        assert_eq!(response, OKAY);
        value
    }

    fn counter(&mut self, counter: Counter) -> u32 {
        self.write(reg::SNAPSHOT, 0);
        assert!((0..500).any(|_| self.read(reg::COUNTERS_BUSY) == 0));
        self.access(counter.offset, None, 0).1
    }

    fn finish(&mut self) {
        assert!((0..2000).any(|_| {
            self.run(LINE, 100);
            self.user.is_done()
        }));
        self.run(if self.periods[AXIS] > self.periods[LINE] { AXIS } else { LINE }, 6000);
        assert_eq!([self.counter(counters::OVERRUNS), self.read(reg::TX_CREDIT_REMAINING)], [0, CREDITS]);
    }
}

#[test]
fn a_source_may_stall_in_mid_frame_and_lose_nothing_at_any_clock_ratio() {
    for (seed, periods) in RATIOS.into_iter().enumerate() {
        let mut soc = Soc::new(periods, User::new(seed as u64, 9..=537, 30));
        (soc.user.offers, soc.user.reads) = (60, 70);
        soc.finish();
        assert_eq!((&soc.user.received, soc.user.flagged), (&(0..30).collect(), 0));
        let capabilities = reg::IS_CORE | if WIDTH.get() == Width::Bits64 { reg::IS_WIDE } else { 0 };
        assert_eq!([soc.read(reg::IDENTITY), soc.read(reg::CAPABILITIES)], [reg::IDENTITY_VALUE, capabilities]);
        assert_eq!([soc.read(reg::DRAIN_RATE), soc.counter(counters::ABORTED_OUT)], [0, 0]);
    }
}

#[test]
fn lanes_and_end_to_end_credit_keep_their_credit_through_any_reset() {
    let mut spec = PLAIN.at(Width::Bits64);
    (spec.lanes, spec.end_to_end) = (Some(LaneCount::Two), true);
    let design = design(spec);
    for seed in 0..16 {
        let [mut first, mut second] = [0, 100].map(|more| User::new(seed as u64 + more, 9..=60, 20));
        (first.sof, first.reads, second.lane, second.reads) = (SOF_I2, 70, 1, 0);
        let mut soc = Soc::of(&design, RATIOS[seed % 4], first, vec![second]);
        assert_eq!([soc.read(reg::LANES), soc.read(reg::CAPABILITIES) & reg::HAS_END_TO_END], [2, 1]);
        soc.run(LINE, 4000);
        soc.run(AXIS, 4000);
        assert_eq!([soc.user.received.len(), soc.further[0].received.len()], [20, 0], "one lane holds up no other");
        assert_eq!(soc.counter(counters::OVERRUNS), 0);
        assert_eq!(
            [class2::ACKS_IN, class2::EE_OUTSTANDING, reg::TX_CREDIT_REMAINING].map(|it| soc.read(it)),
            [20, 0, 0]
        );

        (soc.user.frames, soc.further[0].frames, soc.further[0].reads) = (12, 40, 80);
        soc.run(LINE, 100 + 13 * seed as u32);
        match seed / 4 {
            0 => soc.write(reg::LINK_RESET, 0),
            1 => soc.reset(AXIS),
            2 => soc.reset(LINE),
            _ => soc.reset_together(),
        }
        soc.run(LINE, 100);
        soc.configure();
        soc.run(AXIS, 4000);
        soc.finish();
        let before = [soc.user.received.len(), soc.further[0].received.len()];
        (soc.user.frames, soc.further[0].frames) = (3, 3);
        soc.finish();
        assert_eq!([soc.user.received.len(), soc.further[0].received.len()], before.map(|it| it + 3), "seed {seed}");
        assert_eq!(soc.counter(counters::CREDIT_EXCESS), 0, "seed {seed}");
    }
}

#[test]
fn the_smallest_and_the_largest_frames_keep_line_rate() {
    for (words, user_period) in
        [(9, 100), (9, 160 - 20 * (WIDTH.get().words() as u64 - 1)), (10, 100), (537, 100), (537, 51)]
    {
        let mut soc = Soc::new([100, user_period, 100], User::new(0, words..=words, 0));
        soc.write(reg::RX_CREDITS, 16);
        soc.write(reg::BB_SC_N, 0);
        soc.run(LINE, 1000);
        soc.user.frames = u32::MAX;
        soc.run(LINE, 3000);
        let before = soc.user.received.len();
        soc.run(LINE, 40 * (words + 6) / WIDTH.get().words() as u32);
        assert_eq!(soc.user.received.len() - before, 40, "{words} words");
    }
}

#[test]
fn credit_goes_back_only_when_the_user_has_read_the_frame() {
    let mut soc = Soc::new(RATIOS[1], User::new(0, 9..=9, 0));
    soc.write(reg::CLEAR, 0);
    soc.run(LINE, 300);
    (soc.user.frames, soc.user.reads) = (20, 0);
    soc.run(LINE, 1000);
    assert_eq!([soc.counter(counters::FRAMES_OUT), soc.read(reg::TX_CREDIT_REMAINING)], [CREDITS, 0]);
    soc.write(reg::LINK_RESET, 0);
    soc.run(LINE, 1000);
    assert_eq!(soc.read(reg::LINK_UP), 0, "a link reset waits for the frames in the crossing too");
    soc.user.reads = 100;
    soc.finish();
    assert_eq!((soc.user.received.len(), soc.counter(counters::CREDIT_EXCESS)), (20, 0));
}

#[test]
fn any_one_domain_may_be_reset_in_mid_traffic() {
    for seed in 0..48 {
        let mut soc = Soc::new(RATIOS[seed / 3 % 4], User::new(seed as u64, 9..=80, u32::MAX));
        (soc.user.offers, soc.user.reads) = (80, 70);
        soc.run(LINE, 400 + 7 * seed as u32);
        let domain = seed % 3;
        if domain == AXIL {
            soc.bench.set("s_axil_wstrb", 15_u8);
            soc.offer(irq::LONG_WAIT.offset, Some(7), true);
            soc.run(AXIL, 1 + seed as u32 / 6);
            soc.offer(0, None, false);
        }
        soc.reset(domain);
        if domain == LINE {
            soc.configure();
        }
        assert_eq!(soc.read(reg::RX_CREDITS), CREDITS);
        let (sent, received) = (soc.user.sent, soc.user.received.len());
        soc.user.frames = 10;
        soc.finish();
        assert!(soc.user.received.len() - received >= (soc.user.sent - sent) as usize - 1, "{seed}");
        // The line's reset costs at most the frames that hold credit, and the streams' the packet being read.
        let lost = soc.user.sent as usize - soc.user.received.len();
        assert!(lost <= [CREDITS as usize, 1, 0][domain], "{lost} lost with {seed}");
    }
}

#[test]
fn all_three_resets_together_empty_the_core_every_time() {
    for (seed, periods) in RATIOS.into_iter().enumerate() {
        let mut soc = Soc::new(periods, User::new(seed as u64, 9..=80, 0));
        for reboot in 0..6 {
            (soc.user.frames, soc.user.offers, soc.user.reads) = (u32::MAX, 80, [0, 30][reboot % 2]);
            soc.run(LINE, 900 + 7 * reboot as u32);
            soc.user.frames = 0;
            if reboot < 4 {
                soc.reset_together();
            } else {
                // A transceiver that is reset with the SoC gives no clock until later.
                soc.line_edges = 0;
                soc.hold_resets([true; 3]);
                [AXIS, AXIL].into_iter().for_each(|domain| soc.run(domain, 10));
                soc.hold_resets([true, false, false]);
                soc.run(AXIS, 50);
                soc.line_edges = u32::MAX;
                soc.reset(LINE);
            }
            (soc.user.received, soc.user.flagged, soc.user.reads) = (Vec::new(), 0, 100);
            soc.configure();
            soc.run(LINE, 1000);
            assert_eq!((soc.user.received.len(), soc.user.flagged), (0, 0), "{periods:?} {reboot}");
            soc.user.frames = 5;
            soc.finish();
            assert_eq!((soc.user.received.len(), soc.user.flagged, soc.counter(counters::ABORTED_OUT)), (5, 0, 0));
        }
    }
}

#[test]
fn resets_that_overlap_only_briefly_leave_the_core_sound() {
    for seed in 0..24 {
        let mut soc = Soc::new(RATIOS[seed % 4], User::new(seed as u64, 9..=80, u32::MAX));
        (soc.user.offers, soc.user.reads) = (80, 70);
        soc.write(reg::LOGIN_TIMEOUT, 777);
        soc.run(LINE, 400);
        let first = [0, 1, 2].map(|domain| domain == seed % 3);
        for (resetting, cycles) in [(first, 10), ([true; 3], 0), (first.map(|it| !it), 10), ([false; 3], 0)] {
            soc.hold_resets(resetting);
            (0..3).for_each(|domain| soc.run(domain, cycles));
            soc.run(AXIS, 1 + seed as u32 / 6);
        }
        soc.configure();
        assert_eq!(soc.read(reg::LOGIN_TIMEOUT), reg::LOGIN_TIMEOUT.default);
        soc.user.frames = 0;
        soc.finish();
        (soc.user.frames, soc.user.received) = (10, Vec::new());
        soc.finish();
        assert_eq!(soc.user.received.len(), 10, "{seed}");
    }
}

#[test]
fn a_new_name_logs_in_again() {
    let mut soc = Soc::new(RATIOS[0], User::new(0, 9..=9, 0));
    let halves = [reg::PORT_NAME_HIGH, reg::PORT_NAME_LOW, reg::NODE_NAME_HIGH, reg::NODE_NAME_LOW];
    for (register, value) in halves.into_iter().zip(0x2A00_1230_u32..) {
        soc.write(register, value);
        soc.run(LINE, 1000);
        soc.wait_for_link();
        assert!(soc.line.contains(&value.swap_bytes()), "{} was not sent", register.name);
    }
    // The same name again is no change, and with no login a name means nothing.
    for (mode, name) in [(LoginMode::EPort, 0x2A00_1233), (LoginMode::Off, 5)] {
        soc.write(reg::LOGIN_MODE, mode as u32);
        soc.run(LINE, 1000);
        soc.write(irq::INTERRUPT_CLEAR, irq::LINK_CHANGE);
        soc.write(reg::NODE_NAME_LOW, name);
        soc.run(LINE, 1000);
        assert_eq!([soc.read(reg::LINK_UP), soc.read(irq::INTERRUPT_STATUS)], [1, 0]);
    }
}

#[test]
fn a_write_takes_effect_exactly_if_it_got_okay_whenever_the_line_clock_stops() {
    for periods in RATIOS {
        let mut soc = Soc::new(periods, User::new(0, 9..=9, 0));
        let (mut expected, mut responses) = (soc.read(irq::LONG_WAIT), Vec::new());
        for edges in 0..60 {
            soc.line_edges = edges;
            responses.push(soc.access(irq::LONG_WAIT.offset, Some(edges), 15).0);
            expected = if responses.ends_with(&[OKAY]) { edges } else { expected };
            soc.line_edges = u32::MAX;
            assert_eq!(soc.read(irq::LONG_WAIT), expected, "{periods:?} {edges}");
        }
        assert_eq!([responses[0], responses[59]], [SLVERR, OKAY]);
        soc.hold_resets([true, false, false]);
        assert_eq!(soc.access(irq::LONG_WAIT.offset, Some(99), 15).0, SLVERR);
        soc.hold_resets([false; 3]);
        assert_eq!(soc.read(irq::LONG_WAIT), irq::LONG_WAIT.default);
    }
}

#[test]
fn a_packet_too_long_for_any_frame_is_cut_and_the_next_is_whole() {
    let mut soc = Soc::new(RATIOS[0], User::new(0, 3000..=3000, 1));
    soc.finish();
    (soc.user.sizes, soc.user.frames) = (537..=537, 2);
    soc.finish();
    assert_eq!((soc.counter(counters::ABORTED_OUT), soc.user.received), (1, vec![1, 2]));
}

#[test]
fn each_event_sets_its_bit_and_only_those_in_the_mask_interrupt() {
    let mut soc = Soc::new(RATIOS[3], User::new(0, 9..=9, 0));
    let pending = |soc: &mut Soc| (soc.read(irq::INTERRUPT_STATUS), soc.bench.is_high("irq"));
    assert_eq!(pending(&mut soc), (irq::LINK_CHANGE, false));
    soc.write(irq::INTERRUPT_MASK, 15);
    assert_eq!(pending(&mut soc), (irq::LINK_CHANGE, true));
    soc.write(irq::INTERRUPT_CLEAR, irq::LINK_CHANGE);
    assert_eq!(pending(&mut soc), (0, false));

    soc.write(irq::LONG_WAIT, 20);
    soc.write(reg::CREDIT_LOSS_TIMEOUT, 200);
    (soc.user.frames, soc.lose) = (6, CREDITS);
    soc.run(LINE, 600);
    assert_eq!(pending(&mut soc), (irq::WAITED_LONG, true));
    soc.write(irq::INTERRUPT_CLEAR, irq::WAITED_LONG);
    soc.run(LINE, 2000);
    assert_eq!(pending(&mut soc), (irq::CREDIT_LOSS | irq::LINK_CHANGE, true));

    soc.write(irq::INTERRUPT_CLEAR, 15);
    (soc.user.frames, soc.user.reads, soc.invent) = (40, 0, 30);
    soc.run(LINE, 4000);
    assert_eq!(pending(&mut soc).0 & irq::OVERRUN, irq::OVERRUN);
}

#[test]
fn a_dead_line_clock_and_a_partial_write_give_errors() {
    let mut soc = Soc::new(RATIOS[0], User::new(0, 9..=9, 0));
    assert_eq!(soc.access(reg::RX_CREDITS.offset, Some(1), 1).0, SLVERR);
    soc.line_edges = 0;
    assert_eq!([None, Some(1), None].map(|value| soc.access(reg::RX_CREDITS.offset, value, 15).0), [SLVERR; 3]);
    soc.line_edges = u32::MAX;
    assert_eq!(soc.read(reg::RX_CREDITS), CREDITS);
}

#[test]
fn the_streams_do_the_same_at_64_bits() {
    WIDTH.set(Width::Bits64);
    a_source_may_stall_in_mid_frame_and_lose_nothing_at_any_clock_ratio();
    the_smallest_and_the_largest_frames_keep_line_rate();
    credit_goes_back_only_when_the_user_has_read_the_frame();
    any_one_domain_may_be_reset_in_mid_traffic();
    all_three_resets_together_empty_the_core_every_time();
    a_packet_too_long_for_any_frame_is_cut_and_the_next_is_whole();
    WIDTH.take();
}
