use std::fmt;

use bbcredit_hdl::protocol::{self as p, EOF_POSITIVE_FORM};

const NAMES: &[(u32, &str)] = &[
    (p::R_RDY, "R_RDY"),
    (p::BB_SCS, "BB_SCs"),
    (p::BB_SCR, "BB_SCr"),
    (p::SOF_I3, "SOFi3"),
    (p::SOF_N3, "SOFn3"),
    (p::SOF_I2, "SOFi2"),
    (p::SOF_N2, "SOFn2"),
    (p::SOF_F, "SOFf"),
    (p::EOF_N, "EOFn"),
    (p::EOF_T, "EOFt"),
    (p::EOF_A, "EOFa"),
    (p::EOF_NI, "EOFni"),
    (p::NOS, "NOS"),
    (p::OLS, "OLS"),
    (p::LR, "LR"),
    (p::LRR, "LRR"),
    (p::IDLE, "IDLE"),
    (p::ARB_FF, "ARBff"),
];

/// A word that starts with K28.5, which is in bits 7:0. It displays by name if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderedSet(pub u32);

impl OrderedSet {
    /// The one with this name, whatever its case and with or without its underscore.
    pub fn named(name: &str) -> Option<Self> {
        let plain = |name: &str| name.trim().replace(['_', '-'], "").to_ascii_lowercase();
        NAMES.iter().find(|(_, known)| plain(known) == plain(name)).map(|&(word, _)| Self(word))
    }

    pub(super) fn is_sof(self) -> bool {
        p::SOFS.contains(&self.0)
    }

    pub(super) fn names() -> String {
        NAMES.iter().map(|&(_, name)| name).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for OrderedSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_this = |word: u32| self.0 == word || (p::EOFS.contains(&word) && self.0 == word | EOF_POSITIVE_FORM);
        let [_, second, third, fourth] = self.0.to_le_bytes();
        match NAMES.iter().find(|&&(word, _)| is_this(word)) {
            Some((_, name)) => f.pad(name),
            None => f.pad(&format!("K28.5 {second:02X} {third:02X} {fourth:02X}")),
        }
    }
}
