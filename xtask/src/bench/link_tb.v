// Two nodes back to back, for Icarus. After WARM_UP cycles, one sends for +cycles=N more.
module link_tb;
  parameter WARM_UP = 0, START_ADDRESS = 0, OLS_ADDRESS = 0, OLS_TICKS = 0;
  reg clock = 0, reset = 1;
  reg [1:0] write = 0;
  reg [15:0] address = OLS_ADDRESS;
  always #1 clock = ~clock;

  wire [31:0] data [0:1];
  wire [15:0] used [0:1];
  wire [1:0] control;
  genvar at;
  for (at = 0; at < 2; at = at + 1) begin : ends
    node node (
      .clock(clock), .reset(reset), .status_buffers_used(used[at]),
      .line_tx_data(data[at]), .line_tx_control(control[at]),
      .line_rx_data(data[1 - at]), .line_rx_control(control[1 - at]),
      .line_rx_error(1'b0), .line_rx_sync(1'b1), .line_rx_signal(1'b1),
      .s_axis_tdata(32'd0), .s_axis_tvalid(1'b0), .s_axis_tlast(1'b0), .s_axis_tuser(1'b0), .m_axis_tready(1'b0),
      .bus_address(address), .bus_read(1'b0), .bus_write(write[at]), .bus_write_data(OLS_TICKS[31:0])
    );
  end

  integer cycles;
  initial begin
    if (!$value$plusargs("cycles=%d", cycles)) cycles = 0;
    repeat (16) @(negedge clock);
    reset = 0;
    repeat (4) @(negedge clock);
    write = 3;
    @(negedge clock) write = 0;
    repeat (WARM_UP) @(negedge clock);
    {address, write} = {START_ADDRESS[15:0], 2'd1};
    @(negedge clock) write = 0;
    repeat (cycles) @(negedge clock);
    if (used[1] > 0) $display("traffic flows");
    $finish;
  end
endmodule
