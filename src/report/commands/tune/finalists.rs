//! The settings that `tune` weighed, and the cheapest design for each target, as tables and charts.

use serde_json::Value;

use super::ladder::extra_cost;
use super::{keys, shown};
use crate::decide::standing;
use crate::decide::summary::{Elimination, Standing};
use crate::decide::tuning::{Finalist, Rung, TargetDesign, Tuning};
use crate::metrics::Metrics;
use crate::report::charts::{self, Against, Candidate, Chart};
use crate::report::document::Body;
use crate::report::phrases::change::{bill, bill_unit, signed_harm};
use crate::report::sli::Sli;
use crate::report::table::Shown::Text;
use crate::report::table::{Cell, Table};
use crate::report::words::{assigned, count, counted, duration, number, percent, ratio, signed};

pub(super) const PRICES: &str = "The price of each target";

pub(super) fn table(tuning: &Tuning) -> Body {
    let (search, sli) = (&tuning.search, Sli::of(&tuning.best().setup));
    let mut table = Table::of(&tuning.finalists, |it| it.setting == tuning.recommended).column(
        Text,
        "Finalist",
        |it| Cell::text(place(tuning, it)),
    );
    for key in telling_keys(tuning) {
        table = table.column(Text, key, |it| Cell::setting(key, &brief(&it.setting[key])));
    }
    table
        .column(Text, "Misses the SLO", |it| Cell::proportion(it.misses()))
        .column(Text, sli.heading(), |it| Some(Cell::harm(sli.mean(metrics(it)?), sli.writer())))
        .column(Text, "Against now", |it| {
            Some(Cell::estimate(sli.estimate(it.against_current.as_ref()?.harm_s()), signed_harm(sli)))
        })
        .column(Text, "Rollout time", |it| Some(Cell::estimate(metrics(it)?.rollout_s?, duration)))
        .column(Text, "Cost against now", |it| extra(tuning, it))
        .sortable()
        .note(format!(
            "The search tried {} on up to {} runs each, with seed {}. The figures of the recommendation \
             come from {} new runs. The intervals of differences allow for several attempts.",
            counted(search.settings as u64, "setting"),
            count(search.runs),
            search.seed,
            count(tuning.best().setup.runs)
        ))
        .into()
}

pub(super) fn targets(tuning: &Tuning) -> Body {
    let kept = |it: &TargetDesign| match it.design.standing {
        Standing::Below => "yes",
        Standing::Unclear => "perhaps",
        Standing::Above => "no",
    };
    let changes =
        |it: &TargetDesign| Some(keys(it.design.setting.iter())).filter(|it| !it.is_empty());
    Table::of(&tuning.targets, |it| it.target == tuning.best().setup.slo.target)
        .column(Text, "Target", |it| Cell::number(it.target, percent))
        .column(Text, "Allows", |TargetDesign { design: Finalist { setup, .. }, .. }| {
            Cell::number(setup.allowed_downtime_s(), |it| Sli::of(setup).write_seconds(it))
        })
        .column(Text, "Kept", |it| Cell::text(kept(it)))
        .column(Text, "Misses the SLO", |it| Cell::proportion(it.design.misses()))
        .column(Text, "VMs", |it| Cell::number(it.design.setup.size.into(), number))
        .column(Text, "Cost against now", |it| extra(tuning, &it.design))
        .column(Text, "Changes", |it| Cell::text(changes(it).unwrap_or("no change".to_owned())))
        .note("Where a target is not kept, the row shows the design that came closest.")
        .into()
}

fn metrics(finalist: &Finalist) -> Option<&Metrics> {
    Some(&finalist.outcome()?.metrics)
}

fn extra(tuning: &Tuning, finalist: &Finalist) -> Cell {
    extra_cost(tuning, finalist)
        .map_or(Cell::text("unknown"), |it| Cell::number(it, |it| signed(it, ratio)))
}

