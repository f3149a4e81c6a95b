//! The node against the scripted peer, in each of its roles. tshark judges every frame that the node sends.

use std::collections::VecDeque;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use bbcredit_hdl::registers::{Code, LoginFailure, LoginMode, LoginStatus, Register, counters as count, node as reg};
use bbcredit_sim::peer::Role::{Adapter, EPort, FPort, PointToPoint};
use bbcredit_sim::peer::frames::*;
use bbcredit_sim::peer::{ADAPTER, ADAPTERS_PEER, ASSIGNED, Habits, Manner, Peer, Resets, Role};

use super::rig::{A, CYCLES_PER_TICK, Rig, Word, also_at_64_bits};

const ROLES: [Role; 4] = [FPort, EPort, Adapter, PointToPoint];
const LOGIN_TIMEOUT: u32 = 1000;
const LOGIN_TIMEOUT_CYCLES: u32 = LOGIN_TIMEOUT * CYCLES_PER_TICK;
const ABOVE_OURS: u32 = 0x5000_0000;

struct Bench {
    rig: Rig,
    peer: Peer,
    /// To the peer, and from it.
    fibres: [VecDeque<Word>; 2],
    serial: u32,
}

impl Bench {
    fn new(role: Role, habits: Habits, manner: Manner, delay: usize) -> Self {
        let mode = match role {
            EPort => LoginMode::EPort,
            Adapter => LoginMode::FPort,
            FPort | PointToPoint => LoginMode::NPort,
        };
        let mut rig = Rig::scripted();
        let settings = [(reg::LOGIN_MODE, mode.code()), (reg::RX_CREDITS, 6), (reg::BB_SC_N, 2)];
        // A tick is as many clocks at either width, so twice as many words at 64 bits.
        let words = rig.words_per_clock();
        for (register, value) in settings.into_iter().chain([(reg::LOGIN_TIMEOUT, LOGIN_TIMEOUT / words)]) {
            rig.write(A, register, value);
        }
        rig.run(200);
        rig.clear();
        let fibres = [(); 2].map(|()| vec![Word::Dark; delay].into());
        Self { rig, peer: Peer::new(role, habits, manner), fibres, serial: 0 }
    }

    fn of(role: Role, habits: Habits) -> Self {
        Self::new(role, habits, Manner::default(), 20)
    }

    fn run(&mut self, cycles: u32) {
        for _ in 0..cycles {
            for sent in std::mem::take(&mut self.rig.ends[A].sent) {
                self.fibres[0].push_back(sent);
                let word = self.peer.step(self.fibres[0].pop_front().unwrap().on_the_fibre());
                let word = if word.is_control() { Word::Set(word.data()) } else { Word::Data(word.data()) };
                // The peer catches up after a register access, which must not lengthen the fibre.
                let repeats = self.fibres[1].iter().rev().take(20).filter(|last| **last == word).count() == 20;
                if self.fibres[1].len() < self.fibres[0].len() || !repeats || matches!(word, Word::Data(_)) {
                    self.fibres[1].push_back(word);
                }
            }
            let word = self.fibres[1].pop_front().unwrap_or(self.rig.hearing);
            self.rig.hear(word, 1);
        }
    }

    #[track_caller]
    fn run_until(&mut self, most: u32, done: impl Fn(&Self) -> bool) {
        let reached = (0..most).any(|_| {
            self.run(1);
            done(self)
        });
        assert!(reached, "not after {most} cycles, facing {:?}: {:08X?}", self.peer.role, self.peer.heard);
    }

    /// Long enough for several round trips, and shorter than the login time-out.
    fn settle(&mut self) {
        self.run(2500);
    }

    #[track_caller]
    fn up(mut self) -> Self {
        self.settle();
        assert!(self.rig.is_up() && self.peer.is_logged_in(), "{:?}: {:08X?}", self.peer.role, self.peer.heard);
        self
    }

    fn pin(&self, name: &str) -> u32 {
        self.rig.ends[A].pin(&format!("status_{name}")) as u32
    }

