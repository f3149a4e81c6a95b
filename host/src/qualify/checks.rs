//! Holding the findings against the limits.

use super::report::{Check, Direction, ErrorTest, Peer, Spread};
use super::{FarEnd, Report, Verdict};
use crate::text::counted;

const NOT_TESTED: &str = "not tested";

impl Check {
    fn new(name: &'static str, passed: bool, limit: impl ToString, finding: String) -> Self {
        Self { name, direction: None, passed, judged: true, limit: Some(limit.to_string()), finding }
    }

    fn unjudged(name: &'static str, finding: impl Into<String>) -> Self {
        Self { name, direction: None, passed: true, judged: false, limit: None, finding: finding.into() }
    }

    /// Judged only if there is a `limit`.
    fn against<L: Copy>(
        name: &'static str,
        limit: Option<L>,
        judge: impl Fn(L) -> (bool, String),
        finding: String,
    ) -> Self {
        match limit.map(judge) {
            Some((passed, limit)) => Self::new(name, passed, limit, finding),
            None => Self::unjudged(name, finding),
        }
    }

    pub(super) fn of_ending(verdict: Verdict, why: String) -> Self {
        match verdict {
            Verdict::Fail => Self::new("completed", false, "every test", why),
            _ => Self::unjudged("completed", why),
        }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { min, mean, max, .. } = self;
        write!(f, "{mean:.2} us")?;
        if max - min < 0.005 { Ok(()) } else { write!(f, " ({min:.2} to {max:.2})") }
    }
}

fn checkpoints(peer: &Peer) -> Check {
    let said = |(name, sends): (_, Option<bool>)| Some(format!("it sends {}{name}", if sends? { "" } else { "no " }));
    let sends = [peer.sends_bb_scr, peer.sends_bb_scs];
    let finding: Vec<_> = ["BB_SCr", "BB_SCs"].into_iter().zip(sends).filter_map(said).collect();
    match sends {
        _ if peer.bb_sc_n_in_force == 0 => Check::unjudged("checkpoints", "its login leaves BB_SC off"),
        [None, None] => Check::unjudged("checkpoints", NOT_TESTED),
        _ => Check::new("checkpoints", !sends.contains(&Some(false)), "as agreed", finding.join("; ")),
    }
}

impl Report {
    pub(super) fn judge(&self, clock_error: Option<String>) -> Vec<Check> {
        let right = format!("the word clock runs at {} MHz", f64::from(self.clocks.tx_clock_khz) / 1e3);
        let mut checks = vec![Check::new("clocks", clock_error.is_none(), "0.1%", clock_error.unwrap_or(right))];
        let each = |check: fn(&Self, &Direction) -> Check| {
            let named = |way: &Direction| (self.far_end == FarEnd::Span).then(|| format!("{} to {}", way.from, way.to));
            self.directions.iter().map(move |way| Check { direction: named(way), ..check(self, way) })
        };
        checks.extend([Self::light, Self::distance, Self::credits].into_iter().flat_map(each));
        checks.extend(self.peer.iter().map(checkpoints));
        checks.extend(each(Self::recovery));
        if self.peer.is_some_and(|peer| peer.bb_sc_n_in_force > 0 && peer.sends_bb_scs.is_none()) {
            checks.extend(["BB_SCs", "lost R_RDYs"].map(|name| Check::unjudged(name, "it sent us no frames")));
        }
        checks.push(self.outages());
        checks.extend([Self::errors, Self::error_rate].into_iter().flat_map(each));
        checks
    }

    fn light(&self, way: &Direction) -> Check {
        let (least, alarms) = (self.options.min_rx_power_dbm, way.sfp.as_ref().and_then(|sfp| sfp.alarms));
        let Some(seen) = way.levels else {
            let why = match &way.sfp {
                _ if self.far_end == FarEnd::Emulated => "an emulated fibre has none".into(),
                Some(sfp) => {
                    format!("the SFP gives no levels{}", sfp.problem.map_or(String::new(), |it| format!(": {it}")))
                }
                None => "the SFP does not answer, or its I2C is not wired".into(),
            };
            return Check::against("light", least, |least| (false, format!("{least} dBm")), why);
        };
        let mut beyond = Vec::new();
        if let Some(alarms) = alarms {
            for (at, (name, lowest, unit)) in seen.low.named().into_iter().enumerate() {
                let [highest, low, high] = [seen.high, alarms.low, alarms.high].map(|levels| levels.named()[at].1);
                // A module need not have every alarm.
                for (level, alarm) in
                    [(lowest < low).then_some((lowest, low)), (highest > high).then_some((highest, high))]
                        .into_iter()
                        .flatten()
                        .filter(|_| low < high)
                {
                    beyond.push(format!(
                        "; in {}'s SFP {name} reached {level:.1} {unit}, and its alarm is at {alarm:.1}",
                        way.to
                    ));
                }
            }
        }
        let lowest = seen.low.rx_power_dbm;
        let limit = alarms.map(|it| it.low.rx_power_dbm).into_iter().chain(least).reduce(f64::max);
        let whose = if limit == least { "" } else { ", the SFP's" };
        let finding = format!("{lowest:.1} dBm received at the lowest{}", beyond.concat());
        Check::against(
            "light",
            limit,
            |limit| (lowest >= limit && beyond.is_empty(), format!("{limit:.1} dBm{whose}")),
            finding,
        )
    }

