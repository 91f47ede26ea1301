//! What is allowed, but will not do what its author probably expects.

use super::Context;
use super::assumptions::has_slow_faults;
use crate::input::quoted;
use crate::model::time::{MINUTE, exact};
use crate::model::{
    BalancerKind, Config, Event, EventKind, FaultKind, MinServing, Sees, Start, Trigger, Victims,
};
use crate::scenario::tree::Value;

const OF_A_CHECK: [&str; 5] =
    ["interval", "timeout", "unhealthy_threshold", "healthy_threshold", "sees"];

pub(super) fn of_settings(config: &Config, context: &mut Context) {
    let group = &config.group;
    context.warnings.extend(config.refused_by_service());
    if let MinServing::Count(count) = config.slo.min_serving
        && count > group.size
    {
        let problem = format!(
            "{count} is above the size, {}, so the group is down from the start",
            group.size
        );
        context.warn("slo.min_serving", problem);
    }
    if let Some(zone) = group.zones.iter().find(|zone| zone.contains([' ', ',', ';'])) {
        let problem = format!("{} is taken as one zone; write several as [a, b]", quoted(zone));
        context.warn("group.zones", problem);
    }
    if config.start == Start::Steady && !group.preemptible {
        context.warn("start", "`steady` changes nothing, as the group is not preemptible");
    }
    if group.balancer.is_some_and(|it| it.kind == BalancerKind::Network && it.panic_threshold > 0.0)
    {
        let problem = "it changes nothing, as only `kind: application` panics";
        context.warn("group.balancer.panic_threshold", problem);
    }
    if group.balancer.is_some_and(|it| !it.checks) {
        let problem = "it changes nothing, as the balancer has `checks: false`";
        context.warn_if_written("group.balancer", &OF_A_CHECK, problem);
    }
    if group.price().is_none() && group.preemptible_price_per_hour.is_some() {
        let problem = "it changes nothing, as the VMs are ordinary; give price_per_hour too";
        context.warn("group.preemptible_price_per_hour", problem);
    }
    of_idle_traffic_keys(config, context);
    of_empty_checks(context);
    of_auto_scale(config, context);
    of_application(config, context);
}

fn of_idle_traffic_keys(config: &Config, context: &mut Context) {
    if config.group.balancer.is_some_and(|it| it.kind == BalancerKind::Network) {
        let problem = "it changes nothing, as a network balancer always divides by zone";
        context.warn_if_written("group.balancer", &["locality"], problem);
    } else {
        let problem = "it changes nothing, as only `kind: network` converges";
        context.warn_if_written("group.balancer", &["convergence"], problem);
    }
    if config.load.as_ref().is_some_and(|load| load.queueing.is_some()) {
        let problem = "it changes nothing, as with `client_timeout` queues set the latency";
        context.warn_if_written("load", &["overload_latency"], problem);
    } else {
        let problem =
            "it changes nothing, as `overload_latency` without `client_timeout` means no queues";
        context.warn_if_written("load", &["retries", "queue_limit", "probes_queue"], problem);
    }
}

fn of_application(config: &Config, context: &mut Context) {
    let Some(application) = &config.application else { return };
    let mut warn = |names, problem| context.warn_if_written("application", names, problem);
    if config.load.is_none() && application.cold_capacity > 0.0 {
        warn(&["warmup"], "it changes nothing, as without `load` only a cold_capacity of 0 counts");
    }
    if application.warmup.is_none() {
        warn(&["cold_capacity"], "it changes nothing, as there is no `warmup`");
    }
    if config.utilization_target().is_none() {
        warn(&["cold_cpu", "slow_cpu"], "it changes nothing, as no autoscaler goes by CPU use");
    } else if !has_slow_faults(config) {
        warn(&["slow_cpu"], "it changes nothing, as no event is `slow`");
    }
}

/// A key with nothing after it looks like a request for the defaults.
fn of_empty_checks(context: &mut Context) {
    for name in ["health_check", "balancer"] {
        let written = context.tree.find("group").and_then(|group| group.child(name));
        if written.is_some_and(|it| matches!(it.value, Value::Null) && !it.origin.spells_null()) {
            let problem = "it is empty, so there is none; write {} for the defaults, or null";
            context.warn(&format!("group.{name}"), problem);
        }
    }
}

fn of_auto_scale(config: &Config, context: &mut Context) {
    let Some(scale) = &config.group.auto_scale else { return };
    if config.load.is_none() {
        // A node group cannot be given one.
        let why = if config.group.is_of_nodes() { "" } else { "with no `load` " };
        let problem = format!("{why}the group is simulated at its floor of {}", config.group.size);
        context.warn("group.auto_scale", problem);
    } else if scale.utilization_target.or(scale.workload_target).is_none() {
        context.warn(
            "group.auto_scale",
            "it has no rule, so the group shrinks to its smallest size whatever the load",
        );
    }
    // The service's own sample goes below its stated range, so this is no refusal.
    if scale.measurement_duration < MINUTE {
        let time = exact(scale.measurement_duration);
        let problem = format!("{time} is below the service's stated minimum of 1m");
        context.warn("group.auto_scale.measurement_duration", problem);
    }
    if scale.stabilization_duration == 0 {
        let problem = "0s is below the service's stated minimum of 1m";
        context.warn("group.auto_scale.stabilization_duration", problem);
    }
}

/// Warns about the events that one written item stands for, which differ only in their zones.
pub(super) fn of_item(events: &[Event], config: &Config, largest_size: u32) -> Option<String> {
    let (event, group, end) = (events.first()?, &config.group, exact(config.duration));
    if let Trigger::At(first) | Trigger::Every(first) = event.trigger
        && first >= config.duration
    {
        let first = exact(first);
        return Some(format!("it never happens: it is due at {first}, and the run ends at {end}"));
    }
    if event.trigger.is_too_late(config.duration) {
        return Some(format!("it never happens: it is not due before the run ends at {end}"));
    }
    let is_idle = !group.preemptible && event.kind.needs_preemptible_vms();
    let is_probed = group.checks().any(|check| check.sees == Sees::Application);
    let warning = match &event.kind {
        EventKind::NoCapacity { .. } if is_idle => {
            "`no_capacity` changes nothing, as the group is not preemptible; `affects: all` holds \
             up ordinary VMs too"
        }
        EventKind::Spike { .. } if config.load.is_none() => {
            "`spike` overloads nothing, as without `load` capacity is unlimited"
        }
        EventKind::Fault(fault) => match (fault.kind, &fault.victims, fault.zone) {
            _ if is_idle => "`preempt` changes nothing, as the group is not preemptible",
            (FaultKind::Flaky { .. }, ..) if !is_probed => {
                "`flaky` fails no probe, as no health_check or balancer checks the application"
            }
            (_, Victims::Count(count), _) if *count > largest_size => {
                &format!("a count of {count} is above the size, so it hits every VM")
            }
            (_, Victims::Slots(slots), Some(zone)) if events.len() == 1 => {
                let slot = slots.iter().find(|&&slot| slot as usize % group.zones.len() != zone)?;
                &format!("slot {slot} is not in {}, so the fault misses it", group.zones[zone])
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(warning.to_owned())
}