    /// The line must be idle, since the peer stands still meanwhile.
    fn read(&mut self, register: Register) -> u32 {
        self.rig.read(A, register)
    }

    fn outcome(&mut self) -> (LoginStatus, LoginFailure, u32) {
        let registers = [reg::LOGIN_STATUS, reg::LOGIN_FAILURE, reg::LOGIN_REJECT];
        let [status, failure, reject] = registers.map(|register| self.pin(register.name));
        assert_eq!(registers.map(|register| self.read(register)), [status, failure, reject]);
        (Code::from_code(status).unwrap(), Code::from_code(failure).unwrap(), reject)
    }

    fn queue_data(&mut self, frames: u32) {
        self.peer.link.queue.extend((self.serial..self.serial + frames).map(|serial| Frame::data(serial, serial % 20)));
        self.serial += frames;
    }

    /// Carries frames both ways, and checks that neither end lost any, or any credit, or found fault.
    #[track_caller]
    fn assert_carries_frames(&mut self) {
        let is_data = |frame: &&Frame| frame.routing() == 0;
        let before = self.peer.heard.iter().filter(is_data).count();
        self.rig.generate(A, 41, 9..=40);
        self.queue_data(41);
        self.run(6000 + 41 * self.peer.link.manner.holds_for as u32 + 90 * self.fibres[0].len() as u32);
        let role = self.peer.role;
        assert_eq!(self.peer.heard.iter().filter(is_data).count() - before, 41, "{role:?}");
        let sunk = [reg::SINK_GOOD_FRAMES, reg::SINK_MISSING_FRAMES].map(|register| self.read(register));
        assert_eq!(sunk, [self.serial, 0], "{role:?}");
        assert_eq!(self.peer.link.complaints, [""; 0], "{role:?}");
        assert!(self.peer.link.all_credit_is_home(), "{role:?}");
        assert_eq!(self.pin("tx_credit_remaining"), self.peer.link.terms.unwrap().1.credits, "{role:?}");
        let trouble = [count::OVERRUNS, count::CREDIT_EXCESS, count::BB_SCS_ACTIONS, count::CRC_ERRORS];
        assert_eq!(self.rig.counters(A, trouble), [0; 4], "{role:?}");
        assert_eq!(self.rig.network.ports()[A].monitor().violations(), [], "{role:?}");
        assert_eq!(self.outcome(), (LoginStatus::Done, LoginFailure::Never, 0));
    }

    fn requests_heard(&self) -> Vec<&Frame> {
        self.peer.heard.iter().filter(|frame| frame.asks(if frame.sof == SOF_F { ELP } else { FLOGI })).collect()
    }

    fn rejections(&self) -> Vec<u32> {
        self.peer.heard.iter().filter_map(Frame::rejection).collect()
    }
}

/// What tshark makes of each frame of these benches' nodes. Each has a right CRC, and none is malformed.
fn judged(benches: &[Bench], fields: &[&str]) -> Vec<String> {
    const FC_2_WITH_DELIMITERS: u32 = 225;
    let mut capture = vec![0xA1B2_C3D4, 0x0002_0004, 0, 0, 65535, FC_2_WITH_DELIMITERS];
    for frame in benches.iter().flat_map(|bench| &bench.peer.heard) {
        let words = frame.on_the_line();
        capture.extend([0, 0, 4 * words.len() as u32, 4 * words.len() as u32].into_iter().chain(words));
    }
    let mut tshark = Command::new("tshark");
    tshark.args(["-r", "-", "-T", "fields"]);
    tshark.args(["fc.crc.status", "_ws.malformed"].iter().chain(fields).flat_map(|field| ["-e", field]));
    let mut child = tshark.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("./dev setup installs tshark");
    let (mut input, bytes) = (child.stdin.take().unwrap(), capture.into_iter().flat_map(u32::to_be_bytes));
    std::thread::spawn(move || input.write_all(&bytes.collect::<Vec<_>>()));
    let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let frames: Vec<_> = benches.iter().flat_map(|bench| &bench.peer.heard).collect();
    assert_eq!(text.lines().count(), frames.len());
    let found = text.lines().zip(frames).map(|(line, frame)| {
        let [crc, malformed, fields] = line.splitn(3, '\t').chain([""]).collect::<Vec<_>>()[..3] else { panic!() };
        // Wireshark reads every ELP and its accept four bytes late, those of real switches too.
        let misread = frame.sof == SOF_F && frame.payload().len() == 26;
        assert!(crc == "1" && (malformed.is_empty() || misread), "{line}: {frame:08X?}");
        fields.trim().replace('\t', " ")
    });
    found.filter(|fields| !fields.is_empty()).collect()
}

