//! Link service frames, played from templates. Login and the node's responder both send them.

mod parameters;
mod player;
mod sender;
pub(crate) mod template;

pub(crate) use parameters::{Echo, EchoOut, OwnParameters};
pub(crate) use sender::Sender;
