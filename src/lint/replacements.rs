//! Whether a new VM can take the place of an old one.

use super::{Finding, Rule, Severity};
use crate::model::{GroupSpec, HealingAction};

pub(super) fn stateful_expansion(group: &GroupSpec) -> Option<Finding> {
    let (cause, fix) = replacing(group).filter(|_| group.stateful)?;
    Some(Finding {
        rule: Rule::StatefulExpansion,
        severity: Severity::Serious,
        problem: format!("the VMs own data or addresses, but {cause}"),
        consequence: "Healing or an update may delete a VM and keep a new one, which does not \
                      have its data or its address."
            .into(),
        fix: format!("{fix}, so that VMs are only restarted."),
    })
}

pub(super) fn hand_made_targets(group: &GroupSpec) -> Option<Finding> {
    group.balancer.filter(|balancer| balancer.hand_made_targets)?;
    let cause = replacing(group).map(|(cause, _)| cause);
    let cause = cause.or(group.auto_scale.map(|_| "the autoscaler adds VMs".into()))?;
    Some(Finding {
        rule: Rule::HandMadeTargets,
        severity: Severity::Warning,
        problem: format!("the balancer's targets are listed by hand, and {cause}"),
        consequence: "A new VM has a new address, so it gets no traffic until the next \
                      `terraform apply`. The simulation counts it as serving."
            .into(),
        fix: format!(
            "Heal by restarts only, with max_expansion at 0. Or let the group keep its own target \
             group, with a balancer block; {}.",
            super::REPLACES_THE_GROUP
        ),
    })
}

/// The setting that makes the group replace its VMs, and how to undo it.
fn replacing(group: &GroupSpec) -> Option<(String, &'static str)> {
    let settings = group.settings;
    match (settings.max_expansion, settings.auto_healing_action == HealingAction::Recreate) {
        (0, false) => None,
        (0, true) => {
            Some(("auto_healing_action is recreate".into(), "Set auto_healing_action to restart"))
        }
        (limit, recreates) => Some((
            format!("max_expansion is {limit}"),
            match (recreates, settings.max_unavailable) {
                (true, _) => "Set max_expansion to 0 and auto_healing_action to restart",
                (false, 0) => "Set max_expansion to 0 and max_unavailable to 1",
                (false, _) => "Set max_expansion to 0",
            },
        )),
    }
}
