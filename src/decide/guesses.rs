//! The rates and timings of a scenario, each with the range in which the truth may lie.

use super::tuning::Amount;
use crate::input;
use crate::model::time::{LONGEST, seconds};
use crate::model::{Config, Distribution, Event, EventKind, Millis, Trigger};
use crate::scenario::{DEFAULT_EVENTS, DEFAULT_TIMINGS, PLAUSIBLE_HAZARD, Scenario};

/// Factors for the user's own figures, of which no plausible range is known.
const OWN_TIMING: [f64; 2] = [0.5, 2.0];
const OWN_PERIOD: [f64; 2] = [0.25, 4.0];

pub(super) struct Guess {
    pub name: String,
    /// The factors that take it to the ends of its range.
    pub range: [f64; 2],
    /// Absent for a hazard, which has no one figure.
    given: Option<Millis>,
    subject: Subject,
}

/// An event stands for all that are like it but for their zones.
enum Subject {
    Timing,
    Frequency(Event),
    Length(Event),
}

impl Guess {
    /// Those that can matter to any of the scenarios, with their values in `config`.
    pub fn all(scenarios: &[&Scenario], config: &Config) -> Vec<Self> {
        let mut guesses = timings(scenarios, config);
        let mut families: Vec<Event> = Vec::new();
        for event in config.events.iter().filter(|event| is_random(event)).map(without_zone) {
            if !families.contains(&event) {
                guesses.extend(of_event(&event));
                families.push(event);
            }
        }
        guesses.retain(|guess| guess.given != Some(0));
        guesses
    }

    pub fn value(&self, factor: f64) -> Amount {
        let stretched = |given| Amount::Seconds(seconds(stretch(given, factor)));
        self.given.map_or(Amount::Times(factor), stretched)
    }

    /// `given` has the events of `config` before any guess was applied to it.
    pub fn apply(&self, factor: f64, given: &[Event], config: &mut Config) {
        let family = match &self.subject {
            Subject::Timing => return stretch_timing(config, &self.name, factor),
            Subject::Frequency(family) | Subject::Length(family) => family,
        };
        let events = config.events.iter_mut().zip(given);
        for (event, _) in events.filter(|(_, given)| without_zone(given) == *family) {
            match (&self.subject, &mut event.trigger) {
                (Subject::Length(_), _) => {
                    length(&mut event.kind).into_iter().for_each(|it| stretch_all(it, factor));
                }
                (_, Trigger::Mtbf(period) | Trigger::MeanInterval(period)) => {
                    *period = stretch(*period, factor).max(1);
                }
                (_, Trigger::Hazard(steps)) => {
                    steps.iter_mut().for_each(|it| it.per_hour *= factor)
                }
                (_, Trigger::At(_) | Trigger::Every(_)) => {}
            }
        }
    }
}

fn timings(scenarios: &[&Scenario], config: &Config) -> Vec<Guess> {
    // With its own timings taken away, a scenario lists as assumed every one that it uses.
    let bare = scenarios.iter().filter_map(|it| it.with(&[("timings", "null")]).ok());
    let mut guesses: Vec<Guess> = Vec::new();
    for assumption in bare.flat_map(|scenario| scenario.assumptions().to_vec()) {
        let (name, is_new) = (&assumption.key, guesses.iter().all(|it| it.name != assumption.key));
        let Some((plausible, timing)) = assumption.plausible.zip(timing(config, name)) else {
            continue;
        };
        let is_own = DEFAULT_TIMINGS.iter().any(|default| {
            name.strip_prefix("timings.") == Some(default.name) && default.distribution() != timing
        });
        let given = typical(&timing);
        let factor =
            |end: String| input::duration(&end).map_or(1.0, |end| end as f64 / given as f64);
        let range = if is_own { OWN_TIMING } else { plausible.map(factor) };
        let guess =
            Guess { name: name.clone(), range, given: Some(given), subject: Subject::Timing };
        guesses.extend(is_new.then_some(guess));
    }
    guesses
}

/// A timing of a config, by its key.
enum Slot<'a> {
    Drawn(&'a mut Distribution),
    Fixed(&'a mut Millis),
}

fn slot<'a>(config: &'a mut Config, key: &str) -> Option<Slot<'a>> {
    let timings = &mut config.timings;
    Some(match key {
        "timings.create" => Slot::Drawn(&mut timings.create),
        "timings.start" => Slot::Drawn(&mut timings.start),
        "timings.boot" => Slot::Drawn(&mut timings.boot),
        "timings.drain" => Slot::Drawn(&mut timings.drain),
        "timings.stop" => Slot::Drawn(&mut timings.stop),
        "timings.update" => Slot::Drawn(&mut timings.update),
        "timings.delete" => Slot::Drawn(&mut timings.delete),
        "timings.status_poll" => Slot::Fixed(&mut timings.status_poll),
        "group.auto_scale.stabilization_duration" => {
            Slot::Fixed(&mut config.group.auto_scale.as_mut()?.stabilization_duration)
        }
        _ => return None,
    })
}

fn timing(config: &Config, key: &str) -> Option<Distribution> {
    slot(&mut config.clone(), key).map(|slot| match slot {
        Slot::Drawn(distribution) => distribution.clone(),
        Slot::Fixed(time) => Distribution::Constant(*time),
    })
}

fn stretch_timing(config: &mut Config, key: &str, factor: f64) {
    match slot(config, key) {
        Some(Slot::Drawn(distribution)) => stretch_all(distribution, factor),
        Some(Slot::Fixed(time)) => *time = stretch(*time, factor),
        None => {}
    }
}

