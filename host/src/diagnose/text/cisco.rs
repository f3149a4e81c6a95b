//! Where a port's block starts: in Cisco's `show interface`, in our own text, and under other tools' headings.

use super::block::{is_up, speed};
use super::{Owner, brocade, linux};
use crate::diagnose::snapshots::Snapshot;
use crate::diagnose::{PortFigures, PortKind};

const OTHER_INTERFACES: &str =
    "mgmt ethernet eth gigabitethernet ipstorage iscsi vsan vlan vfc sup-fc loopback fc-tunnel";
/// What comes before an adapter's name, in AIX's `fcstat`, ESXi's `esxcli` and Solaris's `fcinfo`.
const ADAPTERS: [&str; 3] = ["fibre channel statistics report:", "adapter:", "hba port wwn:"];
/// What ends the heading of counters that are not the link's.
const NOT_THE_LINK: [&str; 3] = ["traffic statistics", "driver information", "driver queue statistics"];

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
        _ if OTHER_INTERFACES.split(' ').any(|other| other == prefix) => None,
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

/// Whose figures follow a heading that says no more than that, such as Brocade's `port:  20`.
pub(super) fn plain_heading(line: &str) -> Option<Owner> {
    let adapter = ADAPTERS.iter().find_map(|start| Some(line.strip_prefix(start)?.trim()));
    let is_name = |name: &&str| (1..=32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (adapter.filter(is_name).map(linux::owner))
        .or_else(|| brocade::owner(line.strip_prefix("port")?.trim_matches([' ', ':'])))
        .or_else(|| NOT_THE_LINK.iter().any(|end| line.ends_with(end)).then_some(Owner::OtherInterface))
        .or_else(|| line.starts_with("remote port wwn:").then_some(Owner::OtherInterface))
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
pub(super) fn brief_row(line: &str) -> Option<(Owner, Snapshot)> {
    let (_, owner, rest) = interface(line)?;
    let [vsan, _, _, state, _, _, gbps, ..] = rest.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let is_row = vsan.parse::<u16>().is_ok() && state.starts_with(char::is_alphabetic);
    let figures = PortFigures { link_up: Some(is_up(state) == Some(true)), speed: speed(gbps), ..Default::default() };
    is_row.then(|| (owner, Snapshot { figures, ..Snapshot::default() }))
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
