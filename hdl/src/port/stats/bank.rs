//! A bank for a table of counters: a small fast counter in front of each wide one.

use crate::prelude::*;

use crate::interfaces::CounterAccess;
use crate::registers::counters::with_counters;

/// Defines `CounterBank`, and its `Events`, for a table.
macro_rules! counter_bank {
    ($($group:tt { $(
        #[doc = $doc:literal] $place:tt $name:ident: $step:tt, $width:tt $(/ $narrow:tt)? $(, $part:ident)?
        $(=> $line:literal $label:literal $($always:ident)?)?;
    )+ })+) => { pastey::paste! {
        /// What each counter gains in this cycle.
        #[derive(LogicInterface, Described, Default)]
        pub(crate) struct Events {
            $($(pub $name: Signal<In, Bits<$step>>,)+)+
        }

        /// Sums events between two `roll` strobes, and keeps the sums for the sweep that follows.
        ///
        /// Every sum is cut in the same cycle, which is what makes a snapshot atomic.
        /// Latency: 2 cycles from `slot` to `gain`. `roll` is all the reset that it needs.
        #[derive(LogicBlock, Default)]
        struct Accumulators {
            pub clock: Signal<In, Clock>,
            pub events: Events,
            pub roll: Signal<In, Bit>,
            /// Strobe: fetch the sum of `slot`. Otherwise `gain` is zero.
            pub fetch: Signal<In, Bit>,
            pub slot: Signal<In, Bits<6>>,
            pub gain: Signal<Out, Bits<17>>,
            $($(
                #[role(Accumulates(8 * $group + $place))]
                $name: DFF<Bits<$width>>,
                [<$name _step>]: DFF<Bits<$step>>,
                #[role(Accumulated(8 * $group + $place))]
                [<$name _kept>]: DFF<Bits<$width>>,
                [<$name _sum>]: Signal<Local, Bits<$width>>,
            )+)+
            $([<group_ $group>]: DFF<Bits<17>>,)+
            picked: DFF<Bits<17>>,
            wide: Wide,
        }

        impl Logic for Accumulators {
            #[hdl_gen]
            fn update(&mut self) {
                dff_setup!(self, clock, picked);
                $(dff_setup!(self, clock, [<group_ $group>]);)+
                $($(dff_setup!(self, clock, $name, [<$name _step>], [<$name _kept>]);)+)+
                $($(self.[<$name _step>].d.next = self.events.$name.val();)+)+
                $($(self.[<$name _sum>].next = self.$name.q.val() + bit_cast::<$width, $step>(self.[<$name _step>].q.val());)+)+
                if !self.wide.val() {
                    $($($(self.[<$name _sum>].next = bit_cast::<$width, $narrow>(
                        self.$name.q.val().get_bits::<$narrow>(0) + bit_cast::<$narrow, $step>(self.[<$name _step>].q.val()),
                    );)?)+)+
                }
                // The last cycle's events go with the old sum, so the new one starts from zero, with no multiplexer.
                if self.roll.val() {
                    $($(
                        self.[<$name _kept>].d.next = self.[<$name _sum>].val();
                        self.$name.d.next = 0.into();
                    )+)+
                } else {
                    $($(self.$name.d.next = self.[<$name _sum>].val();)+)+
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

        /// The 64-bit counters.
        ///
        /// A snapshot or a clear takes effect for all counters in one cycle, within 262. Reset clears.
        #[derive(LogicBlock, Default)]
        #[role(CounterBank)]
        pub(super) struct CounterBank {
            pub clock: Signal<In, Clock>,
            pub reset: Signal<In, Bit>,
            pub events: Events,
            pub access: CounterAccess,
            /// Strobe: a clear is taking effect.
            pub cleared: Signal<Out, Bit>,
            #[role(Unseen)]
            accumulators: Accumulators,
            sweep: $crate::port::Sweep,
        }

        impl From<$crate::Width> for CounterBank {
            fn from(width: $crate::Width) -> Self {
                Self { accumulators: Accumulators { wide: width.into(), ..Default::default() }, ..Self::default() }
            }
        }

        impl Logic for CounterBank {
            #[hdl_gen]
            fn update(&mut self) {
                clock!(self, clock, accumulators, sweep);
                Events::link(&mut self.events, &mut self.accumulators.events);
                self.accumulators.roll.next = self.sweep.rolls.val();
                self.accumulators.fetch.next = self.sweep.fetch.val();
                self.accumulators.slot.next = self.sweep.slot.val();
                self.sweep.reset.next = self.reset.val();
                self.sweep.gain.next = self.accumulators.gain.val();
                CounterAccess::link(&mut self.access, &mut self.sweep.access);
                self.cleared.next = self.sweep.cleared.val();
            }
        }
    }};
}
pub(crate) use counter_bank;

with_counters!(counter_bank);
