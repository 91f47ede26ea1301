//! What `calibrate` found, as YAML to paste into a scenario.

use crate::calibrate::{Calibration, Observed, Preemption, Rate, Samples};
use crate::input::printable;
use crate::model::Millis;
use crate::model::time::{DAY, HOUR, MINUTE, SECOND, exact, seconds};
use crate::report::words;
use crate::scenario::DEFAULT_TIMINGS;
use crate::scenario::defaults::DefaultTiming;

/// More samples than this are thinned to as many quantiles.
const MOST_SAMPLES: usize = 40;
/// Fewer say too little to be taken as the distribution, and give a range for its median.
const ENOUGH_SAMPLES: usize = 20;
/// How much a stage varies at least, as far as a few samples can tell.
const USUAL_SIGMA: f64 = 0.4;

pub(crate) fn yaml(calibration: &Calibration) -> String {
    let lines = match calibration {
        Calibration::Log { lines_understood, lines_not_understood, observed } => {
            let head = format!(
                "# From {} of the log, over {}; {} not understood.",
                counted(*lines_understood, "line"),
                words::duration(observed.span_s),
                counted(*lines_not_understood, "line"),
            );
            let ranges = "# Each range is a 95% interval. A longer log narrows it.".to_owned();
            [vec![head, ranges], timings(observed), vec![String::new()], rates(observed)].concat()
        }
        Calibration::Lifetimes(preemption) => hazard(preemption),
    };
    lines.join("\n") + "\n"
}

pub(crate) fn json(calibration: &Calibration) -> String {
    serde_json::to_string_pretty(calibration).expect("every key is a string") + "\n"
}

fn counted(how_many: usize, noun: &str) -> String {
    words::counted(how_many as u64, noun)
}

fn timings(observed: &Observed) -> Vec<String> {
    let mut lines = vec!["timings:".to_owned()];
    let mut unseen = Vec::new();
    for &DefaultTiming { name, sigma, .. } in &DEFAULT_TIMINGS {
        let Some(samples) = observed.timings.get(name) else {
            unseen.push(name);
            continue;
        };
        let mut note = summary(samples);
        if name == "boot" {
            note += &format!(
                "; from power-on until a check is passed, minus {}s for passing it",
                observed.passing_s
            );
        }
        lines.push(format!("  {name}: {}  # {note}", distribution(samples, sigma)));
    }
    lines.push(format!("  # No samples, so the defaults apply: {}.", unseen.join(", ")));
    for name in ["startup_duration", "checking_health", "opening_traffic"] {
        if let Some(samples) = observed.timings.get(name) {
            let (median, count) = (quantile(samples, 0.5), counted(samples.samples, "sample"));
            lines.push(format!("  # Also seen, and decided by the group's settings: {name}, median {median}s of {count}."));
        }
    }
    lines
}

fn quantile(samples: &Samples, share: f64) -> f64 {
    samples.values_s[(share * samples.samples as f64) as usize]
}

fn summary(samples: &Samples) -> String {
    let count = counted(samples.samples, "sample");
    match samples.samples {
        1 => count,
        2..=MOST_SAMPLES => format!("{count}, median {}s", quantile(samples, 0.5)),
        _ => format!("{count} as {MOST_SAMPLES} quantiles, median {}s", quantile(samples, 0.5)),
    }
}

/// A few samples keep the `usual_sigma` of their stage, unless they vary more.
fn distribution(samples: &Samples, usual_sigma: Option<f64>) -> String {
    if samples.samples < ENOUGH_SAMPLES && samples.values_s.last() > Some(&0.0) {
        let (median, sigma) = samples.lognormal(usual_sigma.unwrap_or(USUAL_SIGMA));
        let (median, sigma) = (between(median.map(rounded)), sigma.max(usual_sigma.unwrap_or(0.0)));
        return match (100.0 * sigma).round() / 100.0 {
            0.0 => median,
            sigma => format!("{{lognormal: {{median: {median}, sigma: {sigma}}}}}"),
        };
    }
    let kept = samples.samples.min(MOST_SAMPLES);
    let value = |index| format!("{}s", quantile(samples, (index as f64 + 0.5) / kept as f64));
    let values: Vec<String> = (0..kept).map(value).collect();
    if values.first() == values.last() {
        value(0)
    } else {
        format!("{{samples: [{}]}}", values.join(", "))
    }
}

fn between([least, usual, most]: [String; 3]) -> String {
    format!("{{between: [{least}, {most}], usual: {usual}}}")
}

