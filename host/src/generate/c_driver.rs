//! The core's driver in C.

use bbcredit_hdl::registers::node::{self, Defaults};
use bbcredit_hdl::registers::{Code, LoginMode, Register, counters, interrupts};

use super::map::RegisterMap;
use super::template::{fill, lines};
use super::{Build, File, c_header};
use crate::units::Speed;

/// What a snapshot holds beside the counters.
const SAMPLED: [Register; 3] = [node::TX_CREDIT_REMAINING, node::RX_CREDIT_REMAINING, node::LONGEST_ZERO_CREDIT_TICKS];

const INTERRUPTS: [(&str, u32); 4] = [
    ("LINK_CHANGE", interrupts::LINK_CHANGE),
    ("CREDIT_LOSS", interrupts::CREDIT_LOSS),
    ("OVERRUN", interrupts::OVERRUN),
    ("WAITED_LONG", interrupts::WAITED_LONG),
];

pub(super) fn files(build: &Build) -> [File; 2] {
    let Build { spec, prefix, .. } = *build;
    let counted = counters::ALL.iter().map(|it| (it.name, it.description, 64, "read_counter(core, @PREFIX@_COUNTER"));
    let sampled = SAMPLED.iter().map(|it| (it.name, it.description, 32, "@prefix@_core_read(core, @PREFIX@_PORT"));
    let (fields, reads): (Vec<_>, Vec<_>) = (counted.chain(sampled))
        .map(|(name, description, bits, read)| {
            let field = format!("    /* {description} */\n    uint{bits}_t {name};");
            (field, format!("    counters->{name} = {read}_{});", name.to_uppercase()))
        })
        .unzip();
    let speed_row = |speed: &Speed| {
        // The speed that the core was built for keeps the fill word that it was built with.
        let usual = Defaults::new(speed.word_rate_hz() as u32, spec.width, speed.scrambles_frames());
        let fill = if *speed == build.speed { spec.defaults } else { usual }.of(&node::FILL_ARBFF);
        format!("    {{{}, {}, {fill}}},", speed.gfc(), usual.of(&node::TICK_PERIOD))
    };
    let bits = INTERRUPTS.into_iter().chain([("ALL", interrupts::INTERRUPT_MASK.max())]);
    let marks = [
        ("COUNTER_FIELDS", lines(fields)),
        ("COUNTER_READS", lines(reads)),
        ("INTERRUPTS", lines(bits.map(|(name, bit)| format!("#define @PREFIX@_INTERRUPT_{name} {bit:#x}u")))),
        ("REGISTERS", c_header::definitions(&RegisterMap::of_core(spec), &prefix.to_uppercase())),
        ("SPEEDS", lines(Speed::ALL.iter().map(speed_row))),
        ("SPEED_LIST", Speed::ALL.iter().map(|speed| speed.gfc().to_string()).collect::<Vec<_>>().join(", ")),
        ("SPEED", build.speed.gfc().to_string()),
        ("IDENTITY", format!("{:#x}", node::IDENTITY_VALUE)),
        ("VERSION", node::VERSION_VALUE.to_string()),
        ("LAST_LOGIN_MODE", (LoginMode::ALL.len() - 1).to_string()),
        ("MOST_CREDITS", node::TX_CREDITS.max().to_string()),
        ("MOST_BB_SC_N", node::BB_SC_N.max().to_string()),
    ];
    [("h", include_str!("templates/core.h")), ("c", include_str!("templates/core.c"))].map(|(ending, template)| File {
        name: format!("{prefix}_core.{ending}"),
        content: fill(template, prefix, &marks),
    })
}
