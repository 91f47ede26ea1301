//! The fix that a finding carries ends it, and is the one that `tune` makes.

use serde_json::{Value, json};

use super::{answer, json_of, sandbox_with, sandbox_with_cases};
use crate::support::Sandbox;

const SOUND: &str = "
duration: 2d
runs: 60
group:
  size: 6
  zones: [north, south, west]
  max_unavailable: 1
  max_expansion: 2
  health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3}
  max_checking_health_duration: 5m
  balancer: {}
timings: {boot: 60s}
events: [{kind: hang, mtbf: 2d}, {kind: update, every: 1d}]
";

const SCALED: &str = "size=null; auto_scale={initial_size: 6, cpu_utilization_target: 60}; \
    load={demand: 10, vm_capacity: 100}; application={warmup: 2m, cold_capacity: 1, cold_cpu: 61%}";

/// Each rule that has a fix, and settings that break it.
const BROKEN: [(&str, &str); 20] = [
    ("no-health-check", "health_check=null; max_checking_health_duration=null"),
    ("healing-off", "auto_healing_action=none"),
    ("impossible-deadline", "max_checking_health_duration=30s"),
    ("stateful-expansion", "stateful=true"),
    ("all-unavailable", "max_unavailable=6"),
    ("rollout-breaks-slo", "max_unavailable=3"),
    ("no-headroom", "preemptible=true; max_unavailable=0; slo.min_serving=6"),
    ("no-spare-quota", "quota=6; max_unavailable=0"),
    ("blind-check", "health_check.sees=host"),
    ("blind-balancer", "balancer.sees=port"),
    ("strict-check", "balancer={interval: 10s, timeout: 5s, unhealthy_threshold: 3}"),
    ("migration-restarts", "health_check={}"),
    ("tight-deadline", "max_checking_health_duration=75s"),
    ("no-deadline", "max_checking_health_duration=null"),
    ("running-too-early", "health_check.sees=host; balancer=null"),
    ("cold-rollout", "application={warmup: 2m, cold_capacity: 0}"),
    ("cold-cpu", SCALED),
    ("hand-made-targets", "balancer.hand_made_targets=true"),
    ("zone-loss", "size=4"),
    ("lone-vm", "size=3"),
];

fn flags(settings: &str) -> String {
    settings.split("; ").map(|it| format!(" --set '{it}'")).collect()
}

fn finding(sandbox: &Sandbox, arguments: &str, rule: &str) -> Option<Value> {
    let ran = sandbox.run(&format!("lint {arguments} --format json"));
    let report: Value = ran.stdout.parse().expect(&ran.stderr);
    report["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule).cloned()
}

#[test]
fn each_fix_ends_its_finding_and_meets_no_objection() {
    let sandbox = sandbox_with(SOUND);
    for (rule, settings) in BROKEN.into_iter().chain([("empty-zone", "size=2")]) {
        let broken = format!("s.yaml{}", flags(settings));
        let found = finding(&sandbox, &broken, rule).expect(rule);
        let changes = found["changes"].as_object().unwrap();
        let fix = Vec::from_iter(
            changes.iter().map(|(key, it)| format!("{key}={}", it.as_str().unwrap())),
        );
        assert!(!fix.is_empty(), "{found}");
        let fixed = broken.clone() + &flags(&fix.join("; "));
        assert_eq!(finding(&sandbox, &fixed, rule), None, "{fix:?}");
        let serious = |arguments: &str| {
            sandbox.run(&format!("lint {arguments}")).stdout.matches("serious [").count()
        };
        assert!(serious(&fixed) <= serious(&broken), "{fix:?}");
    }
}

#[test]
fn tune_makes_the_fix_that_lint_gives() {
    let sandbox = sandbox_with(&format!("{SOUND}slo: {{min_serving: 3, target: 99%}}"));
    for (rule, settings) in &BROKEN[..4] {
        let broken = format!("s.yaml{}", flags(settings));
        let (fix, tuning) = (
            finding(&sandbox, &broken, rule).unwrap(),
            json_of(&sandbox, &format!("tune {broken}")),
        );
        let rungs = tuning["ladder"].as_array().unwrap().iter();
        let made = Vec::from_iter(rungs.flat_map(|rung| rung["changes"].as_array().unwrap()));
        for (key, value) in fix["changes"].as_object().unwrap() {
            assert!(
                made.iter().any(|it| it["key"] == *key && it["after"] == *value),
                "{rule}: {made:?}"
            );
        }
    }
}

#[test]
fn a_fix_that_tune_would_refuse_is_not_advised() {
    let sandbox = sandbox_with(SOUND);
    let lone = "s.yaml --set size=1 --set max_expansion=0";
    let fix = |flags: &str| {
        finding(&sandbox, &format!("{lone} {flags}"), "all-unavailable").unwrap()["changes"].clone()
    };
    assert_eq!(fix(""), json!({"max_unavailable": "0", "max_expansion": "1"}));
    assert_eq!(fix("--set balancer.hand_made_targets=true")["size"], "2");
    assert_eq!(fix("--set stateful=true"), json!({}));
}

#[test]
fn a_zone_that_cannot_run_the_vms_is_found_and_never_added() {
    let sandbox = sandbox_with_cases("cloud");
    assert_eq!(
        finding(&sandbox, "zonec", "no-such-zone").unwrap()["problem"],
        "the zone ru-central1-c is retired"
    );
    let with_d = "broadwell --set 'zones=[ru-central1-a, ru-central1-d]'";
    assert_eq!(finding(&sandbox, with_d, "no-such-zone").unwrap()["severity"], "serious");
    assert_eq!(finding(&sandbox, "broadwell", "no-such-zone"), None);
    let spare = "--set 'spare_zones=[ru-central1-d, ru-central1-e]'";
    let zones =
        answer(&sandbox, &format!("tune broadwell {spare} --runs 300")).1["recommended"]["zones"]
            .to_string();
    assert!(
        zones.contains("new-zone-1") && !zones.contains("-d") && !zones.contains("-e"),
        "{zones}"
    );
}

#[test]
fn a_region_of_one_zone_is_not_asked_for_more() {
    let sandbox = sandbox_with_cases("cloud");
    assert_eq!(finding(&sandbox, "kz", "one-zone"), None);
    assert_eq!(json_of(&sandbox, "tune kz --runs 100")["recommended"]["zones"], Value::Null);
}

#[test]
fn a_check_that_passes_still_shows_a_serious_finding() {
    let (_, gate) = answer(&sandbox_with_cases("cloud"), "check zonec --runs 60 --max-miss 100%");
    assert_eq!(
        (&gate["verdict"], &gate["serious"][0]["rule"]),
        (&json!("pass"), &json!("no-such-zone"))
    );
}
