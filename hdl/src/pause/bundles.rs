//! What the parts of the pause port tell each other.

use crate::prelude::*;

use crate::port::bundles;

bundles! {
    /// What the MAC gave in the last cycle.
    #[join = "HeardIn"]
    struct Heard {
        low: Bits<32>,
        high: Bits<32>,
        valid: Bit,
        last: Bit,
        /// With `last`: only `low` counts.
        half: Bit,
        /// With `last`: the frame is no whole number of words.
        ragged: Bit,
        /// With `last`: the MAC found it bad.
        bad: Bit,
        /// The beats before this one, up to 511.
        index: Bits<9>,
    }

    /// A received frame, SOF through EOF. Frames are at least three cycles apart.
    #[join = "IncomingIn"]
    struct Incoming {
        valid: Bit,
        first: Bit,
        last: Bit,
        /// With `last`: the EOF is the low word.
        half: Bit,
        /// Two cycles after `last`: nothing is wrong with the frame.
        sound: Bit,
    }

    /// What becomes of an incoming frame.
    #[join = "AdmissionIn"]
    struct Admission {
        /// This beat is stored.
        write: Bit,
        /// Strobe: the frame stays.
        keep: Bit,
        /// Strobe: what was stored of it is forgotten.
        forget: Bit,
    }

    /// The pause frame that the gauge asks for. All but `due` hold from the cycle after it starts until the next does.
    #[join = "NoticeIn"]
    struct Notice {
        due: Bit,
        is_xoff: Bit,
        quanta: Bits<16>,
        priority: Bits<3>,
    }

    /// An FCoE frame from the beat of its SOF on. It moves when the sender is ready.
    #[join = "BodyIn"]
    struct Body {
        data: Bits<64>,
        valid: Bit,
        last: Bit,
        /// With `last`: only the low word counts.
        half: Bit,
        /// A beat is there, or will be within two cycles.
        coming: Bit,
    }
}
