//! What `run` tells its reader.

use super::{numbers, table, with_web};
use crate::support::{Sandbox, assert_says, flowed};

fn summary(scenario: &str) -> String {
    flowed(&Sandbox::new().write("s.yaml", scenario).output("run s.yaml --no-charts -v"))
}

/// One VM with constant timings, to which this happens.
fn one_vm(group: &str, event: &str) -> String {
    summary(&format!(
        "duration: 1h\nruns: 200\ngroup: {{size: 1, max_unavailable: 1, {group}}}\n\
         timings: {{stop: 10s, start: 20s, boot: 30s}}\nevents: [{event}]"
    ))
}

#[test]
fn it_names_the_rule_the_seed_and_the_defaults() {
    let text = flowed(&with_web().output("run web.yaml --seed 7 --no-charts -v"));
    assert_says(&text, &["витрина: 6 VMs in 1 zone, 60 runs of 2d, seed 7", "healing=race"]);
    assert_says(&text, &["slo.target: 99.9%", "timings.boot: about 45s", "noise of sampling"]);
    assert!(!text.contains(" duration: "), "it is written, not assumed: {text}");
}

#[test]
fn with_no_fault_it_says_so_and_claims_no_perfection() {
    let text = summary("group: {size: 3, max_unavailable: 1}");
    assert_says(&text, &["No fault happened in any run", "the chance of a miss is at most 0.3%"]);
    assert!(!text.contains("100%"), "{text}");
}

#[test]
fn a_few_runs_with_downtime_give_a_chance_but_no_interval_of_the_mean() {
    let text = one_vm("", "{kind: crash, mtbf: 20h}");
    assert_says(&text, &["an interval needs 30 runs with downtime", "of 200 runs (a chance of"]);
}

#[test]
fn recovery_is_split_into_its_stages() {
    let text = one_vm("health_check: {}", "{kind: hang, at: 10m, vms: [0]}");
    assert_says(&text, &["waiting 0s, stopping 10s, booting 53s, opening traffic 0s"]);
    assert_says(
        &text,
        &["misses the SLO in 100% of runs (98.1% to 100%)", "none of them needless"],
    );
}

#[test]
fn a_restart_for_a_fault_that_would_have_passed_is_needless() {
    let text = one_vm("health_check: {}", "{kind: hang, at: 10m, vms: [0], lasts: 10s}");
    assert_says(&text, &["Restarts 1 per run; 1 needless"]);
}

#[test]
fn a_vm_that_nothing_heals_is_reported_with_the_cause_and_a_run() {
    let text = one_vm("", "{kind: hang, at: 10m, vms: [0]}");
    assert_says(
        &text,
        &["stalled at the end of 200 of 200 runs", "no health_check", "Run 0 shows"],
    );
    assert_says(&text, &["200 runs ended with VMs that nothing was healing", "none finished"]);
}

#[test]
fn a_deadline_shorter_than_the_boot_is_called_a_loop() {
    let group = "health_check: {}, max_checking_health_duration: 15s";
    let text = one_vm(group, "{kind: hang, at: 10m, vms: [0]}");
    assert_says(&text, &["was looping at the end of 200 of 200", "max_checking_health_duration"]);
}

#[test]
fn cost_is_in_vm_hours_and_in_money_if_there_is_a_price() {
    let group = |price| format!("duration: 10h\ngroup: {{size: 4, max_unavailable: 1, {price}}}");
    assert_says(&summary(&group("")), &["Cost 40 VM-hours per run"]);
    assert_says(&summary(&group("price_per_hour: 2.5")), &["Cost 100 per run", "for 40 VM-hours"]);
}

#[test]
fn the_printed_command_replays_the_worst_run() {
    let sandbox = with_web();
    let alone = "--set group.size=1 --set events.2.cured_by=restart";
    let text = sandbox.output(&format!("run web.yaml {alone} --seed 5 --no-charts -v"));
    let downtimes = numbers(&table(&sandbox, "outputs/web/runs.csv"), "downtime_s");
    let worst = downtimes.into_iter().fold(0.0, f64::max);

    let command = text.lines().find_map(|line| line.trim().strip_prefix("mendsim trace ")).unwrap();
    sandbox.write("trace.csv", sandbox.output(&format!("trace {command} --format csv")));
    let mut changes = table(&sandbox, "trace.csv");
    changes.retain(|row| row["event"] == "serving" && row["time_s"].parse::<f64>().unwrap() > 0.0);
    let times = numbers(&changes, "time_s");
    let down: f64 =
        times.chunks(2).map(|spell| spell.get(1).unwrap_or(&172_800.0) - spell[0]).sum();
    assert!(worst > 0.0 && (down - worst).abs() < 1e-6, "{down} against {worst}");
}

#[test]
fn an_autoscaler_that_takes_ejected_vms_for_idle_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.yaml",
        "duration: 1d
runs: 1
group:
  auto_scale: {initial_size: 3, max_size: 15, cpu_utilization_target: 75}
  zones: [a, b, c]
  max_unavailable: 1
  balancer: {}
load: {demand: 500, vm_capacity: 100, overload_latency: 5s}",
    );
    let text = sandbox.output("run s.yaml --no-charts --out out");
    assert_says(&text, &["does not grow", "at least 80% of the target size serving"]);
    assert_says(&sandbox.read("out/runs.csv"), &["autoscaler_misled"]);
    for cure in ["balancer=null", "load.demand=200", "auto_scale.max_size=3"] {
        sandbox.output(&format!("run s.yaml --no-charts --out out --set {cure}"));
        assert!(!sandbox.read("out/runs.csv").contains("autoscaler_misled"), "{cure}");
    }
}
