//! The group and its settings.

use super::Context;
use crate::input::quoted;
use crate::model::facts::{Placement, Tie};
use crate::model::time::{SECOND, exact};
use crate::model::{
    AutoScale, Balancer, BalancerKind, Check, Distribution, GroupKind, GroupSpec, Healing, Load,
    Millis, Settings,
};
use crate::scenario::format::{self, RuleType};
use crate::scenario::{ScenarioError, defaults};

pub(super) fn group(
    written: &format::Group,
    load: Option<&Load>,
    context: &Context,
) -> Result<GroupSpec, ScenarioError> {
    let kind = written.kind.unwrap_or_default();
    if kind == GroupKind::Nodes {
        refuse_what_nodes_lack(written, load, context)?;
    }
    let size = size(written, context)?;
    let zones = zones(written, context)?;
    let per_zone = written.per_zone.unwrap_or(false) && zones.len() > 1;
    let auto_scale = written.auto_scale.as_ref();
    let auto_scale =
        auto_scale.map(|it| self::auto_scale(it, size, zones.len(), per_zone, load, context));
    let auto_scale = auto_scale.transpose()?;
    if kind.is_instances() && auto_scale.is_some_and(|it| size == 0 && it.workload_target.is_none())
    {
        return Err(context.refuse(
            "group.auto_scale.initial_size",
            "`0` needs a custom rule of type workload, as an empty group has no VM to measure",
        ));
    }
    let floor = auto_scale.map_or(0, |scale| scale.min_zone_size * zones.len() as u32);
    let size = if auto_scale.is_some() && load.is_none() { floor.max(1) } else { size.max(floor) };
    Ok(GroupSpec {
        kind,
        size,
        zones,
        per_zone,
        preemptible: written.preemptible.unwrap_or(false),
        settings: settings(written, size, context)?,
        minimal_action: *written.minimal_action,
        startup_duration: written.startup_duration.unwrap_or(0),
        health_checks: health_checks(written, context)?,
        max_checking_health_duration: deadline(
            "group.max_checking_health_duration",
            *written.max_checking_health_duration,
            context,
        )?,
        balancer: written.balancer.as_ref().map(|it| balancer(it, context)).transpose()?,
        convergence: convergence(written, context)?,
        auto_scale,
        price_per_hour: *written.price_per_hour,
        preemptible_price_per_hour: *written.preemptible_price_per_hour,
        stateful: written.stateful.unwrap_or(false),
    })
}

/// A key may still be written with the value that changes nothing.
fn refuse_what_nodes_lack(
    written: &format::Group,
    load: Option<&Load>,
    context: &Context,
) -> Result<(), ScenarioError> {
    fn is_set<T: Default + PartialEq>(value: Option<T>) -> bool {
        value.is_some_and(|it| it != T::default())
    }
    if load.is_some() {
        let problem = "pods are not simulated; give the nodes that they need in slo.min_serving";
        return Err(context.refuse("load", problem));
    }
    let keys = [
        ("health_check", written.health_check.as_ref().is_some_and(|it| !it.0.is_empty())),
        ("max_checking_health_duration", is_set(*written.max_checking_health_duration)),
        ("balancer", written.balancer.is_some()),
        ("max_creating", is_set(*written.max_creating)),
        ("max_deleting", is_set(*written.max_deleting)),
        ("startup_duration", is_set(*written.startup_duration)),
        ("strategy", is_set(*written.strategy)),
        ("minimal_action", written.minimal_action.is_some()),
        ("auto_healing_action", is_set(*written.auto_healing_action)),
    ];
    keys.iter().find(|(_, is_set)| *is_set).map_or(Ok(()), |(key, _)| {
        Err(context.refuse(&format!("group.{key}"), "a node group has no such setting; remove it"))
    })
}

pub(super) fn placement(written: &format::Group) -> Placement {
    let of_kind = (*written.kind == Some(GroupKind::Nodes)).then_some(Tie::NodeGroup);
    Placement {
        spare_zones: written.spare_zones.iter().flatten().map(|zone| zone.0.clone()).collect(),
        platform: written.platform.clone(),
        ties: written.ties.iter().flatten().map(|tie| tie.0).chain(of_kind).collect(),
    }
}

fn size(written: &format::Group, context: &Context) -> Result<u32, ScenarioError> {
    let required = |key| {
        context.refuse(
            key,
            format!("it is required; expected a whole number from 1 to {}", GroupSpec::MAX_SIZE),
        )
    };
    match (*written.size, &written.auto_scale) {
        (Some(size), None) => Ok(size),
        (None, Some(scale)) => {
            scale.initial_size.ok_or_else(|| required("group.auto_scale.initial_size"))
        }
        (None, None) => Err(required("group.size")),
        (Some(_), Some(_)) => Err(context.clash(
            &["group.size", "group.auto_scale"],
            "group.size and group.auto_scale exclude each other; remove one, or set it to null",
        )),
    }
}

