//! Folds a run into its figures as it goes, in constant memory.

use std::ops::ControlFlow;

use super::Figures;
use super::bad_releases::{BadReleases, Harm};
use super::causes::Causes;
use super::overloads::Overloads;
use super::recoveries::Recoveries;
use super::rollouts::Rollouts;
use crate::model::time::{HOUR, SECOND, seconds};
use crate::model::{Config, Millis, Status};
use crate::sim::{
    Change, Diagnosis, GroupSnapshot, Inspect, Observer, Runaway, SimEvent, Simulator,
};

pub(crate) fn measure(simulator: &Simulator, seed: u64, run: u64) -> Result<Figures, Runaway> {
    let config = simulator.config();
    let (meter, diagnosis) = simulator.run(seed, run, Meter::new(config))?;
    Ok(Figures { run, ..meter.finish(config, diagnosis) })
}

/// Unbroken stretches of time in which something is wrong.
#[derive(Default)]
struct Spells {
    count: u64,
    present: Spell,
    worst_before: Spell,
}

#[derive(Clone, Copy, Default)]
struct Spell {
    depth: u32,
    from: Millis,
    to: Millis,
}

impl Spell {
    /// The deeper is the worse, and then the longer.
    #[inline]
    fn or_worse(self, other: Self) -> Self {
        let badness = |spell: Self| (spell.depth, spell.to - spell.from);
        if badness(other) > badness(self) { other } else { self }
    }
}

impl Spells {
    #[inline]
    fn extend(&mut self, from: Millis, to: Millis, depth: u32) {
        if self.count == 0 || self.present.to != from {
            self.count += 1;
            self.worst_before = self.worst_before.or_worse(self.present);
            self.present = Spell { depth, from, to };
        }
        (self.present.depth, self.present.to) = (self.present.depth.max(depth), to);
    }

    fn worst(&self) -> Option<(Millis, Millis)> {
        let worst = self.worst_before.or_worse(self.present);
        (self.count > 0).then_some((worst.from, worst.to))
    }
}

/// Time, weighted by the share of the target that was not serving. It is summed in integers for as
/// long as the target stays.
#[derive(Default)]
struct Shortfall {
    earlier_ms: f64,
    target: u32,
    vm_ms: u64,
}

impl Shortfall {
    #[inline]
    fn add(&mut self, vm_ms: u64, target: u32) {
        if target != self.target {
            *self = Self { earlier_ms: self.weighted_ms(), target, vm_ms: 0 };
        }
        self.vm_ms += vm_ms;
    }

    fn weighted_ms(&self) -> f64 {
        self.earlier_ms + self.vm_ms as f64 / f64::from(self.target.max(1))
    }
}

pub(super) struct Meter {
    /// The counts so far.
    figures: Figures,
    size: u32,
    causes: Causes,
    recoveries: Recoveries,
    rollouts: Rollouts,
    bad_releases: BadReleases,
    overloads: Overloads,
    outages: Spells,
    dips: Spells,
    shortfall: Shortfall,
    downtime_ms: Millis,
    powered_ms: u64,
    missing_ms: u64,
    /// Requests per second, times milliseconds.
    offered: f64,
    lost: f64,
}

impl Meter {
    pub fn new(config: &Config) -> Self {
        let size = config.group.size;
        Self {
            figures: Figures { min_serving: u32::MAX, peak_vms: size, ..Figures::default() },
            size,
            causes: Causes::new(config),
            recoveries: Recoveries::new(&config.group),
            rollouts: Rollouts::default(),
            bad_releases: BadReleases::default(),
            overloads: Overloads::default(),
            outages: Spells::default(),
            dips: Spells::default(),
            shortfall: Shortfall::default(),
            downtime_ms: 0,
            powered_ms: 0,
            missing_ms: 0,
            offered: 0.0,
            lost: 0.0,
        }
    }

