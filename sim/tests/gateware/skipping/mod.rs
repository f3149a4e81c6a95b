//! The skipping form of each model beside the plain one, on the same random input.

mod stimulus;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bbcredit_hdl::guest::{Figures, GUEST_MODULE, Guest, GuestEngine};
use bbcredit_hdl::verilog::{export, export_hosting, flatten};
use bbcredit_hdl::{CreditEngine, LaneCount, PortSpec, Width};
use skipping::{Drive, Profile, skipping};
use verilator_sys::{Blueprint, Form, Model, NAMED, Recipe, block};

use stimulus::Stimulus;

fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated")
}

fn places(model: &Model) -> HashMap<String, usize> {
    model.variables().iter().enumerate().map(|(at, variable)| (variable.name(), at)).collect()
}

/// Compares every pin before and after each edge, and every register that both have kept after each cycle.
/// Gives the share of the skipping form's registers that ever changed, or the first difference.
fn compare(plain: &Blueprint, skipping: &Blueprint, cycles: u64) -> Result<f64, String> {
    let (mut models, pins) = ([plain.instantiate(), skipping.instantiate()], plain.pins());
    assert_eq!(pins, skipping.pins());
    let [theirs, ours] = models.each_ref().map(places);
    let (clocks, inputs): (Vec<_>, Vec<_>) =
        pins.iter().filter(|pin| pin.is_input).partition(|pin| pin.name.ends_with("clock"));
    let outputs: Vec<_> =
        pins.iter().filter(|pin| !pin.is_input).map(|pin| (&pin.name, [theirs[&pin.name], ours[&pin.name]])).collect();
    let is_register = |&(name, &at): &(&String, &usize)| {
        !models[1].variables()[at].is_pin() && models[1].bytes(at).len() <= 8 && !name.ends_with(".limit")
    };
    let registers: Vec<_> =
        ours.iter().filter(is_register).filter_map(|(name, &at)| Some((name, [*theirs.get(name)?, at]))).collect();

    let (mut stimulus, mut given) = (Stimulus::new(cycles, pins), vec![0; inputs.len()]);
    let mut unmoved: Vec<_> = registers.iter().map(|it| it.1[1]).collect();
    let same = |models: &[Model; 2], signals: &[(&String, [usize; 2])], cycle| {
        let values = |places: &[usize; 2]| [0, 1].map(|form| models[form].peek(places[form], 0));
        let wrong = signals.iter().find(|(_, places)| values(places)[0] != values(places)[1]);
        wrong.map_or(Ok(()), |(name, places)| Err(format!("in cycle {cycle}, {name} is {:x?}", values(places))))
    };
    for cycle in 0..cycles {
        stimulus.advance();
        for (pin, was) in inputs.iter().zip(&mut given) {
            let value = stimulus.value(pin, *was, |name| Some(models[0].peek(*theirs.get(name)?, 0)));
            if std::mem::replace(was, value) != value {
                models.iter_mut().for_each(|model| model.set(&pin.name, value).unwrap());
            }
        }
        models.iter_mut().for_each(Model::settle);
        same(&models, &outputs, cycle)?;
        for clock in clocks.iter().filter(|_| clocks.len() == 1 || !stimulus.skips_edge()) {
            models.iter_mut().for_each(|model| model.pulse(model.input(&clock.name).unwrap()));
            same(&models, &outputs, cycle)?;
        }
        if cycle % 7 == 0 {
            same(&models, &registers, cycle)?;
        }
        unmoved.retain(|&at| models[1].peek(at, 0) == 0);
    }
    Ok(1.0 - unmoved.len() as f64 / registers.len() as f64)
}

#[track_caller]
fn assert_same(name: &str, plain: &Blueprint, skipping: &Blueprint, cycles: u64) {
    let reached = compare(plain, skipping, cycles).unwrap_or_else(|difference| panic!("{name}: {difference}"));
    println!("{name}: {reached}");
    assert!(reached > 0.7, "{name}: the input moved only {reached} of the registers");
}

fn plain(name: &str) -> Blueprint {
    Blueprint::compile(&export(&*block(name).unwrap(), name).unwrap(), &cache()).unwrap()
}

macro_rules! models {
    ($($name:ident: $cycles:literal,)+) => {
        $(#[test]
        fn $name() {
            let name = stringify!($name);
            assert_same(name, &plain(name), &Blueprint::of(Recipe::named(name).unwrap(), Form::Skipping).unwrap(), $cycles);
        })+

        #[test]
        fn every_model_is_compared() {
            assert_eq!(NAMED.map(|it| it.0), [$(stringify!($name)),+]);
        }
    };
}

models! {
    node: 300_000,
    small_node: 300_001,
    wide_node: 300_000,
    small_wide_node: 300_003,
    lane_node: 300_000,
    end_to_end_node: 300_000,
    pause_node: 300_000,
    line_code: 200_000,
    scrambling_line_code: 200_000,
    line_code_64: 200_000,
    virtual_board: 1_200_000,
    virtual_versa: 1_200_000,
}

