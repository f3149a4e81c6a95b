// The bus crossing stops waiting for an answer.
(* hierconn *) wire \bridge.u_crossing.deadline_passed ;
assign runs_out = \bridge.u_crossing.deadline_passed ;