fn carried(role: Role, habits: Habits, manner: Manner, delay: usize) -> Bench {
    let mut bench = Bench::new(role, habits, manner, delay).up();
    bench.assert_carries_frames();
    assert_eq!(bench.peer.link.times_down, 0, "{role:?}");
    bench
}

#[test]
fn frames_cross_with_each_kind_of_peer_at_any_distance() {
    let trials = ROLES.into_iter().flat_map(|role| [1, 2, 9, 30, 100].map(|delay| (role, delay)));
    let benches: Vec<_> =
        trials.map(|(role, delay)| carried(role, Habits::default(), Manner::default(), delay)).collect();
    judged(&benches, &[]);
}

#[test]
fn an_adapter_is_logged_in_as_the_accept_goes_and_a_later_reset_keeps_that() {
    let mut bench = carried(Adapter, Habits::default(), Manner::default(), 1);
    assert_eq!((bench.peer.link.resets_heard, bench.rejections()), (0, vec![0x0B00; 2]), "SCR and PLOGI got through");
    assert_eq!(bench.read(reg::SINK_CONTENT_ERRORS), 0);
    bench.peer.link.reset();
    bench = bench.up();
    bench.assert_carries_frames();
    bench.rig.write(A, reg::LINK_RESET, 0);
    bench = bench.up();
    bench.assert_carries_frames();
    assert_eq!(bench.peer.heard.iter().filter(|frame| frame.accepts()).count(), 1);
    assert_eq!(judged(&[bench], &["fcels.rjt.reason"]), ["0x0b"; 2]);
}

#[test]
fn the_accepts_rrdy_may_count_toward_the_first_checkpoint_or_not() {
    for (counts_login_rrdy, credits) in [(false, 1), (false, 5), (true, 1), (true, 5)] {
        let habits = Habits { counts_login_rrdy, offer: Offer { credits, bb_sc_n: 2 }, ..Habits::default() };
        let slow = Manner { holds_for: 300, ..Manner::default() };
        let mut bench = carried(Adapter, habits.clone(), slow, 5);
        assert_eq!(bench.rig.counters(A, [count::BB_SCR_ACTIONS, count::LINK_RESETS]), [0, 0]);
        if credits > 1 {
            let mut bench = carried(Adapter, habits.clone(), Manner { loses_rrdy: Some(11), ..slow }, 5);
            assert_eq!(bench.rig.counter(A, count::BB_SCR_CREDITS_RESTORED), 1);
            // A loss in the first period looks like a peer that counts, so it may go unrepaired.
            let mut bench = Bench::new(Adapter, habits, Manner { loses_rrdy: Some(3), ..slow }, 5).up();
            bench.rig.generate(A, 41, 9..=9);
            bench.run(20_000);
            assert_eq!(bench.peer.link.complaints, [""; 0]);
            assert_eq!(bench.pin("tx_credit_remaining"), credits - u32::from(!counts_login_rrdy));
        }
    }
}

#[test]
fn frames_are_taken_from_the_earliest_legal_word() {
    for (role, opening_idles, delay) in ROLES.into_iter().flat_map(|role| [(role, 6, 1), (role, 7, 1), (role, 6, 40)]) {
        let manner = Manner { opening_idles, ..Manner::default() };
        let mut bench = Bench::new(role, Habits::default(), manner, delay).up();
        let resets = bench.peer.link.resets_heard;
        bench.rig.write(A, reg::LINK_RESET, 0);
        bench.run_until(500, |bench| bench.peer.link.resets_heard > resets);
        bench.queue_data(9);
        bench = bench.up();
        bench.assert_carries_frames();
    }
}

