//! The rates and timings of a scenario, each with the range in which the truth may lie.

use super::tuning::Amount;
use crate::input;
use crate::model::time::{LONGEST, seconds};
use crate::model::{
    Application, BadRelease, Config, Distribution, Event, EventKind, FaultKind, Millis, Trigger,
};
use crate::scenario::{DEFAULT_EVENTS, DEFAULT_TIMINGS, PLAUSIBLE_HAZARD, Scenario, read_share};

/// Factors for the user's own figures, of which no plausible range is known.
const OWN_TIMING: [f64; 2] = [0.5, 2.0];
const OWN_PERIOD: [f64; 2] = [0.25, 4.0];

const CONVERGENCE: &str = "group.balancer.convergence";
/// The service gives only an upper bound, so the truth may be far below what `import` writes.
const CONVERGENCE_RANGE: [f64; 2] = [0.1, 2.0];

pub(super) struct Guess {
    pub name: String,
    /// The factors that take it to the ends of its range.
    pub range: [f64; 2],
    /// Absent for what is not one duration, such as a hazard.
    given: Option<Millis>,
    subject: Subject,
}

/// An event stands for all that are like it but for their zones.
enum Subject {
    Timing,
    Frequency(Event),
    Length(Event),
    BadChance(Event),
    Rollback(Event),
    ErrorRate(Event),
    ParallelStarts,
    /// A share in `application`.
    Share(fn(&mut Application) -> &mut f64),
}

