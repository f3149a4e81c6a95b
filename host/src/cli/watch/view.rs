//! What a watch prints: a screen that is redrawn on a terminal, and lines anywhere else.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use bbcredit::driver::{Code, PortId, Snapshot};
use bbcredit::transport::BoardBus;
use bbcredit::units::Speed;
use bbcredit::watch::{RESTARTED, Rates, Reading, Sample, Trend, TxWaitWindow, port_keys};
use bbcredit_hdl::registers::counters as c;
use jiff::Timestamp;
use serde_json::{Map, json};

use crate::cli::{Failure, Output};

const HOME: &str = "\x1b[H";
const ERASE_SCREEN: &str = "\x1b[2J";
const ERASE_TO_LINE_END: &str = "\x1b[K";
const ERASE_BELOW: &str = "\x1b[J";
const LINES_BETWEEN_HEADINGS: u64 = 40;
/// With that of the rows, the screen fits a terminal of 80 by 24.
const WIDTH: usize = 80;

struct Watched {
    snapshot: Snapshot,
    sample: Sample,
    trend: Trend,
    /// Of the word clock to its due rate.
    clock_ratio: f64,
}

impl Watched {
    fn rates(&self) -> Option<Rates> {
        self.trend.rates().map(|rates| rates.at_clock(self.clock_ratio))
    }

    fn sum(&self, keys: &[&str]) -> String {
        short(keys.iter().map(|key| self.sample.get(key)).sum())
    }

    fn each(&self, keys: &[&str]) -> String {
        keys.iter().map(|key| self.sum(&[key])).collect::<Vec<_>>().join(", ")
    }
}

const SINK_ERRORS: &[&str] = &["sink_content_errors", "sink_order_errors"];
const RECOVERIES: &[&str] = &["bb_scr_credits_restored", "bb_scs_credits_resent"];
const ERRORS: &[&str] =
    &["crc_errors", "invalid_words", "overruns", "elastic_slips", "sink_content_errors", "sink_order_errors"];

