//! The rules of the manual, written as plainly as can be: no index, and a scan for every count.

use std::cmp::Reverse;

use crate::policy::vm::Class::{self, *};
use crate::policy::vm::Stage;
use crate::policy::{
    Healing, HealingAction, Operation, Settings, Strategy, UpdateAction, ZoneState,
};

/// Its number is its index.
#[derive(Clone, Copy, Debug)]
pub struct PlainVm {
    pub zone: usize,
    pub class: Class,
    pub stage: Stage,
    pub outdated: Option<UpdateAction>,
    pub expired: bool,
    pub overdue: bool,
    /// When it broke or, if it has not, when it expired or missed its deadline.
    pub since: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PlainZone {
    pub share: u32,
    pub state: ZoneState,
    pub recreating: u32,
}

#[derive(Clone, Debug)]
pub struct Twin {
    pub settings: Settings,
    pub zones: Vec<PlainZone>,
    pub vms: Vec<PlainVm>,
    /// The zones that a place is moving from and to. It is in both their shares.
    pub moving: Option<(usize, usize)>,
    pub orders: Vec<(Operation, u32, usize)>,
}

const MEMBERS: [Class; 5] = [Failed, Recovering, Outdated, Updating, Fit];
const SOUND: [Class; 3] = [Fit, Updating, New];

impl Twin {
    pub fn pass(&mut self) {
        if let Some((from, _)) = self.moving.filter(|&(_, to)| self.vacancies(to) == 0) {
            self.moving = None;
            self.zones[from].share -= 1;
            self.zones[from].recreating = self.zones[from].recreating.min(self.vacancies(from));
        }
        for vm in self.in_turn(|vm| vm.class == Leaving && vm.stage == Stage::Stopped) {
            self.order(Operation::Delete, vm, Stage::Deleting);
        }
        self.halt();
        self.remove_all(self.excess(|class| class.is_broken()));
        self.restart_failed();
        self.remove_all(self.excess(|class| !class.is_broken()));
        self.restart_failed();
        self.cancel();
        self.start();
        self.grow();
        self.update();
        self.expand();
        self.even_out();
    }

    fn even_out(&mut self) {
        let zones = 0..self.zones.len();
        let at_rest = self.vms.iter().all(|vm| vm.class == Fit)
            && self.moving.is_none()
            && zones.clone().all(|zone| self.count(zone, &[Fit]) == self.zones[zone].share);
        let mut open: Vec<usize> = zones.filter(|&zone| self.is_open(zone)).collect();
        open.sort_by_key(|&zone| self.zones[zone].share);
        let [to, .., from] = open[..] else { return };
        let is_due = self.settings.healing == Healing::RestartFirst
            && !self.settings.auto_scaled
            && self.zones[from].share > self.zones[to].share + 1;
        if !at_rest || !is_due {
            return;
        }
        if self.settings.max_unavailable > 0 {
            self.zones[from].share -= 1;
            self.zones[to].share += 1;
            self.remove_all(self.excess(|_| true));
        }
        self.try_to_create(to);
    }

    fn halt(&mut self) {
        let mut due = self.in_turn(|vm| vm.expired || vm.overdue);
        due.sort_by_key(|&vm| (self.vms[vm].since, vm));
        for vm in due {
            match self.vms[vm] {
                _ if !self.stop_permit() => {}
                PlainVm { overdue: true, class: New, .. } => self.remove_all(vec![vm]),
                PlainVm { overdue: true, .. }
                    if self.settings.max_unavailable == 0
                        && self.settings.auto_healing_action == HealingAction::Restart =>
                {
                    self.recreate(vm)
                }
                PlainVm { overdue: true, class, .. } | PlainVm { class: class @ New, .. } => {
                    self.stop(vm, class)
                }
                _ => self.stop(vm, Recovering),
            }
        }
    }

    fn excess(&self, wanted: fn(Class) -> bool) -> Vec<usize> {
        let mut members = self.in_turn(|vm| MEMBERS.contains(&vm.class));
        let youth = |vm: usize| if self.vms[vm].class == Fit { vm } else { 0 };
        members.sort_by_key(|&vm| (self.vms[vm].class, Reverse(youth(vm))));
        let keeps_healthy =
            self.settings.auto_scaled && self.settings.strategy == Strategy::Opportunistic;
        let mut picked = self.beyond_share(members, &MEMBERS);
        picked.retain(|&vm| {
            wanted(self.vms[vm].class) && (self.vms[vm].class.is_broken() || !keeps_healthy)
        });
        picked
    }

