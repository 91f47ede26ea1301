//! The changes beyond the four limits that `tune` may make, and the bounds on them.

use std::mem::discriminant;

use super::harm::serious;
use crate::lint::{self, Rule};
use crate::model::time::{HOUR, MINUTE, SECOND, exact};
use crate::model::{Balancer, Check, Config, GroupSpec, HealingAction, Millis, ScaleScope, Sees};
use crate::scenario::{Scenario, flow_list};

/// The zones that may be added, until the group has as many.
const ZONES: [&str; 3] = ["ru-central1-a", "ru-central1-b", "ru-central1-d"];

/// A key, without `group.`, and its value as `--set` takes it.
pub(super) type Assignment = (String, String);

/// In the order in which they are applied.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Remedy {
    HealByRestart,
    /// It sees the application. A group whose boots no check waited for also gets a deadline.
    Check(Check),
    /// The balancer's check sees the application.
    SightedBalancer,
    /// The balancer may send a zone's traffic to the VMs of other zones.
    AnyZone,
    Deadline(Millis),
    OpeningDeadline(Millis),
    StartupDuration(Millis),
    /// So many in all.
    Zones(usize),
    /// With an autoscaler, the size to start at and to keep.
    Size(u32),
    MaxSize(u32),
    OrdinaryVms,
    /// A value that the user asked to try.
    Varied(Assignment),
}

/// `design` with `remedy` in place of the one of its kind.
pub(super) fn with(design: &[Remedy], remedy: &Remedy) -> Vec<Remedy> {
    let others = design.iter().filter(|it| discriminant(*it) != discriminant(remedy));
    others.chain([remedy]).cloned().collect()
}

/// What `lint` asks for, whatever the runs show.
pub(super) fn required(scenario: &Scenario) -> Vec<Remedy> {
    let group = &scenario.config().group;
    let mut design = Vec::new();
    let has = |design: &[Remedy], rule: Rule| {
        let changed = scenario.with(&assignments(scenario, design));
        changed.is_ok_and(|it| serious(it.config()).any(|finding| finding.rule == rule))
    };
    let action = group.settings.auto_healing_action;
    if action == HealingAction::None || action == HealingAction::Recreate && group.stateful {
        design.push(Remedy::HealByRestart);
    }
    if group.health_checks.is_empty() {
        design.push(Remedy::Check(checks(scenario.config())[0]));
    }
    // The balancer's deadline comes last, as Terraform replaces the group to change it.
    let deadline = ample_deadline(scenario);
    let opening = group.balancer.and_then(|balancer| balancer.max_opening_traffic_duration);
    let first_for_deadlines = design.len();
    for (now, remedy) in [
        (group.max_checking_health_duration, Some(Remedy::Deadline(deadline))),
        (opening, sighted_check(group)),
        (opening, Some(Remedy::OpeningDeadline(deadline))),
    ] {
        if now.is_some_and(|now| now < deadline) && has(&design, Rule::ImpossibleDeadline) {
            design.extend(remedy);
        }
    }
    for index in (first_for_deadlines..design.len()).rev() {
        let rest = [&design[..index], &design[index + 1..]].concat();
        if !has(&rest, Rule::ImpossibleDeadline) {
            design = rest;
        }
    }
    design
}

/// The group's own check, of the application. It waits for the boot, so the balancer need not.
fn sighted_check(group: &GroupSpec) -> Option<Remedy> {
    let blind = group.health_checks.first().filter(|_| group.is_blind())?;
    Some(Remedy::Check(Check { sees: Sees::Application, ..*blind }))
}

/// Those that may keep the check from restarting VMs over and over.
pub(super) fn against_a_loop(config: &Config) -> impl Iterator<Item = Remedy> {
    wait_out_stalls(config).into_iter().chain(checks(config).map(Remedy::Check))
}

fn wait_out_stalls(config: &Config) -> Option<Remedy> {
    let time = lint::time_past_stalls(config, 0.99)?.next_multiple_of(10 * SECOND);
    (config.group.startup_duration < time && time <= HOUR).then_some(Remedy::StartupDuration(time))
}

