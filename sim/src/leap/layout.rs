//! A model's variables, sorted as its manifest says. Whatever that does not name must repeat.

use std::collections::{BTreeSet, HashMap};

use bbcredit_hdl::registers::node::TICK_PERIOD_SCALE;
use bbcredit_hdl::verilog::idle::{self, Formulas, Idle};
use verilator_sys::Model;

/// Cycles in which the counter bank sweeps its totals, half a counter in each.
pub(super) const SWEEP_CYCLES: u64 = 128;
const SHORTEST_PROBE: u64 = 1024;

/// A register that counts time. One that can never leave zero is not in the model.
pub(super) struct Time {
    pub variable: Option<usize>,
    uses: idle::Time,
}

pub(super) struct Bank {
    pub phase: usize,
    pub totals: usize,
    /// Each counter's accumulator with its last sum, and the place of its low half in `totals`.
    pub counters: Vec<([usize; 2], usize)>,
}

/// A board's fibre. Its addresses mean nothing while it is lit and each strand holds one word throughout.
struct Fibre {
    addresses: Vec<usize>,
    end: usize,
    filled: (usize, u64),
    strands: Vec<usize>,
}

pub(super) struct Layout {
    /// Must not change in any cycle.
    pub pins: Vec<usize>,
    /// Must be the same after each probe.
    pub repeating: Vec<usize>,
    pub times: Vec<Time>,
    pub banks: Vec<Bank>,
    fibres: Vec<Fibre>,
    tick_periods: Vec<usize>,
    formulas: Formulas,
    /// The variable for each of the formulas' signals.
    pub operands: Vec<Option<usize>>,
}

pub(super) fn least_common_multiple(a: u64, b: u64) -> u64 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

impl Time {
    pub fn count(&self, model: &Model) -> u64 {
        self.variable.map_or(0, |variable| model.peek(variable, 0))
    }
}

impl Layout {
    /// Nothing, if the model has no manifest or its state cannot be listed.
    pub fn of(model: &Model) -> Option<Self> {
        let Idle { times, banks, fibres, tick_periods, uncompared, formulas } =
            serde_json::from_str(model.manifest()).ok()?;
        let variables: HashMap<_, _> = model.variables().iter().enumerate().map(|(at, it)| (it.name(), at)).collect();
        let find = |name: &String| variables.get(name).copied();
        let find_all = |names: &[String]| names.iter().map(find).collect::<Option<Vec<_>>>();
        let bank = |bank: &idle::Bank| {
            // A counter that never counts is not in the model.
            let counter = |(slot, [sum, last]): &(usize, [String; 2])| Some(([find(sum)?, find(last)?], 2 * slot));
            let counters = bank.counters.iter().filter_map(counter).collect();
            Some(Bank { phase: find(&bank.phase)?, totals: find(&bank.totals)?, counters })
        };
        let fibre = |idle::Fibre { strands, addresses, end, filled }: &idle::Fibre| {
            let (strands, addresses) = (find_all(strands)?, find_all(addresses)?);
            Some(Fibre { strands, addresses, end: find(end)?, filled: (find(&filled.0)?, filled.1) })
        };
        let times: Vec<_> = times.into_iter().map(|uses| Time { variable: find(&uses.register), uses }).collect();
        let fibres: Vec<_> = fibres.iter().map(fibre).collect::<Option<_>>()?;
        let known = uncompared.iter().filter_map(find).chain(times.iter().filter_map(|time| time.variable));
        let known: BTreeSet<_> = known.chain(fibres.iter().flat_map(|fibre| fibre.addresses.clone())).collect();
        let (pins, repeating) =
            (0..variables.len()).filter(|at| !known.contains(at)).partition(|&at| model.variables()[at].is_pin());
        let (banks, operands) =
            (banks.iter().map(bank).collect::<Option<_>>()?, formulas.signals.iter().map(find).collect());
        (!variables.is_empty()).then_some(Self {
            pins,
            repeating,
            times,
            banks,
            fibres,
            tick_periods,
            formulas,
            operands,
        })
    }

    /// The times with which another is compared.
    pub fn rivals(&self) -> impl Iterator<Item = usize> {
        self.times.iter().flat_map(|time| time.uses.rivals.iter().copied())
    }

    fn values(&self, model: &Model) -> Vec<u64> {
        self.formulas.values(|signal| self.operands[signal].map_or(0, |variable| model.peek(variable, 0)))
    }

    /// For each time, whether it is being read, and then its marks.
    pub fn uses(&self, model: &Model) -> Vec<(bool, Vec<u64>)> {
        let values = self.values(model);
        let of = |Time { uses, .. }: &Time| {
            (uses.is_read.is_some_and(|it| values[it] != 0), uses.marks.iter().map(|&it| values[it]).collect())
        };
        self.times.iter().map(of).collect()
    }

    /// A whole number of cycles in which every tick comes a whole number of times. It is even, since
    /// two ports take turns at a pool.
    pub fn probe_cycles(&self, model: &Model) -> u64 {
        let (scale, values) = (u64::from(TICK_PERIOD_SCALE), self.values(model));
        let whole = |&period: &usize| least_common_multiple(values[period].max(1), scale) / scale;
        let least = self.tick_periods.iter().map(whole).fold(2, least_common_multiple);
        least * SHORTEST_PROBE.div_ceil(least).next_power_of_two()
    }

    /// All that must repeat.
    pub fn state(&self, model: &Model) -> Vec<u8> {
        let is_even = |fibre: &&Fibre| {
            let is_one_word = |&strand: &usize| {
                (0..=model.peek(fibre.end, 0) as usize).all(|at| model.peek(strand, at) == model.peek(strand, 0))
            };
            model.peek(fibre.filled.0, 0) == fibre.filled.1 && fibre.strands.iter().all(is_one_word)
        };
        let addresses = self.fibres.iter().filter(|fibre| !is_even(fibre)).flat_map(|fibre| &fibre.addresses);
        self.repeating.iter().chain(addresses).map(|&variable| model.bytes(variable)).collect::<Vec<_>>().concat()
    }

    /// For how many probes no time's value matters, if they gain `gains` in each.
    pub fn safe_probes(&self, model: &Model, gains: &[u64]) -> u64 {
        /// A count has had its whole effect this many ticks later.
        const MARGIN: u64 = 2;
        let safe = |((time, &gain), (is_read, marks)): ((&Time, &u64), (bool, Vec<u64>))| {
            let (count, idle::Time { rivals, stride, ceiling, .. }) = (time.count(model), &time.uses);
            let recent = count.saturating_sub(MARGIN + 2 * gain);
            // A rival that gains the same keeps its distance, and one that gains nothing is a mark.
            let rivals = rivals.iter().filter(|&&rival| gains[rival] != gain);
            let rivals = rivals.map(|&rival| if gains[rival] == 0 { self.times[rival].count(model) } else { count });
            let bounds = stride.map(|stride| recent.max(1).next_multiple_of(stride)).into_iter();
            let bounds = bounds.chain(ceiling.map(|ceiling| ceiling.max(count))).chain(is_read.then_some(count));
            let ahead = marks.into_iter().chain(rivals).chain(bounds).filter(|&mark| mark >= recent).min()?;
            ahead.saturating_sub(count + MARGIN).checked_div(gain)
        };
        self.times.iter().zip(gains).zip(self.uses(model)).filter_map(safe).min().unwrap_or(u64::MAX)
    }
}
