//! What is known about one port.

use crate::units::{Distance, FrameSize, MeanFrameSize, Speed, TimeSpan};
use serde::{Deserialize, Serialize};

macro_rules! figures {
    (
        counters { $($(#[$counter_doc:meta])* $counter:ident,)* }
        others { $($(#[$other_doc:meta])* $other:ident: $type:ty,)* }
    ) => {
        /// One port's figures. Each is optional, since a missing value is not zero.
        ///
        /// The field names are the per-port JSON keys, and other keys are ignored on reading.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct PortFigures {
            $($(#[$counter_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $counter: Option<u64>,)*
            $($(#[$other_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $other: Option<$type>,)*
            /// How far the figures can be trusted.
            #[serde(skip)]
            pub(super) caveats: Caveats,
        }

        /// The figures that only rise, until they wrap or are cleared.
        pub(super) const COUNTERS: &[Field] = &[$(field!($counter),)*];

        impl PortFigures {
            /// Takes from `other` every figure that is missing here.
            pub fn fill_from(&mut self, other: &Self) {
                $(self.$counter = self.$counter.or(other.$counter);)*
                $(self.$other = self.$other.or(other.$other);)*
            }
        }
    };
}

/// What reading the figures showed about them.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Caveats {
    /// The counters are a rise between two moments, so plugging the link in is not among them.
    pub is_rise: bool,
    /// The switch counts words in 32 bits.
    pub narrow: bool,
    /// Reasons why the port cannot be called healthy.
    pub doubts: Vec<String>,
}

/// Leads to one whole-number figure.
pub(super) type Field = fn(&mut PortFigures) -> &mut Option<u64>;

macro_rules! field {
    ($name:ident) => {
        (|figures| &mut figures.$name) as $crate::diagnose::figures::Field
    };
}
pub(super) use field;

figures! {
    counters {
        /// Frames received.
        frames_in,
        /// Frames sent.
        frames_out,
        /// Bytes received.
        bytes_in,
        /// Bytes sent.
        bytes_out,
        /// Times a frame took the last transmit credit.
        tx_transitions_to_zero,
        /// Times a frame took the last receive credit.
        rx_transitions_to_zero,
        /// Time without transmit credit, in units of 2.5 us. Where only lanes are counted, their sum.
        txwait_ticks,
        /// The same for the lane that waited longest, where only lanes are counted. Their waits may overlap.
        lane_txwait_ticks,
        /// BB_SCs checkpoints that found frames lost.
        bb_scs_actions,
        /// R_RDYs sent for those frames.
        bb_scs_credits_resent,
        /// BB_SCr checkpoints that found R_RDYs lost.
        bb_scr_actions,
        /// Credits put back for those R_RDYs.
        bb_scr_credits_restored,
        /// Surplus R_RDYs and false checkpoints.
        credit_excess,
        /// Frames that found no buffer.
        overruns,
        /// Frames with a bad CRC.
        crc_errors,
        /// Frames with a bad EOF.
        bad_eof,
        /// Invalid words; on Brocade, those outside frames.
        invalid_words,
        /// Invalid words inside frames, where they are counted apart.
        encoding_errors,
        /// Bad 64b/66b blocks.
        pcs_errors,
        /// Blocks that forward error correction could not repair.
        fec_uncorrected,
        /// Frames that were too long.
        too_long,
        /// Frames that were too short.
        too_short,
        /// Frames that ended without an EOF.
        unterminated,
        /// Frames received with any error.
        errors_in,
        /// Frames that our sink found with the wrong content.
        sink_content_errors,
        /// Frames that our sink got again, or after a later one.
        sink_order_errors,
        /// Errors of delimiters, addresses and link protocol, and frames sent in error.
        #[serde(alias = "protocol_errors")]
        other_errors,
        /// Times the switch itself found that credits were missing.
        lost_credits,
        /// Notices from the fabric that this adapter sits on its credits.
        stall_notices,
        /// Its other notices and signals that the link to this adapter is congested.
        congestion_notices,
        /// Its notices that this adapter's frames timed out on their way.
        delivery_notices,
        /// Its notices that this adapter's link has errors.
        link_notices,
        /// Times the link failed.
        link_failures,
        /// Times word sync was lost.
        sync_losses,
        /// Times the signal was lost.
        signal_losses,
        /// Received frames that were dropped, for any reason.
        discards_in,
        /// Frames to send that were dropped, for any reason.
        discards_out,
        /// Frames dropped, where the switch gives no direction.
        discards,
        /// Time-outs at zero credit.
        credit_loss,
        /// Link resets.
        link_resets,
        /// Frames dropped for age while waiting to be sent.
        timeout_discards,
        /// Frames received here and dropped for age, waiting for another port.
        rx_timeout_discards,
        /// OLS sequences seen.
        ols_in,
        /// OLS sequences sent.
        ols_out,
        /// LRR sequences seen.
        lrr_in,
        /// LRR sequences sent.
        lrr_out,
        /// NOS sequences seen.
        nos_in,
        /// NOS sequences sent.
        nos_out,
    }
    others {
        /// The peer's credits less the frames not yet answered.
        tx_credit_remaining: u64,
        /// Our credits less the frames whose R_RDY has not left.
        rx_credit_remaining: u64,
        /// The credits that the peer advertises.
        tx_credits: u64,
        /// The credits that this port advertises.
        rx_credits: u64,
        /// The credits that would fill the link, as our simulator measured them.
        credits_needed: u64,
        /// The BB_SC_N in force.
        bb_sc_n: u64,
        /// The bytes buffered at which it pauses its peer. Only a port without credit has one.
        pause_threshold: u64,
        /// The time that the counters cover.
        seconds_since_clear: f64,
        /// The share of the last minute spent without transmit credit, 0 to 1.
        recent_txwait_share: f64,
        /// The same share of the last hour.
        hour_txwait_share: f64,
        /// The same share of the last 72 hours.
        three_day_txwait_share: f64,
        /// Frames received per second, as the switch averages them.
        recent_frames_in_per_second: u64,
        /// Frames sent per second, as the switch averages them.
        recent_frames_out_per_second: u64,
        /// The link speed.
        speed: Speed,
        /// The one-way fibre length.
        distance: Distance,
        /// The delay that our port puts on returning credit, in place of more fibre.
        return_delay: TimeSpan,
        /// Whether the link is up.
        link_up: bool,
        /// What sort of port this is. Absent for our own.
        kind: PortKind,
        /// Whether `timeout_discards` may count received frames too, as on old Brocade releases.
        timeouts_lack_direction: bool,
    }
}

/// The sorts of port that others make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PortKind {
    /// A Fibre Channel port of a Cisco switch.
    Cisco,
    /// A port of a Brocade switch.
    Brocade,
    /// Several links, whose counters it repeats.
    PortChannel,
    /// A tunnel over IP, which has no credits.
    Fcip,
    /// An adapter in a host.
    Host,
}

/// The fewest and the most bytes in this many frames.
fn possible_bytes(frames: u64) -> (u64, u64) {
    [FrameSize::MIN, FrameSize::MAX].map(|size| frames.saturating_mul(size.bytes().into())).into()
}

impl PortFigures {
    /// The mean received frame, unless the counters cannot be right.
    pub fn mean_frame_in(&self) -> Option<MeanFrameSize> {
        self.mean_frame(self.bytes_in, self.frames_in)
    }

    /// The mean sent frame, unless the counters cannot be right.
    pub fn mean_frame_out(&self) -> Option<MeanFrameSize> {
        self.mean_frame(self.bytes_out, self.frames_out)
    }

    fn mean_frame(&self, bytes: Option<u64>, frames: Option<u64>) -> Option<MeanFrameSize> {
        let (least, most) = possible_bytes(frames?);
        // After a wrap one way, a likely mean the other way is luck.
        let is_sure = !self.has_wrapped() && !self.could_hide_a_wrap(bytes, frames);
        MeanFrameSize::from_totals(bytes?.clamp(least, most), frames?).filter(|_| is_sure)
    }

    /// Whether these frames could as well have held 2^32 words more.
    pub(super) fn could_hide_a_wrap(&self, bytes: Option<u64>, frames: Option<u64>) -> bool {
        let fits = |(bytes, frames): (u64, u64)| bytes.saturating_add(4 << 32) <= possible_bytes(frames).1;
        self.caveats.narrow && bytes.zip(frames).is_some_and(fits)
    }

    /// Whether a mean frame is one that no frames can have, which shows that a counter wrapped.
    pub fn has_wrapped(&self) -> bool {
        // A frame on its way is in one counter and not yet wholly in the other, and large counts may be rounded.
        let is_impossible = |(bytes, frames): (u64, u64)| {
            let (least, most) = (possible_bytes(frames - 1).0, possible_bytes(frames.saturating_add(1)).1);
            bytes.saturating_add(frames / 2) < least || bytes.saturating_sub(frames / 2) > most
        };
        let totals = [self.bytes_in.zip(self.frames_in), self.bytes_out.zip(self.frames_out)];
        totals.into_iter().flatten().filter(|&(_, frames)| frames > 0).any(is_impossible)
    }

    /// The time spent without transmit credit: at least this much, if only lanes are counted.
    pub fn txwait_seconds(&self) -> Option<f64> {
        Some(self.lane_txwait_ticks.or(self.txwait_ticks)? as f64 * TimeSpan::TXWAIT_TICK.seconds())
    }

    /// That time as a share, 0 to 1, of the time that the counters cover.
    pub fn txwait_share(&self) -> Option<f64> {
        Some((self.txwait_seconds()? / self.age()?).min(1.0))
    }

    /// The switch's own figures for that share, over the windows that it names.
    pub(super) fn txwait_windows(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let shares = [self.recent_txwait_share, self.hour_txwait_share, self.three_day_txwait_share];
        ["minute", "hour", "72 hours"].into_iter().zip(shares).filter_map(|(name, share)| Some((name, share?)))
    }

    /// The same port on the longer fibre that its return delay stands in for.
    pub(super) fn undelayed(&self) -> Self {
        let metres = self.return_delay.unwrap_or_default().picos() / Distance::from_metres(1).round_trip().picos();
        let longer =
            |fibre: Distance| Distance::from_metres(fibre.millimetres() / 1000 + metres.min(20_000_000) as u64);
        let distance = if metres == 0 { self.distance } else { self.distance.map(longer) };
        Self { distance, return_delay: None, ..self.clone() }
    }

    pub(super) fn is_on_a_switch(&self) -> bool {
        self.kind.is_some_and(|kind| kind != PortKind::Host)
    }

    pub(super) fn age(&self) -> Option<f64> {
        self.seconds_since_clear.filter(|age| age.is_normal() && *age > 0.0)
    }

    pub(super) fn counters(&self) -> Vec<Option<u64>> {
        let mut copy = self.clone();
        COUNTERS.iter().map(|field| *field(&mut copy)).collect()
    }
}

/// Figures, and the means and rates that follow from them.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs, reason = "named after the JSON keys")]
pub struct Derived {
    #[serde(flatten)]
    pub figures: PortFigures,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_frame_bytes_in: Option<MeanFrameSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_frame_bytes_out: Option<MeanFrameSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txwait_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txwait_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames_in_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames_out_per_second: Option<f64>,
}

impl From<PortFigures> for Derived {
    fn from(figures: PortFigures) -> Self {
        let rate = |frames: Option<u64>| Some(frames? as f64 / figures.age().filter(|_| !figures.has_wrapped())?);
        Self {
            mean_frame_bytes_in: figures.mean_frame_in(),
            mean_frame_bytes_out: figures.mean_frame_out(),
            txwait_seconds: figures.txwait_seconds(),
            txwait_share: figures.txwait_share(),
            frames_in_per_second: rate(figures.frames_in),
            frames_out_per_second: rate(figures.frames_out),
            figures,
        }
    }
}
