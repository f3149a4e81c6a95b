// Stand-ins for the vendor primitives, for simulation only. They make no clocks: they report the rates
// that their parameters ask for, and pass on the clocks and bits that the test drives into `bench`.
/* verilator lint_off WIDTH */
`define BITS(p) p``21, p``20, p``19, p``18, p``17, p``16, p``15, p``14, p``13, p``12, \
  p``9, p``8, p``7, p``6, p``5, p``4, p``3, p``2, p``1, p``0

module EHXPLLL #(
  parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
  parameter CLKOP_ENABLE = "", CLKOP_DIV = 1, CLKOP_CPHASE = 0,
  parameter CLKOS_ENABLE = "", CLKOS_DIV = 1, CLKOS_CPHASE = 0
) (
  input CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP, ENCLKOS,
  input PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
  output CLKOP, CLKOS, LOCK
);
  wire [31:0] detector_khz = bench.clock_khz / CLKI_DIV;
  wire [31:0] vco_khz = detector_khz * CLKFB_DIV * CLKOP_DIV;
  wire in_range = detector_khz >= 10000 && vco_khz >= 400000 && vco_khz <= 800000;
  assign bench.pll_khz = vco_khz / CLKOS_DIV;
  assign LOCK = bench.pll_works && in_range && !RST && !STDBY && FEEDBK_PATH == "CLKOP" && CLKOS_ENABLE == "ENABLED";
  assign CLKOP = 1'b0;
  assign CLKOS = bench.pll_clock && LOCK;
endmodule

module DCUA #(
  parameter D_REFCK_MODE = "" /* other parameters */
) (
  input D_REFCLKI, CH1_RX_REFCLK, CH1_FF_TXI_CLK, CH1_FF_RXI_CLK,
  input D_FFC_MACROPDB, CH1_FFC_TXPWDNB, CH1_FFC_RXPWDNB, CH1_FFC_SIGNAL_DETECT,
  input D_FFC_MACRO_RST, D_FFC_DUAL_RST, D_FFC_TRST, CH1_FFC_LANE_TX_RST, CH1_FFC_RRST, CH1_FFC_LANE_RX_RST,
  input `BITS(CH1_FF_TX_D_),
  output `BITS(CH1_FF_RX_D_),
  output D_FFS_PLOL, CH1_FFS_RLOL, CH1_FFS_RLOS, CH1_FF_TX_PCLK, CH1_FF_RX_PCLK
);
  wire on = D_FFC_MACROPDB && !D_FFC_MACRO_RST && !D_FFC_DUAL_RST && bench.pll_works;
  assign bench.serdes_khz = bench.pll_khz * (D_REFCK_MODE == "0b001" ? 10 : D_REFCK_MODE == "0b000" ? 20 : 0) / 20;
  assign D_FFS_PLOL = !on || D_FFC_TRST;
  assign bench.sending = !D_FFS_PLOL && CH1_FFC_TXPWDNB && !CH1_FFC_LANE_TX_RST;
  assign CH1_FF_TX_PCLK = bench.serdes_tx_clock && bench.sending;
  assign CH1_FFS_RLOS = !on || !CH1_FFC_RXPWDNB || CH1_FFC_RRST || !bench.light;
  assign CH1_FFS_RLOL = CH1_FFS_RLOS;
  assign CH1_FF_RX_PCLK = bench.serdes_rx_clock && !CH1_FFS_RLOL && !CH1_FFC_LANE_RX_RST;

  reg [19:0] sent, received;
  always @(posedge CH1_FF_TXI_CLK) sent <= {`BITS(CH1_FF_TX_D_)};
  always @(posedge CH1_FF_RXI_CLK) received <= bench.serdes_rx_bits;
  assign bench.serdes_tx_bits = sent;
  assign {`BITS(CH1_FF_RX_D_)} = received;
endmodule
