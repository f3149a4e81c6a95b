use std::error::Error;

use crate::units::TimeSpan;

/// Why a register access failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BusError {
    /// The device is there, but nothing answered at this address.
    #[error("register {address:#06x} did not answer")]
    NoAnswer {
        /// The first address of the access.
        address: u16,
    },
    /// The way to the device failed. The cause can be downcast to the transport's own error.
    #[error(transparent)]
    Transport(Box<dyn Error + Send + Sync>),
}

impl BusError {
    /// Wraps a transport's own error.
    pub fn transport(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Transport(error.into())
    }
}

/// Access to a device's 32-bit registers, and to its time.
pub trait Bus {
    /// Fills `values` from consecutive registers, starting at `address`.
    ///
    /// # Errors
    /// If the device does not answer.
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError>;

    /// Writes one register.
    ///
    /// # Errors
    /// If the device does not answer.
    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError>;

    /// Returns once at least `span` of link time has passed.
    ///
    /// # Errors
    /// If the device has gone.
    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError>;
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<B: Bus + ?Sized> Bus for $pointer {
            fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
                (**self).read(address, values)
            }

            fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
                (**self).write(address, value)
            }

            fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
                (**self).wait(span)
            }
        }
    )*};
}
forward!(&mut B, Box<B>);
