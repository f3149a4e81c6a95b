// In the proof of the core's handshakes, the FIFOs' memories give any word at all.
`define ANY_RAM(name, address_bits) \
  module name (input clock, write, input [address_bits-1:0] write_address, input [33:0] write_data, \
               input read_clock, input [address_bits-1:0] read_address, output [33:0] read_data); \
    assign read_data = $anyseq; \
  endmodule
`ANY_RAM(core_ram_4, 10)
`ANY_RAM(core_ram_5, 6)

// Any wait for the other clock may run out at any time.
module core_deadline (input clock, waiting, output passed);
  assign passed = $anyseq;
endmodule
