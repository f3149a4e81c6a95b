use crate::support::bbcredit;

#[test]
fn an_unknown_subcommand_is_a_usage_error() {
    bbcredit("frobnicate").exits(2).complains("error:");
}

#[test]
fn every_subcommand_has_an_example_in_its_help() {
    let help = bbcredit("--help").exits(0).prints("Exit status").stdout;
    let names = (help.lines().skip_while(|line| *line != "Commands:").skip(1))
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    for name in names {
        let help = bbcredit(&format!("{name} --help")).exits(0);
        help.prints("Example").prints(&format!("bbcredit {name}"));
    }
}
