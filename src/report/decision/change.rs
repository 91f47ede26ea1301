//! What a change gains and what it costs.

use crate::decide::summary::{Difference, Discord};
use crate::experiment::summary::Outcome;
use crate::report::results::phrases::range;
use crate::report::words::{count, counted, duration, number, percent};
use crate::stats::Estimate;

/// Two settings on the same faults.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    pub difference: &'a Difference,
    /// Of each test.
    pub confidence: f64,
}

impl Change<'_> {
    /// Only what the runs show beyond chance counts as a gain or a cost.
    pub fn gains_and_costs(self) -> [Vec<String>; 2] {
        let Self { before, after, difference, .. } = self;
        let lost = [before, after].map(|outcome| percent(outcome.lost_traffic.mean));
        let lost = format!("{} of traffic lost in place of {}", lost[1], lost[0]);
        let restarts = more_or_less(difference.restarts, number, ["fewer", "more"], "restarts");
        let effects = [
            self.misses(),
            rises(difference.downtime_s).map(|rises| (rises, downtime(difference.downtime_s))),
            rises(difference.lost_traffic).map(|rises| (rises, lost)).filter(|_| self.loss_shows()),
            rises(extra_bill(self.difference)).map(|rises| (rises, self.money())),
            rises(difference.restarts).map(|rises| (rises, restarts)),
        ];
        let (costs, gains): (Vec<_>, Vec<_>) = effects.into_iter().flatten().partition(|it| it.0);
        [gains, costs].map(|effects| effects.into_iter().map(|(_, text)| text).collect())
    }

    fn misses(self) -> Option<(bool, String)> {
        let Discord { wins, losses, p_value } = self.difference.missed_slo;
        let [before, after] = [self.before, self.after].map(|it| percent(it.missed_slo.share));
        let text = format!("the SLO missed in {after} of runs in place of {before}");
        (p_value < 1.0 - self.confidence).then_some((losses > wins, text))
    }

    fn loss_shows(self) -> bool {
        percent(self.before.lost_traffic.mean) != percent(self.after.lost_traffic.mean)
    }

    fn money(self) -> String {
        let (metrics, bill) = (&self.before.metrics, extra_bill(self.difference));
        let (whole, words, noun) = match metrics.cost.filter(|_| self.difference.cost.is_some()) {
            Some(cost) => (cost.mean, ["less", "more"], "to pay"),
            None => (metrics.vm_hours.mean, ["fewer", "more"], "VM-hours"),
        };
        let text = more_or_less(bill, number, words, noun);
        if whole == 0.0 {
            return text;
        }
        format!("{text}, which is {} of {}", percent(bill.mean.abs() / whole), number(whole))
    }
}

/// Money or, with no price, VM-hours.
pub(super) fn bill(outcome: &Outcome) -> Estimate {
    outcome.metrics.cost.unwrap_or(outcome.metrics.vm_hours)
}

pub(super) fn extra_bill(difference: &Difference) -> Estimate {
    difference.cost.unwrap_or(difference.vm_hours)
}

/// Whether a difference is surely above zero or surely below it.
pub(super) fn rises(difference: Estimate) -> Option<bool> {
    difference.interval.filter(|it| it.low > 0.0 || it.high < 0.0).map(|it| it.low > 0.0)
}

/// `12m less downtime a run (11m to 13m)`, of a difference that has a sign.
pub(super) fn downtime(difference: Estimate) -> String {
    more_or_less(difference, duration, ["less", "more"], "downtime")
}

fn more_or_less(
    difference: Estimate,
    write: fn(f64) -> String,
    [less, more]: [&str; 2],
    noun: &str,
) -> String {
    let (size, word) = (difference.map(f64::abs), if difference.mean < 0.0 { less } else { more });
    format!("{} {word} {noun} a run{}", write(size.mean), range(size, write))
}

/// `+5s a run (-20s to +30s)`.
pub(super) fn downtime_offset(difference: Estimate) -> String {
    format!("{} a run{}", signed_duration(difference.mean), range(difference, signed_duration))
}

/// `less downtime in 900 runs, the same in 90, more in 10`.
pub(super) fn wins_and_losses(Difference { wins, ties, losses, .. }: &Difference) -> String {
    let (wins, ties, losses) = (counted(*wins, "run"), count(*ties), count(*losses));
    format!("less downtime in {wins}, the same in {ties}, more in {losses}")
}

pub(super) fn signed_duration(seconds: f64) -> String {
    signed(seconds, duration)
}

pub(super) fn signed_number(value: f64) -> String {
    signed(value, number)
}

pub(super) fn signed_percent(share: f64) -> String {
    signed(share, percent)
}

fn signed(value: f64, write: fn(f64) -> String) -> String {
    let size = write(value.abs());
    match value < 0.0 {
        _ if size == write(0.0) => size,
        true => format!("-{size}"),
        false => format!("+{size}"),
    }
}
