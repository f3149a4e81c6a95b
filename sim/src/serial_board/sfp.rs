//! The I2C side of an SFP, with invented contents.

/// The light that it sends, in units of 0.1 uW: -3 dBm.
pub(super) const SENT_POWER: f64 = 5000.0;
/// It sees nothing of less than this, -30 dBm. Its alarm is 2 dB higher.
pub(super) const LEAST_POWER: f64 = 10.0;
/// The high and low alarms of its temperature, supply, bias, light sent and light received.
const ALARMS: [[i16; 2]; 5] =
    [[85 << 8, -10 << 8], [36_000_u16 as i16, 30_000], [20_000, 500], [15_849, 1585], [12_589, 16]];
/// It holds the clock low for this long after each byte, as a module with a microcontroller does.
const STRETCH_CYCLES: u32 = 60;

pub(super) struct Sfp {
    /// What it holds at its two addresses.
    pages: [[u8; 256]; 2],
    /// SCL and SDA.
    lines: (bool, bool),
    pulls_sda: bool,
    stretch_left: u32,
    /// Clock pulses since the start, unless it has not been addressed.
    pulses: Option<usize>,
    heard: u8,
    address: u8,
    offset: u8,
}

impl Sfp {
    pub fn new(serial: u32) -> Self {
        let (mut pages, serial) = ([[0; 256]; 2], format!("{serial:04}            "));
        let alarms: Vec<_> =
            ALARMS.iter().flat_map(|pair| [pair, pair]).flatten().flat_map(|it| it.to_be_bytes()).collect();
        let fields: [(usize, usize, &[u8]); 8] = [
            (0, 0, &[3, 4, 7]),
            (0, 20, b"BBCREDIT        "),
            (0, 40, b"VIRTUAL-SFP     "),
            (0, 60, &1310_u16.to_be_bytes()),
            (0, 68, serial.as_bytes()),
            (0, 92, &[0x60]),
            (1, 0, &alarms),
            (1, 96, &[40 << 8, 33_000, 3000].map(u16::to_be_bytes).concat()),
        ];
        for (page, at, bytes) in fields {
            pages[page][at..][..bytes.len()].copy_from_slice(bytes);
        }
        for (page, summed) in [(0, 0..63), (0, 64..95), (1, 0..95)] {
            pages[page][summed.end] = pages[page][summed.clone()].iter().fold(0, |sum, &byte| byte.wrapping_add(sum));
        }
        let (lines, pulls_sda, stretch_left, pulses, heard, address, offset) = Default::default();
        Self { pages, lines, pulls_sda, stretch_left, pulses, heard, address, offset }
    }

    /// Takes what the board lets SCL and SDA be, and gives their levels. `powers` are those sent and received.
    #[inline]
    pub fn step(&mut self, (scl, sda): (bool, bool), powers: impl FnOnce() -> [f64; 2]) -> (bool, bool) {
        self.stretch_left = self.stretch_left.saturating_sub(1);
        let lines = (scl && self.stretch_left == 0, sda && !self.pulls_sda);
        if lines != self.lines {
            self.pages[1][102..106].copy_from_slice(powers().map(|power| (power as u16).to_be_bytes()).as_flattened());
            self.hear(lines);
        }
        lines
    }

    fn hear(&mut self, (scl, sda): (bool, bool)) {
        let (was_high, _) = std::mem::replace(&mut self.lines, (scl, sda));
        if was_high && scl {
            // A start or a stop.
            self.pulses = (!sda).then_some(0);
        }
        let Some(pulses) = self.pulses else { return };
        let (index, bit, is_read) = (pulses / 9, pulses % 9, pulses >= 9 && self.address & 1 == 1);
        if scl && !was_high {
            self.heard = self.heard << 1 | u8::from(sda);
            self.pulses = (!(is_read && bit == 8 && sda)).then_some(pulses + 1);
            self.offset = self.offset.wrapping_add(u8::from(is_read && bit == 8));
        } else if was_high && !scl {
            match (index, bit) {
                (0, 8) if self.heard & 0xFC != 0xA0 => self.pulses = None,
                (0, 8) => self.address = self.heard,
                (1, 8) if !is_read => self.offset = self.heard,
                (1.., 0) => self.stretch_left = STRETCH_CYCLES,
                _ => {}
            }
            let byte = self.pages[usize::from(self.address >> 1 & 1)][usize::from(self.offset)];
            let sends_zero = is_read && bit < 8 && byte << bit & 0x80 == 0;
            self.pulls_sda = self.pulses.is_some() && (sends_zero || (bit == 8 && !is_read));
        }
    }
}
