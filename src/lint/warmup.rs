//! Whether a rollout and the autoscaler wait for the application to warm up.

use super::boots::{MOST_BOOTS, quantile, rounded, time_to_boot};
use super::deadlines::time_to_pass;
use super::finding::{Draft, Rule, Severity::Warning};
use crate::change::{Design, STARTUP_DURATION, Value, WARMUP_DURATION};
use crate::model::time::{HOUR, MINUTE, SECOND, exact};
use crate::model::{Config, Millis, Strategy, Trigger};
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

pub(super) fn cold_rollout(config: &Config) -> Option<Draft> {
    config.costly_warmup()?;
    let (group, warm) = (&config.group, time_to_serve(config, MOST_BOOTS));
    let warming = group.auto_scale.map_or(0, |scale| scale.warmup_duration);
    let waits = time_to_pass(config) + warming >= warm;
    let consequence = match config.application.as_ref()?.cold_capacity {
        0.0 => "A rollout stops the next VM while the last one passes its checks but does not \
                serve, so more VMs are out than max_unavailable says."
            .to_owned(),
        share => format!(
            "A rollout stops warm VMs while the new ones have {} of their capacity.",
            percentage(share)
        ),
    };
    let problem = format!(
        "VMs count as running while they are cold: startup_duration is {}, and a slow boot and \
         application.warmup take {}",
        exact(group.startup_duration),
        rounded(warm)
    );
    (!waits && group.settings.strategy == Strategy::Proactive).then(|| {
        let wait = Value::Time(warm.next_multiple_of(10 * SECOND).min(HOUR));
        let draft = Rule::ColdRollout.found(Warning, problem, consequence);
        draft
            .fix([Design::of(&STARTUP_DURATION, wait)])
            .or("replace fewer VMs at once, if only traffic warms the application up")
    })
}

pub(super) fn cold_cpu(config: &Config) -> Option<Draft> {
    let (application, scale) = (config.application.as_ref()?, config.group.auto_scale?);
    let warmup = application.warmup.as_ref().map_or(0, |it| quantile(it, MOST_BOOTS));
    let warm = time_to_boot(config, MOST_BOOTS) + warmup;
    let needed = warm.saturating_sub(time_to_pass(config));
    let misleads = application.cold_cpu > config.utilization_target()?;
    let problem = format!(
        "the autoscaler measures VMs that boot or are cold, at {} of their CPU",
        percentage(application.cold_cpu)
    );
    let consequence = "Each start makes it add VMs, whose own starts make it add more.";
    (misleads && scale.warmup_duration < needed).then(|| {
        let time = |time: Millis| Value::Time(time.next_multiple_of(10 * SECOND));
        let fix = Design::of(&WARMUP_DURATION, time(needed.min(10 * MINUTE)));
        let longer = fix.clone().with(&STARTUP_DURATION, time(warm.saturating_sub(10 * MINUTE)));
        Rule::ColdCpu.found(Warning, problem, consequence).fix([fix, longer])
    })
}
