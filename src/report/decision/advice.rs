//! What `mendsim tune` advises: change this to that, gain this much, and pay this much for it.

use serde_json::{Map, Value};

use super::account::Account;
use super::cautions::{cautions, harm_of};
use super::change::{self, Change, extra_bill, rises, signed_number};
use super::{ladder, robustness};
use crate::decide::NEGLIGIBLE_COST;
use crate::decide::summary::{Elimination, Standing};
use crate::decide::tuning::{Advice, Bound, Finalist, Growth, Handover, LeftOut, Tuning, text_of};
use crate::experiment::summary::Setup;
use crate::lint::Severity;
use crate::report::lint;
use crate::report::results;
use crate::report::results::causes::{self, Runs};
use crate::report::results::phrases::{extent, how_often, objective};
use crate::report::sli::Sli;
use crate::report::words::{counted, duration, listed, percent};

pub(crate) const PATCH: &str = "change.patch";
pub(crate) const RECOMMENDED: &str = "recommended.yaml";

/// The facts are the first screen: the cause, and what to do.
pub(super) fn account(tuning: &Tuning) -> Account<'_> {
    let (best, current) = (tuning.best(), tuning.current());
    let left_to_do = tuning.handover.iter().flat_map(|it| it.left_to_do.clone()).collect();
    let mut facts = vec![
        ("Cause", cause(tuning)),
        ("In the way", obstacle(tuning)),
        ("Left to do", left_to_do),
    ];
    let mut details = vec![("SLO", vec![objective(&best.setup)])];
    match (tuning.verdict, tuning.ladder.len()) {
        (Advice::Keep, _) => {}
        (Advice::Change, ..=1) => facts.extend(gains_and_costs(tuning)),
        (Advice::Change, _) => {
            facts.push(("What to do", ladder::lines(tuning)));
            details.extend(gains_and_costs(tuning));
        }
    }
    facts.push(("Growth", tuning.demand_growth.iter().map(growth).collect()));
    if tuning.verdict == Advice::Change {
        details.extend(causes::effects(current.runs(), best.runs()));
    }
    details.extend([("Tied", equals(tuning)), ("Safer", safer(tuning).into_iter().collect())]);
    details.push(("Not tried", tuning.search.left_out.iter().map(left_out).collect()));
    let warnings = tuning.lint.iter().filter(|finding| finding.severity == Severity::Warning);
    details.push(("Lint still has", warnings.map(lint::heading).collect()));
    details.extend(robustness::facts(tuning));
    let extent = extent(&Setup { runs: best.setup.runs, ..current.setup.clone() });
    let (verdict, findings, to_paste) = (verdict(tuning), findings(tuning), to_paste(tuning));
    Account { about: &tuning.about, extent, verdict, findings, facts, to_paste, details }
}

fn verdict(tuning: &Tuning) -> String {
    let (best, current) = (tuning.best(), tuning.current());
    let edit = |(key, new): (&String, &Value)| {
        format!("{key} from {} to {}", shown(&current.setting[key]), shown(new))
    };
    let (advice, subject) = match (tuning.verdict, &tuning.ladder[..]) {
        (Advice::Keep, _) => ("Keep the current setting".to_owned(), "It"),
        (_, [only]) => (ladder::action(only), "The group then"),
        (_, []) => {
            let edits: Vec<_> = edits(&best.setting, &current.setting).map(edit).collect();
            (format!("Change {}", listed(&edits)), "The group then")
        }
        (_, steps) => (format!("Make the {} changes below", steps.len()), "The group then"),
    };
    let record = format!("{subject} misses the SLO in {}", how_often(best.outcome.missed_slo));
    let limit = percent(tuning.max_miss);
    let today = match tuning.ladder.len() {
        ..=1 => String::new(),
        _ => format!(
            "Today the group misses the SLO in {} of runs. ",
            percent(current.outcome.missed_slo.share)
        ),
    };
    if tuning.lint.iter().any(|finding| finding.severity == Severity::Serious) {
        let nearest = match tuning.verdict {
            Advice::Keep => "No change that was tried does better. The group".to_owned(),
            Advice::Change => format!("{advice}, which helps. {subject}"),
        };
        return format!(
            "No setting tried makes this group safe: see the serious finding below. {nearest} \
             misses the SLO in {}.",
            how_often(best.outcome.missed_slo)
        );
    }
    match best.standing {
        Standing::Below => format!("{today}{advice}. {record}, within the limit of {limit}."),
        Standing::Unclear => format!(
            "{today}{advice}. {record}, too near the limit of {limit} for these runs to tell \
             whether it is within it."
        ),
        Standing::Above => format!(
            "No setting tried keeps the chance of missing the SLO below {limit}. {today}{advice}, \
             which comes closest. {record}."
        ),
    }
}

