//! What one zone's VMs answer for.

use super::Source;
use super::blame::Blames;
use super::roster::Plight;
use crate::policy::{Backlog, Hold};
use crate::sim::{Activity, Role, Stage};

/// What harm is divided by. Each is a number of VMs.
#[derive(Clone, Copy)]
pub(super) enum Weight {
    /// Those that the target lacks.
    Missing,
    /// Each counts by the share of its requests that it fails by itself.
    Failed,
    /// Each counts by the share of its requests that its fault makes late.
    Delayed,

    /// The capacity that the root of the overload has taken away.
    Root,
}

pub(super) const WEIGHTS: usize = Weight::Root as usize + 1;

/// Some VMs that are alike, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub source: Source,
    pub stage: Stage,
    missing: f64,
    failed: f64,
    delayed: f64,
    /// The capacity that they lack while they serve cold.
    cold: f64,
    /// They are missing because of an overload, and so are not its root.
    follows_overload: bool,
}

impl Claim {
    fn of_missing(source: Source, stage: Stage, missing: f64) -> Self {
        Self {
            source,
            stage,
            missing,
            failed: 0.0,
            delayed: 0.0,

            cold: 0.0,
            follows_overload: stage == Stage::Overloaded,
        }
    }

    /// By `Weight`.
    pub fn weights(&self, root: Source) -> [f64; WEIGHTS] {
        let is_root = self.source == root && !self.follows_overload;
        let of_root = if is_root { self.missing + self.cold } else { 0.0 };
        [self.missing, self.failed, self.delayed, of_root]
    }
}

/// If not, and the zone has no vacancies, any backlog gives the same claims.
pub(super) fn wait_for_the_group(troubled: &[(Plight, u32)]) -> bool {
    troubled.iter().any(|it| matches!(it.0.trouble.activity, Activity::Failed | Activity::Stopped))
}

/// Puts the zone's claims in place of the old ones.
///
/// A VM that is gone, or that only waits, is at the stage of the new VMs
/// that are to replace it.
pub(super) fn renew(
    claims: &mut Vec<Claim>,
    zone: usize,
    troubled: &[(Plight, u32)],
    backlog: Backlog,
    blames: &mut Blames,
    heals: bool,
) {
    claims.clear();
    let in_role = |role| troubled.iter().filter(move |it| it.0.trouble.role == role);
    let newcomers: u32 = in_role(Role::New).map(|(_, count)| count).sum();
    let stage_of = |plight: &Plight| stage(plight.trouble.activity, &backlog, heals);
    let replace = |claims: &mut Vec<Claim>, source, vms: f64| {
        for (plight, count) in in_role(Role::New) {
            if !plight.trouble.activity.is_serving() {
                let missing = vms * f64::from(*count) / f64::from(newcomers);
                claims.push(Claim::of_missing(source, stage_of(plight), missing));
            }
        }
    };

    for (plight @ Plight { source, trouble, is_casualty }, count) in troubled {
        let (source, stage, vms) = (*source, stage_of(plight), f64::from(*count));
        let is_missing = trouble.role == Role::Member && !trouble.activity.is_serving();
        let (missing, failed) = (vms * f64::from(is_missing), vms * trouble.fails);
        let has_failed = is_missing && trouble.activity == Activity::Failed;
        let replaced = if has_failed { backlog.failed_with_replacement } else { 0.0 };
        let first = claims.len();
        if replaced > 0.0 {
            replace(claims, source, missing * replaced);
        }
        let missing = missing * (1.0 - replaced);
        let (delayed, cold) = (vms * trouble.delays, vms * trouble.cold);
        let follows_overload = *is_casualty || stage == Stage::Overloaded;
        claims.push(Claim { source, stage, missing, failed, delayed, cold, follows_overload });
        if replaced > 0.0
            && let all = claims[first..].iter().map(|claim| claim.missing).sum::<f64>()
            && all > 0.0
        {
            claims[first..].iter_mut().for_each(|it| it.failed = failed * it.missing / all);
        }
    }

    let mut coming = newcomers;
    for (blame, count) in blames.of_vacancies(zone, backlog.vacancies) {
        let stage = match backlog.creating {
            // The limit counts a VM until it is deleted.
            Some(Hold::MaxExpansion | Hold::Quota) if in_role(Role::Leaving).count() > 0 => {
                let is_late = |it: &(Plight, u32)| stage_of(&it.0) == Stage::MissingDeadline;
                if in_role(Role::Leaving).any(is_late) {
                    Stage::MissingDeadline
                } else {
                    Stage::Stopping
                }
            }
            hold => waiting(hold, &backlog),
        };
        let filled = count.min(coming);
        coming -= filled;
        replace(claims, blame.source, filled.into());
        claims.push(Claim::of_missing(blame.source, stage, f64::from(count - filled)));
    }
}

fn stage(activity: Activity, backlog: &Backlog, heals: bool) -> Stage {
    match activity {
        Activity::In(stage) | Activity::Serving(stage) => stage,
        Activity::Failed => waiting(backlog.healing, backlog),
        Activity::Stopped if backlog.starting.is_none() && !heals => Stage::NeverHealed,
        Activity::Stopped => waiting(backlog.starting, backlog),
    }
}

/// With nothing else in its way, a VM has been replaced already, and waits for its turn to go.
fn waiting(hold: Option<Hold>, backlog: &Backlog) -> Stage {
    match hold {
        _ if backlog.is_paused => Stage::Paused,
        hold => Stage::Waiting(hold.unwrap_or(Hold::MaxDeleting)),
    }
}