type Row = (&'static str, fn(&Watched) -> String);

const SCREEN: [Row; 20] = [
    ("Link", link),
    ("Tx transitions to zero", |port| total(port, c::TX_TRANSITIONS_TO_ZERO, |r| r.tx_transitions_to_zero)),
    ("Rx transitions to zero", |port| total(port, c::RX_TRANSITIONS_TO_ZERO, |r| r.rx_transitions_to_zero)),
    ("BB_SCr credits restored", |port| port.sum(&RECOVERIES[..1])),
    ("BB_SCs credits resent", |port| port.sum(&RECOVERIES[1..])),
    ("Link resets, failures", |port| port.each(&["link_resets", "link_failures"])),
    ("Tx MB/s, frames/s", |port| from_rates(port, |r| format!("{:.1}, {:.0}", r.bytes_out / 1e6, r.frames_out))),
    ("Rx MB/s, frames/s", |port| from_rates(port, |r| format!("{:.1}, {:.0}", r.bytes_in / 1e6, r.frames_in))),
    ("Tx B2B credit remaining", |port| gauge(port.snapshot.tx_credit_remaining, port.snapshot.status.tx_credits)),
    ("Rx B2B credit remaining", |port| gauge(port.snapshot.rx_credit_remaining, port.snapshot.status.rx_credits)),
    ("TxWait, last 1s, 1min", |port| windows(port, 0)),
    ("TxWait, last 1h, 72h", |port| windows(port, 2)),
    ("Credit loss, excess", |port| port.each(&["credit_loss", "credit_excess"])),
    ("Tx Timeout discards", |port| port.sum(&["timeout_discards"])),
    ("Rx Invalid CRCs, words", |port| port.each(&["crc_errors", "invalid_words"])),
    ("Signal, sync losses", |port| port.each(&["signal_losses", "sync_losses"])),
    ("Overruns, slips", |port| port.each(&["overruns", "elastic_slips"])),
    ("Sink errors, missing", |port| format!("{}, {}", port.sum(SINK_ERRORS), port.sum(&["sink_missing_frames"]))),
    ("Light received", |port| port.sample.rx_power_dbm.map_or("-".into(), |dbm| format!("{dbm:.1} dBm"))),
    ("Return delay", |port| port.sample.return_delay.unwrap_or_default().to_string()),
];

/// Each column is as wide as its heading.
const COLUMNS: &[Row] = &[
    ("port", |port| port.snapshot.port.to_string()),
    ("link", |port| if port.snapshot.status.link_up { "up" } else { "down" }.into()),
    ("Tx-to-0", |port| port.sum(&["tx_transitions_to_zero"])),
    ("Rx-to-0", |port| port.sum(&["rx_transitions_to_zero"])),
    ("recovered", |port| port.sum(RECOVERIES)),
    ("TxWait", |port| percent(port.trend.txwait()[0])),
    (" MB/s", |port| from_rates(port, |r| format!("{:.1}", r.bytes_out / 1e6))),
    ("errors", |port| port.sum(ERRORS)),
    ("resets", |port| port.sum(&["link_resets"])),
    ("fails", |port| port.sum(&["link_failures"])),
];

/// A count in at most six places. Logs and JSON have every digit.
fn short(count: u64) -> String {
    let scaled =
        ["", "k", "M", "G", "T", "P"].into_iter().zip(0..).map(|(unit, power)| (count / 1000_u64.pow(power), unit));
    let mut texts = scaled.map(|(count, unit)| format!("{count}{unit}"));
    texts.find(|text| text.len() <= 6).unwrap_or_default()
}

fn link(port: &Watched) -> String {
    let status = &port.snapshot.status;
    if status.link_up { "up".into() } else { format!("down ({})", status.link_state.name()) }
}

fn from_rates(port: &Watched, text: fn(Rates) -> String) -> String {
    port.rates().map_or("-".into(), text)
}

fn total(port: &Watched, counter: c::Counter, rate: fn(Rates) -> f64) -> String {
    let rate = port.rates().map_or(String::new(), |rates| format!(" ({:.0}/s)", rate(rates)));
    format!("{}{rate}", short(port.snapshot.get(counter)))
}

fn gauge(level: u32, full: u32) -> String {
    const CELLS: usize = 10;
    let lit = (level as usize * CELLS).div_ceil(full.max(1) as usize).min(CELLS);
    format!("[{:.<CELLS$}] {level}/{full}", "#".repeat(lit))
}

fn percent(window: TxWaitWindow) -> String {
    window.percent.map_or("-".into(), |percent| format!("{percent:.1}%"))
}

/// Two windows, and how much has been watched if that is less than the longer.
fn windows(port: &Watched, first: usize) -> String {
    let [shorter, longer] = [first, first + 1].map(|at| port.trend.txwait()[at]);
    let so_far = match longer.seconds_covered {
        _ if longer.full || longer.percent.is_none() => String::new(),
        seconds @ ..1.0 => format!(" (of {:.0}ms)", seconds * 1e3),
        seconds @ 1.0..120.0 => format!(" (of {seconds:.0}s)"),
        seconds @ 120.0..7200.0 => format!(" (of {:.0}min)", seconds / 60.0),
        seconds => format!(" (of {:.1}h)", seconds / 3600.0),
    };
    format!("{}, {}{so_far}", percent(shorter), percent(longer))
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(super) struct View<'a> {
    out: &'a Output,
    device: String,
    boards: String,
    speed: Option<Speed>,
    is_screen: bool,
    ports: BTreeMap<PortId, Watched>,
    samples: u64,
    gaps: u64,
    restarts: u64,
    /// The last thing found wrong with the clocks.
    clock_error: Option<String>,
    cannot_print: bool,
}

impl<'a> View<'a> {
    pub fn new(bus: &BoardBus, out: &'a Output) -> Self {
        let is_screen = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let (ports, samples, gaps, restarts, clock_error, cannot_print) = Default::default();
        Self {
            out,
            device: bus.name(),
            boards: bus.description(),
            speed: bus.info().speed,
            is_screen,
            ports,
            samples,
            gaps,
            restarts,
            clock_error,
            cannot_print,
        }
    }

    pub fn samples(&self) -> u64 {
        self.samples
    }

    pub fn is_unread(&self) -> bool {
        self.out.is_closed() || self.cannot_print
    }

    pub fn sample(&mut self, reading: Reading) {
        for (sample, snapshot) in reading.ports.clone() {
            let clock_ratio = reading.health(snapshot.port).clock_ratio().unwrap_or(1.0);
            let mut trend = self.ports.remove(&snapshot.port).map(|port| port.trend).unwrap_or_default();
            trend.add(sample.clone());
            self.ports.insert(snapshot.port, Watched { snapshot, sample, trend, clock_ratio });
        }
        if let Some(error) = reading.clock_error() {
            if self.clock_error.is_none() {
                self.out.warn(&error);
            }
            self.clock_error = Some(error);
        }
        self.samples += 1;
        let status = format!("{}, gaps: {}, restarts: {}. Ctrl-C stops.", now(), self.gaps, self.restarts);
        let printed = match (self.out.is_json(), self.is_screen) {
            (true, _) => Ok(()),
            (false, true) => self.screen(&status),
            (false, false) => self.lines(),
        };
        self.cannot_print = printed.is_err();
    }

    pub fn gap(&mut self, cause: &str) {
        self.interrupt(&format!("{}; waiting for the board", cause.lines().next().unwrap_or_default()));
    }

    pub fn restart(&mut self) {
        self.restarts += 1;
        self.interrupt(RESTARTED);
        if !self.out.is_json() {
            self.out.warn(RESTARTED);
        }
    }

    fn interrupt(&mut self, cause: &str) {
        self.gaps += 1;
        self.ports.values_mut().for_each(|port| port.trend.gap());
        let notice = format!("{}  gap: {cause}", now());
        match (self.out.is_json(), self.is_screen) {
            (true, _) => self.out.warn(notice),
            (false, true) => self.cannot_print = self.screen(&notice).is_err(),
            (false, false) => self.cannot_print = self.out.text(notice).is_err(),
        }
    }

    /// Under `--json`, prints the last sample with its rates and windows. Gives what was wrong with the clocks.
    pub fn finish(self) -> Result<Option<String>, Failure> {
        let entry = |(id, port): (&PortId, &Watched)| {
            let mut entry = json!(port_keys(&port.sample, &port.snapshot));
            (entry["per_second"], entry["txwait"]) = (json!(port.rates()), json!(port.trend.txwait()));
            (id.to_string(), entry)
        };
        if self.out.is_json() {
            let Self { device, samples, gaps, restarts, clock_error, .. } = &self;
            let distance = self.ports.values().find_map(|port| port.sample.distance);
            self.out.json(&json!({
                "device": device, "speed": self.speed, "distance": distance, "samples": samples, "gaps": gaps,
                "restarts": restarts, "clock_error": clock_error, "ports": self.ports.iter().map(entry).collect::<Map<_, _>>(),
            }))?;
        }
        Ok(self.clock_error)
    }

    fn screen(&self, status: &str) -> Result<(), Failure> {
        let row = |&(label, cell): &Row| {
            let cells: String = self.ports.values().map(|port| format!(" {:<26}", cell(port))).collect();
            format!("{label:<24}{cells}").trim_end().to_owned()
        };
        let length =
            self.ports.values().find_map(|port| port.sample.distance).map_or(String::new(), |it| format!(", {it}"));
        let mut lines = vec![
            format!("{}{length}: {}", self.boards, self.device),
            self.clock_error.as_ref().map_or(status.into(), |error| format!("ERROR: {error}")),
            row(&("", |port| format!("Port {}", port.snapshot.port))),
        ];
        lines.extend(SCREEN.iter().map(row));
        lines.iter_mut().for_each(|line| *line = line.chars().take(WIDTH - 1).collect());
        let erase = if self.samples + self.gaps == 1 { ERASE_SCREEN } else { "" };
        self.out.text(format_args!("{erase}{HOME}{}{ERASE_BELOW}", lines.join(&format!("{ERASE_TO_LINE_END}\n"))))
    }

    fn lines(&self) -> Result<(), Failure> {
        let now = now();
        let (date, time) = now.split_once('T').unwrap_or_default();
        if self.samples % LINES_BETWEEN_HEADINGS == 1 {
            let headings: String = COLUMNS.iter().map(|(heading, _)| format!(" {heading}")).collect();
            self.out.text(format_args!("{date}{headings}"))?;
        }
        self.ports.values().try_for_each(|port| {
            let cells: String =
                COLUMNS.iter().map(|(heading, cell)| format!(" {:>1$}", cell(port), heading.len())).collect();
            self.out.text(format_args!("{time:>10}{cells}"))
        })
    }
}
