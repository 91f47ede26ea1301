//! What one run comes to. Each metric is declared here, once: `runs.csv`, `sweep.csv`,
//! `summary.json`, the page and the library all follow from this list.
//!
//! Summaries are made from these figures alone, so saved rows and their causes give the same
//! summary as fresh ones.
//! A column is never renamed or removed. A new one is an `Option`, since rows that were saved
//! earlier lack it.

use serde::{Deserialize, Serialize};

use super::column::{Column, Unit, Value, codes, zero_or_one};
use super::{Finding, Ledger, Relief};
use crate::model::{Guesses, Millis};
use crate::stats::Estimate;

/// With its key after it, the column of a guess.
pub(crate) const GUESS_COLUMN: &str = "guess.";

/// `name: type` is a column. With `=> "Label", Unit`, its mean is in the summaries too.
macro_rules! columns {
    ($(
        $(#[doc = $doc:literal])+ $(#[serde $serde:tt])?
        $name:ident: $type:ty $(=> $label:literal, $unit:ident)?;
    )+) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub(crate) struct Figures {
            $($(#[doc = $doc])+ $(#[serde $serde])? pub $name: $type,)+
            /// What ended the overload that outlasted its cause the most.
            #[serde(default)]
            pub overload_ended_by: Option<Relief>,
            /// What was wrong with healing at the end, each at most once, in order.
            #[serde(with = "codes")]
            pub findings: Vec<Finding>,
            /// When the longest outage began and ended or, with none, the deepest dip.
            #[serde(skip)]
            pub worst_spell: Option<(Millis, Millis)>,
            /// When the overload that lost the most requests began and ended, with queues.
            #[serde(skip)]
            pub worst_overload: Option<(Millis, Millis)>,
            /// With a broker: when the backlog with the longest wait began, and when that was reached.
            #[serde(skip)]
            pub worst_backlog: Option<(Millis, Millis)>,
            /// How often the group or the balancer changed its mind about a VM's health.
            #[serde(skip)]
            pub verdicts: u64,
            /// The events that the engine handled: a measure of work that needs no clock.
            #[serde(skip)]
            pub events: u64,
            /// It was ended early, as its `Detail` allowed.
            #[serde(skip)]
            pub is_cut_short: bool,
            /// Not a column, as the rows owe nothing to the order or the names of the events.
            #[serde(skip)]
            pub causes: Ledger,
        }

        pub(crate) const COLUMNS: &[Column] = &[$(Column {
            name: stringify!($name),
            read: |figures| figures.$name.number(),
            summary: columns!(@summary $name $($label $unit)?),
        }),+];

        /// Means for a run, under the names of their columns.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub(crate) struct Metrics {
            $($(#[doc = $label] pub $name: <$type as Value>::Mean,)?)+
        }

        impl Metrics {
            /// `mean` is given the name of a column, and has none if no run had a value.
            pub fn new(mean: impl Fn(&str) -> Option<Estimate>) -> Self {
                Self { $($($name: { let _ = $label; <$type>::mean(mean(stringify!($name))) },)?)+ }
            }
        }

        impl RunResult {
            $($(#[doc = $doc])+ pub fn $name(&self) -> $type {
                self.figures.$name
            })+
        }
    };
    (@summary $name:ident) => { None };
    (@summary $name:ident $label:literal $unit:ident) => {
        Some(($label, Unit::$unit, |metrics| metrics.$name.into()))
    };
}

columns! {
    /// Its number, from 0.
    run: u64;
    /// The share of the time with at least `slo.min_serving` VMs serving.
    availability: f64 => "Availability", NearOne;
    /// The rest of the time, in seconds.
    downtime_s: f64 => "Downtime", Seconds;
    /// The time average of min(serving, target) / target.
    serving_share: f64 => "Share of the target serving", NearOne;
    /// The fewest VMs serving.
    min_serving: u32 => "Fewest VMs serving", Number;
    /// The most VMs in existence.
    peak_vms: u32 => "Most VMs at once", Number;
    /// Entries into `STARTING_INSTANCE`.
    restarts: u64 => "Restarts", Number;
    /// Entries into `CREATING_INSTANCE`.
    creations: u64 => "VMs created", Number;
    /// Entries into `DELETED`.
    deletions: u64 => "VMs deleted", Number;
    /// New VMs that were removed before they were running.
    cancellations: u64 => "Creations cancelled", Number;
    /// The target minus the VMs serving at the end, not below 0.
    short_at_end: u32 => "VMs missing at the end", Number;
    /// Lost requests over offered ones.
    lost_traffic_share: f64 => "Lost traffic", Share;
    /// The time for which VMs were powered on, in hours.
    vm_hours: f64 => "VM-hours", Number;
    /// The further VM-hours that it would have taken to keep the whole target powered on.
    #[serde(default)]
    missing_vm_hours: f64;
    /// `vm_hours` at the price of the group's kind of VM, if it has one.
    cost: Option<f64> => "Cost", Number;
    /// Whether it had more downtime, lost traffic or bad requests than the SLO allows.
    #[serde(with = "zero_or_one")]
    missed_slo: bool;
    /// Separate periods of downtime, including one that is still open at the end.
    outages: u64 => "Outages", Number;
    /// Faults that hit a VM, one for each VM.
    faults: u64 => "Faults", Number;
    /// Slots that a scripted fault aimed at while no running VM held them.
    missed_faults: u64 => "Scripted faults that found no VM", Number;
    /// Restarts of VMs that had no lasting fault, or one that would have passed sooner by itself.
    needless_restarts: u64 => "Needless restarts", Number;
    /// VMs that were not serving at the end, and that nothing was going to heal.
    unhealed_at_end: u32 => "VMs left unhealed", Number;
    /// All requests. With no `load`, there is one a second.
    offered_requests: f64;
    /// Finished recoveries from a fault, a false alarm or an expiry.
    recoveries: u64;
    /// Recoveries that were still open at the end. They are left out of the times.
    unfinished_recoveries: u64;
    /// The time that the finished recoveries spent until the group noticed, in all.
    detecting_s: f64;
    /// The time that they spent waiting for a limit, capacity or quota.
    waiting_s: f64;
    /// The time that they spent stopping VMs.
    stopping_s: f64;
    /// The time that they spent starting VMs.
    booting_s: f64;
    /// The time that they spent opening traffic.
    opening_s: f64;
    /// The longest finished recovery.
    longest_recovery_s: f64;
    /// Finished rollouts.
    rollouts: Option<u64>;
    /// Their mean length, from the new template until every VM runs on it.
    rollout_s: Option<f64> => "Rollout time", Seconds;
    /// The share of the requests that were answered without error within `slo.max_latency`.
    good_request_share: Option<f64> => "Good requests", NearOne;
    /// If `slo.requests` stands alone: the length of a total outage with as many bad requests.
    bad_request_s: Option<f64>;
    /// Times that the CPU use of booting or cold VMs made the autoscaler add VMs. This and the next
    /// are absent unless `application` sets a CPU use.
    false_growths: Option<u64> => "Growths for cold VMs' CPU", Number;
    /// Times that the low CPU use of slow VMs made it remove VMs.
    false_shrinks: Option<u64> => "Shrinks for slow VMs' CPU", Number;
    /// Releases that were bad. This and the next four are absent if no `update` has `bad`.
    bad_releases: Option<u64> => "Bad releases", Number;
    /// VMs that were given a bad template.
    bad_release_vms: Option<u64> => "VMs given a bad release", Number;
    /// The downtime from each bad release until a good template was rolled out again.
    bad_release_downtime_s: Option<f64> => "Downtime in bad releases", Seconds;
    /// The requests that were lost or answered too slowly in the same time.
    bad_release_requests: Option<f64> => "Bad requests in bad releases", Number;
    /// Finished rollbacks.
    rollbacks: Option<u64>;
    /// Their mean length, from the return of the template until every VM runs on it.
    rollback_s: Option<f64> => "Rollback time", Seconds;
    /// With queues: the time in which an overload kept itself going after its cause had passed.
    sustained_overload_s: Option<f64> => "Overload past its cause", Seconds;
    /// With a broker: the longest that a job waited until a VM first took it.
    longest_wait_s: Option<f64> => "Longest wait", Seconds;
    /// The most jobs that waited at once.
    peak_backlog: Option<f64> => "Peak backlog", Number;
}

impl Figures {
    /// What it spent of the error budget: downtime, or else bad requests as a time.
    pub fn harm_s(&self) -> f64 {
        self.bad_request_s.unwrap_or(self.downtime_s)
    }

    /// Greater for a worse run.
    pub fn badness(&self) -> (f64, f64, f64) {
        (self.harm_s(), self.lost_traffic_share, -self.serving_share)
    }
}

/// What one run came to. It has a method for each column of `runs.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct RunResult {
    pub(crate) figures: Figures,
    pub(crate) seed: u64,
    pub(crate) guesses: Guesses,
}

impl RunResult {
    /// What was wrong with healing at the end, as codes such as `healing_held_by_quota`.
    pub fn findings(&self) -> Vec<String> {
        self.figures.findings.iter().map(|finding| finding.code()).collect()
    }

    /// The key of each guess, and the value that this run drew. Durations are in seconds.
    ///
    /// ```
    /// let scenario = "
    ///     runs: 1
    ///     group: {size: 3, max_unavailable: 1}
    ///     events: [{kind: crash, mtbf: {between: [1h, 10h]}}]";
    /// let runs = mendsim::run(&scenario.parse()?)?;
    /// let (key, mtbf_s) = runs[0].guesses().next().unwrap();
    /// assert!(key == "events.0.mtbf" && (3_600.0..=36_000.0).contains(&mtbf_s));
    /// assert_eq!(runs[0].get("guess.events.0.mtbf"), Some(mtbf_s));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn guesses(&self) -> impl Iterator<Item = (&str, f64)> {
        self.guesses.iter().map(|it| (it.key.as_str(), it.value(self.seed, self.figures.run)))
    }

    /// A column of `runs.csv` by its name. It is `None` if there is no such column, or if the
    /// cell holds no number.
    pub fn get(&self, column: &str) -> Option<f64> {
        match column.strip_prefix(GUESS_COLUMN) {
            Some(key) => self.guesses().find(|it| it.0 == key).map(|it| it.1),
            None => (COLUMNS.iter().find(|it| it.name == column)?.read)(&self.figures),
        }
    }
}