fn zones(written: &format::Group, context: &Context) -> Result<Vec<String>, ScenarioError> {
    let Some(listed) = &written.zones else { return Ok(vec![defaults::ZONE.to_owned()]) };
    if !(1..=GroupSpec::MAX_ZONES).contains(&listed.len()) {
        let problem =
            format!("{} are listed; expected 1 to {}", listed.len(), GroupSpec::MAX_ZONES);
        return Err(context.refuse("group.zones", problem));
    }
    let mut zones: Vec<String> = Vec::new();
    for zone in listed.iter().map(|zone| &zone.0) {
        if zones.iter().any(|earlier| earlier.eq_ignore_ascii_case(zone)) {
            let key = format!("group.zones.{}", zones.len());
            return Err(context.refuse(&key, format!("{} is listed twice", quoted(zone))));
        }
        zones.push(zone.clone());
    }
    Ok(zones)
}

fn settings(
    written: &format::Group,
    size: u32,
    context: &Context,
) -> Result<Settings, ScenarioError> {
    let kind = written.kind.unwrap_or_default();
    // Node groups have only today's rule.
    let healing = if kind.is_instances() { Healing::default() } else { Healing::RestartFirst };
    let settings = Settings {
        max_unavailable: written.max_unavailable.unwrap_or(0),
        max_expansion: written.max_expansion.unwrap_or(kind.default_expansion()),
        max_creating: written.max_creating.unwrap_or(0),
        max_deleting: written.max_deleting.unwrap_or(0),
        healing: written.healing.unwrap_or(healing),
        auto_healing_action: written.auto_healing_action.unwrap_or_default(),
        strategy: written.strategy.unwrap_or_default(),
        quota: *written.quota,
        auto_scaled: written.auto_scale.is_some(),
    };
    if settings.max_unavailable == 0 && settings.max_expansion == 0 {
        return Err(context.clash(
            &["group.max_unavailable", "group.max_expansion"],
            "max_unavailable and max_expansion may not both be 0; set one of them to 1 or more",
        ));
    }
    if let Some(quota) = settings.quota.filter(|&quota| quota < size) {
        let message = format!("group.quota: `{quota}` is below the size; expected at least {size}");
        return Err(context.clash(&["group.quota", "group.size"], message));
    }
    Ok(settings)
}

fn health_checks(written: &format::Group, context: &Context) -> Result<Vec<Check>, ScenarioError> {
    const KEY: &str = "group.health_check";
    let checks = written.health_check.as_ref().map_or(&[][..], |checks| &checks.0);
    if checks.len() > GroupSpec::MAX_HEALTH_CHECKS {
        let problem = format!(
            "{} are listed; expected at most {}",
            checks.len(),
            GroupSpec::MAX_HEALTH_CHECKS
        );
        return Err(context.refuse(KEY, problem));
    }
    let key = |index: usize| {
        let item = format!("{KEY}.{index}");
        if context.tree.find(&item).is_some() { item } else { KEY.to_owned() }
    };
    checks
        .iter()
        .enumerate()
        .map(|(index, check)| health_check(&key(index), check, context))
        .collect()
}

fn health_check(
    key: &str,
    written: &format::HealthCheck,
    context: &Context,
) -> Result<Check, ScenarioError> {
    let check = check(
        Check { sees: written.sees.unwrap_or_default(), ..Check::default() },
        [*written.interval, *written.timeout],
        [*written.unhealthy_threshold, *written.healthy_threshold],
    );
    if check.interval < check.timeout + SECOND {
        let [interval, timeout, least] =
            [check.interval, check.timeout, check.timeout + SECOND].map(exact);
        return Err(context.clash(
            &[&format!("{key}.interval"), &format!("{key}.timeout")],
            format!("{key}: an interval of {interval} is too short for a timeout of {timeout}; expected at least {least}, the timeout plus 1s"),
        ));
    }
    Ok(check)
}

fn check(
    default: Check,
    [interval, timeout]: [Option<Millis>; 2],
    [unhealthy, healthy]: [Option<u32>; 2],
) -> Check {
    Check {
        interval: interval.unwrap_or(default.interval),
        timeout: timeout.unwrap_or(default.timeout),
        unhealthy_threshold: unhealthy.unwrap_or(default.unhealthy_threshold),
        healthy_threshold: healthy.unwrap_or(default.healthy_threshold),
        ..default
    }
}

fn deadline(
    key: &str,
    written: Option<Millis>,
    context: &Context,
) -> Result<Option<Millis>, ScenarioError> {
    match written {
        Some(time @ 1..SECOND) => Err(context.refuse(
            key,
            format!("`{}` is too short; expected at least 1s, or 0s for no deadline", exact(time)),
        )),
        _ => Ok(written.filter(|&time| time > 0)),
    }
}

