//! A group that needs another.

use super::needing;
use crate::proof::harness::{MINUTE, Results, Scenario};
use crate::support::{Sandbox, assert_says, flowed, repository};

const ERRORS: &str = "http_errors, error_rate: 100%";

fn front() -> Scenario {
    Scenario::new("size: 4, max_unavailable: 4, health_check: {}", &[]).with("slo.min_serving", 3)
}

/// It is down from 5m to 7m.
fn store() -> Scenario {
    Scenario::new(
        "size: 1, max_unavailable: 1",
        &["name: stalls, kind: hang, at: 5m, vms: all, lasts: 2m"],
    )
}

#[test]
fn a_check_that_tests_the_store_causes_restarts() {
    let blind = needing(&front(), ERRORS, &store());
    let (trace, results) = (blind.trace(0), blind.run(1));
    assert_eq!([trace.times("no"), trace.times("yes")], [[5 * MINUTE; 4], [7 * MINUTE; 4]]);
    assert_eq!([results.always("downtime_s"), results.always("restarts")], [120.0, 0.0]);

    let testing = needing(&front(), "hang", &store()).with("timings.boot", "3m");
    let results = testing.run(1);
    assert_eq!(testing.trace(0).repairs(), (4, 0));
    assert!(results.always("downtime_s") > 210.0);
    assert_says(
        &flowed(&results.printed),
        &[
            "100% of the downtime comes from store",
            "store: 100% of its own downtime comes from stalls.",
            "mendsim tune needed-0.yaml",
        ],
    );
}

#[test]
fn tune_sends_the_reader_to_the_store_and_adds_no_vm() {
    // The blip fits the budget. The restarts after it do not, unless there is a VM to spare.
    let blip = store().with("events.0.lasts", "10m");
    let front = front().limits(1, 0).with("slo.target", "90%").with("runs", 100);
    let sandbox = needing(&front, "hang", &blip).sandbox();
    let printed = sandbox.run("tune scenario.yaml -v --no-charts --out out").stdout;
    assert_says(&flowed(&printed), &["no VM is added for it", "mendsim tune needed-0.yaml"]);
    assert!(!printed.contains("The search went up to"), "{printed}");
    let summary: serde_json::Value =
        serde_json::from_str(&sandbox.read("out/summary.json")).unwrap();
    assert_eq!(summary["finalists"][0]["size"], 4, "{summary:#}");
    let tried = summary["search"]["settings"].as_u64().unwrap();
    assert!(tried > 1 && !sandbox.read("out/summary.json").contains("\"size\": 5"));
    sandbox.output("run out/recommended.yaml --no-charts --out again");
}

#[test]
fn every_setting_and_every_shard_meets_the_same_outages() {
    let store = store().with("events", "[{kind: crash, mtbf: 20m}]");
    let sandbox = needing(&front(), ERRORS, &store).with("runs", 20).sandbox();
    let sweep = "sweep scenario.yaml --vary size=4,7";
    let downtime = Results::of(&sandbox, sweep).column("downtime_s");
    assert_eq!(downtime[..20], downtime[20..]);
    assert!(downtime.iter().any(|it| *it != downtime[0]));
    for shard in 0..3 {
        sandbox
            .output(&format!("{sweep} --no-charts --threads 1 --shard {shard}/3 --out s{shard}"));
    }
    sandbox.output("merge s0 s1 s2 --no-charts --out merged");
    assert_eq!(sandbox.read("merged/runs.csv"), sandbox.read("out/runs.csv"));
}

#[test]
fn the_needed_group_draws_its_own_guesses() {
    let store = store().with("events.0.lasts", "{between: [1m, 10m], usual: 2m}");
    let scenario = needing(&front(), ERRORS, &store);
    let downtime = scenario.run(40).column("downtime_s");
    assert!(downtime.iter().all(|it| (60.0..=600.0).contains(it)));
    assert!(downtime.iter().any(|it| *it < 90.0) && downtime.iter().any(|it| *it > 300.0));
    assert_eq!(scenario.with("guesses", "fixed").run(5).always("downtime_s"), 120.0);
}

#[test]
fn a_lost_zone_reaches_past_a_group_that_is_not_in_it() {
    let in_zones = |zones| store().with("events", "[]").with("group.zones", zones);
    let middle = needing(&in_zones("[b]"), ERRORS, &in_zones("[a]")).with("name", "middle");
    let top = front()
        .with("group.zones", "[c, d, e, a]")
        .and("kind: zone_outage, zone: a, at: 5m, lasts: 10m");
    // The last group then starts and boots.
    assert_eq!(needing(&top, ERRORS, &middle).run(1).always("downtime_s"), 650.0);
}

#[test]
fn a_zone_that_only_the_needed_group_can_lose_is_still_lost() {
    let store = store().with("events", "[{kind: zone_outage, at: 5m, lasts: 10m}]");
    let scenario = needing(&front(), ERRORS, &store);
    assert_eq!(scenario.run(1).always("downtime_s"), 650.0);
    let warned = scenario.sandbox().run("lint scenario.yaml").stderr;
    assert_says(&warned, &["only the needed group can lose ru-central1-a"]);
}

#[test]
fn it_may_be_a_real_definition() {
    let shop = repository("examples/terraform");
    let scenario = front().and(&format!("kind: hang, while_down: {{path: '{shop}', group: shop}}"));
    let results = scenario.with("duration", "30d").run(30);
    assert!(results.mean("downtime_s") > 0.0);
    assert_eq!(results.summary["causes"][0]["cause"], "shop");
}

#[test]
fn a_missing_file_a_circle_and_a_wrong_key_are_refused() {
    let sandbox = Sandbox::new();
    let write = |name: &str, event: &str| {
        sandbox
            .write(name, format!("group: {{size: 1, max_unavailable: 1}}\nevents: [{{{event}}}]"));
    };
    let needs = |other: &str| format!("kind: hang, while_down: {other}");
    write("a.yaml", &needs("in/b.yaml"));
    assert_says(&sandbox.refusal("run a.yaml"), &["in/b.yaml", "a.yaml:2"]);
    write("in/b.yaml", &needs("../a.yaml"));
    assert_says(
        &sandbox.refusal("run a.yaml"),
        &["need each other: a.yaml -> in/b.yaml -> a.yaml"],
    );

    (0..9)
        .for_each(|depth| write(&format!("{depth}.yaml"), &needs(&format!("{}.yaml", depth + 1))));
    write("9.yaml", "kind: crash, mtbf: 100d");
    assert_says(&sandbox.refusal("run 0.yaml"), &["more than 8 groups deep: 0.yaml -> 1.yaml"]);
    sandbox.output("run 1.yaml --runs 2 --no-charts");

    for (event, problem) in [
        ("kind: crash, while_down: 9.yaml", "does not apply to `crash`"),
        ("kind: hang, while_down: 9.yaml, at: 1h", "it has both"),
        ("kind: hang, while_down: 9.yaml, lasts: 1h", "cannot go with `while_down`"),
    ] {
        write("a.yaml", event);
        assert_says(&sandbox.refusal("run a.yaml"), &[problem]);
    }
}

#[test]
fn init_writes_the_needed_scenario_too() {
    let sandbox = Sandbox::new();
    sandbox.output("init front-and-store --out front.yaml");
    let results = Results::of(&sandbox, "run front.yaml --runs 20");
    assert_eq!(results.summary["needs"][0]["input"], "quorum-catch-up.yaml");
    sandbox.write("quorum-catch-up.yaml", "mine");
    sandbox.output("init front-and-store --out second.yaml");
    assert_eq!(sandbox.read("quorum-catch-up.yaml"), "mine");
}
