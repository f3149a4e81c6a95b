//! Settings as people write them: in scenarios, and as flags.

use super::Register;

/// How a setting's value is written. Settings are changed in this order, so that a restart already uses new timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Unit {
    /// A time, which the register holds in ticks.
    Ticks,
    /// A time, which it holds in cycles: 0, or 4 and up.
    Cycles,
    /// A share, which it holds out of 65536.
    Share,
    /// On or off.
    Switch,
    /// A world-wide name, whose last four bytes are in the next register.
    Name,
    /// A [`LoginMode`](super::LoginMode).
    Role,
    /// A plain number.
    Count,
    /// A number of bytes.
    Bytes,
}

/// The flow control under which a setting means something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named for its kind")]
pub enum Under {
    Credit,
    Pause,
    Either,
}

/// A setting that a scenario or a flag can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// Its name in a scenario. The flag has dashes.
    pub name: &'static str,
    /// The register that holds it.
    pub register: Register,
    /// How it is written.
    pub unit: Unit,
    /// The least that the register may be given.
    pub least: u32,
    /// The most.
    pub most: u32,
    /// Where it means something.
    pub under: Under,
    /// A change starts the link again.
    pub restarts: bool,
    /// What it means, with no word on the register's own unit.
    pub help: &'static str,
}

/// What a row's unit, range and `restarts` add to its words.
macro_rules! words {
    ($($unit:ident)? [$($least:literal $most:literal)?] [$($restarts:ident)?]) => {
        concat!(
            $($crate::registers::key::words!($unit),)?
            $(" From ", $least, " to ", $most, ".",)?
            $($crate::registers::key::words!($restarts),)?
        )
    };
    (restarts) => { " A change starts the link again." };
    (Ticks) => { " In ticks." };
    (Cycles) => { " In cycles: 0, or 4 and up." };
    (Share) => { " Out of 65536." };
    (Name) => { " Its first four bytes." };
    (Role) => { " A `LoginMode` code." };
    ($plain:ident) => { "" };
}
pub(super) use words;

/// Defines `ROWS_KEYS`, and two macros that add a table's rows to their input and hand all that to another macro:
/// `ROWS_pins!` for the port's bundle, and `ROWS_keys!` for the driver's settings.
macro_rules! rows {
    (
        ($d:tt) [$rows:ident $flow:ident]
        pins { $($pin_docs:tt $([$pin:ident $width:tt $($rest:tt)*])?;)* }
        keys { $($docs:tt $([$key:ident $($unused:ident)?] $register:ident $unit:ident [$($least:literal)?] $range:tt [$($under:ident)?] $restarts:tt)?;)* }
    ) => { pastey::paste! {
        /// The table's settings that a scenario or a flag can change.
        pub const [<$rows:upper _KEYS>]: &[$crate::registers::Key] = &[$($($crate::registers::Key {
            name: stringify!($key),
            register: $register,
            unit: $crate::registers::Unit::$unit,
            least: [$($least,)? 0][0],
            most: $crate::registers::key::rows!(@most $range $register),
            under: $crate::registers::key::rows!(@under $($under)? $flow),
            restarts: $crate::registers::key::rows!(@restarts $restarts),
            help: concat!($crate::registers::key::rows!(@join $docs), $crate::registers::key::words!($range $restarts)).trim_ascii(),
        },)?)*];

        #[doc(hidden)]
        #[macro_export]
        macro_rules! [<$rows _keys>] {
            ($d next:ident $d($d earlier:tt)*) => { $d next! { $d($d earlier)* $($($docs $key: $unit;)?)* } };
        }

        #[allow(unused_macros, reason = "the instruments have no pins")]
        macro_rules! [<$rows _pins>] {
            ($d next:ident $d($d earlier:tt)*) => { $d next! { $d($d earlier)* $($($pin_docs $pin: $width;)?)* } };
        }
        #[allow(unused_imports, reason = "likewise")]
        pub(crate) use [<$rows _pins>];
    }};
    (@most [$least:literal $most:literal] $register:ident) => { $most };
    (@most [] $register:ident) => { $register.max() };
    (@under $flow:ident $($unused:ident)?) => { $crate::registers::Under::$flow };
    (@restarts [restarts]) => { true };
    (@restarts []) => { false };
    (@join [$($doc:literal)+]) => { concat!($($doc),+) };
}
pub(super) use rows;
