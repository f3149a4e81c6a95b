// Lets a port, which takes R_RDYs by strobe and has its credits from a login, use an engine that does otherwise.
module bbcredit_adapter #(parameter bit PULSES = 0, GRANTS = 0, parameter int LATENCY = 16, SPACING = 3) (
  input clock, reset, input [15:0] tx_credits, rx_credits,
  input frame_received, rrdy_received, rrdy_sent, output rrdy_due, bb_scr_due,
  output inner_rrdy_received, inner_rrdy_sent, input inner_rrdy_due, inner_bb_scr_due
);
  localparam int WAIT = LATENCY > SPACING ? LATENCY : SPACING;

  // The sender is given the login's credit as R_RDYs, and the peer's own wait behind those.
  reg [16:0] to_give = 0;
  reg [6:0] pause = 0;
  assign inner_rrdy_received = !GRANTS ? rrdy_received : (to_give != 0 || rrdy_received) && pause == 0 && !frame_received && !reset;

  // The receiver's grant is thrown away, since the login has made it. Later pulses wait here for the line.
  reg [15:0] to_discard = 0, waiting = 0;
  reg [6:0] settling = 0;
  reg discarded = 0;
  wire is_granting = GRANTS && to_discard != 0;
  wire offers = inner_rrdy_due && !reset && settling == 0;
  assign rrdy_due = offers && !is_granting || waiting != 0;
  assign bb_scr_due = inner_bb_scr_due && waiting == 0;
  assign inner_rrdy_sent = rrdy_sent || discarded;

  always @(posedge clock) begin
    to_give <= reset ? 17'(tx_credits) : to_give + 17'(rrdy_received) - 17'(inner_rrdy_received);
    pause <= reset ? 7'(LATENCY + 8) : inner_rrdy_received || frame_received ? 7'(SPACING - 1) : pause - 7'(pause != 0);
    to_discard <= reset ? rx_credits : to_discard - 16'(offers && is_granting);
    discarded <= offers && is_granting;
    settling <= reset || PULSES ? 7'd0 : offers && is_granting ? 7'(WAIT) : settling - 7'(settling != 0);
    waiting <= reset || !PULSES ? 16'd0 : waiting + 16'(offers && !is_granting) - 16'(rrdy_sent);
  end
endmodule
