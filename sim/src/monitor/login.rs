//! The terms of a link, read from the login frames on the wire.

use super::framing::MAX_DATA_FIELD;

/// What one end states at login.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    credits: u32,
    bb_sc_n: u32,
    data_field: usize,
}

impl Offer {
    /// The offer in a frame's header and payload, if it is an ELP, a FLOGI or the accept of one.
    pub fn read(frame: &[u8]) -> Option<Self> {
        let (routing, kind, payload) = (*frame.first()?, *frame.get(8)?, frame.get(24..)?);
        let half = |at: usize| Some(u32::from(u16::from_be_bytes([*payload.get(at)?, *payload.get(at + 1)?])));
        match (kind, routing, *payload.first()?) {
            (0x22, 0x02, 0x10) | (0x22, 0x03, 0x02) => Some(Self {
                credits: half(84)? << 16 | half(86)?,
                bb_sc_n: half(6)? & 0xF,
                data_field: half(58)? as usize,
            }),
            (0x01, 0x22, 0x04) | (0x01, 0x23, 0x02) => {
                Some(Self { credits: half(6)?, bb_sc_n: half(10)? >> 12, data_field: half(10)? as usize & 0xFFF })
            }
            _ => None,
        }
    }
}

/// The credits that a frame's header and payload advertise, if it is a login frame.
pub(crate) fn advertised_credits(frame: &[u8]) -> Option<u32> {
    Offer::read(frame).map(|offer| offer.credits)
}

/// What a port is held to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub tx_credits: u32,
    pub rx_credits: u32,
    pub bb_sc_n: u32,
    /// The largest that the peer takes.
    pub data_field: usize,
}

impl Terms {
    pub const BEFORE_LOGIN: Self = Self { tx_credits: 1, rx_credits: 1, bb_sc_n: 0, data_field: MAX_DATA_FIELD };

    pub fn agreed(ours: Offer, theirs: Offer) -> Self {
        let both_recover = ours.bb_sc_n > 0 && theirs.bb_sc_n > 0;
        Self {
            tx_credits: theirs.credits,
            rx_credits: ours.credits,
            bb_sc_n: if both_recover { ours.bb_sc_n.max(theirs.bb_sc_n) } else { 0 },
            data_field: theirs.data_field.min(MAX_DATA_FIELD),
        }
    }

    /// Frames or R_RDYs between checkpoints, if recovery is on.
    pub fn period(&self) -> Option<u32> {
        (self.bb_sc_n > 0).then(|| 1 << self.bb_sc_n)
    }
}
