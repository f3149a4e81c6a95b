// Engine `a` sends frames to engine `b`, over channels of any length that may lose any word.
// The strobes of the opposite loop are left free, so by symmetry this covers both directions.
//
// Assumed: the first cycle is a reset; a reset reaches both engines and empties both channels; both
// read the same credits and BB_SC_N; and `b` frees or drops only frames that it holds.
`include "common.svh"
`ifdef INDUCTION
`define PROMISE(label, condition) always @* if (live) assume (condition);
`else
`define PROMISE(label, condition)
`endif
`include "contract.svh"

// An ordered channel of items (frames or R_RDYs) and their checkpoints. The contract puts a checkpoint
// after every 2^N items and nowhere else, so a position in that stream stands for a queue of any length.
// In each cycle the oldest word may stay, arrive or be lost.
module channel (
  input clock, reset, live, input [14:0] mask, input advance, lose,
  input item_sent, checkpoint_owed, input [14:0] sender_phase, receiver_seen,
  output item_arrives, checkpoint_arrives,
  output reg [17:0] in_flight,
  output reg [17:0] leaked,         // lost, and not yet claimed by a checkpoint
  output reg [17:0] lost_lately,    // lost since the last checkpoint that arrived
  output reg [17:0] unaccounted,    // in_flight + leaked
  output [14:0] accounted,          // what the receiver learns of in this cycle
  output reg checkpoint_was_lost
);
  reg [14:0] head;
  reg checkpoint_is_next;
  wire item_leaves = advance && !checkpoint_is_next && in_flight != 0;
  wire checkpoint_leaves = advance && checkpoint_is_next && !(in_flight == 0 && checkpoint_owed);
  wire item_lost = item_leaves && lose;
  assign item_arrives = item_leaves && !lose;
  assign checkpoint_arrives = checkpoint_leaves && !lose;
  wire [14:0] repaired = checkpoint_arrives ? lost_lately[14:0] & mask : 15'd0;
  assign accounted = item_arrives ? 15'd1 : repaired;

  always @(posedge clock) begin
    in_flight <= in_flight + item_sent - item_leaves;
    leaked <= leaked + item_lost - repaired;
    lost_lately <= checkpoint_arrives ? 18'd0 : lost_lately + item_lost;
    unaccounted <= unaccounted + item_sent - accounted;
    if (item_leaves) {head, checkpoint_is_next} <= {(head + 15'd1) & mask, mask != 0 && head == mask};
    if (checkpoint_leaves) {checkpoint_is_next, checkpoint_was_lost} <= {1'b0, lose};
    if (reset) {in_flight, leaked, lost_lately, unaccounted, head, checkpoint_is_next, checkpoint_was_lost} <= 0;
  end

  `INVARIANT(sum, {1'b0, unaccounted} == in_flight + leaked)
  `INVARIANT(head_in_range, (head & ~mask) == 0 && !(checkpoint_is_next && head != 0))
  `INVARIANT(tail, sender_phase == ((head + in_flight[14:0]) & mask))
  `INVARIANT(receiver, receiver_seen == ((head - lost_lately[14:0]) & mask))
  `INVARIANT(loss, lost_lately <= leaked)
endmodule

module closed_loop (
  input clock, reset, input [15:0] login_credits, reverse_credits, input [3:0] bb_sc_n,
  input frame_sent, bb_scs_sent, rrdy_sent, bb_scr_sent, want_to_free, want_to_drop,
  input advance_forward, lose_forward, advance_back, lose_back,
  input [5:0] a_other, input [3:0] b_other
);
  wire frame_allowed, bb_scs_due, rrdy_received, bb_scr_received, tx_credit_exhausted, tx_reached_zero;
  wire surplus_rrdy, false_bb_scr, bb_scr_action;
  wire rrdy_due, bb_scr_due, frame_received, bb_scs_received, buffer_freed, frame_dropped, rx_reached_zero;
  wire false_bb_scs, bb_scs_action;
  wire [15:0] tx_credit_remaining, rx_credit_remaining;
  wire [14:0] bb_scr_credits_restored, bb_scs_credits_resent;

  engine a (
    .clock, .reset, .bb_sc_n, .tx_credits(login_credits), .rx_credits(reverse_credits),
    .frame_allowed, .frame_sent, .bb_scs_due, .bb_scs_sent, .rrdy_received, .bb_scr_received, .tx_credit_remaining,
    .tx_credit_exhausted, .tx_reached_zero, .surplus_rrdy, .false_bb_scr, .bb_scr_action, .bb_scr_credits_restored,
    .rrdy_sent(a_other[0]), .bb_scr_sent(a_other[1]), .frame_received(a_other[2]), .bb_scs_received(a_other[3]),
    .buffer_freed(a_other[4]), .frame_dropped(a_other[5])
  );
  engine b (
    .clock, .reset, .bb_sc_n, .tx_credits(reverse_credits), .rx_credits(login_credits),
    .rrdy_due, .rrdy_sent, .bb_scr_due, .bb_scr_sent, .frame_received, .bb_scs_received, .buffer_freed, .frame_dropped,
    .rx_credit_remaining, .rx_reached_zero, .false_bb_scs, .bb_scs_action, .bb_scs_credits_resent,
    .frame_sent(b_other[0]), .bb_scs_sent(b_other[1]), .rrdy_received(b_other[2]), .bb_scr_received(b_other[3])
  );

  wire started, tx_abused, rx_abused, bb_scs_owed, bb_scr_owed;
  wire live = started;
  wire [14:0] mask, frame_phase, rrdy_phase, rrdys_seen, frames_seen;
  wire [15:0] credits;
  wire [16:0] outstanding, outstanding_2, room, room_2;
  wire [17:0] owed, ripe;
  power_up power (clock, reset, started);
  settings login (.credits_pin(login_credits), .*);
  tx_contract tx (.abused(tx_abused), .phase(frame_phase), .seen(rrdys_seen), .checkpoint_owed(bb_scs_owed), .*);
  rx_contract rx (
    .rx_credits(login_credits), .abused(rx_abused), .phase(rrdy_phase), .seen(frames_seen),
    .checkpoint_owed(bb_scr_owed), .*
  );

  wire [17:0] frames_in_flight, frames_leaked, frames_lost_lately, forward;
  wire [17:0] rrdys_in_flight, rrdys_leaked, rrdys_lost_lately, back;
  wire [14:0] frames_accounted;
  wire take = frame_sent && frame_allowed, give = rrdy_sent && rrdy_due;
  wire bb_scs_was_lost, bb_scr_was_lost;
  channel frames (
    .clock, .reset, .live, .mask, .advance(advance_forward), .lose(lose_forward),
    .item_sent(take), .checkpoint_owed(bb_scs_owed), .sender_phase(frame_phase),
    .receiver_seen(frames_seen), .item_arrives(frame_received), .checkpoint_arrives(bb_scs_received),
    .in_flight(frames_in_flight), .leaked(frames_leaked), .lost_lately(frames_lost_lately), .unaccounted(forward),
    .accounted(frames_accounted), .checkpoint_was_lost(bb_scs_was_lost)
  );
  channel rrdys (
    .clock, .reset, .live, .mask, .advance(advance_back), .lose(lose_back),
    .item_sent(give), .checkpoint_owed(bb_scr_owed), .sender_phase(rrdy_phase),
    .receiver_seen(rrdys_seen), .item_arrives(rrdy_received), .checkpoint_arrives(bb_scr_received),
    .in_flight(rrdys_in_flight), .leaked(rrdys_leaked), .lost_lately(rrdys_lost_lately), .unaccounted(back),
    .checkpoint_was_lost(bb_scr_was_lost)
  );

  reg [17:0] held;
  assign buffer_freed = want_to_free && held != 0;
  assign frame_dropped = want_to_drop && held > buffer_freed;
  always @(posedge clock) held <= reset ? 18'd0 : held + frame_received - buffer_freed - frame_dropped;

  // Running totals along the loop. Each differs from the last by one term, which keeps sums small.
  reg [17:0] at_receiver, unanswered;
  always @(posedge clock) begin
    at_receiver <= reset ? 18'd0 : at_receiver - give + frames_accounted;
    unanswered <= reset ? 18'd0 : unanswered + take - give;
  end
  `INVARIANT(duties_are_kept, !tx_abused && !rx_abused)
  `INVARIANT(receiver_total, {1'b0, at_receiver} == held + owed)
  `INVARIANT(receiver_balances, {3'd0, credits} == room + at_receiver)
  `INVARIANT(forward_total, {1'b0, unanswered} == at_receiver + forward)
  `INVARIANT(sender_balances, {2'd0, outstanding} == unanswered + back)

  `HOLDS(receiver_is_never_overrun, held + frame_received <= {3'd0, credits})
  `HOLDS(nothing_is_refused, !surplus_rrdy && !false_bb_scr && !false_bb_scs)

  // The engine shows its credit three cycles late.
  wire [19:0] elsewhere = (held + owed) + (frames_in_flight + frames_leaked) + (rrdys_in_flight + rrdys_leaked);
  wire [19:0] elsewhere_3;
  wire running_3;
  delay #(21, 3) shown (clock, reset, {1'b1, elsewhere}, {running_3, elsewhere_3});
  `HOLDS(credit_is_conserved, !running_3 || tx_credit_remaining + elsewhere_3 == credits)

  // What was lost since the last checkpoint that arrived, modulo 2^N: so all of it, if under 2^N.
  wire [14:0] rrdys_lost_4, frames_lost_4;
  delay #(15, 4) bb_scr (clock, reset, bb_scr_received ? rrdys_lost_lately[14:0] & mask : 15'd0, rrdys_lost_4);
  delay #(15, 4) bb_scs (clock, reset, bb_scs_received ? frames_lost_lately[14:0] & mask : 15'd0, frames_lost_4);
  `HOLDS(bb_scr_restores_the_loss, bb_scr_credits_restored == rrdys_lost_4)
  `HOLDS(bb_scs_resends_the_loss, bb_scs_credits_resent == frames_lost_4)

  `REACHES(receiver_fills, held == 2 && credits == 2)
  `REACHES(credit_is_everywhere, frames_in_flight && frames_leaked && held && rrdys_in_flight)
  `REACHES(lost_rrdy_is_restored, bb_scr_action)
  `REACHES(lost_frame_is_answered, bb_scs_action)
  `REACHES(lost_checkpoint_is_made_good, bb_scs_received && bb_scs_was_lost && frames_lost_lately == 1)
endmodule