fn balancer(written: &format::Balancer, context: &Context) -> Result<Balancer, ScenarioError> {
    let kind = written.kind.unwrap_or_default();
    let checks = written.checks.unwrap_or(true);
    if !checks && kind == BalancerKind::Network {
        return Err(context.clash(
            &["group.balancer.checks", "group.balancer.kind"],
            "group.balancer.checks: a network balancer always checks its targets; `false` needs `kind: application`",
        ));
    }
    let threshold = |name: &str, count: Option<u32>| match (count, kind) {
        (Some(0), BalancerKind::Network) => Err(context.refuse(
            &format!("group.balancer.{name}"),
            "`0` is out of range for a network balancer; expected a whole number from 2 to 10",
        )),
        _ => Ok(count.map(|count| count.max(1))),
    };
    Ok(Balancer {
        kind,
        check: check(
            Check { sees: written.sees.unwrap_or_default(), ..kind.default_check() },
            [*written.interval, *written.timeout],
            [
                threshold("unhealthy_threshold", *written.unhealthy_threshold)?,
                threshold("healthy_threshold", *written.healthy_threshold)?,
            ],
        ),
        max_opening_traffic_duration: deadline(
            "group.balancer.max_opening_traffic_duration",
            *written.max_opening_traffic_duration,
            context,
        )?,
        ignore_health_checks: written.ignore_health_checks.unwrap_or(false),
        panic_threshold: written.panic_threshold.unwrap_or(0.0),
        checks,
        hand_made_targets: written.hand_made_targets.unwrap_or(false),
        lag: written.lag.unwrap_or(0),
        locality: written
            .locality
            .filter(|_| kind == BalancerKind::Application)
            .unwrap_or_default(),
    })
}

fn convergence(
    written: &format::Group,
    context: &Context,
) -> Result<Option<Distribution>, ScenarioError> {
    let Some(balancer) = &written.balancer else { return Ok(None) };
    let time = context.timing("group.balancer.convergence", &balancer.convergence)?;
    let applies = balancer.kind.unwrap_or_default() == BalancerKind::Network;
    Ok(time.filter(|time| applies && *time != Distribution::Constant(0)))
}

fn auto_scale(
    written: &format::AutoScale,
    size: u32,
    zones: usize,
    per_zone: bool,
    load: Option<&Load>,
    context: &Context,
) -> Result<AutoScale, ScenarioError> {
    let largest = GroupSpec::LARGEST_IN_SERVICE * if per_zone { zones as u32 } else { 1 };
    let max_size = written.max_size.filter(|&size| size > 0).unwrap_or(largest);
    let min_zone_size = written.min_zone_size.unwrap_or(0);
    for (name, least) in [("initial_size", size), ("min_zone_size", min_zone_size * zones as u32)] {
        if max_size < least {
            return Err(context.clash(
                &["group.auto_scale.max_size", &format!("group.auto_scale.{name}")],
                format!("group.auto_scale: a max_size of {max_size} is too small for {name}; expected at least {least}"),
            ));
        }
    }
    let [utilization_target, workload_target] = targets(written, load, context)?;
    Ok(AutoScale {
        scope: written.auto_scale_type.filter(|_| !per_zone).unwrap_or_default(),
        initial_size: size,
        max_size,
        min_zone_size,
        measurement_duration: written
            .measurement_duration
            .or_default(&defaults::MEASUREMENT_DURATION),
        warmup_duration: written.warmup_duration.unwrap_or(0),
        stabilization_duration: written
            .stabilization_duration
            .or_default(&defaults::STABILIZATION_DURATION),
        utilization_target,
        workload_target,
    })
}

/// The utilisation and workload targets. The rule that asks for most VMs wins, so the lowest does.
fn targets(
    written: &format::AutoScale,
    load: Option<&Load>,
    context: &Context,
) -> Result<[Option<f64>; 2], ScenarioError> {
    let rules = written.custom_rules.as_deref().unwrap_or_default();
    if rules.len() > 3 {
        return Err(context.refuse(
            "group.auto_scale.custom_rules",
            format!("{} are listed; expected at most 3", rules.len()),
        ));
    }
    let cpu_rule = written.cpu_utilization_rule.as_ref().map(|rule| rule.utilization_target.0);
    if cpu_rule.is_some() && written.cpu_utilization_target.is_some() {
        return Err(context.clash(
            &["group.auto_scale.cpu_utilization_target", "group.auto_scale.cpu_utilization_rule"],
            "cpu_utilization_target and cpu_utilization_rule are one setting; remove one, or set it to null",
        ));
    }
    let of_type = |wanted| {
        rules.iter().filter(move |rule| rule.rule_type.0 == wanted).map(|rule| rule.target.0)
    };
    let custom =
        of_type(RuleType::Utilization).filter_map(|target| Some(target / load?.vm_capacity));
    let utilization = custom.chain(cpu_rule).chain(*written.cpu_utilization_target);
    Ok([utilization.reduce(f64::min), of_type(RuleType::Workload).reduce(f64::min)])
}
