//! The limited life of a preemptible VM.

use super::engine::Engine;
use super::probe::Prober;
use super::queue::VmTimer;
use super::random::{Key, Purpose};
use super::vm::Vm;
use super::{Change, Observer, Why};
use crate::model::time::HOUR;
use crate::model::{
    Config, Distribution, EventKind, FaultKind, HazardStep, Millis, Start, Trigger,
};

/// When the cloud cuts the power, if the group has not stopped the VM by then.
const LONGEST_LIFE: Millis = 24 * HOUR;

/// When the group stops a VM. The spread keeps VMs that started together from stopping together.
const LIFE: Distribution = Distribution::Uniform { min: 22 * HOUR, max: LONGEST_LIFE - 1 };

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    #[inline(always)]
    pub(super) fn begin_life(&mut self, vm: &mut Vm<P>) {
        if self.config.group.preemptible {
            self.time_life(vm, 0, vm.cycle.draw(Purpose::Lifetime, &LIFE));
        }
    }

    pub(super) fn begin_first_life(&mut self, vm: &mut Vm<P>) {
        if self.config.start == Start::Fresh || !self.config.group.preemptible {
            return self.begin_life(vm);
        }
        let (age, life) = steady_age_and_life(self.config, vm.zone, vm.cycle.to(Purpose::Age));
        vm.powered_at = -(age as i64);
        self.time_life(vm, age, life);
    }

    fn time_life(&mut self, vm: &mut Vm<P>, age: Millis, life: Millis) {
        self.set_timer(vm, VmTimer::Expiry, self.now + life - age);
        self.set_timer(vm, VmTimer::PowerCut, self.now + LONGEST_LIFE - age);
    }

    pub(super) fn reach_longest_life(&mut self, vm: &mut Vm<P>) {
        let why = Why::Because("the cloud cuts the power of a preemptible VM at 24 hours");
        self.report(vm, Change::Fault(FaultKind::Preempt.name()), why);
        self.cut_power(vm);
    }
}

pub(super) fn peak_hazard(steps: &[HazardStep]) -> f64 {
    steps.iter().map(|step| step.per_hour).fold(0.0, f64::max)
}

/// Candidates come at the peak rate, and this thins them to the rate at a VM's age.
pub(super) fn strikes_at(steps: &[HazardStep], age: Millis, key: Key) -> bool {
    let rate = steps.iter().find(|step| age < step.until).map_or(0.0, |step| step.per_hour);
    key.to(Purpose::Age).fraction() * peak_hazard(steps) < rate
}

/// Draws a life and an age, and keeps them with the chance that such a VM is still up. That favours
/// long lives just as looking at a random moment does.
fn steady_age_and_life(config: &Config, zone: usize, key: Key) -> (Millis, Millis) {
    // Only a hazard that leaves VMs seconds to live uses up the tries, and then they are all young.
    const TRIES: u64 = 10_000;
    let candidates = (0..TRIES).map(|nth| key.with(nth));
    candidates
        .map(|key| {
            (key.below(LONGEST_LIFE), key.draw(Purpose::Lifetime, &LIFE), key.to(Purpose::Age))
        })
        .find(|&(age, life, lot)| age < life && lot.fraction() < chance_to_reach(age, config, zone))
        .map_or_else(|| (0, key.draw(Purpose::Lifetime, &LIFE)), |(age, life, _)| (age, life))
}

/// The chance that no early preemption comes before an age.
fn chance_to_reach(age: Millis, config: &Config, zone: usize) -> f64 {
    let preemptions = config.events.iter().filter(|event| {
        matches!(&event.kind, EventKind::Fault(fault)
            if fault.kind == FaultKind::Preempt && fault.zone.is_none_or(|only| only == zone))
    });
    let expected = preemptions.map(|event| match &event.trigger {
        Trigger::Mtbf(mtbf) => age as f64 / *mtbf as f64,
        Trigger::Hazard(steps) => {
            let starts = [0].into_iter().chain(steps.iter().map(|step| step.until));
            let hours =
                |from: Millis, to: Millis| to.min(age).saturating_sub(from) as f64 / HOUR as f64;
            starts.zip(steps).map(|(from, step)| hours(from, step.until) * step.per_hour).sum()
        }
        _ => 0.0,
    });
    (-expected.sum::<f64>()).exp()
}
