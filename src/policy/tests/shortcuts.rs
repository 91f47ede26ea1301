//! The counts that let a pass skip a step. One that is too high changes no order and only costs
//! time, so no other test would notice.

use crate::policy::Group;
use crate::policy::vm::{Class, PendingOperation, Stage};

#[track_caller]
pub fn assert_exact(group: &Group) {
    let vms = || group.vms.iter().filter(|vm| vm.stage != Stage::Gone);
    for class in [Class::Failed, Class::Outdated, Class::Leaving] {
        assert_eq!(group.has(class), vms().any(|vm| vm.class == class), "{class:?}");
    }
    for pending in [
        PendingOperation::Stop,
        PendingOperation::Delete,
        PendingOperation::Recreate,
        PendingOperation::Update,
        PendingOperation::Start,
    ] {
        let is_needed = vms().any(|vm| vm.next_operation(&group.settings) == Some(pending));
        assert_eq!(group.has_pending(pending), is_needed, "{pending:?}");
    }
    let is_pending = vms().any(|vm| vm.next_operation(&group.settings).is_some());
    assert_eq!(group.counts.with_any_pending > 0, is_pending);
    let staying = |zone| vms().filter(|vm| vm.zone == zone && vm.class != Class::Leaving).count();
    let balances = || {
        (0..group.zones.len()).map(|zone| staying(zone).cmp(&(group.zones[zone].share as usize)))
    };
    let shares = || group.zones.iter().map(|zone| zone.share);
    assert_eq!(group.uneven, shares().any(|one| shares().any(|other| one > other + 1)));
    assert_eq!(group.overfull, balances().any(|balance| balance.is_gt()));
    assert_eq!(group.underfull, balances().any(|balance| balance.is_lt()));
}
