// The credit contract at an engine's pins, for any latency up to a bound: the checker's ledger, as a circuit.
//
// The prover chooses every `wish`. One that the protocol forbids never reaches the engine, and voids the run.
// So nothing is assumed, and a broken promise is an output that is high.
// The prover gets far when it finds the engine's registers equal to ours, so these count in the commonest ways.
// `bbcredit_terms` has the design's limits, and a flag for each rule whose situation may arise.

// One of the two things that an engine sends, and the words that come back for it.
module bbcredit_side import bbcredit_terms::*; #(parameter bit PLACES, LOSES) (
  input clock, reset, input [3:0] bb_sc_n, input [BITS-1:0] room, input some_left, surely_some_left,
  input offered, due, sent, checkpoint_sent, received, checkpoint_received,
  output settled, answered, checkpoint_owed, must_offer,
  output may_receive, may_receive_checkpoint, output [15:0] claim, output broken
);
  localparam WAIT_BITS = $clog2(LATENCY + 1);
  reg [15:0] since_checkpoint = 0, seen = 0;
  reg [WAIT_BITS-1:0] settling = 0, ready_for = 0;
  reg last_was_item = 0;
  wire [15:0] period = 16'd1 << bb_sc_n;
  assign checkpoint_owed = bb_sc_n != 0 && since_checkpoint == period;
  assign claim = (period - seen) & (period - 16'd1);
  assign must_offer = ready_for == LATENCY;
  assign settled = settling == 0;
  assign answered = settled || !last_was_item;

  wire [16:0] lost = (seen == 0 ? period : claim) + 17'(!answered);
  assign may_receive = LOST_CHECKPOINT || bb_sc_n == 0 || seen < period;
  assign may_receive_checkpoint = bb_sc_n != 0 && (seen != 0 && claim == 0 || LOSES && lost <= room);

  always @(posedge clock) begin
    since_checkpoint <= reset || checkpoint_sent || MAX_N == 0 ? 16'd0 : since_checkpoint + sent;
    seen <= reset || checkpoint_received || MAX_N == 0 ? 16'd0 : seen + received;
    settling <= reset ? 0 : sent || checkpoint_sent ? LATENCY - 1 : settling - !settled;
    last_was_item <= !reset && (sent || last_was_item && !checkpoint_sent);
    ready_for <= reset || !surely_some_left || checkpoint_owed ? 0 : ready_for + (ready_for != LATENCY);
  end

  wire checkpoint_keeps_its_place = due == checkpoint_owed || !PLACES;
  wire nothing_unearned = due || !offered || some_left;
  wire earned_is_offered = due || offered || checkpoint_owed || !surely_some_left || !must_offer;
  // The same cycle with nothing sent is another run, in which the outputs are as the framer saw them.
  assign broken = !reset && settled && !sent && !checkpoint_sent
    && !(checkpoint_keeps_its_place && nothing_unearned && earned_is_offered);
endmodule

module bbcredit_contract import bbcredit_terms::*; (
  input clock,
  // From the top: a reset, BB_SC_N, the receive and the transmit credits, and the ten strobes.
  input [46:0] wish,
  // The transmit side's promises, and the receive side's.
  output [1:0] broken
);
  // Settings change only as a reset begins, and it lasts for over LATENCY cycles.
  reg started = 0, was_reset = 0, was_noisy = 0, voided = 0;
  reg [$clog2(LATENCY + 1)-1:0] reset_left = 0;
  reg [BITS-1:0] tx_held = 0, rx_held = 0;
  reg [3:0] n_held = 0;
  wire reset = !started || reset_left != 0 || wish[46] && (LINK_RESET || was_reset);
  wire begins = reset && !was_reset;
  function automatic [BITS-1:0] credits_of(input [15:0] wanted);
    return FIXED || wanted == 0 || wanted > MAX_CREDITS ? MAX_CREDITS : wanted;
  endfunction
  wire [BITS-1:0] tx_login = begins ? credits_of(wish[25:10]) : tx_held;
  wire [BITS-1:0] rx_login = begins ? credits_of(UNEQUAL_CREDITS ? wish[41:26] : wish[25:10]) : rx_held;
  wire [3:0] bb_sc_n = MAX_N == 0 ? 0 : !begins ? n_held : wish[45:42] > MAX_N ? MAX_N : wish[45:42];
  wire [15:0] tx_credits = tx_login, rx_credits = rx_login;
  wire tx_on = bb_sc_n == 0 ? CREDIT_LIMIT : BB_SCS_PLACE, rx_on = bb_sc_n == 0 ? RRDY_PER_BUFFER : BB_SCR_PLACE;

  wire frame_allowed, rrdy_due, bb_scs_due, bb_scr_due;
  wire frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent, buffer_freed, frame_dropped;
  wire frame_received, rrdy_received, bb_scs_received, bb_scr_received;
  bbcredit_rtl engine (
    .*, .tx_credit_remaining(), .tx_reached_zero(), .rx_reached_zero(), .bb_scr_credits_restored(), .bb_scs_credits_resent()
  );

  // `credit` is the most that a correct engine may hold. After an invented word it may hold less.
  reg [BITS-1:0] credit = 0, owed = 0, held = 0;
  reg in_doubt = 0, spoiled = 0;
  reg [$clog2(LATENCY + 1)-1:0] calm_in = 0;
  reg [$clog2(LATENCY + 9)-1:0] waking = 0;
  reg [1:0] sent_before = 0, received_before = 0, sides_used = 0;
  wire [BITS-1:0] outstanding = tx_held - credit;
  wire [BITS-1:0] room = rx_held - held - owed;
  wire tx_settled, tx_answered, tx_may, tx_may_checkpoint, rx_settled, rx_answered, rx_may, rx_may_checkpoint;
  wire tx_owes, tx_must_offer, rx_owes, rx_must_offer;
  wire [15:0] restored, resent;

  // What arrives.
  wire any = !reset || STROBE_IN_RESET && (begins || !was_noisy);
  wire tx_open = tx_on && any && (FAULTY_LINK || !sides_used[1]);
  wire rx_open = rx_on && any && (FAULTY_LINK || !sides_used[0] && (wish[9:0] & 10'b0001010101) == 0);
  wire line_in = received_before == 0 && (reset || waking == 0) && (wish[7:4] & (wish[7:4] - 4'd1)) == 0;
  wire is_full = outstanding == 0 && tx_answered;
  wire is_false = restored > outstanding && tx_answered && !in_doubt;
  wire stray = bb_sc_n == 0 && STRAY_CHECKPOINT && !reset;
  assign rrdy_received = wish[4] && tx_open && line_in
    && (reset || tx_may && (CREDIT_RETURN && outstanding > !tx_answered || SURPLUS_RRDY && is_full));
  assign frame_received = wish[5] && rx_open && line_in && (reset || rx_may && room > !rx_answered);
  assign bb_scr_received = wish[6] && tx_open && line_in
    && (stray || bb_sc_n != 0 && (reset || !spoiled && (tx_may_checkpoint || FALSE_CHECKPOINT && is_false)));
  assign bb_scs_received = wish[7] && rx_open && line_in && (stray || bb_sc_n != 0 && (reset || rx_may_checkpoint));
  assign buffer_freed = wish[8] && rx_open && (reset || held != 0);
  assign frame_dropped = wish[9] && rx_open && DROPPED_FRAME && (reset || held > buffer_freed);
  wire surplus = rrdy_received && outstanding == 0, false_claim = bb_scr_received && restored > outstanding;

  // What is sent.
  wire line_out = !reset && sent_before == 0 && (wish[3:0] & (wish[3:0] - 4'd1)) == 0;
  wire tx_line = line_out && tx_open && tx_settled, rx_line = line_out && rx_open && rx_settled;
  wire [16:0] gained = credit + 17'(rrdy_received) + (bb_scr_received ? restored : 16'd0);
  wire [16:0] earned = owed + 17'(buffer_freed) + 17'(frame_dropped) + (bb_scs_received ? resent : 16'd0);
  assign frame_sent = wish[0] && tx_line && gained != 0 && !tx_owes && calm_in == 0 && (TAKE_AND_RETURN || !rrdy_received);
  assign rrdy_sent = wish[1] && rx_line && earned != 0 && !rx_owes && (FREE_AND_ANSWER || !buffer_freed && !frame_dropped);
  assign bb_scs_sent = wish[2] && tx_line && tx_owes;
  assign bb_scr_sent = wish[3] && rx_line && rx_owes;
  wire [9:0] granted = {frame_dropped, buffer_freed, bb_scs_received, bb_scr_received, frame_received, rrdy_received,
                        bb_scr_sent, bb_scs_sent, rrdy_sent, frame_sent};
  // An output may fall with its own strobe. Where the contract has it high, the framer saw it so.
  wire [3:0] offers = {2'b11, rrdy_due || rx_must_offer, frame_allowed || tx_must_offer};
  wire [3:0] overtaking = bb_scr_due && rx_on && rx_settled ? 4'b0111 : bb_scs_due && tx_on && tx_settled ? 4'b0011 : 0;
  wire is_fair = granted == wish[9:0] && (granted[3:0] & (~offers | overtaking)) == 0;

  wire [16:0] left = gained - frame_sent;
  wire [1:0] breaks;
  bbcredit_side #(BB_SCS_PLACE, LOST_RRDY) tx (
    .clock, .reset, .bb_sc_n, .room(outstanding), .some_left(gained != 0), .surely_some_left(left != 0 && !in_doubt && !false_claim && !surplus),
    .offered(frame_allowed), .due(bb_scs_due), .sent(frame_sent), .checkpoint_sent(bb_scs_sent),
    .received(rrdy_received), .checkpoint_received(bb_scr_received), .settled(tx_settled), .answered(tx_answered),
    .checkpoint_owed(tx_owes), .must_offer(tx_must_offer),
    .may_receive(tx_may), .may_receive_checkpoint(tx_may_checkpoint), .claim(restored), .broken(breaks[0])
  );
  bbcredit_side #(BB_SCR_PLACE, LOST_FRAME) rx (
    .clock, .reset, .bb_sc_n, .room, .some_left(earned != 0), .surely_some_left(earned != rrdy_sent),
    .offered(rrdy_due), .due(bb_scr_due), .sent(rrdy_sent), .checkpoint_sent(bb_scr_sent),
    .received(frame_received), .checkpoint_received(bb_scs_received), .settled(rx_settled), .answered(rx_answered),
    .checkpoint_owed(rx_owes), .must_offer(rx_must_offer),
    .may_receive(rx_may), .may_receive_checkpoint(rx_may_checkpoint), .claim(resent), .broken(breaks[1])
  );
  assign broken = !voided && is_fair ? breaks & {rx_on, tx_on} : 2'd0;

  always @(posedge clock) begin
    {started, was_reset, tx_held, rx_held, n_held} <= {1'b1, reset, tx_login, rx_login, bb_sc_n};
    was_noisy <= reset && (granted != 0 || was_noisy && !begins);
    voided <= voided || !is_fair;
    reset_left <= begins ? LATENCY : reset_left - (reset_left != 0);
    waking <= reset ? LATENCY + 8 : waking - (waking != 0);
    sent_before <= {sent_before[0], granted[3:0] != 0};
    received_before <= {received_before[0], granted[7:4] != 0};
    sides_used <= reset ? 2'd0 : sides_used | {(granted & 10'b1110101010) != 0, (granted & 10'b0001010101) != 0};
    credit <= reset ? tx_login : left > tx_login ? tx_login : left;
    owed <= reset ? 0 : earned - rrdy_sent;
    held <= reset ? 0 : held + frame_received - buffer_freed - frame_dropped;
    in_doubt <= !reset && (in_doubt || false_claim || surplus && frame_sent);
    spoiled <= !reset && (spoiled || false_claim || surplus);
    calm_in <= reset ? 0 : false_claim || surplus ? LATENCY - 1 : calm_in - (calm_in != 0);
  end
endmodule