impl Guess {
    /// Those that can matter to any of the scenarios, with their values in `config`.
    pub fn all(scenarios: &[&Scenario], config: &Config) -> Vec<Self> {
        let mut guesses = timings(scenarios, config);
        let mut families: Vec<Event> = Vec::new();
        let can_happen = |it: &&Event| config.group.preemptible || !it.kind.needs_preemptible_vms();
        for event in config.events.iter().filter(can_happen).map(without_zone) {
            if !families.contains(&event) {
                guesses.extend(of_event(&event));
                families.push(event);
            }
        }
        guesses.extend(own_timings(config));
        guesses.extend(shares(scenarios[0], config));
        guesses.extend(timing(config, CONVERGENCE).map(|time| Guess {
            name: CONVERGENCE.to_owned(),
            range: CONVERGENCE_RANGE,
            given: Some(typical(&time)),
            subject: Subject::Timing,
        }));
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
            Subject::ParallelStarts => {
                let scaled = |count| ((f64::from(count) * factor).round() as u32).max(1);
                config.timings.parallel_starts = config.timings.parallel_starts.map(scaled);
                return;
            }
            Subject::Share(of) => {
                let shares = config.application.iter_mut().map(of);
                return shares.for_each(|share| *share = (*share * factor).min(1.0));
            }
            Subject::Frequency(family)
            | Subject::ErrorRate(family)
            | Subject::Length(family)
            | Subject::BadChance(family)
            | Subject::Rollback(family) => family,
        };
        let events = config.events.iter_mut().zip(given);
        for (event, _) in events.filter(|(_, given)| without_zone(given) == *family) {
            match (&self.subject, &mut event.trigger) {
                (Subject::BadChance(_), _) => {
                    if let Some(bad) = bad_release(&mut event.kind) {
                        bad.chance = (bad.chance * factor).min(1.0);
                    }
                }
                (Subject::ErrorRate(_), _) => {
                    let rates = error_rate(&mut event.kind).into_iter();
                    rates.for_each(|rate| *rate = (*rate * factor).min(1.0));
                }
                (Subject::Rollback(_), _) => {
                    let delay =
                        bad_release(&mut event.kind).and_then(|it| it.rollback_after.as_mut());
                    delay.into_iter().for_each(|it| stretch_all(it, factor));
                }
                (Subject::Length(_), _) => {
                    length(&mut event.kind).into_iter().for_each(|it| stretch_all(it, factor));
                }
                (_, Trigger::Mtbf(period) | Trigger::MeanInterval(period)) => {
                    *period = stretch(*period, factor).max(1);
                }
                (_, Trigger::Hazard(steps)) => {
                    steps.iter_mut().for_each(|it| it.per_hour *= factor)
                }
                (_, Trigger::AfterBoot(delay)) => *delay = stretch(*delay, factor),
                (_, Trigger::At(_) | Trigger::Every(_) | Trigger::Schedule(_)) => {}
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

/// Those that have no default, and so are the user's own.
fn own_timings(config: &Config) -> Vec<Guess> {
    let guess = |key: &str, given, subject| Guess {
        name: key.to_owned(),
        range: OWN_TIMING,
        given,
        subject,
    };
    let drawn = ["timings.first_boot", "application.warmup"]
        .into_iter()
        .filter_map(|key| Some(guess(key, Some(typical(&timing(config, key)?)), Subject::Timing)));
    let shared = config.timings.parallel_starts;
    drawn
        .chain(shared.map(|_| guess("timings.parallel_starts", None, Subject::ParallelStarts)))
        .collect()
}

/// Those of `application` that have an effect. A share of 0 says what kind it is, and is no guess.
fn shares(scenario: &Scenario, config: &Config) -> Vec<Guess> {
    let Some(application) = &config.application else { return Vec::new() };
    let guess = |name: &str, matters: bool, of: fn(&mut Application) -> &mut f64| {
        let (name, given) = (format!("application.{name}"), *of(&mut application.clone()));
        let default = scenario.assumptions().iter().find(|it| it.key == name);
        let plausible = default.and_then(|it| it.plausible.clone());
        let factor = |end: String| read_share(&end).map_or(1.0, |end| end / given);
        let range = plausible.map_or(own_share(given), |ends| ends.map(factor));
        (matters && given > 0.0).then_some(Guess {
            name,
            range,
            given: None,
            subject: Subject::Share(of),
        })
    };
    let is_measured = config.utilization_target().is_some();
    let all = [
        guess("cold_capacity", config.costly_warmup().is_some(), |it| &mut it.cold_capacity),
        guess("cold_cpu", is_measured, |it| &mut it.cold_cpu),
        guess("slow_cpu", is_measured && application.slow_cpu < 1.0, |it| &mut it.slow_cpu),
    ];
    all.into_iter().flatten().collect()
}

/// Half, and twice or all.
fn own_share(given: f64) -> [f64; 2] {
    [OWN_TIMING[0], OWN_TIMING[1].min(given.recip())]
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
        "timings.first_boot" => Slot::Drawn(timings.first_boot.as_mut()?),
        "application.warmup" => Slot::Drawn(config.application.as_mut()?.warmup.as_mut()?),
        "timings.drain" => Slot::Drawn(&mut timings.drain),
        "timings.stop" => Slot::Drawn(&mut timings.stop),
        "timings.update" => Slot::Drawn(&mut timings.update),
        "timings.delete" => Slot::Drawn(&mut timings.delete),
        CONVERGENCE => Slot::Drawn(config.group.convergence.as_mut()?),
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

fn of_event(event: &Event) -> Vec<Guess> {
    let mut guesses = of_trigger(event);
    let is_release = matches!(event.kind, EventKind::Update { .. });
    let rate =
        error_rate(&mut event.kind.clone()).filter(|_| is_release || !guesses.is_empty()).copied();
    guesses.extend(rate.filter(|rate| *rate > 0.0).map(|rate| Guess {
        name: format!("{} error_rate", if is_release { "bad release" } else { event.kind.name() }),
        range: own_share(rate),
        given: None,
        subject: Subject::ErrorRate(event.clone()),
    }));
    if let EventKind::Update { bad: Some(bad), .. } = &event.kind {
        // A release that is sure to be bad is the question, and not a guess.
        guesses.extend((bad.chance < 1.0).then(|| Guess {
            name: "bad release chance".to_owned(),
            range: OWN_PERIOD,
            given: None,
            subject: Subject::BadChance(event.clone()),
        }));
        guesses.extend(bad.rollback_after.as_ref().map(|delay| Guess {
            name: "bad release rollback_after".to_owned(),
            range: OWN_TIMING,
            given: Some(typical(delay)),
            subject: Subject::Rollback(event.clone()),
        }));
    }
    guesses
}

fn error_rate(kind: &mut EventKind) -> Option<&mut f64> {
    let (EventKind::Fault(fault) | EventKind::Update { bad: Some(BadRelease { fault, .. }), .. }) =
        kind
    else {
        return None;
    };
    if let FaultKind::HttpErrors { error_rate } = &mut fault.kind { Some(error_rate) } else { None }
}

fn bad_release(kind: &mut EventKind) -> Option<&mut BadRelease> {
    if let EventKind::Update { bad, .. } = kind { bad.as_mut() } else { None }
}

fn of_trigger(event: &Event) -> Vec<Guess> {
    let (key, given) = match event.trigger {
        Trigger::Mtbf(period) => ("mtbf", Some(period)),
        Trigger::MeanInterval(period) => ("mean_interval", Some(period)),
        Trigger::Hazard(_) => ("hazard", None),
        Trigger::AfterBoot(delay) => ("after_boot", Some(delay)),
        // A scripted event is the question that the scenario asks, not a guess.
        Trigger::At(_) | Trigger::Every(_) | Trigger::Schedule(_) => return Vec::new(),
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
        _ if key == "after_boot" => OWN_TIMING,
        (None, None) if event.kind.needs_preemptible_vms() => PLAUSIBLE_HAZARD,
        _ => OWN_PERIOD,
    };
    let frequency = Guess { name, range, given, subject: Subject::Frequency(event.clone()) };
    let length = length(&mut event.kind.clone()).map(|lasts| Guess {
        name: format!("{kind} lasts"),
        range: OWN_TIMING,
        given: Some(typical(lasts)),
        subject: Subject::Length(event.clone()),
    });
    [frequency].into_iter().chain(length).collect()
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
