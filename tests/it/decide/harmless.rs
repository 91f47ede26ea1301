//! Advice that does no harm.

use serde_json::{Value, json};

use super::{BURSTS, answer, edit, json_of, sandbox_with, sandbox_with_groups};
use crate::support::{Sandbox, assert_says, flowed};

/// The finalists that `tune` could recommend or call safer.
fn offered(tuning: &Value) -> Vec<&Value> {
    let finalists = tuning["finalists"].as_array().unwrap().iter();
    finalists.filter(|it| it["current"] == false).map(|it| &it["setting"]).collect()
}

fn finding(sandbox: &Sandbox, arguments: &str, rule: &str) -> Value {
    let report: Value =
        sandbox.run(&format!("lint {arguments} --format json")).stdout.parse().unwrap();
    let found = report["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule);
    found.unwrap_or_else(|| panic!("no {rule} in {report}")).clone()
}

#[test]
fn taking_most_vms_out_at_once_fails_on_releases_and_lint_says_why() {
    let sandbox = sandbox_with_groups();
    let eight = ["max_unavailable = 1", "max_unavailable = 8"];
    edit(&sandbox, ["nine/main.tf", "eight/main.tf"], &[eight]);
    let (status, json) = answer(&sandbox, "check eight --baseline nine");
    let new = &json["baseline"]["comparison"]["new_findings"];
    assert_eq!((status, &new[0]["rule"]), (1, &json!("rollout-breaks-slo")));
    assert_eq!(finding(&sandbox, "eight", "rollout-breaks-slo")["severity"], "warning");
}

#[test]
fn lint_does_the_arithmetic_on_real_groups() {
    let sandbox = sandbox_with_groups();
    let quorum = finding(&sandbox, "quorum.yaml --set max_unavailable=2", "rollout-breaks-slo");
    assert_eq!(quorum["severity"], "serious");
    for (arguments, rule, said) in [
        ("web/web.yaml", "zone-loss", "800 requests a second for a peak of 900"),
        ("live-migration.yaml", "migration-restarts", "after 3s"),
        ("rollout-outruns-boot.yaml", "running-too-early", "Set startup_duration to 30s"),
        ("force-new", "no-deadline", "Add a health_check"),
    ] {
        assert_says(&finding(&sandbox, arguments, rule).to_string(), &[said]);
    }
}

#[test]
fn a_key_that_replaces_the_group_is_marked_wherever_it_is_advised() {
    let sandbox = sandbox_with_groups();
    let key = "balancer.max_opening_traffic_duration";
    for command in [
        format!("lint force-new --set {key}=1s"),
        format!("compare force-new --with {key}=5m --runs 30 --no-charts"),
        format!("sweep force-new --vary {key}=5m,10m --runs 30 --no-charts"),
        format!(
            "tune force-new --set {key}=5s --vary {key}=10m --limits-only --set duration=8d --runs 30 --no-sensitivity --no-charts"
        ),
    ] {
        assert_says(&flowed(&sandbox.run(&command).stdout), &["destroying the whole group"]);
    }
}

#[test]
fn tune_never_offers_more_vms_out_than_the_slo_can_spare() {
    let tuning = json_of(
        &sandbox_with_groups(),
        "tune ten-groups --group search --vary size=6 --no-sensitivity",
    );
    let offered = offered(&tuning);
    assert!(!offered.is_empty());
    offered.iter().for_each(|it| assert!(it["max_unavailable"].as_u64() <= Some(2), "{it}"));
}

#[test]
fn tune_leaves_a_setting_that_lint_calls_serious_even_if_it_keeps_the_slo() {
    let flags = "--set max_unavailable=6 --set slo.target=50% --no-sensitivity";
    let tuning = json_of(&sandbox_with(BURSTS), &format!("tune s.yaml {flags}"));
    assert_eq!(tuning["recommended"]["max_unavailable"], 1);
    let current = tuning["finalists"].as_array().unwrap().iter().find(|it| it["current"] == true);
    assert_eq!(current.unwrap()["place"], "harmful");
}

#[test]
fn tune_neither_expands_nor_recreates_a_stateful_group() {
    let sandbox = sandbox_with_groups();
    for vary in ["", "--vary auto_healing_action=recreate", "--vary max_expansion=0..3"] {
        let tuning =
            json_of(&sandbox, &format!("tune stateful/s.yaml {vary} --runs 100 --no-sensitivity"));
        for setting in offered(&tuning).into_iter().chain([&tuning["recommended"]]) {
            assert_eq!(
                (&setting["max_unavailable"], &setting["max_expansion"]),
                (&json!(1), &json!(0))
            );
            assert_ne!(setting["auto_healing_action"], "recreate");
        }
        assert_says(tuning["paste"]["yaml"].as_str().unwrap(), &["minimal_action: RESTART"]);
    }
}

#[test]
fn tune_does_not_count_on_new_vms_behind_hand_made_targets() {
    let flags = "--set 'balancer={hand_made_targets: true}' --no-sensitivity";
    let tuning = json_of(&sandbox_with(BURSTS), &format!("tune s.yaml {flags}"));
    offered(&tuning).iter().for_each(|it| assert_eq!(it["max_expansion"], 0));
    let free = json_of(&sandbox_with(BURSTS), "tune s.yaml --set balancer={} --no-sensitivity");
    assert_ne!(free["recommended"]["max_expansion"], 0);
}

#[test]
fn tune_leaves_out_what_the_service_refuses_and_says_so() {
    let vary = "--vary balancer.unhealthy_threshold=1,2 --vary balancer.interval=500ms,2s";
    let tuning = json_of(
        &sandbox_with_groups(),
        &format!("tune illegal-nlb.yaml {vary} --runs 100 --no-sensitivity"),
    );
    for setting in offered(&tuning).into_iter().chain([&tuning["recommended"]]) {
        assert!(
            setting["balancer.unhealthy_threshold"] != 1 && setting["balancer.interval"] != "500ms"
        );
    }
    assert_says(&tuning["search"]["left_out"].to_string(), &["threshold=1", "interval=500ms"]);
}

#[test]
fn a_strict_limit_gets_the_runs_to_place_a_setting() {
    let sandbox = sandbox_with_groups();
    let command = "tune quorum.yaml --max-miss 0.5% --vary size=3,5 --no-sensitivity";
    let best = &json_of(&sandbox, command)["finalists"][0];
    assert_eq!((&best["size"], &best["slo"]["min_serving"]), (&json!(5), &json!(2)));

    let majority = json_of(
        &sandbox,
        &format!("{command} --set slo.min_serving=majority --limits-only --runs 100"),
    );
    for finalist in majority["finalists"].as_array().unwrap() {
        assert_eq!(finalist["slo"]["min_serving"], finalist["size"].as_u64().unwrap() / 2 + 1);
    }
}

#[test]
fn tune_takes_only_the_values_that_are_listed() {
    let command = "tune web/web.yaml --vary size=12,15,18 --runs 30 --set duration=3d";
    let tuning = json_of(&sandbox_with_groups(), command);
    assert!(tuning["recommended"]["max_unavailable"].as_u64() <= Some(6));
    assert!([12, 15, 18].contains(&tuning["recommended"]["size"].as_u64().unwrap()));
}

#[test]
fn a_higher_max_unavailable_that_wins_without_a_release_gets_a_warning() {
    let sandbox = sandbox_with(&BURSTS.replace("min_serving: 5", "min_serving: 4"));
    edit(&sandbox, ["s.yaml", "two.yaml"], &[["max_unavailable: 1", "max_unavailable: 2"]]);
    for command in [
        "sweep s.yaml --vary max_unavailable=1,2",
        "compare s.yaml two.yaml",
        "compare two.yaml s.yaml",
        "check two.yaml --baseline s.yaml",
        "tune s.yaml --vary max_expansion=0 --no-sensitivity --max-miss 0.5%",
    ] {
        let warns = |flags: &str| {
            let text = sandbox.output(&format!("{command} {flags} --runs 300 --no-charts"));
            flowed(&text).contains("has no `update` event")
        };
        assert!(warns("") && !warns("--set 'events.1={kind: update, at: 1h}'"), "{command}");
    }
}

#[test]
fn the_minimal_action_of_a_definition_is_simulated() {
    let sandbox = sandbox_with_groups();
    let created = |flags: &str| {
        let json = json_of(&sandbox, &format!("run stateful/s.yaml --runs 1 {flags}"));
        json["metrics"]["creations"]["mean"].as_f64().unwrap()
    };
    assert_eq!(created(""), 0.0);
    edit(&sandbox, ["stateful/spec.yaml"; 2], &[["RESTART", "RECREATE"]]);
    assert_eq!(created(""), 14.0 * 3.0);
}

/// With no restarts, a cloud that has no room for new VMs heals nothing.
#[test]
fn restarts_are_given_up_only_where_the_quota_is_known() {
    let sandbox = sandbox_with(BURSTS);
    let tries_none = |flags: &str| {
        sandbox.output(&format!("tune s.yaml --limits-only --no-charts --out out {flags}"));
        sandbox.read("out/settings.csv").lines().any(|row| row.starts_with("0,"))
    };
    assert_eq!([tries_none(""), tries_none("--set quota=12")], [false, true]);
}

/// The default SLO needs one VM, so it could spare three of four, but nobody has said so.
#[test]
fn a_group_that_may_be_a_quorum_keeps_its_majority() {
    let sandbox = sandbox_with(
        "{duration: 1d, runs: 30, guesses: fixed, events: [{kind: hang, at: 1h, vms: all}],
          group: {size: 2, max_unavailable: 1, health_check: {interval: 10s}}}",
    );
    let tries_two = |flags: &str| {
        let vary = "--limits-only --vary size=4 --vary max_expansion=0";
        sandbox.output(&format!(
            "tune s.yaml {vary} --set timings.boot=5m --no-charts --out out {flags}"
        ));
        sandbox.read("out/settings.csv").lines().any(|row| row.starts_with("2,"))
    };
    assert_eq!([tries_two(""), tries_two("--set balancer={}")], [false, true]);
}
