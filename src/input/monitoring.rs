//! The JSON that Prometheus and Yandex Monitoring answer a query with.

use serde_json::Value;

use super::{Date, MOST_ROWS, MOST_SERIES, is_blank, quoted, timeline};
use crate::model::Millis;

pub(crate) struct Metric {
    /// As in `requests{zone="a"}`, with the labels that tell it from the others.
    pub name: String,
    /// From the earliest time in the file.
    pub points: Vec<(Millis, Option<f64>)>,
}

struct Written<'a> {
    name: &'a str,
    labels: &'a Value,
    points: Vec<(&'a Value, &'a Value)>,
}

const EXPECTED: &str = "expected the answer of Prometheus to `query_range` or of Yandex Monitoring \
                        to `data/read`, or else a CSV file with the columns time, demand";

/// The title above a table may begin with a bracket too.
pub(crate) fn is_json(text: &str) -> bool {
    let mut signs = text.chars().filter(|&c| !c.is_whitespace() && c != '\u{feff}');
    matches!((signs.next(), signs.next()), (Some('{' | '['), Some('"' | '{' | '[' | '}' | ']')))
}

pub(crate) fn metrics(text: &str) -> Result<Vec<Metric>, String> {
    let root: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is not whole JSON: {error}"))?;
    let all = written(&root)?;
    let times = all.iter().flat_map(|it| &it.points).map(|(time, _)| *time);
    match times.clone().count() {
        0 => return Err("the query found no data; check its labels and its period".to_owned()),
        count if count > MOST_ROWS || all.len() > MOST_SERIES => {
            return Err(format!(
                "it is over the limit of {MOST_ROWS} points in {MOST_SERIES} series"
            ));
        }
        _ => {}
    }
    let date = |time: &Value| {
        let unix = number(time).and_then(|number| Date::of_unix_time(number, None));
        let date = unix.or_else(|| Date::parse(time.as_str()?));
        date.ok_or_else(|| format!("the time {} is not a date of this century", shown(time)))
    };
    let dates = times.map(date).collect::<Result<Vec<_>, _>>()?;
    let mut times =
        timeline(&dates).map_err(|(_, problem)| format!("a time {problem}"))?.into_iter();
    let metric = |it: &Written| {
        let points = it.points.iter().zip(&mut times);
        let points = points.map(|((_, written), time)| Ok((time, value(written)?)));
        Ok(Metric { name: name(it, &all), points: points.collect::<Result<_, String>>()? })
    };
    all.iter().map(metric).collect()
}

fn written(root: &Value) -> Result<Vec<Written<'_>>, String> {
    if let Some(error) = root["error"].as_str() {
        return Err(format!("the query failed with {}", quoted(error)));
    }
    // promtool prints the bare list.
    let of_prometheus = root["data"]["result"].as_array().or(root.as_array());
    let all = match (of_prometheus, root["metrics"].as_array()) {
        (Some(all), _) if all.iter().any(|it| it["value"].is_array()) => {
            return Err("it holds one moment; ask Prometheus for `query_range`".to_owned());
        }
        (Some(all), _) => all.iter().map(prometheus).collect(),
        (_, Some(all)) => all.iter().map(yandex).collect(),
        _ => None,
    };
    all.ok_or_else(|| format!("it is JSON of another kind; {EXPECTED}"))
}

fn prometheus(series: &Value) -> Option<Written<'_>> {
    let labels = &series["metric"];
    let points = series["values"].as_array()?.iter().map(|it| Some((it.get(0)?, it.get(1)?)));
    let name = labels["__name__"].as_str().unwrap_or_default();
    Some(Written { name, labels, points: points.collect::<Option<_>>()? })
}

fn yandex(metric: &Value) -> Option<Written<'_>> {
    let series = metric.get("timeseries")?;
    let list = |key: &str| {
        let list = series[key].as_array().or(series[key]["values"].as_array());
        list.map_or(&[][..], Vec::as_slice)
    };
    let times = list("timestamps");
    let values = ["doubleValues", "int64Values"].map(list);
    let values = values.into_iter().find(|values| values.len() == times.len())?;
    let name = metric["name"].as_str().unwrap_or_default();
    Some(Written { name, labels: &metric["labels"], points: times.iter().zip(values).collect() })
}

fn name(series: &Written, all: &[Written]) -> String {
    let tells_apart = |(key, value): &(&String, &Value)| {
        *key != "__name__" && (all.len() == 1 || all.iter().any(|it| it.labels[key] != **value))
    };
    let labels = series.labels.as_object().into_iter().flatten().filter(tells_apart);
    let labels: Vec<_> = labels.map(|(key, value)| format!("{key}={value}")).collect();
    match (series.name, labels.is_empty()) {
        (name, true) if !name.is_empty() => name.to_owned(),
        (name, _) => format!("{name}{{{}}}", labels.join(",")),
    }
}

fn number(written: &Value) -> Option<f64> {
    written.as_f64().or_else(|| written.as_str()?.parse().ok())
}

fn value(written: &Value) -> Result<Option<f64>, String> {
    match number(written) {
        _ if written.is_null() || written.as_str().is_some_and(is_blank) => Ok(None),
        Some(number @ 0.0..1e15) => Ok(Some(number + 0.0)),
        _ => Err(format!("the value {} is not a number of requests", shown(written))),
    }
}

fn shown(written: &Value) -> String {
    written.as_str().map_or_else(|| quoted(&written.to_string()), quoted)
}
