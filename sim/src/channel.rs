/// One lane of one port. A port without lanes has only lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    /// The port's number.
    pub port: usize,
    /// The lane's.
    pub lane: usize,
}
