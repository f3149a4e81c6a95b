use crate::support::{Run, bbcredit, run};

const PASTE: &str = "tests/fixtures/switch-output/mds_bbcredit_port_resources.txt";

fn pool(plan: &str, flags: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("version = 1\n{plan}")).unwrap();
    run(&[&["pool", file.path().to_str().unwrap()], flags].concat(), b"")
}

#[test]
fn with_300_unallocated_a_port_at_500_reaches_800_and_no_further() {
    let fits = bbcredit("pool tests/pools/extended-800.toml").exits(0);
    fits.prints("fcrxbbcredit extended 800").prints("licence").prints("flaps").prints(" 0 left");
    let short = bbcredit("pool tests/pools/extended-801.toml --json").exits(1).json();
    assert_eq!(short["buffers"]["left"], -1);
    assert_eq!(short["remedies"][0], "shrink fc1/1 to 800 credits");
    assert_eq!(short["commands"], serde_json::json!([]));
}

#[test]
fn a_second_dedicated_port_needs_four_out_of_service() {
    bbcredit("pool tests/pools/two-dedicated.toml").exits(0).prints("12.8 of 12.8Gbps");
    bbcredit("pool tests/pools/two-dedicated-short.toml").exits(1).prints("take fc1/9 out of service");
}

#[test]
fn one_dedicated_port_fits_with_the_limit_on_and_three_with_it_off() {
    for (limit, dedicated, status) in [(true, 1, 0), (true, 2, 1), (false, 3, 0), (false, 4, 1)] {
        let plan = format!(
            "group = {{ profile = 'mds-4g-48-port', oversubscription_limit = {limit} }}\n\
             port = [{{ name = 'fc2/1-{dedicated}', rate_mode = 'dedicated' }}, {{ name = 'fc2/{}-12' }}]",
            dedicated + 1
        );
        let printed = pool(&plan, &[]).exits(status).stdout;
        assert_eq!(printed.contains("oversubscription-limit module 2"), !limit && status == 0);
    }
}

#[test]
fn buffers_are_released_before_they_are_taken() {
    let plan = "group.unallocated = 0\n\
                port = [{ name = 'fc1/1', speed = '16G', distance = '121km' }, { name = 'fc1/2', mode = 'F' }]";
    let commands = [
        "configure terminal",
        "feature fcrxbbcredit extended  ! recalled, not checked",
        "interface fc1/2",
        "  switchport mode f",
        "interface fc1/1",
        "  switchport fcrxbbcredit extended 968",
        "end",
    ];
    assert_eq!(pool(plan, &["--json"]).exits(0).json()["commands"], serde_json::json!(commands));
}

#[test]
fn hardware_limits_hold() {
    for (profile, first, others, most) in [
        ("brocade-300", "0", "1-23", 492),
        ("mds-2g-16-port", "fc1/1", "fc1/2", 255),
        ("mds-2g-32-port", "fc1/1", "fc1/2", 12),
    ] {
        for (credits, status) in [(most, 0), (most + 1, 1)] {
            let plan = format!(
                "group.profile = '{profile}'\nport = [{{ name = '{first}', credits = {credits} }}, {{ name = '{others}' }}]"
            );
            pool(&plan, &[]).exits(status);
        }
    }
}

#[test]
fn a_plan_can_start_from_pasted_port_resources() {
    let now = bbcredit(&format!("pool {PASTE} --json")).exits(0).json();
    assert_eq!(now["buffers"]["left"], 4310);
    assert_eq!(now["ports"][4]["now"]["in_service"], false);
    let planned = pool("port = [{ name = 'fc7/2', credits = 1180 }]", &["--resources", PASTE]).exits(0);
    planned.prints("3310 left").prints("feature fcrxbbcredit extended").prints("no plain sum");
}

