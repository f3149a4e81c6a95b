// What the FIFO's counts keep to. Each copy lags the one that it is taken from, so all lie in order round the memory.
(* hierconn *) wire [2:0] \dut.u_written.binary , \dut.u_written.gray , \dut.u_written.unsettled , \dut.u_written.settled ;
(* hierconn *) wire [2:0] \dut.u_fetched.binary , \dut.u_fetched.gray , \dut.u_fetched.unsettled , \dut.u_fetched.settled ;
(* hierconn *) wire [2:0] \dut.u_written.decoded , \dut.u_fetched.decoded , \dut.following , \dut.level ;
(* hierconn *) wire \dut.has_word ;

function [2:0] binary(input [2:0] gray);
  binary = gray ^ (gray >> 1) ^ (gray >> 2);
endfunction

// How far each is ahead of the oldest.
wire [2:0] oldest = \dut.u_fetched.decoded ;
wire [2:0] f2 = binary(\dut.u_fetched.settled ) - oldest, f1 = binary(\dut.u_fetched.unsettled ) - oldest;
wire [2:0] w2 = binary(\dut.u_written.settled ) - oldest, w1 = binary(\dut.u_written.unsettled ) - oldest;
wire [2:0] fetched = \dut.u_fetched.binary - oldest, seen = \dut.u_written.decoded - oldest;
wire [2:0] written = \dut.u_written.binary - oldest, in_memory = written - fetched;

assign in_order = f2 <= f1 && f1 <= fetched && fetched <= seen && seen <= w2 && w2 <= w1 && w1 <= written && written <= 6
  && binary(\dut.u_written.gray ) == \dut.u_written.binary && binary(\dut.u_fetched.gray ) == \dut.u_fetched.binary
  && \dut.following == \dut.u_fetched.binary + 3'd1 && (!\dut.has_word || fetched != seen)
  && written <= \dut.level + 4'd1 && (!ready || written <= 5) && stored == in_memory + valid;

// Of the words that are stored, the marked one alone has its mark, at its place.
(* hierconn *) wire [33:0] \dut.u_ram.cells[0] , \dut.u_ram.cells[1] , \dut.u_ram.cells[2] , \dut.u_ram.cells[3] ;
(* hierconn *) wire [33:0] \dut.u_ram.cells[4] , \dut.u_ram.cells[5] , \dut.u_ram.cells[6] , \dut.u_ram.cells[7] , \dut.u_ram.read_data ;
wire [7:0] marks_held = {\dut.u_ram.cells[7] [32], \dut.u_ram.cells[6] [32], \dut.u_ram.cells[5] [32], \dut.u_ram.cells[4] [32],
                         \dut.u_ram.cells[3] [32], \dut.u_ram.cells[2] [32], \dut.u_ram.cells[1] [32], \dut.u_ram.cells[0] [32]};
wire [7:0] from_head = {marks_held, marks_held} >> \dut.u_fetched.binary , held = ~(8'hff << in_memory);
wire [7:0] expected = ({15'd0, chosen} << ahead) >> valid;
assign in_place = (chosen ? ahead < stored || ahead == 15 : ahead == stored) && ((from_head ^ expected) & held) == 0
  && (!\dut.has_word || \dut.u_ram.read_data [32] == expected[0]);
