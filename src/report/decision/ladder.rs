//! The steps of a recommendation, each with what it gains and costs.

use serde_json::{Map, Value};

use super::change::{bill, extra_bill, loses_more_traffic, rises, rollouts, signed_number};
use crate::decide::NEGLIGIBLE_COST;
use crate::decide::summary::Difference;
use crate::decide::tuning::{Rung, Tuning};
use crate::experiment::summary::Setup;
use crate::metrics::Metrics;
use crate::model::Sees;
use crate::report::lint;
use crate::report::sli::Sli;
use crate::report::words::{listed, percent, ratio};
use crate::scenario::KeyChange;
use crate::stats::Proportion;

pub(super) const UNKNOWN_PRICE: &str = "the higher price of ordinary VMs, which is not known here";
pub(super) const CROSS_ZONE_LATENCY: &str =
    "the latency of requests that cross zones, which is not simulated";

/// Two lines for each step.
pub(super) fn lines(tuning: &Tuning) -> Vec<String> {
    let current = (tuning.current().misses(), tuning.current().outcome().map(|it| &it.metrics));
    let reached = tuning.ladder.iter().map(|rung| (rung.missed_slo, Some(&rung.metrics)));
    let before = [current].into_iter().chain(reached);
    let setup = &tuning.current().setup;
    let step = |(number, (rung, before))| {
        [format!("{number}. {}.", action(rung)), format!("   {}", effect(rung, before, setup))]
    };
    (1..).zip(tuning.ladder.iter().zip(before)).flat_map(step).collect()
}

/// `Change size from 3 to 4`.
pub(crate) fn action(rung: &Rung) -> String {
    let mut verb = "";
    let clause = |KeyChange { key, before, after }: &KeyChange| {
        let after = after.as_deref().unwrap_or("unset");
        let (own, rest) = match (key.as_str(), before) {
            _ if key.ends_with(".sees") && after == Sees::Application.name() => {
                let check = if key == "balancer.sees" { "balancer's" } else { "health" };
                ("make", format!("the {check} check ask the application over HTTP"))
            }
            ("events", _) => ("change", "the scenario's events to match".to_owned()),
            ("health_check", None) => ("add", format!("a health_check {after}")),
            (_, None) => ("set", format!("{key} to {after}")),
            (_, Some(before)) => ("change", format!("{key} from {before} to {after}")),
        };
        if std::mem::replace(&mut verb, own) == own { rest } else { format!("{own} {rest}") }
    };
    let mut text = listed(&Vec::from_iter(rung.changes.iter().map(clause)));
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

fn effect(rung: &Rung, (misses, before): (Proportion, Option<&Metrics>), setup: &Setup) -> String {
    let mut parts = vec![from_to("Misses", [misses, rung.missed_slo].map(|it| percent(it.share)))];
    if let Some((before, difference)) = before.zip(rung.against_previous.as_ref()) {
        parts.extend(means(rung, before, difference, setup));
    }
    if rung.changes.iter().any(crosses_zones) {
        parts.push(format!("it adds {CROSS_ZONE_LATENCY}"));
    }
    if !rung.fixes.is_empty() {
        let rules = Vec::from_iter(rung.fixes.iter().copied().map(lint::name));
        parts.push(format!("fixes lint's {}", listed(&rules)));
    }
    parts.join("; ") + "."
}

fn from_to(name: &str, [from, to]: [String; 2]) -> String {
    match from == to {
        true => format!("{name} stay at {to}"),
        false => format!("{name} from {from} to {to}"),
    }
}

fn means(rung: &Rung, before: &Metrics, difference: &Difference, setup: &Setup) -> Vec<String> {
    let (after, sli, mut parts) = (&rung.metrics, Sli::of(setup), Vec::new());
    let harms = [before, after].map(|it| sli.write(sli.mean(it).mean));
    if harms[0] != harms[1] {
        parts.push(from_to(sli.pick("downtime per run", "bad requests"), harms));
    }
    let lost = match setup.counts_lost_traffic() {
        true => Some([before, after].map(|it| percent(it.lost_traffic_share.mean))),
        false => loses_more_traffic([before, after], difference, setup),
    };
    let lost = lost.filter(|[from, to]| from != to && sli == Sli::Downtime);
    parts.extend(lost.map(|shares| from_to("lost traffic", shares)));
    let (extra, whole) = (extra_bill(difference), bill(before).mean);
    let unit = if difference.cost.is_some() { "in cost" } else { "VM-hours" };
    parts.push(
        if !setup.has_both_prices && rung.changes.iter().any(|change| change.key == "preemptible") {
            format!("it costs {UNKNOWN_PRICE}")
        } else if rises(extra).is_some()
            && extra.mean.abs() > NEGLIGIBLE_COST * whole
            && whole > 0.0
        {
            format!("{} {unit} ({})", signed_number(extra.mean), ratio(extra.mean.abs() / whole))
        } else {
            "no extra cost".to_owned()
        },
    );
    parts.extend(rollouts(before, after).map(|(_, text)| text));
    parts
}

pub(super) fn crosses_zones(change: &KeyChange) -> bool {
    change.key == "balancer.locality" && change.after.as_deref() == Some("none")
}

/// Whether the two settings have different kinds of VM.
pub(super) fn changes_price(a: &Map<String, Value>, b: &Map<String, Value>) -> bool {
    a.get("preemptible") != b.get("preemptible")
}
