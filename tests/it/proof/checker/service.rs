//! Needed groups and brokers.

use super::{Rest, Step};

/// From the first row of such a fault until it is over, no VM that it can stop is serving.
pub fn no_vm_serves_without_what_it_needs(rest: &Rest) -> bool {
    rest.group.now >= rest.group.lacks_a_need_until || rest.group.count(|vm| vm.serving) == 0
}

/// Without a fault, only its boot keeps a worker from answering in time.
pub fn no_probe_waits_at_a_broker(step: &Step) -> bool {
    let is_slow = step.row.value == "unhealthy" || step.row.cause == "TooSlow";
    !(step.rules.has_broker && is_slow && step.group.is_faultless)
}
