//! Stands between a VCD file and the library that reads it.
//!
//! Most of a dump is of signals that nobody asked for. Dropping their lines here is several times quicker than having
//! the library read them. It also holds back what the library would misread: the half of a line that a killed
//! simulator leaves, and time that runs backwards.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Source;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Changes with a longer code are always kept. There are 800,000 shorter ones.
const CODE_LETTERS: usize = 3;
/// Text with no line ending is taken for an unfinished change, unless it is longer than this or holds several.
const UNFINISHED_BYTES: usize = 4096;

pub(crate) fn is_vcd(start: &[u8]) -> bool {
    start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start().starts_with(b"$")
}

fn number_of(code: &[u8]) -> Option<usize> {
    let number = || code.iter().fold(0, |number, letter| number << 7 | usize::from(letter & 0x7F));
    (code.len() <= CODE_LETTERS && code.iter().all(u8::is_ascii_graphic)).then(number)
}

fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|it| !it.is_ascii_alphanumeric() && *it != b'_').filter(|word| !word.is_empty())
}

/// What the sieve has seen, and what it drops.
#[derive(Default)]
pub(crate) struct Mesh {
    /// Each variable's code and name.
    declared: Vec<(usize, Vec<u8>)>,
    /// By code.
    drops: Vec<bool>,
    time: u64,
    has_ended: bool,
    /// Why it ended early.
    pub fault: Option<String>,
}

impl Mesh {
    /// From now on, drops the changes of variables that have none of these names, in any scope.
    pub fn keep(&mut self, names: &[&str]) {
        let wanted: Option<Vec<_>> = names.iter().map(|name| words(name.as_bytes()).next()).collect();
        let is_wanted = |name| wanted.as_ref().is_none_or(|wanted| words(name).any(|word| wanted.contains(&word)));
        self.drops = vec![false; 1 << (7 * CODE_LETTERS)];
        self.declared.iter().for_each(|(code, _)| self.drops[*code] = true);
        self.declared.iter().filter(|(_, name)| is_wanted(name)).for_each(|(code, _)| self.drops[*code] = false);
    }

    /// A line that is not plainly one change is kept.
    #[inline]
    fn passes(&mut self, line: &[u8]) -> bool {
        let code = match line {
            [b'0' | b'1' | b'x' | b'z', code @ ..] => code,
            [b'b', rest @ ..] => rest.iter().position(|&it| it == b' ').map_or(line, |space| &rest[space + 1..]),
            _ => return self.note(line),
        };
        number_of(code).is_none_or(|code| self.drops.get(code) != Some(&true))
    }

    fn note(&mut self, line: &[u8]) -> bool {
        if let Some(digits) = line.strip_prefix(b"#") {
            let digits = digits.iter().take_while(|it| it.is_ascii_digit());
            let time = digits.fold(0_u64, |time, digit| time.saturating_mul(10).saturating_add((digit - b'0').into()));
            if time < self.time {
                self.fault = Some(format!("its time runs back from {} to {time}", self.time));
                self.has_ended = true;
            }
            self.time = time;
        } else if let Some(variable) = line.trim_ascii_start().strip_prefix(b"$var") {
            let mut tokens = variable.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()).skip(2);
            self.declared
                .extend(tokens.next().and_then(number_of).map(|code| (code, tokens.collect::<Vec<_>>().join(&b' '))));
        }
        true
    }

    /// Moves the whole lines that pass to the front of `text`. Returns the bytes taken, and those kept.
    fn sift(&mut self, text: &mut [u8]) -> (usize, usize) {
        let (mut taken, mut kept) = (0, 0);
        while let Some(length) =
            text[taken..].iter().position(|it| matches!(it, b'\n' | b'\r')).filter(|_| !self.has_ended)
        {
            let line = &text[taken..][..length];
            // Empty lines stay, so that the library finds the header's end at its true offset.
            if self.passes(line) && !self.has_ended {
                text.copy_within(taken..=taken + length, kept);
                kept += length + 1;
                text[kept - 1] = b'\n';
            }
            taken += length + 1;
        }
        (taken, kept)
    }
}

/// A handle on a sieve that the library has taken.
#[derive(Clone, Default)]
pub(crate) struct SharedMesh(Arc<Mutex<Mesh>>);

impl SharedMesh {
    pub fn lock(&self) -> MutexGuard<'_, Mesh> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Sieve {
    pub source: Box<dyn Source>,
    pub mesh: SharedMesh,
}

impl Read for Sieve {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut mesh = self.mesh.lock();
        while !mesh.has_ended {
            let filled = self.source.read(buffer)?;
            if buffer[..filled].starts_with(BYTE_ORDER_MARK) {
                buffer[..BYTE_ORDER_MARK.len()].fill(b' ');
            }
            let (taken, kept) = mesh.sift(&mut buffer[..filled]);
            if taken == 0 {
                // The library skips the rest of the line on which the header ends.
                buffer[..filled]
                    .iter_mut()
                    .filter(|it| **it == b' ' && !mesh.drops.is_empty())
                    .for_each(|it| *it = b'\n');
                let mut tokens = buffer[..filled].split(u8::is_ascii_whitespace).filter(|token| !token.is_empty());
                return Ok(if filled > UNFINISHED_BYTES || tokens.nth(2).is_some() { filled } else { 0 });
            }
            self.source.seek_relative(if mesh.has_ended { kept } else { taken } as i64 - filled as i64)?;
            if kept > 0 {
                return Ok(kept);
            }
        }
        Ok(0)
    }
}

impl Seek for Sieve {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut mesh = self.mesh.lock();
        (mesh.time, mesh.has_ended) = (0, false);
        self.source.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.source.stream_position()
    }
}
