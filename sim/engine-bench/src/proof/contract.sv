// The credit contract at an engine's pins, for any latency up to a bound: the checker's ledger, as a circuit.
//
// The prover chooses every `wish`. One that the protocol forbids never reaches the engine, and a strobe that meets no
// offer voids the run. So nothing is assumed, and a broken promise is an output that is high.
// The prover gets far when it finds the engine's registers equal to ours, so these count in the commonest ways.
// `bbcredit_terms` has the design's limits and interface, and in `OPEN` the rules whose situations may arise.

// Busy until it has had no `start` for so many cycles.
module bbcredit_timer #(parameter int CYCLES) (input clock, start, clear, output busy);
  reg [$clog2(CYCLES + 2)-1:0] left = 0;
  assign busy = left != 0;
  always @(posedge clock) left <= clear ? 0 : start ? CYCLES : left - busy;
endmodule

// One of the two things that an engine sends, and the words that come back for it.
// With PROMPT its offer counts in every cycle. It may hold an item back for HOLD cycles.
module bbcredit_side import bbcredit_terms::*; #(parameter bit PLACES, LOSES, PROMPT, parameter int HOLD) (
  input clock, reset, input [3:0] bb_sc_n, input [BITS-1:0] room, input some_left, surely_some_left, behind,
  input offered, due, sent, checkpoint_sent, received, checkpoint_received,
  output settled, answered, checkpoint_owed, must_offer, overdue, shows_loss, output [16:0] too_new,
  output may_receive, may_receive_checkpoint, output [15:0] claim, output broken
);
  localparam WAIT_BITS = $clog2(LATENCY + 1);
  reg [MAX_N:0] since_checkpoint = 0;
  reg [15:0] seen = 0;
  reg [WAIT_BITS-1:0] ready_for = 0, checkpoint_for = 0;
  reg [$clog2(HOLD + 2)-1:0] held_for = 0;
  reg [LATENCY-1:0] recent = 0;
  reg [1:0] standing = 0;
  reg last_was_item = 0, seen_some = 0, seen_period = 0;

  wire settling;
  bbcredit_timer #(LATENCY - 1) settle (clock, !PROMPT && sent || !READY && checkpoint_sent, reset, settling);
  assign settled = !settling;
  assign too_new = PROMPT ? $countones(recent >> 1) : settling && last_was_item;
  assign answered = too_new == 0;
  assign must_offer = ready_for == LATENCY && held_for == HOLD;

  wire [15:0] period = 16'd1 << bb_sc_n, mask = (period - 16'd1) & ~(16'hFFFF << MAX_N);
  wire [MAX_N:0] counted = checkpoint_sent ? 0 : since_checkpoint + sent;
  wire will_owe = bb_sc_n != 0 && counted == period;
  assign checkpoint_owed = bb_sc_n != 0 && since_checkpoint == period;
  assign claim = (period - seen) & mask;
  wire [16:0] lost = seen_some ? claim : period;
  assign shows_loss = bb_sc_n != 0 && lost != 0;
  assign overdue = bb_sc_n != 0 && seen_period;
  assign may_receive = OPEN.lost_checkpoint || !overdue;
  assign may_receive_checkpoint = bb_sc_n != 0 && (lost == 0 || LOSES && lost + too_new <= room);

  function automatic [WAIT_BITS-1:0] waited(input [WAIT_BITS-1:0] cycles);
    return behind || PROMPT && sent ? 1 : cycles + (cycles != LATENCY);
  endfunction
  wire is_held = !offered && !due && !behind && !checkpoint_owed && settled && answered;
  always @(posedge clock) begin
    since_checkpoint <= reset || MAX_N == 0 ? 0 : counted;
    seen <= reset || checkpoint_received ? 16'd0 : seen + received;
    seen_some <= !reset && !checkpoint_received && (seen_some || received);
    seen_period <= !reset && !checkpoint_received && (seen_period || received && claim == 1);
    last_was_item <= !reset && (sent || last_was_item && !checkpoint_sent);
    recent <= reset ? 0 : {sent, recent} >> 1;
    ready_for <= reset || !surely_some_left || will_owe ? 0 : waited(ready_for);
    checkpoint_for <= reset || !will_owe ? 0 : waited(checkpoint_for);
    held_for <= reset || !surely_some_left || sent || HOLD == 0 ? 0 : held_for + (is_held && held_for != HOLD);
    standing <= reset || !OPEN.offer_stays ? 2'd0 : {due && !checkpoint_sent, offered && !sent};
  end

  wire is_due = due && settled;
  wire checkpoint_is_early = is_due && !checkpoint_owed && PLACES;
  wire checkpoint_is_late = !is_due && checkpoint_owed && (!PROMPT || checkpoint_for == LATENCY);
  // The framer puts a due checkpoint first, so the offer beside it does not matter.
  wire offer_is_wrong = (PROMPT || !is_due) && (offered ? checkpoint_owed || !some_left : must_offer);
  wire is_withdrawn = (standing & ~{due, offered}) != 0;
  assign broken = !reset && (PROMPT || settled)
    && (checkpoint_is_early || checkpoint_is_late || offer_is_wrong || is_withdrawn);
endmodule

// Judges an output that reports events, while its side is `still` and round a word that has stillness on both sides.
module bbcredit_tally #(parameter int WIDTH) (
  input clock, reset, word, still, is_sure, input [WIDTH-1:0] possible, input [14:0] shown, output broken
);
  reg was_still = 0, was_alone = 0, was_sure = 0;
  reg [WIDTH-1:0] was_left = 0;
  wire alone = word ? was_still : was_alone, sure = word ? is_sure : was_sure;
  wire [WIDTH-1:0] left = word ? possible : was_left;
  assign broken = !reset && alone && (shown > left || still && sure && shown != left);
  always @(posedge clock) begin
    {was_still, was_alone} <= reset ? 2'd0 : {still, still || alone};
    {was_sure, was_left} <= reset || still || !alone ? 0 : {sure, WIDTH'(left - shown)};
  end
endmodule

// One side's transitions to zero and recoveries.
module bbcredit_figures import bbcredit_terms::*; #(parameter bit ZEROS, RECOVERIES) (
  input clock, reset, word, may_empty, empties, is_true, input [15:0] claim,
  input reached_zero, input [14:0] recovered, output still, broken
);
  wire waking, stirred, zero_is_wrong, recovery_is_wrong;
  bbcredit_timer #(LATENCY) wake (clock, reset, 1'b0, waking);
  bbcredit_timer #(LATENCY - 1) stir (clock, word, reset, stirred);
  assign still = !reset && !waking && !stirred && !word;
  bbcredit_tally #(1) zeros (clock, reset, word, still, empties, may_empty, 15'(reached_zero), zero_is_wrong);
  bbcredit_tally #(MAX_N + 1) recoveries (clock, reset, word, still, is_true, claim[MAX_N:0], recovered, recovery_is_wrong);
  assign broken = ZEROS && zero_is_wrong || RECOVERIES && recovery_is_wrong;
