use bbcredit_hdl::registers::{counters, lab, node};

use super::sample::LOOSE_COUNTS;
use super::{Reading, Sample};
use crate::driver::Snapshot;
use crate::lab::Levels;

type Gauge = (&'static str, &'static str, fn(&Snapshot) -> u32);
type Level = (&'static str, &'static str, fn(Levels) -> f64);

const LEVELS: [Level; 3] = [
    ("sfp_tx_power_dbm", "The light sent.", |it| it.tx_power_dbm),
    ("sfp_rx_power_dbm", "The light received.", |it| it.rx_power_dbm),
    ("sfp_temperature_celsius", "Inside the SFP.", |it| it.temperature_celsius),
];

const GAUGES: &[Gauge] = &[
    ("link_up", "1 when the link is active and logged in.", |port| port.status.link_up.into()),
    ("tx_credits", "The peer's receive credits.", |port| port.status.tx_credits),
    ("rx_credits", "The receive credits in force.", |port| port.status.rx_credits),
    ("tx_credit_remaining", "The peer's credits less the frames not yet answered.", |port| port.tx_credit_remaining),
    ("rx_credit_remaining", "Our credits less the frames whose R_RDY has not left.", |port| port.rx_credit_remaining),
    ("buffers_used", "Receive buffers that hold a frame.", |port| port.status.buffers_used),
    ("bb_sc_n", "The BB_SC_N in force.", |port| port.status.bb_sc_n),
];

/// The ports of `device` in Prometheus's text format. A reading that `is_current` no longer gives its totals, and no gauge.
pub fn prometheus_text(device: &str, reading: Option<&Reading>, is_current: bool) -> String {
    let device = device.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let header =
        |name: &str, kind, help: &str| format!("# HELP bbcredit_{name} {help}\n# TYPE bbcredit_{name} {kind}\n");
    let mut text = header("up", "gauge", "1 while the board is watched and answers.");
    text += &format!("bbcredit_up{{device=\"{device}\"}} {}\n", u8::from(is_current));
    let Some(reading @ Reading { distance, ports, .. }) = reading else { return text };
    let mut family = |name: &str, kind, help: &str, value: &dyn Fn(&Sample, &Snapshot) -> Option<String>| {
        let line = |(sample, port): &(Sample, Snapshot)| {
            Some(format!("bbcredit_{name}{{device=\"{device}\",port=\"{}\"}} {}\n", port.port, value(sample, port)?))
        };
        let lines: String = ports.iter().filter_map(line).collect();
        if !lines.is_empty() && (is_current || kind == "counter") {
            text += &(header(name, kind, help) + &lines);
        }
    };
    for (name, help, value) in GAUGES {
        family(name, "gauge", help, &|_, port| Some(value(port).to_string()));
    }
    let clock_ok =
        |_: &Sample, port: &Snapshot| Some(u8::from(reading.health(port.port).clock_error().is_none()).to_string());
    family("clock_ok", "gauge", "1 when the word clocks are within 0.1%.", &clock_ok);
    family("distance_meters", "gauge", "The fibre's length.", &|_, _| {
        distance.map(|it| (it.millimetres() as f64 / 1e3).to_string())
    });
    for (name, help, level) in LEVELS {
        family(name, "gauge", help, &|_, port| reading.levels(port.port).map(|levels| level(levels).to_string()));
    }
    let delay = |sample: &Sample, _: &Snapshot| sample.return_delay.map(|it| it.seconds().to_string());
    family("return_delay_seconds", "gauge", "The delay on returning credit.", &delay);
    for &counter in counters::ALL {
        match counter.name.strip_suffix("_ticks") {
            Some(name) => {
                let help = counter.description.replace("ticks", "seconds").replace("Ticks", "Seconds");
                let seconds = |_: &Sample, port: &Snapshot| Some(port.time(counter).seconds().to_string());
                family(&format!("{name}_seconds_total"), "counter", &help, &seconds);
            }
            None => {
                let count = |_: &Sample, port: &Snapshot| Some(port.get(counter).to_string());
                family(&format!("{}_total", counter.name), "counter", counter.description, &count);
            }
        }
    }
    for &name in ["sink_good_frames"].iter().chain(LOOSE_COUNTS) {
        let help = node::ALL.iter().chain(lab::ALL).find(|it| it.name == name).map_or("", |it| it.description);
        family(&format!("{name}_total"), "counter", help, &|sample, _| sample.values.get(name).map(u64::to_string));
    }
    text
}
