// A receive buffer that packs its frames end to end in one ring of words, in plain Verilog-2005.
//
// Ours gives every frame a slot of 544 words, so a short frame wastes most of one. This gives a frame only its own
// length. A frame is read once all of it has come, and found sound.
//
// As it stands it is correct. Each BUG_ macro puts one mistake in; README.md lists them.
module packed_buffer #(
  parameter WORDS = 8 * 544           // the memory of 8 of our slots
) (
  input  wire        clock,
  input  wire        reset,

  input  wire [31:0] frame_data,
  input  wire        frame_first,
  input  wire        frame_last,
  input  wire        frame_good,

  output wire [31:0] stream_tdata,
  output reg         stream_tvalid,
  input  wire        stream_tready,
  output wire        stream_tlast,

  output reg         freed,
  output wire        delivered,
  output reg         dropped,
  output reg         overrun,
  output reg  [15:0] used,
  output wire        empty
);
  localparam BITS = $clog2(WORDS + 1);

  reg [32:0] ring [0:WORDS-1];        // a word, under a bit that marks the last of its frame
  reg [BITS-1:0] head, tail, next;    // the next word to read, the end of the whole frames, the next word to write
  reg [BITS-1:0] whole, arrived;      // the words of whole frames, and of the frame that is arriving
  reg arriving, spilled;
  reg [32:0] word;

  function [BITS-1:0] after(input [BITS-1:0] place);
`ifdef BUG_WRAPS_LATE
    after = place == WORDS ? 0 : place + 1;
`else
    after = place == WORDS - 1 ? 0 : place + 1;
`endif
  endfunction

  // Writing. A frame that meets the unread words spills, and is dropped at its end.

`ifdef BUG_ANY_LAST_ENDS_A_FRAME
  wire ends = frame_last;
`else
  wire ends = frame_last && (frame_first || arriving);
`endif
`ifdef BUG_NEVER_FULL
  wire fits = 1;
`elsif BUG_KEEPS_A_SLOT_SPARE
  wire fits = !spilled && whole + arrived < WORDS - 544;
`else
  wire fits = !spilled && whole + arrived < WORDS;
`endif
  wire writes = (frame_first || arriving) && fits;
`ifdef BUG_KEEPS_BAD_FRAMES
  wire keeps = ends && fits;
`else
  wire keeps = ends && fits && frame_good;
`endif

  // Reading. The memory's own output register is the stream's.

`ifdef BUG_IGNORES_READY
  wire moves = 1;
`else
  wire moves = !stream_tvalid || stream_tready;
`endif
  wire reads = moves && whole != 0;
  wire is_read = stream_tvalid && stream_tready && stream_tlast;
  assign {stream_tlast, stream_tdata} = word;
  assign delivered = freed;
  assign empty = used == 0;

  always @(posedge clock) begin
    if (writes) ring[next] <= {frame_last, frame_data};
    if (reads) word <= ring[head];
  end

  always @(posedge clock) begin
    arriving <= (frame_first || arriving) && !frame_last;
    spilled  <= (frame_first || arriving) && !frame_last && !fits;
    arrived  <= ends ? 0 : arrived + writes;
    if (writes) next <= after(next);
    if (keeps) tail <= after(next);
`ifndef BUG_DROP_DOES_NOT_REWIND
    if (ends && !keeps) next <= tail;
`endif
`ifdef BUG_KEEP_HIDES_READ
    whole <= keeps ? whole + arrived + 1 : whole - reads;
`else
    whole <= whole + (keeps ? arrived + 1 : 0) - reads;
`endif
    if (reads) head <= after(head);
    if (moves) stream_tvalid <= reads;

`ifdef BUG_FREED_ON_OFFER
    freed <= stream_tvalid && stream_tlast;
`else
    freed <= is_read;
`endif
`ifdef BUG_FREE_HIDES_DROP
    dropped <= ends && !keeps && !is_read;
`else
    dropped <= ends && !keeps;
`endif
    overrun <= ends && !keeps && frame_good;
`ifdef BUG_ARRIVAL_HIDES_FREE
    used <= frame_first ? used + 1 - dropped : used - freed - dropped;
`else
    used <= used + frame_first - freed - dropped;
`endif

    if (reset) begin
      {head, tail, next, whole, arrived, used} <= 0;
      {arriving, spilled, freed, dropped, overrun} <= 0;
`ifndef BUG_RESET_KEEPS_THE_OFFER
      stream_tvalid <= 0;
`endif
    end
  end
endmodule
