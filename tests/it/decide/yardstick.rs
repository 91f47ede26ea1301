//! Every comparison holds its sides to one SLO, and counts all that the SLO limits.

use serde_json::{Value, json};

use super::{ROLLOUT, answer, edit, json_of, sandbox_with, sandbox_with_groups};
use crate::support::{Sandbox, assert_says, flowed};

fn nine_and_two() -> Sandbox {
    let sandbox = sandbox_with_groups();
    edit(&sandbox, ["nine/main.tf", "two/main.tf"], &[["size = 9", "size = 2"]]);
    sandbox
}

fn ranks(sweep: &Value) -> Vec<u64> {
    sweep["combinations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["rank"].as_u64().unwrap())
        .collect()
}

#[test]
fn removing_needed_vms_fails_is_last_and_is_worse() {
    let sandbox = nine_and_two();
    for limit in ["", "--max-miss 5%"] {
        let (status, json) = answer(&sandbox, &format!("check two --baseline nine {limit}"));
        assert_eq!((status, &json["checked"]["slo"]["min_serving"]), (1, &json!(7)));
    }
    let sweep = json_of(&sandbox, "sweep nine --vary size=6,9,12");
    assert_eq!(ranks(&sweep), [3, 2, 1]);
    assert_says(&sweep["combinations"][0]["trace"].to_string(), &["--set slo.min_serving=7"]);
    for command in ["compare nine --with size=6", "compare nine two"] {
        let json = json_of(&sandbox, command);
        assert_eq!((&json["verdict"], &json["same_slo"]), (&json!("worse"), &json!(true)));
        assert_says(&json["changed"]["trace"].to_string(), &["--set slo.min_serving=7"]);
    }
    let tuning = json_of(&sandbox, "tune nine --vary size=2,6 --runs 200 --no-sensitivity");
    assert!(tuning["recommended"]["size"].as_u64() >= Some(9));
}

#[test]
fn a_larger_group_reaches_an_slo_that_does_not_grow_with_it() {
    let json = json_of(&sandbox_with_groups(), "tune nine --vary size=9..14 --no-sensitivity");
    let best = &json["finalists"][0];
    assert_eq!((&best["standing"], &best["slo"]["min_serving"]), (&json!("below"), &json!(7)));
    assert!(best["size"].as_u64() > Some(9));
}

#[test]
fn a_smaller_target_by_resize_is_held_to_the_same_number() {
    let sandbox = sandbox_with("{duration: 1d, runs: 60, group: {size: 9, max_unavailable: 1}}");
    let json =
        json_of(&sandbox, "compare s.yaml --with 'events=[{kind: resize, at: 1m, size: 2}]'");
    assert_eq!(json["verdict"], "worse");
}

#[test]
fn only_weakening_the_slo_gains_nothing() {
    let sandbox = sandbox_with(ROLLOUT);
    for weaker in [["min_serving: 10", "min_serving: 1"], ["85%", "10%"]] {
        edit(&sandbox, ["s.yaml", "weak.yaml"], &[weaker]);
        assert_eq!(answer(&sandbox, "check weak.yaml --max-miss 5%").0, 0);
        assert_eq!(answer(&sandbox, "check weak.yaml --baseline s.yaml --max-miss 5%").0, 1);
        let json = json_of(&sandbox, "compare s.yaml weak.yaml");
        assert_eq!(json["verdict"], "equivalent");
        assert_eq!(json["changed"]["missed_slo"], json["baseline"]["missed_slo"]);
    }
    assert_says(&sandbox.refusal("tune s.yaml --vary slo.target=10%"), &["the same SLO"]);
    let sweep = flowed(&sandbox.output("sweep s.yaml --vary slo.target=10%,85% --no-charts"));
    assert_says(&sweep, &["held to different SLOs"]);
}

#[test]
fn a_weaker_slo_hides_no_harm_unless_it_is_accepted() {
    let sandbox = sandbox_with_groups();
    let edits =
        [["max_unavailable: 1", "max_unavailable: 2"], ["min_serving: 2", "min_serving: 1"]];
    edit(&sandbox, ["quorum.yaml", "weaker.yaml"], &edits);
    let ran = sandbox.run("check weaker.yaml --baseline quorum.yaml --no-charts -v");
    assert_eq!(ran.status, Some(1));
    assert_says(&flowed(&ran.stdout), &["slo.min_serving from 2 to 1", "--accept-slo"]);

    let (status, json) = answer(&sandbox, "check weaker.yaml --baseline quorum.yaml --accept-slo");
    assert_eq!((status, &json["slo"]["max_miss"]), (0, &json!(0.05)));
    assert_eq!(json["checked"]["slo"]["min_serving"], 1);
    assert_eq!(json["baseline"]["comparison"]["verdict"], "worse");
    let strict = "check weaker.yaml --baseline quorum.yaml --accept-slo --set max_unavailable=3";
    assert_eq!(answer(&sandbox, strict).0, 1);
}

#[test]
fn a_stated_slo_of_the_change_must_hold_too_but_a_default_need_not() {
    let sandbox = sandbox_with(&ROLLOUT.replace("85%", "10%"));
    sandbox.write("strict.yaml", ROLLOUT);
    let (status, json) = answer(&sandbox, "check strict.yaml --baseline s.yaml --max-miss 5%");
    let rulings = (&json["slo"]["verdict"], &json["own_slo"]["verdict"]);
    assert_eq!((status, rulings), (1, (&json!("pass"), &json!("fail"))));

    let sandbox = sandbox_with_groups();
    edit(&sandbox, ["nine/main.tf", "many/main.tf"], &[["size = 9", "size = 15"]]);
    assert_eq!(answer(&sandbox, "check many --max-miss 5%").0, 1);
    let (status, json) = answer(&sandbox, "check many --baseline nine --max-miss 5%");
    assert_eq!((status, &json["own_slo"]), (0, &Value::Null));
}

#[test]
fn a_majority_follows_the_size_of_each_side() {
    let flags = "--set slo.min_serving=majority --with size=5 --runs 30";
    let json = json_of(&sandbox_with_groups(), &format!("compare quorum.yaml {flags}"));
    let needed = ["baseline", "changed"].map(|side| &json[side]["slo"]["min_serving"]);
    assert_eq!((needed, &json["same_slo"]), ([&json!(2), &json!(3)], &json!(true)));
}

#[test]
fn lost_traffic_counts_when_the_slo_limits_it() {
    let sandbox = sandbox_with_groups();
    let slower = "{kind: application, interval: 30s, unhealthy_threshold: 5}";
    let edits = [["interval: 10s", "interval: 60s"], ["{kind: application}", slower]];
    edit(&sandbox, ["lossy.yaml", "lossier.yaml"], &edits);
    assert_eq!(answer(&sandbox, "check lossier.yaml --baseline lossy.yaml").0, 1);
    assert_eq!(answer(&sandbox, "check lossy.yaml --baseline lossier.yaml").0, 0);
    assert_eq!(json_of(&sandbox, "compare lossy.yaml lossier.yaml")["verdict"], "worse");
    assert_eq!(json_of(&sandbox, "compare lossier.yaml lossy.yaml")["verdict"], "better");
    let unlimited = "compare lossy.yaml lossier.yaml --set slo.max_lost_traffic=null";
    assert_eq!(json_of(&sandbox, unlimited)["verdict"], "equivalent");
}

/// Overloaded VMs still count as serving here, so only lost traffic tells the groups apart.
#[test]
fn where_the_target_moves_lost_traffic_shows_what_a_smaller_group_costs() {
    let sandbox = sandbox_with(
        "{duration: 2h, runs: 120, slo: {max_latency: 10s}, 
          load: {demand: 900, vm_capacity: 100, overload_latency: 5s},
          group: {max_unavailable: 1, health_check: {interval: 30s, timeout: 10s},
                  auto_scale: {initial_size: 5, max_size: 15, cpu_utilization_target: 75}}}",
    );
    let text = sandbox.output("compare s.yaml --with auto_scale.max_size=5 --no-charts");
    assert_says(&flowed(&text), &["is worse than", "differ in size"]);
    assert_eq!(ranks(&json_of(&sandbox, "sweep s.yaml --vary auto_scale.max_size=5,15")), [2, 1]);
    let tuning = json_of(&sandbox, "tune s.yaml --vary auto_scale.max_size=5 --no-sensitivity");
    assert_eq!(tuning["recommended"]["auto_scale.max_size"], 15);
}

