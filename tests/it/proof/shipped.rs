//! What the comments in `scenarios/` claim, on each scenario's own seed and runs.

use std::fs;

use super::harness::{Figures, Results, Scenario};
use crate::support::{Sandbox, assert_says, repository};

fn shipped(name: &str) -> Scenario {
    Scenario::read(&format!("scenarios/{name}.yaml"))
}

fn results(scenario: &Scenario) -> Results {
    scenario.run(scenario.get("runs").as_u64().unwrap())
}

fn misses(scenario: &Scenario) -> f64 {
    results(scenario).mean("missed_slo")
}

fn downtime(scenario: &Scenario) -> f64 {
    results(scenario).mean("downtime_s")
}

#[track_caller]
fn assert_within(value: f64, least: f64, most: f64) {
    assert!((least..=most).contains(&value), "{value} is outside {least} to {most}");
}

#[test]
fn each_asks_a_question_keeps_the_rules_and_sweeps_settings_that_differ() {
    for file in fs::read_dir(repository("scenarios")).unwrap() {
        let path = format!("scenarios/{}", file.unwrap().file_name().display());
        let text = fs::read_to_string(repository(&path)).unwrap();
        assert!(text.lines().next().unwrap().ends_with('?'), "{path}");
        let command = format!("sweep {path}");
        assert_says(&text, &[&command]);
        Scenario::read(&path).trace(0);

        let sweep = format!("sweep {} --runs 100", repository(&path));
        let swept = Results::of(&Sandbox::new(), &sweep);
        let missed = |runs: &[Figures]| runs.iter().map(|run| run["missed_slo"] as u32).sum();
        let misses: Vec<u32> = swept.runs.chunks(100).map(missed).collect();
        assert!(misses.iter().max().unwrap() - misses.iter().min().unwrap() > 20, "{path}");
    }
}

#[test]
fn bursty_web() {
    let web = shipped("bursty-web");
    let as_it_is = misses(&web);
    assert_within(as_it_is, 0.45, 0.55);
    assert!(misses(&web.limits(3, 0)).max(misses(&web.limits(1, 2))) < as_it_is / 3.0);

    let without_bursts = web.with("events.2.mean_interval", "3000d").with("events.2.share", "1%");
    assert_eq!(misses(&without_bursts.limits(0, 1)), 0.0);
    let releases = results(&without_bursts.limits(4, 0));
    assert!(releases.runs.iter().all(|run| run["outages"] >= 4.0));
}

#[test]
fn rolling_update() {
    let release = shipped("rolling-update");
    assert_within(misses(&release), 0.52, 0.65);
    assert_within(misses(&release.limits(3, 0)), 0.07, 0.13);
    assert_eq!(misses(&release.limits(5, 4)), 1.0);
}

#[test]
fn preemptible_fleet() {
    let fleet = shipped("preemptible-fleet");
    let as_it_is = results(&fleet);
    assert_within(as_it_is.mean("missed_slo"), 0.47, 0.58);
    assert_within(misses(&fleet.with("group.size", 22)), 0.04, 0.08);
    assert_eq!(as_it_is.runs, results(&fleet.limits(5, 0)).runs);
}

#[test]
fn strict_or_soft_checks() {
    let strict = shipped("strict-or-soft-checks");
    let soft = strict.with("group.health_check", "{interval: 31s, timeout: 30s}");
    assert!(downtime(&strict) > 2.0 * downtime(&soft));
    assert!(results(&soft).runs.iter().all(|run| run["restarts"] <= run["faults"]));
    assert_within(downtime(&soft) / downtime(&soft.limits(1, 0)), 0.99, 1.01);
}

#[test]
fn retry_storm() {
    let strict = shipped("retry-storm").with("runs", 60);
    let soft = strict.with("group.health_check", "{interval: 31s, timeout: 30s}");
    let storm = |scenario: &Scenario| results(scenario).mean("sustained_overload_s");
    assert_within(storm(&strict), 1_200.0, 1_800.0);
    assert_within(storm(&soft).max(storm(&strict.limits(1, 0))), 20.0, 100.0);
    assert_eq!(storm(&strict.with("load.queue_limit", 50)), 0.0);
}

