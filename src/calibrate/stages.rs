//! Follows each VM through a log, timing its stages and counting its faults.

use std::collections::BTreeMap;

use serde::Serialize;

use super::log::{Line, Log, Message, first_status};
use super::{Options, Rate};
use crate::model::time::{SECOND, seconds};
use crate::model::{Millis, Status};
use crate::stats::{CONFIDENCE, Sample, z_score};

#[derive(Serialize)]
pub(crate) struct Observed {
    /// From the first line to the last.
    pub span_s: f64,
    pub vms_named: usize,
    /// The number of VMs that the rates are shared among.
    pub size: usize,
    /// If not, the group may have more VMs, and the rates may be far too high.
    pub size_is_known: bool,
    /// The time that was subtracted from each `boot`.
    pub passing_s: f64,
    /// By the keys of `timings`, and `startup_duration`, `checking_health` and `opening_traffic`.
    pub timings: BTreeMap<&'static str, Samples>,
    /// A running VM was found powered off.
    pub crash: Rate,
    /// A running VM turned unhealthy, and did not recover by itself.
    pub hang: Rate,
    /// A VM turned unhealthy and recovered, after one of the times in `passing_hang_lasts`.
    pub passing_hang: Rate,
    pub passing_hang_lasts: Samples,
}

#[derive(Serialize)]
pub(crate) struct Samples {
    pub samples: usize,
    /// Ascending.
    pub values_s: Vec<f64>,
}

impl Samples {
    fn new(mut times: Vec<Millis>) -> Self {
        times.sort_unstable();
        Self { samples: times.len(), values_s: times.into_iter().map(seconds).collect() }
    }

    /// The lognormal that fits them: the 95% interval of its median around that, and its sigma. A few
    /// samples may agree by chance, so the interval takes at least the sigma that is given.
    pub fn lognormal(&self, least_sigma: f64) -> ([f64; 3], f64) {
        // A log has whole seconds.
        let logs = Sample::from_iter(self.values_s.iter().map(|time| time.max(0.5).ln()));
        let (mean, sigma) = (logs.mean(), logs.deviation());
        let margin = z_score(CONFIDENCE) * sigma.max(least_sigma) / (self.samples as f64).sqrt();
        ([mean - margin, mean, mean + margin].map(f64::exp), sigma)
    }
}

pub(crate) fn observe(log: &Log, options: &Options) -> Observed {
    let span_s = seconds(log.lines.last().map_or(0, |line| line.at));
    let by_vm = log.by_vm();
    let mut measurements = Measurements { passing: options.passing, ..Measurements::default() };
    by_vm.values().for_each(|lines| measurements.follow(lines));
    let size = options.size.map_or(by_vm.len(), |size| size as usize);
    let rate = |count| Rate::new(count, span_s * size as f64);
    let timings = measurements.timings.into_iter();
    Observed {
        span_s,
        vms_named: by_vm.len(),
        size,
        size_is_known: options.size.is_some(),
        passing_s: seconds(options.passing),
        timings: timings.map(|(name, times)| (name, Samples::new(times))).collect(),
        crash: rate(measurements.crashes),
        hang: rate(measurements.hangs),
        passing_hang: rate(measurements.passing_hangs.len()),
        passing_hang_lasts: Samples::new(measurements.passing_hangs),
    }
}

#[derive(Default)]
struct Measurements {
    passing: Millis,
    timings: BTreeMap<&'static str, Vec<Millis>>,
    crashes: usize,
    hangs: usize,
    passing_hangs: Vec<Millis>,
}

#[derive(Default)]
struct VmHistory {
    status: Option<Status>,
    /// When it entered that status, if the log shows it.
    since: Option<Millis>,
    /// When it was powered on. Cleared once its application is seen to answer.
    powered_on: Option<Millis>,
    unhealthy_since: Option<Millis>,
}

impl Measurements {
    fn follow(&mut self, lines: &[&Line]) {
        let mut vm = VmHistory { status: first_status(lines), ..VmHistory::default() };
        lines.iter().for_each(|line| self.hear(&mut vm, line.at, line.message));
        self.hangs += usize::from(vm.unhealthy_since.is_some());
    }

    fn hear(&mut self, vm: &mut VmHistory, at: Millis, message: Message) {
        match message {
            Message::Unhealthy if vm.status.is_some_and(Status::is_running) => {
                vm.unhealthy_since.get_or_insert(at);
            }
            Message::Unhealthy => {}
            Message::Healthy => {
                self.passing_hangs.extend(vm.unhealthy_since.take().map(|since| at - since))
            }
            Message::Moved { from, to } => {
                if vm.status != from {
                    // Lines are missing, so the times before the gap tell nothing.
                    (vm.since, vm.powered_on) = (None, None);
                }
                self.count_fault(vm, from, to);
                if let (Some(from), Some(to)) = (from, to) {
                    self.time_stage(vm, at, from, to);
                }
                (vm.status, vm.since) = (to, Some(at));
            }
        }
    }

    fn count_fault(&mut self, vm: &mut VmHistory, from: Option<Status>, to: Option<Status>) {
        if !to.is_some_and(Status::is_running) {
            let was_unhealthy = vm.unhealthy_since.take().is_some();
            if from.is_some_and(Status::is_running) && to == Some(Status::Stopped) {
                self.crashes += 1;
            } else if was_unhealthy {
                self.hangs += 1;
            }
        }
    }

    fn time_stage(&mut self, vm: &mut VmHistory, at: Millis, from: Status, to: Status) {
        let Some(name) = completed_stage(from, to) else {
            vm.powered_on = None;
            return;
        };
        let length = vm.since.map(|since| at - since);
        match from {
            Status::CreatingInstance | Status::StartingInstance => vm.powered_on = Some(at),
            // A stage that is over at once had no check to pass.
            Status::CheckingHealth | Status::OpeningTraffic if length > Some(SECOND) => {
                let ready_after = vm.powered_on.take().map(|powered_on| at - powered_on);
                self.add("boot", ready_after.map(|time| time.saturating_sub(self.passing)));
            }
            _ => {}
        }
        self.add(name, length);
    }

    fn add(&mut self, name: &'static str, length: Option<Millis>) {
        if let Some(length) = length {
            self.timings.entry(name).or_default().push(length);
        }
    }
}

/// The name of the stage, unless it was cut short.
fn completed_stage(from: Status, to: Status) -> Option<&'static str> {
    use Status::*;
    let onwards = from < to && to <= RunningOutdated;
    match (from, to) {
        (CreatingInstance, _) if onwards => Some("create"),
        (StartingInstance, _) if onwards => Some("start"),
        (AwaitingStartupDuration, _) if onwards => Some("startup_duration"),
        (CheckingHealth, _) if onwards => Some("checking_health"),
        (OpeningTraffic, _) if onwards => Some("opening_traffic"),
        (ClosingTraffic, StoppingInstance) => Some("drain"),
        (StoppingInstance, Stopped) => Some("stop"),
        (UpdatingInstance, Stopped | StartingInstance) => Some("update"),
        (DeletingInstance, Deleted) => Some("delete"),
        _ => None,
    }
}