/// The two limits that every group has, and the keys in which the finalists differ. The ladder has
/// those that only the current setting differs in, but for its size.
fn telling_keys(tuning: &Tuning) -> impl Iterator<Item = &String> {
    let differs = |key: &String, value| {
        let counts =
            |it: &&Finalist| !it.current || key.ends_with("size") || tuning.ladder.len() < 2;
        key != "events"
            && tuning.finalists.iter().filter(counts).any(|it| it.setting.get(key) != Some(value))
    };
    let keys = tuning.recommended.iter().enumerate();
    keys.filter(move |(index, (key, value))| *index < 2 || differs(key, *value)).map(|it| it.1.0)
}

/// A list or a map would make the table too wide.
fn brief(value: &Value) -> String {
    match value {
        Value::Array(items) => items.len().to_string(),
        Value::Object(_) => "set".to_owned(),
        other => shown(other),
    }
}

fn place(tuning: &Tuning, finalist: &Finalist) -> String {
    let place = match finalist.place {
        Elimination::Tied if finalist.setting == tuning.recommended => "recommended",
        Elimination::Tied => "tied",
        Elimination::Harmful => "unsafe",
        Elimination::SlowRollout => "slow rollouts",
        Elimination::NotBelowLimit if finalist.standing == Standing::Unclear => "near the limit",
        Elimination::NotBelowLimit => "over the limit",
        Elimination::MoreMisses => "more misses",
        Elimination::MoreStalls => "more stalls",
        Elimination::MoreDowntime => {
            Sli::of(&finalist.setup).pick("more downtime", "more bad requests")
        }
        Elimination::MoreLostTraffic => "more traffic lost",
        Elimination::CostsMore => "costs more",
        Elimination::Cheaper => "cheaper",
    };
    format!("{place}{}", if finalist.current { " (current)" } else { "" })
}

pub(super) fn charts(tuning: &Tuning) -> impl Iterator<Item = Chart> {
    prices(tuning).into_iter().chain(trade_off(tuning))
}

fn prices(tuning: &Tuning) -> Option<Chart> {
    let row = |TargetDesign { target, design }: &TargetDesign| {
        let kind = if design.setting.contains_key("preemptible") { ", ordinary" } else { "" };
        Some(charts::Price {
            label: percent(*target),
            cost: bill(metrics(design)?),
            design: counted(design.setup.size.into(), "VM") + kind,
            is_kept: design.standing == Standing::Below,
        })
    };
    let (prices, now) =
        (Vec::from_iter(tuning.targets.iter().filter_map(row)), metrics(tuning.current())?);
    (!prices.is_empty()).then(|| {
        charts::prices(PRICES, &tuning.about.name, &prices, bill(now).mean, now.cost.is_some())
    })
}

fn trade_off(tuning: &Tuning) -> Option<Chart> {
    let (best, steps) = (tuning.best(), tuning.ladder.len());
    let sli = Sli::of(&best.setup);
    let point = |label, metrics: &Metrics, standing| Candidate {
        label,
        price: bill(metrics).mean,
        harm: sli.mean(metrics),
        acceptable: standing == Standing::Below,
        recommended: false,
        current: false,
    };
    let finalist = |(index, it): (usize, &Finalist)| {
        let keys = assigned(telling_keys(tuning).map(|key| (key, brief(&it.setting[key]))));
        // Those keys leave out what all the changed settings share.
        let shared = if steps > 1 && !it.current { "all the steps, with " } else { "" };
        let point = point(format!("{shared}{keys}"), metrics(it)?, it.standing);
        Some(Candidate { recommended: index == 0, current: it.current, ..point })
    };
    let step = |(number, rung): (usize, &Rung)| {
        let standing = standing(rung.missed_slo, tuning.max_miss, tuning.confidence);
        point(format!("after step {number}"), &rung.metrics, standing)
    };
    let finalists = tuning.finalists.iter().enumerate().filter_map(finalist);
    let candidates = finalists.chain((1..steps).zip(&tuning.ladder).map(step)).collect();
    let subtitle = format!("{}: {}", tuning.about.name, charts::extent_of(&best.setup));
    let note = format!(
        "The finalists among {}{}, on fresh runs.",
        counted(tuning.search.settings as u64, "setting"),
        if steps > 1 { ", and the steps towards them" } else { "" }
    );
    Some(charts::trade_off(
        sli,
        &subtitle,
        Against::Cost(bill_unit(metrics(best)?)),
        candidates,
        &note,
    ))
}