#[test]
fn race_or_restart_first() {
    let [[quick, slow], [raced_quick, raced_slow]] = ["restart-first", "race"].map(|healing| {
        let scenario = shipped("race-or-restart-first").with("group.healing", healing);
        ["15s", "5m"].map(|stop| downtime(&scenario.with("timings.stop", stop)))
    });
    assert_within(raced_quick / quick, 0.75, 0.85);
    assert!(raced_slow < 1.25 * raced_quick);
    assert!(slow > 3.0 * raced_slow);
}

#[test]
fn shared_dependency() {
    let blip = shipped("shared-dependency");
    assert_within(downtime(&blip), 210.0, 240.0);
    assert_within(downtime(&blip.limits(3, 0)), 60.0, 65.0);
    let replaced = results(&blip.limits(0, 3));
    assert_eq!(replaced.always("restarts"), 0.0);
    assert_eq!(replaced.column("creations"), replaced.column("cancellations"));
}

#[test]
fn bad_release() {
    for (unavailable, expansion) in [(0, 1), (1, 0), (2, 1), (6, 0)] {
        let release = shipped("bad-release").limits(unavailable, expansion);
        let stalled = results(&release);
        // A VM that is very slow to stop gets the fix, and never the broken release.
        assert_within(f64::from(unavailable) - stalled.mean("short_at_end"), 0.0, 0.01);
        assert!(stalled.findings().contains(&"stuck_in_checking_health"));
        let fixed = results(&release.with("group.max_checking_health_duration", "5m"));
        assert_eq!((fixed.always("short_at_end"), fixed.findings().len()), (0.0, 0));
    }
}

#[test]
fn startup_deadline() {
    let [none, too_short, tight, right, an_hour] = ["0s", "80s", "135s", "5m", "1h"].map(|time| {
        results(&shipped("startup-deadline").with("group.max_checking_health_duration", time))
    });
    for other in [&none, &too_short, &tight, &an_hour] {
        assert!(other.mean("downtime_s") > 2.0 * right.mean("downtime_s"));
    }
    assert!(too_short.runs.iter().all(|run| run["recoveries"] == 0.0));
    assert_eq!(
        too_short.findings(),
        ["loop_in_checking_health", "healing_held_by_max_unavailable"]
    );
    assert!(tight.mean("restarts") > 2.0 * tight.mean("faults"));
}

#[test]
fn lost_zone() {
    let of_size = |size| shipped("lost-zone").with("group.size", size);
    assert_eq!(misses(&of_size(11)), 1.0);
    assert!(misses(&of_size(12)) > 0.3);
    assert_within(downtime(&of_size(13)) / downtime(&of_size(12)), 0.98, 1.02);
    assert!(misses(&of_size(14)) < 0.01);
    assert_within(downtime(&of_size(9)) / downtime(&of_size(9).limits(1, 0)), 0.999, 1.001);
}

/// The values of the one key that a scenario sweeps, among those with the first rank.
fn best_values(name: &str) -> Vec<String> {
    let swept = Results::of(&shipped(name).sandbox(), "sweep scenario.yaml --runs 300");
    let all = swept.summary["combinations"].as_array().unwrap().iter();
    all.filter(|it| it["rank"] == 1)
        .map(|it| it["values"][0].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn three_best_values_are_neither_the_lowest_nor_the_highest() {
    let best = best_values("weekday-releases");
    assert!(best.iter().all(|it| ["3", "4", "6"].contains(&&**it)) && !best.is_empty(), "{best:?}");
    assert_eq!(best_values("mass-start"), ["5"]);
    assert!(best_values("quorum-catch-up").iter().all(|it| it == "7m" || it == "15m"));
}

#[test]
fn front_and_store() {
    let front = shipped("front-and-store").with("runs", 100);
    let as_it_is = downtime(&front);
    assert_within(downtime(&front.with("group.size", 9)) / as_it_is, 0.97, 1.03);
    assert!(downtime(&front.limits(6, 1)) > 1.1 * as_it_is);
}

#[test]
fn queue_workers() {
    let nine = shipped("queue-workers").with("runs", 100);
    let seven = nine.with("group.size", 7);
    let [nine, ordinary] = [nine, seven.with("group.preemptible", false)].map(|it| results(&it));
    assert!(
        nine.mean("missed_slo").max(ordinary.mean("missed_slo")) < 0.05 && misses(&seven) > 0.1
    );
    assert_within(nine.mean("cost") / ordinary.mean("cost"), 0.38, 0.42);
}
