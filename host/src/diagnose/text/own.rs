//! The headings of our own `sim` and `show`.

use crate::units::{Distance, Speed};

/// Where the ports that follow are, and what their link is.
#[derive(Default)]
pub(super) struct Source {
    /// A board's address. A simulation has none, and is never a later snapshot of another.
    pub device: Option<String>,
    pub speed: Option<Speed>,
    pub distance: Option<Distance>,
}

/// `4g over 10km (round trip ...` or `usb:1: ulx3s board, 2 ports at 2g`.
pub(super) fn heading(line: &str) -> Option<Source> {
    if line.ends_with(" cycles") {
        let (speed, distance) = line.split_once(" (round trip ")?.0.split_once(" over ")?;
        return Some(Source { device: None, speed: Some(speed.parse().ok()?), distance: Some(distance.parse().ok()?) });
    }
    let (device, rest) = Some(line)
        .filter(|line| ["usb", "tcp:", "serial:"].iter().any(|kind| line.starts_with(kind)))?
        .split_once(": ")?;
    let speed = rest.split_once(" board, ")?.1.split_once(" at ").and_then(|(_, speed)| speed.parse().ok());
    Some(Source { device: Some(device.into()), speed, distance: None })
}

pub(super) fn fibre_length(line: &str) -> Option<Distance> {
    line.strip_prefix("emulated fibre:").or(line.strip_prefix("measured loop:"))?.split(',').next()?.trim().parse().ok()
}
