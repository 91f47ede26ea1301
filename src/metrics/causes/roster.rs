//! The VMs in trouble, counted by kind, so that a span costs the same in a group of any size.

use super::Source;
use super::blame::Blames;
use crate::sim::{Inspect, Trouble};

/// All that matters of a VM in trouble.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Plight {
    pub source: Source,
    pub trouble: Trouble,
}

/// A VM in trouble is `changed`, or else rightly `counted`.
pub(super) struct Roster {
    changed: Vec<usize>,
    /// By `VmId::index`.
    is_changed: Vec<bool>,
    /// By `VmId::index`: as what each is counted.
    entries: Vec<Option<Plight>>,
    counted: Vec<(Plight, u32)>,
}

impl Roster {
    pub fn new(vms: usize) -> Self {
        let (changed, entries, counted) = Default::default();
        Self { changed, is_changed: vec![false; vms], entries, counted }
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
                self.counted.iter_mut().filter(|it| it.0 == old).for_each(|it| it.1 -= 1);
            }
            self.is_changed[vm]
        });
        self.counted.retain(|(_, count)| *count > 0);
    }

    /// Brings the counts up to date.
    pub fn count(&mut self, blames: &Blames, sim: &dyn Inspect) {
        self.entries.resize(self.is_changed.len(), None);
        for vm in self.changed.drain(..) {
            self.is_changed[vm] = false;
            let source =
                |trouble: Trouble| trouble.event.map_or(blames.of(vm).source, Source::Event);
            let new = sim.trouble(vm).map(|trouble| Plight { source: source(trouble), trouble });
            let old = std::mem::replace(&mut self.entries[vm], new);
            self.counted.iter_mut().filter(|it| Some(it.0) == old).for_each(|it| it.1 -= 1);
            match self.counted.iter_mut().find(|it| Some(it.0) == new) {
                Some((_, count)) => *count += 1,
                None => self.counted.extend(new.map(|plight| (plight, 1))),
            }
        }
        self.counted.retain(|(_, count)| *count > 0);
    }

    pub fn counts(&self) -> &[(Plight, u32)] {
        &self.counted
    }
}
