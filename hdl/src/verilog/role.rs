//! What a part of a design can say that it does, with `#[role(Variant)]` on its field or its struct.

/// What a register, a memory or a block does, for the tools that must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The first flip-flop of a synchroniser, which samples a level from any clock.
    SamplesLevel,
    /// The same for several bits, of which one changes at a time. They must arrive together.
    SamplesGrayCode,
    /// The second flip-flop of a synchroniser.
    Settles,
    /// A register that only another clock reads, while a handshake holds it still.
    Held,
    /// A memory that only another clock reads, at addresses that are not being written.
    Memory,

    /// A block that a guest may replace: the whole port.
    Port,
    /// Likewise a lane's credit engine.
    Engine,
    /// Likewise a lane's receive buffer.
    Buffer,
    /// What foretells an engine's offers, and so gives way with it.
    Forecast,
    /// A port's registers, whose defaults must suit a guest.
    Settings,
    /// A block that is only the pins of the guest's module.
    Guest,

    /// A register that counts time, by ones. The simulator may leap to just before its value next matters.
    Time,
    /// The pin that gives a tick's period, in 32nds of a cycle.
    TickPeriod,
    /// State that moves on an idle port, but whose progress its block does not show. The leap leaves it as it is.
    Unseen,
    /// A memory that only an arriving frame changes, and that is too large to compare.
    Frames,
    /// A block with totals, a sweep and an accumulator for each counter.
    CounterBank,
    /// In a bank: the cycle of the sweep.
    SweepPhase,
    /// In a bank: the memory of the running totals, with each counter's low half first.
    Totals,
    /// In a bank: what the counter in this slot has gained in this sweep.
    Accumulates(usize),
    /// In a bank: what it gained in the last.
    Accumulated(usize),
    /// A block that delays words in memories, whose addresses mean nothing while each holds one word throughout.
    Fibre,
    /// In a fibre: such a memory.
    Strand,
    /// In a fibre: such an address.
    StrandAddress,
    /// In a fibre: the last address in use.
    StrandEnd,
    /// In a fibre: a register that is all ones once every address has been written.
    StrandFilled,
}

impl Role {
    pub(super) fn synchronizes(self) -> bool {
        matches!(self, Self::SamplesLevel | Self::SamplesGrayCode | Self::Settles)
    }

    pub(super) fn is_socket(self) -> bool {
        matches!(self, Self::Port | Self::Engine | Self::Buffer | Self::Forecast)
    }

    pub(super) fn crosses(self) -> bool {
        self.synchronizes() || matches!(self, Self::Held | Self::Memory)
    }
}
