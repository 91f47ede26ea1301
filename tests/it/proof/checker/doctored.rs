//! Every property can fail: on a trace that has been doctored, or that was made under other rules.

use std::collections::BTreeSet;

use super::{PROPERTIES, breaches, figures};
use crate::proof::harness::status::*;
use crate::proof::harness::{HOUR, Millis, Row, SECOND, Scenario, Trace};

const HANG: &str = "kind: hang, at: 100s, vms: [0, 1]";
const CRASH: &str = "kind: crash, at: 100s, vms: [0, 1]";
const UPDATE: &str = "kind: update, at: 100s";
const BAD_UPDATE: &str =
    "kind: update, at: 100s, bad: {chance: 1, kind: slow, latency: 1s, rollback_after: 72s}";
const STALL: &str = "kind: slow, after_boot: 10s, latency: 1s, lasts: 5s";

/// A trace, and the scenario that it claims to come from.
struct Forgery(Scenario, Trace);

fn honest(settings: &str, events: &[&str]) -> Forgery {
    let scenario = Scenario::new(&format!("size: 4, health_check: {{}}, {settings}"), events);
    let trace = scenario.trace(0);
    Forgery(scenario, trace)
}

fn restarts(events: &[&str]) -> Forgery {
    honest("max_unavailable: 2", events)
}

fn replacements() -> Forgery {
    honest("max_expansion: 2", &[HANG])
}

fn per_zone(is_on: bool) -> Forgery {
    honest(&format!("zones: [a, b], per_zone: {is_on}, max_unavailable: 1"), &[HANG])
}

fn scaled() -> Forgery {
    let group = "max_expansion: 1, \
                 auto_scale: {initial_size: 2, cpu_utilization_target: 50, stabilization_duration: 1m}";
    let scenario = Scenario::new(group, &["kind: spike, at: 100s, factor: 3, lasts: 5m"]);
    let scenario = scenario.with("load", "{demand: 90, vm_capacity: 100}");
    let trace = scenario.trace(0);
    Forgery(scenario, trace)
}

impl Forgery {
    fn claiming(self, key: &str, value: impl std::fmt::Display) -> Self {
        Self(self.0.with(key, value), self.1)
    }

    fn without(mut self, value: &str) -> Self {
        self.1.0.retain(|row| row.value != value);
        self
    }

    fn cut_at(mut self, value: &str) -> Self {
        let end = self.1.0.iter().position(|row| row.value == value).unwrap();
        self.1.0.truncate(end);
        self
    }

    fn adding(mut self, time: Millis, vm: Option<usize>, event: &str, value: &str) -> Self {
        let [event, value, cause] = [event, value, ""].map(str::to_owned);
        let row = Row {
            time,
            vm,
            zone: self.1.0[0].zone.clone(),
            event,
            value,
            cause,
            lasts_ms: Some(HOUR),
        };
        self.1.0.insert(self.1.0.partition_point(|row| row.time <= time), row);
        self
    }

    fn in_trouble(self, kind: &str) -> Self {
        self.adding(50 * SECOND, None, "fault", kind)
    }
}

