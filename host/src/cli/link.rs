//! The flags that describe a link, which `sim` and `sweep` share.

use std::num::NonZeroU32;
use std::path::PathBuf;

use bbcredit::driver::{Fault, FlowControl, PortId, PortSettings};
use bbcredit::scenario::{Flow, FrameSizes, Login, PortChoice, Scenario};
use bbcredit::units::{Distance, LinkSpeed, Percent, TimeSpan, Width, parse_width};
use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS};
use clap::builder::BoolishValueParser;

use super::flow::FlowArgs;

/// What may reset the link.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ResetCause {
    CreditLoss,
    Overrun,
    FalseCheckpoint,
    All,
}

#[derive(clap::Args)]
pub(super) struct LinkArgs {
    /// Link speed: 1, 2, 4, 8, 16, 32 or 64G [default: 4G, or under pause 10G]
    #[arg(long, help_heading = "Link")]
    speed: Option<LinkSpeed>,
    /// One-way fibre length, 0m to 1000km
    #[arg(long, default_value = "10km", allow_hyphen_values = true, help_heading = "Link")]
    distance: Distance,
    /// Bits that each port takes in a cycle of its clock: 32 or 64 [default: 64 from 16G on, and 32 below]
    #[arg(long, value_name = "BITS", value_parser = parse_width, help_heading = "Link")]
    width: Option<Width>,
    /// Lanes, each with the full credit and without BB_SC: 1 to 4. Traffic goes on the first [default: 1]
    #[arg(long, value_name = "N", help_heading = "Link")]
    lanes: Option<usize>,
    /// Receive buffers that each port is built with: 1 to 8192 [default: enough for its credits]
    #[arg(long, value_name = "N", help_heading = "Link")]
    buffers: Option<u32>,
    /// Receive credits that each port advertises, up to its buffers [default: 32, or its buffers if fewer]
    #[arg(long, value_name = "N", help_heading = "Link")]
    credits: Option<u32>,
    /// Port a's alone, which pace b
    #[arg(long, value_name = "N", help_heading = "Link")]
    credits_a: Option<u32>,
    /// Port b's alone, which pace a
    #[arg(long, value_name = "N", conflicts_with = "loopback", help_heading = "Link")]
    credits_b: Option<u32>,
    /// A checkpoint follows every 2^N frames or R_RDYs: 0 (off) to 15 [default: 4, or with lanes 0]
    #[arg(long, value_name = "N", help_heading = "Link")]
    bb_sc_n: Option<u32>,
    /// How the ports log in
    #[arg(long, value_name = "HOW", default_value = "elp", ignore_case = true, help_heading = "Link")]
    login: Login,
    /// Deliver each frame as it arrives, and flag a bad one on its last word
    #[arg(long, help_heading = "Link")]
    cut_through: bool,
    /// Send ARBff as the fill word [default: on at 8G]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(help_heading = "Link")]
    fill_arbff: Option<bool>,
    /// Scramble frames in the 8b/10b line code; `on` runs through that [default: on at 8G]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(help_heading = "Link")]
    scrambling: Option<bool>,
    /// Cable port a to itself
    #[arg(long, conflicts_with = "duplex", help_heading = "Link")]
    loopback: bool,

    /// Frame size, SOF through EOF: 36 to 2148, or a range such as 36-2148 [default: 2148]
    #[arg(long, value_name = "N", conflicts_with = "replay", help_heading = "Traffic")]
    frame_bytes: Option<FrameSizes>,
    /// Send this many frames
    #[arg(long, value_name = "N", group = "amount", help_heading = "Traffic")]
    frames: Option<NonZeroU32>,
    /// Send for this span of link time [default: 10ms]
    #[arg(long, value_name = "TIME", group = "amount", allow_hyphen_values = true, help_heading = "Traffic")]
    duration: Option<TimeSpan>,
    /// Send the FC or FCoE frames of a pcap or pcapng file
    #[arg(long, value_name = "FILE", group = "amount", help_heading = "Traffic")]
    replay: Option<PathBuf>,
    /// Offer this share of line rate, such as 40% [default: 100%]
    #[arg(long, value_name = "SHARE", conflicts_with = "replay", help_heading = "Traffic")]
    load: Option<Percent>,
    /// Port b sends the same to port a
    #[arg(long, help_heading = "Traffic")]
    duplex: bool,
    /// Port b empties its buffer at this share of line rate, such as 50%
    #[arg(long, value_name = "SHARE", help_heading = "Traffic")]
    drain: Option<Percent>,

