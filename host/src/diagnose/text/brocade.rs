//! `portstatsshow` and `porterrshow`.

use super::{Line, Owner, store};
use crate::diagnose::PortKind;
use crate::diagnose::figures::{Field, field};
use crate::diagnose::snapshots::Snapshot;

/// `12` or `3/14`.
fn is_port(word: &str) -> bool {
    let is_number = |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
    word.splitn(2, '/').all(is_number)
}

fn owner(port: &str) -> Option<Owner> {
    is_port(port).then(|| Owner::Port(port.into(), Some(PortKind::Brocade)))
}

pub(super) fn port_in_command(command: &str) -> Option<Owner> {
    let (_, arguments) = command.split_once("portstatsshow")?;
    let mut words = arguments.split([' ', ';', '|', ':', '`']);
    owner(words.find(|word| !word.is_empty() && !word.starts_with('-'))?)
}

/// `port:  20`
pub(super) fn heading(line: &str) -> Option<Owner> {
    owner(line.strip_prefix("port")?.trim_matches([' ', ':']))
}

/// A count such as `903` or `412.7m`.
fn count(word: &str) -> Option<u64> {
    let suffixes = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('t', 1e12)];
    match suffixes.iter().find_map(|&(suffix, scale)| Some((word.strip_suffix(suffix)?, scale))) {
        Some((number, scale)) => {
            let number = number.parse::<f64>().ok().filter(|n| (0.0..1e6).contains(n))?;
            Some((number * scale).round() as u64)
        }
        None => word.replace(',', "").parse().ok(),
    }
}

/// Reads a `name value description` line, or returns `None` if the line is not one.
pub(super) fn statistic(line: &str, block: &mut Snapshot) -> Option<Line> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (field, scale) = match name {
        "stat_wtx" => (field!(bytes_out), 4),
        "stat_wrx" => (field!(bytes_in), 4),
        "stat_ftx" => (field!(frames_out), 1),
        "stat_frx" => (field!(frames_in), 1),
        "tim_txcrd_z" => (field!(txwait_ticks), 1),
        "er_crc" => (field!(crc_errors), 1),
        "er_enc_in" => (field!(encoding_errors), 1),
        "er_enc_out" => (field!(invalid_words), 1),
        "er_bad_eof" => (field!(bad_eof), 1),
        "er_pcs_blk" => (field!(pcs_errors), 1),
        "fec_uncor_detected" => (field!(fec_uncorrected), 1),
        "er_toolong" => (field!(too_long), 1),
        "er_trunc" => (field!(too_short), 1),
        "er_tx_c3_timeout" => (field!(timeout_discards), 1),
        "er_rx_c3_timeout" => (field!(rx_timeout_discards), 1),
        "other_credit_loss" => (field!(credit_loss), 1),
        "er_c3_timeout" => {
            block.figures.timeouts_lack_direction = Some(true);
            (field!(timeout_discards), 1)
        }
        "tim_txcrd_z_vc" => {
            let lanes = rest.split_once(':')?.1.split_whitespace().filter_map(count);
            block.lane_ticks = Some(lanes.fold(block.lane_ticks.unwrap_or(0), u64::saturating_add));
            return Some(Line::Used);
        }
        // Their descriptions would read as labels.
        _ if ["stat_", "stat64_", "er_", "er64_", "tim_", "tim64_"].iter().any(|start| name.starts_with(start)) => {
            return Some(Line::Unknown);
        }
        _ => return None,
    };
    let value = rest.split_whitespace().next().and_then(count);
    Some(store(&mut block.figures, field, value.and_then(|value| value.checked_mul(scale))))
}

/// The `porterrshow` table. Its columns differ by release, so they come from its two heading rows.
#[derive(Default)]
pub(super) struct ErrorTable {
    upper_heading: Option<String>,
    columns: Vec<Option<Field>>,
}

impl ErrorTable {
    /// A port's row, or what else the line was.
    pub fn line(&mut self, line: &str) -> Result<(String, Snapshot), Line> {
        if line.starts_with("frames ") && line.contains(" enc ") && line.contains(" crc ") {
            self.upper_heading = Some(line.into());
            return Err(Line::Used);
        }
        if let Some(upper) = self.upper_heading.take() {
            self.columns = columns(&upper, line);
            return Err(Line::Used);
        }
        let row = line.split_once(':').filter(|(port, _)| !self.columns.is_empty() && is_port(port.trim()));
        let (port, cells) = row.ok_or(Line::Unknown)?;
        let values: Vec<_> = cells.split_whitespace().map(count).collect();
        if values.len() != self.columns.len() {
            return Err(Line::Unusable);
        }
        let mut row = Snapshot { rounded: true, ..Snapshot::default() };
        for (column, value) in self.columns.iter().zip(values) {
            if let Some(field) = column {
                *field(&mut row.figures) = value;
            }
        }
        Ok((port.trim().into(), row))
    }
}

fn columns(upper: &str, lower: &str) -> Vec<Option<Field>> {
    let mut lower = lower.split_whitespace();
    let mut columns = Vec::new();
    for above in upper.split_whitespace() {
        match above {
            "frjt" | "fbsy" => columns.push(None),
            "frames" | "c3timeout" | "c3-timeout" => {
                columns.extend(lower.by_ref().take(2).map(|below| column(above, below)))
            }
            _ => columns.push(lower.next().and_then(|below| column(above, below))),
        }
    }
    columns
}

fn column(above: &str, below: &str) -> Option<Field> {
    Some(match (above, below) {
        ("frames", "tx") => field!(frames_out),
        ("frames", "rx") => field!(frames_in),
        ("enc", "in") => field!(encoding_errors),
        ("enc", "out") => field!(invalid_words),
        ("crc", "err") => field!(crc_errors),
        ("too", "shrt") => field!(too_short),
        ("too", "long") => field!(too_long),
        ("bad", "eof") => field!(bad_eof),
        ("c3timeout" | "c3-timeout", "tx") => field!(timeout_discards),
        ("c3timeout" | "c3-timeout", "rx") => field!(rx_timeout_discards),
        ("pcs", "err") => field!(pcs_errors),
        ("uncor", "err") => field!(fec_uncorrected),
        _ => return None,
    })
}
