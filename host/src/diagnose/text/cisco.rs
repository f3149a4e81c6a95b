//! Cisco's `show interface` in all its forms, and any text that labels its figures the same way.
//!
//! Releases write `7 frames input`, `Rx total frames: 7` or `7 frames, 9 bytes received`. Each
//! clause is reduced to a number, a direction and the words that remain, and those are matched.

use super::{Line, Owner, clock, store};
use crate::diagnose::figures::{Field, field};
use crate::diagnose::{PortFigures, PortKind};

const OTHER_INTERFACES: [&str; 12] = [
    "mgmt",
    "ethernet",
    "eth",
    "gigabitethernet",
    "ipstorage",
    "iscsi",
    "vsan",
    "vlan",
    "vfc",
    "sup-fc",
    "loopback",
    "fc-tunnel",
];

const AGE_LABELS: [&str; 3] = ["seconds since counters were cleared", "seconds since clear", "seconds_since_clear"];

/// The line that starts an interface's block.
pub(super) struct Heading {
    pub name: String,
    pub owner: Owner,
    pub link_up: Option<bool>,
}

/// Splits `fc 3/12 counters` into a name, whose port that is, and the rest.
fn interface(text: &str) -> Option<(String, Owner, &str)> {
    let (prefix, rest) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase() && c != '-')?);
    let kind = match prefix {
        "fc" => Some(PortKind::Cisco),
        "port-channel" | "san-port-channel" => Some(PortKind::PortChannel),
        "fcip" => Some(PortKind::Fcip),
        _ if OTHER_INTERFACES.contains(&prefix) => None,
        _ => return None,
    };
    let rest = rest.trim_start();
    let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '/').unwrap_or(rest.len()));
    if !(1..=16).contains(&number.len()) {
        return None;
    }
    let space = if kind == Some(PortKind::PortChannel) && text[prefix.len()..].starts_with(' ') { " " } else { "" };
    let name = format!("{prefix}{space}{number}");
    let owner = kind.map_or(Owner::OtherInterface, |kind| Owner::Port(name.clone(), Some(kind)));
    Some((name, owner, rest.trim_start()))
}

/// `a`, `port a` or `port a is up`: our own ports have letters.
fn lettered_port(line: &str) -> Option<(String, Owner, &str)> {
    let (letter, rest) = line.strip_prefix("port ").unwrap_or(line).split_at_checked(1)?;
    let is_port =
        letter.as_bytes()[0].is_ascii_lowercase() && (rest.is_empty() || rest == ":" || rest.starts_with(" is "));
    is_port.then(|| (letter.into(), Owner::Port(letter.into(), None), rest.trim_start()))
}

pub(super) fn heading(line: &str) -> Option<Heading> {
    let (name, owner, rest) = interface(line).or_else(|| lettered_port(line))?;
    let state = rest.strip_prefix("is ").and_then(|state| state.split([' ', ',']).next());
    let (owner, link_up) = match (state, rest) {
        (Some("up" | "trunking"), _) => (owner, Some(true)),
        (Some("down" | "administratively"), _) => (owner, Some(false)),
        (Some(_), _) | (None, "" | ":") => (owner, None),
        // A row of some table, or a port-channel's list of members.
        _ => return None,
    };
    Some(Heading { name, owner, link_up })
}

/// The one port that a command names, for output that a filter has left without a heading.
pub(super) fn port_in_command(command: &str) -> Option<Owner> {
    let mut words = command.trim_start_matches(['`', ' ']).splitn(3, ' ');
    let (show, noun) = (words.next()?, words.next()?);
    if !(show.starts_with("sh") && noun.starts_with("int")) {
        return None;
    }
    let (_, owner, rest) = interface(words.next()?.trim_start())?;
    (!rest.starts_with(['-', ','])).then_some(owner)
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty())
}

fn direction(word: &str) -> Option<Direction> {
    match word {
        "rx" | "in" | "input" | "receive" | "received" => Some(Direction::In),
        "tx" | "out" | "output" | "transmit" | "transmitted" | "sent" => Some(Direction::Out),
        _ => None,
    }
}

/// Reads labelled figures. It keeps a buffer, so that a line costs no allocation.
#[derive(Default)]
pub(super) struct Labels {
    phrase: String,
}

impl Labels {
    pub fn line(&mut self, line: &str, figures: &mut PortFigures) -> Line {
        if let Some(read) = special(line, figures) {
            return read;
        }
        if !line.bytes().any(|byte| byte.is_ascii_digit()) {
            return Line::Unknown;
        }
        // Class rows look like totals, and what follows their comma has no label of its own.
        if line.contains("class")
            && ["class-", "class 2", "class 3", "class f"].iter().any(|class| line.contains(class))
        {
            return Line::Unknown;
        }
        let mut result = Line::Unknown;
        for clause in clauses(line) {
            let Some((value, own_direction)) = self.reduce(clause) else {
                continue;
            };
            let way = own_direction.or_else(|| words(line).find_map(direction));
            if let Some(field) = meaning(&self.phrase, way) {
                let read = store(figures, field, value.replace(',', "").parse().ok());
                result = if read > result { read } else { result };
            }
        }
        result
    }

