//! `tune` beyond the four limits.

use serde_json::{Value, json};

use super::{ROLLOUT, answer, json_of, sandbox_with};
use crate::support::{Sandbox, assert_says, flowed};

/// As many public groups are: one zone, no check, and every VM may be out at once.
const BARE: &str = "
scale_policy: {fixed_scale: {size: 3}}
deploy_policy: {max_unavailable: 3, max_deleting: 2}
allocation_policy: {zones: [{zone_id: ru-central1-b}]}
";
const QUICK: &str = "--runs 400 --no-sensitivity";

fn changed_keys(tuning: &Value) -> Vec<&str> {
    let rungs = tuning["ladder"].as_array().unwrap().iter();
    let changes = rungs.flat_map(|rung| rung["changes"].as_array().unwrap());
    changes.map(|change| change["key"].as_str().unwrap()).collect()
}

/// Tunes `s.yaml`, and tries what it hands over on a seed that it has not seen.
#[track_caller]
fn mended(sandbox: &Sandbox, flags: &str) -> Value {
    let tuning = json_of(sandbox, &format!("tune s.yaml {QUICK} {flags} --out tuned"));
    let again = json_of(sandbox, "run tuned/recommended.yaml --seed 77 --runs 1000 --out file");
    assert!(again["missed_slo"]["share"].as_f64() < Some(0.05), "{}", tuning["recommended"]);
    assert_eq!(again["slo"], tuning["finalists"][0]["slo"]);
    let findings = sandbox.output("lint tuned/recommended.yaml");
    for unwanted in ["serious [", "tight-deadline", "no-deadline"] {
        assert!(!findings.contains(unwanted), "{findings}");
    }

    let entries = tuning["recommended"].as_object().unwrap().iter();
    let set =
        |(key, value)| format!(" --set {}", shlex::try_quote(&format!("{key}={value}")).unwrap());
    let (sets, needed) = (entries.map(set).collect::<String>(), &again["slo"]["min_serving"]);
    let run =
        format!("run s.yaml {flags}{sets} --set slo.min_serving={needed} --seed 77 --runs 1000");
    sandbox.output(&format!("{run} --no-charts --out flags"));
    assert!(sandbox.read("flags/runs.csv") == sandbox.read("file/runs.csv"), "{sets}");
    tuning
}

#[test]
fn a_bare_group_gets_a_check_and_zones_and_its_limits_last() {
    let sandbox = sandbox_with(BARE);
    let tuning = mended(&sandbox, "");
    let keys = ["health_check", "max_checking_health_duration", "zones", "max_unavailable"];
    assert_eq!(changed_keys(&tuning)[..4], keys);
    let zones = json!(["ru-central1-b", "new-zone-1", "new-zone-2"]);
    assert_eq!(tuning["recommended"]["zones"], zones);
    assert_eq!(tuning["ladder"][0]["fixes"], json!(["no-health-check"]));
    assert_eq!(tuning["ladder"][2]["missed_slo"], tuning["finalists"][0]["missed_slo"]);

    assert_says(&sandbox.output("lint tuned/recommended.yaml"), &["no findings"]);

    let mut table = csv::Reader::from_path(sandbox.path("tuned/settings.csv")).unwrap();
    let heads = table.headers().unwrap().clone();
    assert!(["zones", "runs", "missed_slo"].iter().all(|name| heads.iter().any(|it| it == *name)));
    assert!(table.records().count() as u64 >= tuning["search"]["settings"].as_u64().unwrap());

    sandbox.output("report tuned");
    assert_says(&sandbox.read("tuned/report.html"), &["after step 1", "after step 2"]);

    let limited = json_of(&sandbox, &format!("tune s.yaml {QUICK} --limits-only"));
    assert_eq!(limited["recommended"].as_object().unwrap().len(), 4);
    assert_eq!(limited["lint"][0]["rule"], "no-health-check");
}

#[test]
fn a_deadline_that_loops_is_raised_and_needs_few_runs() {
    let looping = "health_checks_spec: {max_checking_health_duration: 10s, health_check_specs: \
                   [{interval: 15s, timeout: 10s, healthy_threshold: 3, tcp_options: {port: 80}}]}";
    let tuning = mended(&sandbox_with(&format!("{BARE}{looping}")), "");
    assert_eq!(tuning["ladder"][0]["fixes"], json!(["impossible-deadline"]));
    assert_eq!(tuning["recommended"]["max_checking_health_duration"], "20m");
    let current = tuning["finalists"].as_array().unwrap().iter().find(|it| it["current"] == true);
    assert_eq!(current.unwrap()["runs"], 30);
}

