//! In every state the policy orders what its twin does, and a second pass orders nothing.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::shortcuts;
use super::twin::{PlainVm, PlainZone, Twin};
use crate::policy::shares::Move;
use crate::policy::vm::{Class, Stage};
use crate::policy::{
    Group, Healing, HealingAction, Observation, Settings, Strategy, UpdateAction, ZoneState, decide,
};

/// Every class in every stage that it can be in, with every mark that matters there.
fn every_kind_of_vm() -> Vec<PlainVm> {
    use Stage::*;
    let returning = [Stopping, Stopped, Updating, Starting, Verifying];
    let classes: [(Class, &[Stage]); 7] = [
        (Class::Fit, &[Running]),
        (Class::Outdated, &[Running]),
        (Class::Failed, &[Running]),
        (Class::Recovering, &returning),
        (Class::Updating, &returning),
        (Class::New, &[Creating, Stopping, Stopped, Updating, Starting, Verifying]),
        (Class::Leaving, &[Stopping, Stopped, Deleting]),
    ];
    let mut kinds = Vec::new();
    for (class, stages) in classes {
        for &stage in stages {
            let outdated = (class == Class::Outdated).then_some(UpdateAction::Restart);
            let vm = PlainVm {
                zone: 0,
                class,
                stage,
                outdated,
                expired: false,
                overdue: false,
                since: 0,
            };
            kinds.push(vm);
            if stage == Stopped && class != Class::Leaving {
                kinds.push(PlainVm { outdated: Some(UpdateAction::Restart), ..vm });
            }
            if matches!(stage, Verifying | Running) {
                kinds.push(PlainVm { expired: true, ..vm });
            }
            if stage == Verifying {
                kinds.push(PlainVm { overdue: true, ..vm });
            }
        }
    }
    kinds
}

/// Every choice of up to three, in any order and with repeats.
fn every_group(kinds: &[PlainVm]) -> Vec<Vec<PlainVm>> {
    let mut groups = vec![vec![]];
    for (i, &first) in kinds.iter().enumerate() {
        groups.push(vec![first]);
        for (j, &second) in kinds.iter().enumerate().skip(i) {
            groups.push(vec![first, second]);
            groups.extend(kinds[j..].iter().map(|&third| vec![first, second, third]));
        }
    }
    groups
}

fn check(mut twin: Twin) {
    let mut group = Group::running(twin.settings, 0, twin.zones.len());
    for vm in &twin.vms {
        let id = group.add_vm(vm.zone, vm.stage, Class::Fit);
        group.vms[id.index()].outdated = vm.outdated;
        match vm.class {
            Class::Leaving => group.mark_leaving(id),
            class => group.entry(id).set_class(class, vm.since),
        }
        group.entry(id).update_pending(None);
        for (seen, observation) in
            [(vm.expired, Observation::Expired), (vm.overdue, Observation::MissedDeadline)]
        {
            if seen {
                group.observe(id, observation, vm.since);
            }
        }
    }
    for (index, zone) in twin.zones.iter().enumerate() {
        group.set_share(index, zone.share);
        group.set_zone_state(index, zone.state);
        group.zones[index].recreating = zone.recreating;
    }
    if let Some((from, to)) = twin.moving {
        (group.moving, group.target) = (Some(Move { from, to }), group.target - 1);
    }

    let before = twin.clone();
    twin.pass();
    let mut actions = Vec::new();
    decide(&mut group, &mut actions);
    let orders: Vec<_> =
        actions.iter().map(|action| (action.operation, action.vm.number(), action.zone)).collect();
    assert_eq!(orders, twin.orders, "{before:#?}");
    shortcuts::assert_exact(&group);

    actions.clear();
    decide(&mut group, &mut actions);
    assert_eq!(actions, [], "a second pass after {orders:?} on {before:#?}");
}

fn zone(share: u32) -> PlainZone {
    PlainZone { share, ..PlainZone::default() }
}

fn any_settings(random: &mut SplitMix64, most: u32) -> Settings {
    let actions = [
        HealingAction::Restart,
        HealingAction::Restart,
        HealingAction::Recreate,
        HealingAction::None,
    ];
    Settings {
        max_unavailable: random.random_range(0..=most),
        max_expansion: random.random_range(0..=most),
        max_creating: random.random_range(0..=most),
        max_deleting: random.random_range(0..=most),
        healing: if random.random() { Healing::Race } else { Healing::RestartFirst },
        auto_healing_action: *actions.choose(random).unwrap(),
        strategy: if random.random_ratio(1, 5) {
            Strategy::Opportunistic
        } else {
            Strategy::Proactive
        },
        quota: random.random_ratio(1, 5).then(|| random.random_range(1..=4 * most)),
        auto_scaled: random.random(),
    }
}

