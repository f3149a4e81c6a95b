//! Reads the labelled values of one port, in each syntax that devices print them in.

use super::labels::{self, Direction, Meaning};
use super::{Line, clock};
use crate::diagnose::figures::Field;
use crate::diagnose::snapshots::{Clock, Snapshot, Unread};
use crate::units::Speed;

const MAX_UNREAD: usize = 8;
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

/// One port's figures, as far as they have been read.
#[derive(Default)]
pub(super) struct Block {
    pub snapshot: Snapshot,
    /// The direction last named. `0 discards, 0 errors` belongs to the line above.
    direction: Option<Direction>,
    /// A label of `portstats64show` with its upper half, until the lower one comes.
    upper_half: Option<(String, u64)>,
    /// The wait of each lane.
    lanes: Vec<u64>,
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
        if let Some(longest) = self.lanes.iter().copied().max() {
            let sum = self.lanes.iter().copied().fold(0, u64::saturating_add);
            self.snapshot.lane_ticks = Some(sum);
            if figures.txwait_ticks.is_none() {
                *if sum == longest { &mut figures.txwait_ticks } else { &mut figures.lane_txwait_ticks } =
                    Some(longest);
            }
        }
        self.snapshot
    }

    /// Reads a lower-case line.
    pub fn line(&mut self, line: &str) -> Line {
        self.odd_line(line).or_else(|| self.keyed_line(line)).unwrap_or_else(|| self.clauses(line))
    }

    /// Reads one label and its value.
    pub fn value(&mut self, label: &str, value: &str, context: Option<Direction>) -> Line {
        let first = value.split_whitespace().next().unwrap_or_default();
        let number = count(first);
        let figures = &mut self.snapshot.figures;
        let read = match labels::meaning(label, context) {
            None => {
                let Some((count, is_grave)) =
                    number.filter(|&n| n > 0 && n < u64::MAX).zip(labels::sounds_grave(label))
                else {
                    return Line::Unknown;
                };
                self.unread(label, first, (!is_grave).then_some(count));
                return Line::NotUnderstood;
            }
            Some(Meaning::Harmless) => return Line::Unknown,
            // Linux's way to say that the adapter does not count this.
            _ if number == Some(u64::MAX) || first == "0xffffffff" => return Line::Used,
            Some(Meaning::Count(field)) => self.store(field, number),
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
            self.unread(label, first, None);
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

    pub fn unread(&mut self, label: &str, value: &str, harmless_if_rare: Option<u64>) {
        if self.snapshot.unread.len() < MAX_UNREAD {
            let text = format!("{}: {value}", label.trim()).chars().take(100).collect();
            self.snapshot.unread.push(Unread { text, harmless_if_rare });
        }
    }

    fn drop_upper_half(&mut self) {
        if let Some((label, _)) = self.upper_half.take() {
            self.unread(&label, "top_int without bottom_int", None);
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
                return Some(Line::Unknown);
            }
            let shares = shares.split('/').skip(1).chain([""; 3]);
            let read = ["1m", "1hr", "72hr"].iter().zip(shares);
            return read.map(|(window, share)| self.value(&format!("txwait_percent_{window}"), share, None)).max();
        } else {
            return self.lanes_line(line);
        }
        Some(Line::Used)
    }

    /// `... for VL 0-3: 0, 0, 0, 9` or `tim_txcrd_z_vc 0- 3: 0 0 0 9`.
    fn lanes_line(&mut self, line: &str) -> Option<Line> {
        let (label, values) = line.split_once(':')?;
        let label = label.split_once("_vc").or(label.split_once(" for vl")).or(label.split_once(" vl"))?.0;
        let values: Vec<_> = values.split([' ', ',']).filter_map(count).take(16).collect();
        if label.contains("txwait") || label.contains("txcrd_z") {
            self.lanes.truncate(48);
            self.lanes.extend(values);
        } else if let Some(Meaning::Count(field)) = labels::meaning(label, None).filter(|_| label.contains("zero")) {
            field(&mut self.snapshot.figures).get_or_insert(values.into_iter().fold(0, u64::saturating_add));
        } else {
            return Some(Line::Unknown);
        }
        Some(Line::Used)
    }

    /// `stat_ftx 7 Frames transmitted`, `rx_frames:0x7`, `speed = "16 Gbit"` or `Lli: 7 Loss_of_sig: 1`.
    fn keyed_line(&mut self, line: &str) -> Option<Line> {
        let words: Vec<_> = line.split_whitespace().collect();
        if words.len() > 2 && words.chunks(2).all(|pair| pair.len() == 2 && pair[0].ends_with(':')) {
            return words.chunks(2).map(|pair| self.value(pair[0].trim_end_matches(':'), pair[1], None)).max();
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
        if ["class-", "class 2", "class 3", "class f"].iter().any(|class| line.contains(class)) {
            return Line::Unknown;
        }
        if let Some(value) = line.strip_prefix("operating speed is ") {
            return self.value("speed", value, None);
        }
        let named = labels::direction_in(line);
        self.direction = named.or(self.direction);
        let read = split_clauses(line).filter_map(label_and_value).map(|(label, value)| {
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
