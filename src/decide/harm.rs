//! Settings that are never recommended, since the runs cannot show all the harm that they do.

use super::tuning::Harm;
use crate::lint::{self, Finding, Rule, Severity, spare_vms};
use crate::model::{Config, HealingAction};

/// Judges settings as changes to the current one.
#[derive(Clone)]
pub(super) struct Guard {
    current: Config,
    /// Serious findings that no setting in the search is free of.
    pub unavoidable: Vec<Rule>,
}

impl Guard {
    pub fn new<'a>(current: &'a Config, candidates: impl Iterator<Item = &'a Config>) -> Self {
        let mut guard = Self { current: current.clone(), unavoidable: Vec::new() };
        let has_now: Vec<_> = serious(current).map(|finding| finding.rule).collect();
        let possible = candidates.filter(|config| guard.harm_beyond_lint(config).is_none());
        let rules = possible.map(|config| Vec::from_iter(serious(config).map(|it| it.rule)));
        let no_new = rules.filter(|rules| rules.iter().all(|rule| has_now.contains(rule)));
        guard.unavoidable =
            [has_now.clone()].into_iter().chain(no_new).min_by_key(Vec::len).unwrap_or_default();
        guard
    }

    pub fn harm(&self, config: &Config) -> Option<Harm> {
        let avoidable = serious(config).find(|finding| !self.unavoidable.contains(&finding.rule));
        avoidable.map(Harm::Serious).or_else(|| self.harm_beyond_lint(config))
    }

    fn harm_beyond_lint(&self, config: &Config) -> Option<Harm> {
        let (old, new) = (&self.current.group, &config.group);
        let (before, after) = (old.settings, new.settings);
        let refused_now = self.current.refused_by_service();
        let recreates = |action| action == HealingAction::Recreate;
        let replaces_more = after.max_expansion > before.max_expansion
            || after.max_unavailable == 0 && before.max_unavailable > 0
            || recreates(after.auto_healing_action) && !recreates(before.auto_healing_action);
        let moves_vms = new.zones != old.zones || new.preemptible != old.preemptible;
        if let Some(reason) =
            config.refused_by_service().into_iter().find(|it| !refused_now.contains(it))
        {
            Some(Harm::Refused(reason))
        } else if after.max_unavailable > spare_vms(config).max(before.max_unavailable) {
            Some(Harm::TakesTooManyOut)
        } else if old.stateful && (replaces_more || moves_vms || !new.stateful) {
            Some(Harm::MovesState)
        } else if replaces_more && new.balancer.is_some_and(|it| it.hand_made_targets) {
            Some(Harm::HandMadeTargets)
        } else {
            None
        }
    }
}

/// The SLO that `tune` is asked to keep counts as stated, even if it is the default.
pub(super) fn serious(config: &Config) -> impl Iterator<Item = Finding> + use<> {
    lint::findings(config, true).into_iter().filter(|it| it.severity == Severity::Serious)
}
