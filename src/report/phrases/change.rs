//! What a change gains and what it costs.

use crate::decide::summary::{Difference, DiscordantPairs};

use super::range;
use crate::experiment::summary::{Outcome, Setup};
use crate::metrics::Metrics;
use crate::report::sli::Sli;
use crate::report::words::{count, counted, duration, number, percent, ratio, signed};
use crate::stats::Estimate;

/// Shares of the bill below which a cost, and a saving, is not worth a line.
const TRIFLING_COST: f64 = 1e-4;
const TRIFLING_SAVING: f64 = 1e-3;

/// Two settings on the same faults.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    pub difference: &'a Difference,
    pub sli: Sli,
    /// Of each test.
    pub confidence: f64,
    /// Whether the bills of both sides are known.
    pub is_priced: bool,
}

impl Change<'_> {
    /// Apart from the misses. Only what the runs show beyond chance counts as a gain or a cost.
    pub fn gains_and_costs(self) -> [Vec<String>; 2] {
        let difference = self.difference;

        let restarts = more_or_less(difference.restarts, number, ["fewer", "more"], "restarts");
        let effects = [
            rises(difference.harm_s()).map(|rises| (rises, harm(self.sli, difference))),
            self.lost_traffic(),
            self.money().filter(|_| self.is_priced),
            rollouts(&self.before.metrics, &self.after.metrics),
            rises(difference.restarts).map(|rises| (rises, restarts)),
        ];
        let (costs, gains): (Vec<_>, Vec<_>) = effects.into_iter().flatten().partition(|it| it.0);
        [gains, costs].map(|effects| effects.into_iter().map(|(_, text)| text).collect())
    }

    /// Whether they rise, and that in words.
    pub fn misses(self) -> Option<(bool, String)> {
        let DiscordantPairs { wins, losses, p_value } = self.difference.missed_slo;
        let rises = (p_value < 1.0 - self.confidence).then_some(losses > wins)?;
        let [before, after] =
            moved([self.before, self.after].map(|it| it.missed_slo.share), rises)?;
        Some((rises, format!("SLO misses in {after} of runs, {} from {before}", way(rises))))
    }

    fn lost_traffic(self) -> Option<(bool, String)> {
        let rises = rises(self.difference.lost_traffic)?;
        let [before, after] =
            moved([self.before, self.after].map(|it| it.lost_traffic.mean), rises)?;
        let after = if self.after.lost_traffic.nonzero_runs == 0 {
            "in these runs no".to_owned()
        } else {
            after + " of"
        };
        Some((rises, format!("{after} traffic lost, {} from {before}", way(rises))))
    }

    fn money(self) -> Option<(bool, String)> {
        let (extra, whole) = (extra_bill(self.difference), bill(&self.before.metrics).mean);
        let trifle = whole * if extra.mean > 0.0 { TRIFLING_COST } else { TRIFLING_SAVING };
        let rises = rises(extra).filter(|_| extra.mean.abs() > trifle && whole > 0.0)?;
        let more = match (self.difference.cost, rises) {
            (Some(_), true) => "more money",
            (Some(_), false) => "less money",
            (None, true) => "more VM-hours",
            (None, false) => "fewer VM-hours",
        };
        let (share, amount) = (ratio(extra.mean.abs() / whole), number(extra.mean.abs()));
        Some((rises, format!("{share} {more} ({amount} per run)")))
    }
}

/// Whether rollouts take longer, and that in words. A change of under a tenth is not worth a line.
fn rollouts(before: &Metrics, after: &Metrics) -> Option<(bool, String)> {
    let (before, after) = (before.rollout_s?.mean, after.rollout_s?.mean);
    let text = format!(
        "a rollout takes {}, {} from {}",
        duration(after),
        way(after > before),
        duration(before)
    );
    ((after - before).abs() > 0.1 * before).then_some((after > before, text))
}

