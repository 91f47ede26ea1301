//! Public incident reports that turn on the application or on a slow cloud. Each file of
//! `tests/cases/application` gives the reported outcome, and loses it without the key behind it.

use super::harness::{Results, Scenario};
use crate::support::{Sandbox, assert_says, flowed, repository};

fn case(name: &str) -> Scenario {
    Scenario::read(&format!("tests/cases/application/{name}.yaml"))
}

#[track_caller]
fn told(scenario: &Scenario, phrases: &[&str]) -> Results {
    scenario.trace(0);
    let results = scenario.run(10);
    assert_says(&flowed(&results.printed), phrases);
    results
}

#[test]
fn a_tcp_check_never_heals_a_hang() {
    let tcp = case("tcp-check-misses-hang");
    let results = told(&tcp, &["only connects to a port"]);
    assert_eq!((results.always("downtime_s"), results.findings()), (21_000.0, vec!["check_blind"]));
    assert!(tcp.with("group.health_check.sees", "application").run(10).mean("downtime_s") < 300.0);
}

#[test]
fn a_check_of_ssh_is_warned_of_and_heals_no_hang() {
    let (sandbox, path) = (Sandbox::new(), repository("tests/cases/application/ssh-port-check"));
    assert_says(&flowed(&sandbox.run(&format!("import {path}")).stderr), &["SSH", "never healed"]);
    let hang = "--set 'events=[{kind: hang, at: 1h, vms: [0]}]'";
    let results = Results::of(&sandbox, &format!("run {path} {hang} --runs 10"));
    assert_eq!((results.always("restarts"), results.findings()), (0.0, vec!["check_blind"]));
}

#[test]
fn a_stall_after_every_boot_restarts_the_vm_again_and_again() {
    let stall = case("stall-after-every-boot");
    let results = told(&stall, &["looping", "stall after boot"]);
    assert!(results.runs.iter().all(|run| run["restarts"] > 30.0 && run["missed_slo"] == 1.0));
    let patient = stall.with("group.health_check.unhealthy_threshold", 8);
    assert_eq!(patient.run(10).always("restarts"), 1.0);
}

#[test]
fn a_shortage_holds_ordinary_vms() {
    let shortage = case("ordinary-vms-cannot-start");
    let results = told(&shortage, &["waiting for capacity"]);
    assert!(results.runs.iter().all(|run| (1_740.0..2_100.0).contains(&run["downtime_s"])));
    assert!(shortage.with("events.0.affects", "preemptible").run(10).mean("downtime_s") < 400.0);
}

#[test]
fn cold_vms_that_replace_all_the_warm_ones_at_once_lose_traffic() {
    let at_once = case("cold-capacity");
    let lost = told(&at_once, &["warming up"]).mean("lost_traffic_share");
    assert!(lost > 0.002, "{lost}");
    assert_eq!(at_once.with("application", "null").run(10).mean("lost_traffic_share"), 0.0);
    assert_eq!(
        at_once.with("group.startup_duration", "5m").run(10).mean("lost_traffic_share"),
        0.0
    );
}

#[test]
fn boots_that_burn_cpu_grow_an_idle_group() {
    let burning = case("boot-cpu");
    assert!(told(&burning, &["CPU use of booting or cold VMs"]).mean("peak_vms") > 4.5);
    // If the added VMs boot while the first ones still do, they raise the target in their turn.
    assert_eq!(burning.with("timings.boot", "5m").run(10).always("peak_vms"), 10.0);
    let patient = burning.with("group.auto_scale.warmup_duration", "2m");
    assert_eq!(patient.run(10).always("peak_vms"), 4.0);
}

#[test]
fn slow_vms_look_idle_and_the_mass_creation_that_follows_is_slow() {
    let idle = case("idle-cpu-scale-in");
    let results = told(&idle, &["slow VMs for idle ones"]);
    let targets = |scenario: &Scenario| {
        let trace = scenario.trace(0);
        Vec::from_iter(trace.values("target").iter().map(|it| it.parse::<u32>().unwrap()))
    };
    assert!(*targets(&idle).iter().min().unwrap() < 45);
    assert!(*targets(&idle.with("application", "null")).iter().min().unwrap() >= 59);
    let quick = idle.with("timings.parallel_starts", "null").run(10);
    assert!(results.mean("lost_traffic_share") > quick.mean("lost_traffic_share"));
}
