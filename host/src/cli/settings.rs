//! A flag for each of a port's settings, from the rows of its register tables.

use bbcredit::driver::{FlowControl, PortSettings};
use bbcredit_hdl::registers::{Key, Under, Unit};
use clap::builder::{BoolishValueParser, StringValueParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::{Value, json};

/// The flags of a board's port, or with `PAUSE` those that only an FCoE port has.
pub(super) struct SettingFlags<const PAUSE: bool>(pub PortSettings);

impl<const PAUSE: bool> SettingFlags<PAUSE> {
    fn keys() -> impl Iterator<Item = &'static Key> {
        PortSettings::keys().filter(|key| FlowControl::Credit.has(key.under) != PAUSE)
    }
}

/// The flag for the key or field of this name.
pub(super) fn flag(name: &str) -> String {
    format!("--{}", name.replace('_', "-"))
}

/// Its value is the settings with that one key, read as a scenario's would be.
fn arg(key: &'static Key) -> Arg {
    fn setting<T: Into<Value>>(key: &'static Key) -> impl Fn(T) -> serde_json::Result<PortSettings> + Clone {
        |value| serde_json::from_value(json!({ key.name: value.into() }))
    }
    let (value_name, heading) = match key.unit {
        Unit::Ticks => ("TIME", "Timers"),
        Unit::Cycles => ("TIME", "Link"),
        Unit::Share => ("PERCENT", "Traffic"),
        Unit::Switch => ("on|off", "Switches"),
        Unit::Name => ("WWN", "Link"),
        Unit::Role => ("e|n|np|f|none", "Link"),
        Unit::Bytes => ("BYTES", "Link"),
        _ => ("N", "Link"),
    };
    let arg = Arg::new(key.name).long(&*key.name.replace('_', "-").leak()).value_name(value_name);
    let help = key.help.trim_end_matches('.');
    let arg = if key.under == Under::Pause {
        // The scenario chooses the levels, and leaves the rest at the registers' defaults.
        let usual = json!(PortSettings::read([key], |register| register.default))[key.name].to_string();
        let usual = if key.unit == Unit::Bytes { "to suit the link" } else { usual.trim_matches('"') };
        arg.help(format!("{help} [default: {usual}]")).help_heading("FCoE").group("FlowArgs")
    } else {
        arg.help(help).help_heading(heading)
    };
    match key.unit {
        Unit::Switch => arg.value_parser(BoolishValueParser::new().try_map(setting(key))).hide_possible_values(true),
        Unit::Count | Unit::Bytes => arg.value_parser(value_parser!(u32).try_map(setting(key))),
        _ => arg.value_parser(StringValueParser::new().try_map(setting(key))),
    }
}

impl<const PAUSE: bool> clap::Args for SettingFlags<PAUSE> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::keys().map(arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const PAUSE: bool> clap::FromArgMatches for SettingFlags<PAUSE> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let each = Self::keys().filter_map(|key| matches.get_one::<PortSettings>(key.name));
        Ok(Self(each.fold(PortSettings::default(), |all, one| all.or(one))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| self.0 = new.0.or(&self.0))
    }
}
