//! The module that gives a design our pin names and widths.

use engine_bench::{ENGINE_MODULE, Handshake};
use verilator::{Direction, Port};

use super::Source;
use super::pins::{Pin, Role};
use super::wiring::{Wire, Wiring};

const ADAPTER: &str = include_str!("adapter.sv");
/// The pins that pass through it.
const ADAPTED: [&str; 4] = ["rrdy_received", "rrdy_sent", "rrdy_due", "bb_scr_due"];

/// It has every pin of the design's role. An output that the design lacks is low.
/// For a link, its pins are on the usual terms whatever the design's are.
pub(super) fn verilog(source: &Source, parameters: &[(String, String)], wiring: &Wiring, is_for_link: bool) -> String {
    let (top, pins) = (&source.top, wiring.role.pins(wiring.data_width));
    let (pulses, grants) = (source.handshake == Handshake::Pulse, source.initial_grant);
    let adapts = is_for_link && wiring.role == Role::Engine && (pulses || grants);
    let net = |pin: &Pin| format!("{}{}", if adapts && ADAPTED.contains(&pin.name) { "inner_" } else { "" }, pin.name);

    let (mut body, mut connections) = (String::new(), Vec::new());
    if adapts {
        let (latency, spacing) = (source.max_latency, source.word_spacing);
        body += &format!("  wire inner_{};\n", ADAPTED.join(", inner_"));
        body += &format!(
            "  bbcredit_adapter #({}, {}, {latency}, {spacing}) adapter (.*);\n",
            u8::from(pulses),
            u8::from(grants)
        );
    }
    let mut ports: Vec<&Port> =
        wiring.wires.iter().map(|wire| &wire.port).chain(wiring.ties.iter().map(|tie| &tie.0)).collect();
    ports.sort_by_key(|port| &port.name);
    ports.dedup();
    for port in ports {
        let wires: Vec<_> = wiring.wires.iter().filter(|wire| wire.port == *port).collect();
        let value = if port.direction == Direction::Output {
            let theirs = format!("their_{}", wires[0].pin.name);
            body += &format!("  wire [{}:0] {theirs};\n", port.width - 1);
            for wire in wires {
                let (not, any) = (if wire.inverted { "!" } else { "" }, if wire.pin.width == 1 { "|" } else { "" });
                body += &format!(
                    "  assign {} = {not}({any}{}'({theirs} >> {}));\n",
                    net(wire.pin),
                    wire.width,
                    shift(wire, top)
                );
            }
            theirs
        } else {
            input(port, &wires, wiring.ties.iter().find(|tie| tie.0 == *port).map(|tie| &*tie.1), top, net)
        };
        connections.push(format!(".\\{} ({value})", port.name));
    }
    for pin in pins.iter().filter(|pin| !pin.is_input && !wiring.has(pin.name)) {
        body += &format!("  assign {} = '0;\n", net(pin));
    }

    let declare = |pin: &Pin| {
        format!("{} wire [{}:0] {}", if pin.is_input { "input" } else { "output" }, pin.width - 1, pin.name)
    };
    let parameters: Vec<_> = parameters.iter().map(|(name, value)| format!(".{name}({value})")).collect();
    // The instance has its module's name, by which the design's own hierarchical names may start.
    format!(
        "/*verilator tracing_off*/\n/*verilator coverage_off*/\n{}module {ENGINE_MODULE} (\n  {}\n);\n{body}  \
         /*verilator tracing_on*/\n  {top} #({}) {top} (\n    {}\n  );\nendmodule\n",
        if adapts { ADAPTER } else { "" },
        pins.iter().map(declare).collect::<Vec<_>>().join(",\n  "),
        parameters.join(", "),
        connections.join(",\n    "),
    )
}

/// How far a wire's bits are from its port's least significant. Only the port's declaration says which way they count.
fn shift(wire: &Wire, top: &str) -> String {
    let (up, down) = (wire.offset, wire.port.width - wire.width - wire.offset);
    if up == down { up.to_string() } else { format!("($increment({top}.\\{} ) > 0 ? {up} : {down})", wire.port.name) }
}

/// What drives an input: our pins in their bits, and in the rest any value that it is `tied` to.
fn input(port: &Port, wires: &[&Wire], tied: Option<&str>, top: &str, net: impl Fn(&Pin) -> String) -> String {
    let mut value = tied.map(|value| if port.is_array { format!("'{{default: {value}}}") } else { value.into() });
    // Several readies may be one port.
    let firsts =
        wires.iter().enumerate().filter(|(at, wire)| wires[..*at].iter().all(|other| other.offset != wire.offset));
    for (_, wire) in firsts {
        let ours: Vec<_> = wires.iter().filter(|other| other.offset == wire.offset).map(|it| net(it.pin)).collect();
        let bits = format!("{}'({}({}))", wire.width, if wire.inverted { "!" } else { "" }, ours.join(" | "));
        let placed = |bits: &str| format!("({}'({{{bits}}}) << {})", port.width, shift(wire, top));
        value = Some(match value {
            _ if wire.width == port.width => bits,
            None => placed(&bits),
            Some(rest) => format!("({rest}) & ~{} | {}", placed(&format!("{{{}{{1'b1}}}}", wire.width)), placed(&bits)),
        });
    }
    value.unwrap_or_default()
}
