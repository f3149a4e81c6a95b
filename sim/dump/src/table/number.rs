//! The cells of a table.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Radix {
    Binary,
    Octal,
    Decimal,
    Hex,
    /// Digits alone and without padding, in a table that has hexadecimal elsewhere.
    Unsure,
}

fn is_unknown(letter: u8) -> bool {
    matches!(letter.to_ascii_lowercase(), b'x' | b'z' | b'u')
}

/// The radix that the cell states, as in `0x1F` or `8'h1F`, and its digits.
fn split_prefix(cell: &str) -> (Option<Radix>, &str) {
    let unsized_cell = cell.find('\'').map_or(cell, |quote| &cell[quote..]);
    match unsized_cell.as_bytes() {
        [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => (Some(Radix::Hex), &unsized_cell[2..]),
        [b'\'', b'h' | b'H', ..] => (Some(Radix::Hex), &unsized_cell[2..]),
        [b'\'', b'b' | b'B', ..] => (Some(Radix::Binary), &unsized_cell[2..]),
        [b'\'', b'd' | b'D', ..] => (Some(Radix::Decimal), &unsized_cell[2..]),
        _ => (None, cell),
    }
}

/// Without what a spreadsheet adds to a whole number.
pub(super) fn plain(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_suffix(".0").or(cell.strip_suffix("E+00")).unwrap_or(cell)
}

/// It may also be a time.
pub(super) fn may_be_number(cell: &str) -> bool {
    split_prefix(cell).1.bytes().all(|it| it.is_ascii_hexdigit() || is_unknown(it) || b"+-.,_".contains(&it))
}

impl Radix {
    /// From a cell of Vivado's second row.
    pub fn named(cell: &str) -> Option<Self> {
        let name = cell.rsplit(' ').next().unwrap_or_default();
        let names = [("binary", Self::Binary), ("octal", Self::Octal), ("hex", Self::Hex)];
        let mut names = names.into_iter().chain(["unsigned", "signed", "decimal"].map(|name| (name, Self::Decimal)));
        names.find(|row| row.0.eq_ignore_ascii_case(name)).map(|row| row.1)
    }

    /// From a column's first cells, and its width if that is known.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, width: Option<u32>, table_has_hex: bool) -> Self {
        let bare: Vec<_> = cells.filter(|it| split_prefix(it).0.is_none() && !it.bytes().all(is_unknown)).collect();
        let all = |holds: fn(u8) -> bool| bare.iter().all(|cell| cell.bytes().all(|it| holds(it) || is_unknown(it)));
        let length =
            bare.first().map(|first| first.len() as u32).filter(|&it| bare.iter().all(|cell| cell.len() as u32 == it));
        let is_padded = bare.iter().any(|cell| cell.len() > 1 && cell.starts_with('0'));
        if all(|it| matches!(it, b'0' | b'1')) && length.is_some_and(|it| width.map_or(it > 16, |width| it == width)) {
            Self::Binary
        } else if bare
            .iter()
            .any(|cell| cell.bytes().all(|it| it.is_ascii_hexdigit()) && cell.contains(char::is_alphabetic))
            || (is_padded || table_has_hex)
                && length.is_some_and(|it| width.map_or(is_padded, |width| it == width.div_ceil(4)))
        {
            Self::Hex
        } else if table_has_hex {
            Self::Unsure
        } else {
            Self::Decimal
        }
    }

    /// Of a column that states none: 1 for a flag, and otherwise the next of 2, 4, 8 and so on, or its binary digits.
    pub fn width_of<'a>(self, cells: impl Iterator<Item = &'a str>) -> u32 {
        let mut number = Number::default();
        let mut bits = |cell: &str| match self {
            // A cell that is no number is reported if its column is used.
            _ if self != Self::Unsure && number.read(cell, self, 256).is_err() => 1,
            Self::Binary => cell.len() as u32,
            Self::Hex if cell.len() >= 8 => (4 * split_prefix(cell).1.len() as u32).next_power_of_two(),
            _ if cell.starts_with('-') => cell.parse::<i32>().map_or(64, |_| 32),
            _ => number.read(cell, self, 256).map_or(32, |()| number.significant_bits().next_power_of_two()),
        };
        cells.map(&mut bits).max().unwrap_or(1).max(1)
    }

    fn bits_per_digit(self) -> Option<u32> {
        [(Self::Binary, 1), (Self::Octal, 3), (Self::Hex, 4)].into_iter().find(|row| row.0 == self).map(|row| row.1)
    }
}

/// A cell's bits, from the right.
#[derive(Default)]
pub(super) struct Number(Vec<Option<bool>>);

impl Number {
    /// Fails with the end of a sentence about the cell.
    pub fn read(&mut self, cell: &str, radix: Radix, width: u32) -> Result<(), String> {
        let (stated, digits) = split_prefix(cell);
        let radix = stated.unwrap_or(radix);
        let no_number = || format!("is no {} number", format!("{radix:?}").to_lowercase().replace("unsure", "whole"));
        self.0.clear();
        if digits.is_empty() {
            return Err("is empty".into());
        } else if digits.bytes().all(is_unknown) {
            self.0.resize(width as usize, None);
        } else if let Some(bits) = radix.bits_per_digit() {
            for letter in digits.bytes().rev().filter(|&it| it != b'_') {
                let digit = char::from(letter).to_digit(1 << bits);
                if digit.is_none() && !is_unknown(letter) {
                    return Err(no_number());
                }
                self.0.extend((0..bits).map(|bit| digit.map(|digit| digit >> bit & 1 == 1)));
            }
        } else {
            let value: i128 = digits.parse().map_err(|_| no_number())?;
            if radix == Radix::Unsure && value > 9 {
                return Err("may be decimal or hexadecimal; under the names, add a row of HEX or UNSIGNED".into());
            }
            let bits = if value < 0 { width } else { 128 - value.leading_zeros() };
            self.0.extend((0..bits).map(|bit| Some(value >> bit.min(127) & 1 == 1)));
        }
        if self.significant_bits() > width {
            return Err(format!(
                "is wider than the column's {width} bits; end its name with its range, as in data[31:0]"
            ));
        }
        Ok(())
    }

    fn significant_bits(&self) -> u32 {
        self.0.iter().rposition(|bit| *bit == Some(true)).map_or(0, |last| last as u32 + 1)
    }

    pub fn bit(&self, bit: u32) -> Option<bool> {
        self.0.get(bit as usize).copied().unwrap_or(Some(false))
    }
}
