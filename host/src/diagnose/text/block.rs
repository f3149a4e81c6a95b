//! Reads the labelled values of one port, in each syntax that devices print them in.

use super::labels::{self, Direction, Meaning};
use super::{Line, clock};
use crate::diagnose::PortFigures;
use crate::diagnose::figures::{COUNTERS, Field, field};
use crate::diagnose::snapshots::{Clock, Snapshot, TICK};
use crate::units::Speed;

const MAX_UNREAD: usize = 8;
const IMPOSSIBLE: &str = "no counter can have this value, so it is not used";
const UP: [&str; 4] = ["up", "trunking", "online", "2"];
#[rustfmt::skip]
const DOWN: [&str; 24] = [
    "down", "administratively", "notconnected", "sfpabsent", "errdisabled", "isolated", "linkfailure", "offline",
    "linkdown", "disabled", "faulty", "no_light", "no_module", "no_sync", "no_sigdet", "no_card", "in_sync", "mod_inv",
    "mod_val", "laser_flt", "port_flt", "hard_flt", "3", "5",
];

/// Whether a word for a port's state means that it is up. The digits are those of Brocade's REST interface.
pub(super) fn is_up(state: &str) -> Option<bool> {
    (UP.contains(&state) || DOWN.contains(&state)).then(|| UP.contains(&state))
}

/// A speed such as `16 gbps`, `n8` or `32000000000`.
pub(super) fn speed(text: &str) -> Option<Speed> {
    let digits = text.trim_start_matches('n').split(|c: char| !c.is_ascii_digit()).next()?;
    let number: u64 = digits.parse().ok()?;
    let gfc = [1_000_000_000, 1_000, 1].into_iter().find(|&unit| number >= unit).map(|unit| number / unit)?;
    Speed::from_gfc(gfc.try_into().ok()?)
}

/// A count such as `903`, `1,204`, `0x29` or `412.7m`.
pub(super) fn count(word: &str) -> Option<u64> {
    if let Some(digits) = word.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    let suffixes = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('t', 1e12)];
    match suffixes.iter().find_map(|&(suffix, scale)| Some((word.strip_suffix(suffix)?, scale))) {
        Some((number, scale)) => {
            let number = number.parse::<f64>().ok().filter(|n| (0.0..1e6).contains(n))?;
            Some((number * scale).round() as u64)
        }
        None => word.strip_suffix(".0").unwrap_or(word).replace(',', "").parse().ok(),
    }
}

fn is_impossible(meaning: Meaning, word: &str) -> bool {
    // What adding a 32-bit -1 leaves in a wider counter.
    let is_overflow = |count: u64| count >= 1 << 31 && (count as i32).unsigned_abs() < 1 << 12;
    let is_rare = matches!(meaning, Meaning::Rare(_) | Meaning::Part(_));
    let is_beyond = count(word).is_some_and(|n| n >= 1 << 62 || (is_rare && is_overflow(n)));
    (is_rare || matches!(meaning, Meaning::Count(_) | Meaning::Words(_)))
        && (is_beyond || word.parse::<i64>().is_ok_and(i64::is_negative))
}

/// One port's figures, as far as they have been read.
#[derive(Default)]
pub(super) struct Block {
    pub snapshot: Snapshot,
    /// The direction last named. `0 discards, 0 errors` belongs to the line above.
    direction: Option<Direction>,
    /// A label of `portstats64show` with its upper half, until the lower one comes.
    upper_half: Option<(String, u64)>,
    /// The sums of what comes in parts or by lane. A total that is printed beats them.
    parts: PortFigures,
    /// Whether two labels may give one figure, as in JSON. In text a second value is some other port's.
    pub keeps_largest: bool,
}

impl Block {
    pub fn finish(mut self) -> Snapshot {
        self.drop_upper_half();
        let figures = &mut self.snapshot.figures;
        figures.caveats.narrow &= {
            let words = [figures.bytes_in, figures.bytes_out].map(|bytes| bytes.map(|bytes| bytes / 4));
            words.iter().chain(&[figures.frames_in, figures.frames_out]).all(|&count| count < Some(1 << 32))
        };
        self.drop_impossible();
        let (figures, parts) = (&mut self.snapshot.figures, &mut self.parts);
        self.snapshot.lane_ticks = parts.txwait_ticks;
        parts
            .lane_txwait_ticks
            .take_if(|&mut longest| figures.txwait_ticks.is_some() || parts.txwait_ticks == Some(longest));
        COUNTERS.iter().for_each(|field| *field(figures) = field(figures).or(*field(parts)));
        self.snapshot
    }

