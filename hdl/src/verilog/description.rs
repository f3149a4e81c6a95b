//! What a block says of itself, which rust-hdl does not pass on. The derives `LogicBlock` and `Described` write it.

#![allow(missing_docs, reason = "only derived code names these")]

use std::cell::Cell;

use super::Role;
use crate::registers::node;

/// Of a struct or a field.
pub struct Said {
    pub name: &'static str,
    pub doc: &'static str,
    pub role: Option<Role>,
}

/// Gives a type's description, if it is a described bundle.
pub type Bundle = fn() -> Option<&'static Description>;

/// A block or a bundle.
pub struct Description {
    pub said: Said,
    pub module: &'static str,
    pub fields: &'static [(Said, Bundle)],
}

/// Stands in for the function of this name that `Described` gives a bundle.
pub trait Undescribed {
    fn bundle() -> Option<&'static Description> {
        None
    }
}

impl<T> Undescribed for T {}

/// What a block that has Verilog in place of a kernel does.
#[derive(Clone, Debug)]
pub enum Template {
    /// A memory of this many words, with a registered read port.
    Ram(usize),
    /// The same, with a read port that needs no clock.
    LutRam(usize),
    /// These words, and then zeros, with a registered output.
    Rom(Vec<u64>),
    /// The same, with no clock.
    Table(Vec<u64>),
}

type Announcement = (Option<&'static Description>, Option<Template>);

thread_local!(static ANNOUNCED: Cell<Announcement> = const { Cell::new((None, None)) });

/// rust-hdl's probes carry only names, so a block leaves the rest here, just before it opens its scope.
pub fn announce(description: &'static Description, template: Option<Template>) {
    ANNOUNCED.set((Some(description), template));
}

pub(super) fn take_announced() -> Announcement {
    ANNOUNCED.take()
}

impl Description {
    pub(super) fn is_ours(&self) -> bool {
        self.module.split("::").next() == module_path!().split("::").next()
    }

    /// The field that `path`, such as `s_axis$tdata`, starts with.
    fn field(&self, path: &str) -> Option<&'static (Said, Bundle)> {
        self.fields.iter().find(|field| Some(field.0.name) == path.split('$').next())
    }

    pub(super) fn role_of(&self, path: &str) -> Option<Role> {
        self.field(path)?.0.role
    }

    pub(super) fn contract(&self) -> String {
        plain(self.said.doc)
    }

    /// What is said of the field that `path` starts with.
    pub(super) fn group(&self, path: &str) -> String {
        plain(self.field(path).map_or("", |field| field.0.doc))
    }

    /// What is said of the member of a bundle that `path` ends with.
    pub(super) fn member(&self, path: &str) -> String {
        let names: Vec<_> = path.split('$').filter(|name| name.parse::<usize>().is_err()).collect();
        let Some((last, bundles @ [_, ..])) = names.split_last() else { return String::new() };
        let owner = bundles.iter().try_fold(self, |owner, name| owner.field(name)?.1());
        plain(owner.and_then(|owner| owner.doc_of(last)).unwrap_or_default())
    }

    fn doc_of(&self, name: &str) -> Option<&'static str> {
        let doc = self.field(name)?.0.doc;
        let is_register = doc.is_empty() && self.said.name.starts_with("Port");
        let register = node::ALL.iter().find(|register| is_register && register.name == name);
        Some(register.map_or(doc, |register| register.description))
    }
}

/// Without rustdoc's links.
fn plain(doc: &str) -> String {
    let doc = doc.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let unlinked = doc.split("](").enumerate().map(|(at, piece)| match piece.split_once(')') {
        Some((_, rest)) if at > 0 => rest,
        _ => piece,
    });
    unlinked.collect::<String>().replace("[`", "`").replace("`]", "`")
}

/// `text` as comment lines.
pub(super) fn comment(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("{indent}// {line}").trim_end())).collect()
}
