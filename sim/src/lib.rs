//! Cycle-accurate simulation of the gateware.
