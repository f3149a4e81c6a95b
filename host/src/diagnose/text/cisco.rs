//! Where a port's block starts in Cisco's `show interface`, and in our own text.

use super::Owner;
use super::block::{is_up, speed};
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

/// The line that starts an interface's block.
pub(super) struct Heading {
    pub name: String,
    pub owner: Owner,
    pub link_up: Option<bool>,
}

/// Splits `fc 3/12 counters` into a name, whose port that is, and the rest.
pub(super) fn interface(text: &str) -> Option<(String, Owner, &str)> {
    let (prefix, rest) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase() && c != '-')?);
    let kind = match prefix {
        "fc" | "bay" | "ext" => Some(PortKind::Cisco),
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

/// `port a is up`: our own ports have letters.
fn lettered_port(line: &str) -> Option<(String, Owner, &str)> {
    let (letter, rest) = line.strip_prefix("port ")?.split_at_checked(1)?;
    let is_port = letter.as_bytes()[0].is_ascii_lowercase() && (["", ":"].contains(&rest) || rest.starts_with(" is "));
    is_port.then(|| (letter.into(), Owner::Port(letter.into(), None), rest.trim_start()))
}

/// `tunnel3 is up`: its counters must not go to the port above.
fn unknown_interface(line: &str) -> Option<(String, Owner, &str)> {
    let (name, rest) =
        line.split_once(' ').filter(|(_, rest)| rest.starts_with("is up") || rest.starts_with("is down"))?;
    name.ends_with(|c: char| c.is_ascii_digit()).then(|| (name.chars().take(40).collect(), Owner::OtherInterface, rest))
}

pub(super) fn heading(line: &str) -> Option<Heading> {
    let (name, owner, rest) = interface(line).or_else(|| lettered_port(line)).or_else(|| unknown_interface(line))?;
    let link_up = match rest.strip_prefix("is ") {
        Some(state) => Some(state.split([' ', ',']).next().and_then(is_up) == Some(true)),
        None if ["", ":"].contains(&rest) => None,
        // A row of some table, or a port-channel's list of members.
        None => return None,
    };
    Some(Heading { name, owner, link_up })
}

/// A row of `show interface brief`: name, VSAN, two modes, state, optics, mode and speed.
pub(super) fn brief_row(line: &str) -> Option<(Owner, PortFigures)> {
    let (_, owner, rest) = interface(line)?;
    let [vsan, _, _, state, _, _, gbps, ..] = rest.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let is_row = vsan.parse::<u16>().is_ok() && state.starts_with(char::is_alphabetic);
    is_row.then(|| {
        (owner, PortFigures { link_up: Some(is_up(state) == Some(true)), speed: speed(gbps), ..Default::default() })
    })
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
