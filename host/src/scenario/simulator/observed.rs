//! What only the simulator sees. A station counts its own link's words, and the record the network's cycles.

use bbcredit_sim::{Monitor, Station};

use super::Simulator;
use crate::scenario::record::{Delivered, Mark, Reading, Seen, Trips, Wire};
use crate::scenario::report::roughly;
use crate::scenario::{FabricViolation, Moment, RunError};

impl Simulator<'_> {
    /// Audits keep the ports in step, which costs a long link its second thread.
    fn survey(&mut self) -> bbcredit_sim::Survey {
        if self.plan.is_audited { self.network.survey().clone() } else { Default::default() }
    }

    pub(super) fn reading(&mut self) -> Reading {
        let (survey, blocked) = (self.survey(), self.network.blocked_cycles());
        let seen = |(port, station): (usize, &Station)| {
            let (tally, lost) = (station.tally(), survey.lost.get(port).cloned().unwrap_or_default());
            let cycles = |words| station.gear().cycles(words);
            let delivered = |it: &bbcredit_sim::Delivered| Delivered {
                frames: it.frames,
                cycles: it.cycles,
                last: cycles(it.last),
                missing: it.missing,
                disordered: it.disordered,
            };
            Seen {
                down: cycles(tally.down),
                no_credit: cycles(tally.no_credit),
                waiting: cycles(tally.waiting),
                blocked_by: blocked.range((port, 0)..(port + 1, 0)).map(|(ends, &cycles)| (ends.1, cycles)).collect(),
                delivered: tally.delivered.iter().map(|(&source, it)| (source, delivered(it))).collect(),
                garbled: tally.garbled,
                credits_lost: lost.most,
                credits_still_lost: lost.latest,
                holds_frames: station.status().buffers_used > 0,
            }
        };
        Reading { cycle: self.network.cycle(), ports: self.network.ports().iter().enumerate().map(seen).collect() }
    }

    /// Ends the run, and adds its notes.
    pub(super) fn wire(&mut self, notes: &mut Vec<String>) -> Result<Wire, RunError> {
        let (cycles, mut digest, mut marks, mut breaches) = (self.network.cycle(), 0_u64, Vec::new(), Vec::new());
        for (port, station) in self.network.ports().iter().enumerate() {
            let (name, gear, kept) = (self.plan.name(port), station.gear(), station.monitor().violations());
            digest = digest.rotate_left(21) ^ station.trace().digest();
            marks.extend(station.trace().marks().iter().map(|mark| {
                let (number, cycle, word) = (mark.number, gear.cycles(mark.cycle), mark.word.to_string());
                Mark { port: name.into(), number, cycle, word, digest: (mark.digest >> 32) as u32 }
            }));
            breaches.extend(kept.iter().map(|it| {
                let words = it.words.iter().map(|it| Moment {
                    cycle: gear.cycles(it.cycle),
                    sent: it.sent.to_string(),
                    received: it.received.to_string(),
                });
                FabricViolation {
                    port: name.into(),
                    cycle: gear.cycles(it.cycle),
                    rule: it.rule.name(),
                    detail: it.detail.clone(),
                    words: words.collect(),
                }
            }));
            if let cycles @ 1.. = station.monitor().unjudged_cycles() {
                let time = roughly(self.plan.speed_of(port).time(cycles));
                notes.push(format!(
                    "For {time} the wire monitor judged only the framing of port {name}: the wire left its credit in doubt."
                ));
            }
            if let more @ 1.. = station.monitor().violation_count() - kept.len() as u64 {
                notes.push(format!("Port {name} broke rules {more} more times than are listed."));
            }
        }
        breaches.sort_by_key(|breach| breach.cycle);
        let deadlock =
            self.survey().deadlock.map(|it| (it.ring.iter().map(|output| output.port).collect(), it.since, it.stands));
        let traffic_start = self.traffic_start.unwrap_or(cycles);
        notes.extend(self.recording.finish(&mut self.network, traffic_start)?);
        let ports = || self.network.ports().iter();
        let trips = |monitor: &Monitor| Trips {
            frame_words: monitor.frame_words().collect(),
            latency: [false, true].map(|peer_stores| monitor.credit_latency(peer_stores)),
        };
        Ok(Wire {
            cycles,
            cycles_simulated: self.network.cycles_simulated(),
            traffic_start,
            first_strike: ports().filter_map(|it| Some(it.gear().cycles(it.first_strike()?))).min(),
            last_stirred: ports().map(|it| it.gear().cycles(it.last_stirred())).max().unwrap_or(0),
            busy_cycles: ports().map(|it| it.gear().cycles(it.monitor().usage().busy_cycles)).max().unwrap_or(0),
            digest,
            marks,
            breaches,
            deadlock,
            trips: ports().map(Station::monitor).map(trips).collect(),
        })
    }
}
