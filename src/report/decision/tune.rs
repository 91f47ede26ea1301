//! The advice of `mendsim tune`, with its finalists in a table and a chart.

use serde_json::Value;

use super::advice::{account, label, shown};
use super::change::{bill, extra_bill, signed_harm, signed_number};
use super::{robustness, targets};
use crate::decide::standing;
use crate::decide::summary::{Elimination, Standing};
use crate::decide::tuning::{Finalist, Rung, Tuning};
use crate::input::printable;
use crate::lint::Severity;
use crate::metrics::replay::Recording;
use crate::report::charts::{self, Candidate, Chart};
use crate::report::html::{Cell, Page, Row, Table, Tone, WorstRun, about_intervals};
use crate::report::results::layout::{self, Column, paragraph};
use crate::report::sli::Sli;
use crate::report::words::{count, counted, duration, percent};

pub(crate) fn tune_text(tuning: &Tuning) -> String {
    let finalists = text_table(tuning) + "\n" + &paragraph(&method(tuning));
    let mut account = account(tuning);
    account.to_paste.extend(targets::text(tuning));
    account.text(finalists)
}

pub(crate) fn tune_page(tuning: &Tuning, worst: Option<&Recording>) -> Page {
    let best = tuning.best();
    let subject = format!("{}, with {}", tuning.about.name, label(tuning, best));
    let sides = [("current", tuning.current()), ("recommended", best)].into_iter();
    let sides =
        sides.skip(usize::from(best.current)).filter_map(|(word, it)| Some((word, it.runs()?)));
    let sides = Vec::from_iter(sides);
    let causes = sides.first().and_then(|_| charts::causes(&tuning.about.name, &sides));
    Page {
        events: best.setup.events.clone(),
        tone: match best.standing {
            _ if tuning.lint.iter().any(|it| it.severity == Severity::Serious) => Tone::Bad,
            Standing::Above => Tone::Bad,
            Standing::Unclear => Tone::Unsure,
            Standing::Below if best.current => Tone::Good,
            Standing::Below => Tone::Neutral,
        },
        charts: [
            causes,
            targets::chart(tuning),
            best.outcome().map(|_| trade_off(tuning)),
            robustness::chart(tuning),
        ]
        .into_iter()
        .flatten()
        .collect(),
        tables: targets::table(tuning).into_iter().chain([page_table(tuning)]).collect(),
        worst_run: worst.map(|recording| WorstRun::new(&subject, &best.setup, recording)),
        ..account(tuning).page("tune")
    }
}

fn method(tuning: &Tuning) -> String {
    let (search, setup) = (&tuning.search, &tuning.best().setup);
    format!(
        "The search tried {} on up to {} runs each, with seed {}. The figures of the \
         recommendation come from {} new runs.",
        counted(search.settings as u64, "setting"),
        count(search.runs),
        search.seed,
        count(setup.runs)
    )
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

pub(super) fn bill_unit(tuning: &Tuning) -> &'static str {
    if tuning.best().outcome().is_some_and(|it| it.metrics.cost.is_some()) {
        "Cost"
    } else {
        "VM-hours"
    }
}

fn text_table(tuning: &Tuning) -> String {
    let sli = Sli::of(&tuning.best().setup);
    let column = |heading: &str, cell: &dyn Fn(&Finalist) -> String| Column {
        heading: heading.to_owned(),
        cells: tuning.finalists.iter().map(cell).collect(),
    };
    let mut columns = vec![column("Finalist", &|it| place(tuning, it))];
    for key in telling_keys(tuning) {
        let heading = printable(key).replace('.', ".\n").replace('_', "_\n");
        columns.push(column(&heading, &|it| brief(&it.setting[key])));
    }
    let or_none = |cell: Option<String>| cell.unwrap_or("-".to_owned());
    let harm = |it: &Finalist| match sli.mean(&it.outcome()?.metrics) {
        harm if harm.nonzero_runs == 0 => Some("none seen".to_owned()),
        harm => Some(sli.write(harm.mean)),
    };
    let extra = |it: &Finalist| Some(signed_number(extra_bill(it.against_current.as_ref()?).mean));
    let rollout = |it: &Finalist| Some(duration(it.outcome()?.metrics.rollout_s?.mean));
    columns.extend([
        column("Misses\nthe SLO", &|it| percent(it.misses().share)),
        column(sli.pick("Downtime\nper run", "Bad\nrequests"), &|it| or_none(harm(it))),
        column(&format!("{}\nvs now", bill_unit(tuning)), &|it| or_none(extra(it))),
    ]);
    columns
        .extend(rollout(tuning.best()).map(|_| column("Roll-\nout", &|it| or_none(rollout(it)))));
    layout::table(&columns)
}

