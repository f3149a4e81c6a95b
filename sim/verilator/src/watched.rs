//! Models of a design that may stop, hang or print.

use std::ffi::c_void;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io, slice};

use crate::inventory::Inventory;
use crate::library::symbol;
use crate::{Cause, CoverPoint, Draw, Input, Library, Messages, Model, Output, Pin, Unknown};

/// What the shim exposes as further pins, in its order.
const CONTROLS: [(&str, usize, bool); 5] = [
    ("$nanoseconds", 64, true),
    ("$patience_ms", 32, true),
    ("$assertions", 2, true),
    ("$halt", 8, false),
    ("$has_printed", 1, false),
];

#[repr(u32)]
enum Request {
    Finish,
    TakePrinted,
    Dump,
    TakeDumped,
    Counts,
}

type Serve = unsafe extern "C" fn(*mut c_void, Request, length: *mut usize) -> *const u8;

type SetDraw = unsafe extern "C" fn(seed: u64, is_random: *const bool, count: usize);

/// Why a design runs no more.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halt {
    /// It called `$finish`, at this place.
    Finished(String),
    /// An assertion failed, or it called `$stop`, `$error` or `$fatal`, with these words.
    Stopped(String),
    /// Its logic never settles.
    Oscillates,
    /// It ran for longer than this.
    Hung(Duration),
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finished(place) => write!(f, "the design ended the simulation: {place}"),
            Self::Stopped(words) => write!(f, "the design stopped the simulation: {words}"),
            Self::Oscillates => write!(f, "the design never settles; look for a zero-delay loop"),
            Self::Hung(time) => write!(f, "the design hung, and was stopped after {time:?}; look for an endless loop"),
        }
    }
}

impl std::error::Error for Halt {}

/// A compiled design whose models each have a [`Watch`].
#[derive(Clone)]
pub struct WatchedLibrary {
    library: Library,
    serve: Serve,
    set_draw: SetDraw,
    inventory: Arc<Inventory>,
}

impl WatchedLibrary {
    pub(crate) fn open(folder: &Path, top: &str) -> io::Result<Self> {
        let file = &folder.join("model.so");
        let mut library = Library::open(file, top)?;
        library.pins =
            [library.pins(), &CONTROLS.map(|(name, width, is_input)| Pin::new(name, width, is_input))].concat().into();
        // SAFETY: `shim/watch.cpp` defines the functions with these signatures.
        let (serve, set_draw) = unsafe { (symbol(file, "watch_request")?, symbol(file, "watch_draw")?) };
        Ok(Self { library, serve, set_draw, inventory: Inventory::read(folder)?.into() })
    }

    /// What is unknown below [the guest's instance](crate::Sources::guest).
    pub fn unknowns(&self) -> &[Unknown] {
        &self.inventory.unknowns
    }

    /// Makes every unknown random, but for the registers if those `start_at_zero`.
    pub fn draw(&self, seed: u64, start_at_zero: bool) -> Draw {
        let is_random = self.unknowns().iter().map(|it| !start_at_zero || it.cause != Cause::PowerUp);
        Draw { seed, is_random: is_random.collect() }
    }

    /// Its blocks and branches, if it was built with `--coverage-line`.
    pub fn cover_points(&self) -> &[CoverPoint] {
        &self.inventory.points
    }

    /// The constants that it compares something with, from the least.
    pub fn compared_numbers(&self) -> &[u64] {
        &self.inventory.numbers
    }

    /// A new instance, none of whose code has run yet, and its watch. Its assertions are off, and its unknowns are zero.
    /// If it takes longer than `patience` over a thousand cycles, it has hung.
    pub fn instantiate(&self, patience: Duration) -> (Model, Watch) {
        self.power_up(patience, &Draw::default())
    }

    /// The same, with these unknowns. If any is random, the design cannot stop itself until [`Watch::set_assertions`].
    pub fn power_up(&self, patience: Duration, draw: &Draw) -> (Model, Watch) {
        let count = if draw.is_random.contains(&true) { draw.is_random.len() } else { 0 };
        // SAFETY: the function copies that many flags, for the model that this thread makes next.
        unsafe { (self.set_draw)(draw.seed, draw.is_random.as_ptr(), count) };
        let mut model = self.library.instantiate();
        let there = "every watched model has the controls";
        model.write(model.input("$patience_ms").expect(there), u32::try_from(patience.as_millis()).unwrap_or(u32::MAX));
        let watch = Watch {
            library: self.clone(),
            patience,
            nanoseconds: model.input("$nanoseconds").expect(there),
            assertions: model.input("$assertions").expect(there),
            halt: model.output("$halt").expect(there),
            has_printed: model.output("$has_printed").expect(there),
        };
        (model, watch)
    }
}