/// Those that add no VM, for a group of this size.
pub(super) fn free(scenario: &Scenario, size: u32) -> Vec<Remedy> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let most_zones =
        (group.zones.len() + new_zones(group).len()).min(ZONES.len().min(size as usize));
    // It comes first: under strict locality a new zone only adds to the outages that lose traffic.
    let mut remedies = Vec::from_iter(group.has_strict_locality().then_some(Remedy::AnyZone));
    remedies.extend((group.zones.len() + 1..=most_zones).rev().map(Remedy::Zones));
    if let Some(scale) = group.auto_scale.filter(|_| config.load.is_some() && !group.stateful) {
        let higher = [scale.max_size + scale.max_size.div_ceil(2), 3 * scale.max_size];
        let higher = higher.map(|size| size.min(GroupSpec::LARGEST_IN_SERVICE));
        remedies.extend(higher.into_iter().filter(|it| *it > scale.max_size).map(Remedy::MaxSize));
    }
    // The least change comes first.
    remedies.extend(sighted_check(group).into_iter().chain(checks(config).map(Remedy::Check)));
    let is_blind = |balancer: Balancer| balancer.checks && balancer.check.sees != Sees::Application;
    remedies.extend(group.balancer.is_some_and(is_blind).then_some(Remedy::SightedBalancer));
    let deadline = ample_deadline(scenario);
    if !group.health_checks.is_empty() && group.max_checking_health_duration != Some(deadline) {
        remedies.push(Remedy::Deadline(deadline));
    }
    remedies.extend(startup_durations(config).into_iter().map(Remedy::StartupDuration));
    remedies.extend(wait_out_stalls(config));
    remedies
}

/// A check waits for the boot, but not for the warm-up. Any longer wait only slows healing.
fn startup_durations(config: &Config) -> Vec<Millis> {
    let now = config.group.startup_duration;
    let covering =
        |share| lint::time_to_serve(config, share).next_multiple_of(10 * SECOND).min(HOUR);
    let mut times = match config.costly_warmup() {
        Some(_) => [0.5, 0.75, 0.9, 0.97, 0.99, 0.999].map(covering).to_vec(),
        None => vec![covering(0.9).min(now)],
    };
    times.dedup();
    times.retain(|time| *time != now);
    times
}

/// The largest size that is tried.
pub(super) fn largest_size(group: &GroupSpec) -> u32 {
    let wanted = (3 * group.size + 2).max(group.auto_scale.map_or(0, |scale| scale.max_size));
    let allowed = group.settings.quota.unwrap_or(u32::MAX).min(GroupSpec::LARGEST_IN_SERVICE);
    if group.stateful { group.size } else { wanted.min(allowed).max(group.size) }
}

/// The keys that a design changes.
pub(super) fn assignments(scenario: &Scenario, design: &[Remedy]) -> Vec<Assignment> {
    let group = &scenario.config().group;
    let mut keys: Vec<Assignment> = Vec::new();
    let mut set = |key: &str, value: String| {
        keys.retain(|(earlier, _)| earlier != key);
        keys.push((key.to_owned(), value));
    };
    let (mut added, mut size, mut max_size, mut varied) = (Vec::new(), group.size, 0, Vec::new());
    for remedy in design {
        match remedy {
            Remedy::HealByRestart => set("auto_healing_action", "restart".to_owned()),
            Remedy::Check(check) => {
                of_check(scenario, *check).into_iter().for_each(|(key, value)| set(&key, value));
            }
            Remedy::SightedBalancer => set("balancer.sees", Sees::Application.name().to_owned()),
            Remedy::AnyZone => set("balancer.locality", "none".to_owned()),
            Remedy::Deadline(time) => set("max_checking_health_duration", written(*time)),
            Remedy::OpeningDeadline(time) => {
                set("balancer.max_opening_traffic_duration", written(*time));
            }
            Remedy::StartupDuration(time) => set("startup_duration", written(*time)),
            Remedy::Zones(count) => added = new_zones(group)[..count - group.zones.len()].to_vec(),
            Remedy::Size(count) => size = *count,
            Remedy::MaxSize(count) => max_size = *count,
            Remedy::OrdinaryVms => set("preemptible", "false".to_owned()),
            Remedy::Varied(assignment) => varied.push(assignment.clone()),
        }
    }
    let zones = [group.zones.clone(), added.clone()].concat();
    if !added.is_empty() {
        set("zones", flow_list(&zones));
    }
    for (key, count) in of_size(scenario.config(), [size, max_size], zones.len() as u32) {
        set(key, count.to_string());
    }
    if let Some(events) = scenario.events_in(&zones) {
        set("events", events);
    }
    keys.extend(varied);
    keys
}