    pub fn finish(mut self, config: &Config, diagnosis: Diagnosis) -> Figures {
        self.overloads.finish();
        let has_queues = config.load.as_ref().is_some_and(|load| load.queueing.is_some());
        let duration = config.duration as f64;
        let availability = (config.duration - self.downtime_ms) as f64 / duration;
        let lost_traffic_share = if self.offered > 0.0 { self.lost / self.offered } else { 0.0 };
        let vm_hours = self.powered_ms as f64 / HOUR as f64;
        // The epsilon keeps a run that is exactly on target from missing it by a rounding error.
        let missed_slo = availability + 1e-13 < config.slo.target
            || config.slo.max_lost_traffic.is_some_and(|most| lost_traffic_share > most);
        let recovery = self.recoveries.finish();
        let Rollouts { releases, rollbacks, .. } = self.rollouts;
        let bad = config.has_bad_releases().then_some(&self.bad_releases);
        let bad_harm = bad.map(|bad| bad.harm_by(self.harm()));
        Figures {
            causes: self.causes.take(),
            availability,
            downtime_s: seconds(self.downtime_ms),
            missed_slo,
            outages: self.outages.count,
            worst_spell: self.outages.worst().or(self.dips.worst()),
            serving_share: 1.0 - self.shortfall.weighted_ms() / duration,
            unhealed_at_end: diagnosis.unhealed,
            needless_restarts: self.recoveries.needless_restarts,
            cancellations: self.recoveries.cancellations,
            lost_traffic_share,
            offered_requests: self.offered / SECOND as f64,
            vm_hours,
            missing_vm_hours: self.missing_ms as f64 / HOUR as f64,
            cost: config.group.price().map(|price| price * vm_hours),
            recoveries: recovery.finished,
            unfinished_recoveries: recovery.unfinished,
            detecting_s: seconds(recovery.detecting_ms),
            waiting_s: seconds(recovery.waiting_ms),
            stopping_s: seconds(recovery.stopping_ms),
            booting_s: seconds(recovery.booting_ms),
            opening_s: seconds(recovery.opening_ms),
            longest_recovery_s: seconds(recovery.longest_ms),
            rollouts: Some(releases.count),
            rollout_s: releases.mean_s(),
            bad_releases: bad.map(|bad| bad.count),
            bad_release_vms: bad.map(|bad| bad.vms),
            bad_release_downtime_s: bad_harm.map(|harm| seconds(harm.downtime_ms)),
            bad_release_requests: bad_harm.map(|harm| harm.bad_requests),
            rollbacks: bad.map(|_| rollbacks.count),
            rollback_s: rollbacks.mean_s(),
            sustained_overload_s: has_queues.then(|| seconds(self.overloads.sustained)),
            overload_ended_by: self.overloads.longest.map(|(_, relief)| relief),
            worst_overload: self.overloads.worst.map(|(_, from, to)| (from, to)),
            findings: diagnosis.findings,
            ..self.figures
        }
    }

    #[inline]
    fn harm(&self) -> Harm {
        Harm { downtime_ms: self.downtime_ms, bad_requests: self.lost / SECOND as f64 }
    }
}

impl Observer for Meter {
    #[inline(always)]
    fn on_event(&mut self, now: Millis, event: SimEvent) {
        self.causes.on_event(now, event);
        self.recoveries.on_event(now, event);
        self.rollouts.on_event(now, event);
        self.overloads.on_event(event);
        self.bad_releases.on_event(event, self.harm());
        let figures = &mut self.figures;
        match event {
            SimEvent::Vm { change: Change::Status(Status::StartingInstance), .. } => {
                figures.restarts += 1
            }
            SimEvent::Vm { change: Change::Status(Status::CreatingInstance), .. } => {
                figures.creations += 1;
                let existing = u64::from(self.size) + figures.creations - figures.deletions;
                figures.peak_vms = figures.peak_vms.max(existing as u32);
            }
            SimEvent::Vm { change: Change::Status(Status::Deleted), .. } => {
                figures.deletions += 1;
            }
            SimEvent::Vm { change: Change::Fault(_), .. } => figures.faults += 1,
            SimEvent::FaultFoundNoVm => figures.missed_faults += 1,
            _ => {}
        }
    }

    #[inline(always)]
    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &impl Inspect) {
        self.causes.on_harm(from, to, group, sim);
    }

    #[inline(always)]
    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()> {
        if self.rollouts.on_span(from, group.target) {
            self.bad_releases.on_rollout_end(self.harm());
        }
        self.overloads.on_span(from, to, group);
        let length = to - from;
        // Converting through i64 is one instruction; times are far below its limit.
        let length_ms = length as i64 as f64;
        let short = group.target.saturating_sub(group.serving);
        self.powered_ms += u64::from(group.powered) * length;
        self.offered += group.demand * length_ms;
        self.lost += group.demand * length_ms * group.lost_share;
        self.figures.min_serving = self.figures.min_serving.min(group.serving);
        self.figures.short_at_end = short;
        if short > 0 {
            self.shortfall.add(u64::from(short) * length, group.target);
            self.missing_ms += u64::from(group.target.saturating_sub(group.powered)) * length;
            self.dips.extend(from, to, short);
        }
        if group.serving < group.required {
            self.downtime_ms += length;
            self.outages.extend(from, to, 1);
        }
        ControlFlow::Continue(())
    }
}
