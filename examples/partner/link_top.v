// A port and the partner, for test_link.py.
`timescale 1ns / 1ps
module link_top (input wire clock, reset, output wire has_sent);
  wire [31:0] out, in;
  wire out_control, in_control, light;
  my_port #(.LOGIN_MODE(2)) dut (clock, reset, out, out_control, in, in_control, light, has_sent);
  bbcredit_partner #(.FIBRE_METRES(100), .LOGIN("f"), .CREDITS(8), .BB_SC_N(2)) partner (
    .clock(clock), .reset(reset), .line_rx_data(out), .line_rx_control(out_control),
    .line_tx_data(in), .line_tx_control(in_control), .line_tx_signal(light)
  );

  initial begin
    $dumpfile("link.fst");
    $dumpvars(1, dut.port);
  end
endmodule
