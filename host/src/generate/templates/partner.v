// A far end and a fibre for your test bench, at @SPEED@GFC. It is not for synthesis.
//
// Cross its line pins with your port's, on your port's clock. It brings the link up by itself, reads every frame that
// it gets, and takes X from your port for darkness. Its tasks may be called at any time, from any process.
// Give Verilator --timing.
module @prefix@_partner #(
  // One way.
  parameter integer FIBRE_METRES = 0,
  // The partner's role: "e" faces an E port, "f" an N or NP port, "n" an F or N port, and "np" an F port. With "none"
  // there is no login.
  parameter [31:0] LOGIN = "e",
  // The credits that it gives your port: 1 to @BUFFERS@, which is the --buffers that it was generated with.
  parameter integer CREDITS = @BUFFERS@,
  // Those that your port gives it, where there is no login to tell them.
  parameter integer YOUR_CREDITS = CREDITS,
  // 0 turns recovery off.
  parameter integer BB_SC_N = @BB_SC_N@,
  // Frames to send once the link is up; -1 is without end. Their size is 36 to 2148 bytes, SOF through EOF.
  parameter integer FRAMES = 0,
  parameter integer FRAME_BYTES = 2148,
  // The share of line rate at which it empties its buffer.
  parameter integer DRAIN_PERCENT = 100,
  // The chance, from 0 to 1, that each R_RDY, frame or checkpoint that it sends on a link that is up is lost.
  parameter real RRDY_LOSS = 0.0,
  parameter real FRAME_LOSS = 0.0,
  parameter real CHECKPOINT_LOSS = 0.0,
  parameter [31:0] SEED = 1,
  // The end of its port name and node name.
  parameter [31:0] SERIAL = 32'hbbc0,
  // A task that sees no progress for this many cycles, and 20 round trips, says why and ends the simulation.
  parameter integer PATIENCE = @PATIENCE@
) (
  input wire clock,
  // Active high. It may be tied low.
  input wire reset,
  // To your port. The first byte on the wire is in bits 7:0.
  output wire [@DATA_TOP@:0] line_tx_data,
  output wire [@WORD_TOP@:0] line_tx_control,
  // Light reaches your port.
  output wire line_tx_signal,
  // From your port.
  input wire [@DATA_TOP@:0] line_rx_data,
  input wire [@WORD_TOP@:0] line_rx_control,
  // The link is active and logged in.
  output wire link_up
);
  // verilator lint_off BLKSEQ
  // verilator lint_off UNUSED
  // verilator lint_off WIDTH
  localparam integer WORDS = @WORD_TOP@ + 1;
  localparam integer FIBRE_CYCLES = $rtoi(FIBRE_METRES * @CYCLES_PER_METRE@ + 0.5);
  localparam integer ROUND_TRIP_TICKS = FIBRE_METRES / 250;
