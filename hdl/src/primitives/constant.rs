use crate::prelude::*;

/// As rust-hdl's, but that it is zero by default, so that a constructor need name only the fields that it sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constant<T>(T);

impl<T: Synth> Constant<T> {
    /// With this value.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// The value.
    pub fn val(&self) -> T {
        self.0
    }
}

/// A constant that is fixed by its type.
///
/// Kernels cannot name a Rust `const` directly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Const<const WIDTH: usize, const VALUE: u64>;

impl<const WIDTH: usize, const VALUE: u64> Const<WIDTH, VALUE> {
    /// The value.
    pub fn val(&self) -> Bits<WIDTH> {
        VALUE.into()
    }
}

/// The same, but that a constructor may give it another value than `USUAL`.
pub(crate) struct Preset<const WIDTH: usize, const USUAL: u64>(u64);

impl<const WIDTH: usize, const USUAL: u64> Preset<WIDTH, USUAL> {
    pub fn val(&self) -> Bits<WIDTH> {
        self.0.into()
    }
}

impl<const WIDTH: usize, const USUAL: u64> Default for Preset<WIDTH, USUAL> {
    fn default() -> Self {
        Self(USUAL)
    }
}

impl<const WIDTH: usize, const USUAL: u64> From<u64> for Preset<WIDTH, USUAL> {
    fn from(value: u64) -> Self {
        Self(value)
    }
}

macro_rules! exported_as_constant {
    ($(impl[$($generics:tt)*] $kind:ty;)+) => {$(
        impl<$($generics)*> Logic for $kind {
            fn update(&mut self) {}
        }

        impl<$($generics)*> Block for $kind {
            fn connect_all(&mut self) {}

            fn update_all(&mut self) {}

            fn has_changed(&self) -> bool {
                false
            }

            fn accept(&self, name: &str, probe: &mut dyn Probe) {
                rust_hdl_core::constant::Constant::new(self.val()).accept(name, probe);
            }
        }
    )+};
}

exported_as_constant! {
    impl[T: Synth] Constant<T>;
    impl[const WIDTH: usize, const VALUE: u64] Const<WIDTH, VALUE>;
    impl[const WIDTH: usize, const VALUE: u64] Preset<WIDTH, VALUE>;
    impl[] Wide;
}

/// A constant that depends on a build parameter.
pub fn constant<const WIDTH: usize>(value: usize) -> Constant<Bits<WIDTH>> {
    Constant::new(value.to_bits())
}

/// Ones in every bit that values up to `largest` need.
///
/// Masking a wide register with this lets synthesis drop the bits above, so that one Rust type
/// serves every size.
pub fn mask_for<const WIDTH: usize>(largest: usize) -> Constant<Bits<WIDTH>> {
    constant((largest + 1).next_power_of_two() - 1)
}
