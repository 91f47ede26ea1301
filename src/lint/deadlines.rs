//! Whether a starting VM has a deadline, and can meet it.

use statrs::distribution::{ContinuousCDF, Normal};

use super::{Finding, REPLACES_THE_GROUP, Rule, Severity};
use crate::model::time::{LONGEST, MINUTE, SECOND, exact};
use crate::model::{Balancer, Check, Config, Distribution, GroupSpec, Millis, Sees, Strategy};
use crate::stats::Quantile;

/// A deadline that even this share of the fastest boots would miss counts as impossible.
const FAST_BOOTS: f64 = 0.01;
/// One that the boots slower than this share would miss is tight.
pub(super) const MOST_BOOTS: f64 = 0.9;

/// A status in which a starting VM waits for a check.
struct Stage<'a> {
    status: &'static str,
    key: &'static str,
    deadline: Option<Millis>,
    checks: &'a [Check],
    /// Terraform replaces the group to change the balancer's deadline, so other fixes come first.
    is_of_balancer: bool,
}

pub(super) fn findings(config: &Config) -> Vec<Finding> {
    let group = &config.group;
    let checking = Stage {
        status: "CHECKING_HEALTH",
        key: "max_checking_health_duration",
        deadline: group.max_checking_health_duration,
        checks: &group.health_checks,
        is_of_balancer: false,
    };
    let opening = awaited_balancer(group).map(|balancer| Stage {
        status: "OPENING_TRAFFIC",
        key: "max_opening_traffic_duration",
        deadline: balancer.max_opening_traffic_duration,
        checks: std::slice::from_ref(&balancer.check),
        is_of_balancer: true,
    });
    let stages = [checking].into_iter().filter(|it| !it.checks.is_empty()).chain(opening);
    let stages: Vec<_> = stages.collect();
    // This stage waits for the application, and a dead one sticks there.
    let first = stages.iter().position(|stage| stage.checks.iter().any(awaits_boot));
    let judge = |(position, stage): (usize, &Stage)| match (stage.deadline, Some(position) == first)
    {
        (Some(deadline), is_first) => too_short(stage, deadline, is_first.then_some(config)),
        (None, is_first) => is_first.then(|| no_deadline(stage)),
    };
    stages.iter().enumerate().filter_map(judge).collect()
}

pub(super) fn running_too_early(config: &Config) -> Option<Finding> {
    let group = &config.group;
    let slow_boot = slow_boot(config);
    let waits = group.health_checks.iter().any(awaits_boot)
        || awaited_balancer(group).is_some_and(|balancer| awaits_boot(&balancer.check))
        || group.startup_duration >= slow_boot;
    (!waits && group.settings.strategy == Strategy::Proactive).then(|| Finding {
        rule: Rule::RunningTooEarly,
        severity: Severity::Warning,
        problem: format!(
            "VMs count as running before they serve: startup_duration is {}, and a slow boot \
             ({}) takes {}",
            exact(group.startup_duration),
            slowest_boot(config).0,
            rounded(slow_boot)
        ),
        consequence: "A rollout stops the next VM while the last one still boots, so more VMs are \
                      out than max_unavailable says."
            .into(),
        fix: format!(
            "Add a health_check{}, or raise startup_duration to {}.",
            if group.health_checks.is_empty() { "" } else { " of the application" },
            rounded(slow_boot)
        ),
    })
}

/// Most boots are quicker.
pub(crate) fn slow_boot(config: &Config) -> Millis {
    time_to_boot(config, MOST_BOOTS)
}

pub(super) fn time_to_boot(config: &Config, share: f64) -> Millis {
    quantile(slowest_boot(config).1, share)
}

/// Of the kinds of boot that the group meets, with its key.
fn slowest_boot(config: &Config) -> (&'static str, &Distribution) {
    let (timings, slow) = (&config.timings, |boot| quantile(boot, MOST_BOOTS));
    match &timings.first_boot {
        Some(first) if config.creates_vms() && slow(first) > slow(&timings.boot) => {
            ("timings.first_boot", first)
        }
        _ => ("timings.boot", &timings.boot),
    }
}

fn awaits_boot(check: &Check) -> bool {
    check.sees != Sees::Host
}

/// The balancer, if a starting VM waits for its check.
fn awaited_balancer(group: &GroupSpec) -> Option<&Balancer> {
    group.balancer.as_ref().filter(|balancer| balancer.checks && !balancer.ignore_health_checks)
}

