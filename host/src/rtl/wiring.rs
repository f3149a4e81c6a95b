//! Which of a module's ports serves each of our pins.

use bbcredit_hdl::Width;
use regex::Regex;
use verilator::{Direction, Port};

use super::pins::{Part, Pin, Role};
use super::renames::{parse_rename, parse_slice, parse_tie};
use super::{Handshake, Misfit, Remedy, RtlError, Source};
use crate::text::did_you_mean;

pub(super) struct Wire {
    pub pin: &'static Pin,
    pub port: Port,
    pub inverted: bool,
    /// Which of the port's bits: how many, and how far from its lowest index they begin.
    pub width: u32,
    pub offset: u32,
}

pub(super) struct Wiring {
    pub role: Role,
    /// Of its data, if it has any.
    pub data_width: Width,
    pub wires: Vec<Wire>,
    /// Inputs that are held, each at this Verilog literal.
    pub ties: Vec<(Port, String)>,
}

impl Wiring {
    /// Matches `ports` to the pins, or lists all that is wrong.
    pub fn of(ports: &[Port], source: &Source, has_fixed_depth: bool) -> Result<Self, RtlError> {
        let renames = source.port.iter().map(|text| parse_rename(text)).collect::<Result<Vec<_>, _>>()?;
        let mut ties = source.tie.iter().map(|text| parse_tie(text, ports)).collect::<Result<Vec<_>, _>>()?;
        ties = ties
            .iter()
            .enumerate()
            .filter(|(at, tie)| ties[at + 1..].iter().all(|later| later.0 != tie.0))
            .map(|it| it.1.clone())
            .collect();
        let slices = renames.iter().map(|rename| parse_slice(rename.1, ports)).collect::<Result<Vec<_>, _>>()?;
        let slices: Vec<_> = slices.into_iter().flatten().collect();
        let is_whole =
            |port: &&Port| slices.iter().all(|slice| slice.of != *port) || renames.iter().any(|it| it.1 == port.name);
        let ports: Vec<_> =
            ports.iter().filter(is_whole).chain(slices.iter().map(|slice| &slice.alone)).cloned().collect();
        let wire = |pin, port: &Port, inverted| {
            let (of, offset) =
                slices.iter().find(|slice| slice.alone == *port).map_or((port, 0), |it| (it.of, it.offset));
            Wire { pin, port: of.clone(), inverted, width: port.width, offset }
        };
        let pulses = source.handshake == Handshake::Pulse;
        let is_absent = |pin: &Pin| pulses && pin.name == "rrdy_sent";
        let is_tied = |name: &str| ties.iter().any(|(port, _)| port.name == name);
        let rename = |pin: &Pin| renames.iter().rev().find(|rename| rename.0 == pin.name);
        let wanted = |pin: &Pin| rename(pin).map_or(pin.name, |rename| rename.1);
        // A port that was given another use does not also serve the pin of its own name.
        let is_free =
            |pin: &Pin, name: &str| rename(pin).is_some() || !is_tied(name) && renames.iter().all(|it| it.1 != name);
        let find = |pin: &Pin| {
            ports.iter().find(|port| port.name == wanted(pin) && is_free(pin, &port.name) && !is_absent(pin))
        };

        let matched = |role: Role| role.pins(Width::Bits64).iter().filter_map(|pin| Some((pin, find(pin)?)));
        // Of equals, the last wins.
        let role = [Role::Buffer, Role::Port, Role::Engine].into_iter().max_by_key(|&role| matched(role).count());
        let role = role.unwrap_or(Role::Engine);
        let is_wide = matched(role).any(|(pin, port)| pin.width == 64 && port.width == 64);
        let data_width = if is_wide { Width::Bits64 } else { Width::Bits32 };
        let pins = role.pins(data_width);
        if let Some((ours, ..)) = renames.iter().find(|rename| pins.iter().all(|pin| pin.name != rename.0)) {
            let names: Vec<_> = pins.iter().map(|pin| pin.name).collect();
            let problem = format!("the left side must be one of {}{}", names.join(", "), did_you_mean(ours, &names));
            return Err(RtlError::Invalid(format!("cannot rename a port as {ours:?}: {problem}")));
        }
        let shown = |part: Part| pins.iter().any(|pin| pin.shows.contains(&part) && find(pin).is_some());
        let has = |part: Part| match part {
            Part::Base => true,
            Part::Transmit | Part::Receive => shown(part) || !shown(Part::Transmit) && !shown(Part::Receive),
            Part::BbSc => shown(part) && !is_tied("bb_sc_n"),
            Part::Lane(lane) => (lane..3).any(|later| shown(Part::Lane(later))),
        };
        let is_needed = |pin: &Pin| {
            let is_fixed = pin.name == "tx_credits" && has_fixed_depth || is_absent(pin);
            rename(pin).is_some()
                || !pin.needed_by.is_empty() && pin.needed_by.iter().all(|&part| has(part)) && !is_fixed
        };

        let spare = ports.iter().filter(|port| !is_tied(&port.name) && renames.iter().all(|it| it.1 != port.name));
        let spare = spare.filter(|port| pins.iter().all(|pin| find(pin) != Some(port)));
        let spare: Vec<_> = spare.filter(|port| port.direction != Direction::Inout).collect();
        let guesses = guess(pins.iter().filter(|pin| find(pin).is_none() && !is_absent(pin)), &spare);
        let renaming = |pin: &Pin, port: &Port| {
            let not = if pin.width == 1 && is_active_low(&port.name) { "!" } else { "" };
            Remedy::Rename(format!("{}={not}{}", pin.name, port.name))
        };

        let (mut wires, mut misfits) = (Vec::<Wire>::new(), Vec::new());
        let mut complain = |problem: String, remedy| misfits.push(Misfit { problem, remedy });
        // An input of ours may drive several of theirs.
        let mut uses = Vec::new();
        for pin in pins {
            let given = renames.iter().filter(|it| it.0 == pin.name && pin.is_input && Some(*it) != rename(pin));
            uses.extend(given.map(|it| (pin, it.1, it.2, ports.iter().find(|port| port.name == it.1))));
            uses.push((pin, wanted(pin), rename(pin).is_some_and(|rename| rename.2), find(pin)));
        }
        let may_share = |pin: &Pin| source.handshake == Handshake::Ready && pin.name.ends_with("_sent");
        let clashes = |new: &Wire, old: &Wire| {
            let is_same = (new.offset, new.width, new.inverted) == (old.offset, old.width, old.inverted);
            let overlaps =
                new.port == old.port && new.offset < old.offset + old.width && old.offset < new.offset + new.width;
            overlaps
                && new.pin.is_input
                && !(is_same && (new.pin.name == old.pin.name || may_share(new.pin) && may_share(old.pin)))
        };
        for (pin, name, inverted, port) in uses {
            let direction = if pin.is_input { "input" } else { "output" };
            match port {
                _ if is_absent(pin) && rename(pin).is_some() => {
                    complain("with pulses there is no rrdy_sent".into(), None)
                }
                Some(port) if let Some(problem) = misfit(pin, port, rename(pin).is_some()) => complain(problem, None),
                Some(_) if inverted && pin.width > 1 => {
                    complain(format!("`{name}` is a number, and cannot be inverted"), None)
                }
                Some(port) if is_tied(name) || wires.iter().any(|old| clashes(&wire(pin, port, inverted), old)) => {
                    complain(format!("`{name}` cannot serve as {} too", pin.name), None);
                }
                Some(port) => wires.push(wire(pin, port, inverted)),
                None if is_needed(pin) => {
                    let why = match pin.name {
                        _ if pin.needed_by.contains(&Part::BbSc) => ", which an engine with BB_SC needs",
                        "rrdy_sent" => ", unless the handshake is `pulse`",
                        _ => "",
                    };
                    let port = guesses.iter().find(|(guessed, _)| guessed.name == pin.name).map(|guess| guess.1);
                    let guess = port.map(|port| format!("; is it `{}`?", port.name)).unwrap_or_default();
                    let remedy =
                        port.map(|port| renaming(pin, port)).or((name == "tx_credits").then_some(Remedy::FixedDepth));
                    complain(format!("`{name}` is missing: a {}-bit {direction}{why}{guess}", pin.width), remedy);
                }
                None => {}
            }
        }
        for port in spare.iter().filter(|port| port.direction == Direction::Input) {
            let problem = format!("nothing drives the input `{}`", port.name);
            match guesses.iter().find(|guess| guess.1 == *port) {
                Some((pin, _)) if is_needed(pin) => {}
                Some((pin, _)) => complain(format!("{problem}; is it `{}`?", pin.name), Some(renaming(pin, port))),
                None => complain(problem, Some(Remedy::Tie(port.name.clone()))),
            }
        }
        if misfits.is_empty() { Ok(Self { role, data_width, wires, ties }) } else { Err(RtlError::Ports(misfits)) }
    }

