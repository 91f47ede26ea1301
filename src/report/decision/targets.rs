//! The price of each nine: the cheapest design for each target, as a table and a chart.

use super::advice::shown;
use super::change::{bill, extra_bill, signed_number};
use super::ladder::changes_price;
use super::tune::bill_unit;
use crate::decide::summary::Standing;
use crate::decide::tuning::{Finalist, TargetDesign, Tuning};
use crate::experiment::summary::Setup;
use crate::report::charts::{self, Chart};
use crate::report::html::{Cell, Row, Table};
use crate::report::results::layout::{self, Column, labelled};
use crate::report::sli::Sli;
use crate::report::words::{counted, number, percent};
use crate::stats::Estimate;

const TITLE: &str = "The price of each target";

/// With its title first.
pub(super) fn text(tuning: &Tuning) -> Option<(String, String)> {
    tuning.targets.first()?;
    let column = |heading: &str, cell: &dyn Fn(&TargetDesign) -> String| Column {
        heading: heading.to_owned(),
        cells: tuning.targets.iter().map(cell).collect(),
    };
    let table = layout::table(&[
        column("Target", &|it| percent(it.target)),
        column("Allows", &|it| allowed(&it.design.setup)),
        column("Kept", &|it| kept(it).to_owned()),
        column("Misses", &|it| percent(it.design.misses().share)),
        column("VMs", &|it| it.design.setup.size.to_string()),
        column(bill_unit(tuning), &|it| {
            price(&it.design).map_or("-".to_owned(), |it| number(it.mean))
        }),
        column("vs now", &extra),
    ]);
    let changes = tuning.targets.iter().map(|it| labelled(&percent(it.target), &changes(it)));
    Some((TITLE.to_owned(), format!("{table}\n{}", changes.collect::<String>())))
}

pub(super) fn table(tuning: &Tuning) -> Option<Table> {
    let row = |it: &TargetDesign| {
        let setup = &it.design.setup;
        let allows = format!("allows {}", allowed(setup));
        let cells = vec![
            Cell::number(it.target, &percent(it.target)).over(&allows),
            Cell::text(kept(it)),
            Cell::proportion(it.design.misses()),
            Cell::number(setup.size.into(), &setup.size.to_string()),
            price(&it.design).map_or(Cell::text("-"), |bill| {
                Cell::number(bill.mean, &number(bill.mean)).over(&extra(it))
            }),
            Cell::text(&changes(it)),
        ];
        Row { cells, marked: it.target == tuning.best().setup.slo.target }
    };
    let columns = ["Target", "Kept", "Misses the SLO", "VMs", bill_unit(tuning), "Changes"];
    (!tuning.targets.is_empty()).then(|| Table {
        title: TITLE.to_owned(),
        columns: columns.map(str::to_owned).into(),
        rows: tuning.targets.iter().map(row).collect(),
        note: "Where a target is not kept, the row shows the design that came closest.".to_owned(),
    })
}

pub(super) fn chart(tuning: &Tuning) -> Option<Chart> {
    let row = |it: &TargetDesign| {
        Some(charts::Price {
            label: percent(it.target),
            cost: price(&it.design)?,
            design: counted(it.design.setup.size.into(), "VM")
                + if is_ordinary(it) { ", ordinary" } else { "" },
            is_kept: it.design.standing == Standing::Below,
        })
    };
    let prices: Vec<_> = tuning.targets.iter().filter_map(row).collect();
    let now = &tuning.current().outcome()?.metrics;
    (!prices.is_empty()).then(|| {
        charts::prices(TITLE, &tuning.about.name, &prices, bill(now).mean, now.cost.is_some())
    })
}

fn price(finalist: &Finalist) -> Option<Estimate> {
    Some(bill(&finalist.outcome()?.metrics))
}

fn allowed(setup: &Setup) -> String {
    Sli::of(setup).write_seconds(setup.allowed_downtime_s())
}

fn kept(target: &TargetDesign) -> &'static str {
    match target.design.standing {
        Standing::Below => "yes",
        Standing::Unclear => "perhaps",
        Standing::Above => "no",
    }
}

fn is_ordinary(target: &TargetDesign) -> bool {
    changes_price(&target.design.setting, &Default::default())
}

fn extra(target: &TargetDesign) -> String {
    let is_known = !is_ordinary(target) || target.design.setup.has_both_prices;
    let difference = target.design.against_current.as_ref().filter(|_| is_known);
    difference.map_or("unknown".to_owned(), |it| signed_number(extra_bill(it).mean))
}

fn changes(target: &TargetDesign) -> String {
    let keys = target.design.setting.iter().filter(|(key, _)| *key != "events");
    let changes: Vec<_> = keys.map(|(key, value)| format!("{key}={}", shown(value))).collect();
    if changes.is_empty() { "no change".to_owned() } else { changes.join(", ") }
}
