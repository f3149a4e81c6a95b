//! Scenarios as TOML files.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::{DirEntry, WalkDir};

use super::document::Document;
use super::golden::trace_path;
use super::{Fabric, PortChoice, Scenario, ScenarioError};
use crate::driver::{FlowControl, PortSettings};
use crate::files::{ReadError, read_text};
use crate::rtl::Source;
use crate::units::Width;

const MAX_FILE_BYTES: u64 = 1 << 20;

impl FromStr for Scenario {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        match ScenarioFile::read(text, None)? {
            ScenarioFile::Link(scenario) => Ok(*scenario),
            ScenarioFile::Fabric(_) => {
                Err(ScenarioError::invalid("it describes a fabric or variants, and not one link: use `bbcredit run`"))
            }
        }
    }
}

/// Puts `settings` in place of each port's own. Says whether that changes any.
fn set_all<Choice: Ord + Clone>(
    ports: &mut BTreeMap<Choice, PortSettings>,
    all: Choice,
    settings: &PortSettings,
) -> bool {
    let before = ports.clone();
    if *settings != PortSettings::default() {
        ports.entry(all).or_default();
    }
    ports.values_mut().for_each(|own| *own = settings.or(own));
    *ports != before
}

/// What a scenario file holds.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a released type, and a run holds one")]
pub enum ScenarioFile {
    /// One link.
    Link(Box<Scenario>),
    /// A file with a `[fabric]` table, or a link with variants or a verdict.
    Fabric(Fabric),
}

impl ScenarioFile {
    /// Reads a file of up to 1 MiB.
    ///
    /// # Errors
    /// If the file cannot be read or is not valid.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        Self::load_with(path.as_ref(), None)
    }

    /// The same, with the keys in `changes`, which is TOML, in place of its own and its variants'.
    pub(crate) fn load_with(path: &Path, changes: Option<&str>) -> Result<Self, ScenarioError> {
        let mut file = Self::read(&read_text(path, MAX_FILE_BYTES)?, changes).map_err(|error| error.in_file(path))?;
        match &mut file {
            Self::Link(scenario) => scenario.path = Some(path.into()),
            Self::Fabric(fabric) => fabric.path = Some(path.into()),
        }
        Ok(file)
    }

    pub(crate) fn read(text: &str, changes: Option<&str>) -> Result<Self, ScenarioError> {
        let (document, changes) = (Document::parse(text)?, changes.map(Document::parse).transpose()?);
        let mut changed = document.clone();
        changes.iter().try_for_each(|it| changed.lay(it)).map_err(ScenarioError::invalid)?;
        if !changed.is_plain_link() {
            return Fabric::read(document, changes.as_ref()).map(Self::Fabric);
        }
        let scenario: Scenario = changed.read()?;
        scenario.validate().map(|()| Self::Link(Box::new(scenario)))
    }

    fn fabric(&self) -> Cow<'_, Fabric> {
        match self {
            Self::Link(scenario) => Cow::Owned(scenario.fabric()),
            Self::Fabric(fabric) => Cow::Borrowed(fabric),
        }
    }

    /// Gives it `seed` and `width`, and says for what alone its pinned digest holds, if that is now something else.
    pub(super) fn vary(&mut self, seed: u64, width: Option<Width>) -> Option<String> {
        let (own_seed, plans) = (self.seed(), self.fabric().plans().unwrap_or_default());
        // The FCoE port has one width, so that a folder with both kinds of link can run at either.
        let mut ports = plans.iter().flat_map(|plan| &plan.ports).filter(|port| !port.spec.pause);
        let other = ports.find(|port| width.is_some_and(|width| width != port.spec.width));
        let width = |flow| width.filter(|_| flow == FlowControl::Credit);
        match self {
            Self::Link(it) => (it.seed, it.link.width) = (Some(seed), width(it.link.flow).or(it.link.width)),
            Self::Fabric(it) => {
                it.seed = seed;
                it.variants.iter_mut().for_each(|it| it.fabric.width = width(it.fabric.flow).or(it.fabric.width));
            }
        }
        let other = other.map(|port| format!("a width of {}", port.spec.width.bits()));
        (seed != own_seed).then(|| format!("seed {own_seed}")).or(other)
    }

    pub(crate) fn unpin(&mut self) {
        match self {
            Self::Link(scenario) => scenario.digest = None,
            Self::Fabric(fabric) => fabric.digest = None,
        }
    }

    /// The file that it came from.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Link(scenario) => scenario.path.as_deref(),
            Self::Fabric(fabric) => fabric.path.as_deref(),
        }
    }

    /// Whether it names a design of the user's own.
    pub fn has_rtl(&self) -> bool {
        self.fabric().rtl.is_some()
    }

    /// Gives it this design, whose paths must be absolute. A digest that it pins is of another, and is dropped.
    pub fn set_rtl(&mut self, source: &Source) {
        let source = Some(Source { imposed: true, ..source.clone() });
        match self {
            Self::Link(scenario) => scenario.rtl = source,
            Self::Fabric(fabric) => fabric.rtl = source,
        }
        self.unpin();
    }

    /// Puts it under `flow`, if that is given, with `settings` in place of each port's own. If that changes it, a digest
    /// that it pins is dropped.
    ///
    /// # Errors
    /// If it then holds what belongs to the other kind of flow control.
    pub fn set_flow(&mut self, flow: Option<FlowControl>, settings: &PortSettings) -> Result<(), ScenarioError> {
        let set = |own: &mut FlowControl| flow.is_some_and(|flow| std::mem::replace(own, flow) != flow);
        let is_changed = match self {
            Self::Link(it) => set(&mut it.link.flow) | set_all(&mut it.ports, PortChoice::All, settings),
            Self::Fabric(fabric) => fabric.variants.iter_mut().fold(false, |is_changed, it| {
                is_changed | set(&mut it.fabric.flow) | set_all(&mut it.ports, "all".into(), settings)
            }),
        };
        if is_changed {
            self.unpin();
        }
        self.fabric().plans().map(drop)
    }

    /// Whether it pins a digest.
    pub fn is_pinned(&self) -> bool {
        self.fabric().digest.is_some()
    }

    /// The files that a run of it reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.fabric().inputs().into_iter().chain(self.path().map(trace_path)).collect()
    }

    /// Finds the settings that a simulated port would refuse, with no need to run it.
    ///
    /// # Errors
    /// With the first, by port and key.
    pub fn check_settings(&self) -> Result<(), ScenarioError> {
        self.fabric().check_settings()
    }

    /// The seed in force.
    pub fn seed(&self) -> u64 {
        match self {
            Self::Link(scenario) => scenario.seed(),
            Self::Fabric(fabric) => fabric.seed,
        }
    }
}

