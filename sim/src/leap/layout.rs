//! What the leap knows of the gateware, by name. Whatever is not named here must stand still.

use std::collections::BTreeSet;

use bbcredit_hdl::registers::node::TICK_PERIOD_SCALE;
use bbcredit_hdl::registers::{counters, pause};
use verilator_sys::{Model, Variable};

/// Cycles in which the counter bank sweeps its totals, half a counter in each.
pub(super) const SWEEP_CYCLES: u64 = 128;
/// A timer counts no further.
const TIMER_TOP: u64 = 1 << 24;
const SHORTEST_PROBE: u64 = 1024;

/// Registers that count time, and that nothing in the gateware acts on.
const CLOCKS: [&str; 4] =
    ["u_congestion.longest", "status_longest_zero_credit_ticks", "u_end_to_end_0.waited", "u_trace.time_"];
/// What a congestion timer's count is compared with, besides its limit.
const SPELL_MARKS: [&str; 2] = ["no_credit_drop_timeout_value", "u_congestion.longest"];
/// Parts of the counter bank that follow its sweep.
const SWEPT: [&str; 7] = [
    "u_sweep.phase",
    "u_sweep.summed_phase",
    "u_sweep.roll",
    "u_sweep.old",
    "u_sweep.sum",
    "u_accumulators.",
    "u_sweep.u_totals.running",
];
/// The frames in the buffer, which are too many to compare, and which only an arriving frame changes.
const FRAME_STORE: [&str; 2] = ["u_buffer.u_store", "u_banks_"];
/// A board's heartbeat and clock meters run on, but a host cannot see how far they have got.
const UNSEEN: [&str; 4] = ["blinker", "leds", "u_tx_meter.", "u_rx_meter."];

/// A register that gains the same in every probe.
pub(super) struct Gainer {
    pub variable: usize,
    /// Variables at whose values something happens, if it is a timer.
    pub marks: Vec<usize>,
}

pub(super) struct Bank {
    pub phase: usize,
    pub totals: usize,
    /// Each counter's accumulator with its last sum, and the place of its low half in `totals`.
    pub counters: Vec<([usize; 2], usize)>,
}

/// A board's fibre. Its addresses mean nothing while it is lit and each strand holds one word throughout.
pub(super) struct Fibre {
    addresses: [usize; 2],
    last: usize,
    filled: usize,
    strands: [usize; 2],
}

#[derive(Default)]
pub(super) struct Layout {
    /// Must not change in any cycle.
    pub pins: Vec<usize>,
    /// Must be the same after each probe.
    pub repeating: Vec<usize>,
    pub gainers: Vec<Gainer>,
    pub banks: Vec<Bank>,
    fibres: Vec<Fibre>,
    tick_periods: Vec<usize>,
}

pub(super) fn least_common_multiple(a: u64, b: u64) -> u64 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

impl Layout {
    /// Nothing, if the model's state cannot be listed.
    pub fn of(model: &Model) -> Option<Self> {
        let names: Vec<_> = model.variables().iter().map(Variable::name).collect();
        let ending = |end: &'static str| {
            names.iter().enumerate().filter_map(move |(at, name)| Some((at, name.strip_suffix(end)?)))
        };
        let find = |path: &str, name: &str| names.iter().position(|it| it.strip_prefix(path) == Some(name));
        let mut layout = Self { tick_periods: ending("tick_period_value").map(|it| it.0).collect(), ..Self::default() };
        let mut known = vec![false; names.len()];

        // The build keeps the `limit` pin of each `Timer`.
        for (limit, path) in ending(".limit") {
            if let Some((variable, _)) = find(path, ".count").zip(find(path, ".over")) {
                let more = SPELL_MARKS.into_iter().filter(|_| path.ends_with("u_spell")).flat_map(ending);
                layout.gainers.push(Gainer { variable, marks: more.map(|it| it.0).chain([limit]).collect() });
            }
        }
        layout
            .gainers
            .extend(CLOCKS.into_iter().flat_map(ending).map(|it| Gainer { variable: it.0, marks: Vec::new() }));
        layout.gainers.iter().for_each(|gainer| known[gainer.variable] = true);

