//! Fibre Channel buffer-to-buffer credit gateware.
