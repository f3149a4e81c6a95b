//! The headings and the columns of our own `sim` and `show`.

use crate::units::{Distance, Speed};

const MAX_ROWS: usize = 200;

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
        let (speed, distance) =
            line.split_once(" (round trip ")?.0.trim_start_matches("fcoe at ").split_once(" over ")?;
        return Some(Source { device: None, speed: Some(speed.parse().ok()?), distance: Some(distance.parse().ok()?) });
    }
    let (device, rest) = Some(line)
        .filter(|line| ["usb", "tcp:", "serial:"].iter().any(|kind| line.starts_with(kind)))?
        .split_once(": ")?;
    let speed = rest.split_once(" board")?.1.split_once(" at ").and_then(|(_, speed)| speed.parse().ok());
    Some(Source { device: Some(device.into()), speed, distance: None })
}

pub(super) fn fibre_length(line: &str) -> Option<Distance> {
    let rest = ["emulated fibre:", "measured fibre:", "measured loop:"].iter().find_map(|it| line.strip_prefix(it))?;
    rest.split(',').next()?.trim().parse().ok()
}

/// A table with a column for each port, gathered as the lines that each port would have alone.
#[derive(Default)]
pub(super) struct Columns(pub Vec<Vec<String>>);

impl Columns {
    /// Those under a heading such as `port a is up   port b is down`.
    pub fn under(line: &str) -> Option<Self> {
        let headings = line.strip_prefix("port ")?.split(" port ").map(str::trim);
        let is_port =
            |it: &str| it.starts_with(char::is_alphabetic) && matches!(it.get(1..), Some("" | " is up" | " is down"));
        headings.map(|it| is_port(it).then(|| vec![format!("port {it}")])).collect::<Option<_>>().map(Self)
    }

    /// Whether `line` belongs to the table.
    pub fn take(&mut self, line: &str) -> bool {
        let ports = self.0.len();
        let rows: Vec<(&str, Vec<_>)> = match line.split_once(':') {
            Some(("at zero", labels)) => labels.split(',').map(|label| (label, vec!["0"; ports])).collect(),
            Some(("more", rows)) => rows
                .split(',')
                .filter_map(|it| it.rsplit_once(' '))
                .map(|(label, it)| (label, it.split('/').collect()))
                .collect(),
            row => row.map(|(label, values)| (label, values.split_whitespace().collect())).into_iter().collect(),
        };
        let fits =
            self.0.first().is_some_and(|lines| lines.len() < MAX_ROWS) && rows.iter().all(|row| row.1.len() == ports);
        for (label, values) in rows.iter().filter(|_| fits) {
            let known = self.0.iter_mut().zip(values).filter(|(_, value)| **value != "-");
            known.for_each(|(lines, value)| lines.push(format!("{}: {value}", label.trim())));
        }
        fits && !rows.is_empty()
    }
}
