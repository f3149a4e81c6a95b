//! Bundles that come from a table's rows, and the wires between pins of the same name.

/// Gives `$owner` a `join`, with which a kernel copies each of these pins to its namesake.
macro_rules! wires {
    ($owner:ty: $from:ty => $to:ty { $($pin:ident)* }) => {
        impl $owner {
            #[allow(clippy::useless_conversion, reason = "a `Bit` and a `Bits<1>` need it")]
            pub(crate) fn join(from: &mut $from, to: &mut $to) {
                $(to.$pin.next = from.$pin.val().into();)*
            }

            pub(crate) fn join_hdl(_: &str, from: &str, to: &str) -> Vec<ast::VerilogLink> {
                let pins = [$(concat!(".", stringify!($pin)),)*];
                pins.iter().flat_map(|pin| Signal::<Out, Bit>::join_hdl(pin, from, to)).collect()
            }
        }
    };
}
pub(crate) use wires;

/// The type of a pin of that width.
macro_rules! level {
    (1) => { Bit };
    ($width:tt) => { Bits<$width> };
}
pub(crate) use level;

/// Defines a bundle with the rows that say `pin`, between two lists of other pins. Its `join` drives them from `$block`.
macro_rules! settings_bundle {
    (
        $(#[doc = $doc:literal])+ $bundle:ident from $block:ident { $($before:tt)* } { $($after:tt)* }
        $([$($pin_doc:literal)+] $pin:ident: $width:tt;)*
    ) => {
        $(#[doc = $doc])+
        #[derive(LogicInterface, Described, Default)]
        pub struct $bundle {
            $($before)*
            $($(#[doc = $pin_doc])+ pub $pin: Signal<In, $crate::registers::level!($width)>,)*
            $($after)*
        }

        $crate::registers::wires!($bundle: $block => $bundle { $($pin)* });
    };
}
pub(crate) use settings_bundle;
