//! The times that switches print.

use jiff::civil::{DateTime, Time, date};
use jiff::{Span, Unit};

/// `date` and `show clock`, less their weekday and zone.
const FORMATS: [&str; 6] =
    ["%b %d %T%.f %Y", "%T%.f %b %d %Y", "%d %b %Y %T%.f", "%F %T%.f", "%Ft%T%.f", "%Y/%m/%d %T%.f"];

/// Seconds from 1970, if the line is only a date and a time.
/// The zone is ignored: only differences are used.
pub(super) fn timestamp(line: &str) -> Option<f64> {
    if line.len() > 48 || line.bytes().filter(|&byte| byte == b':').count() != 2 {
        return None;
    }
    let is_month = |word: &str| jiff::fmt::strtime::parse("%b", word).is_ok();
    let (words, others): (Vec<_>, Vec<_>) = (line.split([' ', ',']).filter(|word| !word.is_empty()))
        .partition(|word| word.starts_with(|c: char| c.is_ascii_digit()) || is_month(word));
    let time = FORMATS.iter().find_map(|format| DateTime::strptime(format, words.join(" ")).ok())?;
    (others.len() <= 2).then(|| time.duration_since(date(1970, 1, 1).into()).as_secs_f64())
}

/// Seconds in an age such as `00:12:33`, `1d02h` or `291w 4d`.
pub(super) fn age(text: &str) -> Option<f64> {
    let age: Span = text.trim_matches([' ', ':']).parse().ok()?;
    age.total((Unit::Second, date(2001, 1, 1))).ok().filter(|&seconds| seconds > 0.0)
}

/// Seconds from midnight.
pub(super) fn time_of_day(text: &str) -> Option<f64> {
    Some(Time::strptime("%T%.f", text).ok()?.duration_since(Time::MIN).as_secs_f64())
}
