//! The simulator's models. Single blocks are not here: tests compile those as they need them.
//!
//! The build script includes this file too.

use bbcredit_hdl::board::{VirtualBoard, VirtualVersa};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::{LineCode, LineCode64, Node, PortSpec, Width};

/// What a model is built from, and known by in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named for its block")]
pub enum Recipe {
    /// Its spec must have passed its check.
    Node(PortSpec),
    LineCode,
    ScramblingLineCode,
    LineCode64,
    VirtualBoard,
    VirtualVersa,
}

/// The models that have short names, and that the feature `linked` builds into the program.
pub const NAMED: [(&str, Recipe); 12] = [
    ("node", Recipe::Node(PortSpec::LARGE)),
    ("small_node", Recipe::Node(PortSpec::SMALL)),
    ("wide_node", Recipe::Node(PortSpec::LARGE.at(Width::Bits64))),
    ("small_wide_node", Recipe::Node(PortSpec::SMALL.at(Width::Bits64))),
    ("lane_node", Recipe::Node(PortSpec::LANES)),
    ("end_to_end_node", Recipe::Node(PortSpec::END_TO_END)),
    ("pause_node", Recipe::Node(PortSpec::PAUSE)),
    ("line_code", Recipe::LineCode),
    ("scrambling_line_code", Recipe::ScramblingLineCode),
    ("line_code_64", Recipe::LineCode64),
    ("virtual_board", Recipe::VirtualBoard),
    ("virtual_versa", Recipe::VirtualVersa),
];

impl Recipe {
    /// The one of [`NAMED`] that has this name.
    pub fn named(name: &str) -> Option<Self> {
        NAMED.iter().find(|(known, _)| *known == name).map(|&(_, recipe)| recipe)
    }

    pub(crate) fn short_name(self) -> Option<&'static str> {
        NAMED.iter().find(|(_, known)| *known == self).map(|&(name, _)| name)
    }

    /// The name of its top module, which tells every node that a scenario can ask for from the others.
    pub fn name(self) -> String {
        match (self, self.short_name()) {
            (Self::Node(spec), None) => {
                let lanes = spec.lanes.map_or(String::new(), |lanes| format!("_{}_lanes", lanes.get()));
                let end_to_end = if spec.end_to_end { "_end_to_end" } else { "" };
                let spares = if spec.spares { "_spares" } else { "" };
                format!("node_{}_bits_{}_buffers{spares}{lanes}{end_to_end}", spec.width.bits(), spec.buffers)
            }
            _ => self.nearest().into(),
        }
    }

    /// The name of the model in [`NAMED`] that is most like it, and lends it its profile.
    pub fn nearest(self) -> &'static str {
        self.short_name().unwrap_or(match self {
            Self::Node(spec) if spec.pause => "pause_node",
            Self::Node(spec) if spec.lanes.is_some() => "lane_node",
            Self::Node(spec) if spec.width == Width::Bits64 => "wide_node",
            Self::Node(spec) if spec.end_to_end => "end_to_end_node",
            _ => "node",
        })
    }

    /// Its gateware.
    pub fn block(self) -> Box<dyn Block> {
        match self {
            Self::Node(spec) => Box::new(Node::new(spec)),
            Self::LineCode => Box::new(LineCode::default()),
            Self::ScramblingLineCode => Box::new(LineCode::scrambling()),
            Self::LineCode64 => Box::new(LineCode64::default()),
            Self::VirtualBoard => Box::new(VirtualBoard::default()),
            Self::VirtualVersa => Box::new(VirtualVersa::default()),
        }
    }
}
