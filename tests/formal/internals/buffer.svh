// Everything that receive_buffer.sv knows of the buffer's insides.

// Yosys joins each of these to the net of that name when it flattens the design.
(* hierconn *) wire \dut.u_writer.room , \dut.u_writer.cutting ;
assign {has_room, cutting} = {\dut.u_writer.room , \dut.u_writer.cutting };
(* hierconn *) wire [3:0] \dut.u_reader.in_flight ;
wire [3:0] in_flight = \dut.u_reader.in_flight ;
`ifdef WIDE
(* hierconn *) wire [1:0] \dut.u_reader.left_early ;
wire [1:0] left_early = \dut.u_reader.left_early ;
`else
wire [1:0] left_early = 0;
`endif

`ifdef INDUCTION
(* hierconn *) wire \dut.u_writer.storing , \dut.u_writer.refusing , \dut.u_writer.kept , \dut.u_writer.offer ;
(* hierconn *) wire \dut.u_reader.reading ;
(* hierconn *) wire [15:0] \dut.u_writer.slot , \dut.u_reader.slot , \dut.u_reader.offers , \dut.u_reader.starts ;
(* hierconn *) wire [9:0] \dut.u_writer.index , \dut.u_reader.index ;
(* hierconn *) wire [3:0] \dut.u_reader.u_places.pushed , \dut.u_reader.u_places.popped ;
(* hierconn *) wire [BITS-1:0] \dut.u_reader.read_word ;
// These are the extra read ports that probes.toml adds.
(* hierconn *) wire [24:0] \dut.u_store.u_heads_0.peek_address , \dut.u_store.u_tails.peek_address ;
(* hierconn *) wire [32:0] \dut.u_store.u_heads_0.peek , \dut.u_store.u_tails.peek ;
(* hierconn *) wire [16*33-1:0] \dut.u_reader.u_queue.peek ;

