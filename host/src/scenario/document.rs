//! A scenario's TOML: its variants and other changes laid over it, and errors that give the line.

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::ScenarioError;
use super::model::VERSION;
use super::validate::{self, require};
use crate::text::did_you_mean;

const MAX_VARIANTS: usize = 32;
/// What is the same in every variant.
const OF_FILE: [&str; 6] = ["version", "description", "seed", "digest", "rtl", "variants"];
/// What `expect` holds beside a link's ports.
const OF_WHOLE: [&str; 5] = ["verdict", "culprit", "cycle", "victims", "traffic"];

#[derive(Clone)]
pub(super) struct Document<'a> {
    text: &'a str,
    table: DeTable<'a>,
}

/// Turns serde's list of every valid name into the nearest one.
fn with_nearest_name(message: &str) -> Option<String> {
    let (what, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
        .into_iter()
        .find_map(|(what, start)| Some((what, message.strip_prefix(start)?)))?;
    let (unknown, valid) = rest.rsplit_once("`, expected ")?;
    let guess = did_you_mean(unknown, valid.split('`').skip(1).step_by(2));
    let hint = if guess.is_empty() { format!("; here it must be {valid}") } else { guess };
    Some(format!("unknown {what} `{unknown}`{hint}"))
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ScenarioError> {
        let mut document = Self { text: text.trim_start_matches('\u{feff}'), table: DeTable::new() };
        document.table = DeTable::parse(document.text).map(Spanned::into_inner).map_err(|error| {
            // A stray character is often invisible, so a syntax error quotes its line.
            let line = document.line_of(&error);
            let quoted = line.and_then(|line| document.text.lines().nth(line - 1)).unwrap_or_default();
            let message =
                format!("{}, in {:?}", error.message().trim_end(), String::from_iter(quoted.chars().take(80)));
            ScenarioError::Invalid { path: None, line, message }
        })?;
        // A newer format's keys would otherwise be reported as mistakes.
        let version = document.table.get("version").and_then(|it| it.get_ref().as_integer()?.as_str().parse().ok());
        version.into_iter().try_for_each(validate::version).map_err(ScenarioError::invalid)?;
        Ok(document)
    }

    fn line_of(&self, error: &toml::de::Error) -> Option<usize> {
        error.span().map(|span| 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, ScenarioError> {
        T::deserialize(Deserializer::from(Spanned::new(0..0, self.table.clone()))).map_err(|error| {
            let message = with_nearest_name(error.message()).unwrap_or_else(|| match error.message().trim_end() {
                "missing field `version`" => {
                    format!("the version is missing: start the file with `version = {VERSION}`")
                }
                message => message
                    .replace("expected u32", "expected a whole number")
                    .replace("expected u64", "expected a whole number")
                    .replace("expected usize", "expected a whole number"),
            });
            ScenarioError::Invalid { path: None, line: self.line_of(&error), message }
        })
    }

    /// Whether it lists its links, and does not describe one under `[link]`.
    pub fn lists_links(&self) -> bool {
        self.table.contains_key("fabric") || self.table.get("links").is_some_and(|it| it.get_ref().is_array())
    }

    /// Whether a [`Scenario`](super::Scenario) can hold it.
    pub fn is_plain_link(&self) -> bool {
        !self.lists_links() && !self.table.contains_key("variants") && self.clone().split_expect().table.is_empty()
    }

    /// Takes out what a link expects of the run as a whole.
    pub fn split_expect(&mut self) -> Self {
        let mut table = DeTable::new();
        if let Some(expect) = table_at(&mut self.table, "expect") {
            table.extend(OF_WHOLE.into_iter().filter_map(|key| expect.remove_entry(key)));
        }
        Self { text: self.text, table }
    }

    /// The whole of each variant, with its name. A file that has none is its own, with no name.
    pub fn variants(mut self) -> Result<Vec<(Option<String>, Self)>, String> {
        let listed = match self.table.remove("variants").map(Spanned::into_inner) {
            Some(DeValue::Array(listed)) if !listed.is_empty() => listed,
            None | Some(DeValue::Array(_)) => return Ok(vec![(None, self)]),
            Some(_) => return Err("start each variant with [[variants]]".into()),
        };
        let (count, mut variants) = (listed.len(), Vec::<(Option<String>, Self)>::new());
        require(count <= MAX_VARIANTS, || format!("it has {count} variants, and the limit is {MAX_VARIANTS}"))?;
        for variant in listed {
            let mut changes = variant.get_ref().as_table().cloned().unwrap_or_default();
            let name = changes.remove("name").and_then(|name| name.get_ref().as_str().map(String::from));
            let name = name.filter(|name| !name.trim().is_empty() && !name.contains(char::is_control));
            let name = name.ok_or("each variant needs a one-line `name`")?;
            require(variants.iter().all(|it| it.0.as_ref() != Some(&name)), || {
                format!("two variants are named {name:?}")
            })?;
            let mut whole = self.clone();
            match OF_FILE.into_iter().find(|&key| changes.contains_key(key)) {
                Some(key) => Err(format!("`{key}` is the same for all variants: put it above the first")),
                None => whole.lay_table(changes),
            }
            .map_err(|problem| format!("variant {name:?}: {problem}"))?;
            variants.push((Some(name), whole));
        }
        Ok(variants)
    }

    /// Makes the changes that `other` holds.
    pub fn lay(&mut self, other: &Self) -> Result<(), String> {
        self.lay_table(other.table.clone())
    }

    fn lay_table(&mut self, mut changes: DeTable<'a>) -> Result<(), String> {
        // A change to many ports also replaces what was said of one of them.
        if let Some((ports, changed)) = table_at(&mut self.table, "ports").zip(table_at(&mut changes, "ports")) {
            for (wide, settings) in changed.iter().map(|(name, settings)| (name.get_ref(), settings.get_ref())) {
                let is_within = |name: &str| wide == "all" || name.split_once(':').is_some_and(|it| it.0 == wide);
                for (_, own) in ports.iter_mut().filter(|(name, _)| is_within(name.get_ref())) {
                    if let DeValue::Table(own) = own.get_mut() {
                        settings.as_table().into_iter().flatten().for_each(|(key, _)| drop(own.remove(key)));
                    }
                }
            }
        }
        merge(&mut self.table, changes)
    }
}

fn table_at<'t, 'a>(table: &'t mut DeTable<'a>, key: &str) -> Option<&'t mut DeTable<'a>> {
    if let DeValue::Table(inner) = table.get_mut(key)?.get_mut() { Some(inner) } else { None }
}

/// A link's ends, in an order of their own.
fn ends<'t>(link: &'t DeValue) -> Vec<&'t str> {
    let listed = link.get("ends").and_then(|ends| ends.get_ref().as_array());
    let mut ends: Vec<_> = listed.into_iter().flatten().filter_map(|end| end.get_ref().as_str()).collect();
    ends.sort_unstable();
    ends
}

/// Tables are merged, links are changed, events and routes are added, and all else is replaced.
fn merge<'a>(base: &mut DeTable<'a>, changes: DeTable<'a>) -> Result<(), String> {
    for (key, change) in changes {
        let name = &**key.get_ref();
        let is_range =
            ["min", "max"].into_iter().any(|end| change.get_ref().get(end).is_some_and(|it| !it.get_ref().is_table()));
        match (base.get_mut(name).map(Spanned::get_mut), change.get_ref().clone()) {
            (Some(DeValue::Table(table)), DeValue::Table(changes)) if !is_range => merge(table, changes)?,
            (Some(DeValue::Array(links)), DeValue::Array(changes)) if name == "links" => {
                for change in changes.iter().map(Spanned::get_ref) {
                    let place = links.iter().position(|link| ends(link.get_ref()) == ends(change));
                    let missing = || format!("no link joins {:?}, and a variant cannot add one", ends(change));
                    merge_entry(&mut links.as_mut()[place.ok_or_else(missing)?], change)?;
                }
            }
            (Some(DeValue::Array(list)), DeValue::Array(more)) if ["events", "routes"].contains(&name) => {
                more.into_iter().for_each(|entry| list.push(entry));
            }
            // An entry goes by its place, and a link also by its ends, as in `links."core:edge"`.
            (Some(DeValue::Array(list)), DeValue::Table(entries)) => {
                for (entry, change) in entries.iter().map(|(entry, change)| (entry.get_ref(), change.get_ref())) {
                    let mut named: Vec<_> = entry.split(':').collect();
                    named.sort_unstable();
                    let place = entry.parse().ok().filter(|&place| place < list.len());
                    let place = place.or_else(|| list.iter().position(|link| ends(link.get_ref()) == named));
                    let missing =
                        || format!("`{name}` has no entry {entry:?}: count from 0, or name a link's ends as x:y");
                    merge_entry(&mut list.as_mut()[place.ok_or_else(missing)?], change)?;
                }
            }
            _ => drop(base.insert(key, change)),
        }
    }
    Ok(())
}

fn merge_entry<'a>(entry: &mut Spanned<DeValue<'a>>, change: &DeValue<'a>) -> Result<(), String> {
    let (DeValue::Table(entry), DeValue::Table(change)) = (entry.get_mut(), change) else {
        return Err("only the keys of a list's entry can be changed, or else the whole list".into());
    };
    merge(entry, change.clone().into_iter().filter(|(key, _)| key.get_ref() != "ends").collect())
}