/// Nine boots in ten take 4 minutes at most, and the tenth is stuck for 6 hours.
#[test]
fn a_deadline_covers_the_sound_boots_and_cuts_a_stuck_one_short() {
    let sandbox = sandbox_with(include_str!("../../../scenarios/startup-deadline.yaml"));
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(tuning["recommended"]["max_checking_health_duration"], "10m");
}

#[test]
fn the_cause_names_a_stall_even_where_no_fault_happened() {
    let sandbox = sandbox_with(include_str!("../../../scenarios/bad-release.yaml"));
    let text = flowed(&sandbox.output(&format!("tune s.yaml {QUICK} --no-charts")));
    let cause = text.split("Cause").nth(1).unwrap().split("You gain").next().unwrap();
    assert!(cause.contains("stuck in CHECKING_HEALTH") && !cause.contains("No fault"), "{cause}");
}

#[test]
fn a_new_check_is_softer_than_the_balancers() {
    let balancer =
        "balancer={kind: application, interval: 2s, timeout: 10s, unhealthy_threshold: 15}";
    let sandbox = sandbox_with(BARE);
    mended(&sandbox, &format!("--set '{balancer}'"));
    assert_says(&sandbox.output("lint tuned/recommended.yaml"), &["no findings"]);
}

#[test]
fn an_autoscaled_group_grows_through_its_own_keys() {
    let scaled = "auto_scale: {initial_size: 1, min_zone_size: 1, max_size: 1, \
                  cpu_utilization_rule: {utilization_target: 40}}";
    let tuning = mended(&sandbox_with(&BARE.replace("fixed_scale: {size: 3}", scaled)), "");
    let sizes =
        ["initial_size", "max_size"].map(|key| &tuning["recommended"][format!("auto_scale.{key}")]);
    assert_eq!(sizes, [2, 2]);
}

#[test]
fn a_stateful_group_stays_in_its_zone_and_is_told_what_stands_in_the_way() {
    let sandbox =
        sandbox_with(&format!("{BARE}instance_template: {{secondary_disk_specs: [{{name: d}}]}}"));
    let flags = format!("{QUICK} --max-miss 2%");
    let tuning = json_of(&sandbox, &format!("tune s.yaml {flags}"));
    let keys = ["health_check", "max_checking_health_duration", "max_unavailable"];
    assert_eq!(
        (changed_keys(&tuning), &tuning["finalists"][0]["standing"]),
        (keys.into(), &json!("above"))
    );
    let text = flowed(&sandbox.output(&format!("tune s.yaml {flags} --no-charts -v")));
    let obstacle = text.split("In the way").nth(1).unwrap().split("To patch").next().unwrap();
    assert_says(obstacle, &["lost zones", "waiting for the zone", "The VMs own data"]);
    assert_eq!(tuning["finalists"][0]["causes"][0]["kind"], "zone_outage");
}

/// A zone whose only VM has crashed still gets its traffic.
#[test]
fn strict_locality_is_lifted_before_vms_are_bought() {
    let sandbox = sandbox_with(
        "{guesses: fixed, group: {size: 2, zones: [a, b], max_unavailable: 1,
          health_check: {interval: 15s, timeout: 10s}, max_checking_health_duration: 20m,
          balancer: {kind: application, locality: strict}},
          events: [{kind: crash, mtbf: 2d}], slo: {min_serving: 1, requests: 99.98%}}",
    );
    assert_eq!(changed_keys(&mended(&sandbox, "")), ["balancer.locality"]);
    let text = flowed(&sandbox.output(&format!("tune s.yaml {QUICK} --no-charts")));
    assert_says(&text, &["the latency of requests that cross zones"]);

    let kept = json_of(&sandbox, &format!("tune s.yaml {QUICK} --vary balancer.locality=strict"));
    assert_eq!((changed_keys(&kept), &kept["recommended"]["size"]), (vec!["size"], &json!(4)));
}

#[test]
fn a_vm_that_is_bought_to_fill_a_new_zone_is_one_step_with_that_zone() {
    let tuning = mended(&sandbox_with(&BARE.replace("size: 3", "size: 1")), "");
    let step = &tuning["ladder"][1];
    assert_eq!([0, 1].map(|it| &step["changes"][it]["key"]), ["zones", "size"]);
    assert!(
        step["missed_slo"]["share"].as_f64() < tuning["ladder"][0]["missed_slo"]["share"].as_f64()
    );
}

