//! What an output holds, and how an earlier one is told from a file of the user's.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::seal::Seal;
use super::{ReadError, read_text};

/// Enough of a file for every pattern.
const HEAD_BYTES: u64 = 1 << 16;
/// More than the JUnit report of the most runs that `run` makes.
const MAX_SEALED_BYTES: u64 = 1 << 30;

/// The kind of an output. It replaces only an empty file, or one of its own kind that nobody has edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "`describe` names each")]
pub enum Kind {
    Junit,
    Wave,
    Pcap,
    Pcapng,
    Picture,
    Sweep,
    Metrics,
    LoopReport,
    Scenario,
    Trace,
    /// A source, constraints or a register map. The ending of its name tells its format.
    Generated,
    ManPage,
    Bitstream,
    Coverage,
    /// A file whose content the caller has read and keeps.
    Edited,
}

/// A pattern for the start of a file.
enum Start {
    /// Only we write it.
    Mark(&'static str),
    /// Others write it too, so it takes a checksum to show that the file is ours.
    Plain(&'static str),
}

impl Kind {
    fn describe(self) -> (&'static str, Start) {
        use Start::{Mark, Plain};
        match self {
            Self::Junit => ("JUnit report", Mark(r#"<\?xml[^>]*>\s*<testsuites name="bbcredit" "#)),
            // A converter keeps the version, but adds a date.
            Self::Wave => ("waveform", Mark(r"\$version\s+bbcredit\s|\x00.{73}bbcredit\x00{121}")),
            Self::Pcap => ("capture", Mark(r"\x4d\x3c\xb2\xa1.{8}bbcr")),
            Self::Pcapng => ("capture", Mark(r"\x0a\x0d\x0d\x0a.*?bbc\xf2.{4}bbcredit")),
            Self::Picture => ("picture", Plain("<svg ")),
            Self::Sweep => ("table of a sweep", Plain("speed_")),
            Self::Metrics => ("file of metrics", Mark("# HELP bbcredit_up ")),
            Self::LoopReport => ("report", Mark(r#"<!doctype html>.{0,40}<meta name="generator" content="bbcredit "#)),
            Self::Scenario => ("scenario", Plain(r"(#[^\n]*\n)*version = ")),
            Self::Trace => ("trace", Mark("# bbcredit trace ")),
            Self::Generated => ("generated file", Plain("")),
            Self::ManPage => ("man page", Plain(r".{0,200}\.TH bbcredit")),
            Self::Bitstream => ("bitstream", Mark(r"\xff\x00Built by bbcredit\x00")),
            Self::Coverage => ("coverage report", Mark(r"TN:bbcredit\r?\n")),
            Self::Edited => ("file", Mark("")),
        }
    }

    pub(super) fn name(self) -> &'static str {
        self.describe().0
    }

    fn seal(self, name: &Path) -> Option<Seal> {
        match self {
            Self::Junit | Self::Picture | Self::LoopReport => Some(Seal::MARKUP),
            Self::Metrics | Self::Scenario => Some(Seal::HASH),
            Self::Sweep => Some(Seal::Column),
            Self::Generated => Some(Seal::of_source(name)),
            Self::ManPage => Some(Seal::Comment(".\\\" ", "")),
            Self::Wave | Self::Pcap | Self::Pcapng | Self::Trace | Self::Bitstream | Self::Coverage | Self::Edited => {
                None
            }
        }
    }

    /// `content` as it goes into the file `name`.
    pub(super) fn sealed<'a>(self, name: &Path, content: &'a [u8]) -> Cow<'a, [u8]> {
        self.seal(name)
            .map_or(content.into(), |seal| seal.put_on(&String::from_utf8_lossy(content)).into_bytes().into())
    }

    /// Whether the file `name` may be replaced.
    pub(super) fn recognises(self, name: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        File::open(name)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let start = self.describe().1;
        let (Start::Mark(pattern) | Start::Plain(pattern)) = start;
        let pattern = regex::bytes::Regex::new(&format!(r"(?s-u)^(?:\xef\xbb\xbf)?(?:{pattern})"));
        if head.is_empty() || !pattern.expect("the patterns are constants").is_match(&head) {
            return Ok(head.is_empty());
        }
        let Some(seal) = self.seal(name) else { return Ok(true) };
        match read_text(name, MAX_SEALED_BYTES) {
            Ok(text) => Ok(seal.holds(&text).unwrap_or(matches!(start, Start::Mark(_)))),
            Err(ReadError::Io(_, error)) => Err(error),
            Err(_) => Ok(false),
        }
    }
}
