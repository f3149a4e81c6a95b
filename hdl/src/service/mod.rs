//! Link service frames, played from templates. Login and the node's responder both send them.

mod sender;
pub(crate) mod template;

pub(crate) use sender::{Echo, EchoOut, OwnParameters, Sender};
