//! `--flow`, and the flags that belong to one kind of flow control.

use bbcredit::driver::{FlowControl, PortSettings};
use bbcredit::units::TimeSpan;
use clap::parser::ValueSource;

use super::Failure;

/// Those that mean nothing under pause, by the name of their field.
const OF_CREDIT: &[&str] = &[
    "credits",
    "credits_a",
    "credits_b",
    "bb_sc_n",
    "login",
    "cut_through",
    "ber",
    "ppm",
    "scrambling",
    "buffers",
    "fill_arbff",
    "credit_loss_timeout",
    "congestion_drop_timeout",
    "no_credit_drop_timeout",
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
const OF_PAUSE: &[&str] = &["buffer_bytes", "pause_threshold", "resume_threshold", "pause_quanta", "pause_timeout"];

/// Refuses a flag of the other kind of flow control, in any command that has `--flow`.
pub(super) fn check(matches: &clap::ArgMatches) -> Result<(), Failure> {
    let Some((command @ ("sim" | "run" | "sweep" | "size"), matches)) = matches.subcommand() else { return Ok(()) };
    let flow = matches.get_one::<FlowControl>("flow");
    let is_given = |name: &&&str| {
        matches.ids().any(|id| id == **name) && matches.value_source(name) == Some(ValueSource::CommandLine)
    };
    let (foreign, problem, help) = match (flow, command) {
        _ if is_given(&&"fcoe") && flow == Some(&FlowControl::Credit) => {
            (&["fcoe"][..], "is --flow pause", "give only one")
        }
        _ if is_given(&&"fcoe") => (OF_CREDIT, "means nothing with --fcoe", "leave it out"),
        (Some(FlowControl::Pause), _) => (OF_CREDIT, "means nothing with --flow pause", "leave it out"),
        // Each scenario says which it is.
        (None, "run") => return Ok(()),
        (_, "sweep") if is_given(&&"drain") => (&["drain"][..], "means nothing under credit", "add --flow pause"),
        _ => (OF_PAUSE, "means nothing under credit", "add --flow pause"),
    };
    let refuse = |name: &&str| Err(Failure::new(format!("--{} {problem}", name.replace('_', "-"))).help(help));
    foreign.iter().find(is_given).map_or(Ok(()), refuse)
}

#[derive(clap::Args)]
#[command(next_help_heading = "FCoE")]
pub(super) struct FlowArgs {
    /// With pause, the link is FCoE at 10, 25 or 40G [default: credit, or a scenario's own]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    pub flow: Option<FlowControl>,
    /// Each port's receive buffer, up to 16777216 [default: the pause threshold, and the headroom that `size` gives]
    #[arg(long, value_name = "BYTES")]
    buffer_bytes: Option<u32>,
    /// The level at which a port sends XOFF [default: that headroom below the top, or two frames above resuming]
    #[arg(long, value_name = "BYTES")]
    pause_threshold: Option<u32>,
    /// The level at which it sends XON [default: two frames below pausing, or else that headroom]
    #[arg(long, value_name = "BYTES")]
    resume_threshold: Option<u32>,
    /// The time in each XOFF, in 512 bit times: 128 to 65535 [default: 65535]
    #[arg(long, value_name = "N")]
    pause_quanta: Option<u32>,
    /// Time of unbroken pause after which every frame is dropped; 0s is never [default: 500ms]
    #[arg(long, value_name = "TIME")]
    pause_timeout: Option<TimeSpan>,
}

impl FlowArgs {
    pub(super) fn settings(&self) -> PortSettings {
        let mut it = PortSettings::default();
        (it.buffer_bytes, it.pause_threshold, it.resume_threshold) =
            (self.buffer_bytes, self.pause_threshold, self.resume_threshold);
        (it.pause_quanta, it.pause_timeout) = (self.pause_quanta, self.pause_timeout);
        it
    }

    /// These flags again, each after a space.
    pub(super) fn flags(&self) -> String {
        let numbers = [self.buffer_bytes, self.pause_threshold, self.resume_threshold, self.pause_quanta];
        let values = numbers.map(|it| it.map(|it| it.to_string())).into_iter();
        let values = values.chain([self.pause_timeout.map(|it| it.to_string()), self.flow.map(|it| it.name().into())]);
        let flag = |(name, value): (&&str, Option<String>)| Some(format!(" --{} {}", name.replace('_', "-"), value?));
        OF_PAUSE.iter().chain(&["flow"]).zip(values).filter_map(flag).collect()
    }
}

/// `error`, which concerns settings that came from flags, with the flags' names.
#[cfg(feature = "sim")]
pub(super) fn in_flags(error: impl ToString) -> Failure {
    let rename = |text: String, name: &&str| text.replace(name, &format!("--{}", name.replace('_', "-")));
    let text = OF_PAUSE.iter().fold(error.to_string(), rename);
    Failure::new(text.trim_start_matches("port a: ").trim_start_matches("port b: ").to_owned())
}
