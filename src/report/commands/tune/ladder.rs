//! The steps of a recommendation, and what they gain and cost.

use super::cautions::harm_of;
use super::shown;
use crate::decide::summary::Elimination;
use crate::decide::tuning::{Advice, Finalist, Rung, Tuning};
use crate::model::Sees;
use crate::report::commands::lint;
use crate::report::document::Body;
use crate::report::phrases::change::{Change, bill, bill_unit, extra_bill};
use crate::report::sli::Sli;
use crate::report::table::Shown::{Text, WithSmallPrint};
use crate::report::table::{Cell, Table};
use crate::report::words::{counted, duration, edit, listed, number, percent, setting};
use crate::scenario::KeyChange;

/// A line for each step.
pub(super) fn lines(tuning: &Tuning) -> Vec<String> {
    // The patch, or what is left to do, has the numbers of a new check.
    let is_brief =
        tuning.handover.as_ref().is_some_and(|it| it.has_patch || !it.left_to_do.is_empty());
    let step = |(number, rung): (usize, &Rung)| {
        let rules = Vec::from_iter(rung.fixes.iter().copied().map(lint::name));
        let fixes = rules.first().map(|_| format!(" It fixes lint's {}.", listed(&rules)));
        let (action, fixes) = (action(&rung.changes, is_brief), fixes.unwrap_or_default());
        match tuning.ladder.len() {
            1 => format!("{action}.{fixes}"),
            last if last == number => format!("{number}. {action}.{fixes}"),
            _ => format!(
                "{number}. {action}.{fixes} Misses are then {}.",
                percent(rung.missed_slo.share)
            ),
        }
    };
    if tuning.ladder.is_empty() && tuning.verdict == Advice::Change {
        // Results of format version 1 may have no steps.
        let change = |(key, after): (String, String)| {
            let before = Some(shown(&tuning.current().setting[&key]));
            KeyChange { key, before, after: Some(after) }
        };
        return vec![
            action(&Vec::from_iter(tuning.changes().into_iter().map(change)), false) + ".",
        ];
    }
    (1..).zip(&tuning.ladder).map(step).collect()
}

/// `Change size from 3 to 4`.
pub(super) fn action(changes: &[KeyChange], is_brief: bool) -> String {
    let mut verb = "";
    let clause = |change @ KeyChange { key, before, after }: &KeyChange| {
        let after = after.as_deref().unwrap_or("unset");
        let (own, rest) = match (key.as_str(), before) {
            _ if key.ends_with(".sees") && after == Sees::Application.name() => {
                let check = if key == "balancer.sees" { "balancer's" } else { "health" };
                ("make", format!("the {check} check ask the application over HTTP"))
            }
            ("events", _) => ("change", "the scenario's events to match".to_owned()),
            ("health_check", None) if is_brief => ("add", "a health_check".to_owned()),
            ("health_check", None) => ("add", format!("a health_check {after}")),
            (_, None) => ("set", format!("{key} to {}", setting(key, after))),
            (_, Some(_)) => ("change", edit(change)),
        };
        if std::mem::replace(&mut verb, own) == own { rest } else { format!("{own} {rest}") }
    };
    let mut text = listed(&Vec::from_iter(changes.iter().map(clause)));
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

/// The group today, and after each step.
pub(super) fn table(tuning: &Tuning) -> Body {
    let (current, sli) = (tuning.current(), Sli::of(&tuning.best().setup));
    let mut rows =
        vec![("today".to_owned(), current.misses(), current.outcome().map(|it| &it.metrics))];
    rows.extend((1..).zip(&tuning.ladder).map(|(number, rung)| {
        (format!("after step {number}"), rung.missed_slo, Some(&rung.metrics))
    }));
    let Some(last) = tuning.ladder.last() else { return Body::Lines(Vec::new()) };
    let is_priced = !has_unknown_price(tuning, tuning.best());
    Table::of(&rows, |_| false)
        .column(Text, "Setting", |it| Cell::text(&it.0))
        .column(WithSmallPrint, "Misses the SLO", |it| Cell::proportion(it.1))
        .column(Text, sli.heading(), |it| Some(Cell::harm(sli.mean(it.2?), sli.writer())))
        .column(Text, "Lost traffic", |it| Some(Cell::harm(it.2?.lost_traffic_share, percent)))
        .column(Text, "Rollout time", |it| Some(Cell::estimate(it.2?.rollout_s?, duration)))
        .column(Text, &format!("{} per run", bill_unit(&last.metrics)), |it| {
            Some(Cell::number(bill(it.2.filter(|_| is_priced)?).mean, number))
        })
        .into()
}

/// Whether its kind of VM is another than today's, and not both have a price.
pub(super) fn has_unknown_price(tuning: &Tuning, finalist: &Finalist) -> bool {
    let kind = finalist.setting.get("preemptible");
    kind.is_some_and(|it| tuning.current().setting.get("preemptible") != Some(it))
        && !finalist.setup.has_both_prices
}

/// As a share of today's bill, if that is known.
pub(super) fn extra_cost(tuning: &Tuning, finalist: &Finalist) -> Option<f64> {
    let extra =
        finalist.against_current.as_ref().filter(|_| !has_unknown_price(tuning, finalist))?;
    let share = extra_bill(extra).mean / bill(&tuning.current().outcome()?.metrics).mean;
    share.is_finite().then_some((share * 1e4).round() / 1e4)
}

/// The recommendation beside today's setting, unless the runs of either were stopped early.
pub(super) fn change(tuning: &Tuning) -> Option<Change<'_>> {
    let best = tuning.best();
    Some(Change {
        before: tuning.current().outcome()?,
        after: best.outcome()?,
        difference: best.against_current.as_ref()?,
        sli: Sli::of(&best.setup),
        confidence: tuning.confidence,
        is_priced: !has_unknown_price(tuning, best),
    })
}

