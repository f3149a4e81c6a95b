//! Someone else's device at the far end of a virtual Versa's fibre: the scripted peer, behind a line code.

use bbcredit_hdl::Width;

use super::optics::Strand;
use super::{FarEnd, Loop};
use crate::line::{LineCoder, NO_EDGE};
use crate::peer::frames::{ACCEPT, ECHO, Offer, SOF_I3, service_parameters};
use crate::peer::{ASSIGNED, Habits, Manner, Peer, Role};
use crate::{SimError, Word};

const OFFER: Offer = Offer { credits: 8, bb_sc_n: 3 };
/// It keeps each frame for 2 us.
const HOLD_CYCLES: u64 = 106;
const SLOW_PPM: u32 = 100;
/// It discards what it cannot queue.
const QUEUE_FRAMES: usize = 256;
/// A switch's port name and its own, from a range that no maker has.
const SWITCH_NAMES: [u32; 4] = [0x2001_0200, 0x0000_0001, 0x1000_0200, 0x0000_0001];

pub(super) struct Device {
    strand: Strand,
    coder: LineCoder,
    peer: Peer,
    sent: Word,
}

impl Device {
    pub fn new(fibre: Loop) -> Result<Self, SimError> {
        let manner = Manner {
            holds_for: HOLD_CYCLES,
            repairs: fibre.far_end != FarEnd::BrokenSwitch,
            sends_checkpoints: fibre.far_end != FarEnd::SilentSwitch,
            ..Manner::default()
        };
        let habits = Habits { offer: OFFER, plogi_bb_sc_n: OFFER.bb_sc_n, ..Habits::default() };
        let peer = if fibre.far_end == FarEnd::Adapter {
            Peer::new(Role::PointToPoint, habits, manner)
        } else {
            let mut accept = service_parameters(ACCEPT, OFFER, 0x1000);
            accept[5..9].copy_from_slice(&SWITCH_NAMES);
            Peer::new(Role::FPort, Habits { recorded_accept: Some(accept), ..habits }, manner)
        };
        let coder = LineCoder::new(Width::Bits32, false, SLOW_PPM, 1)?;
        Ok(Self { strand: Strand::new(Loop { swapped: false, ..fibre }, 2), coder, peer, sent: Word::IDLE })
    }

    /// Takes the board's next slot, and gives its own.
    pub fn step(&mut self, slot: u64) -> u64 {
        let Some((heard, slot)) = self.coder.step(self.strand.carry(slot), self.sent) else { return NO_EDGE };
        if !heard.has_signal() {
            self.peer.link.lose_light();
        }
        self.sent = self.peer.step(heard);
        let Peer { heard, link, role, .. } = &mut self.peer;
        while let Some(frame) = heard.pop() {
            link.complaints.clear();
            if link.queue.len() >= QUEUE_FRAMES || link.terms.is_none() {
                continue;
            }
            if frame.sof == SOF_I3 && frame.asks(ECHO) {
                link.queue.push_back(frame.reply(&[&[ACCEPT << 24], &frame.payload()[1..]].concat()));
            } else if *role == Role::FPort && [frame.source(), frame.destination()] == [ASSIGNED; 2] {
                link.queue.push_back(frame);
            }
        }
        slot
    }
}
