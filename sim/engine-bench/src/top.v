// What the bench drives: the engine, with the ledger's figures beside it for the waveform.
/*verilator coverage_off*/
module bbcredit_check (
  input  wire        clock,
  input  wire        reset,
  input  wire [15:0] tx_credits,
  input  wire [15:0] rx_credits,
  input  wire [3:0]  bb_sc_n,
  input  wire [15:0] expected_credit,
  input  wire [15:0] expected_owed,
  /*verilator tracing_off*/
  input  wire        odd_cycle,
  input  wire [9:0]  strobes,
  output wire [3:0]  offers,
  output wire [47:0] figures
);
  // A strobe ends with the edge that takes it, as if it came from a register.
  reg odd_edges = 0;
  always @(posedge clock) odd_edges <= !odd_edges;
  wire [15:0] tx_credit_remaining;
  wire [14:0] bb_scr_credits_restored, bb_scs_credits_resent;
  wire tx_reached_zero, rx_reached_zero;
  /*verilator tracing_on*/
  wire frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent, buffer_freed, frame_dropped;
  wire frame_received, rrdy_received, bb_scs_received, bb_scr_received;
  wire frame_allowed, rrdy_due, bb_scs_due, bb_scr_due;
  assign {frame_dropped, buffer_freed, bb_scs_received, bb_scr_received, frame_received, rrdy_received,
          bb_scr_sent, bb_scs_sent, rrdy_sent, frame_sent} = odd_edges == odd_cycle ? strobes : 10'd0;
  assign offers = {bb_scr_due, bb_scs_due, rrdy_due, frame_allowed};
  assign figures = {bb_scs_credits_resent, bb_scr_credits_restored, rx_reached_zero, tx_reached_zero, tx_credit_remaining};
  bbcredit_rtl bbcredit_rtl (.*);
endmodule
