//! The cheapest change, on groups that are modelled on real incidents.

use serde_json::{Value, json};

use super::{json_of, sandbox_with, sandbox_with_cases};
use crate::support::{Sandbox, assert_says, flowed, repository};

fn current(tuning: &Value) -> &Value {
    tuning["finalists"].as_array().unwrap().iter().find(|it| it["current"] == true).unwrap()
}

fn tuned(arguments: &str) -> Value {
    json_of(&sandbox_with_cases("tune"), &format!("tune {arguments}"))
}

fn mean(finalist: &Value, metric: &str) -> f64 {
    finalist["metrics"][metric]["mean"].as_f64().unwrap()
}

#[test]
fn a_deadline_that_new_vms_miss_is_raised_and_no_vm_is_bought() {
    let tuning = tuned(
        "slow-boot-scale-out.yaml --set guesses=fixed --runs 30 --set duration=10h --max-miss 20%",
    );
    assert_eq!(tuning["recommended"]["max_checking_health_duration"], "14m");
    assert_eq!(tuning["finalists"][0]["standing"], "below");
    assert_eq!(tuning["recommended"]["auto_scale.min_zone_size"].as_u64().unwrap_or(1), 1);
}

#[test]
fn the_floor_is_the_lowest_that_is_enough() {
    let floor = |tuning: Value| tuning["recommended"]["auto_scale.min_zone_size"].as_u64().unwrap();
    assert_eq!(floor(tuned("dip-then-return.yaml --set guesses=fixed --runs 30")), 3);
    assert!((3..=4).contains(&floor(tuned("idle.yaml"))));
}

#[test]
fn a_lower_cpu_target_is_weighed_against_a_higher_floor() {
    let tuning = tuned("late-scale-out.yaml --set guesses=fixed --runs 30 --max-miss 20%");
    let [best, now] = [&tuning["finalists"][0], current(&tuning)];
    assert!(best["standing"] == "below" && mean(best, "vm_hours") < 1.5 * mean(now, "vm_hours"));
    assert!(tuning["recommended"]["auto_scale.cpu_utilization_target"].is_string());
}

#[test]
fn what_no_setting_helps_is_left_alone_and_the_lag_is_named() {
    let sandbox = sandbox_with_cases("tune");
    let text = flowed(&sandbox.output("tune lag.yaml --no-charts --out out"));
    assert_says(&text, &["balancer.lag", "timings.drain"]);
    let tuning: Value = sandbox.read("out/summary.json").parse().unwrap();
    assert!(
        mean(&tuning["finalists"][0], "good_request_share")
            >= mean(current(&tuning), "good_request_share")
    );
}

#[test]
fn a_stateful_group_is_offered_ordinary_vms() {
    let tuning = tuned("pinned.yaml");
    assert_eq!(tuning["recommended"]["preemptible"], false);
    assert_eq!(tuning["finalists"][0]["missed_slo"]["count"], 0);
}

#[test]
fn a_saving_is_shown_and_is_recommended_only_on_request() {
    let kept = tuned("oversized.yaml");
    assert_eq!(
        (&kept["verdict"], &kept["cheaper"]["setting"]["size"]),
        (&json!("keep"), &json!(5))
    );
    let saving = 25.0 * 720.0 * 6.44;
    assert!((kept["cheaper"]["saving"].as_f64().unwrap() / saving - 1.0).abs() < 0.01);
    let text = sandbox_with_cases("tune").output("tune oversized.yaml --no-charts");
    assert_says(&flowed(&text), &["Cheaper", "size=5", "--cheapest"]);

    let cheapest = tuned("oversized.yaml --cheapest");
    assert_eq!(
        (&cheapest["verdict"], &cheapest["recommended"]["size"]),
        (&json!("change"), &json!(5))
    );
    for never in ["slo=null", "slo.min_serving=majority", "stateful=true --set max_expansion=0"] {
        let tuning = tuned(&format!("oversized.yaml --cheapest --set {never}"));
        assert_eq!(
            (&tuning["verdict"], &tuning["cheaper"]),
            (&json!("keep"), &Value::Null),
            "{never}"
        );
    }
}

#[test]
fn a_setting_whose_runs_all_stop_early_gets_30_of_them_and_no_mean() {
    let sandbox = sandbox_with_cases("tune");
    let text = flowed(
        &sandbox.output("tune hot.yaml --runs 30 --max-miss 20% --set duration=1d --out out"),
    );
    assert_says(&text, &["no means"]);
    let tuning: Value = sandbox.read("out/summary.json").parse().unwrap();
    let now = current(&tuning);
    assert_eq!(
        (&now["missed_slo"]["count"], &now["runs"], &now["metrics"]),
        (&json!(30), &json!(30), &Value::Null)
    );
    assert_eq!(tuning["finalists"][0]["standing"], "below");
    let page = sandbox.read("out/report.html");
    sandbox.output("report out");
    assert!(page == sandbox.read("out/report.html"));
}

#[test]
fn an_application_that_never_boots_ends_the_search() {
    assert_eq!(tuned("never-boots.json")["finalists"][0]["standing"], "above");
}

#[test]
fn the_whole_of_vary_is_compared_before_a_dearer_setting_wins() {
    let keys =
        "--vary auto_scale.cpu_utilization_target=80,60,45,30 --vary auto_scale.min_zone_size=1..3";
    let sandbox = sandbox_with_cases("tune");
    let tuning = json_of(&sandbox, &format!("tune late-scale-out.yaml {keys} --limits-only"));
    let sweep = json_of(&sandbox, &format!("sweep late-scale-out.yaml {keys} --seed 9"));
    let keeping = sweep["combinations"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["missed_slo"]["count"] == 0);
    let cheapest = keeping.map(|it| mean(it, "vm_hours")).reduce(f64::min).unwrap();
    assert!(mean(&tuning["finalists"][0], "vm_hours") < 1.02 * cheapest);
}