    fn cancel(&mut self) {
        let youngest_first = self.in_turn(|vm| vm.class == New).into_iter().rev().collect();
        self.remove_all(self.beyond_share(youngest_first, &SOUND));
    }

    /// As many of each zone's candidates as the zone has VMs of these classes beyond its share.
    fn beyond_share(&self, mut candidates: Vec<usize>, classes: &[Class]) -> Vec<usize> {
        let beyond =
            |zone| i64::from(self.count(zone, classes)) - i64::from(self.zones[zone].share);
        let mut left: Vec<i64> = (0..self.zones.len()).map(beyond).collect();
        candidates.retain(|&vm| {
            left[self.vms[vm].zone] -= 1;
            left[self.vms[vm].zone] >= 0
        });
        candidates
    }

    fn restart_failed(&mut self) {
        let (limit, action) = (self.settings.max_unavailable, self.settings.auto_healing_action);
        for vm in self.in_turn(|vm| vm.class == Failed && self.is_open(vm.zone)) {
            let sum = |of: &dyn Fn(usize) -> u32| -> u32 {
                (0..self.zones.len())
                    .filter(|&zone| self.zones[zone].state != ZoneState::Outage)
                    .map(of)
                    .sum()
            };
            let running = sum(&|zone| self.count(zone, &[Fit, Outdated, Failed]));
            let returning = sum(&|zone| {
                self.count(zone, &[Recovering, Updating]) + self.zones[zone].recreating
            });
            let budget = running + limit > sum(&|zone| self.zones[zone].share) || returning < limit;
            match action {
                _ if limit == 0 || !budget || !self.stop_permit() => {}
                HealingAction::Restart => self.stop(vm, Recovering),
                HealingAction::Recreate => self.recreate(vm),
                HealingAction::None => {}
            }
        }
    }

    fn start(&mut self) {
        let action = self.settings.auto_healing_action;
        let is_wanted = |vm: &PlainVm| {
            vm.stage == Stage::Stopped
                && vm.class != Leaving
                && (vm.class, action) != (Recovering, HealingAction::None)
        };
        let needs_recreating = |vm: &PlainVm| {
            vm.outdated == Some(UpdateAction::Recreate)
                || (vm.class, action) == (Recovering, HealingAction::Recreate)
        };
        for vm in self.in_turn(|vm| is_wanted(vm) && needs_recreating(vm) && self.is_open(vm.zone))
        {
            self.recreate(vm);
        }
        for vm in self.in_turn(|vm| is_wanted(vm) && !needs_recreating(vm) && vm.outdated.is_some())
        {
            self.order(Operation::Update, vm, Stage::Updating);
        }
        for vm in self.in_turn(|vm| is_wanted(vm) && !needs_recreating(vm) && self.is_open(vm.zone))
        {
            if self.start_permit() {
                self.order(Operation::Start, vm, Stage::Starting);
            }
        }
    }

    fn grow(&mut self) {
        for zone in 0..self.zones.len() {
            for _ in self.count(zone, &MEMBERS) + self.count(zone, &[New])..self.zones[zone].share {
                self.try_to_create(zone);
            }
        }
    }

    fn update(&mut self) {
        let limit = self.settings.max_unavailable;
        for vm in self.in_turn(|vm| vm.class == Outdated && self.is_open(vm.zone)) {
            let PlainVm { zone, outdated, .. } = self.vms[vm];
            let is_short = self.count(zone, &SOUND) < self.zones[zone].share;
            let budget = self.in_stages(&[Stage::Running]) + limit > self.target();
            match outdated {
                _ if limit == 0 || !is_short || !budget || !self.stop_permit() => {}
                Some(UpdateAction::Recreate) => {
                    self.recreate(vm);
                    self.grow();
                }
                _ => self.stop(vm, Updating),
            }
        }
    }