    /// Leaves out what the port's other figures rule out.
    fn drop_impossible(&mut self) {
        let it = &self.snapshot.figures;
        let ticks = it.age().map(|seconds| (2.0 * (seconds + 60.0) / TICK) as u64);
        let frames = it.frames_in.zip(it.frames_out).filter(|_| !it.caveats.narrow && !self.snapshot.rounded);
        let frames = frames.map(|(one, other)| one.saturating_add(other).max(1 << 24));
        let limits: [(&str, Option<u64>, &[Field]); 3] = [
            (
                "credits",
                Some(0xFFFF),
                &[field!(tx_credits), field!(rx_credits), field!(tx_credit_remaining), field!(rx_credit_remaining)],
            ),
            ("more time at zero credit than has passed", ticks, &[field!(txwait_ticks)]),
            (
                "more bad frames than frames",
                frames,
                &[field!(crc_errors), field!(bad_eof), field!(too_short), field!(too_long)],
            ),
        ];
        for (what, limit, fields) in limits {
            for field in fields {
                if let Some(value) =
                    field(&mut self.snapshot.figures).take_if(|value| limit.is_some_and(|most| *value > most))
                {
                    self.doubt(IMPOSSIBLE, what, &value.to_string());
                }
            }
        }
    }

    /// Reads a lower-case line.
    pub fn line(&mut self, line: &str) -> Line {
        self.odd_line(line).or_else(|| self.keyed_line(line)).unwrap_or_else(|| self.clauses(line))
    }

    /// Reads one label and its value.
    pub fn value(&mut self, label: &str, value: &str, context: Option<Direction>) -> Line {
        if let Some(read) = self.lanes(label, value) {
            return read;
        }
        let first = value.split_whitespace().next().unwrap_or_default();
        let number = count(first);
        let figures = &mut self.snapshot.figures;
        let read = match labels::meaning(label, context) {
            None => return self.unknown(label, value),
            Some(Meaning::Harmless) => return Line::Unknown,
            // Linux's way to say that the adapter does not count this.
            _ if number == Some(u64::MAX) || first == "0xffffffff" => return Line::Used,
            Some(meaning) if is_impossible(meaning, first) => {
                self.doubt(IMPOSSIBLE, label, first);
                return Line::Unusable;
            }
            Some(Meaning::Count(field) | Meaning::Rare(field)) => self.store(field, number),
            Some(Meaning::Part(field)) => number.map(|count| self.add_part(field, count)).is_some(),
            Some(Meaning::Index) => return set(&mut self.snapshot.index, number),
            Some(meaning @ (Meaning::Words(field) | Meaning::NarrowWords(field))) => {
                figures.caveats.narrow = matches!(meaning, Meaning::NarrowWords(_));
                self.store(field, number.and_then(|words| words.checked_mul(4)))
            }
            Some(Meaning::UndirectedTimeouts) => {
                figures.timeouts_lack_direction = Some(true);
                self.store(|figures| &mut figures.timeout_discards, number)
            }
            Some(Meaning::Percent(field)) => {
                *field(figures) = count(first.trim_end_matches('%')).map(|percent| percent.min(100) as f64 / 100.0);
                field(figures).is_some()
            }
            Some(Meaning::Speed) => return set(&mut figures.speed, speed(value)),
            // `portshow` puts a number first.
            Some(Meaning::State) => return set(&mut figures.link_up, value.split_whitespace().rev().find_map(is_up)),
            Some(Meaning::ReturnDelay) => return set(&mut figures.return_delay, first.parse().ok()),
            Some(Meaning::Age) => {
                let seconds = first.parse().ok().filter(|age: &f64| age.is_finite()).or(number.map(|n| n as f64));
                return set(&mut figures.seconds_since_clear, seconds.or_else(|| clock::age(value)));
            }
            Some(Meaning::UnixTime) => {
                return set(
                    &mut self.snapshot.clock,
                    number.map(|seconds| Clock { epoch: 0, seconds: seconds as f64 }),
                );
            }
        };
        if !read {
            self.unread(label, first);
        }
        if read { Line::Used } else { Line::Unusable }
    }

    fn store(&mut self, field: Field, value: Option<u64>) -> bool {
        let slot = field(&mut self.snapshot.figures);
        if slot.is_none() || self.keeps_largest {
            *slot = value.max(*slot);
        }
        value.is_some() && (self.keeps_largest || *slot == value)
    }

