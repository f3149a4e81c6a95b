//! What `set` prints: every setting or those that changed, and the terms in force.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use bbcredit::driver::{Code, LinkStatus, PortId, TrafficPattern};
use bbcredit::lab::Fibre;
use bbcredit::transport::Board;
use bbcredit_hdl::registers::{lab, node};
use serde_json::{Map, Value, json};

use super::Failure;

pub(super) struct BoardState {
    device: String,
    fibre: Option<Fibre>,
    /// The settings of each board, by its first port.
    boards: BTreeMap<PortId, Value>,
    ports: BTreeMap<PortId, PortState>,
}

struct PortState {
    status: LinkStatus,
    settings: Value,
    traffic: Value,
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Bool(on) => if *on { "on" } else { "off" }.into(),
        Value::Null => "no limit".into(),
        other => other.to_string().trim_matches('"').into(),
    }
}

/// Each key as its flag, with its value. With a `before`, only those that differ from it.
fn lines(keys: &Value, before: Option<&Value>, indent: &str) -> String {
    let line = |(key, value): (&String, &Value)| {
        let was = match before.map(|before| &before[key]) {
            Some(was) if was == value => return None,
            was => was.map_or(String::new(), |was| format!(" (was {})", in_words(was))),
        };
        // Only a port that does not log in goes by this setting.
        let is_unused = key == "tx_credits" && keys["mode"] != "none";
        let remark = if is_unused { ", used only with --mode none" } else { "" };
        Some(format!("{:<30} {}{was}{remark}\n", format!("{indent}{}", key.replace('_', "-")), in_words(value)))
    };
    keys.as_object().into_iter().flatten().filter_map(line).collect()
}

impl PortState {
    fn read(board: &mut Board, id: PortId) -> Result<Self, Failure> {
        let mut port = board.port(id)?;
        let shape = port.traffic_shape()?;
        let traffic = json!({
            "frames": NonZeroU32::new(port.read(node::TRAFFIC_FRAMES)?),
            "frame_bytes": shape.largest.wire_bytes(),
            "min_frame_bytes": shape.smallest.wire_bytes(),
            "gap": shape.gap,
            "pattern": TrafficPattern::from_code(port.read(node::TRAFFIC_PATTERN)?).map(Code::name),
            "destination": format!("{:#08x}", shape.destination),
            "source": format!("{:#08x}", shape.source),
        });
        Ok(Self { status: port.status()?, settings: json!(port.settings()?), traffic })
    }

    fn heading(&self, id: PortId) -> String {
        let LinkStatus { link_up, traffic_busy, tx_credits, rx_credits, bb_sc_n, .. } = self.status;
        let (state, sending) =
            (if link_up { "up" } else { "down" }, if traffic_busy { "sending" } else { "not sending" });
        let terms = format!(". In force: Tx credits {tx_credits}, Rx credits {rx_credits}, BB_SC_N {bb_sc_n}");
        format!("Port {id} is {state}, {sending}{}\n", if link_up { &terms } else { "" })
    }
}

impl BoardState {
    pub fn read(board: &mut Board, ids: &[PortId]) -> Result<Self, Failure> {
        let (fibre, mut boards) = (board.bus().fibre()?, BTreeMap::new());
        for end in board.bus().ends() {
            let bus = board.bus().end(end)?;
            let mut keys = json!({"light": bus.has_light()?});
            for (key, register) in
                [("invert_tx", lab::TX_INVERT), ("invert_rx", lab::RX_INVERT)].into_iter().filter(|_| fibre.is_none())
            {
                keys[key] = (bus.get(register)? != 0).into();
            }
            boards.insert(end, keys);
        }
        let ports = ids.iter().map(|&id| Ok((id, PortState::read(board, id)?))).collect::<Result<_, Failure>>()?;
        Ok(Self { device: board.bus().name(), fibre, boards, ports })
    }

    pub fn json(&self) -> Value {
        let entry = |(id, port): (&PortId, &PortState)| {
            let mut entry = json!(port.status);
            (entry["settings"], entry["traffic"]) = (port.settings.clone(), port.traffic.clone());
            entry["board"] = self.boards.get(id).unwrap_or(&self.boards[&PortId::A]).clone();
            (id.to_string(), entry)
        };
        let mut body = self.boards[&PortId::A].clone();
        (body["device"], body["fibre"]) = (self.device.as_str().into(), json!(self.fibre));
        body["ports"] = self.ports.iter().map(entry).collect::<Map<_, _>>().into();
        body
    }

    pub fn text(&self, before: Option<&Self>) -> String {
        let fibre = self.fibre.filter(|_| before.is_none_or(|before| before.fibre != self.fibre));
        let mut text = fibre.map_or(String::new(), |fibre| {
            format!(
                "Emulated fibre: {}{} (up to {})\n",
                fibre.distance,
                if fibre.cut { ", cut" } else { "" },
                fibre.longest
            )
        });
        let of_board = |id: &PortId, indent| lines(&self.boards[id], before.map(|it| &it.boards[id]), indent);
        let is_pair = self.boards.len() > 1;
        text.extend((!is_pair).then(|| of_board(&PortId::A, "")));
        for (id, port) in &self.ports {
            let was = before.map(|before| &before.ports[id]);
            text += &port.heading(*id);
            text.extend(is_pair.then(|| of_board(id, "    ")));
            text += &lines(&port.settings, was.map(|it| &it.settings), "    ");
            text += &lines(&port.traffic, was.map(|it| &it.traffic), "    ");
        }
        text
    }
}
