//! What `mendsim tune` advises: change this to that, gain this much, and pay this much for it.

use serde_json::Value;

use super::account::{Account, findings_of_both, listed};
use super::change::{self, Change, extra_bill, rises, signed_number};
use super::robustness;
use crate::decide::NEGLIGIBLE_COST;
use crate::decide::summary::{Advice, Elimination, Finalist, Harm, LeftOut, Standing, Tuning};
use crate::lint::Severity;
use crate::report::lint;
use crate::report::results::cautions;
use crate::report::results::phrases::{extent, how_often, objective};
use crate::report::words::{counted, percent};

pub(super) fn account(tuning: &Tuning) -> Account<'_> {
    let best = tuning.best();
    let mut facts = vec![("SLO", vec![objective(&best.setup)])];
    let mut to_paste = Vec::new();
    if tuning.verdict == Advice::Change {
        facts.extend(gains_and_costs(tuning));
        to_paste.push(("In Terraform".to_owned(), tuning.paste.terraform.clone()));
        to_paste.push(("In the service's YAML".to_owned(), tuning.paste.yaml.clone()));
    }
    facts.extend([("Tied", equals(tuning)), ("Safer", safer(tuning).into_iter().collect())]);
    facts.push(("Not tried", tuning.search.left_out.iter().map(left_out).collect()));
    facts.extend(robustness::facts(tuning));
    Account {
        about: &tuning.about,
        extent: extent(&best.setup),
        verdict: verdict(tuning),
        findings: findings(tuning),
        facts,
        to_paste,
    }
}

fn verdict(tuning: &Tuning) -> String {
    let (best, current) = (tuning.best(), tuning.current());
    let edit = |(key, new): (&String, &Value)| {
        format!("{key} from {} to {}", shown(&current.setting[key]), shown(new))
    };
    let (advice, subject) = match tuning.verdict {
        Advice::Keep => ("Keep the current setting".to_owned(), "It"),
        Advice::Change => {
            let edits: Vec<_> = edits(tuning, best).map(edit).collect();
            (format!("Change {}", listed(&edits)), "The group then")
        }
    };
    let record = format!("{subject} misses the SLO in {}", how_often(best.outcome.missed_slo));
    let limit = percent(tuning.max_miss);
    if tuning.lint.iter().any(|finding| finding.severity == Severity::Serious) {
        let nearest = match tuning.verdict {
            Advice::Keep => "No change to them does better".to_owned(),
            Advice::Change => format!("It helps to c{}", &advice[1..]),
        };
        return format!(
            "The keys that were searched cannot make this group safe: see the serious finding \
             below. {nearest}. {}.",
            record.replacen("It ", "The group ", 1)
        );
    }
    match best.standing {
        Standing::Below => format!("{advice}. {record}, within the limit of {limit}."),
        Standing::Unclear => format!(
            "{advice}. {record}, too near the limit of {limit} for these runs to tell on which \
             side it lies."
        ),
        Standing::Above => format!(
            "No setting tried keeps the chance of missing the SLO below {limit}. {advice}, which \
             comes nearest. {record}."
        ),
    }
}

fn findings(tuning: &Tuning) -> Vec<String> {
    let (best, current) = (tuning.best(), tuning.current());
    // Of a setting that is to be left, its commonest trouble says enough.
    let mut left = current.outcome.clone();
    left.findings.truncate(1);
    let mut findings = findings_of_both([
        ("the recommended setting", &best.outcome, &best.setup),
        ("the current setting", if best.current { &best.outcome } else { &left }, &current.setup),
    ]);
    let serious = tuning.lint.iter().filter(|finding| finding.severity == Severity::Serious);
    findings.splice(..0, serious.map(|it| format!("Fix this first, {}", lint::sentence(it))));
    findings.extend(cautions::other_size(&current.setup, &best.setup));
    findings.extend(cautions::no_release(&best.setup, current.setup.max_unavailable));
    findings.extend(edits(tuning, best).filter_map(|(key, _)| cautions::replaced_by(key)));
    findings
}