    fn add_part(&mut self, field: Field, count: u64) {
        let sum = field(&mut self.parts).get_or_insert(0);
        *sum = sum.saturating_add(count);
    }

    fn doubt(&mut self, why: &str, label: &str, value: &str) {
        if self.snapshot.unread.len() < MAX_UNREAD {
            let line: String = format!("{}: {value}", label.trim()).chars().take(100).collect();
            self.snapshot.unread.push(format!("{why}: {}", line.trim_end_matches([':', ' '])));
        }
    }

    pub fn unread(&mut self, label: &str, value: &str) {
        self.doubt("this was not understood", label, value);
    }

    /// A label that means nothing to us matters if it sounds like trouble, and has counted some.
    fn unknown(&mut self, label: &str, value: &str) -> Line {
        let mut numbers = if value.is_empty() { label } else { value }.split([' ', '/', '(', ')', '%', '=']);
        let is_some = |word: &str| {
            let number = if value.is_empty() { word } else { word.trim_end_matches(['m', 'u', 'n', 's', 'e', 'c']) };
            count(word).map_or(number.parse().is_ok_and(f64::is_normal), |n| n > 0 && n < u64::MAX)
        };
        let has_counted = count(value.split(' ').next().unwrap_or_default()) != Some(0) && numbers.any(is_some);
        if !(has_counted && (labels::sounds_grave(label) || labels::sounds_grave(value))) {
            return Line::Unknown;
        }
        self.unread(label, value);
        Line::NotUnderstood
    }

    fn drop_upper_half(&mut self) {
        if let Some((label, _)) = self.upper_half.take() {
            self.unread(&label, "top_int without bottom_int");
        }
    }

    /// The lines that hold more, or less, than one whole value.
    fn odd_line(&mut self, line: &str) -> Option<Line> {
        let words: Vec<_> = line.split_whitespace().take(3).collect();
        if let [label, upper, "top_int" | "top_int:"] = words[..] {
            self.drop_upper_half();
            self.upper_half = Some((label.into(), count(upper)?));
        } else if let [lower, "bottom_int" | "bottom_int:", ..] = words[..] {
            let (lower, (label, upper)) = (count(lower)?, self.upper_half.take()?);
            return Some(self.value(&label, &(u128::from(upper) << 32 | u128::from(lower)).to_string(), None));
        } else if let Some(rest) = line.strip_prefix("last clearing of") {
            self.snapshot.figures.seconds_since_clear = clock::age(rest.split_once("counters")?.1);
        } else if let Some((label, shares)) = line.split_once("1s/1m/1h/72h") {
            if !label.contains("tx") || label.contains("vl") {
                return Some(if label.contains("tx") { Line::Unknown } else { self.unknown(label, shares) });
            }
            let shares = shares.split('/').skip(1).chain([""; 3]);
            let read = ["1m", "1hr", "72hr"].iter().zip(shares);
            return read.map(|(window, share)| self.value(&format!("txwait_percent_{window}"), share, None)).max();
        } else {
            let (label, values) = line.split_once(':').unwrap_or((line, ""));
            return self.lanes(label, values);
        }
        Some(Line::Used)
    }

    /// `... for VL 0-3: 0, 0, 0, 9`, `9 ... for VL 2`, `txwait_vl2` or `tim_txcrd_z_vc 0- 3: 0 0 0 9`.
    fn lanes(&mut self, label: &str, values: &str) -> Option<Line> {
        let before = |mark| label.split_once(mark).filter(|(_, lane)| !lane.starts_with(char::is_alphabetic));
        let (label, lanes) = ["_vc", "_vl", " for vl", " vl"].into_iter().find_map(before)?;
        let (values, label) = label.split_once(' ').filter(|it| count(it.0).is_some()).unwrap_or((values, label));
        let Some(meaning) = labels::meaning(label, None) else {
            return Some(self.unknown(label, values.replace(',', " ").trim_start_matches([' ', '0'])));
        };
        let (Meaning::Count(field) | Meaning::Rare(field) | Meaning::Part(field)) = meaning else {
            return Some(Line::Unknown);
        };
        // Where only commas can part the lanes, they are not between thousands.
        let values =
            if lanes.contains('-') && !values.trim().contains(' ') { &values.replace(',', " ") } else { values };
        for word in values.split_whitespace().flat_map(split_clauses).filter(|word| word.contains(char::is_numeric)) {
            let Some(count) = count(word).filter(|_| !is_impossible(meaning, word)) else {
                self.doubt(IMPOSSIBLE, label, word);
                continue;
            };
            let waited = self.parts.txwait_ticks;
            self.add_part(field, count);
            let longest = &mut self.parts.lane_txwait_ticks;
            *longest = (*longest).max((self.parts.txwait_ticks != waited).then_some(count));
        }
        Some(Line::Used)
    }

