//! Charges each moment of downtime, and each lost request, to a source and a stage.
//!
//! Events only say which VMs to look at and what took them out. The looking is left to the spans
//! in which harm is done.

mod blame;
mod ledger;
mod onsets;
mod roster;
mod spells;

use blame::Blames;
pub(crate) use ledger::{Ledger, Source};
pub(crate) use onsets::{Onset, onsets};
use roster::{Plight, Roster};
pub(crate) use spells::{Outage, outages};

use crate::model::time::{SECOND, seconds};
use crate::model::{Config, HealingAction, Millis, Status};
use crate::policy::{Backlog, Hold};
use crate::sim::{
    Activity, Cause, Change, Condition, GroupSnapshot, Inspect, Role, SimEvent, Stage, Trouble,
};

/// Less than this share of a span's loss is a rounding error.
const ROUNDING: f64 = 1e-9;

/// Some VMs that are alike, or a part of one.
#[derive(Clone, Copy)]
struct Claim {
    zone: usize,
    source: Source,
    stage: Stage,
    /// How many of them the target lacks.
    missing: f64,
    /// The share of the group's traffic that they fail by themselves.
    failed: f64,
    /// How many of them are stopping, whether or not the target lacks them.
    stopping: f64,
    /// The share of the group's traffic that their faults make late.
    delayed: f64,
    /// The capacity that they lack while they serve cold, in VMs.
    cold: f64,
}

impl Claim {
    fn of_missing(zone: usize, source: Source, stage: Stage, missing: f64) -> Self {
        Self { zone, source, stage, missing, failed: 0.0, stopping: 0.0, delayed: 0.0, cold: 0.0 }
    }
}

pub(super) struct Causes {
    zones: usize,
    has_load: bool,
    has_lag: bool,
    /// The most that a request gets.
    attempts: f64,
    heals: bool,
    /// Only an SLO on requests asks where the late answers come from.
    counts_late: bool,
    blames: Blames,
    roster: Roster,
    /// Of the last span.
    claims: Vec<Claim>,
    ledger: Ledger,
    /// Lost requests that are not in the ledger yet. Most spans add to the same entry as the last.
    pending: (Source, Stage, f64),
}

impl Causes {
    pub fn new(config: &Config) -> Self {
        let queueing = config.load.as_ref().and_then(|load| load.queueing);
        Self {
            attempts: queueing.map_or(1.0, |rules| f64::from(rules.retries) + 1.0),
            zones: config.group.zones.len(),
            has_load: config.load.is_some(),
            has_lag: config.group.balancer.is_some_and(|balancer| balancer.lag > 0),
            heals: config.group.settings.auto_healing_action != HealingAction::None,
            counts_late: config.slo.requests.is_some(),
            blames: Blames::new(config),
            roster: Roster::new(config.group.size as usize),
            claims: Vec::new(),
            ledger: Ledger::default(),
            pending: (Source::Demand, Stage::Overloaded, 0.0),
        }
    }

