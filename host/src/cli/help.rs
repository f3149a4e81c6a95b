//! How `--help` is laid out: the commands by job, and the flags that `-h` shows.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;

const GROUPS: [(&str, &str); 6] = [
    ("Simulate a link", "sim sweep run"),
    ("Build and check credit logic", "generate check judge"),
    ("Test with a board", "bitstream serve devices qualify show watch"),
    ("Change a running board", "set inject clear trace"),
    ("Plan and diagnose real links", "size pool diagnose"),
    ("Set up your shell", "completions man"),
];

const START: &str = "\
Start with:
  bbcredit sim --distance 50km --credits 64
`bbcredit COMMAND -h` shows a command's common flags, and `--help` all of them.";

/// The flags of `-h`, for the commands that have more than a screen holds.
const COMMON: [(&str, &str); 6] = [
    ("sim", "speed distance credits bb-sc-n frame-bytes frames duration load duplex drain fault ber wave plot rtl top"),
    ("sweep", "speed distance credits bb-sc-n frame-bytes drain loss-rate vary csv plot rtl top"),
    ("run", "device junit seeds shard wave-dir fail-on-skip bless verbose plot rtl top"),
    ("check", "rtl file-list top port handshake max-credits max-latency waive prove junit coverage"),
    ("size", "speed distance frame-bytes credits margin measure fcoe rtl top"),
    ("set", "device port credits bb-sc-n mode traffic frame-bytes drain return-delay distance restart"),
];
const RTL_HEADING: &str = "Your own RTL";

/// The command line, with its help laid out.
pub(super) fn command() -> Command {
    let tool = Cli::command();
    let (heading, name) = (tool.get_styles().get_header(), tool.get_styles().get_literal());
    let mut list = String::new();
    for (job, names) in GROUPS {
        let _ = writeln!(list, "{heading}{job}:{heading:#}");
        for it in names.split(' ').filter_map(|name| tool.find_subcommand(name)) {
            let _ = writeln!(list, "  {name}{:<11}{name:#}  {}", it.get_name(), it.get_about().unwrap_or_default());
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{START}\n\n{list}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    tool.help_template(template).mut_subcommands(shorten)
}

fn shorten(command: Command) -> Command {
    let common = COMMON.iter().find(|row| row.0 == command.get_name()).map(|row| row.1);
    command.mut_args(|arg| {
        let is_listed = |list: &str| arg.get_long().is_none_or(|long| list.split(' ').any(|it| it == long));
        let is_common = common.map_or(arg.get_help_heading() != Some(RTL_HEADING) || is_listed("rtl top"), is_listed);
        arg.hide_short_help(!is_common)
    })
}

#[test]
#[cfg(feature = "sim")]
fn every_command_has_a_job_and_every_common_flag_exists() {
    let tool = command();
    for it in tool.get_subcommands() {
        assert_eq!(
            GROUPS.iter().flat_map(|row| row.1.split(' ')).filter(|name| *name == it.get_name()).count(),
            1,
            "{it}"
        );
    }
    for (name, flags) in COMMON {
        let known: Vec<_> =
            tool.find_subcommand(name).unwrap().get_arguments().filter_map(|it| it.get_long()).collect();
        flags.split(' ').for_each(|flag| assert!(known.contains(&flag), "{name} --{flag}"));
    }
}
