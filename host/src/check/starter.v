// A start for your own credit engine. As it stands it does plain credit, and passes:
//
//   bbcredit check --rtl my_credit.v --top my_credit
//
// Replace the body with your logic, or with an instance of it. A strobe is high for one cycle per
// event. Every output must answer a strobe within 16 cycles, or the bound given by --max-latency.
module my_credit (
  input  wire        clock,
  input  wire        reset,           // synchronous link reset, active high
  input  wire [15:0] tx_credits,      // the peer's receive credits; changes only in reset

  output wire        frame_allowed,   // a frame may start
  input  wire        frame_sent,      // strobe: one did
  input  wire        rrdy_received,   // strobe

  // Each of these is optional.
  // input  wire [15:0] rx_credits,      // the credits that we advertise; changes only in reset
  // input  wire        frame_received,  // strobe: an SOF arrived
  // input  wire        frame_dropped,   // strobe: a frame was thrown away, which earns an R_RDY

  // For BB_SC credit recovery, add all of these and frame_received.
  // input  wire [3:0]  bb_sc_n,         // a checkpoint follows every 2^N words; 0 is off
  // output wire        bb_scs_due,      // a BB_SCs must go before the next frame
  // input  wire        bb_scs_sent,     // strobe
  // output wire        bb_scr_due,      // a BB_SCr must go before the next R_RDY
  // input  wire        bb_scr_sent,     // strobe
  // input  wire        bb_scs_received, // strobe
  // input  wire        bb_scr_received, // strobe

  input  wire        buffer_freed,    // strobe: a frame left its buffer, which earns an R_RDY
  output wire        rrdy_due,        // an R_RDY is owed
  input  wire        rrdy_sent        // strobe: it went out
);
  reg [15:0] credit, owed;

  wire returned = rrdy_received && (credit != tx_credits || frame_sent);

  always @(posedge clock) begin
    credit <= reset ? tx_credits : credit + {15'd0, returned} - {15'd0, frame_sent};
    owed   <= reset ? 16'd0 : owed + {15'd0, buffer_freed} - {15'd0, rrdy_sent};
  end

  assign frame_allowed = credit != 0;
  assign rrdy_due      = owed != 0;
endmodule
