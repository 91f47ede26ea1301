//! The service's own YAML and JSON.

use serde_json::json;

use super::{group, origin, piped, scenario};
use crate::support::{Sandbox, assert_says};

const CLI_OUTPUT: &str = include_str!("../../cases/yc-output.txt");

const SMALL: &str = "\
name: api
scale_policy:
  fixed_scale: {size: 4}
deploy_policy:
  max_unavailable: 1
allocation_policy:
  zones: [{zone_id: north}]
";

fn with(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.yaml", text);
    sandbox
}

#[test]
fn the_output_of_yc_imports_with_its_zeros_left_out() {
    let imported = scenario(&with(CLI_OUTPUT), "g.yaml");
    assert_eq!(imported["name"], "витрина-web");
    let expected = json!({
        "size": 9, "zones": ["ru-central1-d", "ru-central1-a", "ru-central1-b"], "platform": "standard-v3", "preemptible": true,
        "max_unavailable": 0, "max_expansion": 2, "max_creating": 0, "max_deleting": 3,
        "startup_duration": "45s", "strategy": "proactive", "healing": "restart-first",
        "auto_healing_action": "restart",
        "health_check":
            {"interval": "10s", "timeout": "4s", "unhealthy_threshold": 3, "healthy_threshold": 2},
    });
    assert_eq!(imported["group"], expected);
}

#[test]
fn values_say_where_they_came_from_and_defaults_give_their_basis() {
    let text = with(CLI_OUTPUT).output("import g.yaml");
    assert_eq!(origin(&text, "size"), "g.yaml:24");
    assert_eq!(origin(&text, "max_unavailable"), "default");
    assert_says(
        &text,
        &[
            "race",
            "Basis: a guess",
            "boot: {lognormal: {median: {between: [10s, 3m], usual: 45s}, sigma: 0.4}}",
        ],
    );
}

#[test]
fn the_default_events_suit_the_group() {
    let kinds = |text| {
        let events = scenario(&with(text), "g.yaml")["events"].take();
        let kinds = events.as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap());
        kinds.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(kinds(SMALL), "crash hang hang zone_outage update hang");
    let each_zone = |kind: &str| [kind; 3].join(" ");
    let (outages, gaps) = (each_zone("zone_outage"), each_zone("no_capacity"));
    assert_eq!(kinds(CLI_OUTPUT), format!("crash hang hang {outages} preempt {gaps} update hang"));
}

#[test]
fn the_printed_scenario_runs_as_the_definition_does() {
    let sandbox = with(CLI_OUTPUT);
    sandbox.write("s.yaml", sandbox.output("import g.yaml"));
    sandbox.write("s.json", sandbox.output("import g.yaml --format json"));
    let runs = |file: &str| {
        sandbox.output(&format!("run {file} --runs 3 --no-charts --out out-{file}"));
        sandbox.read(&format!("out-{file}/runs.csv"))
    };
    assert_eq!([runs("s.yaml"), runs("s.json")], [runs("g.yaml"), runs("g.yaml")]);
}

#[test]
fn a_byte_order_mark_and_other_line_ends_give_the_same() {
    let saved = format!("\u{feff}{}", CLI_OUTPUT.replace('\n', "\r\n"));
    for saved in [saved, CLI_OUTPUT.replace('\n', "\r")] {
        assert_eq!(with(&saved).output("import g.yaml"), with(CLI_OUTPUT).output("import g.yaml"));
    }
}

#[test]
fn standard_input_is_read() {
    let text = piped(&with(CLI_OUTPUT), "import -", "g.yaml");
    assert_eq!(origin(&text, "size"), "standard input:24");
}

#[test]
fn rest_json_has_camel_case_and_every_setting_is_read() {
    let sandbox = with(
        r#"{"name": "\ud83d\ude80", "scalePolicy": {"autoScale": {"initialSize": "3", "maxSize": "0",
          "minZoneSize": 1, "measurementDuration": "90s", "warmupDuration": "2m",
          "stabilizationDuration": "600s", "autoScaleType": "REGIONAL",
          "cpuUtilizationRule": {"utilizationTarget": 72.5}, "customRules": [{"target": 5}]}},
        "deployPolicy": {"maxExpansion": "2", "strategy": "OPPORTUNISTIC", "minimalAction": "RECREATE"},
        "autoHealingPolicy": {"autoHealingAction": "RECREATE"},
        "allocationPolicy": {"zones": [{"zoneId": "north"}]},
        "healthChecksSpec": {"maxCheckingHealthDuration": "300s",
          "healthCheckSpecs": [{"interval": "5s", "healthyThreshold": "0"}, {"unhealthyThreshold": 7}]},
        "applicationLoadBalancerSpec": {"maxOpeningTrafficDuration": "60s", "ignoreHealthChecks": true}}"#,
    );
    let imported = group(&sandbox, "g.yaml");
    let scale = json!({
        "initial_size": 3, "max_size": 100, "min_zone_size": 1, "auto_scale_type": "regional",
        "measurement_duration": "90s", "warmup_duration": "120s", "stabilization_duration": "600s",
        "cpu_utilization_rule": {"utilization_target": "72.5%"},
    });
    for (pointer, expected) in [
        ("/auto_scale", scale),
        ("/strategy", json!("opportunistic")),
        ("/auto_healing_action", json!("recreate")),
        ("/health_check/0/interval", json!("5s")),
        ("/health_check/0/healthy_threshold", json!(2)),
        ("/health_check/1/unhealthy_threshold", json!(7)),
        ("/max_checking_health_duration", json!("300s")),
        ("/balancer/kind", json!("application")),
        ("/balancer/ignore_health_checks", json!(true)),
        ("/balancer/max_opening_traffic_duration", json!("60s")),
    ] {
        assert_eq!(imported.pointer(pointer), Some(&expected), "{pointer}");
    }
    let warnings = sandbox.run("import g.yaml").stderr;
    assert_says(&warnings, &["custom_rules", "the default is assumed"]);
}