#[test]
fn the_assigned_address_is_shown_and_used_and_goes_with_the_link() {
    for (role, address) in [(FPort, ASSIGNED), (PointToPoint, ADAPTERS_PEER)] {
        let mut bench = carried(role, Habits::default(), Manner::default(), 20);
        assert_eq!([bench.pin("port_address"), bench.read(reg::PORT_ADDRESS)], [address; 2]);
        assert_eq!(bench.peer.heard.last().unwrap().source(), address);
        bench.rig.hear(Word::Dark, 50);
        assert_eq!(bench.pin("port_address"), 0);
    }
}

#[test]
fn a_reject_is_shown_until_a_later_request_on_the_live_link_succeeds() {
    let benches = [FPort, EPort].map(|role| {
        let mut bench = Bench::of(role, Habits { rejects: [0x0500, 0x0929].into(), ..Habits::default() });
        for reject in [0x0500, 0x0929] {
            bench.settle();
            assert_eq!(bench.outcome(), (LoginStatus::Waiting, LoginFailure::Rejected, reject));
            let acks = bench.peer.heard.iter().filter(|frame| frame.is_acknowledgement()).count();
            assert_eq!(acks, if role == EPort { bench.requests_heard().len() } else { 0 });
            bench.run(LOGIN_TIMEOUT_CYCLES - 2000);
        }
        bench = bench.up();
        bench.assert_carries_frames();
        assert_eq!((bench.requests_heard().len(), bench.peer.link.times_down), (3, 0));
        assert_eq!([bench.read(reg::AGREED_BB_SC_N), bench.read(reg::BB_SC_REFUSED)], [2, 0]);
        bench
    });
    judged(&benches, &[]);

    let mut bench = Bench::of(FPort, Habits { rejects: [0x0500].into(), ..Habits::default() });
    bench.settle();
    bench.peer.habits.misses = 9;
    bench.run(3 * LOGIN_TIMEOUT_CYCLES);
    assert!(bench.peer.link.times_down > 0);
    assert_eq!(bench.outcome(), (LoginStatus::Waiting, LoginFailure::Rejected, 0x0500));
}

#[test]
fn after_a_logical_error_the_port_asks_without_bb_sc_for_that_link() {
    for role in [FPort, EPort] {
        let mut bench = carried(role, Habits { rejects_bb_sc: true, ..Habits::default() }, Manner::default(), 20);
        assert_eq!(bench.requests_heard().iter().map(|frame| frame.offer().bb_sc_n).collect::<Vec<_>>(), [2, 0]);
        assert_eq!([bench.read(reg::AGREED_BB_SC_N), bench.read(reg::BB_SC_REFUSED)], [0, 1]);
        bench.peer.habits.rejects_bb_sc = false;
        bench.rig.hear(Word::Dark, 50);
        bench = bench.up();
        assert_eq!([bench.read(reg::AGREED_BB_SC_N), bench.read(reg::BB_SC_REFUSED)], [2, 0]);
    }
}

#[test]
fn names_decide_only_while_two_elps_are_open() {
    let then_asks = || Habits { asks_after_failure: true, ..Habits::default() };
    let crossing = |name| Habits { asks_at_once: true, name, ..Habits::default() };
    let mut benches = Vec::new();
    for delay in [1, 60] {
        for (habits, rejections) in [
            (Habits { misses: 1, ..then_asks() }, vec![]),
            (Habits { rejects: [0x0500].into(), ..then_asks() }, vec![]),
            (crossing(ABOVE_OURS), vec![]),
            (crossing(Habits::default().name), vec![0x0919]),
        ] {
            let bench = carried(EPort, habits, Manner::default(), delay);
            let accepts = bench.peer.heard.iter().filter(|frame| frame.accepts()).count();
            assert_eq!((accepts, bench.rejections()), (1 - rejections.len(), rejections));
            benches.push(bench);
        }
    }
    assert_eq!(judged(&benches, &["swils.rjt.reason", "swils.rjt.reasonexpl"]), ["0x09 0x19"; 2]);
}

