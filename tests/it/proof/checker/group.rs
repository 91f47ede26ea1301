//! The group as the rows so far show it.

use std::collections::BTreeMap;

use super::rules::Rules;
use crate::proof::harness::status::*;
use crate::proof::harness::{Millis, Row};

#[derive(Default)]
pub struct Vm<'a> {
    pub number: usize,
    pub zone: usize,
    pub status: &'a str,
    pub since: Millis,
    /// The latest verdicts since it was powered on, if there have been any.
    pub healthy: Option<bool>,
    pub healthy_for_balancer: Option<bool>,
    /// When the balancer last changed its verdict.
    pub judged_at: Option<Millis>,
    pub serving: bool,
    has_served: bool,
    pub has_run: bool,
    /// When it was last powered on, until the group knows that it is off.
    pub born_at: Option<Millis>,
    /// When it lost power, until the group finds out.
    pub lost_at: Option<Millis>,
    /// It lost power, or was stopped for something other than an update, and is not yet back.
    pub recovering: bool,
    /// Milliseconds at full speed that it has spent in its status, up to the latest row.
    work: f64,
    /// Those that have struck since it was last powered on.
    pub faults: Vec<(Millis, &'a str)>,
    pub has_booted_in_run: bool,
    pub has_bad_template: bool,
    pub cold_since: Option<Millis>,
    pub has_warmed_up: bool,
    /// Until when it fails half of its requests or more.
    pub fails_until: Millis,
}

impl<'a> Vm<'a> {
    pub fn is_running(&self) -> bool {
        [RUNNING, OUTDATED].contains(&self.status)
    }

    pub fn is_powered(&self) -> bool {
        self.born_at.is_some() && self.lost_at.is_none()
    }

    pub fn has_failed(&self) -> bool {
        self.is_running() && self.healthy == Some(false)
    }

    pub fn is_outdated(&self) -> bool {
        self.status == OUTDATED && !self.has_failed()
    }

    /// It cannot be deleted without a stop.
    pub fn is_up(&self) -> bool {
        self.is_running() || [STARTING, STARTUP, CHECKING, OPENING, WARMUP].contains(&self.status)
    }

    pub fn is_powering_on(&self) -> bool {
        [CREATING, STARTING].contains(&self.status) && self.lost_at.is_none()
    }

    fn enter(&mut self, status: &'a str, now: Millis) {
        let is_boot = [STARTUP, CHECKING, OPENING, WARMUP, RUNNING, OUTDATED].contains(&status);
        if is_boot && ["", CREATING, STARTING].contains(&self.status) {
            let verdict = self.status.is_empty().then_some(true);
            (self.healthy, self.healthy_for_balancer) = (verdict, verdict);
            (self.born_at, self.has_booted_in_run) = (Some(now), !self.status.is_empty());
            self.faults.clear();
            (self.cold_since, self.has_warmed_up, self.fails_until) = (None, false, 0);
        }
        match status {
            RUNNING | OUTDATED => (self.has_run, self.recovering) = (true, false),
            CLOSING | STOPPING if self.is_running() => self.recovering = !self.is_outdated(),
            STOPPED => {
                self.recovering |= self.has_run && self.is_up();
                (self.born_at, self.lost_at) = (None, None);
                self.judged_at = None;
            }
            _ => {}
        }
        (self.status, self.since, self.work) = (status, now, 0.0);
    }
}

/// An outage, a shortage, a pause or a spike.
struct Trouble<'a> {
    kind: &'a str,
    zone: Option<usize>,
    until: Millis,
}

pub struct Group<'a> {
    rules: &'a Rules,
    /// With a group for each zone: this one's. The VMs of the others only share its quota.
    pub zone: Option<usize>,
    /// By number, but for those that have been deleted.
    vms: BTreeMap<usize, Vm<'a>>,
    /// How many VMs there have been.
    pub made: usize,
    pub now: Millis,
    pub target: usize,
    /// The target of all the groups together.
    pub total: usize,
    /// The target, but for VMs that the autoscaler has added and that have not served yet.
    pub slo_size: usize,
    pub grown_at: Option<Millis>,
    pub resumed_at: Millis,
    /// A shrink, the autoscaler or growth in an outage may have left the zones' shares uneven.
    pub uneven: bool,
    pub template_is_bad: bool,
    pub rolled_back_at: Option<Millis>,
    pub lacks_a_need_until: Millis,
    /// No fault has struck so far.
    pub is_faultless: bool,
    troubles: Vec<Trouble<'a>>,
}

