//! What a watch prints: a screen that is redrawn on a terminal, and lines anywhere else.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use bbcredit::driver::{Code, PortId, Snapshot};
use bbcredit::transport::BoardInfo;
use bbcredit::watch::{Rates, Trend, TxWaitWindow};
use bbcredit_hdl::registers::counters as c;
use jiff::Timestamp;
use serde_json::{Map, json};

use super::Reading;
use crate::cli::{Failure, Output};

const HOME: &str = "\x1b[H";
const ERASE_SCREEN: &str = "\x1b[2J";
const ERASE_TO_LINE_END: &str = "\x1b[K";
const ERASE_BELOW: &str = "\x1b[J";
const LINES_BETWEEN_HEADINGS: u64 = 40;

struct Watched {
    snapshot: Snapshot,
    trend: Trend,
}

type Row = (&'static str, fn(&Watched) -> String);

const SCREEN: &[Row] = &[
    ("Link", link),
    ("Tx MB/s, frames/s", |port| from_rates(port, |r| format!("{:.1}, {:.0}", r.bytes_out / 1e6, r.frames_out))),
    ("Rx MB/s, frames/s", |port| from_rates(port, |r| format!("{:.1}, {:.0}", r.bytes_in / 1e6, r.frames_in))),
    ("Tx B2B credit remaining", |port| gauge(port.snapshot.tx_credit_remaining, port.snapshot.status.tx_credits)),
    ("Rx B2B credit remaining", |port| gauge(port.snapshot.rx_credit_remaining, port.snapshot.status.rx_credits)),
    ("Tx transitions to zero", |port| total(port, c::TX_TRANSITIONS_TO_ZERO, |r| r.tx_transitions_to_zero)),
    ("Rx transitions to zero", |port| total(port, c::RX_TRANSITIONS_TO_ZERO, |r| r.rx_transitions_to_zero)),
    ("TxWait, last 1s", |port| window(port, 0)),
    ("TxWait, last 1min", |port| window(port, 1)),
    ("TxWait, last 1h", |port| window(port, 2)),
    ("TxWait, last 72h", |port| window(port, 3)),
    ("BB_SCr credits restored", |port| port.snapshot.get(c::BB_SCR_CREDITS_RESTORED).to_string()),
    ("BB_SCs credits resent", |port| port.snapshot.get(c::BB_SCS_CREDITS_RESENT).to_string()),
    ("Excess credit returns", |port| port.snapshot.get(c::CREDIT_EXCESS).to_string()),
    ("Tx Credit loss", |port| port.snapshot.get(c::CREDIT_LOSS).to_string()),
    ("Tx Timeout discards", |port| port.snapshot.get(c::TIMEOUT_DISCARDS).to_string()),
    ("Link resets", |port| port.snapshot.get(c::LINK_RESETS).to_string()),
    ("Rx Invalid CRCs", |port| port.snapshot.get(c::CRC_ERRORS).to_string()),
    ("Rx Invalid words", |port| port.snapshot.get(c::INVALID_WORDS).to_string()),
];

/// Each column is as wide as its heading.
const COLUMNS: &[Row] = &[
    ("port", |port| port.snapshot.port.to_string()),
    ("link", |port| if port.snapshot.status.link_up { "up" } else { "down" }.into()),
    ("Tx MB/s", |port| from_rates(port, |r| format!("{:.1}", r.bytes_out / 1e6))),
    ("Rx MB/s", |port| from_rates(port, |r| format!("{:.1}", r.bytes_in / 1e6))),
    ("Tx credit", |port| format!("{}/{}", port.snapshot.tx_credit_remaining, port.snapshot.status.tx_credits)),
    ("Rx credit", |port| format!("{}/{}", port.snapshot.rx_credit_remaining, port.snapshot.status.rx_credits)),
    ("Tx to zero", |port| port.snapshot.get(c::TX_TRANSITIONS_TO_ZERO).to_string()),
    ("TxWait 1s", |port| percent(port.trend.txwait()[0])),
    ("  1min", |port| percent(port.trend.txwait()[1])),
    ("    1h", |port| percent(port.trend.txwait()[2])),
    ("   72h", |port| percent(port.trend.txwait()[3])),
    ("restored", |port| port.snapshot.get(c::BB_SCR_CREDITS_RESTORED).to_string()),
    ("resent", |port| port.snapshot.get(c::BB_SCS_CREDITS_RESENT).to_string()),
    ("resets", |port| port.snapshot.get(c::LINK_RESETS).to_string()),
];

fn link(port: &Watched) -> String {
    let status = &port.snapshot.status;
    if status.link_up { "up".into() } else { format!("down ({})", status.link_state.name()) }
}

fn from_rates(port: &Watched, text: fn(Rates) -> String) -> String {
    port.trend.rates().map_or("-".into(), text)
}

fn total(port: &Watched, counter: c::Counter, rate: fn(Rates) -> f64) -> String {
    let rate = port.trend.rates().map_or(String::new(), |rates| format!(" ({:.0}/s)", rate(rates)));
    format!("{}{rate}", port.snapshot.get(counter))
}

fn gauge(level: u32, full: u32) -> String {
    const CELLS: usize = 10;
    let lit = (level as usize * CELLS).div_ceil(full.max(1) as usize).min(CELLS);
    format!("[{:.<CELLS$}] {level}/{full}", "#".repeat(lit))
}

fn percent(window: TxWaitWindow) -> String {
    window.percent.map_or("-".into(), |percent| format!("{percent:.1}%"))
}

fn window(port: &Watched, at: usize) -> String {
    let window = port.trend.txwait()[at];
    let so_far = match window.seconds_covered {
        _ if window.full || window.percent.is_none() => return percent(window),
        seconds @ ..1.0 => format!("{:.0}ms", seconds * 1e3),
        seconds @ 1.0..120.0 => format!("{seconds:.1}s"),
        seconds @ 120.0..7200.0 => format!("{:.0}min", seconds / 60.0),
        seconds => format!("{:.1}h", seconds / 3600.0),
    };
    format!("{} of {so_far} so far", percent(window))
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(super) struct View<'a> {
    out: &'a Output,
    device: String,
    board: BoardInfo,
    is_screen: bool,
    ports: BTreeMap<PortId, Watched>,
    samples: u64,
    gaps: u64,
}

impl<'a> View<'a> {
    pub fn new(device: &str, board: BoardInfo, out: &'a Output) -> Self {
        let is_screen = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { out, device: device.into(), board, is_screen, ports: BTreeMap::new(), samples: 0, gaps: 0 }
    }

    pub fn samples(&self) -> u64 {
        self.samples
    }

    pub fn sample(&mut self, reading: Reading) -> Result<(), Failure> {
        for (sample, snapshot) in reading {
            let mut trend = self.ports.remove(&snapshot.port).map(|port| port.trend).unwrap_or_default();
            trend.add(sample);
            self.ports.insert(snapshot.port, Watched { snapshot, trend });
        }
        self.samples += 1;
        match (self.out.is_json(), self.is_screen) {
            (true, _) => Ok(()),
            (false, true) => self.screen(&format!("{}, gaps: {}. Ctrl-C stops.", now(), self.gaps)),
            (false, false) => self.lines(),
        }
    }

    pub fn gap(&mut self, cause: &str) -> Result<(), Failure> {
        self.gaps += 1;
        self.ports.values_mut().for_each(|port| port.trend.gap());
        let notice = format!("{}  gap: {}; waiting for the board", now(), cause.lines().next().unwrap_or_default());
        match (self.out.is_json(), self.is_screen) {
            (true, _) => self.out.warn(notice),
            (false, true) => self.screen(&notice)?,
            (false, false) => self.out.text(notice)?,
        }
        Ok(())
    }

    /// Under `--json`, prints the last sample with its rates and windows.
    pub fn finish(self) -> Result<(), Failure> {
        if !self.out.is_json() {
            return Ok(());
        }
        let entry = |(id, port): (&PortId, &Watched)| {
            let mut entry = json!(port.snapshot);
            (entry["per_second"], entry["txwait"]) = (json!(port.trend.rates()), json!(port.trend.txwait()));
            (id.to_string(), entry)
        };
        let ports: Map<_, _> = self.ports.iter().map(entry).collect();
        self.out.json(&json!({"device": self.device, "samples": self.samples, "gaps": self.gaps, "ports": ports}))
    }

    fn screen(&self, status: &str) -> Result<(), Failure> {
        let row = |&(label, cell): &Row| {
            let cells: String = self.ports.values().map(|port| format!(" {:<26}", cell(port))).collect();
            format!("{label:<24}{cells}").trim_end().to_owned()
        };
        let mut lines = vec![format!("{}: {}", self.device, self.board), status.into(), String::new()];
        lines.push(row(&("", |port| format!("Port {}", port.snapshot.port))));
        lines.extend(SCREEN.iter().map(row));
        let erase = if self.samples + self.gaps == 1 { ERASE_SCREEN } else { "" };
        self.out.text(format_args!("{erase}{HOME}{}{ERASE_BELOW}", lines.join(&format!("{ERASE_TO_LINE_END}\n"))))
    }

    fn lines(&self) -> Result<(), Failure> {
        let time = now();
        if self.samples % LINES_BETWEEN_HEADINGS == 1 {
            let headings: String = COLUMNS.iter().map(|(heading, _)| format!("  {heading}")).collect();
            self.out.text(format_args!("{:<1$}{headings}", "time", time.len()))?;
        }
        self.ports.values().try_for_each(|port| {
            let cells: String =
                COLUMNS.iter().map(|(heading, cell)| format!("  {:>1$}", cell(port), heading.len())).collect();
            self.out.text(format_args!("{time}{cells}"))
        })
    }
}