#[test]
fn only_rrdy_flow_control_logs_in() {
    let mut benches = Vec::new();
    for (flow_control, asks_at_once) in [(0x0001, false), (0x2000, false), (0x0001, true), (0x2000, true)] {
        let mut bench = Bench::of(EPort, Habits { flow_control, asks_at_once, name: ABOVE_OURS, ..Habits::default() });
        bench.settle();
        let (status, failure, _) = bench.outcome();
        assert_eq!((status, failure, bench.pin("link_up")), (LoginStatus::Waiting, LoginFailure::FlowControl, 0));
        assert_eq!(bench.rejections(), if asks_at_once { vec![0x0904] } else { vec![] });
        bench.peer.habits.flow_control = 2;
        bench.run(LOGIN_TIMEOUT_CYCLES);
        bench.assert_carries_frames();
        benches.push(bench);
    }
    assert_eq!(judged(&benches, &["swils.rjt.reasonexpl"]), ["0x04"; 2]);
}

#[test]
fn a_repeated_login_is_answered_and_its_terms_taken_whatever_is_under_way() {
    for (role, cut_through) in [(Adapter, 0), (Adapter, 1), (EPort, 0), (EPort, 1), (PointToPoint, 0)] {
        let mut bench = Bench::new(role, Habits::default(), Manner { holds_for: 60, ..Manner::default() }, 30).up();
        bench.rig.write(A, reg::CUT_THROUGH, cut_through);
        bench.rig.write(A, reg::DRAIN_RATE, reg::FULL_DRAIN_RATE / 2);
        // Point to point another PLOGI follows, whose accept restarts the counts.
        let resets = bench.peer.link.resets_heard + u32::from(role == PointToPoint);
        bench.rig.generate(A, 30, 9..=20);
        bench.queue_data(10);
        bench.peer.habits.offer.credits = 2;
        let ox_id = bench.peer.log_in();
        bench.run(8000);
        assert!(bench.peer.reply_to(ox_id).unwrap().accepts());
        assert_eq!([bench.pin("agreed_tx_credits"), bench.peer.link.resets_heard], [2, resets]);
        let delivered = bench.rig.counter(A, count::FRAMES_DELIVERED);
        let served = bench.peer.heard.iter().filter(|frame| frame.is_reply() && frame.source() != LOGIN_SERVER);
        assert_eq!(delivered, 10 + if role == EPort { 0 } else { served.count() as u64 }, "{role:?}");
        bench.assert_carries_frames();
    }
}

#[test]
fn a_repeated_login_that_finds_credit_lost_is_answered_after_a_link_reset() {
    let habits = Habits { offer: Offer { credits: 4, bb_sc_n: 0 }, ..Habits::default() };
    let mut bench = Bench::new(Adapter, habits, Manner { loses_rrdy: Some(3), ..Manner::default() }, 5).up();
    bench.rig.write(A, reg::R_T_TOV, 100);
    bench.peer.link.manner.loses_rrdy = None;
    let ox_id = bench.peer.log_in();
    bench = bench.up();
    assert_eq!((bench.peer.reply_to(ox_id).map(Frame::accepts), bench.peer.link.resets_heard), (Some(true), 1));
    bench.assert_carries_frames();
}

#[test]
fn a_point_to_point_adapter_is_served_whether_or_not_it_saw_our_flogi() {
    let trials = [0, 1].into_iter().flat_map(|misses| [1, 15, 60].map(|delay| (misses, delay)));
    let benches: Vec<_> = trials
        .map(|(misses, delay)| carried(PointToPoint, Habits { misses, ..Habits::default() }, Manner::default(), delay))
        .collect();
    for bench in &benches {
        let accept = bench.peer.heard.iter().find(|frame| frame.destination() == ADAPTER).unwrap();
        assert_eq!((accept.accepts(), accept.source(), accept.payload().len()), (true, ADAPTERS_PEER, 29));
    }
    judged(&benches, &[]);
}