    /// KIND@5,6,21 or KIND@rate=1e-3. Kinds: rrdy-lost, rrdy-extra, sof-lost, bbscr-lost, bbscs-lost, crc; under pause xoff-lost, xon-lost, crc. Repeatable
    #[arg(long, value_name = "FAULT", help_heading = "Faults")]
    fault: Vec<Fault>,
    /// Run through the line code, and flip each bit with this chance
    #[arg(long, value_name = "RATE", help_heading = "Faults")]
    ber: Option<f64>,
    /// Run through the line code, with b's clock this much faster than a's
    #[arg(long, value_name = "N", help_heading = "Faults")]
    ppm: Option<i32>,
    /// Seed of frame sizes, fault rates and bit errors [default: 1]
    #[arg(long, value_name = "N", help_heading = "Faults")]
    seed: Option<u64>,

    /// Time at zero credit before a link reset; see --no-reset-on for never [default or 0s: 1.5s with ELP, otherwise 1s]
    #[arg(long, value_name = "TIME", help_heading = "Timers")]
    credit_loss_timeout: Option<TimeSpan>,
    /// Age at which a frame that waits for credit is dropped; 0s is never [default: 500ms]
    #[arg(long, value_name = "TIME", help_heading = "Timers")]
    congestion_drop_timeout: Option<TimeSpan>,
    /// Time at zero credit after which every frame is dropped [default: never]
    #[arg(long, value_name = "TIME", help_heading = "Timers")]
    no_credit_drop_timeout: Option<TimeSpan>,
    /// Causes that do not reset the link
    #[arg(long, value_name = "CAUSE", value_delimiter = ',', help_heading = "Timers")]
    no_reset_on: Vec<ResetCause>,
    /// Do not shorten the bring-up timers
    #[arg(long, help_heading = "Timers")]
    true_timers: bool,
    /// How long to run on for a timer that can free stuck frames [default: 100ms]
    #[arg(long, value_name = "TIME", help_heading = "Timers")]
    patience: Option<TimeSpan>,

    #[command(flatten)]
    flow: FlowArgs,
}

impl LinkArgs {
    /// With the usual speed, credits and BB_SC_N spelled out, for a reader of the saved file.
    pub fn scenario(&self) -> Scenario {
        let mut scenario = self.stated();
        // A speed that is named must suit the width, in the line code.
        scenario.link.speed = scenario.link.speed.or(self.width.is_none().then(|| scenario.link.speed()));
        if scenario.link.flow == FlowControl::Credit {
            let all = scenario.ports.entry(PortChoice::All).or_default();
            all.credits.get_or_insert(self.buffers.unwrap_or(u32::MAX).min(RX_CREDITS.default));
            all.bb_sc_n = all.bb_sc_n.or((self.lanes <= Some(1)).then_some(BB_SC_N.default));
        }
        scenario
    }

    /// With only what the flags say, so that the rest follows any key that is changed later.
    pub fn stated(&self) -> Scenario {
        let mut scenario = Scenario::default();
        scenario.seed = self.seed;
        let link = &mut scenario.link;
        (link.flow, link.speed) = (self.flow.flow.unwrap_or_default(), self.speed.map(|it| it.0));
        (link.distance, link.login) = (Some(self.distance), self.login);
        (link.loopback, link.ber, link.ppm, link.scrambling) = (self.loopback, self.ber, self.ppm, self.scrambling);
        (link.true_timers, link.patience, link.width) = (self.true_timers, self.patience, self.width);

        let switch =
            |cause| self.no_reset_on.iter().any(|&off| off == cause || off == ResetCause::All).then_some(false);
        let mut all = self.flow.settings();
        (all.credits, all.bb_sc_n) = (self.credits, self.bb_sc_n);
        (link.lanes, all.buffers) = (self.lanes, self.buffers);
        (all.cut_through, all.fill_arbff) = (self.cut_through.then_some(true), self.fill_arbff);
        all.credit_loss_timeout = self.credit_loss_timeout;
        all.congestion_drop_timeout = self.congestion_drop_timeout;
        all.no_credit_drop_timeout = self.no_credit_drop_timeout;
        all.reset_on_credit_loss = switch(ResetCause::CreditLoss);
        all.reset_on_overrun = switch(ResetCause::Overrun);
        all.reset_on_false_checkpoint = switch(ResetCause::FalseCheckpoint);
        let (mut a, mut b) = (PortSettings::default(), PortSettings::default());
        (a.credits, b.credits) = (self.credits_a, self.credits_b);
        if self.loopback { &mut a } else { &mut b }.drain = self.drain;
        scenario.ports =
            [(PortChoice::All, all), (PortChoice::One(PortId::A), a), (PortChoice::One(PortId::B), b)].into();
        scenario.ports.retain(|_, settings| *settings != PortSettings::default());

        let mut flow = Flow::default();
        (flow.frames, flow.duration, flow.replay) =
            (self.frames.map(NonZeroU32::get), self.duration, self.replay.clone());
        (flow.frame_bytes, flow.load) = (self.frame_bytes.unwrap_or_default(), self.load);
        scenario.traffic.extend(self.duplex.then(|| (PortId::B, flow.clone())));
        flow.faults = self.fault.clone();
        scenario.traffic.insert(PortId::A, flow);
        scenario
    }
}