fn forgeries() -> Vec<(&'static str, Forgery)> {
    let early = 50 * SECOND;
    let mut forgeries = vec![
        (
            "rows are changes, in order of time",
            restarts(&[]).adding(early, Some(0), "serving", "yes"),
        ),
        (
            "rows are changes, in order of time",
            restarts(&[]).adding(HOUR, Some(0), "serving", "no"),
        ),
        ("status changes are legal", restarts(&[HANG]).without(STOPPED)),
        ("status changes are legal", restarts(&[HANG]).without(CHECKING)),
        ("status changes are legal", restarts(&[HANG]).without("healthy")),
        ("status changes are legal", restarts(&[CRASH]).without("crash")),
        ("no stage is cut short", restarts(&[HANG]).claiming("timings.stop", "16s")),
        ("no stage overruns", restarts(&[HANG]).claiming("timings.stop", "14s")),
        ("no stage is cut short", restarts(&[HANG]).claiming("timings.parallel_starts", 1)),
        (
            "a check fails only what it sees",
            restarts(&[HANG]).claiming("group.health_check.sees", "port"),
        ),
        ("a fault follows every boot", restarts(&[UPDATE, STALL]).without("slow")),
        ("a fault follows every boot", restarts(&[BAD_UPDATE]).without("slow")),
        ("status changes are legal", restarts(&[BAD_UPDATE]).without("rolled_back")),
        (
            "a rollback outdates the bad",
            restarts(&[UPDATE]).adding(early, None, "template", "bad").adding(
                600 * SECOND,
                None,
                "template",
                "rolled_back",
            ),
        ),
        ("a warm-up follows every boot", restarts(&[UPDATE]).claiming("application.warmup", "1m")),
        (
            "a useless VM does not serve",
            restarts(&["kind: http_errors, at: 100s, vms: [0], error_rate: 50%"]).without("no"),
        ),
        (
            "no VM serves without what it needs",
            restarts(&["kind: hang, at: 100s, vms: [0], lasts: 1m"])
                .claiming("events.0.while_down", "store.yaml"),
        ),
        (
            "no probe waits at a broker",
            restarts(&[]).claiming("load.broker", "{}").adding(
                early,
                Some(3),
                "health",
                "unhealthy",
            ),
        ),
        ("only a VM in rotation serves", restarts(&[HANG]).without("no")),
        ("max_unavailable holds", restarts(&[HANG]).claiming("group.max_unavailable", 1)),
        ("max_unavailable holds", restarts(&[UPDATE]).claiming("group.max_unavailable", 1)),
        (
            "no verdict comes too soon",
            honest(
                "max_unavailable: 1, balancer: {timeout: 2s, healthy_threshold: 1}",
                &["kind: slow, at: 100s, vms: all, latency: 3s, lasts: 4s"],
            )
            .claiming("group.balancer.kind", "application"),
        ),
        ("max_unavailable holds", per_zone(true).claiming("group.per_zone", false)),
        ("no restart waits for nothing", per_zone(false).claiming("group.per_zone", true)),
        ("max_expansion holds", replacements().claiming("group.max_expansion", 1)),
        ("max_creating holds", replacements().claiming("group.max_creating", 1)),
        ("max_creating holds", restarts(&[CRASH]).claiming("group.max_creating", 1)),
        ("max_deleting holds", restarts(&[HANG]).claiming("group.max_deleting", 1)),
        ("the quota holds", replacements().claiming("group.quota", 5)),
        ("every restart has a cause", restarts(&[HANG]).without("unhealthy")),
        (
            "every restart has a cause",
            restarts(&[UPDATE]).claiming("group.strategy", "opportunistic"),
        ),
        ("every removal has a cause", restarts(&["kind: resize, at: 1m, size: 3"]).without("3")),
        ("every creation has a cause", replacements().without("unhealthy")),
        (
            "every creation has a cause",
            honest("max_unavailable: 2, max_expansion: 1", &["kind: crash, at: 1m, vms: [0]"])
                .claiming("group.healing", "restart-first"),
        ),
        (
            "healing outranks updating",
            restarts(&[UPDATE]).adding(early, Some(3), "health", "unhealthy"),
        ),
        (
            "auto_healing_action is obeyed",
            restarts(&[HANG]).claiming("group.auto_healing_action", "recreate"),
        ),
        (
            "auto_healing_action is obeyed",
            restarts(&[CRASH]).claiming("group.auto_healing_action", "none"),
        ),
        (
            "no preemptible VM outlives 24 h",
            restarts(&[]).claiming("group.preemptible", true).claiming("duration", "24h 1ms"),
        ),
        ("a paused group does nothing", restarts(&[CRASH]).in_trouble("pause")),
        ("nothing starts in a closed zone", replacements().in_trouble("zone_outage")),
        (
            "nothing starts in a closed zone",
            restarts(&[CRASH]).claiming("group.preemptible", true).in_trouble("no_capacity"),
        ),
        ("a lost zone has no power", restarts(&[]).in_trouble("zone_outage")),
        ("the autoscaler keeps its bounds", scaled().claiming("group.auto_scale.max_size", 3)),
        ("the autoscaler keeps its bounds", scaled().claiming("group.auto_scale.min_zone_size", 3)),
        (
            "the autoscaler keeps its bounds",
            scaled().claiming("group.auto_scale.stabilization_duration", "20m"),
        ),
        ("a lost VM is found within a poll", restarts(&[CRASH]).cut_at(STOPPED)),
        (
            "deadlines are enforced",
            restarts(&[HANG]).claiming("group.max_checking_health_duration", "20s"),
        ),
        ("no restart waits for nothing", replacements().claiming("group.max_unavailable", 1)),
        ("no restart waits for nothing", restarts(&[UPDATE]).claiming("group.max_unavailable", 3)),
        ("no start waits for nothing", restarts(&[CRASH]).cut_at(STARTING)),
        ("no creation waits for nothing", restarts(&[HANG]).claiming("group.max_expansion", 1)),
        ("no removal waits for nothing", replacements().cut_at(STOPPING)),
        (
            "no zones stay uneven",
            honest(
                "max_expansion: 1, zones: [a, b]",
                &["kind: hang, at: 100s, vms: [0, 2]", "kind: resize, at: 110s, size: 2"],
            )
            .claiming("group.healing", "restart-first"),
        ),
        (
            "every restart has a cause",
            honest("max_unavailable: 1, max_checking_health_duration: 20s", &[CRASH])
                .claiming("group.max_unavailable", 0),
        ),
    ];
    for hold in
        ["max_unavailable", "max_expansion", "max_creating", "max_deleting", "quota", "capacity"]
    {
        let idle = honest("max_unavailable: 1, max_expansion: 1", &[]);
        forgeries
            .push(("a wait names what is spent", idle.adding(early, Some(0), "waiting", hold)));
    }
    forgeries
}

#[test]
fn every_property_catches_a_forgery() {
    let mut caught = BTreeSet::new();
    for (index, (property, Forgery(scenario, trace))) in forgeries().into_iter().enumerate() {
        let breaches = breaches(&scenario, &trace);
        let is_caught = breaches.iter().any(|breach| breach.property == property);
        assert!(is_caught, "`{property}` passes forgery {index}");
        caught.insert(property);
    }
    assert_eq!(caught, PROPERTIES.iter().map(|(name, _)| *name).collect());
}

#[test]
fn a_column_that_disagrees_with_the_trace_is_caught() {
    let Forgery(scenario, trace) = honest("max_unavailable: 1, max_expansion: 1", &[HANG]);
    let run = scenario.run(1).runs.remove(0);
    assert_eq!(figures::disagreements(&scenario, &trace, &run), [""; 0]);
    for column in ["downtime_s", "serving_share", "peak_vms", "deletions", "vm_hours"] {
        let mut doctored = run.clone();
        doctored.0.insert(column.to_owned(), run[column] + 0.001);
        assert_eq!(figures::disagreements(&scenario, &trace, &doctored).len(), 1);
    }
}