    /// `stat_ftx 7 Frames transmitted`, `rx_frames:0x7`, `speed = "16 Gbit"` or `Lli: 7 Loss_of_sig: 1`.
    fn keyed_line(&mut self, line: &str) -> Option<Line> {
        let words: Vec<_> = line.split_whitespace().collect();
        if words.len() > 2 && words.chunks(2).all(|pair| pair.len() == 2 && pair[0].ends_with(':')) {
            return words.chunks(2).map(|pair| self.value(pair[0].trim_end_matches(':'), pair[1], None)).max();
        }
        // AIX has a column for each direction, under a heading that names the first.
        if let ([label @ ("frames:" | "words:"), first, second], Some(way)) = (&words[..], self.direction) {
            let other = if way == Direction::In { Direction::Out } else { Direction::In };
            return Some(self.value(label, first, Some(way)).max(self.value(label, second, Some(other))));
        }
        let (key, rest) = line.split_at(line.find([' ', ':', '='])?);
        let is_key = rest.trim_start().starts_with([':', '='])
            || (key.contains('_') && !key.starts_with("bb_sc"))
            || (key == "speed" && rest.starts_with(" is"));
        let value = rest.trim_start_matches(" is ").trim_matches([' ', ':', '=', '"', ',']);
        (is_key && key.starts_with(|c: char| c.is_ascii_lowercase() || c == '"'))
            .then(|| self.value(key.trim_matches('"'), value, None))
    }

    /// `7 frames input`, `Rx total frames: 7` or `7 frames, 9 bytes received`.
    fn clauses(&mut self, line: &str) -> Line {
        // Class rows look like totals, and what follows their comma has no label of its own.
        if let Some(class) = ["class-", "class 2", "class 3", "class f"].iter().find(|&class| line.contains(class)) {
            let line = line.replace(class, "class_");
            return split_clauses(&line).map(|clause| self.unknown(clause, "")).max().unwrap_or(Line::Unknown);
        }
        if let Some(value) = line.strip_prefix("operating speed is ") {
            return self.value("speed", value, None);
        }
        let named = labels::direction_in(line);
        self.direction = named.or(self.direction);
        let read = split_clauses(line).map(|clause| {
            let Some((label, value)) = label_and_value(clause) else {
                return if labels::meaning(clause, None).is_some() { Line::Unknown } else { self.unknown(clause, "") };
            };
            let context = if ["discards", "errors"].contains(&label) { self.direction } else { named };
            self.value(label, value, context)
        });
        read.max().unwrap_or(Line::Unknown)
    }
}

fn set<T>(slot: &mut Option<T>, value: Option<T>) -> Line {
    let read = if value.is_some() { Line::Used } else { Line::Unknown };
    *slot = value.or(slot.take());
    read
}

fn label_and_value(clause: &str) -> Option<(&str, &str)> {
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && !word.starts_with("2.5us");
    if let Some((label, value)) = clause.rsplit_once(':') {
        return Some((label, value.trim()));
    }
    let (before, last) = clause.rsplit_once(' ')?;
    if last.ends_with("/sec") {
        return Some((last, before.split_whitespace().next_back()?));
    }
    let leading = clause.split_once(' ').filter(|(value, _)| is_number(value));
    leading.map(|(value, label)| (label.trim(), value)).or(is_number(last).then_some((before, last)))
}

/// Splits at commas, except those between thousands.
fn split_clauses(line: &str) -> impl Iterator<Item = &str> {
    let bytes = line.as_bytes();
    let is_digit = move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let groups_digits =
        move |at: usize| at > 0 && is_digit(at - 1) && (at + 1..at + 4).all(is_digit) && !is_digit(at + 4);
    let ends = line.match_indices(',').map(|(at, _)| at).filter(move |&at| !groups_digits(at));
    let mut start = 0;
    ends.chain([line.len()]).map(move |end| line[std::mem::replace(&mut start, end + 1)..end].trim())
}