#[test]
fn off_a_fabric_the_peers_plogi_and_our_accept_settle_bb_sc_n() {
    for (in_flogi, in_plogi, agreed) in [(0, 3, 3), (0, 1, 2), (4, 2, 2), (2, 2, 2), (2, 0, 0), (0, 0, 0)] {
        for (misses, delay) in [(0, 1), (0, 60), (1, 15)] {
            let offer = Offer { credits: 5, bb_sc_n: in_flogi };
            let habits = Habits { offer, plogi_bb_sc_n: in_plogi, misses, ..Habits::default() };
            let mut bench = carried(PointToPoint, habits, Manner::default(), delay);
            let accept = bench.peer.heard.iter().find(|frame| frame.destination() == ADAPTER).unwrap();
            assert_eq!([accept.offer().bb_sc_n, bench.pin("agreed_bb_sc_n")], [2, agreed], "{in_flogi} {in_plogi}");
            if agreed > 0 {
                bench.peer.link.manner.loses_rrdy = Some(45);
                bench.assert_carries_frames();
                assert_eq!(bench.rig.counter(A, count::BB_SCR_CREDITS_RESTORED), 1);
            }
        }
    }
}

#[test]
fn a_users_plogi_and_its_accept_settle_it_too_but_not_on_a_fabric() {
    for (role, in_plogi, in_accept, agreed) in
        [(PointToPoint, 3, 1, 3), (PointToPoint, 1, 4, 4), (PointToPoint, 3, 0, 0), (FPort, 3, 4, 2)]
    {
        let mut bench = Bench::of(role, Habits { awaits_plogi: true, plogi_bb_sc_n: in_accept, ..Habits::default() });
        bench.rig.use_streams(A);
        bench = bench.up();
        let payload = |command, bb_sc_n| service_parameters(command, Offer { credits: 6, bb_sc_n }, 0x8000);
        let plogi = Frame::request(SOF_I3, ADAPTER, ASSIGNED, 0x1234, &payload(PLOGI, in_plogi));
        bench.rig.ends[A].offer(&plogi.on_the_line().into_iter().map(u32::swap_bytes).collect::<Vec<_>>());
        // Neither the accept of another exchange nor, on a fabric, that of this one settles anything.
        let other = Frame::request(SOF_I3, ADAPTER, ASSIGNED, 0x1235, &[]).reply(&payload(ACCEPT, 7));
        bench.run(50);
        bench.peer.link.queue.push_back(other);
        bench.settle();
        bench.peer.link.queue.push_back(plogi.reply(&payload(ACCEPT, 7)));
        bench.settle();
        assert_eq!((bench.pin("agreed_bb_sc_n"), bench.rig.is_up()), (agreed, true), "{role:?}");
        assert_eq!(bench.rig.network.ports()[A].monitor().violations(), []);
    }
}

#[test]
fn an_rrdy_that_is_swallowed_without_a_trace_is_recovered() {
    for role in ROLES {
        let manner = Manner { loses_rrdy: Some(20), loses_silently: true, ..Manner::default() };
        let mut bench = carried(role, Habits::default(), manner, 20);
        assert_eq!(bench.rig.counters(A, [count::BB_SCR_CREDITS_RESTORED, count::INVALID_WORDS]), [1, 0]);
    }
}

#[test]
fn any_arb_is_a_fill_word() {
    for (role, fill) in ROLES.into_iter().zip([0xBC94_EFEF, 0xBC94_F1F1, 0xBC94_0000, 0xBC94_FFFF]) {
        let mut bench = carried(role, Habits::default(), Manner { fill, ..Manner::default() }, 20);
        assert_eq!(bench.rig.counter(A, count::INVALID_WORDS), 0);
    }
}

