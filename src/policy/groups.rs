//! The groups behind one balancer: one for all the zones, or one for each.

use super::{Action, Group, Observation, Operation, Reason, Status, UpdateAction, VmId};
use super::{Backlog, Wait, ZoneState, decide, waits};
use crate::model::{GroupSpec, dealt};

/// Answers as a single [`Group`] does, with zones and VMs numbered over the whole.
pub(crate) enum Groups {
    One(Group),
    PerZone(PerZone),
}

pub(crate) struct PerZone {
    /// By zone. Each has one zone, and numbers its VMs by itself.
    groups: Vec<Group>,
    /// The cloud's, so they share it.
    quota: Option<u32>,
    /// By `VmId::index`.
    members: Vec<Member>,
    /// By zone, and then by the index that its group gave the VM.
    ids: Vec<Vec<VmId>>,
    /// Indexes of deleted VMs.
    free: Vec<usize>,
    next_number: u32,
}

#[derive(Clone, Copy)]
struct Member {
    id: VmId,
    zone: usize,
    /// What its group calls it.
    own_id: VmId,
}

impl Groups {
    pub fn running(spec: &GroupSpec) -> Self {
        match spec.per_zone {
            false => Self::One(Group::running(spec.settings, spec.size, spec.zones.len())),
            true => Self::PerZone(PerZone::running(spec)),
        }
    }

    #[inline(always)]
    pub fn decide(&mut self, actions: &mut Vec<Action>) {
        match self {
            Self::One(group) => decide(group, actions),
            Self::PerZone(all) => all.decide(actions),
        }
    }

