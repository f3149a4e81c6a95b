//! An encoder built on a published table, to judge the gateware by.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bbcredit_hdl::protocol::{EOF_POSITIVE_FORM, EOFS};

/// Data, and whether the first byte is a control character.
pub type Word = (u32, bool);

/// For each byte and control flag, the codes after a negative and a positive disparity, first bit lowest.
pub static CODES: LazyLock<BTreeMap<(u8, bool), [u64; 2]>> = LazyLock::new(|| {
    let row = |line: &str| {
        let fields: Vec<_> = line[1..].split([' ', '.']).collect();
        let byte = fields[0].parse::<u8>().unwrap() + 32 * fields[1].parse::<u8>().unwrap();
        let code = |text| u64::from_str_radix(text, 2).unwrap().reverse_bits() >> 54;
        ((byte, line.starts_with('K')), [code(fields[2]), code(fields[3])])
    };
    include_str!("characters.txt").lines().filter(|line| !line.starts_with('#')).map(row).collect()
});

#[derive(Default)]
pub struct Reference {
    pub positive: bool,
}

impl Reference {
    pub fn character(&mut self, byte: u8, control: bool) -> u64 {
        let code = CODES[&(byte, control)][usize::from(self.positive)];
        self.positive ^= code.count_ones() != 5;
        code
    }

    /// Encodes exactly these bytes from the present disparity.
    pub fn literal(&mut self, (data, control): Word) -> u64 {
        (0..4).map(|at| self.character(data.to_le_bytes()[at], control && at == 0) << (10 * at)).sum()
    }

    /// Encodes a word, picking the form of an EOF.
    pub fn word(&mut self, (data, control): Word) -> u64 {
        let form = if control && self.positive && EOFS.contains(&data) { EOF_POSITIVE_FORM } else { 0 };
        self.literal((data | form, control))
    }
}
