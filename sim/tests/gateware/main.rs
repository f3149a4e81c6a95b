//! Tests of single gateware blocks, each run as generated Verilog in Verilator.

mod bench;
mod bridge;
mod engine;
mod equivalence;
mod exporter;
mod line;
mod node;
mod board;
mod crossing;
