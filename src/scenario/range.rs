//! `{between: [least, most], usual: value}`: the keys that take it, and how it is read.

use serde_json::{Value as Json, json};

use super::error::ScenarioError;
use super::format::{Form, Period, Positive, Share, ValueError};
use super::percentage;
use super::tree::{Node, Value};
use crate::input::quoted;
use crate::model::GuessUnit::{self, Count, Number, Seconds, SecondsBetween};
use crate::model::time::{SECOND, exact, seconds};
use crate::model::{Between, Millis};

/// A key that may hold a guess.
#[derive(Clone, Copy)]
pub(super) struct Guessable {
    /// As `Place` has it.
    pub name: &'static str,
    pub nth: usize,
    pub unit: GuessUnit,
    /// `{}` stands for what the event does: `a zone is lost`.
    pub words: &'static str,
}

const SHARE: GuessUnit = GuessUnit::Share;

pub(super) const GUESSABLE: &[(&str, GuessUnit, &str)] = &[
    ("timings.create", Seconds, "how long it takes to create a VM"),
    ("timings.start", Seconds, "how long it takes to start a VM"),
    ("timings.boot", Seconds, "how long the application takes to boot"),
    ("timings.first_boot", Seconds, "how long the first boot of a VM takes"),
    ("timings.drain", Seconds, "how long it takes to drain a VM"),
    ("timings.stop", Seconds, "how long it takes to stop a VM"),
    ("timings.update", Seconds, "how long it takes to update a VM"),
    ("timings.delete", Seconds, "how long it takes to delete a VM"),
    ("timings.status_poll", SecondsBetween, "how often the group polls its VMs"),
    ("application.warmup", Seconds, "how long a VM takes to warm up"),
    ("application.cold_capacity", SHARE, "the capacity of a cold VM"),
    ("application.cold_cpu", SHARE, "the CPU use of a cold VM"),
    ("application.slow_cpu", SHARE, "the CPU use of a slow VM"),
    ("load.demand", Number, "the demand"),
    ("load.vm_capacity", Number, "the capacity of a VM"),
    ("load.latency", Seconds, "the latency of an idle VM"),
    ("load.overload_latency", Seconds, "the latency of a saturated VM"),
    ("load.client_timeout", Seconds, "how long clients wait for an answer"),
    ("load.retries", Count, "how many times clients retry"),
    ("events.every", SecondsBetween, "how often {}"),
    ("events.mean_interval", SecondsBetween, "how often {}"),
    ("events.mtbf", SecondsBetween, "how often {}"),
    ("events.hazard.per_hour", Number, "the rate at which {}"),
    ("events.factor", Number, "how much {}"),
    ("events.after_boot", Seconds, "the time from a boot until {}"),
    ("events.share", SHARE, "the share of VMs that are hit when {}"),
    ("events.lasts", Seconds, "how long it lasts when {}"),
    ("events.latency", Seconds, "the latency when {}"),
    ("events.failure_rate", SHARE, "the share of probes that fail when {}"),
    ("events.streak", SHARE, "the chance that a probe fails again when {}"),
    ("events.error_rate", SHARE, "the share of errors when {}"),
    ("events.bad.chance", SHARE, "the chance that a release is bad"),
    ("events.bad.after_boot", Seconds, "the time from a boot until a bad release fails"),
    ("events.bad.lasts", Seconds, "how long the fault of a bad release lasts"),
    ("events.bad.latency", Seconds, "the latency of a bad release"),
    ("events.bad.failure_rate", SHARE, "the share of probes that a bad release fails"),
    ("events.bad.streak", SHARE, "the chance that a bad release fails a probe again"),
    ("events.bad.error_rate", SHARE, "the share of requests that a bad release fails"),
    ("events.bad.rollback_after", Seconds, "the time until a bad release is rolled back"),
];

/// The durations that describe a distribution.
const PARAMETERS: [&str; 5] =
    [".uniform.min", ".uniform.max", ".exponential.mean", ".lognormal.median", ".weibull.scale"];

pub(super) const KEYS: [&str; 2] = ["between", "usual"];

/// Takes a key in full: `events.3.lasts.lognormal.median`.
pub(super) fn guessable(key: &str) -> Option<Guessable> {
    let whole = PARAMETERS.iter().find_map(|it| key.strip_suffix(it)).unwrap_or(key);
    let (numbers, names): (Vec<_>, Vec<_>) =
        whole.split('.').partition(|step| step.parse::<usize>().is_ok());
    let step = numbers.get(1).and_then(|step| step.parse().ok());
    let name = names.join(".");
    let &(name, unit, words) = GUESSABLE.iter().find(|it| it.0 == name)?;
    Some(Guessable { name, nth: step.unwrap_or(key.ends_with(".max").into()), unit, words })
}