    fn expand(&mut self) {
        let heals = self.settings.auto_healing_action != HealingAction::None;
        let races = self.settings.healing == Healing::Race;
        let wants_one = |vm: &PlainVm| match vm.class {
            Failed => heals,
            Recovering => heals && races,
            class => class == Outdated,
        };
        let spare = |zone| self.count(zone, &[New]).saturating_sub(self.vacancies(zone));
        let mut spare: Vec<u32> = (0..self.zones.len()).map(spare).collect();
        for vm in self.in_turn(wants_one) {
            let zone = self.vms[vm].zone;
            let sound =
                self.count(zone, &SOUND) + if races { 0 } else { self.count(zone, &[Recovering]) };
            if spare[zone] > 0 {
                spare[zone] -= 1;
            } else if self.settings.max_expansion > 0 && sound < self.zones[zone].share {
                self.try_to_create(zone);
            }
        }
    }

    fn try_to_create(&mut self, zone: usize) {
        let most = (self.target() + self.settings.max_expansion)
            .min(self.settings.quota.unwrap_or(u32::MAX));
        if (self.vms.len() as u32) < most && self.is_open(zone) && self.start_permit() {
            let (class, stage) = (New, Stage::Creating);
            self.vms.push(PlainVm {
                zone,
                class,
                stage,
                outdated: None,
                expired: false,
                overdue: false,
                since: 0,
            });
            self.order(Operation::Create, self.vms.len() - 1, stage);
        }
    }

    fn remove_all(&mut self, vms: Vec<usize>) {
        for vm in vms {
            let stage = self.vms[vm].stage;
            let is_off = matches!(stage, Stage::Creating | Stage::Stopped | Stage::Updating);
            if is_off || stage == Stage::Stopping || self.stop_permit() {
                self.vms[vm].class = Leaving;
                self.order(Operation::Retire, vm, stage);
                if is_off {
                    self.order(Operation::Delete, vm, Stage::Deleting);
                } else if stage != Stage::Stopping {
                    self.stop(vm, Leaving);
                }
            }
        }
    }

    fn recreate(&mut self, vm: usize) {
        let PlainVm { zone, class, .. } = self.vms[vm];
        self.remove_all(vec![vm]);
        self.zones[zone].recreating =
            self.vacancies(zone).min(self.zones[zone].recreating + u32::from(class != New));
    }

    fn stop(&mut self, vm: usize, becomes: Class) {
        self.vms[vm].class = becomes;
        self.order(Operation::Stop, vm, Stage::Stopping);
    }

    fn order(&mut self, operation: Operation, vm: usize, stage: Stage) {
        self.vms[vm].stage = stage;
        self.orders.push((operation, vm as u32, self.vms[vm].zone));
    }

    /// The longest broken first, then the lowest number.
    fn in_turn(&self, wanted: impl Fn(&PlainVm) -> bool) -> Vec<usize> {
        let mut found: Vec<usize> =
            (0..self.vms.len()).filter(|&vm| wanted(&self.vms[vm])).collect();
        found.sort_by_key(|&vm| {
            if self.vms[vm].class.is_broken() { self.vms[vm].since } else { u64::MAX }
        });
        found
    }

    fn count(&self, zone: usize, classes: &[Class]) -> u32 {
        self.vms.iter().filter(|vm| vm.zone == zone && classes.contains(&vm.class)).count() as u32
    }

    pub fn vacancies(&self, zone: usize) -> u32 {
        self.zones[zone].share.saturating_sub(self.count(zone, &MEMBERS))
    }

    fn in_stages(&self, stages: &[Stage]) -> u32 {
        self.vms.iter().filter(|vm| stages.contains(&vm.stage)).count() as u32
    }

    fn target(&self) -> u32 {
        self.zones.iter().map(|zone| zone.share).sum::<u32>() - u32::from(self.moving.is_some())
    }

    fn is_open(&self, zone: usize) -> bool {
        self.zones[zone].state == ZoneState::Available
    }

    fn stop_permit(&self) -> bool {
        self.settings.max_deleting == 0
            || self.in_stages(&[Stage::Stopping]) < self.settings.max_deleting
    }

    fn start_permit(&self) -> bool {
        let limit = self.settings.max_creating;
        limit == 0 || self.in_stages(&[Stage::Creating, Stage::Starting]) < limit
    }
}
