//! What an SFP says about itself over I2C. The layout is that of SFF-8472, as Linux's driver has it.

use std::ops::Range;

use bbcredit_hdl::registers::board::{self, SfpState};
use serde::Serialize;

use crate::driver::{Bus, BusError, Code};
use crate::transport::BoardBus;

const VENDOR: usize = 20;
const PART: usize = 40;
const WAVELENGTH: usize = 60;
const SERIAL: usize = 68;
const DIAGNOSTICS: usize = 92;
/// It has diagnostics, and they need no calibration.
const READY_TO_USE: u8 = 0x60;
/// The part of each I2C address that stays the same, and that checksums cover.
const FIXED_BYTES: usize = 96;
const SECOND_ADDRESS: usize = 256;
/// Temperature, supply, bias and the two powers.
const LEVELS: usize = SECOND_ADDRESS + FIXED_BYTES;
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
    /// `None` if it has no diagnostics, only ones that the host must calibrate, or a `problem`.
    #[serde(flatten)]
    pub levels: Option<Levels>,
    /// The levels beyond which it calls itself faulty.
    pub alarms: Option<Alarms>,
    /// Why what was read cannot be trusted.
    pub problem: Option<&'static str>,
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

/// The lowest and the highest of each level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "as named")]
pub struct Alarms {
    pub low: Levels,
    pub high: Levels,
}

/// The fixed part of a module's memory, and the four bytes by which a change of module shows.
pub(crate) struct SfpIdentity(Sfp, [u8; 4]);

impl Levels {
    /// From five numbers that are `stride` bytes apart.
    fn decode(bytes: &[u8], stride: usize) -> Self {
        let number = |at: usize| u16::from_be_bytes([bytes[at * stride], bytes[at * stride + 1]]);
        let dbm = |at| (1000.0 * (f64::from(number(at).max(1)) / 1e4).log10()).round() / 100.0;
        Self {
            temperature_celsius: f64::from(number(0) as i16) / 256.0,
            supply_volts: f64::from(number(1)) / 1e4,
            bias_milliamps: f64::from(number(2)) / 500.0,
            tx_power_dbm: dbm(3),
            rx_power_dbm: dbm(4),
        }
    }

    /// Each level with its name and unit.
    pub(crate) fn named(&self) -> [(&'static str, f64, &'static str); 5] {
        [
            ("light received", self.rx_power_dbm, "dBm"),
            ("light sent", self.tx_power_dbm, "dBm"),
            ("temperature", self.temperature_celsius, "C"),
            ("supply", self.supply_volts, "V"),
            ("bias", self.bias_milliamps, "mA"),
        ]
    }

    fn with(self, other: Self, pick: fn(f64, f64) -> f64) -> Self {
        Self {
            temperature_celsius: pick(self.temperature_celsius, other.temperature_celsius),
            supply_volts: pick(self.supply_volts, other.supply_volts),
            bias_milliamps: pick(self.bias_milliamps, other.bias_milliamps),
            tx_power_dbm: pick(self.tx_power_dbm, other.tx_power_dbm),
            rx_power_dbm: pick(self.rx_power_dbm, other.rx_power_dbm),
        }
    }
}

impl Alarms {
    /// The narrowest range that holds `range` and `levels`.
    pub(crate) fn widened(range: Option<Self>, levels: Levels) -> Self {
        let Self { low, high } = range.unwrap_or(Self { low: levels, high: levels });
        Self { low: low.with(levels, f64::min), high: high.with(levels, f64::max) }
    }
}

/// Whether the byte after `summed` is the sum of those in it.
fn sums_up(page: &[u8], summed: Range<usize>) -> bool {
    page[summed.clone()].iter().fold(0, |sum, &byte| byte.wrapping_add(sum)) == page[summed.end]
}

