//! Between a setting's value and what its register holds.

use bbcredit_hdl::registers::{Key, Register, Unit, node};

use super::{Code, DriverError, LoginMode, WorldWideName};
use crate::units::{Percent, TimeSpan};

/// The type of a setting in each [`Unit`].
pub(super) mod of {
    pub type Ticks = super::TimeSpan;
    pub type Cycles = super::TimeSpan;
    pub type Share = super::Percent;
    pub type Switch = bool;
    pub type Name = super::WorldWideName;
    pub type Count = u32;
    pub type Bytes = u32;
}

/// A setting's value. `period` is the port's `tick_period`.
pub(super) trait Quantity: Sized {
    fn encode(self, key: &Key, period: u32) -> Result<u64, DriverError>;
    fn decode(held: u64, key: &Key, period: u32) -> Option<Self>;
}

const TICK_PICOS: u128 = TimeSpan::TXWAIT_TICK.picos();

pub(super) fn span_of_ticks(ticks: u64) -> TimeSpan {
    TimeSpan::from_picos(u128::from(ticks) * TICK_PICOS)
}

/// `span` in clock cycles, if `register` holds that many.
pub(super) fn cycles(name: &'static str, register: Register, span: TimeSpan, period: u32) -> Result<u32, DriverError> {
    let tick = TICK_PICOS * u128::from(node::TICK_PERIOD_SCALE);
    let cycles = (span.picos().saturating_mul(period.into()).saturating_add(tick / 2)) / tick;
    let longest =
        TimeSpan::from_micros((u128::from(register.max()) * tick / u128::from(period.max(1)) / 1_000_000) as u64);
    let fitting = u32::try_from(cycles).ok().filter(|&cycles| cycles <= register.max());
    fitting.ok_or_else(|| DriverError::out_of_range(name, span, format!("{longest} or less at this speed")))
}

impl Quantity for TimeSpan {
    fn encode(self, key: &Key, period: u32) -> Result<u64, DriverError> {
        if key.unit == Unit::Cycles {
            return cycles(key.name, key.register, self, period).map(|it| if it == 0 { 0 } else { it.max(4).into() });
        }
        let longest = span_of_ticks(key.most.into());
        if self > longest {
            return Err(DriverError::out_of_range(key.name, self, format!("{longest} or less")));
        }
        Ok(self.picos().div_ceil(TICK_PICOS) as u64)
    }

    fn decode(held: u64, key: &Key, period: u32) -> Option<Self> {
        if key.unit == Unit::Ticks {
            return Some(span_of_ticks(held));
        }
        let scaled = u128::from(held) * TICK_PICOS * u128::from(node::TICK_PERIOD_SCALE);
        scaled.checked_div(period.into()).map(Self::from_picos)
    }
}

impl Quantity for u32 {
    fn encode(self, key: &Key, _: u32) -> Result<u64, DriverError> {
        if !(key.least..=key.most).contains(&self) {
            return Err(DriverError::out_of_range(key.name, self, format!("{} to {}", key.least, key.most)));
        }
        Ok(self.into())
    }

    fn decode(held: u64, _: &Key, _: u32) -> Option<Self> {
        held.try_into().ok()
    }
}

/// For the types whose every value fits.
macro_rules! quantities {
    ($($type:ty: |$value:ident| $encoded:expr, |$held:ident| $decoded:expr;)+) => {$(
        impl Quantity for $type {
            fn encode(self, _: &Key, _: u32) -> Result<u64, DriverError> {
                let $value = self;
                Ok($encoded)
            }

            fn decode($held: u64, _: &Key, _: u32) -> Option<Self> {
                $decoded
            }
        }
    )+};
}

const FULL: u64 = node::FULL_DRAIN_RATE as u64;

quantities! {
    bool: |on| on.into(), |held| Some(held != 0);
    WorldWideName: |name| name.0, |held| Some(Self(held));
    LoginMode: |mode| mode.code().into(), |held| Self::from_code(held as u32);
    Percent: |share| (u64::from(share.ppm()) * FULL).div_ceil(1_000_000),
        |held| Self::from_ppm((held.min(FULL) * 1_000_000 / FULL) as u32);
}
