// One credit engine keeps its contract, whatever comes in: any settings, any strobes, invented
// R_RDYs and checkpoints, and resets at any time. The only assumption is a reset in the first cycle.
`include "common.svh"
`define PROMISE(label, condition) `HOLDS(label, condition)
`include "contract.svh"

module engine_alone (
  input clock, reset, input [15:0] tx_credits, rx_credits, input [3:0] bb_sc_n,
  input frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent, buffer_freed, frame_dropped,
  input frame_received, rrdy_received, bb_scs_received, bb_scr_received
);
  wire frame_allowed, rrdy_due, bb_scs_due, bb_scr_due, tx_credit_exhausted, tx_reached_zero, rx_reached_zero;
  wire surplus_rrdy, false_bb_scr, false_bb_scs, bb_scr_action, bb_scs_action;
  wire [15:0] tx_credit_remaining, rx_credit_remaining;
  wire [14:0] bb_scr_credits_restored, bb_scs_credits_resent;
  engine dut (.*);

  wire started, tx_abused, rx_abused, bb_scs_owed, bb_scr_owed;
  wire [14:0] mask, frame_phase, rrdy_phase, rrdys_seen, frames_seen;
  wire [15:0] credits;
  wire [16:0] outstanding, outstanding_2, room, room_2;
  wire [17:0] owed, ripe;
  power_up power (clock, reset, started);
  settings login (.credits_pin(tx_credits), .*);
  tx_contract tx (.abused(tx_abused), .phase(frame_phase), .seen(rrdys_seen), .checkpoint_owed(bb_scs_owed), .*);
  rx_contract rx (.abused(rx_abused), .phase(rrdy_phase), .seen(frames_seen), .checkpoint_owed(bb_scr_owed), .*);

  wire live = started;
`ifdef INDUCTION
`include "internals/engine.svh"
`endif

  wire obeyed = !tx_abused && !rx_abused;
  `REACHES(credit_runs_out, obeyed && tx_reached_zero && credits == 2)
  `REACHES(widest_credit_is_used, obeyed && tx_credit_remaining == 65534 && credits == 65535)
  `REACHES(surplus_rrdy_is_refused, obeyed && surplus_rrdy)
  `REACHES(false_checkpoints_are_refused, obeyed && false_bb_scr && false_bb_scs)
  `REACHES(both_checkpoints_are_due, obeyed && bb_scs_due && bb_scr_due)
  `REACHES(longest_period_is_recovered, obeyed && bb_scs_credits_resent == 32767)
endmodule
