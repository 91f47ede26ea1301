//! Every command under an SLO on requests alone.

use serde_json::{Value, json};

use super::{answer, json_of, sandbox_with};
use crate::support::{assert_says, flowed};

/// A step takes 100s, so a bad release reaches 3 VMs for each of `max_unavailable`. The default SLO
/// on VMs would be kept up to a limit of 4, with no downtime at all.
const BAD_RELEASE: &str = "
duration: 2h
runs: 100
group: {size: 20, max_unavailable: 3, health_check: {}, startup_duration: 90s}
timings: {stop: 10s, update: 0s, start: 0s, boot: 0s}
load: {demand: 100, vm_capacity: 100}
events:
  - {kind: update, name: release, at: 1m, bad: {chance: 1, kind: http_errors, error_rate: 30%, rollback_after: 5m}}
slo: {requests: 99.7%}
";

fn number(json: &Value, pointer: &str) -> f64 {
    json.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {pointer}"))
}

#[test]
fn a_sweep_ranks_by_bad_requests() {
    let sweep = json_of(&sandbox_with(BAD_RELEASE), "sweep s.yaml --vary max_unavailable=3,1,2");
    assert_eq!(sweep["ranked_by"], json!(["missed_slo", "bad_requests", "lost_traffic"]));
    let all = sweep["combinations"].as_array().unwrap();
    assert_eq!(Vec::from_iter(all.iter().map(|it| number(it, "/rank"))), [3.0, 1.0, 2.0]);
    assert!(all.iter().all(|it| it["any_downtime"]["count"] == 0));
}

#[test]
fn a_comparison_goes_by_requests_even_against_downtime() {
    let sandbox = sandbox_with(BAD_RELEASE);
    let slower = json_of(&sandbox, "compare s.yaml --with max_unavailable=1");
    assert_eq!(
        (&slower["verdict"], number(&slower, "/difference/downtime_s/mean")),
        (&json!("better"), 0.0)
    );
    let good = |side| number(&slower, &format!("/{side}/metrics/good_request_share/mean"));
    let gain_s = (good("changed") - good("baseline")) * 7_200.0;
    assert!((number(&slower, "/difference/bad_request_s/mean") + gain_s).abs() < 1e-3);

    let quicker = "compare s.yaml --set events.0.bad=null --with max_unavailable=10";
    let quicker = json_of(&sandbox, quicker);
    assert_eq!(quicker["verdict"], "equivalent");
    assert!(number(&quicker, "/difference/downtime_s/mean") > 200.0);
}

#[test]
fn slow_answers_count_in_a_verdict_beside_an_slo_on_vms_too() {
    let slow = "events.0={kind: slow, at: 1m, vms: [0], latency: 2s, lasts: 1h}";
    let command =
        format!("compare s.yaml --set slo.min_serving=5 --set events.0.bad=null --with '{slow}'");
    let verdicts = &json_of(
        &sandbox_with(BAD_RELEASE),
        &format!("{command} --set health_check=null"),
    )["verdicts"];
    assert_eq!([&verdicts["downtime"], &verdicts["lost_traffic"]], ["equivalent", "worse"]);
}

#[test]
fn a_gate_holds_a_change_to_the_baselines_requests() {
    let sandbox = sandbox_with(BAD_RELEASE);
    sandbox.write("old.yaml", BAD_RELEASE.replace("max_unavailable: 3", "max_unavailable: 1"));
    sandbox.write("new.yaml", BAD_RELEASE.replace("requests: 99.7%", "min_serving: 1"));
    assert_eq!(answer(&sandbox, "check old.yaml").0, 0);
    assert_eq!(answer(&sandbox, "check s.yaml").0, 1);
    let (status, gate) = answer(&sandbox, "check new.yaml --baseline old.yaml");
    assert_eq!((status, &gate["checked"]["slo"]["requests_alone"]), (1, &json!(true)));
    assert_says(&sandbox.refusal("compare s.yaml --with load=null"), &["needs a `load`"]);
}

#[test]
fn tune_keeps_the_slo_on_requests_and_hands_it_over() {
    let sandbox = sandbox_with(BAD_RELEASE);
    let tune = "tune s.yaml --no-sensitivity --vary max_expansion=0 --limits-only --targets 99%";
    let tuning = json_of(&sandbox, &format!("{tune} --out tuned"));
    assert_eq!(tuning["finalists"][0]["missed_slo"]["count"], 0);
    assert_eq!(tuning["targets"][0]["slo"]["requests"], 0.99);
    assert!(!tuning["handover"]["check"].as_str().unwrap().contains("min_serving"));
    let again = json_of(&sandbox, "run tuned/recommended.yaml");
    assert_eq!(
        (&again["slo"]["requests_alone"], &again["missed_slo"]["count"]),
        (&json!(true), &json!(0))
    );
}

#[test]
fn no_text_or_chart_speaks_of_downtime() {
    let sandbox = sandbox_with(BAD_RELEASE);
    for command in [
        "run s.yaml",
        "sweep s.yaml --vary max_unavailable=1,3 --vary max_expansion=0,1",
        "compare s.yaml --with max_unavailable=1",
        "tune s.yaml --runs 30 --limits-only",
    ] {
        let folder = command.split(' ').next().unwrap();
        let mut texts = vec![flowed(&sandbox.output(&format!("{command} -v --out {folder}")))];
        assert_says(&texts[0].to_lowercase(), &["bad requests"]);
        let files = std::fs::read_dir(sandbox.path(folder)).unwrap().map(|it| it.unwrap().path());
        let charts = files.filter(|path| path.extension().is_some_and(|it| it == "svg"));
        texts.extend(charts.map(|path| std::fs::read_to_string(path).unwrap()));
        for text in texts {
            assert!(
                !text.to_lowercase().replace("downtime.svg", "").contains("downtime"),
                "{command}: {text}"
            );
        }
    }
}
