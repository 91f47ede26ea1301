//! What `mendsim tune` advises: change this to that, gain this much, and pay this much for it.

mod cautions;
mod finalists;
mod ladder;
mod paste;
mod robustness;
mod settings;
mod to_do;

use serde_json::Value;

pub(crate) use paste::paste;
pub(crate) use settings::settings_table;
pub(crate) use to_do::{ToDo, left_to_do, patch_heading, team_scenario};

use super::{LONG, lint};
use crate::decide::audit::Advised;
use crate::decide::summary::{Difference, Standing};
use crate::decide::tuning::{
    Advice, Bound, Cheaper, Finalist, Growth, Handover, LeftOut, Tuning, text_of,
};
use crate::experiment::summary::Setup;
use crate::lint::Severity;
use crate::metrics::replay::Recording;
use crate::model::facts::Tie;
use crate::report::charts;
use crate::report::document::Role::{Answer, Detail, IfRoom, Page, Start, Wanted};
use crate::report::document::{Body, Document, Tone};
use crate::report::phrases::causes::{self, Harm, Runs};
use crate::report::phrases::change::{self, extra_bill, rises, signed_number};
use crate::report::phrases::findings::{findings, stalls};
use crate::report::phrases::{guesses, how_often, objective, service};
use crate::report::sli::Sli;
use crate::report::words::{assigned, counted, listed, number, percent, ratio};
use cautions::{cautions, harm_of};

pub(crate) const PATCH: &str = "change.patch";
pub(crate) const RECOMMENDED: &str = "recommended.yaml";

pub(crate) fn document(tuning: &Tuning, worst: Option<&Recording>) -> Document {
    let (about, best, current) = (&tuning.about, tuning.best(), tuning.current());
    let tone = match best.standing {
        _ if tuning.lint.iter().any(|it| it.severity == Severity::Serious) => Tone::Bad,
        Standing::Above => Tone::Bad,
        Standing::Unclear => Tone::Unsure,
        Standing::Below if best.current => Tone::Good,
        Standing::Below => Tone::Neutral,
    };
    let setup = Setup { runs: best.setup.runs, ..current.setup.clone() };
    let mut it = Document {
        tone,
        most_lines: LONG,
        ..Document::of("tune", about, &setup, &verdict(tuning))
    };
    add_answer(&mut it, tuning);
    add_handover(&mut it, tuning);
    let sides = [("current", current), ("recommended", best)].into_iter().skip(best.current.into());
    let sides = Vec::from_iter(sides.filter_map(|(word, it)| Some((word, it.runs()?))));
    it.add_charts(charts::causes(&about.name, &sides));
    it.add(Answer, finalists::PRICES, finalists::targets(tuning));
    it.add_charts(finalists::charts(tuning).chain(robustness::chart(tuning)));

    it.add(Page, "In detail", Body::Heading);
    let stages = current.runs().and_then(|runs| causes::by_stage(Harm::leading(runs), runs));
    it.add(Detail, "Stages", stages);
    if let [(_, before), (_, after)] = sides[..] {
        causes::effects(before, after)
            .into_iter()
            .for_each(|(label, lines)| it.add(Detail, label, lines));
    }
    it.add(Detail, "Safer", safer(tuning));
    let ties =
        tuning.search.bounds.iter().filter(|it| matches!(it, Bound::Tie(_)) && is_sound(tuning));
    it.add(
        Detail,
        "Not tried",
        Vec::from_iter(tuning.search.left_out.iter().map(left_out).chain(ties.map(bound))),
    );
    let warnings = tuning.lint.iter().filter(|finding| finding.severity == Severity::Warning);
    it.add(Detail, "Lint still has", Vec::from_iter(warnings.map(lint::heading)));
    it.add(Detail, "It holds", robustness::holds(tuning));
    it.add(Detail, "Not needed", robustness::unneeded(tuning));
    it.add(Detail, "Step by step", ladder::table(tuning));
    it.add(Detail, "Finalists", finalists::table(tuning));
    it.add_worst_run(&format!("{}, with {}", about.name, label(tuning, best)), &best.setup, worst);
    it.close(about, &best.setup.events)
}

