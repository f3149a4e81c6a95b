//! The lab boards: their own blocks, and each whole top through its UART pins.

mod fibre;
mod lab;
mod serdes;
mod tops;
mod trace;
