//! Which guess matters, and what the results say of it.

use serde_json::Value;

use super::{assert_same_results, numbers, table};
use crate::support::{Sandbox, assert_says, flowed, repository};

/// A run misses if it has a crash. None of the default timings can change that, nor can the pause.
const SCENARIO: &str = "
duration: 1d
runs: 300
group: {size: 1, max_unavailable: 1}
events:
  - {kind: crash, mtbf: 2d}
  - {kind: pause, mean_interval: {between: [1d, 9d]}, lasts: {between: [1s, 9s]}}
slo: {target: 99.99999%}
";

fn json(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.output(&format!("{command} --no-charts --format json --out out")).parse().unwrap()
}

/// For each of many seeds, the keys of the guesses that matter.
fn named(flags: &str, seeds: u32) -> Vec<Vec<String>> {
    let sandbox = Sandbox::new();
    let sweep = json(
        sandbox.write("s.yaml", SCENARIO),
        &format!("sweep s.yaml {flags} --vary seed=1..{seeds}"),
    );
    let keys = |setting: &Value| {
        let all = setting["guesses"].as_array().unwrap().iter();
        all.filter(|it| it["matters"] == true)
            .map(|it| it["key"].as_str().unwrap().to_owned())
            .collect()
    };
    sweep["combinations"].as_array().unwrap().iter().map(keys).collect()
}

#[test]
fn guesses_that_cannot_matter_are_named_on_at_most_one_seed_in_twenty() {
    let seeds = named("", 400).iter().filter(|keys| !keys.is_empty()).count();
    println!("{seeds} of 400 seeds name a guess");
    assert!(seeds <= 20, "{seeds} of 400");
}

#[test]
fn a_guess_that_plainly_matters_is_named_first() {
    for keys in named("--set 'events.0.mtbf={between: [12h, 20d]}'", 100) {
        assert_eq!(keys.first().map(String::as_str), Some("events.0.mtbf"));
    }
}

#[test]
fn the_thirds_are_those_of_the_rows() {
    let sandbox = Sandbox::new();
    let summary = json(sandbox.write("s.yaml", SCENARIO), "run s.yaml");
    let rows = table(&sandbox, "out/runs.csv");
    let guesses = summary["guesses"].as_array().unwrap();
    assert_eq!(guesses.len(), 10);
    for (guess, side) in guesses.iter().flat_map(|it| [(it, "low"), (it, "high")]) {
        let [least, most] = ["least", "most"].map(|end| guess[side][end].as_f64().unwrap());
        let values = numbers(&rows, &format!("guess.{}", guess["key"].as_str().unwrap()));
        let runs = values.iter().zip(numbers(&rows, "missed_slo"));
        let within = Vec::from_iter(runs.filter(|it| (least..=most).contains(it.0)).map(|it| it.1));
        let missed = &guess[side]["missed_slo"];
        assert_eq!(missed["runs"], within.len(), "{guess}");
        assert_eq!(missed["count"].as_f64(), Some(within.iter().sum()), "{guess}");
    }
}

#[test]
fn settings_threads_and_shards_meet_the_same_guesses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.yaml",
        "runs: 20\ngroup: {size: 6, max_unavailable: 1}\nevents: [{kind: typical}]",
    );
    let sweep = "sweep s.yaml --vary preemptible=false,true --vary 'zones=[a],[a, b]' --no-charts";
    for flags in [
        "--threads 1 --out one",
        "--threads 3 --out three",
        "--shard 0/2 --out 0",
        "--shard 1/2 --out 1",
    ] {
        sandbox.output(&format!("{sweep} {flags}"));
    }
    sandbox.output("merge 0 1 --no-charts --out merged");
    assert_same_results(&sandbox, "one", "three");
    assert_same_results(&sandbox, "one", "merged");
    let rows = table(&sandbox, "one/runs.csv");
    for (column, _) in rows[0].iter().filter(|it| it.0.starts_with("guess.") && !it.1.is_empty()) {
        let values = numbers(&rows, column);
        assert!(
            values.chunks(20).all(|it| it == &values[..20]) && values[0] != values[1],
            "{column}"
        );
    }
    let factor = "guess.events.preemptions.factor";
    assert!(rows[0][factor].is_empty() && !rows[40][factor].is_empty());
}

#[test]
fn a_definition_is_told_which_guess_matters_and_how_to_state_it() {
    let (sandbox, example) = (Sandbox::new(), repository("examples/terraform"));
    let text = flowed(&sandbox.output(&format!("run '{example}' --out out")));
    let flag = "--set events.lost_zones.mean_interval=365d";
    let sentence = "That depends most on how often a zone is lost:";
    assert_says(
        &text,
        &[sentence, "if rarely (under once in 620d)", "if often (over once in 250d)", flag],
    );
    assert_says(&sandbox.read("out/guesses.svg"), &["How often a zone is lost", "all the runs"]);
    assert_says(&sandbox.read("out/report.html"), &[sentence, flag]);
    let stated = sandbox.output(&format!("run '{example}' {flag} -v --no-charts --out out"));
    assert!(!flowed(&stated).contains("how often a zone is lost"), "{stated}");

    let trace = sandbox.output(&format!("trace '{example}' --to 0s"));
    assert!(trace.lines().nth(1).unwrap().starts_with("This run's guesses: events.crashes.mtbf="));
}
