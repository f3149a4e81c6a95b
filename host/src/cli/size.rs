//! `bbcredit size`

use super::measure::MeasureArgs;
use super::{Advise, Failure, Outcome, Output, Status};
use bbcredit::driver::FlowControl;
use bbcredit::sizing::{self, Answer, BrocadeMode, Link, Rules, SizingError};
use bbcredit::units::{BitRate, Distance, MeanFrameSize, Percent, Speed, TimeSpan, UnitError, Width, parse_width};
use bbcredit_hdl::{Demands, Layer, Rate};
use serde_json::json;
use std::num::{NonZeroU16, NonZeroU32};

const EXAMPLES: &str = "\
Examples:
  bbcredit size --speed 16G --distance 50km --frame-bytes 1323
  bbcredit size --speed 8G --credits 500
  bbcredit size --speed 2G --distance 100km --measure
  bbcredit size --rate 16Gbps --return-time 100us --frame-bytes 2000 --credits 64
  bbcredit size --fcoe --rate 10Gbps --distance 3km
  bbcredit size --flow pause --distance 3km --measure";

/// Work out the credits a link needs, or the reach of a credit count
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Link speed: 1, 2, 4, 8, 10, 16, 32 or 64G; under pause, any rate of Ethernet
    #[arg(long, value_parser = named_speed)]
    speed: Option<NamedSpeed>,
    /// Bits that this port takes in a cycle of its clock: 32 or 64 [default: 64 from 16G on, and 32 below]
    #[arg(long, value_name = "BITS", value_parser = parse_width, conflicts_with = "device")]
    width: Option<Width>,
    /// Plain bit rate for the ideal window, such as 16Gbps
    #[arg(long)]
    rate: Option<BitRate>,
    /// One-way fibre length, such as 50km
    #[arg(long, allow_hyphen_values = true)]
    distance: Option<Distance>,
    /// Whole time a credit takes to come back, such as 100us
    #[arg(long, value_name = "TIME", conflicts_with = "processing_time")]
    return_time: Option<TimeSpan>,
    /// Time the two ends add to the round trip, for Kembel's rule, the window and this port; with --fcoe, the peer's response
    #[arg(long, value_name = "TIME")]
    processing_time: Option<TimeSpan>,
    /// Mean frame size, SOF through EOF: 36 to 2150 [default: full frames]
    #[arg(long, value_name = "BYTES")]
    frame_bytes: Option<MeanFrameSize>,
    /// Extra on top of each rule, such as 20%
    #[arg(long, default_value = "0%")]
    margin: Percent,
    /// Also give the reach and the throughput of this many credits
    #[arg(long, value_name = "N")]
    credits: Option<NonZeroU32>,

    /// Long-distance mode
    #[arg(long, value_name = "MODE", default_value = "ls", ignore_case = true)]
    #[arg(requires = "speed", help_heading = "Brocade")]
    brocade_mode: BrocadeMode,
    /// Distance set on the port, where it differs from the fibre's
    #[arg(long, value_name = "DISTANCE", requires_all = ["speed", "distance"], help_heading = "Brocade")]
    configured_distance: Option<Distance>,
    /// Add the 14 buffers that QoS reserves
    #[arg(long, requires = "speed", help_heading = "Brocade")]
    brocade_qos: bool,
    /// Buffers the port can have; exits 1 if the switch would refuse an LS setting
    #[arg(long, value_name = "N", requires_all = ["speed", "distance"], help_heading = "Brocade")]
    brocade_pool: Option<u64>,

    /// With pause, give the headroom in bytes instead of credits, at 10G unless --speed or --rate says [default: credit]
    #[arg(long, value_name = "KIND", ignore_case = true, help_heading = "FCoE")]
    flow: Option<FlowControl>,
    /// The same as --flow pause
    #[arg(long, help_heading = "FCoE")]
    fcoe: bool,
    /// The port's buffer, to place the pause threshold; exits 1 if it is too small
    #[arg(long, value_name = "BYTES", visible_alias = "fcoe-buffer", help_heading = "FCoE")]
    buffer_bytes: Option<u64>,
    /// Size of the cells in which a switch's buffer holds frames, such as 208 [default: it counts bytes]
    #[arg(long, value_name = "BYTES", help_heading = "FCoE", conflicts_with = "measure")]
    cell_bytes: Option<NonZeroU16>,
    /// Largest Ethernet frame of any priority, such as 9216 [default: a full FCoE frame]
    #[arg(long, value_name = "BYTES", visible_alias = "mtu", help_heading = "FCoE", conflicts_with = "measure")]
    largest_frame_bytes: Option<u16>,

    #[command(flatten)]
    measuring: MeasureArgs,
}

