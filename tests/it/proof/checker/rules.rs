//! What the checker needs of a scenario, read from its text.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::proof::harness::status::*;
use crate::proof::harness::{HOUR, Millis, SECOND, Scenario, millis};

pub struct Rules {
    pub duration: Millis,
    pub size: usize,
    pub zones: Vec<String>,
    /// Each zone is a group of its own.
    pub per_zone: bool,
    pub max_unavailable: usize,
    pub max_expansion: usize,
    /// Here and in the other limits, `usize::MAX` is none.
    pub max_creating: usize,
    pub max_deleting: usize,
    pub quota: usize,
    pub preemptible: bool,
    pub steady_start: bool,
    pub restart_first: bool,
    pub opportunistic: bool,
    pub restarts_broken_vms: bool,
    pub heals: bool,
    /// A VM may be deleted first and made anew afterwards, for healing or for an update.
    pub may_recreate: bool,
    /// VMs may be moved between zones to even them out.
    pub evens_out: bool,
    pub has_balancer: bool,
    pub has_broker: bool,
    /// The numbers of the events with `while_down` that keep a VM from serving.
    pub needs: Vec<usize>,
    pub quickest_verdicts: [Millis; 2],
    /// The balancer may panic, or has no check.
    pub may_ignore_health: bool,
    pub scale: Option<Scale>,
    pub status_poll: Millis,
    pub parallel_starts: usize,
    /// The most that any of the group's checks sees, and what the balancer's does.
    pub sees: &'static str,
    pub balancer_sees: &'static str,
    /// If every boot takes the same time.
    pub boot: Option<Millis>,
    /// If it is a constant.
    pub warmup: Option<Millis>,
    pub serves_cold: bool,
    /// Each fault's delay and kind.
    pub after_boot: Vec<(Millis, String)>,
    /// The same, if all bad releases are alike.
    pub bad_release: Option<(Millis, String)>,
    /// The statuses between power-on and running, each with whether it may be skipped.
    pub stages: Vec<(&'static str, bool)>,
    lengths: [(&'static str, Option<Millis>); 8],
    deadlines: [(&'static str, Option<Millis>); 2],
}

pub struct Scale {
    pub least: usize,
    pub most: usize,
    /// None where each of several zones keeps its own time.
    pub stabilization: Option<Millis>,
}

impl Rules {
    pub fn of(scenario: &Scenario) -> Self {
        let group = |key: &str| scenario.get(&format!("group.{key}"));
        let whole = |key| group(key).as_u64().map(|number| number as usize);
        let cap = |key| whole(key).filter(|&limit| limit > 0).unwrap_or(usize::MAX);
        let time = |key| millis(group(key)).filter(|&time| time > 0);
        let timing = |key| millis(scenario.get(&format!("timings.{key}")));
        let zones: Vec<String> = serde_json::from_value(group("zones").clone()).unwrap_or_default();
        let zone_count = zones.len().max(1);
        let per_zone = group("per_zone") == true;
        let (startup, warmup) = (time("startup_duration"), time("auto_scale.warmup_duration"));
        let [checked, has_balancer, scaled] =
            ["health_check", "balancer", "auto_scale"].map(|key| !group(key).is_null());
        let unchecked = group("balancer.checks") == false;
        let may_panic =
            group("balancer.kind") == "application" && !group("balancer.panic_threshold").is_null();
        let least = whole("auto_scale.min_zone_size").unwrap_or(0) * zone_count;
        let stages = [
            startup.map(|_| (STARTUP, false)),
            checked.then_some((CHECKING, false)),
            has_balancer
                .then_some((OPENING, unchecked || group("balancer.ignore_health_checks") == true)),
            scaled.then_some((WARMUP, warmup.is_none())),
        ];
        let action = group("auto_healing_action").as_str().unwrap_or("restart");
        let mut events = scenario.get("events").as_array().into_iter().flatten();
        let fault = |it: &Value| {
            (millis(&it["after_boot"]).unwrap_or(0), it["kind"].as_str().unwrap().to_owned())
        };
        let after_boot = events.clone().filter(|it| !it["after_boot"].is_null());
        let bad = events.clone().map(|it| &it["bad"]).filter(|it| !it.is_null());
        let bad: BTreeSet<_> = bad.map(fault).collect();
        let boots_vary = !scenario.get("timings.first_boot").is_null()
            || events.clone().any(|it| it["broken"] == true);
        let is_need = |it: &Value| {
            !it["while_down"].is_null() && (it["kind"] == "hang" || it["error_rate"] == "100%")
        };
        let needs = events.clone().enumerate().filter(|it| is_need(it.1)).map(|it| it.0).collect();
        let one_clock = zone_count == 1 || group("auto_scale.auto_scale_type") == "regional";
        Self {
            duration: millis(scenario.get("duration")).unwrap_or(30 * 24 * HOUR),
            size: whole("size")
                .or(whole("auto_scale.initial_size").filter(|_| !scenario.get("load").is_null()))
                .unwrap_or(1)
                .max(least),
            zones,
            per_zone,
            max_unavailable: whole("max_unavailable").unwrap_or(0),
            max_expansion: whole("max_expansion").unwrap_or(0),
            max_creating: cap("max_creating"),
            max_deleting: cap("max_deleting"),
            quota: cap("quota"),
            preemptible: group("preemptible") == true,
            steady_start: scenario.get("start") == "steady",
            restart_first: group("healing") == "restart-first",
            opportunistic: group("strategy") == "opportunistic",
            restarts_broken_vms: action == "restart",
            heals: action != "none",
            may_recreate: action == "recreate" || events.any(|it| it["action"] == "recreate"),
            evens_out: zone_count > 1
                && !per_zone
                && if scaled { one_clock } else { group("healing") == "restart-first" },
            has_balancer,
            has_broker: !scenario.get("load.broker").is_null(),
            needs,
            quickest_verdicts: super::probes::quickest_verdicts(scenario),
            may_ignore_health: may_panic || unchecked,
            scale: scaled.then(|| Scale {
                least,
                most: whole("auto_scale.max_size").unwrap_or(100),
                stabilization: time("auto_scale.stabilization_duration").filter(|_| one_clock),
            }),
            status_poll: timing("status_poll").unwrap_or(10 * SECOND),
            parallel_starts: (scenario.get("timings.parallel_starts").as_u64())
                .map_or(usize::MAX, |count| count as usize),
            sees: sight(group("health_check")),
            balancer_sees: sight(group("balancer")),
            boot: timing("boot").filter(|_| !boots_vary),
            warmup: millis(scenario.get("application.warmup")),
            serves_cold: scenario.get("application.cold_capacity") != 0,
            after_boot: after_boot.filter(|it| it["zone"].is_null()).map(fault).collect(),
            bad_release: bad.first().filter(|_| bad.len() == 1).cloned(),
            stages: stages.into_iter().flatten().collect(),
            lengths: [
                (CREATING, timing("create")),
                (STARTING, timing("start")),
                (STARTUP, startup),
                (WARMUP, Some(warmup.unwrap_or(0))),
                (CLOSING, timing("drain")),
                (STOPPING, timing("stop")),
                (UPDATING, timing("update")),
                (DELETING, timing("delete")),
            ],
            deadlines: [
                (CHECKING, time("max_checking_health_duration")),
                (OPENING, time("balancer.max_opening_traffic_duration")),
            ],
        }
    }

    pub fn zone_count(&self) -> usize {
        self.zones.len().max(1)
    }

    /// A zone's part of a total that is handed out in turn.
    pub fn dealt(&self, total: usize, zone: usize) -> usize {
        (zone..total).step_by(self.zone_count()).count()
    }

    /// None in a row that names no zone.
    pub fn zone(&self, name: &str) -> Option<usize> {
        let listed = self.zones.iter().position(|zone| zone == name);
        (!name.is_empty()).then(|| listed.unwrap_or(0))
    }

    /// How long a status lasts, where that is a constant.
    pub fn length(&self, status: &str) -> Option<Millis> {
        self.lengths.iter().find(|(timed, _)| *timed == status)?.1
    }

    pub fn deadline(&self, status: &str) -> Option<Millis> {
        self.deadlines.iter().find(|(timed, _)| *timed == status)?.1
    }
}

/// Of one check, or of the keenest in a list.
fn sight(checks: &Value) -> &'static str {
    let all = checks.as_array().map_or(std::slice::from_ref(checks), Vec::as_slice);
    let sees = |check: &Value| check["sees"].as_str().unwrap_or("application").to_owned();
    let mut levels = ["application", "port", "host"].into_iter();
    levels.find(|level| all.iter().any(|check| sees(check) == *level)).unwrap()
}
