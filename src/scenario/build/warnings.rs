//! What is allowed, but will not do what its author probably expects.

use super::Context;
use crate::model::time::{MINUTE, exact};
use crate::model::{
    BalancerKind, Event, EventKind, FaultKind, GroupSpec, MinServing, Start, Trigger, Victims,
    World,
};
use crate::scenario::tree::Value;
use crate::sheet::quoted;

pub(super) fn of_settings(world: &World, context: &mut Context) {
    let group = &world.group;
    if group.size > GroupSpec::LARGEST_IN_SERVICE && group.auto_scale.is_none() {
        context.warn("group.size", above_the_service(group.size));
    }
    if let MinServing::Count(count) = world.slo.min_serving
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
    if world.start == Start::Steady && !group.preemptible {
        context.warn("start", "`steady` changes nothing, as the group is not preemptible");
    }
    if group.max_checking_health_duration.is_some() && group.health_checks.is_empty() {
        let problem = "it changes nothing, as the group has no health_check";
        context.warn("group.max_checking_health_duration", problem);
    }
    if group.balancer.is_some_and(|it| it.kind == BalancerKind::Network && it.panic_threshold > 0.0)
    {
        let problem = "it changes nothing, as only `kind: application` panics";
        context.warn("group.balancer.panic_threshold", problem);
    }
    of_empty_checks(context);
    of_auto_scale(world, context);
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

fn of_auto_scale(world: &World, context: &mut Context) {
    let Some(scale) = &world.group.auto_scale else { return };
    if world.load.is_none() {
        let problem =
            format!("with no `load` the group stays at its initial_size of {}", world.group.size);
        context.warn("group.auto_scale", problem);
    } else if scale.utilization_target.or(scale.workload_target).is_none() {
        context.warn("group.auto_scale", "it has no rule, so the size does not follow the load");
    }
    if scale.max_size > GroupSpec::LARGEST_IN_SERVICE {
        context.warn("group.auto_scale.max_size", above_the_service(scale.max_size));
    }
    // The service's own samples and real definitions go below its stated range.
    for (name, time) in [
        ("measurement_duration", scale.measurement_duration),
        ("stabilization_duration", scale.stabilization_duration),
    ] {
        if time < MINUTE {
            let problem = format!("{} is below the service's stated minimum of 1m", exact(time));
            context.warn(&format!("group.auto_scale.{name}"), problem);
        }
    }
}

fn above_the_service(size: u32) -> String {
    format!(
        "{size} is above the service's limit of {} VMs in a group",
        GroupSpec::LARGEST_IN_SERVICE
    )
}

pub(super) fn of_event(event: &Event, world: &World, largest_size: u32) -> Option<String> {
    if let Trigger::At(first) | Trigger::Every(first) = event.trigger
        && first >= world.duration
    {
        let [first, end] = [first, world.duration].map(exact);
        return Some(format!("it never happens: it is due at {first}, and the run ends at {end}"));
    }
    let group = &world.group;
    match &event.kind {
        EventKind::Resize { size } if *size > GroupSpec::LARGEST_IN_SERVICE => {
            Some(above_the_service(*size))
        }
        EventKind::NoCapacity { .. } if !group.preemptible => {
            Some("`no_capacity` changes nothing, as the group is not preemptible".to_owned())
        }
        EventKind::Spike { .. } if world.load.is_none() => {
            Some("`spike` overloads nothing, as without `load` capacity is unlimited".to_owned())
        }
        EventKind::Fault(fault) => match (fault.kind, &fault.victims, fault.zone) {
            (FaultKind::Preempt, ..) if !group.preemptible => {
                Some("`preempt` stops VMs although the group is not preemptible".to_owned())
            }
            (FaultKind::Flaky { .. }, ..)
                if group.health_checks.is_empty() && group.balancer.is_none() =>
            {
                Some("`flaky` changes nothing, as there is no health_check or balancer".to_owned())
            }
            (_, Victims::Count(count), _) if *count > largest_size => {
                Some(format!("a count of {count} is above the size, so it strikes every VM"))
            }
            (_, Victims::Slots(slots), Some(zone)) => {
                let slot = slots.iter().find(|&&slot| slot as usize % group.zones.len() != zone)?;
                Some(format!("slot {slot} is not in {}, so it is spared", group.zones[zone]))
            }
            _ => None,
        },
        _ => None,
    }
}
