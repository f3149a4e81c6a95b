//! The port interface, and the C++ that joins a module's ports to the bench.

use regex::Regex;

use super::CheckError;

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Always,
    Optional,
    /// All of these or none.
    BbSc,
}

struct Pin {
    name: &'static str,
    is_input: bool,
    width: u32,
    need: Need,
}

const fn input(name: &'static str, width: u32, need: Need) -> Pin {
    Pin { name, is_input: true, width, need }
}

const fn output(name: &'static str, need: Need) -> Pin {
    Pin { name, is_input: false, width: 1, need }
}

const PINS: [Pin; 19] = [
    input("clock", 1, Need::Always),
    input("reset", 1, Need::Always),
    input("tx_credits", 16, Need::Always),
    output("frame_allowed", Need::Always),
    input("frame_sent", 1, Need::Always),
    input("rrdy_received", 1, Need::Always),
    input("buffer_freed", 1, Need::Always),
    output("rrdy_due", Need::Always),
    input("rrdy_sent", 1, Need::Always),
    input("rx_credits", 16, Need::Optional),
    input("frame_received", 1, Need::Optional),
    input("frame_dropped", 1, Need::Optional),
    input("bb_sc_n", 4, Need::BbSc),
    output("bb_scs_due", Need::BbSc),
    input("bb_scs_sent", 1, Need::BbSc),
    output("bb_scr_due", Need::BbSc),
    input("bb_scr_sent", 1, Need::BbSc),
    input("bb_scs_received", 1, Need::BbSc),
    input("bb_scr_received", 1, Need::BbSc),
];

/// A port of the user's module.
struct Port {
    name: String,
    direction: &'static str,
    width: u32,
}

/// Verilator's XML and JSON outputs each exist in only some versions; the model's header is in all.
fn ports_in(header: &str) -> Vec<Port> {
    let declaration =
        Regex::new(r"VL_(INOUT|IN|OUT)(?:8|16|64|W)?\(&?(\w+),\s*(-?\d{1,9}),\s*(-?\d{1,9})").expect("valid");
    let port = |found: regex::Captures| {
        let bound = |group: usize| found[group].parse::<i32>().expect("at most nine digits");
        let direction = match &found[1] {
            "IN" => "input",
            "OUT" => "output",
            _ => "inout",
        };
        Port { name: found[2].to_owned(), direction, width: bound(3).abs_diff(bound(4)) + 1 }
    };
    declaration.captures_iter(header).map(port).collect()
}

impl Port {
    /// Verilator puts a prefix on names that are words of C++.
    fn verilog_name(&self) -> &str {
        self.name.strip_prefix("__SYM__").unwrap_or(&self.name)
    }
}

struct Wire {
    pin: &'static Pin,
    port: String,
    inverted: bool,
}

/// Which port serves each pin.
pub(super) struct Wiring {
    wires: Vec<Wire>,
    pub unknown_inputs: Vec<String>,
}

impl Wiring {
    /// Matches the ports in a Verilated model's `header` to the pins, or lists all that is wrong.
    pub fn of(header: &str, renames: &[String]) -> Result<Self, CheckError> {
        let renames = renames.iter().map(|text| parse_rename(text)).collect::<Result<Vec<_>, _>>()?;
        let rename = |pin: &Pin| renames.iter().rev().find(|wire| wire.pin.name == pin.name);
        let wanted = |pin: &Pin| rename(pin).map_or(pin.name, |wire| &wire.port);
        let ports = ports_in(header);
        let find = |pin: &Pin| ports.iter().find(|port| port.verilog_name() == wanted(pin));
        let spare: Vec<_> =
            ports.iter().filter(|port| PINS.iter().all(|pin| wanted(pin) != port.verilog_name())).collect();
        let has_bb_sc = PINS.iter().any(|pin| pin.need == Need::BbSc && find(pin).is_some());

        let (mut wires, mut problems) = (Vec::<Wire>::new(), Vec::new());
        for pin in &PINS {
            let (name, direction) = (wanted(pin), if pin.is_input { "input" } else { "output" });
            let for_bb_sc = has_bb_sc && (pin.need == Need::BbSc || pin.name == "frame_received");
            match find(pin) {
                Some(port) if port.direction != direction => {
                    problems.push(format!("`{name}` is an {}, and must be an {direction}", port.direction));
                }
                Some(port) if port.width != pin.width => {
                    problems.push(format!("`{name}` has a width of {}, and must have {}", port.width, pin.width));
                }
                Some(port) if wires.iter().any(|wire| wire.port == port.name) => {
                    problems.push(format!("`{name}` cannot serve as {} too", pin.name));
                }
                Some(port) => {
                    let inverted = rename(pin).is_some_and(|wire| wire.inverted);
                    wires.push(Wire { pin, port: port.name.clone(), inverted });
                }
                None if pin.need == Need::Always || for_bb_sc || rename(pin).is_some() => {
                    let why = if for_bb_sc { ", which an engine with BB_SC needs" } else { "" };
                    let guess = nearest(name, spare.iter().filter(|port| port.direction == direction).copied());
                    problems.push(format!("`{name}` is missing: a {}-bit {direction}{why}{guess}", pin.width));
                }
                None => {}
            }
        }
        if !problems.is_empty() {
            return Err(CheckError::Ports(problems));
        }
        let unknown = spare.iter().filter(|port| port.direction != "output");
        Ok(Self { wires, unknown_inputs: unknown.map(|port| port.verilog_name().to_owned()).collect() })
    }

    pub fn has(&self, pin: &str) -> bool {
        self.wires.iter().any(|wire| wire.pin.name == pin)
    }

    /// The body of a C++ function that evaluates `model` on `pins`.
    pub fn evaluation(&self) -> String {
        let copies = |inputs: bool| -> String {
            let copy = |Wire { pin, port, inverted }: &Wire| {
                let (pin, not) = (pin.name, if *inverted { "!" } else { "" });
                if inputs {
                    format!("  model.{port} = {not}pins.{pin};\n")
                } else {
                    format!("  pins.{pin} = {not}model.{port};\n")
                }
            };
            self.wires.iter().filter(|wire| wire.pin.is_input == inputs).map(copy).collect()
        };
        format!("{}  model.eval();\n{}", copies(true), copies(false))
    }
}

fn parse_rename(text: &str) -> Result<Wire, CheckError> {
    let invalid = |problem: &str| CheckError::Invalid(format!("cannot rename a port as {text:?}: {problem}"));
    let (ours, theirs) = text.split_once('=').ok_or_else(|| invalid("write it as clock=clk or reset=!rst_n"))?;
    let names = || PINS.each_ref().map(|pin| pin.name).join(", ");
    let pin = PINS.iter().find(|pin| pin.name == ours.trim());
    let pin = pin.ok_or_else(|| invalid(&format!("the left side must be one of {}", names())))?;
    let port = theirs.trim().trim_start_matches(['!', '~']);
    let inverted = port != theirs.trim();
    if inverted && pin.width > 1 {
        return Err(invalid("only a 1-bit port can be inverted"));
    }
    Ok(Wire { pin, port: port.to_owned(), inverted })
}

fn nearest<'a>(name: &str, ports: impl Iterator<Item = &'a Port>) -> String {
    let scored = ports
        .map(|port| (strsim::normalized_levenshtein(name, &port.verilog_name().to_lowercase()), port.verilog_name()));
    let best = scored.filter(|(score, _)| *score > 0.39).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, port)| format!("; is it `{port}`?")).unwrap_or_default()
}
