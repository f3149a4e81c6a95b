//! `--flow`, and the flags that belong to one kind of flow control.

use bbcredit::driver::{DriverError, FlowControl, PortSettings};
use bbcredit_hdl::registers::Under;
#[cfg(feature = "sim")]
use bbcredit_hdl::registers::pause::PAUSE_KEYS;
use clap::parser::ValueSource;

use super::Failure;
use super::settings::{SettingFlags, flag};

/// Those that mean nothing under pause and are no setting of a port, by the name of their field.
const OF_CREDIT: &[&str] = &[
    "credits_a",
    "credits_b",
    "login",
    "ber",
    "ppm",
    "scrambling",
    "buffers",
    "no_reset_on",
    "true_timers",
    "diagram",
    "rtl",
    "file_list",
    "device",
    "brocade_mode",
    "configured_distance",
    "brocade_qos",
    "brocade_pool",
];

/// The flow control that a command's flags choose, if they choose just one.
fn chosen(command: &str, matches: &clap::ArgMatches) -> Result<Option<FlowControl>, Failure> {
    let stated = || matches.get_one::<FlowControl>("flow").copied();
    Ok(match command {
        "size" if matches.get_flag("fcoe") && stated() == Some(FlowControl::Credit) => {
            return Err(Failure::new("--fcoe is --flow pause").help("give only one"));
        }
        "size" if matches.get_flag("fcoe") => Some(FlowControl::Pause),
        "sweep" if matches.contains_id("file") => None,
        "sim" | "size" | "sweep" => Some(stated().unwrap_or_default()),
        // Otherwise each scenario says which it is.
        "run" => stated(),
        "generate" => {
            let flow = |block| if block == "pause" { FlowControl::Pause } else { FlowControl::Credit };
            let flows: Vec<_> = matches.get_raw("block").into_iter().flatten().map(flow).collect();
            flows.first().copied().filter(|first| flows.iter().all(|flow| flow == first))
        }
        _ => None,
    })
}

/// Refuses a flag of the other kind of flow control.
pub(super) fn check(matches: &clap::ArgMatches) -> Result<(), Failure> {
    let Some((command, matches)) = matches.subcommand() else { return Ok(()) };
    let Some(flow) = chosen(command, matches)? else { return Ok(()) };
    let is_given = |(name, _): &(&str, Under)| {
        matches.ids().any(|id| id == name) && matches.value_source(name) == Some(ValueSource::CommandLine)
    };
    let settings = PortSettings::keys().map(|key| (key.name, key.under));
    let others = OF_CREDIT.iter().map(|&name| (name, Under::Credit));
    settings.chain(others).filter(is_given).try_for_each(|(name, under)| {
        let help = match flow {
            FlowControl::Pause => "leave it out",
            _ if command == "generate" => "add --block pause",
            _ => "add --flow pause",
        };
        let in_flag = |error: DriverError| Failure::new(error.to_string().replace(&format!("`{name}`"), &flag(name)));
        flow.admit([(name, under)]).map_err(|error| in_flag(error).help(help))
    })
}

#[derive(clap::Args)]
#[command(next_help_heading = "FCoE")]
pub(super) struct FlowArgs {
    /// With pause, the link is FCoE at 10, 25 or 40G [default: credit, or a scenario's own]
    #[arg(long, value_name = "KIND", ignore_case = true, group = "FlowArgs")]
    pub flow: Option<FlowControl>,
    #[command(flatten)]
    settings: SettingFlags<true>,
}

impl FlowArgs {
    pub(super) fn settings(&self) -> PortSettings {
        self.settings.0.clone()
    }
}

/// `error`, which concerns settings that came from flags, with the flags' names.
#[cfg(feature = "sim")]
pub(super) fn in_flags(error: impl ToString) -> Failure {
    let text = PAUSE_KEYS.iter().fold(error.to_string(), |text, key| text.replace(key.name, &flag(key.name)));
    Failure::new(text.trim_start_matches("port a: ").trim_start_matches("port b: ").to_owned())
}