/// The gigabits a second of each Ethernet that has priority flow control.
const ETHERNET_GBPS: [&str; 12] = ["1", "2.5", "5", "10", "20", "25", "40", "50", "100", "200", "400", "800"];

/// What a name such as 10G means in Fibre Channel, and in Ethernet.
#[derive(Clone, Copy)]
struct NamedSpeed {
    fibre_channel: Option<Speed>,
    ethernet: Option<BitRate>,
}

fn named_speed(text: &str) -> Result<NamedSpeed, UnitError> {
    let rates = ETHERNET_GBPS.iter().filter_map(|gbps| format!("{gbps}G").parse::<BitRate>().ok());
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let is_gigabits = unit.is_empty() || unit.starts_with(['g', 'G']);
    let named = format!("{number}G").parse::<BitRate>().ok().filter(|_| is_gigabits);
    let ethernet = rates.into_iter().find(|&rate| Some(rate) == named);
    let fibre_channel = if ethernet.is_some() { text.parse().ok() } else { Some(text.parse()?) };
    Ok(NamedSpeed { fibre_channel, ethernet })
}

impl Args {
    fn link(&self) -> Link {
        let mut link = Link::default();
        link.speed = self.speed.and_then(|it| it.fibre_channel);
        link.width = self.width;
        link.rate = self.rate;
        link.distance = self.distance;
        link.return_time = self.return_time;
        link.processing = self.processing_time.unwrap_or_default();
        link.frame = self.frame_bytes;
        link.margin = self.margin;
        link.credits = self.credits;
        link.cut_through = self.measuring.cut_through;
        link.brocade_mode = self.brocade_mode;
        link.configured_distance = self.configured_distance;
        link.brocade_qos = self.brocade_qos;
        link.brocade_pool = self.brocade_pool;
        link.cell_bytes = self.cell_bytes;
        link.largest_frame_bytes = self.largest_frame_bytes;
        link
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut link = args.link();
    let flow = if args.fcoe { FlowControl::Pause } else { args.flow.unwrap_or_default() };
    let (spec, mut demands) = (flow.spec(), Demands::default());
    let ethernet =
        args.speed.and_then(|it| it.ethernet).map(|rate| Rate::Ethernet((rate.bits_per_second() / 1_000_000_000) as _));
    let fibre_channel = link.speed.map(Rate::from);
    demands.speed = if spec.pause { ethernet.or(fibre_channel) } else { fibre_channel.or(ethernet) };
    spec.at(link.width.unwrap_or(spec.width)).check(Layer::Port, demands)?;
    if flow == FlowControl::Pause {
        return fcoe(link, &args, out);
    } else if link.cell_bytes.is_some() || link.largest_frame_bytes.is_some() {
        return Err(Failure::new("cells and the largest frame matter only under pause").help("add --flow pause"));
    } else if link.rate.is_some() && args.measuring.measure {
        return Err(Failure::new("--rate cannot be used with --measure").help("give --speed"));
    }
    let mut board = args.measuring.open()?;
    link.speed = link.speed.or_else(|| board.as_mut()?.bus().info().speed);
    let rules = sizing::size(&link).map_err(advise)?;
    let accepted = rules.brocade.as_ref().is_none_or(|answer| !answer.refused);
    let measured = args.measuring.run(board, &link)?;
    let mut body = json!({
        "speed": link.speed,
        "width": link.speed.map(|speed| link.width.unwrap_or(speed.width()).bits()),
        "rate": link.rate,
        "distance": link.distance,
        "return_time": link.return_time,
        "processing_time": link.processing,
        "frame_bytes": link.frame,
        "margin": link.margin,
        "given_credits": link.credits,
        "rules": rules,
    });
    let mut text = format!("{}\n\n{}", title(&link), table(&rules));
    if let Some(measured) = &measured {
        body["measured"] = json!(measured);
        text = format!("{}\n\n{measured}", text.trim_end());
    }
    out.result(&body, text)?;
    Ok(Status::of_check(accepted && measured.is_none_or(|measured| measured.search.credits.is_some())))
}

fn advise(error: SizingError) -> Failure {
    let help = match error {
        SizingError::NoRate => "give --speed 16G, or --rate 16Gbps for the ideal window alone",
        SizingError::NoQuestion => "give --distance 50km, --return-time 100us or --credits 500",
        _ => "check the unit",
    };
    Failure::from(error).help(help)
}

fn title(link: &Link) -> String {
    let processing = Some(link.processing).filter(|&time| time != TimeSpan::ZERO);
    let parts = [
        link.speed.map(|speed| speed.to_string()),
        link.rate.map(|rate| rate.to_string()),
        link.distance.map(|fibre| format!("{fibre} (round trip {})", fibre.round_trip())),
        link.return_time.map(|time| format!("return time {time}")),
        processing.map(|time| format!("processing {time}")),
        Some(link.frame.map_or("full frames".into(), |mean| format!("{mean}-byte frames"))),
        (link.margin != Percent::ZERO).then(|| format!("margin {}", link.margin)),
        link.credits.map(|credits| format!("given {credits} credits")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

type Cell = fn(&Answer) -> Option<String>;

const COLUMNS: [(&str, Cell); 4] = [
    ("Credits", |a| a.credits.map(|credits| credits.to_string())),
    ("Reach", |a| a.reach_km.map(|km| format!("{km}km"))),
    ("Of full rate", |a| a.fraction.map(|share| format!("{:.1}%", share * 100.0))),
    ("MB/s", |a| a.bytes_per_second.map(|rate| format!("{:.1}", rate / 1e6))),
];

fn table(rules: &Rules) -> String {
    let answers = [
        ("Cisco", rules.cisco.as_ref()),
        ("Brocade", rules.brocade.as_ref()),
        ("Kembel", rules.kembel.as_ref()),
        ("Ideal window", Some(&rules.window)),
        ("This port", rules.port.as_ref()),
    ];
    let answers: Vec<_> = answers.into_iter().filter_map(|(name, answer)| Some((name, answer?))).collect();
    let columns: Vec<_> =
        (COLUMNS.iter()).filter(|(_, cell)| answers.iter().any(|(_, answer)| cell(answer).is_some())).collect();
    let row = |name: &str, cell: &dyn Fn(&(&str, Cell)) -> String, assumes: &str| {
        [vec![name.into()], columns.iter().map(|column| cell(column)).collect(), vec![assumes.into()]].concat()
    };
    let heading = row("Rule", &|(heading, _)| heading.to_string(), "Assumes");
    let rows = answers.iter().map(|(name, it)| row(name, &|(_, cell)| cell(it).unwrap_or("-".into()), &it.assumes));
    let mut text =
        bbcredit::text::table(&format!("<{}<", ">".repeat(columns.len())), [heading].into_iter().chain(rows));
    for (name, answer) in &answers {
        for warning in &answer.warnings {
            text += &format!("\nwarning: {name}: {warning}");
        }
    }
    text
}

fn fcoe(mut link: Link, args: &Args, out: &Output) -> Outcome {
    if link.frame.is_some() {
        return Err(Failure::new("--frame-bytes means nothing under pause").help("the headroom allows for full frames"));
    }
    if args.speed.is_some() && link.rate.is_some() {
        return Err(Failure::new("--speed and --rate say the same under pause").help("give only one"));
    }
    let rate = args.speed.and_then(|it| it.ethernet).or(link.rate).unwrap_or(Speed::E10.into());
    link.rate = Some(rate);
    link.speed = [Speed::E10, Speed::E25, Speed::E40].into_iter().find(|&speed| BitRate::from(speed) == rate);
    let room = sizing::pause_headroom(&link).help("give --distance 3km or --return-time 30us")?;
    let counting = match link.cell_bytes.zip(room.worst_frame_bytes) {
        Some((cell, frame)) => format!("cells of {cell} bytes, filled by the {frame}-byte frames that waste the most"),
        None => "a buffer that counts bytes and not cells (see --cell-bytes)".into(),
    };
    let assumes = format!("{rate}, no frame over {} bytes, and {counting}", room.largest_frame_bytes);
    let mut text = format!(
        "Pause headroom: {} bytes ({} in flight, {} for the ends to act, two full frames and the pause, margin {})\nIt assumes {assumes}.\n",
        room.headroom_bytes, room.in_flight_bytes, room.delay_bytes, link.margin
    );
    let mut body = json!({ "fcoe": room });
    body["fcoe"]["assumes"] = json!(assumes);
    let mut fits = true;
    if let Some(buffer) = args.buffer_bytes {
        let threshold = room.max_pause_threshold(buffer);
        fits = threshold.is_some();
        body["fcoe"]["max_pause_threshold_bytes"] = json!(threshold);
        text += &match threshold {
            Some(bytes) => format!("With a buffer of {buffer} bytes, pause at {bytes} or below."),
            None => format!("A buffer of {buffer} bytes is too small: frames would be dropped."),
        };
    }
    if let Some(distance) = link.distance.filter(|_| args.measuring.measure) {
        let speed = link.speed.ok_or_else(|| Failure::new("--measure simulates only 10, 25 or 40G"))?;
        let (figures, words) = args.measuring.headroom(speed, distance)?;
        (body["measured"], text) = (figures, format!("{}\n\n{words}", text.trim_end()));
    }
    out.result(&body, text)?;
    Ok(Status::of_check(fits))
}