fn page_table(tuning: &Tuning) -> Table {
    let sli = Sli::of(&tuning.best().setup);
    let against_now = sli.pick("Downtime against now", "Bad requests against now");
    let mut columns = vec!["Finalist".to_owned()];
    columns.extend(telling_keys(tuning).cloned());
    columns.extend(["Misses the SLO", sli.heading(), against_now].map(str::to_owned));
    columns.push(format!("{} against now", bill_unit(tuning)));
    let row = |(index, finalist): (usize, &Finalist)| {
        let (outcome, against) = (finalist.outcome(), finalist.against_current.as_ref());
        let mut cells = vec![Cell::text(&place(tuning, finalist))];
        cells.extend(telling_keys(tuning).map(|key| Cell::setting(&shown(&finalist.setting[key]))));
        cells.push(Cell::proportion(finalist.misses()));
        let means = [
            outcome.map(|it| Cell::estimate(sli.mean(&it.metrics), sli.writer())),
            against.map(|it| Cell::estimate(sli.estimate(it.harm_s()), signed_harm(sli))),
            against.map(|it| Cell::estimate(extra_bill(it), signed_number)),
        ];
        cells.extend(means.map(|cell| cell.unwrap_or(Cell::text("-"))));
        Row { cells, marked: index == 0 }
    };
    Table {
        title: "Finalists".to_owned(),
        columns,
        rows: tuning.finalists.iter().enumerate().map(row).collect(),
        note: format!(
            "{} {} The intervals of differences are wider, since the search may take several attempts.",
            method(tuning),
            about_intervals()
        ),
    }
}

fn trade_off(tuning: &Tuning) -> Chart {
    let sli = Sli::of(&tuning.best().setup);
    let steps = tuning.ladder.len();
    let candidate = |(index, finalist): (usize, &Finalist)| {
        let keys =
            telling_keys(tuning).map(|key| format!("{key}={}", brief(&finalist.setting[key])));
        // Those keys leave out what all the changed settings share.
        let shared = (steps > 1 && !finalist.current).then(|| "all the steps, with".to_owned());
        let metrics = &finalist.outcome()?.metrics;
        Some(Candidate {
            label: Vec::from_iter(shared.into_iter().chain(keys)).join(" "),
            cost: bill(metrics).mean,
            harm: sli.mean(metrics),
            acceptable: finalist.standing == Standing::Below,
            recommended: index == 0,
            current: finalist.current,
        })
    };
    let step = |(number, rung): (usize, &Rung)| Candidate {
        label: format!("after step {number}"),
        cost: bill(&rung.metrics).mean,
        harm: sli.mean(&rung.metrics),
        acceptable: standing(rung.missed_slo, tuning.max_miss, tuning.confidence)
            == Standing::Below,
        recommended: false,
        current: false,
    };
    let on_the_way = (1..steps).zip(&tuning.ladder).map(step);
    let finalists = tuning.finalists.iter().enumerate().filter_map(candidate);
    let candidates: Vec<_> = finalists.chain(on_the_way).collect();
    let subtitle = format!("{}: {}", tuning.about.name, charts::extent_of(&tuning.best().setup));
    let note = format!(
        "The finalists among {}{}, on fresh runs.",
        counted(tuning.search.settings as u64, "setting"),
        if steps > 1 { ", and the steps towards them" } else { "" }
    );
    charts::trade_off(sli, &subtitle, &format!("{} per run", bill_unit(tuning)), &candidates, &note)
}
