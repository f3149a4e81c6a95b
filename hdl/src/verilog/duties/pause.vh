reg duty_was_reset = 1'b0;
always @(posedge clock) begin
  duty_was_reset <= duty_was_reset || reset;
  if (duty_was_reset && !reset) begin
    if (setting_resume_threshold >= setting_pause_threshold || setting_pause_threshold > setting_buffer_bytes)
      $error("%m: the resume threshold must be below the pause threshold, and that within the buffer");
    if (setting_pause_quanta < 16'd128) $error("%m: setting_pause_quanta must be at least 128");
    if (setting_tick_period < 20'd256) $error("%m: setting_tick_period must be at least 256");
  end
end