pub(super) fn is_range(node: &Node) -> bool {
    KEYS.iter().any(|key| node.entry(key).is_some())
}

/// Reads the range at a key.
pub(super) fn read(key: &str, node: &Node) -> Result<(Guessable, Between), ScenarioError> {
    const EXAMPLE: &str = "as in {between: [30s, 3m], usual: 1m}";
    let unreadable = |at: &Node, problem: String| {
        ScenarioError::unreadable(format!("{key}: {problem}"), &at.origin)
    };
    let invalid =
        |at: &Node, problem: &str| ScenarioError::invalid(format!("{key}: {problem}"), &at.origin);
    let Some(guessable) = guessable(key).filter(|it| it.unit != Count) else {
        let problem = "it takes no `between`, which stands for a rate, a length of time or a chance \
                       in events, timings, application or load";
        return Err(unreadable(node, problem.to_owned()));
    };
    let is_known = |key: &str| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
    if let Some(other) = node.entries().iter().find(|entry| !is_known(&entry.key)) {
        let problem = format!("{} cannot go with a range; expected only", quoted(&other.key));
        return Err(unreadable(&other.node, format!("{problem} `between` and `usual`, {EXAMPLE}")));
    }
    let ends = node.find("between").unwrap_or(node);
    let Value::List(items) = &ends.value else {
        return Err(unreadable(ends, format!("`between` needs a list of two values, {EXAMPLE}")));
    };
    let value = |node: &Node| {
        let text = &node.text().map_or_else(|| node.to_string(), str::to_owned);
        let (read, allowed) = number(guessable.unit, text.trim());
        match read {
            Ok(value) if value > 0.0 => Ok(value),
            Err(ValueError::Unreadable(why)) => {
                Err(unreadable(node, format!("{} {why}; expected {allowed}", quoted(text))))
            }
            _ => Err(invalid(
                node,
                &format!(
                    "{} is out of range; expected {allowed}, and not 0, as the draws are uniform \
                     in the logarithm",
                    quoted(text)
                ),
            )),
        }
    };
    let [least, most] = match &items[..] {
        [least, most] => [value(least)?, value(most)?],
        _ => return Err(unreadable(ends, format!("`between` needs two values, {EXAMPLE}"))),
    };
    if least > most {
        return Err(invalid(ends, "`between` runs backwards; expected the smaller value first"));
    }
    let usual = match node.find("usual") {
        Some(usual) if !(least..=most).contains(&value(usual)?) => {
            return Err(invalid(usual, &format!("`usual` is outside {ends}; expected it within")));
        }
        Some(usual) => value(usual)?,
        None => (least * most).sqrt().clamp(least, most),
    };
    let usual = number(guessable.unit, &written(guessable.unit, usual)).0.unwrap_or(usual);
    Ok((guessable, Between { least, usual, most }))
}

/// The value of a text, and what is allowed.
fn number(unit: GuessUnit, text: &str) -> (Result<f64, ValueError>, String) {
    match unit {
        Seconds | SecondsBetween => (Period::read(text).map(seconds), Period::allowed()),
        SHARE => (Share::read(text), Share::allowed()),
        Number | Count => (Positive::read(text), Positive::allowed()),
    }
}

/// Exactly, as a scenario would write it.
pub(crate) fn written(unit: GuessUnit, value: f64) -> String {
    match unit {
        Seconds | SecondsBetween => exact((value * SECOND as f64).round() as Millis),
        SHARE => percentage(value),
        Number | Count => value.to_string(),
    }
}

/// Lets every key under this one that may hold a guess take a range.
pub(super) fn allow_in(schema: &mut Json, key: &str) {
    let under = |step: &str| format!("{key}.{step}").trim_start_matches('.').to_owned();
    let choices = schema.get_mut("anyOf").and_then(Json::as_array_mut);
    choices.into_iter().flatten().for_each(|choice| allow_in(choice, key));
    schema.get_mut("items").into_iter().for_each(|item| allow_in(item, &under("0")));
    let properties = schema.get_mut("properties").and_then(Json::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        allow_in(property, &under(name));
        let value = match guessable(&under(name)).map(|it| it.unit) {
            None | Some(Count) => continue,
            Some(Seconds | SecondsBetween) => Period::schema(),
            Some(SHARE) => Share::schema(),
            Some(Number) => Positive::schema(),
        };
        let range = json!({
            "description": "A guess. Each run draws its own: half below `usual`, and half above.",
            "type": "object",
            "properties": {
                "between": { "type": "array", "items": value, "minItems": 2, "maxItems": 2 },
                "usual": value,
            },
            "required": ["between"],
            "additionalProperties": false,
        });
        let description = property.as_object_mut().and_then(|it| it.shift_remove("description"));
        *property = json!({ "anyOf": [property.take(), range] });
        description.into_iter().for_each(|text| property["description"] = text);
    }
}
