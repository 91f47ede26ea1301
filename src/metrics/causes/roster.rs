//! The VMs in trouble, counted by kind, so that a span costs the same in a group of any size.

use super::Source;
use super::blame::Blames;
use crate::model::GroupSpec;
use crate::sim::{Activity, Inspect, Stage, Trouble};

/// All that matters of a VM in trouble.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Plight {
    pub source: Source,
    pub trouble: Trouble,
    /// An overload has had it stopped.
    pub is_casualty: bool,
}

impl Plight {
    /// An overloaded VM fails its checks, is ejected and comes back, over and over. No limit and no
    /// balancer is to blame for any of that.
    #[inline]
    fn of(vm: usize, mut trouble: Trouble, blames: &Blames) -> Self {
        if blames.is_overloaded(vm) && !trouble.activity.is_serving() {
            trouble.activity = Activity::In(Stage::Overloaded);
        }
        let source = trouble.event.map_or(blames.of(vm).source, Source::Event);
        Self { source, trouble, is_casualty: blames.is_casualty(vm) }
    }
}

/// A VM in trouble is `changed`, or else rightly `counted`.
pub(super) struct Roster {
    changed: Vec<usize>,
    /// By `VmId::index`.
    is_changed: Vec<bool>,
    /// By `VmId::index`: as what each is counted.
    entries: Vec<Option<Plight>>,
    counted: Counts,
}

#[derive(Clone, Default)]
struct ZoneCounts {
    kinds: Vec<(Plight, u32)>,
    has_changed: bool,
}

struct Counts {
    zones: Vec<ZoneCounts>,
    vms: u32,
    has_news: bool,
}

impl Counts {
    #[inline]
    fn is_empty(&self) -> bool {
        self.vms == 0
    }

    fn add(&mut self, plight: Plight) {
        let zone = &mut self.zones[plight.trouble.zone];
        match zone.kinds.iter_mut().find(|it| it.0 == plight) {
            Some((_, count)) => *count += 1,
            None => zone.kinds.push((plight, 1)),
        }
        (zone.has_changed, self.has_news, self.vms) = (true, true, self.vms + 1);
    }

    fn remove(&mut self, plight: Plight) {
        let zone = &mut self.zones[plight.trouble.zone];
        let Some(place) = zone.kinds.iter().position(|it| it.0 == plight) else { return };
        zone.kinds[place].1 -= 1;
        if zone.kinds[place].1 == 0 {
            zone.kinds.swap_remove(place);
        }
        (zone.has_changed, self.has_news, self.vms) = (true, true, self.vms - 1);
    }
}

impl Roster {
    pub fn new(group: &GroupSpec) -> Self {
        Self {
            changed: Vec::new(),
            is_changed: vec![false; group.size as usize],
            entries: Vec::new(),
            counted: Counts {
                zones: vec![ZoneCounts::default(); group.zones.len()],
                vms: 0,
                has_news: false,
            },
        }
    }

    pub fn add_vm(&mut self, vm: usize) {
        self.is_changed.resize(self.is_changed.len().max(vm + 1), false);
        self.watch(vm);
    }

    pub fn vms(&self) -> usize {
        self.is_changed.len()
    }

    /// The VM may have got into trouble.
    #[inline(always)]
    pub fn watch(&mut self, vm: usize) {
        if !std::mem::replace(&mut self.is_changed[vm], true) {
            self.changed.push(vm);
        }
    }

    /// Its trouble may have changed.
    #[inline(always)]
    pub fn note(&mut self, vm: usize) {
        if !self.counted.is_empty() {
            self.watch(vm);
        }
    }

    /// The only VM that may be in trouble. That is the usual case, and not worth counting.
    #[inline(always)]
    pub fn lone(&mut self, sim: &dyn Inspect) -> Option<usize> {
        if !self.counted.is_empty() {
            self.drop_recovered(sim);
        }
        match self.changed[..] {
            _ if !self.counted.is_empty() => None,
            [vm] => Some(vm),
            [earlier, vm] if sim.trouble(earlier).is_none() => {
                self.is_changed[earlier] = false;
                self.changed.swap_remove(0);
                Some(vm)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn drop_recovered(&mut self, sim: &dyn Inspect) {
        self.changed.retain(|&vm| {
            self.is_changed[vm] = sim.trouble(vm).is_some();
            if let Some(old) = self.entries.get_mut(vm).and_then(Option::take) {
                self.counted.remove(old);
            }
            self.is_changed[vm]
        });
    }

    /// Brings the counts up to date.
    #[inline]
    pub fn count(&mut self, blames: &Blames, sim: &dyn Inspect) {
        if self.entries.len() < self.is_changed.len() {
            self.entries.resize(self.is_changed.len(), None);
        }
        while let Some(vm) = self.changed.pop() {
            self.is_changed[vm] = false;
            let new = sim.trouble(vm).map(|trouble| Plight::of(vm, trouble, blames));
            if self.entries[vm] != new {
                let old = std::mem::replace(&mut self.entries[vm], new);
                old.inspect(|&old| self.counted.remove(old));
                new.inspect(|&new| self.counted.add(new));
            }
        }
    }

    /// Whether any zone's counts have changed since the last call.
    #[inline]
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.counted.has_news)
    }

    /// The zone's counts, and whether they have changed since the last call.
    #[inline]
    pub fn of(&mut self, zone: usize) -> (&[(Plight, u32)], bool) {
        let zone = &mut self.counted.zones[zone];
        (&zone.kinds, std::mem::take(&mut zone.has_changed))
    }
}
