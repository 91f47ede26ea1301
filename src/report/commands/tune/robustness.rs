//! Where a recommendation holds, and where it stops being true.

use super::label;
use crate::decide::summary::Standing;
use crate::decide::tuning::{Amount, End, Input, Sensitivity, SensitivityResult, Tuning};
use crate::model::GuessUnit;
use crate::report::charts::{self, Chart};
use crate::report::phrases::guesses::rounded;
use crate::report::sli::Sli;
use crate::report::words::number;

fn ends(tuning: &Tuning) -> impl Iterator<Item = (&Input, &End)> {
    let inputs = tuning.sensitivity.iter().flat_map(|it| &it.inputs);
    inputs.flat_map(|input| input.ends.iter().map(move |end| (input, end)))
}

pub(super) fn failures(tuning: &Tuning) -> Vec<String> {
    let failure = |(input, end): (&Input, &End)| {
        let outcome = match end.fate {
            SensitivityResult::Flips => {
                format!("{} is better", label(tuning, &tuning.finalists[end.best]))
            }
            // Of a recommendation that misses it anyway, that is no news.
            SensitivityResult::FallsShort if tuning.best().standing != Standing::Above => {
                "it misses the SLO too often, and no finalist is better".to_owned()
            }
            _ => return None,
        };
        Some(format!("if {}: {outcome}", condition(input, end)))
    };
    ends(tuning).filter_map(failure).collect()
}

pub(super) fn unneeded(tuning: &Tuning) -> Vec<String> {
    let unneeded = ends(tuning).filter(|(_, end)| end.fate == SensitivityResult::Unneeded);
    unneeded.map(|(input, end)| format!("if {}", condition(input, end))).collect()
}

pub(super) fn holds(tuning: &Tuning) -> Option<String> {
    let inputs =
        &tuning.sensitivity.as_ref().filter(|_| tuning.best().standing == Standing::Below)?.inputs;
    let holds =
        inputs.iter().filter(|it| it.ends.iter().all(|end| end.fate == SensitivityResult::Holds));
    Some(format!(
        "at both ends of {} of the {} guesses, as far as these runs can tell",
        holds.count(),
        inputs.len()
    ))
}

/// `timings.boot is about 2m or more (usually 45s)`.
fn condition(Input { name, given, .. }: &Input, end: &End) -> String {
    let from = end.from.as_ref().unwrap_or(&end.value);
    let onwards = match from {
        Amount::Word(word) => return format!("{name} is {word}"),
        _ if end.value > *given => "or more",
        _ => "or less",
    };
    format!("{name} is about {} {onwards} (usually {})", written(from), written(given))
}

/// Roughly, since a guess has no third digit.
fn written(amount: &Amount) -> String {
    match amount {
        Amount::Seconds(seconds) => rounded(GuessUnit::Seconds, *seconds),
        Amount::Share(share) => rounded(GuessUnit::Share, *share),
        Amount::Number(value) => number(*value),
        Amount::Times(factor) => format!("{}x", number(*factor)),
        Amount::Word(word) => word.clone(),
    }
}

pub(super) fn chart(tuning: &Tuning) -> Option<Chart> {
    let Sensitivity { reference, as_given_s, inputs, .. } = tuning.sensitivity.as_ref()?;
    let reference = &tuning.finalists[Some(*reference).filter(|it| *it > 0)?];
    let subtitle = format!(
        "{}: {}, against {}",
        tuning.about.name,
        label(tuning, tuning.best()),
        label(tuning, reference)
    );
    let as_given = charts::Difference {
        label: "in all runs".to_owned(),
        seconds: as_given_s.or(reference
            .against_recommended
            .as_ref()
            .map(|it| it.harm_s().map(|seconds| 0.0 - seconds)))?,
    };
    let end = |end: &End| charts::End {
        difference: charts::Difference {
            label: format!("towards {}", written(&end.value)),
            seconds: end.downtime_s,
        },
        failure: match end.fate {
            SensitivityResult::Holds => None,
            SensitivityResult::Flips => Some("another is better"),
            SensitivityResult::FallsShort => Some("misses the SLO"),
            SensitivityResult::Unneeded => Some("not needed"),
        },
    };
    let input = |input: &Input| charts::Input {
        name: format!(
            "{} (usually {})",
            input.what.as_ref().unwrap_or(&input.name),
            written(&input.given)
        ),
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
