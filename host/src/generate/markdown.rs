//! The register map as a page of the manual.

use super::map::RegisterMap;

pub(super) fn print(map: &RegisterMap) -> String {
    let mut out = format!(
        "# Registers

`bbcredit generate` writes this page, and the same map as a C header and as JSON, from the table that also makes the
hardware's decoder.

Addresses count 32-bit registers. Each register holds one value in its low bits, and an unused address reads as zero. On a
board, port `a`'s window starts at {:#06x} and each further port's {:#x} later. A node on its own decodes only the offset, and
a core has each register at four times its offset. A tick is 2.5 us.

To read the counters, write `snapshot`, wait for `counters_busy` to read 0, and then read them in any order.
",
        map.first_port_base, map.port_window
    );
    for table in &map.tables {
        let (initial, rest) = table.name.split_at(1);
        out += &format!("\n## {}{rest} registers\n\n{}\n\n", initial.to_uppercase(), table.description);
        out += "| Offset | Name | Bits | Access | Default | Meaning |\n|---|---|---|---|---|---|\n";
        for row in &table.registers {
            let default = row.default.map(|n| if n >> 24 == 0 { n.to_string() } else { format!("{n:#x}") });
            let (offset, name, width, access) = (row.offset, row.name, row.width, row.access);
            let (default, meaning) = (default.unwrap_or_default(), row.description);
            out += &format!("| {offset:#05x} | `{name}` | {width} | {access} | {default} | {meaning} |\n");
        }
    }
    out += "\n## Codes\n\n| Type | Code | Name | Meaning |\n|---|---|---|---|\n";
    for list in &map.codes {
        for value in &list.values {
            let type_name = if value.code == 0 { format!("`{}`", list.name) } else { String::new() };
            out += &format!("| {type_name} | {} | {} | {} |\n", value.code, value.name, value.meaning);
        }
    }
    out
}
