use crate::prelude::*;

use super::drain::Drain;
use super::fault_trigger::FaultTrigger;
use super::generator::Generator;
use super::sink::Sink;
use crate::Width;
use crate::interfaces::{BusTarget, StreamIn, StreamOut};
use crate::pause::{BUFFER_BYTES, MacRx, MacTx, PausePort, PauseSettings, PauseStatus};
use crate::primitives::{Const, constant};
use crate::protocol::MAX_DATA_FIELD_BYTES;
use crate::registers::node::{IDENTITY_VALUE, IS_PAUSE, IS_WIDE, InstrumentRegisters, VERSION_VALUE};
use crate::registers::pause::PauseRegisters;
use crate::registers::{Code, FaultKind};

const SCHEDULE_DEPTH: usize = 1024;
/// The default of FCoE's addresses, which end in the Fibre Channel address.
const ADDRESS_PREFIX: u64 = 0x0E_FC_00 << 24;
const PRIORITY: u64 = 3;
const VLAN: u64 = 100;

/// Chooses the frames that the line is to damage: in a pause frame's type, or in an FCoE frame's header.
///
/// Latency: none. `clear` cancels every fault, and reset also starts a new frame.
#[derive(LogicBlock)]
struct FrameInjector {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    clear: Signal<In, Bit>,
    kind: Signal<In, Bits<3>>,
    /// Strobes, from bit 0: `fault_burst`, `fault_schedule`, `fault_rate` and `fault_seed`.
    commands: Signal<In, Bits<4>>,
    argument: Signal<In, Bits<32>>,
    strikes: Signal<Out, Bits<32>>,
    /// Strobe: the MAC takes a beat.
    beat: Signal<In, Bit>,
    last: Signal<In, Bit>,
    /// In a frame's second beat: it has a VLAN tag, as no pause frame does.
    is_tagged: Signal<In, Bit>,
    is_xoff: Signal<In, Bit>,
    damage: Signal<Out, Bit>,
    kinds: [Constant<Bits<3>>; 3],
    triggers: [FaultTrigger; 3],
    /// The place in its frame of the next beat, one-hot.
    place: DFF<Bits<5>>,
    is_fcoe: DFF<Bit>,
    /// A bit for each trigger: this beat is the one that it would strike.
    is_target: Signal<Local, Bits<3>>,
}

impl Default for FrameInjector {
    fn default() -> Self {
        let (clock, reset, clear, kind, commands, argument, strikes) = Default::default();
        let (beat, last, is_tagged, is_xoff, damage, place, is_fcoe, is_target) = Default::default();
        let kinds = [FaultKind::Crc, FaultKind::XoffLost, FaultKind::XonLost].map(|it| constant(it.code() as usize));
        let triggers = std::array::from_fn(|_| FaultTrigger::new(SCHEDULE_DEPTH, Width::Bits32));
        Self {
            clock,
            reset,
            clear,
            kind,
            commands,
            argument,
            strikes,
            beat,
            last,
            is_tagged,
            is_xoff,
            damage,
            kinds,
            triggers,
            place,
            is_fcoe,
            is_target,
        }
    }
}

impl Logic for FrameInjector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, place, is_fcoe);
        self.is_target.next = bit_cast::<3, 1>((self.place.q.val().get_bit(4) & self.is_fcoe.q.val()).into())
            .replace_bit(1, self.place.q.val().get_bit(1) & !self.is_tagged.val() & self.is_xoff.val())
            .replace_bit(2, self.place.q.val().get_bit(1) & !self.is_tagged.val() & !self.is_xoff.val());
        if self.reset.val() | (self.beat.val() & self.last.val()) {
            self.place.d.next = 1.into();
        } else if self.beat.val() {
            self.place.d.next = self.place.q.val() << 1;
        }
        if self.place.q.val().get_bit(1) {
            self.is_fcoe.d.next = self.is_tagged.val();
        }

        self.strikes.next = 0.into();
        self.damage.next = false;
        for i in 0..3 {
            self.triggers[i].clock.next = self.clock.val();
            self.triggers[i].clear.next = self.clear.val() | self.reset.val();
            self.triggers[i].set_burst.next = self.commands.val().get_bit(0) & (self.kind.val() == self.kinds[i].val());
            self.triggers[i].schedule.next = self.commands.val().get_bit(1) & (self.kind.val() == self.kinds[i].val());
            self.triggers[i].set_rate.next = self.commands.val().get_bit(2) & (self.kind.val() == self.kinds[i].val());
            self.triggers[i].set_seed.next = self.commands.val().get_bit(3) & (self.kind.val() == self.kinds[i].val());
            self.triggers[i].argument.next = self.argument.val();
            self.triggers[i].review.next = true;
            self.triggers[i].occurred.next = self.beat.val() & self.is_target.val().get_bit(i);
            if self.is_target.val().get_bit(i) {
                self.damage.next = self.triggers[i].armed.val();
            }
            if self.kind.val() == self.kinds[i].val() {
                self.strikes.next = self.triggers[i].strikes.val();
            }
        }
    }
}

