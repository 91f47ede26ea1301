//! Groups that need each other, and a broker's backlog.

use super::{Expected, assert_known, bare};
use crate::proof::harness::Scenario;
use crate::proof::service::{late_jobs, needing, workers};

const ERRORS: &str = "http_errors, error_rate: 100%";

#[test]
fn two_independent_groups_in_series() {
    let one =
        bare("size: 1, max_unavailable: 1", "kind: crash, mtbf: 2h", "30m").with("duration", "30d");
    // A crash is found after half a poll.
    let alone = 7_200.0 / (7_200.0 + 1_805.0);
    let both = needing(&one, ERRORS, &one).run(60).estimate(|run| run["availability"]);
    Expected { right: alone * alone, wrong: alone, mistake: "the same faults in both" }
        .compare("Availability of two groups in series", both);
}

#[test]
fn two_groups_that_share_their_zones() {
    let lost_zones = "kind: zone_outage, zone: each, mean_interval: 10h, lasts: 1h";
    let one = bare("size: 2, zones: [a, b], max_unavailable: 1", lost_zones, "0s")
        .with("duration", "30d")
        .with("slo.min_serving", 2);
    // A zone is there if no outage has begun in the last hour.
    let zones_are_there = |zones: f64| (-0.1 * zones).exp();
    let availability =
        |store: &Scenario| needing(&one, ERRORS, store).run(60).estimate(|run| run["availability"]);
    let mistake = "zones that fail apart";
    Expected { right: zones_are_there(2.0), wrong: zones_are_there(4.0), mistake }
        .compare("Two groups that share two zones", availability(&one));
    Expected { right: zones_are_there(3.0), wrong: zones_are_there(4.0), mistake }.compare(
        "Two groups that share one of them",
        availability(&one.with("group.zones", "[c, b]")),
    );
}

const DEMAND: f64 = 0.8;
const CAPACITY: f64 = 8.0 * 0.13;
const ALLOWED: f64 = 600.0;

#[test]
fn the_backlog_after_one_stop() {
    let stopped = workers(&["kind: hang, at: 1h, vms: all, lasts: 20m"]);
    let late = |away: f64| DEMAND * (away - ALLOWED) * CAPACITY / (CAPACITY - DEMAND);
    let brief = stopped.with("load.latency", "1ms").with("slo.max_latency", "10m 1ms").run(1);
    assert_known(late(1_200.0), 2_080.0);
    assert_known(late_jobs(&brief), 2_080.0);
    assert_known(brief.always("longest_wait_s"), 1_200.0);
    assert_known(brief.always("peak_backlog"), DEMAND * 1_200.0);
    assert_eq!(brief.always("lost_traffic_share"), 0.0);

    // The jobs of the last minute are given back, are late too, and go first.
    let (results, held) = (stopped.run(1), DEMAND * 60.0);
    let away = 1_200.0 + held / CAPACITY;
    assert_known(late_jobs(&results), held + late(away));
    assert_known(results.always("longest_wait_s"), away);
    assert_known(results.always("peak_backlog"), DEMAND * 1_200.0 + held);
}

#[test]
fn a_demand_above_the_capacity_for_a_time() {
    let peak = (2.0 * DEMAND - CAPACITY) * 3_600.0;
    // A job is late if it comes while the backlog is over this.
    let excess = peak - CAPACITY * ALLOWED;
    let late = excess * (2.0 * DEMAND / (2.0 * DEMAND - CAPACITY) + DEMAND / (CAPACITY - DEMAND));
    let hourly = workers(&[]).with("load.hourly", format!("[1, 2{}]", ", 1".repeat(22)));
    for scenario in [workers(&["kind: spike, at: 1h, factor: 2, lasts: 1h"]), hourly] {
        let results = scenario.run(1);
        assert_known(results.always("peak_backlog"), peak);
        assert_known(results.always("longest_wait_s"), peak / CAPACITY);
        assert_known(late_jobs(&results), late);
    }
}
