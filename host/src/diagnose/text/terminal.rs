//! What a terminal session adds to a switch's output.

use std::borrow::Cow;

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
            return Some((Some(switch), &line[at + 1..]));
        }
    }
    // Support dumps quote each command, or give its path.
    let bare = first.trim_start_matches('`').rsplit('/').next()?;
    let is_command = ["show", "sh", "date;"].contains(&bare) || bare.trim_end_matches([':', '`']).ends_with("show");
    is_command.then_some((None, line))
}