fn findings(tuning: &Tuning) -> Vec<String> {
    let best = tuning.best();
    let serious = tuning.lint.iter().filter(|finding| finding.severity == Severity::Serious);
    let mut findings: Vec<_> =
        serious.map(|it| format!("Fix this first, {}", lint::sentence(it))).collect();
    if let Some(most) = tuning.max_rollout_s
        && best.outcome.metrics.rollout_s.is_none_or(|rollout| rollout.mean > most)
    {
        findings.push(format!(
            "No safe setting that was tried ends a rollout within {}.",
            duration(most)
        ));
    }
    findings.extend(results::findings(&best.outcome, &best.setup));
    findings.extend(cautions(tuning));
    findings
}

/// Of today's downtime. Its commonest stall or loop says the rest.
fn cause(tuning: &Tuning) -> Vec<String> {
    let current = tuning.current();
    let mut lines = causes::division(causes::Harm::leading(current.runs()), current.runs());
    if !current.current || tuning.verdict == Advice::Change {
        lines.extend(results::stalls(&current.outcome, &current.setup).next());
    }
    lines
}

/// Why no setting keeps the SLO.
fn obstacle(tuning: &Tuning) -> Vec<String> {
    if tuning.best().standing == Standing::Below
        && tuning.lint.iter().all(|it| it.severity != Severity::Serious)
    {
        return Vec::new();
    }
    let bound = |bound: &Bound| match bound {
        Bound::LimitsOnly => {
            "Only the limits were searched. Without --limits-only, tune tries a health \
                              check, more zones and more VMs too."
                .to_owned()
        }
        Bound::Stateful => "The VMs own data or addresses, so no zone or VM was added. To survive \
                            the loss of a zone, copy the data to a second group in another one."
            .to_owned(),
        Bound::HandMadeTargets => {
            "The balancer's targets are listed by hand, so max_expansion was not raised.".to_owned()
        }
        Bound::LargestSize(size) => {
            format!("The search went up to {}.", counted((*size).into(), "VM"))
        }
    };
    let remains = causes::main_cause(tuning.best().runs())
        .filter(|_| tuning.best().standing != Standing::Below)
        .map(|cause| format!("With the nearest setting, {cause}"));
    remains.into_iter().chain(tuning.search.bounds.iter().map(bound)).collect()
}

impl Finalist {
    pub(super) fn runs(&self) -> Runs<'_> {
        (&self.setup, &self.outcome)
    }
}

fn growth(growth: &Growth) -> String {
    match (growth.survives, growth.fails_at.map(percent)) {
        (0.0, Some(least)) => {
            format!("no room: with {least} more demand it misses the SLO too often")
        }
        (most, Some(next)) => {
            format!("it keeps the SLO with {} more demand, but not with {next}", percent(most))
        }
        (most, None) => format!("it keeps the SLO even with {} more demand", percent(most)),
    }
}

fn to_paste(tuning: &Tuning) -> Vec<(String, String)> {
    /// A longer command has a whole list of events in it.
    const LONGEST_COMMAND: usize = 400;
    let has_patch = tuning.handover.as_ref().is_some_and(|handover| handover.has_patch);
    let mut blocks = Vec::new();
    if tuning.verdict == Advice::Change && !has_patch {
        blocks.push(("In Terraform".to_owned(), tuning.paste.terraform.clone()));
        blocks.push(("In the service's YAML".to_owned(), tuning.paste.yaml.clone()));
    }
    if let Some(Handover { check, folder, .. }) = &tuning.handover {
        let check = match check.rfind(" --max-miss").filter(|_| check.len() > LONGEST_COMMAND) {
            Some(flags) => format!("mendsim check {folder}{RECOMMENDED}{}\n", &check[flags..]),
            None => format!("{check}\n"),
        };
        blocks.push(match has_patch {
            true => (
                "To apply it, and then check it".to_owned(),
                format!("patch -p1 < {folder}{PATCH}\n{check}"),
            ),
            false => ("To check it".to_owned(), check),
        });
    }
    blocks
}

fn left_out(LeftOut { assignments, harm }: &LeftOut) -> String {
    format!("{}: {}", assignments.join(", "), harm_of(harm))
}

