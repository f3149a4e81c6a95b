//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod bitstream;
mod check;
mod size;
mod support;
mod usage;
