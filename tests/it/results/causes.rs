//! `causes.csv`, `outages.csv`, and the causes in saved results.

use serde_json::Value;

use super::{assert_same_results, numbers, table, visible, with_web};
use crate::support::{Sandbox, assert_says, flowed, repository};

#[test]
fn the_tables_add_up_to_the_runs_at_any_number_of_threads() {
    let sandbox = with_web();
    for threads in [1, 3] {
        sandbox.output(&format!(
            "run web.yaml --outages --no-charts --threads {threads} --out {threads}"
        ));
    }
    assert_same_results(&sandbox, "1", "3");
    let [runs, causes, outages] =
        ["runs", "causes", "outages"].map(|name| table(&sandbox, &format!("1/{name}.csv")));
    let sum = |table, column| numbers(table, column).iter().sum::<f64>();
    let downtime = sum(&runs, "downtime_s");
    assert!(downtime > 0.0);
    assert!((sum(&causes, "downtime_s") * 60.0 / downtime - 1.0).abs() < 1e-9);
    assert!((sum(&outages, "length_s") / downtime - 1.0).abs() < 1e-9);
    assert_eq!(outages.len() as f64, sum(&runs, "outages"));

    sandbox.output("run web.yaml --no-charts --out 1");
    assert_eq!(visible(&sandbox, "1"), ["causes.csv", "runs.csv", "summary.json"]);
}

const NAMED: &str = "
duration: 1h
runs: 2
group: {size: 2, max_unavailable: 1}
slo: {min_serving: 2}
events:
  - {kind: hang, at: 1m, vms: [0], lasts: 10s, name: '=1+1 <b>диск'}
  - {kind: exit, at: 9m, vms: [0], lasts: 20s, name: '=1+1 <b>диск'}
  - {kind: hang, at: 550s, vms: [1], lasts: 1m}
";

#[test]
fn events_with_one_name_are_one_cause_and_the_name_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("named.yaml", NAMED).output("run named.yaml --outages --out out");
    let causes = "cause,stage,downtime_s,lost_requests\n\
                  hang 2,never healed,55.0,30.0\n\
                  '=1+1 <b>диск,never healed,25.0,15.0\n";
    assert_eq!(sandbox.read("out/causes.csv"), causes);
    let outages = "run,start_s,length_s,min_serving,cause\n\
                   0,60.0,10.0,1,'=1+1 <b>диск\n\
                   0,540.0,70.0,0,hang 2\n";
    assert!(sandbox.read("out/outages.csv").starts_with(outages));
    assert!(!sandbox.read("out/report.html").contains("<b>диск"));

    for name in ["Demand", "expiry", "' '"] {
        let refusal = sandbox.refusal(&format!("run named.yaml --set \"events.2.name={name}\""));
        assert_says(&refusal, &["events.2.name"]);
    }
}

#[test]
fn a_setting_has_the_same_causes_in_every_command() {
    let sandbox = with_web();
    let json = |command: &str| -> Value {
        sandbox.output(&format!("{command} --no-charts --format json")).parse().unwrap()
    };
    let causes = &json("run web.yaml")["causes"];
    assert_eq!((&causes[0]["kind"], &causes[0]["cause"]), (&"hang".into(), &"hang 1".into()));
    assert_eq!(&json("sweep web.yaml")["combinations"][0]["causes"], causes);
    assert_eq!(&json("compare web.yaml --with max_unavailable=3")["baseline"]["causes"], causes);

    let renamed = json("sweep web.yaml --out again");
    let resumed = json("sweep web.yaml --out again --resume --set events.1.name=disk");
    assert_eq!(renamed["hash"], resumed["hash"]);
    assert_eq!(resumed["combinations"][0]["causes"][0]["cause"], "disk");
}

/// The limit can shorten the hangs, and nothing can shorten the loss of the zone.
const TWO_CAUSES: &str = "
duration: 3h
runs: 40
group: {size: 4, max_unavailable: 1, health_check: {}}
events:
  - {kind: zone_outage, at: 1h, lasts: 20m, name: power cut}
  - {kind: hang, at: 2h, vms: all, name: deadlock}
";

#[track_caller]
fn between<'a>(text: &'a str, first: &str, next: &str) -> &'a str {
    let rest = text.split_once(first).unwrap_or_else(|| panic!("no {first} in {text}")).1;
    rest.split_once(next).unwrap_or_else(|| panic!("no {next} in {rest}")).0
}

#[test]
fn a_run_opens_with_the_verdict_the_cause_and_what_to_do() {
    let sandbox = Sandbox::new();
    let text = flowed(&sandbox.write("s.yaml", TWO_CAUSES).output("run s.yaml --out out"));
    let rows = table(&sandbox, "out/causes.csv");
    let downtimes = numbers(&rows, "downtime_s");
    let of_zone = rows.iter().zip(&downtimes).filter(|(row, _)| row["cause"] == "power cut");
    let share = of_zone.map(|it| it.1).sum::<f64>() / downtimes.iter().sum::<f64>();
    let share = format!("{:.0}% of the downtime", 100.0 * share);
    let cause = between(&text, "misses the SLO", "mendsim tune s.yaml");
    assert_says(cause, &[&share, "power cut", "deadlock", "waiting for max_unavailable"]);
    assert!(!cause.contains("Availability") && !cause.contains("Assumed"));

    let page = sandbox.read("out/report.html");
    let events = between(&page, "<dt>Events", "</dl>");
    assert_says(events, &["zone_outage 0", "power cut", "at 1h", "for 20m", "hang 1", "all VMs"]);
    sandbox.output("report out");
    assert_eq!(sandbox.read("out/report.html"), page);
    assert_eq!(table(&sandbox, "out/causes.csv"), rows);
}

#[test]
fn a_better_setting_shrinks_one_cause_and_leaves_the_other() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", TWO_CAUSES);
    sandbox.write("new.yaml", TWO_CAUSES.replace("unavailable: 1", "unavailable: 4"));
    for command in [
        "sweep s.yaml --vary max_unavailable=1,4",
        "compare s.yaml --with max_unavailable=4",
        "check new.yaml --baseline s.yaml",
    ] {
        let text = flowed(&sandbox.run(&format!("{command} --no-charts -v")).stdout);
        let (shrunk, left) =
            (between(&text, "Shrunk", "Not touched"), between(&text, "Not touched", "zone"));
        assert!(shrunk.contains("deadlock") && !shrunk.contains("power cut"), "{text}");
        assert!(left.contains("power cut") && !left.contains("deadlock"), "{text}");
    }
}

#[test]
fn a_run_names_the_setting_that_holds_the_group_back() {
    for (case, first_key, stage) in [
        ("slow-boot-scale-out", "max_checking_health_duration=4m", "missing its deadline"),
        ("dip-then-return", "auto_scale.min_zone_size=1", "waiting for the autoscaler"),
        ("idle", "auto_scale.min_zone_size=0", "waiting for the autoscaler"),
        ("lag", "balancer.lag=30s and timings.drain", "balancer lag"),
    ] {
        let path = repository(&format!("tests/cases/tune/{case}.yaml"));
        let text =
            flowed(&Sandbox::new().output(&format!("run '{path}' --runs 10 -v --no-charts")));
        assert_says(&text, &[&format!("Setting {first_key}"), &format!("({stage}, ")]);
        assert!(!text.contains("the demand itself"), "{text}");
        assert!(!["idle", "lag"].contains(&case) || !text.contains("overloaded"), "{text}");
    }
}
