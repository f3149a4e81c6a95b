//! Plans a switch port group, whose ports share one pool of buffers and sometimes of bandwidth.
//!
//! A [`Plan`] says how the ports are now and how they should be. [`Plan::allocate`] says whether
//! that fits, and gives either the switch commands or the ways to make it fit.

mod allocate;
mod commands;
mod group;
mod plan;
mod profile;
mod resources;
mod settings;

pub use allocate::{Allocation, Budget};
pub use group::PortChange;
pub use plan::Plan;
pub use resources::Resources;
pub use settings::{Mode, RateMode, Settings};

/// Why a plan cannot be worked out. One that merely does not fit is no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PoolError {
    /// The file is not a plan.
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    /// The plan is in another version of the format.
    #[error("the plan must start with `version = 1`, the only version that this release reads")]
    Version,
    /// The group is described wrongly.
    #[error("{0}")]
    Group(String),
    /// The named port is described wrongly.
    #[error("port {0:?}: {1}")]
    Port(String, String),
}