/// Keeps a model's time, and collects what its design prints. The model stands still once the design has halted.
///
/// An endless loop is stopped by a look in each of the design's loops. A foreign call that never returns ends the process
/// with status 1, and one that crashes takes the process with it: a program that must outlive that runs it in a child.
pub struct Watch {
    library: WatchedLibrary,
    patience: Duration,
    nanoseconds: Input<u64>,
    assertions: Input<u8>,
    halt: Output<u8>,
    has_printed: Output<u8>,
}

impl Watch {
    /// The model's next evaluation lets time pass up to `nanoseconds`.
    #[inline]
    pub fn set_time(&self, model: &mut Model, nanoseconds: u64) {
        model.write(self.nanoseconds, nanoseconds);
    }

    /// Says that the design has been reset, and turns its assertions on or off.
    pub fn set_assertions(&self, model: &mut Model, on: bool) {
        model.write(self.assertions, 1 + u8::from(on));
    }

    /// Whether [`take_news`](Self::take_news) has anything to tell.
    #[inline]
    pub fn has_news(&self, model: &Model) -> bool {
        model.read(self.halt) | model.read(self.has_printed) != 0
    }

    /// Adds the lines printed since the last call to `messages`, and says why the design has halted, if it has.
    pub fn take_news(&self, model: &mut Model, messages: &mut Messages) -> Option<Halt> {
        let text = String::from_utf8_lossy(self.request(model, Request::TakePrinted)).into_owned();
        let mut lines: Vec<_> = text.lines().map(|line| line.replace(char::is_control, " ")).collect();
        let mut take = |marks: &[&str]| {
            let at = marks.iter().find_map(|mark| lines.iter().position(|line| line.contains(mark)));
            let line = at.map(|at| lines.remove(at)).or_else(|| lines.pop()).unwrap_or_default();
            lines.retain(|line| !line.ends_with("Verilog $stop"));
            line
        };
        let halt = match model.read(self.halt) {
            0 => None,
            1 => Some(Halt::Finished(take(&["Verilog $finish"]))),
            2 => Some(Halt::Stopped(take(&["%Fatal", "%Error", "Verilog $stop"]))),
            3 if text.contains("did not converge") => Some(Halt::Oscillates),
            3 => Some(Halt::Stopped(take(&[]))),
            _ => Some(Halt::Hung(self.patience)),
        };
        lines.into_iter().for_each(|line| messages.add(line, 1));
        halt
    }

    /// Runs the design's `final` blocks.
    pub fn finish(&self, model: &mut Model) {
        self.request(model, Request::Finish);
    }

    /// Adds every signal, as it is now, to the waveform. Time must have passed since the last call.
    pub fn dump(&self, model: &mut Model) {
        self.request(model, Request::Dump);
    }

    /// The VCD text since the last call, which counts in nanoseconds. The first has the header.
    pub fn take_dumped<'a>(&self, model: &'a mut Model) -> &'a [u8] {
        self.request(model, Request::TakeDumped)
    }

    /// How often each of [the library's points](WatchedLibrary::cover_points) has run, by its counter.
    pub fn counts<'a>(&self, model: &'a mut Model) -> &'a [u32] {
        // SAFETY: every bit pattern is a `u32`. The bytes are an array of them, so none is left over.
        unsafe { self.request(model, Request::Counts).align_to().1 }
    }

    fn request<'a>(&self, model: &'a mut Model, request: Request) -> &'a [u8] {
        assert!(std::ptr::eq(model.library.api, self.library.library.api), "the model is of another design");
        let mut length = 0;
        // SAFETY: the instance is live and came from the same library, which keeps the answer until
        // the next request. That needs `&mut Model`, and so ends the borrow.
        unsafe {
            let answer = (self.library.serve)(model.instance, request, &mut length);
            slice::from_raw_parts(answer, length)
        }
    }
}