#[test]
fn nothing_of_a_login_outlives_its_link_in_whichever_cycle_it_ends() {
    let mut bench = Bench::new(FPort, Habits::default(), Manner::default(), 30);
    for wait in 55..90 {
        bench.peer.habits.offer.credits = 31;
        let asked = bench.requests_heard().len();
        bench.run_until(2000, |bench| bench.requests_heard().len() > asked);
        bench.run(wait);
        bench.peer.habits.offer.credits = 2;
        bench.rig.ends[A].inbound.extend(bench.fibres[1].drain(..));
        bench.rig.write(A, reg::ONLINE, 0);
        bench.run(200);
        bench.peer.habits.misses = 1;
        bench.rig.write(A, reg::ONLINE, 1);
        bench.run(900);
        assert_eq!([bench.pin("link_up"), bench.pin("agreed_tx_credits")], [0, 1], "after {wait}");
        bench.rig.hear(Word::Dark, 30);
    }
}

#[test]
fn bb_sc_n_is_in_an_elp_only_from_revision_3() {
    for (revision, agreed) in [(2, 0), (3, 2), (4, 2)] {
        let mut bench = carried(EPort, Habits { revision, ..Habits::default() }, Manner::default(), 20);
        assert_eq!((bench.read(reg::AGREED_BB_SC_N), bench.requests_heard()[0].payload()[1]), (agreed, 0x0400_0002));
    }
}

#[test]
fn a_class_2_flogi_is_acknowledged_and_answered_in_its_class() {
    let mut bench = carried(Adapter, Habits { sof: SOF_I2, ..Habits::default() }, Manner::default(), 20);
    let opening: Vec<_> = bench.peer.heard[..2].iter().map(|frame| (frame.sof, frame.routing(), frame.eof)).collect();
    assert_eq!(opening, [(SOF_N2, 0xC0, EOF_T), (SOF_I2, 0x23, EOF_N)]);
    assert_eq!(bench.read(reg::SINK_CONTENT_ERRORS), 0, "the ACK of the accept is not delivered");
    judged(&[bench], &[]);
}

#[test]
fn a_frame_of_class_1_earns_its_rrdy() {
    let mut bench = Bench::of(FPort, Habits::default()).up();
    bench.queue_data(9);
    let sofs = [0xBCB5_1717, 0xBCB5_5757, 0xBCB5_3737].into_iter().cycle();
    bench.peer.link.queue.iter_mut().zip(sofs).for_each(|(frame, sof)| frame.sof = sof);
    bench.assert_carries_frames();
}

#[test]
fn switches_of_every_habit_still_log_in() {
    let (habits, manner) = (Habits::default, Manner::default());
    for (habits, manner) in [
        (Habits { resets: Resets::BeforeAccept, ..habits() }, manner),
        (Habits { resets: Resets::AfterAccept, ..habits() }, manner),
        (Habits { resets: Resets::AfterAccept, padding: 1, ..habits() }, manner),
        (Habits { padding: 35, ..habits() }, manner),
        (habits(), Manner { answers_lr_after: 1500, ..manner }),
        (habits(), Manner { sends_checkpoints: false, ..manner }),
    ] {
        [1, 2, 25, 26].into_iter().for_each(|delay| drop(carried(FPort, habits.clone(), manner, delay)));
    }
}

#[test]
fn a_node_echoes_and_rejects_what_nobody_will_serve() {
    let benches = [(PointToPoint, SOF_I3), (PointToPoint, SOF_I2), (EPort, SOF_F)].map(|(role, sof)| {
        let mut bench = Bench::of(role, Habits::default()).up();
        bench.rig.generate(A, 20, 9..=100);
        let echoes = [0, 1, 527].map(|words| [ECHO << 24].into_iter().chain(0..words).collect::<Vec<_>>());
        let unknown = [vec![0x2010_0014, 0x0800_2000, 0, 0, 0x22], vec![0x3000_0000]];
        let payloads = unknown.iter().chain(echoes.iter().filter(|_| sof != SOF_F));
        let asked: Vec<_> = payloads.map(|it| (bench.peer.ask(sof, ADAPTERS_PEER, ADAPTER, it), it)).collect();
        bench.run(8000);
        for (ox_id, payload) in asked {
            let reply = bench.peer.reply_to(ox_id).unwrap();
            assert_eq!((reply.sof, reply.destination(), reply.source()), (sof, ADAPTER, ADAPTERS_PEER));
            if payload[0] == ECHO << 24 {
                assert_eq!(reply.payload(), [&[ACCEPT << 24], &payload[1..]].concat());
            } else {
                assert_eq!(reply.payload(), [REJECT << 24, 0x000B_0000]);
            }
            let acknowledges = |frame: &Frame| frame.is_acknowledgement() && frame.ox_id() == ox_id;
            assert_eq!(bench.peer.heard.iter().any(acknowledges), sof != SOF_I3);
        }
        bench.assert_carries_frames();
        assert_eq!(bench.read(reg::SINK_CONTENT_ERRORS), 0);
        bench
    });
    judged(&benches, &[]);
}

