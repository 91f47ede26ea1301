//! The one answer to "may this change be made?", for `lint`, `check` and `tune`.

use super::finding::{Draft, Finding, REPLACES_THE_GROUP, Rule, Severity::Serious};
use super::{replacements, rules, unsimulated};
use crate::change::KEYS;
use crate::scenario::Scenario;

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
    let mut keys = KEYS.iter().filter(|key| key.replaces_group && before.facts().is_terraform);
    let key = keys.find(|key| (key.read)(before.config()) != (key.read)(after.config()))?;
    let consequence = format!("{REPLACES_THE_GROUP}. No VM serves meanwhile.");
    Some(Rule::ReplacesGroup.found(Serious, format!("{} changes", key.name), consequence))
}
