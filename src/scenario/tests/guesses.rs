//! `between`, and the defaults that are guesses.

use super::*;
use crate::model::{Between, Guess, GuessUnit};

const TIMES: &str = "{between: [20s, 80s]}";
const SHARES: &str = "{between: [10%, 40%]}";
const NUMBERS: &str = "{between: [1, 4]}";

fn guess<'a>(config: &'a Config, key: &str) -> &'a Guess {
    config.guesses.iter().find(|it| it.key == key).unwrap_or_else(|| panic!("no {key}"))
}

/// A scenario in which the key has an effect, with `X` for its value.
fn holding(name: &str) -> Vec<String> {
    let (section, key) = name.split_once('.').unwrap();
    let symptom = |key| match key {
        "latency" => "kind: slow, latency: X".to_owned(),
        "failure_rate" => "kind: flaky, failure_rate: X".to_owned(),
        "streak" => "kind: flaky, failure_rate: 1%, streak: X".to_owned(),
        "error_rate" => "kind: http_errors, error_rate: X".to_owned(),
        key => format!("kind: hang, {key}: X"),
    };
    let event = match (section, key, key.strip_prefix("bad.")) {
        ("events", _, Some("chance")) => {
            format!("kind: update, at: 1h, bad: {{{}}}", symptom("chance"))
        }
        ("events", _, Some(key)) => {
            format!("kind: update, at: 1h, bad: {{chance: 1, {}}}", symptom(key))
        }
        ("events", "hazard.per_hour", _) => {
            "kind: crash, hazard: [{until: 1h, per_hour: 1}, {per_hour: X}]".to_owned()
        }
        ("events", "factor", _) => "kind: crash, hazard: google-2019, factor: X".to_owned(),
        ("events", "mtbf" | "after_boot", _) => symptom(key),
        ("events", "every" | "mean_interval", _) => symptom(key) + ", vms: all",
        ("events", "share", _) => symptom(key) + ", at: 1h",
        ("events", ..) => symptom(key) + ", at: 1h, vms: all",
        ("load", "overload_latency", _) => {
            return vec!["load={demand: 1, vm_capacity: 9, overload_latency: X}".to_owned()];
        }
        _ => {
            let load = "load={demand: 1, vm_capacity: 9, client_timeout: 1h, overload_latency: 1h}";
            return vec![load.to_owned(), format!("{name}=X")];
        }
    };
    vec![format!("events=[{{{event}}}]")]
}

#[test]
fn a_drawn_value_gives_the_config_that_states_it() {
    let keys = range::GUESSABLE.iter().filter(|it| it.1 != GuessUnit::Count);
    let mut cases = Vec::from_iter(keys.map(|&(name, unit, _)| (holding(name), unit)));
    let times = [
        "timings.boot={uniform: {min: X, max: 2m}}",
        "timings.boot={uniform: {min: 1s, max: X}}",
        "timings.boot={exponential: {mean: X}}",
        "timings.boot={weibull: {scale: X, shape: 2}}",
        "events=[{kind: zone_outage, zone: each, at: 1h, lasts: {lognormal: {median: X, sigma: 1}}}]",
    ];
    cases.extend(times.map(|it| (vec![it.to_owned()], GuessUnit::Seconds)));
    let spike = "events=[{kind: spike, at: 1h, lasts: 1m, factor: X}]".to_owned();
    cases.push((vec![spike], GuessUnit::Number));
    for (changes, unit) in cases {
        let (range, usual, most) = match unit {
            GuessUnit::Share => (SHARES, "20%", "40%"),
            GuessUnit::Number => (NUMBERS, "2", "4"),
            _ => (TIMES, "40s", "80s"),
        };
        let with = |value| {
            let changes = Vec::from_iter(changes.iter().map(|it| it.replace('X', value)));
            config(&Vec::from_iter(changes.iter().map(String::as_str)))
        };
        for (value, pick) in [(usual, 0.5), (most, 1.0)] {
            let [drawn, stated] =
                [range, value].map(|it| with(it).with_values(|it| it.quantile(pick)));
            assert_eq!(drawn, stated, "{changes:?}");
        }
        assert_eq!(with(range).guesses.len(), with(usual).guesses.len() + 1, "{changes:?}");
    }
}

