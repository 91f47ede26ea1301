//! Which defaults a scenario relies on.

use crate::model::time::exact;
use crate::model::{BalancerKind, Check, Config, EventKind, FaultKind, Guess, Trigger};
use crate::scenario::defaults::*;
use crate::scenario::range;
use crate::scenario::tree::Node;

pub(super) fn of(config: &Config, tree: &Node, imported: bool) -> Vec<Assumption> {
    let timings = default_timings(config.group.kind)
        .into_iter()
        .filter(|timing| uses_timing(config, timing.name));
    let timings = timings.map(|timing| Assumption {
        plausible: Some(timing.plausible.map(exact)),
        ..assumption(&format!("timings.{}", timing.name), timing.usual(), timing.basis)
    });
    let chosen = |key: &str| tree.find(key).is_some_and(|node| !imported || node.is_overridden());
    let events = assumption(
        "events",
        "those that `mendsim import` prints",
        "mostly guesses; it gives the basis of each",
    );
    let events = imported.then_some(events);
    let left_out = events
        .into_iter()
        .chain(timings)
        .chain(settings(config, tree))
        .filter(|it| !chosen(&it.key));
    left_out.chain(checks(config, tree)).chain(preset(config)).collect()
}

fn assumption(key: &str, value: impl Into<String>, basis: &str) -> Assumption {
    Assumption {
        key: key.to_owned(),
        value: value.into(),
        basis: basis.to_owned(),
        plausible: None,
    }
}

fn has_event(config: &Config, wanted: impl Fn(&EventKind) -> bool) -> bool {
    config.events.iter().any(|event| wanted(&event.kind))
}

pub(super) fn has_slow_faults(config: &Config) -> bool {
    has_event(config, |it| it.fault().is_some_and(|it| matches!(it.kind, FaultKind::Slow { .. })))
}

fn uses_timing(config: &Config, name: &str) -> bool {
    let group = &config.group;
    match name {
        "create" | "delete" => config.creates_vms(),
        "drain" => group.balancer.is_some() || group.is_of_nodes(),
        "update" => has_event(config, |kind| matches!(kind, EventKind::Update { .. })),
        "status_poll" => {
            group.preemptible
                || has_event(config, |kind| match kind {
                    EventKind::Fault(fault) => fault.kind.cuts_power(),
                    other => matches!(other, EventKind::ZoneOutage { .. }),
                })
        }
        _ => true,
    }
}

/// The other keys that matter to this config, with their values should they be left out.
fn settings(config: &Config, tree: &Node) -> Vec<Assumption> {
    let assumed = |it: &DefaultValue| Assumption {
        plausible: it.plausible.map(|ends| ends.map(str::to_owned)),
        ..assumption(it.key, it.written, it.basis)
    };
    let mut all = vec![assumed(&DURATION)];
    if !config.slo.requests_alone {
        all.extend([&MIN_SERVING, &TARGET].map(assumed));
    }

    if config.load.is_some() || has_slow_faults(config) {
        all.push(assumed(&MAX_LATENCY));
    }
    if config.costly_warmup().is_some() {
        all.push(assumed(&COLD_CAPACITY));
    }
    if config.group.balancer.is_some_and(|it| it.kind == BalancerKind::Network)
        && config.group.convergence.is_none()
    {
        all.push(assumed(&CONVERGENCE));
    }
    if config.group.preemptible {
        all.push(assumption("start", "fresh", "after a rollout all the VMs have the same age"));
    }
    if tree.find("load.file").is_some() && tree.find("load.demand").is_none() {
        all.push(assumed(&PER));
    }
    if let Some(load) = &config.load {
        all.push(assumed(&LATENCY));
        if load.broker.is_some() {
            all.push(assumed(&REDELIVERY));
            if config.slo.requests.is_some() {
                all.push(assumption("slo.requests", TARGET.written, TARGET.basis));
            }
        }
        if let Some(rules) = load.queueing.filter(|_| tree.find("load.client_timeout").is_none()) {
            let guessed = |key, value: String| {
                let ends = |it: &Guess| {
                    [it.range.least, it.range.most].map(|end| range::written(it.unit, end))
                };
                Assumption {
                    plausible: config.guess(key).map(ends),
                    ..assumption(key, value, GUESS)
                }
            };
            all.push(guessed("load.client_timeout", exact(rules.client_timeout)));
            all.push(guessed("load.retries", rules.retries.to_string()));
        }
        if let Some(scale) = &config.group.auto_scale {
            let value = exact(scale.stabilization_duration);
            all.push(Assumption { value, ..assumed(&STABILIZATION_DURATION) });
        }
    }
    all
}

/// One line for each check that leaves some of its settings out.
fn checks(config: &Config, tree: &Node) -> Vec<Assumption> {
    let listed = (0..).map(|index| format!("group.health_check.{index}"));
    let listed = listed.take_while(|key| tree.find(key).is_some());
    let own = listed.chain(["group.health_check".to_owned()]).map(|key| (key, Check::default()));
    let balancer = config.group.balancer.filter(|it| it.checks);
    let keys = own.chain(balancer.map(|it| ("group.balancer".to_owned(), it.kind.default_check())));
    let assumed = |(key, default): (String, Check)| {
        let check = tree.find(&key).filter(|node| node.is_map())?;
        let left_out = of_check(default).into_iter().filter(|(name, _)| check.find(name).is_none());
        let pairs: Vec<_> = left_out.map(|(name, value)| format!("{name}: {value}")).collect();
        let value = format!("{{{}}}", pairs.join(", "));
        (!pairs.is_empty()).then(|| assumption(&key, value, "the service's defaults"))
    };
    keys.filter_map(assumed).collect()
}

fn preset(config: &Config) -> Option<Assumption> {
    let preset = Trigger::Hazard(GOOGLE_2019.to_vec());
    let basis = "1,442 of Google's preemptible VMs in 2019; Yandex publishes no such figures";
    let used = config.events.iter().any(|event| event.trigger == preset);
    used.then(|| assumption("hazard", "google-2019", basis))
}
