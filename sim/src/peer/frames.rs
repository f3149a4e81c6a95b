//! Frames as the scripted peer sees them. Words are big-endian, and spelt out here from the published layouts.

pub const SOF_I3: u32 = 0xBCB5_5656;
pub const SOF_N3: u32 = 0xBCB5_3636;
pub const SOF_I2: u32 = 0xBCB5_5555;
pub const SOF_N2: u32 = 0xBCB5_3535;
pub const SOF_F: u32 = 0xBCB5_5858;
pub const EOF_N: u32 = 0xBC95_D5D5;
pub const EOF_T: u32 = 0xBC95_7575;

pub const LOGIN_SERVER: u32 = 0xFF_FFFE;
pub const FABRIC_CONTROLLER: u32 = 0xFF_FFFD;
pub const NAME_SERVER: u32 = 0xFF_FFFC;

pub const REJECT: u32 = 0x01;
pub const ACCEPT: u32 = 0x02;
pub const PLOGI: u32 = 0x03;
pub const FLOGI: u32 = 0x04;
/// ELP between switches, and ECHO elsewhere.
pub const ELP: u32 = 0x10;
pub const ECHO: u32 = 0x10;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub sof: u32,
    /// Header and payload.
    pub words: Vec<u32>,
    pub eof: u32,
}

/// What a login frame states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offer {
    pub credits: u32,
    pub bb_sc_n: u32,
}

impl Frame {
    /// A link service request: an ELS, or with `SOF_F` one between switches.
    pub fn request(sof: u32, to: u32, from: u32, ox_id: u32, payload: &[u32]) -> Self {
        let (routing, kind) = if sof == SOF_F { (0x02, 0x22) } else { (0x22, 0x01) };
        let header = [routing << 24 | to, from, kind << 24 | 0x29_0000, 0x5A00_0000, ox_id << 16 | 0xFFFF, 0];
        Self { sof, words: [&header, payload].concat(), eof: if sof == SOF_I3 { EOF_T } else { EOF_N } }
    }

    pub fn reply(&self, payload: &[u32]) -> Self {
        let first = (self.routing() + 1) << 24 | self.source();
        let header = [first, self.destination(), self.words[2] & 0xFF00_0000 | 0x98_0000, 0x6B00_0000, self.ids(), 0];
        Self { words: [&header, payload].concat(), ..*self }
    }

    pub fn reject(&self, reason_and_explanation: u32) -> Self {
        self.reply(&[REJECT << 24, reason_and_explanation << 8])
    }

    pub fn acknowledgement(&self) -> Self {
        let control = (self.words[2] & 0xFF_FFFF) ^ 0xC0_0000;
        let words = vec![0xC0 << 24 | self.source(), self.destination(), control, self.words[3], self.ids(), 1];
        Self { sof: if self.sof == SOF_F { SOF_F } else { SOF_N2 }, words, eof: EOF_T }
    }

    /// A frame that a node's sink takes for the next of a generator's.
    pub fn data(serial: u32, payload_words: u32) -> Self {
        let ids = (payload_words + 9) << 16 | serial & 0x7FFF;
        let header = [0x0002_0100, 0, 0x38FF, 0, ids];
        let pattern = (0..=payload_words).map(|at| serial.wrapping_add(at.wrapping_mul(0x9E37_79B9)));
        Self { sof: SOF_I3, words: header.into_iter().chain(pattern).map(u32::swap_bytes).collect(), eof: EOF_T }
    }

    fn ids(&self) -> u32 {
        if self.words[4] & 0xFFFF == 0xFFFF { self.words[4] & 0xFFFF_0000 | 0x7001 } else { self.words[4] }
    }

    pub fn routing(&self) -> u32 {
        self.words[0] >> 24
    }

    pub fn destination(&self) -> u32 {
        self.words[0] & 0xFF_FFFF
    }

    pub fn source(&self) -> u32 {
        self.words[1] & 0xFF_FFFF
    }

    pub fn ox_id(&self) -> u32 {
        self.words[4] >> 16
    }

    pub fn payload(&self) -> &[u32] {
        &self.words[6..]
    }

    fn command(&self) -> Option<u32> {
        self.payload().first().map(|word| word >> 24)
    }

    pub fn asks(&self, command: u32) -> bool {
        matches!(self.routing(), 0x02 | 0x22) && self.command() == Some(command)
    }

    pub fn is_reply(&self) -> bool {
        matches!(self.routing(), 0x03 | 0x23)
    }

    pub fn accepts(&self) -> bool {
        self.is_reply() && self.command() == Some(ACCEPT)
    }

    /// The reason and explanation, if it is a reject.
    pub fn rejection(&self) -> Option<u32> {
        (self.is_reply() && self.command() == Some(REJECT)).then(|| self.payload()[1] >> 8 & 0xFFFF)
    }

    pub fn is_acknowledgement(&self) -> bool {
        self.routing() == 0xC0
    }

    pub fn offer(&self) -> Offer {
        let payload = self.payload();
        if self.sof == SOF_F {
            Offer { credits: payload[21], bb_sc_n: if payload[1] >> 24 >= 3 { payload[1] & 0xF } else { 0 } }
        } else {
            Offer { credits: payload[1] & 0xFFFF, bb_sc_n: payload[2] >> 12 & 0xF }
        }
    }

    /// As it goes on the line, CRC included.
    pub fn on_the_line(&self) -> Vec<u32> {
        let bytes: Vec<u8> = self.words.iter().flat_map(|word| word.to_be_bytes()).collect();
        [&[self.sof], &self.words[..], &[crc32fast::hash(&bytes).swap_bytes(), self.eof]].concat()
    }
}

pub fn service_parameters(command: u32, offer: Offer, features: u32) -> Vec<u32> {
    let common =
        [command << 24, 0x2020_0000 | offer.credits, features << 16 | offer.bb_sc_n << 12 | 2112, 10_000, 2000];
    let names = [0x1000_0000, 0xC900_0001, 0x2000_0000, 0xC900_0001];
    [&common[..], &names, &[0; 8], &[0x8800_0000, 2112, 0, 0], &[0; 8]].concat()
}

pub fn link_parameters(command: u32, offer: Offer, revision: u32, name: u32, flow_control: u32) -> Vec<u32> {
    let start = [command << 24, revision << 24 | offer.bb_sc_n, 10_000, 2000, name, 1, name, 2];
    let classes = [0x8000_0000, 2112, 0x0001_0001, 0x0001_0000, 0, 0x8800_0840, 0x8800_0840, 0, 0, 0, 0, 0];
    [&start[..], &classes, &[flow_control << 16 | 20, offer.credits, 2112, 10_000, 2000, 0]].concat()
}
