//! What the gate objects to, and what it lets through.

use serde_json::Value;

use super::{answer, edit, sandbox_with, sandbox_with_cases};
use crate::support::{Sandbox, assert_says, flowed};

fn rules(gate: &Value) -> Vec<&str> {
    let objections = gate["objections"].as_array().unwrap().iter();
    objections.map(|it| it["rule"].as_str().unwrap()).collect()
}

fn site_with(edits: &[[&str; 2]], flags: &str) -> (Sandbox, i32, Value) {
    let sandbox = sandbox_with_cases("gate");
    edit(&sandbox, ["site/main.tf", "new/main.tf"], edits);
    let (status, gate) = answer(&sandbox, &format!("check new --baseline site --out gate {flags}"));
    (sandbox, status, gate)
}

#[test]
fn no_harmful_change_passes() {
    for (change, expected) in [
        (["cores         = 4", "cores = 2"], "not-simulated"),
        (["core_fraction = 100", "core_fraction = 20"], "not-simulated"),
        (["/alive", "/live"], "not-simulated"),
        (["port = 8010", "port = 8110"], "blocked-check"),
        ([", \"198.18.248.0/24\"", ""], "blocked-check"),
        (["port           = 443", "port = 4433"], "not-simulated"),
        (["ru-central1-d", "ru-central1-c"], "no-such-zone"),
        (["standard-v3", "standard-v1"], "no-such-zone"),
        (["= 1200", "= 15"], "impossible-deadline"),
        (["= 1200", "= 70"], "tight-deadline"),
        (["max_unavailable = 1", "max_unavailable = 6"], "all-unavailable"),
        (["health_check {\n    interval", "labels {\n    interval"], "no-health-check"),
        (["target_group_name = \"site\"", "max_opening_traffic_duration = 900"], "replaces-group"),
        (["size = 6", "size = 120"], "refused"),
    ] {
        let (_, status, gate) = site_with(&[change], "--runs 30 --set duration=1d");
        assert!(status == 1 && rules(&gate).contains(&expected), "{change:?}: {:?}", rules(&gate));
    }
    // Only the runs show these.
    for change in [
        ["size = 6", "size = 4"],
        ["max_unavailable = 1", "max_unavailable = 4"],
        ["false", "true"],
        [", \"ru-central1-d\"", ""],
    ] {
        let (_, status, gate) = site_with(&[change], "--runs 200");
        assert_eq!((status, rules(&gate)), (1, vec![]), "{change:?}");
    }
}

#[test]
fn no_harmless_change_fails() {
    let second_check = "health_check {\n interval = 6\n timeout = 3\n unhealthy_threshold = 5\n tcp_options {\n port = 443\n}\n}\n max_checking";
    for change in [
        ["cores         = 4", "cores = 8"],
        ["memory        = 8", "memory = 16"],
        ["The public site", "Our site"],
        ["size = 6", "size = 9"],
        ["max_expansion   = 2", "max_expansion = 2\n max_creating = 10"],
        ["= 1200", "= 1800"],
        ["port           = 22", "port = 2222"],
        ["10.0.0.0/8", "0.0.0.0/0"],
        ["to_port                = 8099", "to_port = 8050"],
        ["standard-v3", "standard-v2"],
        ["\"198.18.235.0/24\", \"198.18.248.0/24\"", "\"198.18.248.0/24\", \"198.18.235.0/24\""],
        ["max_checking", second_check],
    ] {
        let (_, status, gate) = site_with(&[change], "--runs 200");
        assert!(status != 1 && rules(&gate).is_empty(), "{change:?}: {:?}", rules(&gate));
    }
}

#[test]
fn an_objection_is_printed_everywhere_and_can_be_allowed() {
    let smaller = [["memory        = 8", "memory = 4"]];
    let (sandbox, ..) = site_with(&smaller, "--runs 60");
    let text = flowed(&sandbox.run("check new --baseline site --runs 60 --no-charts").stdout);
    for output in [text, sandbox.read("gate/check.md"), sandbox.read("gate/junit.xml")] {
        assert_says(
            &output,
            &["not-simulated", "memory falls from 8 to 4", "--allow not-simulated"],
        );
    }
    let (_, status, gate) = site_with(&smaller, "--runs 60 --allow not-simulated");
    assert_eq!((status, &gate["allowed"][0]["rule"]), (0, &"not-simulated".into()));
    assert_says(gate["reproduce"].as_str().unwrap(), &["--allow not-simulated"]);
    assert_eq!(site_with(&smaller, "--runs 60 --allow blocked-check").1, 1);
}

#[test]
fn a_check_is_never_called_blocked_where_a_rule_is_unknown() {
    let unknown = ["[\"10.9.0.0/24\"]", "data.yandex_vpc_subnet.office.v4_cidr_blocks"];
    let (_, _, gate) = site_with(&[unknown, ["port = 8010", "port = 8110"]], "--runs 30");
    assert!(rules(&gate).contains(&"not-simulated") && !rules(&gate).contains(&"blocked-check"));
}

#[test]
fn a_known_rule_is_missed_even_beside_an_unknown_one() {
    let sandbox = sandbox_with_cases("gate");
    edit(
        &sandbox,
        ["site/main.tf"; 2],
        &[["[\"10.9.0.0/24\"]", "data.yandex_vpc_subnet.office.v4_cidr_blocks"]],
    );
    edit(&sandbox, ["site/main.tf", "new/main.tf"], &[["port           = 443", "port = 4433"]]);
    assert_eq!(
        rules(&answer(&sandbox, "check new --baseline site --runs 30").1),
        ["not-simulated"]
    );
}

