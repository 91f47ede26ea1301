//! Where the harm comes from, and what another setting does to each cause, in words.

use std::collections::BTreeMap;

use crate::change::{DRAIN, Key};
use crate::experiment::identify;
use crate::experiment::summary::{CauseKind, CauseShare, ListedEvent, Outcome, Setup};
use crate::metrics::{Onset, Source, Stage};
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::timeline::moment;
use crate::report::words::{assigned, counted, duration, listed, percent, ratio};
use crate::stats::{Estimate, FEWEST_NONZERO};

/// A cause or a stage with less than this share is left to `causes.csv`.
const LEAST_SHARE: f64 = 0.01;
const MOST_NAMED: usize = 3;
const DEMAND: &str = "the demand itself";
/// The keys of a stage with less than this share are not named.
const LEAST_TO_BLAME: f64 = 0.1;
/// A cause that changes by less than this share of itself counts as untouched.
const LEAST_CHANGE: f64 = 0.1;

/// The runs of one setting.
pub(crate) type Runs<'a> = (&'a Setup, &'a Outcome);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Harm {
    /// Seconds per run.
    Downtime,
    /// As a share of all requests.
    LostRequests,
    /// The same with the late ones, under an SLO on requests.
    BadRequests,
}

/// The events of one name or sort.
pub(crate) struct Cause {
    /// The same for any setting, although the numbers of its events may differ.
    pub subject: String,

    pub total: f64,
    pub stages: BTreeMap<Stage, f64>,
}

impl Harm {
    /// The one that the SLO is missed for.
    pub fn leading((setup, outcome): Runs) -> Self {
        let of_downtime = outcome.metrics.downtime_s.mean / setup.allowed_downtime_s();
        let of_traffic = setup.slo.max_lost_traffic.map(|most| outcome.lost_traffic.mean / most);
        let of_requests = setup.slo.requests.map(|good| bad_requests(outcome).mean / (1.0 - good));
        let is_worse = of_traffic.into_iter().chain(of_requests).any(|it| it > of_downtime);
        match setup.slo.requests_alone || outcome.any_downtime.count == 0 || is_worse {
            true => Self::of_traffic(setup),
            false => Self::Downtime,
        }
    }

    /// Those that count, the leading one first.
    pub fn all(runs @ (setup, _): Runs) -> Vec<Self> {
        match Self::leading(runs) {
            Self::Downtime => vec![Self::Downtime, Self::of_traffic(setup)],
            leading if setup.slo.requests_alone => vec![leading],
            leading => vec![leading, Self::Downtime],
        }
    }

    fn of_traffic(setup: &Setup) -> Self {
        if setup.slo.requests.is_some() { Self::BadRequests } else { Self::LostRequests }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Downtime => "downtime",
            Self::LostRequests => "lost traffic",
            Self::BadRequests => "bad traffic",
        }
    }

    pub fn write(self, amount: f64) -> String {
        match self {
            Self::Downtime => duration(amount),
            Self::LostRequests | Self::BadRequests => percent(amount),
        }
    }

    /// The largest first.
    pub fn causes(self, (setup, outcome): Runs) -> Vec<Cause> {
        let all_lost: f64 = outcome.causes.iter().map(|share| share.lost_requests).sum();
        let all_bad: f64 = outcome.causes.iter().map(CauseShare::bad_requests).sum();
        let amount = |share: &CauseShare| match self {
            Self::Downtime => share.downtime_s,
            Self::LostRequests => share.lost_requests / all_lost * outcome.lost_traffic.mean,
            Self::BadRequests => share.bad_requests() / all_bad * bad_requests(outcome).mean,
        };
        let mut causes = BTreeMap::new();
        for share in outcome.causes.iter().filter(|share| amount(share) > 0.0) {
            let event = setup.events.iter().find(|event| Some(event.number) == share.event);
            let subject = subject(share.kind, event);
            let cause = causes.entry(subject.clone()).or_insert_with(|| Cause::new(subject));
            cause.total += amount(share);
            *cause.stages.entry(share.stage).or_default() += amount(share);
        }
        let mut causes = Vec::from_iter(causes.into_values());
        causes.sort_by(|a, b| b.total.total_cmp(&a.total));
        causes
    }

    fn runs_affected(self, outcome: &Outcome) -> u64 {
        match self {
            Self::Downtime => outcome.any_downtime.count,
            Self::LostRequests => outcome.lost_traffic.nonzero_runs,
            Self::BadRequests => bad_requests(outcome).nonzero_runs,
        }
    }
}