    /// Leaves the clause's telling words in `phrase`, and returns its number and direction.
    fn reduce<'a>(&mut self, clause: &'a str) -> Option<(&'a str, Option<Direction>)> {
        let is_number = |word: &&str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                && word.bytes().all(|b| b.is_ascii_digit() || b",.".contains(&b))
        };
        let labelled =
            clause.rsplit_once(':').map(|(label, value)| (label, value.split_whitespace().next().unwrap_or("")));
        let (label, value) = match labelled {
            Some((label, value)) => (label, Some(value).filter(is_number)?),
            None if clause.ends_with("/sec") => {
                let (before, unit) = clause.rsplit_once(' ')?;
                (unit, before.split_whitespace().next_back().filter(is_number)?)
            }
            None => {
                let leading = clause.split_once(' ').filter(|(value, _)| is_number(value));
                let trailing = || clause.rsplit_once(' ').filter(|(_, value)| is_number(value));
                leading.map(|(value, label)| (label, value)).or_else(trailing)?
            }
        };
        self.phrase.clear();
        let mut way = None;
        for word in words(label) {
            if let Some(found) = direction(word) {
                way = way.or(Some(found));
            } else if !["total", "b2b", "is", "2.5us", "2.5", "us"].contains(&word) {
                if !self.phrase.is_empty() {
                    self.phrase.push(' ');
                }
                self.phrase.push_str(if word == "credits" { "credit" } else { word });
            }
        }
        Some((value, way))
    }
}

/// Splits at commas, except those between thousands.
fn clauses(line: &str) -> impl Iterator<Item = &str> {
    let bytes = line.as_bytes();
    let is_digit = move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let groups_digits =
        move |at: usize| at > 0 && is_digit(at - 1) && (at + 1..at + 4).all(is_digit) && !is_digit(at + 4);
    let ends = line.match_indices(',').map(|(at, _)| at).filter(move |&at| !groups_digits(at));
    let mut start = 0;
    ends.chain([line.len()]).map(move |end| line[std::mem::replace(&mut start, end + 1)..end].trim())
}

fn meaning(phrase: &str, way: Option<Direction>) -> Option<Field> {
    let either = |inward, outward| way.map(|way| if way == Direction::In { inward } else { outward });
    let has = |part| phrase.contains(part);
    Some(match phrase {
        "frames" => either(field!(frames_in), field!(frames_out))?,
        "bytes" => either(field!(bytes_in), field!(bytes_out))?,
        "credit" => either(field!(rx_credits), field!(tx_credits))?,
        "credit remaining" => either(field!(rx_credit_remaining), field!(tx_credit_remaining))?,
        "credit transitions to zero" | "credit transitions from zero" | "transitions to zero" => {
            either(field!(rx_transitions_to_zero), field!(tx_transitions_to_zero))?
        }
        "ols" | "offline sequences ols" => either(field!(ols_in), field!(ols_out))?,
        "lrr" | "link reset responses lrr" => either(field!(lrr_in), field!(lrr_out))?,
        "nos" | "non operational sequences nos" => either(field!(nos_in), field!(nos_out))?,
        "crc" | "crc fcs" | "crc errors" | "invalid crc" | "invalid crcs" | "invalid crc fcs" => field!(crc_errors),
        "invalid transmission words" | "invalid words" => field!(invalid_words),
        "fec uncorrected blocks" => field!(fec_uncorrected),
        "too long" | "too long frames" | "frames too long" => field!(too_long),
        "too short" | "too short frames" | "frames too short" => field!(too_short),
        "timeout discards" if way == Some(Direction::In) => field!(rx_timeout_discards),
        "timeout discards" => field!(timeout_discards),
        "credit loss" => field!(credit_loss),
        "credit excess" | "excess credit returns" => field!(credit_excess),
        "link resets" => field!(link_resets),
        "state change number bb sc n" => field!(bb_sc_n),
        "overruns" | "buffer overruns" => field!(overruns),
        _ if !(phrase.ends_with("frames sec") || phrase.starts_with("txwait") || has("bb sc")) => return None,
        _ if has("vl") || has("percent") => return None,
        _ if phrase.ends_with("frames sec") => {
            either(field!(recent_frames_in_per_second), field!(recent_frames_out_per_second))?
        }
        _ if phrase.starts_with("txwait") => field!(txwait_ticks),
        _ if has("bb scs") && has("actions") => field!(bb_scs_actions),
        _ if has("bb scr") && has("actions") => field!(bb_scr_actions),
        _ if has("bb scs") && has("resent") => field!(bb_scs_credits_resent),
        _ if has("bb scr") && has("restored") => field!(bb_scr_credits_restored),
        _ => return None,
    })
}

/// The lines whose value is not one whole number.
fn special(line: &str, figures: &mut PortFigures) -> Option<Line> {
    if let Some(rest) = line.strip_prefix("last clearing of") {
        figures.seconds_since_clear = clock::age(rest.split_once("counters")?.1);
    } else if let Some(rest) = AGE_LABELS.iter().find_map(|label| line.strip_prefix(label)) {
        figures.seconds_since_clear = rest.trim_matches([' ', ':']).parse().ok().filter(|age: &f64| age.is_finite());
    } else if let Some(rest) = line.trim_start_matches("operating ").strip_prefix("speed") {
        figures.speed = Some(rest.trim_start_matches(" is").trim_matches([' ', ':']).parse().ok()?);
    } else if line.starts_with("percentage") {
        let (label, shares) = line.split_once("1s/1m/1h/72h")?;
        if !label.contains("tx") || label.contains("vl") {
            return Some(Line::Unknown);
        }
        let minute: u8 = shares.split('/').nth(1)?.trim_matches([' ', '%']).parse().ok()?;
        figures.recent_txwait_share = Some(f64::from(minute.min(100)) / 100.0);
    } else {
        return None;
    }
    Some(Line::Used)
}