fn rates(observed: &Observed) -> Vec<String> {
    let named = counted(observed.vms_named, "VM");
    if !observed.size_is_known {
        let [crashes, hangs, passing] =
            [&observed.crash, &observed.hang, &observed.passing_hang].map(|it| it.samples);
        return vec![
            format!(
                "# Crashes: {crashes}. Hangs: {hangs}, and {passing} more that passed by themselves."
            ),
            format!(
                "# For their rates give --size. The log names {named}, and the group may have more."
            ),
        ];
    }
    let vms = counted(observed.size, "VM");
    let mut lines = vec![format!("# The rates are shared among {vms}; the log names {named}.")];
    lines.push("events:".to_owned());
    lines.push(rate("crash", &observed.crash, "", observed));
    lines.push(rate("hang", &observed.hang, "", observed));
    if observed.passing_hang.samples > 0 {
        let lasts = format!(", lasts: {}", distribution(&observed.passing_hang_lasts, None));
        lines.push(
            rate("hang", &observed.passing_hang, &lasts, observed) + "; these passed by themselves",
        );
    }
    lines
}

fn rate(kind: &str, rate: &Rate, more: &str, observed: &Observed) -> String {
    let (count, low) = (counted(rate.samples, "sample"), rounded(rate.mtbf_s_low));
    let (Some(mtbf), Some(high)) = (rate.mtbf_s, rate.mtbf_s_high) else {
        return format!("  # {kind}: {count}, which says only that its mtbf is likely above {low}");
    };
    let mtbf = between([low, rounded(mtbf), rounded(high)]);
    let event = format!("- {{kind: {kind}, mtbf: {mtbf}{more}}}");
    // A short log was most likely copied because of the fault in it.
    if observed.span_s < seconds(HOUR) || (observed.span_s < seconds(DAY) && rate.samples < 3) {
        return format!("  # {event}  # {count}; left out, as the log is too short to give a rate");
    }
    format!("  {event}  # {count}")
}

/// A positive duration with two or three digits, as a scenario takes it.
fn rounded(time_s: f64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "m")];
    let fitting = units.into_iter().find(|&(unit, _)| time_s >= 2.0 * seconds(unit));
    let (unit, name) = fitting.unwrap_or((SECOND, "s"));
    let amount = (time_s / seconds(unit)).clamp(0.1, 10_000.0);
    let scale = if amount < 100.0 { 10.0 } else { 1.0 };
    format!("{}{name}", (amount * scale).round() / scale)
}

fn hazard(preemption: &Preemption) -> Vec<String> {
    let age = |time_s: f64| exact(time_s as Millis * SECOND);
    let mut lines = vec![format!(
        "# From {}, of which {} did not end in a preemption (censored).",
        counted(preemption.samples, "lifetime"),
        words::count(preemption.censored as u64)
    )];
    lines.extend(
        preemption.warnings.iter().map(|warning| format!("# Warning: {}.", printable(warning))),
    );
    if !preemption.survival.is_empty() {
        lines.push("# The share preempted by each age, by Kaplan-Meier:".to_owned());
    }
    lines.extend(preemption.survival.iter().map(|point| {
        format!(
            "#   {:>3}  {:.3}  ({} lived longer)",
            age(point.age_s),
            point.share_preempted,
            counted(point.at_risk, "VM")
        )
    }));
    lines.extend(["events:", "  - kind: preempt"].map(str::to_owned));
    let seen = preemption.hazard.iter().map(|step| step.preemptions).sum();
    if let Rate { mtbf_s_low, mtbf_s_high: Some(high), .. } = Rate::new(seen, seen as f64) {
        let factor = between([high, 1.0, mtbf_s_low].map(|gap| words::number(gap.recip())));
        let basis = counted(seen, "preemption");
        lines.push(format!("    factor: {factor}  # the 95% interval of {basis}"));
    }
    lines.push("    hazard:".to_owned());
    for (index, step) in preemption.hazard.iter().enumerate() {
        let is_last = index + 1 == preemption.hazard.len();
        let until = if is_last { "24h".to_owned() } else { age(step.until_s) };
        let digits = if step.per_hour < 0.01 { 4 } else { 3 };
        let basis = format!(
            "{} in {:.*} VM-hours up to {}",
            counted(step.preemptions, "preemption"),
            if step.vm_hours < 10.0 { 2 } else { 0 },
            step.vm_hours,
            age(step.until_s)
        );
        lines.push(format!(
            "      - {{until: {until}, per_hour: {:.digits$}}}  # {basis}",
            step.per_hour
        ));
        if is_last && step.until_s < seconds(23 * HOUR) {
            let oldest = age(step.until_s);
            lines.push(format!(
                "      # No VM lived past {oldest}, so that rate is a guess from there to 24h."
            ));
        }
    }
    lines
}
