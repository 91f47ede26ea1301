//! Kinds of trouble that operators of several clouds have reported in public, restated under this
//! service's rules.

use super::harness::status::*;
use super::harness::{HOUR, MINUTE, Results, SECOND, Scenario, assert_close, assert_seconds};
use crate::support::assert_says;

const HANG: &str = "kind: hang, at: 100s, vms: [0]";

/// Six VMs that take two minutes from start to ready, for three hours.
fn group(events: &[&str]) -> Scenario {
    Scenario::new("size: 6, zones: [a, b, c], max_unavailable: 1, health_check: {}", events)
        .with("timings.boot", "100s")
        .with("duration", "3h")
}

#[track_caller]
fn assert_recovers(scenario: &Scenario) -> Results {
    assert_eq!(scenario.trace(0).survivors().len(), 6);
    let results = scenario.run(20);
    assert_eq!(results.always("short_at_end"), 0.0);
    assert_eq!(results.findings(), [""; 0]);
    results
}

/// Every run ends with so many VMs serving, and the summary says why.
#[track_caller]
fn assert_stalls(scenario: &Scenario, serving: usize, finding: &str) -> Results {
    assert_eq!(scenario.trace(0).ending(&["yes"]).len(), serving);
    let results = scenario.run(20);
    assert_eq!(results.always("short_at_end"), (6 - serving) as f64);
    assert!(results.findings().contains(&finding), "{:?}", results.findings());
    results
}

/// The log shows 437 s, some of them the service's own delays between steps.
#[test]
fn one_real_heal_from_a_public_log() {
    let scenario = Scenario::new(
        "size: 3, max_unavailable: 1, max_expansion: 1, healing: restart-first, \
         startup_duration: 3s, health_check: {}, balancer: {kind: network, interval: 10s}",
        &[HANG],
    );
    let scenario = scenario.with("timings", "{drain: 14s, stop: 291s, start: 64s, boot: 40s}");
    for trace in scenario.traces() {
        assert_seconds(trace.first(RUNNING) - trace.first("unhealthy"), 421..=433);
        assert_eq!((trace.fewest(&["yes"]), trace.repairs()), (2, (1, 0)));
    }
}

#[test]
fn traffic_is_lost_only_until_the_balancer_ejects_a_vm_that_has_exited() {
    for (interval, threshold) in [(2, 2), (10, 2), (10, 5)] {
        let scenario = group(&["kind: exit, at: 100s, vms: [0]"])
            .with("group.health_check", "{interval: 60s, unhealthy_threshold: 3}")
            .with(
                "group.balancer",
                format!("{{interval: {interval}s, unhealthy_threshold: {threshold}}}"),
            );
        for (run, figures) in (0..).zip(scenario.run(5).runs) {
            let unnoticed = scenario.trace(run).first("UNHEALTHY") - 100 * SECOND;
            assert_seconds(unnoticed, interval * (threshold - 1)..=interval * threshold);
            let lost_time = figures["lost_traffic_share"] * (3 * HOUR) as f64;
            assert_close(lost_time, unnoticed as f64 / 6.0);
        }
    }
}

#[test]
fn preemptible_vms_expire_together_at_first_and_no_limit_prevents_it() {
    let fleet = group(&[]).with("group.size", 10).with("group.preemptible", true);
    let overlaps = |scenario: &Scenario, days: u32| {
        scenario.with("slo.min_serving", 9).with("duration", format!("{days}d")).run(300)
    };
    let [first_week, three_weeks, four_weeks] =
        [7, 21, 28].map(|days| overlaps(&fleet, days).mean("downtime_s"));
    assert!(first_week > 2.0 * (four_weeks - three_weeks));
    assert_eq!(overlaps(&fleet, 30).runs, overlaps(&fleet.limits(10, 0), 30).runs);
}

#[test]
fn a_deadline_shorter_than_the_boot_loops_for_ever_and_is_called_a_loop() {
    let with = |deadline| {
        let slow = group(&[HANG]).with("timings.boot", "150s");
        slow.with("group.max_checking_health_duration", deadline)
    };
    let looping = assert_stalls(&with("80s"), 5, "loop_in_checking_health");
    assert!(looping.mean("restarts") > 90.0);
    assert_says(&looping.printed, &["looping"]);
    for deadline in ["300s", "0s"] {
        assert_eq!(assert_recovers(&with(deadline)).always("restarts"), 1.0);
    }
}

#[test]
fn healing_makes_overload_worse() {
    let spiked = group(&["kind: spike, at: 10m, factor: 1.625, lasts: 5m"])
        .with("load", "{demand: 480, vm_capacity: 100, overload_latency: 5s}");
    let strict = spiked.limits(3, 0);
    for trace in strict.traces() {
        assert!(trace.after(2 * HOUR).count(STARTING) > 0, "it outlasts the spike");
    }
    let unchecked = strict.with("group.health_check", "null").run(20);
    assert_eq!(unchecked.always("downtime_s"), 300.0);
    assert!(strict.run(20).runs.iter().all(|run| run["downtime_s"] > 3_600.0));
    assert!(strict.run(20).mean("lost_traffic_share") > unchecked.mean("lost_traffic_share"));

    for trace in spiked.limits(0, 2).traces() {
        assert!(trace.count(CREATING) > 0);
        assert_eq!(trace.fewest(&[RUNNING]), 6);
    }
    let soft = strict.with("group.health_check", "{interval: 31s, timeout: 30s}").run(20);
    assert_eq!((soft.always("restarts"), soft.always("downtime_s")), (0.0, 300.0));
}

