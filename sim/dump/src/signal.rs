//! A dump's signals, and the bits that are taken from them.

/// Bits that the dump records as one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub source: usize,
    pub width: u32,
}

/// A scalar or a vector.
#[derive(Clone, Debug)]
pub struct Signal {
    /// The path to it, with dots.
    pub scope: String,
    /// Without its range.
    pub name: String,
    /// The numbers of its leftmost and its rightmost bit.
    range: (i64, i64),
    /// From the right. Some tools record each bit of a vector apart.
    pub(crate) pieces: Vec<Piece>,
}

/// Up to 64 neighbouring bits of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    /// Its place among the header's signals.
    pub signal: usize,
    /// The first bit, counted from the right.
    pub low: u32,
    /// How many.
    pub width: u32,
    /// Each bit is turned over.
    pub inverted: bool,
}

impl Signal {
    /// Parts `data[31:0]`, `data[31..0]` or `data[7]` into the name and the range.
    pub fn split_range(text: &str) -> (&str, Option<(i64, i64)>) {
        let split = || {
            let (name, range) = text.strip_suffix(']')?.rsplit_once('[')?;
            let (left, right) = range.split_once(':').or(range.split_once("..")).unwrap_or((range, range));
            let number = |text: &str| text.trim().parse::<i32>().ok().map(i64::from);
            Some((name.trim_end(), Some((number(left)?, number(right)?))))
        };
        split().unwrap_or((text, None))
    }

    /// Its bits.
    pub fn width(&self) -> u32 {
        self.pieces.iter().fold(0, |sum, piece| sum.saturating_add(piece.width))
    }

    /// Its scope and its name.
    pub fn path(&self) -> String {
        if self.scope.is_empty() { self.name.clone() } else { format!("{}.{}", self.scope, self.name) }
    }

    /// Whether both are one net, under two names.
    pub fn is_alias_of(&self, other: &Self) -> bool {
        self.pieces == other.pieces
    }

    /// The first bit from the right and the width of a part of it, if it has those bits.
    pub fn part(&self, (left, right): (i64, i64)) -> Option<(u32, u32)> {
        let (first, last) = self.range;
        let place = |bit: i64| (first.min(last)..=first.max(last)).contains(&bit).then(|| bit.abs_diff(last) as u32);
        let (left, right) = (place(left)?, place(right)?);
        Some((left.min(right), left.abs_diff(right) + 1))
    }
}

/// Adds a signal, or joins it to the one before if it is the next part of the same vector.
pub(crate) fn declare(signals: &mut Vec<Signal>, scope: &str, name: &str, range: Option<(i64, i64)>, piece: Piece) {
    let range = range.filter(|(left, right)| left.abs_diff(*right) + 1 == u64::from(piece.width));
    let last = signals.last_mut().filter(|last| last.name == name && last.scope == scope);
    match last.zip(range) {
        Some((last, (left, right))) if left + 1 == last.range.1 && last.range.0 >= last.range.1 => {
            last.range.1 = right;
            last.pieces.insert(0, piece);
        }
        Some((last, (left, right))) if right == last.range.0 + 1 && last.range.0 >= last.range.1 => {
            last.range.0 = left;
            last.pieces.push(piece);
        }
        _ if piece.width == 0 => {}
        _ => {
            let range = range.unwrap_or((i64::from(piece.width) - 1, 0));
            signals.push(Signal { scope: scope.into(), name: name.into(), range, pieces: vec![piece] });
        }
    }
}

/// A bit as a simulator writes it. VHDL's weak levels count as strong ones.
#[inline]
pub(crate) fn level(letter: u8) -> Option<bool> {
    match letter {
        b'0' | b'l' | b'L' => Some(false),
        b'1' | b'h' | b'H' => Some(true),
        _ => None,
    }
}
