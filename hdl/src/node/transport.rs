use crate::prelude::*;

use crate::Width;
use crate::end_to_end::EndToEnd;
use crate::interfaces::{BusTarget, Payload, StreamIn, StreamOut};

/// What lies between a node's port and its user: end-to-end credit if it is built, and otherwise wires.
#[derive(LogicBlock, Default)]
pub(super) struct Transport {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub clear: Signal<In, Bit>,
    /// Answers in step with the node's own registers, and with zero for theirs.
    pub bus: BusTarget,
    pub traffic_class_2: Signal<Out, Bit>,
    pub from_user: StreamIn,
    pub to_port: StreamOut,
    pub from_port: StreamIn,
    pub to_user: StreamOut,
    end_to_end: Vec<EndToEnd>,
}

impl Transport {
    pub fn new(end_to_end: bool, width: Width) -> Self {
        Self {
            from_user: width.into(),
            to_port: width.into(),
            from_port: width.into(),
            to_user: width.into(),
            end_to_end: end_to_end.then(|| EndToEnd::new(width)).into_iter().collect(),
            ..Self::default()
        }
    }
}

impl Logic for Transport {
    #[hdl_gen]
    fn update(&mut self) {
        Payload::join(&mut self.from_user, &mut self.to_port);
        self.to_port.tvalid.next = self.from_user.tvalid.val();
        self.from_user.tready.next = self.to_port.tready.val();
        Payload::join(&mut self.from_port, &mut self.to_user);
        self.to_user.tvalid.next = self.from_port.tvalid.val();
        self.from_port.tready.next = self.to_user.tready.val();
        self.bus.read_data.next = 0.into();
        self.bus.done.next = false;
        self.traffic_class_2.next = false;
        for i in 0..self.end_to_end.len() {
            self.end_to_end[i].clock.next = self.clock.val();
            self.end_to_end[i].reset.next = self.reset.val();
            self.end_to_end[i].warm.next = false;
            self.end_to_end[i].tick.next = self.tick.val();
            self.end_to_end[i].clear.next = self.clear.val();
            self.traffic_class_2.next = self.end_to_end[i].traffic_class_2.val();
            BusTarget::link(&mut self.bus, &mut self.end_to_end[i].bus);
            StreamIn::link(&mut self.from_user, &mut self.end_to_end[i].from_user);
            StreamOut::link(&mut self.to_port, &mut self.end_to_end[i].to_port);
            StreamIn::link(&mut self.from_port, &mut self.end_to_end[i].from_port);
            StreamOut::link(&mut self.to_user, &mut self.end_to_end[i].to_user);
        }
    }
}
