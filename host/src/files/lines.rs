use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

/// Streams lines of text in bounded memory.
///
/// It reads UTF-8 and UTF-16, with or without a byte-order mark, and takes a line that is not
/// valid UTF-8 as Latin-1. Lines end in LF, CRLF or CR.
pub struct TextLines<R> {
    source: BufReader<Chain<Cursor<Vec<u8>>, R>>,
    encoding: Encoding,
    max_line_bytes: usize,
    after_cr: bool,
    cut: bool,
    bytes: Vec<u8>,
    line: String,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

impl<R: Read> TextLines<R> {
    /// Starts reading. Whatever a line holds beyond `max_line_bytes` is dropped.
    pub fn new(mut source: R, max_line_bytes: usize) -> io::Result<Self> {
        let mut head = Vec::new();
        source.by_ref().take(4).read_to_end(&mut head)?;
        let (encoding, mark) = match head[..] {
            [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, 3),
            [0xff, 0xfe, ..] => (Encoding::Utf16(u16::from_le_bytes), 2),
            [0xfe, 0xff, ..] => (Encoding::Utf16(u16::from_be_bytes), 2),
            [1..=255, 0, 1..=255, 0] => (Encoding::Utf16(u16::from_le_bytes), 0),
            [0, 1..=255, 0, 1..=255] => (Encoding::Utf16(u16::from_be_bytes), 0),
            _ => (Encoding::Utf8, 0),
        };
        let rest = Cursor::new(head.split_off(mark)).chain(source);
        Ok(Self {
            source: BufReader::with_capacity(1 << 16, rest),
            encoding,
            max_line_bytes,
            after_cr: false,
            cut: false,
            bytes: Vec::new(),
            line: String::new(),
        })
    }

    /// The next line without its ending, or `None` at the end of the text.
    pub fn next_line(&mut self) -> io::Result<Option<&str>> {
        loop {
            self.bytes.clear();
            self.cut = false;
            let ending = match self.encoding {
                Encoding::Utf8 => self.gather_bytes()?,
                Encoding::Utf16(unit) => self.gather_units(unit)?,
            };
            let after_cr = std::mem::replace(&mut self.after_cr, ending == Some(b'\r'));
            match ending {
                None if self.bytes.is_empty() => return Ok(None),
                Some(b'\n') if after_cr && self.bytes.is_empty() => {}
                _ => break,
            }
        }
        self.line.clear();
        match (self.encoding, std::str::from_utf8(&self.bytes)) {
            (Encoding::Utf8, Ok(text)) => self.line.push_str(text),
            (Encoding::Utf8, Err(_)) => self.line.extend(self.bytes.iter().map(|&b| char::from(b))),
            (Encoding::Utf16(unit), _) => {
                let units = self.bytes.as_chunks().0.iter().map(|&pair| unit(pair));
                let chars = char::decode_utf16(units);
                self.line.extend(chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            }
        }
        Ok(Some(&self.line))
    }

    /// Whether the last line was longer than the limit.
    pub fn was_cut(&self) -> bool {
        self.cut
    }

    fn gather_bytes(&mut self) -> io::Result<Option<u8>> {
        loop {
            let chunk = match self.source.fill_buf() {
                Ok([]) => return Ok(None),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            let found = chunk.iter().position(|&b| b == b'\n' || b == b'\r');
            let length = found.unwrap_or(chunk.len());
            let kept = length.min(self.max_line_bytes - self.bytes.len());
            self.bytes.extend_from_slice(&chunk[..kept]);
            self.cut |= kept < length;
            let ending = found.map(|at| chunk[at]);
            self.source.consume(length + usize::from(ending.is_some()));
            if ending.is_some() {
                return Ok(ending);
            }
        }
    }

    fn gather_units(&mut self, unit: fn([u8; 2]) -> u16) -> io::Result<Option<u8>> {
        loop {
            let mut pair = [0; 2];
            match self.source.read_exact(&mut pair) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
                other => other?,
            }
            match unit(pair) {
                ending @ (0x0a | 0x0d) => return Ok(Some(ending as u8)),
                _ if self.bytes.len() + 2 > self.max_line_bytes => self.cut = true,
                _ => self.bytes.extend_from_slice(&pair),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8], limit: usize) -> Vec<String> {
        let mut reader = TextLines::new(bytes, limit).unwrap();
        std::iter::from_fn(|| reader.next_line().unwrap().map(String::from)).collect()
    }

    #[test]
    fn every_encoding_and_line_ending_reads_the_same() {
        let expected = ["a\u{a0}b", "", "c"];
        for ending in ["\n", "\r\n", "\r"] {
            for mark in ["", "\u{feff}"] {
                let text = format!("{mark}{}", expected.join(ending));
                assert_eq!(lines(text.as_bytes(), 80), expected);
                for order in [u16::to_le_bytes, u16::to_be_bytes] {
                    let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
                    assert_eq!(lines(&bytes, 80), expected);
                }
            }
        }
        assert_eq!(lines(b"a\xa0b\n\nc\n", 80), expected);
    }

    #[test]
    fn a_long_line_is_cut_and_the_next_is_whole() {
        assert_eq!(lines(b"abcdefgh\nij", 4), ["abcd", "ij"]);
    }
}
