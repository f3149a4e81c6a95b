//! A word on the line, and what it means.

use std::fmt;

const CONTROL: u64 = 1 << 32;
const ERROR: u64 = 1 << 33;
const SYNC: u64 = 1 << 34;
const SIGNAL: u64 = 1 << 35;
/// A control word of XGMII, and not of Fibre Channel.
const ETHERNET: u64 = 1 << 36;
const SOUND: u64 = SYNC | SIGNAL;

/// Four characters, the first in bits 7:0, with the receiver's flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word(u64);

/// What a word means to the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Data,
    Fill,
    Sof,
    /// `good` is false for EOFa and EOFni.
    Eof {
        good: bool,
    },
    Rrdy,
    /// Of this lane.
    VcRdy(u8),
    BbScs,
    BbScr,
    /// LR or LRR.
    Reset,
    /// NOS or OLS, which end a login.
    Offline,
    /// An unknown ordered set, a code error, or anything without sync.
    Invalid,
    Dark,
}

/// K28.5 and three data characters, each given as (x, y) of Dx.y.
///
/// These are spelled out here, and not taken from the gateware's crate, so that a wrong constant
/// there cannot also blind the monitor.
const fn set(characters: [(u8, u8); 3]) -> u32 {
    let [(a, b), (c, d), (e, f)] = characters;
    u32::from_le_bytes([28 + 5 * 32, a + b * 32, c + d * 32, e + f * 32])
}

macro_rules! ordered_sets {
    ($($constant:ident $name:literal $characters:tt $meaning:expr,)+) => {
        $(const $constant: u32 = set($characters);)+

        fn ordered_set(data: u32) -> Option<(&'static str, Meaning)> {
            match data {
                $($constant => Some(($name, $meaning)),)+
                _ if data & 0xFFFF == ARB_FF & 0xFFFF && (data >> 16) as u8 == (data >> 24) as u8 => {
                    Some(("ARB", Meaning::Fill))
                }
                _ => None,
            }
        }

        #[cfg(test)]
        impl Word {
            pub(crate) fn named(name: &str) -> Self {
                let all = [$(($name, $constant),)+];
                Self::new(all.iter().find(|row| row.0 == name).expect("a known name").1, true)
            }
        }
    };
}

ordered_sets! {
    IDLE "IDLE" [(21, 4), (21, 5), (21, 5)] Meaning::Fill,
    ARB_FF "ARBff" [(20, 4), (31, 7), (31, 7)] Meaning::Fill,
    R_RDY "R_RDY" [(21, 4), (10, 2), (10, 2)] Meaning::Rrdy,
    VC_RDY_0 "VC_RDY0" [(21, 7), (0, 0), (0, 0)] Meaning::VcRdy(0),
    VC_RDY_1 "VC_RDY1" [(21, 7), (1, 0), (1, 0)] Meaning::VcRdy(1),
    VC_RDY_2 "VC_RDY2" [(21, 7), (2, 0), (2, 0)] Meaning::VcRdy(2),
    VC_RDY_3 "VC_RDY3" [(21, 7), (3, 0), (3, 0)] Meaning::VcRdy(3),
    BB_SCS "BB_SCs" [(21, 4), (22, 4), (22, 4)] Meaning::BbScs,
    BB_SCR "BB_SCr" [(21, 4), (22, 6), (22, 6)] Meaning::BbScr,
    SOF_I3 "SOFi3" [(21, 5), (22, 2), (22, 2)] Meaning::Sof,
    SOF_N3 "SOFn3" [(21, 5), (22, 1), (22, 1)] Meaning::Sof,
    SOF_I2 "SOFi2" [(21, 5), (21, 2), (21, 2)] Meaning::Sof,
    SOF_N2 "SOFn2" [(21, 5), (21, 1), (21, 1)] Meaning::Sof,
    SOF_C1 "SOFc1" [(21, 5), (23, 0), (23, 0)] Meaning::Sof,
    SOF_I1 "SOFi1" [(21, 5), (23, 2), (23, 2)] Meaning::Sof,
    SOF_N1 "SOFn1" [(21, 5), (23, 1), (23, 1)] Meaning::Sof,
    SOF_F "SOFf" [(21, 5), (24, 2), (24, 2)] Meaning::Sof,
    EOF_N "EOFn" [(21, 4), (21, 6), (21, 6)] Meaning::Eof { good: true },
    EOF_N_POSITIVE "EOFn" [(21, 5), (21, 6), (21, 6)] Meaning::Eof { good: true },
    EOF_T "EOFt" [(21, 4), (21, 3), (21, 3)] Meaning::Eof { good: true },
    EOF_T_POSITIVE "EOFt" [(21, 5), (21, 3), (21, 3)] Meaning::Eof { good: true },
    EOF_A "EOFa" [(21, 4), (21, 7), (21, 7)] Meaning::Eof { good: false },
    EOF_A_POSITIVE "EOFa" [(21, 5), (21, 7), (21, 7)] Meaning::Eof { good: false },
    EOF_NI "EOFni" [(10, 4), (21, 6), (21, 6)] Meaning::Eof { good: false },
    EOF_NI_POSITIVE "EOFni" [(10, 5), (21, 6), (21, 6)] Meaning::Eof { good: false },
    NOS "NOS" [(21, 2), (31, 5), (5, 2)] Meaning::Offline,
    OLS "OLS" [(21, 1), (10, 4), (21, 2)] Meaning::Offline,
    LR "LR" [(9, 2), (31, 5), (9, 2)] Meaning::Reset,
    LRR "LRR" [(21, 1), (31, 5), (9, 2)] Meaning::Reset,
}

