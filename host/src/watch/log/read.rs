use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::str::FromStr;

use jiff::Timestamp;
use serde_json::Value;

use super::{LogError, LogFormat, MAX_LINE_BYTES, VERSION, VERSION_KEY};
use crate::driver::{PortId, Snapshot};
use crate::files::TextLines;
use crate::watch::sample::LOOSE_COUNTS;
use crate::watch::{Record, Sample};

/// A title or a prompt may stand above the log, in up to this many lines.
const MAX_LINES_ABOVE: u64 = 100;

type Fields = BTreeMap<String, String>;

/// Streams the records of a log of either format, in bounded memory.
///
/// It goes by column names, skips those that it does not know, and reads CSV with semicolons or
/// tabs too. It can go on after a [`LogError::Line`], and ends after any other error.
pub struct LogReader<R> {
    lines: TextLines<R>,
    line: u64,
    ended: bool,
    /// The delimiter and the column names of a CSV log.
    header: Option<(u8, Vec<String>)>,
    started: bool,
    /// The keys that hold whole numbers.
    figures: BTreeSet<String>,
}

impl<R: Read> LogReader<R> {
    /// Starts reading.
    pub fn new(source: R) -> Self {
        let mut figures: BTreeSet<_> =
            Sample::of(&Snapshot::blank(PortId::A), Timestamp::UNIX_EPOCH).values.into_keys().collect();
        figures.extend(LOOSE_COUNTS.iter().map(|&name| name.into()));
        let lines = TextLines::new(source, MAX_LINE_BYTES);
        Self { lines, line: 0, ended: false, header: None, started: false, figures }
    }

    fn next_record(&mut self) -> Result<Option<Record>, LogError> {
        loop {
            let Some(text) = self.lines.next_line()?.map(String::from) else {
                return if self.started { Ok(None) } else { Err(LogError::NotALog) };
            };
            self.line += 1;
            let format = LogFormat::of_first_line(&text);
            self.started |= format.is_some();
            if format == Some(LogFormat::Csv) {
                let delimiter = [b',', b';', b'\t'].into_iter().max_by_key(|&d| text.matches(char::from(d)).count());
                let delimiter = delimiter.unwrap_or(b',');
                let names = cells(&text, delimiter).iter().map(|name| name.to_ascii_lowercase()).collect();
                self.header = Some((delimiter, names));
            } else if !self.started {
                if self.line >= MAX_LINES_ABOVE || text.contains('\0') {
                    return Err(LogError::NotALog);
                }
            } else if !text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)) {
                let damaged = |problem| LogError::Line { line: self.line, problem };
                let fields = self.fields(&text).map_err(damaged)?;
                return match parsed(&fields, VERSION_KEY).map_err(damaged)? {
                    VERSION => self.record(&fields).map(Some).map_err(damaged),
                    other => Err(LogError::Version(other)),
                };
            }
        }
    }

    fn fields(&self, text: &str) -> Result<Fields, String> {
        if self.lines.was_cut() {
            return Err(format!("it is longer than {MAX_LINE_BYTES} bytes"));
        }
        let Some((delimiter, names)) = self.header.as_ref().filter(|_| !text.trim_start().starts_with('{')) else {
            let object: BTreeMap<String, Value> = serde_json::from_str(text).map_err(|_| "it is not a JSON object")?;
            let text_of = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
            let given = object.into_iter().filter(|(_, value)| !value.is_null());
            return Ok(given.map(|(key, value)| (key, text_of(value))).collect());
        };
        let cells = cells(text, *delimiter);
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if cells.len() < named || cells[named..].iter().any(|cell| !cell.is_empty()) {
            return Err(format!("it has {} columns, and the header has {named}", cells.len()));
        }
        Ok(names.iter().cloned().zip(cells).filter(|(_, cell)| !cell.is_empty()).collect())
    }

    fn record(&self, fields: &Fields) -> Result<Record, String> {
        let time: String = parsed(fields, "time")?;
        let unreadable = || format!("time is {:?}, and not a time like 2030-01-31T12:00:00Z", short(&time));
        let time = moment(&time).ok_or_else(unreadable)?;
        match parsed::<String>(fields, "event")?.to_ascii_lowercase().as_str() {
            "gap" => return Ok(Record::Gap { time, cause: fields.get("note").cloned().unwrap_or_default() }),
            "sample" => {}
            other => return Err(format!("event is {:?}, and not sample or gap", short(other))),
        }
        let mut values = BTreeMap::new();
        for (key, text) in fields.iter().filter(|(key, _)| self.figures.contains(*key)) {
            let flag = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
            values.insert(key.clone(), flag.map_or_else(|| parsed(fields, key), |flag| Ok(flag as u64))?);
        }
        // An absent counter would read as zero, and so as a clear.
        if let Some(counter) = bbcredit_hdl::registers::counters::ALL.iter().find(|c| {
            let expected = self.header.as_ref().is_some_and(|(_, names)| names.iter().any(|name| name == c.name));
            (expected || c.name == "elapsed_ticks") && !values.contains_key(c.name)
        }) {
            return Err(format!("it has no {}", counter.name));
        }
        Ok(Record::Sample(Sample {
            time,
            device: fields.get("device").map_or(String::new(), |device| device.replace(char::is_control, " ")),
            port: parsed(fields, "port")?,
            speed: optional(fields, "speed")?,
            distance: optional(fields, "distance")?,
            return_delay: optional(fields, "return_delay")?,
            rx_power_dbm: optional(fields, "rx_power_dbm").ok().flatten().filter(|dbm: &f64| dbm.is_finite()),
            values,
        }))
    }
}

