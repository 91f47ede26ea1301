//! What a broker's backlog absorbs: a peak of the demand, and VMs that are away for a while.

use super::boots::{MOST_BOOTS, quantile};
use super::warmup::time_to_serve;
use crate::model::time::{HOUR, seconds};
use crate::model::{Config, Load, Millis};

/// The median of the typical events.
const ZONE_OUTAGE: Millis = 4 * HOUR;

/// With a broker: the fewest VMs with which no job waits too long, if none fails.
pub(super) fn vms_needed(config: &Config) -> Option<u32> {
    let (allowed, load) = (config.allowed_wait()?, config.load.as_ref()?);
    let vms_for = |demand: f64| (demand / load.vm_capacity - 1e-9).ceil() as u32;
    let [mut fewest, mut enough] = [load.demand.mean(), load.demand.peak()].map(vms_for);
    while fewest < enough {
        let middle = fewest.midpoint(enough);
        match longest_wait(load, middle) <= allowed as f64 {
            true => enough = middle,
            false => fewest = middle + 1,
        }
    }
    Some(enough)
}

/// In milliseconds. A peak may lie across the end of the series, so that is gone through twice.
fn longest_wait(Load { demand, vm_capacity, .. }: &Load, vms: u32) -> f64 {
    let (capacity, mut wait, mut longest) = (f64::from(vms) * vm_capacity, 0.0_f64, 0.0_f64);
    for _ in 0..2 {
        let ends = demand.steps().skip(1).map(|(at, _)| at).chain([demand.period()]);
        for ((at, level), end) in demand.steps().zip(ends) {
            wait = (wait + (level / capacity - 1.0) * (end - at) as f64).max(0.0);
            longest = longest.max(wait);
        }
    }
    longest
}

/// The VMs, of those at the peak, that may be away for so long with no job late, if they were all
/// there before. None without a broker, or under an SLO on VMs.
fn may_be_away(config: &Config) -> Option<impl Fn(u32, Millis) -> bool> {
    let (load, size) = (config.load.as_ref()?, config.target_range()[1]);
    let allowed = config.allowed_wait().filter(|_| config.slo.requests_alone)?;
    let needed = vms_needed(config)?;
    let busy = (load.demand.peak() / load.vm_capacity).min(f64::from(needed));
    let catches_up = needed <= size && load.demand.mean() < f64::from(size) * load.vm_capacity;
    Some(move |out: u32, lasts: Millis| {
        let left = f64::from(size.saturating_sub(out));
        catches_up && seconds(lasts) * (1.0 - left / busy) <= seconds(allowed)
    })
}

/// From a stop until a VM that boots slowly works again.
fn time_away(config: &Config) -> Millis {
    let timings = &config.timings;
    let stages = [&timings.stop, &timings.update, &timings.start];
    stages.map(|it| quantile(it, MOST_BOOTS)).iter().sum::<Millis>()
        + time_to_serve(config, MOST_BOOTS)
}

pub(super) fn absorbs_a_stop(config: &Config) -> bool {
    may_be_away(config).is_some_and(|absorbs| absorbs(1, time_away(config)))
}

pub(super) fn absorbs_a_lost_zone(config: &Config) -> bool {
    let out = config.target_range()[1].div_ceil(config.group.zones.len() as u32);
    may_be_away(config).is_some_and(|absorbs| absorbs(out, ZONE_OUTAGE))
}

/// The highest `max_unavailable` up to which the backlog absorbs a rollout; 0 without a broker.
pub(super) fn spare_vms(config: &Config) -> u32 {
    let Some(absorbs) = may_be_away(config) else { return 0 };
    let (groups, away) = (config.group.groups(), time_away(config));
    let size = config.target_range()[1].div_ceil(groups);
    let fits = |limit: &u32| absorbs(limit * groups, away * u64::from(size.div_ceil(*limit)));
    match (1..=size).take_while(fits).count() as u32 {
        // It absorbs a stop of all the VMs, so no limit is too high.
        all if all == size => all.max(config.group.settings.max_unavailable),
        some => some,
    }
}