impl Word {
    /// No light.
    pub const DARK: Self = Self(0);
    pub(crate) const IDLE: Self = Self::new(IDLE, true);
    /// Equal to no word that a line can carry.
    pub(crate) const NONE: Self = Self(u64::MAX);

    pub(crate) const ETHERNET_IDLE: Self = Self::of_ethernet([0x07; 4]);
    pub(crate) const START: Self = Self::of_ethernet([0xFB, 0x55, 0x55, 0x55]);
    pub(crate) const TERMINATE: Self = Self::of_ethernet([0xFD, 0x07, 0x07, 0x07]);

    const fn of_ethernet(characters: [u8; 4]) -> Self {
        Self(Self::new(u32::from_le_bytes(characters), true).0 | ETHERNET)
    }

    /// A sound word. With `control`, its first character is a control character.
    #[inline]
    pub const fn new(data: u32, control: bool) -> Self {
        Self(data as u64 | (control as u64) << 32 | SOUND)
    }

    /// A word as a receiver reports it.
    #[inline]
    pub const fn received(data: u32, control: bool, error: bool, sync: bool, signal: bool) -> Self {
        Self(data as u64 | (control as u64) << 32 | (error as u64) << 33 | (sync as u64) << 34 | (signal as u64) << 35)
    }

    /// The four characters.
    #[inline]
    pub const fn data(self) -> u32 {
        self.0 as u32
    }

    /// Whether the first is a control character.
    #[inline]
    pub const fn is_control(self) -> bool {
        self.0 & CONTROL != 0
    }

    #[inline]
    pub(crate) const fn is_data(self) -> bool {
        self.flags() == (SOUND >> 32) as u32
    }

    #[inline]
    pub(crate) const fn flags(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub(crate) const fn has_error(self) -> bool {
        self.0 & ERROR != 0
    }

    pub(crate) const fn has_sync(self) -> bool {
        self.0 & SYNC != 0
    }

    pub(crate) const fn has_signal(self) -> bool {
        self.0 & SIGNAL != 0
    }

    #[inline]
    pub(crate) const fn to_bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    fn decode(self) -> (&'static str, Meaning) {
        if !self.has_signal() {
            ("dark", Meaning::Dark)
        } else if !self.has_sync() {
            ("no sync", Meaning::Invalid)
        } else if self.has_error() {
            ("bad code", Meaning::Invalid)
        } else if self.0 & ETHERNET != 0 {
            match self {
                Self::START => ("start", Meaning::Sof),
                Self::TERMINATE => ("end", Meaning::Eof { good: true }),
                _ => ("idle", Meaning::Fill),
            }
        } else if self.is_control() {
            ordered_set(self.data()).unwrap_or(("unknown", Meaning::Invalid))
        } else {
            ("data", Meaning::Data)
        }
    }

    #[inline]
    pub(crate) fn meaning(self) -> Meaning {
        self.decode().1
    }

    /// The ordered set's name, or what else the word is, in at most eight letters.
    pub fn name(self) -> &'static str {
        self.decode().0
    }
}

/// An ordered set by name, and anything else as its bytes in wire order.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bytes = self.data().swap_bytes();
        match self.decode() {
            (_, Meaning::Data) => f.pad(&format!("{bytes:08X}")),
            ("unknown", _) => f.pad(&format!("?{bytes:08X}")),
            (name, _) => f.pad(name),
        }
    }
}
