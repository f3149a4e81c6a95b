//! What keeps a link to other equipment up and quiet when no user is there to answer it.

mod request;
mod responder;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};
use crate::service::OwnParameters;
use responder::Responder;

/// The responder, with its replies put between the node's own frames; or wires, where it is not built.
///
/// Latency: none. Reset forgets a reply.
#[derive(LogicBlock, Default)]
pub(super) struct Services {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub enabled: Signal<In, Bit>,
    pub link_up: Signal<In, Bit>,
    pub ours: OwnParameters,
    pub received: StreamIn,
    pub to_sink: StreamOut,
    pub own_frames: StreamIn,
    pub to_port: StreamOut,
    responder: Vec<Responder>,
    replying: DFF<Bit>,
    in_frame: DFF<Bit>,
}

impl Services {
    pub fn new(responds: bool, width: Width) -> Self {
        Self {
            received: width.into(),
            to_sink: width.into(),
            own_frames: width.into(),
            to_port: width.into(),
            responder: responds.then(|| Responder::new(width)).into_iter().collect(),
            ..Self::default()
        }
    }
}

impl Logic for Services {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, replying, in_frame);
        Payload::join(&mut self.received, &mut self.to_sink);
        self.to_sink.tvalid.next = self.received.tvalid.val();
        self.received.tready.next = self.to_sink.tready.val();
        Payload::join(&mut self.own_frames, &mut self.to_port);
        self.to_port.tvalid.next = self.own_frames.tvalid.val();
        self.own_frames.tready.next = self.to_port.tready.val() & !self.replying.q.val();
        for i in 0..self.responder.len() {
            self.responder[i].clock.next = self.clock.val();
            self.responder[i].reset.next = self.reset.val();
            self.responder[i].enabled.next = self.enabled.val();
            self.responder[i].link_up.next = self.link_up.val();
            OwnParameters::link(&mut self.ours, &mut self.responder[i].ours);
            StreamIn::link(&mut self.received, &mut self.responder[i].received);
            StreamOut::link(&mut self.to_sink, &mut self.responder[i].to_sink);
            self.responder[i].replies.tready.next = false;
            if self.replying.q.val() {
                StreamOut::link(&mut self.to_port, &mut self.responder[i].replies);
            }
            // A frame that has been offered is never withdrawn.
            if self.to_port.tvalid.val() {
                self.in_frame.d.next = !(self.to_port.tready.val() & self.to_port.tlast.val());
                if self.to_port.tready.val() & self.to_port.tlast.val() {
                    self.replying.d.next = self.responder[i].replies.tvalid.val() & !self.replying.q.val();
                }
            } else if !self.in_frame.q.val() {
                self.replying.d.next = self.responder[i].replies.tvalid.val();
            }
        }
        if self.reset.val() {
            self.replying.d.next = false;
            self.in_frame.d.next = false;
        }
    }
}