impl<'a> Group<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            zone: None,
            vms: BTreeMap::new(),
            made: 0,
            now: 0,
            target: rules.size,
            total: rules.size,
            slo_size: rules.size,
            grown_at: None,
            resumed_at: 0,
            uneven: rules.scale.is_some(),
            template_is_bad: false,
            rolled_back_at: None,
            lacks_a_need_until: 0,
            is_faultless: true,
            troubles: Vec::new(),
        }
    }

    /// One, or one for each zone.
    pub fn all(rules: &'a Rules) -> Vec<Self> {
        assert!(!rules.per_zone || rules.scale.is_none(), "a trace shows no zone's own target");
        let of_zone = |zone| {
            let target = rules.dealt(rules.size, zone);
            Self { zone: Some(zone), target, ..Self::new(rules) }
        };
        match rules.per_zone {
            true => (0..rules.zone_count()).map(of_zone).collect(),
            false => vec![Self::new(rules)],
        }
    }

    pub fn apply(&mut self, row: &'a Row) {
        if row.time > self.now {
            let done: Vec<_> = self.vms.values().map(|vm| self.work_by(vm, row.time)).collect();
            self.vms.values_mut().zip(done).for_each(|(vm, work)| vm.work = work);
        }
        self.now = row.time;
        self.is_faultless &= row.event != "fault"
            && row.event != "template"
            && row.value != STARTING
            && row.value != CREATING;
        if self
            .rules
            .needs
            .iter()
            .any(|it| row.cause.starts_with(&format!("Fault {{ event: {it},")))
        {
            self.lacks_a_need_until = self.lacks_a_need_until.max(row.time + row.lasts_ms.unwrap());
        }
        match (row.vm, row.event.as_str()) {
            (Some(number), _) => self.change_vm(number, row),
            (None, "target") => self.resize(row.value.parse().unwrap()),
            (None, "fault") => self.change_troubles(row),
            (None, "template") => {
                self.template_is_bad = row.value == "bad";
                self.rolled_back_at = (row.value == "rolled_back").then_some(row.time);
            }
            _ => {}
        }
    }

    /// How far a VM will have got in its status, in milliseconds at full speed.
    pub fn work_by(&self, vm: &Vm, time: Millis) -> f64 {
        let starting = self.vms.values().filter(|it| it.is_powering_on());
        let sharing = if vm.is_powering_on() { starting.count() } else { 1 };
        let speed = (self.rules.parallel_starts as f64 / sharing as f64).min(1.0);
        vm.work + (time as f64 - self.now as f64) * speed
    }

    fn change_vm(&mut self, number: usize, row: &'a Row) {
        if number == self.made {
            let zone = self.rules.zone(&row.zone).unwrap();
            self.vms.insert(number, Vm { number, zone, ..Vm::default() });
            self.made += 1;
        }
        let Some(vm) = self.vms.get_mut(&number) else { return };
        vm.faults.extend((row.event == "fault").then_some((row.time, row.value.as_str())));
        if [CREATING, UPDATING].contains(&row.value.as_str()) {
            vm.has_bad_template = self.template_is_bad;
        }
        match (row.event.as_str(), row.value.as_str()) {
            ("warmup", "cold") => vm.cold_since = Some(row.time),
            ("warmup", _) => (vm.cold_since, vm.has_warmed_up) = (None, true),
            ("fault", "http_errors") if error_rate(row) >= 0.5 => {
                let until = row.lasts_ms.map_or(Millis::MAX, |lasts| row.time + lasts);
                vm.fails_until = vm.fails_until.max(until);
            }
            ("status", DELETED) => drop(self.vms.remove(&number)),
            ("status", status) => vm.enter(status, row.time),
            ("health", verdict) => vm.healthy = Some(verdict == "healthy"),
            ("balancer", verdict) => {
                vm.healthy_for_balancer = Some(verdict == "HEALTHY");
                vm.judged_at = Some(row.time);
            }
            ("serving", "yes") => {
                vm.serving = true;
                let is_first = !std::mem::replace(&mut vm.has_served, true);
                self.raise_slo_size(is_first.into());
            }
            ("serving", _) => vm.serving = false,
            ("fault", "crash" | "error" | "stop" | "preempt" | "zone_outage") => {
                vm.lost_at.get_or_insert(row.time);
            }
            _ => {}
        }
    }

    fn resize(&mut self, total: usize) {
        let target = self.zone.map_or(total, |zone| self.rules.dealt(total, zone));
        self.uneven |= target < self.target || self.suffers("zone_outage", None);
        if target > self.target {
            self.grown_at = Some(self.now);
        }
        (self.target, self.total) = (target, total);
        self.raise_slo_size(if self.rules.scale.is_some() { 0 } else { target });
    }

    fn raise_slo_size(&mut self, by: usize) {
        self.slo_size = (self.slo_size + by).max(self.count(|vm| vm.serving)).min(self.target);
    }

    /// A `cleared` row does not name its trouble, so each is known by the length it announced.
    fn change_troubles(&mut self, row: &'a Row) {
        if row.value == "cleared" {
            if self.is_paused() {
                self.resumed_at = row.time;
            }
            self.troubles.retain(|trouble| trouble.until > row.time);
        } else {
            let lasts = row.lasts_ms.unwrap();
            let zone = self.rules.zone(&row.zone);
            self.troubles.push(Trouble { kind: &row.value, zone, until: row.time + lasts });
        }
    }

    /// With no zone: anywhere.
    fn suffers(&self, kind: &str, zone: Option<usize>) -> bool {
        let covers = |other: Option<usize>| zone.is_none() || other.is_none() || other == zone;
        self.troubles.iter().any(|trouble| trouble.kind == kind && covers(trouble.zone))
    }

    pub fn is_paused(&self) -> bool {
        self.suffers("pause", None)
    }

    pub fn is_lost(&self, zone: usize) -> bool {
        self.suffers("zone_outage", Some(zone))
    }

    pub fn is_open(&self, zone: usize) -> bool {
        !self.is_lost(zone) && !self.suffers("no_capacity", Some(zone))
    }

    /// The least and the most that a zone's share of the target can be.
    pub fn share(&self, zone: usize) -> (usize, usize) {
        let dealt = self.rules.dealt(self.total, zone);
        match self.zone {
            Some(own) if own != zone => (0, 0),
            None if self.uneven && self.rules.zone_count() > 1 => (0, self.target),
            _ => (dealt, dealt),
        }
    }

    pub fn existing(&self) -> impl Iterator<Item = &Vm<'a>> {
        self.vms.values().filter(|vm| self.zone.is_none_or(|own| own == vm.zone))
    }

    /// What the other groups leave of it.
    pub fn quota(&self) -> usize {
        self.rules.quota.saturating_sub(self.vms.len() - self.existing().count())
    }

    pub fn vm(&self, number: usize) -> Option<&Vm<'a>> {
        self.vms.get(&number)
    }

    pub fn count(&self, counts: impl Fn(&Vm) -> bool) -> usize {
        self.existing().filter(|vm| counts(vm)).count()
    }

    pub fn has_start_permit(&self) -> bool {
        self.count(|vm| [CREATING, STARTING].contains(&vm.status)) < self.rules.max_creating
    }

    pub fn has_stop_permit(&self) -> bool {
        self.count(|vm| [CLOSING, STOPPING].contains(&vm.status)) < self.rules.max_deleting
    }
}

fn error_rate(row: &Row) -> f64 {
    let (_, rest) = row.cause.split_once("error_rate: ").unwrap();
    rest.split(' ').next().unwrap().parse().unwrap()
}
