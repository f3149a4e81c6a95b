//! Verilated models of the gateware.