#[test]
fn a_list_of_groups_needs_a_choice() {
    let sandbox = with(&format!("{SMALL}---\n{}", SMALL.replace("api", "jobs").replace('4', "7")));
    assert_says(&sandbox.refusal("import g.yaml"), &["2 groups", "named api", "named jobs"]);
    assert_eq!(group(&sandbox, "g.yaml --group jobs")["size"], 7);
}

#[test]
fn a_crossplane_resource_is_read() {
    let sandbox = with(
        "kind: InstanceGroup
spec:
  forProvider:
    allocationPolicy: [{zones: [north, south]}]
    deployPolicy: [{maxExpansion: 2}]
    scalePolicy: [{fixedScale: [{size: 5}]}]",
    );
    let imported = group(&sandbox, "g.yaml");
    assert_eq!([&imported["size"], &imported["max_expansion"]], [5, 2]);
}

#[test]
fn a_placeholder_matters_only_where_it_is_needed() {
    for gap in ["${count}", "{{ count }}", "<<count>>", "$count"] {
        let sandbox = with(&format!("{}folder_id: ${{folder}}", SMALL.replace('4', gap)));
        assert_says(&sandbox.refusal("import g.yaml"), &["g.yaml:3", "--var count=VALUE"]);
        assert_eq!(group(&sandbox, "g.yaml --var count=6")["size"], 6);
    }
}

#[test]
fn zones_with_one_placeholder_are_not_taken_for_one() {
    let zones = "\n  - zone_id: {{ region }}-a\n  - zone_id: {{ region }}-b";
    let sandbox = with(&SMALL.replace("[{zone_id: north}]", zones));
    assert_says(&sandbox.refusal("import g.yaml"), &["--var region=VALUE"]);
    assert_eq!(group(&sandbox, "g.yaml --var region=ru")["zones"], json!(["ru-a", "ru-b"]));
}

#[test]
fn a_misspelt_or_misplaced_key_fails_loudly() {
    for (right, wrong, message) in [
        ("deploy_policy", "deployment_policy", "did you mean `deploy_policy`"),
        ("max_unavailable", "max_expansion: 1\n  max_unavailible", "mean `max_unavailable`"),
        ("deploy_policy:\n", "instance_template:\n deploy_policy:\n", "at the top of the group"),
        ("name: api", "health_check_spec: {}", "did you mean `health_checks_spec`"),
        ("name: api", "instance_template: {sheduling_policy: {}}", "template.scheduling_policy`"),
        ("size: 4", "size: four", "must be a whole number, 0 or more, not `four`"),
        ("{size: 4}", "{}", "nothing to simulate"),
        ("max_unavailable: 1", "max_unavailable: 101", "g.yaml:5"),
    ] {
        assert_says(&with(&SMALL.replace(right, wrong)).refusal("import g.yaml"), &[message]);
    }
}

#[test]
fn a_setting_that_is_not_simulated_gets_a_warning() {
    let ran = with(&format!("{SMALL}moon_phase: full\nstatus: PAUSED")).run("import g.yaml");
    assert_eq!(ran.status, Some(0));
    assert_says(&ran.stderr, &["g.yaml:8: `moon_phase`", "g.yaml:9: `status` is PAUSED"]);
}

#[test]
fn names_stay_text() {
    let text =
        SMALL.replace("api", r#""x\nruns: 5 # \e[2J""#).replace("north", r#""no, {a}: 'b'""#);
    let imported = scenario(&with(&text), "g.yaml");
    assert_eq!(imported["name"], "x runs: 5 #  [2J");
    assert_eq!(imported["events"][3]["zone"], "no, {a}: 'b'");
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_end_its_comment() {
    let sandbox = Sandbox::new();
    sandbox.write("a\nruns: 5", SMALL);
    assert_eq!(scenario(&sandbox, "'a\nruns: 5'").get("runs"), None);
}

#[test]
fn a_misspelt_scenario_is_not_taken_for_a_definition() {
    let message = with("group: {size: 3}\ndeploy_policy: {}").refusal("lint g.yaml");
    assert!(!message.contains("import"), "{message}");
}