#[test]
fn a_tie_is_named_and_never_passed() {
    let sandbox = sandbox_with_cases("cloud");
    let tuned = |name: &str, said: &str| {
        assert_says(
            &flowed(&sandbox.output(&format!("tune {name} --runs 200 --no-charts --out out"))),
            &[said],
        );
        sandbox.read("out/summary.json").parse::<Value>().unwrap()["finalists"][0].clone()
    };
    assert_eq!(tuned("fs", "file store")["zones"].as_array().unwrap().len(), 1);
    assert_eq!(tuned("spread5", "spread placement group")["size"], 5);
}

#[test]
fn zones_come_from_spare_zones_and_then_are_stand_ins() {
    let sandbox = sandbox_with(
        "{group: {size: 3, zones: [a], spare_zones: [b], max_unavailable: 1, health_check: {}},
          events: [{kind: zone_outage, mean_interval: 30d, lasts: 2h}], slo: {min_serving: 2}}",
    );
    let tuning = json_of(&sandbox, "tune s.yaml --runs 100");
    assert_eq!(tuning["recommended"]["zones"], json!(["a", "b", "new-zone-1"]));
}

/// Once clients retry, a target of 75% misses the SLO in about 8% of these runs, and 45% in 2%.
#[test]
fn a_cpu_target_is_raised_in_the_variables_only_as_far_as_retries_allow() {
    let sandbox = sandbox_with_cases("gate/shop");
    let tune = "tune sim/web.yaml --group prod-web --var-file infra/env/prod.tfvars --cheapest \
                --limits-only --set load.retries=2 --set duration=8d --runs 200 \
                --vary auto_scale.cpu_utilization_rule.utilization_target=45";
    assert_eq!(json_of(&sandbox, &format!("{tune},75"))["verdict"], "keep");
    sandbox.output(&format!("{tune},60 --max-miss 10% --no-charts --out out"));
    assert_says(&sandbox.read("out/change.patch"), &["+  cpu_target    = 60"]);
}

/// Eleven spare VMs would save about a minute more than three, of a budget of 43.
#[test]
fn spare_vms_that_gain_little_are_not_advised() {
    let example = repository("examples/terraform");
    let tuning = json_of(&Sandbox::new(), &format!("tune '{example}' --runs 200"));
    assert_eq!(tuning["finalists"][0]["standing"], "below");
    assert!(tuning["recommended"]["max_expansion"].as_u64().unwrap() <= 3, "{tuning}");
}

/// The VMs that a run begins with never have to boot, so 20 of them would keep the SLO.
#[test]
fn no_vm_is_bought_unless_it_would_work_after_its_boot() {
    let size = |flag: &str| {
        let fixed = "--set duration=10m --set auto_scale=null --set size=12";
        let tuning = tuned(&format!("never-boots.json {fixed} --set events.1.share=20% {flag}"));
        tuning["finalists"][0]["size"].as_u64().unwrap()
    };
    assert_eq!(size(""), 12);
    assert_eq!(size("--set events.0.kind=hang --set events.0.after_boot=1m"), 12);
    assert!(size("--set events.0.kind=hang --set events.0.lasts=5s") > 12);
}

/// Four VMs miss the SLO when two crash at once, in 3.5% of runs.
const TWO_CRASHES: &str = "
duration: 1d
runs: 100
guesses: fixed
group: {size: 3, zones: [a, b, c], max_unavailable: 1, health_check: {}}
timings: {start: 2m, boot: 1m}
events: [{kind: crash, mean_interval: 1d, count: 1}, {kind: crash, mean_interval: 28d, count: 2}]
slo: {min_serving: 3, target: 99.9%}
";

/// With this seed, the first fresh runs are too few to show that four VMs are enough.
#[test]
fn a_promising_setting_is_confirmed_again_before_a_vm_is_bought() {
    let tuning =
        json_of(&sandbox_with(TWO_CRASHES), "tune s.yaml --vary max_expansion=0 --seed 40");
    let best = &tuning["finalists"][0];
    assert_eq!([&best["seed"], &best["size"]], [42, 4]);
    assert_eq!(best["standing"], "below");
}

#[test]
fn todays_setting_is_one_finalist_even_if_it_is_the_next_dearer() {
    let tune = "tune s.yaml --set size=5 --set 'zones=[a]' --set events.1.mean_interval=60d \
                --vary max_expansion=0 --cheapest";
    let tuning = json_of(&sandbox_with(TWO_CRASHES), tune);
    let sizes = tuning["finalists"].as_array().unwrap().iter().map(|it| &it["size"]);
    assert_eq!(Vec::from_iter(sizes), [4, 5]);
}

/// With 9 or 10 VMs, each burst misses the SLO unless new VMs help, and 4.6% of runs have one.
#[test]
fn a_saving_that_fails_its_confirmation_is_tried_with_better_limits() {
    let sandbox = sandbox_with(
        "{duration: 1h, runs: 100, guesses: fixed, slo: {min_serving: 8, target: 96%},
          group: {size: 12, max_unavailable: 1, health_check: {}},
          timings: {stop: 15s, start: 30s, boot: 45s, create: 40s},
          events: [{kind: hang, mean_interval: 21h, count: 4}, {kind: update, at: 1m}]}",
    );
    let tuning = json_of(&sandbox, "tune s.yaml --cheapest --vary max_unavailable=1 --seed 20");
    assert_eq!(tuning["recommended"]["size"], 9);
    assert_eq!(tuning["finalists"][0]["standing"], "below");
}
