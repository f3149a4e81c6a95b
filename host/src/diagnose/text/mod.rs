//! Finds ports and their figures in saved output, one line at a time.

mod block;
mod brocade;
mod cisco;
mod clock;
mod json;
mod labels;
mod linux;
mod log;
mod own;
mod ports;
mod sources;
mod terminal;

pub use sources::TextError;
pub(crate) use terminal::clean;

use super::snapshots::{Clock, Port};
use super::{PortFigures, PortKind};
use crate::units::TimeSpan;
use block::Block;
use quick_xml::events::Event;
use serde::Serialize;

const MAX_LINE_BYTES: usize = 4096;
/// How many interfaces, lines or files the report names as skipped.
const MAX_NAMED: usize = 8;
const DAY: f64 = 86_400.0;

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
    /// Pieces of JSON that are cut short or otherwise not valid.
    pub damaged_json: u64,
    /// The first few interfaces that are not Fibre Channel.
    pub interfaces: Vec<String>,
    /// The first few places that may have mattered and could not be read.
    pub unread: Vec<String>,
}

fn add_name(names: &mut Vec<String>, name: String) {
    if names.len() < MAX_NAMED && !names.contains(&name) {
        names.push(name);
    }
}

/// What became of a line. Of several values in one, the last here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Line {
    Unknown,
    Used,
    /// Its label is unknown, and sounds like trouble.
    NotUnderstood,
    Unusable,
}

/// Reads any number of texts in bounded memory, and joins what they say about each port.
#[derive(Default)]
pub struct TextReader {
    ports: ports::Ports,
    logs: log::Logs,
    skipped: Skipped,
    /// The names given to texts and to simulations so far.
    titles: std::collections::HashSet<String>,
    simulations: u64,
    origin: ports::Origin,
    line_number: u64,
    /// By the switch, and by the terminal's stamps.
    clock: Option<Clock>,
    stamp: Option<Clock>,
    owner: Owner,
    block: Block,
    /// The first key of a Linux host's block, and the key whose value is on the next line.
    host_keys: (String, Option<String>),
    table: brocade::ErrorTable,
    source: own::Source,
    columns: own::Columns,
    json: json::JsonLines,
    /// The XML element that has just begun.
    element: Option<String>,
    unwrapper: terminal::Unwrapper,
}

/// Whose figures the next lines hold.
#[derive(Default, PartialEq)]
enum Owner {
    #[default]
    Nobody,
    Port(String, Option<PortKind>),
    OtherInterface,
}

/// Whether a line is one in its own right, and so not the rest of the line above.
fn starts_anew(line: &str) -> bool {
    let line = &line.to_ascii_lowercase();
    is_rule(line)
        || line.starts_with(['<', '$', '=', '`'])
        || linux::host_in(line).is_some()
        || line.split(' ').next().is_some_and(|word| word.contains('_') && word != "g_eof")
        || terminal::command(line).is_some()
        || clock::timestamp(line).is_some()
        || cisco::heading(line).is_some()
        || cisco::brief_row(line).is_some()
        || cisco::plain_heading(line).is_some()
        || brocade::state_row(line).is_some()
        || brocade::starts_table_line(line)
        || own::heading(line).is_some()
        || own::Columns::under(line).is_some()
}

fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"=-. ".contains(&byte))
}

impl TextReader {
    /// Takes the texts as snapshots of one switch, even where they do not name it and their counters do not fit.
    pub fn expect_snapshots(&mut self) {
        self.ports.are_snapshots = true;
    }

    /// The ports found. `between` is the time between snapshots, in place of the text's clocks.
    pub fn finish(self, between: Option<TimeSpan>) -> Reading {
        let logged = self.logs.into_ports().into_iter().map(|port| match self.ports.has(&port.name) {
            true => Port { name: format!("log:{}", port.name), ..port },
            false => port,
        });
        let logged: Vec<_> = logged.collect();
        Reading { ports: self.ports.finish(between).into_iter().chain(logged).collect(), skipped: self.skipped }
    }

