//! Whether a starting VM has a deadline, and can meet it.

use super::boots::{MOST_BOOTS, quantile, rounded, slow_boot, slowest_boot};
use super::checks::{ample_deadline, sighted_check};
use super::finding::Severity::{Serious, Warning};
use super::finding::{Draft, Rule};
use crate::change::{DEADLINE, Design, Key, OPENING_DEADLINE, STARTUP_DURATION, Value};
use crate::model::time::{LONGEST, SECOND, exact};
use crate::model::{Balancer, Check, Config, GroupSpec, Millis, Sees, Strategy};
use crate::scenario::Scenario;

/// A deadline that even this share of the fastest boots would miss counts as impossible.
const FAST_BOOTS: f64 = 0.01;

/// A status in which a starting VM waits for a check.
struct Stage<'a> {
    status: &'static str,
    key: &'static Key,
    deadline: Option<Millis>,
    checks: &'a [Check],
}

pub(super) fn of_stages(scenario: &Scenario) -> Vec<Draft> {
    let group = &scenario.config().group;
    let checking = Stage {
        status: "CHECKING_HEALTH",
        key: &DEADLINE,
        deadline: group.max_checking_health_duration,
        checks: &group.health_checks,
    };
    let opening = awaited_balancer(group).map(|balancer| Stage {
        status: "OPENING_TRAFFIC",
        key: &OPENING_DEADLINE,
        deadline: balancer.max_opening_traffic_duration,
        checks: std::slice::from_ref(&balancer.check),
    });
    let stages = [checking].into_iter().filter(|it| !it.checks.is_empty()).chain(opening);
    let stages: Vec<_> = stages.collect();
    // This stage waits for the application, and a dead one sticks there.
    let first = stages.iter().position(|stage| stage.checks.iter().any(awaits_boot));
    let judge = |(position, stage): (usize, &Stage)| {
        let is_first = Some(position) == first;
        let draft = match stage.deadline {
            Some(deadline) => too_short(scenario, stage, deadline, is_first),
            None => is_first.then(|| no_deadline(stage)),
        }?;
        let ample = Design::of(stage.key, Value::Time(ample_deadline(scenario)));
        // Terraform replaces the group to change the balancer's deadline, so that comes last.
        Some(match stage.key.replaces_group {
            false => draft.fix([ample]),
            true if is_first => draft.fix([sighted_check(scenario), ample]),
            true => draft.fix([ample]).or("lower the balancer's interval or its healthy_threshold"),
        })
    };
    stages.iter().enumerate().filter_map(judge).collect()
}

pub(super) fn running_too_early(scenario: &Scenario) -> Option<Draft> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let slow_boot = slow_boot(config);
    let waits = time_to_pass(config) >= slow_boot;
    let problem = format!(
        "VMs count as running before they serve: startup_duration is {}, and a slow boot ({}) \
         takes {}",
        exact(group.startup_duration),
        slowest_boot(config).0,
        rounded(slow_boot)
    );
    let consequence = "A rollout stops the next VM while the last one still boots, so more VMs are \
        out than max_unavailable says.";
    (!waits && group.settings.strategy == Strategy::Proactive).then(|| {
        let wait = Design::of(&STARTUP_DURATION, Value::Time(slow_boot.next_multiple_of(SECOND)));
        let draft = Rule::RunningTooEarly.found(Warning, problem, consequence);
        draft.fix([wait]).or("add a health_check of the application")
    })
}

/// From power-on until a VM that boots slowly has passed its checks.
pub(super) fn time_to_pass(config: &Config) -> Millis {
    let group = &config.group;
    let mut checks = group.health_checks.iter().chain(awaited_balancer(group).map(|it| &it.check));
    group.startup_duration.max(if checks.any(awaits_boot) { slow_boot(config) } else { 0 })
}

fn awaits_boot(check: &Check) -> bool {
    check.sees != Sees::Host
}

/// The balancer, if a starting VM waits for its check.
fn awaited_balancer(group: &GroupSpec) -> Option<&Balancer> {
    group.balancer.as_ref().filter(|balancer| balancer.checks && !balancer.ignore_health_checks)
}

fn no_deadline(Stage { status, .. }: &Stage) -> Draft {
    let consequence = format!(
        "One that never turns healthy waits in {status} for ever. It holds its place in \
         max_unavailable or max_expansion, which can block all healing and updates."
    );
    Rule::NoDeadline.found(Warning, "a starting VM has no deadline", consequence)
}

/// In the first stage that waits for it, the application may still be booting.
fn too_short(
    scenario: &Scenario,
    stage: &Stage,
    deadline: Millis,
    is_first: bool,
) -> Option<Draft> {
    let (config, (boot_key, boots)) = (scenario.config(), slowest_boot(scenario.config()));
    let boot = |share| match is_first {
        true => quantile(boots, share).saturating_sub(config.group.startup_duration),
        false => 0,
    };
    // The first probe that passes may come at once, or a whole interval later.
    let passing = |lead: u32| {
        let time = |check: &Check| {
            check.interval.saturating_mul((check.healthy_threshold - 1 + lead).into()).min(LONGEST)
        };
        stage.checks.iter().map(time).max().unwrap_or(0)
    };
    let (least, ample) = (boot(FAST_BOOTS) + passing(0), boot(MOST_BOOTS) + passing(1));
    let (key, shown) = (stage.key.name.trim_start_matches("balancer."), exact(deadline));
    let (rule, severity, cause) = if deadline <= passing(0) {
        let cause = format!("passing the check alone takes at least {}", exact(passing(0)));
        (Rule::ImpossibleDeadline, Serious, cause)
    } else if deadline <= least {
        let cause = format!("even a fast boot ({boot_key}) and the check take {}", rounded(least));
        (Rule::ImpossibleDeadline, Serious, cause)
    } else if deadline < ample {
        let cause = format!("a slow start ({boot_key} and the check) takes {}", rounded(ample));
        (Rule::TightDeadline, Warning, cause)
    } else {
        return None;
    };
    let consequence = match severity {
        Serious if is_first && boot_key == "timings.first_boot" => {
            "Every new VM is removed before it can pass, in an endless loop."
        }
        Serious => "Every VM that starts is stopped before it can pass, in an endless loop.",
        Warning => "Some healthy VMs are stopped before they pass, and must start again.",
    };
    Some(rule.found(severity, format!("{key} is {shown}, but {cause}"), consequence))
}
