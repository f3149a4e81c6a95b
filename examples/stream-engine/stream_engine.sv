// A pipelined credit engine with BB_SC recovery, in valid/ready style.
//
// Frames have a handshake of their own. R_RDY, BB_SCs and BB_SCr leave through one output register, as a stream.
// It counts frames outstanding, refuses a false BB_SCr, takes a word in every cycle, and needs one cycle of reset.
//
// As it stands it is correct. BUG puts one mistake in; README.md lists them.
module stream_engine #(parameter int BUG = 0) (
  input  logic        clock, reset,
  input  logic [11:0] tx_credits,
  input  logic [2:0]  bb_sc_n,

  output logic        frame_allowed,
  input  logic        frame_sent,
  output logic        rrdy_due, bb_scs_due, bb_scr_due,
  input  logic        word_ready,

  input  logic        frame_received, rrdy_received, bb_scs_received, bb_scr_received,
  input  logic        buffer_freed, frame_dropped,

  output logic [11:0] tx_credit_remaining,
  output logic        tx_reached_zero,
  output logic [6:0]  bb_scr_credits_restored
);
  typedef enum logic [1:0] {NONE, RRDY, BB_SCS, BB_SCR} word_t;

  wire [6:0] mask = 7'((8'd1 << bb_sc_n) - 8'd1);

  // Stage 1 holds what a word or a buffer was worth.

  logic [6:0] rrdys_in, frames_in, returned;
  logic [7:0] earned;
  logic       was_checkpoint, refused;

  wire [6:0] rrdys_lost = -rrdys_in & mask;
  wire [6:0] frames_lost = -frames_in & mask;
  wire [1:0] released = BUG == 1 ? 2'(buffer_freed | frame_dropped) : 2'(buffer_freed) + 2'(frame_dropped);

  always_ff @(posedge clock) begin
    returned <= bb_scr_received ? rrdys_lost : 7'(rrdy_received);
    was_checkpoint <= bb_scr_received;
    earned <= (bb_scs_received ? 8'(frames_lost) : 8'd0) + (BUG == 2 && bb_scs_received ? 8'd0 : 8'(released));
    rrdys_in <= bb_scr_received ? 7'd0 : rrdys_in + 7'(BUG == 3 ? returned != 0 && !was_checkpoint : rrdy_received);
    if (BUG == 4 && refused && was_checkpoint) rrdys_in <= -returned;
    frames_in <= bb_scs_received ? 7'd0 : frames_in + 7'(frame_received);
    if (reset) begin
      {rrdys_in, frames_in, returned, was_checkpoint} <= '0;
      if (BUG != 5) earned <= '0;
    end
  end

  // Stage 2 holds the counts.

  logic [11:0] outstanding, owed;
  logic [6:0]  frames_out, rrdys_out;
  logic        bb_scs_owed, bb_scs_queued, bb_scr_owed, has_credit;
  word_t       word, next_word;

  wire frame_goes = BUG == 6 ? frame_allowed : BUG == 7 ? frame_sent : frame_allowed && frame_sent;
  wire [12:0] raised = 13'(outstanding) + 13'(frame_goes);
  assign refused = 13'(returned) > (BUG == 8 ? raised + 13'd1 : raised);
  wire [11:0] next_outstanding = 12'(refused ? raised : raised - 13'(returned));
  wire ends_period = frame_goes && mask != 0 && (frames_out & mask) == mask;

  wire may_load = word == NONE || word_ready || BUG == 9 && bb_scs_owed;
  always_comb
    if (!may_load) next_word = NONE;
    else if (bb_scr_owed && !(BUG == 10 && owed != 0)) next_word = BB_SCR;
    else if (bb_scs_owed) next_word = BB_SCS;
    else if (owed != 0) next_word = RRDY;
    else next_word = NONE;

  wire [11:0] sum = owed + 12'(earned) - 12'(next_word == RRDY);
  wire loses_carry = BUG == 11 && earned == 2 && &owed[7:0];

  always_ff @(posedge clock) begin
    outstanding <= next_outstanding;
    has_credit <= (BUG == 12 ? outstanding : next_outstanding) != tx_credits;
    owed <= loses_carry ? {owed[11:8], sum[7:0]} : sum;
    frames_out <= frames_out + 7'(frame_goes);
    rrdys_out <= rrdys_out + 7'(next_word == RRDY);
    if (may_load) word <= next_word;

    if (next_word == BB_SCS) bb_scs_owed <= 1'b0;
    if (word_ready && (BUG == 13 || word == BB_SCS)) bb_scs_queued <= 1'b0;
    if (ends_period) {bb_scs_owed, bb_scs_queued} <= 2'b11;
    if (next_word == BB_SCR) bb_scr_owed <= 1'b0;
    if (next_word == RRDY && mask != 0 && (rrdys_out & mask) == mask) bb_scr_owed <= 1'b1;

    tx_reached_zero <= (frame_goes || BUG == 14) && next_outstanding == tx_credits;
    bb_scr_credits_restored <= was_checkpoint && !refused ? (BUG == 15 ? 7'(returned != 0) : returned) : 7'd0;

    if (reset) begin
      {outstanding, owed, frames_out, rrdys_out, bb_scs_owed, bb_scs_queued, has_credit} <= '0;
      {tx_reached_zero, bb_scr_credits_restored} <= '0;
      if (BUG != 16) bb_scr_owed <= 1'b0;
      if (BUG != 17) word <= NONE;
      else word <= may_load && owed != 0 ? RRDY : NONE;
    end
  end

  assign frame_allowed = has_credit && !bb_scs_queued;
  assign {rrdy_due, bb_scs_due, bb_scr_due} = {word == RRDY, word == BB_SCS, word == BB_SCR};
  assign tx_credit_remaining = BUG == 18 ? 12'(8'(tx_credits - outstanding)) : tx_credits - outstanding;
endmodule
