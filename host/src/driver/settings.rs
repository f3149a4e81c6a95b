//! A port's settings, from the rows of its register tables.

use bbcredit_hdl::registers::{Key, Register, TICKS_PER_SECOND, Under, Unit, node, pause};
use bbcredit_hdl::{instrument_keys, pause_keys, port_keys};
use serde::{Deserialize, Serialize};

use super::names::login_name;
use super::quantity::{Quantity, of};
use super::{DriverError, LoginMode, Port, PortId, PortInfo};
use crate::units::Speed;

/// Gives each row its type and the way that serde writes it, and then defines the struct.
macro_rules! port_settings {
    ({ $($done:tt)* } $docs:tt $name:ident: Role; $($rest:tt)*) => {
        port_settings!({ $($done)* $docs $name: LoginMode, "login_name"; } $($rest)*);
    };
    ({ $($done:tt)* } $docs:tt $name:ident: $unit:ident; $($rest:tt)*) => {
        port_settings!({ $($done)* $docs $name: of::$unit, "Option"; } $($rest)*);
    };
    ({ $([$($doc:literal)+] $name:ident: $type:ty, $written:tt;)+ }) => {
        /// Changes to a port. What is `None` stays as it is. [`keys`](Self::keys) has each one's range.
        ///
        /// Times are rounded up to ticks of 2.5 us, and reach 41.9 s.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct PortSettings {
            $(
                $(#[doc = $doc])+
                #[serde(with = $written, skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )+
            /// The receive buffers that a simulated port is built with. Any other port must have this many.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub buffers: Option<u32>,
        }

        impl PortSettings {
            /// These settings, with `fallback`'s where they have none.
            #[must_use]
            pub fn or(&self, fallback: &Self) -> Self {
                Self { $($name: self.$name.or(fallback.$name),)+ buffers: self.buffers.or(fallback.buffers) }
            }

            /// Those of them that differ from what is `held`.
            pub(crate) fn without(&self, held: &Self) -> Self {
                Self { $($name: self.$name.filter(|&it| Some(it) != held.$name),)+ buffers: self.buffers }
            }

            /// The keys of those that are not `None`.
            pub fn given(&self) -> impl Iterator<Item = &'static Key> + use<> {
                Self::keys().zip([$(self.$name.is_some(),)+]).filter(|it| it.1).map(|it| it.0)
            }

            fn encode(&self, key: &Key, period: u32) -> Option<Result<u64, DriverError>> {
                match key.name {
                    $(stringify!($name) => Some(self.$name?.encode(key, period)),)+
                    _ => None,
                }
            }

            fn decode(&mut self, key: &Key, held: u64, period: u32) {
                match key.name {
                    $(stringify!($name) => self.$name = Quantity::decode(held, key, period),)+
                    _ => {}
                }
            }
        }
    };
}

port_keys!(instrument_keys pause_keys port_settings {});

impl PortSettings {
    /// Every setting that a register holds, in the order of the fields.
    pub fn keys() -> impl Iterator<Item = &'static Key> {
        [node::PORT_KEYS, node::INSTRUMENT_KEYS, pause::PAUSE_KEYS].into_iter().flatten()
    }

    /// What `read` finds in the registers of these keys.
    pub fn read(keys: impl IntoIterator<Item = &'static Key>, read: impl Fn(Register) -> u32) -> Self {
        let mut settings = Self::default();
        for key in keys {
            let held = registers(key).fold(0, |held, register| held << 32 | u64::from(read(register)));
            settings.decode(key, held, read(node::TICK_PERIOD));
        }
        settings
    }

    /// The names of those that are given, with the flow control that each needs.
    pub(crate) fn needs(&self) -> impl Iterator<Item = (&'static str, Under)> + use<> {
        self.given().map(|key| (key.name, key.under)).chain(self.buffers.map(|_| ("buffers", Under::Credit)))
    }

    /// Checks them against a port with these buffers, at this speed.
    pub(crate) fn fit(&self, buffers: u32, speed: Speed) -> Result<(), DriverError> {
        let period = speed.word_rate_hz() * u64::from(node::TICK_PERIOD_SCALE) / u64::from(TICKS_PER_SECOND);
        let capabilities = if speed.is_ethernet() { node::IS_PAUSE } else { 0 };
        self.writes(PortInfo { id: PortId::A, capabilities, buffers, fault_schedule_depth: 0 }, period as u32).map(drop)
    }

    /// The writes that make these changes.
    fn writes(&self, port: PortInfo, period: u32) -> Result<Vec<(Register, u32)>, DriverError> {
        port.flow().check_settings(self)?;
        self.check_buffers(port)?;
        let encoded = Self::keys().filter_map(|key| Some(self.encode(key, period)?.map(|held| (key, held))));
        let mut changes = encoded.collect::<Result<Vec<_>, _>>()?;
        self.check_levels()?;
        // A smaller buffer follows its threshold, under whose old value it would take hold at once.
        changes.sort_by_key(|(key, _)| (key.register == node::ONLINE, key.unit, key.register == pause::BUFFER_BYTES));
        let halves = |(key, held): (&Key, u64)| {
            let first = if key.unit == Unit::Name { held >> 32 } else { held };
            registers(key).zip([first as u32, held as u32])
        };
        Ok(changes.into_iter().flat_map(halves).collect())
    }

    fn check_buffers(&self, PortInfo { id: port, buffers, .. }: PortInfo) -> Result<(), DriverError> {
        if let Some(stated) = self.buffers.filter(|&stated| stated != buffers) {
            return Err(DriverError::out_of_range("buffers", stated, format!("{buffers}, as it was built")));
        }
        match self.credits {
            Some(0) => Err(DriverError::out_of_range("credits", 0, format!("1 to {buffers}"))),
            Some(credits) if credits > buffers => Err(DriverError::TooManyCredits { port, credits, buffers }),
            _ => Ok(()),
        }
    }

    /// What the sizes must satisfy beyond their ranges.
    fn check_levels(&self) -> Result<(), DriverError> {
        if let Some(size) = self.data_field_size.filter(|size| size % 4 != 0) {
            return Err(DriverError::out_of_range("data_field_size", size, "a multiple of 4"));
        }
        if let Some((pause, buffer)) = self.pause_threshold.zip(self.buffer_bytes).filter(|it| it.0 > it.1) {
            return Err(DriverError::out_of_range("pause_threshold", pause, format!("at most buffer_bytes, {buffer}")));
        }
        if let Some((resume, pause)) = self.resume_threshold.zip(self.pause_threshold).filter(|it| it.0 >= it.1) {
            let allowed = format!("below pause_threshold, {pause}");
            return Err(DriverError::out_of_range("resume_threshold", resume, allowed));
        }
        Ok(())
    }
}

/// The registers that hold a setting, the high half first.
fn registers(key: &Key) -> impl Iterator<Item = Register> + use<> {
    let mut next = key.register;
    next.offset += 1;
    [key.register].into_iter().chain((key.unit == Unit::Name).then_some(next))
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
        let has_cycles = settings.given().any(|key| key.unit == Unit::Cycles);
        let tick_period = if has_cycles { self.read(node::TICK_PERIOD)? } else { 0 };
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
        let flow = self.info.flow();
        let keys = || PortSettings::keys().filter(|key| flow.has(key.under));
        let last = keys().flat_map(registers).map(|register| register.offset).max().unwrap_or_default();
        let block = self.read_block(node::ONLINE.offset, last)?;
        Ok(PortSettings::read(keys(), |register| block.get(register)))
    }
}