/// Fills in what the enumerations leave open, at random.
fn check_with_any_settings(vms: Vec<PlainVm>, shares: &[u32], most: u32, random: &mut SplitMix64) {
    let zones = shares.iter().copied().map(zone).collect();
    let settings = any_settings(random, most);
    let may_move = settings.max_unavailable == 0 && shares[0] > 0 && shares[1] > 0;
    let moving = (may_move && random.random_ratio(1, 4)).then_some((0, 1));
    let mut twin = Twin { settings, zones, vms, moving, orders: vec![] };
    for vm in &mut twin.vms {
        vm.since = random.random_range(1..4);
        vm.outdated =
            vm.outdated.map(|mild| if random.random() { mild } else { UpdateAction::Recreate });
        vm.class = match (twin.settings.strategy, vm.class) {
            (Strategy::Opportunistic, Class::Outdated) => Class::Fit,
            (Strategy::Opportunistic, Class::Updating) => Class::Recovering,
            (_, class) => class,
        };
    }
    for zone in 0..shares.len() {
        twin.zones[zone].recreating = twin.vacancies(zone).min(random.random_range(0..2));
        twin.zones[zone].state = match random.random_range(0..8) {
            0 => ZoneState::NoCapacity,
            1 => ZoneState::Outage,
            _ => ZoneState::Available,
        };
    }
    check(twin);
}

#[test]
fn every_group_of_up_to_three_vms_in_one_zone_under_every_mix_of_limits() {
    let mut all_settings = Vec::new();
    for (max_unavailable, max_expansion) in [(0, 1), (1, 0), (1, 1), (2, 2)] {
        for (max_creating, max_deleting) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let limits = Settings {
                max_unavailable,
                max_expansion,
                max_creating,
                max_deleting,
                ..Settings::default()
            };
            all_settings.extend([limits, Settings { healing: Healing::RestartFirst, ..limits }]);
        }
    }
    for vms in every_group(&every_kind_of_vm()) {
        for &settings in &all_settings {
            for target in 1..=3 {
                check(Twin {
                    settings,
                    zones: vec![zone(target)],
                    vms: vms.clone(),
                    moving: None,
                    orders: vec![],
                });
            }
        }
    }
}

#[test]
fn every_group_of_up_to_three_vms_in_two_zones() {
    let kinds: Vec<_> =
        every_kind_of_vm().into_iter().flat_map(|vm| [vm, PlainVm { zone: 1, ..vm }]).collect();
    let mut random = SplitMix64::seed_from_u64(1);
    for vms in every_group(&kinds) {
        for shares in [[1, 0], [1, 1], [2, 0], [2, 1], [0, 3]] {
            check_with_any_settings(vms.clone(), &shares, 2, &mut random);
        }
    }
}

#[test]
fn random_groups_of_up_to_sixteen_vms_in_three_zones() {
    let kinds = every_kind_of_vm();
    let running: Vec<_> =
        kinds.iter().copied().filter(|vm| vm.stage == Stage::Running && !vm.expired).collect();
    let mut random = SplitMix64::seed_from_u64(2);
    for _ in 0..100_000 {
        let any_vm = |_| {
            let kinds = if random.random() { &kinds } else { &running };
            PlainVm { zone: random.random_range(0..3), ..*kinds.choose(&mut random).unwrap() }
        };
        let vms = (0..16).map(any_vm).collect::<Vec<_>>()[random.random_range(0..12)..].to_vec();
        let shares = [(); 3].map(|()| random.random_range(0..6));
        check_with_any_settings(vms, &shares, 4, &mut random);
    }
}

#[test]
fn groups_at_rest_with_any_shares() {
    let fit = every_kind_of_vm()[0];
    let mut random = SplitMix64::seed_from_u64(3);
    for _ in 0..10_000 {
        let shares = [(); 3].map(|()| random.random_range(0..5));
        let in_zone = |zone: usize| vec![PlainVm { zone, ..fit }; shares[zone] as usize];
        check_with_any_settings((0..3).flat_map(in_zone).collect(), &shares, 2, &mut random);
    }
}