        for (totals, path) in ending("u_sweep.u_totals.u_running.cells") {
            let accumulator = |it: &counters::Counter| {
                let part = |end| find(path, &format!("u_accumulators.{}{end}", it.name));
                Some(([part("")?, part("_kept")?], usize::from(it.offset - counters::FIRST_OFFSET)))
            };
            // Verilator drops the accumulator of a counter that never counts.
            let counters = counters::ALL.iter().chain(pause::counters::ALL).filter_map(accumulator);
            let counters = counters.collect::<BTreeSet<_>>().into_iter().collect();
            layout.banks.push(Bank { phase: find(path, "u_sweep.phase")?, totals, counters });
            known[totals] = true;
            let is_swept =
                |name: &str| name.strip_prefix(path).is_some_and(|it| SWEPT.iter().any(|part| it.starts_with(part)));
            names.iter().zip(&mut known).for_each(|(name, known)| *known |= is_swept(name));
        }
        for (filled, path) in ending("u_fibre.filled") {
            let part = |name| find(path, &format!("u_fibre.{name}"));
            let addresses = [part("read_address")?, part("write_address")?];
            addresses.iter().for_each(|&address| known[address] = true);
            let strands = [part("u_strands_0.cells")?, part("u_strands_1.cells")?];
            layout.fibres.push(Fibre { addresses, last: part("last")?, filled, strands });
        }
        for (at, name) in names.iter().enumerate() {
            let is_stored = name.ends_with(".cells") && FRAME_STORE.iter().any(|part| name.contains(part));
            let is_unseen = UNSEEN.iter().any(|part| name.contains(part)) && !name.ends_with(".result");
            if !(known[at] || is_unseen || is_stored) {
                if model.variables()[at].is_pin() { &mut layout.pins } else { &mut layout.repeating }.push(at);
            }
        }
        (!names.is_empty()).then_some(layout)
    }

    /// A whole number of cycles in which every tick comes a whole number of times. It is even, since
    /// two ports take turns at a pool.
    pub fn probe_cycles(&self, model: &Model) -> u64 {
        let scale = u64::from(TICK_PERIOD_SCALE);
        let whole = |&period: &usize| least_common_multiple(model.peek(period, 0).max(1), scale) / scale;
        let least = self.tick_periods.iter().map(whole).fold(2, least_common_multiple);
        least * SHORTEST_PROBE.div_ceil(least).next_power_of_two()
    }

    /// All that must repeat.
    pub fn state(&self, model: &Model) -> Vec<u8> {
        let is_even = |fibre: &&Fibre| {
            let is_one_word = |&strand: &usize| {
                (0..=model.peek(fibre.last, 0) as usize).all(|at| model.peek(strand, at) == model.peek(strand, 0))
            };
            model.peek(fibre.filled, 0) == 0b111 && fibre.strands.iter().all(is_one_word)
        };
        let addresses = self.fibres.iter().filter(|fibre| !is_even(fibre)).flat_map(|fibre| &fibre.addresses);
        self.repeating.iter().chain(addresses).map(|&variable| model.bytes(variable)).collect::<Vec<_>>().concat()
    }

    /// For how many probes every timer stays short of its marks, if the gainers gain `gains` in each.
    pub fn safe_probes(&self, model: &Model, gains: &[u64]) -> u64 {
        /// A count has had its whole effect this many ticks later.
        const MARGIN: u64 = 2;
        let moves = |variable| self.gainers.iter().zip(gains).any(|(it, &gain)| it.variable == variable && gain > 0);
        let safe = |(gainer, &gain): (&Gainer, &u64)| {
            let count = model.peek(gainer.variable, 0);
            // A mark that moves keeps its distance.
            let marks = gainer.marks.iter().filter(|&&mark| !moves(mark)).map(|&mark| model.peek(mark, 0));
            let ahead = marks.chain([TIMER_TOP]).filter(|&mark| mark + MARGIN + 2 * gain >= count).min()?;
            ahead.saturating_sub(count + MARGIN).checked_div(gain)
        };
        self.gainers.iter().zip(gains).filter(|it| !it.0.marks.is_empty()).filter_map(safe).min().unwrap_or(u64::MAX)
    }
}
