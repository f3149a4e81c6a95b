//! Finds ports and their figures in pasted switch output, one line at a time.

mod brocade;
mod cisco;
mod clock;
mod log;
mod own;
mod terminal;

pub(crate) use terminal::clean;

use super::snapshots::{History, Port, Snapshot};
use super::{PortFigures, PortKind, figures::Field};
use crate::files::TextLines;
use crate::units::TimeSpan;
use crate::watch::log::LogError;
use serde::Serialize;
use std::collections::HashMap;
use std::io::{self, Read};

const MAX_INPUT_BYTES: u64 = 1 << 30;
const MAX_LINE_BYTES: usize = 4096;
/// JSON may be all on one line. A log shows itself within as many bytes.
const MAX_JSON_LINE_BYTES: usize = 1 << 16;
const MAX_PORTS: usize = 20_000;
const MAX_NAMED_INTERFACES: usize = 8;

/// Why text could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A log from `bbcredit watch` cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// The text is longer than the limit.
    #[error("it is larger than the limit of 1 GiB")]
    TooLarge,
    /// The text names more ports than the limit.
    #[error("it names more than the limit of {MAX_PORTS} ports")]
    TooManyPorts,
}

/// Everything found in the text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The ports, in the order they first appear.
    pub ports: Vec<Port>,
    /// What was not used.
    pub skipped: Skipped,
}

/// The parts of the text that gave no figure.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Lines with nothing that we read.
    pub lines: u64,
    /// Lines of counters that belong to no port, repeat a counter, or have a damaged value.
    pub unusable_counter_lines: u64,
    /// Objects of our own JSON that are cut short or otherwise not valid.
    pub damaged_json: u64,
    /// The first few interfaces that are not Fibre Channel.
    pub interfaces: Vec<String>,
}

/// What became of a line.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Line {
    Unknown,
    Used,
    Unusable,
}

/// Stores a value. Within one block the first stands, since a second is from some other port.
fn store(figures: &mut PortFigures, field: Field, value: Option<u64>) -> Line {
    match (field(figures), value) {
        (slot @ None, Some(_)) => {
            *slot = value;
            Line::Used
        }
        (slot, Some(_)) if *slot == value => Line::Used,
        _ => Line::Unusable,
    }
}

/// Reads any number of texts in bounded memory, and joins what they say about each port.
#[derive(Default)]
pub struct TextReader {
    ports: Vec<Entry>,
    by_name: HashMap<String, Vec<usize>>,
    skipped: Skipped,
    switch: Option<String>,
    clock: Option<f64>,
    owner: Owner,
    block: Snapshot,
    labels: cisco::Labels,
    table: brocade::ErrorTable,
    source: own::Source,
    simulations: u64,
    json: own::JsonLines,
    logs: log::Logs,
}

struct Entry {
    switch: Option<String>,
    name: String,
    history: History,
}

/// Whose figures the next lines hold.
#[derive(Default)]
enum Owner {
    #[default]
    Nobody,
    Port(String, Option<PortKind>),
    OtherInterface,
}

impl TextReader {
    /// Reads one text of up to 1 GiB. A later text counts as a later snapshot.
    pub fn read(&mut self, source: impl Read) -> Result<(), TextError> {
        let mut source = source.take(MAX_INPUT_BYTES + 1);
        let mut head = Vec::new();
        source.by_ref().take(MAX_JSON_LINE_BYTES as u64).read_to_end(&mut head)?;
        let whole = head.chain(&mut source);
        if log::starts_log(&head) {
            self.logs.read(whole, &mut self.skipped)?;
        } else {
            self.read_lines(whole)?;
        }
        if source.limit() == 0 { Err(TextError::TooLarge) } else { Ok(()) }
    }

    fn read_lines(&mut self, source: impl Read) -> Result<(), TextError> {
        let mut lines = TextLines::new(source, MAX_JSON_LINE_BYTES);
        let mut lower = String::new();
        while let Some(line) = lines.next_line()? {
            let line = clean(line);
            if !self.json_line(line.trim()) {
                line[..line.floor_char_boundary(MAX_LINE_BYTES)].clone_into(&mut lower);
                lower.make_ascii_lowercase();
                match self.line(&lower) {
                    Line::Used => {}
                    Line::Unknown => self.skipped.lines += 1,
                    Line::Unusable => self.skipped.unusable_counter_lines += 1,
                }
            }
            if self.ports.len() > MAX_PORTS {
                return Err(TextError::TooManyPorts);
            }
        }
        self.end_json();
        self.begin(Owner::Nobody);
        (self.switch, self.clock, self.table, self.source) = Default::default();
        Ok(())
    }

    /// Whether the line was part of a JSON object.
    fn json_line(&mut self, line: &str) -> bool {
        let taken = self.json.take(line);
        if self.json.lines == 0 || (taken && !self.json.is_whole()) {
            return taken;
        }
        self.end_json();
        taken
    }

