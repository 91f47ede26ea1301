//! Reasons, waits, observations and resizes, through the public interface.

use super::shortcuts;
use crate::policy::Hold::*;
use crate::policy::Operation::*;
use crate::policy::Reason::*;
use crate::policy::{
    Group, Healing, HealingAction, Hold, Observation, Operation, Reason, Settings, Status,
    Strategy, UpdateAction, VmId, ZoneState, decide, waits,
};

struct Story {
    group: Group,
    now: u64,
}

fn limits(max_unavailable: u32, max_expansion: u32) -> Settings {
    Settings { max_unavailable, max_expansion, ..Settings::default() }
}

/// A VM in an expected reason.
fn vm(number: u32) -> VmId {
    VmId::new(number, 0)
}

/// Leaves only the number of a VM that the reason names.
fn by_number(reason: Reason) -> Reason {
    match reason {
        ReplacesBroken(id) => ReplacesBroken(vm(id.number())),
        ReplacesOutdated(id) => ReplacesOutdated(vm(id.number())),
        other => other,
    }
}

impl Story {
    fn new(settings: Settings, size: u32, zones: usize) -> Self {
        Self { group: Group::running(settings, size, zones), now: 0 }
    }

    fn vm(&self, number: u32) -> VmId {
        self.group.vms().find(|vm| vm.number() == number).unwrap()
    }

    fn sees(&mut self, observation: Observation, numbers: &[u32]) -> &mut Self {
        for &number in numbers {
            self.now += 1;
            self.group.observe(self.vm(number), observation, self.now);
        }
        self
    }

    fn fails(&mut self, numbers: &[u32]) -> &mut Self {
        self.sees(Observation::Unhealthy, numbers)
    }

    fn enters(&mut self, status: Status, numbers: &[u32]) -> &mut Self {
        self.sees(Observation::Status(status), numbers)
    }

    fn then(&mut self, change: impl FnOnce(&mut Group)) -> &mut Self {
        change(&mut self.group);
        self
    }

    #[track_caller]
    fn orders(&mut self, expected: &[(Operation, u32, Reason)]) -> &mut Self {
        let mut actions = Vec::new();
        decide(&mut self.group, &mut actions);
        let orders = actions.iter().map(|it| (it.operation, it.vm.number(), by_number(it.reason)));
        assert_eq!(orders.collect::<Vec<_>>(), expected);
        shortcuts::assert_exact(&self.group);
        self
    }

    fn decides(&mut self) -> &mut Self {
        self.then(|group| decide(group, &mut Vec::new()))
    }

    #[track_caller]
    fn waits(&mut self, expected: &[(Hold, Operation, Option<u32>, Reason)]) -> &mut Self {
        let waits = waits(&self.group).into_iter();
        let waits =
            waits.map(|it| (it.hold, it.operation, it.vm.map(VmId::number), by_number(it.reason)));
        assert_eq!(waits.collect::<Vec<_>>(), expected);
        self
    }

    fn shares(&self) -> Vec<u32> {
        self.group.zones.iter().map(|zone| zone.share).collect()
    }
}

#[test]
fn a_race_that_the_restart_wins() {
    Story::new(limits(1, 1), 2, 1)
        .fails(&[1])
        .orders(&[(Stop, 1, Unhealthy), (Create, 2, ReplacesBroken(vm(1)))])
        .waits(&[])
        .enters(Status::Stopped, &[1])
        .orders(&[(Start, 1, Unhealthy)])
        .enters(Status::RunningActual, &[1])
        .orders(&[(Retire, 2, NotNeeded), (Delete, 2, NotNeeded)]);
}

#[test]
fn a_race_that_the_new_vm_wins() {
    Story::new(limits(1, 1), 2, 1)
        .fails(&[1])
        .decides()
        .enters(Status::RunningActual, &[2])
        .orders(&[(Retire, 1, Replaced)])
        .enters(Status::Stopped, &[1])
        .orders(&[(Delete, 1, Replaced)])
        .enters(Status::Deleted, &[1])
        .fails(&[0])
        .orders(&[(Stop, 0, Unhealthy), (Create, 3, ReplacesBroken(vm(0)))]);
}

#[test]
fn a_vm_can_wait_for_both_ways_of_healing() {
    Story::new(Settings { healing: Healing::RestartFirst, ..limits(1, 1) }, 4, 1)
        .fails(&[3, 2, 1])
        .decides()
        .waits(&[
            (MaxUnavailable, Stop, Some(2), Unhealthy),
            (MaxUnavailable, Stop, Some(1), Unhealthy),
            (MaxExpansion, Create, Some(1), ReplacesBroken(vm(1))),
        ]);
}

