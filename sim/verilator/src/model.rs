//! One running instance of a design.

use std::collections::HashMap;
use std::ffi::c_void;
use std::marker::PhantomData;

use crate::Library;

/// Of each size.
const MOST_PINS: usize = 1 << u8::BITS;

/// A pin that is not there as asked for.
#[derive(Debug, thiserror::Error)]
#[error("the model has no {wanted} named {name}")]
pub struct PinError {
    name: String,
    wanted: String,
}

mod sealed {
    pub trait Sealed {}
}

/// The integer in which Verilator keeps a pin: the smallest that holds it.
pub trait PinValue: sealed::Sealed + Copy + std::ops::BitAnd<Output = Self> + TryFrom<u64> {}

macro_rules! pin_values {
    ($($integer:ty),*) => {$(
        impl sealed::Sealed for $integer {}
        impl PinValue for $integer {}
    )*};
}
pin_values!(u8, u16, u32, u64);

/// A quick handle on an input. It serves every model of the same design.
#[derive(Clone, Copy, Debug)]
pub struct Input<T> {
    index: u8,
    mask: T,
}

/// A quick handle on a pin to read. It serves every model of the same design.
#[derive(Clone, Copy, Debug)]
pub struct Output<T> {
    index: u8,
    value: PhantomData<T>,
}

/// A Verilated design in motion.
pub struct Model {
    pub(crate) library: Library,
    pub(crate) instance: *mut c_void,
    pub(crate) root: *mut u8,
    pulse: unsafe extern "C" fn(*mut c_void, clock: *mut u8),
    /// Pin addresses, apart by size, so that no handle can reach past a pin's storage. Every index has one, so none needs a check.
    addresses: Box<[[*mut c_void; MOST_PINS]; 4]>,
    /// Where those point that are no pin's.
    _spare: Vec<u64>,
    /// Each pin's place in the library, and in its list of addresses.
    places: HashMap<String, (usize, u8)>,
}

// SAFETY: an instance has its own Verilator context and shares no state with any other.
unsafe impl Send for Model {}

fn size_class(width: usize) -> usize {
    width.div_ceil(8).next_power_of_two().ilog2() as usize
}

impl Model {
    pub(crate) fn new(library: Library) -> Self {
        let mut pins = vec![std::ptr::null_mut(); library.pins.len()];
        // SAFETY: the shim writes one address per pin of the library.
        let instance = unsafe { (library.api.create)(pins.as_mut_ptr()) };
        let (mut spare, mut counts, mut places) = (vec![0_u64], [0; 4], HashMap::new());
        let mut addresses = Box::new([[spare.as_mut_ptr().cast(); MOST_PINS]; 4]);
        for (at, (shape, address)) in library.pins.iter().zip(pins).enumerate() {
            let class = size_class(shape.width);
            addresses[class][counts[class]] = address;
            places.insert(shape.name.clone(), (at, counts[class] as u8));
            counts[class] += 1;
        }
        // SAFETY: the instance is live and came from the same shim.
        let root = unsafe { (library.api.root)(instance) };
        Self { pulse: library.api.pulse, library, instance, root, addresses, _spare: spare, places }
    }

    #[inline]
    pub(crate) fn api(&self) -> &'static crate::Api {
        self.library.api
    }

    fn place<T>(&self, name: &str, must_be_input: bool) -> Result<(u8, usize), PinError> {
        let bits = 8 * size_of::<T>();
        let found = self.places.get(name).map(|&(at, index)| (&self.library.pins[at], index));
        let fits =
            found.filter(|(pin, _)| size_class(pin.width) == size_class(bits) && (pin.is_input || !must_be_input));
        fits.map(|(pin, index)| (index, pin.width)).ok_or_else(|| PinError {
            name: name.to_owned(),
            wanted: format!("u{bits} {}", if must_be_input { "input" } else { "pin" }),
        })
    }

    /// A handle on the input `name`.
    ///
    /// # Errors
    /// If there is none, or `T` is not the smallest integer that holds it.
    pub fn input<T: PinValue>(&self, name: &str) -> Result<Input<T>, PinError> {
        let (index, width) = self.place::<T>(name, true)?;
        let mask = T::try_from(u64::MAX >> (64 - width)).unwrap_or_else(|_| unreachable!("the size was checked"));
        Ok(Input { index, mask })
    }

    /// A handle for reading the pin `name`.
    ///
    /// # Errors
    /// If there is none, or `T` is not the smallest integer that holds it.
    pub fn output<T: PinValue>(&self, name: &str) -> Result<Output<T>, PinError> {
        Ok(Output { index: self.place::<T>(name, false)?.0, value: PhantomData })
    }

    #[inline]
    fn address<T: PinValue>(&self, index: u8) -> *mut T {
        self.addresses[size_of::<T>().ilog2() as usize][usize::from(index)].cast()
    }

    /// Drives an input. Bits above its width are dropped.
    #[inline]
    pub fn write<T: PinValue>(&mut self, pin: Input<T>, value: T) {
        // SAFETY: the address is of a `T` inside the live instance, which `&mut self` holds alone.
        unsafe { self.address::<T>(pin.index).write(value & pin.mask) }
    }

    /// A pin's value as of the last [`Self::settle`] or [`Self::pulse`].
    #[inline]
    pub fn read<T: PinValue>(&self, pin: Output<T>) -> T {
        // SAFETY: the address is of a `T` inside the live instance.
        unsafe { self.address::<T>(pin.index).read() }
    }

    /// Lets the design react to its inputs.
    #[inline]
    pub fn settle(&mut self) {
        // SAFETY: the instance is live and came from the same shim.
        unsafe { (self.library.api.settle)(self.instance) }
    }

    /// One cycle of `clock`: the rising edge samples the inputs as they are now.
    #[inline]
    pub fn pulse(&mut self, clock: Input<u8>) {
        // SAFETY: as in `settle` and `write`.
        unsafe { (self.pulse)(self.instance, self.address(clock.index)) }
    }

    fn size_class_of(&self, name: &str) -> usize {
        self.places.get(name).map_or(0, |&(at, _)| size_class(self.library.pins[at].width))
    }

    /// [`Self::write`] by name: slower, and handy in tests.
    ///
    /// # Errors
    /// If there is no such input.
    pub fn set(&mut self, name: &str, value: u64) -> Result<(), PinError> {
        match self.size_class_of(name) {
            0 => self.write(self.input(name)?, value as u8),
            1 => self.write(self.input(name)?, value as u16),
            2 => self.write(self.input(name)?, value as u32),
            _ => self.write(self.input(name)?, value),
        }
        Ok(())
    }

    /// [`Self::read`] by name: slower, and handy in tests.
    ///
    /// # Errors
    /// If there is no such pin.
    pub fn get(&self, name: &str) -> Result<u64, PinError> {
        Ok(match self.size_class_of(name) {
            0 => self.read::<u8>(self.output(name)?).into(),
            1 => self.read::<u16>(self.output(name)?).into(),
            2 => self.read::<u32>(self.output(name)?).into(),
            _ => self.read(self.output(name)?),
        })
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: the instance is live, and nothing uses it afterwards.
        unsafe { (self.library.api.destroy)(self.instance) }
    }
}
