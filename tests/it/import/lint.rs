//! Each rule, on both sides of its edge.

use serde_json::Value;

use super::sized;
use crate::support::{Sandbox, assert_says, repository};

const SOUND: &str = "\
group:
  size: 6
  zones: [north, south, west]
  max_unavailable: 1
  max_expansion: 2
  health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3, healthy_threshold: 3}
  max_checking_health_duration: 5m
  balancer: {}
timings: {boot: 60s}
";

fn sound() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SOUND);
    sandbox
}

/// `changes` are settings apart by `; `, and a serious finding is followed by `!`.
#[track_caller]
fn assert_finds(changes: &str, expected: &str) {
    let flags: String = changes.split("; ").map(|change| format!(" --set '{change}'")).collect();
    let ran = sound().run(&format!("lint s.yaml --format json{flags}"));
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let name = |finding: &Value| {
        let mark = if finding["severity"] == "serious" { "!" } else { "" };
        format!("{}{mark}", finding["rule"].as_str().unwrap())
    };
    let found: Vec<_> = report["findings"].as_array().unwrap().iter().map(name).collect();
    assert_eq!(found.join(" "), expected, "{changes}");
    assert_eq!(ran.status, Some(expected.contains('!').into()), "{changes}");
}

#[test]
fn a_sound_group_has_no_findings() {
    assert_eq!(sound().output("lint s.yaml"), "s: no findings\n");
}

#[test]
fn a_group_that_does_not_heal() {
    assert_finds("health_check=null; balancer=null", "no-health-check! running-too-early");
    assert_finds("auto_healing_action=none", "healing-off!");
}

#[test]
fn a_check_no_softer_than_the_balancers() {
    assert_finds("balancer={interval: 10s, timeout: 5s, unhealthy_threshold: 3}", "strict-check");
    assert_finds("balancer={interval: 10s, timeout: 5s, unhealthy_threshold: 2}", "");
    assert_finds("balancer={interval: 7s, timeout: 6s}", "strict-check");
    assert_finds("health_check=[{interval: 30s}, {}]", "strict-check migration-restarts");
    assert_finds("balancer={kind: application, checks: false, interval: 1m}", "");
}

#[test]
fn max_unavailable_at_the_size() {
    assert_finds("max_unavailable=5; slo.min_serving=1", "");
    assert_finds("max_unavailable=6", "all-unavailable!");
}

#[test]
fn too_few_zones_or_too_few_vms_for_them() {
    assert_finds("zones=[north]", "one-zone");
    assert_finds("size=2", "empty-zone lone-vm");
    assert_finds("size=3", "lone-vm");
    assert_finds("size=3; balancer.kind=application", "");
}

#[test]
fn a_strict_balancer_needs_vms_in_every_zone() {
    let strict = "balancer={kind: application, locality: strict}";
    assert_finds(&format!("{strict}; size=2"), "empty-zone! lone-vm");
    assert_finds(&format!("{strict}; size=3"), "lone-vm");
    assert_finds(strict, "");
    assert_finds("balancer.locality=strict; size=2", "empty-zone lone-vm");
    let scaled = |rest: &str| {
        format!(
            "size=null; auto_scale={{initial_size: 6, max_size: 9, cpu_utilization_target: 60, \
             {rest}}}; load={{demand: 10, vm_capacity: 100}}"
        )
    };
    let regional = scaled("auto_scale_type: regional");
    assert_finds(&format!("{strict}; {regional}"), "empty-zone");
    assert_finds(&format!("{strict}; {regional}; auto_scale.min_zone_size=1"), "");
    assert_finds(&format!("{strict}; {}", scaled("auto_scale_type: zonal")), "");
    assert_finds(&regional, "");
}

#[test]
fn a_deadline_that_cannot_be_met() {
    assert_finds("max_checking_health_duration=80s", "impossible-deadline!");
    assert_finds("max_checking_health_duration=85s", "tight-deadline");
    assert_finds("max_checking_health_duration=90s", "");
    assert_finds("max_checking_health_duration=30s; startup_duration=60s", "");
    assert_finds("max_checking_health_duration=20s; startup_duration=5m", "impossible-deadline!");
}

