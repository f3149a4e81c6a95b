reg [17:0] duty_unanswered = 18'd0;
wire [17:0] duty_answers = {17'd0, buffer_freed} + {17'd0, frame_dropped};
always @(posedge clock) begin
  duty_unanswered <= reset ? 18'd0 : duty_unanswered + {17'd0, frame_received} - duty_answers;
  if (!reset) begin
    if ({2'd0, frame_received} + {2'd0, rrdy_received} + {2'd0, bb_scs_received} + {2'd0, bb_scr_received} > 3'd1)
      $error("%m: at most one *_received may be high in a cycle");
    if (duty_answers > duty_unanswered) $error("%m: buffer_freed or frame_dropped answers no earlier frame_received");
    if (frame_sent && !frame_allowed) $error("%m: frame_sent without frame_allowed");
    if (rrdy_sent && !rrdy_due) $error("%m: rrdy_sent without rrdy_due");
    if (bb_scs_sent && !bb_scs_due) $error("%m: bb_scs_sent without bb_scs_due");
    if (bb_scr_sent && !bb_scr_due) $error("%m: bb_scr_sent without bb_scr_due");
  end
end