fn without_zone(event: &Event) -> Event {
    let mut event = event.clone();
    match &mut event.kind {
        EventKind::Fault(fault) => fault.zone = None,
        EventKind::NoCapacity { zone, .. } => *zone = None,
        EventKind::ZoneOutage { zone, .. } => *zone = 0,
        _ => {}
    }
    event
}

/// A scripted event is the question that the scenario asks, not a guess.
pub(super) fn is_random(event: &Event) -> bool {
    !matches!(event.trigger, Trigger::At(_) | Trigger::Every(_))
}

fn of_event(event: &Event) -> impl Iterator<Item = Guess> + use<> {
    let (key, given) = match event.trigger {
        Trigger::Mtbf(period) => ("mtbf", Some(period)),
        Trigger::MeanInterval(period) => ("mean_interval", Some(period)),
        _ => ("hazard", None),
    };
    // The default events have three hangs, so the kind alone would not say which.
    let is_fault = matches!(event.kind, EventKind::Fault(_));
    let passes = is_fault && key == "mtbf" && length(&mut event.kind.clone()).is_some();
    let kind = format!("{}{}", if passes { "passing " } else { "" }, event.kind.name());
    let name = format!("{kind} {key}");
    let default = DEFAULT_EVENTS
        .iter()
        .find(|it| (it.kind, it.trigger, Some(it.period)) == (event.kind.name(), key, given));
    let range = match (default, given) {
        (Some(default), _) => default.plausible.map(|end| end as f64 / default.period as f64),
        (None, Some(_)) => OWN_PERIOD,
        (None, None) => PLAUSIBLE_HAZARD,
    };
    let frequency = Guess { name, range, given, subject: Subject::Frequency(event.clone()) };
    let length = length(&mut event.kind.clone()).map(|lasts| Guess {
        name: format!("{kind} lasts"),
        range: OWN_TIMING,
        given: Some(typical(lasts)),
        subject: Subject::Length(event.clone()),
    });
    [frequency].into_iter().chain(length)
}

fn length(kind: &mut EventKind) -> Option<&mut Distribution> {
    match kind {
        EventKind::Fault(fault) => fault.lasts.as_mut(),
        EventKind::NoCapacity { lasts, .. }
        | EventKind::ZoneOutage { lasts, .. }
        | EventKind::Pause { lasts }
        | EventKind::Spike { lasts, .. } => Some(lasts),
        EventKind::Resize { .. } | EventKind::Update { .. } => None,
    }
}

/// The durations that describe a distribution.
fn durations(distribution: &mut Distribution) -> Vec<&mut Millis> {
    match distribution {
        Distribution::Constant(time)
        | Distribution::Exponential { mean: time }
        | Distribution::Lognormal { median: time, .. }
        | Distribution::Weibull { scale: time, .. } => vec![time],
        Distribution::Uniform { min, max } => vec![min, max],
        Distribution::Samples(samples) => samples.iter_mut().collect(),
    }
}

fn typical(distribution: &Distribution) -> Millis {
    let mut distribution = distribution.clone();
    let durations = durations(&mut distribution);
    durations.iter().map(|time| **time).sum::<Millis>() / durations.len() as Millis
}

fn stretch_all(distribution: &mut Distribution, factor: f64) {
    durations(distribution).into_iter().for_each(|time| *time = stretch(*time, factor));
}

pub(super) fn stretch(time: Millis, factor: f64) -> Millis {
    ((time as f64 * factor).round() as Millis).min(LONGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENARIO: &str = "
        group: {size: 4, zones: [a, b], max_unavailable: 1}
        timings: {start: {uniform: {min: 10s, max: 30s}}, stop: 0s}
        events:
          - {kind: hang, mtbf: 30d}
          - {kind: hang, at: 1h, count: 1}
          - {kind: zone_outage, zone: a, mean_interval: 100d, lasts: 1h}
          - {kind: zone_outage, zone: b, mean_interval: 100d, lasts: 1h}";

    #[test]
    fn defaults_get_their_plausible_ranges_and_own_figures_a_multiple() {
        let scenario: Scenario = SCENARIO.parse().unwrap();
        let guesses = Guess::all(&[&scenario], scenario.config());
        let found: Vec<_> =
            guesses.iter().map(|it| (&*it.name, it.range.map(|end| it.value(end)))).collect();
        let expected = [
            ("timings.start", [10.0, 40.0]),
            ("timings.boot", [10.0, 600.0]),
            ("timings.status_poll", [2.0, 10.0]),
            ("hang mtbf", [86_400.0, 180.0 * 86_400.0]),
            ("zone_outage mean_interval", [25.0 * 86_400.0, 400.0 * 86_400.0]),
            ("zone_outage lasts", [1_800.0, 7_200.0]),
        ];
        assert_eq!(found, expected.map(|(name, ends)| (name, ends.map(Amount::Seconds))));
    }

    #[test]
    fn applying_every_guess_gives_the_config_that_one_would_write() {
        let scenario: Scenario = SCENARIO.parse().unwrap();
        let mut config = scenario.config().clone();
        Guess::all(&[&scenario], scenario.config())
            .iter()
            .for_each(|it| it.apply(2.0, &scenario.config().events, &mut config));
        let doubled = scenario.with(&[
            ("timings.start", "{uniform: {min: 20s, max: 60s}}"),
            ("timings.boot.lognormal.median", "90s"),
            ("timings.status_poll", "10s"),
            ("events.0.mtbf", "60d"),
            ("events.2", "{kind: zone_outage, zone: a, mean_interval: 200d, lasts: 2h}"),
            ("events.3", "{kind: zone_outage, zone: b, mean_interval: 200d, lasts: 2h}"),
        ]);
        assert_eq!(&config, doubled.unwrap().config());
    }
}