#[test]
fn a_change_that_keeps_the_slo_and_is_only_worse_is_told_how_to_accept_that() {
    let sandbox = sandbox_with(
        "{duration: 1d, runs: 60, guesses: fixed, group: {size: 2, max_unavailable: 1, health_check: {}},
          events: [{kind: hang, at: 1h, vms: all}], slo: {min_serving: 1, target: 99%}}",
    );
    edit(&sandbox, ["s.yaml", "new.yaml"], &[["health_check: {}", "health_check: {interval: 1m}"]]);
    let ran = sandbox.run("check new.yaml --baseline s.yaml --no-charts");
    assert_eq!(ran.status, Some(1));
    assert_says(&flowed(&ran.stdout), &["fails only for being worse", "--accept-slo"]);
    sandbox.output("check new.yaml --baseline s.yaml --no-charts --accept-slo");
}

#[test]
fn both_sides_meet_the_same_events_but_for_the_zones_that_they_lack() {
    let sandbox = sandbox_with(
        "{duration: 1d, runs: 30, group: {size: 4, zones: [a, b], max_unavailable: 1}, events: [
           {name: wear, kind: crash, mtbf: 9d}, {kind: hang, mtbf: 20d},
           {kind: zone_outage, zone: b, at: 1h, lasts: 1h}]}",
    );
    let edits = [
        ["9d", "90d"],
        ["{kind: hang, mtbf: 20d}", "{kind: exit, mtbf: 5d}"],
        ["[a, b]", "[a, d]"],
        ["zone: b", "zone: d"],
    ];
    edit(&sandbox, ["s.yaml", "new.yaml"], &edits);
    let comparison =
        &answer(&sandbox, "check new.yaml --baseline s.yaml").1["baseline"]["comparison"];
    let events = |side: &str| {
        let all = comparison[side]["events"].as_array().unwrap().iter();
        Vec::from_iter(all.map(|it| format!("{} {}", it["kind"], it["details"]).replace('"', "")))
    };
    let [crash, hang, exit] = [("crash", 9), ("hang", 20), ("exit", 5)]
        .map(|(kind, days)| format!("{kind} on each VM, every {days}d on average"));
    let outage = |zone| format!("zone_outage once, at 1h, in {zone}, for 1h");
    assert_eq!(events("baseline"), [crash.clone(), hang.clone(), outage("b"), exit.clone()]);
    assert_eq!(events("changed"), [crash, hang, exit, outage("d")]);
}

/// The groups of `shop` that the change touches, with their own results.
#[cfg(unix)]
fn shop_with(change: &str, flags: &str) -> (i32, Vec<(String, Value)>) {
    let sandbox = sandbox_with_cases("gate");
    let script = format!("cp -r shop new && cd new && patch -sp1 < ../changes/{change}.diff");
    let patched = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .status();
    assert!(patched.unwrap().success());
    let flags = format!("--baseline shop --var-file new/infra/env/prod.tfvars --out gate {flags}");
    let (status, audit) = answer(&sandbox, &format!("check --all new {flags}"));
    let groups =
        audit["groups"].as_array().unwrap().iter().filter(|it| it["verdict"] != "unchanged");
    let own = |group: &Value| {
        sandbox.read(&format!("gate/{}/summary.json", group["folder"].as_str().unwrap()))
    };
    (
        status,
        groups
            .map(|it| (it["name"].as_str().unwrap().to_owned(), own(it).parse().unwrap()))
            .collect(),
    )
}

#[cfg(unix)]
#[test]
fn a_repository_is_gated_on_what_the_runs_cannot_show() {
    for (change, rule) in [
        ("wrong-port", "blocked-check"),
        ("balancer-wrong-port", "blocked-check"),
        ("no-probe-rule", "blocked-check"),
        ("smaller-vm", "not-simulated"),
        ("store-expansion", "stateful-expansion"),
        ("short-deadline", "tight-deadline"),
    ] {
        let (status, groups) = shop_with(change, "--runs 30 --set duration=2h");
        assert_eq!((status, groups.len()), (1, 1), "{change}");
        assert!(rules(&groups[0].1).contains(&rule), "{change}: {:?}", rules(&groups[0].1));
    }
}

#[cfg(unix)]
#[test]
fn a_repository_is_gated_on_the_events_that_a_change_leaves_out() {
    let kinds = |gate: &Value| gate["checked"]["events"].to_string();
    let (_, groups) = shop_with("preemptible", "--runs 30 --set duration=2d");
    assert_says(&kinds(&groups[0].1), &["\"preempt\"", "\"no_capacity\""]);

    let others = "--exclude prod-web --exclude prod-workers";
    let (status, groups) =
        shop_with("zone-and-event-dropped", &format!("--runs 300 --max-miss 5% {others}"));
    assert_eq!((status, groups.len()), (1, 2));
    for (name, gate) in &groups {
        assert!(gate["verdict"] == "fail" && kinds(gate).contains("zone_outage"), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn harmless_changes_to_a_repository_pass() {
    for change in ["fine-more-vms", "fine-label"] {
        assert_eq!(shop_with(change, "--max-miss 5%").0, 0, "{change}");
    }
    let (status, groups) = shop_with("fine-new-event", "--runs 60");
    assert_eq!((status, &groups[0].1["baseline"]["verdict"]), (0, &"pass".into()));
}
