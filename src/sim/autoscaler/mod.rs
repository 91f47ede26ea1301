//! The autoscaler: measures in windows that follow one another, and sets the target after each.
//! It sleeps through windows in which nothing changes.

mod census;
mod rules;

use super::faults::Faults;
use super::fleet::Vm;
use super::observer::Cause;
use super::timers::{GroupTimer, Timer, Timers};
use super::traffic::Traffic;
use crate::model::{Application, AutoScale, Config, Millis, ScaleScope, Strategy, dealt};
use crate::policy::Groups;
use census::{Census, Cpu};
use rules::{Reading, clamp, is_uneven, spread, step_to, weight_after};

const WINDOW_END: Timer = Timer::Group(GroupTimer::Scaling);

/// For a zone or, if scaling is regional, for the group.
#[derive(Clone, Copy, Default)]
struct Gauge {
    present: Reading,
    /// What the window's weighted mean will be if the reading stays as it is.
    mean: Reading,
    no_shrink_before: Millis,
}

/// Of some zones, before and after a window.
#[derive(Default)]
struct Shares {
    zones: Vec<usize>,
    old: Vec<u32>,
    new: Vec<u32>,
}

pub(super) struct Autoscaler<'a> {
    config: &'a Config,
    rules: AutoScale,
    vm_capacity: f64,
    census: Census,
    gauges: Vec<Gauge>,
    /// Since when the balancer has been ejecting VMs from a group too small for its demand, and the
    /// target that the group has not grown past since.
    misled: Option<(Millis, u32)>,
    /// A regional shrink has taken broken VMs first and left the zones uneven.
    left_uneven: bool,
    /// If a VM's CPU use can differ from its load.
    application: Option<&'a Application>,
    /// The last window's, and why they changed.
    last: Shares,
    cause: Cause,
}

impl<'a> Autoscaler<'a> {
    /// With no load there is nothing to measure.
    pub fn new(config: &'a Config) -> Option<Self> {
        let (rules, vm_capacity) = (config.group.auto_scale?, config.load.as_ref()?.vm_capacity);
        let gauges = if rules.scope == ScaleScope::Zonal { config.group.zones.len() } else { 1 };
        let gauges = vec![Gauge::default(); gauges];
        Some(Self {
            config,
            rules,
            vm_capacity,
            census: Census::new(config),
            gauges,
            misled: None,
            left_uneven: false,
            application: config.application.as_ref().filter(|it| it.distorts_cpu()),
            last: Shares::default(),
            cause: Cause::Autoscaled,
        })
    }

    /// Whether its reading depends on more than the traffic.
    pub fn reads_applications(&self) -> bool {
        self.application.is_some()
    }

    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// For how long, after one window, ejected VMs have kept an overloaded group from growing.
    pub fn misled_for(&self, now: Millis) -> Millis {
        let misled_for = self.misled.map_or(0, |(since, _)| now - since);
        misled_for.saturating_sub(self.rules.measurement_duration)
    }

    /// Whether the policy is to even out the zones, within its limits.
    pub fn evens_out(&self) -> bool {
        self.left_uneven && self.config.group.settings.strategy == Strategy::Proactive
    }

    /// To be called when a VM's status, power or route may have changed.
    pub fn notice(&mut self, vm: &Vm, faults: &Faults, traffic: &Traffic) {
        let cpu = self.application.map_or_else(Cpu::default, |_| Cpu {
            is_slowed: faults.slowness(vm).is_some(),
            is_starting: vm.cold || !vm.booted,
        });
        self.census.update(vm, cpu, traffic);
    }

    /// Takes a new reading. `works` says whether a zone is not out.
    pub fn measure(
        &mut self,
        traffic: &Traffic,
        works: impl Fn(usize) -> bool,
        timers: &mut Timers,
    ) {
        let (now, window) = (timers.now(), self.rules.measurement_duration);
        let elapsed = now % window;
        let weight = weight_after(elapsed as i64 as f64 / window as i64 as f64);
        let (all, is_zonal) = (0..self.config.group.zones.len(), self.gauges.len() > 1);
        let working = all.clone().filter(|&zone| works(zone)).count() as u32;
        let in_all = f64::from(working.max(1));
        for index in 0..self.gauges.len() {
            let zones = if is_zonal { index..index + 1 } else { all.clone() };
            let old = self.gauges[index].present;
            let part = if is_zonal { f64::from(works(index)) } else { f64::from(working) } / in_all;
            let loaded_vms = self.census.busy_vms(zones.clone(), traffic, |_, load| load);
            let busy_vms = self.application.map_or(loaded_vms, |application| {
                self.census.busy_vms(zones, traffic, |cpu, load| cpu.used(load, application))
            });
            let workload = traffic.workload() * part;
            let new = Reading {
                busy_vms: busy_vms.unwrap_or(old.busy_vms),
                loaded_vms: loaded_vms.unwrap_or(old.loaded_vms),
                workload,
            };
            let gauge = &mut self.gauges[index];
            gauge.mean.busy_vms += (new.busy_vms - old.busy_vms) * weight;
            gauge.mean.loaded_vms += (new.loaded_vms - old.loaded_vms) * weight;
            gauge.mean.workload += (new.workload - old.workload) * weight;
            gauge.present = new;
        }
        self.misled = self.misled_since(traffic, now);
        timers.set(WINDOW_END, now - elapsed + window);
    }

