//! The terms of a link, read from the login frames on the wire.

use super::framing::MAX_DATA_FIELD;

/// What one end states at login.
#[derive(Clone, Copy, Debug)]
struct Offer {
    credits: u32,
    bb_sc_n: u32,
    data_field: usize,
    /// It has credits, and returns them with R_RDY.
    usable: bool,
    of_fabric: bool,
}

fn agreed_bb_sc_n(ours: u32, theirs: u32) -> u32 {
    if ours > 0 && theirs > 0 { ours.max(theirs) } else { 0 }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Request(Offer),
    Plogi(Offer),
    Accept(Offer),
    Reject,
}

/// An ELP, a FLOGI, a PLOGI, or what may be a reply to one.
#[derive(Clone, Copy, Debug)]
struct LoginFrame {
    kind: Kind,
    between_switches: bool,
    /// It goes to or comes from a well-known address.
    well_known: bool,
    ox_id: u32,
}

impl LoginFrame {
    /// `frame` is a header, a payload and a CRC.
    fn read(frame: &[u8]) -> Option<Self> {
        let half = |at: usize| Some(u32::from(u16::from_be_bytes([*frame.get(at)?, *frame.get(at + 1)?])));
        let field = |at: usize| half(24 + at);
        let (routing, between_switches, command) = (*frame.first()?, *frame.get(8)? == 0x22, *frame.get(24)?);
        let offer = || {
            let (credits, bb_sc_n, size, uses_rrdy) = if !between_switches {
                (field(6)?, field(10)? >> 12, field(10)?, true)
            } else if field(80)? == 2 {
                let has_bb_sc = field(4)? >> 8 >= 3;
                let size = field(if field(56)? >> 15 == 1 { 58 } else { 38 })?;
                (field(84)? << 16 | field(86)?, if has_bb_sc { field(6)? & 0xF } else { 0 }, size, true)
            } else {
                (0, 0, 0, false)
            };
            let (credits, data_field) = (credits.min(0xFFFF), size as usize & 0xFFC);
            let of_fabric = !between_switches && field(8)? & 0x1000 != 0;
            Some(Offer { credits, bb_sc_n, data_field, usable: uses_rrdy && credits > 0, of_fabric })
        };
        let (kind, address) = match (frame[8], routing, command) {
            (0x22, 0x02, 0x10) | (0x01, 0x22, 0x04) => (Kind::Request(offer()?), 1),
            (0x01, 0x22, 0x03) => (Kind::Plogi(offer()?), 1),
            (0x22, 0x03, 0x02) | (0x01, 0x23, 0x02) => (Kind::Accept(offer()?), 5),
            (0x22, 0x03, 0x01) | (0x01, 0x23, 0x01) => (Kind::Reject, 5),
            _ => return None,
        };
        let well_known = half(address)? == 0xFFFF && frame[address + 2] >= 0xFC;
        Some(Self { kind, between_switches, well_known, ox_id: half(16)? })
    }
}

/// Whether a port may keep this frame for itself: it is a link service frame or an acknowledgement.
pub(super) fn may_be_login(frame: &[u8]) -> bool {
    matches!((frame[0], frame[8]), (0x22 | 0x23, 0x01) | (0x02 | 0x03, 0x22) | (0xC0, _))
}

/// What a frame is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// An ELP or a FLOGI.
    Request,
    /// Any other frame of a login.
    Login,
    Traffic,
}

impl Purpose {
    pub(super) fn of(frame: &[u8]) -> Self {
        match LoginFrame::read(frame).map(|frame| frame.kind) {
            Some(Kind::Request(_)) => Self::Request,
            None if frame[0] != 0xC0 => Self::Traffic,
            _ => Self::Login,
        }
    }
}

/// The credits that a frame's header and payload advertise, if it is a login frame.
pub(crate) fn advertised_credits(frame: &[u8]) -> Option<u32> {
    match LoginFrame::read(frame)?.kind {
        Kind::Request(offer) | Kind::Accept(offer) => Some(offer.credits),
        Kind::Plogi(_) | Kind::Reject => None,
    }
}

/// What a port is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LoginTerms {
    pub tx_credits: u32,
    pub rx_credits: u32,
    pub bb_sc_n: u32,
    /// The largest that the peer takes, and the largest that the port does.
    pub tx_data_field: usize,
    pub rx_data_field: usize,
}

impl Default for LoginTerms {
    /// Those before login.
    fn default() -> Self {
        Self { tx_credits: 1, rx_credits: 1, bb_sc_n: 0, tx_data_field: MAX_DATA_FIELD, rx_data_field: MAX_DATA_FIELD }
    }
}

impl LoginTerms {
    fn agreed(ours: Offer, theirs: Offer) -> Self {
        Self {
            tx_credits: theirs.credits,
            rx_credits: ours.credits,
            bb_sc_n: agreed_bb_sc_n(ours.bb_sc_n, theirs.bb_sc_n),
            tx_data_field: theirs.data_field.min(MAX_DATA_FIELD),
            rx_data_field: ours.data_field.min(MAX_DATA_FIELD),
        }
    }

    /// Frames or R_RDYs between checkpoints, if recovery is on.
    pub fn period(&self) -> Option<u32> {
        (self.bb_sc_n > 0).then(|| 1 << self.bb_sc_n)
    }
}

