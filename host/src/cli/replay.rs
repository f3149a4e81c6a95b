//! The user's own flags, for a command that does one of their runs again.

use clap::CommandFactory;
use clap::parser::ValueSource;

use super::Cli;
use super::cure::quoted;

/// Those that choose the runs, or say what to show or keep of them.
const NOT_OF_THE_RUN: &[&str] =
    &["seed", "seeds", "shard", "jobs", "device", "json", "junit", "verbose", "bless", "fail-on-skip", "ports", "plot"];

/// The flags that this command was given and that bear on a run, as they were typed, each after a space.
pub(super) fn kept_flags() -> String {
    let mut program = Cli::command();
    let matches = program.get_matches_mut();
    let Some((name, matches)) = matches.subcommand() else { return String::new() };
    let mut given = Vec::new();
    for argument in program.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments) {
        let id = argument.get_id().as_str();
        let is_kept = |flag: &&str| !NOT_OF_THE_RUN.contains(flag) && !flag.starts_with("wave");
        let Some(flag) = argument.get_long().filter(is_kept) else { continue };
        if matches.ids().any(|it| it == id) && matches.value_source(id) == Some(ValueSource::CommandLine) {
            let word = |value: &std::ffi::OsStr| match value.to_string_lossy() {
                _ if !argument.get_action().takes_values() => format!(" --{flag}"),
                value if value.starts_with('-') => format!(" --{flag}={}", quoted(&value)),
                value => format!(" --{flag} {}", quoted(&value)),
            };
            given.push((matches.index_of(id), matches.get_raw(id).into_iter().flatten().map(word).collect::<String>()));
        }
    }
    given.sort();
    given.into_iter().map(|(_, words)| words).collect()
}