endmodule

module bbcredit_contract import bbcredit_terms::*; (
  input clock,
  // From the top: a reset, BB_SC_N, the receive and the transmit credits, and the ten strobes.
  input [46:0] wish,
  // From the top: the situations that arise, the pins as `wish` has them, whether the run is fair so far, and whether a
  // promise of the receive side and of the transmit side is broken.
  output [113:0] report
);
  // Settings change only as a reset begins.
  reg started = 0, was_reset = 0, was_noisy = 0, voided = 0;
  reg [BITS-1:0] tx_held = 0, rx_held = 0;
  reg [3:0] n_held = 0;
  wire resetting, waking, line_in_busy, line_out_busy, in_turmoil;
  wire reset = !started || resetting || wish[46] && (OPEN.link_reset || was_reset);
  wire begins = reset && !was_reset;
  bbcredit_timer #(RESET_CYCLES - 1) shortest_reset (clock, begins, 1'b0, resetting);
  bbcredit_timer #(PEER_WAKES) wake (clock, reset, 1'b0, waking);
  function automatic [BITS-1:0] credits_of(input [15:0] wanted);
    return FIXED || wanted == 0 || wanted > MAX_CREDITS ? MAX_CREDITS : wanted;
  endfunction
  wire [BITS-1:0] tx_login = begins ? credits_of(wish[25:10]) : tx_held;
  wire [BITS-1:0] rx_login = begins ? credits_of(OPEN.unequal_credits ? wish[41:26] : wish[25:10]) : rx_held;
  wire [3:0] bb_sc_n = MAX_N == 0 ? 0 : !begins ? n_held : wish[45:42] > MAX_N ? MAX_N : wish[45:42];
  wire [15:0] tx_credits = tx_login, rx_credits = rx_login;
  wire tx_on = bb_sc_n == 0 ? OPEN.credit_limit : OPEN.bb_scs_place;
  wire rx_on = bb_sc_n == 0 ? OPEN.rrdy_per_buffer : OPEN.bb_scr_place;

  wire frame_allowed, rrdy_due, bb_scs_due, bb_scr_due;
  wire frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent, buffer_freed, frame_dropped;
  wire frame_received, rrdy_received, bb_scs_received, bb_scr_received;
  wire [15:0] tx_credit_remaining;
  wire [14:0] bb_scr_credits_restored, bb_scs_credits_resent;
  wire tx_reached_zero, rx_reached_zero;
  bbcredit_rtl engine (.*);

  // `credit` is the most that a correct engine may hold. After an invented word it may hold as little as `doubt` less.
  reg [BITS-1:0] credit = 0, doubt = 0, ungranted = 0, owed = 0, held = 0;
  reg spoiled = 0;
  reg [1:0] sides_used = 0;
  wire [BITS-1:0] outstanding = tx_held - credit;
  wire [BITS-1:0] room = rx_held - held - owed;
  wire tx_settled, tx_answered, tx_may, tx_may_checkpoint, rx_settled, rx_answered, rx_may, rx_may_checkpoint;
  wire tx_owes, tx_must_offer, tx_overdue, tx_shows_loss, rx_owes, rx_must_offer, rx_overdue, rx_shows_loss;
  wire [15:0] tx_claim, rx_claim;
  wire [16:0] tx_too_new, rx_too_new;

  // What arrives.
  localparam [9:0] TX_STROBES = 10'b0001010101;
  wire any = !reset || OPEN.strobe_in_reset && (begins || !was_noisy);
  wire tx_open = tx_on && any && (OPEN.faulty_link || !sides_used[1]);
  wire rx_open = rx_on && any && (OPEN.faulty_link || !sides_used[0] && (wish[9:0] & TX_STROBES) == 0);
  wire line_in = !line_in_busy && (reset || !waking) && $onehot(wish[7:4]);
  wire is_awaited = (OPEN.credit_return || ungranted != 0) && outstanding > tx_too_new;
  wire is_full = outstanding == 0 && tx_answered;
  wire is_false = tx_claim > 17'(outstanding) + doubt && tx_answered && tx_may;
  wire stray = bb_sc_n == 0 && OPEN.stray_checkpoint && !reset;
  wire may_release = !PULSE || OPEN.free_and_answer || owed == 0;
  assign rrdy_received = wish[4] && tx_open && line_in && (reset || tx_may && (is_awaited || OPEN.surplus_rrdy && is_full));
  assign frame_received = wish[5] && rx_open && line_in && (reset || rx_may && room > rx_too_new);
  assign bb_scr_received = wish[6] && tx_open && line_in
    && (stray && tx_answered || bb_sc_n != 0 && (reset || !spoiled && (tx_may_checkpoint || OPEN.false_checkpoint && is_false)));
  assign bb_scs_received = wish[7] && rx_open && line_in && (stray && rx_answered || bb_sc_n != 0 && (reset || rx_may_checkpoint));
  assign buffer_freed = wish[8] && rx_open && (reset || may_release && held != 0);
  assign frame_dropped = wish[9] && rx_open && OPEN.dropped_frame && (reset || may_release && held > buffer_freed);
  wire [3:0] words_in = {bb_scs_received, bb_scr_received, frame_received, rrdy_received};
  bbcredit_timer #(SPACING - 1) space_in (clock, words_in != 0, 1'b0, line_in_busy);

  wire [15:0] restored = bb_scr_received ? tx_claim : 16'd0, resent = bb_scs_received ? rx_claim : 16'd0;
  wire [15:0] returned = restored | 16'(rrdy_received);
  wire is_invented = returned > outstanding;
  wire [BITS-1:0] gained = is_invented ? tx_held : credit + returned;
  wire [BITS-1:0] earned = owed + buffer_freed + frame_dropped + resent;
  // An invented word may be refused, or may fill the credit. An R_RDY then lessens an earlier doubt.
  wire [BITS-1:0] doubted = !is_invented ? doubt : rrdy_received ? doubt - (doubt != 0) : outstanding + doubt;
  // It may also cancel a frame near it, so no frame follows closely.
  bbcredit_timer #(LATENCY - 1) calm (clock, is_invented, reset, in_turmoil);

  // What is sent, from bit 0 up: a frame, an R_RDY, a BB_SCs and a BB_SCr.
  wire tx_line = !reset && tx_open && (OPEN.take_and_return || !rrdy_received);
  wire rx_line = !reset && rx_open && (OPEN.free_and_answer || !buffer_freed && !frame_dropped);
  wire [3:0] offers = {bb_scr_due, bb_scs_due, rrdy_due, frame_allowed};
  wire [3:0] free = {rx_line, tx_line, rx_line, tx_line && !in_turmoil};
  wire [3:0] readies = wish[3:0] & free & ~SHARED | ((wish[3:0] & SHARED) != 0 && (~free & SHARED) == 0 ? SHARED : 4'd0);
  wire [3:0] right = {rx_owes, tx_owes, !PULSE && earned != 0 && !rx_owes, gained != 0 && !tx_owes};
  wire [3:0] strobes = !line_out_busy && $onehot(wish[3:0]) ? wish[3:0] & free & right & {2{rx_settled, tx_settled}} : 4'd0;
  bbcredit_timer #(SPACING - 1) space_out (clock, !READY && strobes != 0, 1'b0, line_out_busy);
  wire [3:0] pins = READY ? readies : strobes;
  assign {bb_scr_sent, bb_scs_sent, rrdy_sent, frame_sent} = pins;
  wire [3:0] sent = READY ? readies & offers : strobes | {2'd0, PULSE && rrdy_due && rx_on && !reset, 1'b0};
  wire [9:0] granted = {frame_dropped, buffer_freed, words_in, pins};

  // An output may fall with its own strobe. Where the contract has it high, the framer saw it so.
  wire [3:0] seen_offers = {2'b11, rrdy_due || rx_must_offer, frame_allowed || tx_must_offer};
  wire [3:0] overtaking = bb_scr_due && rx_on && rx_settled ? 4'b0111 : bb_scs_due && tx_on && tx_settled ? 4'b0011 : 0;
  wire is_idle = (readies & ~offers & ((offers & SHARED) == 0 ? 4'b1111 : ~SHARED)) != 0;
  wire is_fair = READY ? OPEN.idle_ready || !is_idle : (strobes & (~seen_offers | overtaking)) == 0;

  wire [BITS-1:0] left = gained - (sent[0] && !is_invented), still_owed = earned - sent[1];
  wire [BITS:0] doubt_now = doubted + (sent[0] && is_invented);
  wire [BITS-1:0] doubt_left = doubt_now > left ? left : doubt_now;
  wire behind = READY && (offers & (SHARED | 4'b1110)) != 0;
  wire [1:0] breaks, misreports, still;
  bbcredit_side #(OPEN.bb_scs_place, OPEN.lost_rrdy, READY, 0) tx (
    .clock, .reset, .bb_sc_n, .room(outstanding), .some_left(gained != 0), .surely_some_left(left != doubt_left), .behind,
    .offered(frame_allowed), .due(bb_scs_due), .sent(sent[0]), .checkpoint_sent(sent[2]),
    .received(rrdy_received), .checkpoint_received(bb_scr_received), .settled(tx_settled), .answered(tx_answered),
    .checkpoint_owed(tx_owes), .must_offer(tx_must_offer), .overdue(tx_overdue), .shows_loss(tx_shows_loss),
    .too_new(tx_too_new), .may_receive(tx_may), .may_receive_checkpoint(tx_may_checkpoint), .claim(tx_claim), .broken(breaks[0])
  );
  bbcredit_side #(OPEN.bb_scr_place, OPEN.lost_frame, READY || PULSE, HOLD) rx (
    .clock, .reset, .bb_sc_n, .room, .some_left(earned != 0), .surely_some_left(still_owed != 0), .behind,
    .offered(rrdy_due), .due(bb_scr_due), .sent(sent[1]), .checkpoint_sent(sent[3]),
    .received(frame_received), .checkpoint_received(bb_scs_received), .settled(rx_settled), .answered(rx_answered),
    .checkpoint_owed(rx_owes), .must_offer(rx_must_offer), .overdue(rx_overdue), .shows_loss(rx_shows_loss),
    .too_new(rx_too_new), .may_receive(rx_may), .may_receive_checkpoint(rx_may_checkpoint), .claim(rx_claim), .broken(breaks[1])
  );

  wire rx_uses_all = room - frame_received - resent == 0;
  bbcredit_figures #(SHOWS[1], SHOWS[3]) tx_figures (
    .clock, .reset, .word(sent[0] || rrdy_received || bb_scr_received), .is_true(!is_invented), .claim(restored),
    .may_empty(sent[0] && (left == doubt_left || returned != 0)), .empties(sent[0] && returned == 0 && left == 0),
    .reached_zero(tx_reached_zero), .recovered(bb_scr_credits_restored), .still(still[0]), .broken(misreports[0])
  );
  bbcredit_figures #(SHOWS[2], SHOWS[4]) rx_figures (
    .clock, .reset, .word(sent[1] || frame_received || bb_scs_received), .is_true(1'b1), .claim(resent),
    .may_empty((frame_received || resent != 0) && (rx_uses_all || sent[1])), .empties(frame_received && !sent[1] && rx_uses_all),
    .reached_zero(rx_reached_zero), .recovered(bb_scs_credits_resent), .still(still[1]), .broken(misreports[1])
  );
  wire misshows = SHOWS[0] && still[0] && (tx_credit_remaining > credit || tx_credit_remaining < credit - doubt);
  wire pulses_in_reset = OPEN.pulse_in_reset && reset && was_reset && rrdy_due;

  // The same cycle with no strobe is another run, in which the outputs are as the framer saw them.
  wire [1:0] wrong = (READY || strobes == 0 ? breaks : 2'd0) | misreports | {pulses_in_reset, misshows};
  wire counts = is_fair && !voided;
  wire [1:0] broken = counts ? wrong & {rx_on, tx_on} : 2'd0;

  // A search learns most from a state in which the credit is beyond doubt.
  rules_t arises;
  always_comb begin
    arises = '0;
    if (doubt == 0 && !spoiled && reset) begin
      arises.link_reset = begins && started;
      arises.short_reset = begins && started;
      arises.pulse_in_reset = begins && started;
      arises.strobe_in_reset = granted != 0;
    end else if (doubt == 0 && !spoiled) begin
      arises.credit_limit = sent[0] && left == 0;
      arises.credit_return = rrdy_received && !is_invented;
      arises.take_and_return = rrdy_received && !is_invented && sent[0];
      arises.surplus_rrdy = rrdy_received && is_invented;
      arises.rrdy_per_buffer = buffer_freed;
      arises.free_and_answer = buffer_freed && sent[1];
      arises.dropped_frame = frame_dropped;
      arises.unequal_credits = tx_held != rx_held && sent != 0;
      arises.wide_counts = tx_held > NARROW_CREDITS && sent != 0 || MAX_CREDITS <= NARROW_CREDITS && sent != 0;
      arises.bb_scs_place = tx_owes && !tx_answered || sent[2];
      arises.bb_scr_place = rx_owes && !rx_answered || sent[3];
      arises.lost_rrdy = bb_scr_received && tx_shows_loss && !is_invented;
      arises.lost_frame = bb_scs_received && rx_shows_loss;
      arises.lost_checkpoint = rrdy_received && tx_overdue || frame_received && rx_overdue;
      arises.false_checkpoint = bb_scr_received && is_invented;
      arises.stray_checkpoint = bb_sc_n == 0 && (bb_scr_received || bb_scs_received);
      arises.idle_ready = is_idle;
      arises.offer_stays = (offers & ~sent) != 0;
      arises.close_words = words_in != 0;
      arises.credit_shown = sent[0];
      arises.zero_counts = SHOWS[1] && sent[0] && left == 0 || SHOWS[2] && frame_received && rx_uses_all;
      arises.recovery_counts = SHOWS[3] && restored != 0 && !is_invented || SHOWS[4] && resent != 0;
      arises.faulty_link = bb_sc_n == MAX_N && granted != 0;
    end
  end
  assign report = {64'(arises & OPEN), reset, bb_sc_n, rx_credits, tx_credits, granted, counts, broken};

  always @(posedge clock) begin
    {started, was_reset, tx_held, rx_held, n_held} <= {1'b1, reset, tx_login, rx_login, bb_sc_n};
    was_noisy <= reset && (granted != 0 || was_noisy && !begins);
    voided <= voided || !is_fair;
    sides_used <= reset ? 2'd0 : sides_used | {(granted & ~TX_STROBES) != 0, (granted & TX_STROBES) != 0};
    credit <= !reset ? left : GRANTS ? 0 : tx_login;
    doubt <= reset ? 0 : doubt_left;
    ungranted <= !GRANTS ? 0 : reset ? tx_login : ungranted - (returned < ungranted ? returned : ungranted);
    owed <= !reset ? still_owed : GRANTS ? rx_login : 0;
    held <= reset ? 0 : held + frame_received - buffer_freed - frame_dropped;
    spoiled <= !reset && (spoiled || rrdy_received && is_invented);
  end
endmodule
