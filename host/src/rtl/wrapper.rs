//! The module that gives a design our pin names and widths.

use engine_bench::ENGINE_MODULE;

use super::pins::Pin;
use super::wiring::{Wire, Wiring};

/// It has every pin of the design's role. An output that the design lacks is low.
pub(super) fn verilog(top: &str, parameters: &[(String, String)], wiring: &Wiring) -> String {
    let pins = wiring.role.pins(wiring.data_width);
    let declare = |pin: &Pin| {
        format!("{} wire [{}:0] {}", if pin.is_input { "input" } else { "output" }, pin.width - 1, pin.name)
    };
    let (mut body, mut connections) = (String::new(), Vec::new());
    for Wire { pin, port, inverted } in &wiring.wires {
        let (name, not) = (pin.name, if *inverted { "!" } else { "" });
        if pin.is_input {
            connections.push(format!(".\\{} ({}'({not}{name}))", port.name, port.width));
        } else if let Some(first) = wiring.wires.iter().find(|wire| wire.port == *port).map(|wire| wire.pin.name) {
            if first == name {
                body += &format!("  wire [{}:0] their_{name};\n", port.width - 1);
                connections.push(format!(".\\{} (their_{name})", port.name));
            }
            body += &format!("  assign {name} = {not}({}their_{first});\n", if pin.width == 1 { "|" } else { "" });
        }
    }
    for pin in pins.iter().filter(|pin| !pin.is_input && !wiring.has(pin.name)) {
        body += &format!("  assign {} = '0;\n", pin.name);
    }
    for (port, value) in &wiring.ties {
        let value = if port.is_array { format!("'{{default: {value}}}") } else { value.clone() };
        connections.push(format!(".\\{} ({value})", port.name));
    }
    let parameters: Vec<_> = parameters.iter().map(|(name, value)| format!(".{name}({value})")).collect();
    // The instance has its module's name, by which the design's own hierarchical names may start.
    format!(
        "/*verilator tracing_off*/\nmodule {ENGINE_MODULE} (\n  {}\n);\n{body}  /*verilator tracing_on*/\n  {top} #({}) {top} (\n    {}\n  );\nendmodule\n",
        pins.iter().map(declare).collect::<Vec<_>>().join(",\n  "),
        parameters.join(", "),
        connections.join(",\n    "),
    )
}
