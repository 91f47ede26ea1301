//! The parts of the simulator, one by one: `cargo bench --features bench --bench engine`.

// The queue is not part of the public API, so its source is compiled in here.
#[allow(dead_code, unused_imports)]
#[path = "../src/model/mod.rs"]
mod model;
#[allow(dead_code)]
#[path = "../src/sim/timers.rs"]
mod timers;

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use mendsim::Scenario;
use mendsim::policy::{self, Group, Observation, Settings, Status};

use timers::{Timer, Timers, VmTimer};

const REFERENCE: &str = include_str!("peers/reference.yaml");

/// One timer goes off and is set again, while the others wait.
fn timers(criterion: &mut Criterion) {
    for waiting in [1, 100, 10_000] {
        let mut queue = Timers::new(model::time::NEVER, waiting);
        let set = |queue: &mut Timers, vm: usize, now: u64| {
            let delay = 1 + (now + vm as u64).wrapping_mul(0x9E37_79B9) % 256;
            queue.set(Timer::Vm(vm, VmTimer::Stage), now + delay);
        };
        (0..waiting).for_each(|vm| set(&mut queue, vm, 0));
        criterion.bench_function(&format!("queue/{waiting}"), |bencher| {
            bencher.iter(|| {
                let time = queue.next_time();
                let Some(Timer::Vm(vm, _)) = queue.pop() else { panic!("timers are set again") };
                set(&mut queue, black_box(vm), time % model::time::LONGEST);
            });
        });
    }
}

/// The three passes that take one VM from its failure back to running.
fn passes(criterion: &mut Criterion) {
    let mut settings = Settings::default();
    settings.max_unavailable = 3;
    for size in [100, 10_000] {
        let mut group = Group::running(settings, size, 3);
        let vm = group.vms().next().expect("the group has VMs");
        let mut actions = Vec::new();
        let [stopped, running] = [Status::Stopped, Status::RunningActual].map(Observation::Status);
        criterion.bench_function(&format!("three_passes/{size}"), |bencher| {
            bencher.iter(|| {
                actions.clear();
                for observation in [Observation::Unhealthy, stopped, running] {
                    group.observe(vm, black_box(observation), 1);
                    policy::decide(&mut group, &mut actions);
                }
                assert_eq!(actions.len(), 2);
            });
        });
    }
}

fn runs(criterion: &mut Criterion) {
    let reference_with = |more| format!("{REFERENCE}\n{more}").parse::<Scenario>().unwrap();
    let one_run = reference_with("runs: 1");
    criterion.bench_function("run", |bencher| bencher.iter(|| mendsim::run(&one_run).unwrap()));
    let grid = reference_with("runs: 10\nsweep: {max_unavailable: 1..4, max_expansion: 0..3}");
    criterion.bench_function("sweep", |bencher| bencher.iter(|| mendsim::sweep(&grid).unwrap()));
}

criterion_group!(benches, timers, passes, runs);
criterion_main!(benches);
