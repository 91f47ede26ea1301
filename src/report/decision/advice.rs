//! What `mendsim tune` advises: change this to that, gain this much, and pay this much for it.

use serde_json::{Map, Value};

use super::account::Account;
use super::cautions::{cautions, harm_of};
use super::change::{self, Change, extra_bill, rises, signed_number};
use super::{ladder, robustness};

use crate::decide::summary::{Difference, Elimination, Standing};
use crate::decide::tuning::{
    Advice, Bound, Cheaper, Finalist, Growth, Handover, LeftOut, Tuning, text_of,
};
use crate::experiment::summary::Setup;
use crate::lint::Severity;
use crate::model::facts::Tie;
use crate::report::lint;
use crate::report::results::causes::{self, Runs};
use crate::report::results::phrases::{extent, how_often, objective};
use crate::report::results::{self, guesses};
use crate::report::sli::Sli;
use crate::report::words::{counted, duration, listed, number, percent, ratio};

pub(crate) const PATCH: &str = "change.patch";
pub(crate) const RECOMMENDED: &str = "recommended.yaml";

/// The facts are the first screen: the cause, and what to do.
pub(super) fn account(tuning: &Tuning) -> Account<'_> {
    let (best, current) = (tuning.best(), tuning.current());
    let left_to_do = tuning.handover.iter().flat_map(|it| it.left_to_do.clone()).collect();
    let weightiest =
        best.outcome().and_then(guesses::weightiest).filter(|_| tuning.sensitivity.is_some());
    let mut facts = vec![
        ("Cause", cause(tuning)),
        (
            "Held back by",
            best.runs()
                .filter(|_| best.standing != Standing::Below)
                .map(causes::settings)
                .unwrap_or_default(),
        ),
        ("Needed group", results::service::tuning_lines(&best.setup, best.causes())),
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
    facts.push(("Guess", weightiest.map(guesses::of_misses).into_iter().collect()));
    facts.push(("Cheaper", Vec::from_iter(cheaper(tuning))));
    facts.push(("Growth", tuning.demand_growth.iter().map(growth).collect()));
    if let (Advice::Change, Some(before), Some(after)) =
        (tuning.verdict, current.runs(), best.runs())
    {
        details.extend(causes::effects(before, after));
    }
    details.push(("Safer", safer(tuning).into_iter().collect()));
    let ties =
        tuning.search.bounds.iter().filter(|it| matches!(it, Bound::Tie(_)) && is_sound(tuning));
    details.push((
        "Not tried",
        tuning.search.left_out.iter().map(left_out).chain(ties.map(bound)).collect(),
    ));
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
    let record = format!("{subject} misses the SLO in {}", how_often(best.misses()));
    let limit = percent(tuning.max_miss);
    let today = match tuning.ladder.len() {
        ..=1 => String::new(),
        _ => format!(
            "Today the group misses the SLO in {} of runs. ",
            percent(current.misses().share)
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
            how_often(best.misses())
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
        && best
            .outcome()
            .and_then(|it| it.metrics.rollout_s)
            .is_none_or(|rollout| rollout.mean > most)
    {
        findings.push(format!(
            "No safe setting that was tried ends a rollout within {}.",
            duration(most)
        ));
    }
    findings.extend(best.outcome().iter().flat_map(|it| results::findings(it, &best.setup)));
    findings.extend(cautions(tuning));
    findings
}

/// Of today's downtime. Its commonest stall or loop says the rest.
fn cause(tuning: &Tuning) -> Vec<String> {
    let current = tuning.current();
    let Some(runs @ (setup, outcome)) = current.runs() else {
        let stopped = "Its runs were stopped once they had spent several error budgets, so there are no means.";
        return [stopped.to_owned()].into_iter().chain(main_cause(current)).collect();
    };
    let mut lines = causes::division(causes::Harm::leading(runs), runs);
    if tuning.verdict == Advice::Change {
        lines.extend(results::stalls(outcome, setup).next());
    }
    lines
}

fn main_cause(finalist: &Finalist) -> Option<String> {
    finalist
        .runs()
        .map_or_else(|| causes::first_harm(&finalist.setup, finalist.causes()), causes::main_cause)
}

fn is_sound(tuning: &Tuning) -> bool {
    tuning.best().standing == Standing::Below
        && tuning.lint.iter().all(|it| it.severity != Severity::Serious)
}

/// Why no setting keeps the SLO.
fn obstacle(tuning: &Tuning) -> Vec<String> {
    if is_sound(tuning) {
        return Vec::new();
    }
    let remains = main_cause(tuning.best())
        .filter(|_| tuning.best().standing != Standing::Below && tuning.verdict == Advice::Change)
        .map(|cause| format!("With the nearest setting, {cause}"));
    let was_reached = |it: &&Bound| {
        !matches!(it, Bound::LargestSize(_)) || tuning.best().standing != Standing::Below
    };
    remains.into_iter().chain(tuning.search.bounds.iter().filter(was_reached).map(bound)).collect()
}

fn bound(bound: &Bound) -> String {
    match bound {
        Bound::LimitsOnly => "Only the limits were searched. Without --limits-only, tune tries a \
            health check, more zones and more VMs too."
            .to_owned(),
        Bound::Stateful => "The VMs own data or addresses, so no zone or VM was added. To survive \
            the loss of a zone, copy the data to a second group in another one."
            .to_owned(),
        Bound::HandMadeTargets => {
            "The balancer's targets are listed by hand, so max_expansion was not raised.".to_owned()
        }
        Bound::LargestSize(size) => {
            format!("The search went up to {}.", counted((*size).into(), "VM"))
        }
        Bound::Tie(tie) => match tie {
            Tie::FileStore => {
                "The VMs mount a file store, which is in one zone, so no zone was added."
            }
            Tie::ReservedPool => "The VMs come from a reserved pool, so no zone or VM was added.",
            Tie::BootDisk => "The VMs boot from existing disks, so no zone or VM was added.",
            Tie::ZoneVariables => "The template has variables for each zone, so no zone was added.",
            Tie::IndexVariables => "The template has variables for each VM, so no VM was added.",
            Tie::NodeGroup => {
                "No zone was added, as Terraform may replace a node group for that. To \
                  survive the loss of a zone, add a node group in another one."
            }
            Tie::SpreadPlacement => "A spread placement group holds at most 5 VMs.",
        }
        .to_owned(),
    }
}

impl Finalist {
    pub(super) fn runs(&self) -> Option<Runs<'_>> {
        Some((&self.setup, self.outcome()?))
    }
}

pub(crate) fn cheaper(tuning: &Tuning) -> Option<String> {
    let Cheaper { setting, saving, missed_slo } = tuning.cheaper.as_ref()?;
    let edits =
        Vec::from_iter(setting.iter().map(|(key, value)| format!("{key}={}", shown(value))));
    let metrics = tuning.current().outcome().map(|it| &it.metrics);
    let share =
        metrics.map_or(String::new(), |it| format!(" ({})", ratio(saving / change::bill(it).mean)));
    let unit = if metrics.is_some_and(|it| it.cost.is_some()) { "in cost" } else { "VM-hours" };
    Some(format!(
        "{} saves {} {unit} per run{share}, and misses the SLO in {} of runs. It holds only for \
         this scenario's events. To have it recommended, add --cheapest.",
        edits.join(" "),
        number(*saving),
        percent(missed_slo.share)
    ))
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
        blocks.retain(|(_, text)| !text.is_empty());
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
    let fewer = format!("SLO misses in {} of runs, down from 100%", percent(best.misses().share));
    let [mut gains, mut costs] =
        Change::advised_in(tuning).map_or([vec![fewer], Vec::new()], Change::gains_and_costs);
    if best.against_current.is_none() && best.setup.size > current.setup.size {
        costs.push(counted((best.setup.size - current.setup.size).into(), "more VM"));
    }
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

/// The other end of the trade-off: the finalist with the least downtime, if that is clearly less.
fn safer(tuning: &Tuning) -> Option<String> {
    let is_safer = |(it, against): &(&Finalist, &Difference)| {
        let is_worse_elsewhere = it.harm.is_some()
            || against.missed_slo.losses > against.missed_slo.wins
            || it.setup.counts_lost_traffic() && against.lost_traffic.mean > 0.0;
        rises(against.harm_s()) == Some(false)
            && -against.harm_s().mean > tuning.tolerance_s
            && !is_worse_elsewhere
    };
    let others =
        tuning.finalists.iter().filter_map(|it| Some((it, it.against_recommended.as_ref()?)));
    let (safest, difference) =
        others.filter(is_safer).min_by(|a, b| a.1.harm_s().mean.total_cmp(&b.1.harm_s().mean))?;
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
