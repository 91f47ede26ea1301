//! A queue of VMs.

use std::collections::BTreeSet;

use super::VmId;

/// A place in a queue: the lowest rank goes first, then the lowest number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueKey {
    pub rank: u64,
    pub vm: VmId,
}

impl QueueKey {
    /// A place behind every broken VM.
    pub fn last(vm: VmId) -> Self {
        Self { rank: u64::MAX, vm }
    }
}

/// An ordered set. It nearly always holds one VM or none, so the first is kept out of the tree.
#[derive(Clone, Debug, Default)]
pub(super) struct VmQueue {
    first: Option<QueueKey>,
    rest: BTreeSet<QueueKey>,
}

impl VmQueue {
    pub fn first(&self) -> Option<QueueKey> {
        self.first
    }

    pub fn len(&self) -> u32 {
        u32::from(self.first.is_some()) + self.rest.len() as u32
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = QueueKey> {
        self.first.into_iter().chain(self.rest.iter().copied())
    }

    #[inline]
    pub fn insert(&mut self, key: QueueKey) {
        match self.first {
            None => self.first = Some(key),
            Some(first) => self.insert_beside(first, key),
        }
    }

    /// The key must be in the queue.
    pub fn remove(&mut self, key: QueueKey) {
        if self.rest.is_empty() {
            debug_assert_eq!(self.first, Some(key));
            self.first = None;
        } else {
            self.remove_from_many(key);
        }
    }

    #[cold]
    fn insert_beside(&mut self, first: QueueKey, key: QueueKey) {
        self.first = Some(first.min(key));
        self.rest.insert(first.max(key));
    }

    #[cold]
    fn remove_from_many(&mut self, key: QueueKey) {
        if self.first == Some(key) {
            self.first = self.rest.pop_first();
        } else {
            self.rest.remove(&key);
        }
    }
}
