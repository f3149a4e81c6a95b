use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{LogError, LogFormat, MAX_LINE_BYTES, VERSION, VERSION_KEY};
use crate::driver::{PortId, Snapshot};
use crate::watch::reading::EXTRA_KEYS;
use crate::watch::sample::flat;
use crate::watch::{Sample, port_keys};

/// Adds to a log. Each line goes to the system whole and at once, so a killed watch loses nothing.
///
/// The file is opened for each line, so a log that is moved away or emptied begins again, with its header.
pub struct LogWriter {
    path: PathBuf,
    format: LogFormat,
    device: String,
    columns: Vec<String>,
    /// Keeps other writers out. Only on Unix, as elsewhere it would keep readers out too.
    lock: Option<File>,
}

impl LogWriter {
    /// Starts a log of `device`, or carries one on after a gap. It never overwrites anything.
    ///
    /// # Errors
    /// If the file cannot be written, or holds anything but such a log, or has another writer.
    pub fn open(path: &Path, format: LogFormat, device: &str) -> Result<Self, LogError> {
        // The note comes last, so that a line cut short anywhere in its figures lacks a column.
        let leading = [VERSION_KEY, "time", "event", "device", "port", "speed", "distance"].map(String::from);
        let figures = flat(&Snapshot::blank(PortId::A)).into_iter().map(|(key, _)| key);
        let columns = leading.iter().cloned().chain(figures).chain(EXTRA_KEYS.map(String::from)).chain(["note".into()]);
        let mut log = Self { path: path.into(), format, device: device.into(), columns: columns.collect(), lock: None };
        if let Err(TryLockError::WouldBlock) = log.lock() {
            return Err(LogError::InUse(path.into()));
        }
        let mut head = Vec::new();
        let read = log.file().and_then(|file| file.take(MAX_LINE_BYTES as u64).read_to_end(&mut head));
        read.map_err(|error| LogError::Write(path.into(), error))?;
        if head.is_empty() {
            return log.put(b"").map(|()| log);
        }
        let head = String::from_utf8_lossy(&head);
        let start = match format {
            LogFormat::Csv => leading.join(","),
            LogFormat::JsonLines => format!("{{\"{VERSION_KEY}\":{VERSION},"),
        };
        if !head.starts_with(&start) {
            return Err(LogError::OtherContent(path.into()));
        }
        // An earlier release's log has other columns, and a header may stand anywhere.
        if format == LogFormat::Csv && head.lines().next() != Some(&log.columns.join(",")) {
            log.put((log.columns.join(",") + "\n").as_bytes())?;
        }
        log.gap(Timestamp::now(), "the watch was started again")?;
        Ok(log)
    }

    fn file(&self) -> io::Result<File> {
        File::options().create(true).read(true).append(true).open(&self.path)
    }

    /// Locks whichever file has the log's name now. It fails on the one that it has locked already.
    fn lock(&mut self) -> Result<(), TryLockError> {
        if cfg!(unix) {
            let file = self.file().map_err(TryLockError::Error)?;
            file.try_lock()?;
            self.lock = Some(file);
        }
        Ok(())
    }

    /// Writes a port's line: all of `snapshot`, with the time, speed and distance of its `sample`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn sample(&mut self, sample: &Sample, snapshot: &Snapshot) -> Result<(), LogError> {
        let mut line = self.start_line(sample.time, "sample");
        line.insert("port".into(), sample.port.to_string().into());
        line.extend(sample.speed.map(|speed| ("speed".into(), speed.to_string().into())));
        line.extend(sample.distance.map(|distance| ("distance".into(), distance.to_string().into())));
        line.extend(port_keys(sample, snapshot));
        self.put_line(line)
    }

    /// Marks that nothing is known from `time` until the next sample.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn gap(&mut self, time: Timestamp, cause: &str) -> Result<(), LogError> {
        let mut line = self.start_line(time, "gap");
        line.insert("note".into(), cause.lines().next().unwrap_or_default().into());
        self.put_line(line)
    }

    fn start_line(&self, time: Timestamp, event: &str) -> Map<String, Value> {
        let time = format!("{time:.3}");
        let texts = [("time", &*time), ("event", event), ("device", &self.device)];
        let texts = texts.map(|(key, text)| (key.into(), text.into()));
        [(VERSION_KEY.into(), VERSION.into())].into_iter().chain(texts).collect()
    }

    fn put_line(&mut self, line: Map<String, Value>) -> Result<(), LogError> {
        let bytes = match self.format {
            LogFormat::JsonLines => Ok(format!("{}\n", Value::Object(line)).into_bytes()),
            LogFormat::Csv => csv_line(self.columns.iter().map(|column| line.get(column))),
        };
        self.put(&bytes.map_err(|error| LogError::Write(self.path.clone(), error))?)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), LogError> {
        drop(self.lock());
        let write = |mut file: File| {
            let mut last = [b'\n'];
            let is_empty = file.metadata()?.len() == 0;
            if !is_empty {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            let before = match self.format {
                LogFormat::Csv if is_empty => self.columns.join(",") + "\n",
                // A full disk or a power cut has left a line unfinished.
                _ => "\n".repeat(usize::from(last != *b"\n")),
            };
            file.write_all(&[before.as_bytes(), bytes].concat())
        };
        self.file().and_then(write).map_err(|error| LogError::Write(self.path.clone(), error))
    }
}

fn csv_line<'a>(cells: impl Iterator<Item = Option<&'a Value>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells.map(|cell| match cell {
        None => String::new(),
        // A spreadsheet would run these as formulas.
        Some(Value::String(text)) if text.starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        Some(Value::String(text)) => text.replace(char::is_control, " "),
        Some(Value::Bool(flag)) => u8::from(*flag).to_string(),
        Some(number) => number.to_string(),
    }))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
