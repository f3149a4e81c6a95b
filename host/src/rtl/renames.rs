//! What the user writes to rename a port, to take some of its bits, or to tie it.

use regex::Regex;
use verilator::{Direction, Port};

use super::RtlError;
use crate::text::did_you_mean;

/// Our pin, their port, and whether it is inverted.
pub(crate) type Rename<'a> = (&'a str, &'a str, bool);

/// Some bits of a port.
pub(super) struct Slice<'a> {
    /// As if they were a port, named as the user wrote them.
    pub alone: Port,
    pub of: &'a Port,
    /// From the port's lowest index to theirs.
    pub offset: u32,
}

/// What `name` picks out, if it is such as `take[2]` or `limits[15:8]`.
pub(super) fn parse_slice<'a>(name: &str, ports: &'a [Port]) -> Result<Option<Slice<'a>>, RtlError> {
    let found = Regex::new(r"^(.*?)\s*\[\s*(-?\d+)\s*(?::\s*(-?\d+)\s*)?\]$").expect("valid").captures(name);
    let found = found.filter(|_| ports.iter().all(|port| port.name != name));
    let Some((of, found)) = found.and_then(|found| Some((ports.iter().find(|port| port.name == found[1])?, found)))
    else {
        return Ok(None);
    };
    let offset = |bound: &str| {
        let offset = u32::try_from(i64::from(bound.parse::<i32>().ok()?) - i64::from(of.lowest_bit));
        offset.ok().filter(|&offset| offset < of.width)
    };
    let (left, right) =
        offset(&found[2]).zip(offset(found.get(3).map_or(&found[2], |it| it.as_str()))).ok_or_else(|| {
            let (low, high) = (of.lowest_bit, i64::from(of.lowest_bit) + i64::from(of.width) - 1);
            RtlError::Invalid(format!("there is no `{name}`: the bits of `{}` are {low} to {high}", of.name))
        })?;
    let alone = Port { name: name.into(), width: left.abs_diff(right) + 1, ..of.clone() };
    Ok(Some(Slice { alone, of, offset: left.min(right) }))
}

/// A name as [`Port`] gives it.
fn unescaped(name: &str) -> &str {
    name.trim().trim_start_matches('\\')
}

pub(crate) fn parse_rename(text: &str) -> Result<Rename<'_>, RtlError> {
    let invalid =
        || RtlError::Invalid(format!("cannot rename a port as {text:?}: write it as clock=clk or reset=!rst_n"));
    let (ours, theirs) = text.split_once('=').ok_or_else(invalid)?;
    let port = theirs.trim().trim_start_matches(['!', '~']);
    Ok((ours.trim(), unescaped(port), port != theirs.trim()))
}

pub(super) fn parse_tie(text: &str, ports: &[Port]) -> Result<(Port, String), RtlError> {
    let invalid = |problem: &str| RtlError::Invalid(format!("cannot tie {text:?}: {problem}"));
    let (name, value) = text.rsplit_once('=').ok_or_else(|| invalid("write it as NAME=VALUE"))?;
    let inputs = || ports.iter().filter(|port| port.direction != Direction::Output);
    let port = inputs().find(|port| port.name == unescaped(name)).ok_or_else(|| {
        invalid(&format!("the module has no such input{}", did_you_mean(name, inputs().map(|port| &port.name))))
    })?;
    let value = value.trim().replace('_', "").to_ascii_lowercase();
    if value == "'0" || value == "'1" {
        return Ok((port.clone(), value));
    }
    let bases = [("0x", 16), ("0b", 2), ("'h", 16), ("'d", 10), ("'o", 8), ("'b", 2)];
    let literal = value.find('\'').map_or(&*value, |quote| &value[quote..]);
    let (digits, radix) =
        bases.iter().find_map(|(mark, radix)| Some((literal.strip_prefix(mark)?, *radix))).unwrap_or((literal, 10));
    let number = u128::from_str_radix(digits, radix)
        .map_err(|_| invalid("the value must be a number, such as 1, 0x1F or 4'b0101"))?;
    if number.checked_shr(port.width).is_some_and(|rest| rest != 0) {
        return Err(invalid(&format!("the input has a width of {}", port.width)));
    }
    Ok((port.clone(), format!("{}'d{number}", port.width)))
}