fn bad_requests(outcome: &Outcome) -> Estimate {
    outcome.metrics.good_request_share.map_or(outcome.lost_traffic, |it| it.map(|good| 1.0 - good))
}

/// The share of its error budget that a mean run spends, under an SLO on requests that has one.
pub(crate) fn budget_spent((setup, outcome): Runs) -> Option<f64> {
    setup
        .slo
        .requests
        .filter(|good| *good < 1.0)
        .map(|good| bad_requests(outcome).mean / (1.0 - good))
}

impl Cause {
    fn new(subject: String) -> Self {
        Self { subject, total: 0.0, stages: BTreeMap::new() }
    }

    pub fn label(&self) -> String {
        // The queues that build up meanwhile are an overload, and may outlast the wait.
        let waiting = self.stages.get(&Stage::Autoscaler).copied().unwrap_or(0.0);
        if self.subject == DEMAND && waiting >= LEAST_TO_BLAME * self.total {
            return "a size that the autoscaler made or left too small".to_owned();
        }
        self.subject.clone()
    }

    fn main_stage(&self) -> Stage {
        let largest = self.stages.iter().max_by(|a, b| a.1.total_cmp(b.1));
        largest.map_or(Stage::NeverHealed, |(stage, _)| *stage)
    }
}

fn subject(kind: CauseKind, event: Option<&ListedEvent>) -> String {
    match (event, kind) {
        (Some(event), _) => event.name.as_ref().unwrap_or(&event.what).clone(),
        (None, CauseKind::Expiry) => "the expiry of preemptible VMs".to_owned(),
        (None, CauseKind::Demand) => DEMAND.to_owned(),
        (None, CauseKind::EmptyZone) => "traffic sent to a zone with no VM".to_owned(),
        (None, kind) => kind.name().to_owned(),
    }
}

/// What began an incident that began at `began`.
pub(crate) fn opening(onsets: &[Onset], began: Millis, events: &[ListedEvent]) -> Option<String> {
    let part = |onset: &Onset| {
        let since = match began.saturating_sub(onset.time) {
            0 => String::new(),
            gap => format!(", since {} ({} earlier)", moment(onset.time), duration(seconds(gap))),
        };
        let (vms, label) = (counted(onset.vms.into(), "VM"), label_of(onset.source, events));
        format!("{vms} missing because of {label}{since}")
    };
    let mut parts = Vec::from_iter(onsets.iter().take(MOST_NAMED).map(part));
    let others: u32 = onsets.iter().skip(MOST_NAMED).map(|onset| onset.vms).sum();
    parts
        .extend((others > 0).then(|| format!("{} for other causes", counted(others.into(), "VM"))));
    (!parts.is_empty())
        .then(|| format!("The incident began at {} with {}.", moment(began), parts.join("; ")))
}

pub(crate) fn label_of(source: Source, events: &[ListedEvent]) -> String {
    let Some((_, number, kind)) = identify(source, events) else { return "an event".to_owned() };
    let event = events.iter().find(|event| Some(event.number) == number);
    subject(kind, event)
}

/// How one harm divides between its causes.
pub(crate) fn division(harm: Harm, runs: Runs) -> Option<String> {
    let causes = harm.causes(runs);
    let whole: f64 = causes.iter().map(|cause| cause.total).sum();
    let spent = budget_spent(runs).filter(|_| harm == Harm::BadRequests);
    let part = |(place, cause): (usize, &Cause)| {
        let share = cause.total / whole;
        let verb =
            if place == 0 { format!(" of the {} comes", harm.noun()) } else { String::new() };
        let budget = spent.map(|spent| format!(" ({} of the error budget)", ratio(spent * share)));
        format!("{}{verb} from {}{}", rounded(share), cause.label(), budget.unwrap_or_default())
    };
    let named = causes.iter().take(MOST_NAMED).filter(|it| it.total >= LEAST_SHARE * whole);
    let parts = Vec::from_iter(named.enumerate().map(part));
    (!parts.is_empty())
        .then(|| format!("{}.{}", listed(&parts), doubt(harm, runs.1).unwrap_or_default()))
}

