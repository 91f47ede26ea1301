use serde_json::json;

use super::{BURSTS, ROLLOUT, json_of, sandbox_with};
use crate::support::{assert_says, flowed};

#[test]
fn a_setting_differs_from_itself_by_exactly_nothing() {
    let sandbox = sandbox_with(BURSTS);
    for same in ["s.yaml", "--with max_unavailable=1", "--with max_deleting=100"] {
        let json = json_of(&sandbox, &format!("compare s.yaml {same} --tolerance 0s"));
        let difference = &json["difference"];
        assert_eq!((&json["verdict"], &difference["ties"]), (&json!("equivalent"), &json!(100)));
        for figure in ["downtime_s", "lost_traffic", "restarts", "vm_hours", "cost"] {
            assert_eq!(difference[figure]["mean"], 0.0, "{same}: {figure}");
            assert_eq!(difference[figure]["nonzero_runs"], 0, "{same}: {figure}");
        }
        assert!(json["changed"]["metrics"]["downtime_s"]["mean"].as_f64() > Some(60.0));
    }
}

/// With exponential restarts of mean S, u at a time, a rollout takes S((n - u)/u + 1 + ... + 1/u).
#[test]
fn paired_intervals_cover_the_closed_form_at_about_their_stated_rate() {
    let sandbox = sandbox_with(&ROLLOUT.replace("start: 90s", "start: {exponential: {mean: 90s}}"));
    let makespan = |u: u32| {
        let tail: f64 = (1..=u).map(|j| 1.0 / f64::from(j)).sum();
        90.0 * (f64::from(10 - u) / f64::from(u) + tail)
    };
    let truth = makespan(5) - makespan(2);
    let covers = |seed: &u32| {
        let command = format!("compare s.yaml --set max_unavailable=2 --seed {seed}");
        let json = json_of(&sandbox, &format!("{command} --with max_unavailable=5"));
        let interval = &json["difference"]["downtime_s"]["interval"];
        (interval["low"].as_f64().unwrap()..interval["high"].as_f64().unwrap()).contains(&truth)
    };
    let covered = (0..200).filter(covers).count();
    assert!((181..=197).contains(&covered), "{covered} of 200");
}

#[test]
fn a_known_difference_is_better_worse_or_within_the_tolerance() {
    let sandbox = sandbox_with(ROLLOUT);
    for (flags, verdict, seconds, wins) in [
        ("--with max_unavailable=3", "better", -540.0, 100),
        ("--set max_unavailable=3 --with max_unavailable=1", "worse", 540.0, 0),
        ("--with timings.start=91s", "equivalent", 10.0, 0),
        ("--with timings.start=91s --tolerance 9s", "worse", 10.0, 0),
    ] {
        let json = json_of(&sandbox, &format!("compare s.yaml {flags}"));
        assert_eq!(json["verdict"], verdict, "{flags}");
        assert_eq!(json["difference"]["downtime_s"]["mean"], seconds, "{flags}");
        assert_eq!(json["difference"]["wins"], wins, "{flags}");
    }
}

#[test]
fn the_text_says_what_is_gained_and_its_commands_replay_both_sides() {
    let sandbox = sandbox_with(ROLLOUT);
    let text = sandbox.output("compare s.yaml --with max_unavailable=3 --no-charts -v");
    assert_says(
        &flowed(&text),
        &[
            "max_unavailable=3 is better than max_unavailable=1: 9m less downtime per run.",
            "less downtime in 100 runs, the same in 0, more in 0",
            "You gain SLO misses in 0% of runs, down from 100%",
            "Downtime per run 15m 6m -9m",
        ],
    );
    let replays = text.lines().filter_map(|line| line.strip_prefix("mendsim ")).take(2);
    let traces: Vec<_> = replays.map(|command| sandbox.output(command)).collect();
    assert!(traces.len() == 2 && traces[0] != traces[1]);
}

#[test]
fn the_runs_that_an_undecided_comparison_asks_for_settle_it() {
    let sandbox = sandbox_with(&BURSTS.replace("12h", "10d"));
    let command = "compare s.yaml --with max_unavailable=6";
    let json = json_of(&sandbox, command);
    assert_eq!(json["verdict"], "undecided");
    let runs = format!("--runs {}", json["runs_to_settle"]);
    assert_says(&flowed(&sandbox.output(&format!("{command} --no-charts"))), &["only", &runs]);
    assert_eq!(json_of(&sandbox, &format!("{command} {runs}"))["verdict"], "better");
}

#[test]
fn two_files_meet_the_faults_of_the_first() {
    let sandbox = sandbox_with(BURSTS);
    sandbox.write("other.yaml", BURSTS.replace("runs: 100", "runs: 7\nseed: 9"));
    assert_eq!(json_of(&sandbox, "compare s.yaml other.yaml")["difference"]["ties"], 100);
}

#[test]
fn a_weaker_slo_is_not_passed_off_as_a_gain() {
    let text = sandbox_with(ROLLOUT).output("compare s.yaml --with slo.min_serving=9 --no-charts");
    assert_says(&flowed(&text), &["held to different SLOs"]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let sandbox = sandbox_with(ROLLOUT);
    for (flags, cause) in [
        ("", "CHANGED"),
        ("--with max_expansion", "KEY=VALUE"),
        ("--with max_expanson=1", "Did you mean `max_expansion`?"),
        ("--with max_unavailable=0", "max_unavailable"),
        ("--with seed=2", "same faults"),
        ("--with duration=2h", "--set duration=1h"),
        ("s.yaml --tolerance 10", "no unit"),
        ("missing.yaml", "missing.yaml"),
    ] {
        assert_says(&sandbox.refusal(&format!("compare s.yaml {flags}")), &[cause]);
    }
    assert!(!sandbox.path("outputs").exists());
}

#[test]
fn a_verdict_on_downtime_does_not_hide_more_misses() {
    let sandbox = sandbox_with(ROLLOUT);
    let text = sandbox.output("compare s.yaml --set max_unavailable=2 --with max_unavailable=1 --tolerance 1h --no-charts");
    assert_says(
        &flowed(&text),
        &["is equivalent", "But it misses the SLO in 100% of runs, up from 0%."],
    );
}
