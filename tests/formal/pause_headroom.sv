// With enough headroom and no lost XOFF, the pause port's buffer never overflows: for any thresholds up to 16 MiB,
// any delays, any frames and any reader.
//
// Assumed: the first cycle is a reset, and the priority and both delays never change;
//   the other settings change at any time, but always leave enough headroom;
//   a pause frame that is due starts within `patience` cycles, which is less than half of the time in an XOFF.
//     pause_source.sv shows that only the MAC can make that longer than a frame;
//   nothing arrives from `response` cycles after an XOFF until an XON is sent, provided that it is repeated in time;
//   frames come no faster than the line carries them, give or take BURST bytes; the reader frees only what was kept.
`include "common.svh"

module pause_headroom (
  input clock, reset, frame_valid, ends, half, frame_sound, pause_starts, input [5:0] freed,
  input [24:0] setting_buffer_bytes, setting_pause_threshold, setting_resume_threshold, input [15:0] setting_pause_quanta
);
  localparam OVERHEAD = 52, FULL_FRAME = 2200, BURST = 96, LATENCY = 32;
  (* anyconst *) reg [20:0] patience, response;

  reg in_frame;
  reg [2:0] ended;
  wire frame_first = frame_valid && !in_frame, frame_last = frame_valid && in_frame && ends;
  wire frame_half = frame_last && half;
  wire admission_write, admission_keep, admission_forget, pause_due, holding_peer, overrun;
  wire [24:0] buffered;
  wire [15:0] notice_quanta;
  wire [2:0] notice_priority;
  wire [47:0] setting_own_address = 0, setting_peer_address = 0;
  wire [11:0] setting_vlan = 0;
  wire [2:0] setting_priority = 0;
  wire [23:0] setting_pause_timeout = 0;
  wire [19:0] setting_tick_period = 0;
  gauge dut (.notice_due(pause_due), .notice_is_xoff(holding_peer), .*);

  wire live;
  power_up power (clock, reset, live);

  // Our own account, in which every sound frame is kept.
  wire [6:0] cost = !frame_valid ? 0 : frame_first ? OVERHEAD + 8 : frame_half ? 4 : 8;
  reg [11:0] arriving;
  reg [26:0] level;
  // Bytes by which the arrivals are ahead of the line.
  reg [7:0] ahead;
  wire [7:0] ahead_next = ahead + cost > 8 ? ahead + cost - 8 : 0;
  // The solver is slow to add three numbers, so each delay is also kept as the level that the line could reach in it.
  wire [26:0] new_due_at = setting_pause_threshold + LATENCY - 8, new_sent_by = new_due_at + {patience, 3'd0};
  wire [26:0] new_stopped_by = new_sent_by + {response, 3'd0};
  // They count from the last cycle in which the level was below the pause threshold, with the settings of that cycle.
  wire calm = reset || level < setting_pause_threshold;
  reg [26:0] pause, due_at, sent_by, stopped_by, room;
  always @(posedge clock) if (calm) begin
    {due_at, sent_by, stopped_by} <= {new_due_at, new_sent_by, new_stopped_by};
    pause <= setting_pause_threshold;
    room <= setting_buffer_bytes;
  end
  reg [26:0] while_waiting, while_travelling;
  wire peer_has_stopped = holding_peer && while_travelling == stopped_by;
  reg [20:0] waited, since_xoff;
  reg was_holding;
  reg [1:0] was_low;
  always @(posedge clock) begin
    in_frame <= !reset && (frame_valid ? !frame_last : in_frame);
    ended <= reset ? 0 : {ended, frame_last};
    arriving <= reset || ended[1] ? 0 : arriving + cost;
    level <= reset ? 0 : level + cost - freed - (ended[1] && !frame_sound ? arriving : 0);
    ahead <= reset ? 0 : ahead_next;
    waited <= reset || !pause_due || pause_starts ? 0 : waited + 1;
    while_waiting <= calm ? new_due_at : !pause_due || pause_starts ? due_at : while_waiting + 8;
    while_travelling <= calm ? new_sent_by : !holding_peer ? sent_by : while_travelling + (peer_has_stopped ? 0 : 8);
    was_holding <= !reset && holding_peer;
    since_xoff <= reset || !holding_peer || pause_starts ? 0 : since_xoff + 1;
    was_low <= reset ? 0 : {was_low, calm && level <= setting_resume_threshold};
  end

  // Enough headroom: eight bytes for each cycle of the two delays, with LATENCY and BURST.
  always @* begin
    assume (setting_pause_threshold <= 1 << 24 && new_stopped_by + (8 + BURST) <= setting_buffer_bytes);
    assume (setting_buffer_bytes <= 1 << 24 && patience + 2 < 4 * setting_pause_quanta);
    if (live) begin
      assume (pause_due ? pause_starts || waited < patience && while_waiting < sent_by : !pause_starts);
      assume (!(frame_valid && peer_has_stopped));
      assume (ahead_next <= BURST && arriving + cost <= FULL_FRAME + 8 && !(frame_valid && ended != 0));
      assume (freed + arriving <= level);
    end
  end

  `HOLDS(it_never_overflows, level <= room)
  `HOLDS(no_sound_frame_is_dropped, !overrun && admission_write == frame_valid && admission_keep == (ended[1] && frame_sound))
  `HOLDS(xoff_is_repeated_in_time, !holding_peer || since_xoff < 8 * notice_quanta)
  `HOLDS(xon_is_due_at_the_resume_threshold, !(holding_peer && was_low[1]) || pause_due)

`ifdef INDUCTION
  (* hierconn *) wire [24:0] \dut.level , \dut.promised , \dut.u_refresh.count ;
  (* hierconn *) wire [11:0] \dut.partial ;
  (* hierconn *) wire [1:0] \dut.ended ;
  (* hierconn *) wire \dut.over , \dut.spoiled , \dut.high , \dut.congested , \dut.u_refresh.over ;
  wire [20:0] half_time = 4 * notice_quanta;
  `INVARIANT(accounts_agree, \dut.level == level && \dut.partial == arriving && \dut.ended == ended[1:0])
  `INVARIANT(nothing_is_spoiled, {\dut.over , \dut.spoiled } == 0)
  `INVARIANT(ranges, arriving <= level && ahead <= BURST && waited <= patience)
  `INVARIANT(waiting_is_bounded, while_waiting >= due_at && while_waiting <= sent_by && while_waiting[2:0] == pause[2:0])
  `INVARIANT(travel_is_bounded, while_travelling <= stopped_by && while_travelling[2:0] == pause[2:0])
  `INVARIANT(marks_rise, pause <= 1 << 24 && due_at == pause + LATENCY - 8 && due_at <= sent_by && sent_by <= stopped_by)
  `INVARIANT(marks_are_in_step, sent_by[2:0] == pause[2:0] && stopped_by[2:0] == pause[2:0])
  `INVARIANT(the_room_is_enough, \dut.promised == room && room <= 1 << 24 && stopped_by + (8 + BURST) <= room)
  `INVARIANT(the_time_is_enough, !holding_peer || patience + 2 < half_time)
  `INVARIANT(below_the_threshold, \dut.high || level < pause + 8 + ahead)
  `INVARIANT(not_yet_congested, \dut.congested || level < pause + 16 + ahead)
  `INVARIANT(xoff_waits, holding_peer || level < while_waiting + ahead)
  `INVARIANT(xoff_travels, !holding_peer || level < while_travelling + (peer_has_stopped ? 8 + BURST : 8 + ahead))
  `INVARIANT(refresh_counts, !holding_peer
    || \dut.u_refresh.count == since_xoff && \dut.u_refresh.over == (since_xoff > half_time))
  `INVARIANT(refresh_waits, !holding_peer || since_xoff <= half_time + 1 + waited)
`endif

  `REACHES(the_headroom_is_used, holding_peer && response > 3 && level >= stopped_by + 32)
  `REACHES(xoff_is_repeated, holding_peer && pause_starts && !was_low[1] && since_xoff > 4)
  `REACHES(the_buffer_shrinks_below_the_level, admission_keep && level > setting_buffer_bytes)
  `REACHES(xon_is_sent, !holding_peer && was_holding)
  `REACHES(a_frame_is_kept_under_pause, holding_peer && admission_keep)
endmodule
