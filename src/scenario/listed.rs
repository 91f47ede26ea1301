//! The items of `events` as results list them, however they were spelt.

use serde::{Deserialize, Serialize};

use super::range;
use crate::input::count;
use crate::model::time::exact;
use crate::model::{
    BadRelease, Config, Cure, Distribution, Event, EventKind, EventType, Fault, FaultKind, Guess,
    Trigger, Victims,
};

/// Part of `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedEvent {
    /// As in `--set events.2.mtbf=60d`.
    pub number: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub kind: CauseKind,
    /// A plural for sentences, which events of one sort share: `lost zones`.
    pub what: String,
    /// When, where and for how long.
    pub details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CauseKind {
    Replay,
    /// The 24 hours of a preemptible VM are up.
    Expiry,
    /// More than the group can answer, with nothing else wrong.
    Demand,
    /// The balancer sends traffic to a zone in which the group wants no VM.
    EmptyZone,
    #[serde(untagged)]
    Event(EventType),
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Replay => "replay",
            Self::Expiry => "expiry",
            Self::Demand => "demand",
            Self::EmptyZone => "empty_zone",
            Self::Event(kind) => kind.name(),
        }
    }
}

impl ListedEvent {
    pub fn all(config: &Config) -> Vec<Self> {
        let items = config.events.chunk_by(|a, b| a.item == b.item);
        items.map(|events| Self::new(events, config)).collect()
    }

    /// Its `name`, or else its kind and number.
    pub fn cause(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{} {}", self.kind.name(), self.number))
    }

    fn new(events: &[Event], config: &Config) -> Self {
        let (first, zones) = (&events[0], &config.group.zones);
        let (kind, what, details) = if first.label.is_replayed {
            let details = format!("{} from a file", count(events.len() as u64));
            (CauseKind::Replay, "replayed faults".to_owned(), details)
        } else {
            let place = match first.kind.zone() {
                _ if events.len() > 1 => Some("in each zone".to_owned()),
                zone => zone.map(|zone| format!("in {}", zones[zone])),
            };
            let details = [when(&first.trigger)].into_iter().chain(place).chain(how(first));
            let details = Vec::from_iter(details).join(", ");
            let guesses = config.guesses.iter().filter(|it| it.place.events.contains(&first.item));
            let details = guesses.fold(details, |text, guess| text + &drawn(guess));
            (CauseKind::Event(first.kind.event_type()), what(first), details)
        };
        Self { number: first.item as u32, name: first.label.name.clone(), kind, what, details }
    }
}

/// Its plural, and what it does. That of a fault is said of a VM.
pub(super) fn words(event: &Event) -> (&'static str, &'static str) {
    match event.kind.event_type() {
        EventType::Crash => ("crashes", "crashes"),
        EventType::Error => ("VM errors", "has an error"),
        EventType::Stop => ("stops from outside", "is stopped from outside"),
        EventType::Preempt => ("preemptions", "is preempted"),
        EventType::Hang => ("hangs", "hangs"),
        EventType::Exit => ("application exits", "loses its application"),
        EventType::Slow => ("slowdowns", "is slow"),
        EventType::Flaky => ("lost probes", "loses probes"),
        EventType::HttpErrors => ("error responses", "fails requests"),
        EventType::Resize => ("resizes", "the group is resized"),
        EventType::Update => ("releases", "a release is made"),
        EventType::NoCapacity => ("capacity shortages", "the cloud has no capacity"),
        EventType::ZoneOutage => ("lost zones", "a zone is lost"),
        EventType::Pause => ("pauses", "healing is paused"),
        EventType::Spike => ("demand spikes", "demand spikes"),
    }
}

fn what(event: &Event) -> String {
    let (plural, _) = words(event);
    match &event.kind {
        EventKind::Update { broken: true, .. } => format!("broken {plural}"),
        EventKind::Fault(fault) if !matches!(fault.kind, FaultKind::Flaky { .. }) => {
            let hits_one = match &fault.victims {
                Victims::All => event.trigger.acts_on_each_vm(),
                Victims::Slots(slots) => slots.len() == 1,
                Victims::Count(count) => *count == 1,
                Victims::Share(_) => false,
            };
            let length = if fault.lasts.is_some() { "temporary " } else { "" };
            format!("{length}{plural}{}", if hits_one { "" } else { " of several VMs" })
        }
        _ => plural.to_owned(),
    }
}

