//! The autoscaler: measures in windows that follow one another, and sets the target after each.
//! It sleeps through windows in which nothing changes.

use super::Observer;
use super::engine::Engine;
use super::probe::Prober;
use super::queue::GroupTimer;
use super::scaling_rules::{Reading, clamp, is_uneven, spread, step_to, weight_after};
use super::vm::{Route, Vm};
use crate::model::{AutoScale, Config, Millis, ScaleScope, Status, Strategy};

/// For a zone or, if scaling is regional, for the group.
#[derive(Clone, Copy, Default)]
struct Gauge {
    present: Reading,
    /// What the window's weighted mean will be if the reading stays as it is.
    mean: Reading,
    no_shrink_before: Millis,
}

pub(super) struct Scaler {
    rules: AutoScale,
    gauges: Vec<Gauge>,
    /// Since when the balancer has been ejecting VMs from a group too small for its demand, and the
    /// target that it has not grown past since.
    misled: Option<(Millis, u32)>,
    /// A regional shrink has taken broken VMs first and left the zones uneven. The policy evens
    /// them out within its limits.
    left_uneven: bool,
}

impl Scaler {
    /// With no load there is nothing to measure.
    pub fn new(config: &Config) -> Option<Self> {
        let rules = config.group.auto_scale.filter(|_| config.load.is_some())?;
        let gauges = if rules.scope == ScaleScope::Zonal { config.group.zones.len() } else { 1 };
        Some(Self {
            rules,
            gauges: vec![Gauge::default(); gauges],
            misled: None,
            left_uneven: false,
        })
    }

    pub fn misled_since(&self) -> Option<Millis> {
        self.misled.map(|(since, _)| since)
    }

    fn gauge_of(&self, zone: usize) -> usize {
        zone.min(self.gauges.len() - 1)
    }
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    pub(super) fn measure_for_scaling(&mut self, vms: &[Vm<P>]) {
        let Some(mut scaler) = self.scaler.take() else { return };
        let window = scaler.rules.measurement_duration;
        let weight = weight_after((self.now % window) as f64 / window as f64);
        for index in 0..scaler.gauges.len() {
            let old = scaler.gauges[index].present;
            let (busy_vms, workload) = self.read(vms, |zone| scaler.gauge_of(zone) == index);
            let new = Reading { busy_vms: busy_vms.unwrap_or(old.busy_vms), workload };
            let gauge = &mut scaler.gauges[index];
            gauge.mean.busy_vms += (new.busy_vms - old.busy_vms) * weight;
            gauge.mean.workload += (new.workload - old.workload) * weight;
            gauge.present = new;
        }
        scaler.misled = self.misleading(&scaler, vms);
        self.scaler = Some(scaler);
        self.set_group_timer(GroupTimer::Scaling, (self.now / window + 1) * window);
    }

    fn misleading(&self, scaler: &Scaler, vms: &[Vm<P>]) -> Option<(Millis, u32)> {
        let (rules, target) = (&scaler.rules, self.group.target());
        let capacity = f64::from(target) * self.config.load.as_ref()?.vm_capacity;
        let goes_by_cpu = rules.utilization_target.is_some() && rules.workload_target.is_none();
        if !goes_by_cpu || target >= rules.max_size || self.level.demand <= capacity {
            return None;
        }
        let is_ejected = |vm: &Vm<P>| vm.status.is_running() && vm.route == Route::Ejected;
        let goes_on = scaler.misled.filter(|&(_, then)| target <= then);
        goes_on.or_else(|| vms.iter().any(is_ejected).then_some((self.now, target)))
    }

    /// The busy VMs of some zones, if any VM there can say, and those zones' part of the demand.
    fn read(&self, vms: &[Vm<P>], counts: impl Fn(usize) -> bool) -> (Option<f64>, f64) {
        let (mut work, mut warm, mut warming) = (0.0, 0.0, 0.0);
        for vm in vms.iter().filter(|vm| vm.powered && counts(vm.zone)) {
            warming += f64::from(vm.status == Status::AwaitingWarmupDuration);
            warm += f64::from(vm.status.is_running());
            if vm.status.is_running() && vm.route == Route::Answered {
                work += self.traffic.pool(vm.zone).utilisation.min(1.0);
            }
        }
        let working = self.working_zones();
        let part = working.iter().filter(|&&zone| counts(zone)).count() as f64
            / working.len().max(1) as f64;
        ((warm > 0.0).then(|| work / warm * (warm + warming)), self.level.demand * part)
    }

