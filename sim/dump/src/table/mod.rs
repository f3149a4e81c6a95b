//! A logic analyser's CSV: a row of names, perhaps a row of radixes, and a row for each sample.

mod number;

use std::io::{BufRead, BufReader, Read, Seek};

use csv::{ReaderBuilder, StringRecord, Trim};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::sampler::Sampler;
use crate::signal::{Piece, declare};
use crate::{Body, DumpError, Header, Signal, Source, damaged};
use number::{Number, Radix, may_be_number, plain};

/// The start of the text, from which the delimiter, the radixes and the widths are told.
const HEAD_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 1 << 20;
/// Vivado's count of samples, which starts again with each window.
const SAMPLE_COLUMN: &str = "sample in window";

struct Column {
    name: String,
    radix: Radix,
    width: u32,
}

struct Table {
    source: Box<dyn Source>,
    delimiter: u8,
    /// Records before the first sample.
    heading_rows: usize,
    columns: Vec<Column>,
}

fn text(source: &mut Box<dyn Source>) -> Result<DecodeReaderBytes<&mut Box<dyn Source>, Vec<u8>>, DumpError> {
    source.rewind()?;
    Ok(DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source))
}

fn rows<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).from_reader(text)
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().filter(|cell| !cell.is_empty())
}

fn is_sample(row: &StringRecord) -> bool {
    filled(row).count() > 1 && 2 * filled(row).filter(|cell| may_be_number(cell)).count() > filled(row).count()
}

pub(crate) fn open(mut source: Box<dyn Source>) -> Result<(Header, Box<dyn Body>), DumpError> {
    let mut head = Vec::new();
    text(&mut source)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    let is_cut = head.len() as u64 == HEAD_BYTES;
    let delimiter = b";\t,".iter().copied().max_by_key(|&it| memchr::memchr_iter(it, &head).count()).unwrap_or(b',');
    let lossy = |row| StringRecord::from_byte_record_lossy(row);
    let mut first: Vec<_> = rows(&head[..], delimiter).into_byte_records().map_while(Result::ok).map(lossy).collect();
    first.truncate(first.len().saturating_sub(is_cut.into()));

    let heading_rows = first.iter().position(is_sample).ok_or(DumpError::UnknownFormat)?;
    let (heading, samples) = first.split_at(heading_rows);
    let mut heading = heading.iter().rev().filter(|row| filled(row).count() > 1).peekable();
    let radixes = heading.next_if(|row| 2 * filled(row).filter_map(Radix::named).count() > filled(row).count());
    let names = heading.next().ok_or(DumpError::UnknownFormat)?;

    let cells = |at| samples.iter().filter(|row| is_sample(row)).filter_map(move |row| row.get(at).map(plain));
    let has_hex = (0..names.len()).any(|at| Radix::of(cells(at), None, false) == Radix::Hex);
    let (mut signals, mut columns) = (Vec::new(), Vec::new());
    for (at, label) in names.iter().enumerate() {
        let (path, range) = Signal::split_range(label);
        let stated = range.map(|(left, right)| left.abs_diff(right).min(1 << 16) as u32 + 1);
        let radix = radixes.and_then(|row| Radix::named(row.get(at)?));
        let radix = radix.unwrap_or_else(|| Radix::of(cells(at), stated, has_hex));
        let width = stated.unwrap_or_else(|| radix.width_of(cells(at)));
        // Signal Tap writes each level as `module:instance|`.
        let levels: Vec<_> = path.split(['/', '|', '.']).filter_map(|level| level.rsplit(':').next()).collect();
        if let Some((name, scope)) = levels.split_last() {
            // An analyser that samples its own clock sees it stand still.
            let is_still_clock = ["clock", "clk"].contains(name) && cells(at).all(|it| Some(it) == cells(at).next());
            let piece = Piece { source: at, width: if is_still_clock { 0 } else { width } };
            declare(&mut signals, scope.join(".").trim_start_matches('.'), &name.replace(' ', "_"), range, piece);
        }
        columns.push(Column { name: label.into(), radix, width });
    }
    let header = Header { signals, is_table: true, ..Header::default() };
    Ok((header, Box::new(Table { source, delimiter, heading_rows, columns })))
}

/// Fails on a line without end, which would fill the memory.
struct ShortLines<R>(BufReader<R>, usize);

impl<R: Read> Read for ShortLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let chunk = self.0.fill_buf()?;
        self.1 = if memchr::memchr2(b'\n', b'\r', chunk).is_some() { 0 } else { self.1 + chunk.len() };
        if self.1 > MAX_LINE_BYTES {
            Err(std::io::Error::other("a line is over 1 MiB long"))
        } else {
            self.0.read(buffer)
        }
    }
}

impl Body for Table {
    fn play(mut self: Box<Self>, sampler: &mut Sampler) -> Result<(), DumpError> {
        let mut rows = rows(ShortLines(BufReader::new(text(&mut self.source)?), 0), self.delimiter);
        let numbered = self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(SAMPLE_COLUMN));
        let (sources, mut row, mut number) = (sampler.sources(), csv::ByteRecord::new(), Number::default());
        let (mut records, mut time, mut next_sample) = (0, 0, None);
        while !sampler.has_had_enough && rows.read_byte_record(&mut row).map_err(damaged)? {
            records += 1;
            let cell = |at: usize| plain(str::from_utf8(row.get(at).unwrap_or_default()).unwrap_or("?"));
            // A blank row, a remark, or the heading again.
            let is_no_sample = |&at: &usize| cell(at).is_empty() || cell(at) == self.columns[at].name;
            if records <= self.heading_rows
                || sources.iter().all(|at| is_no_sample(at) || Radix::named(cell(*at)).is_some())
            {
                continue;
            }
            if let Some(sample) = numbered.and_then(|at| cell(at).parse::<u64>().ok())
                && next_sample.replace(sample.wrapping_add(1)).is_some_and(|next| next != sample)
            {
                sampler.note_gap();
            }
            for &at in &sources {
                let Column { name, radix, width } = &self.columns[at];
                number.read(cell(at), *radix, *width).map_err(|problem| DumpError::Row {
                    line: row.position().map_or(0, csv::Position::line),
                    problem: format!("{name} is {:?}, which {problem}", cell(at).chars().take(40).collect::<String>()),
                })?;
                sampler.change(time, at, |bit| number.bit(bit));
            }
            sampler.end_row();
            time += 1;
        }
        Ok(())
    }
}
