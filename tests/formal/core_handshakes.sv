// The core's AXI4-Lite and stream handshakes, with its clocks in any order and any domain reset at any time.
`include "common.svh"

module core_handshakes (
  input clock, reset, user_clock, user_reset,
  input want_aw, want_w, want_ar, bready, rready, any_address, any_data, whole, answer, any_answer,
  input tvalid, tlast, tready
);
  wire live = 1'b1;

  // An initiator that keeps the rules. One bit of each address and of the data stands for the rest.
  reg awvalid = 0, wvalid = 0, arvalid = 0, awaddr = 0, araddr = 0, wdata = 0, wstrb = 0;
  reg took_aw = 0, took_w = 0, took_ar = 0, b_waits = 0, r_waits = 0;
  reg [1:0] last_bresp = 0, last_rresp = 0;
  reg last_rdata = 0;
  wire awready, wready, arready, bvalid, rvalid, far_read, far_write;
  wire [1:0] bresp, rresp;
  wire [31:0] rdata, far_data;
  wire [15:0] far_address;
  always @($global_clock) if (user_clock) begin
    if (!awvalid || awready) {awvalid, awaddr} <= {want_aw, any_address};
    if (!wvalid || wready) {wvalid, wdata, wstrb} <= {want_w, any_data, whole};
    if (!arvalid || arready) {arvalid, araddr} <= {want_ar, any_address};
    took_aw <= (awvalid && awready) || (took_aw && !(bvalid && bready));
    took_w <= (wvalid && wready) || (took_w && !(bvalid && bready));
    took_ar <= (arvalid && arready) || (took_ar && !(rvalid && rready));
    {b_waits, r_waits, last_bresp, last_rresp, last_rdata} <= {bvalid && !bready, rvalid && !rready, bresp, rresp, rdata[0]};
    if (user_reset) {awvalid, wvalid, arvalid, took_aw, took_w, took_ar, b_waits, r_waits} <= 0;
  end

  // One register, which answers when it likes.
  reg far_busy = 0, written_address = 0, written_data = 0;
  always @($global_clock) if (clock) begin
    far_busy <= !reset && (far_read || far_write || (far_busy && !answer));
    if (far_write) {written_address, written_data} <= {far_address[0], far_data[0]};
  end
  core_axi_lite_bridge bridge (
    .clock(user_clock), .reset(user_reset), .cold(1'b0), .far_clock(clock), .far_reset(reset), .far_cold(1'b0),
    .axi_awaddr({8'd0, awaddr, 2'd0}), .axi_awvalid(awvalid), .axi_awready(awready),
    .axi_wdata({31'd0, wdata}), .axi_wstrb({3'b111, wstrb}), .axi_wvalid(wvalid), .axi_wready(wready),
    .axi_bresp(bresp), .axi_bvalid(bvalid), .axi_bready(bready),
    .axi_araddr({8'd0, araddr, 2'd0}), .axi_arvalid(arvalid), .axi_arready(arready),
    .axi_rdata(rdata), .axi_rresp(rresp), .axi_rvalid(rvalid), .axi_rready(rready),
    .far_address(far_address), .far_read(far_read), .far_write(far_write), .far_write_data(far_data),
    .far_read_data({31'd0, any_answer}), .far_done(far_busy && answer)
  );

  // The last write that got OKAY. One that the initiator's reset abandons may land or not.
  wire [1:0] written = {written_address, written_data};
  reg [1:0] promised = 0;
  reg promise_stands = 1, ran_out = 0;
  wire runs_out;
  `include "internals/core.svh"
  always @($global_clock) if (user_clock) begin
    if (awready && awvalid && bresp == 0) {promised, promise_stands} <= {awaddr, wdata, 1'b1};
    if (user_reset) promise_stands <= 0;
    ran_out <= runs_out || (ran_out && !awready);
  end

  `HOLDS(a_response_follows_its_request, (!bvalid || (took_aw && took_w)) && (!rvalid || took_ar))
  `HOLDS(one_request_at_a_time, !((awready || wready || arready) && (took_aw || took_w || took_ar)))
  `HOLDS(a_response_stays, (!b_waits || (bvalid && bresp == last_bresp))
    && (!r_waits || (rvalid && rresp == last_rresp && rdata[0] == last_rdata)))
  `HOLDS(an_okay_write_has_arrived, !(awready && awvalid && bresp == 0) || (wstrb && (ran_out || written == {awaddr, wdata})))
  `HOLDS(a_read_finds_the_last_okay_write, !(arready && rresp == 0 && promise_stands) || written == promised)
  `REACHES(a_write_succeeds, bvalid && bresp == 0)
  `REACHES(a_read_succeeds, rvalid && rresp == 0 && rdata[0])

  // Both streams. The memories give any word at all, so this does not rest on the FIFO's proof.
  wire m_valid, m_last, port_valid, port_last, s_ready;
  wire [31:0] m_data, port_data;
  reg m_waits = 0, port_waits = 0;
  reg [1:0] m_was = 0, port_was = 0;
  always @($global_clock) begin
    if (user_clock) {m_waits, m_was} <= {m_valid && !tready, m_last, m_data[0]};
    if (clock) {port_waits, port_was} <= {port_valid && !answer, port_last, port_data[0]};
    if (user_reset) m_waits <= 0;
  end
  core_inbound inbound (
    .clock(clock), .cold(1'b0), .source_tdata(32'd0), .source_tvalid(tvalid), .source_tlast(tlast), .source_tuser(1'b0),
    .user_clock(user_clock), .user_reset(user_reset), .user_cold(1'b0),
    .stream_tdata(m_data), .stream_tvalid(m_valid), .stream_tlast(m_last), .stream_tready(tready)
  );
  core_outbound outbound (
    .user_clock(user_clock), .user_reset(user_reset), .user_cold(1'b0), .clock(clock), .cold(1'b0),
    .source_tdata(32'd0), .source_tvalid(tvalid), .source_tlast(tlast), .source_tuser(1'b0), .source_tready(s_ready),
    .stream_tdata(port_data), .stream_tvalid(port_valid), .stream_tlast(port_last), .stream_tready(answer)
  );

  `HOLDS(a_received_word_stays, !m_waits || user_reset || (m_valid && {m_last, m_data[0]} == m_was))
  `HOLDS(a_word_for_the_port_stays, !port_waits || (port_valid && {port_last, port_data[0]} == port_was))
  `HOLDS(the_streams_are_still_in_reset, !user_reset || !(m_valid || s_ready))
  `REACHES(both_streams_stall, m_waits && port_waits)
endmodule
