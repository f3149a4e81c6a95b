// A generated port, looped back to itself: it comes up, logs in, and delivers the frames it is given.
//
//   bbcredit generate --out rtl
//   iverilog -o loopback rtl/bbcredit_port.v examples/testbench/loopback_tb.v && vvp loopback
module loopback_tb;
  localparam FRAMES = 20, WORDS = 12;

  reg clock = 0, reset = 1;
  always #1 clock = ~clock;

  wire [31:0] line_data, rx_data, counter;
  wire line_control, link_up, tx_ready, rx_valid, rx_last, rx_bad, counters_busy;
  reg snapshot = 0;

  // A packet is SOFi3, header and payload, a place for the CRC, and EOFt. The first byte is in bits 7:0.
  function [31:0] word(input integer frame, input integer at);
    word = at == 0 ? 32'h5656B5BC : at == WORDS - 1 ? 32'h757595BC : frame * 256 + at;
  endfunction

  integer sent = 0, sent_at = 0, received = 0, received_at = 0, errors = 0;
  wire tx_valid = link_up && sent < FRAMES;

  bbcredit_port port (
    .clock(clock), .reset(reset), .link_reset(1'b0),
    .line_tx_data(line_data), .line_tx_control(line_control),
    .line_rx_data(line_data), .line_rx_control(line_control),
    .line_rx_error(1'b0), .line_rx_sync(1'b1), .line_rx_signal(1'b1),

    .s_axis_tdata(word(sent, sent_at)), .s_axis_tvalid(tx_valid), .s_axis_tready(tx_ready),
    .s_axis_tlast(sent_at == WORDS - 1), .s_axis_tuser(1'b0),
    .m_axis_tdata(rx_data), .m_axis_tvalid(rx_valid), .m_axis_tready(1'b1),
    .m_axis_tlast(rx_last), .m_axis_tuser(rx_bad),

    .setting_online(1'b1), .setting_login_mode(3'd1),  // an E port
    .setting_rx_credits(16'd8), .setting_tx_credits(16'd0), .setting_bb_sc_n(4'd2),
    .setting_data_field_size(12'd2112), .setting_fill_arbff(1'b0), .setting_cut_through(1'b0),
    .setting_port_name(64'h3000_0000_0000_0001), .setting_node_name(64'h3100_0000_0000_0001),
    .setting_reset_on_credit_loss(1'b1), .setting_reset_on_overrun(1'b1), .setting_reset_on_false_checkpoint(1'b1),
    .setting_tick_period(20'd4250),  // 2GFC
    .setting_ols_time(24'd4),  // 2000, which is 5 ms, on a real link
    .setting_r_t_tov(24'd40000), .setting_drain_timeout(24'd36000),
    .setting_login_timeout(24'd800000), .setting_credit_loss_timeout(24'd0),
    .setting_congestion_drop_timeout(24'd200000), .setting_no_credit_drop_timeout(24'd0),

    .status_link_up(link_up), .status_link_state(), .status_reset_cause(), .status_failure_cause(),
    .status_login_status(), .status_login_failure(), .status_login_reject(), .status_port_address(),
    .status_agreed_tx_credits(), .status_agreed_rx_credits(), .status_agreed_bb_sc_n(), .status_agreed_data_field_size(),
    .status_tx_credit_remaining(), .status_rx_credit_remaining(), .status_buffers_used(), .status_tx_waiting(),
    .status_longest_zero_credit_ticks(), .tick(), .counters_sampled(),
    .counters_snapshot(snapshot), .counters_clear(1'b0), .counters_busy(counters_busy),
    .counters_address(7'h1C), .counters_data(counter)  // frames_delivered, low half
  );

  always @(posedge clock) begin
    if (tx_valid && tx_ready) begin
      sent_at <= (sent_at + 1) % WORDS;
      if (sent_at == WORDS - 1) sent <= sent + 1;
    end
    if (rx_valid) begin
      if (received_at != WORDS - 2 && rx_data !== word(received, received_at) || rx_bad !== 0) errors <= errors + 1;
      received_at <= rx_last ? 0 : received_at + 1;
      if (rx_last) received <= received + 1;
    end
  end

  initial begin
    repeat (10) @(negedge clock);
    reset = 0;
    repeat (2000) @(negedge clock);
    snapshot = 1;
    @(negedge clock) snapshot = 0;
    repeat (2) @(negedge clock);
    while (counters_busy) @(negedge clock);
    repeat (3) @(negedge clock);
    $display("sent %0d, received %0d, counted %0d, errors %0d", sent, received, counter, errors);
    $finish;
  end
endmodule
