// Whatever the pause port's source does, its MAC gets whole frames of limited length, and a pause frame waits for one
// of them at most. The longest frame has 11 words here, and the outbox 8 beats.
//
// Assumed: the first cycle is a reset. The source need not even keep the rules of its stream.
`include "common.svh"

module pause_source (
  input clock, reset, user_tvalid, user_tlast, user_tuser, mac_tready, paused, timed_out, notice_due, notice_is_xoff,
  input [63:0] user_tdata, input [7:0] user_tkeep
);
  // Three of header, and six for the 11 words.
  localparam LONGEST_BEATS = 9;
  wire user_tready, mac_tvalid, mac_tlast, pause_starts;
  transmitter dut (
    .clock, .reset, .paused, .timed_out, .notice_due, .notice_is_xoff, .notice_quanta(16'hFFFF), .notice_priority(3'd3),
    .user_tdata, .user_tkeep, .user_tvalid, .user_tlast, .user_tuser, .user_tready,
    .mac_tvalid, .mac_tlast, .mac_tready, .pause_starts
  );

  wire live;
  power_up power (clock, reset, live);

  // Beats of this frame that the MAC has taken, and cycles in which it was ready while a pause frame waited.
  reg [3:0] beats, waited;
  reg was_ready;
  always @(posedge clock) begin
    if (mac_tvalid && mac_tready) beats <= mac_tlast ? 0 : beats + 1;
    waited <= notice_due && !pause_starts ? waited + mac_tready : 0;
    was_ready <= !reset && user_tready;
    if (reset) {beats, waited} <= 0;
  end

  `HOLDS(no_gap_reaches_the_mac, beats == 0 || mac_tvalid)
  `HOLDS(no_frame_is_too_long, beats < LONGEST_BEATS)
  `HOLDS(xoff_waits_for_one_frame_at_most, waited < LONGEST_BEATS)

`ifdef INDUCTION
  `include "internals/transmitter.svh"
`endif

  `REACHES(the_longest_frame_leaves, beats == LONGEST_BEATS - 1)
  `REACHES(xoff_waits_for_all_of_it, waited == LONGEST_BEATS - 1)
  `REACHES(the_outbox_fills, was_ready && !user_tready)
endmodule
