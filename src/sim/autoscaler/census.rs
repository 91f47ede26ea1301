//! Counts the VMs that the autoscaler reads alike, so that a reading need not visit them.

use std::ops::Range;

use crate::model::{Application, Config, Status};
use crate::sim::fleet::Vm;
use crate::sim::observer::Route;
use crate::sim::traffic::Traffic;

/// What makes a VM's CPU use differ from its load.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Cpu {
    pub is_slowed: bool,
    pub is_starting: bool,
}

impl Cpu {
    pub fn used(self, load: f64, application: &Application) -> f64 {
        let usual = if self.is_slowed { load * application.slow_cpu } else { load };
        if self.is_starting { usual.max(application.cold_cpu) } else { usual }
    }
}

/// Of a VM that is running and powered on.
#[derive(Clone, Copy, PartialEq)]
struct Measured {
    /// If it is in rotation and answers: whether it has less than the full capacity.
    answers_cold: Option<bool>,
    cpu: Cpu,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Entry {
    zone: usize,
    is_warming_up: bool,
    is_ejected: bool,
    measured: Option<Measured>,
}

#[derive(Clone, Default)]
struct Counts {
    warming_up: i32,
    ejected: i32,
    /// There are at most twelve kinds.
    measured: Vec<(Measured, i32)>,
}

pub(super) struct Census {
    vms: Vec<Entry>,
    zones: Vec<Counts>,
}

impl Census {
    pub fn new(config: &Config) -> Self {
        Self { vms: Vec::new(), zones: vec![Counts::default(); config.group.zones.len()] }
    }

    pub fn update(&mut self, vm: &Vm, cpu: Cpu, traffic: &Traffic) {
        let (index, is_running) = (vm.index(), vm.status.is_running());
        let route = traffic.route(index);
        let answers_cold = (route == Route::Answered).then(|| traffic.is_cold(index));
        let new = Entry {
            zone: vm.zone,
            is_warming_up: vm.powered && vm.status == Status::AwaitingWarmupDuration,
            is_ejected: is_running && route == Route::Ejected,
            measured: (is_running && vm.powered).then_some(Measured { answers_cold, cpu }),
        };
        if index >= self.vms.len() {
            self.vms.resize(index + 1, Entry::default());
        }
        let old = std::mem::replace(&mut self.vms[index], new);
        if old != new {
            self.count(old, -1);
            self.count(new, 1);
        }
    }

    fn count(&mut self, entry: Entry, times: i32) {
        let counts = &mut self.zones[entry.zone];
        counts.warming_up += times * i32::from(entry.is_warming_up);
        counts.ejected += times * i32::from(entry.is_ejected);
        let Some(kind) = entry.measured else { return };
        match counts.measured.iter_mut().find(|(other, _)| *other == kind) {
            Some((_, vms)) => *vms += times,
            None => counts.measured.push((kind, times)),
        }
    }

    pub fn has_ejected(&self) -> bool {
        self.zones.iter().any(|counts| counts.ejected > 0)
    }

    /// `Reading::busy_vms` of some zones, unless no VM there is warmed up. `cpu_use` turns a VM's
    /// load into what is read of it.
    pub fn busy_vms(
        &self,
        zones: Range<usize>,
        traffic: &Traffic,
        cpu_use: impl Fn(Cpu, f64) -> f64,
    ) -> Option<f64> {
        let usual = |zone, kind: Measured| {
            cpu_use(kind.cpu, kind.answers_cold.map_or(0.0, |it| traffic.utilisation(zone, it)))
        };
        let (mut work, mut warm, mut warming) = (0.0, 0, 0);
        for (zone, counts) in zones.clone().zip(&self.zones[zones.clone()]) {
            warming += counts.warming_up;
            for &(kind, vms) in counts.measured.iter().filter(|(_, vms)| *vms > 0) {
                warm += vms;
                work += f64::from(vms) * usual(zone, kind);
            }
        }
        // A VM with a backlog is fully busy, even out of rotation.
        traffic.for_each_backlogged(|vm| {
            let entry = self.vms[vm];
            if let Some(kind) = entry.measured.filter(|_| zones.contains(&entry.zone)) {
                work += cpu_use(kind.cpu, 1.0) - usual(entry.zone, kind);
            }
        });
        (warm > 0).then(|| work / f64::from(warm) * f64::from(warm + warming))
    }
}
