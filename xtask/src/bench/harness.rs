//! Puts a register on every pin of a block, with no logic of its own.

use std::fmt::Write as _;

use bbcredit_hdl::verilog::Design;

/// `block` inside a top with three pins.
///
/// A block has more pins than the package, so its inputs come from one shift register, which leaves
/// every setting a true variable, and its outputs go to registers that synthesis must keep.
pub fn registered(mut block: Design) -> Design {
    let (mut inputs, mut outputs, mut connections) = (0, 0, String::from("    .clock(clock)"));
    for pin in block.pins.iter().filter(|pin| pin.name != "clock") {
        // With one clock for all, every side and every crossing is held to its rate.
        if pin.name.ends_with("_clock") {
            let _ = write!(connections, ",\n    .{}(clock)", pin.name);
            continue;
        }
        let (bus, used) = if pin.is_input { ("inputs", &mut inputs) } else { ("results", &mut outputs) };
        let _ = write!(connections, ",\n    .{}({bus}[{used} +: {}])", pin.name, pin.width);
        *used += pin.width;
    }
    let _ = write!(
        block.source,
        "
module harness (input wire clock, input wire serial_in, output wire serial_out);
  reg [{inputs}:0] inputs;
  wire [{outputs}-1:0] results;
  (* keep *) reg [{outputs}-1:0] outputs;
  always @(posedge clock) begin
    inputs <= {{inputs[{inputs}-1:0], serial_in}};
    outputs <= results;
  end
  assign serial_out = inputs[{inputs}];
  {} block (
{connections}
  );
endmodule
",
        block.name
    );
    block.name = "harness".to_owned();
    block
}
