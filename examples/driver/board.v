// The core on one clock, with a source of frames, facing the partner as a switch's F port.
`timescale 1ps / 1ps
module board (
  input wire clock, reset, stops,
  input wire [7:0] frames_wanted,
  output wire interrupt_pin,
  input wire [10:0] s_axil_araddr, s_axil_awaddr,
  input wire [31:0] s_axil_wdata,
  input wire s_axil_arvalid, writes,
  output wire s_axil_arready, s_axil_rvalid, s_axil_awready, s_axil_bvalid,
  output wire [31:0] s_axil_rdata,
  output wire [1:0] s_axil_rresp
);
  wire [31:0] line_tx_data, line_rx_data;
  wire line_tx_control, line_rx_control, line_rx_signal, s_axis_tready;

  reg [7:0] frames = 0, word = 0;
  wire s_axis_tvalid = frames != frames_wanted, s_axis_tlast = word == 11;
  wire [31:0] s_axis_tdata = word == 0 ? 32'h5656B5BC : s_axis_tlast ? 32'h757595BC : 0;
  always @(posedge clock) if (s_axis_tvalid && s_axis_tready) begin
    word <= s_axis_tlast ? 0 : word + 1;
    if (s_axis_tlast) frames <= frames + 1;
  end

  // verilator tracing_off
  bbcredit_core core (
    .axis_clock(clock), .axis_reset(reset), .axil_clock(clock), .axil_reset(reset), .interrupt(interrupt_pin),
    .line_rx_error(1'b0), .line_rx_sync(line_rx_signal), .s_axis_tuser(1'b0),
    .m_axis_tready(1'b1), .m_axis_tdata(), .m_axis_tvalid(), .m_axis_tlast(), .m_axis_tuser(),
    .s_axil_awvalid(writes), .s_axil_wvalid(writes), .s_axil_wstrb(4'hF), .s_axil_wready(), .s_axil_bresp(),
    .s_axil_bready(1'b1), .s_axil_rready(1'b1), .*
  );
  bbcredit_partner #(.FIBRE_METRES(100), .LOGIN("f"), .CREDITS(6), .BB_SC_N(2)) partner (
    .clock, .reset, .line_rx_data(line_tx_data), .line_rx_control(line_tx_control),
    .line_tx_data(line_rx_data), .line_tx_control(line_rx_control), .line_tx_signal(line_rx_signal), .link_up()
  );

  initial begin
    wait (frames_wanted != 0);
    partner.lose_rrdys(2);
    partner.send(5, 100);
    wait (stops);
    partner.drain(0);
  end
endmodule
