// What the credit engine promises at its pins, in terms of plain counters with no pipeline.
// engine_alone.sv proves each PROMISE with no assumption about the inputs, so closed_loop.sv may
// rely on them. A caller that breaks its duties sets `abused`, which voids them until a reset.

// The settings, as of the last reset.
module settings (
  input clock, reset, input [15:0] credits_pin, input [3:0] bb_sc_n,
  output reg [15:0] credits, output [14:0] mask
);
  reg [3:0] n;
  always @(posedge clock) if (reset) {credits, n} <= {credits_pin, bb_sc_n};
  assign mask = (16'd1 << n) - 16'd1;
endmodule

// A checkpoint is owed after every 2^N items sent.
module period (input clock, reset, input [14:0] mask, input item, checkpoint, output reg [14:0] phase, output reg owed);
  always @(posedge clock)
    if (reset) {phase, owed} <= 0;
    else if (item) {phase, owed} <= {(phase + 15'd1) & mask, mask != 0 && phase == mask};
    else if (checkpoint) owed <= 0;
endmodule

// A checkpoint claims the arrivals that its period lacked: (2^N - seen) mod 2^N.
module arrivals (input clock, reset, input [14:0] mask, input item, checkpoint, output reg [14:0] seen, output [14:0] claim);
  always @(posedge clock) seen <= reset || checkpoint ? 15'd0 : (seen + item) & mask;
  assign claim = checkpoint ? -seen & mask : 15'd0;
endmodule

module tx_contract (
  input clock, reset, started, input [15:0] credits, input [14:0] mask,
  input frame_allowed, frame_sent, bb_scs_due, bb_scs_sent, rrdy_received, bb_scr_received,
  input [15:0] tx_credit_remaining, input [14:0] bb_scr_credits_restored,
  input tx_credit_exhausted, tx_reached_zero, surplus_rrdy, false_bb_scr, bb_scr_action,
  output reg abused, output reg [16:0] outstanding, output [14:0] phase, seen, output checkpoint_owed,
  output [16:0] outstanding_2
);
  wire live = started && !abused;
  wire take = frame_sent && frame_allowed;
  wire [14:0] claim;
  period frames (.clock, .reset, .mask, .item(take), .checkpoint(bb_scs_sent), .phase, .owed(checkpoint_owed));
  arrivals rrdys (.clock, .reset, .mask, .item(rrdy_received), .checkpoint(bb_scr_received), .seen, .claim);

  wire [16:0] taken = outstanding + take;
  wire surplus = rrdy_received && taken == 0;
  wire is_false = claim > taken;
  wire [14:0] restored = is_false ? 15'd0 : claim;
  always @(posedge clock) begin
    outstanding <= reset ? 17'd0 : taken - (rrdy_received ? !surplus : restored);
    abused <= !reset && (abused || rrdy_received && bb_scr_received);
  end

  wire ready = outstanding != credits && !checkpoint_owed && !take;
  reg [3:0] was_ready;
  always @(posedge clock) was_ready <= reset ? 4'd0 : {was_ready, ready};

  `PROMISE(no_frame_at_zero_credit, !frame_allowed || outstanding < credits)
  `PROMISE(credit_never_passes_login, outstanding <= credits && tx_credit_remaining <= credits)
  `PROMISE(credit_is_offered, frame_allowed || !(&was_ready))
  `PROMISE(bb_scs_keeps_its_place, bb_scs_due == checkpoint_owed && !(frame_allowed && checkpoint_owed))

  wire [15:0] remaining_3;
  wire [14:0] restored_4;
  wire surplus_3, is_false_3;
  reg was_exhausted;
  always @(posedge clock) was_exhausted <= reset || tx_credit_exhausted;
  delay #(17, 2) level (clock, reset, outstanding, outstanding_2);
  delay #(16, 1) shown (clock, reset, credits - outstanding_2[15:0], remaining_3);
  delay #(2, 3) refusals (clock, reset, {surplus, is_false}, {surplus_3, is_false_3});
  delay #(15, 4) recovery (clock, reset, restored, restored_4);

  `PROMISE(tx_credit_is_shown, tx_credit_remaining == remaining_3 && tx_credit_exhausted == (remaining_3 == 0))
  `PROMISE(tx_zero_is_counted, tx_reached_zero == (tx_credit_exhausted && !was_exhausted))
  `PROMISE(tx_refusals_are_counted, surplus_rrdy == surplus_3 && false_bb_scr == is_false_3)
  `PROMISE(tx_recovery_is_counted, bb_scr_credits_restored == restored_4 && bb_scr_action == (restored_4 != 0))
endmodule

module rx_contract (
  input clock, reset, started, input [15:0] rx_credits, input [14:0] mask,
  input rrdy_due, rrdy_sent, bb_scr_due, bb_scr_sent, frame_received, bb_scs_received, buffer_freed, frame_dropped,
  input [15:0] rx_credit_remaining, input [14:0] bb_scs_credits_resent,
  input rx_reached_zero, false_bb_scs, bb_scs_action,
  output reg abused, output reg [16:0] room, output [17:0] owed, output [14:0] phase, seen, output checkpoint_owed,
  output [16:0] room_2, output [17:0] ripe
);
  wire live = started && !abused;
  wire give = rrdy_sent && rrdy_due;
  wire [14:0] claim;
  period rrdys (.clock, .reset, .mask, .item(give), .checkpoint(bb_scr_sent), .phase, .owed(checkpoint_owed));
  arrivals frames (.clock, .reset, .mask, .item(frame_received), .checkpoint(bb_scs_received), .seen, .claim);

  // Advertised, less held, less owed. Negative after an overrun.
  wire [16:0] given = room + give;
  wire [16:0] claimed = given - claim;
  wire is_false = claim != 0 && claimed[16];
  wire [14:0] resent = is_false ? 15'd0 : claim;
  always @(posedge clock) begin
    room <= reset ? rx_credits : given - (frame_received ? 15'd1 : resent);
    abused <= !reset && (abused || frame_received && bb_scs_received || owed > 65535);
  end

  // R_RDYs owed, as seen by one who hears of recoveries `k` cycles late. The last hears of drops
  // a cycle late too, and is what the engine may act on. Short steps keep the solver's sums small.
  localparam LAG = 5;
  wire [LAG:1] agrees;
  genvar k;
  for (k = 0; k <= LAG; k = k + 1) begin : view
    reg [17:0] count;
    wire [15:0] heard;
    always @(posedge clock) count <= reset ? 18'd0 : count + (buffer_freed + (k < LAG && frame_dropped) - give) + heard;
    if (k == 0) assign heard = resent;
    else begin
      delay #(16, 1) news (clock, reset, view[k-1].heard + (k == LAG && frame_dropped), heard);
      assign agrees[k] = {1'b0, view[k-1].count} == count + heard;
    end
  end
  assign owed = view[0].count;
  assign ripe = view[LAG].count;

  reg was_ready;
  always @(posedge clock) was_ready <= !reset && ripe != 0 && !checkpoint_owed && !give;

  `PROMISE(views_agree, &agrees)
  `PROMISE(no_rrdy_unless_owed, !rrdy_due || owed != 0)
  `PROMISE(owed_rrdy_is_offered, rrdy_due == was_ready)
  `PROMISE(bb_scr_keeps_its_place, bb_scr_due == checkpoint_owed && !(rrdy_due && checkpoint_owed))

  wire [15:0] remaining_3;
  wire is_false_3, fell_3, emptied_4;
  reg [16:0] room_1;
  always @(posedge clock) room_1 <= reset ? rx_credits : room;
  delay #(17, 1) level (clock, reset, room_1, room_2);
  delay #(17, 1) shown (clock, reset, {room_2[16] ? 16'd0 : room_2[15:0], fell_3 && room_2 == 0}, {remaining_3, emptied_4});
  delay #(2, 3) events (clock, reset, {frame_received && !give, is_false}, {fell_3, is_false_3});

  `PROMISE(rx_credit_is_shown, rx_credit_remaining == remaining_3)
  `PROMISE(rx_zero_is_counted, rx_reached_zero == emptied_4)
  `PROMISE(rx_refusals_are_counted, false_bb_scs == is_false_3)
  `PROMISE(rx_recovery_is_counted, bb_scs_credits_resent == view[4].heard && bb_scs_action == (view[4].heard != 0))
endmodule
