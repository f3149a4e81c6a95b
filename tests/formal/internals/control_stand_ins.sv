// In the control proofs, these replace the blocks of the same names. A login frame is one token:
// its kind in bits 8:6, the generation in its OX_ID in bits 5:2, and its credits in bits 1:0.
`define REQUEST 3'd0
`define ACCEPT 3'd1
`define REJECT 3'd2
`define ACK_OF_REQUEST 3'd3
`define ACK_OF_REPLY 3'd4

// Any timer may run out at any time.
module port_timer (input clock, tick, run, input [23:0] limit, output [24:0] elapsed, output reached, expired);
  reg over = 0;
  wire now = $anyseq;
  always @($global_clock) over <= run && (over || now);
  assign {elapsed, reached, expired} = {25'd0, over, over};
endmodule

module port_sender (
  input clock, reset, start, input [8:0] template, input [15:0] ours_credits, input [3:0] ours_bb_sc_n,
  input [11:0] ours_data_field_size, input [63:0] ours_port_name, ours_node_name, input [31:0] echo_request_sequence,
  input [15:0] echo_request_ox_id, input echo_request_is_class_2, input [31:0] echo_reply_sequence,
  input [15:0] echo_reply_rx_id, input [3:0] generation, input asking, output busy, leading, output [31:0] data, output last
);
  reg [3:0] stage = 0;
  reg [2:0] kind = 0;
  always @($global_clock) begin
    stage <= reset ? 0 : {stage, start};
    if (start)
      case (template)
        0, 240, 280: kind <= `REQUEST;
        40, 320, 360: kind <= `ACCEPT;
        80, 120: kind <= `REJECT;
        160, 400: kind <= `ACK_OF_REQUEST;
        default: kind <= `ACK_OF_REPLY;
      endcase
  end
  assign {busy, leading, last} = {stage != 0, stage[0], stage[3]};
  assign data = {kind, asking ? generation : echo_request_ox_id[3:0], ours_credits[1:0]};
endmodule

module port_parser (
  input clock, is_e_port, input [63:0] node_name, input [31:0] frame_data, input frame_first, frame_last, frame_good,
  input keep_terms, keep_request, keep_reply, output [31:0] word, at, echo_request_sequence,
  output reg [15:0] echo_request_ox_id = 0, output echo_request_is_class_2, output [31:0] echo_reply_sequence,
  output [15:0] echo_reply_rx_id, output outranked, other_flow_control, from_fabric, output [23:0] destination,
  output [15:0] reason, output reg [15:0] credits = 0, output [3:0] bb_sc_n, output [11:0] data_field_size
);
  always @($global_clock) begin
    if (frame_first && !keep_request) echo_request_ox_id <= frame_data[5:2];
    if (frame_first && !keep_terms) credits <= frame_data[1:0];
  end
  assign {word, outranked, data_field_size} = {frame_data, node_name[0], 12'd2112};
endmodule

module port_classifier (
  input clock, awaited_is_e_port, awaited_logs_in, awaited_logged_in, awaited_reply, awaited_acknowledgement,
  input [3:0] awaited_generation, input awaited_answering, input [31:0] word, at, input ends_well, may_be_short,
  output withheld, found_request, found_accept, found_reject, found_request_acknowledged, found_answer_acknowledged, found_plogi
);
  wire [2:0] kind = word[8:6];
  wire is_login = ends_well && !word[14], current = is_login && awaited_reply && word[5:2] == awaited_generation;
  reg [9:0] found = 0;
  always @($global_clock)
    found <= {found, is_login && kind == `REQUEST && !awaited_answering, current && kind == `ACCEPT,
              current && kind == `REJECT, current && kind == `ACK_OF_REQUEST, is_login && kind == `ACK_OF_REPLY};
  assign withheld = !word[14] || !awaited_logged_in;
  assign {found_request, found_accept, found_reject, found_request_acknowledged, found_answer_acknowledged} = found[9:5];
endmodule