fn no_deadline(Stage { status, key, is_of_balancer, .. }: &Stage) -> Finding {
    let long_enough = "to a few times the application's start-up";
    let fix = match is_of_balancer {
        false => format!("Set {key} {long_enough}."),
        true => format!(
            "Add a health_check, and set max_checking_health_duration {long_enough}. Avoid {key}: \
             {REPLACES_THE_GROUP}."
        ),
    };
    Finding {
        rule: Rule::NoDeadline,
        severity: Severity::Warning,
        problem: "a starting VM has no deadline".into(),
        consequence: format!(
            "One that never turns healthy waits in {status} for ever. It holds its place in \
             max_unavailable or max_expansion, which can block all healing and updates."
        ),
        fix,
    }
}

/// `booting` is given if the application may still be booting when the stage begins.
fn too_short(stage: &Stage, deadline: Millis, booting: Option<&Config>) -> Option<Finding> {
    let boot = |share| {
        booting.map_or(0, |config| {
            quantile(slowest_boot(config).1, share).saturating_sub(config.group.startup_duration)
        })
    };
    let boot_key = booting.map_or("timings.boot", |config| slowest_boot(config).0);
    // The first probe that passes may come at once, or a whole interval later.
    let passing = |lead: u32| {
        let time = |check: &Check| {
            check.interval.saturating_mul((check.healthy_threshold - 1 + lead).into()).min(LONGEST)
        };
        stage.checks.iter().map(time).max().unwrap_or(0)
    };
    let (least, ample) = (boot(FAST_BOOTS) + passing(0), boot(MOST_BOOTS) + passing(1));
    let (key, shown) = (stage.key, exact(deadline));
    let (rule, severity, cause) = if deadline <= passing(0) {
        let cause = format!("passing the check alone takes at least {}", exact(passing(0)));
        (Rule::ImpossibleDeadline, Severity::Serious, cause)
    } else if deadline <= least {
        let cause = format!("even a fast boot ({boot_key}) and the check take {}", rounded(least));
        (Rule::ImpossibleDeadline, Severity::Serious, cause)
    } else if deadline < ample {
        let cause = format!("a slow start ({boot_key} and the check) takes {}", rounded(ample));
        (Rule::TightDeadline, Severity::Warning, cause)
    } else {
        return None;
    };
    let consequence = match severity {
        Severity::Serious if boot_key == "timings.first_boot" => {
            "Every new VM is removed before it can pass, in an endless loop."
        }
        Severity::Serious => {
            "Every VM that starts is stopped before it can pass, in an endless loop."
        }
        Severity::Warning => "Some healthy VMs are stopped before they pass, and must start again.",
    };
    let raised = exact((2 * ample).next_multiple_of(MINUTE));
    let last_resort = format!("Raising {key} to {raised} also works, but {REPLACES_THE_GROUP}.");
    let fix = match stage.is_of_balancer {
        false => format!("Raise {key} to {raised} or more."),
        true if deadline < passing(1) => {
            format!("Lower the balancer's interval or its healthy_threshold. {last_resort}")
        }
        true => format!("Add a health_check, which waits for the boot first. {last_resort}"),
    };
    Some(Finding {
        rule,
        severity,
        problem: format!("{key} is {shown}, but {cause}"),
        consequence: consequence.into(),
        fix,
    })
}

pub(super) fn rounded(time: Millis) -> String {
    exact(time.next_multiple_of(SECOND))
}

/// The time that this share of the draws is within.
pub(super) fn quantile(distribution: &Distribution, share: f64) -> Millis {
    let hazard = -(1.0 - share).ln();
    let time = match *distribution {
        Distribution::Constant(time) => time as f64,
        Distribution::Uniform { min, max } => min as f64 + share * (max - min) as f64,
        Distribution::Exponential { mean } => mean as f64 * hazard,
        Distribution::Weibull { scale, shape } => scale as f64 * hazard.powf(shape.recip()),
        Distribution::Lognormal { median, sigma } => {
            median as f64 * (sigma * Normal::standard().inverse_cdf(share)).exp()
        }
        Distribution::Samples(ref samples) => {
            let mut samples = samples.clone();
            let index = Quantile::index(samples.len(), share);
            *samples.select_nth_unstable(index).1 as f64
        }
    };
    (time as Millis).min(LONGEST)
}
