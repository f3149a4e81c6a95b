//! A block with the user's engine or buffer in place of ours.

use bbcredit_hdl::guest::GUEST_MODULE;
use bbcredit_hdl::verilog::Design;
use regex::Regex;

use super::{Build, File};
use crate::rtl::{Rtl, RtlError};

impl<'a> Build<'a> {
    /// The same, with `rtl` in each port. Such a block has one more file, and needs the design's own sources beside it.
    ///
    /// # Errors
    /// If the design is a whole port.
    pub fn hosting(mut self, rtl: &'a Rtl) -> Result<Self, RtlError> {
        let guest = rtl.as_part()?;
        (self.spec.guest, self.spec.defaults) = (Some(guest), self.spec.defaults.fitting(guest));
        Ok(Self { wrapper: Some(rtl.wrapper()), ..self })
    }
}

/// The file that stands between `design` and its guest, if it has one. Its modules get the design's name as a prefix.
pub(super) fn join(design: &mut Design, wrapper: &str) -> Option<File> {
    let unprefixed = Regex::new(r"\bbbcredit_(rtl|adapter)\b").expect("valid");
    let prefixed = format!("{}_$1", design.name);
    if unprefixed.find_iter(&design.source).all(|name| name.as_str() != GUEST_MODULE) {
        return None;
    }
    design.source = unprefixed.replace_all(&design.source, &prefixed).into();
    Some(File { name: format!("{}_rtl.sv", design.name), content: unprefixed.replace_all(wrapper, &prefixed).into() })
}