impl<R: Read> Iterator for LogReader<R> {
    type Item = Result<Record, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let record = self.next_record();
        self.ended = !matches!(record, Ok(Some(_)) | Err(LogError::Line { .. }));
        record.transpose()
    }
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    // Making a reader takes longer than all else that is done with a line.
    if !line.contains('"') {
        return line.split(char::from(delimiter)).map(|cell| cell.trim().to_owned()).collect();
    }
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.has_headers(false).delimiter(delimiter).from_reader(line.as_bytes());
    let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
    record.iter().map(|cell| cell.trim().to_owned()).collect()
}

/// An RFC 3339 time, in UTC unless it has an offset.
fn moment(text: &str) -> Option<Timestamp> {
    let text = text.replace(" +", "+").replace(" -", "-");
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

fn short(text: &str) -> String {
    text.chars().take(40).collect()
}

fn optional<T: FromStr>(fields: &Fields, key: &str) -> Result<Option<T>, String> {
    fields.contains_key(key).then(|| parsed(fields, key)).transpose()
}

fn parsed<T: FromStr>(fields: &Fields, key: &str) -> Result<T, String> {
    let text = fields.get(key).ok_or_else(|| format!("it has no {key}"))?;
    // Data-frame libraries write the whole numbers of a column with blanks as 12.0.
    text.strip_suffix(".0").unwrap_or(text).parse().map_err(|_| format!("{key} cannot be {:?}", short(text)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{Distance, Speed};
    use crate::watch::log::LogWriter;

    fn read(text: &str) -> Vec<Result<Record, String>> {
        LogReader::new(text.as_bytes()).map(|record| record.map_err(|error| error.to_string())).collect()
    }

    #[test]
    fn what_is_written_reads_back_and_a_line_cut_short_costs_only_itself() {
        for format in [LogFormat::Csv, LogFormat::JsonLines] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut snapshot = Snapshot::blank(PortId::B);
            (snapshot.tx_credit_remaining, snapshot.status.link_up) = (7, true);
            let time = Timestamp::from_millisecond(1_900_000_000_123).unwrap();
            let sample = Sample {
                device: "usb".into(),
                speed: Some(Speed::G2),
                distance: Some(Distance::from_km(10)),
                ..Sample::of(&snapshot, time)
            };
            let mut log = LogWriter::open(file.path(), format, "usb").unwrap();
            log.sample(&sample, &snapshot).unwrap();
            log.gap(time, "gone, \"again\"").unwrap();
            log.sample(&sample, &snapshot).unwrap();
            assert_eq!(matches!(LogWriter::open(file.path(), format, "usb"), Err(LogError::InUse(_))), cfg!(unix));
            drop(log);
            file.as_file().set_len(file.as_file().metadata().unwrap().len() - 3).unwrap();
            LogWriter::open(file.path(), format, "usb").unwrap().sample(&sample, &snapshot).unwrap();

            let records = read(&std::fs::read_to_string(file.path()).unwrap());
            let gap = Record::Gap { time, cause: "gone, \"again\"".into() };
            assert_eq!(records[..2], [Ok(Record::Sample(sample.clone())), Ok(gap)]);
            assert!(matches!(records[2..], [Err(_), Ok(Record::Gap { .. }), _]), "{records:?}");
            assert_eq!(records[4], Ok(Record::Sample(sample)));
        }
    }

    #[test]
    fn a_spreadsheets_csv_is_read_and_a_rounded_count_is_refused() {
        let text = "Soak\r\nTime;Port;Event;bbcredit_log;elapsed_ticks;\r\n;;;;;\r\n\
                    2030-01-01 00:00:00;A;sample;1;18446744073709551615;\r\n2030-01-01 00:00:01;a;sample;1;1,2E+11;\r\n";
        let records = read(text);
        assert!(matches!(&records[0], Ok(Record::Sample(sample)) if sample.get("elapsed_ticks") == u64::MAX));
        assert_eq!(records[1], Err("line 5: elapsed_ticks cannot be \"1,2E+11\"".into()));
    }

    #[test]
    fn a_time_with_an_offset_is_the_same_moment() {
        for text in ["1970-01-02T05:30:00.5+05:30", "1970-01-01 19:00:00.500-0500", "1970-01-02T00:00:00.5Z"] {
            assert_eq!(moment(text), Some(Timestamp::from_millisecond(86_400_500).unwrap()), "{text}");
        }
        assert_eq!(moment("1970-01-02T00:00:00+5"), None);
    }

    #[test]
    fn other_text_or_a_newer_version_ends_the_reading() {
        assert!(matches!(&read("a,b\n1,2\n")[..], [Err(error)] if error.contains("not a log")));
        assert!(matches!(&read("{\"bbcredit_log\":2}\n{}\n")[..], [Err(error)] if error.contains("version 2")));
    }
}
