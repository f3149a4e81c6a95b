//! What differs between the FTDI chips on the boards.

use bbcredit_hdl::bridge::packet::BAUD;

const VENDOR: u16 = 0x0403;
const STATUS_BYTES: usize = 2;
/// In the second status byte: overrun, parity error, framing error and break.
const LINE_ERRORS: u8 = 0x1E;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chip {
    /// On the Versa. Its first interface is JTAG, which is left alone.
    Ft2232h,
    /// On the ULX3S.
    Ft231x,
}

impl Chip {
    /// The release number tells an FT2232H from an FT2232D, which has the same IDs and another baud clock.
    pub fn identify(vendor: u16, product: u16, major_release: u8) -> Option<Self> {
        match (vendor, product, major_release) {
            (VENDOR, 0x6010, 7) => Some(Self::Ft2232h),
            (VENDOR, 0x6015, _) => Some(Self::Ft231x),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ft2232h => "FT2232H",
            Self::Ft231x => "FT231X",
        }
    }

    pub fn uart_interface(self) -> u8 {
        match self {
            Self::Ft2232h => 1,
            Self::Ft231x => 0,
        }
    }

    /// The `wIndex` that names the UART in a vendor request.
    pub fn port(self) -> u16 {
        u16::from(self.uart_interface()) + 1
    }

    /// `wValue` and `wIndex` of the request that sets the baud rate.
    pub fn baud_request(self) -> (u16, u16) {
        const FAST_CLOCK: u16 = 0x0200;
        const _: () = assert!(3_000_000 % BAUD == 0 && 3_000_000 / BAUD >= 2, "other rates need a coded divisor");
        match self {
            Self::Ft2232h => ((12_000_000 / BAUD) as u16, FAST_CLOCK | self.port()),
            Self::Ft231x => ((3_000_000 / BAUD) as u16, 0),
        }
    }
}

/// Appends a transfer's data without the status bytes that start each of its packets, and returns
/// how many packets reported a UART error. The error bits of a packet with no data may be stale.
pub(super) fn strip_status(transfer: &[u8], packet_size: usize, data: &mut Vec<u8>) -> u64 {
    let mut errors = 0;
    for packet in transfer.chunks(packet_size).filter(|packet| packet.len() > STATUS_BYTES) {
        errors += u64::from(packet[1] & LINE_ERRORS != 0);
        data.extend_from_slice(&packet[STATUS_BYTES..]);
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_packet_loses_its_status_and_only_one_with_data_reports_an_error() {
        let mut data = Vec::new();
        assert_eq!(strip_status(&[1, 0x60, 10, 11, 1, 0x68, 12, 13, 1, 0x62], 4, &mut data), 1);
        assert_eq!(data, [10, 11, 12, 13]);
    }
}