/// For a row of `--all`.
pub(crate) fn advised(tuning: &Tuning, left_to_do: Vec<String>) -> Advised {
    let cheaper_line = cheaper(tuning).map(|it| format!("Cheaper: {it}"));
    Advised {
        verdict: tuning.verdict,
        recommended: tuning.recommended.clone(),
        missed_slo: tuning.best().misses(),
        keeps_slo: is_sound(tuning),
        steps: tuning.ladder.iter().map(|rung| ladder::action(&rung.changes, false)).collect(),
        left_to_do,
        cautions: cautions(tuning).into_iter().chain(cheaper_line).collect(),
        cheaper: tuning.cheaper.clone(),
        costs: ladder::gains_and_costs(tuning).map_or(Vec::new(), |[_, costs]| costs),
        extra_cost: ladder::extra_cost(tuning, tuning.best()),
    }
}

fn add_answer(it: &mut Document, tuning: &Tuning) {
    let (best, current) = (tuning.best(), tuning.current());
    let serious = tuning.lint.iter().filter(|finding| finding.severity == Severity::Serious);
    let serious = serious.map(|it| format!("Fix this first, {}", lint::sentence(it)));
    it.add(Answer, "", Body::Cautions(serious.chain(cautions(tuning)).collect()));
    let remaining = best.outcome().map(|it| findings(it, &best.setup));
    it.add(Start, "", Body::Cautions(remaining.unwrap_or_default()));
    it.add(IfRoom, "SLO", objective(&best.setup));
    it.add(Answer, "Cause", cause(current));
    let guess = |side: &Finalist, whose| guesses::of_misses(whose, side.outcome()?);
    let remaining = if best.current { "The misses" } else { "With the change, the misses" };
    let guess = guess(best, remaining).or_else(|| guess(current, "Today's misses"));
    it.add(Wanted, "Guess", guess.filter(|_| tuning.sensitivity.is_some()));
    let stall = current.outcome().and_then(|it| stalls(it, &current.setup).next());
    it.add(IfRoom, "Today", stall.filter(|_| !best.current));
    let needed = service::to_tune(&best.setup, best.causes()).map(|(name, input)| {
        format!("Most harm comes from {name}, so no VM is added for it. Tune that group: mendsim tune {input}")
    });
    it.add(
        Start,
        "Needed group",
        Vec::from_iter(needed.into_iter().chain(service::own_causes(&best.setup))),
    );
    it.add(Answer, "What to do", ladder::lines(tuning));
    if let Some(both) = ladder::gains_and_costs(tuning) {
        let [gains, costs] = both.map(|it| match it.is_empty() {
            true => "nothing that these runs can measure".to_owned(),
            false => it.join("; "),
        });
        it.add(Answer, "You gain", gains);
        it.add(Answer, "It costs", costs);
    }
    it.add(
        Answer,
        "Left to do",
        tuning.handover.as_ref().map_or(Vec::new(), |it| it.left_to_do.clone()),
    );
    it.add(
        if best.standing == Standing::Below { Wanted } else { Start },
        "In the way",
        obstacle(tuning),
    );
    let unkept = best.runs().filter(|_| best.standing != Standing::Below);
    it.add(IfRoom, "Held back by", unkept.map(causes::settings).unwrap_or_default());
    it.add(Start, "It flips", robustness::failures(tuning));
    it.add(Answer, "Cheaper", cheaper(tuning));
    it.add(IfRoom, "Growth", tuning.demand_growth.as_ref().map(growth));
}

fn add_handover(it: &mut Document, tuning: &Tuning) {
    /// A longer command has a whole list of events in it.
    const LONGEST_COMMAND: usize = 400;
    if tuning.verdict == Advice::Change && !tuning.handover.as_ref().is_some_and(|it| it.has_patch)
    {
        it.add(Detail, "In Terraform", Body::Code(tuning.paste.terraform.clone()));
        it.add(Detail, "In the service's YAML", Body::Code(tuning.paste.yaml.clone()));
    }
    let Some(Handover { check, folder, has_patch, patch, .. }) = &tuning.handover else { return };
    let check = match check.rfind(" --max-miss").filter(|_| check.len() > LONGEST_COMMAND) {
        Some(flags) => format!("mendsim check {folder}{RECOMMENDED}{}", &check[flags..]),
        None => check.clone(),
    };
    match has_patch {
        true => it.add_patch(
            patch,
            ", and then check it",
            format!("patch -p1 < {folder}{PATCH}\n{check}"),
        ),
        false => it.add(Answer, "To check it", Body::Code(check)),
    }
}

