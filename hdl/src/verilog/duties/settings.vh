reg duty_was_reset = 1'b0;
always @(posedge clock) begin
  duty_was_reset <= duty_was_reset || reset;
  if (duty_was_reset && !reset) begin
    if (setting_login_mode > 3'd4) $error("%m: setting_login_mode must be 0 to 4");
    if (setting_tick_period < 20'd256) $error("%m: setting_tick_period must be at least 256");
    if (setting_data_field_size < 12'd256 || setting_data_field_size > 12'd2112)
      $error("%m: setting_data_field_size must be 256 to 2112");
  end
end
