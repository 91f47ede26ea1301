//! The truth about one VM.

use super::app::{Affliction, App};
use super::checks::Watch;
use super::diagnosis::Relapses;
use super::queue::VmTimer;
use super::random::{Key, Purpose};
use crate::model::time::NEVER;
use crate::model::{Millis, Status};
use crate::policy::VmId;

/// What a VM is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Template {
    pub version: u32,
    /// Its application never finishes booting.
    pub broken: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Vm<P> {
    pub id: VmId,
    pub zone: usize,
    pub status: Status,
    pub template: Template,
    /// It has never been running.
    pub is_new: bool,
    pub leaving: bool,
    pub due: [Millis; VmTimer::ALL.len()],

    pub powered: bool,
    /// Negative for a VM that was already old when the run began.
    pub powered_at: i64,
    pub booted: bool,
    pub afflictions: Vec<Affliction>,
    pub app: App,

    /// The group's checks, and then the balancer's.
    pub watches: Box<[Watch<P>]>,
    /// Health checks whose verdict is unhealthy.
    pub failing_checks: u32,
    /// Whether the balancer calls it HEALTHY.
    pub admitted: bool,
    pub route: Route,
    pub serving: bool,
    pub has_served: bool,
    pub relapses: Relapses,

    /// For the times of its present stop, start and boot.
    pub cycle: Key,
    /// Whatever last went wrong with it, and how many attempts have been made at mending that.
    cause: Key,
    attempts: u64,
}

/// What becomes of the traffic that a VM could get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// It is no target at all.
    Detached,
    /// The balancer knows it, and sends it nothing.
    Ejected,
    Answered,
    /// It is in rotation, and cannot answer.
    Lost,
}

impl Route {
    pub fn is_in_rotation(self) -> bool {
        matches!(self, Self::Answered | Self::Lost)
    }
}

impl<P> Vm<P> {
    /// Powered off, in CREATING_INSTANCE.
    pub fn new(
        id: VmId,
        zone: usize,
        template: Template,
        cycle: Key,
        watches: Box<[Watch<P>]>,
    ) -> Self {
        Self {
            id,
            zone,
            status: Status::CreatingInstance,
            template,
            is_new: true,
            leaving: false,
            due: [NEVER; VmTimer::ALL.len()],
            powered: false,
            powered_at: 0,
            booted: false,
            afflictions: Vec::new(),
            app: App::OFF,
            watches,
            failing_checks: 0,
            admitted: false,
            route: Route::Detached,
            serving: false,
            has_served: false,
            relapses: Relapses::default(),
            cycle,
            cause: cycle.to(Purpose::Offspring),
            attempts: 0,
        }
    }

    #[inline]
    pub fn index(&self) -> usize {
        self.id.index()
    }

    pub fn exists_in(&self, zone: Option<usize>) -> bool {
        self.status != Status::Deleted && zone.is_none_or(|zone| zone == self.zone)
    }

    pub fn holds_a_slot(&self) -> bool {
        !self.is_new && !self.leaving
    }

    pub fn is_powering_on(&self) -> bool {
        matches!(self.status, Status::CreatingInstance | Status::StartingInstance)
            && self.awaits(VmTimer::Stage)
    }

    /// From now on its repair times are drawn for this cause.
    #[inline]
    pub fn blame(&mut self, cause: Key) {
        (self.cause, self.attempts) = (cause, 0);
    }

    /// The key of a restart or a replacement. Whichever a setting tries first gets the same boot
    /// time, and a rival gets an independent one.
    #[inline]
    pub fn next_attempt(&mut self) -> Key {
        self.attempts += 1;
        self.cause.with(self.attempts)
    }

    #[inline]
    pub fn cancel(&mut self, timers: &[VmTimer]) {
        for &timer in timers {
            self.due[timer as usize] = NEVER;
        }
    }

    pub fn awaits(&self, timer: VmTimer) -> bool {
        self.due[timer as usize] != NEVER
    }

    pub fn age(&self, now: Millis) -> Millis {
        now.saturating_add_signed(-self.powered_at)
    }
}
