//! A checksum inside a text file, which shows any later edit.

use std::path::Path;

const LABEL: &str = "Written by bbcredit, which may replace it until it is edited: ";
const COLUMN: &str = "bbcredit_checksum";

/// How a format holds a checksum without disturbing its readers.
#[derive(Clone, Copy)]
pub(super) enum Seal {
    /// A last line, between these.
    Comment(&'static str, &'static str),
    /// The last key of a JSON object.
    Key,
    /// The last column of a CSV table, the same in every row.
    Column,
}

impl Seal {
    pub const HASH: Self = Self::Comment("# ", "");
    pub const MARKUP: Self = Self::Comment("<!-- ", " -->");

    /// The one for a source file of this name.
    pub fn of_source(name: &Path) -> Self {
        match name.extension().and_then(|it| it.to_str()).unwrap_or_default() {
            "v" | "sv" | "c" | "h" | "rdl" => Self::Comment("/* ", " */"),
            "md" => Self::MARKUP,
            "json" => Self::Key,
            "svf" => Self::Comment("! ", ""),
            _ => Self::HASH,
        }
    }

    /// `text` with its checksum. Lines end in LF, so that the sum survives a checkout that changes their endings.
    pub fn put_on(self, text: &str) -> String {
        let text = format!("{}\n", text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n'));
        let sum = crc32fast::hash(text.as_bytes());
        match self {
            Self::Comment(open, close) => format!("{text}{open}{LABEL}{sum:08x}{close}\n"),
            Self::Key => format!("{},\n  \"checksum\": \"{LABEL}{sum:08x}\"\n}}\n", text.trim_end_matches("\n}\n")),
            Self::Column => {
                let cells = [COLUMN.into()].into_iter().chain(std::iter::repeat(sum.to_string()));
                text.lines().zip(cells).map(|(row, cell)| format!("{row},{cell}\n")).collect()
            }
        }
    }

    /// Whether `text`, whose lines end in LF, is as it was sealed. `None` if it has no checksum.
    pub fn holds(self, text: &str) -> Option<bool> {
        let text = text.trim_end();
        let body = match self {
            Self::Comment(open, _) => text.rsplit_once(LABEL)?.0.trim_end_matches(open).to_owned(),
            Self::Key => format!("{}\n}}\n", text.rsplit_once(",\n  \"checksum\"")?.0),
            Self::Column => {
                text.lines().map(|row| Some(format!("{}\n", row.rsplit_once(',')?.0))).collect::<Option<_>>()?
            }
        };
        Some(self.put_on(&body).trim_end() == text)
    }
}