fn when(trigger: &Trigger) -> String {
    match trigger {
        Trigger::At(time) => format!("once, at {}", exact(*time)),
        Trigger::Every(period) => format!("every {}", exact(*period)),
        Trigger::MeanInterval(gap) => format!("every {} on average", exact(*gap)),
        Trigger::Mtbf(gap) => format!("on each VM, every {} on average", exact(*gap)),
        Trigger::Hazard(_) => "on each VM, at a rate that depends on its age".to_owned(),
        Trigger::Schedule(times) => {
            format!("on a schedule, {} in a run", count(times.len() as u64))
        }
        Trigger::AfterBoot(delay) => format!("on each VM, {} after every boot", exact(*delay)),
        Trigger::WhileDown(needed) => format!("while {} is down", needed.name),
    }
}

fn how(event: &Event) -> Vec<String> {
    match &event.kind {
        EventKind::Fault(fault) => {
            let victims = (!event.trigger.acts_on_each_vm()).then(|| victims(&fault.victims));
            victims.into_iter().chain(symptoms(fault)).collect()
        }
        EventKind::Resize { size } => vec![format!("to size {size}")],
        EventKind::Update { bad: None, .. } => Vec::new(),
        EventKind::Update { bad: Some(BadRelease { chance, fault, .. }), .. } => {
            let bad = format!("{} are bad ({})", percent(*chance), fault.kind.name());
            [bad].into_iter().chain(symptoms(fault)).collect()
        }
        EventKind::Spike { factor, lasts } => vec![format!("by {factor} times"), length(lasts)],
        EventKind::NoCapacity { lasts, .. }
        | EventKind::ZoneOutage { lasts, .. }
        | EventKind::Pause { lasts } => vec![length(lasts)],
    }
}

fn drawn(Guess { unit, range, place, .. }: &Guess) -> String {
    let [least, most] = [range.least, range.most].map(|end| range::written(*unit, end));
    format!("; {} is drawn from {least} to {most}", place.name.trim_start_matches("events."))
}

fn victims(victims: &Victims) -> String {
    match victims {
        Victims::All => "on all VMs".to_owned(),
        Victims::Slots(slots) if slots.len() <= 8 => format!("on the slots {slots:?}"),
        Victims::Slots(slots) => format!("on {} slots", slots.len()),
        Victims::Count(count) => format!("on {count} of the VMs"),
        Victims::Share(share) => format!("on {} of the VMs", percent(*share)),
    }
}

fn symptoms(fault: &Fault) -> impl Iterator<Item = String> {
    let symptom = match fault.kind {
        FaultKind::Slow { latency } => Some(format!("answers take {}", exact(latency))),
        FaultKind::Flaky { failure_rate, .. } => {
            Some(format!("{} of probes fail", percent(failure_rate)))
        }
        FaultKind::HttpErrors { error_rate } => {
            Some(format!("{} of requests fail", percent(error_rate)))
        }
        _ => None,
    };
    let cure = match fault.cured_by {
        Cure::Restart => None,
        Cure::Recreate => Some("no restart cures it".to_owned()),
        Cure::Nothing => Some("neither a restart nor a new VM cures it".to_owned()),
    };
    [symptom, fault.lasts.as_ref().map(length), cure].into_iter().flatten()
}

fn length(lasts: &Distribution) -> String {
    match lasts {
        Distribution::Constant(time) => format!("for {}", exact(*time)),
        Distribution::Uniform { min, max } => format!("for {} to {}", exact(*min), exact(*max)),
        Distribution::Exponential { mean } => format!("for {} on average", exact(*mean)),
        Distribution::Lognormal { median, .. } => format!("for a median of {}", exact(*median)),
        Distribution::Weibull { scale, .. } => format!("for about {}", exact(*scale)),
        Distribution::Samples(all) => format!("for one of {} given lengths", all.len()),
    }
}

/// Single precision drops the noise of the multiplication.
fn percent(share: f64) -> String {
    format!("{}%", (100.0 * share) as f32)
}