@CONSTANTS@

  // `bbcredit judge` passes over a scope that has this.
  wire is_bbcredit_partner = 1'b1;

  localparam [1:0] LINK = 0, GENERATOR = 1, CREDIT = 2;
  wire node_reset, node_is_up, is_offering, bus_done;
  wire [3:0] link_state;
  wire [1:0] login_status;
  wire [15:0] credit, full_credit;
  wire [31:0] bus_read_data;
  reg is_set_up = 0, has_started = 0, is_endless = 0, is_cut = 0;
  reg bus_is_taken = 0, bus_read = 0, bus_write = 0;
  reg [15:0] bus_address = 0;
  reg [31:0] bus_write_data = 0, answer = 0;
  integer your_frames_to_lose = 0;

  // ---------------------------------------------------------------- Tasks

  task automatic wait_for_link;
    wait_for(LINK);
  endtask

  // Waits for the link and for earlier frames, and returns as the first of these is offered. With `frames` at -1 they
  // go on until the next call, and 0 only stops them.
  task automatic send(input integer frames, input integer bytes);
    begin
      wait_for(is_endless || frames == 0 ? LINK : GENERATOR);
      start_traffic(frames, bytes);
    end
  endtask

  // Until every frame has gone, and all the partner's credit is back.
  task automatic wait_until_sent;
    wait_for(CREDIT);
  endtask

  // Each of these damages the next `count` such words that the partner sends, so that your port never sees them.
  task automatic lose_rrdys(input integer count);
    arm(FAULT_RRDY_LOST, FAULT_BURST, count);
  endtask

  task automatic lose_frames(input integer count);
    arm(FAULT_SOF_LOST, FAULT_BURST, count);
  endtask

  task automatic lose_bb_scr(input integer count);
    arm(FAULT_BBSCR_LOST, FAULT_BURST, count);
  endtask

  task automatic lose_bb_scs(input integer count);
    arm(FAULT_BBSCS_LOST, FAULT_BURST, count);
  endtask

  // The next `count` frames from your port are lost on the way. Only its BB_SCs can bring their credit back.
  task automatic lose_your_frames(input integer count);
    your_frames_to_lose = count;
  endtask

  // 0 stops the partner reading, so that your port runs out of credit.
  task automatic drain(input integer percent);
    begin
      require(percent >= 0 && percent <= 100, "the drain must be 0 to 100 percent");
      write_register(DRAIN_RATE, (percent * FULL_DRAIN_RATE + 99) / 100);
    end
  endtask

  task automatic reset_link;
    write_register(LINK_RESET, 0);
  endtask

  // 1 darkens both directions, and 0 mends them.
  task automatic cut_fibre(input integer cut);
    is_cut = cut != 0;
  endtask

  // The partner's own counters, with the login's frames. Errors are shown only if there are any.
  task automatic print_counters;
    begin
      take_bus;
      access(1, SNAPSHOT, 0);
      access(0, COUNTERS_BUSY, 0);
      while (answer != 0 && !node_reset) access(0, COUNTERS_BUSY, 0);
      $display("%m:");
