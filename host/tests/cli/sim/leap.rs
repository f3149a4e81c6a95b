//! Leaping over idle time changes nothing but `cycles_simulated`.

use serde_json::Value;

use crate::outputs::shell;

/// Timers of some milliseconds: at 1G and 2G a leap's period is 10 and 5 of them.
fn link(seed: u64) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (credits, login) = (random.u32(1..6), ["elp", "flogi", "none"][random.usize(..3)]);
    let line = ["", "", ", ber = 1e-9", ", ppm = 1"][seed as usize % 4];
    let mut micros = || random.u32(7_000..15_000);
    let [loss, congestion, no_credit, drain, hold, later] = [(); 6].map(|()| micros());
    let (settings, faults, events) = match seed / 2 % 5 {
        0 => (String::new(), format!("'rrdy-lost@1-{credits}'"), String::new()),
        1 => (format!("drain = '0%', drain_timeout = '{drain}us'"), String::new(), String::new()),
        2 => (format!("drain = '70%', drain_hold = '{hold}us'"), String::new(), String::new()),
        3 => (
            String::new(),
            String::new(),
            format!(
                "{{ at = '20us', port = 'b', action = 'pull-cable' }}, {{ at = '{later}us', port = 'b', action = 'replace-cable' }}"
            ),
        ),
        _ => (
            "drain = '0%'".into(),
            String::new(),
            format!(
                "{{ at = '{hold}us', port = 'a', action = 'clear-counters' }}, {{ at = '{}us', port = 'b', set.drain = '33%' }}",
                hold + later
            ),
        ),
    };
    format!(
        "version = 1\nseed = {seed}\nevents = [{events}]
         link = {{ speed = '2G', distance = '{}m', login = '{login}', patience = '20ms'{line} }}
         traffic.a = {{ frames = {}, frame_bytes = '36-900', faults = [{faults}] }}
         ports.b = {{ credits = {credits}{}{settings} }}
         ports.a = {{ credit_loss_timeout = '{}us', congestion_drop_timeout = '{congestion}us', no_credit_drop_timeout = '{}us', return_delay = '{}us' }}",
        random.u32(0..3000),
        credits + 2,
        if settings.is_empty() { "" } else { ", " },
        loss + 8_000,
        no_credit + 6_000,
        random.u32(0..3),
    )
}

fn fabric(seed: u64) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (between, class) = [("lanes = 2", 3), ("extender_buffers = 4", 3), ("lanes = 1", 2)][seed as usize % 3];
    format!(
        "version = 1\nseed = {seed}
         links = [{{ ends = ['x', 's'] }}, {{ ends = ['s', 't'], distance = '300m', {between} }}, {{ ends = ['t', 'y'] }}]
         fabric = {{ speed = '2G', duration = '8ms', switches = ['s', 't'], devices = ['x', 'y'] }}
         ports = {{ all = {{ credits = 2, bb_sc_n = 0 }}, y.drain = '0%', 't:y'.congestion_drop_timeout = '{}us' }}
         traffic.x = {{ to = 'y', frames = 30, frame_bytes = '36-300', class = {class}{} }}",
        random.u32(6_500..7_500),
        if class == 2 { ", ee_credits = 3" } else { "" }
    )
}

/// Removes every `cycles_simulated`, and sums them.
fn take_cycles_simulated(result: &mut Value) -> u64 {
    match result {
        Value::Object(keys) => {
            keys.shift_remove("seconds");
            // It repeats the flags.
            keys.shift_remove("replay");
            let own = keys.shift_remove("cycles_simulated").map_or(0, |cycles| cycles.as_u64().unwrap());
            own + keys.values_mut().map(take_cycles_simulated).sum::<u64>()
        }
        Value::Array(items) => items.iter_mut().map(take_cycles_simulated).sum(),
        _ => 0,
    }
}

#[track_caller]
fn assert_exact(text: &str, must_leap: bool) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("x.toml"), text).unwrap();
    let [leaping, plain] = ["", "--every-cycle"].map(|flag| {
        let output = shell(
            folder.path(),
            &format!("bbcredit run -j1 x.toml --json --wave x.vcd --wave-to 1s --plot x.svg {flag}"),
        );
        let mut result: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}\n{text}", String::from_utf8_lossy(&output.stderr)));
        let files = ["x.vcd", "x.svg"].map(|name| std::fs::read(folder.path().join(name)).unwrap());
        (take_cycles_simulated(&mut result), result, files)
    });
    assert_eq!(leaping.1, plain.1, "{text}");
    assert!(leaping.2 == plain.2, "the waveform or the plot differs:\n{text}");
    assert!(leaping.0 < plain.0 || !must_leap, "nothing was leapt:\n{text}");
}

#[test]
fn random_stalls_give_the_same_results_waveforms_and_plots_both_ways() {
    [0, 3, 6].map(link).iter().for_each(|text| assert_exact(text, true));
    assert_exact(&fabric(1), true);
    (0..8).for_each(|seed| assert_exact(&crate::upsets::scenario(seed), false));
}

#[test]
#[ignore = "long"]
fn so_do_many_more() {
    (0..80).map(link).chain((0..12).map(fabric)).for_each(|text| assert_exact(&text, false));
    (8..300).for_each(|seed| assert_exact(&crate::upsets::scenario(seed), false));
}

#[test]
fn a_stall_of_a_second_and_a_half_takes_a_fiftieth_of_its_cycles_at_2g_and_far_less_at_16g() {
    for (speed, least) in [("2G", 50), ("16G", 200)] {
        let result =
            super::sim(&format!("--speed {speed} --credits 4 --frames 20 --fault rrdy-lost@1-4 --patience 2s"));
        let [cycles, simulated] = ["cycles", "cycles_simulated"].map(|key| result[key].as_u64().unwrap());
        assert_eq!(super::figure(&result, "a.credit_loss"), 1.0);
        assert!(cycles > least * simulated, "{simulated} of {cycles} at {speed}");
    }
}
