//! Everything, apart from the seed, that decides a run.

use serde::Serialize;

use super::{
    Application, Distribution, Event, EventKind, Events, GroupSpec, Guesses, HealingAction, Load,
    Millis, UpdateAction,
};

/// A validated scenario. The simulator trusts what the comments on these types promise.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Config {
    /// Positive, and at most `time::LONGEST`.
    pub duration: Millis,
    pub start: Start,
    pub group: GroupSpec,
    pub timings: Timings,
    /// Their order makes no difference.
    pub events: Events,
    pub load: Option<Load>,
    pub slo: Slo,
    pub application: Option<Application>,
    /// Each has its usual value in the fields above. A run draws its own, over any that is set here.
    pub guesses: Guesses,
}

/// How old preemptible VMs are when a run begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum Start {
    /// All were just powered on.
    #[default]
    Fresh,
    /// As in a group that has run for months.
    Steady,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Timings {
    pub create: Distribution,
    pub start: Distribution,
    pub boot: Distribution,
    pub drain: Distribution,
    pub stop: Distribution,
    pub update: Distribution,
    pub delete: Distribution,
    /// At 0 a power cut is noticed at once.
    pub status_poll: Millis,
    /// Takes the place of `boot` until a new VM has booted once.
    pub first_boot: Option<Distribution>,
    /// So many creations and starts go at full speed, and more share it. Positive if set.
    pub parallel_starts: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Slo {
    pub min_serving: MinServing,
    /// A run misses the SLO when its availability is below this. It is `requests`, if that is alone.
    pub target: f64,
    pub max_latency: Millis,
    /// A run also misses it when it loses a larger share of its traffic.
    pub max_lost_traffic: Option<f64>,
    /// Or when a smaller share of its requests is answered without error within `max_latency`.
    pub requests: Option<f64>,
    /// The SLO on VMs is not in force, and bad requests take the place of downtime. Needs a load.
    pub requests_alone: bool,
}

/// How many VMs must serve for the group to count as available.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum MinServing {
    Count(u32),
    Share(f64),
    /// More than half of the target.
    Majority,
}

impl Config {
    /// The least and the most VMs that the group may aim at.
    pub fn target_range(&self) -> [u32; 2] {
        let group = &self.group;
        if let Some(scale) = group.auto_scale.filter(|_| self.load.is_some()) {
            return [scale.min_zone_size * group.zones.len() as u32, scale.max_size];
        }
        let resized = self.events.iter().filter_map(|event| match event.kind {
            EventKind::Resize { size } => Some(size),
            _ => None,
        });
        resized.fold([group.size; 2], |[least, most], size| [least.min(size), most.max(size)])
    }

    /// Whether any VM may be created during a run.
    pub fn creates_vms(&self) -> bool {
        let settings = self.group.settings;
        let recreates = |event: &Event| {
            matches!(event.kind, EventKind::Update { action: UpdateAction::Recreate, .. })
        };
        settings.max_expansion > 0
            || settings.auto_healing_action == HealingAction::Recreate
            || self.target_moves()
            || self.events.iter().any(recreates)
    }

    /// The warm-up, if a cold VM serves less than a warm one.
    pub fn costly_warmup(&self) -> Option<&Distribution> {
        let application = self.application.as_ref()?;
        let share = application.cold_capacity;
        application.warmup.as_ref().filter(|_| share == 0.0 || share < 1.0 && self.load.is_some())
    }

    /// The CPU use at which the autoscaler keeps its VMs, if it goes by that.
    pub fn utilization_target(&self) -> Option<f64> {
        self.group.auto_scale.filter(|_| self.load.is_some())?.utilization_target
    }

    pub fn has_bad_releases(&self) -> bool {
        self.events.iter().any(|it| matches!(it.kind, EventKind::Update { bad: Some(_), .. }))
    }

    pub fn target_moves(&self) -> bool {
        let resizes = |event: &Event| matches!(event.kind, EventKind::Resize { .. });
        self.group.auto_scale.is_some() && self.load.is_some() || self.events.iter().any(resizes)
    }
}

impl MinServing {
    /// A group that is meant to be empty needs no VM, unless a number is given.
    pub fn of(self, target: u32) -> u32 {
        match self {
            Self::Count(count) => count,
            _ if target == 0 => 0,
            Self::Majority => target / 2 + 1,
            // The epsilon keeps 29% of 100 from rounding down to 28.
            Self::Share(share) => ((share * f64::from(target) + 1e-9) as u32).max(1),
        }
    }
}