/// A network balancer goes on sending traffic to a zone whose only VM has stopped.
#[test]
fn a_change_that_keeps_the_vms_and_loses_more_traffic_says_so_first() {
    let sandbox = sandbox_with(
        "{group: {size: 3, max_unavailable: 1, health_check: {interval: 10s, timeout: 5s},
                  max_checking_health_duration: 10m, balancer: {kind: network, convergence: 2m}},
          events: [{kind: zone_outage, mean_interval: 200d, lasts: 1h}, {kind: crash, mtbf: 3d}],
          slo: {min_serving: 2}}",
    );
    let tuned =
        |flags: &str| flowed(&sandbox.output(&format!("tune s.yaml {QUICK} --no-charts {flags}")));
    let text = tuned("");
    assert_says(&text, &["Set zones"]);
    assert_says(
        text.split("Cause").next().unwrap(),
        &["loses more traffic", "only one VM", "--set slo.requests=99.9%"],
    );
    assert_says(&tuned("--set max_unavailable=2"), &["of traffic lost, up from"]);
    for flags in ["--set slo.requests=99%", "--set balancer.convergence=0s"] {
        assert!(!tuned(flags).contains("loses more traffic"), "{flags}");
    }
}

/// The scenario has no hang for a check to find, and each start would wait for two probes.
#[test]
fn a_fix_that_misses_more_than_today_is_left_to_the_reader() {
    let sandbox = sandbox_with(
        "{duration: 1d, guesses: fixed,
          group: {size: 3, stateful: true, max_unavailable: 1, balancer: {interval: 2s}},
          timings: {start: 20s, boot: 40s, status_poll: 1s},
          events: [{kind: crash, at: 1h, vms: all}], slo: {min_serving: 2, target: 99.922%}}",
    );
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(
        (&tuning["verdict"], &tuning["lint"][0]["rule"]),
        (&json!("keep"), &json!("no-health-check"))
    );
}

/// If only the first zone could fail, two zones would do.
#[test]
fn an_added_zone_fails_as_the_others_do() {
    let sandbox = sandbox_with(
        "{group: {size: 3, max_unavailable: 1, health_check: {interval: 10s, timeout: 5s}, max_checking_health_duration: 10m},
          events: [{kind: zone_outage, mean_interval: 30d, lasts: 2h}], slo: {min_serving: 2}}",
    );
    let tuning = mended(&sandbox, "");
    let events = tuning["recommended"]["events"].as_array().unwrap();
    let zones: Vec<_> = events.iter().map(|event| event["zone"].clone()).collect();
    assert_eq!((json!(zones), zones.len()), (tuning["recommended"]["zones"].clone(), 3));
}

#[test]
fn ordinary_vms_come_last_and_their_price_is_not_known() {
    let sandbox = sandbox_with(
        "{duration: 3d, slo: {min_serving: 2, target: 99%}, events: [{kind: preempt, at: 1h, count: 1}, {kind: no_capacity, at: 1m, lasts: 3h}],
          group: {size: 2, preemptible: true, max_expansion: 1, health_check: {interval: 10s, timeout: 5s}, max_checking_health_duration: 10m}}",
    );
    let spare = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(changed_keys(&spare), ["size"]);

    let shortage = "--set events.1.lasts=3d";
    assert_eq!(changed_keys(&mended(&sandbox, shortage)), ["preemptible"]);
    let text = sandbox.output(&format!("tune s.yaml {QUICK} {shortage} --no-charts"));
    assert_says(&flowed(&text), &["price of ordinary VMs, which is not known"]);
}

