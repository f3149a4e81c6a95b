use bbcredit_hdl::registers::{counters, node};

use super::*;
use crate::units::{Speed, TimeSpan};

/// Registers that only remember, with port `a`'s identity filled in.
struct Memory {
    values: Vec<u32>,
    writes: usize,
}

impl Bus for Memory {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        values.copy_from_slice(&self.values[address.into()..][..values.len()]);
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.values[usize::from(address)] = value;
        self.writes += 1;
        Ok(())
    }

    fn wait(&mut self, _: TimeSpan) -> Result<(), BusError> {
        Ok(())
    }
}

fn memory(extra: &[(u16, u32)]) -> Memory {
    let mut values = vec![0; 1 << 16];
    let identity = [(node::IDENTITY, node::IDENTITY_VALUE), (node::VERSION, node::VERSION_VALUE), (node::BUFFERS, 96)];
    for (offset, value) in identity.iter().map(|(register, value)| (register.offset, *value)).chain(extra.to_vec()) {
        values[usize::from(PortId::A.base() + offset)] = value;
    }
    Memory { values, writes: 0 }
}

#[test]
fn a_foreign_identity_or_version_is_refused() {
    assert!(matches!(Driver::connect(memory(&[]), 2), Err(DriverError::NotAPort { port: PortId::B, .. })));
    let newer = memory(&[(node::VERSION.offset, 99)]);
    assert!(matches!(Driver::connect(newer, 1), Err(DriverError::Version { found: 99, .. })));
}

#[test]
fn one_bad_setting_changes_nothing() {
    let mut driver = Driver::connect(memory(&[]), 1).unwrap();
    let settings = PortSettings { r_t_tov: Some(TimeSpan::from_millis(1)), credits: Some(500), ..Default::default() };
    let error = driver.port(PortId::A).unwrap().configure(&settings).unwrap_err();
    assert_eq!(error.to_string(), "port a has 96 receive buffers, so it cannot advertise 500 credits");
    assert_eq!(driver.bus().writes, 0);
}

#[test]
fn settings_read_back_as_written() {
    let text = "mode = 'np'\ncredits = 96\nols_time = '5ms'\ndrain = '50%'\nreturn_delay = '80us'\n\
                port_name = '30:00:00:00:00:00:0a:01'";
    let settings: PortSettings = toml::from_str(text).unwrap();
    let mut driver = Driver::connect(memory(&[]), 1).unwrap();
    let mut port = driver.port(PortId::A).unwrap();
    port.set_clock(Speed::G1.word_rate_hz()).unwrap();
    port.configure(&settings).unwrap();
    assert_eq!(port.read(node::RETURN_DELAY).unwrap(), 2125);
    let read = port.settings().unwrap();
    assert_eq!(settings.or(&read), read);
}

#[test]
fn counters_keep_all_64_bits() {
    let at = counters::BYTES_OUT.offset;
    let mut driver = Driver::connect(memory(&[(at, 1), (at + 1, 1 << 31)]), 1).unwrap();
    let snapshot = driver.port(PortId::A).unwrap().snapshot().unwrap();
    assert_eq!(serde_json::to_value(&snapshot).unwrap()["bytes_out"], (1_u64 << 63) + 1);
}

#[test]
fn counters_that_stay_busy_are_an_error_and_no_hang() {
    let mut driver = Driver::connect(memory(&[(node::COUNTERS_BUSY.offset, 1)]), 1).unwrap();
    assert!(matches!(driver.port(PortId::A).unwrap().snapshot(), Err(DriverError::Faulty { .. })));
}

#[test]
fn faults_parse_back_from_what_they_display() {
    for text in ["rrdy-lost@5,6,21", "sof-lost@1-16,20", "crc@rate=1e-3", "bbscr-lost@next=3"] {
        assert_eq!(text.parse::<Fault>().unwrap().to_string(), text);
    }
    for text in ["crc", "crc@", "crc@0", "crc@-1", "crc@3-2", "crc@rate=2", "crc@rate=nan", "crc@1-4000000000", "x@1"] {
        assert!(text.parse::<Fault>().is_err(), "{text}");
    }
}
