// The receive buffer keeps order and content, for frames of 1 to 544 words, in both modes. With WIDE, a beat is two words.
//
// The solver may `pick` any beat as it goes in. That beat must come out unchanged, at the same place
// in the same frame, counting only frames that were kept. So all beats do.
//
// Assumed: the first cycle is a reset; `limit` is 1 to SLOTS and changes only in reset; a frame starts
// only after the one before has ended, and has at most 544 words; `nearly` comes 2 cycles before `last`, if at all.
`include "common.svh"

module receive_buffer (
  input clock, reset, cut_through, pick, stream_tready, input [15:0] limit,
  input [32*`WORDS-1:0] frame_data, input frame_first, frame_last, frame_good, frame_half, frame_nearly
);
  localparam SLOTS = `SLOTS, WORDS = `WORDS, LAST_INDEX = 544 / WORDS - 1, EOF_NI = 32'hD5D58ABC;
  // A beat is each word under a bit. The top one is `tlast`, and of two the other says that the second word is not kept.
  localparam BITS = 33 * WORDS;

  wire stream_tvalid, stream_tlast, stream_tuser, freed, delivered, dropped, overrun, empty;
  wire [32*WORDS-1:0] stream_tdata;
  wire [7:0] stream_tkeep;
  wire [15:0] used;
  wire warm = 1'b0;
  buffer dut (.*);

  wire live;
  power_up power (clock, reset, live);

  // The buffer's own choices: whether a frame that starts now gets a slot, and is cut through.
  wire has_room, cutting;

  // Going in. Frames are numbered modulo 8, which is more than SLOTS.
  reg storing, refusing;
  reg [2:0] in_frame;
  reg [9:0] in_index;
  wire stores = storing || frame_first && has_room;
  wire refuses = refusing || frame_first && !has_room;
  wire keeps = stores && frame_last && (frame_good || cutting);
  wire drops = (stores || refuses) && frame_last && !keeps;
  always @(posedge clock) begin
    {storing, refusing} <= reset || frame_last ? 2'b00 : {stores, refuses};
    in_frame <= reset ? 3'd0 : in_frame + keeps;
    in_index <= reset || frame_last ? 10'd0 : in_index + stores;
  end

  reg [15:0] last_limit;
  always @(posedge clock) last_limit <= limit;
  always @* begin
    assume (limit >= 1 && limit <= SLOTS && (reset || limit == last_limit));
    if (live) assume (!(frame_first && (storing || refusing)) && (frame_last || in_index != LAST_INDEX));
  end

  wire bad_end = frame_last && !frame_good;
  wire nearly_1, nearly_2;
`ifdef WIDE
  wire nearly = frame_nearly, half = frame_last && frame_half;
  wire [BITS-1:0] in_beat =
    {frame_last, bad_end ? EOF_NI : frame_data[63:32], half, bad_end && half ? EOF_NI : frame_data[31:0]};
  wire [BITS-1:0] out_beat = {stream_tlast, stream_tdata[63:32], !stream_tkeep[4], stream_tdata[31:0]};
  `HOLDS(only_a_last_beat_is_half, !stream_tvalid || stream_tkeep == 8'hFF || stream_tlast && stream_tkeep == 8'h0F)
