use std::{fmt, str::FromStr};

use bbcredit_hdl::registers::node;

use super::traffic::mix;
use super::{Code, DriverError, FaultKind, Port};

/// The most occurrences that one fault's text may list.
const MAX_LISTED: usize = 65_536;

/// Text that is not a fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a fault: {problem}; write it like rrdy-lost@5,6,21 or sof-lost@rate=1e-3")]
pub struct FaultError {
    text: String,
    problem: String,
}

/// Which occurrences a fault strikes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Trigger {
    /// Those with these numbers, counted from 1. Written `5,6,21` or `1-16`.
    At(Vec<u32>),
    /// Each one, with this chance. Written `rate=1e-3`.
    Rate(f64),
    /// This many of the next ones. Written `next=3`.
    Next(u16),
}

/// Damage for a port's injector to do, written `KIND@TRIGGER`.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct Fault {
    /// What happens.
    pub kind: FaultKind,
    /// When.
    pub trigger: Trigger,
}

impl Fault {
    /// A fault from its parts.
    pub fn new(kind: FaultKind, trigger: Trigger) -> Self {
        Self { kind, trigger }
    }
}

/// Which end's injector makes a fault of this kind in the credit loop of the traffic from `sender` to `receiver`.
pub fn injector<T>(kind: FaultKind, sender: T, receiver: T) -> T {
    use FaultKind::{BbScrLost, RrdyExtra, RrdyLost, XoffLost, XonLost};
    if matches!(kind, RrdyLost | RrdyExtra | BbScrLost | XoffLost | XonLost) { receiver } else { sender }
}

fn parse_trigger(text: &str) -> Result<Trigger, String> {
    match text.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
        Some(("rate", rate)) => {
            let rate = rate.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
            rate.map(Trigger::Rate).ok_or("the rate must be a number from 0 to 1".into())
        }
        Some(("next", count)) => {
            let count = count.parse().ok().filter(|&count| count > 0);
            count.map(Trigger::Next).ok_or("the count must be 1 to 65535".into())
        }
        Some(_) => Err("only rate= and next= may follow the @".into()),
        None => {
            let number = |text: &str| {
                let number = text.trim().parse::<u32>().ok().filter(|&number| number > 0);
                number.ok_or(format!("occurrences are whole numbers from 1 to {}", u32::MAX))
            };
            let mut numbers = Vec::new();
            for item in text.split(',') {
                let (first, last) = item.split_once('-').unwrap_or((item, item));
                let range = number(first)?..=number(last)?;
                if range.is_empty() {
                    return Err("a range must rise".into());
                }
                numbers.extend(range.take(MAX_LISTED + 1));
                if numbers.len() > MAX_LISTED {
                    return Err(format!("it lists more than {MAX_LISTED} occurrences"));
                }
            }
            Ok(Trigger::At(numbers))
        }
    }
}

impl FromStr for Fault {
    type Err = FaultError;

    fn from_str(text: &str) -> Result<Self, FaultError> {
        let error = |problem: String| FaultError { text: text.chars().take(60).collect(), problem };
        let lower = text.to_ascii_lowercase();
        let (kind, trigger) = lower.split_once('@').ok_or_else(|| error("it has no @".into()))?;
        let Some(&(kind, ..)) = FaultKind::ALL.iter().find(|row| row.1 == kind.trim().replace('_', "-")) else {
            let kinds: Vec<_> = FaultKind::ALL.iter().map(|row| row.1).collect();
            return Err(error(format!("the kinds are {}", kinds.join(", "))));
        };
        Ok(Self { kind, trigger: parse_trigger(trigger).map_err(error)? })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@", self.kind.name())?;
        match &self.trigger {
            Trigger::Rate(rate) => write!(f, "rate={rate:e}"),
            Trigger::Next(count) => write!(f, "next={count}"),
            Trigger::At(numbers) => {
                let runs = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
                    [first, _, .., last] => format!("{first}-{last}"),
                    _ => run.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
                });
                f.write_str(&runs.collect::<Vec<_>>().join(","))
            }
        }
    }
}

stored_as_text!(Fault);

/// Every fault of one kind, as the injector takes them.
struct Merged {
    kind: FaultKind,
    listed: Vec<u32>,
    /// The chance that a word passes, if any fault has a rate.
    spared: Option<f64>,
    next: u16,
}

