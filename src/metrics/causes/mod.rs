//! Charges each moment of downtime, and each lost request, to a source and a stage.
//!
//! Events only say which VMs to look at and what took them out. The looking is left to the spans
//! in which harm is done.

mod accounts;
mod blame;
mod claims;
mod debts;
mod ledger;
mod onsets;
mod roster;
mod spells;

use accounts::Accounts;
use blame::Blames;
use claims::Weight;
pub(super) use debts::Debts;
pub(crate) use ledger::{Ledger, Source};
pub(crate) use onsets::{Onset, onsets};
use roster::Roster;
pub(crate) use spells::{Outage, outages};

use crate::model::time::seconds;
use crate::model::{Config, EventType, HealingAction, Millis, Status};
use crate::policy::Backlog;
use crate::sim::{Cause, Change, Condition, GroupSnapshot, Inspect, SimEvent, Stage};

/// Less than this share of a span's loss is a rounding error.
const ROUNDING: f64 = 1e-9;

pub(super) struct Causes {
    has_load: bool,
    has_lag: bool,
    /// Of one VM, if an autoscaler sets the target.
    scaled_capacity: Option<f64>,
    /// The most that a request gets.
    attempts: f64,
    heals: bool,
    /// Only an SLO on requests asks where the late answers come from.
    counts_late: bool,
    blames: Blames,
    roster: Roster,
    /// By zone: what its claims were made from beside its VMs, if that made a difference.
    backlogs: Vec<Option<Backlog>>,
    backlog_version: u64,
    accounts: Accounts,
}

impl Causes {
    pub fn new(config: &Config) -> Self {
        let queueing = config.load.as_ref().and_then(|load| load.queueing);
        Self {
            attempts: queueing.map_or(1.0, |rules| f64::from(rules.retries) + 1.0),
            has_load: config.load.is_some(),
            has_lag: config.group.balancer.is_some_and(|balancer| balancer.lag > 0),
            scaled_capacity: config
                .group
                .auto_scale
                .and(config.load.as_ref())
                .map(|it| it.vm_capacity),
            heals: config.group.settings.auto_healing_action != HealingAction::None,
            counts_late: config.slo.requests.is_some(),
            blames: Blames::new(config),
            roster: Roster::new(&config.group),
            backlogs: vec![None; config.group.zones.len()],
            backlog_version: 0,
            accounts: Accounts::new(config.group.zones.len()),
        }
    }

