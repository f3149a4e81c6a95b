// The asynchronous FIFO at 8 words, with its two clocks in any order. The solver marks one word, and follows it.
`include "common.svh"

module async_fifo (input write_clock, read_clock, offer, mark, take);
  wire ready, valid, marked;
  reg chosen = 0, waiting = 0, was_marked = 0;
  reg [3:0] stored = 0, ahead = 0;
  wire writes = write_clock && offer && ready, reads = read_clock && take && valid, marks = mark && !chosen;
  reg [2:0] age = 0;
  wire cold = age != 7, live = !cold;
  always @($global_clock) begin
    age <= age + (cold && write_clock && read_clock);
    stored <= stored + writes - reads;
    chosen <= chosen || (writes && marks);
    // Words in front of the marked one. It goes below zero when that one leaves, and stays there.
    if (!ahead[3] || !chosen) ahead <= ahead + (writes && !marks && !chosen) - reads;
    if (read_clock) {waiting, was_marked} <= {valid && !take, marked};
    if (cold) {stored, chosen, ahead, waiting} <= 0;
  end
  fifo dut (
    .write_clock(write_clock), .write_cold(cold), .squeeze(1'b0), .read_clock(read_clock), .read_cold(cold),
    .source_tdata(32'd0), .source_tvalid(offer), .source_tlast(marks), .source_tuser(1'b0), .source_tready(ready),
    .stream_tvalid(valid), .stream_tlast(marked), .stream_tready(take)
  );

  // Proved with each property, since the search is slow to find them.
  wire in_order, in_place;
  `include "internals/fifo.svh"

  `HOLDS(it_never_overflows, in_order && stored < 9)
  `HOLDS(no_word_is_invented, in_order && (!valid || stored != 0))
  `HOLDS(words_keep_their_order, in_order && in_place && (!valid || marked == (chosen && ahead == 0)))
  `HOLDS(a_stalled_word_stays, !waiting || (valid && marked == was_marked))
  `REACHES(it_fills, stored == 6 && !ready)
  `REACHES(the_marked_word_leaves, reads && marked)
endmodule
