use crate::prelude::*;

use crate::primitives::Const;
use crate::protocol::{EOF_A, EOF_N, EOF_NI, EOF_POSITIVE_FORM, EOF_T};

/// Tells whether an ordered set is an EOF, in either form. Combinational.
#[derive(LogicBlock, Default)]
pub(super) struct EofDetector {
    pub data: Signal<In, Bits<32>>,
    pub is_eof: Signal<Out, Bit>,
    negative_form: Signal<Local, Bits<32>>,
    form_bit: Const<32, { EOF_POSITIVE_FORM as u64 }>,
    normal: Const<32, { EOF_N as u64 }>,
    terminate: Const<32, { EOF_T as u64 }>,
    abort: Const<32, { EOF_A as u64 }>,
    invalid: Const<32, { EOF_NI as u64 }>,
}

impl Logic for EofDetector {
    #[hdl_gen]
    fn update(&mut self) {
        self.negative_form.next = self.data.val() & !self.form_bit.val();
        self.is_eof.next = (self.negative_form.val() == self.normal.val())
            | (self.negative_form.val() == self.terminate.val())
            | (self.negative_form.val() == self.abort.val())
            | (self.negative_form.val() == self.invalid.val());
    }
}
