use std::fmt;
use std::str::FromStr;

/// Where a board is: `usb`, `usb:SERIAL`, `serial:PATH` or `tcp:HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceAddress {
    /// The FTDI chip with this serial number or at this socket, such as `1-2.3`; or the only one.
    Usb(Option<String>),
    /// `HOST:PORT` of a virtual board, or of a serial server in front of a real one.
    Tcp(String),
    /// Any serial port, such as `/dev/ttyUSB1` or `COM3`.
    Serial(String),
}

/// Text that is not a [`DeviceAddress`].
#[derive(Debug, thiserror::Error)]
#[error("write usb, usb:SERIAL, serial:PATH or tcp:HOST:PORT, such as tcp:127.0.0.1:7878")]
#[non_exhaustive]
pub struct AddressError;

impl FromStr for DeviceAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let text = text.trim();
        let (scheme, rest) = text.split_once(':').map_or((text, None), |(scheme, rest)| (scheme, Some(rest)));
        let has_port = |rest: &str| {
            rest.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
        };
        match (scheme.to_ascii_lowercase().as_str(), rest) {
            ("usb", None) => Ok(Self::Usb(None)),
            ("usb", Some(serial)) if !serial.is_empty() => Ok(Self::Usb(Some(serial.into()))),
            ("tcp", Some(rest)) if has_port(rest) => Ok(Self::Tcp(rest.into())),
            ("serial", Some(path)) if !path.is_empty() => Ok(Self::Serial(path.into())),
            _ => Err(AddressError),
        }
    }
}

impl fmt::Display for DeviceAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Usb(None) => f.pad("usb"),
            Self::Usb(Some(serial)) => f.pad(&format!("usb:{serial}")),
            Self::Tcp(address) => f.pad(&format!("tcp:{address}")),
            Self::Serial(path) => f.pad(&format!("serial:{path}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_prints_as_it_parses_and_half_of_one_is_refused() {
        for text in ["usb", "usb:K00 42", "usb:1-2.3", "tcp:localhost:7878", "tcp:[::1]:1", "serial:COM3"] {
            assert_eq!(text.parse::<DeviceAddress>().unwrap().to_string(), text);
        }
        for text in ["", "usb:", "tcp", "tcp:7878", "tcp::1", "tcp:localhost:65536", "/dev/ttyUSB0"] {
            assert!(text.parse::<DeviceAddress>().is_err(), "{text}");
        }
    }
}