fn of_size(config: &Config, [size, max_size]: [u32; 2], zones: u32) -> Vec<(&'static str, u32)> {
    let group = &config.group;
    // Groups that come from one definition have one size.
    let step = if group.per_zone { zones } else { 1 };
    let is_rezoned = zones > group.zones.len() as u32;
    let even =
        |new: u32, old| if new > old || is_rezoned { new.next_multiple_of(step) } else { new };
    let size = even(size, group.size);
    let Some(scale) = group.auto_scale else {
        return Vec::from_iter((size != group.size).then_some(("size", size)));
    };
    let needs_each_zone = scale.scope == ScaleScope::Zonal && scale.workload_target.is_none();
    let initial = if needs_each_zone && is_rezoned { size.max(zones) } else { size };
    // Under load the autoscaler would take the added VMs away again.
    let is_kept = size > group.size && config.load.is_some();
    let floor = scale.min_zone_size.max(if is_kept { size / zones } else { 0 });
    let ceiling =
        even(scale.max_size.max(max_size).max(initial).max(floor * zones), scale.max_size);
    let keys = [
        ("auto_scale.initial_size", initial, group.size),
        ("auto_scale.min_zone_size", floor, scale.min_zone_size),
        ("auto_scale.max_size", ceiling, scale.max_size),
    ];
    keys.into_iter().filter(|(_, new, old)| new != old).map(|(key, new, _)| (key, new)).collect()
}

fn of_check(scenario: &Scenario, check: Check) -> Vec<Assignment> {
    let fields = |check: &Check| {
        [
            ("interval", written(check.interval)),
            ("timeout", written(check.timeout)),
            ("unhealthy_threshold", check.unhealthy_threshold.to_string()),
            ("healthy_threshold", check.healthy_threshold.to_string()),
        ]
    };
    let group = &scenario.config().group;
    let mut keys = if group.health_checks.is_empty() {
        let pairs = fields(&check).map(|(name, value)| format!("{name}: {value}"));
        vec![("health_check".to_owned(), format!("{{{}}}", pairs.join(", ")))]
    } else {
        let differs = |field: &_| group.health_checks.iter().any(|it| !fields(it).contains(field));
        let changed = fields(&check).into_iter().filter(differs);
        changed.map(|(name, value)| (format!("health_check.{name}"), value)).collect()
    };
    if group.is_blind() {
        let first = if group.health_checks.len() > 1 { "0." } else { "" };
        keys.push((format!("health_check.{first}sees"), Sees::Application.name().to_owned()));
    }
    let deadline = ample_deadline(scenario);
    let awaited_boots = group.health_checks.iter().any(|check| check.sees != Sees::Host);
    if !awaited_boots && group.max_checking_health_duration.is_none_or(|now| now < deadline) {
        keys.push(("max_checking_health_duration".to_owned(), written(deadline)));
    }
    keys
}

/// A moderate check, a quick one and a patient one. Each is softer than the balancer's, and sits
/// out a live migration.
fn checks(config: &Config) -> [Check; 3] {
    let balancer = config.group.balancer.filter(|it| it.checks).map(|it| it.check);
    let overload = config.load.as_ref().map_or(0, |load| load.overload_latency);
    [(5, 5), (3, 1), (10 + overload.div_ceil(SECOND), 10)].map(|(timeout_s, gap_s)| {
        let timeout = (timeout_s * SECOND).max(balancer.map_or(0, |check| check.timeout));
        let timeout = timeout.next_multiple_of(SECOND).min(MINUTE);
        let mut check = Check {
            interval: timeout + gap_s * SECOND,
            timeout,
            unhealthy_threshold: 3,
            healthy_threshold: 2,
            ..Check::default()
        };
        while balancer.is_some_and(|theirs| lint::patience(&check) <= lint::patience(&theirs)) {
            match check {
                Check { unhealthy_threshold: ..10, .. } => check.unhealthy_threshold += 1,
                Check { interval, .. } if interval + 5 * SECOND <= 5 * MINUTE => {
                    check.interval += 5 * SECOND
                }
                _ => break,
            }
        }
        check
    })
}

/// A deadline that is too short makes an endless loop, so a boot time that is only our default
/// gets one that covers the slowest plausible boot.
fn ample_deadline(scenario: &Scenario) -> Millis {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let is_guessed = scenario.assumptions().iter().any(|it| it.key == "timings.boot");
    let all = group.health_checks.iter().copied().chain(group.balancer.map(|it| it.check));
    let passing =
        all.chain(checks(config)).map(|it| it.interval * Millis::from(it.healthy_threshold));
    let ample = 2 * (lint::slow_boot(config) + passing.max().unwrap_or(0));
    ample.next_multiple_of(MINUTE).max(if is_guessed { 20 * MINUTE } else { 5 * MINUTE })
}

/// VMs with state cannot move, and a group cannot span regions.
fn new_zones(group: &GroupSpec) -> Vec<String> {
    let is_elsewhere = group.zones.iter().any(|zone| zone.starts_with("kz"));
    let is_listed = |new: &str| {
        group.zones.iter().any(|zone| [new, &new[new.len() - 1..]].contains(&&*zone.to_lowercase()))
    };
    let new = ZONES.into_iter().filter(|zone| !is_listed(zone) && !group.stateful && !is_elsewhere);
    new.map(str::to_owned).collect()
}

fn written(time: Millis) -> String {
    exact(time).replace(' ', "")
}
