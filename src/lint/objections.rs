//! The one answer to "may this change be made?", for `lint`, `check` and `tune`.

use super::finding::{Draft, Finding, REPLACES_THE_GROUP, Rule, Severity::Serious};
use super::{replacements, rules, unsimulated};
use crate::change::{KEYS, Key};
use crate::model::GroupSpec;
use crate::scenario::Scenario;

const ZONES_OF_NODES: &str = "allocation_policy";

/// The harm that the change brings, and that runs may not show. Both sides are judged as if they
/// stated their SLO only if `before` does.
pub(crate) fn objections(before: &Scenario, after: &Scenario) -> Vec<Finding> {
    let after = &after.clone().stating_slo(before.states_slo());
    let old = rules::drafts(before);
    let mut drafts = rules::drafts(after);
    drafts.retain(|new| is_objection(new, &old));
    drafts.extend(refused(before, after));
    if drafts.iter().all(|it| it.rule != Rule::StatefulExpansion) {
        drafts.extend(replacements::of_change(&before.config().group, &after.config().group));
    }
    // A group that can start no VM has nothing to lose by being made anew.
    if old.iter().all(|it| it.rule != Rule::ImpossibleDeadline) {
        drafts.extend(replaces_group(before, after));
    }
    drafts.extend(unsimulated::changes(&before.facts(), &after.facts()));
    drafts.into_iter().map(|draft| draft.or("undo the change").finish(None)).collect()
}

fn is_objection(new: &Draft, old: &[Draft]) -> bool {
    let had = |rule| old.iter().any(|it| it.rule == rule);
    match new.rule {
        Rule::TightDeadline => !had(Rule::TightDeadline) && !had(Rule::ImpossibleDeadline),
        // A group that could lose all its VMs at once is the worse case of this.
        Rule::RolloutBreaksSlo if had(Rule::AllUnavailable) => false,
        // Each of these is about one check or one zone.
        Rule::BlockedCheck | Rule::NoSuchZone => old.iter().all(|it| it.problem != new.problem),
        rule => {
            new.severity == Serious
                && !old.iter().any(|it| (it.rule, it.severity) == (rule, Serious))
        }
    }
}

fn refused(before: &Scenario, after: &Scenario) -> Option<Draft> {
    let [old, new] = [before, after].map(|it| it.config().refused_by_service());
    let key = |reason: &str| reason.split(':').next().map(str::to_owned);
    let reason = new.into_iter().find(|new| old.iter().all(|old| key(old) != key(new)))?;
    Some(Rule::Refused.found(Serious, reason, "The change cannot be applied."))
}

fn replaces_group(before: &Scenario, after: &Scenario) -> Option<Draft> {
    let differs = |key: &&&Key| (key.read)(before.config()) != (key.read)(after.config());
    let of_keys = KEYS.iter().filter(|key| key.replaces_group).find(differs).map(|key| key.name);
    let name = replaces_nodes(before, after).or(of_keys).filter(|_| before.facts().is_terraform)?;
    let consequence = match name {
        ZONES_OF_NODES => {
            "Terraform may destroy the whole group for that, and create it again: it depends on \
             the provider's version, so read the plan. No VM serves meanwhile."
                .to_owned()
        }
        _ => format!("{REPLACES_THE_GROUP}. No VM serves meanwhile."),
    };
    Some(Rule::ReplacesGroup.found(Serious, format!("{name} changes"), consequence))
}

/// What changes in a node group that Terraform cannot change in place.
fn replaces_nodes(before: &Scenario, after: &Scenario) -> Option<&'static str> {
    let (old, new) = (&before.config().group, &after.config().group);
    let within = |a: &GroupSpec, b: &GroupSpec| a.zones.iter().all(|it| b.zones.contains(it));
    // A zone that has a group of its own comes and goes with that group.
    let is_split = |it: &GroupSpec| it.per_zone || it.zones.len() == 1;
    let keeps_zones = match is_split(old) && is_split(new) {
        true => within(old, new) || within(new, old),
        false => within(old, new) && within(new, old) && old.per_zone == new.per_zone,
    };
    let (was, is) = (before.facts().immutable, after.facts().immutable);
    let changed = was.iter().find(|old| is.iter().any(|new| new.0 == old.0 && new.1 != old.1));
    match () {
        () if old.kind != new.kind => Some("the kind of group"),
        () if !old.is_of_nodes() => None,
        () if old.auto_scale.is_some() != new.auto_scale.is_some() => Some("the kind of scaling"),
        () => changed.map(|it| it.0).or((!keeps_zones).then_some(ZONES_OF_NODES)),
    }
}