    /// What has been charged since the last call.
    pub fn take(&mut self) -> Ledger {
        self.post_pending();
        std::mem::take(&mut self.ledger)
    }

    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        self.blames.on_event(now, event);
        match event {
            SimEvent::Vm { vm, change, .. } => match change {
                Change::Status(Status::CreatingInstance) => self.roster.add_vm(vm.id.index()),
                Change::Serving(false) | Change::Fault(_) | Change::Warm(false) => {
                    self.roster.watch(vm.id.index())
                }
                _ => self.roster.note(vm.id.index()),
            },
            SimEvent::Retired { vm, .. } => self.roster.note(vm.id.index()),
            SimEvent::Group { cause: Cause::ConditionBegan { condition, .. }, .. }
            | SimEvent::Group { cause: Cause::ConditionEnded(condition), .. }
                if condition == Condition::Pause =>
            {
                (0..self.roster.vms()).for_each(|vm| self.roster.note(vm));
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        if group.serving >= group.required
            && !self.has_load
            && let Some(vm) = self.roster.lone(sim)
            && let Some(Trouble { activity: Activity::In(stage), fails: 1.0, event: None, .. }) =
                sim.trouble(vm)
        {
            let source = self.blames.of(vm).source;
            if (source, stage) != (self.pending.0, self.pending.1) {
                self.post_pending();
                self.pending = (source, stage, 0.0);
            }
            self.pending.2 += group.demand * (to - from) as i64 as f64 * group.lost_share;
        } else if self.counts_late || group.lost_share > 0.0 || group.serving < group.required {
            self.share_out(from, to, group, sim);
        }
    }

    #[inline(never)]
    fn post_pending(&mut self) {
        let (source, stage, lost) = self.pending;
        if lost > 0.0 {
            self.ledger.add((source, stage, [0.0, lost / SECOND as f64, 0.0]));
            self.pending.2 = 0.0;
        }
    }

    /// A VM answers for the requests that it fails. The others are lost to overload, or sent to a
    /// VM that is stopping or to a zone that has none in rotation.
    #[inline(never)]
    fn share_out(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        self.roster.count(&self.blames, sim);
        self.claims.clear();
        (0..self.zones).for_each(|zone| self.claim_for(zone, sim));
        let (length, offered) = (seconds(to - from), group.demand * seconds(to - from));
        let downtime = if group.serving < group.required { length } else { 0.0 };

        // A request is lost when all its attempts fail.
        let failing = group.lost_share.powf(1.0 / self.attempts);
        let failed = self.own_part(failing, |claim| claim.failed);
        let own = group.lost_share * if failed == failing { 1.0 } else { failed / failing };
        self.divide([0.0, own * offered, 0.0], |claim| claim.failed);
        if self.counts_late {
            let delayed = self.own_part(group.late_share, |claim| claim.delayed);
            self.divide([0.0, 0.0, delayed * offered], |claim| claim.delayed);
            if delayed < group.late_share {
                self.charge_overload(from, to, [0.0, 0.0, (group.late_share - delayed) * offered]);
            }
        }

        let mut rest = (group.lost_share - own) * offered;
        let in_empty_zone = |it: &Claim| it.missing * f64::from(sim.traffic_share(it.zone) == 0.0);
        if rest > 0.0 && sim.is_overloaded() {
            self.charge_overload(from, to, [0.0, rest, 0.0]);
            rest = 0.0;
        } else if self.has_lag && self.divide([0.0, rest, 0.0], |claim| claim.stopping)
            || self.divide([0.0, rest, 0.0], in_empty_zone)
        {
            rest = 0.0;
        }
        if !self.divide([downtime, rest, 0.0], |claim| claim.missing) {
            // No VM is missing, so the target itself is too low.
            let stage = if self.has_load { Stage::Overloaded } else { Stage::NeverHealed };
            self.ledger.add((self.blames.of_target().source, stage, [downtime, rest, 0.0]));
        }
    }

    /// How much of a share of the traffic the VMs answer for themselves.
    fn own_part(&self, share: f64, of: impl Fn(&Claim) -> f64) -> f64 {
        let own: f64 = self.claims.iter().map(of).sum();
        if own >= share * (1.0 - ROUNDING) { share } else { own }
    }

    fn charge_overload(&mut self, from: Millis, to: Millis, harm: [f64; 3]) {
        let source = self.blames.of_overload(from, to).source;
        let is_root = |it: &Claim| it.source == source && it.stage != Stage::Overloaded;
        if !self.divide(harm, |it| if is_root(it) { it.missing + it.cold } else { 0.0 }) {
            self.ledger.add((source, Stage::Overloaded, harm));
        }
    }

    /// Returns false if there is harm, and no claim has any weight.
    fn divide(&mut self, harm: [f64; 3], weight: impl Fn(&Claim) -> f64) -> bool {
        if harm == [0.0; 3] {
            return true;
        }
        let total: f64 = self.claims.iter().map(&weight).sum();
        for claim in self.claims.iter().filter(|claim| weight(claim) > 0.0) {
            let share = weight(claim) / total;
            self.ledger.add((claim.source, claim.stage, harm.map(|it| it * share)));
        }
        total > 0.0
    }

    /// A VM that is gone, or that only waits, is at the stage of the new VMs that are to replace it.
    fn claim_for(&mut self, zone: usize, sim: &dyn Inspect) {
        let (backlog, claims) = (sim.backlog(zone), &mut self.claims);
        let here = || self.roster.counts().iter().filter(|it| it.0.trouble.zone == zone);
        let in_role = |role| here().filter(move |it| it.0.trouble.role == role);
        let newcomers: u32 = in_role(Role::New).map(|(_, count)| count).sum();
        let stage_of = |plight: &Plight| stage(plight.trouble.activity, &backlog, self.heals);
        let replace = |claims: &mut Vec<Claim>, source, vms: f64| {
            let coming = in_role(Role::New).filter(|it| !it.0.trouble.activity.is_serving());
            claims.extend(coming.map(|(plight, count)| {
                let missing = vms * f64::from(*count) / f64::from(newcomers);
                Claim::of_missing(zone, source, stage_of(plight), missing)
            }));
        };

        for (plight @ Plight { source, trouble }, count) in here() {
            let (source, stage, vms) = (*source, stage_of(plight), f64::from(*count));
            let is_missing = trouble.role == Role::Member && !trouble.activity.is_serving();
            let share =
                if trouble.fails + trouble.delays > 0.0 { sim.traffic_share(zone) } else { 0.0 };
            let (missing, failed) = (vms * f64::from(is_missing), vms * trouble.fails * share);
            let has_failed = is_missing && trouble.activity == Activity::Failed;
            let replaced = if has_failed { backlog.failed_with_replacement } else { 0.0 };
            let first = claims.len();
            if replaced > 0.0 {
                replace(claims, source, missing * replaced);
            }
            let (missing, stopping) =
                (missing * (1.0 - replaced), vms * f64::from(stage == Stage::Stopping));
            let (delayed, cold) = (vms * trouble.delays * share, vms * trouble.cold);
            claims.push(Claim { zone, source, stage, missing, failed, stopping, delayed, cold });
            let all: f64 = claims[first..].iter().map(|claim| claim.missing).sum();
            if replaced > 0.0 && all > 0.0 {
                claims[first..].iter_mut().for_each(|it| it.failed = failed * it.missing / all);
            }
        }

        let stage = match backlog.creating {
            // The limit counts a VM until it is deleted.
            Some(Hold::MaxExpansion | Hold::Quota) if in_role(Role::Leaving).next().is_some() => {
                Stage::Stopping
            }
            hold => waiting(hold, &backlog),
        };
        let mut coming = newcomers;
        for (blame, count) in self.blames.of_vacancies(zone, backlog.vacancies) {
            let filled = count.min(coming);
            coming -= filled;
            replace(claims, blame.source, filled.into());
            let missing = f64::from(count - filled);
            claims.push(Claim::of_missing(zone, blame.source, stage, missing));
        }
    }
}

fn stage(activity: Activity, backlog: &Backlog, heals: bool) -> Stage {
    match activity {
        Activity::In(stage) | Activity::Serving(stage) => stage,
        Activity::Failed => waiting(backlog.healing, backlog),
        Activity::Stopped if backlog.starting.is_none() && !heals => Stage::NeverHealed,
        Activity::Stopped => waiting(backlog.starting, backlog),
    }
}

/// With nothing else in its way, a VM has been replaced already, and waits for its turn to go.
fn waiting(hold: Option<Hold>, backlog: &Backlog) -> Stage {
    match hold {
        _ if backlog.is_paused => Stage::Paused,
        hold => Stage::Waiting(hold.unwrap_or(Hold::MaxDeleting)),
    }
}
