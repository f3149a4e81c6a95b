//! A far end that behaves as other makers' equipment does. It shares no logic or constants with the gateware.

pub mod frames;
mod link;

use std::collections::VecDeque;

use crate::Word;
use frames::*;
use link::Event;
pub use link::{Link, Manner};

/// The address that the scripted switch assigns, and those of the point-to-point adapter and its peer.
pub const ASSIGNED: u32 = 0xED_0100;
pub const ADAPTER: u32 = 0x00_00EF;
pub const ADAPTERS_PEER: u32 = 0x00_00E8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    FPort,
    EPort,
    /// It never resets the link, and goes from the accept straight to SCR and PLOGI.
    Adapter,
    PointToPoint,
}

/// When a switch resets the link, besides an E port's reset after its request is accepted.
#[derive(Clone, Copy, PartialEq)]
pub enum Resets {
    Never,
    BeforeAccept,
    AfterAccept,
}

#[derive(Clone)]
pub struct Habits {
    pub offer: Offer,
    /// Reason and explanation for each request in turn, until there are none left.
    pub rejects: VecDeque<u32>,
    pub rejects_bb_sc: bool,
    /// Requests that it answers only with an R_RDY.
    pub misses: u32,
    /// An E port asks at once, or else only after it has missed or rejected the port's ELP.
    pub asks_at_once: bool,
    pub asks_after_failure: bool,
    pub name: u32,
    pub revision: u32,
    pub flow_control: u32,
    pub sof: u32,
    pub resets: Resets,
    pub counts_login_rrdy: bool,
    /// What it offers in a PLOGI, or in the accept of one. Older adapters offer none.
    pub plogi_bb_sc_n: u32,
    /// Point to point, it leaves the PLOGI to the port.
    pub awaits_plogi: bool,
    /// Words beyond the usual payload of an accept.
    pub padding: usize,
    /// Payloads to send in place of its own.
    pub recorded_request: Option<Vec<u32>>,
    pub recorded_accept: Option<Vec<u32>>,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            offer: Offer { credits: 5, bb_sc_n: 2 },
            rejects: VecDeque::new(),
            rejects_bb_sc: false,
            misses: 0,
            asks_at_once: false,
            asks_after_failure: false,
            name: 0x2001_0005,
            revision: 3,
            flow_control: 2,
            sof: SOF_I3,
            resets: Resets::Never,
            counts_login_rrdy: false,
            plogi_bb_sc_n: 2,
            awaits_plogi: false,
            padding: 0,
            recorded_request: None,
            recorded_accept: None,
        }
    }
}

pub struct Peer {
    pub role: Role,
    pub habits: Habits,
    pub link: Link,
    /// Every frame that the port sent.
    pub heard: Vec<Frame>,
    /// The OX_ID and offer of its open request.
    request: Option<(u32, Offer)>,
    /// The OX_ID of its open PLOGI to the port.
    plogi: Option<u32>,
    exchanges: u32,
    /// What the accept that it is about to send will agree.
    accepting: Option<(Offer, Offer)>,
    resets_when_quiet: bool,
}

impl Peer {
    pub fn new(role: Role, habits: Habits, manner: Manner) -> Self {
        let link = Link::new(manner);
        Self {
            role,
            habits,
            link,
            heard: Vec::new(),
            request: None,
            plogi: None,
            exchanges: 0x200,
            accepting: None,
            resets_when_quiet: false,
        }
    }

    pub fn step(&mut self, heard: Word) -> Word {
        let arrived = self.link.hear(heard);
        arrived.into_iter().for_each(|event| self.act(event));
        let (word, left) = self.link.speak();
        left.into_iter().for_each(|event| self.act(event));
        word
    }

    pub fn is_logged_in(&self) -> bool {
        self.link.terms.is_some()
    }

    /// Queues a link service request, and returns its OX_ID.
    pub fn ask(&mut self, sof: u32, to: u32, from: u32, payload: &[u32]) -> u32 {
        self.exchanges += 1;
        self.link.queue.push_back(Frame::request(sof, to, from, self.exchanges, payload));
        self.exchanges
    }

    pub fn reply_to(&self, ox_id: u32) -> Option<&Frame> {
        self.heard.iter().find(|frame| frame.is_reply() && frame.ox_id() == ox_id)
    }

    pub fn log_in(&mut self) -> u32 {
        let (sof, to, from, command) = match self.role {
            Role::EPort => (SOF_F, FABRIC_CONTROLLER, FABRIC_CONTROLLER, ELP),
            _ => (self.habits.sof, LOGIN_SERVER, 0, FLOGI),
        };
        let payload = self.habits.recorded_request.clone().unwrap_or_else(|| self.parameters(command));
        let ox_id = self.ask(sof, to, from, &payload);
        self.request = self.link.queue.back().map(|frame| (ox_id, frame.offer()));
        ox_id
    }

    fn parameters(&self, command: u32) -> Vec<u32> {
        let Habits { offer, revision, name, flow_control, .. } = self.habits;
        match self.role {
            Role::EPort => link_parameters(command, offer, revision, name, flow_control),
            Role::FPort => service_parameters(command, offer, 0x1000),
            _ => service_parameters(command, offer, 0),
        }
    }

