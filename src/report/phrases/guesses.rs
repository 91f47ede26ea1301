//! The guesses in words: which of them the misses depend on, and what one run drew.

use crate::experiment::summary::{GuessEffect, Outcome, Setup, ThirdOfRuns};
use crate::model::{Guess, GuessUnit};
use crate::report::words::{count, duration, listed, number, percent};
use crate::report::wrap::{paragraph, unbroken};
use crate::scenario::range;

/// The guess with the largest difference, if chance cannot explain that.
pub(crate) fn weightiest(outcome: &Outcome) -> Option<&GuessEffect> {
    outcome.guesses.iter().find(|guess| guess.matters)
}

/// It follows a sentence about the misses.
pub(crate) fn dependence(guess: &GuessEffect) -> String {
    format!("That depends most on {}", by_thirds(guess))
}

/// The same, standing alone. `misses` says whose they are.
pub(crate) fn of_misses(misses: &str, outcome: &Outcome) -> Option<String> {
    Some(format!("{misses} depend most on {}", by_thirds(weightiest(outcome)?)))
}

fn by_thirds(guess: &GuessEffect) -> String {
    let mut thirds = thirds(guess);
    thirds.sort_by(|a, b| a.0.missed_slo.share.total_cmp(&b.0.missed_slo.share));
    let [fewer, more] =
        thirds.map(|(third, words)| format!("{} if {words}", percent(third.missed_slo.share)));
    format!("{}: {fewer}, {more}.", guess.what)
}

/// How to state a guess, with its usual value as the example.
pub(crate) fn statement(guess: &GuessEffect, setup: &Setup) -> Option<String> {
    let Guess { key, unit, range, .. } = setup.drawn.iter().find(|it| it.key == guess.key)?;
    let value = range::written(*unit, range.usual).replace(' ', "");
    Some(format!("It is a guess. State your own value, as in --set {key}={value}"))
}

/// The lowest third and the highest, each with its words: `rarely (under once in 620d)`.
pub(crate) fn thirds(guess: &GuessEffect) -> [(ThirdOfRuns, String); 2] {
    let [low, high] = [guess.low.most, guess.high.least].map(|end| rounded(guess.unit, end));
    let [low, high] = match guess.unit {
        GuessUnit::SecondsBetween => {
            [format!("often (over once in {low})"), format!("rarely (under once in {high})")]
        }
        GuessUnit::Seconds => [format!("short (under {low})"), format!("long (over {high})")],
        GuessUnit::Share | GuessUnit::Number => {
            [format!("low (under {low})"), format!("high (over {high})")]
        }
        GuessUnit::Count => ["they do not".to_owned(), "they do".to_owned()],
    };
    [(guess.low, low), (guess.high, high)]
}

/// How many there are, and which others matter.
pub(crate) fn overview(setup: &Setup, outcome: &Outcome) -> Option<String> {
    let others = outcome.guesses.iter().filter(|guess| guess.matters).skip(1);
    let verdict = match Vec::from_iter(others.map(|guess| guess.what.clone())) {
        _ if weightiest(outcome).is_none() => "; these runs show none that matters".to_owned(),
        others if others.is_empty() => String::new(),
        others => format!(". The misses also depend on {}", listed(&others)),
    };
    let all = count(setup.drawn.len() as u64);
    (!setup.drawn.is_empty()).then(|| format!("{all}, drawn anew for each run{verdict}"))
}

/// A paragraph of what one run drew, or nothing.
pub(crate) fn of_run(guesses: &[Guess], seed: u64, run: u64) -> String {
    let drawn =
        |it: &Guess| unbroken(&format!("{}={}", it.key, rounded(it.unit, it.value(seed, run))));
    match Vec::from_iter(guesses.iter().map(drawn)) {
        all if all.is_empty() => String::new(),
        all => paragraph(&format!("This run's guesses: {}", all.join(", "))),
    }
}

/// To two digits, and a duration in one unit: `620d`, `2.8h`, `45s`.
pub(crate) fn rounded(unit: GuessUnit, value: f64) -> String {
    let two_digits = |value: f64| number(format!("{value:.1e}").parse().unwrap_or(value));
    match unit {
        GuessUnit::Seconds | GuessUnit::SecondsBetween => {
            let units = [(86_400.0, "d"), (3_600.0, "h"), (60.0, "m"), (1.0, "s")];
            let unit = units.into_iter().find(|(length, _)| value >= 2.0 * length);
            unit.map_or(duration(value), |(length, name)| two_digits(value / length) + name)
        }
        GuessUnit::Share => percent(value),
        GuessUnit::Number | GuessUnit::Count => number(value),
    }
}
