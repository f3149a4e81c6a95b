use crate::prelude::*;

use crate::primitives::constant;
use crate::protocol::EOF_POSITIVE_FORM;

/// A short table. An unknown key gives the first row's value. Latency: none.
#[derive(LogicBlock, Default)]
pub(super) struct Lookup<const KEY: usize, const VALUE: usize> {
    pub key: Signal<In, Bits<KEY>>,
    pub value: Signal<Out, Bits<VALUE>>,
    pub is_known: Signal<Out, Bit>,
    /// The bits of a key that matter.
    mask: Constant<Bits<KEY>>,
    keys: Vec<Constant<Bits<KEY>>>,
    values: Vec<Constant<Bits<VALUE>>>,
}

impl<const KEY: usize, const VALUE: usize> Lookup<KEY, VALUE> {
    fn new(mask: u32, rows: impl Iterator<Item = (u32, u32)>) -> Self {
        let (keys, values) =
            rows.map(|(key, value)| (constant((key & mask) as usize), constant(value as usize))).unzip();
        let (key, value, is_known) = Default::default();
        Self { key, value, is_known, mask: constant(mask as usize), keys, values }
    }
}

impl Lookup<32, 8> {
    /// From a delimiter, in either form, to its code. Its two middle bytes tell which it is.
    pub fn to_code(delimiters: &[(u32, u32)]) -> Self {
        Self::new(0x00FF_FF00 & !EOF_POSITIVE_FORM, delimiters.iter().copied())
    }
}

impl Lookup<8, 32> {
    pub fn to_word(delimiters: &[(u32, u32)]) -> Self {
        Self::new(0xFF, delimiters.iter().map(|&(word, code)| (code, word)))
    }
}

impl<const KEY: usize, const VALUE: usize> Logic for Lookup<KEY, VALUE> {
    #[hdl_gen]
    fn update(&mut self) {
        self.value.next = self.values[0].val();
        self.is_known.next = false;
        for i in 0..self.keys.len() {
            if (self.key.val() & self.mask.val()) == self.keys[i].val() {
                self.value.next = self.values[i].val();
                self.is_known.next = true;
            }
        }
    }
}
