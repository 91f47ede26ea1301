//! Where a recommendation holds, and where it stops being true.

use super::advice::label;
use crate::decide::tuning::{Amount, End, Input, Sensitivity, SensitivityResult, Tuning};
use crate::report::charts::{self, Chart};
use crate::report::sli::Sli;
use crate::report::words::{duration, number};

pub(super) fn facts(tuning: &Tuning) -> Vec<(&'static str, Vec<String>)> {
    let Some(Sensitivity { inputs, .. }) = &tuning.sensitivity else { return Vec::new() };
    let ends = || inputs.iter().flat_map(|input| input.ends.iter().map(move |end| (input, end)));
    let failure = |(input, end): (&Input, &End)| {
        let outcome = match end.fate {
            SensitivityResult::Flips => {
                format!("{} is better", label(tuning, &tuning.finalists[end.best]))
            }
            SensitivityResult::FallsShort => {
                "it misses the SLO too often, and no finalist is better".to_owned()
            }
            SensitivityResult::Holds | SensitivityResult::Unneeded => return None,
        };
        Some(format!("if {}: {outcome}", condition(input, end)))
    };
    let unneeded = ends().filter(|(_, end)| end.fate == SensitivityResult::Unneeded);
    let clause = |(input, end): (&Input, &End)| format!("if {}", condition(input, end));
    let sound =
        inputs.iter().filter(|it| it.ends.iter().all(|end| end.fate == SensitivityResult::Holds));
    let (rules, ranges): (Vec<_>, Vec<_>) =
        sound.partition(|it| matches!(it.given, Amount::Word(_)));
    let rules = rules.into_iter().flat_map(|it| it.ends.iter().map(move |end| (it, end)));
    let holds = ranges.into_iter().map(whole_range).chain(rules.map(clause));
    vec![
        ("It holds", holds.collect()),
        ("It flips", ends().filter_map(failure).collect()),
        ("Not needed", unneeded.map(clause).collect()),
    ]
}

/// `timings.boot is 2m or more (taken as 45s)`.
fn condition(Input { name, given, .. }: &Input, end: &End) -> String {
    let from = end.from.as_ref().unwrap_or(&end.value);
    let onwards = match from {
        Amount::Word(word) => return format!("{name} is {word}"),
        _ if end.value > *given => "or more",
        _ => "or less",
    };
    format!("{name} is about {} {onwards} (taken as {})", written(from), written(given))
}

/// `for timings.boot from 10s to 10m`.
fn whole_range(input: &Input) -> String {
    let ends: Vec<_> = input.ends.iter().map(|end| written(&end.value)).collect();
    format!("for {} from {}", input.name, ends.join(" to "))
}

/// Roughly, since a guess has no third digit.
fn written(amount: &Amount) -> String {
    match amount {
        Amount::Seconds(seconds) => {
            let unit = [86_400.0, 3_600.0, 60.0].into_iter().find(|unit| *seconds >= 5.0 * unit);
            duration(unit.map_or(*seconds, |unit| (seconds / unit).round() * unit))
        }
        Amount::Times(factor) => format!("{}x", number(*factor)),
        Amount::Word(word) => word.clone(),
    }
}

pub(super) fn chart(tuning: &Tuning) -> Option<Chart> {
    let Sensitivity { reference, as_given_s, inputs, .. } = tuning.sensitivity.as_ref()?;
    let reference = &tuning.finalists[*reference];
    let subtitle = format!(
        "{}: {}, against {}",
        tuning.about.name,
        label(tuning, tuning.best()),
        label(tuning, reference)
    );
    let as_given = charts::Difference {
        label: "as in the scenario".to_owned(),
        seconds: as_given_s
            .unwrap_or(reference.against_recommended.harm_s().map(|seconds| 0.0 - seconds)),
    };
    let end = |end: &End| charts::End {
        difference: charts::Difference { label: written(&end.value), seconds: end.downtime_s },
        failure: match end.fate {
            SensitivityResult::Holds => None,
            SensitivityResult::Flips => Some("another is better"),
            SensitivityResult::FallsShort => Some("misses the SLO"),
            SensitivityResult::Unneeded => Some("not needed"),
        },
    };
    let input = |input: &Input| charts::Input {
        name: format!("{} (taken as {})", input.name, written(&input.given)),
        ends: input.ends.iter().map(end).collect(),
    };
    let inputs: Vec<_> = inputs.iter().map(input).collect();
    Some(charts::sensitivity(
        Sli::of(&reference.setup),
        &subtitle,
        &as_given,
        &inputs,
        tuning.tolerance_s,
    ))
}
