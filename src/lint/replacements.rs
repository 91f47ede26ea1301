//! Whether a new VM can take the place of an old one.

use super::finding::Severity::{Serious, Warning};
use super::finding::{Draft, REPLACES_THE_GROUP, Rule};
use crate::change::{Design, HEALING_ACTION, MAX_EXPANSION, MAX_UNAVAILABLE, Value};
use crate::model::{GroupSpec, HealingAction};

const LOSES_DATA: &str = "Healing or an update may delete a VM and keep a new one, which does not \
    have its data or its address.";
const GETS_NO_TRAFFIC: &str = "A new VM has a new address, so it gets no traffic until the next \
    `terraform apply`. The simulation counts it as serving.";

pub(super) fn stateful_expansion(group: &GroupSpec) -> Option<Draft> {
    let cause = replacing(group).filter(|_| group.stateful)?;
    let problem = format!("the VMs own data or addresses, but {cause}");
    let draft = Rule::StatefulExpansion.found(Serious, problem, LOSES_DATA);
    Some(draft.fix([restarts_only(group)]).or("keep the data off the VMs"))
}

pub(super) fn hand_made_targets(group: &GroupSpec) -> Option<Draft> {
    group.balancer.filter(|balancer| balancer.hand_made_targets)?;
    let cause = replacing(group).or(group.auto_scale.map(|_| "the autoscaler adds VMs".into()))?;
    let problem = format!("the balancer's targets are listed by hand, and {cause}");
    let draft = Rule::HandMadeTargets.found(Warning, problem, GETS_NO_TRAFFIC);
    Some(draft.fix([restarts_only(group)]).or(format!(
        "let the group keep its own target group, with a balancer block, though {REPLACES_THE_GROUP}"
    )))
}

/// A change that relies more on new VMs, where those are of no use.
pub(super) fn of_change(old: &GroupSpec, new: &GroupSpec) -> Option<Draft> {
    let (before, after) = (old.settings, new.settings);
    let recreates = |action| action == HealingAction::Recreate;
    let replaces_more = after.max_expansion > before.max_expansion
        || after.max_unavailable == 0 && before.max_unavailable > 0
        || recreates(after.auto_healing_action) && !recreates(before.auto_healing_action);
    let is_moved =
        old.zones.len() != new.zones.len() || old.zones.iter().any(|it| !new.zones.contains(it));
    if old.stateful && (replaces_more || is_moved || !new.stateful) {
        let problem = "the VMs own data or addresses, and the change can replace or move them";
        Some(Rule::MovesState.found(Serious, problem, LOSES_DATA))
    } else if replaces_more && new.balancer.is_some_and(|it| it.hand_made_targets) {
        let problem =
            "the change relies more on new VMs, and the balancer's targets are listed by hand";
        Some(Rule::HandMadeTargets.found(Serious, problem, GETS_NO_TRAFFIC))
    } else {
        None
    }
}

/// The setting that makes the group replace its VMs.
fn replacing(group: &GroupSpec) -> Option<String> {
    match (group.settings.max_expansion, group.settings.auto_healing_action) {
        (0, HealingAction::Recreate) => Some("auto_healing_action is recreate".into()),
        (0, _) => None,
        (limit, _) => Some(format!("max_expansion is {limit}")),
    }
}

fn restarts_only(group: &GroupSpec) -> Design {
    let settings = group.settings;
    let recreates = settings.auto_healing_action == HealingAction::Recreate;
    let changes = [
        (settings.max_unavailable == 0).then_some((&MAX_UNAVAILABLE, Value::Count(1))),
        (settings.max_expansion > 0).then_some((&MAX_EXPANSION, Value::Count(0))),
        recreates.then_some((&HEALING_ACTION, Value::Word("restart"))),
    ];
    changes.into_iter().flatten().collect()
}
