//! What the source says of each block, which rust-hdl does not pass on: its type's name, and its doc comments.

use std::collections::BTreeSet;

use crate::registers::node;

pub(super) struct Description {
    pub name: &'static str,
    is_block: bool,
    doc: &'static str,
    fields: &'static [Field],
    /// A macro adds fields.
    has_more: bool,
}

pub(super) struct Field {
    name: &'static str,
    kind: &'static str,
    doc: &'static str,
}

const ALL: &[Description] = include!(concat!(env!("OUT_DIR"), "/descriptions.rs"));

impl Description {
    /// The block of ours that has these fields.
    pub fn of(present: &BTreeSet<&str>) -> Option<&'static Self> {
        ALL.iter().filter(|it| it.is_block).find(|block| {
            let may_lack = |field: &Field| {
                ["Vec<", "WideOnly<"].iter().any(|kind| field.kind.starts_with(kind)) || field.name.starts_with('_')
            };
            block.fields.iter().all(|field| present.contains(field.name) || may_lack(field))
                && (block.has_more || present.iter().all(|name| block.field(name).is_some()))
        })
    }

    fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn contract(&self) -> String {
        plain(self.doc)
    }

    /// What is said of the field that `path`, such as `s_axis$tdata`, starts with.
    pub fn group(&self, path: &str) -> String {
        plain(path.split('$').next().and_then(|name| self.field(name)).map_or("", |field| field.doc))
    }

    /// What is said of the member of a bundle that `path` ends with.
    pub fn member(&self, path: &str) -> String {
        let (mut owner, mut names) = (self, path.split('$').filter(|name| name.parse::<usize>().is_err()).peekable());
        while let Some(field) = names.next().and_then(|name| owner.field(name)) {
            if names.peek().is_none() {
                return if owner.is_block { String::new() } else { plain(owner.doc_of(field)) };
            }
            let mut words = field.kind.split(|c: char| !c.is_alphanumeric());
            let Some(bundle) = words.find_map(Self::bundle) else { break };
            owner = bundle;
        }
        String::new()
    }

    /// The input end of a bundle may have no declaration of its own.
    fn bundle(name: &str) -> Option<&'static Self> {
        let named = |name| ALL.iter().find(|it| !it.is_block && it.name == name);
        named(name).or_else(|| named(name.strip_suffix("In")?))
    }

    fn doc_of(&self, field: &Field) -> &'static str {
        let see = field.doc.strip_prefix("See [`").and_then(|rest| rest.strip_suffix("`].")?.split_once("::"));
        let referred = see.and_then(|(bundle, name)| Some(Self::bundle(bundle)?.field(name)?.doc));
        let is_register = field.doc.is_empty() && self.name.starts_with("Port");
        let register = node::ALL.iter().find(|register| is_register && register.name == field.name);
        referred.or(register.map(|register| register.description)).unwrap_or(field.doc)
    }
}

/// Without rustdoc's links.
fn plain(doc: &str) -> String {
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
