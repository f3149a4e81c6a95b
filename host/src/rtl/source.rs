//! What the user says of a design.

use std::path::{Path, PathBuf};

use engine_bench::{Handshake, PowerUp};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::RtlError;
use crate::files::read_text;
use crate::units::TimeSpan;

const MOST_TABLE_BYTES: u64 = 4 << 20;
const MOST_HOLD: u32 = 1_000_000;

/// A design's files, and how to use it. Its source runs with the user's rights, as in any simulator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Source {
    /// Verilog or SystemVerilog files, packages first, and any C or C++ that they call.
    #[serde(alias = "rtl", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// File lists, as simulators read them. Their files come first.
    #[serde(alias = "file_list", alias = "f", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub file_lists: Vec<PathBuf>,
    /// The module.
    pub top: String,
    /// Where included files and missing modules are looked for, besides the folders of the files.
    #[serde(alias = "includes", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    #[serde(alias = "defines", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub define: Vec<String>,
    /// Parameters of the module, as `NAME=VALUE`.
    #[serde(alias = "parameters", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub parameter: Vec<String>,
    /// Ports under other names, as `clock=clk`, or inverted too, as `reset=!rst_n`, or some of their bits, as `frame_sent=take[2]`.
    #[serde(alias = "ports", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub port: Vec<String>,
    /// Inputs of the design's own, as `NAME=VALUE`.
    #[serde(alias = "ties", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub tie: Vec<String>,
    /// How words are taken from an engine.
    pub handshake: Handshake,
    /// The sender starts with no credit, and the receiver hands out its credits after reset.
    pub initial_grant: bool,
    /// The fewest cycles between words on a line: 1 to 64.
    pub word_spacing: u32,
    /// The shortest reset that the design takes: 1 to 255. By default, the latency bound and one more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_cycles: Option<u32>,
    /// An owed R_RDY may be held for this many cycles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_hold: Option<u32>,
    /// What registers with no initial value start as.
    pub power_up: PowerUp,
    /// Leave the design's own assertions out.
    pub no_assertions: bool,
    /// Further arguments for Verilator.
    #[serde(alias = "verilator_arg", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub verilator_args: Vec<String>,
    /// Rules that the design is not held to.
    #[serde(deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub waive: Vec<String>,
    /// Cycles within which every output of an engine answers a strobe: 1 to 64.
    pub max_latency: u32,
    /// The most credits that it supports. By default, all that its ports can hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_credits: Option<u16>,
    /// The only credits that it supports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credits: Option<u16>,
    /// The largest BB_SC_N that it supports: 1 to 15. By default, all that its port can hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bb_sc_n: Option<u8>,
    /// A design that takes longer than this over a thousand cycles has hung.
    pub timeout: TimeSpan,
    /// The ports of a link, a fabric or a board that get it: names, or `all`. By default, `a`.
    #[serde(alias = "rtl_on", deserialize_with = "one_or_more", skip_serializing_if = "Vec::is_empty")]
    pub on: Vec<String>,
    /// It is put into scenarios that were written without it, so one that it cannot run as written is skipped.
    #[serde(skip)]
    pub imposed: bool,
}

impl Default for Source {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            file_lists: Vec::new(),
            top: String::new(),
            include: Vec::new(),
            define: Vec::new(),
            parameter: Vec::new(),
            port: Vec::new(),
            tie: Vec::new(),
            handshake: Handshake::Strobe,
            initial_grant: false,
            word_spacing: 3,
            reset_cycles: None,
            max_hold: None,
            power_up: PowerUp::Random,
            no_assertions: false,
            verilator_args: Vec::new(),
            waive: Vec::new(),
            max_latency: 16,
            max_credits: None,
            credits: None,
            max_bb_sc_n: None,
            timeout: TimeSpan::from_millis(10_000),
            on: Vec::new(),
            imposed: false,
        }
    }
}

fn one_or_more<'de, D: serde::Deserializer<'de>, T: From<String>>(from: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "write a string or a list of strings")]
    enum Words {
        One(String),
        More(Vec<String>),
    }
    Ok(match Words::deserialize(from)? {
        Words::One(word) => vec![word.into()],
        Words::More(words) => words.into_iter().map(T::from).collect(),
    })
}

