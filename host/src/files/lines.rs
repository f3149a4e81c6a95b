use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Streams lines of text in bounded memory.
///
/// It reads UTF-8, and UTF-16 with a byte-order mark. Any other byte becomes U+FFFD. Lines end in LF, CRLF or CR.
pub struct TextLines<R> {
    source: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    max_line_bytes: usize,
    after_cr: bool,
    cut: bool,
    line: Vec<u8>,
}

impl<R: Read> TextLines<R> {
    /// Starts reading. Whatever a line holds beyond `max_line_bytes` is dropped.
    pub fn new(source: R, max_line_bytes: usize) -> Self {
        let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(source);
        Self { source: BufReader::new(text), max_line_bytes, after_cr: false, cut: false, line: Vec::new() }
    }

    /// The next line without its ending, or `None` at the end of the text.
    pub fn next_line(&mut self) -> io::Result<Option<&str>> {
        self.line.clear();
        self.cut = false;
        loop {
            let chunk = match self.source.fill_buf() {
                Ok([]) if self.line.is_empty() => return Ok(None),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            let start = usize::from(std::mem::take(&mut self.after_cr) && chunk.starts_with(b"\n"));
            let found = chunk[start..].iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let length = found.unwrap_or(chunk.len() - start);
            let kept = length.min(self.max_line_bytes - self.line.len());
            self.line.extend_from_slice(&chunk[start..][..kept]);
            self.cut |= kept < length;
            self.after_cr = found.is_some_and(|at| chunk[start + at] == b'\r');
            let ends = found.is_some() || chunk.is_empty();
            self.source.consume(start + length + usize::from(found.is_some()));
            if ends {
                // The cut may fall inside a character.
                return Ok(Some(self.line.utf8_chunks().next().map_or("", |chunk| chunk.valid())));
            }
        }
    }

    /// Whether the last line was longer than the limit.
    pub fn was_cut(&self) -> bool {
        self.cut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8], limit: usize) -> Vec<String> {
        let mut reader = TextLines::new(bytes, limit);
        std::iter::from_fn(|| reader.next_line().unwrap().map(String::from)).collect()
    }

    #[test]
    fn every_encoding_and_line_ending_reads_the_same() {
        let expected = ["a\u{a0}b", "", "c"];
        for ending in ["\n", "\r\n", "\r"] {
            let text = format!("\u{feff}{}", expected.join(ending));
            assert_eq!(lines(text.as_bytes(), 80), expected);
            assert_eq!(lines(&text.as_bytes()[3..], 80), expected);
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
                assert_eq!(lines(&bytes, 80), expected);
            }
        }
        assert_eq!(lines(b"a\xa0b\n", 80), ["a\u{fffd}b"]);
    }

    #[test]
    fn a_long_line_is_cut_and_the_next_is_whole() {
        assert_eq!(lines(b"abcdefgh\nij", 4), ["abcd", "ij"]);
    }
}
