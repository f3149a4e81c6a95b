//! The macro that turns a register table into constants for the host and a decoder for the gateware.

/// Defines a constant per register, the list `ALL`, and a block that decodes them.
///
/// Each row is `address name: width`, under its doc comment. The block has an input per status
/// register, an output per setting, and a strobe per command, during which `argument` holds the
/// written value. It looks at the low `address_bits` of the address.
///
/// A table of a port's settings names its `rows`, and the flow control that they are `under`. After its default, a row may say:
///
/// | Words | Meaning |
/// |---|---|
/// | `, pin` | It is a pin of the port's bundle of settings. With `as NAME`, `NAME_high` and `NAME_low` make one pin |
/// | `=> UNIT` | It is a [`Key`](super::Key) of that [`Unit`](super::Unit). The rest follow this, in order |
/// | `from N`, `to N` | Its range, if that is less than the register holds |
/// | `as NAME` | The key's name, if it is not the register's |
/// | `under FLOW` | Its flow control, if it is not the table's |
/// | `, restarts` | A change starts the link again |
macro_rules! register_table {
    (
        block $block:ident, address_bits $address_bits:tt $(, rows $rows:ident under $flow:ident)?;
        status { $($(#[doc = $status_doc:literal])+ $status_at:tt $status:ident: $status_width:tt;)* }
        settings { $(
            $(#[doc = $setting_doc:literal])+ $setting_at:tt $setting:ident: $setting_width:tt = $reset:expr
            $(, pin $(as $whole:ident)?)?
            $(=> $unit:ident $(from $least:literal $(to $most:literal)?)? $(as $key:ident)? $(under $under:ident)? $(, $restarts:ident)?)?;
        )* }
        commands { $($(#[doc = $command_doc:literal])+ $command_at:tt $command:ident: $command_width:tt;)* }
    ) => { pastey::paste! {
        $(register_table!(@constant Status, $status_at, $status, $status_width, 0, $($status_doc)+);)*
        $(register_table!(
            @constant Setting, $setting_at, $setting, $setting_width, $reset,
            $($setting_doc)+ $(; $unit [$($($least $most)?)?] [$($restarts)?])?
        );)*
        $(register_table!(@constant Command, $command_at, $command, $command_width, 0, $($command_doc)+);)*

        /// Every register of this table: status, then settings, then commands.
        pub const ALL: &[$crate::registers::Register] =
            &[$([<$status:upper>],)* $([<$setting:upper>],)* $([<$command:upper>],)*];

        register_table! {
            @rows ($) [$($rows $flow)?]
            pins { $([$($setting_doc)+] $([$($whole 64)? $setting $setting_width])?;)* }
            keys { $([$($setting_doc)+] $(
                [$($key)? $setting] [<$setting:upper>] $unit [$($least)?] [$($($least $most)?)?] [$($under)?] [$($restarts)?]
            )?;)* }
        }

        pub(crate) use decoder::$block;

        mod decoder {
            use crate::prelude::*;

            /// Latency: `done` comes 2 cycles after the strobe. Reset loads every setting's default.
            #[derive(LogicBlock, Default)]
            pub(crate) struct $block {
                pub clock: Signal<In, Clock>,
                pub reset: Signal<In, Bit>,
                pub bus: $crate::interfaces::BusTarget,
                pub argument: Signal<Out, Bits<32>>,
                $(pub $status: Signal<In, Bits<$status_width>>,)*
                $(pub $setting: Signal<Out, Bits<$setting_width>>,)*
                $($($(pub $whole: Signal<Out, Bits<64>>,)?)?)*
                $(pub $command: Signal<Out, Bit>,)*
                $([<$setting _value>]: DFF<Bits<$setting_width>>,)*
                $([<$setting _default>]: $crate::primitives::Preset<$setting_width, { super::[<$setting:upper>].default as u64 }>,)*
                $([<$command _strobe>]: DFF<Bit>,)*
                // The address is decoded a cycle ahead, so that a read is only an AND and an OR.
                $([<$status _chosen>]: DFF<Bit>,)*
                $([<$setting _chosen>]: DFF<Bit>,)*
                $([<$command _chosen>]: DFF<Bit>,)*
                $([<$status _read>]: Signal<Local, Bits<32>>,)*
                $([<$setting _read>]: Signal<Local, Bits<32>>,)*
                address: Signal<Local, Bits<$address_bits>>,
                written: DFF<Bits<32>>,
                reading: DFF<Bit>,
                writing: DFF<Bit>,
                answer: DFF<Bits<32>>,
                answered: DFF<Bit>,
            }

            impl $block {
                /// With the defaults that `default` gives, in place of the table's.
                #[allow(dead_code, reason = "most tables have one set of defaults")]
                pub fn with_defaults(default: impl Fn(&$crate::registers::Register) -> u32) -> Self {
                    Self { $([<$setting _default>]: u64::from(default(&super::[<$setting:upper>])).into(),)* ..Self::default() }
                }
            }

            /// For `wires!`, which drives its status.
            impl LogicJoin for $block {
                fn join_connect(&mut self) {
                    $(self.$status.connect();)*
                }
            }

            impl Logic for $block {
                #[hdl_gen]
                fn update(&mut self) {
                    dff_setup!(self, clock, written, reading, writing, answer, answered);
                    $(dff_setup!(self, clock, [<$status _chosen>]);)*
                    $(dff_setup!(self, clock, [<$setting _chosen>], [<$setting _value>]);)*
                    $(dff_setup!(self, clock, [<$command _chosen>], [<$command _strobe>]);)*
                    self.address.next = self.bus.address.val().get_bits::<$address_bits>(0);
                    if self.bus.read.val() | self.bus.write.val() {
                        $(self.[<$status _chosen>].d.next = self.address.val() == $status_at;)*
                        $(self.[<$setting _chosen>].d.next = self.address.val() == $setting_at;)*
                        $(self.[<$command _chosen>].d.next = self.address.val() == $command_at;)*
                    }
                    self.written.d.next = self.bus.write_data.val();
                    self.reading.d.next = self.bus.read.val() & !self.reset.val();
                    self.writing.d.next = self.bus.write.val() & !self.reset.val();
                    self.answered.d.next = (self.reading.q.val() | self.writing.q.val()) & !self.reset.val();
                    $(self.[<$status _read>].next = 0.into();
                    if self.[<$status _chosen>].q.val() {
                        self.[<$status _read>].next = bit_cast::<32, $status_width>(self.$status.val());
                    })*
                    $(self.[<$setting _read>].next = 0.into();
                    if self.[<$setting _chosen>].q.val() {
                        self.[<$setting _read>].next = bit_cast::<32, $setting_width>(self.[<$setting _value>].q.val());
                    })*
                    if self.reading.q.val() {
                        self.answer.d.next = $(self.[<$status _read>].val() |)* $(self.[<$setting _read>].val())|*;
                    }
                    if self.reset.val() {
                        $(self.[<$setting _value>].d.next = self.[<$setting _default>].val();)*
                        $(self.[<$command _strobe>].d.next = false;)*
                    } else if self.writing.q.val() {
                        $(if self.[<$setting _chosen>].q.val() {
                            self.[<$setting _value>].d.next = self.written.q.val().get_bits::<$setting_width>(0);
                        })*
                        $(self.[<$command _strobe>].d.next = self.[<$command _chosen>].q.val();)*
                    } else if self.answered.q.val() {
                        $(self.[<$command _strobe>].d.next = false;)*
                    }
                    self.bus.read_data.next = self.answer.q.val();
                    self.bus.done.next = self.answered.q.val();
                    self.argument.next = self.written.q.val();
                    $(self.$setting.next = self.[<$setting _value>].q.val();)*
                    $($($(self.$whole.next = (bit_cast::<64, 32>(self.[<$whole _high_value>].q.val()) << 32)
                        | bit_cast::<64, 32>(self.[<$whole _low_value>].q.val());)?)?)*
                    $(self.$command.next = self.[<$command _strobe>].q.val();)*
                }
            }
        }
    }};
    (@constant $access:ident, $at:tt, $name:ident, $width:tt, $default:expr, $($doc:literal)+ $(; $unit:ident $range:tt $restarts:tt)?) => { pastey::paste! {
        $(#[doc = $doc])+
        $(#[doc = $crate::registers::key::words!($unit $range $restarts)])?
        pub const [<$name:upper>]: $crate::registers::Register = $crate::registers::Register {
            name: stringify!($name),
            offset: $at,
            width: $width,
            access: $crate::registers::Access::$access,
            default: $default,
            description: concat!($($doc,)+ $($crate::registers::key::words!($unit $range $restarts))?).trim_ascii(),
        };
    }};
    (@rows $dollar:tt [] $($unused:tt)*) => {};
    (@rows $($rows:tt)*) => { $crate::registers::key::rows!($($rows)*); };
}

pub(crate) use register_table;
