//! What a variant must show.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::{FabricPortReport, FabricVerdict, FlowReport, VariantOutcome};
use crate::scenario::plan::Plan;
use crate::scenario::{Expected, Miss, expect};

/// The name of something in a port's report, or else in a flow's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key<const OF_PORT: bool>(String);

type Wanted<const OF_PORT: bool> = BTreeMap<Key<OF_PORT>, Expected>;

impl<const OF_PORT: bool> AsRef<str> for Key<OF_PORT> {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

fn values(report: &impl Serialize) -> Map<String, Value> {
    serde_json::to_value(report).and_then(serde_json::from_value).unwrap_or_default()
}

fn example(of_port: bool) -> Map<String, Value> {
    if of_port { values(&FabricPortReport::example()) } else { values(&FlowReport::default()) }
}

impl<'de, const OF_PORT: bool> Deserialize<'de> for Key<OF_PORT> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (name, example) = (String::deserialize(from)?, example(OF_PORT));
        if example.contains_key(&name) {
            return Ok(Self(name));
        }
        let known: Vec<_> = example.keys().map(|key| format!("`{key}`")).collect();
        Err(de::Error::custom(format!("unknown field `{name}`, expected one of {}", known.join(", "))))
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    pub verdict: Option<FabricVerdict>,
    culprit: Option<String>,
    cycle: Option<Vec<String>>,
    victims: Option<Vec<String>>,
    traffic: BTreeMap<String, Wanted<false>>,
    ports: BTreeMap<String, Wanted<true>>,
}

fn check_types<const OF_PORT: bool>(name: &str, wanted: &Wanted<OF_PORT>) -> Result<(), String> {
    let example = example(OF_PORT);
    wanted.iter().try_for_each(|(Key(key), expected)| expected.check_type(&format!("{name}.{key}"), &example[key]))
}

impl Expect {
    /// These expectations, and `base`'s where they say nothing.
    pub fn or(&self, base: &Self) -> Self {
        let (mut traffic, mut ports) = (base.traffic.clone(), base.ports.clone());
        self.traffic.iter().for_each(|(name, own)| traffic.entry(name.clone()).or_default().extend(own.clone()));
        self.ports.iter().for_each(|(name, own)| ports.entry(name.clone()).or_default().extend(own.clone()));
        Self {
            verdict: self.verdict.or(base.verdict),
            culprit: self.culprit.as_ref().or(base.culprit.as_ref()).cloned(),
            cycle: self.cycle.as_ref().or(base.cycle.as_ref()).cloned(),
            victims: self.victims.as_ref().or(base.victims.as_ref()).cloned(),
            traffic,
            ports,
        }
    }

    pub fn counts_faults(&self) -> bool {
        self.ports.values().flatten().any(|(Key(key), _)| key == "faults_injected")
    }

    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        for name in self.culprit.iter().chain(self.cycle.iter().flatten()).chain(self.ports.keys()) {
            plan.select(name)?;
        }
        let sends = |name: &&String| plan.flows.iter().any(|flow| plan.name(flow.source()) == *name);
        if let Some(name) = self.traffic.keys().chain(self.victims.iter().flatten()).find(|name| !sends(name)) {
            return Err(format!("{name:?} sends no traffic"));
        }
        self.traffic.iter().try_for_each(|(name, wanted)| check_types(name, wanted))?;
        self.ports.iter().try_for_each(|(name, wanted)| check_types(name, wanted))
    }

    pub fn misses(&self, plan: &Plan, outcome: &VariantOutcome) -> Vec<Miss> {
        let (mut misses, found) = (Vec::new(), &outcome.finding);
        match self.verdict {
            Some(verdict) if verdict != found.verdict => misses.push(Miss::new("verdict", verdict, found.verdict)),
            None => misses.extend(found.breakdown.map(|it| Miss::new("verdict", "traffic to keep moving", it))),
            _ => {}
        }
        if let Some(culprit) = self.culprit.as_ref().filter(|&culprit| found.culprit.as_ref() != Some(culprit)) {
            misses.push(Miss::new("culprit", culprit, found.culprit.as_deref().unwrap_or("none")));
        }
        for (what, wanted, actual) in [("cycle", &self.cycle, &found.cycle), ("victims", &self.victims, &found.victims)]
        {
            let same =
                |wanted: &Vec<String>| wanted.len() == actual.len() && actual.iter().all(|it| wanted.contains(it));
            if let Some(wanted) = wanted.as_ref().filter(|wanted| !same(wanted)) {
                misses.push(Miss::new(what, format!("{wanted:?}"), format!("{actual:?}")));
            }
        }
        for (name, wanted) in &self.traffic {
            misses.extend(expect::misses(
                &format!("traffic.{name}"),
                "",
                wanted,
                &values(&outcome.traffic.get(name)),
                &[],
            ));
        }
        for (choice, wanted) in &self.ports {
            for name in plan.select(choice).into_iter().flatten().map(|port| &plan.ports[port].name) {
                misses.extend(expect::misses(name, "", wanted, &values(&outcome.ports.get(name)), &[]));
            }
        }
        misses
    }
}
