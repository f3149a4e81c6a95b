//! A model's inner state, by name.

use std::ffi::{CStr, c_char};
use std::fs;
use std::path::Path;

use crate::translate::verilog_name;
use crate::{Api, BuildError, Model, Sources};

/// A register, a net that Verilator kept, a memory or a pin, as the shim lists it.
#[repr(C)]
pub struct Variable {
    name: *const c_char,
    offset: usize,
    bytes: usize,
    element_bytes: usize,
    width: u32,
    is_pin: bool,
}

// SAFETY: it is constant, and its name is a literal.
unsafe impl Sync for Variable {}

/// The values that some variables had.
pub struct Held {
    api: &'static Api,
    bytes: Vec<(usize, u8)>,
}

impl Variable {
    /// Its path below the top module, such as `u_timer.count`.
    pub fn name(&self) -> String {
        // SAFETY: the shim gives a string literal, in code that is never unloaded.
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy().into()
    }

    /// Whether it is a port of the top module.
    pub fn is_pin(&self) -> bool {
        self.is_pin
    }
}

/// The shim's list for a translated design. It is empty if Verilator has kept a module as a class of its own.
pub(crate) fn listing(sources: &Sources, folder: &Path) -> Result<String, BuildError> {
    let root = format!("{}___024root", sources.class());
    let header = fs::read_to_string(folder.join(format!("{root}.h")))?;
    let members = header.lines().map(str::trim).take_while(|line| !line.contains("INTERNAL VARIABLES"));
    let is_verilators = |line: &str| line.starts_with("class ") || line.contains(" __V") || line == "};";
    let members = members.filter(|line| line.ends_with(';') && !is_verilators(line) && !header.contains("// CELLS"));
    let mut listed = String::new();
    for line in members {
        // To leave one out would let the simulator leap over its changes.
        let unknown = || BuildError::ToolFailed { tool: "verilator".into(), output: format!("unknown state: {line}") };
        let (name, width, is_pin) = member(line).ok_or_else(unknown)?;
        let below_top = name.split_once("__DOT__").map_or(name, |it| it.1).replace("__DOT__", ".");
        let path = if is_pin || sources.paths.is_empty() {
            Some(&below_top)
        } else {
            sources.paths.get(&verilog_name(&below_top))
        };
        let bytes = width.div_ceil(8).next_power_of_two().min(8);
        listed.extend(path.map(|path| format!(" VARIABLE({path:?}, {name}, {bytes}, {width}, {is_pin})")));
    }
    Ok(format!("#include \"{root}.h\"\n#define ROOT {root}\n#define VARIABLES{listed}\n"))
}

/// The name, the width and whether it is a pin, from `VL_IN8(reset,0,0);`, `CData/*3:0*/ name;` or
/// `VlUnpacked<IData/*31:0*/, 128> name;`.
fn member(line: &str) -> Option<(&str, u32, bool)> {
    let pin = line.strip_prefix("VL_").and_then(|rest| rest.split_once('(')?.1.split_once(','));
    let (name, bounds) =
        pin.or_else(|| Some((line.rsplit(' ').next()?.trim_end_matches(';'), line.split_once("/*")?.1)))?;
    Some((name, bounds.split([',', ':']).next()?.parse::<u32>().ok()? + 1, pin.is_some()))
}

impl Model {
    /// That of the [`Sources`] from which it was built.
    pub fn manifest(&self) -> &'static str {
        // SAFETY: the shim gives a string literal, in code that is never unloaded.
        unsafe { CStr::from_ptr(self.api().manifest) }.to_str().unwrap_or_default()
    }

    /// Everything that the model keeps from one cycle to the next, or nothing if that cannot be listed.
    /// The methods below take a place in this list.
    #[inline]
    pub fn variables(&self) -> &'static [Variable] {
        // SAFETY: the shim's table has that many entries, in code that is never unloaded.
        unsafe { std::slice::from_raw_parts(self.api().variables, self.api().variable_count) }
    }

    /// A variable's storage.
    #[inline]
    pub fn bytes(&self, variable: usize) -> &[u8] {
        let Variable { offset, bytes, .. } = self.variables()[variable];
        // SAFETY: those bytes are integers inside the live root, which changes only through `&mut self`.
        unsafe { std::slice::from_raw_parts(self.root.add(offset), bytes) }
    }

    /// Its value, with `element` 0, or one word of a memory.
    #[inline]
    pub fn peek(&self, variable: usize, element: usize) -> u64 {
        let size = self.variables()[variable].element_bytes;
        self.bytes(variable)[element * size..][..size].iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
    }

    /// Notes what these variables are now.
    pub fn hold(&self, variables: impl IntoIterator<Item = usize>) -> Held {
        let bytes = |variable: usize| (self.variables()[variable].offset..).zip(self.bytes(variable).iter().copied());
        Held { api: self.api(), bytes: variables.into_iter().flat_map(bytes).collect() }
    }

    /// Whether they are still so. It is quick enough to ask in every cycle.
    #[inline]
    pub fn holds(&self, held: &Held) -> bool {
        // SAFETY: the offsets are those of variables of this design.
        std::ptr::eq(held.api, self.api())
            && held.bytes.iter().all(|&(offset, byte)| unsafe { self.root.add(offset).read() } == byte)
    }

    /// Lets the design take in what has been [poked](Self::poke). It must come before the next clock edge.
    pub fn rouse(&mut self) {
        // SAFETY: the instance is live and came from the same shim.
        unsafe { (self.api().rouse)(self.instance) }
    }

    /// Sets it, less any bits above its width.
    pub fn poke(&mut self, variable: usize, element: usize, value: u64) {
        let Variable { offset, bytes, element_bytes: size, width, .. } = self.variables()[variable];
        let value = (value & u64::MAX >> 64_u32.saturating_sub(width)).to_le_bytes();
        // SAFETY: as in `bytes`, and `&mut self` holds the instance alone.
        let storage = unsafe { std::slice::from_raw_parts_mut(self.root.add(offset), bytes) };
        storage[element * size..][..size].copy_from_slice(&value[..size]);
    }
}

#[test]
fn state_that_cannot_be_read_is_an_error_and_verilators_own_is_left_out() {
    let (folder, sources) = (tempfile::tempdir().unwrap(), Sources::single("top", ""));
    let list = |members: &str| {
        fs::write(folder.path().join("Vtop___024root.h"), members).unwrap();
        listing(&sources, folder.path())
    };
    let known =
        "CData/*3:0*/ top__DOT__u_a__DOT__b;\nCData/*0:0*/ __Vtrigprevexpr;\nVlTriggerVec<1> __VactTriggered;\n";
    assert!(list(known).unwrap().ends_with("VARIABLES VARIABLE(\"u_a.b\", top__DOT__u_a__DOT__b, 1, 4, false)\n"));
    assert!(list(&format!("{known}double top__DOT__c;\n")).is_err());
}
