//! What a reader must know before making the change that `tune` advises.

use super::ladder;
use crate::decide::tuning::{Harm, Tuning};
use crate::lint::Rule;
use crate::report::phrases::cautions::{no_release, other_size, replaced_by};
use crate::report::phrases::change::{self, Change, loses_more_traffic, rises};
use crate::report::words::duration;
use crate::scenario::percentage;

pub(super) fn cautions(tuning: &Tuning) -> Vec<String> {
    let (best, current) = (tuning.best(), tuning.current());
    let of_runs = [
        slow_rollout(tuning),
        price_of_safety(tuning),
        uncounted_loss(tuning),
        other_size(&current.setup, &best.setup),
        no_release(&best.setup, current.setup.max_unavailable),
    ];
    let of_keys = tuning.changes().into_iter().map(|(key, _)| replaced_by(&key));
    of_runs.into_iter().chain(of_keys).flatten().collect()
}

fn slow_rollout(tuning: &Tuning) -> Option<String> {
    let rollout = tuning.best().outcome().and_then(|it| it.metrics.rollout_s);
    let most = tuning.max_rollout_s.filter(|most| rollout.is_none_or(|it| it.mean > *most))?;
    Some(format!("No safe setting that was tried ends a rollout within {}.", duration(most)))
}

/// To end a serious finding, a change may spend more of an error budget that it keeps.
fn price_of_safety(tuning: &Tuning) -> Option<String> {
    let change = ladder::change(tuning)?;
    let harm = change.difference.harm_s();
    (rises(harm) == Some(true) && harm.mean > tuning.tolerance_s).then_some(())?;
    Some(format!(
        "The change has {}. It is advised because it ends a risk that the runs may not show: {}.",
        change::harm(change.sli, change.difference),
        harm_of(tuning.current().harm.as_ref()?)
    ))
}

/// A change can keep more VMs serving and still lose more requests.
fn uncounted_loss(tuning: &Tuning) -> Option<String> {
    let (best, slo) = (tuning.best(), tuning.best().setup.slo);
    let Change { before, after, difference, .. } = ladder::change(tuning)?;
    let [before, after] =
        loses_more_traffic([&before.metrics, &after.metrics], difference, &best.setup)
            .filter(|_| slo.requests.or(slo.max_lost_traffic).is_none())?;
    let lone_vms = tuning.lint.iter().find(|finding| finding.rule == Rule::LoneVm);
    let why = lone_vms.map(|it| format!("Afterwards, {}. {} ", it.problem, it.fix));
    Some(format!(
        "The change loses more traffic: {after} of it, up from {before}. {}The SLO counts only \
         serving VMs. To count requests too, add --set slo.requests={}.",
        why.unwrap_or_default(),
        percentage(slo.target)
    ))
}

pub(super) fn harm_of(harm: &Harm) -> String {
    match harm {
        Harm::Serious(finding) => finding.problem.clone(),
        Harm::Refused(reason) => reason.clone(),
        Harm::TakesTooManyOut => "more VMs could be out at once than the SLO can spare".into(),
        Harm::HandMadeTargets => "hand-made targets send no traffic to a new VM".into(),
        Harm::MovesState => "the VMs own data or addresses, so they must not be replaced".into(),
    }
}
