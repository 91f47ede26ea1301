//! Whether a rollout and the autoscaler wait for the application to warm up.

use super::deadlines::{MOST_BOOTS, quantile, rounded, time_to_boot};
use super::{Finding, Rule, Severity};
use crate::model::time::{HOUR, MINUTE, exact};
use crate::model::{Config, Millis, Sees, Strategy, Trigger};
use crate::scenario::percentage;

/// From power-on until a VM has its whole capacity. About this share of VMs takes no longer.
pub(crate) fn time_to_serve(config: &Config, share: f64) -> Millis {
    time_to_boot(config, share) + config.costly_warmup().map_or(0, |it| quantile(it, share))
}

/// From power-on until the stalls that follow every boot have passed, if there are any.
pub(crate) fn time_past_stalls(config: &Config, share: f64) -> Option<Millis> {
    let ends = config.events.iter().filter_map(|event| {
        let Trigger::AfterBoot(delay) = event.trigger else { return None };
        Some(delay + quantile(event.kind.fault()?.lasts.as_ref()?, share))
    });
    Some(time_to_boot(config, share) + ends.max()?)
}

pub(super) fn cold_rollout(config: &Config) -> Option<Finding> {
    config.costly_warmup()?;
    let (group, warm) = (&config.group, time_to_serve(config, MOST_BOOTS));
    let warming = group.auto_scale.map_or(0, |scale| scale.warmup_duration);
    let waits = time_to_warmup_stage(config) + warming >= warm;
    let consequence = match config.application.as_ref()?.cold_capacity {
        0.0 => "A rollout stops the next VM while the last one passes its checks but does not \
                serve, so more VMs are out than max_unavailable says."
            .to_owned(),
        share => format!(
            "A rollout stops warm VMs while the new ones have {} of their capacity.",
            percentage(share)
        ),
    };
    (!waits && group.settings.strategy == Strategy::Proactive).then(|| Finding {
        rule: Rule::ColdRollout,
        severity: Severity::Warning,
        problem: format!(
            "VMs count as running while they are cold: startup_duration is {}, and a slow boot \
             and application.warmup take {}",
            exact(group.startup_duration),
            rounded(warm)
        ),
        consequence,
        fix: format!(
            "Raise startup_duration to {}. If only traffic warms the application up, replace fewer \
             VMs at once instead.",
            rounded(warm.min(HOUR))
        ),
    })
}

pub(super) fn cold_cpu(config: &Config) -> Option<Finding> {
    let (application, scale) = (config.application.as_ref()?, config.group.auto_scale?);
    let warmup = application.warmup.as_ref().map_or(0, |it| quantile(it, MOST_BOOTS));
    let warm = time_to_boot(config, MOST_BOOTS) + warmup;
    let needed = warm.saturating_sub(time_to_warmup_stage(config));
    let misleads = application.cold_cpu > config.utilization_target()?;
    (misleads && scale.warmup_duration < needed).then(|| Finding {
        rule: Rule::ColdCpu,
        severity: Severity::Warning,
        problem: format!(
            "the autoscaler measures VMs that boot or are cold, at {} of their CPU",
            percentage(application.cold_cpu)
        ),
        consequence: "Each start makes it add VMs, whose own starts make it add more.".into(),
        fix: match needed <= 10 * MINUTE {
            true => format!("Raise auto_scale.warmup_duration to {}.", rounded(needed)),
            false => format!(
                "Raise auto_scale.warmup_duration to 10m, and startup_duration to {}.",
                rounded(warm - 10 * MINUTE)
            ),
        },
    })
}

/// From power-on until a VM that boots slowly has passed its checks.
fn time_to_warmup_stage(config: &Config) -> Millis {
    let group = &config.group;
    let of_balancer = group.balancer.filter(|it| it.checks && !it.ignore_health_checks);
    let mut checks = group.health_checks.iter().copied().chain(of_balancer.map(|it| it.check));
    let awaits_boot = checks.any(|check| check.sees != Sees::Host);
    group.startup_duration.max(if awaits_boot { time_to_boot(config, MOST_BOOTS) } else { 0 })
}
