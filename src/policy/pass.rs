//! One pass of the policy: its steps, in order.

use super::orders::Orders;
use super::vm::{Class, PendingOperation};
use super::zone::Zone;
use super::{Action, Group, HealingAction, Reason, UpdateAction};

/// Decides what to do now, adds it to `actions`, and records it in the group as begun.
///
/// Call it after every change that has been observed. It decides from the present state alone, so
/// healing that is no longer needed simply does not happen, and calling it again adds nothing.
/// Broken VMs come first in every step.
#[inline]
pub fn decide(group: &mut Group, actions: &mut Vec<Action>) {
    if group.may_have_work() && !group.paused {
        take_steps(group, actions);
    }
}

fn take_steps(group: &mut Group, actions: &mut Vec<Action>) {
    let mut pass = Orders { group, actions };
    pass.finish_move();
    pass.finish_removals();
    pass.stop_expired_and_overdue();
    pass.remove_excess_up_to(Class::Recovering);
    pass.restart_failed();
    if pass.remove_excess_up_to(Class::Fit) {
        // An updating VM that has gone no longer holds the `max_unavailable` budget.
        pass.restart_failed();
    }
    pass.cancel();
    pass.start_stopped();
    pass.grow();
    pass.update();
    pass.expand();
    if pass.group.uneven && pass.group.evens_out && pass.group.is_at_rest() {
        pass.even_out();
    }
}

impl Orders<'_> {
    /// Once the new VM runs, the zone that gave up the place has one in excess.
    fn finish_move(&mut self) {
        if self.group.moving.is_some_and(|it| self.group.zones[it.to].vacancies() == 0) {
            self.group.finish_move();
        }
    }

    fn finish_removals(&mut self) {
        while let Some(vm) = self.group.next_with(PendingOperation::Delete, |_| true) {
            self.delete(vm);
        }
    }

    fn stop_expired_and_overdue(&mut self) {
        while let Some(id) = self.group.next_with(PendingOperation::Stop, |_| true)
            && self.group.may_stop().is_ok()
        {
            let vm = &self.group.vms[id.index()];
            match (vm.reason_to_stop(), vm.class) {
                (reason @ Reason::MissedDeadline, Class::New) => self.remove(id, reason),
                (reason @ Reason::MissedDeadline, _) if self.group.replaces_overdue() => {
                    self.recreate(id, reason);
                }
                (reason @ Reason::MissedDeadline, class) | (reason, class @ Class::New) => {
                    self.stop(id, class, reason);
                }
                (reason, _) => self.stop(id, Class::Recovering, reason),
            }
        }
    }

    /// Says whether it removed any. No removal needs the `max_unavailable` budget: the VM has been
    /// replaced, or the target has shrunk.
    #[inline(always)]
    fn remove_excess_up_to(&mut self, last: Class) -> bool {
        let mut removed = false;
        while self.group.overfull
            && let Some(vm) = self.group.next_in_excess(last)
        {
            let (id, zone) = (vm.id, vm.zone);
            let zone = &mut self.group.zones[zone];
            let reason = zone.reason_for_excess();
            zone.shrunk_by = zone.shrunk_by.saturating_sub(1);
            self.remove(id, reason);
            removed = true;
        }
        removed
    }

    #[inline(always)]
    fn restart_failed(&mut self) {
        while self.group.has(Class::Failed)
            && self.group.restarts_failed()
            && self.group.may_take_out_failed().is_ok()
            && let Some(vm) = self.group.next_of(Class::Failed, Zone::is_available)
        {
            match self.group.settings.auto_healing_action {
                HealingAction::Recreate => self.recreate(vm, Reason::Unhealthy),
                _ => self.stop(vm, Class::Recovering, Reason::Unhealthy),
            }
        }
    }

    /// A creation whose own VM has recovered goes on while another VM of its zone is broken.
    fn cancel(&mut self) {
        while self.group.overfull
            && let Some(vm) = self.group.next_needless()
        {
            self.remove(vm, Reason::NotNeeded);
        }
    }

    /// A stopped VM is unavailable already, so `max_unavailable` does not apply.
    fn start_stopped(&mut self) {
        while let Some(vm) = self.group.next_with(PendingOperation::Recreate, Zone::is_available) {
            self.recreate(vm, self.group.vms[vm.index()].down_reason);
        }
        while let Some(vm) = self.group.next_with(PendingOperation::Update, |_| true) {
            self.apply_template(vm);
        }
        while let Some(vm) = self.group.next_with(PendingOperation::Start, Zone::is_available)
            && self.group.may_start().is_ok()
        {
            self.start(vm);
        }
    }

    #[inline(always)]
    fn grow(&mut self) {
        let lacks = |zone: &Zone| zone.staying() < zone.share && zone.is_available();
        while self.group.underfull
            && let Some(zone) = self.group.zones.iter().position(lacks)
            && self.group.may_create().is_ok()
        {
            self.create(zone, self.group.zones[zone].reason_to_grow());
        }
    }

    fn update(&mut self) {
        let is_short = |zone: &Zone| zone.shortfall() > 0 && zone.is_available();
        while self.group.has(Class::Outdated)
            && self.group.settings.max_unavailable > 0
            && self.group.may_take_out_outdated().is_ok()
            && let Some(vm) = self.group.next_of(Class::Outdated, is_short)
        {
            if self.group.vms[vm.index()].outdated == Some(UpdateAction::Recreate) {
                self.recreate(vm, Reason::Outdated);
                self.grow();
            } else {
                self.stop(vm, Class::Updating, Reason::Outdated);
            }
        }
    }

    fn expand(&mut self) {
        while self.group.may_expand()
            && self.group.may_create().is_ok()
            && let Some((zone, reason)) = self.group.next_uncovered()
        {
            self.create(zone, reason);
        }
    }

    /// Moves one place. The old VM goes first if `max_unavailable` allows, and otherwise last.
    fn even_out(&mut self) {
        let Some(place) = self.group.next_move() else { return };
        if self.group.settings.max_unavailable > 0 {
            self.group.begin_move(place);
            self.group.finish_move();
            if let Some(vm) = self.group.next_in_excess(Class::Fit) {
                self.remove(vm.id, Reason::UnevenZones);
            }
            self.group.zones[place.to].recreating += 1;
        } else if self.group.may_create().is_ok() {
            self.group.begin_move(place);
        }
        self.grow();
    }
}