#[test]
fn a_way_of_healing_that_is_turned_off_is_no_wait() {
    Story::new(limits(0, 1), 2, 1).fails(&[0]).decides().waits(&[]);
    Story::new(limits(0, 1), 1, 1)
        .then(|group| group.change_template(UpdateAction::Restart))
        .decides()
        .waits(&[]);
    Story::new(limits(0, 1), 2, 1)
        .then(|group| group.change_template(UpdateAction::Restart))
        .decides()
        .waits(&[(MaxExpansion, Create, Some(1), ReplacesOutdated(vm(1)))]);
    Story::new(Settings { auto_healing_action: HealingAction::None, ..limits(1, 1) }, 2, 1)
        .fails(&[0])
        .enters(Status::Stopped, &[1])
        .orders(&[])
        .waits(&[]);
}

#[test]
fn the_permits_are_named_when_they_hold_something_back() {
    Story::new(Settings { max_creating: 1, max_deleting: 1, ..limits(9, 0) }, 5, 1)
        .enters(Status::Stopped, &[4, 3])
        .fails(&[2])
        .sees(Observation::Expired, &[1, 0])
        .orders(&[(Stop, 1, Expired), (Start, 4, FoundDown)])
        .waits(&[
            (MaxDeleting, Stop, Some(0), Expired),
            (MaxDeleting, Stop, Some(2), Unhealthy),
            (MaxCreating, Start, Some(3), FoundDown),
        ]);
}

#[test]
fn a_vm_in_excess_waits_to_be_removed_and_not_to_be_restarted() {
    Story::new(Settings { max_deleting: 1, ..limits(1, 0) }, 3, 1)
        .then(|group| group.resize(4))
        .orders(&[(Create, 3, BelowShare)])
        .enters(Status::CheckingHealth, &[3])
        .fails(&[0, 1])
        .then(|group| group.resize(1))
        .orders(&[(Retire, 0, Shrunk), (Stop, 0, Shrunk)])
        .waits(&[(MaxDeleting, Stop, Some(1), Shrunk), (MaxDeleting, Stop, Some(3), NotNeeded)]);
}

#[test]
fn after_a_shrink_a_replaced_vm_is_called_replaced() {
    Story::new(limits(0, 2), 2, 1)
        .then(|group| group.resize(1))
        .orders(&[(Retire, 1, Shrunk), (Stop, 1, Shrunk)])
        .fails(&[0])
        .decides()
        .enters(Status::RunningActual, &[2])
        .orders(&[(Retire, 0, Replaced), (Stop, 0, Replaced)]);
}

#[test]
fn the_cloud_is_named_when_it_holds_something_back() {
    Story::new(Settings { quota: Some(3), ..limits(3, 0) }, 3, 3)
        .then(|group| group.set_zone_state(1, ZoneState::NoCapacity))
        .then(|group| group.set_zone_state(2, ZoneState::Outage))
        .then(|group| group.resize(4))
        .fails(&[1])
        .enters(Status::Stopped, &[2])
        .orders(&[])
        .waits(&[
            (Quota, Create, None, BelowShare),
            (Capacity, Stop, Some(1), Unhealthy),
            (ZoneOutage, Start, Some(2), FoundDown),
        ]);
}

#[test]
fn an_update_restarts_one_vm_and_replaces_another() {
    Story::new(limits(1, 1), 3, 1)
        .then(|group| group.change_template(UpdateAction::Restart))
        .orders(&[(Stop, 0, Outdated), (Create, 3, ReplacesOutdated(vm(1)))])
        .waits(&[
            (MaxUnavailable, Stop, Some(1), Outdated),
            (MaxUnavailable, Stop, Some(2), Outdated),
            (MaxExpansion, Create, Some(2), ReplacesOutdated(vm(2))),
        ])
        .enters(Status::Stopped, &[0])
        .orders(&[(Update, 0, Outdated)])
        .enters(Status::Stopped, &[0])
        .orders(&[(Start, 0, Outdated)]);
}

#[test]
fn an_outdated_vm_whose_replacement_is_coming_does_not_wait() {
    Story::new(limits(1, 1), 2, 1)
        .then(|group| group.change_template(UpdateAction::Restart))
        .decides()
        .waits(&[]);
}

#[test]
fn the_harsher_of_two_updates_holds_even_for_a_vm_that_is_already_stopped() {
    Story::new(Settings { strategy: Strategy::Opportunistic, ..limits(1, 0) }, 2, 1)
        .enters(Status::Stopped, &[1])
        .then(|group| group.change_template(UpdateAction::Recreate))
        .then(|group| group.change_template(UpdateAction::Restart))
        .orders(&[(Retire, 1, FoundDown), (Delete, 1, FoundDown)]);
}

#[test]
fn a_recreated_vm_holds_the_budget_until_its_stand_in_is_running() {
    Story::new(Settings { auto_healing_action: HealingAction::Recreate, ..limits(1, 0) }, 3, 1)
        .fails(&[0, 1])
        .orders(&[(Retire, 0, Unhealthy), (Stop, 0, Unhealthy)])
        .enters(Status::Deleted, &[0])
        .orders(&[(Create, 3, Recreation)])
        .then(|group| group.resize(4))
        .orders(&[(Create, 4, BelowShare)])
        .enters(Status::RunningActual, &[3])
        .orders(&[(Retire, 1, Unhealthy), (Stop, 1, Unhealthy)]);
}

