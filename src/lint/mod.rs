//! What is wrong with a group's settings, or with a change to them, as far as can be told without
//! simulating.

mod backlog;
mod boots;
mod capacity;
mod checks;
mod deadlines;
mod finding;
mod network;
mod objections;
mod replacements;
mod rules;
mod unsimulated;
mod warmup;
mod zones;

pub(crate) use capacity::{is_too_small, largest_size, spare_vms};
pub(crate) use checks::{ample_deadline, check_fix, sound_checks};
use finding::Draft;
pub(crate) use finding::{Finding, REPLACES_THE_GROUP, Rule, Severity};
pub(crate) use objections::objections;
pub(crate) use warmup::{time_past_stalls, time_to_serve};
pub(crate) use zones::may_add_zones;

use crate::change::{Design, Key};
use crate::scenario::Scenario;

/// The serious ones first. Each has the first of its fixes that ends it and meets no objection.
pub(crate) fn findings(scenario: &Scenario) -> Vec<Finding> {
    let drafts = rules::drafts(scenario);
    let count = |drafts: &[Draft], rule| drafts.iter().filter(|it| it.rule == rule).count();
    let finish = |draft: &Draft| {
        let works = |fix: &&Design| {
            fix.apply(scenario).is_ok_and(|fixed| {
                count(&rules::drafts(&fixed), draft.rule) < count(&drafts, draft.rule)
                    && objections(scenario, &fixed).is_empty()
            })
        };
        draft.clone().finish(draft.fixes.iter().find(works).cloned())
    };
    drafts.iter().map(finish).collect()
}

/// The rule of each serious finding.
pub(crate) fn serious(scenario: &Scenario) -> Vec<Rule> {
    let drafts = rules::drafts(scenario).into_iter();
    drafts.filter(|it| it.severity == Severity::Serious).map(|it| it.rule).collect()
}

/// The rule of each finding.
pub(crate) fn broken_rules(scenario: &Scenario) -> Vec<Rule> {
    rules::drafts(scenario).into_iter().map(|it| it.rule).collect()
}

/// Whether Terraform replaces the group to change this key, as a user types it.
pub(crate) fn replaces_the_group(key: &str) -> bool {
    key == "balancer" || Key::named(key).is_some_and(|key| key.replaces_group)
}
