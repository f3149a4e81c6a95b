//! Shares a port's wait among its causes, and follows it through switches.
//!
//! At each moment the tightest limit, the credits or the reader's pace, takes all the time that it explains. What is
//! left goes to lost credit if enough was lost, and otherwise to the likeliest of the rest.

use super::{Cause, FULL, Figures, Pace, Reader, Root, STALL_RATE, matters};

/// The part of the time that frames wait for a port, for which it must be busy to be called oversubscribed.
const MOSTLY: f64 = 0.75;
/// How far a cause's cost may be above its estimate.
const SLACK: f64 = 3.0;
/// Frames between checkpoints, where that is not known.
const USUAL_PERIOD: u64 = 16;
/// The credits of a port, likewise: the fewest that switches give.
const USUAL_CREDITS: u64 = 8;

impl Figures {
    pub(super) fn loses_credit(&self) -> bool {
        matters(self.credit.recovered.saturating_add(self.credit.missing), self.frames, STALL_RATE)
    }

    fn times_out(&self) -> bool {
        matters(self.dropped.saturating_add(self.credit.timeouts), self.frames, STALL_RATE)
    }

    /// The time that lost credits are likely to have cost, and the most that they can have.
    fn cost_of_losses(&self) -> (f64, f64) {
        let credit = &self.credit;
        let known = credit.given.zip(credit.window).zip(self.frames).filter(|_| credit.timeouts == 0);
        let Some(((given, window), frames)) = known.filter(|_| self.loses_credit()) else {
            // A few credits of many may be the whole cause of a wait, or none of it.
            let is_few = credit.timeouts == 0
                && credit.missing.saturating_add(credit.recovered) <= credit.given.unwrap_or(USUAL_CREDITS) / 2;
            return if self.loses_credit() { (f64::from(!is_few), 1.0) } else { (0.0, 0.0) };
        };
        let (given, missing, recovered) = (given.max(1) as f64, credit.missing as f64, credit.recovered as f64);
        let slowed = |lost: f64| 1.0 - (window * (1.0 - lost / given)).clamp(0.0, 1.0) / window.min(1.0);
        // A recovered credit was away until the next checkpoint had crossed the fibre.
        let away = recovered * (credit.period.unwrap_or(USUAL_PERIOD) as f64 + given) / frames.max(1) as f64;
        let likely = (self.busy() + self.waited()) * (slowed(missing) + away / given).min(slowed(missing + recovered));
        (likely, likely * given / (given - missing - recovered).max(1.0))
    }
}

pub(super) struct Judge<'a> {
    pub ports: &'a [Figures],
    pub notable: f64,
}