impl Source {
    /// Reads the `[rtl]` table of a TOML file, which may be a scenario. Its paths start in that file's folder.
    pub fn load(path: &Path) -> Result<Self, RtlError> {
        #[derive(Deserialize)]
        struct File {
            rtl: Option<Source>,
        }
        let invalid = |problem: String| RtlError::Invalid(format!("{}: {}", path.display(), problem.trim_end()));
        let file: File =
            toml::from_str(&read_text(path, MOST_TABLE_BYTES)?).map_err(|error| invalid(error.to_string()))?;
        let source = file.rtl.ok_or_else(|| invalid("it has no [rtl] table".into()))?;
        Ok(source.seen_from(path.parent().unwrap_or(Path::new(""))))
    }

    /// The same, with relative paths starting in `folder`.
    #[must_use]
    pub fn seen_from(&self, folder: &Path) -> Self {
        let moved = |paths: &[PathBuf]| paths.iter().map(|path| folder.join(path)).collect();
        Self {
            files: moved(&self.files),
            file_lists: moved(&self.file_lists),
            include: moved(&self.include),
            ..self.clone()
        }
    }

    /// The same, for a file in `folder` that may be moved together with the design.
    ///
    /// # Errors
    /// If the folder or one of the design's paths does not exist.
    #[doc(hidden)]
    pub fn relative_to(&self, folder: &Path) -> std::io::Result<Self> {
        let (mut source, folder) = (self.clone(), Path::new(".").join(folder).canonicalize()?);
        for path in [&mut source.files, &mut source.file_lists, &mut source.include].into_iter().flatten() {
            let whole = path.canonicalize()?;
            *path = pathdiff::diff_paths(&whole, &folder).map_or(whole, |path| Path::new(".").join(path));
        }
        Ok(source)
    }

    /// The files and the lists that it names.
    pub fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().chain(&self.file_lists).cloned()
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &str> {
        self.on.iter().map(String::as_str).chain(self.on.is_empty().then_some("a"))
    }

    pub(crate) fn validate(&self) -> Result<(), RtlError> {
        if !is_name(&self.top) {
            return Err(RtlError::Invalid(format!("{:?} is not a module name", self.top)));
        }
        let limits = [
            ((1..=64).contains(&self.max_latency), "the latency bound must be 1 to 64 cycles"),
            ((1..=64).contains(&self.word_spacing), "the word spacing must be 1 to 64 cycles"),
            (self.reset_cycles.is_none_or(|cycles| (1..=255).contains(&cycles)), "the reset must be 1 to 255 cycles"),
            (self.max_hold <= Some(MOST_HOLD), "an R_RDY may be held for up to 1000000 cycles"),
            (self.max_credits != Some(0) && self.credits != Some(0), "the credits must be 1 to 65535"),
            (
                self.credits.zip(self.max_credits).is_none_or(|(only, most)| only <= most),
                "the fixed depth is above the most credits",
            ),
            (self.max_bb_sc_n.is_none_or(|n| (1..=15).contains(&n)), "the largest BB_SC_N must be 1 to 15"),
            (self.timeout >= TimeSpan::from_millis(100), "the time-out must be at least 100ms"),
        ];
        limits.iter().find(|(kept, _)| !kept).map_or(Ok(()), |(_, problem)| Err(RtlError::Invalid((*problem).into())))
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Each parameter's name and its last value, as a Verilog literal.
pub(super) fn parameters(settings: &[String]) -> Result<Vec<(String, String)>, RtlError> {
    let literal = r#"^(-?[0-9][0-9_]*(\.[0-9]+)?([eE][-+]?[0-9]+)?|[0-9]*'[sS]?[bBoOdDhH][0-9a-fA-F_]+|"[^"\\\n]*")$"#;
    let literal = Regex::new(literal).expect("valid");
    let mut parameters: Vec<(String, String)> = Vec::new();
    for setting in settings {
        let (name, value) =
            setting.split_once('=').map_or((&**setting, ""), |(name, value)| (name.trim(), value.trim()));
        let value = value.strip_prefix("0x").map_or(value.into(), |digits| format!("'h{digits}"));
        if !is_name(name) || !literal.is_match(&value) {
            let how = "write it as NAME=VALUE, with a number or a string in double quotes";
            return Err(RtlError::Invalid(format!("{setting:?} does not set a parameter: {how}")));
        }
        parameters.retain(|(earlier, _)| earlier != name);
        parameters.push((name.into(), value));
    }
    Ok(parameters)
}
