//! The command line: one file per subcommand, over the library.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