    fn act(&mut self, event: Event) {
        match event {
            Event::Down => (self.request, self.accepting, self.resets_when_quiet) = (None, None, false),
            Event::Active => {
                let asks = self.habits.asks_at_once || matches!(self.role, Role::Adapter | Role::PointToPoint);
                if asks && !self.is_logged_in() {
                    self.log_in();
                }
            }
            Event::Sent(frame) => {
                if frame.accepts() && self.accepting.is_some() {
                    self.link.terms = self.accepting.take();
                    if frame.source() == ADAPTER {
                        self.link.undecided = false;
                        self.link.restart_checkpoints();
                    } else if self.role == Role::FPort {
                        self.link.reload(true);
                        self.resets_when_quiet = self.habits.resets == Resets::AfterAccept;
                    }
                }
                if self.link.queue.is_empty() && std::mem::take(&mut self.resets_when_quiet) {
                    self.link.reset();
                }
            }
            Event::Received(frame) => {
                if ![SOF_I3, SOF_N3].contains(&frame.sof) && !frame.is_acknowledgement() {
                    self.link.queue.push_back(frame.acknowledgement());
                }
                if frame.asks(if self.role == Role::EPort { ELP } else { FLOGI }) {
                    self.answer(&frame);
                } else if let Some((_, ours)) = self.request.take_if(|it| frame.is_reply() && frame.ox_id() == it.0) {
                    frame.accepts().then(|| self.accepted(&frame, ours));
                } else if self.role == Role::PointToPoint && frame.asks(PLOGI) {
                    self.accepting = self.after_plogi(&frame);
                    self.link.queue.push_back(frame.reply(&self.port_parameters(ACCEPT)));
                } else if self.plogi.take_if(|ox_id| frame.is_reply() && frame.ox_id() == *ox_id).is_some() {
                    if frame.accepts() {
                        (self.link.terms, self.link.undecided) = (self.after_plogi(&frame), false);
                        self.link.restart_checkpoints();
                    }
                } else if self.role == Role::FPort && frame.source() != ASSIGNED {
                    self.link.complaints.push(format!("a frame came from {:06X}", frame.source()));
                }
                self.heard.push(frame);
            }
        }
    }

    fn answer(&mut self, request: &Frame) {
        let loses_crossing =
            self.role == Role::EPort && self.request.is_some() && self.habits.name > request.payload()[6];
        let rejection = self.habits.rejects.pop_front();
        let rejection = rejection.or((self.habits.rejects_bb_sc && request.offer().bb_sc_n > 0).then_some(0x0300));
        if self.habits.misses > 0 {
            self.habits.misses -= 1;
            self.link.queue.pop_back_if(|frame| frame.is_acknowledgement());
        } else if let Some(rejection) = rejection.or(loses_crossing.then_some(0x0919)) {
            self.link.queue.push_back(request.reject(rejection));
        } else {
            let mut payload = self.habits.recorded_accept.clone().unwrap_or_else(|| self.parameters(ACCEPT));
            payload.resize(payload.len() + self.habits.padding, 0);
            let mut accept = request.reply(&payload);
            accept.words[0] |= if self.role == Role::FPort { ASSIGNED } else { 0 };
            self.accepting = (self.habits.flow_control == 2).then(|| (request.offer(), accept.offer()));
            self.link.queue.push_back(accept);
            if self.habits.resets == Resets::BeforeAccept {
                self.habits.resets = Resets::Never;
                self.link.reset();
            }
            return;
        }
        if std::mem::take(&mut self.habits.asks_after_failure) {
            self.log_in();
        }
    }

    fn accepted(&mut self, accept: &Frame, ours: Offer) {
        self.link.terms = Some((accept.offer(), ours));
        if self.role == Role::EPort {
            self.resets_when_quiet = true;
            return;
        }
        self.link.reload(self.habits.counts_login_rrdy);
        let plogi = self.port_parameters(PLOGI);
        if self.role == Role::Adapter {
            self.ask(SOF_I3, FABRIC_CONTROLLER, accept.destination(), &[0x6200_0000, 3]);
            self.ask(SOF_I3, NAME_SERVER, accept.destination(), &plogi);
        } else {
            // Recovery waits for the PLOGI and its accept.
            (self.link.terms, self.link.undecided) = (Some((accept.offer(), Offer { bb_sc_n: 0, ..ours })), true);
            self.link.restart_checkpoints();
            if !self.habits.awaits_plogi {
                self.plogi = Some(self.ask(SOF_I3, ADAPTERS_PEER, ADAPTER, &plogi));
            }
        }
    }

    fn port_parameters(&self, command: u32) -> Vec<u32> {
        service_parameters(command, Offer { bb_sc_n: self.habits.plogi_bb_sc_n, ..self.habits.offer }, 0x8000)
    }

    /// The terms, with BB_SC_N from the port's PLOGI or accept and from ours.
    fn after_plogi(&self, ports: &Frame) -> Option<(Offer, Offer)> {
        let (theirs, ours) = self.link.terms?;
        Some((Offer { bb_sc_n: ports.offer().bb_sc_n, ..theirs }, Offer { bb_sc_n: self.habits.plogi_bb_sc_n, ..ours }))
    }
}
