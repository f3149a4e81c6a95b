//! The flags that name the user's RTL, which mean the same in every command.

use std::path::PathBuf;

use bbcredit::rtl::Source;
use bbcredit::units::TimeSpan;

use super::Failure;
use super::cure::quoted;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Your own RTL")]
#[group(id = "rtl_flags")]
#[command(group = clap::ArgGroup::new("sources").args(["rtl", "file_list"]).multiple(true).requires("top"))]
pub(super) struct RtlArgs {
    /// Verilog or SystemVerilog files, packages first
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
    /// Use a port of another name, as in clock=clk; 'reset=!rst_n' inverts it too; repeatable
    #[arg(long = "port", id = "rtl_port", value_name = "OURS=YOURS", requires = "sources")]
    port: Vec<String>,
    /// Hold an input of your own at a value; repeatable
    #[arg(long, value_name = "PIN=VALUE", requires = "sources")]
    tie: Vec<String>,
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

impl RtlArgs {
    /// The design, if one was named. The command then goes on in a child process.
    pub(super) fn source(&self) -> Result<Option<Source>, Failure> {
        let (flags, mut source) = (self.clone(), Source::default());
        let Some(top) = flags.top else { return Ok(None) };
        isolate()?;
        (source.files, source.file_lists, source.top, source.include) =
            (flags.rtl, flags.file_list, top, flags.include);
        (source.define, source.parameter, source.port, source.tie) =
            (flags.define, flags.parameter, flags.port, flags.tie);
        (source.no_assertions, source.verilator_args, source.waive) =
            (flags.no_assertions, flags.verilator_arg, flags.waive);
        (source.max_credits, source.max_bb_sc_n) = (flags.max_credits, flags.max_bb_sc_n);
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
        source.iter_mut().for_each(|source| source.on.clone_from(&self.rtl_on));
        Ok(source)
    }

    /// These flags again, each after a space, for a shell.
    pub(super) fn flags(&self) -> String {
        fn texts<T: ToString>(values: impl IntoIterator<Item = T>) -> Vec<String> {
            values.into_iter().map(|value| value.to_string()).collect()
        }
        let it = &self.rtl;
        let paths = |paths: &[PathBuf]| texts(paths.iter().map(|path| path.display()));
        let flags = [
            ("rtl", paths(&it.rtl)),
            ("file-list", paths(&it.file_list)),
            ("top", texts(&it.top)),
            ("rtl-on", texts(&self.rtl_on)),
            ("define", texts(&it.define)),
            ("parameter", texts(&it.parameter)),
            ("include", paths(&it.include)),
            ("port", texts(&it.port)),
            ("tie", texts(&it.tie)),
            ("verilator-arg", texts(&it.verilator_arg)),
            ("waive", texts(&it.waive)),
            ("max-latency", texts(it.max_latency)),
            ("max-credits", texts(it.max_credits)),
            ("max-bb-sc-n", texts(it.max_bb_sc_n)),
            ("timeout", texts(it.timeout)),
        ];
        let words = flags
            .iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| format!(" --{flag}={}", quoted(value))));
        words.chain(it.no_assertions.then(|| " --no-assertions".into())).collect()
    }
}
