//! One SLO for all the settings that are compared, so that none wins by promising less.

use super::{Scenario, ScenarioError, canonical_key};
use crate::model::time::exact;
use crate::model::{Config, MinServing, Slo};

const ON_VMS: [&str; 2] = ["slo.min_serving", "slo.target"];

/// A scenario under another's SLO.
pub(crate) struct Held {
    pub scenario: Scenario,
    /// The `KEY=VALUE`s that this took, for the commands that we print.
    pub assignments: Vec<String>,
}

impl Scenario {
    /// Whether it gives any key of the SLO. If not, the SLO is only our guess.
    pub(crate) fn states_slo(&self) -> bool {
        self.built.states_slo
    }

    /// For `lint`, to which a default SLO is otherwise only a guess.
    pub(crate) fn stating_slo(mut self, is_stated: bool) -> Self {
        self.built.states_slo = is_stated;
        self
    }

    /// `slo.min_serving` as a number, if it is a share of a target that stays. A share would grow
    /// with the group.
    pub(crate) fn fixed_min_serving(&self) -> Option<(String, String)> {
        let config = self.config();
        let is_fixed = matches!(config.slo.min_serving, MinServing::Share(_))
            && !config.target_moves()
            && !config.slo.requests_alone;
        let count = config.slo.min_serving.of(config.group.size);
        is_fixed.then(|| ("slo.min_serving".to_owned(), count.to_string()))
    }

    /// This scenario under the SLO of `standard`, but for the keys that were varied on purpose.
    pub(crate) fn held_to(
        &self,
        standard: &Config,
        varied: &[&str],
    ) -> Result<Held, ScenarioError> {
        let varied: Vec<_> = varied.iter().map(|key| canonical_key(key)).collect();
        self.held_in(standard, |key| !varied.iter().any(|it| it == key || it == "slo"))
    }

    /// This scenario under the keys of the SLO that it states, and the others from `standard`.
    pub(crate) fn under_stated_slo(&self, standard: &Config) -> Result<Held, ScenarioError> {
        self.held_in(standard, |key| self.written(key).is_none())
    }

    fn held_in(
        &self,
        standard: &Config,
        is_held: impl Fn(&str) -> bool,
    ) -> Result<Held, ScenarioError> {
        let own = self.config();
        let (mut wanted, mut has) = (standard.slo, own.slo);
        // A share may follow a target that moves only if a load shows what a smaller one loses.
        let stays_a_share = standard.target_moves() || own.target_moves() && own.load.is_some();
        if let (MinServing::Share(_), false) = (wanted.min_serving, stays_a_share) {
            let size = standard.group.size;
            wanted.min_serving = MinServing::Count(wanted.min_serving.of(size));
            if own.group.size == size
                && !own.target_moves()
                && has.min_serving != MinServing::Majority
            {
                has.min_serving = MinServing::Count(has.min_serving.of(size));
            }
        }
        let pairs = keys(wanted).into_iter().zip(keys(has));
        let differing = pairs.filter(|(wanted, has)| wanted != has && is_held(wanted.0));
        let mut changes: Vec<_> = differing.map(|(wanted, _)| wanted).collect();
        // A key on VMs would end an SLO on requests alone that was chosen on purpose.
        if has.requests_alone && !is_held("slo.requests") {
            changes.retain(|(key, _)| !ON_VMS.contains(key));
        }
        self.held_by(&changes)
    }

    pub(super) fn held_by(&self, changes: &[(&str, String)]) -> Result<Held, ScenarioError> {
        Ok(Held {
            scenario: if changes.is_empty() { self.clone() } else { self.with(changes)? },
            assignments: changes.iter().map(|(key, value)| format!("{key}={value}")).collect(),
        })
    }
}

/// Every key of an SLO, as `--set` takes it.
fn keys(slo: Slo) -> [(&'static str, String); 5] {
    let Slo { min_serving, target, max_latency, max_lost_traffic, requests, requests_alone } = slo;
    let on_vms = |value| if requests_alone { "null".to_owned() } else { value };
    let min_serving = match min_serving {
        MinServing::Count(count) => count.to_string(),
        MinServing::Share(share) => percentage(share),
        MinServing::Majority => "majority".to_owned(),
    };
    [
        ("slo.min_serving", on_vms(min_serving)),
        ("slo.target", on_vms(percentage(target))),
        ("slo.requests", requests.map_or("null".to_owned(), percentage)),
        ("slo.max_latency", exact(max_latency).replace(' ', "")),
        ("slo.max_lost_traffic", max_lost_traffic.map_or("null".to_owned(), percentage)),
    ]
}

/// Shifts the decimal point in the text, so that it reads back as exactly this share.
pub(crate) fn percentage(share: f64) -> String {
    format!("{}%", format!("{share}e2").parse().unwrap_or(100.0 * share))
}
