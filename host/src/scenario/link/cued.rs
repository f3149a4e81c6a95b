//! A board whose gateware times a scenario's steps.

use bbcredit_hdl::registers::{lab, node};

use crate::driver::{Bus, BusError, PortId};
use crate::lab::CueList;
use crate::scenario::RunError;
use crate::scenario::rig::Rig;
use crate::transport::BoardBus;
use crate::units::{Speed, TimeSpan};

/// A `clear` or a `snapshot` has taken effect by then.
const COUNTER_CYCLES: u64 = 300;

pub(super) struct CuedBoard<'a> {
    pub bus: &'a mut BoardBus,
    pub speed: Speed,
    /// False for gateware with no cue list, whose steps the host times.
    pub has_cues: bool,
    pub list: Option<CueList>,
}

impl Bus for CuedBoard<'_> {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        self.bus.read(address, values)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let Some(list) = &mut self.list else { return self.bus.write(address, value) };
        list.write(address, value);
        Ok(())
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        let Some(list) = &mut self.list else { return self.bus.wait(span) };
        list.wait(self.speed.cycles(span));
        Ok(())
    }
}

impl Rig for CuedBoard<'_> {
    fn begin(&mut self) {
        // The counters would otherwise hold the time that the list takes to load.
        let mut list = CueList::in_step(self.bus);
        PortId::all().take(self.bus.port_count()).for_each(|id| list.write(id.base() + node::CLEAR.offset, 0));
        list.wait(COUNTER_CYCLES / 2);
        self.list = self.has_cues.then_some(list);
    }

    fn is_cued(&self) -> bool {
        self.has_cues
    }

    fn catch_up(&mut self, goes_on: bool) -> Result<(), RunError> {
        let Some(mut list) =
            std::mem::replace(&mut self.list, (goes_on && self.has_cues).then(|| CueList::new(self.bus)))
        else {
            return Ok(());
        };
        list.wait(COUNTER_CYCLES);
        let too_long = || RunError::Unsupported("it has more steps than the board's cue list holds".into());
        list.play(self.bus)?.then_some(()).ok_or_else(too_long)
    }

    fn flush(&mut self) -> Result<(), RunError> {
        if self.list.as_ref().is_some_and(CueList::is_long) { self.catch_up(true) } else { Ok(()) }
    }

    fn set_plugged(&mut self, _: usize, plugged: bool) -> Result<(), RunError> {
        match &mut self.list {
            Some(list) => list.set(lab::FIBRE_CUT, (!plugged).into()),
            None => self.bus.set(lab::FIBRE_CUT, (!plugged).into())?,
        }
        Ok(())
    }
}
