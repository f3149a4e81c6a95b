use std::ops::{Deref, DerefMut, Index, IndexMut};

use crate::prelude::*;

use crate::Width;

/// A signal, register or block for each word of a cycle: `[0]` is the first on the wire.
///
/// Without an index it is the first word's, so a block that is only ever 32 bits wide need not know.
/// Links and joins carry every word, and a pin is exported as one vector with the first word lowest.
/// There are `NARROW` of them at 32 bits and `WIDE` at 64. A kernel may name one that is not there only under a test of [`Wide`].
#[derive(Clone, Debug)]
pub struct PerWord<B, const NARROW: usize = 1, const WIDE: usize = 2> {
    each: [B; 2],
    count: usize,
}

/// A pin or local signal with a part for each word of a cycle.
pub type Words<D, T> = PerWord<Signal<D, T>>;

/// A pin or block that only a 64-bit design has.
pub type WideOnly<B> = PerWord<B, 0, 1>;

/// Whether a block is 64 bits wide. The exporter leaves out the branch of `if self.wide.val()` that is not taken, and
/// the registers that only it uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wide(bool);

impl Wide {
    /// The value.
    pub fn val(&self) -> Bit {
        self.0
    }
}

impl From<Width> for Wide {
    fn from(width: Width) -> Self {
        Self(width == Width::Bits64)
    }
}

/// What the name of the second word's part ends in.
pub(crate) const SECOND_WORD: &str = "$hi";

impl<B, const NARROW: usize, const WIDE: usize> PerWord<B, NARROW, WIDE> {
    /// Each is what `make` gives.
    pub fn with(width: Width, make: impl Fn() -> B) -> Self {
        Self { each: [make(), make()], count: if width == Width::Bits32 { NARROW } else { WIDE } }
    }

    /// Each is the default.
    pub fn of(width: Width) -> Self
    where
        B: Default,
    {
        Self::with(width, B::default)
    }

    /// How many there are.
    pub fn words(&self) -> usize {
        self.count
    }
}

impl<B: Default, const NARROW: usize, const WIDE: usize> Default for PerWord<B, NARROW, WIDE> {
    fn default() -> Self {
        Self::of(Width::Bits32)
    }
}

impl<B: Default, const NARROW: usize, const WIDE: usize> From<Width> for PerWord<B, NARROW, WIDE> {
    fn from(width: Width) -> Self {
        Self::of(width)
    }
}

impl<B, const NARROW: usize, const WIDE: usize> Deref for PerWord<B, NARROW, WIDE> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.each[0]
    }
}

impl<B, const NARROW: usize, const WIDE: usize> DerefMut for PerWord<B, NARROW, WIDE> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.each[0]
    }
}

impl<B, const NARROW: usize, const WIDE: usize> Index<usize> for PerWord<B, NARROW, WIDE> {
    type Output = B;

    fn index(&self, word: usize) -> &B {
        &self.each[word]
    }
}

impl<B, const NARROW: usize, const WIDE: usize> IndexMut<usize> for PerWord<B, NARROW, WIDE> {
    fn index_mut(&mut self, word: usize) -> &mut B {
        &mut self.each[word]
    }
}

impl<B: Logic, const NARROW: usize, const WIDE: usize> Logic for PerWord<B, NARROW, WIDE> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.each.iter_mut().for_each(B::connect);
    }
}

impl<B: Block, const NARROW: usize, const WIDE: usize> Block for PerWord<B, NARROW, WIDE> {
    fn connect_all(&mut self) {
        self.each.iter_mut().for_each(B::connect_all);
    }

    fn update_all(&mut self) {
        self.each[..self.count].iter_mut().for_each(B::update_all);
    }

    fn has_changed(&self) -> bool {
        self.each[..self.count].iter().any(B::has_changed)
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        for (part, ending) in self.each[..self.count].iter().zip(["", SECOND_WORD]) {
            part.accept(&format!("{name}{ending}"), probe);
        }
    }
}

impl<B: LogicLink, const NARROW: usize, const WIDE: usize> LogicLink for PerWord<B, NARROW, WIDE> {
    fn link(&mut self, other: &mut Self) {
        self.each.iter_mut().zip(&mut other.each).for_each(|(own, others)| own.link(others));
    }

    fn link_hdl(my_name: &str, this: &str, that: &str) -> Vec<ast::VerilogLink> {
        B::link_hdl(my_name, this, that)
    }

    fn link_connect_source(&mut self) {
        self.each.iter_mut().for_each(B::link_connect_source);
    }

    fn link_connect_dest(&mut self) {
        self.each.iter_mut().for_each(B::link_connect_dest);
    }
}

impl<B: LogicJoin, const NARROW: usize, const WIDE: usize> LogicJoin for PerWord<B, NARROW, WIDE> {
    fn join_connect(&mut self) {
        self.each.iter_mut().for_each(B::join_connect);
    }
}

/// rust-hdl has `join` on each direction of signal, and in no trait.
macro_rules! joins {
    ($own:ident, $other:ident) => {
        impl<T: Synth, const NARROW: usize, const WIDE: usize> PerWord<Signal<$own, T>, NARROW, WIDE> {
            #[doc(hidden)]
            pub fn join(&mut self, other: &mut PerWord<Signal<$other, T>, NARROW, WIDE>) {
                self.each.iter_mut().zip(&mut other.each).for_each(|(own, others)| own.join(others));
            }

            #[doc(hidden)]
            pub fn join_hdl(my_name: &str, this: &str, that: &str) -> Vec<ast::VerilogLink> {
                Signal::<$own, T>::join_hdl(my_name, this, that)
            }
        }
    };
}

joins!(In, Out);
joins!(Out, In);

/// The prelude's `dff_setup!`: rust-hdl's, except that it also takes an element such as `data[i]`.
#[doc(hidden)]
#[macro_export]
macro_rules! set_up_registers {
    ($self:ident, $clock:ident, $($register:ident $([$at:expr])?),+) => {$(
        $self.$register$([$at])?.clock.next = $self.$clock.val();
        $self.$register$([$at])?.d.next = $self.$register$([$at])?.q.val();
    )+};
}
