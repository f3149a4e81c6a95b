//! What an SFP says about itself over I2C. The layout is that of SFF-8472, as we recall it.

use bbcredit_hdl::registers::board::{self, SfpState};
use serde::Serialize;

use crate::driver::{Bus, BusError, Code};
use crate::transport::BoardBus;

const VENDOR: u32 = 20;
const PART: u32 = 40;
const WAVELENGTH: u32 = 60;
const SERIAL: u32 = 68;
const DIAGNOSTICS: u32 = 92;
/// It has diagnostics, and they need no calibration.
const READY_TO_USE: u8 = 0x60;
/// Temperature, supply, bias and the two powers, at the second I2C address.
const LEVELS: u32 = 256 + 96;
/// A read takes 1.5 ms, and a poll at least 0.1.
const POLLS: usize = 100;

/// An SFP.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sfp {
    /// Its maker.
    pub vendor: String,
    /// Its part number.
    pub part: String,
    /// Its serial number.
    pub serial: String,
    /// Of its laser.
    pub wavelength_nm: u16,
    /// `None` if it has no diagnostics, or only ones that the host must calibrate.
    #[serde(flatten)]
    pub levels: Option<Levels>,
}

/// An SFP's own measurements.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Levels {
    /// Inside the module.
    pub temperature_celsius: f64,
    /// Its supply.
    pub supply_volts: f64,
    /// The laser's current.
    pub bias_milliamps: f64,
    /// The light sent. No light reads as -40.
    pub tx_power_dbm: f64,
    /// The light received, likewise.
    pub rx_power_dbm: f64,
}

impl std::fmt::Display for Sfp {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}, serial {}, {} nm", self.vendor, self.part, self.serial, self.wavelength_nm)
    }
}

impl std::fmt::Display for Levels {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { tx_power_dbm: sent, rx_power_dbm: received, temperature_celsius: celsius, .. } = self;
        write!(f, "{sent:.1} dBm sent, {received:.1} dBm received, {celsius:.0} C")
    }
}

impl BoardBus {
    /// The SFP, if the board has one and its I2C is wired.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn sfp(&mut self) -> Result<Option<Sfp>, BusError> {
        let Some([high, low, ..]) = self.sfp_bytes::<4>(WAVELENGTH)? else { return Ok(None) };
        let mut text = |offset| {
            let bytes = self.sfp_bytes::<16>(offset)?.unwrap_or_default();
            let text: String =
                bytes.into_iter().map(|it| if it.is_ascii_graphic() { it.into() } else { ' ' }).collect();
            Ok::<_, BusError>(text.trim().to_owned())
        };
        let (vendor, part, serial) = (text(VENDOR)?, text(PART)?, text(SERIAL)?);
        Ok(Some(Sfp {
            vendor,
            part,
            serial,
            wavelength_nm: u16::from_be_bytes([high, low]),
            levels: self.sfp_levels()?,
        }))
    }

    /// Only its measurements, which is quicker.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn sfp_levels(&mut self) -> Result<Option<Levels>, BusError> {
        if self.sfp_bytes::<4>(DIAGNOSTICS)?.is_none_or(|bytes| bytes[0] & READY_TO_USE != READY_TO_USE) {
            return Ok(None);
        }
        Ok(self.sfp_bytes::<12>(LEVELS)?.map(|bytes| {
            let number = |at: usize| u16::from_be_bytes([bytes[at], bytes[at + 1]]);
            let dbm = |at| (1000.0 * (f64::from(number(at).max(1)) / 1e4).log10()).round() / 100.0;
            Levels {
                temperature_celsius: f64::from(number(0) as i16) / 256.0,
                supply_volts: f64::from(number(2)) / 1e4,
                bias_milliamps: f64::from(number(4)) / 500.0,
                tx_power_dbm: dbm(6),
                rx_power_dbm: dbm(8),
            }
        }))
    }

    fn sfp_bytes<const N: usize>(&mut self, offset: u32) -> Result<Option<[u8; N]>, BusError> {
        if !self.info().has_serdes() {
            return Ok(None);
        }
        let mut bytes = [0; N];
        for (at, four) in (offset..).step_by(4).zip(bytes.chunks_mut(4)) {
            self.set(board::SFP_READ, at)?;
            let mut answer = [0; 2];
            for _ in 0..POLLS {
                self.read(board::SFP_STATE.offset, &mut answer)?;
                if answer[0] != SfpState::Reading.code() {
                    break;
                }
            }
            if answer[0] != SfpState::Done.code() {
                return Ok(None);
            }
            four.copy_from_slice(&answer[1].to_be_bytes());
        }
        Ok(Some(bytes))
    }
}
