//! Which registers wake together, by name, and the text that keeps it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

const HEADER: &str = "# Written by `./dev profile`. It decides how fast a model runs, and never what it does.\n";

/// How a design's registers are grouped. The default groups them by module.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// The share of cycles in which a signal changes, for those that often do.
    pub(crate) rates: BTreeMap<String, f64>,
    /// In the order in which they run.
    pub(crate) parts: Vec<Part<Cluster>>,
}

/// One cluster, or several that one test can skip.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part<T> {
    One(T),
    Group(Vec<Part<T>>),
}

impl<T> Part<T> {
    pub fn leaves(&self) -> Vec<&T> {
        match self {
            Self::One(leaf) => vec![leaf],
            Self::Group(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    pub fn map<U>(&self, change: &mut impl FnMut(&T) -> U) -> Part<U> {
        match self {
            Self::One(leaf) => Part::One(change(leaf)),
            Self::Group(parts) => Part::Group(parts.iter().map(|part| part.map(change)).collect()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cluster {
    /// The share of cycles in which it runs. At 1, it has no wake bit.
    pub awake: f64,
    pub registers: Vec<String>,
    /// Signals whose changes wake it only if it read one of them when it last ran.
    pub soft: Vec<String>,
    /// Signals whose changes do not wake it. Instead it stays awake while it reads them.
    pub polled: Vec<String>,
    /// Sets of its registers that share one test for a change.
    pub pools: Vec<Vec<String>>,
}

/// A line that is no part of a profile.
#[derive(Debug, thiserror::Error)]
#[error("line {0} of the profile cannot be read")]
pub struct ProfileError(usize);

/// Names, with each module's path said once: `u_a.: x y u_b.: z`.
fn abridged(names: &[String]) -> String {
    let (mut text, mut module, mut sorted) = (String::new(), "", Vec::from_iter(names.iter().map(|name| split(name))));
    sorted.sort_unstable();
    for (path, leaf) in sorted {
        if std::mem::replace(&mut module, path) != path {
            text += &format!(" {path}:");
        }
        text += &format!(" {leaf}");
    }
    text
}

fn unabridged<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut module = "";
    let name = |word: &'a str| match word.strip_suffix(':') {
        Some(path) => {
            module = path;
            None
        }
        None => Some(format!("{module}{word}")),
    };
    words.filter_map(name).collect()
}

/// A signal's module, and its own name.
pub(crate) fn split(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('.').map_or(0, |dot| dot + 1))
}

impl fmt::Display for Part<Cluster> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Group(parts) => write!(f, "{{\n{}}}\n", parts.iter().map(Self::to_string).collect::<String>()),
            Self::One(Cluster { awake, registers, soft, polled, pools }) => {
                writeln!(f, "cluster {awake:.3}{}", abridged(registers))?;
                let lists =
                    [("soft", soft), ("polled", polled)].into_iter().chain(pools.iter().map(|pool| ("pool", pool)));
                lists
                    .filter(|it| !it.1.is_empty())
                    .try_for_each(|(key, names)| writeln!(f, "  {key}{}", abridged(names)))
            }
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut by_rate = BTreeMap::<_, Vec<_>>::new();
        self.rates.iter().for_each(|(name, rate)| by_rate.entry(format!("{rate:.4}")).or_default().push(name.clone()));
        f.write_str(HEADER)?;
        by_rate.iter().try_for_each(|(rate, names)| writeln!(f, "rate {rate}{}", abridged(names)))?;
        self.parts.iter().try_for_each(|part| part.fmt(f))
    }
}

impl FromStr for Profile {
    type Err = ProfileError;

    fn from_str(text: &str) -> Result<Self, ProfileError> {
        let (mut profile, mut outer) = (Self::default(), Vec::new());
        for (at, line) in text.lines().enumerate() {
            profile.read(line, &mut outer).ok_or(ProfileError(at + 1))?;
        }
        if outer.is_empty() { Ok(profile) } else { Err(ProfileError(text.lines().count())) }
    }
}

impl Profile {
    /// The profile that is kept for one of the simulator's models. Any other name gets the plain node's.
    pub fn of_model(name: &str) -> Self {
        macro_rules! kept {
            ($($model:literal)+) => {
                match name.trim_start_matches("small_") {
                    $($model => include_str!(concat!("../profiles/", $model, ".txt")),)+
                    _ => include_str!("../profiles/node.txt"),
                }
            };
        }
        let text = kept!("wide_node" "lane_node" "end_to_end_node" "pause_node" "line_code" "scrambling_line_code"
            "line_code_64" "virtual_board" "virtual_versa");
        text.parse().expect("the tests read every profile")
    }

    /// `outer` has the parts so far of each group that is open.
    fn read(&mut self, line: &str, outer: &mut Vec<Vec<Part<Cluster>>>) -> Option<()> {
        let mut words = line.split_whitespace();
        match (words.next().unwrap_or("#"), self.parts.last_mut()) {
            ("#", _) => {}
            ("{", _) => outer.push(std::mem::take(&mut self.parts)),
            ("}", _) => {
                let group = std::mem::replace(&mut self.parts, outer.pop()?);
                self.parts.push(Part::Group(group));
            }
            ("rate", _) => {
                let rate: f64 = words.next()?.parse().ok()?;
                self.rates.extend(unabridged(words).into_iter().map(|name| (name, rate)));
            }
            ("cluster", _) => {
                let awake = words.next()?.parse().ok()?;
                self.parts.push(Part::One(Cluster { awake, registers: unabridged(words), ..Cluster::default() }));
            }
            ("soft", Some(Part::One(cluster))) => cluster.soft = unabridged(words),
            ("polled", Some(Part::One(cluster))) => cluster.polled = unabridged(words),
            ("pool", Some(Part::One(cluster))) => cluster.pools.push(unabridged(words)),
            _ => return None,
        }
        Some(())
    }
}

#[test]
fn a_kept_profile_is_written_as_it_was_read() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/profiles")).unwrap();
    for file in folder.map(|entry| entry.unwrap().path()) {
        let profile = Profile::of_model(file.file_stem().unwrap().to_str().unwrap());
        assert_eq!(profile.to_string(), std::fs::read_to_string(&file).unwrap(), "{}", file.display());
    }
    assert!("{\ncluster 0.5 a\n".parse::<Profile>().is_err());
}
