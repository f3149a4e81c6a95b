//! A small fast counter in front of each wide one.

use crate::prelude::*;

use crate::registers::counters::with_counters;

macro_rules! accumulators {
    ($($group:tt { $(#[doc = $doc:literal] $place:tt $name:ident: $step:tt, $width:tt;)+ })+) => { pastey::paste! {
        /// What each counter gains in this cycle.
        #[derive(LogicInterface, Default)]
        pub(super) struct Events {
            $($(pub $name: Signal<In, Bits<$step>>,)+)+
        }

        /// Sums events between two `roll` strobes, and keeps the sums for the sweep that follows.
        ///
        /// Every sum is cut in the same cycle, which is what makes a snapshot atomic.
        /// Latency: 2 cycles from `slot` to `gain`. `roll` is all the reset that it needs.
        #[derive(LogicBlock, Default)]
        pub(super) struct Accumulators {
            pub clock: Signal<In, Clock>,
            pub events: Events,
            pub roll: Signal<In, Bit>,
            /// Strobe: fetch the sum of `slot`. Otherwise `gain` is zero.
            pub fetch: Signal<In, Bit>,
            pub slot: Signal<In, Bits<6>>,
            pub gain: Signal<Out, Bits<17>>,
            $($(
                $name: DFF<Bits<$width>>,
                [<$name _kept>]: DFF<Bits<$width>>,
            )+)+
            $([<group_ $group>]: DFF<Bits<17>>,)+
            picked: DFF<Bits<17>>,
        }

        impl Logic for Accumulators {
            #[hdl_gen]
            fn update(&mut self) {
                dff_setup!(self, clock, picked);
                $(dff_setup!(self, clock, [<group_ $group>]);)+
                $($(dff_setup!(self, clock, $name, [<$name _kept>]);)+)+
                if self.roll.val() {
                    $($(
                        self.[<$name _kept>].d.next = self.$name.q.val();
                        self.$name.d.next = bit_cast::<$width, $step>(self.events.$name.val());
                    )+)+
                } else {
                    $($(self.$name.d.next = self.$name.q.val() + bit_cast::<$width, $step>(self.events.$name.val());)+)+
                }

                // The other groups are zero, which a register's reset does for free, so no multiplexer follows.
                $(self.[<group_ $group>].d.next = 0.into();)+
                $(if self.fetch.val() & (self.slot.val().get_bits::<3>(3) == $group) {
                    match self.slot.val().get_bits::<3>(0).index() {
                        $($place => self.[<group_ $group>].d.next = bit_cast::<17, $width>(self.[<$name _kept>].q.val()),)+
                        _ => {}
                    }
                })+
                self.picked.d.next = $(self.[<group_ $group>].q.val())|+;
                self.gain.next = self.picked.q.val();
            }
        }
    }};
}
with_counters!(accumulators);
