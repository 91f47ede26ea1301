//! How long it takes to get through a whole group. With constant times, to the millisecond.

use super::{Expected, assert_known, bare};
use crate::proof::harness::status::*;
use crate::proof::harness::{Millis, SECOND, Scenario};

const STOP: Millis = 15 * SECOND;
const START: Millis = 30 * SECOND;
const WARM_UP: Millis = 45 * SECOND;
const BEGINS: Millis = 60 * SECOND;
const UPDATE: &str = "kind: update, at: 60s";

fn timed(limits: &str, event: &str) -> Scenario {
    let timings = "{stop: 15s, start: 30s, create: 40s, delete: 5s, update: 0s, boot: 0s}";
    Scenario::new(&format!("startup_duration: 45s, {limits}"), &[event])
        .with("timings", timings)
        .with("duration", "3h")
}

/// The size, `max_unavailable`, `max_creating` and `max_deleting`.
type Rolling = [usize; 4];

fn by_recurrence([size, unavailable, creating, deleting]: Rolling) -> Millis {
    let (mut stopped, mut started, mut ready) = (Vec::new(), Vec::new(), Vec::new());
    let freed = |times: &[Millis], limit| {
        times.len().checked_sub(limit).and_then(|nth| times.get(nth).copied()).unwrap_or(0)
    };
    for vm in 0..size {
        stopped.push(freed(&ready, unavailable).max(freed(&stopped, deleting)) + STOP);
        started.push(stopped[vm].max(freed(&started, creating)) + START);
        ready.push(started[vm] + WARM_UP);
    }
    ready[size - 1]
}

fn by_simulation([size, unavailable, creating, deleting]: Rolling) -> Millis {
    let limits = format!(
        "size: {size}, max_unavailable: {unavailable}, max_creating: {creating}, \
         max_deleting: {deleting}"
    );
    timed(&limits, UPDATE).trace(0).last(RUNNING) - BEGINS
}

#[test]
fn rolling_restart() {
    let cases = [
        ([10, 3, 0, 0], 360),
        ([100, 1, 0, 0], 9_000),
        ([20, 10, 4, 2], 240),
        ([20, 10, 0, 0], 180),
    ];
    for (case, seconds) in cases {
        assert_eq!([by_simulation(case), by_recurrence(case)], [seconds * SECOND; 2], "{case:?}");
    }
}

#[test]
fn rolling_restart_under_every_small_set_of_limits() {
    for unavailable in 1..=6 {
        for creating in 0..=3 {
            for deleting in 0..=2 {
                let case = [11, unavailable, creating, deleting];
                assert_eq!(by_simulation(case), by_recurrence(case), "{case:?}");
            }
        }
    }
}

#[test]
fn mass_crash() {
    for (size, creating, seconds) in [(10, 3, 165), (100, 10, 345)] {
        let limits = format!("size: {size}, max_unavailable: 1, max_creating: {creating}");
        let trace = timed(&limits, "kind: crash, at: 60s, vms: all").trace(0);
        assert_eq!(trace.last(RUNNING) - trace.first(STOPPED), seconds * SECOND);
    }
}

#[test]
fn replacement_alone() {
    for (size, expansion, seconds) in [(10, 3, 420), (100, 10, 1_050)] {
        let trace = timed(&format!("size: {size}, max_expansion: {expansion}"), UPDATE).trace(0);
        assert_eq!(trace.last(DELETED) - BEGINS, seconds * SECOND);
        assert_eq!(trace.last(RUNNING) - BEGINS, (seconds - 20) * SECOND);
    }
}

fn with_random_restarts(size: u32, unavailable: u32) -> Scenario {
    let group = format!("size: {size}, max_unavailable: {unavailable}");
    bare(&group, UPDATE, "{exponential: {mean: 90s}}").with("duration", "2h")
}

#[test]
fn exponential_restarts() {
    let cases = [("6a", 10, 3, 375.0, 131.624, 10_000), ("6b", 100, 10, 1_073.607, 140.866, 2_000)];
    for (case, size, unavailable, known_mean, known_deviation, runs) in cases {
        // Each restart that ends does so after an exponential time, shorter the more are under way.
        let gaps = |limit: u32| (1..=size).map(move |left| 90.0 / f64::from(left.min(limit)));
        let mean = |limit| gaps(limit).sum::<f64>();
        let variance = |limit| gaps(limit).map(|gap| gap * gap).sum::<f64>();
        assert_known(mean(unavailable), known_mean);
        assert_known(variance(unavailable).sqrt(), known_deviation);

        let expected = |formula: &dyn Fn(u32) -> f64| Expected {
            right: formula(unavailable),
            wrong: formula(unavailable / 2),
            mistake: "half as many restarts at once",
        };
        // When every VM is needed, the downtime is the length of the update.
        let results =
            with_random_restarts(size, unavailable).with("slo.min_serving", size).run(runs);
        let case = format!("{case}. {size} VMs, {unavailable} at a time");
        expected(&mean)
            .compare(&format!("{case}, mean"), results.estimate(|run| run["downtime_s"]));
        let squares = results.estimate(|run| (run["downtime_s"] - known_mean).powi(2));
        expected(&variance).compare(&format!("{case}, variance"), squares);
    }
}

/// Graham's bounds, which hold for any durations as long as no restart waits for nothing.
#[test]
fn every_run_is_within_the_bounds_of_list_scheduling() {
    for run in 0..20 {
        let limit = 1 + run % 5;
        let trace = with_random_restarts(12, limit as u32).trace(run);
        let restart = |vm| trace.of(vm).first(RUNNING) - trace.of(vm).first(STOPPING);
        let restarts = (0..12).map(restart);
        let (total, longest) = (restarts.clone().sum::<Millis>(), restarts.max().unwrap());
        let makespan = trace.last(RUNNING) - BEGINS;
        assert!(makespan >= longest && makespan * limit >= total, "run {run}");
        assert!(makespan * limit <= total + (limit - 1) * longest, "run {run}");
    }
}
