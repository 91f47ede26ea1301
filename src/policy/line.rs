//! VMs in the order of their turn.

use std::collections::BTreeSet;

use super::VmId;

/// A place in a line: the lowest rank goes first, then the lowest number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub rank: u64,
    pub vm: VmId,
}

impl Ticket {
    /// A place behind every broken VM.
    pub fn last(vm: VmId) -> Self {
        Self { rank: u64::MAX, vm }
    }
}

/// An ordered set. It nearly always holds one VM or none, so the first is kept out of the tree.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    first: Option<Ticket>,
    rest: BTreeSet<Ticket>,
}

impl Line {
    pub fn first(&self) -> Option<Ticket> {
        self.first
    }

    pub fn len(&self) -> u32 {
        u32::from(self.first.is_some()) + self.rest.len() as u32
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Ticket> {
        self.first.into_iter().chain(self.rest.iter().copied())
    }

    #[inline]
    pub fn join(&mut self, ticket: Ticket) {
        match self.first {
            None => self.first = Some(ticket),
            Some(first) => self.join_beside(first, ticket),
        }
    }

    /// The ticket must be in the line.
    #[inline]
    pub fn leave(&mut self, ticket: Ticket) {
        if self.rest.is_empty() {
            debug_assert_eq!(self.first, Some(ticket));
            self.first = None;
        } else {
            self.leave_others(ticket);
        }
    }

    #[cold]
    fn join_beside(&mut self, first: Ticket, ticket: Ticket) {
        self.first = Some(first.min(ticket));
        self.rest.insert(first.max(ticket));
    }

    #[cold]
    fn leave_others(&mut self, ticket: Ticket) {
        if self.first == Some(ticket) {
            self.first = self.rest.pop_first();
        } else {
            self.rest.remove(&ticket);
        }
    }
}
