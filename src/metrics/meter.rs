//! Folds a run into its figures as it goes, in constant memory.

use std::ops::ControlFlow;

use super::Figures;
use super::bad_releases::{BadReleases, Harm};
use super::causes::Causes;
use super::detail::{Allowance, Detail};
use super::overloads::Overloads;
use super::recoveries::Recoveries;
use super::rollouts::Rollouts;
use super::waits::Waits;
use crate::model::time::{HOUR, SECOND, seconds};
use crate::model::{Config, Millis, Status};
use crate::sim::{
    Cause, Change, Diagnosis, GroupSnapshot, Inspect, Observer, Runaway, SimEvent, Simulator,
};

pub(crate) fn measure(
    simulator: &Simulator,
    seed: u64,
    run: u64,
    detail: Detail,
) -> Result<Figures, Runaway> {
    let simulator = simulator.of_run(seed, run);
    let config = simulator.config();
    let stops_above = detail.allowance(config);
    let meter = Meter { with_causes: detail.has_causes(), stops_above, ..Meter::new(config) };
    let (meter, diagnosis) = simulator.run(seed, run, meter)?;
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
    fn is_worse_than(self, other: Self) -> bool {
        (self.depth, self.to - self.from) > (other.depth, other.to - other.from)
    }
}

impl Spells {
    fn extend(&mut self, from: Millis, to: Millis, depth: u32) {
        if self.present.to != from || self.count == 0 {
            self.count += 1;
            if self.present.is_worse_than(self.worst_before) {
                self.worst_before = self.present;
            }
            self.present = Spell { depth, from, to };
        }
        (self.present.depth, self.present.to) = (self.present.depth.max(depth), to);
    }

    fn worst(&self) -> Option<(Millis, Millis)> {
        let worst = if self.present.is_worse_than(self.worst_before) {
            self.present
        } else {
            self.worst_before
        };
        (self.count > 0).then_some((worst.from, worst.to))
    }
}

/// Unbroken stretches of time with bad requests: how many those are, from when and until when.
#[derive(Default)]
struct BadSpells {
    present: (f64, Millis, Millis),
    worst: (f64, Millis, Millis),
}

impl BadSpells {
    fn extend(&mut self, from: Millis, to: Millis, requests: f64) {
        self.present = match self.present {
            (earlier, began, ended) if ended == from => (earlier + requests, began, to),
            _ => (requests, from, to),
        };
        if self.present.0 > self.worst.0 {
            self.worst = self.present;
        }
    }

    fn worst(&self) -> Option<(Millis, Millis)> {
        let (requests, from, to) = self.worst;
        (requests > 0.0).then_some((from, to))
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
    with_causes: bool,
    stops_above: Option<Allowance>,
    recoveries: Recoveries,
    rollouts: Rollouts,
    bad_releases: BadReleases,
    overloads: Overloads,
    /// With a broker.
    waits: Option<Box<Waits>>,
    outages: Spells,
    dips: Spells,
    shortfall: Shortfall,
    downtime_ms: Millis,
    powered_ms: u64,
    missing_ms: u64,
    /// Requests per second, times milliseconds.
    offered: f64,
    lost: f64,
    late: f64,
    /// Under an SLO on requests alone.
    bad_spells: Option<BadSpells>,
}

impl Meter {
    pub fn new(config: &Config) -> Self {
        let size = config.group.size;
        let none_yet = config.application.as_ref().filter(|it| it.distorts_cpu()).map(|_| 0);
        Self {
            figures: Figures {
                min_serving: u32::MAX,
                peak_vms: size,
                false_growths: none_yet,
                false_shrinks: none_yet,
                ..Figures::default()
            },
            size,
            causes: Causes::new(config),
            with_causes: true,
            stops_above: None,
            recoveries: Recoveries::new(&config.group),
            rollouts: Rollouts::default(),
            bad_releases: BadReleases::default(),
            overloads: Overloads::default(),
            waits: Waits::new(config),
            outages: Spells::default(),
            dips: Spells::default(),
            shortfall: Shortfall::default(),
            downtime_ms: 0,
            powered_ms: 0,
            missing_ms: 0,
            offered: 0.0,
            lost: 0.0,
            late: 0.0,
            bad_spells: config.slo.requests_alone.then(BadSpells::default),
        }
    }

