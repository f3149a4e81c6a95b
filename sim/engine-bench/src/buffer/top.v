// What the bench drives: a receive buffer, with its one-bit pins gathered.
/*verilator coverage_off*/
module bbcredit_check_buffer (
  input  wire        clock,
  /*verilator tracing_off*/
  input  wire [15:0] limit,
  input  wire [63:0] data,
  input  wire [8:0]  levels,
  output wire [63:0] tdata,
  output wire [7:0]  tkeep,
  output wire [15:0] used,
  output wire [7:0]  flags
);
`ifndef BBCREDIT_WIDE
  assign {tdata[63:32], tkeep} = {32'd0, 8'h0F};
`endif
  /*verilator tracing_on*/
  bbcredit_rtl bbcredit_rtl (
    .clock(clock), .reset(levels[0]), .warm(levels[1]), .limit(limit), .cut_through(levels[2]),
    .frame_first(levels[3]), .frame_last(levels[4]), .frame_good(levels[5]), .stream_tready(levels[8]),
`ifdef BBCREDIT_WIDE
    .frame_data(data), .frame_half(levels[6]), .frame_nearly(levels[7]), .stream_tdata(tdata), .stream_tkeep(tkeep),
`else
    .frame_data(data[31:0]), .stream_tdata(tdata[31:0]),
`endif
    .stream_tvalid(flags[0]), .stream_tlast(flags[1]), .stream_tuser(flags[2]),
    .freed(flags[3]), .delivered(flags[4]), .dropped(flags[5]), .overrun(flags[6]), .empty(flags[7]), .used(used)
  );
endmodule