/// The shares of the traffic that are lost before and after, if the change surely loses more, and
/// that matters: by over a tenth, and with over a tenth of what the SLO's target leaves.
pub(crate) fn loses_more_traffic(
    metrics: [&Metrics; 2],
    difference: &Difference,
    setup: &Setup,
) -> Option<[String; 2]> {
    let lost @ [before, after] = metrics.map(|it| it.lost_traffic_share.mean);
    let matters = after > 1.1 * before && after > 0.1 * (1.0 - setup.slo.target);
    (matters && rises(difference.lost_traffic) == Some(true)).then(|| lost.map(percent))
}

/// Two shares in words, if they show what the paired runs do. They need not, when one side made
/// more runs than the other.
fn moved(shares @ [before, after]: [f64; 2], rises: bool) -> Option<[String; 2]> {
    Some(shares.map(percent)).filter(|it| it[0] != it[1] && (after > before) == rises)
}

fn way(rises: bool) -> &'static str {
    if rises { "up" } else { "down" }
}

/// Money or, with no price, VM-hours.
pub(crate) fn bill(metrics: &Metrics) -> Estimate {
    metrics.cost.unwrap_or(metrics.vm_hours)
}

pub(crate) fn bill_unit(metrics: &Metrics) -> &'static str {
    if metrics.cost.is_some() { "Cost" } else { "VM-hours" }
}

pub(crate) fn extra_bill(difference: &Difference) -> Estimate {
    difference.cost.unwrap_or(difference.vm_hours)
}

/// Whether a difference is surely above zero or surely below it.
pub(crate) fn rises(difference: Estimate) -> Option<bool> {
    difference.interval.filter(|it| it.low > 0.0 || it.high < 0.0).map(|it| it.low > 0.0)
}

/// `12m less downtime per run (11m to 13m)`, of a difference that has a sign.
pub(crate) fn harm(sli: Sli, difference: &Difference) -> String {
    let change = sli.estimate(difference.harm_s());
    if sli == Sli::Downtime {
        return more_or_less(change, duration, ["less", "more"], "downtime");
    }
    let (size, word) = (change.map(f64::abs), if change.mean < 0.0 { "fewer" } else { "more" });
    format!("{word} bad requests, by {} of all{}", percent(size.mean), range(size, percent))
}

fn more_or_less(
    difference: Estimate,
    write: fn(f64) -> String,
    [less, more]: [&str; 2],
    noun: &str,
) -> String {
    let (size, word) = (difference.map(f64::abs), if difference.mean < 0.0 { less } else { more });
    format!("{} {word} {noun} per run{}", write(size.mean), range(size, write))
}

/// `downtime changes by +5s per run (-20s to +30s)`.
pub(crate) fn harm_offset(sli: Sli, difference: &Difference) -> String {
    let (change, write) = (sli.estimate(difference.harm_s()), signed_harm(sli));
    let (mean, range) = (write(change.mean), range(change, write));
    match sli {
        Sli::Downtime => format!("downtime changes by {mean} per run{range}"),
        Sli::BadRequests { .. } => format!("the share of bad requests changes by {mean}{range}"),
    }
}

/// `less downtime in 900 runs, the same in 90, more in 10`.
pub(crate) fn wins_and_losses(
    sli: Sli,
    Difference { wins, ties, losses, .. }: &Difference,
) -> String {
    let (wins, ties, losses) = (counted(*wins, "run"), count(*ties), count(*losses));
    format!("{} in {wins}, the same in {ties}, more in {losses}", sli.less())
}

pub(crate) fn signed_harm(sli: Sli) -> fn(f64) -> String {
    let of_downtime: fn(f64) -> String = |seconds| signed(seconds, duration);
    sli.pick(of_downtime, |share| signed(share, percent))
}

pub(crate) fn signed_number(value: f64) -> String {
    signed((value * 1e2).round() / 1e2, number)
}

pub(crate) fn signed_percent(share: f64) -> String {
    signed((share * 1e7).round() / 1e7, percent)
}

#[cfg(test)]
mod tests {
    use super::moved;

    #[test]
    fn a_share_that_fell_is_not_said_to_be_up() {
        assert_eq!(moved([0.58, 0.53], true), None);
        assert_eq!(moved([0.58, 0.53], false), Some(["58%".into(), "53%".into()]));
    }
}