/// The login of one link.
#[derive(Default)]
pub(super) struct Login {
    /// What the next link reset brings into force.
    pub agreed: Option<LoginTerms>,
    /// A login frame came too near the end of the active state to tell whether the port took it.
    pub in_doubt: bool,
    is_e_port: bool,
    /// The port's own request and its OX_ID, and how many it has sent that have no reply.
    asked: Option<(Offer, u32)>,
    unanswered: u32,
    /// The peer's requests that the port has yet to answer, by OX_ID.
    requests: Vec<(Offer, u32)>,
    /// When a received frame last changed `agreed`.
    changed_at: Option<u64>,
    on_fabric: bool,
    /// The BB_SC_N and OX_ID of the open PLOGI that the port received, and of that which it sent.
    plogis: [Option<(u32, u32)>; 2],
}

impl Login {
    /// Takes a sound frame that the port sent. Says whether it is an accept that completes the login on the live link.
    pub fn sent(&mut self, frame: &[u8]) -> bool {
        let Some(frame) = LoginFrame::read(frame) else { return false };
        match frame.kind {
            Kind::Request(offer) if self.agreed.is_none() || self.in_doubt => {
                (self.asked, self.is_e_port) = (Some((offer, frame.ox_id)), frame.between_switches);
                self.unanswered += 1;
            }
            Kind::Accept(ours) if frame.between_switches == self.is_e_port => {
                let Some(&(theirs, _)) = self.requests.iter().find(|request| request.1 == frame.ox_id) else {
                    return false;
                };
                self.requests.clear();
                (self.agreed, self.in_doubt, self.changed_at) = (Some(LoginTerms::agreed(ours, theirs)), false, None);
                return !self.is_e_port;
            }
            Kind::Reject if frame.between_switches == self.is_e_port => self.requests.clear(),
            _ => {}
        }
        false
    }

    /// Takes a sound frame that reached the port. `sure` is whether the port surely took it.
    pub fn received(&mut self, frame: &[u8], logged_in: bool, sure: bool, now: u64) {
        const MOST_REQUESTS: usize = 4;
        let Some(frame) = LoginFrame::read(frame).filter(|frame| frame.well_known || !logged_in) else { return };
        let reply_to = self.asked.filter(|&(_, ox_id)| {
            // Ports number their requests in the top bits, and pass over a reply to that of an earlier link.
            self.unanswered > 0 && (frame.ox_id == ox_id || (!logged_in && frame.ox_id & 0xFFF != ox_id & 0xFFF))
        });
        let agreed = match (frame.kind, reply_to) {
            // An E port's ELP may be yet to go when the peer's arrives.
            (Kind::Request(theirs), _) if frame.between_switches == self.is_e_port || !logged_in => {
                self.requests.truncate(MOST_REQUESTS);
                self.requests.push((theirs, frame.ox_id));
                if !logged_in || (theirs.usable && !self.is_e_port) {
                    return;
                }
                None
            }
            (Kind::Accept(theirs), Some((ours, _))) if frame.between_switches == self.is_e_port => {
                self.unanswered -= 1;
                self.on_fabric = theirs.of_fabric;
                if !theirs.usable {
                    return;
                }
                Some(LoginTerms::agreed(ours, theirs))
            }
            (Kind::Reject, Some(_)) => return self.unanswered -= 1,
            _ => return,
        };
        // Where both ends accept, the second accept changes nothing, whether the port took it or not.
        if agreed.is_none() || agreed != self.agreed || self.in_doubt {
            (self.agreed, self.in_doubt, self.changed_at) = (agreed, !sure, Some(now));
        }
    }

    /// Takes a sound frame of either direction. Off a fabric, a PLOGI and its accept settle BB_SC_N.
    pub fn overhear(&mut self, frame: &[u8], sent: bool) {
        let recovers = self.asked.is_some_and(|(ours, _)| ours.bb_sc_n > 0) && !self.is_e_port && !self.on_fabric;
        let Some((frame, agreed)) = LoginFrame::read(frame).zip(self.agreed.as_mut()).filter(|_| recovers) else {
            return;
        };
        let mut answered = || self.plogis[usize::from(!sent)].take_if(|plogi| plogi.1 == frame.ox_id);
        match frame.kind {
            Kind::Plogi(offer) => self.plogis[usize::from(sent)] = Some((offer.bb_sc_n, frame.ox_id)),
            Kind::Accept(offer) => {
                agreed.bb_sc_n = answered().map_or(agreed.bb_sc_n, |(asked, _)| agreed_bb_sc_n(asked, offer.bb_sc_n));
            }
            Kind::Reject => _ = answered(),
            Kind::Request(_) => {}
        }
    }

    /// The link has left the active state. Only a port that is logged in has any reason of its own to reset it, so
    /// its LR shows that it took the accept.
    pub fn interrupted(&mut self, by_own_reset: bool, now: u64, latency: u64) {
        /// The port ends the frame that it is sending before its primitive sequence shows.
        const LONGEST_FRAME: u64 = 537;
        let recent = self.changed_at.take().is_some_and(|then| now <= then + LONGEST_FRAME + latency);
        self.in_doubt |= recent && !(by_own_reset && self.agreed.is_some());
    }
}