#[test]
fn the_size_is_the_smallest_that_an_exhaustive_grid_finds_enough() {
    let sandbox = sandbox_with(
        "{duration: 7d, runs: 400, slo: {min_serving: 4}, group: {size: 4, zones: [a, b],
          max_unavailable: 1, healing: restart-first, health_check: {interval: 10s}},
          events: [{kind: zone_outage, zone: each, mean_interval: 20d, lasts: 3h}, {kind: hang, mtbf: 10d}]}",
    );
    let best = &json_of(&sandbox, "tune s.yaml --no-sensitivity")["finalists"][0];
    let grid = "--vary size=4..7 --vary 'zones=[a, b],[a, b, d]' --vary max_unavailable=0,1 --vary max_expansion=0,6";
    let sweep = json_of(&sandbox, &format!("sweep s.yaml {grid} --seed 9 --runs 1000"));
    let all = sweep["combinations"].as_array().unwrap().iter();
    let keeping = all.filter(|it| it["missed_slo"]["interval"]["high"].as_f64() <= Some(0.05));
    assert_eq!(
        (best["size"].as_u64(), &best["standing"]),
        (keeping.filter_map(|it| it["size"].as_u64()).min(), &json!("below"))
    );
}

/// Nine VMs are left in a rollout, and answer 855 requests a second within `max_latency`.
#[test]
fn with_a_load_it_says_how_much_growth_the_advice_survives() {
    let sandbox = sandbox_with(
        &ROLLOUT.replace("min_serving: 10, target: 85%", "min_serving: 1, max_lost_traffic: 0%"),
    );
    let flags = "--set 'load={demand: 670, vm_capacity: 100, overload_latency: 5s}' --limits-only --no-sensitivity";
    let tuning = json_of(&sandbox, &format!("tune s.yaml {flags}"));
    assert_eq!(tuning["demand_growth"], json!({"survives": 0.2, "fails_at": 0.3}));
}

/// Ten VMs at 90 s each take ceil(10 / n) * 90 s, with n replaced at once.
#[test]
fn a_bound_on_the_rollout_raises_the_limits_only_as_far_as_it_needs() {
    let sandbox = sandbox_with(&ROLLOUT.replace("min_serving: 10", "min_serving: 5"));
    let tuned = |flags: &str| {
        let limits = "--limits-only --no-sensitivity --vary max_expansion=0";
        let tuning = json_of(&sandbox, &format!("tune s.yaml {limits} {flags}"));
        let rollout = &tuning["finalists"][0]["metrics"]["rollout_s"]["mean"];
        (tuning["recommended"]["max_unavailable"].as_u64().unwrap(), rollout.as_f64().unwrap())
    };
    assert_eq!([tuned(""), tuned("--max-rollout 5m")], [(1, 900.0), (4, 270.0)]);

    // That would take more VMs out than the SLO can spare.
    let flags = "--limits-only --no-sensitivity --vary max_expansion=0 --max-rollout 1m";
    let text = flowed(&sandbox.output(&format!("tune s.yaml {flags} --no-charts")));
    assert_says(&text, &["No safe setting", "within 1m"]);
    assert_says(&sandbox.refusal("tune s.yaml --max-rollout 1m --set 'events=[]'"), &["update"]);
}

/// An outage of an hour a day leaves 95.8%. To outlive it, 4 VMs take 6 in three zones.
#[test]
fn each_target_gets_its_cheapest_design_in_a_table_and_a_chart() {
    let sandbox = sandbox_with(
        "{duration: 1d, runs: 30, slo: {min_serving: 4, target: 90%}, events: [{kind: zone_outage, zone: a, at: 1h, lasts: 1h}],
          group: {size: 4, zones: [a, b, d], max_expansion: 1, health_check: {}}}",
    );
    let text = sandbox.output("tune s.yaml --targets 99%,95% --no-sensitivity --out out");
    let tuning: Value = sandbox.read("out/summary.json").parse().unwrap();
    let row = |it: &Value| (it["target"].clone(), it["size"].clone(), it["standing"].clone());
    let rows: Vec<_> = tuning["targets"].as_array().unwrap().iter().map(row).collect();
    let below = json!("below");
    assert_eq!(rows, [(json!(0.95), json!(4), below.clone()), (json!(0.99), json!(6), below)]);
    assert_says(
        &flowed(&text),
        &["95% 1h 12m yes 0% 4 0% no change", "99% 14m 24s yes 0% 6", "size=6"],
    );
    assert_says(&sandbox.read("out/targets.svg"), &["99%", "6 VMs"]);
}

#[test]
fn the_printed_gate_passes_the_recommendation() {
    let sandbox = sandbox_with(&format!(
        "{{group: {{size: 3, max_unavailable: 3}}, events: [{}]}}",
        "{kind: hang, mtbf: 10d}"
    ));
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    let gate = tuning["handover"]["check"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
    assert_eq!((answer(&sandbox, gate).0, answer(&sandbox, "check s.yaml").0), (0, 1));
}
