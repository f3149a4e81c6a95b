//! Any bytes as a logic analyser's table, or as the changes of a VCD. Every value that comes out must fit its probe.
#![no_main]

use std::io::Cursor;
use std::ops::ControlFlow;
use std::{panic, process};

use dump::{Dump, Probe, Signal};

const VCD_HEADER: &[u8] = b"$var wire 1 ! clock $end\n$var wire 8 # data [7:0] $end\n$var wire 1 % other $end\n\
    $enddefinitions $end\n";

fn read(bytes: Vec<u8>, most_probes: usize) {
    let Ok(dump) = Dump::open(Cursor::new(bytes)) else { return };
    let probe = |(signal, it): (usize, &Signal)| {
        Some(Probe { signal, low: 0, width: it.width().min(64), inverted: signal % 3 == 2 })
    };
    let probes: Vec<_> = dump.header.signals.iter().enumerate().take(most_probes).map(probe).collect();
    let clock = probes.first().copied().flatten().filter(|first| first.width == 1);
    let played = dump.cycles(clock, &probes, &mut |cycle| {
        let excess = |(value, probe): (&Option<u64>, &Probe)| value.unwrap_or(0).unbounded_shr(probe.width);
        assert!(cycle.values.iter().zip(probes.iter().flatten()).all(|pair| excess(pair) == 0));
        ControlFlow::Continue(())
    });
    assert!(played.err().is_none_or(|error| !error.to_string().is_empty()));
}

/// The library that reads VCD meets some damage with a panic, which becomes an error. Any other is a fault of ours.
fn excuse_the_library() {
    panic::set_hook(Box::new(|panic| {
        if !panic.location().is_some_and(|place| place.file().contains("wellen")) {
            eprintln!("{panic}");
            process::abort();
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: excuse_the_library(), |bytes: &[u8]| {
    read([b"title\n", bytes].concat(), usize::MAX);
    read([VCD_HEADER, bytes].concat(), 2);
});
