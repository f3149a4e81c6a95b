// `./dev prove` defines one of INDUCTION, COVER, SEARCH and REACHABILITY.

// A property, checked in every cycle in which the enclosing module's `live` is high.
`define HOLDS(label, condition) always @* if (live) label: assert (condition);

// A fact that the induction step needs, and that is proved along with the properties.
`ifdef INDUCTION
`define INVARIANT(label, condition) `HOLDS(label, condition)
`else
`define INVARIANT(label, condition)
`endif

// ABC reaches a cover by breaking its opposite.
`ifdef REACHABILITY
`define REACHES(label, condition) `HOLDS(label, !(condition))
`else
`define REACHES(label, condition) always @* if (live) label: cover (condition);
`endif

// The first cycle is a reset. Later ones may be too.
module power_up (input clock, reset, output reg live = 0);
  always @(posedge clock) live <= 1;
  always @* assume (live || reset);
endmodule

// `now`, as it was CYCLES ago, or zero if there was a reset since.
module delay #(parameter WIDTH = 1, CYCLES = 1) (
  input clock, reset, input [WIDTH-1:0] now, output [WIDTH-1:0] late
);
  reg [WIDTH*CYCLES-1:0] line;
  always @(posedge clock) line <= reset ? 0 : {line, now};
  assign late = line[WIDTH*CYCLES-1 -: WIDTH];
endmodule