impl Port<'_> {
    /// Cancels every fault, and counts occurrences from 1 again.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn clear_faults(&mut self) -> Result<(), DriverError> {
        self.write(node::FAULT_CLEAR, 0)
    }

    /// Checks that the injector can hold `faults`, and changes nothing.
    ///
    /// # Errors
    /// If too many occurrences are listed.
    pub fn check_faults(&self, faults: &[Fault]) -> Result<(), DriverError> {
        self.merge(faults).map(drop)
    }

    /// Arms `faults` on the words that this port sends. Listed occurrences count from the last
    /// [`clear_faults`](Self::clear_faults).
    ///
    /// # Errors
    /// If too many occurrences are listed, or the bus fails.
    pub fn inject(&mut self, faults: &[Fault], seed: u64) -> Result<(), DriverError> {
        for Merged { kind, listed, spared, next } in self.merge(faults)? {
            self.write(node::FAULT_KIND, kind.code())?;
            listed.into_iter().try_for_each(|number| self.write(node::FAULT_SCHEDULE, number))?;
            if spared == Some(1.0) {
                self.write(node::FAULT_RATE, 0)?;
            } else if let Some(spared) = spared {
                let stream = 0x100 * (1 + self.info.id.index() as u64) + u64::from(kind.code());
                self.write(node::FAULT_SEED, mix(seed, stream))?;
                self.write(node::FAULT_RATE, ((1.0 - spared) * f64::from(u32::MAX)).round().max(1.0) as u32)?;
            }
            if next > 0 {
                self.write(node::FAULT_BURST, next.into())?;
            }
        }
        Ok(())
    }

    /// How often `kind` has struck since the last [`clear_faults`](Self::clear_faults).
    ///
    /// # Errors
    /// If the bus fails.
    pub fn fault_strikes(&mut self, kind: FaultKind) -> Result<u32, DriverError> {
        self.write(node::FAULT_KIND, kind.code())?;
        self.read(node::FAULT_STRIKES)
    }

    /// What is armed of `kind`: its rate and what is left of its burst, and how many listed occurrences are to come.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn armed(&mut self, kind: FaultKind) -> Result<(Vec<Fault>, u32), DriverError> {
        self.write(node::FAULT_KIND, kind.code())?;
        let block = self.read_block(node::FAULT_ARMED_RATE.offset, node::FAULT_ARMED_LISTED.offset)?;
        let (rate, burst) = (block.get(node::FAULT_ARMED_RATE), block.get(node::FAULT_ARMED_BURST));
        // The roundest chance that the register's value stands for.
        let exact = f64::from(rate) / f64::from(u32::MAX);
        let mut rounded = (0..12).filter_map(|digits| format!("{exact:.digits$e}").parse::<f64>().ok());
        let chance = rounded.find(|it| ((it - exact) * f64::from(u32::MAX)).abs() <= 0.501).unwrap_or(exact);
        let triggers =
            [(rate > 0).then_some(Trigger::Rate(chance)), (burst > 0).then_some(Trigger::Next(burst as u16))];
        Ok((
            triggers.into_iter().flatten().map(|it| Fault::new(kind, it)).collect(),
            block.get(node::FAULT_ARMED_LISTED),
        ))
    }

    fn merge(&self, faults: &[Fault]) -> Result<Vec<Merged>, DriverError> {
        self.info.flow().check_faults(faults)?;
        let mut all = Vec::new();
        for &(kind, name, _) in FaultKind::ALL.iter().filter(|row| faults.iter().any(|fault| fault.kind == row.0)) {
            let mut merged = Merged { kind, listed: Vec::new(), spared: None, next: 0 };
            for fault in faults.iter().filter(|fault| fault.kind == kind) {
                match &fault.trigger {
                    Trigger::At(numbers) => merged.listed.extend(numbers),
                    Trigger::Rate(rate) => *merged.spared.get_or_insert(1.0) *= 1.0 - rate,
                    Trigger::Next(count) => merged.next = merged.next.max(*count),
                }
            }
            merged.listed.sort_unstable();
            merged.listed.dedup();
            let (count, depth) = (merged.listed.len(), self.info.fault_schedule_depth);
            if count > depth as usize {
                return Err(DriverError::TooManyFaults { kind: name, count, depth });
            }
            all.push(merged);
        }
        Ok(all)
    }
}
