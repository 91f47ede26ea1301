//! The VMs in trouble, counted by kind, so that a span costs the same in a group of any size.

use super::Source;
use super::blame::Blames;
use crate::model::GroupSpec;
use crate::sim::{Activity, Inspect, Stage, Trouble};

/// All that matters of a VM in trouble.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plight {
    pub source: Source,
    pub trouble: Trouble,
    /// An overload has had it stopped.
    pub is_casualty: bool,
}

impl Plight {
    /// An overloaded VM fails its checks, is ejected and comes back, over and over. No limit and no
    /// balancer is to blame for any of that.
    fn of(vm: usize, mut trouble: Trouble, blames: &Blames) -> Self {
        if blames.is_overloaded(vm) && !trouble.activity.is_serving() {
            trouble.activity = Activity::In(Stage::Overloaded);
        } else if let Some(stage) = blames.detour(vm)
            && let Activity::In(Stage::Stopping | Stage::Booting | Stage::Opening) =
                trouble.activity
        {
            trouble.activity = Activity::In(stage);
        }
        let source = trouble.event.map_or(blames.of(vm).source, Source::Event);
        Self { source, trouble, is_casualty: blames.is_casualty(vm) }
    }
}

/// A VM in trouble is `changed`, or else rightly counted.
pub(super) struct Roster {
    /// Perhaps with repeats. Once it is as long as `entries`, it stands for every VM.
    changed: Vec<usize>,
    /// By `VmId::index`: as what each is counted.
    entries: Vec<Option<Plight>>,
    zones: Vec<ZoneCounts>,
    has_news: bool,
}

#[derive(Clone, Default)]
struct ZoneCounts {
    kinds: Vec<(Plight, u32)>,
    has_changed: bool,
}

impl Roster {
    pub fn new(group: &GroupSpec) -> Self {
        Self {
            changed: Vec::new(),
            entries: vec![None; group.size as usize],
            zones: vec![ZoneCounts::default(); group.zones.len()],
            has_news: false,
        }
    }

    /// A list that stood for every VM still does, as the new one makes it longer too.
    pub fn add_vm(&mut self, vm: usize) {
        if vm == self.entries.len() {
            self.entries.push(None);
            self.changed.push(vm);
        } else {
            self.note(vm);
        }
    }

    pub fn vms(&self) -> usize {
        self.entries.len()
    }

    /// Its trouble may have changed.
    #[inline(always)]
    pub fn note(&mut self, vm: usize) {
        if self.changed.len() < self.entries.len() {
            self.list(vm);
        }
    }

    #[cold]
    fn list(&mut self, vm: usize) {
        if self.changed.last() != Some(&vm) {
            self.changed.push(vm);
        }
    }

    /// Brings the counts up to date.
    #[inline]
    pub fn count(&mut self, blames: &Blames, sim: &dyn Inspect) {
        if self.changed.len() >= self.entries.len() {
            self.changed.clear();
            self.changed.extend(0..self.entries.len());
        }
        let plight = |vm| sim.trouble(vm).map(|trouble| Plight::of(vm, trouble, blames));
        while let Some(vm) = self.changed.pop() {
            let new = plight(vm);
            if self.entries[vm] != new {
                let old = std::mem::replace(&mut self.entries[vm], new);
                old.inspect(|&old| self.remove(old));
                new.inspect(|&new| self.add(new));
            }
        }
        // The first few are enough to find a change that no event tells of.
        for (vm, entry) in self.entries.iter().enumerate().take(8) {
            debug_assert_eq!(*entry, plight(vm), "VM {vm}");
        }
    }

    /// Whether any zone's counts have changed since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// The zone's counts, and whether they have changed since the last call.
    pub fn of(&mut self, zone: usize) -> (&[(Plight, u32)], bool) {
        let zone = &mut self.zones[zone];
        (&zone.kinds, std::mem::take(&mut zone.has_changed))
    }

    fn add(&mut self, plight: Plight) {
        let zone = &mut self.zones[plight.trouble.zone];
        match zone.kinds.iter_mut().find(|it| it.0 == plight) {
            Some((_, count)) => *count += 1,
            None => zone.kinds.push((plight, 1)),
        }
        (zone.has_changed, self.has_news) = (true, true);
    }

    fn remove(&mut self, plight: Plight) {
        let zone = &mut self.zones[plight.trouble.zone];
        let Some(place) = zone.kinds.iter().position(|it| it.0 == plight) else { return };
        zone.kinds[place].1 -= 1;
        if zone.kinds[place].1 == 0 {
            zone.kinds.swap_remove(place);
        }
        (zone.has_changed, self.has_news) = (true, true);
    }
}
