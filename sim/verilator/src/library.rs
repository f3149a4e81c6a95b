//! A compiled design, from which any number of models are made.

use std::ffi::{CStr, c_char, c_void};
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::{Model, Variable};

/// The shim's entry points. One comes only from an archive or a library that this crate built.
#[repr(C)]
pub struct Api {
    pub(crate) create: unsafe extern "C" fn(pins: *mut *mut c_void) -> *mut c_void,
    pub(crate) destroy: unsafe extern "C" fn(*mut c_void),
    pub(crate) settle: unsafe extern "C" fn(*mut c_void),
    pub(crate) pulse: unsafe extern "C" fn(*mut c_void, clock: *mut u8),
    pub(crate) rouse: unsafe extern "C" fn(*mut c_void),
    pub(crate) root: unsafe extern "C" fn(*mut c_void) -> *mut u8,
    pub(crate) variables: *const Variable,
    pub(crate) variable_count: usize,
    pins: *const ShimPin,
    pin_count: usize,
    pub(crate) manifest: *const c_char,
}

#[repr(C)]
struct ShimPin {
    name: *const c_char,
    width: usize,
    is_input: bool,
}

// SAFETY: it is constant, as are the tables that it points to.
unsafe impl Sync for Api {}

/// A port that a model exposes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pin {
    /// A plain identifier.
    pub name: String,
    /// In bits, up to 64.
    pub width: usize,
    /// True for an input.
    pub is_input: bool,
}

impl Pin {
    /// A pin with these fields.
    pub fn new(name: &str, width: usize, is_input: bool) -> Self {
        Self { name: name.into(), width, is_input }
    }
}

/// A compiled design. Its code stays loaded until the process ends.
#[derive(Clone)]
pub struct Library {
    pub(crate) api: &'static Api,
    /// In the order in which `api.create` gives their addresses.
    pub(crate) pins: Arc<[Pin]>,
}

impl Library {
    /// The design in an [archive](crate::Verilator::archive) that the program was linked with.
    pub fn linked(api: &'static Api) -> Self {
        // SAFETY: the shim's table has that many entries, each named by a literal, in code that is never unloaded.
        let pins = unsafe {
            let pin = |it: &ShimPin| Pin::new(&CStr::from_ptr(it.name).to_string_lossy(), it.width, it.is_input);
            std::slice::from_raw_parts(api.pins, api.pin_count).iter().map(pin).collect()
        };
        Self { api, pins }
    }

    pub(crate) fn open(file: &Path, top: &str) -> io::Result<Self> {
        // SAFETY: the shim defines `TOP_api` with the layout of `Api`.
        Ok(Self::linked(unsafe { symbol(file, &format!("{top}_api"))? }))
    }

    /// Its pins.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    /// A new instance, with every input low.
    pub fn instantiate(&self) -> Model {
        Model::new(self.clone())
    }
}

/// The address of `name` in a library that this crate built, which is never unloaded.
///
/// # Safety
/// `T` must be a pointer to what `name` is.
pub(crate) unsafe fn symbol<T: Copy>(file: &Path, name: &str) -> io::Result<T> {
    // SAFETY: the library's initialisers are Verilator's and the shim's, and the caller vouches for `T`.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(file).map_err(io::Error::other)?));
        Ok(*library.get::<T>(name.as_bytes()).map_err(io::Error::other)?)
    }
}