// Memory has a mark over each word: on the last, or on both words of the beat that is `nearly` so.
wire [BITS-1:0] read_word = \dut.u_reader.read_word ;
wire [24:0] head_address, tail_address;
assign {\dut.u_store.u_heads_0.peek_address , \dut.u_store.u_tails.peek_address } = {head_address, tail_address};
`ifdef WIDE
(* hierconn *) wire [24:0] \dut.u_store_hi.u_heads_0.peek_address , \dut.u_store_hi.u_tails.peek_address ;
(* hierconn *) wire [32:0] \dut.u_store_hi.u_heads_0.peek , \dut.u_store_hi.u_tails.peek ;
(* hierconn *) wire [16*33-1:0] \dut.u_reader.u_queue_hi.peek ;
assign {\dut.u_store_hi.u_heads_0.peek_address , \dut.u_store_hi.u_tails.peek_address } = {head_address, tail_address};
wire [BITS-1:0] in_head = {\dut.u_store_hi.u_heads_0.peek , \dut.u_store.u_heads_0.peek };
wire [BITS-1:0] in_tail = {\dut.u_store_hi.u_tails.peek , \dut.u_store.u_tails.peek };
`define QUEUED(at) {\dut.u_reader.u_queue_hi.peek [33*at +: 33], \dut.u_reader.u_queue.peek [33*at +: 33]}
wire is_marked = read_word[65] != read_word[32], is_nearly = read_word[65] && read_word[32];
wire [BITS-1:0] picked_as_stored = {
  picked_word[65] && !picked_word[32] || picked_nearly, picked_word[64:33], picked_word[32] || picked_nearly, picked_word[31:0]
};
wire picked_is_half = picked_word[32];
`else
wire [BITS-1:0] in_head = \dut.u_store.u_heads_0.peek , in_tail = \dut.u_store.u_tails.peek ;
`define QUEUED(at) \dut.u_reader.u_queue.peek [33*at +: 33]
wire is_marked = read_word[32], is_nearly = 0, picked_is_half = 0;
wire [BITS-1:0] picked_as_stored = picked_word;
`endif
wire picked_is_last = picked_word[BITS-1];
// The buffer's indexes count words, and ours count beats.
wire [9:0] written = \dut.u_writer.index >> (WORDS - 1), issued = \dut.u_reader.index >> (WORDS - 1);

localparam COUNT_MASK = (1 << $clog2(SLOTS + 1)) - 1;
wire reading = \dut.u_reader.reading ;
wire [3:0] pushed = \dut.u_reader.u_places.pushed , popped = \dut.u_reader.u_places.popped ;
wire [2:0] reads_in_flight = in_flight[0] + in_flight[1] + in_flight[2] + in_flight[3];

function [3:0] wrapped(input [3:0] slot);
  wrapped = slot >= SLOTS ? slot - SLOTS : slot;
endfunction

// The writer.

reg [8*10-1:0] last_indexes;
reg [2:0] in_slot;
always @(posedge clock) begin
  if (keeps) last_indexes[10*in_frame +: 10] <= in_index;
  if (keeps) in_slot <= wrapped(in_slot + 1);
  if (reset) last_indexes <= 0;
  if (reset) in_slot <= 0;
end

`INVARIANT(writer_state, {\dut.u_writer.storing , \dut.u_writer.refusing } == {storing, refusing} && !(storing && refusing))
`INVARIANT(writer_index, in_index <= LAST_INDEX && in_index == (storing ? written + 11'd1 : 11'd0))
`INVARIANT(indexes_are_of_beats, WORDS == 1 || !(storing && \dut.u_writer.index [0]) && !\dut.u_reader.index [0])
`INVARIANT(writer_slot, \dut.u_writer.slot < SLOTS && in_slot == wrapped(\dut.u_writer.slot + \dut.u_writer.kept ))

// The reader, up to the word that comes back from memory.

reg [12:0] read_place;
wire arrives = in_flight[3];
always @(posedge clock) if (reset || arrives) read_place <= reset ? 13'd0 : after(read_place, is_marked);
wire [2:0] read_frame = read_place[12:10], unread = in_frame - read_frame, read_ahead = read_frame - out_frame;
wire [9:0] read_index = read_place[9:0], read_last = last_indexes[10*read_frame +: 10];
wire cut_open = storing && cutting;
// After an early mark the reader has moved on to the next frame, while this many beats of the last are still to arrive.
wire [1:0] stragglers = !arrives ? 0 : left_early[0] ? 2 : left_early[1];
wire ahead = stragglers != 0;
wire [2:0] unissued = unread - ahead;

`INVARIANT(reader_slot, \dut.u_reader.slot < SLOTS && in_slot == wrapped(\dut.u_reader.slot + unissued))
`INVARIANT(reader_index, issued + stragglers == (ahead ? 0 : read_index) + reads_in_flight && (reading || issued == 0))
`INVARIANT(reader_starts, \dut.u_reader.starts == (read_frame + ahead + reading & COUNT_MASK))
`INVARIANT(reader_offers, \dut.u_reader.offers == (in_frame + cut_open - \dut.u_writer.offer & COUNT_MASK))
`INVARIANT(reader_follows, read_ahead <= complete && ahead + reading + \dut.u_writer.offer + 0 <= unread + cut_open)
`INVARIANT(reader_lags, !reading || (unissued != 0 ? ahead || read_index <= read_last : issued + 4 <= in_index))
`INVARIANT(stragglers_end_their_frame, !ahead || unread != 0 && read_index + stragglers == read_last + 1)

// A word from memory is marked if and only if it ends its frame. That is asserted of the picked word
// and assumed of the others. This is sound: in any run, the first word to break it can be the pick.
wire mark_is_right =
  is_marked == (unread != 0 && read_index == read_last) && (!is_nearly || unread != 0 && read_index + 2 == read_last);
