// What the induction step of pause_source.sv must know of the transmitter's insides.

(* hierconn *) wire [8:0] \dut.u_outbox.index , \dut.u_outbox.u_held.total ;
(* hierconn *) wire \dut.u_outbox.is_whole , \dut.u_outbox.has_room ;
(* hierconn *) wire [20:0] \dut.u_outbox.u_ring.head , \dut.u_outbox.u_ring.kept ;
(* hierconn *) wire [20:0] \dut.u_outbox.u_ring.tail , \dut.u_outbox.u_ring.next_tail ;
(* hierconn *) wire \dut.u_outbox.u_ring.has_beat , \dut.u_outbox.u_ring.valid , \dut.u_outbox.u_ring.stream_tready ;
(* hierconn *) wire [32:0] \dut.u_outbox.u_ring.beat_0 , \dut.u_outbox.u_ring.u_banks_0.read_data ;
(* hierconn *) wire [32:0] \dut.u_outbox.u_ring.beat_1 , \dut.u_outbox.u_ring.u_banks_1.read_data ;
(* hierconn *) wire [7:0] \dut.u_outbox.u_ring.u_banks_0.flags , \dut.u_outbox.u_ring.u_banks_1.flags ;
(* hierconn *) wire [2:0] \dut.u_encapsulator.valid , \dut.u_encapsulator.crc_is_low , \dut.u_encapsulator.eof_is_low ;
(* hierconn *) wire \dut.u_encapsulator.in_frame , \dut.u_encapsulator.spills , \dut.u_encapsulator.ready ;
(* hierconn *) wire \dut.u_sender.in_pause , \dut.u_sender.in_header , \dut.u_sender.in_body , \dut.u_sender.dropping ;
(* hierconn *) wire [2:0] \dut.u_sender.index ;

localparam LAST_PLACE = 5;
wire [2:0] tail = \dut.u_outbox.u_ring.tail , next_tail = tail + 1;
wire [2:0] stored = \dut.u_outbox.u_ring.head - tail, kept = \dut.u_outbox.u_ring.kept - tail;
wire [7:0] lasts = \dut.u_outbox.u_ring.u_banks_0.flags , halves = \dut.u_outbox.u_ring.u_banks_1.flags ;
wire has_beat = \dut.u_outbox.u_ring.has_beat , offers = \dut.u_outbox.u_ring.valid ;
wire offer_ends = \dut.u_outbox.u_ring.beat_0 [32], offer_is_half = \dut.u_outbox.u_ring.beat_1 [32];
wire [2:0] staged = \dut.u_encapsulator.valid ;
wire [2:0] stage_ends = \dut.u_encapsulator.crc_is_low | \dut.u_encapsulator.eof_is_low ;
wire in_pause = \dut.u_sender.in_pause , in_header = \dut.u_sender.in_header , in_body = \dut.u_sender.in_body ;
wire dropping = \dut.u_sender.dropping , in_frame = \dut.u_encapsulator.in_frame , spills = \dut.u_encapsulator.spills ;
wire [2:0] index = \dut.u_sender.index ;

// The places in their frames of the next beats to leave the outbox and the encapsulator.
reg [3:0] offer_place, body_place;
always @(posedge clock) begin
  if (offers && \dut.u_outbox.u_ring.stream_tready ) offer_place <= offer_ends ? 0 : offer_place + 1;
  if (staged[2] && \dut.u_encapsulator.ready ) body_place <= stage_ends[2] ? 0 : body_place + 1;
  if (reset) {offer_place, body_place} <= 0;
end

// From each of those, walk back through the beats that follow.
reg [3:0] place;
reg outbox_is_sound, stages_are_sound;
integer at;
always @* begin
  place = offer_place;
  outbox_is_sound = offers ? place < LAST_PLACE || place == LAST_PLACE && offer_ends && offer_is_half : place == 0;
  if (offers) place = offer_ends ? 0 : place + 1;
  if (place != 0 && !has_beat) outbox_is_sound = 0;
  for (at = 0; at < 8; at = at + 1) begin
    if (at == kept && place != 0) outbox_is_sound = 0;
    if (at < stored) begin
      if (place == LAST_PLACE && !(lasts[(tail + at) % 8] && halves[(tail + at) % 8])) outbox_is_sound = 0;
      place = lasts[(tail + at) % 8] ? 0 : place + 1;
    end
  end
  if (place != \dut.u_outbox.index ) outbox_is_sound = 0;

  place = body_place;
  stages_are_sound = 1;
  for (at = 2; at >= 0; at = at - 1) begin
    if (place > LAST_PLACE || place != 0 && !staged[at]) stages_are_sound = 0;
    if (staged[at]) place = stage_ends[at] ? 0 : place + 1;
  end
  if (spills ? place == 0 || place > LAST_PLACE || offer_place != 0 : place != offer_place) stages_are_sound = 0;
end

`INVARIANT(pointers_agree, \dut.u_outbox.u_ring.next_tail == next_tail && kept <= stored
  && (\dut.u_outbox.u_ring.head | \dut.u_outbox.u_ring.kept | \dut.u_outbox.u_ring.tail ) < 8)
`INVARIANT(the_outbox_never_overflows, \dut.u_outbox.u_held.total == stored + offers
  && \dut.u_outbox.u_held.total + \dut.u_outbox.has_room < 8)
`INVARIANT(the_memory_shows_the_tail, !has_beat || kept != 0
  && \dut.u_outbox.u_ring.u_banks_0.read_data [32] == lasts[tail]
  && \dut.u_outbox.u_ring.u_banks_1.read_data [32] == halves[tail])
`INVARIANT(the_outbox_holds_frames, outbox_is_sound && (!\dut.u_outbox.is_whole || \dut.u_outbox.index == 0))
`INVARIANT(the_stages_hold_frames, stages_are_sound && in_frame == (offer_place != 0))
`INVARIANT(one_state, in_pause + in_header + in_body <= 1 && (in_body || body_place == 0))
`INVARIANT(between_frames, in_pause || in_header || in_body || (mac_tvalid ? mac_tlast : beats == 0))
`INVARIANT(in_a_pause_frame_or_header, !(in_pause || in_header)
  || mac_tvalid && !mac_tlast && index == beats + 1 && waited <= beats)
`INVARIANT(the_body_comes_in_time, !in_header || !dropping && (index == 1 ? staged[2:1] != 0 : index == 2 && staged[2]))
`INVARIANT(in_a_body, !in_body || waited <= body_place + 1 + staged[2]
  && (dropping ? !mac_tvalid && beats == 0 && staged[2:1] != 0
               : mac_tvalid && !mac_tlast && beats == body_place + 2 && staged[2]))
