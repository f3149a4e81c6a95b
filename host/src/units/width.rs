//! A port's width, as flags and files write it.

pub use bbcredit_hdl::Width;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

const CHOICES: &str = "a width is 32 or 64, in bits";

/// Reads `32` or `64`.
///
/// # Errors
/// If the text is neither.
pub fn parse_width(text: &str) -> Result<Width, &'static str> {
    text.trim().parse().ok().and_then(Width::of_bits).ok_or(CHOICES)
}

pub(crate) fn serialize<S: Serializer>(width: &Option<Width>, to: S) -> Result<S::Ok, S::Error> {
    width.map(Width::bits).serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Width>, D::Error> {
    usize::deserialize(from).ok().and_then(Width::of_bits).map(Some).ok_or_else(|| D::Error::custom(CHOICES))
}
