//! A scenario run from a project's own tests.

#[test]
fn our_link_recovers_lost_credit() {
    bbcredit::scenario::assert_passes("scenarios/our-link.toml");
}
