//! What the commands for a board share.

use std::collections::BTreeMap;

use bbcredit::driver::{DriverError, PortId, Snapshot};
use bbcredit::transport::{Board, DeviceAddress};

use super::{Failure, Status};

#[derive(clap::Args)]
pub(super) struct DeviceArg {
    /// The board: usb, usb:SERIAL, serial:PATH or tcp:HOST:PORT. Given twice, two boards are one link, with ports a and b
    #[arg(long, short, default_value = "usb", env = "BBCREDIT_DEVICE")]
    pub device: Vec<DeviceAddress>,
}

impl DeviceArg {
    pub fn name(&self) -> String {
        self.device.iter().map(ToString::to_string).collect::<Vec<_>>().join("+")
    }

    pub fn open(&self) -> Result<Board, DriverError> {
        bbcredit::transport::open_link(&self.device)
    }
}

/// A board, and some of its ports.
#[derive(clap::Args)]
pub(super) struct Target {
    #[command(flatten)]
    pub board: DeviceArg,
    /// Only these ports, such as a or a,b [default: all]
    #[arg(long, short, value_delimiter = ',')]
    pub port: Vec<PortId>,
}

impl Target {
    pub fn open(&self) -> Result<(Board, Vec<PortId>), DriverError> {
        let mut board = self.board.open()?;
        let ports = self.ports_of(&mut board)?;
        Ok((board, ports))
    }

    pub fn ports_of(&self, board: &mut Board) -> Result<Vec<PortId>, DriverError> {
        self.port.iter().try_for_each(|&port| board.port(port).map(drop))?;
        Ok(board.port_ids().filter(|port| self.port.is_empty() || self.port.contains(port)).collect())
    }
}

pub(super) fn snapshots(board: &mut Board, ports: &[PortId]) -> Result<Vec<Snapshot>, DriverError> {
    ports.iter().map(|&port| board.port(port)?.snapshot()).collect()
}

/// The value of the JSON key `ports`.
pub(super) fn by_port(snapshots: &[Snapshot]) -> BTreeMap<PortId, &Snapshot> {
    snapshots.iter().map(|snapshot| (snapshot.port, snapshot)).collect()
}

/// A Fibre Channel address: up to six hexadecimal digits.
pub(super) fn parse_address(text: &str) -> Result<u32, &'static str> {
    let digits = text.trim().to_ascii_lowercase().trim_start_matches("0x").replace([':', '.'], "");
    let is_sound = digits.len() <= 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    u32::from_str_radix(&digits, 16)
        .ok()
        .filter(|_| is_sound)
        .ok_or("give up to six hexadecimal digits, such as 0x010200")
}

/// A loop works at any rate, so a wrong one must not pass unremarked.
pub(super) fn wrong_clock(error: String) -> Failure {
    Failure::new(error).help("check the PLL's settings and its reference clock").status(Status::CheckFailed)
}
