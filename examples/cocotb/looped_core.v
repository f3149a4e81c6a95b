// A generated core with its line looped back. While `lose_rrdy` is high, R_RDYs are damaged on the way.
`timescale 1ns / 1ps
module looped_core (
  input wire clock, reset, axis_clock, axis_reset, axil_clock, axil_reset, lose_rrdy,
  output wire interrupt, rrdy,

  input wire [31:0] s_axis_tdata, input wire s_axis_tvalid, s_axis_tlast, s_axis_tuser, output wire s_axis_tready,
  output wire [31:0] m_axis_tdata, output wire m_axis_tvalid, m_axis_tlast, m_axis_tuser, input wire m_axis_tready,

  input wire [10:0] s_axil_awaddr, input wire s_axil_awvalid, output wire s_axil_awready,
  input wire [31:0] s_axil_wdata, input wire [3:0] s_axil_wstrb, input wire s_axil_wvalid, output wire s_axil_wready,
  output wire [1:0] s_axil_bresp, output wire s_axil_bvalid, input wire s_axil_bready,
  input wire [10:0] s_axil_araddr, input wire s_axil_arvalid, output wire s_axil_arready,
  output wire [31:0] s_axil_rdata, output wire [1:0] s_axil_rresp, output wire s_axil_rvalid, input wire s_axil_rready
);
  localparam [31:0] R_RDY = 32'h4A4A95BC;
  wire [31:0] line_tx_data;
  wire line_tx_control;
  assign rrdy = line_tx_control && line_tx_data == R_RDY;

  bbcredit_core core (
    .line_rx_data(line_tx_data), .line_rx_control(line_tx_control), .line_rx_error(rrdy && lose_rrdy),
    .line_rx_sync(1'b1), .line_rx_signal(1'b1), .*
  );
endmodule
