use bbcredit_hdl::registers::{counters as count, node as reg};

use super::rig::{A, B, Rig};

#[test]
fn two_ports_come_up_by_themselves_and_carry_traffic() {
    let mut rig = Rig::pair(100);
    rig.bring_up();
    rig.generate(A, 200, 9..=537);
    rig.generate(B, 200, 9..=537);
    rig.run(80_000);
    for end in [A, B] {
        let all = rig.counters::<38>(end, count::ALL.try_into().unwrap());
        println!("{:?}", count::ALL.iter().map(|c| c.name).zip(all).filter(|c| c.1 > 0).collect::<Vec<_>>());
        assert_eq!(rig.read(end, reg::SINK_GOOD_FRAMES), 200);
    }
    rig.assert_all_credit_home();
}