    /// Of the port that serves `pin`.
    pub fn width(&self, pin: &str) -> Option<u32> {
        self.wires.iter().filter(|wire| wire.pin.name == pin).map(|wire| wire.width).min()
    }

    /// Whether what `pin` drives is driven by another pin too.
    pub fn is_shared(&self, pin: &str) -> bool {
        let shares = |ours: &Wire| {
            self.wires.iter().any(|it| it.pin.name != pin && (&it.port, it.offset) == (&ours.port, ours.offset))
        };
        self.wires.iter().filter(|wire| wire.pin.name == pin).any(shares)
    }

    pub fn has(&self, pin: &str) -> bool {
        self.width(pin).is_some()
    }
}

/// A setting may have any width. So may a port that the user has chosen for a 1-bit pin, which is then a count.
fn misfit(pin: &Pin, port: &Port, is_chosen: bool) -> Option<String> {
    let word = |direction| format!("{direction:?}").to_lowercase();
    let (name, direction) = (&port.name, if pin.is_input { Direction::Input } else { Direction::Output });
    if port.direction != direction {
        Some(format!("`{name}` is an {}, and must be an {}", word(port.direction), word(direction)))
    } else if port.is_array {
        Some(format!("`{name}` is an unpacked array"))
    } else if port.width != pin.width && !pin.is_number() && !(is_chosen && pin.width == 1) {
        Some(format!("`{name}` has a width of {}, and must have {}", port.width, pin.width))
    } else {
        None
    }
}