#[test]
fn a_deadline_is_judged_against_the_spread_of_the_boot_time() {
    for boot in [
        "{lognormal: {median: 3m, sigma: 0.5}}",
        "{exponential: {mean: 3m}}",
        "{weibull: {scale: 3m, shape: 1.5}}",
        "{uniform: {min: 1m, max: 6m}}",
        "{samples: [1m, 6m]}",
    ] {
        assert_finds(&format!("timings.boot={boot}"), "tight-deadline");
        let longer = "max_checking_health_duration=8m";
        assert_finds(&format!("timings.boot={boot}; {longer}"), "");
    }
}

#[test]
fn the_balancers_deadline_covers_the_boot_only_if_no_check_did() {
    let deadline = "balancer.max_opening_traffic_duration=30s";
    assert_finds(deadline, "");
    let unchecked = format!("{deadline}; health_check=null");
    assert_finds(&unchecked, "no-health-check! impossible-deadline!");
    let ignored = format!("{unchecked}; balancer.ignore_health_checks=true");
    assert_finds(&ignored, "no-health-check! running-too-early");
}

#[test]
fn no_deadline() {
    assert_finds("max_checking_health_duration=null", "no-deadline");
    assert_finds("health_check=null", "no-health-check! no-deadline");
}

#[test]
fn expansion_with_no_spare_quota() {
    assert_finds("quota=8", "");
    assert_finds("quota=7", "no-spare-quota");
    assert_finds("quota=6", "no-spare-quota");
    assert_finds("quota=6; max_unavailable=0", "no-spare-quota!");
    assert_finds("quota=6; max_expansion=0", "");
}

#[test]
fn preemptible_vms_with_no_headroom() {
    assert_finds("slo.min_serving=6; max_unavailable=0", "zone-loss");
    assert_finds("preemptible=true; slo.min_serving=5", "zone-loss");
    let preemptible = "preemptible=true; max_unavailable=0";
    assert_finds(&format!("{preemptible}; slo.min_serving=6"), "no-headroom! zone-loss");
    let load = "load={demand: 510, vm_capacity: 100}";
    assert_finds(&format!("{preemptible}; {load}"), "no-headroom! zone-loss");
}

#[test]
fn a_definition_is_linted_as_it_is_and_each_finding_can_be_silenced() {
    let sandbox = sized("3", "");
    let ran = sandbox.run("lint .");
    assert_eq!(ran.status, Some(1));
    assert_says(&ran.stdout, &["serious [no-health-check]", "never healed", "Fix: Add"]);
    assert_says(&ran.stderr, &["default events"]);
    let silenced = sandbox.output("lint . --allow zone-loss,no-health-check,running-too-early");
    assert_says(&silenced, &["no findings, 3 silenced"]);
    assert_says(&sandbox.refusal("lint . --allow no-check"), &["no-health-check"]);
}

#[test]
fn a_rollout_that_leaves_too_little_is_serious_only_by_a_stated_slo_or_load() {
    assert_finds("max_unavailable=2", "");
    assert_finds("max_unavailable=3", "rollout-breaks-slo");
    assert_finds("max_unavailable=3; slo.min_serving=4", "rollout-breaks-slo!");
    assert_finds("max_unavailable=3; slo.min_serving=majority", "rollout-breaks-slo!");
    assert_finds("max_unavailable=3; strategy=opportunistic", "");
    let loaded = "slo.min_serving=1; load={demand: 400, vm_capacity: 100}";
    assert_finds(&format!("{loaded}; max_unavailable=2"), "");
    assert_finds(&format!("{loaded}; max_unavailable=3"), "rollout-breaks-slo!");
}

#[test]
fn a_lost_zone_takes_the_most_vms_that_any_zone_has() {
    assert_finds("size=7; slo.min_serving=4", "");
    assert_finds("size=7; slo.min_serving=5", "zone-loss");
    assert_finds("load={demand: 401, vm_capacity: 100}", "zone-loss");
}

#[test]
fn new_vms_that_cannot_stand_in_for_old_ones() {
    assert_finds("stateful=true", "stateful-expansion!");
    assert_finds("stateful=true; max_expansion=0", "");
    assert_finds(
        "stateful=true; max_expansion=0; auto_healing_action=recreate",
        "stateful-expansion!",
    );
    assert_finds("balancer.hand_made_targets=true", "hand-made-targets");
    assert_finds("balancer.hand_made_targets=true; max_expansion=0", "");
}

