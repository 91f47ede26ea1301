use serde_json::{Value, json};

use super::{ROLLOUT, json_of, sandbox_with};
use crate::support::{assert_says, flowed};

/// All 20 VMs hang, and a wave of restarts takes about 93 s. The SLO allows three waves, and one is
/// enough if max_unavailable is 10. New VMs would do too, but they cost more.
const MASS_HANG: &str = "
duration: 1h
runs: 120
guesses: fixed
group: {size: 20, max_unavailable: 1, healing: restart-first, health_check: {}}
timings: {stop: 15s, start: 30s, boot: 45s, create: 40s}
events: [{kind: hang, at: 1m, vms: all}]
slo: {min_serving: 10, target: 91%}
";

fn limits([unavailable, expansion, creating, deleting]: [u32; 4]) -> Value {
    json!({
        "max_unavailable": unavailable, "max_expansion": expansion,
        "max_creating": creating, "max_deleting": deleting,
    })
}

#[test]
fn it_finds_the_known_best_on_another_seed_than_it_searched() {
    let json = json_of(&sandbox_with(MASS_HANG), "tune s.yaml --limits-only");
    assert_eq!(json["verdict"], "change");
    assert_eq!(json["recommended"], limits([10, 0, 0, 0]));
    assert_ne!(json["finalists"][0]["seed"], json["search"]["seed"]);
}

/// One wave of 48 s and the boot, after 5 s of detection, pass 324 s at a boot of 271 s. That is
/// the slowest 8% of these boots, so a quarter of their upper third.
#[test]
fn the_advice_is_judged_within_the_thirds_of_each_guess() {
    let flags =
        "--set guesses=drawn --set 'timings.boot={between: [10s, 6m]}' --max-miss 12% --runs 1000";
    let sandbox = sandbox_with(MASS_HANG);
    let json =
        json_of(&sandbox, &format!("tune s.yaml {flags} --limits-only --vary max_expansion=0"));
    let inputs = json["sensitivity"]["inputs"].as_array().unwrap();
    let boot = inputs.iter().find(|input| input["name"] == "timings.boot").unwrap();
    let [quick, slow] = [0, 1].map(|end| &boot["ends"][end]);
    assert_eq!((&quick["fate"], &slow["fate"]), (&json!("holds"), &json!("falls_short")));
    assert!((0.19..0.29).contains(&slow["missed_slo"]["share"].as_f64().unwrap()), "{slow}");
    assert_eq!(slow["from"]["seconds"].as_f64().unwrap().round(), 109.0);
    assert_eq!(
        json_of(&sandbox, "tune s.yaml --set guesses=drawn --no-sensitivity")["sensitivity"],
        Value::Null
    );
}

#[test]
fn the_advice_reads_as_change_gain_cost_and_limits() {
    let text = sandbox_with(MASS_HANG).output("tune s.yaml --vary max_expansion=0 --no-charts -v");
    assert_says(
        &flowed(&text),
        &[
            "Change max_unavailable from 1 to 10.",
            "Today the group misses the SLO in 100% of 120 runs.",
            "less downtime per run",
            "up to 10 VMs taken out at once",
            "The scenario has no `update` event",
            "deploy_policy { max_unavailable = 10",
        ],
    );
}

#[test]
fn a_cap_that_is_in_the_way_is_lifted_and_one_that_is_not_stays() {
    let flags = "--set max_creating=1 --set max_deleting=15 --limits-only --no-sensitivity";
    let json = json_of(&sandbox_with(MASS_HANG), &format!("tune s.yaml {flags}"));
    assert_eq!(json["recommended"], limits([10, 0, 0, 15]));
}

/// Fewer restart too slowly after a burst, and more make an outage of the rollout.
#[test]
fn it_finds_the_one_good_value_between_bad_ones() {
    let scenario = MASS_HANG
        .replace("vms: all}", "count: 12}, {kind: update, at: 30m}")
        .replace("min_serving: 10, target: 91%", "min_serving: 14, target: 96%");
    let json = json_of(&sandbox_with(&scenario), "tune s.yaml --limits-only --no-sensitivity");
    assert_eq!(json["recommended"], limits([6, 0, 0, 0]));
}

/// Eight VMs must outlive a zone, which takes twelve.
#[test]
fn other_keys_are_searched_on_request_for_the_cheapest_that_will_do() {
    let sandbox = sandbox_with(
        "{duration: 3h, runs: 30, slo: {min_serving: 8},
          group: {size: 15, zones: [a, b, c], max_unavailable: 1, price_per_hour: 2},
          events: [{kind: zone_outage, at: 10m, zone: a, lasts: 1h}]}",
    );
    let json =
        json_of(&sandbox, "tune s.yaml --vary group.size=9..14 --limits-only --no-sensitivity");
    let mut expected = limits([1, 0, 0, 0]);
    expected["size"] = json!(12);
    assert_eq!(json["recommended"], expected);
    assert!(json["finalists"][0]["against_current"]["cost"]["mean"].as_f64() < Some(-10.0));
}

