//! Needed groups and a broker's backlog, in words.

use super::causes::{label_of, rounded};

use super::range;
use crate::experiment::summary::{CauseShare, Outcome, Setup};
use crate::experiment::{NeededGroup, leading_events};

use crate::report::words::{duration, number};

/// Why each needed group is down.
pub(crate) fn own_causes(setup: &Setup) -> impl Iterator<Item = String> {
    setup.needs.iter().map(|NeededGroup { cause, main_cause, .. }| match main_cause {
        Some(main) => {
            let label = main.events.clone().unwrap_or_else(|| label_of(main.source, &[]));
            format!("{cause}: {} of its own downtime comes from {label}.", rounded(main.share))
        }
        None => format!("{cause}: no downtime was seen."),
    })
}

/// The name of the needed group that does the most harm, and the words that give it to a command.
pub(crate) fn to_tune<'a>(setup: &'a Setup, shares: &[CauseShare]) -> Option<(&'a str, &'a str)> {
    let leading = leading_events(setup.slo.requests_alone, &setup.events, shares)?;
    let group = setup.needs.iter().find(|it| it.cause == leading)?;
    Some((leading, &group.input))
}

pub(crate) fn backlog(Outcome { metrics, .. }: &Outcome) -> Option<String> {
    let (wait, peak) = metrics.longest_wait_s.zip(metrics.peak_backlog)?;
    Some(match wait.nonzero_runs {
        0 => "the VMs kept up with the demand".to_owned(),
        _ => format!(
            "the longest wait of a run is {} on average{}, and the peak is {} jobs",
            duration(wait.mean),
            range(wait, duration),
            number(peak.mean)
        ),
    })
}