#[test]
fn a_deadline_no_longer_counts_once_the_vm_has_moved_on() {
    for next in [Status::OpeningTraffic, Status::RunningActual] {
        Story::new(limits(1, 0), 1, 1)
            .then(|group| group.resize(2))
            .decides()
            .enters(Status::CheckingHealth, &[1])
            .sees(Observation::MissedDeadline, &[0, 1])
            .enters(next, &[1])
            .orders(&[]);
    }
}

#[test]
fn a_new_vm_that_misses_its_deadline_is_removed() {
    Story::new(limits(1, 0), 1, 1)
        .then(|group| group.resize(2))
        .decides()
        .enters(Status::CheckingHealth, &[1])
        .sees(Observation::MissedDeadline, &[1])
        .orders(&[(Retire, 1, MissedDeadline), (Stop, 1, MissedDeadline)]);
}

#[test]
fn a_new_vm_that_is_found_down_is_started_and_stays_new() {
    Story::new(limits(1, 1), 1, 1)
        .then(|group| group.resize(2))
        .decides()
        .enters(Status::Stopped, &[1])
        .orders(&[(Start, 1, FoundDown)]);
}

#[test]
fn a_vm_that_recovers_before_its_turn_is_left_alone() {
    Story::new(limits(1, 0), 2, 1).fails(&[0]).sees(Observation::Healthy, &[0]).orders(&[]);
}

#[test]
fn a_status_that_is_older_than_an_order_changes_nothing() {
    Story::new(limits(1, 0), 2, 1)
        .fails(&[0, 1])
        .decides()
        .enters(Status::RunningActual, &[0])
        .enters(Status::CheckingHealth, &[0])
        .orders(&[])
        .enters(Status::Stopped, &[0])
        .orders(&[(Start, 0, Unhealthy)]);
    Story::new(limits(1, 0), 2, 1)
        .enters(Status::Stopped, &[1])
        .then(|group| group.resize(1))
        .decides()
        .enters(Status::Stopped, &[1])
        .orders(&[]);
}

#[test]
fn news_of_a_deleted_vm_does_not_reach_the_vm_that_follows_it() {
    let mut story = Story::new(limits(1, 0), 2, 2);
    let deleted = story.vm(1);
    story.enters(Status::Deleted, &[1]);
    assert_eq!((story.group.zone_of(deleted), story.group.vms().count()), (None, 1));
    story
        .orders(&[(Create, 2, BelowShare)])
        .enters(Status::RunningActual, &[2])
        .then(|group| group.observe(deleted, Observation::Unhealthy, 9))
        .orders(&[]);
    assert_eq!(story.group.zone_of(story.vm(2)), Some(1));
}

#[test]
fn a_paused_group_neither_acts_nor_waits() {
    Story::new(limits(1, 0), 2, 1)
        .fails(&[0])
        .decides()
        .then(|group| group.set_paused(true))
        .fails(&[1])
        .enters(Status::Stopped, &[0])
        .orders(&[])
        .waits(&[])
        .then(|group| group.set_paused(false))
        .orders(&[(Start, 0, Unhealthy)]);
}

#[test]
fn growth_adds_to_the_smallest_share_and_prefers_a_working_zone() {
    let mut story = Story::new(limits(1, 0), 3, 3);
    assert_eq!(story.then(|group| group.resize(5)).shares(), [2, 2, 1]);
    story.then(|group| group.set_zone_state(2, ZoneState::Outage));
    assert_eq!(story.then(|group| group.resize(6)).shares(), [2, 2, 2]);
    story.then(|group| group.set_zone_state(0, ZoneState::Outage));
    assert_eq!(story.then(|group| group.resize(7)).shares(), [2, 3, 2]);
    assert_eq!(story.group.target(), 7);
}

#[test]
fn a_shrink_takes_from_failed_then_recovering_then_the_last_largest() {
    let shares = |target| {
        let mut story = Story::new(limits(1, 0), 9, 3);
        story.enters(Status::Stopped, &[0]).fails(&[1]).then(|group| group.resize(target)).shares()
    };
    assert_eq!([8, 7, 6, 5].map(shares), [[3, 2, 3], [2, 2, 3], [2, 2, 2], [2, 2, 1]]);
}

#[test]
fn a_failed_vm_that_is_going_anyway_does_not_draw_a_second_shrink() {
    let mut story = Story::new(limits(1, 0), 4, 2);
    story.fails(&[0]).then(|group| group.resize(3)).then(|group| group.resize(2));
    assert_eq!(story.shares(), [1, 1]);
}

#[test]
fn a_resize_abandons_a_move_between_zones() {
    let mut story = Story::new(Settings { healing: Healing::RestartFirst, ..limits(0, 1) }, 4, 2);
    story
        .fails(&[0, 2])
        .then(|group| group.resize(2))
        .decides()
        .enters(Status::Deleted, &[0, 2])
        .orders(&[(Create, 4, BelowShare)])
        .then(|group| group.resize(3))
        .enters(Status::RunningActual, &[4])
        .orders(&[]);
    assert_eq!(story.shares(), [1, 2]);
}
