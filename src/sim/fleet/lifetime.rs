//! The limited life of a preemptible VM.

use crate::model::time::HOUR;
use crate::model::{Config, Distribution, EventKind, FaultKind, Millis, Start, Trigger};
use crate::sim::random::{Purpose, RngKey};
use crate::sim::timers::{Timer, Timers, VmTimer};

/// When the cloud cuts the power, if the group has not stopped the VM by then.
const LONGEST_LIFE: Millis = 24 * HOUR;

/// When the group stops a VM. The spread keeps VMs that started together from stopping together.
const LIFE: Distribution = Distribution::Uniform { min: 22 * HOUR, max: LONGEST_LIFE - 1 };

/// For a VM that is powered on.
pub(super) fn draw(key: RngKey) -> Millis {
    key.draw(Purpose::Lifetime, &LIFE)
}

/// For a VM that the run begins with.
pub(super) fn first_age_and_life(config: &Config, zone: usize, key: RngKey) -> (Millis, Millis) {
    match config.start {
        Start::Fresh => (0, draw(key)),
        Start::Steady => steady_age_and_life(config, zone, key.to(Purpose::Age)),
    }
}

pub(super) fn set_timers(vm: usize, age: Millis, life: Millis, timers: &mut Timers) {
    timers.set(Timer::Vm(vm, VmTimer::Expiry), timers.now() + life - age);
    timers.set(Timer::Vm(vm, VmTimer::PowerCut), timers.now() + LONGEST_LIFE - age);
}

/// Draws a life and an age, and keeps them with the chance that such a VM is still up. That favours
/// long lives just as looking at a random moment does.
fn steady_age_and_life(config: &Config, zone: usize, key: RngKey) -> (Millis, Millis) {
    // Only a hazard that leaves VMs seconds to live uses up the tries, and then they are all young.
    const TRIES: u64 = 10_000;
    let candidates = (0..TRIES).map(|nth| key.with(nth));
    candidates
        .map(|key| (key.below(LONGEST_LIFE), draw(key), key.to(Purpose::Age)))
        .find(|&(age, life, key)| age < life && key.fraction() < chance_to_reach(age, config, zone))
        .map_or_else(|| (0, draw(key)), |(age, life, _)| (age, life))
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
