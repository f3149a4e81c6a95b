//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod support;
mod usage;