    fn distance(&self, way: &Direction) -> Check {
        let Some(distance) = way.distance else { return Check::unjudged("distance", NOT_TESTED) };
        let finding = match (way.round_trip_us, self.peer.and_then(|peer| peer.credit_return_us)) {
            (Some(trip), _) => format!("{} km; round trip {trip}", distance.km()),
            (_, time) => format!(
                "at most {} km; a credit returns in {}",
                distance.km(),
                time.map_or(String::new(), |it| it.to_string())
            ),
        };
        Check::against("distance", self.options.max_distance, |most| (distance <= most, most.to_string()), finding)
    }

    fn credits(&self, way: &Direction) -> Check {
        let Some(largest) = way.frames.iter().max_by_key(|curve| curve.bytes) else {
            return Check::unjudged("credits", NOT_TESTED);
        };
        let (here, bytes) = (largest.credits_needed, largest.bytes);
        let mut finding = format!("{here} fill the link with {bytes}-byte frames");
        // A span is measured one way. An R_RDY may also wait for one frame that goes the other.
        let both_ways = here + u32::from(self.far_end == FarEnd::Span);
        finding.extend((both_ways > here).then(|| format!(" one way, {both_ways} both ways")));
        finding.extend(self.for_speed.iter().map(|it| format!(", and {} at {}", it.credits_needed, it.speed)));
        finding.extend(self.peer.iter().map(|peer| format!("; it offers {}", peer.credits)));
        let needed = self.for_speed.as_ref().map_or(both_ways.into(), |it| it.credits_needed);
        Check::against(
            "credits",
            self.options.max_credits,
            |most| (needed <= u64::from(most), most.to_string()),
            finding,
        )
    }

    fn recovery(&self, way: &Direction) -> Check {
        let (good, all) = (way.recovery.iter().filter(|test| test.passed).count(), way.recovery.len());
        let finding = format!("all credit came back in {good} of {}", counted(all as u64, "test"));
        match self.peer {
            Some(peer) if peer.bb_sc_n_in_force == 0 => {
                return Check::unjudged("recovery", "its login leaves BB_SC off");
            }
            _ if all == 0 => return Check::unjudged("recovery", NOT_TESTED),
            _ => {}
        }
        Check::new("recovery", good == all, "all", finding)
    }

    fn outages(&self) -> Check {
        let outages: Vec<_> = self.outages.iter().filter(|outage| outage.counts).collect();
        let finding = match &outages[..] {
            [] if self.errors.is_none() => return Check::unjudged("outages", "the link was never up"),
            [] => "none".into(),
            [first, ..] => format!("{}; first {}, while {}", outages.len(), first.cause, first.phase),
        };
        Check::new("outages", outages.is_empty(), 0, finding)
    }

    fn errors(&self, way: &Direction) -> Check {
        let ErrorTest { bits, count, kinds, .. } = &way.errors;
        if *bits == 0 && *count == 0 {
            return Check::unjudged("errors", NOT_TESTED);
        }
        let kinds: String =
            kinds.iter().map(|(kind, count)| format!("; {}: {count}", kind.replace('_', " "))).collect();
        let finding = format!("{} in {:.2e} bits{kinds}", counted(*count, "error"), *bits as f64);
        Check::against("errors", self.options.max_errors, |most| (*count <= most, most.to_string()), finding)
    }

    fn error_rate(&self, way: &Direction) -> Check {
        let ErrorTest { bits, count, rate_below, .. } = way.errors;
        if bits == 0 {
            return Check::unjudged("error rate", NOT_TESTED);
        }
        // A test that was cut short has not had the time to show a low rate, but it may have found a high one.
        let is_settled = |&most: &f64| self.complete || rate_below <= most || count as f64 / bits as f64 > most;
        let finding = format!("below {rate_below:.1e} at 95% confidence");
        Check::against(
            "error rate",
            self.options.max_ber.filter(is_settled),
            |most| (rate_below <= most, format!("{most:e}")),
            finding,
        )
    }
}
