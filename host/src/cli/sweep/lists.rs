//! The link's flags as `sim` has them, each taking several values.

use bbcredit::driver::{Fault, FaultKind, FlowControl, PortId, Trigger};
use bbcredit::measure::Values;
use bbcredit::scenario::{PortChoice, Scenario};
use bbcredit::units::Percent;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::report::WORDS;
use crate::cli::Failure;
use crate::cli::link::LinkArgs;
use crate::cli::settings::flag;

const LOSS_RATE: &str = "loss_rate";

/// What a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Flag,
    Key,
    Parameter,
}

#[derive(Clone)]
pub(super) struct Given {
    pub target: Target,
    pub name: String,
    pub values: Values,
}

impl Given {
    pub fn parse(target: Target, name: &str, text: &str) -> Result<Self, Failure> {
        let shown = if target == Target::Flag { flag(name) } else { name.into() };
        let is_toml = target == Target::Key && text.trim_start().starts_with(['[', '{', '"', '\'']);
        let values = if is_toml { Values::of_toml(text) } else { Values::parse(name, text) };
        let values = values.map_err(|problem| Failure::new(format!("{shown} {text}: {problem}")))?;
        if values.each.is_empty() || values.each.iter().any(String::is_empty) {
            return Err(Failure::new(format!("{shown} has an empty value")));
        }
        Ok(Self { target, name: name.into(), values })
    }
}

pub(super) struct LinkLists {
    /// Reads the flags of one run.
    command: Command,
    /// The flags that were given a list, and the words of those that take none.
    lists: Vec<(String, String)>,
    words: Vec<String>,
}

fn command() -> Command {
    let loss = Arg::new(LOSS_RATE).long("loss-rate").value_name("RATE").value_parser(chance).help_heading("Faults");
    let loss = loss.help("The chance that an R_RDY is lost, or under pause an XOFF or XON [default: 0]");
    LinkArgs::augment_args(Command::new("sweep").no_binary_name(true)).arg(loss)
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate)).ok_or("it is not a chance from 0 to 1, like 1e-3")
}

/// Which other flags mean anything depends on `--flow`, so that has one value.
fn takes_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Set) && arg.get_id() != "flow"
}

impl Args for LinkLists {
    fn augment_args(sweep: Command) -> Command {
        let link = command();
        let listed = |arg: &Arg| match arg.clone().conflicts_with("file") {
            arg if takes_list(&arg) => arg.value_parser(value_parser!(String)).value_name("VALUES"),
            arg => arg,
        };
        sweep.groups(link.get_groups().cloned()).args(link.get_arguments().map(listed))
    }

    fn augment_args_for_update(sweep: Command) -> Command {
        Self::augment_args(sweep)
    }
}

impl FromArgMatches for LinkLists {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (command, mut lists, mut words) = (command(), Vec::new(), Vec::new());
        for (arg, name) in command.get_arguments().map(|arg| (arg, arg.get_id().as_str())) {
            let is_given = matches.value_source(name) == Some(ValueSource::CommandLine);
            for text in matches.get_raw(name).filter(|_| is_given).into_iter().flatten().map(|it| it.to_string_lossy())
            {
                match arg.get_action() {
                    _ if takes_list(arg) => lists.push((name.to_owned(), text.into_owned())),
                    ArgAction::SetTrue => words.push(flag(name)),
                    _ => words.push(format!("{}={text}", flag(name))),
                }
            }
        }
        lists.sort_by_key(|(name, _)| WORDS.iter().position(|it| it.name == name));
        Ok(Self { command, lists, words })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl LinkLists {
    pub fn given(&self) -> Result<Vec<Given>, Failure> {
        self.lists.iter().map(|(name, text)| Given::parse(Target::Flag, name, text)).collect()
    }

    /// The link that `sim` would run with these values.
    pub fn scenario<'a>(&self, values: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Scenario, Failure> {
        let words = values.map(|(name, value)| format!("{}={value}", flag(name))).chain(self.words.iter().cloned());
        let first_line = |error: clap::Error| {
            Failure::new(error.to_string().trim_start_matches("error: ").lines().next().unwrap_or_default().to_owned())
        };
        let matches = self.command.clone().try_get_matches_from(words).map_err(first_line)?;
        let mut link = LinkArgs::from_arg_matches(&matches).map_err(first_line)?.stated();
        let mut lost = &[FaultKind::RrdyLost][..];
        if link.link.flow == FlowControl::Pause {
            // A receiver that keeps up never pauses.
            let receiver = link.ports.entry(PortChoice::One(link.first_sender().1)).or_default();
            receiver.drain = receiver.drain.or(Percent::from_ppm(500_000));
            lost = &[FaultKind::XoffLost, FaultKind::XonLost];
        }
        if let Some(&rate) = matches.get_one::<f64>(LOSS_RATE).filter(|&&rate| rate > 0.0) {
            let faults = lost.iter().map(|&kind| Fault::new(kind, Trigger::Rate(rate)));
            link.traffic.entry(PortId::A).or_default().faults.extend(faults);
        }
        Ok(link)
    }
}