    pub fn end_window(
        &mut self,
        is_scaled: impl Fn(usize) -> bool,
        group: &Groups,
        timers: &mut Timers,
    ) {
        let Shares { mut zones, mut old, mut new } = std::mem::take(&mut self.last);
        zones.clear();
        zones.extend((0..self.config.group.zones.len()).filter(|&zone| is_scaled(zone)));
        old.clear();
        old.extend(zones.iter().map(|&zone| group.share(zone)));
        new.clone_from(&old);
        let now = timers.now();
        let mut may_change = self.gauges.iter().any(|gauge| gauge.mean != gauge.present);
        if !zones.is_empty() {
            self.change_shares(&zones, &old, &mut new, group, now);
            if self.reads_applications() {
                self.cause = self.cause_of(&zones, [&old, &new]);
            }
            for index in (0..zones.len()).filter(|&index| new[index] > old[index]) {
                let gauge = self.gauge_of(zones[index]);
                self.gauges[gauge].no_shrink_before = now + self.rules.stabilization_duration;
            }
            may_change |= new != old || self.gauges.iter().any(|it| now < it.no_shrink_before);
        }
        self.gauges.iter_mut().for_each(|gauge| gauge.mean = gauge.present);
        if may_change {
            timers.set(WINDOW_END, now + self.rules.measurement_duration);
        }
        self.last = Shares { zones, old, new };
    }

    /// The zones that the last window scaled, and their shares. The others keep theirs.
    pub fn shares(&self) -> (&[usize], &[u32]) {
        (&self.last.zones, &self.last.new)
    }

    /// It is misled if it takes some shares past the size that their load asks for.
    fn cause_of(&self, zones: &[usize], shares: [&[u32]; 2]) -> Cause {
        let mut misled =
            self.gauges.iter().enumerate().filter_map(|(index, Gauge { mean, .. })| {
                let total = |shares: &[u32]| {
                    zones
                        .iter()
                        .zip(shares)
                        .filter(|it| self.gauge_of(*it.0) == index)
                        .map(|it| it.1)
                        .sum()
                };
                let [old, new]: [u32; 2] = shares.map(total);
                let needed = Reading { busy_vms: mean.loaded_vms, ..*mean }.wanted(&self.rules);
                let grows = new > old.max(needed) && mean.busy_vms > mean.loaded_vms;
                let shrinks = new < old.min(needed) && mean.busy_vms < mean.loaded_vms;
                (grows || shrinks).then_some(Cause::Misled { grows })
            });
        misled.next().unwrap_or(Cause::Autoscaled)
    }

    /// A zone that is a group of its own has its part of `max_size`, and keeps a VM if it had one.
    fn within_own_bounds(&self, zone: usize, share: u32) -> u32 {
        let group = &self.config.group;
        let [initial, most] =
            [group.size, self.rules.max_size].map(|total| dealt(total, group.zones.len(), zone));
        if group.per_zone { share.clamp(initial.min(1), most) } else { share }
    }

    fn gauge_of(&self, zone: usize) -> usize {
        zone.min(self.gauges.len() - 1)
    }

    fn misled_since(&self, traffic: &Traffic, now: Millis) -> Option<(Millis, u32)> {
        let (rules, target) = (&self.rules, traffic.totals().target);
        let has_capacity = traffic.totals().demand <= f64::from(target) * self.vm_capacity;
        let goes_by_cpu = rules.utilization_target.is_some() && rules.workload_target.is_none();
        if !goes_by_cpu || target >= rules.max_size || has_capacity {
            return None;
        }
        let goes_on = self.misled.filter(|&(_, then)| target <= then);
        goes_on.or_else(|| self.census.has_ejected().then_some((now, target)))
    }

    /// `shares` begins as a copy of `old`.
    fn change_shares(
        &mut self,
        zones: &[usize],
        old: &[u32],
        shares: &mut [u32],
        group: &Groups,
        now: Millis,
    ) {
        let rules = &self.rules;
        let wanted = |gauge: &Gauge, present: u32| {
            // Even an idle VM uses some CPU, so utilisation alone never asks for none.
            let idle = present.min(rules.utilization_target.is_some().into());
            let least = if now < gauge.no_shrink_before { present } else { idle };
            gauge.mean.wanted(rules).max(least)
        };
        let present: u32 = old.iter().sum();
        let frozen = group.target() - present;
        let most = rules.max_size.saturating_sub(frozen);
        // Only a group that begins empty may become empty again.
        let fewest = u32::from(frozen == 0 && self.config.group.size > 0);
        match rules.scope {
            ScaleScope::Regional => {
                let total = wanted(&self.gauges[0], present).min(most).max(fewest);
                let working = |zone| zones.iter().position(|&other| other == zone);
                let broken = if total < present { group.zones_of_broken() } else { vec![] };
                let broken: Vec<usize> = broken.into_iter().filter_map(working).collect();
                if broken.is_empty() && !(self.left_uneven && is_uneven(old)) {
                    spread(wanted(&self.gauges[0], present), shares);
                    self.left_uneven = false;
                } else {
                    step_to(total, shares, &broken, rules.min_zone_size);
                    self.left_uneven = is_uneven(shares);
                }
            }
            ScaleScope::Zonal => {
                for (share, &zone) in shares.iter_mut().zip(zones) {
                    *share = self.within_own_bounds(zone, wanted(&self.gauges[zone], *share));
                }
            }
        }
        clamp(shares, rules.min_zone_size, most);
        if shares.iter().sum::<u32>() < fewest {
            shares.copy_from_slice(old);
            spread(1, shares);
        }
    }
}