#[test]
fn a_check_that_gives_up_within_a_live_migration() {
    assert_finds("health_check={interval: 6s, timeout: 4s}", "migration-restarts");
    assert_finds("health_check={interval: 6s, timeout: 5s}", "");
}

#[test]
fn a_rollout_that_does_not_wait_for_the_boot() {
    let unchecked = "health_check=null; balancer=null";
    assert_finds(
        &format!("{unchecked}; startup_duration=59s"),
        "no-health-check! running-too-early",
    );
    assert_finds(&format!("{unchecked}; startup_duration=60s"), "no-health-check!");
}

#[test]
fn checks_that_do_not_see_the_application() {
    assert_finds("health_check.sees=port", "blind-check");
    assert_finds("health_check.sees=host", "blind-check no-deadline");
    assert_finds("health_check.sees=host; balancer=null", "blind-check running-too-early");
    assert_finds(
        "health_check=[{sees: port, interval: 10s}, {interval: 10s, unhealthy_threshold: 3}]",
        "",
    );
    assert_finds("balancer.sees=port", "blind-balancer");
}

#[test]
fn a_deadline_must_cover_the_first_boot_if_vms_are_created() {
    assert_finds("timings.first_boot=6m", "impossible-deadline!");
    assert_finds("timings.first_boot=6m; max_expansion=0", "");
}

#[test]
fn a_rollout_and_the_autoscaler_must_wait_for_the_warm_up() {
    let catch_up = "application={warmup: 2m, cold_capacity: 0}";
    assert_finds(&format!("{catch_up}; startup_duration=179s"), "cold-rollout");
    assert_finds(&format!("{catch_up}; startup_duration=180s"), "");
    let scaled = "auto_scale={initial_size: 6, cpu_utilization_target: 60}; size=null; \
                  load={demand: 10, vm_capacity: 100}; \
                  application={warmup: 2m, cold_capacity: 1, cold_cpu: 61%}";
    assert_finds(&format!("{scaled}; auto_scale.warmup_duration=119s"), "cold-cpu");
    assert_finds(&format!("{scaled}; auto_scale.warmup_duration=2m"), "");
    assert_finds(&format!("{scaled}; application.cold_cpu=60%"), "");
}

#[test]
fn with_a_group_for_each_zone_every_limit_counts_once_for_each() {
    assert_finds("per_zone=true", "rollout-breaks-slo");
    assert_finds("per_zone=true; slo.min_serving=3", "");
    assert_finds("per_zone=true; slo.min_serving=4", "rollout-breaks-slo!");
    assert_finds("per_zone=true; max_unavailable=2", "all-unavailable!");
    assert_finds("per_zone=true; max_unavailable=0; quota=11", "no-spare-quota");
    assert_finds("per_zone=true; max_unavailable=0; quota=12", "");
}

#[test]
fn a_lone_vm_in_a_zone_behind_a_network_balancer() {
    assert_finds("size=5; slo.min_serving=3", "lone-vm");
    assert_finds("size=3; slo.min_serving=2", "lone-vm");
    assert_finds("size=6; slo.min_serving=3", "");
    assert_finds("size=3; slo.min_serving=2; balancer.kind=application", "");
    assert_finds("size=3; slo.min_serving=2; balancer=null", "");
}

#[test]
fn a_rule_for_the_members_of_a_security_group_admits_no_probe_of_the_group() {
    let site = std::fs::read_to_string(repository("tests/cases/gate/site/main.tf")).unwrap();
    let ranges = r#"v4_cidr_blocks         = ["198.18.235.0/24", "198.18.248.0/24"]"#;
    let is_blocked = |source: &str| {
        let sandbox = Sandbox::new();
        let ran =
            sandbox.write("main.tf", site.replace(ranges, source)).run("lint . --format json");
        let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        let of_group = |it: &&Value| it["problem"].as_str().unwrap().contains("group's");
        let findings = report["findings"].as_array().unwrap();
        findings.iter().filter(of_group).any(|it| it["rule"] == "blocked-check")
    };
    assert!(is_blocked(r#"predefined_target = "self_security_group""#));
    assert!(is_blocked("security_group_id = yandex_vpc_security_group.site.id"));
    assert!(!is_blocked(r#"predefined_target = "loadbalancer_healthchecks""#));
    assert!(!is_blocked(r#"v4_cidr_blocks = ["10.0.0.0/8"]"#));
}
