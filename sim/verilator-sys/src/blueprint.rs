//! A compiled design, from which any number of models are made.

use std::ffi::c_void;
use std::sync::Arc;

use crate::Model;

/// The shim's entry points.
#[repr(C)]
pub(crate) struct Api {
    pub create: unsafe extern "C" fn(pins: *mut *mut c_void) -> *mut c_void,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    pub settle: unsafe extern "C" fn(*mut c_void),
    pub pulse: unsafe extern "C" fn(*mut c_void, clock: *mut u8),
}

pub(crate) struct PinShape {
    pub name: String,
    pub width: usize,
    pub is_input: bool,
}

/// A model's name, entry points, and each pin's name, width and whether it is an input.
type Linked = (&'static str, &'static Api, &'static [(&'static str, usize, bool)]);

include!(concat!(env!("OUT_DIR"), "/linked.rs"));

/// A compiled design.
#[derive(Clone)]
pub struct Blueprint {
    pub(crate) api: &'static Api,
    /// In the order in which `api.create` gives their addresses.
    pub(crate) pins: Arc<[PinShape]>,
}

impl Blueprint {
    /// The linked model whose top module is `name`.
    pub fn linked(name: &str) -> Option<Self> {
        let (_, api, pins) = LINKED.iter().find(|(linked, ..)| *linked == name)?;
        let shape =
            |&(name, width, is_input): &(&str, usize, bool)| PinShape { name: name.to_owned(), width, is_input };
        Some(Self { api, pins: pins.iter().map(shape).collect() })
    }

    /// A new instance, with every input low.
    pub fn instantiate(&self) -> Model {
        Model::new(self.clone())
    }
}