@COUNTERS@
      bus_is_taken = 0;
    end
  endtask

  // Any register of the node, by its offset.
  task automatic write_register(input [15:0] offset, input [31:0] value);
    begin
      take_bus;
      access(1, offset, value);
      bus_is_taken = 0;
    end
  endtask

  task automatic read_register(input [15:0] offset, output [31:0] value);
    begin
      take_bus;
      access(0, offset, 0);
      value = answer;
      bus_is_taken = 0;
    end
  endtask

  // cocotb cannot call a task. It sets `first` and `second` to the arguments, and `call` to the task's name in ASCII.
  // `call` goes back to 0 when the task returns, and `first` then holds what `read_register` read.
  reg [8*24-1:0] call = 0;
  integer first = 0, second = 0;
  always @(negedge clock) if (call != 0) begin
    case (call)
      "wait_for_link": wait_for_link;
      "send": send(first, second);
      "wait_until_sent": wait_until_sent;
      "lose_rrdys": lose_rrdys(first);
      "lose_frames": lose_frames(first);
      "lose_bb_scr": lose_bb_scr(first);
      "lose_bb_scs": lose_bb_scs(first);
      "lose_your_frames": lose_your_frames(first);
      "drain": drain(first);
      "reset_link": reset_link;
      "cut_fibre": cut_fibre(first);
      "print_counters": print_counters;
      "write_register": write_register(first, second);
      "read_register": read_register(first, first);
      default: require(0, "`call` names no task");
    endcase
    call = 0;
  end

  // ---------------------------------------------------------------- The fibre

  localparam integer LIGHT = 33 * WORDS + 1;
  // A cycle's words each way, under a bit that says that there is light.
  wire [LIGHT-1:0] leaving, entering, at_your_port, at_partner;
  wire [32*WORDS-1:0] own_data;
  wire [WORDS-1:0] own_control;
  wire is_known = ^{line_rx_control, line_rx_data} !== 1'bx;
  reg is_dark = 0;
  always @(posedge clock) is_dark <= is_cut;
  assign leaving = node_reset || is_dark ? 0 : {1'b1, own_control, own_data};
  assign entering = is_known && !is_dark ? {1'b1, line_rx_control, line_rx_data} : 0;
  assign {line_tx_signal, line_tx_control, line_tx_data} = at_your_port;

  generate if (FIBRE_CYCLES <= 0) begin : no_fibre
    assign {at_your_port, at_partner} = {leaving, entering};
  end else begin : fibre
    reg [2*LIGHT-1:0] glass [0:FIBRE_CYCLES-1];
    reg is_lit = 0;
    integer place = 0;
    assign {at_your_port, at_partner} = is_lit ? glass[place] : 0;
    always @(posedge clock) begin
      glass[place] <= {leaving, entering};
      place <= (place + 1) % FIBRE_CYCLES;
      if (place == FIBRE_CYCLES - 1) is_lit <= 1;
    end
  end endgenerate

  // A word that is lost arrives with a code error.
  reg [WORDS-1:0] is_lost = 0;
  integer half;
  always @(negedge clock) for (half = 0; half < WORDS; half = half + 1) begin
    is_lost[half] = 0;
    if (your_frames_to_lose > 0 && at_partner[32*WORDS+half]) case (at_partner[32*half+:32])
      @SOFS@: begin
        is_lost[half] = 1;
        your_frames_to_lose = your_frames_to_lose - 1;
      end
      default: ;
    endcase
  end

  // ---------------------------------------------------------------- The node

  // It is held in reset for 16 cycles at the start, and after each `reset`.
  reg [4:0] cycles_since_reset = 0;
  always @(posedge clock) cycles_since_reset <= reset === 1'b1 ? 0 : cycles_since_reset + node_reset;
  assign node_reset = !cycles_since_reset[4];

  // verilator lint_off PINMISSING
  @prefix@_partner_node node (
    .clock(clock), .reset(node_reset),
    .line_tx_data(own_data), .line_tx_control(own_control),
    .line_rx_data(at_partner[32*WORDS-1:0]), .line_rx_control(at_partner[33*WORDS-1:32*WORDS]),
    .line_rx_error(is_lost), .line_rx_sync(at_partner[LIGHT-1]), .line_rx_signal(at_partner[LIGHT-1]),
    .bus_address(bus_address), .bus_read(bus_read), .bus_write(bus_write), .bus_write_data(bus_write_data),
    .bus_read_data(bus_read_data), .bus_done(bus_done),
    .status_link_up(node_is_up), .status_link_state(link_state), .status_login_status(login_status),
    .status_tx_credit_remaining(credit), .status_agreed_tx_credits(full_credit),
    .traffic_busy(is_offering),
@IDLE_STREAMS@
  );
  // verilator lint_on PINMISSING
  assign link_up = has_started && node_is_up;

  // Sets the node up after each reset, and starts its traffic and faults when the link first comes up.
  always @(negedge clock)
    if (node_reset) begin
      is_set_up = 0;
      has_started = 0;
    end else if (!is_set_up) begin
      require(LOGIN_CODE >= 0, "LOGIN must be \"e\", \"f\", \"n\", \"np\" or \"none\"");
      require(CREDITS >= 1 && CREDITS <= @BUFFERS@, "CREDITS must be 1 to @BUFFERS@; generate it with more --buffers");
      require(YOUR_CREDITS >= 1 && YOUR_CREDITS <= 65535, "YOUR_CREDITS must be 1 to 65535");
      require(BB_SC_N >= 0 && BB_SC_N <= 15, "BB_SC_N must be 0 to 15");
      require(FIBRE_METRES >= 0, "FIBRE_METRES must be 0 or more");
      access(1, ONLINE, 0);
      access(1, OLS_TIME, ROUND_TRIP_TICKS + 4);
      access(1, LOGIN_MODE, LOGIN_CODE);
      access(1, RX_CREDITS, CREDITS);
      access(1, TX_CREDITS, YOUR_CREDITS);
      access(1, BB_SC_N_REGISTER, BB_SC_N);
      access(1, PORT_NAME_LOW, SERIAL);
      access(1, NODE_NAME_LOW, SERIAL);
      access(1, ONLINE, 1);
      is_set_up = !node_reset;
    end else if (!has_started && node_is_up) begin
      // Your port may yet reset the link to end its login.
      if (LOGIN != "none") repeat (2 * FIBRE_CYCLES + 200) @(negedge clock);
      if (node_is_up) begin
        if (DRAIN_PERCENT != 100) drain(DRAIN_PERCENT);
        lose_by_chance(FAULT_RRDY_LOST, RRDY_LOSS);
        lose_by_chance(FAULT_SOF_LOST, FRAME_LOSS);
        lose_by_chance(FAULT_BBSCR_LOST, CHECKPOINT_LOSS);
        lose_by_chance(FAULT_BBSCS_LOST, CHECKPOINT_LOSS);
        if (FRAMES != 0) start_traffic(FRAMES, FRAME_BYTES);
        has_started = 1;
      end
    end

  task automatic require(input holds, input [8*72-1:0] complaint);
    if (!holds) begin
      $display("ERROR: %m: %0s", complaint);
      // Plain Verilog cannot set the exit status, but these two simulators can.
`ifdef __ICARUS__
      $fatal;
`elsif VERILATOR
      $stop;
`endif
      $finish;
    end
  endtask

  task automatic wait_for(input [1:0] what);
    integer waited, quiet, last_credit;
    begin
      waited = 0;
      quiet = 0;
      last_credit = 0;
      // The last frame takes its credit a little after it has left the generator.
      while (quiet < (what == CREDIT ? 32 : 1)) begin
        @(negedge clock);
        quiet = link_up && (what == LINK || !is_offering) && (what != CREDIT || credit == full_credit) ? quiet + 1 : 0;
        waited = link_up && credit != last_credit ? 0 : waited + 1;
        last_credit = credit;
        if (waited == PATIENCE + 40 * FIBRE_CYCLES) begin
          $display("link_state %0d, login_status %0d, credit %0d of %0d", link_state, login_status, credit, full_credit);
          require(0, link_up ? "the partner's credit did not come back" : "the link did not come up");
        end
      end
    end
  endtask

  task automatic start_traffic(input integer frames, input integer bytes);
    begin
      require(bytes >= 36 && bytes <= 2148 && bytes % 4 == 0, "a frame has 36 to 2148 bytes, in fours");
      take_bus;
      is_endless = frames < 0;
      access(1, TRAFFIC_STOP, 0);
      access(1, TRAFFIC_FRAMES, frames < 0 ? 0 : frames);
      access(1, TRAFFIC_MIN_WORDS, bytes / 4);
      access(1, TRAFFIC_MAX_WORDS, bytes / 4);
      if (frames != 0) access(1, TRAFFIC_START, 0);
      bus_is_taken = 0;
    end
  endtask

  task automatic lose_by_chance(input [2:0] kind, input real chance);
    begin
      require(chance >= 0.0 && chance <= 1.0, "a chance of loss must be 0 to 1");
      if (chance > 0.0) begin
        arm(kind, FAULT_SEED, (SEED * 8 + kind) * 32'h9e3779b9 | 1);
        arm(kind, FAULT_RATE, $rtoi(chance * 2147483647.0) << 1 | 1);
      end
    end
  endtask

  task automatic arm(input [2:0] kind, input [15:0] how, input [31:0] value);
    begin
      require(how != FAULT_BURST || value <= 65535, "0 to 65535 words can be lost in a row");
      take_bus;
      access(1, FAULT_KIND, kind);
      access(1, how, value);
      bus_is_taken = 0;
    end
  endtask

  task automatic print_counter(input [8*32-1:0] name, input [15:0] offset, input is_wide, input even_if_zero);
    reg [63:0] value;
    begin
      access(0, offset, 0);
      value = answer;
      if (is_wide) begin
        access(0, offset + 1, 0);
        value[63:32] = answer;
      end
      if (even_if_zero || value != 0) $display("  %0s %0d", name, value);
    end
  endtask

  task automatic take_bus;
    begin
      @(negedge clock);
      while (bus_is_taken || !is_set_up) @(negedge clock);
      bus_is_taken = 1;
    end
  endtask

  // The bus changes on falling edges, so that it races with nothing.
  task automatic access(input writes, input [15:0] offset, input [31:0] value);
    begin
      {bus_write, bus_read, bus_address, bus_write_data} = {writes, !writes, offset, value};
      @(negedge clock);
      {bus_write, bus_read} = 0;
      while (!bus_done && !node_reset) @(negedge clock);
      answer = bus_read_data;
      @(negedge clock);
    end
  endtask
  // verilator lint_on WIDTH
  // verilator lint_on UNUSED
  // verilator lint_on BLKSEQ
endmodule
