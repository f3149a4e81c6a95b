//! Finding a dump's signals by name.

use std::collections::{BTreeSet, HashMap};

use dump::{Header, Probe, Signal};

use super::JudgeError;
use crate::rtl::parse_rename;
use crate::text::did_you_mean;

/// A path as any tool spells it, in lower case and with dots.
fn plain(path: &str) -> String {
    path.trim().replace(['/', '|'], ".").trim_matches('.').to_lowercase()
}

fn ends_with(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

pub(super) fn is_within(scope: &str, outer: &str) -> bool {
    outer.is_empty() || scope.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// What `--port` says of one pin.
struct Rename {
    pin: String,
    path: String,
    range: Option<(i64, i64)>,
    inverted: bool,
    /// The only signal of the whole dump whose path ends so.
    only: Option<usize>,
}

pub(super) struct Names<'a> {
    pub signals: &'a [Signal],
    by_path: HashMap<String, usize>,
    pins: &'a [&'a str],
    renames: Vec<Rename>,
    /// A logic analyser's probes come from all over a design. If no two share a name, their scopes do not matter.
    is_flat: bool,
}

impl<'a> Names<'a> {
    pub fn new(header: &'a Header, renames: &[String], pins: &'a [&'a str]) -> Result<Self, JudgeError> {
        let signals = &header.signals[..];
        let is_unique = |pin: &&str| signals.iter().filter(|it| it.name.eq_ignore_ascii_case(pin)).count() < 2;
        let is_flat = header.is_table && pins.iter().all(is_unique);
        let paths: Vec<_> = signals.iter().map(|signal| plain(&signal.path())).collect();
        let keys = signals.iter().zip(&paths).map(|(it, path)| if is_flat { plain(&it.name) } else { path.clone() });
        let mut names = Self { signals, by_path: keys.zip(0..).collect(), pins, renames: Vec::new(), is_flat };
        for text in renames {
            let (pin, theirs, inverted) = parse_rename(text).map_err(|error| JudgeError::Flag(error.to_string()))?;
            if !pins.contains(&pin) {
                return Err(JudgeError::Flag(format!("there is no pin {pin:?} to judge{}", did_you_mean(pin, pins))));
            }
            let ending_so = |end: &str| (0..paths.len()).filter(|&at| ends_with(&paths[at], end)).collect::<Vec<_>>();
            // The brackets may be part of a name.
            let (path, range) =
                if ending_so(&plain(theirs)).is_empty() { Signal::split_range(theirs) } else { (theirs, None) };
            let (path, pin) = (plain(path), pin.to_owned());
            let only = match ending_so(&path)[..] {
                [] => return Err(JudgeError::Missing(vec![(theirs.into(), names.nearest(&path, "").1)])),
                [only] => Some(only),
                _ => None,
            };
            names.renames.insert(0, Rename { pin, path, range, inverted, only });
        }
        Ok(names)
    }

    /// Every scope, outer ones first.
    pub fn scopes(&self) -> Vec<String> {
        let scopes = self.signals.iter().map(|signal| if self.is_flat { "" } else { signal.scope.as_str() });
        let outer = |scope: &'a str| scope.match_indices('.').map(|(dot, _)| &scope[..dot]).chain([scope]);
        scopes
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(outer)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(String::from)
            .collect()
    }

    /// The scope that `--scope` means. The end of its path will do.
    pub fn scope(&self, given: &str) -> Result<String, JudgeError> {
        let (scopes, wanted) = (self.scopes(), plain(given));
        let found: Vec<_> =
            scopes.iter().filter(|scope| self.is_flat || ends_with(&plain(scope), &wanted)).cloned().collect();
        match (found.iter().find(|scope| plain(scope) == wanted), &found[..]) {
            (Some(scope), _) | (None, [scope]) => Ok(scope.clone()),
            (None, []) => {
                Err(JudgeError::Flag(format!("the dump has no scope {given:?}{}", did_you_mean(given, &scopes))))
            }
            (None, _) => Err(JudgeError::SeveralScopes(found)),
        }
    }

    pub fn is_renamed(&self, pin: &str) -> bool {
        self.renames.iter().any(|rename| rename.pin == pin)
    }

    /// The signal in `scope` that serves as `pin`.
    pub fn signal(&self, scope: &str, pin: &str) -> Option<usize> {
        let rename = self.renames.iter().find(|rename| rename.pin == pin);
        let path = plain(&format!("{scope}.{}", rename.map_or(pin, |rename| &rename.path)));
        self.by_path.get(&path).copied().or(rename.and_then(|rename| rename.only))
    }

    /// The bits of that signal that `--port` chose, or else all of them.
    pub fn probe(&self, scope: &str, pin: &str) -> Result<Option<Probe>, JudgeError> {
        let Some(signal) = self.signal(scope, pin) else { return Ok(None) };
        let (whole, rename) = (&self.signals[signal], self.renames.iter().find(|rename| rename.pin == pin));
        match rename.and_then(|it| it.range).map_or(Some((0, whole.width())), |range| whole.part(range)) {
            Some((low, width @ ..=64)) => {
                Ok(Some(Probe { signal, low, width, inverted: rename.is_some_and(|it| it.inverted) }))
            }
            Some(_) => Err(JudgeError::Flag(format!("`{}` has too many bits to be {pin}", whole.path()))),
            None => Err(JudgeError::Flag(format!("`{}` lacks the bits that are to be {pin}", whole.path()))),
        }
    }

    /// The paths under `scope` that are most like `pin`, and how alike the best is, from 0 to 1.
    pub fn nearest(&self, pin: &str, scope: &str) -> (f64, Vec<String>) {
        const ALIKE: f64 = 0.3;
        const SHORT: [(&str, &str); 6] = [
            ("clk", "clock"),
            ("rst", "reset"),
            ("ctrl", "control"),
            ("charisk", "control"),
            ("datak", "control"),
            ("_k", "_control"),
        ];
        let spelled =
            |name: &str| SHORT.iter().fold(name.to_lowercase(), |name, (short, long)| name.replace(short, long));
        let (wanted, mut scores) = (spelled(pin.rsplit('.').next().unwrap_or(pin)), HashMap::new());
        let is_another_pin = |name: &str| name != pin && self.pins.contains(&name) && self.pins.contains(&pin);
        let mut scored: Vec<_> = (self
            .signals
            .iter()
            .filter(|it| is_within(&it.scope, scope) && !is_another_pin(&it.name)))
        .map(|it| (*scores.entry(&it.name).or_insert_with(|| strsim::sorensen_dice(&wanted, &spelled(&it.name))), it))
        .filter(|(score, _)| *score >= ALIKE)
        .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.scope.len().cmp(&b.1.scope.len())));
        scored.dedup_by_key(|(_, signal)| &signal.name);
        (scored.first().map_or(0.0, |best| best.0), scored.iter().take(3).map(|(_, signal)| signal.path()).collect())
    }
}