#[test]
fn what_is_left_out_is_a_guess_and_what_is_stated_is_not() {
    let load = "load={demand: 1, vm_capacity: 9}";
    let plain = config(&[load]);
    let range = |key| guess(&plain, key).range;
    assert_eq!(
        range("timings.boot.lognormal.median"),
        Between { least: 10.0, usual: 45.0, most: 180.0 }
    );
    assert_eq!(range("load.client_timeout"), Between { least: 1.0, usual: 10.0, most: 60.0 });
    let retries =
        (0..6).map(|sixth| guess(&plain, "load.retries").quantile((f64::from(sixth) + 0.5) / 6.0));
    assert!(retries.eq([0.0, 0.0, 0.0, 1.0, 2.0, 3.0]));
    assert_eq!(
        plain.guesses,
        config(&[load, "timings.boot.lognormal.sigma=1", "max_expansion=2"]).guesses
    );

    assert!(config(&["timings.boot=45s"]).guess("timings.boot").is_none());
    assert!(config(&[load, "load.client_timeout=2s"]).guess("load.retries").is_none());
    assert!(config(&[load, "load.overload_latency=5s"]).load.unwrap().queueing.is_none());
    assert_eq!(
        guess(&config(&[load, "load.latency=1m"]), "load.client_timeout").range.least,
        120.0
    );
    assert_eq!(config(&[load, "guesses=fixed"]), plain.with_values(|it| it.range.usual));
}

#[test]
fn typical_events_keep_their_draws_in_other_zones_and_on_other_vms() {
    let typical = "events=[{kind: typical}]";
    let [few, many] =
        [&[typical][..], &[typical, "zones=[a, b, c]", "preemptible=true"]].map(config);
    for one in few.guesses.iter() {
        let other = guess(&many, &one.key);
        assert_eq!((one.stream, one.range), (other.stream, other.range), "{}", one.key);
    }
    let zones = guess(&many, "events.lost_zones.mean_interval");
    assert_eq!((&*zones.what, zones.place.events.len()), ("how often a zone is lost", 3));
    let streams = std::collections::BTreeSet::from_iter(many.guesses.iter().map(|it| it.stream));
    assert_eq!(streams.len(), many.guesses.len());
}

#[test]
fn the_key_of_a_guess_states_it() {
    let events = "events=[{kind: typical}, {kind: crash, mtbf: {between: [1d, 9d]}}, \
                  {name: 'a.b', kind: exit, mtbf: {between: [1d, 9d]}}]";
    let changes = [events, "preemptible=true", "load={demand: 1, vm_capacity: 9}"];
    for Guess { key, unit, range, .. } in config(&changes).guesses.iter() {
        let statement = format!("{key}={}", range::written(*unit, range.most));
        let stated = config(&[&changes[..], &[&statement]].concat());
        assert!(stated.guesses.iter().all(|it| it.key != *key), "{statement}");
    }
}

#[test]
fn the_order_of_events_changes_no_draw() {
    let [a, b] =
        ["1d, 9d", "2d, 50d"].map(|it| format!("{{kind: hang, mtbf: {{between: [{it}]}}}}"));
    let [one, other] =
        [format!("events=[{a}, {b}]"), format!("events=[{b}, {a}]")].map(|it| config(&[&it]));
    let stream = |config, number| guess(config, &format!("events.{number}.mtbf")).stream;
    assert_eq!([stream(&one, 0), stream(&one, 1)], [stream(&other, 1), stream(&other, 0)]);
    assert_ne!(stream(&one, 0), stream(&one, 1));
}

#[test]
fn a_senseless_range_is_refused() {
    for (change, message) in [
        ("timings.boot={between: [1m, 10s]}", "runs backwards"),
        ("timings.boot={between: [0s, 10s]}", "and not 0"),
        ("timings.boot={between: [10s]}", "needs two values"),
        ("timings.boot={between: 10s}", "a list of two values"),
        ("timings.boot={usual: 10s}", "a list of two values"),
        ("timings.boot={between: [10, 20]}", "`10` has no unit"),
        ("timings.boot={between: [1s, 9s], usual: 1m}", "`usual` is outside [1s, 9s]"),
        ("timings.boot={between: [1s, 9s], usuall: 2s}", "`usuall` cannot go with a range"),
        ("timings.boot={uniform: {min: {between: [1s, 9s]}, max: 5s}}", "do not overlap"),
        ("application.cold_cpu={between: [50%, 200%]}", "`200%` is out of range"),
        (
            "load={demand: 1, vm_capacity: 9, client_timeout: {between: [50ms, 9s]}}",
            "do not overlap",
        ),
        ("size={between: [1, 9]}", "group.size: it takes no `between`"),
        ("events=[{kind: update, at: {between: [1s, 9s]}}]", "events.0.at: it takes no `between`"),
        ("events=[{kind: crash, mtbf: 1d, factor: 2}]", "only to `hazard`"),
    ] {
        assert_says(changed(&[change]).unwrap_err(), &[message]);
    }
}
