//! What a terminal session adds to a switch's output.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::clock;

const PAGER_MARKS: [&str; 4] = ["--More--", "-- More --", "--more--", "Type <CR> to continue, Q<CR> to stop:"];

/// A line as it looked on the screen: no colour codes, pager marks or unusual spaces.
pub(crate) fn clean(line: &str) -> Cow<'_, str> {
    let mut line = Cow::from(line);
    if !line.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        line = printable(&line).into();
    }
    // Most lines cannot hold one, and this test is far quicker than the search.
    if !line.contains("--") && !line.contains('<') {
        return line;
    }
    for mark in PAGER_MARKS {
        if line.contains(mark) {
            line = line.replace(mark, " ").into();
        }
    }
    line
}

fn printable(line: &str) -> String {
    let plain = |c: char| match c {
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => None,
        '\u{2010}'..='\u{2015}' => Some('-'),
        // What is left of a non-breaking space that was not saved as UTF-8.
        c if c.is_whitespace() || c == char::REPLACEMENT_CHARACTER => Some(' '),
        c => Some(c),
    };
    let mut text = String::new();
    for after_backspace in line.chars().filter_map(plain).collect::<String>().split('\x08') {
        text.pop();
        text.extend(strip_ansi_escapes::strip_str(after_backspace).chars().filter(|c| !c.is_control()));
    }
    text
}

/// If the line is a prompt or a command, the switch's name where shown, and the command.
pub(super) fn command(line: &str) -> Option<(Option<&str>, &str)> {
    let first = line.split(' ').next()?;
    if let Some(at) = first.find(['#', '>']) {
        // `name(config-if)#` on Cisco; `name:user>` or `name:FID128:user>` on Brocade.
        let prompt = &first[..at];
        let switch = prompt.rsplit_once(':').map_or(prompt, |(switch, _)| switch).split('(').next()?;
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
        if (1..=80).contains(&switch.len()) && switch.chars().all(is_name) {
            // Many switches still have the factory's name.
            return Some((Some(switch).filter(|name| !["switch", "swd77"].contains(name)), &line[at + 1..]));
        }
    }
    // Support dumps quote each command, or give its path.
    let bare = first.trim_start_matches('`').rsplit('/').next()?;
    let is_command = ["show", "sh", "date;"].contains(&bare) || bare.trim_end_matches([':', '`']).ends_with("show");
    is_command.then_some((None, line))
}

/// The time that a terminal put before a line, and the rest of the line.
pub(super) struct Stamped<'a> {
    /// From 1970 if the stamp has a date that we read, and otherwise from midnight.
    pub seconds: Option<f64>,
    pub has_date: bool,
    pub rest: &'a str,
}

pub(super) fn stamped(line: &str) -> Option<Stamped<'_>> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(?:[A-Za-z]{3} ){1,2} ?[0-9]{1,2}(?: [0-9]{4})? |[0-9][0-9/.-]{5,9}[ T_]";
        let stamp = format!(r"((?:{date})?([0-9]{{1,2}}:[0-9]{{2}}:[0-9]{{2}}(?:\.[0-9]+)?)(?: 20[0-9]{{2}}\])?)");
        let pattern =
            format!(r"^[\[(<]?{stamp}(?:,[0-9]+)?(?:Z| ?[+-][0-9:]{{4,5}}| [AP]M| UTC)?[\])>]?(?::| -| \|)?(?: |$)?");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    if line.bytes().take(32).filter(|&byte| byte == b':').count() < 2 {
        return None;
    }
    // What `date` and `show clock` print is no stamp.
    let found = STAMP.captures(line).filter(|_| clock::timestamp(&line.to_ascii_lowercase()).is_none())?;
    let dated = clock::timestamp(&found[1].trim_end_matches(']').to_ascii_lowercase());
    let seconds = dated.or_else(|| clock::time_of_day(&found[2]));
    Some(Stamped { seconds, has_date: dated.is_some(), rest: &line[found[0].len()..] })
}

/// The host in Ansible's `ok: [name] => {` or `name | SUCCESS => {`, and what follows the arrow.
pub(super) fn ansible_result(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = line.rsplit_once(" =>").filter(|_| line.len() < 300).or_else(|| line.split_once(" =>"))?;
    let in_brackets = || before.strip_prefix("ok: [").or(before.strip_prefix("changed: ["))?.split_once(']');
    Some((in_brackets().or_else(|| before.split_once(" | "))?.0, rest.trim_start()))
}

/// A line of a list in YAML or in a piece of JSON, less its dash and quotes.
pub(super) fn unlisted(line: &str) -> &str {
    let item = line.trim().trim_start_matches("- ");
    let quoted =
        ['"', '\''].iter().find_map(|&quote| item.strip_prefix(quote)?.trim_end_matches(',').strip_suffix(quote));
    quoted.filter(|text| !text.contains("\": ")).unwrap_or(if item.len() < line.trim().len() { item } else { line })
}

/// Joins what a narrow terminal or a mail program broke in two.
#[derive(Default)]
pub(super) struct Unwrapper {
    held: String,
    /// The length of the held line's last piece, and the longest piece so far.
    last_piece: usize,
    widest: usize,
}

impl Unwrapper {
    /// No terminal is narrower.
    const NARROWEST: usize = 56;

    /// Takes a line, and gives the one before it unless this continues that.
    pub fn push(&mut self, line: &str, starts_anew: impl Fn(&str) -> bool) -> Option<String> {
        let (held, text) = (&self.held, line.trim());
        // Text whose spaces were squeezed has lost its columns.
        let is_full = self.last_piece == self.widest && held.contains("  ");
        let first_word = text.split(' ').next().unwrap_or_default();
        let overflowed = held.starts_with("  ") && self.last_piece + 1 + first_word.len() >= self.widest;
        let is_wordy = text.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).count() > 1;
        let continues = match (line.starts_with("  "), text.contains(char::is_alphabetic)) {
            _ if text.is_empty() || self.last_piece < Self::NARROWEST || held.len() > 1000 => false,
            (true, true) => false,
            (true, false) => is_full || held.trim_end().ends_with(':'),
            (false, _) => overflowed || (is_full && !is_wordy) || held.trim_end().ends_with(':') && !is_wordy,
        };
        let joins = continues && !starts_anew(text);
        let is_unit = held.ends_with(|c: char| c.is_ascii_digit())
            && first_word.len() > 3
            && first_word.starts_with(char::is_alphabetic);
        self.last_piece = line.len();
        if joins || line.contains("  ") {
            self.widest = self.widest.max(line.len());
        }
        if !joins {
            return Some(std::mem::replace(&mut self.held, line.into()));
        }
        self.held.extend((!is_full || is_unit).then_some(' '));
        self.held.push_str(line);
        None
    }

    pub fn finish(&mut self) -> String {
        self.last_piece = 0;
        std::mem::take(&mut self.held)
    }
}