#[test]
fn a_bad_plan_names_its_fault() {
    for (plan, complaint) in [
        ("port = [{ name = 'fc1/1; reload' }]", "write a `name`"),
        ("port = [{ name = 'fc1/1', credit = 5 }]", "unknown field"),
        ("port = [{ name = 'fc1/1', distance = 50 }]", "no unit"),
        ("port = [{ name = 'fc1/1', distance = '50km' }]", "needs a `speed`"),
        ("port = [{ name = 'fc1/1', credits = 600 }]", "`unallocated`"),
        ("group = { unallocated = 9, reserved = 2 }\nport = [{ name = 'fc1/1' }]", "`reserved` has no effect"),
        ("group.reserved = 2\nport = [{ name = 'fc1/1' }]", "`reserved` has no effect"),
        ("group.shared_reserve = '1Gbps'\nport = [{ name = 'fc1/1' }]", "no effect unless"),
        ("port = [{ name = 'fc1/1', now = { name = 'fc1/2' } }]", "no effect inside"),
        ("port = [{ name = '5' }]", "like \"fc1/5\""),
        ("group.profile = 'brocade-300'\nport = [{ name = 'fc1/0-23' }]", "like \"0-23\""),
        ("port = [{ name = 'fc1/1-2' }, { name = 'fc1/2' }]", "twice"),
        ("group.profile = 'brocade-300'\nport = [{ name = '0' }]", "all 24"),
    ] {
        pool(plan, &[]).exits(2).complains(complaint);
    }
    bbcredit("pool Cargo.toml").exits(2).complains("version = 1");
}

#[test]
fn ports_that_grow_together_are_told_to_shrink_together() {
    let plan = |credits| format!("group.unallocated = 300\nport = [{{ name = 'fc1/1-3', credits = {credits} }}]");
    pool(&plan(1000), &[]).exits(1).prints("shrink fc1/1, fc1/2, fc1/3 to 600 credits");
    pool(&plan(600), &[]).exits(0).prints(" 0 left");
}

#[test]
fn what_the_commands_do_not_achieve_is_said() {
    pool("port = [{ name = 'fc1/1', speed = '8G', now.speed = '16G' }]", &[]).exits(0).prints("leave the speed alone");
    let too_fast = "group.profile = 'mds-2g-16-port'\nport = [{ name = 'fc1/1', speed = '32G' }]";
    pool(too_fast, &[]).exits(2).complains("stops at 2G");
}

#[test]
fn plans_keep_to_what_a_switch_accepts() {
    for (plan, status, text) in [
        ("shared-port-50km", 1, "make fc1/1 dedicated"),
        ("dedicated-200km", 0, "dedicated\n    switchport mode e\n    switchport fcrxbbcredit extended 400"),
        ("shared-ports-at-2g", 0, "12 of 12.8Gbps"),
        ("twelve-at-1g", 0, "switchport speed 1000"),
        ("brocade-f-port", 0, "portcfgfportbuffers --enable 0 40  # arguments recalled"),
        ("back-in-service", 1, "`no out-of-service` on fc1/1 needs 490 buffers more"),
    ] {
        bbcredit(&format!("pool tests/pools/{plan}.toml")).exits(status).prints(text);
    }
    pool("port = [{ name = 'fc1/1', speed = '8G', distance = '300m' }]", &[]).exits(0).prints("fcrxbbcredit 4\n");
    pool("group.unallocated = 99999\nport = [{ name = 'fc1/1', credits = 60000 }]", &[]).exits(1);
    pool("port = [{ name = 'fc7/2', credits = 253 }]", &["--resources", PASTE]).exits(1).prints("give fc7/2 256");
}

#[test]
fn a_port_sheds_its_credits_before_it_is_shared_and_one_that_returns_goes_while_there_is_room() {
    let shared = pool("port = [{ name = 'fc7/2', rate_mode = 'shared', credits = 16 }]", &["--resources", PASTE]);
    shared.exits(0).prints("fcrxbbcredit 16\n    switchport rate-mode shared");
    let plan = "group.unallocated = 500\n\
                port = [{ name = 'fc1/1', credits = 900 }, { name = 'fc1/2', in_service = true, credits = 100, now.in_service = false }]";
    pool(plan, &[]).exits(0).prints("fcrxbbcredit 100\n    no shutdown\n  interface fc1/1");
}
