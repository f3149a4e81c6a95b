//! Scenarios as TOML files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::{DirEntry, WalkDir};

use super::golden::trace_path;
use super::parse::parse;
use super::{Fabric, PortChoice, Scenario, ScenarioError};
use crate::driver::{FlowControl, PortSettings};
use crate::files::{ReadError, read_text};

const MAX_FILE_BYTES: u64 = 1 << 20;

impl FromStr for Scenario {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        if is_fabric(text) {
            return Err(ScenarioError::invalid("it describes a fabric and not one link: use `bbcredit run`"));
        }
        let scenario: Self = parse(text)?;
        scenario.validate()?;
        Ok(scenario)
    }
}

fn is_fabric(text: &str) -> bool {
    parse::<toml::Table>(text)
        .is_ok_and(|table| table.contains_key("fabric") || table.get("links").is_some_and(toml::Value::is_array))
}

/// What a scenario file holds.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a released type, and a run holds one")]
pub enum ScenarioFile {
    /// One link.
    Link(Box<Scenario>),
    /// Several hops: a file with a `[fabric]` table.
    Fabric(Fabric),
}

impl ScenarioFile {
    /// Reads a file of up to 1 MiB.
    ///
    /// # Errors
    /// If the file cannot be read or is not valid.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        let path = path.as_ref();
        let text = read_text(path, MAX_FILE_BYTES)?;
        let file = if is_fabric(&text) {
            text.parse().map(|mut fabric: Fabric| {
                fabric.path = Some(path.into());
                Self::Fabric(fabric)
            })
        } else {
            text.parse().map(|scenario| Self::Link(Box::new(Scenario { path: Some(path.into()), ..scenario })))
        };
        file.map_err(|error| error.in_file(path))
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
        match self {
            Self::Link(scenario) => scenario.rtl.is_some(),
            Self::Fabric(fabric) => fabric.rtl.is_some(),
        }
    }

    /// Gives it this design, whose paths must be absolute. A digest that it pins is of another, and is dropped.
    pub fn set_rtl(&mut self, source: &crate::rtl::Source) {
        let (rtl, digest) = match self {
            Self::Link(scenario) => (&mut scenario.rtl, &mut scenario.digest),
            Self::Fabric(fabric) => (&mut fabric.rtl, &mut fabric.digest),
        };
        (*rtl, *digest) = (Some(crate::rtl::Source { imposed: true, ..source.clone() }), None);
    }

    /// Puts it under `flow`, if that is given, with `settings` in place of each port's own. If that changes it, a digest
    /// that it pins is dropped.
    ///
    /// # Errors
    /// If it then holds what belongs to the other kind of flow control.
    pub fn set_flow(&mut self, flow: Option<FlowControl>, settings: &PortSettings) -> Result<(), ScenarioError> {
        let result = match self {
            Self::Link(scenario) => {
                let before = (scenario.link.flow, scenario.ports.clone());
                scenario.link.flow = flow.unwrap_or(before.0);
                scenario.ports.extend(
                    (*settings != PortSettings::default() && !before.1.contains_key(&PortChoice::All))
                        .then(|| (PortChoice::All, settings.clone())),
                );
                scenario.ports.values_mut().for_each(|own| *own = settings.or(own));
                scenario.digest.take_if(|_| (scenario.link.flow, &scenario.ports) != (before.0, &before.1));
                scenario.validate()
            }
            Self::Fabric(_) if flow == Some(FlowControl::Pause) || *settings != PortSettings::default() => {
                Err(ScenarioError::invalid("it describes a fabric, and only a link can be under pause"))
            }
            Self::Fabric(_) => Ok(()),
        };
        result.map_err(|error| error.in_file(self.path().unwrap_or("".as_ref())))
    }

    /// Whether it pins a digest.
    pub fn is_pinned(&self) -> bool {
        match self {
            Self::Link(scenario) => scenario.digest.is_some(),
            Self::Fabric(fabric) => fabric.digest.is_some(),
        }
    }

    /// The files that a run of it reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let replays = if let Self::Link(scenario) = self { scenario.inputs() } else { Vec::new() };
        replays.into_iter().chain(self.path().into_iter().flat_map(|path| [path.into(), trace_path(path)])).collect()
    }

    /// Finds the settings that a simulated port would refuse, with no need to run it.
    ///
    /// # Errors
    /// With the first, by port and key.
    pub fn check_settings(&self) -> Result<(), ScenarioError> {
        let invalid = |message| ScenarioError::Invalid { path: self.path().map(Into::into), line: None, message };
        match self {
            Self::Link(scenario) => scenario.plan(scenario.link.speed()).check_settings().map_err(invalid),
            Self::Fabric(fabric) => fabric.check_settings(),
        }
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
