use bbcredit_hdl::registers::counters;

use crate::driver::Snapshot;

type Gauge = (&'static str, &'static str, fn(&Snapshot) -> u32);

const GAUGES: &[Gauge] = &[
    ("link_up", "1 when the link is active and logged in.", |port| port.status.link_up.into()),
    ("tx_credits", "The peer's receive credits.", |port| port.status.tx_credits),
    ("rx_credits", "The receive credits in force.", |port| port.status.rx_credits),
    ("tx_credit_remaining", "The peer's credits less the frames not yet answered.", |port| port.tx_credit_remaining),
    ("rx_credit_remaining", "Our credits less the frames whose R_RDY has not left.", |port| port.rx_credit_remaining),
    ("buffers_used", "Receive buffers that hold a frame.", |port| port.status.buffers_used),
    ("bb_sc_n", "The BB_SC_N in force.", |port| port.status.bb_sc_n),
];

/// The ports of `device` in Prometheus's text format. With no ports, `bbcredit_up` is 0.
pub fn prometheus_text(device: &str, ports: &[Snapshot]) -> String {
    let device = device.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let header =
        |name: &str, kind, help: &str| format!("# HELP bbcredit_{name} {help}\n# TYPE bbcredit_{name} {kind}\n");
    let mut text = header("up", "gauge", "1 when the board answered.");
    text += &format!("bbcredit_up{{device=\"{device}\"}} {}\n", u8::from(!ports.is_empty()));
    let mut family = |name: &str, kind, help: &str, value: &dyn Fn(&Snapshot) -> String| {
        if !ports.is_empty() {
            text += &header(name, kind, help);
        }
        for port in ports {
            text += &format!("bbcredit_{name}{{device=\"{device}\",port=\"{}\"}} {}\n", port.port, value(port));
        }
    };
    for (name, help, value) in GAUGES {
        family(name, "gauge", help, &|port| value(port).to_string());
    }
    for &counter in counters::ALL {
        match counter.name.strip_suffix("_ticks") {
            Some(name) => {
                let help = counter.description.replace("ticks", "seconds").replace("Ticks", "Seconds");
                let seconds = |port: &Snapshot| port.time(counter).seconds().to_string();
                family(&format!("{name}_seconds_total"), "counter", &help, &seconds);
            }
            None => {
                let count = |port: &Snapshot| port.get(counter).to_string();
                family(&format!("{}_total", counter.name), "counter", counter.description, &count);
            }
        }
    }
    text
}