`else
  wire nearly = 1'b0;
  wire [BITS-1:0] in_beat = {frame_last, bad_end ? EOF_NI : frame_data}, out_beat = {stream_tlast, stream_tdata};
`endif
  delay #(2, 1) warning (clock, reset, {nearly, nearly_1}, {nearly_1, nearly_2});
  always @* if (live) assume (nearly + nearly_1 + frame_last + 0 <= 1 && (frame_last || !nearly_2));

  // Coming out. A place is a frame and an index in it.
  function [12:0] after(input [12:0] place, input is_last);
    after = is_last ? {place[12:10] + 3'd1, 10'd0} : place + 13'd1;
  endfunction
  reg [12:0] out_place;
  wire [2:0] out_frame = out_place[12:10];
  wire taken = stream_tvalid && stream_tready;
  always @(posedge clock) if (reset || taken) out_place <= reset ? 13'd0 : after(out_place, stream_tlast);

  // Counted from the frame now coming out, places compare as plain numbers.
  `define RANK(place) {place[12:10] - out_frame, place[9:0]}
  wire [12:0] in_place = {in_frame, in_index};
  wire [2:0] complete = in_frame - out_frame;
  wire [3:0] occupied = complete + storing;

  reg watching, picked_bad_end, picked_nearly;
  reg [12:0] picked_place;
  reg [BITS-1:0] picked_word;
  wire picks = pick && stores && !watching;
  wire picked_is_out = watching && stream_tvalid && out_place == picked_place;
  always @(posedge clock) begin
    if (picks) {watching, picked_place, picked_bad_end} <= {1'b1, in_place, bad_end};
    if (picks) {picked_word, picked_nearly} <= {in_beat, nearly};
    if (reset || picked_is_out && taken || stores && drops && (picks || picked_place[12:10] == in_frame)) watching <= 0;
  end

  `HOLDS(words_keep_order_and_content, !picked_is_out || out_beat == picked_word)
  `HOLDS(no_word_is_skipped, !watching || `RANK(out_place) <= `RANK(picked_place))
  `HOLDS(no_frame_ends_early, !(watching && stream_tvalid && stream_tlast && out_frame == picked_place[12:10]) || picked_is_out)
  `HOLDS(no_word_is_invented, !stream_tvalid || complete != 0 || storing && cutting && out_place < in_place)
  `HOLDS(bad_frames_are_flagged, !(picked_is_out && picked_bad_end) || stream_tuser)
  `HOLDS(limit_is_kept, occupied <= last_limit)

  wire freed_1, good_1, dropped_1, overrun_1, stalled_1, running_1;
  wire [BITS:0] offered_1;
  wire [3:0] occupied_2, occupied_3;
  reg [2:0] recent_starts;
  always @(posedge clock) recent_starts <= {recent_starts, frame_first};
  delay #(BITS + 7, 1) strobes (
    clock, reset,
    {taken && stream_tlast, !stream_tuser, drops, refuses && frame_last && frame_good,
     stream_tvalid && !stream_tready, stream_tuser, out_beat, 1'b1},
    {freed_1, good_1, dropped_1, overrun_1, stalled_1, offered_1, running_1}
  );
  delay #(4, 2) count (clock, reset, occupied, occupied_2);
  delay #(4, 1) count_before (clock, reset, occupied_2, occupied_3);

  `HOLDS(each_frame_ends_in_one_strobe,
         {freed, delivered, dropped, overrun} == {freed_1, freed_1 && good_1, dropped_1, overrun_1})
  `HOLDS(a_stalled_word_stays, !stalled_1 || stream_tvalid && {stream_tuser, out_beat} == offered_1)
  `HOLDS(slots_in_use_are_shown, used == occupied_2 && !(empty && running_1 && occupied != 0))
  `HOLDS(a_free_slot_is_used, has_room || !running_1 || recent_starts != 0 || occupied_3 == last_limit)

`include "internals/buffer.svh"

  `REACHES(second_word_comes_out, picked_is_out && picked_place == 1 && stream_tlast && stream_tdata[31:0] == 32'h12345678)
  `REACHES(word_is_cut_through, picked_is_out && complete == 0)
  `REACHES(bad_frame_is_flagged, picked_is_out && picked_bad_end)
  `REACHES(full_buffer_overruns, overrun && used == SLOTS)
  `REACHES(second_frame_comes_out, picked_is_out && out_frame == 1)
`ifdef WIDE
  `REACHES(half_beat_comes_out, picked_is_out && stream_tkeep == 8'h0F && !stream_tuser)
  `REACHES(frame_is_left_early, watching && left_early != 0 && in_flight[3] && in_flight[0])
`endif
endmodule
