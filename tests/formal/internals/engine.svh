// Ties the engine's long-lived registers to the contract's counters. Pipeline registers need no
// line here, since the induction step sees them fill. A wrong line can only make a proof fail.

// Yosys joins each of these to the net of that name when it flattens the design.
(* hierconn *) wire [14:0] \dut.period_mask ;
(* hierconn *) wire [15:0] \dut.u_tx.limit ;
(* hierconn *) wire [14:0] \dut.u_tx.u_outstanding.due , \dut.u_rx.u_room.due ;
(* hierconn *) wire [16:0] \dut.u_tx.u_outstanding.total , \dut.u_rx.u_room.total ;
(* hierconn *) wire [16:0] \dut.u_tx.u_frames.count , \dut.u_rx.u_rrdys.count , \dut.u_rx.earned ;

`INVARIANT(settings_are_held, \dut.period_mask == mask && \dut.u_tx.limit == credits)
`INVARIANT(tx_level, tx_abused || \dut.u_tx.u_outstanding.total == outstanding_2)
`INVARIANT(tx_arrivals, tx_abused || rrdys_seen == (-\dut.u_tx.u_outstanding.due & mask))
`INVARIANT(tx_period, tx_abused || frame_phase == (\dut.u_tx.u_frames.count [14:0] & mask))
`INVARIANT(rx_level, rx_abused || \dut.u_rx.u_room.total == room_2)
`INVARIANT(rx_arrivals, rx_abused || frames_seen == (-\dut.u_rx.u_room.due & mask))
`INVARIANT(rx_period, rx_abused || rrdy_phase == (\dut.u_rx.u_rrdys.count [14:0] & mask))
`INVARIANT(rx_earned, rx_abused || \dut.u_rx.earned == \dut.u_rx.u_rrdys.count + ripe[16:0])