wire picked_arrives = watching && read_place == picked_place;
always @* if (live && arrives && !picked_arrives) assume (mark_is_right);
`INVARIANT(picked_word_is_read, !(arrives && picked_arrives) || mark_is_right && read_word == picked_as_stored)

// The picked word, in memory.

reg [2:0] picked_slot;
reg [1:0] picked_age;
always @(posedge clock) {picked_slot, picked_age} <= picks ? {in_slot, 2'b00} : {picked_slot, picked_age[0], 1'b1};
wire [2:0] picked_frame = picked_place[12:10], behind = in_frame - picked_frame;
wire [9:0] picked_index = picked_place[9:0], picked_last = last_indexes[10*picked_frame +: 10];
assign head_address = {picked_slot, picked_index[9-WORDS:0]}, tail_address = {picked_slot, picked_index[5-WORDS:0]};
wire [BITS-1:0] in_memory = picked_index[10-WORDS] ? in_tail : in_head;
wire [9:0] picked_must_end_at = behind != 0 ? picked_last : in_index + nearly_1;

`INVARIANT(picked_is_in, !watching || `RANK(picked_place) < `RANK(in_place))
`INVARIANT(picked_is_in_its_frame, !watching || behind == 0 || picked_index <= picked_last)
`INVARIANT(picked_ends_its_frame, !watching || picked_is_last == (behind != 0 && picked_index == picked_last))
`INVARIANT(picked_bad_end_is_eof_ni, !watching || !picked_bad_end || picked_word[BITS-1 -: 33] == {1'b1, EOF_NI})
`INVARIANT(picked_half_is_last, !watching || !picked_is_half || picked_is_last && (!picked_bad_end || picked_word[31:0] == EOF_NI))
`INVARIANT(picked_warns_in_time,
           !watching || !picked_nearly || picked_index + 2 == picked_must_end_at && (behind != 0 || nearly_1 || nearly_2))
`INVARIANT(picked_has_its_slot, !watching || picked_slot < SLOTS && in_slot == wrapped(picked_slot + behind))
`INVARIANT(picked_is_in_memory, !watching || !picked_age[1] || in_memory == picked_as_stored)

// The queue, shadowed oldest first. The entries' places run on without a gap from the output to the
// memory, and the one at the picked place holds the picked word.

localparam DEPTH = 13;
wire [3:0] queued = pushed - popped;
// A bit for each entry in use, so that the solver can reason about one entry at a time.
reg [DEPTH:0] in_use;
wire pops = in_use[0] && (!stream_tvalid || stream_tready);
wire [DEPTH:0] staying = in_use >> pops;
always @(posedge clock) in_use <= reset ? 0 : arrives ? {staying, 1'b1} : staying;
// Following the picked word's address keeps its bits out of the assertions on each entry.
reg picked_is_queued;
reg [3:0] picked_at;
wire [3:0] ahead_of_picked = picked_at - popped;
always @(posedge clock) begin
  if (pops && ahead_of_picked == 0) picked_is_queued <= 0;
  if (arrives && picked_arrives) {picked_is_queued, picked_at} <= {1'b1, pushed};
  if (reset) picked_is_queued <= 0;
end
wire [DEPTH-1:0] is_shadowed;
wire [15:0] marks, holds_picked_word, is_whole_or_last;
wire [7:0] is_short;
reg [DEPTH*13-1:0] places;
reg [DEPTH-1:0] ends;
genvar at;
for (at = 0; at < 16; at = at + 1) begin : stored
  wire [BITS-1:0] word = `QUEUED(at);
  assign {marks[at], holds_picked_word[at]} = {word[BITS-1], word == picked_word};
  assign is_whole_or_last[at] = !word[32] || word[BITS-1];
  if (at < 8) assign is_short[at] = last_indexes[10*at +: 10] <= LAST_INDEX;
end
for (at = 0; at < DEPTH; at = at + 1) begin : entry
  localparam NEXT = (at + 1) % DEPTH;
  wire [12:0] place = places[13*at +: 13], next_place = places[13*NEXT +: 13];
  wire [3:0] address = popped + at;
  wire is_free = !in_use[at], is_new = !staying[at];
  always @(posedge clock) begin
    places[13*at +: 13] <= is_new ? read_place : pops ? next_place : place;
    ends[at] <= is_new ? is_marked : pops ? ends[NEXT] : ends[at];
  end
  assign is_shadowed[at] = is_free || ends[at] == marks[address] && is_whole_or_last[address];
  // Asserted entry by entry, which is far quicker to prove. Yosys allows no labels in a loop.
  always @* if (live && !is_free) begin
    assert (after(place, ends[at]) == (in_use[at+1] ? next_place : read_place));
    assert (`RANK(place) < `RANK(read_place) && place[9:0] <= LAST_INDEX);
    if (watching) assert ((place == picked_place) == (picked_is_queued && address == picked_at));
    if (watching && place[12:10] == picked_frame && ends[at]) assert (place[9:0] >= picked_index);
  end
end
wire [12:0] next_out = stream_tvalid ? after(out_place, stream_tlast) : out_place;

`INVARIANT(frames_are_short, &is_short && out_place[9:0] <= LAST_INDEX && read_index <= LAST_INDEX)
`INVARIANT(queue_is_counted, in_use == (1 << queued) - 1 && (in_use >> 1 & ~in_use) == 0)
`INVARIANT(queue_has_room, queued + reads_in_flight + 0 <= DEPTH)
`INVARIANT(queue_follows_the_output, next_out == (in_use[0] ? places[12:0] : read_place))
`INVARIANT(output_is_in_range, `RANK(out_place) + stream_tvalid + 0 <= `RANK(read_place))
`INVARIANT(picked_is_in_the_queue, !picked_is_queued || watching && ahead_of_picked < queued && holds_picked_word[picked_at])
`INVARIANT(queue_is_shadowed, &is_shadowed)
`endif
