//! The events that a real definition is given, since it holds none.

use crate::input::yaml;
use crate::model::GroupKind;

/// A line that has it is written once for each zone.
const ZONE: &str = "ZONE";

const CRASHES: &str = "
  # One VM crashes.
  # Basis: 234 days among 400 physical servers (InfiniteHBD).
  - {name: crashes, kind: crash, mtbf: {between: [60d, 1000d], usual: 240d}}";

const HANGS: &str = "
  # One VM's application hangs until it is restarted.
  # Basis: a guess.
  - {name: hangs, kind: hang, mtbf: {between: [1d, 180d], usual: 30d}}
  # Half the group hangs, and recovers by itself.
  # Basis: a guess.
  - {name: bursts of hangs, kind: hang, mean_interval: {between: [3d, 300d], usual: 30d}, \
     share: 50%, lasts: {lognormal: {median: 5m, sigma: 1}}}";

const LOST_ZONES: &str = "
  # A zone is lost.
  # Basis: the incidents that Yandex Cloud reported from 2024 to 2026.
  - {name: lost zones, kind: zone_outage, zone: ZONE, \
     mean_interval: {between: [122d, 1825d], usual: 365d}, \
     lasts: {lognormal: {median: {between: [1h, 12h], usual: 4h}, sigma: 1.25}}}";

/// Shortages of this shape last 23 minutes on average, which is 2% of 19 hours.
const PREEMPTIONS: &str = "
  # A VM is preempted before its 24 hours are up.
  # Basis: 1,442 preemptible VMs at Google in 2019, as Yandex Cloud has no such data.
  - {name: preemptions, kind: preempt, hazard: google-2019, factor: {between: [0.1, 2], usual: 1}}
  # A zone has no room for preemptible VMs, 2% of the time.
  # Basis: a guess, between published traces of spot markets.
  - {name: capacity shortages, kind: no_capacity, zone: ZONE, \
     mean_interval: {between: [1h, 7d 22h], usual: 19h}, \
     lasts: {lognormal: {median: 10m, sigma: 1.3}}}";

const RELEASES: &str = "
  # A release. A bad one passes its checks and fails every request, until it is rolled back.
  # Basis: a guess. Releases set off 68% of the outages in Google's SRE Workbook.
  - {name: releases, kind: update, every: {between: [1d, 29d], usual: 7d},
     bad: {chance: {between: [0.2%, 5%], usual: 1%}, kind: http_errors, error_rate: 100%,
           rollback_after: {lognormal: {median: 10m, sigma: 0.7}}}}";

const MIGRATIONS: &str = "
  # A live migration pauses one VM. Without it, a strict check looks harmless.
  # Basis: the service documents the length; the rate is a guess.
  - {name: live migrations, kind: hang, mtbf: {between: [1d, 180d], usual: 30d}, \
     lasts: {uniform: {min: 0s, max: 10s}}}";

const UPGRADES: &str = "
  # The nodes get a new version or template.
  # Basis: a guess.
  - {name: upgrades, kind: update, mean_interval: {between: [7d, 120d], usual: 30d}}";

/// The items of `events`, with comments.
pub(crate) fn default_events(kind: GroupKind, zones: &[String], preemptible: bool) -> String {
    let preemptions = if preemptible { PREEMPTIONS } else { "" };
    // Users name events by their numbers in `--set`, so a new one goes at the end.
    let events = match kind {
        GroupKind::Instances => {
            [CRASHES, HANGS, LOST_ZONES, preemptions, RELEASES, MIGRATIONS].concat()
        }
        GroupKind::Nodes => [CRASHES, LOST_ZONES, preemptions, UPGRADES].concat(),
    };
    let write = |line: &str| match line.contains(ZONE) {
        true => zones.iter().map(|zone| line.replace(ZONE, &yaml::string(zone)) + "\n").collect(),
        false => format!("{line}\n"),
    };
    events.lines().skip(1).map(write).collect()
}
