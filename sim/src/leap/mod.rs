//! Leaping over idle time, exactly.
//!
//! A model whose inputs have stood still is probed: it runs on for two equal spans, while its pins must hold and
//! all its state must repeat, but for the timers and counters that its manifest names, which must gain the same in both.
//! It would then go on so until some timer nears a limit. Until then it sleeps: its pins stay as they are, and its
//! cycles are only counted. On waking, whole periods are added to the timers and counters, and the rest is simulated.

mod layout;
#[cfg(test)]
mod tests;

use verilator_sys::{Held, Input, Model};

use layout::{Layout, SWEEP_CYCLES, least_common_multiple};

/// Cycles for which a model is left alone after an input has changed. Each failed probe doubles that, up to the second.
const PATIENCE: (u64, u64) = (1024, 1 << 15);
/// The stages between the counter bank's reading a total and writing it back, and one to spare.
const BANK_STAGES: u64 = 5;

struct Probe {
    cycles: u64,
    left: u64,
    pins: Held,
    /// What the timers are compared with or read for, which must hold too, and the registers that it comes from.
    uses: Vec<(bool, Vec<u64>)>,
    operands: Held,
    /// What each bank's counters have handed to their totals, in order.
    rolled: Vec<u64>,
    /// The state, and the timers' and counters' values, after each span.
    ends: Vec<(Vec<u8>, Vec<u64>)>,
}

struct Sleep {
    /// The cycles after which all but the timers and totals repeats, and what each of those gains in them.
    period: u64,
    gains: Vec<u64>,
    /// Cycles slept, and how many more it may.
    debt: u64,
    slack: u64,
}

enum State {
    Awake,
    Probing(Box<Probe>),
    Asleep(Sleep),
}

/// A model that skips the cycles in which nothing can happen to it.
pub(crate) struct Dozing {
    model: Model,
    clock: Input<u8>,
    /// Pulsed before it in each cycle.
    earlier_clock: Option<Input<u8>>,
    layout: Option<Layout>,
    state: State,
    until_probe: u64,
    patience: u64,
    /// Cycles that were never simulated.
    pub leapt: u64,
}

impl Dozing {
    /// It simulates every cycle until [`set_leaping`](Self::set_leaping).
    pub fn new(model: Model, clock: Input<u8>, earlier_clock: Option<Input<u8>>) -> Self {
        let (until_probe, patience) = (u64::MAX, PATIENCE.0);
        Self { model, clock, earlier_clock, layout: None, state: State::Awake, until_probe, patience, leapt: 0 }
    }

    pub fn set_leaping(&mut self, leaps: bool) {
        self.wake();
        self.layout = leaps.then(|| Layout::of(&self.model)).flatten();
        self.until_probe = if self.layout.is_some() { PATIENCE.0 } else { u64::MAX };
    }

    /// For reading pins, which are right even while it sleeps.
    #[inline]
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// For changing an input.
    #[inline]
    pub fn disturb(&mut self) -> &mut Model {
        self.disturb_for(0)
    }

    /// The same, when more is likely to come within `cycles`.
    #[inline]
    pub fn disturb_for(&mut self, cycles: u64) -> &mut Model {
        if !matches!(self.state, State::Awake) {
            self.wake();
        }
        self.until_probe = self.until_probe.max(cycles.max(PATIENCE.0));
        &mut self.model
    }

    /// One cycle.
    #[inline]
    pub fn pulse(&mut self) {
        if self.until_probe == 0 {
            return self.pulse_idle();
        }
        self.until_probe -= 1;
        self.simulate();
    }

    /// The cycles for which its pins are sure to hold, if its inputs do.
    pub fn slack(&self) -> u64 {
        if let State::Asleep(sleep) = &self.state { sleep.slack } else { 0 }
    }

    /// While it sleeps, the fewest cycles that cost nothing on waking.
    pub fn period(&self) -> Option<u64> {
        if let State::Asleep(sleep) = &self.state { Some(sleep.period) } else { None }
    }

    /// Lets `cycles` of its slack pass.
    pub fn rest(&mut self, cycles: u64) {
        if let State::Asleep(sleep) = &mut self.state {
            (sleep.debt, sleep.slack) = (sleep.debt + cycles, sleep.slack - cycles);
        }
    }

    #[inline]
    fn simulate(&mut self) {
        self.earlier_clock.inspect(|&clock| self.model.pulse(clock));
        self.model.pulse(self.clock);
    }

    #[inline(never)]
    fn pulse_idle(&mut self) {
        match &self.state {
            State::Asleep(sleep) if sleep.slack > 0 => self.rest(1),
            State::Asleep(_) => {
                self.disturb();
                self.simulate();
            }
            _ => {
                self.simulate();
                if self.probe().is_none() {
                    self.patience = (2 * self.patience).min(PATIENCE.1);
                    (self.state, self.until_probe) = (State::Awake, self.patience);
                }
            }
        }
    }