    /// What has been charged since the last call.
    pub fn take(&mut self) -> Ledger {
        self.accounts.take()
    }

    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        self.blames.on_event(now, event);
        match event {
            SimEvent::Vm { vm, change, .. } => match change {
                Change::Status(Status::CreatingInstance) => self.roster.add_vm(vm.id.index()),
                Change::Health(_) if self.has_load && self.blames.is_overloaded(vm.id.index()) => {}
                _ => self.roster.note(vm.id.index()),
            },
            SimEvent::Retired { vm, .. } => self.roster.note(vm.id.index()),
            SimEvent::Altered { vm } => self.roster.note(vm),
            SimEvent::Group { change: Change::Fault(EventType::Pause), .. }
            | SimEvent::Group { cause: Cause::ConditionEnded(Condition::Pause), .. }
            | SimEvent::Group {
                change: Change::BadTemplate | Change::FixedTemplate | Change::Rollback,
                ..
            } => {
                (0..self.roster.vms()).for_each(|vm| self.roster.note(vm));
            }
            _ => {}
        }
    }

    /// A vacancy that has ended must be forgotten at once, or it would take the blame for a later one.
    pub fn wants_a_look(&self) -> bool {
        self.blames.may_have_stale_vacancies
    }

    #[inline(never)]
    fn trim_vacancies(&mut self, sim: &dyn Inspect) {
        for zone in 0..self.backlogs.len() {
            self.blames.trim_vacancies(zone, sim.vacancies(zone));
        }
        self.blames.may_have_stale_vacancies = false;
    }

    #[inline(always)]
    pub fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        if self.wants_a_look() {
            self.trim_vacancies(sim);
        }
        if group.serving >= group.required
            && let Some((vm, stage)) = sim.sole_failing_vm()
        {
            let lost = group.demand * seconds(to - from) * group.lost_share;
            self.accounts.charge(self.blames.of(vm).source, stage, [0.0, lost, 0.0]);
        } else if self.counts_late && group.late_share > 0.0
            || group.lost_share > 0.0
            || group.serving < group.required
        {
            self.share_out(from, to, group, sim);
        }
    }

    /// A VM answers for the requests that it fails. The others are lost to overload, or sent to a
    /// VM that has stopped or to a zone that has none in rotation.
    #[inline(never)]
    fn share_out(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        self.renew_claims(sim);
        let (length, offered) = (seconds(to - from), group.demand * seconds(to - from));
        let mut downtime = if group.serving < group.required { length } else { 0.0 };
        if let Some(capacity) = self.scaled_capacity {
            let is_small = group.demand > capacity * f64::from(group.target);
            let stage = scaling(is_small || group.required > group.target, sim);
            self.accounts.set_strain(stage.filter(|_| is_small).unwrap_or(Stage::Overloaded));
            if let Some(stage) = stage.filter(|_| group.required > group.target) {
                let harm = [std::mem::take(&mut downtime), 0.0, 0.0];
                self.accounts.charge(self.blames.of_target().source, stage, harm);
            }
        }

        let traffic = |zone| sim.traffic_share(zone);
        let mut late = if self.counts_late { group.late_share } else { 0.0 };
        if late > 0.0 {
            let delayed = own_part(self.accounts.total(Weight::Delayed, traffic), late);
            self.accounts.divide_by([0.0, 0.0, delayed * offered], Weight::Delayed, traffic);
            late -= delayed;
        }

        let (failed, stranded) =
            (self.accounts.total(Weight::Failed, traffic), sim.empty_zones_share());
        let (mut claimed, mut own) = (failed + stranded, 0.0);
        if self.has_lag {
            sim.for_each_abandoned(&mut |_, share| claimed += share);
        }
        if claimed > 0.0 {
            // A request is lost when all its attempts fail.
            let failing = group.lost_share.powf(1.0 / self.attempts);
            let both = own_part(claimed, failing);
            own = group.lost_share * if both == failing { 1.0 } else { both / failing };
            // With no queue to wait in, a request is late only because an attempt has failed.
            let is_retried = late > 0.0 && self.attempts > 1.0 && !sim.is_overloaded();
            let retried = if is_retried { std::mem::take(&mut late) } else { 0.0 };
            let harm = |part: f64| [0.0, own, retried].map(|it| it * offered * (part / claimed));
            self.accounts.divide_by(harm(failed), Weight::Failed, traffic);
            if stranded > 0.0 {
                self.accounts.charge(Source::EmptyZone, Stage::NeverHealed, harm(stranded));
            }
            if self.has_lag {
                sim.for_each_abandoned(&mut |vm, share| {
                    self.accounts.charge(
                        self.blames.of(vm).source,
                        Stage::BalancerLag,
                        harm(share),
                    );
                });
            }
        }
        if late > 0.0 {
            self.charge_overload(from, to, [0.0, 0.0, late * offered]);
        }

        let mut rest = (group.lost_share - own) * offered;
        let if_empty = |zone| f64::from(traffic(zone) == 0.0);
        if rest > 0.0 && sim.is_overloaded() {
            self.charge_overload(from, to, [0.0, rest, 0.0]);
            rest = 0.0;
        } else if self.accounts.divide_by([0.0, rest, 0.0], Weight::Missing, if_empty) {
            rest = 0.0;
        }
        if !self.accounts.divide([downtime, rest, 0.0], Weight::Missing) {
            // No VM is missing, so the target itself is too low.
            let stage = scaling(self.scaled_capacity.is_some(), sim).unwrap_or(Stage::NeverHealed);
            self.accounts.charge(self.blames.of_target().source, stage, [downtime, rest, 0.0]);
        }
    }

    /// Most spans differ from the last in one VM, and so in one zone.
    fn renew_claims(&mut self, sim: &dyn Inspect) {
        self.roster.count(&self.blames, sim);
        let (has_new_vacancies, version) = (self.blames.take_vacancy_news(), sim.backlog_version());
        let is_current = std::mem::replace(&mut self.backlog_version, version) == version;
        if !self.roster.take_news() && !has_new_vacancies && is_current {
            return;
        }
        for (zone, last) in self.backlogs.iter_mut().enumerate() {
            let (troubled, has_changed) = self.roster.of(zone);
            let matters = claims::wait_for_the_group(troubled) || sim.vacancies(zone) > 0;
            let known = last.filter(|_| is_current);
            debug_assert!(known.is_none_or(|it| it == sim.backlog(zone)));
            let backlog = matters.then(|| known.unwrap_or_else(|| sim.backlog(zone)));
            if has_changed || has_new_vacancies || backlog != *last {
                *last = backlog;
                let (backlog, blames) = (backlog.unwrap_or_default(), &mut self.blames);
                self.accounts.change_claims(zone, |old| {
                    claims::renew(old, zone, troubled, backlog, blames, self.heals);
                });
            }
        }
    }

    #[inline(always)]
    fn charge_overload(&mut self, from: Millis, to: Millis, harm: [f64; 3]) {
        let source = self.blames.of_overload(from, to).source;
        self.accounts.set_root(source);
        if !self.accounts.divide(harm, Weight::Root) {
            self.accounts.charge(source, self.accounts.strain(), harm);
        }
    }
}

/// What an autoscaled group waits for, if its target is too low.
fn scaling(is_too_low: bool, sim: &dyn Inspect) -> Option<Stage> {
    is_too_low.then(|| if sim.backlog(0).is_paused { Stage::Paused } else { Stage::Autoscaler })
}

/// How much of a share of the traffic the VMs answer for, if they claim `own` of it.
fn own_part(own: f64, share: f64) -> f64 {
    if own >= share * (1.0 - ROUNDING) { share } else { own }
}
