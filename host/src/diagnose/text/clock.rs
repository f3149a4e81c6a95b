//! The times that switches print.

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Seconds from a fixed day, if the line is only a date and a time, as from `date` or `show clock`.
/// The zone is ignored: only differences are used.
pub(super) fn timestamp(line: &str) -> Option<f64> {
    if line.len() > 48 || line.bytes().filter(|&byte| byte == b':').count() != 2 {
        return None;
    }
    let (mut time, mut year, mut month, mut day, mut zones) = (None, None, None, None, 0);
    for word in line.split([' ', ',']).filter(|word| !word.is_empty() && !WEEKDAYS.contains(word)) {
        let numbers: Option<Vec<u16>> = word.split('-').map(|part| part.parse().ok()).collect();
        match (numbers.as_deref(), MONTHS.iter().position(|&name| name == word)) {
            (Some(&[y, m @ 1..=12, d]), _) => (year, month, day) = (Some(y), Some(m), Some(d)),
            (Some(&[d @ 1..=31]), _) => day = Some(d),
            (Some(&[y]), _) => year = Some(y),
            (_, Some(index)) => month = Some(index as u16 + 1),
            _ if word.contains(':') => time = time_of_day(word),
            _ => zones += 1,
        }
    }
    let days = day_number(year?.into(), month?.into(), day?.into());
    (zones <= 1).then_some(days as f64 * 86_400.0 + time?)
}

/// Counts years from March, which puts the leap day last.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day
}

fn time_of_day(word: &str) -> Option<f64> {
    let mut parts = word.split(':').map(|part| part.parse::<f64>().ok().filter(|n| (0.0..100.0).contains(n)));
    Some(parts.next()?? * 3_600.0 + parts.next()?? * 60.0 + parts.next()??)
}

/// Seconds in an age such as `00:12:33`, `1d02h` or `291w 4d`.
pub(super) fn age(text: &str) -> Option<f64> {
    let text = text.trim_matches([' ', ':']);
    if text.contains(':') {
        return time_of_day(text);
    }
    let parts = text.split_inclusive(char::is_alphabetic).map(|part| {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let units = [("y", 31_536_000), ("w", 604_800), ("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)];
        let (_, seconds) = units.into_iter().find(|&(name, _)| name == unit)?;
        Some(f64::from(number.trim().parse::<u32>().ok()?) * f64::from(seconds))
    });
    parts.sum::<Option<f64>>().filter(|&seconds| seconds > 0.0)
}