    fn end_json(&mut self) {
        let json = std::mem::take(&mut self.json);
        let read = json.read();
        self.skipped.damaged_json += u64::from(read.is_err());
        let Ok(Some(own::Document { source, ports, damaged })) = read else {
            self.skipped.lines += json.lines;
            return;
        };
        self.skipped.unusable_counter_lines += damaged;
        self.begin_source(source);
        for (id, figures) in ports {
            self.begin(Owner::Port(id.to_string(), None));
            self.block.figures = figures;
        }
        self.begin(Owner::Nobody);
    }

    fn begin_source(&mut self, source: own::Source) {
        self.begin(Owner::Nobody);
        self.simulations += u64::from(source.device.is_none());
        self.switch = Some(source.device.as_ref().map_or(format!("run{}", self.simulations), |it| it.to_lowercase()));
        self.source = source;
    }

    /// The ports found. `between` is the time between snapshots, in place of the text's clocks.
    pub fn finish(self, between: Option<TimeSpan>) -> Reading {
        let ports = self.ports.into_iter().map(|entry| {
            let name = match entry.switch.filter(|_| self.by_name[&entry.name].len() > 1) {
                Some(switch) => format!("{switch}:{}", entry.name),
                None => entry.name,
            };
            entry.history.into_port(name, between)
        });
        let logged = self.logs.into_ports().map(|port| match self.by_name.contains_key(&port.name) {
            true => Port { name: format!("log:{}", port.name), ..port },
            false => port,
        });
        Reading { ports: ports.chain(logged).collect(), skipped: self.skipped }
    }

    fn line(&mut self, line: &str) -> Line {
        let line = line.trim_start_matches(['>', ' ']).trim_end();
        if line.bytes().all(|byte| b"=-. ".contains(&byte)) {
            return Line::Used;
        }
        if let Some(source) = own::heading(line) {
            self.begin_source(source);
            return Line::Used;
        }
        if let Some(distance) = own::emulated_fibre(line) {
            self.source.distance = Some(distance);
            return Line::Used;
        }
        if let Some((switch, command)) = terminal::command(line) {
            let port = brocade::port_in_command(command).or_else(|| cisco::port_in_command(command));
            self.begin(port.unwrap_or_default());
            self.table = Default::default();
            if let Some(switch) = switch {
                self.switch = Some(switch.into());
            }
            return Line::Used;
        }
        if let Some(seconds) = clock::timestamp(line) {
            self.end_block();
            self.clock = Some(seconds);
            return Line::Used;
        }
        if let Some(owner) = brocade::heading(line) {
            self.begin(owner);
            return Line::Used;
        }
        if let Some(heading) = cisco::heading(line) {
            let named = &mut self.skipped.interfaces;
            if matches!(heading.owner, Owner::OtherInterface)
                && named.len() < MAX_NAMED_INTERFACES
                && !named.contains(&heading.name)
            {
                named.push(heading.name);
            }
            self.begin(heading.owner);
            self.block.figures.link_up = heading.link_up;
            return Line::Used;
        }
        match self.table.line(line) {
            Ok((port, row)) => {
                self.begin(Owner::Port(port, Some(PortKind::Brocade)));
                self.block = row;
                self.begin(Owner::Nobody);
                return Line::Used;
            }
            Err(Line::Unknown) => {}
            Err(other) => return other,
        }
        if matches!(self.owner, Owner::OtherInterface) {
            return Line::Unknown;
        }
        let read = brocade::statistic(line, &mut self.block)
            .unwrap_or_else(|| self.labels.line(line, &mut self.block.figures));
        if matches!(self.owner, Owner::Nobody) && read != Line::Unknown { Line::Unusable } else { read }
    }

    fn begin(&mut self, owner: Owner) {
        self.end_block();
        self.owner = owner;
    }

    fn end_block(&mut self) {
        let mut block = std::mem::take(&mut self.block);
        let Owner::Port(name, kind) = &self.owner else {
            return;
        };
        if block.figures == PortFigures::default() {
            return;
        }
        block.figures.kind = *kind;
        block.clock = self.clock;
        if kind.is_none() {
            block.figures.speed = block.figures.speed.or(self.source.speed);
            block.figures.distance = block.figures.distance.or(self.source.distance);
        }

        let namesakes = self.by_name.entry(name.clone()).or_default();
        let same_switch = |&index: &usize| {
            let known = &self.ports[index].switch;
            known.is_none() || self.switch.is_none() || *known == self.switch
        };
        let index = namesakes.iter().copied().rfind(same_switch).unwrap_or(self.ports.len());
        if index == self.ports.len() {
            namesakes.push(index);
            self.ports.push(Entry { switch: None, name: name.clone(), history: History::default() });
        }
        let entry = &mut self.ports[index];
        entry.switch = entry.switch.take().or_else(|| self.switch.clone());
        entry.history.add(block);
    }
}
