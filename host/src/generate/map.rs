//! The register tables, gathered in the one form that every printer reads.

use bbcredit_hdl::PortSpec;
use bbcredit_hdl::registers::board::{BoardKind, SerdesState, SfpState};
use bbcredit_hdl::registers::lab::TraceTrigger;
use bbcredit_hdl::registers::{
    Access, Code, FIRST_PORT_BASE, FailureCause, FaultKind, LinkState, LoginFailure, LoginMode, LoginStatus,
    PORT_WINDOW, Register, ResetCause, TrafficPattern, board, counters, end_to_end, interrupts, lab, node,
};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct RegisterMap {
    schema: u32,
    pub first_port_base: u16,
    pub port_window: u16,
    pub tables: Vec<Table>,
    pub codes: Vec<CodeList>,
}

#[derive(Serialize)]
pub(super) struct Table {
    pub name: &'static str,
    pub description: &'static str,
    pub registers: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub name: &'static str,
    pub offset: u16,
    pub width: u32,
    pub access: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<u32>,
    pub description: &'static str,
}

#[derive(Serialize)]
pub(super) struct CodeList {
    pub name: &'static str,
    pub values: Vec<CodeValue>,
}

#[derive(Serialize)]
pub(super) struct CodeValue {
    pub code: u32,
    pub name: &'static str,
    pub meaning: &'static str,
}

impl RegisterMap {
    pub fn new(defaults: node::Defaults) -> Self {
        let mut port = node::ALL.to_vec();
        port.iter_mut().for_each(|register| register.default = defaults.of(register));
        let counter = |counter: &counters::Counter| {
            let (name, offset, description) = (counter.name, counter.offset, counter.description);
            Row { name, offset, width: 64, access: "read", default: None, description }
        };
        let counters = Table {
            name: "counter",
            description: "Offsets within a port's window. Each counter takes two registers, low half first, and \
                          changes only on a `snapshot`.",
            registers: counters::ALL.iter().map(counter).collect(),
        };
        Self {
            schema: 1,
            first_port_base: FIRST_PORT_BASE,
            port_window: PORT_WINDOW,
            tables: vec![
                table("port", "Offsets within a port's window.", &port),
                counters,
                table("class2", "In the window of a port that is built with end-to-end credit.", end_to_end::ALL),
                table("board", "On the free-running clock, so they answer when the word clock is dead.", board::ALL),
                table("lab", "A board's emulated fibre, line code and instruments, on the word clock.", lab::ALL),
                table(
                    "core",
                    "In the window of a core, which has none of the instruments' registers.",
                    interrupts::ALL,
                ),
            ],
            codes: vec![
                codes::<LinkState>("LinkState"),
                codes::<LoginMode>("LoginMode"),
                codes::<LoginStatus>("LoginStatus"),
                codes::<ResetCause>("ResetCause"),
                codes::<FailureCause>("FailureCause"),
                codes::<FaultKind>("FaultKind"),
                codes::<BoardKind>("BoardKind"),
                codes::<SerdesState>("SerdesState"),
                codes::<TraceTrigger>("TraceTrigger"),
                codes::<LoginFailure>("LoginFailure"),
                codes::<TrafficPattern>("TrafficPattern"),
                codes::<SfpState>("SfpState"),
            ],
        }
    }

    /// Without the instruments' and the board's registers, and the codes that only those hold.
    pub fn of_core(spec: PortSpec) -> Self {
        let mut map = Self::new(spec.defaults);
        for table in &mut map.tables {
            table.registers.retain(|row| match table.name {
                "port" => node::OF_PORT.iter().any(|register| register.offset == row.offset),
                "class2" => spec.end_to_end,
                other => matches!(other, "counter" | "core"),
            });
        }
        map.tables.retain(|table| !table.registers.is_empty());
        let rows = || map.tables.iter().flat_map(|table| &table.registers);
        map.codes.retain(|list| rows().any(|row| row.description.contains(&format!("`{}`", list.name))));
        map
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

fn table(name: &'static str, description: &'static str, registers: &[Register]) -> Table {
    let row = |register: &Register| {
        let (access, default) = match register.access {
            Access::Status => ("read", None),
            Access::Setting => ("read-write", Some(register.default)),
            Access::Command => ("write", None),
        };
        let (name, offset, width, description) = (register.name, register.offset, register.width, register.description);
        Row { name, offset, width, access, default, description }
    };
    let mut registers: Vec<_> = registers.iter().map(row).collect();
    registers.sort_by_key(|row| row.offset);
    Table { name, description, registers }
}

fn codes<C: Code>(name: &'static str) -> CodeList {
    let value = |&(value, name, meaning): &(C, _, _)| CodeValue { code: value.code(), name, meaning };
    CodeList { name, values: C::ALL.iter().map(value).collect() }
}
