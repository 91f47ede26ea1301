//! A rule that is broken, with what will happen and what to change.

use serde::{Deserialize, Serialize};

use crate::change::{BALANCER_SEES, CHECK_SEES, Change, Design, HEALTH_CHECK};

/// Goes with every piece of advice to change a key that replaces the group.
pub(crate) const REPLACES_THE_GROUP: &str =
    "Terraform can change it only by destroying the whole group and creating it again";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// What is so.
    pub problem: String,
    /// What will happen.
    pub consequence: String,
    /// `changes` in words, and what else would do.
    pub fix: String,
    /// Empty if no setting ends it safely.
    #[serde(skip_deserializing)]
    pub changes: Design,
}

/// Users name these to silence them, so a name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    NoHealthCheck,
    HealingOff,
    StrictCheck,
    AllUnavailable,
    OneZone,
    EmptyZone,
    ImpossibleDeadline,
    TightDeadline,
    NoDeadline,
    NoSpareQuota,
    NoHeadroom,
    RolloutBreaksSlo,
    ZoneLoss,
    StatefulExpansion,
    HandMadeTargets,
    MigrationRestarts,
    RunningTooEarly,
    BlindCheck,
    BlindBalancer,
    ColdRollout,
    ColdCpu,
    LoneVm,
    BlockedCheck,
    NoSuchZone,
    // The rest judge a change, and not one scenario.
    NotSimulated,
    Refused,
    MovesState,
    ReplacesGroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Severity {
    /// An ordinary fault, restart or update will cause an outage, or will never be healed.
    Serious,
    Warning,
}

/// A finding whose fix is still to be chosen.
#[derive(Clone)]
pub(super) struct Draft {
    pub rule: Rule,
    pub severity: Severity,
    pub problem: String,
    consequence: String,
    /// The best first.
    pub fixes: Vec<Design>,
    /// A remedy that is no setting, to follow "or".
    otherwise: Option<String>,
}

impl Rule {
    pub(super) fn found(
        self,
        severity: Severity,
        problem: impl Into<String>,
        consequence: impl Into<String>,
    ) -> Draft {
        let (problem, consequence) = (problem.into(), consequence.into());
        Draft { rule: self, severity, problem, consequence, fixes: Vec::new(), otherwise: None }
    }
}

impl Draft {
    pub fn fix(mut self, fixes: impl IntoIterator<Item = Design>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    /// Unless it has such a remedy already.
    pub fn or(self, remedy: impl Into<String>) -> Self {
        Self { otherwise: self.otherwise.or(Some(remedy.into())), ..self }
    }

    pub fn finish(self, changes: Option<Design>) -> Finding {
        let Self { rule, severity, problem, consequence, otherwise, .. } = self;
        let remedies = Vec::from_iter(changes.iter().map(in_words).chain(otherwise));
        let mut fix = match remedies.is_empty() {
            true => "No one change ends it safely. Mend the other findings first.".to_owned(),
            false => remedies.join("; or ") + ".",
        };
        fix[..1].make_ascii_uppercase();
        let changes = changes.unwrap_or_default();
        if let Some(change) = changes.changes.iter().find(|it| it.key.replaces_group) {
            fix += &format!(" Take care with {}: {REPLACES_THE_GROUP}.", change.key.name);
        }
        Finding { rule, severity, problem, consequence, fix, changes }
    }
}

fn in_words(design: &Design) -> String {
    const LIVENESS: &str = "whether the application is alive, over HTTP";
    let phrase = |Change { key, value }: &Change| match *key {
        key if *key == HEALTH_CHECK => {
            format!("add a health_check {value} that asks only {LIVENESS}")
        }
        key if *key == CHECK_SEES => format!("make the health check ask {LIVENESS}"),
        key if *key == BALANCER_SEES => {
            "give the balancer an HTTP check of the application's port".into()
        }
        key => format!("set {} to {value}", key.name),
    };
    let verbatim = design.verbatim.iter().map(|(key, value)| format!("set {key} to {value}"));
    let phrases = Vec::from_iter(design.changes.iter().map(phrase).chain(verbatim));
    phrases.join(", and ")
}