    fn working_zones(&self) -> Vec<usize> {
        (0..self.config.group.zones.len()).filter(|&zone| !self.conditions.is_out(zone)).collect()
    }

    /// The end of a window. A zone that is out keeps its share.
    pub(super) fn scale(&mut self) {
        let Some(mut scaler) = self.scaler.take() else { return };
        let zones = self.working_zones();
        let mut unsettled = scaler.gauges.iter().any(|gauge| gauge.mean != gauge.present);
        if !zones.is_empty() && !self.conditions.is_paused() {
            let old: Vec<u32> = zones.iter().map(|&zone| self.group.share(zone)).collect();
            let new = self.wanted_shares(&mut scaler, &zones, &old);
            let stops_healthy = self.config.group.settings.strategy == Strategy::Proactive;
            self.group.set_evens_out(scaler.left_uneven && stops_healthy);
            for ((&zone, &old), &new) in zones.iter().zip(&old).zip(&new) {
                self.group.set_share(zone, new);
                if new > old {
                    let gauge = scaler.gauge_of(zone);
                    scaler.gauges[gauge].no_shrink_before =
                        self.now + scaler.rules.stabilization_duration;
                }
            }
            if new != old {
                self.announce_target("the autoscaler follows the load");
            }
            unsettled |=
                new != old || scaler.gauges.iter().any(|gauge| self.now < gauge.no_shrink_before);
        }
        scaler.gauges.iter_mut().for_each(|gauge| gauge.mean = gauge.present);
        if unsettled {
            self.set_group_timer(GroupTimer::Scaling, self.now + scaler.rules.measurement_duration);
        }
        self.scaler = Some(scaler);
    }

    fn wanted_shares(&self, scaler: &mut Scaler, zones: &[usize], old: &[u32]) -> Vec<u32> {
        let rules = &scaler.rules;
        let wanted = |gauge: &Gauge, present: u32| {
            // Even an idle VM uses some CPU, so utilisation alone never asks for none.
            let idle = present.min(rules.utilization_target.is_some().into());
            let least = if self.now < gauge.no_shrink_before { present } else { idle };
            gauge.mean.wanted(rules).max(least)
        };
        let present: u32 = old.iter().sum();
        let frozen = self.group.target() - present;
        let most = rules.max_size.saturating_sub(frozen);
        // Only a group that begins empty may become so again.
        let fewest = u32::from(frozen == 0 && self.config.group.size > 0);
        let mut shares = old.to_vec();
        match rules.scope {
            ScaleScope::Regional => {
                let total = wanted(&scaler.gauges[0], present).min(most).max(fewest);
                let working = |zone| zones.iter().position(|&other| other == zone);
                let broken = if total < present { self.group.zones_of_broken() } else { vec![] };
                let broken: Vec<usize> = broken.into_iter().filter_map(working).collect();
                if broken.is_empty() && !(scaler.left_uneven && is_uneven(old)) {
                    spread(wanted(&scaler.gauges[0], present), &mut shares);
                    scaler.left_uneven = false;
                } else {
                    step_to(total, &mut shares, &broken, rules.min_zone_size);
                    scaler.left_uneven = is_uneven(&shares);
                }
            }
            ScaleScope::Zonal => {
                for (share, &zone) in shares.iter_mut().zip(zones) {
                    *share = wanted(&scaler.gauges[zone], *share);
                }
            }
        }
        clamp(&mut shares, rules.min_zone_size, most);
        if shares.iter().sum::<u32>() < fewest {
            shares.copy_from_slice(old);
            spread(1, &mut shares);
        }
        shares
    }
}
