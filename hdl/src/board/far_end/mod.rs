//! Instruments for a far end that is another board, or someone else's device.

mod echoes;
mod fill_change;
mod login_tap;

pub(super) use echoes::Echoes;
pub(super) use fill_change::FillChange;
pub(super) use login_tap::LoginTap;
