//! Any text as input to `diagnose`. Whatever figures it finds can be judged, and a scenario made
//! from them reads back.
#![no_main]

use bbcredit::diagnose::{TextReader, judge, reproduce};
use bbcredit::scenario::Scenario;
use bbcredit::units::{Distance, Speed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut reader = TextReader::default();
    if reader.read(bytes).is_err() {
        return;
    }
    for port in reader.finish(None).ports {
        let mut figures = port.interval.unwrap_or(port.figures);
        judge(&figures);
        figures.speed.get_or_insert(Speed::G16);
        figures.distance.get_or_insert(Distance::from_km(80));
        if let Ok(made) = reproduce(&figures) {
            assert_eq!(made.scenario.to_toml().unwrap().parse::<Scenario>().unwrap(), made.scenario);
        }
    }
});