#[test]
fn a_strict_check_restarts_for_every_stall_and_a_soft_one_finds_hangs_later() {
    let softened = |scenario: &Scenario| {
        scenario.with("group.health_check", "{interval: 31s, timeout: 30s, unhealthy_threshold: 3}")
    };
    let stalls = group(&["kind: hang, mtbf: 12h, lasts: 10s"]).with("duration", "7d");
    let strict = stalls.run(20);
    assert!(strict.mean("restarts") > 0.95 * strict.mean("faults"));
    assert!(strict.mean("needless_restarts") > 0.99 * strict.mean("restarts"));
    assert_eq!(softened(&stalls).run(20).always("restarts"), 0.0);

    assert_seconds(group(&[HANG]).trace(0).first("unhealthy"), 103..=105);
    assert_seconds(softened(&group(&[HANG])).trace(0).first("unhealthy"), 192..=223);
}

#[test]
fn a_shared_dependency_fails_every_check() {
    let blip = group(&["kind: hang, at: 100s, vms: all, cured_by: nothing, lasts: 60s"])
        .with("group.size", 10);
    let eager = blip.limits(10, 0).run(20);
    assert!(eager.runs.iter().all(|run| run["downtime_s"] > 135.0));
    assert_eq!(blip.limits(3, 0).run(20).always("restarts"), 3.0);
    let replaced = blip.limits(0, 3).run(20);
    let counts = ["restarts", "creations", "cancellations"].map(|column| replaced.always(column));
    assert_eq!(counts, [0.0, 3.0, 3.0]);
    assert_eq!(replaced.always("downtime_s"), 60.0);
}

#[test]
fn a_quota_blocks_the_extra_vm() {
    let full = group(&[HANG]).with("group.quota", 6);
    let blocked = assert_stalls(&full.limits(0, 1), 5, "healing_held_by_quota");
    assert_says(&blocked.printed, &["quota"]);
    assert_recovers(&full);
}

#[test]
fn the_balancer_knew_and_the_group_did_not() {
    let blind = group(&[HANG]).with("group.health_check", "null").with("group.balancer", "{}");
    let results = assert_stalls(&blind, 5, "no_health_check");
    assert_eq!(results.always("unhealed_at_end"), 1.0);
    assert_eq!(results.number("/recovery/unfinished"), 20.0);
    assert_close(results.always("serving_share"), 1.0 - 10_700.0 / 10_800.0 / 6.0);
    assert_recovers(&blind.with("events.0.kind", "crash"));
}

#[test]
fn a_bad_template_stalls_the_rollout_unless_there_is_a_deadline() {
    let release = group(&["kind: update, at: 5m, broken: true", "kind: update, at: 35m"]);
    for (unavailable, expansion, serving) in [(1, 0, 5), (0, 1, 6), (6, 0, 0)] {
        let release = release.limits(unavailable, expansion);
        assert_stalls(&release, serving, "stuck_in_checking_health");
        assert_eq!(release.trace(0).count(RUNNING), 0);

        let with_a_deadline = release.with("group.max_checking_health_duration", "5m");
        assert_eq!(assert_recovers(&with_a_deadline).always("min_serving"), serving as f64);
        assert!(with_a_deadline.trace(0).first(RUNNING) > 35 * MINUTE);
    }
}

#[test]
fn a_fault_that_survives_a_reboot_needs_a_new_vm() {
    for healing in ["race", "restart-first"] {
        let full_disk =
            group(&[HANG]).with("events.0.cured_by", "recreate").with("group.healing", healing);
        assert_stalls(&full_disk, 5, "stuck_in_checking_health");
        assert_recovers(&full_disk.limits(0, 1));
        if healing == "race" {
            assert_recovers(&full_disk.limits(1, 1));
        } else {
            assert_stalls(&full_disk.limits(1, 1), 5, "stuck_in_checking_health");
        }
    }
}

#[test]
fn while_a_zone_is_lost_healing_goes_on_elsewhere_and_an_update_waits() {
    let outage = group(&["kind: zone_outage, at: 10m, zone: a, lasts: 2h"]);
    let back = 130 * MINUTE;
    let trace = outage.and("kind: hang, at: 30m, vms: [1]").trace(0);
    assert_eq!(trace.until(back - 1).vms(STARTING), [1]);
    assert_eq!(trace.until(35 * MINUTE).ending(&["yes"]), [1, 2, 4, 5]);
    assert_eq!((trace.count(CREATING), trace.survivors().len()), (0, 6));

    let trace = outage.and("kind: update, at: 30m").trace(0);
    assert_eq!(trace.until(back).ending(&[OUTDATED]), [1, 2, 4, 5]);
    assert_eq!(trace.survivors().len(), 6);
}

#[test]
fn a_perfect_score_from_a_scenario_in_which_nothing_fails_says_so() {
    let results = group(&["kind: crash, mtbf: 3000d"]).with("duration", "1m").run(20);
    assert_eq!(results.always("availability"), 1.0);
    assert_says(&results.printed, &["No fault happened"]);
}