    /// Takes the probe on by the cycle just simulated. Gives nothing if it fails.
    fn probe(&mut self) -> Option<()> {
        let (model, layout) = (&self.model, self.layout.as_ref()?);
        let counters = || layout.banks.iter().flat_map(|bank| bank.counters.iter().map(move |it| (bank, it.0)));
        let operands = || model.hold(layout.operands.iter().flatten().copied());
        let State::Probing(probe) = &mut self.state else {
            let (cycles, rolled) = (layout.probe_cycles(model), vec![0; counters().count()]);
            // The first span only shows cheaply that the pins hold.
            let left = 2 * SWEEP_CYCLES;
            self.state = State::Probing(Box::new(Probe {
                cycles,
                left,
                pins: model.hold(layout.pins.iter().copied()),
                uses: layout.uses(model),
                operands: operands(),
                rolled,
                ends: Vec::new(),
            }));
            return Some(());
        };
        model.holds(&probe.pins).then_some(())?;
        if !model.holds(&probe.operands) {
            (layout.uses(model) == probe.uses).then_some(())?;
            probe.operands = operands();
        }
        let rolls = |bank: &layout::Bank| model.peek(bank.phase, 0) == 0;
        if layout.banks.iter().any(rolls) {
            let rolling = counters().zip(&mut probe.rolled).filter(|((bank, _), _)| rolls(bank));
            rolling.for_each(|((_, [_, kept]), rolled)| *rolled += model.peek(kept, 0));
        }
        probe.left -= 1;
        if probe.left > 0 {
            return Some(());
        }

        let total = |((_, [accumulator, _]), rolled): ((_, [usize; 2]), u64)| rolled + model.peek(accumulator, 0);
        let values = layout.times.iter().map(|time| time.count(model));
        probe.ends.push((
            layout.state(model),
            values.chain(counters().zip(probe.rolled.iter().copied()).map(total)).collect(),
        ));
        probe.left = probe.cycles;
        probe.ends.iter().all(|end| end.0 == probe.ends[0].0).then_some(())?;
        if let [(_, first), (_, second)] = &probe.ends[..] {
            // Another timer is compared with it as with a mark, so it must not even go round.
            let still = layout.rivals().filter(|&rival| first[rival] == second[rival]);
            probe.pins =
                model.hold(still.filter_map(|it| layout.times[it].variable).chain(layout.pins.iter().copied()));
        }
        let [(_, first), (_, second), (_, third)] = &probe.ends[..] else { return Some(()) };
        let gained = |from: &[u64], to: &[u64]| {
            from.iter().zip(to).map(|(from, to)| to.checked_sub(*from)).collect::<Option<Vec<_>>>()
        };
        let gains = gained(first, second).filter(|gains| gained(second, third).as_ref() == Some(gains))?;
        let (period, slack) = (least_common_multiple(probe.cycles, SWEEP_CYCLES), layout.safe_probes(model, &gains));
        let (gains, slack) =
            (gains.iter().map(|gain| gain * (period / probe.cycles)).collect(), slack.saturating_mul(probe.cycles));
        (self.state, self.patience) = (State::Asleep(Sleep { period, gains, debt: 0, slack }), PATIENCE.0);
        Some(())
    }

    /// Brings the model up to date.
    #[cold]
    fn wake(&mut self) {
        let State::Asleep(Sleep { period, gains, mut debt, .. }) = std::mem::replace(&mut self.state, State::Awake)
        else {
            return;
        };
        let Some(layout) = self.layout.take() else { return };
        let (own, counted) = gains.split_at(layout.times.len());
        let places = layout.banks.iter().flat_map(|bank| bank.counters.iter().map(move |it| (bank, it.1)));
        let totals: Vec<_> = places.zip(counted).filter(|(_, gain)| **gain > 0).collect();
        while debt > 0 {
            // A total on its way through the adder would overwrite what is added to it here.
            let is_in_flight = |&((bank, low), _): &((&layout::Bank, usize), _)| {
                (self.model.peek(bank.phase, 0) + SWEEP_CYCLES - low as u64) % SWEEP_CYCLES <= BANK_STAGES + 1
            };
            if debt < period || totals.iter().any(is_in_flight) {
                self.simulate();
                debt -= 1;
                continue;
            }
            let (periods, model) = (debt / period, &mut self.model);
            for (time, gain) in layout.times.iter().zip(own).filter_map(|(time, gain)| Some((time.variable?, gain))) {
                model.poke(time, 0, model.peek(time, 0).wrapping_add(gain * periods));
            }
            for &((bank, low), gain) in &totals {
                let total = (model.peek(bank.totals, low + 1) << 32 | model.peek(bank.totals, low))
                    .wrapping_add(gain * periods);
                model.poke(bank.totals, low, total);
                model.poke(bank.totals, low + 1, total >> 32);
            }
            model.rouse();
            (debt, self.leapt) = (debt % period, self.leapt + periods * period);
        }
        self.layout = Some(layout);
    }
}
