//! Drives the recovery policy without the simulator, as a program that talks to a real cloud would.
//!
//! Run it with `cargo run --example controller`.

use std::collections::BTreeSet;

use mendsim::policy::{self, Action, Group, Observation, Operation, Settings, Status, VmId};

/// Stands in for the cloud's API and the health checker: what they will report, and when.
#[derive(Default)]
struct Cloud {
    reports: Vec<(u64, VmId, Observation)>,
}

impl Cloud {
    fn call(&mut self, action: Action, now: u64) {
        let statuses: &[(u64, Status)] = match action.operation {
            Operation::Create => &[(40, Status::CheckingHealth), (70, Status::RunningActual)],
            Operation::Start => &[(20, Status::CheckingHealth), (50, Status::RunningActual)],
            Operation::Stop => &[(15, Status::Stopped)],
            Operation::Update => &[(5, Status::Stopped)],
            Operation::Delete => &[(3, Status::Deleted)],
            _ => return,
        };
        self.reports.retain(|&(_, vm, _)| vm != action.vm);
        for &(delay, status) in statuses {
            self.reports.push((now + delay, action.vm, Observation::Status(status)));
        }
    }

    fn poll(&mut self, now: u64) -> impl Iterator<Item = (u64, VmId, Observation)> {
        self.reports.extract_if(.., move |(due, ..)| *due <= now)
    }
}

fn main() {
    let mut settings = Settings::default();
    settings.max_unavailable = 1;
    settings.max_expansion = 1;
    let mut group = Group::running(settings, 4, 2);

    let mut cloud = Cloud::default();
    cloud.reports.extend(group.vms().take(2).map(|vm| (10, vm, Observation::Unhealthy)));

    let mut actions = Vec::new();
    let mut waiting = BTreeSet::new();
    for second in 0..300 {
        for (_, vm, observation) in cloud.poll(second) {
            group.observe(vm, observation, second);
        }

        policy::decide(&mut group, &mut actions);
        for action in actions.drain(..) {
            println!("{second:>3} s  {action}");
            cloud.call(action, second);
        }

        let waits = BTreeSet::from_iter(policy::waits(&group));
        for wait in waits.difference(&waiting) {
            println!("{second:>3} s  {wait}");
        }
        waiting = waits;
    }
}