/// A [`PausePort`] with the largest buffer, and the generator and sink of a [`Node`](super::Node), for the simulator.
///
/// Latency: a bus access takes 3 cycles. Reset loads the registers' defaults. Hold it for 10 cycles.
#[derive(LogicBlock)]
pub struct PauseNode {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    mac_tx: MacTx,
    /// The line is to damage the beat on `mac_tx`.
    damage: Signal<Out, Bit>,
    mac_rx: MacRx,
    s_axis: StreamIn,
    m_axis: StreamOut,
    bus: BusTarget,
    status: PauseStatus,
    /// The sink takes the beat that `m_axis` shows at the next edge.
    sink_beat: Signal<Out, Bit>,
    identity: Const<32, { IDENTITY_VALUE as u64 }>,
    version: Const<16, { VERSION_VALUE as u64 }>,
    capabilities: Const<32, { (IS_PAUSE | IS_WIDE) as u64 }>,
    schedule_depth: Const<16, { SCHEDULE_DEPTH as u64 }>,
    data_words: Const<10, { MAX_DATA_FIELD_BYTES as u64 / 4 }>,
    address_prefix: Const<48, ADDRESS_PREFIX>,
    priority: Const<3, PRIORITY>,
    vlan: Const<12, VLAN>,
    registers: PauseRegisters,
    instruments: InstrumentRegisters,
    port: PausePort,
    generator: Generator,
    drain: Drain,
    sink: Sink,
    injector: FrameInjector,
    answer: DFF<Bits<32>>,
    answered: DFF<Bit>,
}

impl Default for PauseNode {
    fn default() -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            mac_tx: MacTx::default(),
            damage: Signal::default(),
            mac_rx: MacRx::default(),
            s_axis: Width::Bits64.into(),
            m_axis: Width::Bits64.into(),
            bus: BusTarget::default(),
            status: PauseStatus::default(),
            sink_beat: Signal::default(),
            identity: Const,
            version: Const,
            capabilities: Const,
            schedule_depth: Const,
            data_words: Const,
            address_prefix: Const,
            priority: Const,
            vlan: Const,
            registers: PauseRegisters::default(),
            instruments: InstrumentRegisters::default(),
            port: PausePort::new(*BUFFER_BYTES.end()),
            generator: Generator::new(Width::Bits64),
            drain: Drain::on_ethernet(),
            sink: Sink::new(Width::Bits64),
            injector: FrameInjector::default(),
            answer: DFF::default(),
            answered: DFF::default(),
        }
    }
}