/// The same, between the stages.
pub(crate) fn by_stage(harm: Harm, runs: Runs) -> Option<String> {
    let part = |(stage, share): (Stage, f64)| format!("{} {}", stage.name(), rounded(share));
    let parts = Vec::from_iter(stages(&harm.causes(runs)).into_iter().map(part));
    (!parts.is_empty())
        .then(|| format!("The {}, by what the VMs were doing: {}.", harm.noun(), parts.join(", ")))
}

/// Each stage's share of these causes, the largest first.
fn stages(causes: &[Cause]) -> Vec<(Stage, f64)> {
    let whole: f64 = causes.iter().map(|cause| cause.total).sum();
    let mut stages = BTreeMap::<_, f64>::new();
    for (stage, amount) in causes.iter().flat_map(|cause| &cause.stages) {
        *stages.entry(*stage).or_default() += amount / whole;
    }
    let mut stages = Vec::from_iter(stages.into_iter().filter(|it| it.1 >= LEAST_SHARE));
    stages.sort_by(|a, b| b.1.total_cmp(&a.1));
    stages
}

/// The keys that govern the larger stages of the leading harm.
pub(crate) fn settings(runs @ (setup, _): Runs) -> Vec<String> {
    let harm = Harm::leading(runs);
    let written = |key: &Key| match setup.governing.get(key.name) {
        Some(value) => Some(assigned([(key.name, value)])),
        // A timing has no one value.
        None => (*key == DRAIN).then(|| key.name.to_owned()),
    };
    let line = |(stage, share): (Stage, f64)| {
        let keys = Vec::from_iter(Key::governing(stage).filter_map(written));
        let part = format!("{}, {} of the {}", stage.name(), rounded(share), harm.noun());
        (!keys.is_empty()).then(|| format!("{} ({part}).", listed(&keys)))
    };
    // A VM is never healed for many reasons, and the findings tell which.
    let matters = |it: &(Stage, f64)| it.1 >= LEAST_TO_BLAME && it.0 != Stage::NeverHealed;
    stages(&harm.causes(runs)).into_iter().filter(matters).filter_map(line).collect()
}

/// Shares have no intervals, so no more digits than this.
pub(crate) fn rounded(share: f64) -> String {
    match share {
        ..0.005 => "<1%".to_owned(),
        0.995..0.999_999_999 => ">99%".to_owned(),
        _ => format!("{:.0}%", 100.0 * share),
    }
}

fn doubt(harm: Harm, outcome: &Outcome) -> Option<String> {
    const DOMINANT: f64 = 0.25;
    let (affected, worst) = (harm.runs_affected(outcome), outcome.worst_run.share_of_downtime);
    if affected < FEWEST_NONZERO && affected < outcome.missed_slo.runs {
        return Some(format!(" That rests on only {}.", counted(affected, "run")));
    }
    let is_dominated = harm == Harm::Downtime && affected >= FEWEST_NONZERO && worst > DOMINANT;
    is_dominated.then(|| format!(" That is rough, as one run has {} of it.", rounded(worst)))
}

/// The largest cause of the leading harm, and its largest stage.
pub(crate) fn main_cause(runs: Runs) -> Option<String> {
    let harm = Harm::leading(runs);
    let causes = harm.causes(runs);
    let (first, whole) = (causes.first()?, causes.iter().map(|cause| cause.total).sum::<f64>());
    Some(format!(
        "{} of the {} comes from {}, mostly {}.{}",
        rounded(first.total / whole),
        harm.noun(),
        first.label(),
        match first.main_stage() {
            Stage::NeverHealed => "because VMs are never healed".to_owned(),
            Stage::BalancerLag => "through balancer lag".to_owned(),
            Stage::MissingDeadline => "while VMs are missing their deadline".to_owned(),
            stage => format!("while VMs are {}", stage.name()),
        },
        doubt(harm, runs.1).unwrap_or_default()
    ))
}