impl Document {
    /// The commands that apply a patch, under the names of its files, and the patch itself.
    pub(super) fn add_patch(&mut self, patch: &str, then: &str, commands: String) {
        let files = patch
            .lines()
            .filter_map(|line| Some(line.strip_prefix("+++ b/")?.trim_end().to_owned()));
        let files = Some(listed(&Vec::from_iter(files))).filter(|it| !it.is_empty());
        let title = format!("To patch {}{then}", files.as_deref().unwrap_or("the definition"));
        self.add(Answer, &title, Body::Code(commands));
        self.add(Page, PATCH, Body::File(patch.to_owned()));
    }
}

fn verdict(tuning: &Tuning) -> String {
    let (best, limit) = (tuning.best(), percent(tuning.max_miss));
    let today = match tuning.current().misses() {
        // The title counts the runs of the recommendation, which may have needed more.
        misses if misses.runs < best.setup.runs => {
            format!("{} of {}", percent(misses.share), counted(misses.runs, "run"))
        }
        misses => format!("{} of runs", percent(misses.share)),
    };
    let (today, advice, subject) = match (tuning.verdict, tuning.ladder.len()) {
        (Advice::Keep, _) => (String::new(), "Keep the current setting".to_owned(), "It"),
        (Advice::Change, steps) => (
            format!("Today the group misses the SLO in {today}. "),
            if steps > 1 {
                format!("Make the {steps} changes below")
            } else {
                "Make the change below".to_owned()
            },
            "The group then",
        ),
    };
    let record = format!("{subject} misses the SLO in {}", how_often(best.misses()));
    if tuning.lint.iter().any(|finding| finding.severity == Severity::Serious) {
        let nearest = match tuning.verdict {
            Advice::Keep => "No change that was tried does better".to_owned(),
            Advice::Change => format!("{today}{advice}"),
        };
        return format!("No setting tried makes this group safe. {nearest}. {record}.");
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

fn cause(current: &Finalist) -> Option<String> {
    let Some(runs) = current.runs() else {
        let stopped = "Today's runs were stopped once they had spent several error budgets, so there are no means.";
        return Some(format!("{stopped} {}", main_cause(current).unwrap_or_default()));
    };
    causes::division(Harm::leading(runs), runs)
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
    tuning.search.bounds.iter().filter(was_reached).map(bound).chain(remains).collect()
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
    fn runs(&self) -> Option<Runs<'_>> {
        Some((&self.setup, self.outcome()?))
    }
}

fn cheaper(tuning: &Tuning) -> Option<String> {
    let Cheaper { setting, saving, missed_slo } = tuning.cheaper.as_ref()?;
    let metrics = tuning.current().outcome().map(|it| &it.metrics);
    let share =
        metrics.map_or(String::new(), |it| format!(" ({})", ratio(saving / change::bill(it).mean)));
    let unit = if metrics.is_some_and(|it| it.cost.is_some()) { "in cost" } else { "VM-hours" };
    Some(format!(
        "{} saves {} {unit} per run{share}, and misses the SLO in {} of runs. It holds only for \
         this scenario's events. To have it recommended, add --cheapest.",
        keys(setting.iter()),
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

fn left_out(LeftOut { assignments, harm }: &LeftOut) -> String {
    format!("{}: {}", assignments.join(", "), harm_of(harm))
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
fn label(tuning: &Tuning, finalist: &Finalist) -> String {
    match keys(finalist.setting.iter().filter(|(key, value)| tuning.recommended[*key] != **value)) {
        _ if finalist.current => "the current setting".to_owned(),
        edits if edits.is_empty() => "the recommended setting".to_owned(),
        edits => edits,
    }
}

/// `size=11 max_expansion=3`. The events follow from the other keys.
fn keys<'a>(setting: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    assigned(setting.filter(|(key, _)| *key != "events").map(|(key, value)| (key, shown(value))))
}

fn shown(value: &Value) -> String {
    if value.is_null() { "unset".to_owned() } else { text_of(value) }
}