#[test]
fn when_nothing_will_do_it_says_so_and_names_the_nearest() {
    let sandbox = sandbox_with(&MASS_HANG.replace("91%", "99.9%"));
    let text = sandbox.output("tune s.yaml --runs 30 --limits-only --no-sensitivity --no-charts");
    assert_says(
        &flowed(&text),
        &["No setting tried keeps", "which comes closest", "Change max_unavailable from 1 to 10."],
    );
}

/// Crashed VMs are started whatever the limits say.
#[test]
fn limits_that_make_no_difference_have_no_winner() {
    let sandbox = sandbox_with(
        "{runs: 100, group: {size: 4, max_unavailable: 2, healing: restart-first},
          events: [{kind: crash, mtbf: 20d}], slo: {min_serving: 2}}",
    );
    let json = json_of(&sandbox, "tune s.yaml --limits-only --no-sensitivity");
    assert_eq!((&json["verdict"], &json["recommended"]), (&json!("keep"), &limits([2, 0, 0, 0])));
    assert_eq!(json["search"]["settings"], 1);
}

/// The zones are alike but each has faults of its own, so one always looks best by luck.
#[test]
fn luck_among_equal_candidates_is_seldom_taken_for_a_winner() {
    let sandbox = sandbox_with(
        "{duration: 1d, runs: 100, slo: {min_serving: 6, target: 100%},
          group: {size: 6, zones: [a, b, c, d, e, f], max_unavailable: 1},
          events: [{kind: crash, mtbf: 3d, zone: a}]}",
    );
    let only_zones = "--vary events.0.zone=a,b,c,d,e,f --vary max_unavailable=1 \
                      --vary max_expansion=0 --vary max_creating=0 --vary max_deleting=0";
    // The chance of a miss is 28%: far above the first limit, and just below the second.
    for limit in ["5%", "33%"] {
        let names_one = |seed: &u32| {
            let flags = format!(
                "{only_zones} --limits-only --max-miss {limit} --seed {seed}0 --no-sensitivity"
            );
            json_of(&sandbox, &format!("tune s.yaml {flags}"))["verdict"] != "keep"
        };
        let winners = (1..=40).filter(names_one).count();
        assert!(winners <= 3, "{winners} of 40 at {limit}");
    }
}

#[test]
fn both_blocks_to_paste_import_as_the_recommended_setting() {
    let sandbox = sandbox_with(MASS_HANG);
    let flags = "--set health_check.interval=300s --set startup_duration=5s --runs 30 \
                 --vary health_check.interval=5s --vary max_unavailable=10 --no-sensitivity";
    let json = json_of(&sandbox, &format!("tune s.yaml {flags}"));
    assert_eq!(json["recommended"]["health_check.interval"], "5s");
    let [terraform, yaml] = ["terraform", "yaml"].map(|form| json["paste"][form].as_str().unwrap());
    let terraform = format!(
        "resource \"yandex_compute_instance_group\" \"g\" {{\n{terraform}\
         scale_policy {{\n fixed_scale {{\n size = 20\n}}\n}}\n\
         allocation_policy {{\n zones = [\"a\"]\n}}\n}}\n"
    );
    let yaml = format!(
        "{yaml}scale_policy: {{fixed_scale: {{size: 20}}}}\n\
         allocation_policy: {{zones: [{{zone_id: a}}]}}\n"
    );
    for (file, definition) in [("group.tf", terraform), ("group.yaml", yaml)] {
        let imported = sandbox.write(file, definition).output(&format!("import {file}"));
        assert_says(&imported, &["max_unavailable: 10", "startup_duration: 5s", "interval: 5s"]);
    }
}

#[test]
fn what_cannot_be_searched_is_refused() {
    let sandbox = sandbox_with(ROLLOUT);
    for (flags, cause) in [
        ("--vary seed=1,2", "cannot be searched"),
        ("--vary sise=3,4", "Did you mean `size`?"),
        ("--vary size=3 --vary group.size=4", "twice"),
        ("--vary max_unavailable=0 --vary max_expansion=0", "no combination is valid"),
        ("--runs 1000000", "lower --runs"),
    ] {
        assert_says(&sandbox.refusal(&format!("tune s.yaml {flags}")), &[cause]);
    }
}

#[test]
fn a_weaker_promise_is_no_recommendation() {
    let sandbox = sandbox_with(ROLLOUT);
    for axis in ["slo.target=50%,85%", "slo.min_serving=1,10"] {
        assert_says(&sandbox.refusal(&format!("tune s.yaml --vary {axis}")), &["the same SLO"]);
    }
}