    pub fn finish(mut self, config: &Config, diagnosis: Diagnosis) -> Figures {
        self.overloads.finish();
        let has_queues = config.load.as_ref().is_some_and(|load| load.queueing.is_some());
        let duration = config.duration as f64;
        let availability = (config.duration - self.downtime_ms) as f64 / duration;
        let lost_traffic_share = if self.offered > 0.0 { self.lost / self.offered } else { 0.0 };
        let bad_share = if self.offered > 0.0 {
            ((self.lost + self.late) / self.offered).min(1.0)
        } else {
            0.0
        };
        let (slo, good_share) = (config.slo, 1.0 - bad_share);
        let vm_hours = self.powered_ms as f64 / HOUR as f64;
        // The epsilon keeps a run that is exactly on target from missing it by a rounding error.
        let missed_slo = !slo.requests_alone && availability + 1e-13 < slo.target
            || slo.requests.is_some_and(|least| good_share + 1e-13 < least)
            || slo.max_lost_traffic.is_some_and(|most| lost_traffic_share > most);
        let recovery = self.recoveries.finish();
        let Rollouts { releases, rollbacks, .. } = self.rollouts;
        let bad = config.has_bad_releases().then_some(&self.bad_releases);
        let bad_harm = bad.map(|bad| bad.harm_by(self.harm()));
        let mut figures = Figures {
            causes: self.causes.take(),
            availability,
            downtime_s: seconds(self.downtime_ms),
            missed_slo,
            outages: self.outages.count,
            worst_spell: self
                .bad_spells
                .as_ref()
                .map_or(self.outages.worst(), BadSpells::worst)
                .or(self.dips.worst()),
            serving_share: 1.0 - self.shortfall.weighted_ms() / duration,
            unhealed_at_end: diagnosis.unhealed,
            events: diagnosis.events,
            is_cut_short: diagnosis.is_cut_short,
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
            good_request_share: Some(good_share),
            bad_request_s: slo.requests_alone.then(|| bad_share * seconds(config.duration)),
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
        };
        self.waits.inspect(|waits| waits.finish(&mut figures));
        figures
    }

    fn harm(&self) -> Harm {
        Harm {
            downtime_ms: self.downtime_ms,
            bad_requests: (self.lost + self.late) / SECOND as f64,
        }
    }
}

impl Observer for Meter {
    fn wants_a_look(&self) -> bool {
        self.causes.wants_a_look()
    }

    #[inline(always)]
    fn on_event(&mut self, now: Millis, event: SimEvent) {
        if self.with_causes {
            self.causes.on_event(now, event);
        }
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
            SimEvent::Vm { change: Change::Health(_) | Change::Balancer(_), .. } => {
                figures.verdicts += 1;
            }
            SimEvent::Group { cause: Cause::Misled { grows }, .. } => {
                let count =
                    if grows { &mut figures.false_growths } else { &mut figures.false_shrinks };
                *count.get_or_insert(0) += 1;
            }
            SimEvent::FaultFoundNoVm => figures.missed_faults += 1,
            _ => {}
        }
    }

    #[inline(always)]
    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        if let Some(waits) = &mut self.waits {
            waits.on_span(self.with_causes.then_some(&mut self.causes), (from, to), group, sim);
        } else if self.with_causes {
            self.causes.on_harm(from, to, group, sim);
        }
        let offered = group.demand * (to - from) as i64 as f64;
        self.late += offered * group.late_share;
        if let Some(spells) = self.bad_spells.as_mut().filter(|_| offered * group.bad_share() > 0.0)
        {
            spells.extend(from, to, offered * group.bad_share());
        }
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
        if let Some(most) = &self.stops_above
            && most.is_spent(self.downtime_ms, self.lost, self.late)
        {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
