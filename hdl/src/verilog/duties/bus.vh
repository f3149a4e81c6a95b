reg duty_bus_waits = 1'b0;
reg [15:0] duty_bus_address;
always @(posedge clock) begin
  duty_bus_waits <= !reset && (bus_read || bus_write || (duty_bus_waits && !bus_done));
  duty_bus_address <= bus_address;
  if (!reset && bus_read && bus_write) $error("%m: bus_read and bus_write are both high");
  if (!reset && duty_bus_waits && !bus_done && (bus_read || bus_write || bus_address !== duty_bus_address))
    $error("%m: hold bus_address, and start no other access, until bus_done");
end