#[test]
fn a_user_who_takes_the_frames_gets_the_requests_too() {
    let mut bench = Bench::of(Adapter, Habits::default());
    bench.rig.use_streams(A);
    bench = bench.up();
    let commands: Vec<_> = bench.rig.ends[A].delivered.iter().map(|(frame, _)| frame[7] as u8).collect();
    assert_eq!((commands, bench.rejections()), (vec![0x62, PLOGI as u8], vec![]));
}

#[test]
#[ignore = "needs ../shared"]
fn shared_captures_logins_are_replayed() {
    // A frame is found by its first header byte, its command, and the CRC that must follow its payload.
    let payload = |file: &str, routing: u8, command: u32, bytes: usize| {
        let capture = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/captures").join(file));
        let is_it = |it: &&[u8]| (it[0], it[24]) == (routing, command as u8) && crc32fast::hash(it) == 0x2144_DF1C;
        let frame = capture.unwrap().windows(24 + bytes + 4).find(is_it).unwrap().to_vec();
        Some(frame[24..24 + bytes].chunks(4).map(|word| u32::from_be_bytes(word.try_into().unwrap())).collect())
    };
    let (fcoe, fcip, habits) = ("fcoe-t11.cap", "fcip_trace.cap", Habits::default);
    let asking = Habits { misses: 1, asks_after_failure: true, ..habits() };
    let benches = [
        (Adapter, Habits { recorded_request: payload(fcoe, 0x22, FLOGI, 116), ..habits() }, 2048),
        (FPort, Habits { recorded_accept: payload(fcoe, 0x23, ACCEPT, 116), ..habits() }, 2060),
        (EPort, Habits { recorded_request: payload(fcip, 0x02, ELP, 104), ..asking }, 2112),
        (EPort, Habits { recorded_accept: payload(fcip, 0x03, ACCEPT, 104), ..habits() }, 2112),
    ]
    .map(|(role, habits, size)| {
        let bench = carried(role, habits, Manner::default(), 20);
        let agreed = ["tx_credits", "bb_sc_n", "data_field_size"].map(|name| bench.pin(&format!("agreed_{name}")));
        assert_eq!(agreed, [16, 0, size]);
        bench
    });
    judged(&benches, &[]);
}

also_at_64_bits!(
    frames_cross_with_each_kind_of_peer_at_any_distance,
    the_accepts_rrdy_may_count_toward_the_first_checkpoint_or_not,
    frames_are_taken_from_the_earliest_legal_word,
    the_assigned_address_is_shown_and_used_and_goes_with_the_link,
    a_reject_is_shown_until_a_later_request_on_the_live_link_succeeds,
    names_decide_only_while_two_elps_are_open,
    only_rrdy_flow_control_logs_in,
    a_class_2_flogi_is_acknowledged_and_answered_in_its_class,
    switches_of_every_habit_still_log_in,
    a_node_echoes_and_rejects_what_nobody_will_serve,
    off_a_fabric_the_peers_plogi_and_our_accept_settle_bb_sc_n,
    a_users_plogi_and_its_accept_settle_it_too_but_not_on_a_fabric,
    an_rrdy_that_is_swallowed_without_a_trace_is_recovered,
);