    pub fn waits(&self) -> Vec<Wait> {
        match self {
            Self::One(group) => waits(group),
            Self::PerZone(all) => (0..all.groups.len()).flat_map(|zone| all.waits(zone)).collect(),
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, vm: VmId, observation: Observation, now: u64) {
        match self {
            Self::One(group) => group.observe(vm, observation, now),
            Self::PerZone(all) => all.observe(vm, observation, now),
        }
    }

    pub fn vms(&self) -> Vec<VmId> {
        match self {
            Self::One(group) => group.vms().collect(),
            Self::PerZone(all) => {
                all.members.iter().filter_map(|it| all.find(it.id)).map(|it| it.id).collect()
            }
        }
    }

    pub fn target(&self) -> u32 {
        self.each().iter().map(Group::target).sum()
    }

    pub fn share(&self, zone: usize) -> u32 {
        let (group, zone) = self.place(zone);
        self.each()[group].share(zone)
    }

    pub fn backlog(&self, zone: usize) -> Backlog {
        let (group, zone) = self.place(zone);
        self.each()[group].backlog(zone)
    }

    pub fn vacancies(&self, zone: usize) -> u32 {
        let (group, zone) = self.place(zone);
        self.each()[group].vacancies(zone)
    }

    /// Each group's in the order in which a shrink should remove them.
    pub fn zones_of_broken(&self) -> Vec<usize> {
        let of = |(first, group): (usize, &Group)| {
            group.zones_of_broken().into_iter().map(move |zone| first + zone)
        };
        self.each().iter().enumerate().flat_map(of).collect()
    }

    pub fn resize(&mut self, target: u32) {
        let count = self.each().len();
        for (index, group) in self.each_mut().iter_mut().enumerate() {
            group.resize(dealt(target, count, index));
        }
    }

    pub fn set_share(&mut self, zone: usize, share: u32) {
        let (group, zone) = self.place(zone);
        self.each_mut()[group].set_share(zone, share);
    }

    pub fn set_zone_state(&mut self, zone: usize, state: ZoneState) {
        let (group, zone) = self.place(zone);
        self.each_mut()[group].set_zone_state(zone, state);
    }

    pub fn change_template(&mut self, action: UpdateAction) {
        self.each_mut().iter_mut().for_each(|group| group.change_template(action));
    }

    pub fn set_outdated(&mut self, vm: VmId, action: Option<UpdateAction>) {
        match self {
            Self::One(group) => group.set_outdated(vm, action),
            Self::PerZone(all) => {
                let Member { zone, own_id, .. } = all.members[vm.index()];
                all.groups[zone].set_outdated(own_id, action);
            }
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.each_mut().iter_mut().for_each(|group| group.set_paused(paused));
    }

    pub fn set_evens_out(&mut self, evens_out: bool) {
        self.each_mut().iter_mut().for_each(|group| group.set_evens_out(evens_out));
    }

    /// The group that has this zone, and the zone's number there.
    fn place(&self, zone: usize) -> (usize, usize) {
        match self {
            Self::One(_) => (0, zone),
            Self::PerZone(_) => (zone, 0),
        }
    }

    fn each(&self) -> &[Group] {
        match self {
            Self::One(group) => std::slice::from_ref(group),
            Self::PerZone(all) => &all.groups,
        }
    }

    fn each_mut(&mut self) -> &mut [Group] {
        match self {
            Self::One(group) => std::slice::from_mut(group),
            Self::PerZone(all) => &mut all.groups,
        }
    }
}

impl PerZone {
    fn running(spec: &GroupSpec) -> Self {
        let zones = spec.zones.len();
        let group = |zone| Group::running(spec.settings, dealt(spec.size, zones, zone), 1);
        let mut all = Self {
            groups: (0..zones).map(group).collect(),
            quota: spec.settings.quota,
            members: Vec::new(),
            ids: vec![Vec::new(); zones],
            free: Vec::new(),
            next_number: 0,
        };
        for vm in 0..spec.size as usize {
            all.add(vm % zones, all.groups[vm % zones].vms[vm / zones].id);
        }
        all
    }

    #[inline(never)]
    fn decide(&mut self, actions: &mut Vec<Action>) {
        for zone in 0..self.groups.len() {
            let first = actions.len();
            self.update_quota(zone);
            decide(&mut self.groups[zone], actions);
            for action in &mut actions[first..] {
                if action.operation == Operation::Create {
                    self.add(zone, action.vm);
                }
                let (vm, reason) = (self.id(zone, action.vm), self.reason(zone, action.reason));
                *action = Action { vm, zone, reason, ..*action };
            }
        }
        // The waits must know what the later groups have taken.
        (0..self.groups.len()).for_each(|zone| self.update_quota(zone));
    }

    /// Leaves a group what the others do not use.
    fn update_quota(&mut self, zone: usize) {
        let existing = (self.members.len() - self.free.len()) as u32;
        let group = &mut self.groups[zone];
        let elsewhere = existing - group.existing();
        group.settings.quota = self.quota.map(|quota| quota.saturating_sub(elsewhere));
    }

    fn waits(&self, zone: usize) -> impl Iterator<Item = Wait> {
        waits(&self.groups[zone]).into_iter().map(move |wait| Wait {
            vm: wait.vm.map(|vm| self.id(zone, vm)),
            zone,
            reason: self.reason(zone, wait.reason),
            ..wait
        })
    }

    #[inline(never)]
    fn observe(&mut self, vm: VmId, observation: Observation, now: u64) {
        let Some(Member { zone, own_id, .. }) = self.find(vm) else { return };
        self.groups[zone].observe(own_id, observation, now);
        if observation == Observation::Status(Status::Deleted) {
            self.free.push(vm.index());
        }
    }

    /// Unless it has been deleted.
    fn find(&self, vm: VmId) -> Option<Member> {
        let member = self.members.get(vm.index()).copied();
        member.filter(|it| it.id == vm && self.groups[it.zone].find(it.own_id).is_some())
    }

    fn add(&mut self, zone: usize, own_id: VmId) {
        let id = VmId::new(self.next_number, self.free.pop().unwrap_or(self.members.len()));
        self.next_number += 1;
        put(&mut self.members, id.index(), Member { id, zone, own_id });
        put(&mut self.ids[zone], own_id.index(), id);
    }

    fn id(&self, zone: usize, own_id: VmId) -> VmId {
        self.ids[zone][own_id.index()]
    }

    fn reason(&self, zone: usize, reason: Reason) -> Reason {
        match reason {
            Reason::ReplacesBroken(vm) => Reason::ReplacesBroken(self.id(zone, vm)),
            Reason::ReplacesOutdated(vm) => Reason::ReplacesOutdated(self.id(zone, vm)),
            other => other,
        }
    }
}

/// In a place that is reused, or at the end.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