/// Of all the steps together, if there are any.
pub(super) fn gains_and_costs(tuning: &Tuning) -> Option<[Vec<String>; 2]> {
    let (best, current) =
        (Some(tuning.best()).filter(|_| tuning.verdict == Advice::Change)?, tuning.current());
    let [mut gains, mut costs] = change(tuning).map(Change::gains_and_costs).unwrap_or_default();
    // The verdict has their figures.
    if gains.is_empty() && best.misses().interval.high < current.misses().interval.low {
        gains.push("fewer misses of the SLO".to_owned());
    }
    if best.against_current.is_none() && best.setup.size > current.setup.size {
        costs.push(counted((best.setup.size - current.setup.size).into(), "more VM"));
    }
    // The steps name the findings that they fix.
    let risk = current
        .harm
        .as_ref()
        .filter(|_| gains.is_empty() || tuning.ladder.iter().all(|it| it.fixes.is_empty()));
    gains.extend(risk.map(|harm| format!("the end of this risk: {}", harm_of(harm))));
    if current.place == Elimination::MoreStalls {
        gains.push("fewer runs that end with healing stalled or looping".to_owned());
    }
    if has_unknown_price(tuning, best) {
        costs.push("the higher price of ordinary VMs, which is not known here".to_owned());
    }
    let crosses_zones =
        |it: &KeyChange| it.key == "balancer.locality" && it.after.as_deref() == Some("none");
    if tuning.ladder.iter().flat_map(|rung| &rung.changes).any(crosses_zones) {
        costs.push("the latency of requests that cross zones, which is not simulated".to_owned());
    }
    let (new, old) = (&best.setup, &current.setup);
    let groups = if new.per_zone { new.zones.len() as u64 } else { 1 };
    if new.max_expansion > old.max_expansion {
        let spare = counted(u64::from(new.max_expansion) * groups, "VM");
        costs.push(format!("quota for {spare} beyond the group's size"));
    }
    if new.max_unavailable > old.max_unavailable {
        let out = counted(u64::from(new.max_unavailable) * groups, "VM");
        costs.push(format!("up to {out} taken out at once by a rollout or a false alarm"));
    }
    for (new, old, verb) in [
        (new.max_creating, old.max_creating, "created or started"),
        (new.max_deleting, old.max_deleting, "stopped"),
    ] {
        // A limit of 0 is none.
        if new > 0 && (new < old || old == 0) {
            let most = counted(u64::from(new) * groups, "VM");
            costs.push(format!("at most {most} {verb} at once, however many are waiting"));
        }
    }
    Some([gains, costs])
}