    /// Takes one line as it was saved.
    fn feed(&mut self, line: &str) {
        let line = clean(line);
        let mut line = self.unstamped(line.strip_prefix("> ").unwrap_or(&line));
        if let Some((host, rest)) = terminal::ansible_result(line).filter(|_| self.json.lines == 0) {
            self.flush();
            self.begin(Owner::Nobody);
            (self.origin.switch, line) = (Some(host.to_lowercase()), rest);
        }
        let is_prompt = self.json.lines > 0 && terminal::command(line).is_some_and(|(switch, _)| switch.is_some());
        if !is_prompt && self.json.take(line.trim()) {
            self.flush();
            return if self.json.is_whole() {
                self.end_json()
            };
        }
        self.end_json();
        if line.trim_start().starts_with('<') || self.element.is_some() {
            self.flush();
            return self.xml(&line.to_ascii_lowercase());
        }
        let line = terminal::unlisted(line);
        if let Some(whole) = self.unwrapper.push(&line[..line.floor_char_boundary(MAX_LINE_BYTES)], starts_anew) {
            self.whole_line(&whole);
        }
    }

    fn unstamped<'a>(&mut self, line: &'a str) -> &'a str {
        let Some(stamped) = terminal::stamped(line) else { return line };
        self.stamp = stamped.seconds.map(|seconds| match self.stamp {
            _ if stamped.has_date => Clock { epoch: 0, seconds },
            // Past midnight, time goes on.
            Some(last) if last.epoch > 0 => {
                Clock { seconds: seconds + ((last.seconds - seconds) / DAY - 0.5).ceil() * DAY, ..last }
            }
            _ => Clock { epoch: self.origin.text.0, seconds },
        });
        stamped.rest
    }

    /// Each element that holds text, as REST gives unless asked for JSON.
    fn xml(&mut self, line: &str) {
        let mut reader = quick_xml::Reader::from_str(line);
        (reader.config_mut().allow_unmatched_ends, reader.config_mut().check_end_names) = (true, false);
        while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
            let text = String::from_utf8_lossy(event.trim_ascii());
            match (&event, self.element.take()) {
                (Event::Start(tag), _) => {
                    self.element = Some(String::from_utf8_lossy(tag.local_name().as_ref()).into())
                }
                (Event::Text(_), key) if text.is_empty() => self.element = key,
                (Event::Text(_) | Event::CData(_), Some(key)) => match json::owner(&key, &text) {
                    Some(owner) => self.begin(owner),
                    None => self.pair(&key, &text),
                },
                _ => {}
            }
        }
    }

    /// Reads the line that is held back in case the next continues it.
    fn flush(&mut self) {
        let held = self.unwrapper.finish();
        self.whole_line(&held);
        self.end_columns();
    }

    fn whole_line(&mut self, line: &str) {
        let lower = line.trim_start_matches(['>', ' ']).trim_end().to_ascii_lowercase();
        if is_rule(&lower) || self.columns.take(&lower) {
            return;
        }
        self.end_columns();
        match own::Columns::under(&lower) {
            Some(columns) => self.columns = columns,
            None => self.lower_line(&lower, line),
        }
    }

    fn end_columns(&mut self) {
        std::mem::take(&mut self.columns).0.iter().flatten().for_each(|line| self.lower_line(line, line));
    }

    fn lower_line(&mut self, lower: &str, line: &str) {
        self.end_row(Some(lower));
        let read = if self.heading(lower) { Line::Used } else { self.values(lower) };
        self.tally(read, line);
    }

    fn tally(&mut self, read: Line, line: &str) {
        match read {
            Line::Used => {}
            Line::Unknown | Line::NotUnderstood => self.skipped.lines += 1,
            Line::Unusable => self.skipped.unusable_counter_lines += 1,
        }
        if read > Line::Used {
            self.note_unread(&line.split_whitespace().take(16).collect::<Vec<_>>().join(" "));
        }
    }

    fn note_unread(&mut self, what: &str) {
        let what = &what[..what.floor_char_boundary(120)];
        add_name(&mut self.skipped.unread, format!("{}, near line {}: {what}", self.origin.text.1, self.line_number));
    }

    /// Whether the line says whose figures follow, or when they were taken.
    fn heading(&mut self, line: &str) -> bool {
        if let Some(source) = own::heading(line) {
            self.begin_source(source, "");
        } else if let Some(distance) = own::fibre_length(line) {
            self.source.distance = Some(distance);
        } else if let Some(name) = line.strip_prefix("switchname:") {
            self.begin(Owner::Nobody);
            self.origin.switch.get_or_insert_with(|| name.trim().into());
        } else if let Some((switch, command)) = terminal::command(line) {
            let port = brocade::port_in_command(command).or_else(|| cisco::port_in_command(command));
            self.begin(port.unwrap_or_default());
            self.table = Default::default();
            self.origin.switch = switch.map(String::from).or(self.origin.switch.take());
        } else if let Some(seconds) = clock::timestamp(line) {
            self.end_block(false);
            self.clock = Some(Clock { epoch: 0, seconds });
        } else if let Some(owner) = cisco::plain_heading(line) {
            self.begin(owner);
        } else if let Some(heading) = cisco::heading(line) {
            if heading.owner == Owner::OtherInterface {
                add_name(&mut self.skipped.interfaces, heading.name);
            }
            self.begin(heading.owner);
            self.block.snapshot.figures.link_up = heading.link_up;
        } else if let Some((owner, state)) = brocade::state_row(line).or_else(|| cisco::brief_row(line)) {
            self.begin(owner);
            self.block.snapshot = state;
            self.end_block(true);
            self.owner = Owner::Nobody;
        } else {
            return false;
        }
        true
    }

    fn values(&mut self, line: &str) -> Line {
        if self.table.line(line) {
            return Line::Used;
        }
        if let Some((host, rest)) = linux::host_in(line) {
            return self.host_line(host, rest);
        }
        if let Some(key) = self.host_keys.1.take() {
            return self.block.value(&key, line, None);
        }
        // `grep . *` inside the folder names no host.
        if self.owner == Owner::Nobody && line.contains(":0x") && !line.contains(' ') {
            self.begin(linux::owner("host"));
        }
        match (self.block.line(line), &self.owner) {
            (Line::Unknown, _) | (_, Owner::OtherInterface) => Line::Unknown,
            (Line::NotUnderstood, Owner::Nobody) if self.source.speed.is_some() => Line::Unknown,
            (Line::NotUnderstood, Owner::Nobody) => Line::NotUnderstood,
            // Our own text has sentences under its counters.
            (Line::NotUnderstood, Owner::Port(_, None)) => {
                self.block.snapshot.unread.pop();
                Line::Unknown
            }
            (_, Owner::Nobody) => Line::Unusable,
            (read, Owner::Port(..)) => read,
        }
    }

    fn host_line(&mut self, host: &str, rest: &str) -> Line {
        let (key, value) = rest.split_once(':').map_or((rest, None), |(key, value)| (key, Some(value)));
        // A key that comes again begins the next snapshot.
        if self.owner != linux::owner(host) || self.host_keys.0 == key {
            self.begin(linux::owner(host));
            self.host_keys.0 = key.into();
        }
        self.host_keys.1 = (value.is_none() && !key.is_empty()).then(|| key.into());
        value.map_or(Line::Used, |value| self.block.value(key, value, None))
    }

    /// Ends a row of `porterrshow`, unless `next` continues it.
    fn end_row(&mut self, next: Option<&str>) {
        if let Some((owner, block, read)) = self.table.take_row(next) {
            self.begin(owner);
            self.block = block;
            self.begin(Owner::Nobody);
            self.tally(read, "a row of porterrshow that does not fit its headings, as when lines are cut or broken");
        }
    }

    /// `title` names a simulation, which is never a later snapshot of another.
    fn begin_source(&mut self, source: own::Source, title: &str) {
        self.begin(Owner::Nobody);
        self.simulations += u64::from(source.device.is_none());
        self.origin.switch = Some(match &source.device {
            Some(device) => device.to_lowercase(),
            None if !title.is_empty() && self.titles.insert(title.into()) => title.into(),
            None => format!("{title}{}{}", if title.is_empty() { "run" } else { "#" }, self.simulations),
        });
        self.source = source;
    }

    fn begin(&mut self, owner: Owner) {
        self.end_block(false);
        self.owner = owner;
        self.block.snapshot.clock = self.stamp;
    }

    fn end_block(&mut self, is_only_listed: bool) {
        let mut block = std::mem::take(&mut self.block).finish();
        let Owner::Port(name, kind) = &self.owner else { return };
        if block.figures == PortFigures::default() && block.unread.is_empty() && block.index.is_none() {
            return;
        }
        block.figures.kind = *kind;
        block.clock = block.clock.or(self.clock);
        if kind.is_none() {
            block.figures.speed = block.figures.speed.or(self.source.speed);
            block.figures.distance = block.figures.distance.or(self.source.distance);
        }
        self.ports.add(name, &self.origin, block, is_only_listed);
    }
}