fn left_out(LeftOut { assignments, harm }: &LeftOut) -> String {
    format!("{}: {}", assignments.join(", "), harm_of(harm))
}

fn harm_of(harm: &Harm) -> String {
    match harm {
        Harm::Serious(finding) => finding.problem.clone(),
        Harm::Refused(reason) => reason.clone(),
        Harm::TakesTooManyOut => "more VMs could be out at once than the SLO can spare".into(),
        Harm::HandMadeTargets => "hand-made targets send no traffic to a new VM".into(),
        Harm::MovesState => "the VMs own data or addresses, so they must not be replaced".into(),
    }
}

fn gains_and_costs(tuning: &Tuning) -> [(&'static str, Vec<String>); 2] {
    let (best, current) = (tuning.best(), tuning.current());
    let (before, after, difference) = (&current.outcome, &best.outcome, &best.against_current);
    let [mut gains, mut costs] =
        Change { before, after, difference, confidence: tuning.confidence }.gains_and_costs();
    gains
        .extend(current.harm.iter().map(|harm| format!("the end of this risk: {}", harm_of(harm))));
    if current.place == Elimination::MoreStalls {
        gains.push("fewer runs that end with healing stalled or looping".to_owned());
    }
    let (new, old) = (&best.setup, &current.setup);
    if new.max_expansion > old.max_expansion {
        let spare = counted(new.max_expansion.into(), "VM");
        costs.push(format!("quota for {spare} beyond the group's size"));
    }
    if new.max_unavailable > old.max_unavailable {
        let out = counted(new.max_unavailable.into(), "VM");
        costs.push(format!("up to {out} taken out at once by a rollout or a false alarm"));
    }
    let or_nothing = |lines: Vec<String>| match lines.is_empty() {
        true => vec!["nothing that these runs can measure".to_owned()],
        false => lines,
    };
    [("You gain", or_nothing(gains)), ("It costs", or_nothing(costs))]
}

fn equals(tuning: &Tuning) -> Vec<String> {
    let tied = tuning.finalists[1..].iter().filter(|finalist| finalist.place == Elimination::Tied);
    let has_twin = |it: &&Finalist| rises(it.against_recommended.downtime_s).is_none();
    let same_cost = format!("at much the same cost (within {})", percent(NEGLIGIBLE_COST));
    let reason = match tied.clone().count() {
        0 => return Vec::new(),
        all if all == tied.clone().filter(has_twin).count() => {
            "cannot be told apart from it".to_owned()
        }
        _ if tuning.best().standing == Standing::Below => format!("met the limit {same_cost}"),
        _ => format!("came as near {same_cost}"),
    };
    let others = counted(tied.count() as u64, "other finalist");
    vec![format!("{others} {reason}, so the least disruptive is recommended")]
}

/// The other end of the trade-off: the finalist with the least downtime, if that is clearly less.
fn safer(tuning: &Tuning) -> Option<String> {
    let gain = |it: &Finalist| -it.against_recommended.downtime_s.mean;
    let clearly = |it: &&Finalist| {
        let against = &it.against_recommended;
        let is_worse_elsewhere = it.harm.is_some()
            || against.missed_slo.losses > against.missed_slo.wins
            || it.setup.counts_lost_traffic() && against.lost_traffic.mean > 0.0;
        rises(against.downtime_s) == Some(false)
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
        change::downtime(difference.downtime_s),
    ))
}

/// By the keys in which it differs from the current setting.
pub(super) fn label(tuning: &Tuning, finalist: &Finalist) -> String {
    if finalist.current {
        return "the current setting".to_owned();
    }
    let edits = edits(tuning, finalist).map(|(key, value)| format!("{key}={}", shown(value)));
    edits.collect::<Vec<_>>().join(" ")
}

fn edits<'a>(
    tuning: &'a Tuning,
    finalist: &'a Finalist,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    finalist.setting.iter().filter(|(key, value)| tuning.current().setting[*key] != **value)
}

pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "unset".to_owned(),
        other => other.to_string(),
    }
}
