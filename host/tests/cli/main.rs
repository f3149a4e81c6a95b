//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod check;
mod bitstream;
mod size;
mod support;
mod usage;
