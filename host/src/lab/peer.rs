//! What the far end said of itself when it logged in.

use std::fmt;

use bbcredit_hdl::registers::{lab, node};
use serde::Serialize;

use crate::driver::{Bus, Code, DriverError, LoginMode, PortId, WorldWideName};
use crate::transport::Board;

/// The bit of an accept's second word of parameters that an F port sets.
const FROM_FABRIC: u32 = 1 << 28;

/// A far end's login.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PeerLogin {
    /// Its kind of port: `F`, `E` or `N`.
    pub role: &'static str,
    /// Its port's name.
    pub port_name: WorldWideName,
    /// Its node's, its switch's or its fabric's.
    pub node_name: WorldWideName,
    /// The S_ID of its last link service frame.
    pub address: u32,
    /// The BB_SC_N that it offers.
    pub bb_sc_n: u32,
}

impl PeerLogin {
    /// The IEEE's number for its maker, as most forms of name hold it.
    pub fn maker_id(&self) -> Option<u32> {
        let shift = match self.port_name.0 >> 60 {
            1 | 2 => 24,
            5 | 6 => 36,
            _ => return None,
        };
        Some((self.port_name.0 >> shift) as u32 & 0xFF_FFFF)
    }
}

impl fmt::Display for PeerLogin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let owner = if self.role == "N" { "node" } else { "switch" };
        write!(f, "{} port {} of {owner} {}", self.role, self.port_name, self.node_name)?;
        self.maker_id().map_or(Ok(()), |id| write!(f, " (OUI {id:06X})"))
    }
}

impl Board {
    /// The last login that `port` heard, on a board with a real fibre.
    ///
    /// # Errors
    /// If the board fails.
    pub fn peer_login(&mut self, port: PortId) -> Result<Option<PeerLogin>, DriverError> {
        // The address, and then each word of the payload at its own index.
        let mut words = [0; (lab::PEER_LOGIN_8.offset - lab::PEER_ADDRESS.offset + 1) as usize];
        self.bus().end(port)?.read(lab::PEER_ADDRESS.offset, &mut words)?;
        let name = |at: usize| WorldWideName(u64::from(words[at]) << 32 | u64::from(words[at + 1]));
        let (role, names_at, bb_sc_n) = match self.port(port)?.read(node::LOGIN_MODE)? == LoginMode::EPort.code() {
            // Before revision 3 the field is reserved.
            true => ("E", 4, if words[1] >> 24 >= 3 { words[1] & 0xF } else { 0 }),
            false => (if words[2] & FROM_FABRIC == 0 { "N" } else { "F" }, 5, words[2] >> 12 & 0xF),
        };
        let login =
            PeerLogin { role, port_name: name(names_at), node_name: name(names_at + 2), address: words[0], bb_sc_n };
        Ok((words[1] != 0).then_some(login))
    }
}