impl Scenario {
    /// Reads a scenario file of up to 1 MiB.
    ///
    /// # Errors
    /// If the file cannot be read or is no valid scenario.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        let path = path.as_ref();
        let scenario: Self =
            read_text(path, MAX_FILE_BYTES)?.parse().map_err(|error: ScenarioError| error.in_file(path))?;
        Ok(Self { path: Some(path.into()), ..scenario })
    }

    /// The text of a file that reads back as this scenario.
    ///
    /// # Errors
    /// If a value has no form in TOML, such as a path that is not Unicode.
    pub fn to_toml(&self) -> Result<String, ScenarioError> {
        toml::to_string(self).map_err(|error| ScenarioError::invalid(error.to_string()))
    }
}

/// The files named, and the `.toml` files under the folders named, each once and in a fixed order.
/// Hidden files and folders are left out.
///
/// # Errors
/// If a path cannot be read.
pub fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, ScenarioError> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_toml = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    for root in paths {
        for entry in
            WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|it| !is_hidden(it))
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || (entry.depth() > 0 && !is_toml(entry.path())) => {}
                Ok(entry) => {
                    let is_new = seen.insert(entry.path().canonicalize().unwrap_or_else(|_| entry.path().into()));
                    files.extend(is_new.then(|| entry.into_path()));
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let matters = error.depth() == 0 || is_toml(&path) || path.is_dir();
                    // A link back up the tree has no error of the system's.
                    error
                        .into_io_error()
                        .filter(|_| matters)
                        .map_or(Ok(()), |error| Err(ReadError::Io(path, error)))?;
                }
            }
        }
    }
    Ok(files)
}
