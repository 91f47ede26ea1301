//! New templates, bad ones among them, and their rollbacks.

use super::Run;
use crate::model::time::NEVER;
use crate::model::{BadRelease, EventKind, Status, UpdateAction};
use crate::sim::checks::Prober;
use crate::sim::faults::Occurrence;
use crate::sim::observer::{Cause, Change, Observer, SimEvent};
use crate::sim::random::Purpose;
use crate::sim::timers::{GroupTimer, Timer};

impl<O: Observer, P: Prober> Run<'_, O, P> {
    /// It also calls off the rollback of the release before it.
    pub(super) fn release(
        &mut self,
        action: UpdateAction,
        broken: bool,
        bad: Option<&BadRelease>,
        Occurrence { event, key, .. }: Occurrence,
    ) {
        let (event, now) = (event.item, self.now());
        let bad = bad.filter(|bad| key.to(Purpose::BadRelease).fraction() < bad.chance);
        let delay =
            bad.and_then(|bad| Some(key.draw(Purpose::Rollback, bad.rollback_after.as_ref()?)));
        self.timers.set(Timer::Group(GroupTimer::Rollback), delay.map_or(NEVER, |it| now + it));
        self.observer.on_event(now, SimEvent::RolloutBegan { event });
        if let Some(bad) = bad {
            let cause = Cause::BadRelease { event, kind: bad.fault.kind };
            self.report_for_group(None, Change::BadTemplate, cause);
        } else if self.fleet.template().bad_release.is_some() {
            self.report_for_group(None, Change::FixedTemplate, Cause::NewTemplate { event });
        }
        self.fleet.change_template(broken, bad.map(|_| event as u32));
        self.controller.change().change_template(action);
        self.for_each_vm_in(None, |run, vm| {
            run.fleet.set_repair_key_by_slot(vm, key);
            if run.fleet[vm].status == Status::RunningActual {
                run.enter(vm, Status::RunningOutdated, Cause::NewTemplate { event });
            }
        });
    }

    /// VMs that are still on the last good template are up to date again.
    pub(super) fn roll_back(&mut self) {
        let Some(event) = self.fleet.template().bad_release.map(|it| it as usize) else { return };
        let action = self.config.events.iter().find_map(|it| match it.kind {
            EventKind::Update { action, .. } if it.item == event => Some(action),
            _ => None,
        });
        let cause = Cause::RolledBack { event };
        self.report_for_group(None, Change::Rollback, cause);
        self.fleet.roll_back();
        self.for_each_vm_in(None, |run, vm| {
            let state = &run.fleet[vm];
            let is_current = state.template == run.fleet.template();
            run.controller.change().set_outdated(state.id, action.filter(|_| !is_current));
            let status = if is_current { Status::RunningActual } else { Status::RunningOutdated };
            if state.status.is_running() && state.status != status {
                run.enter(vm, status, cause);
            }
        });
    }
}
