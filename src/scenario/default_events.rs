//! The events that a real definition is given, since it holds none.

use super::{PLAUSIBLE_HAZARD, range};
use crate::input::yaml;
use crate::model::time::{DAY, HOUR};
use crate::model::{GroupKind, Millis};

struct DefaultEvent {
    /// What results call it.
    name: &'static str,
    what: &'static str,
    kind: &'static str,
    /// The key that `period` is the value of.
    trigger: &'static str,
    period: Millis,
    /// Its other keys as a scenario would write them, each after a comma.
    rest: &'static str,
    plausible: [Millis; 2],
    basis: &'static str,
}

/// Users name events by their numbers in `--set`, so a new one goes at the end.
const DEFAULT_EVENTS: [DefaultEvent; 7] = [
    DefaultEvent {
        name: "crashes",
        what: "One VM crashes",
        kind: "crash",
        trigger: "mtbf",
        period: 240 * DAY,
        rest: "",
        plausible: [60 * DAY, 1000 * DAY],
        basis: "234 days among 400 physical servers (InfiniteHBD)",
    },
    DefaultEvent {
        name: "hangs",
        what: "One VM's application hangs until it is restarted",
        kind: "hang",
        trigger: "mtbf",
        period: 30 * DAY,
        rest: "",
        plausible: [DAY, 180 * DAY],
        basis: "a guess",
    },
    DefaultEvent {
        name: "bursts of hangs",
        what: "Half the group hangs, and recovers by itself",
        kind: "hang",
        trigger: "mean_interval",
        period: 30 * DAY,
        rest: ", share: 50%, lasts: {lognormal: {median: 5m, sigma: 1}}",
        plausible: [3 * DAY, 300 * DAY],
        basis: "a guess",
    },
    DefaultEvent {
        name: "lost zones",
        what: "A zone is lost",
        kind: "zone_outage",
        trigger: "mean_interval",
        period: 365 * DAY,
        rest: ", lasts: {lognormal: {median: {between: [1h, 12h], usual: 4h}, sigma: 1.25}}",
        plausible: [122 * DAY, 1825 * DAY],
        basis: "the incidents that Yandex Cloud reported from 2024 to 2026",
    },
    // Gaps of this shape last 23 minutes on average, which is 2% of 19 hours.
    DefaultEvent {
        name: "capacity shortages",
        what: "A zone has no room for preemptible VMs, 2% of the time",
        kind: "no_capacity",
        trigger: "mean_interval",
        period: 19 * HOUR,
        rest: ", lasts: {lognormal: {median: 10m, sigma: 1.3}}",
        plausible: [HOUR, 190 * HOUR],
        basis: "a guess, between published traces of spot markets",
    },
    DefaultEvent {
        name: "releases",
        what: "A release. A bad one passes its checks and fails every request, until it is rolled back",
        kind: "update",
        trigger: "every",
        period: 7 * DAY,
        rest: ",\n     bad: {chance: {between: [0.2%, 5%], usual: 1%}, kind: http_errors, error_rate: 100%,\
               \n           rollback_after: {lognormal: {median: 10m, sigma: 0.7}}}",
        plausible: [DAY, 29 * DAY],
        basis: "a guess. Releases set off 68% of the outages in Google's SRE Workbook",
    },
    DefaultEvent {
        name: "live migrations",
        what: "A live migration pauses one VM. Without it, a strict check looks harmless",
        kind: "hang",
        trigger: "mtbf",
        period: 30 * DAY,
        rest: ", lasts: {uniform: {min: 0s, max: 10s}}",
        plausible: [DAY, 180 * DAY],
        basis: "the service documents the length; the rate is a guess",
    },
];

/// Takes the place of the application's events in a node group.
const UPGRADES: DefaultEvent = DefaultEvent {
    name: "upgrades",
    what: "The nodes get a new version or template",
    kind: "update",
    trigger: "mean_interval",
    period: 30 * DAY,
    rest: "",
    plausible: [7 * DAY, 120 * DAY],
    basis: "a guess",
};

/// The items of `events`, with comments.
pub(crate) fn default_events(kind: GroupKind, zones: &[String], preemptible: bool) -> String {
    let zones: Vec<_> =
        zones.iter().map(|zone| format!(", zone: {}", yaml::string(zone))).collect();
    let write = |default: &DefaultEvent| match default.kind {
        "zone_outage" => default.written(&zones),
        "no_capacity" if preemptible => preemption() + &default.written(&zones),
        "no_capacity" => String::new(),
        "hang" if kind == GroupKind::Nodes => String::new(),
        "update" if kind == GroupKind::Nodes => UPGRADES.written(&[String::new()]),
        _ => default.written(&[String::new()]),
    };
    DEFAULT_EVENTS.iter().map(write).collect()
}

impl DefaultEvent {
    /// Its comments, and a line for each place where it happens.
    fn written(&self, places: &[String]) -> String {
        let Self { name, what, kind, trigger, rest, basis, .. } = self;
        let period = range::of_times(self.plausible, self.period);
        let comments = format!("  # {what}.\n  # Basis: {basis}.\n");
        let line = |place| {
            format!("  - {{name: {name}, kind: {kind}{place}, {trigger}: {period}{rest}}}\n")
        };
        comments + &places.iter().map(line).collect::<String>()
    }
}

fn preemption() -> String {
    let [least, most] = PLAUSIBLE_HAZARD;
    format!(
        "  # A VM is preempted before its 24 hours are up.
  # Basis: 1,442 preemptible VMs at Google in 2019, as Yandex Cloud has no such data.
  - {{name: preemptions, kind: preempt, hazard: google-2019, \
     factor: {{between: [{least}, {most}], usual: 1}}}}
"
    )
}
