//! Works out what befell a group in an incident. The log shows only when the group noticed.

use std::collections::BTreeSet;
use std::ops::Range;

use super::incident::Incident;
use super::step::{State, Step};
use super::summary::Obstacle;
use crate::model::time::{MINUTE, SECOND};
use crate::model::{Check, Config, GroupSpec, Millis, Status, Strategy, UpdateAction};

/// Lines this close may be about one thing.
const MOMENT: Millis = 2 * SECOND;
/// The VMs that one cause hits are all found within this time, beyond that of a probe.
const TOGETHER: Millis = 20 * SECOND;
/// A stopped VM that waits longer, with no other VM starting, is kept waiting by the cloud.
const LONGEST_START_DELAY: Millis = MINUTE;

pub(super) struct Faults {
    /// The log's VM that first held each place. A replacement takes over a place.
    pub places: Vec<usize>,
    pub hits: Vec<Hit>,
    /// When the template changed.
    pub rollouts: Vec<Millis>,
    pub update_action: UpdateAction,
    /// While something that every VM depends on was down.
    pub shared: Option<Range<Millis>>,
    pub blockage: Option<Blockage>,
}

pub(super) struct Hit {
    pub at: Millis,
    pub place: usize,
    pub kind: HitKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HitKind {
    /// Until a restart, unless it was seen to pass.
    Fails {
        lasts: Option<Millis>,
    },
    LosesPower,
    /// The group stops it though it is healthy, as it does a preemptible VM whose time is up.
    Expires,
}

/// A time in which the cloud did not start some VMs.
pub(super) struct Blockage {
    pub period: Range<Millis>,
    pub places: Vec<usize>,
    /// The zone that they are put in, unless nothing was started anywhere.
    pub zone: Option<usize>,
    /// They lost their power together, and are as many as that zone has. Otherwise capacity was short.
    pub is_outage: bool,
}

/// How long before a line its cause came, on average.
struct Delays {
    failing: Millis,
    passing: Millis,
    power_cut: Millis,
    /// The shortest fault that a check is sure to see.
    seen: Millis,
    /// How far apart the verdicts on VMs that fail or recover together may be.
    spread: Millis,
}

impl Delays {
    fn of(config: &Config) -> Self {
        let checks = || config.group.health_checks.iter();
        let probes = |check: &Check, count: u32| check.interval * Millis::from(count);
        let seen = checks().map(|check| (probes(check, check.unhealthy_threshold), check.interval));
        let (seen, interval) = seen.min().unwrap_or_default();
        let passing = checks().map(|it| probes(it, it.healthy_threshold) - it.interval / 2).max();
        Self {
            failing: seen - interval / 2,
            passing: passing.unwrap_or(0),
            power_cut: config.timings.status_poll / 2,
            seen,
            spread: checks().map(|check| check.interval).max().unwrap_or(0) + MOMENT,
        }
    }
}

/// A log cuts its times down to whole seconds.
fn before(step: &Step, delay: Millis) -> Millis {
    (step.at + SECOND / 2).saturating_sub(delay)
}

impl Faults {
    pub fn of(incident: &Incident, config: &Config) -> Result<Self, Obstacle> {
        if let Some(obstacle) = incident.obstacle {
            return Err(obstacle);
        }
        let (steps, delays) = (&incident.steps[..], Delays::of(config));
        let updates_in_place = steps.iter().any(|step| step.enters(Status::UpdatingInstance));
        let mut faults = Self {
            places: Vec::new(),
            hits: Vec::new(),
            rollouts: rollouts(steps, &config.group)?,
            update_action: if updates_in_place {
                UpdateAction::Restart
            } else {
                UpdateAction::Recreate
            },
            shared: shared_fault(steps, config.group.size, &delays),
            blockage: None,
        };
        let holders = faults.find_hits(steps, &delays);
        faults.blockage = blockage(incident, &holders, &config.group, &delays);
        if faults.hits.is_empty() && faults.rollouts.is_empty() {
            return Err(Obstacle::NoFault);
        }
        Ok(faults)
    }

    /// Returns the VM that last held each place.
    fn find_hits(&mut self, steps: &[Step], delays: &Delays) -> Vec<usize> {
        let mut holders = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let (earlier, later) = steps.split_at(index + 1);
            let Some((at, kind)) = hit(earlier, step, later, delays) else { continue };
            let is_new = || earlier.iter().any(|it| it.vm == step.vm && !it.before.exists());
            let has_left = |vm: &usize| {
                let last = earlier.iter().rfind(|it| it.vm == *vm);
                last.is_some_and(|last| !last.after.is_fit())
                    && !later.iter().any(|it| it.vm == *vm && it.after.is_fit())
            };
            let own = holders.iter().position(|&vm| vm == step.vm);
            let inherited = || holders.iter().position(has_left).filter(|_| is_new());
            let place = own.or_else(inherited).unwrap_or(holders.len());
            if place == holders.len() {
                holders.push(step.vm);
                self.places.push(step.vm);
            }
            holders[place] = step.vm;
            self.hits.push(Hit { at, place, kind });
        }
        holders
    }
}