#[test]
fn a_node_with_every_option_is_the_same() {
    let mut spec = PortSpec::new(3.try_into().unwrap()).at(Width::Bits64);
    (spec.lanes, spec.end_to_end) = (Some(LaneCount::Two), true);
    let (recipe, name) = (Recipe::Node(spec), "every_option");
    let plain = Blueprint::compile(&export(&*recipe.block(), name).unwrap(), &cache()).unwrap();
    assert_same(name, &plain, &Blueprint::of(recipe, Form::Skipping).unwrap(), 300_000);
}

#[test]
fn a_profile_of_another_design_changes_nothing() {
    let (name, stale) = ("small_node", Profile::of_model("wide_node"));
    let design = skipping(&flatten(&*block(name).unwrap(), None).unwrap(), &stale, name, Drive::Calls);
    assert_same(name, &plain(name), &Blueprint::compile_skipping(&design, &cache()).unwrap(), 300_002);
}

#[test]
fn a_missing_wake_is_caught() {
    let engine = CreditEngine::default();
    let plain = Blueprint::compile(&export(&engine, "engine").unwrap(), &cache()).unwrap();
    let mut design = skipping(&flatten(&engine, None).unwrap(), &Profile::default(), "engine", Drive::Calls);
    assert_same("engine", &plain, &Blueprint::compile_skipping(&design, &cache()).unwrap(), 50_000);

    // The wake that follows a change of this input.
    let change = design.source.find(" = rrdy_received;\n").unwrap();
    let wake = change + design.source[change..].find("next_wake").unwrap();
    design.source.insert_str(wake, "// ");
    let outcome = compare(&plain, &Blueprint::compile_skipping(&design, &cache()).unwrap(), 50_000);
    assert!(outcome.is_err(), "{outcome:?}");
}

/// A port that only mixes what it is given, both within the cycle and through registers.
const GUEST_PORT: &str = "
  input clock, reset, line_rx_control, line_rx_error, line_rx_sync, line_rx_signal, input [31:0] line_rx_data, s_axis_tdata,
  input s_axis_tvalid, s_axis_tlast, s_axis_tuser, m_axis_tready, output s_axis_tready, output reg [31:0] line_tx_data, m_axis_tdata,
  output reg line_tx_control, m_axis_tvalid, m_axis_tlast, m_axis_tuser);
  assign s_axis_tready = m_axis_tready | !s_axis_tvalid;
  always @(posedge clock) if (s_axis_tready)
    {m_axis_tdata, m_axis_tvalid, m_axis_tlast, m_axis_tuser} <= {s_axis_tdata, s_axis_tvalid, s_axis_tlast, s_axis_tuser};
  always @(negedge clock) {line_tx_control, line_tx_data} <= {reset | !m_axis_tvalid, m_axis_tdata ^ line_rx_data};
endmodule
";

#[test]
fn our_logic_round_a_guest_is_the_same() {
    let shows = Figures { tx_credit_remaining: true, bb_scs_credits_resent: true, ..Figures::default() };
    let (latency, word_spacing, reset_cycles, [transmits, receives, drops]) = (8, 3, 1, [true; 3]);
    let engine = Guest::Engine(GuestEngine {
        latency,
        word_spacing,
        reset_cycles,
        max_credits: 32,
        max_bb_sc_n: 15,
        transmits,
        receives,
        drops,
        shows,
    });
    let lane = |lane| {
        let inputs =
            "input [31:0] L_s_axis_tdata, input L_s_axis_tvalid, L_s_axis_tlast, L_s_axis_tuser, L_m_axis_tready";
        let outputs =
            "output [31:0] L_m_axis_tdata, output L_m_axis_tvalid, L_m_axis_tlast, L_m_axis_tuser, L_s_axis_tready";
        format!("{inputs}, {outputs},").replace('L', &format!("lane_{lane}"))
    };
    let port = format!("module {GUEST_MODULE} ({}{GUEST_PORT}", [0, 1, 2].map(lane).concat());
    let ours = export(&CreditEngine::default(), GUEST_MODULE).unwrap().source;
    for (guest, source) in [(engine, ours), (Guest::Port { width: Width::Bits32, lanes: 1 }, port)] {
        let mut spec = PortSpec::SMALL;
        spec.guest = Some(guest);
        let (node, with_guest) = (block("small_node").unwrap(), |own: &mut String| {
            *own = format!("/* verilator lint_off PINMISSING */\n{source}{own}")
        });
        let mut plain = export_hosting(&*node, "hosting", spec, &[true]).unwrap();
        let netlist = flatten(&*node, Some((spec, &[true]))).unwrap();
        let mut design = skipping(&netlist, &Profile::of_model("small_node"), "hosting", Drive::Clock);
        [&mut plain.source, &mut design.source].into_iter().for_each(with_guest);
        let (plain, design) = (Blueprint::compile(&plain, &cache()), Blueprint::compile_skipping(&design, &cache()));
        assert_same(&format!("{guest:?}"), &plain.unwrap(), &design.unwrap(), 200_000);
    }
}
