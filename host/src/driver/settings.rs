use std::{fmt, str::FromStr};

use bbcredit_hdl::protocol::MAX_DATA_FIELD_BYTES;
use bbcredit_hdl::registers::{Register, TICKS_PER_SECOND, node, pause};
use serde::{Deserialize, Serialize};

use super::{Code, DriverError, FlowControl, LoginMode, Port, PortId, PortInfo};
use crate::units::{Percent, Speed, TimeSpan};

/// A 64-bit port or node name, written like `30:00:00:00:00:00:00:01`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct WorldWideName(pub u64);

impl FromStr for WorldWideName {
    type Err = DriverError;

    fn from_str(text: &str) -> Result<Self, DriverError> {
        let digits = text.trim().replace(':', "");
        let well_formed = digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let name = u64::from_str_radix(&digits, 16).ok().filter(|_| well_formed);
        name.map(Self).ok_or_else(|| DriverError::out_of_range("a name", text, "like 30:00:00:00:00:00:00:01"))
    }
}

impl fmt::Display for WorldWideName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0.to_be_bytes().map(|byte| format!("{byte:02x}")).join(":"))
    }
}

stored_as_text!(WorldWideName);

/// Reads a port's login role: `none`, `e`, `n`, `np` or `f`.
///
/// # Errors
/// If the text is none of those.
pub fn parse_login(text: &str) -> Result<LoginMode, DriverError> {
    let found = LoginMode::ALL.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|row| row.0).ok_or_else(|| DriverError::out_of_range("a port's mode", text, "none, e, n, np or f"))
}

