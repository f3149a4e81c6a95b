//! The flags that name the user's RTL, which mean the same in every command.

use std::path::PathBuf;

use bbcredit::rtl::{Handshake, PowerUp, Source};
use bbcredit::units::TimeSpan;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Failure;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Your own RTL")]
#[group(id = "rtl_flags")]
#[command(group = clap::ArgGroup::new("sources").args(["rtl", "file_list"]).multiple(true))]
pub(super) struct RtlArgs {
    /// Verilog or SystemVerilog files, packages first; or a .toml file that keeps these flags in an [rtl] table
    #[arg(long, value_name = "FILE", num_args = 1..)]
    rtl: Vec<PathBuf>,
    /// A file list, as simulators read it; repeatable
    #[arg(long, short = 'f', value_name = "LIST")]
    file_list: Vec<PathBuf>,
    /// Your module
    #[arg(long, value_name = "NAME", requires = "sources")]
    top: Option<String>,
    /// Define a macro; repeatable
    #[arg(long, short = 'D', value_name = "NAME[=VALUE]", requires = "sources")]
    define: Vec<String>,
    /// Set a parameter of the module; repeatable
    #[arg(long, short = 'G', value_name = "NAME=VALUE", requires = "sources")]
    parameter: Vec<String>,
    /// Also look here for included files and missing modules; repeatable
    #[arg(long, short = 'I', value_name = "DIR", requires = "sources")]
    include: Vec<PathBuf>,
    /// Use a port of another name, as in clock=clk; 'reset=!rst_n' inverts it, and 'frame_sent=take[2]' takes one bit; repeatable
    #[arg(long = "port", id = "rtl_port", value_name = "OURS=YOURS", requires = "sources")]
    port: Vec<String>,
    /// Hold an input of your own at a value; repeatable
    #[arg(long, value_name = "PIN=VALUE", requires = "sources")]
    tie: Vec<String>,
    /// How words are taken from the engine [default: strobe]
    #[arg(long, value_name = "KIND", requires = "sources", value_parser = named::<Handshake>(&["strobe", "ready", "pulse"]))]
    handshake: Option<Handshake>,
    /// The sender starts with no credit, and the receiver hands out its credits after reset
    #[arg(long, requires = "sources")]
    initial_grant: bool,
    /// The fewest cycles between words on a line: 1 to 64 [default: 3]
    #[arg(long, value_name = "N", requires = "sources")]
    word_spacing: Option<u32>,
    /// The shortest reset that the design takes: 1 to 255 [default: the latency bound and one more]
    #[arg(long, value_name = "N", requires = "sources")]
    reset_cycles: Option<u32>,
    /// An owed R_RDY may be held this long, as by a design that batches: up to 1000000
    #[arg(long, value_name = "CYCLES", requires = "sources")]
    max_hold: Option<u32>,
    /// What registers with no reset and no initial value start as [default: random]
    #[arg(long, value_name = "STATE", requires = "sources", value_parser = named::<PowerUp>(&["random", "zero"]))]
    power_up: Option<PowerUp>,
    /// Build without the design's own assertions
    #[arg(long, requires = "sources")]
    no_assertions: bool,
    /// Pass an argument on to Verilator; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "sources")]
    verilator_arg: Vec<String>,
    /// Do not hold the design to a rule; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', requires = "sources")]
    waive: Vec<String>,
    /// Cycles within which every output of the engine answers a strobe: 1 to 64 [default: 16]
    #[arg(long, value_name = "CYCLES", requires = "sources")]
    max_latency: Option<u32>,
    /// The most credits that the engine supports [default: all that its ports can hold]
    #[arg(long, value_name = "N", requires = "sources")]
    max_credits: Option<u16>,
    /// The largest BB_SC_N that it supports [default: all that its port can hold]
    #[arg(long, value_name = "N", requires = "sources")]
    max_bb_sc_n: Option<u8>,
    /// A design that takes longer than this over a thousand cycles has hung [default: 10s]
    #[arg(long, value_name = "TIME", requires = "sources")]
    timeout: Option<TimeSpan>,
}

/// One of `names`, which are the same as in a file.
pub(super) fn named<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

impl RtlArgs {
    /// The design, if one was named. The command then goes on in a child process.
    pub(super) fn source(&self) -> Result<Option<Source>, Failure> {
        let flags = self.clone();
        let is_table = |file: &PathBuf| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        let (tables, files): (Vec<_>, Vec<_>) = flags.rtl.into_iter().partition(is_table);
        let mut source = match &tables[..] {
            [] if files.is_empty() && flags.file_list.is_empty() => return Ok(None),
            [] => Source::default(),
            [table] => Source::load(table)?,
            _ => return Err(Failure::new("--rtl takes only one .toml file")),
        };
        source.top = flags.top.unwrap_or(source.top);
        if source.top.is_empty() {
            return Err(Failure::new("no module is named").help("add --top NAME"));
        }
        isolate()?;
        // A flag adds to the file's lists, and replaces its other settings.
        for (kept, given) in [
            (&mut source.files, files),
            (&mut source.file_lists, flags.file_list),
            (&mut source.include, flags.include),
        ] {
            kept.extend(given);
        }
        for (kept, given) in [
            (&mut source.define, flags.define),
            (&mut source.parameter, flags.parameter),
            (&mut source.port, flags.port),
            (&mut source.tie, flags.tie),
            (&mut source.verilator_args, flags.verilator_arg),
            (&mut source.waive, flags.waive),
        ] {
            kept.extend(given);
        }
        source.no_assertions |= flags.no_assertions;
        source.initial_grant |= flags.initial_grant;
        source.handshake = flags.handshake.unwrap_or(source.handshake);
        source.word_spacing = flags.word_spacing.unwrap_or(source.word_spacing);
        source.reset_cycles = flags.reset_cycles.or(source.reset_cycles);
        source.max_hold = flags.max_hold.or(source.max_hold);
        source.power_up = flags.power_up.unwrap_or(source.power_up);
        source.max_credits = flags.max_credits.or(source.max_credits);
        source.max_bb_sc_n = flags.max_bb_sc_n.or(source.max_bb_sc_n);
        source.max_latency = flags.max_latency.unwrap_or(source.max_latency);
        source.timeout = flags.timeout.unwrap_or(source.timeout);
        Ok(Some(source))
    }
}

/// Returns in a child process, where a design's crash cannot take the tool with it. Nothing may have been written yet.
pub(super) fn isolate() -> Result<(), Failure> {
    #[cfg(unix)]
    super::apart::continue_in_child()?;
    Ok(())
}

/// The same flags, and where the design goes.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Your own RTL")]
pub(super) struct GuestArgs {
    /// The ports that get it: a, b, all, or names in a fabric [default: a]
    #[arg(long, value_name = "PORTS", value_delimiter = ',', requires = "sources")]
    rtl_on: Vec<String>,
    #[command(flatten)]
    rtl: RtlArgs,
}

impl GuestArgs {
    /// As [`RtlArgs::source`].
    pub(super) fn source(&self) -> Result<Option<Source>, Failure> {
        let mut source = self.rtl.source()?;
        source.iter_mut().filter(|_| !self.rtl_on.is_empty()).for_each(|source| source.on.clone_from(&self.rtl_on));
        Ok(source)
    }
}
