//! Gathers the rows of one moment, so that what happens to many VMs at once takes one line.

use crate::metrics::{Cause, TraceRow};
use crate::policy::Operation;

/// Fewer VMs than this get a line each.
const FEWEST: usize = 4;
/// Rows are compared with this many earlier kinds, so that the cost stays linear.
const LOOK_BACK: usize = 16;

/// Rows that differ only in their VM and zone. Never empty.
pub(super) struct Crowd(Vec<TraceRow>);

/// In the order in which each first appears.
pub(super) fn gather(rows: &[TraceRow]) -> Vec<Crowd> {
    let mut places: Vec<Vec<usize>> = Vec::new();
    for (place, row) in rows.iter().enumerate() {
        match places.iter_mut().rev().take(LOOK_BACK).find(|crowd| alike(&rows[crowd[0]], row)) {
            Some(crowd) => crowd.push(place),
            None => places.push(vec![place]),
        }
    }
    let (mut crowds, few): (Vec<_>, Vec<_>) =
        places.into_iter().partition(|crowd| crowd.len() >= FEWEST);
    crowds.extend(few.into_iter().flatten().map(|place| vec![place]));
    crowds.sort_by_key(|crowd| crowd[0]);
    crowds.iter().map(|crowd| Crowd(crowd.iter().map(|&place| rows[place]).collect())).collect()
}

impl Crowd {
    pub fn first(&self) -> TraceRow {
        self.0[0]
    }

    /// Its number, `*` for several, or nothing for a zone or the group.
    pub fn vm(&self) -> String {
        match &self.0[..] {
            [only] => only.vm.map(|vm| vm.to_string()).unwrap_or_default(),
            _ => "*".to_owned(),
        }
    }

    /// None if there are several.
    pub fn zone(&self) -> Option<usize> {
        self.first().zone.filter(|&zone| self.0.iter().all(|row| row.zone == Some(zone)))
    }

    pub fn why(&self) -> String {
        match &self.0[..] {
            [only] => only.cause.to_string(),
            // The words of a wait name its VM.
            [TraceRow { cause: Cause::Held(wait), .. }, rest @ ..] => {
                format!("{wait} (likewise {})", listed(rest))
            }
            all => format!("{} ({})", all[0].cause, listed(all)),
        }
    }
}

fn alike(a: &TraceRow, b: &TraceRow) -> bool {
    let same_reason = match (a.cause, b.cause) {
        (Cause::Held(a), Cause::Held(b)) => {
            (a.hold, a.operation) == (b.hold, b.operation)
                && (a.reason == b.reason || a.operation == Operation::Create)
        }
        (a, b) => a == b,
    };
    a.vm.is_some() && b.vm.is_some() && a.change == b.change && same_reason
}

/// `VMs 0-3, 7`.
fn listed(rows: &[TraceRow]) -> String {
    let mut vms: Vec<_> = rows.iter().filter_map(|row| row.vm).collect();
    vms.sort_unstable();
    vms.dedup();
    let stretches = vms.chunk_by(|a, b| a + 1 == *b).map(|stretch| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    });
    format!("VMs {}", stretches.collect::<Vec<_>>().join(", "))
}
