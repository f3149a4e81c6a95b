//! Tests of single gateware blocks, each run as generated Verilog in Verilator.

mod bench;
mod board;
mod bridge;
mod buffer;
mod core;
mod crc;
mod crossing;
mod engine;
mod equivalence;
mod exporter;
mod line;
mod node;
mod pause;
mod pool;
mod port_reset;
mod skipping;
mod streams;
