//! The values that can be simulated, but that the service does not accept.

use super::time::{MINUTE, SECOND, exact};
use super::{BalancerKind, Check, Config, EventKind, GroupSpec, ScaleScope};

impl Config {
    /// One line for each such value, as `key: problem`.
    pub fn refused_by_service(&self) -> Vec<String> {
        let group = &self.group;
        let too_large = |key: &str, size: u32| too_large(key, size.div_ceil(group.groups()));
        let mut refused = Vec::from_iter(match group.auto_scale {
            Some(scale) => too_large("group.auto_scale.max_size", scale.max_size),
            None => too_large("group.size", group.size),
        });
        refused.extend(self.events.iter().filter_map(|event| match event.kind {
            EventKind::Resize { size } => too_large(&format!("events.{}", event.item), size),
            _ => None,
        }));
        if let Some(scale) = group.auto_scale
            && !group.is_of_nodes()
            && scale.scope == ScaleScope::Zonal
            && scale.workload_target.is_none()
            && (scale.initial_size.max(scale.min_zone_size * group.zones.len() as u32) as usize)
                < group.zones.len()
        {
            refused.push(format!(
                "group.auto_scale.initial_size: the service refuses {}; without a workload rule \
                 it needs a VM in each of the {} zones",
                scale.initial_size,
                group.zones.len()
            ));
        }
        if let Some(time @ 1..MINUTE) = group.auto_scale.map(|it| it.stabilization_duration) {
            refused.push(format!(
                "group.auto_scale.stabilization_duration: the service refuses {}; it takes 1m to 30m",
                exact(time)
            ));
        }
        if group.max_checking_health_duration.is_some() && group.health_checks.is_empty() {
            refused.push(
                "group.max_checking_health_duration: it changes nothing, as the group has no \
                 health_check, and the service refuses it without one"
                    .to_owned(),
            );
        }
        if let Some(balancer) = group.balancer.filter(|it| it.kind == BalancerKind::Network) {
            refused.extend(of_network_check(balancer.check));
        }
        refused
    }
}

fn too_large(key: &str, size: u32) -> Option<String> {
    let limit = GroupSpec::LARGEST_IN_SERVICE;
    (size > limit)
        .then(|| format!("{key}: {size} is above the service's limit of {limit} VMs in a group"))
}

fn of_network_check(check: Check) -> impl Iterator<Item = String> {
    let times = [("interval", check.interval), ("timeout", check.timeout)]
        .into_iter()
        .filter(|(_, time)| !(SECOND..=MINUTE).contains(time))
        .map(|(name, time)| (name, exact(time), "1s to 1m"));
    let thresholds = [
        ("unhealthy_threshold", check.unhealthy_threshold),
        ("healthy_threshold", check.healthy_threshold),
    ]
    .into_iter()
    .filter(|(_, count)| !(2..=10).contains(count))
    .map(|(name, count)| (name, count.to_string(), "2 to 10"));
    times.chain(thresholds).map(|(name, value, range)| {
        format!(
            "group.balancer.{name}: the service refuses {value}; a network balancer takes {range}"
        )
    })
}
