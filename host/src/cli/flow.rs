//! `--flow`, and the flags that belong to one kind of flow control.

use bbcredit::driver::{FlowControl, PortSettings};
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

/// Refuses a flag of the other kind of flow control, in any command that has `--flow`.
pub(super) fn check(matches: &clap::ArgMatches) -> Result<(), Failure> {
    let Some((command @ ("sim" | "run" | "sweep" | "size"), matches)) = matches.subcommand() else { return Ok(()) };
    let is_given = |name: &&str| {
        matches.ids().any(|id| id == name) && matches.value_source(name) == Some(ValueSource::CommandLine)
    };
    let (flow, help) = match (matches.get_one::<FlowControl>("flow"), is_given(&"fcoe")) {
        (Some(FlowControl::Credit), true) => return Err(Failure::new("--fcoe is --flow pause").help("give only one")),
        (Some(FlowControl::Pause), _) | (_, true) => (FlowControl::Pause, "leave it out"),
        // Each scenario says which it is.
        (None, _) if command == "run" => return Ok(()),
        _ if command == "sweep" && is_given(&"drain") => {
            return Err(Failure::new("--drain means nothing under credit").help("add --flow pause"));
        }
        _ => (FlowControl::Credit, "add --flow pause"),
    };
    let settings = PortSettings::keys().filter(|key| !flow.has(key.under)).map(|key| key.name);
    let others = OF_CREDIT.iter().copied().filter(|_| flow == FlowControl::Pause);
    let refuse = |name| Err(Failure::new(format!("{} means nothing under {}", flag(name), flow.name())).help(help));
    settings.chain(others).find(is_given).map_or(Ok(()), refuse)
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

    /// These flags again, each after a space.
    pub(super) fn flags(&self) -> String {
        let mut given = serde_json::json!(self.settings.0);
        self.flow.inspect(|flow| given["flow"] = flow.name().into());
        let each = given.as_object().into_iter().flatten();
        each.map(|(name, value)| format!(" {} {}", flag(name), value.to_string().trim_matches('"'))).collect()
    }
}

/// `error`, which concerns settings that came from flags, with the flags' names.
#[cfg(feature = "sim")]
pub(super) fn in_flags(error: impl ToString) -> Failure {
    let text = PAUSE_KEYS.iter().fold(error.to_string(), |text, key| text.replace(key.name, &flag(key.name)));
    Failure::new(text.trim_start_matches("port a: ").trim_start_matches("port b: ").to_owned())
}
