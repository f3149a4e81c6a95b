//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod size;
mod support;
mod usage;
