use std::{fmt, str::FromStr};

use bbcredit_hdl::registers::{FIRST_PORT_BASE, PORT_WINDOW};

/// Text that names no port.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a port: ports are named a to z")]
pub struct PortIdError(String);

/// A port's name: `a`, `b`, and so on to `z`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PortId(u8);

impl PortId {
    /// The first port.
    pub const A: Self = Self(0);
    /// The second port.
    pub const B: Self = Self(1);

    /// Every name, in order.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..26).map(Self)
    }

    /// The port's place, from 0.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The address of its register window.
    pub const fn base(self) -> u16 {
        FIRST_PORT_BASE + self.0 as u16 * PORT_WINDOW
    }
}

impl FromStr for PortId {
    type Err = PortIdError;

    fn from_str(text: &str) -> Result<Self, PortIdError> {
        match text.trim().to_ascii_lowercase().as_bytes() {
            &[letter @ b'a'..=b'z'] => Ok(Self(letter - b'a')),
            _ => Err(PortIdError(text.chars().take(40).collect())),
        }
    }
}

impl fmt::Display for PortId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        char::from(b'a' + self.0).fmt(f)
    }
}

stored_as_text!(PortId);
