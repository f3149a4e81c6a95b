`timescale 1ns / 1ps
module link_tb;
  reg clock = 0, reset = 1;
  always #9.412 clock = !clock;  // 2GFC
  wire [31:0] out, in;
  wire out_control, in_control, light, has_sent;
  my_port dut (clock, reset, out, out_control, in, in_control, light, has_sent);
  bbcredit_partner #(.FIBRE_METRES(500), .LOGIN("e"), .CREDITS(8), .BB_SC_N(2)) partner (.clock(clock), .reset(reset),
    .line_rx_data(out), .line_rx_control(out_control), .line_tx_data(in), .line_tx_control(in_control), .line_tx_signal(light));
  initial begin
    $dumpfile("link.vcd"); $dumpvars(1, dut.port);
    #200 reset = 0;
    partner.wait_for_link;
    partner.lose_rrdys(2); partner.lose_frames(1);
    partner.send(20, 64);
    partner.wait_until_sent; wait (has_sent); #10000;
    partner.print_counters;
    $finish;
  end
endmodule
