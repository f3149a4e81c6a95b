// Stands for a port of your own: ours, with a source of 40 frames and a sink that reads at half of line rate.
`timescale 1ns / 1ps
module my_port #(parameter [2:0] LOGIN_MODE = 1) (
  input wire clock, reset,
  output wire [31:0] line_tx_data, output wire line_tx_control,
  input wire [31:0] line_rx_data, input wire line_rx_control, line_rx_signal,
  output wire has_sent
);
  localparam FRAMES = 40, WORDS = 12;
  integer frame = 0, word = 0;
  reg reads = 0;
  wire link_up, tready;
  wire tvalid = link_up && !has_sent, tlast = word == WORDS - 1;
  assign has_sent = frame == FRAMES;

  always @(posedge clock) begin
    reads <= !reads;
    if (tvalid && tready) begin
      word <= tlast ? 0 : word + 1;
      frame <= frame + tlast;
    end
  end

  bbcredit_port port (
    .clock(clock), .reset(reset), .link_reset(1'b0), .status_link_up(link_up),
    .line_tx_data(line_tx_data), .line_tx_control(line_tx_control),
    .line_rx_data(line_rx_data), .line_rx_control(line_rx_control),
    .line_rx_error(1'b0), .line_rx_sync(line_rx_signal), .line_rx_signal(line_rx_signal),
    .s_axis_tdata(word == 0 ? 32'h5656B5BC : tlast ? 32'h757595BC : frame * 256),
    .s_axis_tvalid(tvalid), .s_axis_tready(tready), .s_axis_tlast(tlast), .s_axis_tuser(1'b0), .m_axis_tready(reads),

    .setting_online(1'b1), .setting_login_mode(LOGIN_MODE),
    .setting_rx_credits(16'd8), .setting_tx_credits(16'd8), .setting_bb_sc_n(4'd2),
    .setting_data_field_size(12'd2112), .setting_fill_arbff(1'b0), .setting_cut_through(1'b0),
    .setting_port_name(64'h3000_0000_0000_0001), .setting_node_name(64'h3100_0000_0000_0001),
    .setting_reset_on_credit_loss(1'b1), .setting_reset_on_overrun(1'b1), .setting_reset_on_false_checkpoint(1'b1),
    .setting_tick_period(20'd4250), .setting_ols_time(24'd2),
    .setting_r_t_tov(24'd40000), .setting_drain_timeout(24'd36000),
    .setting_login_timeout(24'd800000), .setting_credit_loss_timeout(24'd0),
    .setting_congestion_drop_timeout(24'd200000), .setting_no_credit_drop_timeout(24'd0),
    .counters_snapshot(1'b0), .counters_clear(1'b0), .counters_address(7'd0)
  );
endmodule