impl Logic for PauseNode {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, answer, answered);
        clock!(self, clock, registers, instruments, port, generator, drain, sink, injector);

        // Both tables hear every access. The upper half of the window is the counters' snapshot.
        self.registers.reset.next = self.reset.val();
        self.registers.bus.address.next = self.bus.address.val();
        self.registers.bus.read.next = self.bus.read.val();
        self.registers.bus.write.next = self.bus.write.val();
        self.registers.bus.write_data.next = self.bus.write_data.val();
        self.instruments.reset.next = self.reset.val();
        self.instruments.bus.address.next = self.bus.address.val();
        self.instruments.bus.read.next = self.bus.read.val();
        self.instruments.bus.write.next = self.bus.write.val();
        self.instruments.bus.write_data.next = self.bus.write_data.val();
        self.port.counters.address.next = self.bus.address.val().get_bits::<7>(0);
        self.answered.d.next = self.registers.bus.done.val();
        if self.registers.bus.done.val() {
            self.answer.d.next = self.registers.bus.read_data.val() | self.instruments.bus.read_data.val();
            if self.bus.address.val().get_bit(8) {
                self.answer.d.next = self.port.counters.data.val();
            }
        }
        self.bus.read_data.next = self.answer.q.val();
        self.bus.done.next = self.answered.q.val();

        // The port.
        self.port.reset.next = self.reset.val();
        self.port.setting.own_address.next =
            self.address_prefix.val() | bit_cast::<48, 24>(self.instruments.traffic_source.val());
        self.port.setting.peer_address.next =
            self.address_prefix.val() | bit_cast::<48, 24>(self.instruments.traffic_destination.val());
        self.port.setting.vlan.next = self.vlan.val();
        self.port.setting.priority.next = self.priority.val();
        PauseSettings::join(&mut self.registers, &mut self.port.setting);
        self.port.setting.tick_period.next = self.registers.tick_period.val();
        self.port.counters.snapshot.next = self.registers.snapshot.val();
        self.port.counters.clear.next = self.registers.clear.val();
        MacTx::link(&mut self.mac_tx, &mut self.port.mac_tx);
        MacRx::link(&mut self.mac_rx, &mut self.port.mac_rx);
        PauseStatus::link(&mut self.status, &mut self.port.status);

        // Frames out.
        self.generator.reset.next = self.reset.val();
        self.generator.class_2.next = false;
        self.generator.pattern.next = 0.into();
        self.generator.start.next = self.instruments.traffic_start.val();
        self.generator.stop.next = self.instruments.traffic_stop.val();
        self.generator.frames.next = self.instruments.traffic_frames.val();
        self.generator.min_words.next = self.instruments.traffic_min_words.val();
        self.generator.max_words.next = self.instruments.traffic_max_words.val();
        self.generator.peer_data_words.next = self.data_words.val();
        // The generator counts on a port to keep each frame waiting for four words, and this one takes it at once.
        self.generator.gap.next = self.instruments.traffic_gap.val();
        if !self.instruments.traffic_gap.val().get_bits::<22>(2).all() {
            self.generator.gap.next = self.instruments.traffic_gap.val() + 4;
        }
        self.generator.seed.next = self.instruments.traffic_seed.val();
        self.generator.source.next = self.instruments.traffic_source.val();
        self.generator.destination.next = self.instruments.traffic_destination.val();
        if self.instruments.tx_from_user.val().any() {
            StreamIn::link(&mut self.s_axis, &mut self.port.s_axis);
            self.generator.stream.tready.next = false;
        } else {
            StreamOut::join(&mut self.generator.stream, &mut self.port.s_axis);
            self.s_axis.tready.next = false;
        }

        // Frames in.
        StreamOut::link(&mut self.m_axis, &mut self.port.m_axis);
        self.m_axis.tvalid.next = false;
        self.port.m_axis.tready.next = self.drain.tready.val();
        self.drain.reset.next = self.reset.val();
        self.drain.tick.next = self.port.tick.val();
        self.drain.rate.next = self.instruments.drain_rate.val();
        self.drain.hold.next = self.instruments.drain_hold.val();
        self.drain.tvalid.next = self.port.m_axis.tvalid.val();
        self.drain.tlast.next = self.port.m_axis.tlast.val();
        self.drain.half.next = !self.port.m_axis.tkeep[1].val().any();
        self.sink.reset.next = self.reset.val();
        self.sink.clear.next = self.registers.clear.val();
        self.sink.beat.next = self.port.m_axis.tvalid.val() & self.drain.tready.val();
        self.sink_beat.next = self.sink.beat.val();
        self.sink.tdata[0].next = self.port.m_axis.tdata[0].val();
        self.sink.tdata[1].next = self.port.m_axis.tdata[1].val();
        self.sink.half.next = !self.port.m_axis.tkeep[1].val().any();
        self.sink.tlast.next = self.port.m_axis.tlast.val();
        self.sink.tuser.next = false;

        // Faults.
        self.injector.reset.next = self.reset.val();
        self.injector.clear.next = self.instruments.fault_clear.val();
        self.injector.kind.next = self.instruments.fault_kind.val();
        self.injector.commands.next = bit_cast::<4, 1>(self.instruments.fault_burst.val().into())
            .replace_bit(1, self.instruments.fault_schedule.val())
            .replace_bit(2, self.instruments.fault_rate.val())
            .replace_bit(3, self.instruments.fault_seed.val());
        self.injector.argument.next = self.instruments.argument.val();
        self.injector.beat.next = self.port.mac_tx.tvalid.val() & self.mac_tx.tready.val();
        self.injector.last.next = self.port.mac_tx.tlast.val();
        self.injector.is_tagged.next = self.port.mac_tx.tdata.val().get_bits::<8>(32) == 0x81;
        self.injector.is_xoff.next = self.port.status.holding_peer.val();
        self.damage.next = self.injector.damage.val();

        // Status.
        self.registers.identity.next = self.identity.val();
        self.registers.version.next = self.version.val();
        self.registers.capabilities.next = self.capabilities.val();
        self.registers.counters_busy.next = self.port.counters.busy.val().into();
        self.registers.buffered_bytes.next = self.port.status.buffered_bytes.val();
        self.registers.peak_buffered_bytes.next = self.port.status.peak_buffered_bytes.val();
        self.registers.paused.next = self.port.status.paused.val().into();
        self.registers.holding_peer.next = self.port.status.holding_peer.val().into();
        self.instruments.fault_schedule_depth.next = self.schedule_depth.val();
        self.instruments.traffic_busy.next = (self.generator.busy.val() | self.port.status.frame_waiting.val()).into();
        self.instruments.traffic_taken.next = self.generator.taken.val();
        self.instruments.sink_good_frames.next = self.sink.good_frames.val();
        self.instruments.sink_content_errors.next = self.sink.content_errors.val();
        self.instruments.sink_order_errors.next = self.sink.order_errors.val();
        self.instruments.sink_missing_frames.next = self.sink.missing_frames.val();
        self.instruments.fault_strikes.next = self.injector.strikes.val();
        self.instruments.fault_armed_rate.next = 0.into();
        self.instruments.fault_armed_burst.next = 0.into();
        self.instruments.fault_armed_listed.next = 0.into();
    }
}