impl Judge<'_> {
    fn is_waiting(&self, it: &Figures) -> bool {
        // Where nothing shows the reader, a time-out is the only sign that it sometimes stops.
        let is_unseen = matches!(self.ports[it.peer].reader, Reader::Unknown) && it.times_out();
        is_unseen || (it.waited() > 0.0 && (it.waited() >= self.notable || it.dropped_share() >= self.notable / 5.0))
    }

    /// The dearest cause of a port's wait and any other that is notable, each with its cost and its trail.
    pub fn waits(&self, port: usize) -> impl Iterator<Item = (Root, f64, Vec<usize>)> {
        let parts = self.is_waiting(&self.ports[port]).then(|| self.shares(port)).into_iter().flatten().enumerate();
        parts.filter(|&(place, (_, cost))| place == 0 || (cost > 0.0 && cost >= self.notable)).map(
            move |(_, (cause, cost))| {
                let mut trail = vec![port];
                (self.root(port, cause, &mut trail), cost, trail)
            },
        )
    }

    /// A port's wait by its causes, dearest first. `SlowDrain` stands for whatever holds its frames at the far end.
    fn shares(&self, port: usize) -> Vec<(Cause, f64)> {
        let it = &self.ports[port];
        let (busy, waited, reader) = (it.busy(), it.waited(), &self.ports[it.peer].reader);
        let steady = |time, rate| vec![Pace { time, rate, ..Pace::default() }];
        let paces = match reader {
            Reader::Unknown => steady(1.0, 1.0),
            Reader::Device { paces, .. } => paces.clone(),
            Reader::Switch(outputs) => {
                let time = busy + outputs.iter().map(|(_, time)| time).sum::<f64>();
                steady(time, if time > busy { busy / time } else { 1.0 })
            }
        };
        // A limit costs time for each frame that passes it, so it costs less where something else lets fewer pass.
        let window = it.credit.window.unwrap_or(1.0).min(1.0);
        let passed = busy / paces.iter().map(|pace| pace.time * pace.rate.min(window)).sum::<f64>().max(f64::EPSILON);
        let cost = |time: f64, rate: f64| if rate > 0.0 { time * (1.0 - rate) * passed } else { time };
        let tightest = |is_reader: bool| {
            let own = paces.iter().filter(|pace| (pace.rate < window) == is_reader);
            own.map(|pace| cost(pace.time, pace.rate.min(window))).sum::<f64>()
        };
        let unasked = it.pause.as_ref().map_or(0.0, |pause| pause.unasked).min(waited);
        let drain = tightest(true).min(waited - unasked);
        let credits = tightest(false).min(waited - unasked - drain);
        let rest = waited - unasked - drain - credits;

        let (likely, most) = it.cost_of_losses();
        let held: f64 = paces.iter().map(|pace| pace.time * (1.0 - pace.rate)).sum();
        let other = match reader {
            _ if it.pause.is_some() => Cause::Thresholds,
            Reader::Unknown if rest <= f64::EPSILON && credits > 0.0 => Cause::TooFewCredits,
            Reader::Unknown if likely > 0.0 && rest <= SLACK * likely => Cause::LostCredits,
            // Then the reader may have been the tightest limit all along.
            Reader::Unknown => {
                let is_slow = |window: f64| window * (busy + waited) > busy * (1.0 + it.credit.tolerance);
                let is_sure = (most == 0.0 || rest > most) && (it.times_out() || it.credit.window.is_some_and(is_slow));
                return vec![(if is_sure { Cause::SlowDrain } else { Cause::Undecided }, waited)];
            }
            _ if rest <= SLACK * most => Cause::LostCredits,
            _ if rest <= 2.0 * held => Cause::SlowDrain,
            _ if it.credit.given <= it.credit.needed || rest <= credits => Cause::TooFewCredits,
            _ if it.credit.false_claims > 0 => Cause::FalseCredit,
            _ if it.loses_credit() => Cause::LostCredits,
            _ => Cause::Undecided,
        };
        let mut shares = vec![(Cause::SlowDrain, drain), (Cause::TooFewCredits, credits), (Cause::LostXon, unasked)];
        match shares.iter_mut().find(|(cause, _)| *cause == other) {
            Some((_, cost)) => *cost += rest,
            None => shares.insert(0, (other, rest)),
        }
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    /// The root of the dearest cause of a port's wait.
    fn follow(&self, port: usize, trail: &mut Vec<usize>) -> Root {
        trail.push(port);
        self.root(port, self.shares(port)[0].0, trail)
    }

    fn root(&self, port: usize, cause: Cause, trail: &mut Vec<usize>) -> Root {
        let (it, input) = (&self.ports[port], self.ports[port].peer);
        let (output, time) = match (it.ring, cause, &self.ports[input].reader) {
            (Some(first), ..) => return (Cause::Deadlock, first),
            (_, Cause::SlowDrain, Reader::Switch(_)) => self.ports[input].worst_output().unwrap_or((port, 0.0)),
            (_, Cause::SlowDrain, Reader::Device { stopped: true, .. }) => return (Cause::Stopped, input),
            (_, Cause::SlowDrain, _) => return (cause, input),
            _ => return (cause, port),
        };
        let (next, time) = (&self.ports[output], time.min(1.0));
        // An output that is offered more than it can carry holds frames up while it sends, too.
        let is_swamped = next.load.unwrap_or(0.0) - 1.0 > next.waited() && next.busy() >= MOSTLY;
        if next.down >= time / 2.0 {
            self.outage(output, trail)
        } else if self.is_waiting(next) && !is_swamped && !trail.contains(&output) {
            self.follow(output, trail)
        } else if next.busy() < MOSTLY * time {
            (Cause::Undecided, output)
        } else if next.load.is_some_and(|load| load <= 1.0) && next.busy() < FULL - self.notable {
            (Cause::Bursts, port)
        } else {
            (Cause::Oversubscribed, output)
        }
    }

    /// A link that is offered more than it can carry, while the buffers before it still hide that from `port`.
    pub fn swamped_behind(&self, port: usize) -> Option<usize> {
        let (output, time) = self.ports[self.ports[port].peer].worst_output()?;
        let (next, is_hidden) = (&self.ports[output], !self.is_waiting(&self.ports[port]));
        let is_swamped = next.load > Some(1.0 + self.notable) && !self.is_waiting(next) && next.down == 0.0;
        (is_hidden && is_swamped && time > self.notable).then_some(output)
    }

    /// Why a port's link was down.
    pub fn outage(&self, port: usize, trail: &mut Vec<usize>) -> Root {
        let ends = [port.min(self.ports[port].peer), port.max(self.ports[port].peer)];
        let end = |test: fn(&Figures) -> bool| ends.into_iter().find(|&end| test(&self.ports[end]));
        let timed_out = end(|it| it.credit.timeouts > 0 && it.credit.timeouts >= it.interruptions / 2);
        if let Some(end) = end(|it| it.credit.false_claims > 0) {
            (Cause::FalseCredit, end)
        } else if let Some(end) = timed_out.filter(|end| !trail.contains(end)) {
            self.follow(end, trail)
        } else {
            end(Figures::has_stopped).map_or((Cause::LinkDown, ends[0]), |end| (Cause::Stopped, end))
        }
    }
}
