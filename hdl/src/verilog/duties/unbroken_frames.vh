reg duty_in_frame = 1'b0;
always @(posedge clock) begin
  duty_in_frame <= !reset && s_axis_tvalid && s_axis_tready && !s_axis_tlast;
  if (duty_in_frame && !reset && !s_axis_tvalid) $error("%m: s_axis_tvalid fell in mid-frame, which aborts the frame");
end
