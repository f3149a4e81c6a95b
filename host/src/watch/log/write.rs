use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{LogError, LogFormat, MAX_LINE_BYTES, VERSION, VERSION_KEY};
use crate::driver::{PortId, Snapshot};
use crate::watch::Sample;
use crate::watch::sample::flat;

/// Adds to a log. Each line goes to the system whole and at once, so a killed watch loses nothing.
pub struct LogWriter {
    file: File,
    path: PathBuf,
    format: LogFormat,
    device: String,
    columns: Vec<String>,
}

impl LogWriter {
    /// Starts a log of `device`, or carries one on after a gap. It never overwrites anything.
    ///
    /// # Errors
    /// If the file cannot be written, or holds anything but such a log.
    pub fn open(path: &Path, format: LogFormat, device: &str) -> Result<Self, LogError> {
        let failed = |error| LogError::Write(path.into(), error);
        let file = File::options().create(true).append(true).open(path).map_err(failed)?;
        let is_new = file.metadata().map_err(failed)?.len() == 0;
        // The note comes last, so that a line cut short anywhere in its figures lacks a column.
        let leading = [VERSION_KEY, "time", "event", "device", "port", "speed", "distance"].map(String::from);
        let figures = flat(&Snapshot::blank(PortId::A)).into_iter().map(|(key, _)| key);
        let columns: Vec<_> = leading.into_iter().chain(figures).chain(["note".into()]).collect();
        let start = match format {
            LogFormat::Csv => columns.join(",") + "\n",
            LogFormat::JsonLines => format!("{{\"{VERSION_KEY}\":{VERSION},"),
        };
        let mut log = Self { file, path: path.into(), format, device: device.into(), columns };
        if !is_new {
            let (head, last_byte) = ends_of(path).map_err(failed)?;
            if !head.starts_with(start.as_bytes()) {
                return Err(LogError::OtherContent(path.into()));
            }
            if last_byte != b'\n' {
                log.put(b"\n")?;
            }
            log.gap(Timestamp::now(), "the watch was started again")?;
        } else if format == LogFormat::Csv {
            log.put(start.as_bytes())?;
        }
        Ok(log)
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
        line.extend(flat(snapshot));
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
        self.file.write_all(bytes).map_err(|error| LogError::Write(self.path.clone(), error))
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

/// The start of a file that is not empty, and its last byte.
fn ends_of(path: &Path) -> io::Result<(Vec<u8>, u8)> {
    let (mut file, mut head, mut last) = (File::open(path)?, Vec::new(), [0]);
    Read::by_ref(&mut file).take(MAX_LINE_BYTES as u64).read_to_end(&mut head)?;
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok((head, last[0]))
}
