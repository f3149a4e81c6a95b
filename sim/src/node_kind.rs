//! Which node a port is.

use bbcredit_hdl::{PortSpec, Width};
use verilator_sys::Recipe;

/// A node's [`PortSpec`], or a name for a common one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// No build option, and 8192 buffers.
    #[default]
    Plain,
    /// No build option, and 512 buffers. It acts as `Plain` does, in a sixteenth of the memory.
    Small,
    /// 64 bits wide, and 8192 buffers. It is clocked in every second cycle, so it can face a node of 32 bits.
    Wide,
    /// Four lanes of 512 buffers. Its peer must have lanes too.
    Lanes,
    /// Class 2 end-to-end credit, and 512 buffers.
    EndToEnd,
    /// The FCoE port on a model of a MAC, with 16 MiB. A cycle is still 32 bits. Its peer must be one too.
    Pause,
    /// Any node.
    Of(PortSpec),
}

impl NodeKind {
    /// What it is built with.
    pub fn spec(self) -> PortSpec {
        match self {
            Self::Plain => PortSpec::LARGE,
            Self::Small => PortSpec::SMALL,
            Self::Wide => PortSpec::LARGE.at(Width::Bits64),
            Self::Lanes => PortSpec::LANES,
            Self::EndToEnd => PortSpec::END_TO_END,
            Self::Pause => PortSpec::PAUSE,
            Self::Of(spec) => spec,
        }
    }

    /// The name of its model, or of the common one that is most like it.
    pub fn model(self) -> &'static str {
        self.recipe().nearest()
    }

    /// Bits in a cycle of its own clock.
    pub fn width(self) -> Width {
        self.spec().width
    }

    /// What its model is built from.
    #[doc(hidden)]
    pub fn recipe(self) -> Recipe {
        Recipe::Node(self.spec())
    }
}
