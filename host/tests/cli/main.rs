//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod check;
mod size;
mod support;
mod usage;
