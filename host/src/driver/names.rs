//! World-wide names and login roles, as people write them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Code, DriverError, LoginMode};

/// A 64-bit port or node name, written like `30:00:00:00:00:00:00:01`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct WorldWideName(pub u64);

impl FromStr for WorldWideName {
    type Err = DriverError;

    fn from_str(text: &str) -> Result<Self, DriverError> {
        let digits = text.trim().replace(':', "");
        let well_formed = digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let name = u64::from_str_radix(&digits, 16).ok().filter(|_| well_formed);
        name.map(Self).ok_or_else(|| DriverError::out_of_range("a name", text, "like 30:00:00:00:00:00:00:01"))
    }
}

impl fmt::Display for WorldWideName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0.to_be_bytes().map(|byte| format!("{byte:02x}")).join(":"))
    }
}

stored_as_text!(WorldWideName);

/// Reads a port's login role: `none`, `e`, `n`, `np` or `f`.
///
/// # Errors
/// If the text is none of those.
pub fn parse_login(text: &str) -> Result<LoginMode, DriverError> {
    let found = LoginMode::ALL.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|row| row.0).ok_or_else(|| DriverError::out_of_range("a port's mode", text, "none, e, n, np or f"))
}

pub(super) mod login_name {
    use super::{Code, LoginMode, parse_login};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer>(mode: &Option<LoginMode>, to: S) -> Result<S::Ok, S::Error> {
        mode.map(Code::name).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<LoginMode>, D::Error> {
        parse_login(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
    }
}
