use super::*;
use crate::Handshake;

type Row = Vec<Option<u64>>;

fn row(reset: bool, strobes: Strobes, offers: Strobes) -> Row {
    let bits = |value: Strobes, count| (0..count).map(move |bit| Some(u64::from(value >> bit & 1)));
    let settings = [reset.into(), 5, 6, 2].map(Some);
    settings.into_iter().chain(bits(strobes, 10)).chain(bits(offers, 4)).chain([None; 5]).collect()
}

/// An engine with 5 credits, 6 buffers and a period of 4, whose peer loses some words. With `leaks`, it forgets the
/// credit of each R_RDY that comes beside a frame.
fn recording(seed: u64, leaks: bool) -> Vec<Row> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (mut rows, mut levels, mut held) = (vec![row(true, 0, 0)], [5_u32, 0], 0);
    // For each side: the items sent, received and lost in this period, and those that the peer may yet answer or send.
    let (mut sent, mut seen, mut lost, mut abroad) = ([0; 2], [0; 2], [0; 2], [0, 6]);
    for _ in 0..6000 {
        let (mut strobes, mut offers) = (0, 0);
        let arriving = random.usize(..60);
        for (side, names) in SIDES.iter().enumerate() {
            let offer = if sent[side] == 4 { names.checkpoint_sent } else { names.sent * u16::from(levels[side] > 0) };
            offers |= offer;
            if arriving == side && seen[side] + lost[side] == 4 {
                strobes |= names.checkpoint_received;
                levels[side] += std::mem::take(&mut lost[side]);
                seen[side] = 0;
            } else if arriving == side && abroad[side] > 0 {
                abroad[side] -= 1;
                let is_lost = lost[side] == 0 && random.usize(..8) == 0;
                *if is_lost { &mut lost[side] } else { &mut seen[side] } += 1;
                strobes |= if is_lost { 0 } else { names.received };
            }
            if offer != 0 && random.usize(..4) == 0 {
                strobes |= offer;
                sent[side] = if offer == names.sent { sent[side] + 1 } else { 0 };
                levels[side] -= u32::from(offer == names.sent);
                abroad[side] += u32::from(offer == names.sent);
            }
        }
        levels[TX] += u32::from(strobes & RRDY_RECEIVED != 0 && !(leaks && strobes & FRAME_SENT != 0));
        if held > 0 && random.usize(..30) == 0 {
            (strobes, held, levels[RX]) = (strobes | BUFFER_FREED, held - 1, levels[RX] + 1);
        }
        held += u32::from(strobes & FRAME_RECEIVED != 0);
        rows.push(row(false, strobes, offers));
    }
    rows
}

fn breaches(rows: &[Row], shows_offers: bool) -> Vec<Breach> {
    let has = |pin: &str| !FIGURE_PINS.contains(&pin) && (shows_offers || !OFFER_PINS.contains(&pin));
    let mut engine = RecordedEngine::new(&Terms::default(), has, [None; 3]);
    let shown =
        |row: &Row| recorded_pins().into_iter().zip(row).map(|(pin, value)| value.filter(|_| has(pin))).collect();
    let found = rows.iter().map(shown).filter_map(|row: Row| engine.observe(&row)).collect();
    assert!(engine.has_met(Rule::CreditReturn) && engine.has_joined == (rows[0][0] == Some(0)));
    found
}

#[test]
fn a_right_engine_passes_from_any_cycle_with_or_without_its_offers() {
    for seed in 0..6 {
        let rows = recording(seed, false);
        for (start, shows_offers) in (0..3000).step_by(211).flat_map(|start| [(start, false), (start, true)]) {
            let found = breaches(&rows[start..], shows_offers);
            assert!(found.is_empty(), "seed {seed}, from {start}, {shows_offers}: {found:?}");
        }
    }
}

#[test]
fn a_wrong_engine_fails_from_its_reset_or_from_mid_traffic() {
    let first = |rows: &[Row], shows_offers| breaches(rows, shows_offers).first().map(|breach| breach.rule);
    let leaky = (0..40).map(|seed| recording(seed, true)).find(|rows| first(rows, true).is_some());
    assert_eq!(leaky.and_then(|rows| first(&rows, true)), Some(Rule::CreditLimit));
    // A pin of what arrives, or of a checkpoint that leaves, is dead for a while.
    for (pin, rule) in
        [(RRDY_RECEIVED, Rule::CreditLimit), (BUFFER_FREED, Rule::RrdyPerBuffer), (BB_SCS_SENT, Rule::BbScsPlace)]
    {
        let mut rows = recording(1, false);
        rows[3000..].iter_mut().for_each(|row| row[STROBES + pin.ilog2() as usize] = Some(0));
        for (start, shows_offers) in [(0, true), (0, false), (1000, true), (1000, false)] {
            assert_eq!(first(&rows[start..], shows_offers), Some(rule), "from {start}, {shows_offers}");
        }
    }
}

#[test]
fn x_counts_only_on_a_live_link() {
    let mut rows = recording(2, false);
    rows[4000][OFFERS] = None;
    let found = breaches(&rows, true);
    assert_eq!(found.iter().map(|it| &*it.problem).collect::<Vec<_>>(), ["frame_allowed is X or Z on a live link"]);
    let mut engine = RecordedEngine::new(&Terms::default(), |pin| !FIGURE_PINS.contains(&pin), [None; 3]);
    let before_reset = [vec![None; FIGURES + 5], row(false, 0, SENT), vec![None; FIGURES + 5]];
    assert!(before_reset.iter().chain(&rows[..4000]).all(|row| engine.observe(row).is_none()) && !engine.has_joined);
}

#[test]
fn any_recording_at_all_is_taken_in() {
    let random = &mut fastrand::Rng::with_seed(1);
    for handshake in [Handshake::Strobe, Handshake::Ready, Handshake::Pulse].repeat(30) {
        let mut terms = Terms { latency: random.u32(1..=64), ..Terms::default() };
        (terms.interface.handshake, terms.interface.max_hold) = (handshake, random.u32(..3));
        terms.interface.figures = [random.bool(); 5];
        let mut engine = RecordedEngine::new(&terms, |_| true, [None; 3]);
        let mut value = |pin| match pin {
            0 => Some((random.u8(..50) == 0).into()),
            SETTINGS..STROBES | FIGURES.. => Some(random.u64(..) >> random.u32(..64)),
            _ => (random.u8(..) > 0).then(|| (random.u8(..4) == 0).into()),
        };
        let mut cycle = || engine.observe(&(0..FIGURES + 5).map(&mut value).collect::<Row>());
        assert!((0..500).filter_map(|_| cycle()).count() > 0);
    }
}