mod login_name {
    use super::{Code, LoginMode, parse_login};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer>(mode: &Option<LoginMode>, to: S) -> Result<S::Ok, S::Error> {
        mode.map(Code::name).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<LoginMode>, D::Error> {
        parse_login(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
    }
}

macro_rules! port_settings {
    ($($(#[$attribute:meta])* $name:ident: $type:ty,)+) => {
        /// Changes to a port. What is `None` stays as it is.
        ///
        /// Times are rounded up to ticks of 2.5 us, and reach 41.9 s. Changing `mode`, `credits`,
        /// `tx_credits`, `bb_sc_n` or `data_field_size` starts the link again, as a new name does in a port that logs in.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct PortSettings {
            $($(#[$attribute])* #[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<$type>,)+
        }

        impl PortSettings {
            /// These settings, with `fallback`'s where they have none.
            #[must_use]
            pub fn or(&self, fallback: &Self) -> Self {
                Self { $($name: self.$name.or(fallback.$name),)+ }
            }

            /// The names of those that are not `None`.
            pub(super) fn given(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$name.map(|_| stringify!($name)),)+].into_iter().flatten()
            }
        }
    };
}

port_settings! {
    /// False takes the link offline.
    online: bool,
    /// The port's role at login.
    #[serde(with = "login_name")]
    mode: LoginMode,
    /// Receive credits to advertise.
    credits: u32,
    /// The receive buffers that a simulated port is built with. Any other port must have this many.
    buffers: u32,
    /// Transmit credits, when there is no login.
    tx_credits: u32,
    /// BB_SC_N to offer: 0 (off) to 15.
    bb_sc_n: u32,
    /// The largest data field to accept: 256 to 2112 bytes.
    data_field_size: u32,
    /// The port's name.
    port_name: WorldWideName,
    /// Its node's or switch's name.
    node_name: WorldWideName,
    /// Sends ARBff as the fill word.
    fill_arbff: bool,
    /// Starts to deliver a frame before its CRC is known.
    cut_through: bool,
    /// Resets the link after the credit-loss time-out.
    reset_on_credit_loss: bool,
    /// Resets the link on an overrun.
    reset_on_overrun: bool,
    /// Resets the link on a false checkpoint, or on a lane's surplus credit.
    reset_on_false_checkpoint: bool,
    /// Resets the link on request.
    reset_on_request: bool,
    /// R_T_TOV. Zero is never.
    r_t_tov: TimeSpan,
    /// How long OLS is sent before the peer is heard.
    ols_time: TimeSpan,
    /// How long a link reset waits for the receive buffer to empty. Zero is for ever.
    drain_timeout: TimeSpan,
    /// After how long an unfinished login starts the link again. Zero is never.
    login_timeout: TimeSpan,
    /// Time at zero credit that counts as credit loss. Zero picks 1.5 s on an E port and 1 s on others.
    credit_loss_timeout: TimeSpan,
    /// How long a frame may wait for credit before it is dropped. Zero is for ever.
    congestion_drop_timeout: TimeSpan,
    /// Time at zero credit after which every frame is dropped until credit returns. Zero is never.
    no_credit_drop_timeout: TimeSpan,
    /// Delay added to arriving R_RDYs and BB_SCrs, as more fibre would.
    return_delay: TimeSpan,
    /// The share of line rate at which the sink empties the receive buffer. 0% stops it.
    drain: Percent,
    /// How long the sink leaves each frame waiting before it reads it.
    drain_hold: TimeSpan,
    /// Under pause: the receive buffer, 2200 bytes to 16 MiB.
    buffer_bytes: u32,
    /// Under pause: the level at which XOFF is sent, in bytes.
    pause_threshold: u32,
    /// Under pause: the lower level at which XON is sent.
    resume_threshold: u32,
    /// Under pause: the time in each XOFF, in 512 bit times: 128 to 65535.
    pause_quanta: u32,
    /// Under pause: time of unbroken pause after which every frame is dropped until it ends. Zero is never.
    pause_timeout: TimeSpan,
}

const TICK_PICOS: u128 = TimeSpan::TXWAIT_TICK.picos();

pub(super) fn span_of_ticks(ticks: u64) -> TimeSpan {
    TimeSpan::from_picos(u128::from(ticks) * TICK_PICOS)
}

/// `span` in clock cycles, if `register` holds that many.
pub(super) fn cycles(name: &'static str, register: Register, span: TimeSpan, period: u32) -> Result<u32, DriverError> {
    let tick = TICK_PICOS * u128::from(node::TICK_PERIOD_SCALE);
    let cycles = (span.picos().saturating_mul(period.into()).saturating_add(tick / 2)) / tick;
    let longest =
        TimeSpan::from_micros((u128::from(register.max()) * tick / u128::from(period.max(1)) / 1_000_000) as u64);
    let fitting = u32::try_from(cycles).ok().filter(|&cycles| cycles <= register.max());
    fitting.ok_or_else(|| DriverError::out_of_range(name, span, format!("{longest} or less at this speed")))
}

pub(super) fn within(name: &'static str, value: Option<u32>, low: u32, high: u32) -> Result<Option<u32>, DriverError> {
    match value {
        Some(value) if !(low..=high).contains(&value) => {
            Err(DriverError::out_of_range(name, value, format!("{low} to {high}")))
        }
        _ => Ok(value),
    }
}

impl PortSettings {
    /// Checks them against a port with these buffers, at this speed.
    pub(crate) fn fit(&self, buffers: u32, speed: Speed) -> Result<(), DriverError> {
        let period = speed.word_rate_hz() * u64::from(node::TICK_PERIOD_SCALE) / u64::from(TICKS_PER_SECOND);
        let capabilities = if speed.is_ethernet() { node::IS_PAUSE } else { 0 };
        self.writes(PortInfo { id: PortId::A, capabilities, buffers, fault_schedule_depth: 0 }, period as u32).map(drop)
    }

    /// The writes that make these changes. Timers come first, so that a restart already uses them.
    fn writes(&self, port: PortInfo, tick_period: u32) -> Result<Vec<(Register, u32)>, DriverError> {
        port.flow().check_settings(self)?;
        let mut writes = Vec::new();
        let mut add = |register, value: Option<u32>| writes.extend(value.map(|value| (register, value)));

        for (register, span) in [
            (node::R_T_TOV, self.r_t_tov),
            (node::OLS_TIME, self.ols_time),
            (node::DRAIN_TIMEOUT, self.drain_timeout),
            (node::LOGIN_TIMEOUT, self.login_timeout),
            (node::CREDIT_LOSS_TIMEOUT, self.credit_loss_timeout),
            (node::CONGESTION_DROP_TIMEOUT, self.congestion_drop_timeout),
            (node::NO_CREDIT_DROP_TIMEOUT, self.no_credit_drop_timeout),
            (node::DRAIN_HOLD, self.drain_hold),
            (pause::PAUSE_TIMEOUT, self.pause_timeout),
        ] {
            let longest = span_of_ticks(register.max().into());
            if let Some(span) = span.filter(|&span| span > longest) {
                return Err(DriverError::out_of_range(register.name, span, format!("{longest} or less")));
            }
            add(register, span.map(|span| span.picos().div_ceil(TICK_PICOS) as u32));
        }
        if let Some(span) = self.return_delay {
            let delay = cycles("return_delay", node::RETURN_DELAY, span, tick_period)?;
            add(node::RETURN_DELAY, Some(if delay == 0 { 0 } else { delay.max(4) }));
        }
        let rate = |share: Percent| (u64::from(share.ppm()) * u64::from(node::FULL_DRAIN_RATE)).div_ceil(1_000_000);
        add(node::DRAIN_RATE, self.drain.map(|share| rate(share) as u32));
        for (register, on) in [
            (node::FILL_ARBFF, self.fill_arbff),
            (node::CUT_THROUGH, self.cut_through),
            (node::RESET_ON_CREDIT_LOSS, self.reset_on_credit_loss),
            (node::RESET_ON_OVERRUN, self.reset_on_overrun),
            (node::RESET_ON_FALSE_CHECKPOINT, self.reset_on_false_checkpoint),
            (node::RESET_ON_REQUEST, self.reset_on_request),
        ] {
            add(register, on.map(u32::from));
        }
        for (high, low, name) in [
            (node::PORT_NAME_HIGH, node::PORT_NAME_LOW, self.port_name),
            (node::NODE_NAME_HIGH, node::NODE_NAME_LOW, self.node_name),
        ] {
            add(high, name.map(|name| (name.0 >> 32) as u32));
            add(low, name.map(|name| name.0 as u32));
        }

        if let Some(buffers) = self.buffers.filter(|&buffers| buffers != port.buffers) {
            return Err(DriverError::out_of_range("buffers", buffers, format!("{}, as it was built", port.buffers)));
        }
        if let Some(credits) = self.credits.filter(|&credits| credits > port.buffers) {
            return Err(DriverError::TooManyCredits { port: port.id, credits, buffers: port.buffers });
        }
        if let Some(size) = self.data_field_size.filter(|size| size % 4 != 0) {
            return Err(DriverError::out_of_range("data_field_size", size, "a multiple of 4"));
        }
        add(node::LOGIN_MODE, self.mode.map(Code::code));
        add(node::RX_CREDITS, within("credits", self.credits, 1, port.buffers)?);
        add(node::TX_CREDITS, within("tx_credits", self.tx_credits, 1, node::TX_CREDITS.max())?);
        add(node::BB_SC_N, within("bb_sc_n", self.bb_sc_n, 0, node::BB_SC_N.max())?);
        add(node::DATA_FIELD_SIZE, within("data_field_size", self.data_field_size, 256, MAX_DATA_FIELD_BYTES as u32)?);
        self.pause_writes()?.into_iter().for_each(|(register, value)| add(register, value));
        add(node::ONLINE, self.online.map(u32::from));
        Ok(writes)
    }
}

impl Port<'_> {
    /// Tells the port its rate in words a second, from which it keeps time. At 64 bits that is twice its clock's.
    ///
    /// # Errors
    /// If the rate is outside 3.2 MHz to 13 GHz, or the bus fails.
    pub fn set_clock(&mut self, hertz: u64) -> Result<(), DriverError> {
        let scaled = hertz.saturating_mul(node::TICK_PERIOD_SCALE.into()) / self.info.width().words() as u64;
        let period = scaled.saturating_add(u64::from(TICKS_PER_SECOND / 2)) / u64::from(TICKS_PER_SECOND);
        if !(256..=node::TICK_PERIOD.max().into()).contains(&period) {
            return Err(DriverError::out_of_range("the word clock", format!("{hertz} Hz"), "3.2 MHz to 13 GHz"));
        }
        self.write(node::TICK_PERIOD, period as u32)
    }

    /// Checks that the port can take `settings`, and changes nothing.
    ///
    /// # Errors
    /// If a setting is out of range, or the bus fails.
    pub fn check(&mut self, settings: &PortSettings) -> Result<(), DriverError> {
        self.plan(settings).map(drop)
    }

    /// Makes every change in `settings`, or none if one is out of range.
    ///
    /// # Errors
    /// If a setting is out of range, or the bus fails.
    pub fn configure(&mut self, settings: &PortSettings) -> Result<(), DriverError> {
        self.plan(settings)?.into_iter().try_for_each(|(register, value)| self.write(register, value))
    }

    fn plan(&mut self, settings: &PortSettings) -> Result<Vec<(Register, u32)>, DriverError> {
        let tick_period = if settings.return_delay.is_some() { self.read(node::TICK_PERIOD)? } else { 0 };
        if settings.credits.is_some() && self.info.capabilities & node::HAS_POOL != 0 {
            self.info.buffers = self.read(node::BUFFERS)?;
        }
        settings.writes(self.info, tick_period)
    }

    /// Every setting as it is now.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn settings(&mut self) -> Result<PortSettings, DriverError> {
        let block = self.read_block(node::ONLINE.offset, node::DRAIN_HOLD.offset)?;
        let (number, flag) = (|register| Some(block.get(register)), |register| Some(block.flag(register)));
        let span = |register| Some(span_of_ticks(block.get(register).into()));
        let name = |high, low| Some(WorldWideName(u64::from(block.get(high)) << 32 | u64::from(block.get(low))));
        let delay = u128::from(block.get(node::RETURN_DELAY)) * TICK_PICOS * u128::from(node::TICK_PERIOD_SCALE);
        let drain = u64::from(block.get(node::DRAIN_RATE)) * 1_000_000 / u64::from(node::FULL_DRAIN_RATE);
        let (drain, drain_hold) =
            (Some(Percent::from_ppm(drain as u32).unwrap_or(Percent::FULL)), span(node::DRAIN_HOLD));
        if self.info.flow() == FlowControl::Pause {
            return Ok(PortSettings { drain, drain_hold, ..self.pause_settings()? });
        }
        Ok(PortSettings {
            online: flag(node::ONLINE),
            mode: Some(block.code(node::LOGIN_MODE)?),
            credits: number(node::RX_CREDITS),
            tx_credits: number(node::TX_CREDITS),
            bb_sc_n: number(node::BB_SC_N),
            data_field_size: number(node::DATA_FIELD_SIZE),
            port_name: name(node::PORT_NAME_HIGH, node::PORT_NAME_LOW),
            node_name: name(node::NODE_NAME_HIGH, node::NODE_NAME_LOW),
            fill_arbff: flag(node::FILL_ARBFF),
            cut_through: flag(node::CUT_THROUGH),
            reset_on_credit_loss: flag(node::RESET_ON_CREDIT_LOSS),
            reset_on_overrun: flag(node::RESET_ON_OVERRUN),
            reset_on_false_checkpoint: flag(node::RESET_ON_FALSE_CHECKPOINT),
            reset_on_request: flag(node::RESET_ON_REQUEST),
            r_t_tov: span(node::R_T_TOV),
            ols_time: span(node::OLS_TIME),
            drain_timeout: span(node::DRAIN_TIMEOUT),
            login_timeout: span(node::LOGIN_TIMEOUT),
            credit_loss_timeout: span(node::CREDIT_LOSS_TIMEOUT),
            congestion_drop_timeout: span(node::CONGESTION_DROP_TIMEOUT),
            no_credit_drop_timeout: span(node::NO_CREDIT_DROP_TIMEOUT),
            return_delay: delay.checked_div(block.get(node::TICK_PERIOD).into()).map(TimeSpan::from_picos),
            drain,
            drain_hold,
            ..PortSettings::default()
        })
    }
}
