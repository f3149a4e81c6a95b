//! Whether the user's design can do what a plan asks of a port.

use bbcredit_hdl::guest::Guest;
use bbcredit_hdl::registers::node::{BB_SC_N, PORT_KEYS, RX_CREDITS};
use bbcredit_hdl::{Demands, LaneCount, Layer};

use super::Design;
use crate::driver::{LoginMode, PortSettings};
use crate::scenario::plan::Plan;
use crate::scenario::{Action, RunError};

/// A whole port's own settings are held against these once it has logged in.
const SEEN_AT_LOGIN: [&str; 2] = ["credits", "bb_sc_n"];

fn refuse(reason: Option<String>) -> Result<(), RunError> {
    reason.map_or(Ok(()), |reason| Err(RunError::Unsupported(reason)))
}

impl Design {
    /// Refuses what it cannot do at `port`. Gives the ports whose BB_SC_N it had to lower from the usual.
    pub(super) fn fit(&self, plan: &mut Plan, port: usize) -> Result<Vec<usize>, RunError> {
        let mut spec = plan.ports[port].spec;
        spec.guest = Some(self.guest);
        let checked = LaneCount::of(plan.cable(port).lanes).and_then(|lanes| {
            spec.lanes = lanes;
            spec.check(Layer::Node, Demands::default())
        });
        refuse(checked.err().map(|refusal| refusal.to_string()))?;
        match self.guest {
            Guest::Engine(_) => {
                refuse(self.too_many_credits(plan, port))?;
                return self.lower_bb_sc_n(plan, port);
            }
            Guest::Buffer { .. } => {
                let cuts = plan.stated(port).any(|it| it.cut_through == Some(true)) && !self.rtl.has_pin("cut_through");
                refuse(self.too_many_credits(plan, port).or(cuts.then(|| self.lacks("cut_through"))))?;
            }
            Guest::Port { .. } => {
                refuse(self.out_of_reach(plan, port))?;
                // There the setting only keeps our generator's frames within what the peer takes.
                plan.ports[port].settings.data_field_size = plan.ports[plan.peer(port)].settings.data_field_size;
            }
        }
        Ok(Vec::new())
    }

    fn lacks(&self, what: &str) -> String {
        format!("{} has no pin for {what}", self.name())
    }

    fn too_many_credits(&self, plan: &Plan, port: usize) -> Option<String> {
        let ((transmits, receives), supported) = (self.sides(), self.terms.max_credits.into());
        [(transmits, plan.peer(port)), (receives, port)].into_iter().find_map(|(counts, owner)| {
            let planned = &plan.ports[owner];
            let first = planned.settings.credits.unwrap_or(RX_CREDITS.default.min(planned.spec.buffers.get().into()));
            let most = plan.stated(owner).filter_map(|it| it.credits).fold(first, u32::max);
            (counts && most > supported).then(|| {
                format!("port {} gives {most} credits, and {} supports {supported}", planned.name, self.name())
            })
        })
    }

    /// What the plan would do to a whole port through pins that it need not have.
    fn out_of_reach(&self, plan: &Plan, port: usize) -> Option<String> {
        let is_ports = |name: &&str| name != &"online" && PORT_KEYS.iter().any(|key| key.name == *name);
        let names = |settings: &PortSettings| settings.given().map(|key| key.name);
        // A file that names the design has been written for the settings that it keeps.
        let at_start =
            names(&plan.ports[port].settings).filter(|name| self.rtl.source().imposed && !SEEN_AT_LOGIN.contains(name));
        let mut settings = at_start.chain(plan.events_on(port).flat_map(|event| names(&event.set))).filter(is_ports);
        let delay = plan.stated(port).any(|it| it.return_delay > Some(Default::default())).then_some("return_delay");
        let reset = plan.events_on(port).any(|event| event.action == Some(Action::LinkReset)).then_some("a link reset");
        reset.or(delay).or(settings.next()).map(|what| self.lacks(what))
    }

    /// Why BB_SC_N is not the usual one.
    pub(super) fn lowering(&self) -> String {
        match self.terms.max_bb_sc_n {
            0 => format!("BB_SC is off, since {} has none", self.name()),
            most => format!("BB_SC_N is lowered to {most}, the most that {} supports", self.name()),
        }
    }

    /// At both ends, since the larger offer wins. Only the usual value gives way, and only where the file cannot be
    /// counting on it.
    fn lower_bb_sc_n(&self, plan: &mut Plan, port: usize) -> Result<Vec<usize>, RunError> {
        let (ends, most, imposed) = ([port, plan.peer(port)], self.terms.max_bb_sc_n.into(), self.rtl.source().imposed);
        // A login turns BB_SC off if either end does.
        let logs_in = plan.ports[port].settings.mode.unwrap_or(plan.ports[port].mode) != LoginMode::Off;
        let is_off = |&end: &usize| {
            plan.ports[end].settings.bb_sc_n == Some(0) && plan.stated(end).all(|it| it.bb_sc_n <= Some(0))
        };
        if plan.cable(port).lanes > 1 || logs_in && ends.iter().any(is_off) {
            return Ok(Vec::new());
        }
        let first = |end: usize| plan.ports[end].settings.bb_sc_n;
        let too_high: Vec<_> = ends.into_iter().filter(|&end| first(end).unwrap_or(BB_SC_N.default) > most).collect();
        let has_losses = plan.is_coded(port) || ends.iter().any(|&end| !plan.faults(end).is_empty());
        let at_start = too_high.iter().filter_map(|&end| match first(end) {
            Some(stated) => (imposed || stated != BB_SC_N.default).then_some(stated),
            None => (imposed && has_losses).then_some(BB_SC_N.default),
        });
        let later = ends.iter().flat_map(|&end| plan.events_on(end)).filter_map(|event| event.set.bb_sc_n);
        let supported = if most == 0 { "has no BB_SC".into() } else { format!("supports up to {most}") };
        let needed = at_start.chain(later).find(|&wanted| wanted > most);
        refuse(needed.map(|wanted| format!("the link needs a BB_SC_N of {wanted}, and {} {supported}", self.name())))?;
        too_high.iter().for_each(|&end| plan.ports[end].settings.bb_sc_n = Some(most));
        Ok(too_high)
    }
}
