//! What a design leaves unknown: an X, an undriven wire, or a register before its first value.
//!
//! Verilator draws all of these from one generator. Its C++ is edited here so that each has a number, and can be random or zero alone.

use std::collections::{HashMap, HashSet};
use std::fmt;

use crate::translate::verilog_name;

/// Why a value is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The design assigns X, or reads past the end of an array.
    X,
    /// Nothing drives the wire.
    Undriven,
    /// The register has no initial value.
    PowerUp,
}

/// One unknown value of a design.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// Why it is.
    pub cause: Cause,
    /// The signal that takes it. Empty if that cannot be told.
    pub signal: String,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.cause, &*self.signal) {
            (Cause::X, "") => write!(f, "an X"),
            (Cause::X, signal) => write!(f, "an X in `{signal}`"),
            (Cause::Undriven, signal) => write!(f, "`{signal}`, which nothing drives"),
            (Cause::PowerUp, signal) => write!(f, "the value of `{signal}` at power-up"),
        }
    }
}

impl Unknown {
    const CAUSES: [Cause; 3] = [Cause::X, Cause::Undriven, Cause::PowerUp];

    pub(crate) fn to_line(&self) -> String {
        format!("{} {}\n", self.cause as usize, self.signal)
    }

    pub(crate) fn from_line(line: &str) -> Option<Self> {
        let (cause, signal) = line.split_once(' ')?;
        Some(Self { cause: *Self::CAUSES.get(cause.parse::<usize>().ok()?)?, signal: signal.into() })
    }
}

/// The values that one model's unknowns take. By default all are zero.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    /// The same seed gives an unknown the same value, whichever others are random. One seed in four gives all ones.
    pub seed: u64,
    /// For each of [the library's unknowns](crate::WatchedLibrary::unknowns), whether it is random.
    pub is_random: Vec<bool>,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The first member of the design that `text` names.
fn first_member(text: &str) -> Option<&str> {
    let rest = text
        .match_indices("vlSelf")
        .find_map(|(at, _)| ["vlSelf->", "vlSelfRef."].iter().find_map(|start| text[at..].strip_prefix(start)))?;
    rest.split(|c| !is_in_name(c)).next()
}

/// What a statement assigns to.
fn assigned(statement: &str) -> Option<&str> {
    let target = statement.split_once(" = ")?.0.rsplit(['{', '}']).next()?.split('[').next()?;
    target.trim_end().rsplit(|c| !is_in_name(c)).next()
}

/// Edits `files`, each a name and its C++, for what lies below the instance `guest` of the design `top`.
pub(crate) fn number(files: &mut [(String, String)], top: &str, guest: &str) -> Vec<Unknown> {
    let scope = format!("{guest}__DOT__");
    let (mut places, mut members) = (HashMap::new(), Vec::new());
    for (file, text) in files.iter_mut().filter(|(_, text)| text.contains("RAND_RESET")) {
        // A module that Verilator did not inline has files of its own.
        let module = file.strip_prefix(&format!("V{top}_")).and_then(|rest| rest.split("__").next()).unwrap_or("");
        let is_guest_module = !module.is_empty() && !module.starts_with(top);
        let (mut edited, mut rest) = (String::new(), &**text);
        for statement in text.split_inclusive(';') {
            // A wide value passes through a temporary, and is named by the next statement.
            let site = call(statement).and_then(|call| Some((call, first_member(rest)?)));
            rest = &rest[statement.len()..];
            let is_verilators = |member: &str| member.contains("__V") && !member.contains("__Vxrand");
            match site.filter(|(_, member)| (is_guest_module || member.contains(&scope)) && !is_verilators(member)) {
                Some(((before, size, after), member)) => {
                    let number = *places.entry((module.to_owned(), member.to_owned())).or_insert_with(|| {
                        members.push((member.to_owned(), size == "W" || statement.contains('[')));
                        members.len() - 1
                    });
                    edited += &format!("{before}unknown_{size}({number}, {after}");
                }
                None => edited += statement,
            }
        }
        *text = edited;
    }

    let statements = || files.iter().flat_map(|(_, text)| text.split(';'));
    let logic = || statements().filter(|it| !it.contains("unknown_") && !it.contains("RAND_RESET"));
    let driven: HashSet<_> = logic().filter_map(assigned).collect();
    let plain = |member: &str| {
        let below = member.split_once(&scope).map_or(member, |(_, below)| below);
        verilog_name(
            &below.replace("__PVT__", "").replace("__BRA__", "[").replace("__KET__", "]").replace("__DOT__", "."),
        )
    };
    // Verilator may have dissolved the signal that takes an X, and then only the waveform's code knows it.
    let traced = |statement: &str| {
        let declaration = format!("(c+{},", statement.split_once("full")?.1.split_once("(oldp+")?.1.split(',').next()?);
        Some(statements().find_map(|it| it.split_once(&declaration))?.1.split('"').nth(1)?.to_owned())
    };
    let taker = |x: &str| {
        let mut uses: Vec<_> = logic().filter(|it| it.contains(x)).collect();
        uses.sort_by_key(|it| it.split_whitespace().count());
        let is_signal = |member: &&str| !member.replace("__Vdly__", "").contains("__V");
        uses.iter()
            .find_map(|it| traced(it).or(assigned(it).filter(is_signal).map(|it| plain(&it.replace("__Vdly__", "")))))
    };
    let describe = |(member, is_array): &(String, bool)| match member.contains("__Vxrand") {
        true => Unknown { cause: Cause::X, signal: taker(member).unwrap_or_default() },
        false if *is_array || driven.contains(&**member) => Unknown { cause: Cause::PowerUp, signal: plain(member) },
        false => Unknown { cause: Cause::Undriven, signal: plain(member) },
    };
    members.iter().map(describe).collect()
}

/// Splits a statement round a call such as `VL_RAND_RESET_I(`, and gives the letter for its size.
fn call(statement: &str) -> Option<(&str, &str, &str)> {
    let start = statement[..statement.find("RAND_RESET")?].rfind("VL_")?;
    let (name, after) = statement[start..].split_once('(')?;
    Some((&statement[..start], name.rsplit('_').next().filter(|size| ["I", "Q", "W"].contains(size))?, after))
}

#[test]
fn each_unknown_of_the_guest_is_numbered_and_named() {
    let text = "vlSelf->clock = VL_RAND_RESET_I(1);\nvlSelf->t__DOT__g__DOT__a__DOT__b = VL_RAND_RESET_I(8);\n\
        vlSelfRef.t__DOT__g__DOT__c = VL_SCOPED_RAND_RESET_Q(40, hash, 7ull);\n\
        vlSelf->t__DOT__g__DOT____Vxrand_h1__0 = (3U & VL_RAND_RESET_I(2));\n\
        vlSelf->t__DOT__g__DOT__a__DOT__b \n = vlSelf->t__DOT__g__DOT____Vxrand_h1__0;";
    let mut files = [("Vt___024root__Slow.cpp".to_owned(), text.to_owned())];
    let names: Vec<_> = number(&mut files, "t", "g").iter().map(Unknown::to_string).collect();
    assert_eq!(names, ["the value of `a.b` at power-up", "`c`, which nothing drives", "an X in `a.b`"]);
    let calls = ["clock = VL_RAND_RESET_I(1)", "unknown_I(0, 8)", "unknown_Q(1, 40, hash", "unknown_I(2, 2)"];
    assert!(calls.iter().all(|call| files[0].1.contains(call)), "{}", files[0].1);
}