fn is_active_low(name: &str) -> bool {
    Regex::new(r"(?i)(rst|reset)_?[nbl]i?($|_)|(^|_)n_?(rst|reset)|_ni?$").expect("valid").is_match(name)
}

/// Pairs pins with the ports that were most likely meant for them, each at most once.
fn guess<'a>(pins: impl Iterator<Item = &'static Pin>, ports: &[&'a Port]) -> Vec<(&'static Pin, &'a Port)> {
    let affixes = Regex::new(r"^(io|i|o|in|out)_|_(n?[io]|n|in|out)$").expect("valid");
    let likeness = |pin: &Pin, port: &Port| {
        let name = affixes.replace_all(&port.name.to_lowercase(), "").into_owned();
        let usual = match pin.name {
            "clock" => {
                ["clk", "clock"].iter().any(|it| name.contains(it))
                    && !name.ends_with("en")
                    && !name.ends_with("enable")
            }
            "reset" => {
                ["rst", "reset"].iter().any(|it| name.contains(it)) && !name.contains("irst") && !name.contains("urst")
            }
            // Such as `drop` or `frame_drop`.
            _ => name.len() > 3 && name.split('_').all(|word| pin.name.split('_').any(|ours| ours.starts_with(word))),
        };
        let fits = misfit(pin, port, false).is_none() && (pin.width == 1 || port.width > 1);
        let alike = strsim::normalized_damerau_levenshtein(pin.name, &name);
        (fits && (usual || alike >= 0.7)).then_some(alike)
    };
    let mut pairs: Vec<_> =
        pins.flat_map(|pin| ports.iter().filter_map(move |&port| Some((likeness(pin, port)?, pin, port)))).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<(&Pin, &Port)> = Vec::new();
    for (_, pin, port) in pairs {
        if chosen.iter().all(|taken| taken.0.name != pin.name && taken.1 != port) {
            chosen.push((pin, port));
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str =
        "clock reset tx_credits:16 >frame_allowed frame_sent rrdy_received buffer_freed >rrdy_due rrdy_sent";

    fn remedies(ports: &str) -> Vec<String> {
        let port = |word: &str| {
            let (name, width) = word.split_once(':').map_or((word, 1), |(name, width)| (name, width.parse().unwrap()));
            let direction = if name.starts_with('>') { Direction::Output } else { Direction::Input };
            Port { name: name.trim_start_matches('>').into(), direction, width, lowest_bit: 0, is_array: false }
        };
        match Wiring::of(&ports.split(' ').map(port).collect::<Vec<_>>(), &Source::default(), false) {
            Err(RtlError::Ports(misfits)) => {
                misfits.iter().map(|it| format!("{:?}", it.remedy.as_ref().unwrap())).collect()
            }
            other => other.map(|_| Vec::new()).unwrap(),
        }
    }

    #[test]
    fn an_input_that_nothing_drives_gets_the_right_hint() {
        for (input, remedy) in [
            ("frame_droped", r#"Rename("frame_dropped=frame_droped")"#),
            ("drop_i", r#"Rename("frame_dropped=drop_i")"#),
            ("RX_CREDIT:8", r#"Rename("rx_credits=RX_CREDIT")"#),
            ("frame_length:12", r#"Tie("frame_length")"#),
            ("frame_valid", r#"Tie("frame_valid")"#),
            ("scan_rst", r#"Tie("scan_rst")"#),
        ] {
            assert_eq!(remedies(&format!("{PLAIN} {input}")), [remedy]);
        }
    }

    #[test]
    fn a_missing_pin_gets_the_right_hint() {
        let renamed = PLAIN.replace("clock reset", "rst_ni clk_en clk_i");
        assert_eq!(remedies(&renamed), [r#"Rename("clock=clk_i")"#, r#"Rename("reset=!rst_ni")"#, r#"Tie("clk_en")"#]);
        assert_eq!(remedies(&PLAIN.replace("tx_credits", "rx_credits")), ["FixedDepth"]);
        assert!(remedies("clock reset buffer_freed >rrdy_due rrdy_sent").is_empty());
    }
}
