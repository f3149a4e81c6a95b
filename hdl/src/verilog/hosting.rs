//! Puts a guest in place of a port, or of its engine, behind the same pins.

use super::instance::{Atom, Instance};
use crate::guest::{GUEST_MODULE, Guest, HostedEngine};
use crate::port::Forecast;
use crate::prelude::{Verilog, Wrapper};
use crate::protocol::NOS;

/// The pins that a guest port has, by the start of their names.
const GUEST_PORT_PINS: [&str; 4] = ["clock", "line_rx_", "s_axis_", "m_axis_"];

impl Instance {
    /// Gives `guest` to each port for which `is_chosen` holds. They are numbered as they are declared.
    pub fn host(&mut self, guest: Guest, is_chosen: &dyn Fn(usize) -> bool) {
        let mut number = 0;
        self.each_with(&["setting$online", "line_tx$data"], &mut |port| {
            match guest {
                _ if !is_chosen(number) => {}
                Guest::Port => port.become_guest(),
                Guest::Engine(guest) => {
                    let delayed = port.delayed_returns();
                    port.each_with(&["frame_allowed", "tx_credit_exhausted"], &mut |engine| {
                        *engine = Self::of(&HostedEngine::new(guest, delayed), &engine.name);
                    });
                    port.each_with(&["engine_rrdy_due"], &mut |forecast| {
                        *forecast = Self::of(&Forecast::for_guest(), &forecast.name);
                    });
                }
            }
            number += 1;
        });
    }

    /// The words that a port's return delay can hold.
    fn delayed_returns(&mut self) -> usize {
        let mut words = 0;
        self.each_with(&["delay", "rrdy_in", "rrdy_out"], &mut |delay| {
            let limit = delay.atoms.iter().find(|atom| atom.name == "nearly_full");
            words = limit.and_then(|atom| usize::from_str_radix(&atom.digits, 16).ok()).expect("a delay has a limit");
        });
        words
    }

    /// Visits the outermost instances that have all these pins.
    fn each_with(&mut self, pins: &[&str], visit: &mut dyn FnMut(&mut Self)) {
        if pins.iter().all(|name| self.pins().any(|pin| pin.name == *name)) {
            visit(self);
        } else {
            self.children.iter_mut().for_each(|child| child.each_with(pins, visit));
        }
    }

    fn become_guest(&mut self) {
        let pins: Vec<_> = self.pins().map(Atom::pin).collect();
        let is_shared = |name: &str| GUEST_PORT_PINS.iter().any(|start| name.starts_with(start));
        let joined: String =
            pins.iter().filter(|pin| is_shared(&pin.name)).map(|pin| format!(",\n  .{0}({0})", pin.name)).collect();
        let is_unused = |name: &str| !is_shared(name) && !name.starts_with("line_tx_") && name != "tick";
        let unused = pins.iter().filter(|pin| !pin.is_input && is_unused(&pin.name));
        let unused: String = unused.map(|pin| format!("assign {} = {}'d0;\n", pin.name, pin.width)).collect();
        let code = format!(
            "// Offline, the guest is held in reset. Until its first ordered set, the line carries NOS.
wire resetting = reset | !setting_online;
wire [31:0] data;
wire control;
reg began = 0;
always @(posedge clock) began <= !resetting & (began | control);
wire speaks = !resetting & (began | control);
assign {{line_tx_control, line_tx_data}} = speaks ? {{control, data}} : {{1'b1, 32'h{NOS:08X}}};
{GUEST_MODULE} {GUEST_MODULE} (.reset(resetting), .line_tx_data(data), .line_tx_control(control){joined});
// The instruments still need the time.
reg [20:0] phase = 0;
assign tick = phase >= {{1'b0, setting_tick_period}};
always @(posedge clock) phase <= phase + 21'd32 - (tick ? {{1'b0, setting_tick_period}} : 21'd0);
{unused}"
        );
        self.atoms.retain(|atom| atom.kind.is_parameter());
        self.children.clear();
        self.code = Verilog::Wrapper(Wrapper { code, cores: String::new() });
    }
}
