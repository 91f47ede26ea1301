//! Whether a broken VM is healed, and only a broken one.

use super::{Finding, Rule, Severity};
use crate::model::time::{SECOND, exact};
use crate::model::{Balancer, Check, GroupSpec, HealingAction, Millis, Sees};

/// A live migration usually pauses a VM for no longer than this.
const LONGEST_PAUSE: Millis = 10 * SECOND;

pub(super) fn no_health_check(group: &GroupSpec) -> Option<Finding> {
    let ejects = |balancer: &Balancer| balancer.checks && balancer.check.sees == Sees::Application;
    let consequence = match group.balancer.filter(ejects) {
        Some(_) => {
            "A hung application is never healed. The balancer stops sending it traffic, but its \
             check restarts nothing, so fewer and fewer VMs serve."
        }
        None => "A hung application is never healed: the group sees only whether the VM is on.",
    };
    group.health_checks.is_empty().then(|| Finding {
        rule: Rule::NoHealthCheck,
        severity: Severity::Serious,
        problem: "the group has no health check of its own".into(),
        consequence: consequence.into(),
        fix: "Add a health_check that asks only whether the application is alive.".into(),
    })
}

pub(super) fn blind_check(group: &GroupSpec) -> Option<Finding> {
    let sees = group.health_checks.iter().map(|check| check.sees).min()?;
    let consequence = match sees {
        Sees::Application => return None,
        Sees::Port => {
            "A hung or slow application still accepts connections, so it is never healed."
        }
        Sees::Host => {
            "An application that hangs, exits or never starts is never healed, and a VM passes \
             while it still boots."
        }
    };
    Some(Finding {
        rule: Rule::BlindCheck,
        severity: Severity::Warning,
        problem: format!("the group's health check {}", blindness(sees)),
        consequence: consequence.into(),
        fix: "Use http_options, with the application's port and a path that answers only while \
              the application is alive."
            .into(),
    })
}

pub(super) fn blind_balancer(group: &GroupSpec) -> Option<Finding> {
    let sees = group.balancer.filter(|balancer| balancer.checks)?.check.sees;
    let unseen = match sees {
        Sees::Application => return None,
        Sees::Port => "is hung or slow",
        Sees::Host => "is hung, has exited or still boots",
    };
    Some(Finding {
        rule: Rule::BlindBalancer,
        severity: Severity::Warning,
        problem: format!("the balancer's check {}", blindness(sees)),
        consequence: format!(
            "The balancer goes on sending traffic to an application that {unseen}."
        ),
        fix: "Give the balancer an HTTP check of the application's port.".into(),
    })
}

fn blindness(sees: Sees) -> &'static str {
    match sees {
        Sees::Host => "connects to another port than the application's, such as SSH",
        _ => "only opens a TCP connection",
    }
}

/// The group's checks that a silent application fails.
fn watchful(group: &GroupSpec) -> impl Iterator<Item = &Check> {
    group.health_checks.iter().filter(|check| check.sees == Sees::Application)
}

pub(super) fn healing_off(group: &GroupSpec) -> Option<Finding> {
    (group.settings.auto_healing_action == HealingAction::None).then(|| Finding {
        rule: Rule::HealingOff,
        severity: Severity::Serious,
        problem: "auto_healing_action is none".into(),
        consequence: "A VM that crashes, hangs or is preempted stays down.".into(),
        fix: "Set auto_healing_action to restart.".into(),
    })
}

/// A VM must pass every check, so one strict check is enough.
pub(super) fn strict_check(group: &GroupSpec) -> Option<Finding> {
    let balancer =
        group.balancer.filter(|it| it.checks && it.check.sees == Sees::Application)?.check;
    let quickest = watchful(group).map(patience).min()?;
    let timeout = watchful(group).map(|check| check.timeout).min()?;
    let consequence = if quickest <= patience(&balancer) {
        format!(
            "The group gives up on a silent VM after {}, and the balancer after {}. A VM that \
             only needed a break from traffic is restarted, and under overload each restart adds \
             to the load on the rest.",
            exact(quickest),
            exact(patience(&balancer)),
        )
    } else if timeout < balancer.timeout {
        format!(
            "The group waits {} for an answer, and the balancer {}. A slow VM that the balancer \
             still uses gets a restart.",
            exact(timeout),
            exact(balancer.timeout),
        )
    } else {
        return None;
    };
    Some(Finding {
        rule: Rule::StrictCheck,
        severity: Severity::Warning,
        problem: "the group's health check is no softer than the balancer's".into(),
        consequence,
        fix: "Give health_check a longer timeout and a higher unhealthy_threshold than the \
              balancer's."
            .into(),
    })
}

pub(super) fn migration_restarts(group: &GroupSpec) -> Option<Finding> {
    let quickest = group.health_checks.iter().map(patience).min()?;
    let heals = group.settings.auto_healing_action != HealingAction::None;
    (heals && quickest <= LONGEST_PAUSE).then(|| Finding {
        rule: Rule::MigrationRestarts,
        severity: Severity::Warning,
        problem: format!("the health check gives up on a silent VM after {}", exact(quickest)),
        consequence: format!(
            "A live migration can pause a VM for up to {}. The group then restarts a healthy VM.",
            exact(LONGEST_PAUSE)
        ),
        fix: "Give health_check more time, as with interval 5s, timeout 3s and \
              unhealthy_threshold 3."
            .into(),
    })
}

/// From the start of the first unanswered probe to the unhealthy verdict.
pub(crate) fn patience(check: &Check) -> Millis {
    let further_probes = Millis::from(check.unhealthy_threshold - 1);
    further_probes.saturating_mul(check.period(false, check.timeout)).saturating_add(check.timeout)
}