impl Sfp {
    /// From the fixed part of its first address, and of its second if it has diagnostics. It has no levels yet.
    fn decode(first: &[u8; FIXED_BYTES], second: Option<&[u8; FIXED_BYTES]>) -> Self {
        // A memory of zeros has right sums, but says that it is of no kind.
        let is_sound = first[0] != 0 && sums_up(first, 0..63) && sums_up(first, 64..95);
        let problem = match second {
            _ if !is_sound => Some("its identity fails its checksums"),
            Some(second) if !sums_up(second, 0..95) => Some("its diagnostics fail their checksum"),
            _ => None,
        };
        let text = |at: usize| {
            let letters =
                first[at..][..16].iter().map(|&it| if it.is_ascii_graphic() && is_sound { it.into() } else { ' ' });
            letters.collect::<String>().trim().to_owned()
        };
        let alarms = second.map(|page| Alarms { low: Levels::decode(&page[2..], 8), high: Levels::decode(page, 8) });
        Self {
            vendor: text(VENDOR),
            part: text(PART),
            serial: text(SERIAL),
            wavelength_nm: if is_sound { u16::from_be_bytes([first[WAVELENGTH], first[WAVELENGTH + 1]]) } else { 0 },
            levels: None,
            alarms: alarms.filter(|it| problem.is_none() && it.low.rx_power_dbm < it.high.rx_power_dbm),
            problem,
        }
    }
}

impl std::fmt::Display for Sfp {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let named = format!("{} {}, serial {}, {} nm", self.vendor, self.part, self.serial, self.wavelength_nm);
        match self.problem {
            None => f.write_str(&named),
            Some(problem) if self.vendor.is_empty() => write!(f, "{problem}; check the I2C wiring"),
            Some(problem) => write!(f, "{named}; {problem}"),
        }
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
        let Some(mark) = self.sfp_bytes::<4>(DIAGNOSTICS)? else { return Ok(None) };
        let has_levels = mark[0] & READY_TO_USE == READY_TO_USE;
        let mut sfp = match &self.module {
            Some(SfpIdentity(sfp, known)) if *known == mark => sfp.clone(),
            _ => {
                let Some(first) = self.sfp_bytes(0)? else { return Ok(None) };
                let second = if has_levels { self.sfp_bytes(SECOND_ADDRESS)? } else { None };
                let sfp = Sfp::decode(&first, second.as_ref());
                let is_whole = sfp.problem.is_none() && second.is_some() == has_levels;
                self.module = is_whole.then(|| SfpIdentity(sfp.clone(), mark));
                sfp
            }
        };
        if has_levels && self.module.is_some() {
            sfp.levels = self.sfp_bytes::<12>(LEVELS)?.map(|bytes| Levels::decode(&bytes, 2));
        }
        Ok(Some(sfp))
    }

    /// Only its measurements.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn sfp_levels(&mut self) -> Result<Option<Levels>, BusError> {
        Ok(self.sfp()?.and_then(|sfp| sfp.levels))
    }

    fn sfp_bytes<const N: usize>(&mut self, offset: usize) -> Result<Option<[u8; N]>, BusError> {
        if !self.info().has_serdes() {
            return Ok(None);
        }
        let mut bytes = [0; N];
        for (at, four) in (offset as u32..).step_by(4).zip(bytes.chunks_mut(4)) {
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

#[test]
fn any_wrong_byte_of_a_modules_memory_is_noticed() {
    let mut pages = [[0; FIXED_BYTES]; 2];
    (pages[0][0], pages[0][VENDOR], pages[0][63]) = (3, b'X', 3 + b'X');
    (pages[1][32], pages[1][35], pages[1][95]) = (0x27, 100, 0x27 + 100);
    let sound = Sfp::decode(&pages[0], Some(&pages[1]));
    assert_eq!((&*sound.vendor, sound.problem, sound.alarms.unwrap().low.rx_power_dbm), ("X", None, -20.0));
    for at in 0..2 * FIXED_BYTES {
        let mut pages = pages;
        pages.as_flattened_mut()[at] ^= 0x10;
        let damaged = Sfp::decode(&pages[0], Some(&pages[1]));
        assert!(damaged.problem.is_some() && damaged.alarms.is_none(), "{at}");
    }
    assert!(Sfp::decode(&[0; FIXED_BYTES], None).problem.is_some());
}