/// What a step shows to have happened to its VM, and when.
fn hit(
    earlier: &[Step],
    step: &Step,
    later: &[Step],
    delays: &Delays,
) -> Option<(Millis, HitKind)> {
    if step.is_power_cut() {
        return Some((before(step, delays.power_cut), HitKind::LosesPower));
    }
    if step.before == State::of(Status::RunningActual) && step.after.is_stopping() {
        // In a group that is too large, any VM may be the one to go. Its own replacement is no
        // sign of that, and is ordered at the same moment.
        let settled = earlier.iter().filter(|it| it.at + MOMENT < step.at);
        let has_extra = settled.map(|it| it.change_in(State::exists)).sum::<i32>() > 0;
        let next = later.iter().find(|it| it.vm == step.vm && it.before.status == Status::Stopped);
        let comes_back = next.is_some_and(|next| next.after.is_starting());
        return (comes_back || !has_extra).then(|| (before(step, 0), HitKind::Expires));
    }
    if step.change_in(State::is_failing) <= 0 {
        return None;
    }
    let at = before(step, delays.failing);
    let lasts = match later.iter().find(|end| end.vm == step.vm && !end.after.is_failing()) {
        Some(end) if end.is_power_cut() && end.at <= step.at + MOMENT => return None,
        Some(end) if end.after.is_fit() => Some(before(end, delays.passing).saturating_sub(at)),
        _ => None,
    };
    Some((at, HitKind::Fails { lasts: lasts.map(|lasts| lasts.max(delays.seen).max(1)) }))
}

fn rollouts(steps: &[Step], group: &GroupSpec) -> Result<Vec<Millis>, Obstacle> {
    let outdates = |step: &&Step| step.before.is_running() && step.enters(Status::RunningOutdated);
    let mut times: Vec<_> = steps.iter().filter(outdates).map(|step| before(step, 0)).collect();
    times.dedup_by(|later, earlier| *later <= *earlier + TOGETHER);
    let mut seen = BTreeSet::new();
    let mut firsts = steps.iter().filter(|step| seen.insert(step.vm));
    if firsts.any(|step| step.before.status == Status::RunningOutdated) {
        // Only this strategy leaves a group at rest with outdated VMs.
        if group.settings.strategy != Strategy::Opportunistic {
            return Err(Obstacle::BeganEarlier);
        }
        times.insert(0, 0);
    }
    Ok(times)
}

/// Every VM failed together, and none was healthy again before one recovered with no restart.
fn shared_fault(steps: &[Step], size: u32, delays: &Delays) -> Option<Range<Millis>> {
    let failures: Vec<_> = steps.iter().filter(|it| it.change_in(State::is_failing) > 0).collect();
    let together = |all: &&[&Step]| all[all.len() - 1].at <= all[0].at + delays.spread;
    let all = failures.windows(size.max(2) as usize).find(together)?;
    let later = || steps.iter().filter(|step| step.at > all[0].at);
    let by_itself = later().find(|step| step.before.is_failing() && step.after.is_fit())?;
    let passes_check = |step: &&Step| {
        step.before.status == Status::CheckingHealth
            && (Status::OpeningTraffic..=Status::RunningOutdated).contains(&step.after.status)
    };
    let is_first =
        later().find(passes_check).is_none_or(|it| it.at + delays.spread >= by_itself.at);
    let (began, ended) =
        (before(all[all.len() / 2], delays.failing), before(by_itself, delays.passing));
    is_first.then(|| began..ended.max(began + delays.seen.max(1)))
}

fn blockage(
    incident: &Incident,
    holders: &[usize],
    group: &GroupSpec,
    delays: &Delays,
) -> Option<Blockage> {
    let steps = &incident.steps;
    let (mut stopped, mut starting): (Vec<&Step>, i32) = (Vec::new(), 0);
    let ends = steps.iter().skip(1).map(|step| step.at).chain([incident.ended()]);
    let idle = steps.iter().zip(ends).position(|(step, until)| {
        starting += step.change_in(State::is_starting);
        stopped.retain(|it| it.vm != step.vm || step.after.status == Status::Stopped);
        stopped.extend(Some(step).filter(|step| step.enters(Status::Stopped)));
        !stopped.is_empty() && starting == 0 && until > step.at + LONGEST_START_DELAY
    })?;
    let is_held = |held: &[&Step], vm: usize| held.iter().any(|step| step.vm == vm);
    let resumes = |step: &Step| step.after.is_starting() || step.enters(Status::DeletingInstance);
    let release = steps[idle + 1..].iter().find(|it| is_held(&stopped, it.vm) && resumes(it));
    let ended = release.map_or(incident.ended(), |step| step.at);

    let (size, zones) = (group.size as usize, group.zones.len());
    let together = stopped.iter().all(|it| it.is_power_cut() && it.at <= stopped[0].at + TOGETHER);
    let lost =
        (0..zones).find(|zone| together && (*zone..size).step_by(zones).len() == stopped.len());
    // Starts since the first of them stopped show that the other zones had room.
    let mut since = steps[..=idle].iter().filter(|step| step.at >= stopped[0].at);
    let mut others_started = stopped.len() <= size.div_ceil(zones)
        && since.any(|step| step.change_in(State::is_starting) > 0);
    for step in steps[idle + 1..].iter().take_while(|step| step.at + MOMENT < ended) {
        others_started |= step.change_in(State::is_starting) > 0;
        stopped.retain(|it| it.vm != step.vm || !resumes(step));
        stopped.extend(Some(step).filter(|step| step.enters(Status::Stopped)));
    }
    let lost = lost.filter(|zone| (*zone..size).step_by(zones).len() == stopped.len());
    Some(Blockage {
        period: before(stopped.first()?, delays.power_cut + SECOND)..ended + SECOND / 2,
        places: (0..holders.len()).filter(|&place| is_held(&stopped, holders[place])).collect(),
        zone: lost.or(others_started.then_some(0)),
        is_outage: lost.is_some(),
    })
}