#[test]
fn what_differs_is_shown_and_what_is_only_spelt_differently_is_not() {
    let sandbox = sandbox_with_groups();
    let with = "--with health_check.interval=10s max_checking_health_duration=10m --runs 30";
    let json = json_of(&sandbox, &format!("compare nine {with}"));
    let interval = json!({"key": "health_check.interval", "before": "2s", "after": "10s"});
    assert_eq!(json["changes"], json!([interval]));

    edit(&sandbox, ["quorum.yaml", "calm.yaml"], &[["  - {kind: hang, mtbf: 30d}\n", ""]]);
    sandbox.run("check calm.yaml --baseline quorum.yaml --runs 30 --no-charts --out gate");
    let removed = "\n    What differs   event removed: {kind: hang, mtbf: 30d}";
    assert_says(&sandbox.read("gate/check.md"), &[removed, "differ in their events"]);
}

#[test]
fn the_default_events_follow_the_zones_and_the_kind_of_vm() {
    let sandbox = sandbox_with_groups();
    for (flag, edited) in [
        ("zones=[a,b]", [r#"["ru-central1-a","ru-central1-b","ru-central1-d"]"#, r#"["a","b"]"#]),
        (
            "preemptible=true",
            ["name = \"g\"", "instance_template {\n scheduling_policy { preemptible = true }\n}"],
        ),
    ] {
        edit(&sandbox, ["nine/main.tf", "edited/main.tf"], &[edited]);
        sandbox.output(&format!("run nine --set '{flag}' --runs 100 --no-charts --out set"));
        sandbox.output("run edited --runs 100 --no-charts --out written");
        assert!(sandbox.read("set/runs.csv") == sandbox.read("written/runs.csv"), "{flag}");
    }
}
