// The link states, login and terms. One port is shown to keep two promises whatever it hears, and then
// two ends that keep them, over channels that may go dark at any time, are shown to agree on the terms.
//
// A word is a symbol in bits 3:0, or with bit 15 a frame: a user's if bit 14 is set, and otherwise a token
// of internals/control_stand_ins.sv. Bits 1:0 of a frame are the credits that it offers, or was sent on.
`include "common.svh"

`define IS_OLS(word) (!word[15] && word[3:0] == 1)
`define IS_OFFER(word) (word[15:14] == 2'b10 && word[8:7] == 0)

module promises (
  input dark, input [15:0] heard, sent, input keeps, input [1:0] offer, output sends_rightly, announces_rightly
);
  // It sends user frames only on credits that it was offered since it last heard OLS or darkness. It may lag by 4 cycles.
  reg [1:0] ols_heard = 0;
  reg [3:0] ends = 0, offers_2 = 0, offers_3 = 0;
  reg [3:2] known = 0;
  always @($global_clock) begin
    ols_heard <= {ols_heard, `IS_OLS(heard)};
    ends <= {ends, dark || (&ols_heard && `IS_OLS(heard))};
    offers_2 <= {offers_2, `IS_OFFER(heard) && heard[1:0] == 2};
    offers_3 <= {offers_3, `IS_OFFER(heard) && heard[1:0] == 3};
    known <= ends[3] ? 2'b0 : known | {offers_3[3], offers_2[3]};
  end
  assign sends_rightly = sent[15:14] != 2'b11 || (sent[1] && known[{1'b1, sent[0]}]);

  // It states or keeps frames on other credits than before only 12 cycles after it has sent OLS.
  reg [1:0] ols_sent = 0, declared = 0;
  reg [11:0] announced = 0;
  wire declares = `IS_OFFER(sent) || keeps;
  always @($global_clock) begin
    ols_sent <= {ols_sent, `IS_OLS(sent)};
    announced <= declares ? 12'd0 : {announced, announced[0] || (&ols_sent && `IS_OLS(sent))};
    if (declares) declared <= offer;
  end
  assign announces_rightly = !declares || ((offer == declared || announced[11]) && (!`IS_OFFER(sent) || sent[1:0] == offer));
endmodule

// The port's control part, with its framing and flow reduced to what control can tell apart.
module one_port (
  input reset, online, link_reset, wants_to_send, dark, more_credits, outranks, credit_is_home, buffer_empty,
  input [2:0] mode, input [15:0] heard, output reg [15:0] sent = 0,
  output [3:0] state, output sends, keeps, reloads, output [1:0] offer
);
  wire is_frame = heard[15] && !dark, is_set = !heard[15] && !dark;
  wire [4:0] repeated = {heard[3:0] == 3, heard[3:0] == 2, heard[3:0] == 1, heard[3:0] == 0, heard[3:0] == 4};
  wire [4:0] fill;
  wire [31:0] login_data;
  wire [15:0] tx_credits, rx_credits, offered;
  wire receive, send, send_user, login_waits, leading, restart, live, good;

  reg granted = 0, playing = 0, arrived = 0;
  reg [15:0] frame = 0;
  reg [1:0] gap = 0;
  wire free = send && !restart && !playing && gap == 0;
  wire starts = free && wants_to_send && send_user && !login_waits && !granted;
  always @($global_clock) begin
    granted <= send && !leading && (granted || (free && login_waits));
    playing <= granted && leading && send;
    gap <= starts || playing ? 2'd3 : gap - (gap != 0);
    sent <= starts ? {14'h3000, tx_credits[1:0]} : playing ? {2'b10, login_data[13:0]} : {12'd0, fill[3:0]};
    {arrived, frame} <= {is_frame && receive, heard};
  end
  assign {sends, keeps} = {starts || (granted && leading && send), arrived && frame[14] && good};
  assign {reloads, offer} = {restart && live, offered[1:0]};

  port_control control (
    .clock(1'b1), .reset(reset), .tick(1'b1), .link_reset(link_reset), .buffers(16'd3), .recovers(1'b1),
    .setting_online(online), .setting_login_mode(mode), .setting_rx_credits({15'd1, more_credits}),
    .setting_data_field_size(12'd2112), .setting_node_name({63'd0, outranks}),
    .arrival_sof(is_frame), .arrival_repeated(is_set ? repeated : 5'd0), .arrival_lit(!dark), .arrival_in_sync(!dark),
    .departure_sof(starts || playing), .departure_of_login(playing), .departure_quiet(gap != 3),
    .received_data({16'd0, frame}), .received_first(arrived), .received_last(arrived), .received_good(1'b1),
    .for_user_good(good), .login_frame_request(login_waits), .login_frame_leading(leading),
    .login_frame_data(login_data), .login_grant(granted),
    .permit_receive(receive), .permit_send(send), .permit_send_user(send_user), .permit_fill(fill),
    .agreement_restart(restart), .agreement_live(live), .agreement_tx_credits(tx_credits),
    .agreement_rx_credits(rx_credits), .agreement_buffers(offered), .link_state(state),
    .balance_tx_remaining(credit_is_home ? tx_credits : 16'd0), .balance_rx_remaining(rx_credits), .balance_empty(buffer_empty)
  );
endmodule

module control (
  input online, link_reset, wants_to_send, dark, more_credits, outranks, credit_is_home, buffer_empty,
  input [1:0] any_mode, input [15:0] any_word,
  input [1:0] darkness, keeping, input [15:0] word_a, word_b, input [1:0] offer_a, offer_b
);
  localparam ACTIVE = 8;
  reg [3:0] age = 0;
  reg [2:0] mode = 0;
  reg [6:0] spacing = 0;
  wire live = age == 15;

  // Any words at all, but that frames are 8 cycles apart and offer 2 or 3 credits. The mode is E, N, NP or F.
  wire [15:0] heard = any_word[15] && spacing == 0 ? any_word | 16'd2 : {12'd0, any_word[3:0]}, sent;
  wire [3:0] state;
  wire [1:0] offer;
  wire sends, keeps, reloads, sends_rightly, announces_rightly;
  reg was_active = 0, has_reloaded = 0;
  reg [2:0] went_dark = 0;
  always @($global_clock) begin
    age <= age + !live;
    if (age == 0) mode <= any_mode + 3'd1;
    spacing <= {spacing, heard[15]};
    was_active <= state == ACTIVE;
    went_dark <= state != ACTIVE ? 3'd0 : {went_dark, dark || went_dark[0]};
    has_reloaded <= state == ACTIVE && (has_reloaded || reloads);
  end
  one_port port (age < 11, online, link_reset, wants_to_send, dark, more_credits, outranks, credit_is_home, buffer_empty,
                 mode, heard, sent, state, sends, keeps, reloads, offer);
  promises kept (dark, heard, sent, keeps, offer, sends_rightly, announces_rightly);

  `HOLDS(no_frame_outside_the_active_state, !sends || was_active)
  `HOLDS(no_frame_after_darkness, !sends || !went_dark[2])
  `HOLDS(it_sends_on_terms_that_it_was_offered, sends_rightly)
  `HOLDS(it_announces_a_change_of_terms, announces_rightly)
  `REACHES(a_frame_is_kept, keeps)
  `REACHES(a_frame_goes_after_a_reload_on_the_live_link, has_reloaded && sent[15:14] == 2'b11)

  // Two ends that do anything at all, for as long as they keep the promises, 3 cycles apart.
  reg [47:0] to_a = 0, to_b = 0;
  reg trusted = 1;
  wire [15:0] heard_a = to_a[47:32], heard_b = to_b[47:32];
  wire [3:0] promised;
  wire [1:0] kept_frames = keeping & ~darkness & {heard_b[15:14] == 2'b11, heard_a[15:14] == 2'b11};
  promises a (darkness[0], heard_a, word_a, kept_frames[0], offer_a, promised[0], promised[1]);
  promises b (darkness[1], heard_b, word_b, kept_frames[1], offer_b, promised[2], promised[3]);
  always @($global_clock) {to_a, to_b, trusted} <= {to_a[31:0], word_b, to_b[31:0], word_a, trusted && &promised};

  `HOLDS(user_frames_flow_only_on_agreed_terms, !(trusted && &promised)
    || ((!kept_frames[0] || heard_a[1:0] == offer_a) && (!kept_frames[1] || heard_b[1:0] == offer_b)))
  `REACHES(both_ends_keep_frames, trusted && &promised && &kept_frames)
endmodule