/// The same for runs that were stopped early, of which only the largest share can be told.
pub(crate) fn first_harm(setup: &Setup, shares: &[CauseShare]) -> Option<String> {
    let harm =
        |it: &&CauseShare| if setup.slo.requests_alone { it.bad_requests() } else { it.downtime_s };
    let largest = shares.iter().max_by(|a, b| harm(a).total_cmp(&harm(b)))?;
    let event = setup.events.iter().find(|event| Some(event.number) == largest.event);
    Some(format!(
        "Until then, most harm came from {} ({}).",
        subject(largest.kind, event),
        largest.stage.name()
    ))
}

/// Whether the causes account for the harm. Results of format version 1 have none.
pub(crate) fn are_known((_, outcome): Runs) -> bool {
    !outcome.causes.is_empty()
        || outcome.any_downtime.count + outcome.lost_traffic.nonzero_runs == 0
}

/// The causes that a change shrinks, those that it does not touch and those that it makes worse.
pub(crate) fn effects(before: Runs, after: Runs) -> [(&'static str, Vec<String>); 3] {
    let mut facts = ["Shrunk", "Not touched", "Made worse"].map(|label| (label, Vec::new()));
    let harm = Harm::of_both(before, after);
    for (cause, [old, new]) in paired(harm, before, after).into_iter().take(2 * MOST_NAMED) {
        let (noun, subject, [was, is]) =
            (harm.noun(), &cause.subject, [old, new].map(|it| harm.write(it)));
        let (place, change) = if new < (1.0 - LEAST_CHANGE) * old {
            (0, if new > 0.0 { format!("{was} to {is}") } else { format!("{was} to none seen") })
        } else if new > (1.0 + LEAST_CHANGE) * old {
            (2, if old > 0.0 { format!("{was} to {is}") } else { format!("none seen to {is}") })
        } else {
            (1, format!("about {is}, mostly {}", cause.main_stage().name()))
        };
        facts[place].1.push(format!("the {noun} from {subject}: {change}"));
    }
    facts
}

impl Harm {
    /// The one to compare two settings by.
    pub fn of_both(before: Runs, after: Runs) -> Self {
        let only_after = before.1.any_downtime.count == 0 && after.1.any_downtime.count > 0;
        Self::leading(if only_after { after } else { before })
    }
}

/// Each cause that matters on either side, the largest first, with its amount on both.
fn paired(harm: Harm, before: Runs, after: Runs) -> Vec<(Cause, [f64; 2])> {
    if !are_known(before) || !are_known(after) {
        return Vec::new();
    }
    let (mut pairs, mut wholes) = (BTreeMap::new(), [0.0; 2]);
    for (side, runs) in [(1, after), (0, before)] {
        for cause in harm.causes(runs) {
            let total = cause.total;
            pairs.entry(cause.subject.clone()).or_insert((cause, [0.0; 2])).1[side] = total;
            wholes[side] += total;
        }
    }
    // What is left of a tiny harm is noise, however large a share of it each cause has.
    let least = LEAST_SHARE * f64::max(wholes[1], 0.1 * wholes[0]);
    let matters = |[old, new]: [f64; 2]| {
        old >= LEAST_SHARE * wholes[0] && old > 0.0 || new >= least && new > 0.0
    };
    let mut pairs = Vec::from_iter(pairs.into_values().filter(|(_, amounts)| matters(*amounts)));
    pairs.sort_by(|(_, a), (_, b)| f64::total_cmp(&b[0].max(b[1]), &a[0].max(a[1])));
    pairs
}

/// The causes of one setting that none of the others shrinks.
pub(crate) fn untouched<'a>(own: Runs, others: impl Iterator<Item = Runs<'a>>) -> Vec<String> {
    let harm = Harm::leading(own);
    let mut causes = harm.causes(own);
    let whole: f64 = causes.iter().map(|cause| cause.total).sum();
    causes.retain(|cause| cause.total >= LEAST_SHARE * whole);
    for other in others {
        let theirs = harm.causes(other);
        causes.retain(|cause| {
            let same = theirs.iter().find(|it| it.subject == cause.subject);
            same.is_some_and(|it| it.total >= (1.0 - LEAST_CHANGE) * cause.total)
        });
    }
    let line = |cause: &Cause| {
        let (amount, stage) = (harm.write(cause.total), cause.main_stage().name());
        format!("the {} from {}: about {amount}, mostly {stage}", harm.noun(), cause.subject)
    };
    causes.iter().take(MOST_NAMED).map(line).collect()
}