fn gains_and_costs(tuning: &Tuning) -> [(&'static str, Vec<String>); 2] {
    let (best, current) = (tuning.best(), tuning.current());
    let [mut gains, mut costs] = Change::advised_in(tuning).gains_and_costs();
    gains
        .extend(current.harm.iter().map(|harm| format!("the end of this risk: {}", harm_of(harm))));
    if current.place == Elimination::MoreStalls {
        gains.push("fewer runs that end with healing stalled or looping".to_owned());
    }
    if ladder::changes_price(&best.setting, &current.setting) && !best.setup.has_both_prices {
        costs.retain(|cost| !cost.contains("in cost"));
        costs.push(ladder::UNKNOWN_PRICE.to_owned());
    }
    if tuning.ladder.iter().flat_map(|rung| &rung.changes).any(ladder::crosses_zones) {
        costs.push(ladder::CROSS_ZONE_LATENCY.to_owned());
    }
    let (new, old) = (&best.setup, &current.setup);
    let groups = if new.per_zone { new.zones.len() as u64 } else { 1 };
    if new.max_expansion > old.max_expansion {
        let spare = counted(u64::from(new.max_expansion) * groups, "VM");
        costs.push(format!("quota for {spare} beyond the group's size"));
    }
    if new.max_unavailable > old.max_unavailable {
        let out = counted(u64::from(new.max_unavailable) * groups, "VM");
        costs.push(format!("up to {out} taken out at once by a rollout or a false alarm"));
    }
    for (new, old, verb) in [
        (new.max_creating, old.max_creating, "created or started"),
        (new.max_deleting, old.max_deleting, "stopped"),
    ] {
        // A limit of 0 is none.
        if new > 0 && (new < old || old == 0) {
            let most = counted(u64::from(new) * groups, "VM");
            costs.push(format!("at most {most} {verb} at once, however many are waiting"));
        }
    }
    let or_nothing = |lines: Vec<String>| match lines.is_empty() {
        true => vec!["nothing that these runs can measure".to_owned()],
        false => lines,
    };
    [("You gain", or_nothing(gains)), ("It costs", or_nothing(costs))]
}

fn equals(tuning: &Tuning) -> Vec<String> {
    let tied = tuning.finalists[1..].iter().filter(|finalist| finalist.place == Elimination::Tied);
    let has_twin = |it: &&Finalist| rises(it.against_recommended.harm_s()).is_none();
    let same_cost = format!("at about the same cost (within {})", percent(NEGLIGIBLE_COST));
    let reason = match tied.clone().count() {
        0 => return Vec::new(),
        all if all == tied.clone().filter(has_twin).count() => {
            "cannot be told apart from it".to_owned()
        }
        _ if tuning.best().standing == Standing::Below => format!("met the limit {same_cost}"),
        _ => format!("came as close {same_cost}"),
    };
    let others = counted(tied.count() as u64, "other finalist");
    vec![format!("{others} {reason}, so the least disruptive is recommended")]
}

/// The other end of the trade-off: the finalist with the least downtime, if that is clearly less.
fn safer(tuning: &Tuning) -> Option<String> {
    let gain = |it: &Finalist| -it.against_recommended.harm_s().mean;
    let clearly = |it: &&Finalist| {
        let against = &it.against_recommended;
        let is_worse_elsewhere = it.harm.is_some()
            || against.missed_slo.losses > against.missed_slo.wins
            || it.setup.counts_lost_traffic() && against.lost_traffic.mean > 0.0;
        rises(against.harm_s()) == Some(false)
            && gain(it) > tuning.tolerance_s
            && !is_worse_elsewhere
    };
    let safest =
        tuning.finalists.iter().filter(clearly).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    let difference = &safest.against_recommended;
    let price = match (signed_number(extra_bill(difference).mean), difference.cost) {
        (extra, _) if extra == "0" => "at no extra cost".to_owned(),
        (extra, Some(_)) => format!("for {extra} in cost"),
        (extra, None) => format!("for {extra} VM-hours"),
    };
    Some(format!(
        "{} has {}, {price}",
        label(tuning, safest),
        change::harm(Sli::of(&safest.setup), difference),
    ))
}

/// By the keys in which it differs from the recommended setting.
pub(super) fn label(tuning: &Tuning, finalist: &Finalist) -> String {
    let edits = edits(&finalist.setting, &tuning.recommended).filter(|(key, _)| *key != "events");
    let edits: Vec<_> = edits.map(|(key, value)| format!("{key}={}", shown(value))).collect();
    match finalist.current {
        true => "the current setting".to_owned(),
        false if edits.is_empty() => "the recommended setting".to_owned(),
        false => edits.join(" "),
    }
}

fn edits<'a>(
    setting: &'a Map<String, Value>,
    other: &'a Map<String, Value>,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    setting.iter().filter(|(key, value)| other[*key] != **value)
}

pub(super) fn shown(value: &Value) -> String {
    if value.is_null() { "unset".to_owned() } else { text_of(value) }
}
