//! The worked examples of today's documentation of the service, by the page that they come from.

use super::harness::status::*;
use super::harness::{HOUR, MINUTE, SECOND, Scenario, Trace, assert_close};

const HANG: &str = "kind: hang, at: 100s, vms: [2]";
const UPDATE: &str = "kind: update, at: 100s";

/// Under today's rule for healing.
fn today(group: &str, events: &[&str]) -> Scenario {
    Scenario::new(&format!("healing: restart-first, health_check: {{}}, {group}"), events)
}

/// The running VMs of each zone when a trace ends.
fn by_zone<const N: usize>(trace: &Trace, zones: [&str; N]) -> [usize; N] {
    let running = trace.ending(&[RUNNING]);
    zones.map(|zone| running.iter().filter(|&&vm| trace.of(vm).0[0].zone == zone).count())
}

mod auto_healing {
    use super::*;

    const BOTH: &str = "size: 4, max_unavailable: 1, max_expansion: 1";

    #[test]
    fn t01_one_failure_is_restarted_and_not_replaced() {
        assert_eq!(today(BOTH, &[HANG]).trace(0).repairs(), (1, 0));
    }

    #[test]
    fn t02_of_two_failures_one_is_restarted_while_the_other_waits_for_a_new_vm() {
        for trace in today(BOTH, &["kind: hang, at: 100s, vms: [0, 1]"]).traces() {
            let response = trace.until(160 * SECOND);
            assert_eq!((response.repairs(), response.count(STOPPING)), ((1, 1), 1));
            assert_eq!(response.first(CREATING), response.last("unhealthy"));
        }
    }

    #[test]
    fn t03_in_a_race_the_first_to_pass_stays_and_the_other_is_deleted() {
        let race = today(BOTH, &[HANG]).with("group.healing", "race").with("timings", "{}");
        let outcome = |run| {
            let trace = race.trace(run);
            assert_eq!(trace.first(STOPPING), trace.first(CREATING));
            (trace.vms(RUNNING), trace.vms(DELETED))
        };
        let outcomes: std::collections::BTreeSet<_> = (0..12).map(outcome).collect();
        assert_eq!(outcomes, [(vec![2], vec![4]), (vec![4], vec![2])].into());
    }

    const BLIP: &str = "kind: hang, at: 100s, vms: all, lasts: 30s";

    #[test]
    fn t04_three_of_ten_are_restarted_when_seven_recover() {
        assert_eq!(today("size: 10, max_unavailable: 3", &[BLIP]).trace(0).repairs(), (3, 0));
    }

    #[test]
    fn t05_three_creations_are_cancelled_when_all_recover() {
        let trace = today("size: 10, max_expansion: 3", &[BLIP]).trace(0);
        assert_eq!((trace.repairs(), trace.count(STOPPING)), ((0, 3), 0));
        assert_eq!(trace.survivors().len(), 10);
    }

    #[test]
    fn t06_a_vm_that_fails_during_an_update_is_next() {
        let events = [UPDATE, "kind: hang, at: 120s, vms: [77]"];
        let trace = today("size: 100, max_unavailable: 1", &events).trace(0);
        assert_eq!(trace.vms(STOPPING)[..3], [0, 77, 1]);
        assert_eq!(trace.fewest(&[RUNNING, OUTDATED]), 99);
    }

    const TWO_HANG: &str = "kind: hang, at: 100s, vms: [0, 1]";

    #[test]
    fn t07_two_vms_are_created_for_growth_and_one_for_healing() {
        let events = [TWO_HANG, "kind: resize, at: 106s, size: 6"];
        assert_eq!(today("size: 4, max_expansion: 1", &events).trace(0).most(&[CREATING]), 3);
    }

    #[test]
    fn t08_a_shrink_takes_failed_vms_first() {
        let events = [TWO_HANG, "kind: resize, at: 106s, size: 3"];
        assert_eq!(today("size: 5, max_expansion: 1", &events).trace(0).survivors(), [2, 3, 4]);
    }

    #[test]
    fn t09_a_failed_vm_is_stopped_and_deleted_once_its_replacement_has_passed() {
        let trace = today("size: 4, max_expansion: 1", &[HANG]).trace(0);
        let statuses = [CREATING, CHECKING, RUNNING, STOPPING, STOPPED, DELETING, DELETED];
        assert_eq!(trace.values("status"), statuses);
        assert_eq!(trace.vms(DELETED), [2]);
    }

    #[test]
    fn t10_a_crashed_vm_is_started_though_max_unavailable_is_spent() {
        let events = [TWO_HANG, "kind: crash, at: 110s, vms: [3]"];
        let trace = today("size: 4, max_unavailable: 1", &events).trace(0).until(115 * SECOND);
        assert_eq!((trace.count("max_unavailable"), trace.vms(STARTING)), (1, vec![3]));
    }

    #[test]
    fn t25_every_life_of_a_preemptible_vm_is_22_to_24_hours() {
        let fleet = today("size: 5, preemptible: true, max_unavailable: 1", &[]);
        let trace = fleet.with("duration", "30d").trace(0);
        for vm in (0..5).map(|vm| trace.of(vm)) {
            assert!(vm.count(STOPPING) >= 30);
            let births = [0].into_iter().chain(vm.times(CHECKING));
            for (born, stopped) in births.zip(vm.times(STOPPING)) {
                assert!((22 * HOUR..=24 * HOUR).contains(&(stopped - born)));
            }
        }
    }

    #[test]
    fn t26_nothing_is_healed_in_a_pause_or_with_healing_off() {
        let failing = today(BOTH, &[HANG, "kind: crash, at: 100s, vms: [0]"]);
        let paused = failing.and("kind: pause, at: 1m, lasts: 1h");
        let off = failing.with("group.auto_healing_action", "none");
        for (scenario, finding) in [(paused, "paused"), (off, "healing_off")] {
            let trace = scenario.trace(0);
            assert_eq!((trace.repairs(), trace.count(STOPPING)), ((0, 0), 0));
            assert_eq!(scenario.run(1).findings(), [finding]);
        }
    }
}

mod deployment {
    use super::*;

    /// The page reuses one old VM, where the model replaces both, so only the counts are compared.
    #[test]
    fn t11_growth_with_a_new_template_peaks_at_four_and_keeps_three_running() {
        let events = [UPDATE, "kind: resize, at: 100s, size: 3"];
        for trace in today("size: 2, max_expansion: 1", &events).traces() {
            assert_eq!(trace.until(100 * SECOND).count(CREATING), 2);
            let existing = [CREATING, CHECKING, RUNNING, OUTDATED, STOPPING, STOPPED, DELETING];
            assert_eq!(trace.most(&existing), 4);
            let running = trace.levels(&[RUNNING, OUTDATED]).into_iter().map(|(_, count)| count);
            assert_eq!(running.skip_while(|&count| count < 3).min(), Some(3));
            assert_eq!(trace.survivors().len(), 3);
        }
    }

    #[test]
    fn t12_a_rolling_update_takes_one_vm_out_at_a_time_and_adds_none() {
        let trace = today("size: 4, max_unavailable: 1", &[UPDATE]).trace(0);
        assert_eq!((trace.fewest(&[RUNNING, OUTDATED]), trace.repairs()), (3, (4, 0)));
        assert_eq!(trace.survivors(), [0, 1, 2, 3]);
    }

    #[test]
    fn t13_an_update_with_no_downtime_adds_one_and_then_removes_one() {
        let scenario = today("size: 4, max_expansion: 1", &[UPDATE]);
        assert_eq!(scenario.trace(0).survivors(), [4, 5, 6, 7]);
        let results = scenario.run(10);
        assert_eq!((results.always("min_serving"), results.always("peak_vms")), (4.0, 5.0));
    }

    #[test]
    fn t14_in_a_rolling_restart_each_vm_waits_until_the_last_is_running() {
        let trace = today("size: 4, max_unavailable: 1, balancer: {}", &[UPDATE]).trace(0);
        assert_eq!(trace.times(CLOSING)[1..], trace.times(RUNNING)[..3]);
    }

    #[test]
    fn t16_a_change_that_needs_new_vms_recreates_them_where_a_restart_is_allowed() {
        let update = "kind: update, at: 100s, action: recreate";
        let trace = today("size: 4, max_unavailable: 1", &[update]).trace(0);
        assert_eq!((trace.repairs(), trace.fewest(&[RUNNING, OUTDATED])), ((0, 4), 3));
        assert_eq!(trace.survivors(), [4, 5, 6, 7]);
    }
}

mod zones {
    use super::*;

    #[test]
    fn t17_vms_are_dealt_round_the_zones_in_listed_order() {
        let cases =
            [("[d, a]", 4, [2, 2, 0]), ("[d, a]", 5, [3, 2, 0]), ("[d, a, b]", 2, [1, 1, 0])];
        for (zones, size, expected) in cases {
            let group = today(&format!("size: {size}, zones: {zones}, max_unavailable: 1"), &[]);
            let grown =
                group.with("group.size", 1).and(&format!("kind: resize, at: 1m, size: {size}"));
            for scenario in [group, grown] {
                assert_eq!(by_zone(&scenario.trace(0), ["d", "a", "b"]), expected);
            }
        }
    }

    #[test]
    fn t18_growth_passes_over_a_zone_that_has_an_incident() {
        let growth = ["kind: resize, at: 2m, size: 5"];
        let scenario = today("size: 3, zones: [a, b, d], max_unavailable: 1", &growth);
        assert_eq!(by_zone(&scenario.trace(0), ["a", "b", "d"]), [2, 2, 1]);
        let troubled = scenario.and("kind: zone_outage, at: 1m, zone: b, lasts: 10m");
        assert_eq!(by_zone(&troubled.trace(0), ["a", "b", "d"]), [2, 1, 2]);
    }

    /// A VM's part of the traffic is what is lost while it hangs unnoticed.
    #[test]
    fn t24_a_network_balancer_divides_traffic_between_zones_and_then_within_each() {
        let group = "size: 8, zones: [a, b], max_unavailable: 1, balancer: {kind: network}";
        let two_and_four = Scenario::new(group, &["kind: stop, at: 1s, vms: [0, 2]"])
            .with("group.auto_healing_action", "none");
        for (kind, slot, part) in
            [("network", 4, 0.25), ("network", 1, 0.125), ("application", 1, 1.0 / 6.0)]
        {
            let scenario = two_and_four.with("group.balancer.kind", kind);
            let stalled = scenario.and(&format!("kind: hang, at: 10m, vms: [{slot}], lasts: 1s"));
            let lost = |scenario: &Scenario| scenario.run(1).always("lost_traffic_share");
            assert_close((lost(&stalled) - lost(&scenario)) * 1_800.0, part);
        }
    }
}

mod scaling {
    use super::*;

    /// A VM can answer 100 requests a second, so demand reads as the sum of the VMs' percentages.
    fn scaled(rules: &str, demand: u32) -> Scenario {
        Scenario::new(&format!("max_unavailable: 1, auto_scale: {{{rules}}}"), &[])
            .with("load", format!("{{demand: {demand}, vm_capacity: 100, overload_latency: 5s}}"))
    }

    const FOUR_AT_80: &str = "initial_size: 4, cpu_utilization_target: 80";

    #[test]
    fn t15_an_opportunistic_group_lowers_its_target_and_stops_no_vm() {
        let idle = scaled(FOUR_AT_80, 150);
        assert_eq!(idle.trace(0).survivors().len(), 2);
        let trace = idle.with("group.strategy", "opportunistic").trace(0);
        assert_eq!((trace.values("target"), trace.survivors().len()), (vec!["2"], 4));
    }

    #[test]
    fn t19_a_zone_keeps_min_zone_size_with_no_load_at_all() {
        let rules =
            "initial_size: 4, min_zone_size: 2, custom_rules: [{rule_type: workload, target: 50}]";
        assert_eq!(scaled(rules, 0).trace(0).survivors().len(), 2);
    }

    /// The page's wish for 15, 10 and 5 is a unit test: here zones carry equal loads.
    #[test]
    fn t20_max_size_caps_the_sum_and_each_zone_keeps_its_least() {
        let rules = "initial_size: 15, min_zone_size: 5, max_size: 20, cpu_utilization_target: 40";
        let trace = scaled(rules, 1_200).with("group.zones", "[a, b, d]").trace(0);
        assert_eq!(by_zone(&trace, ["a", "b", "d"]), [7, 7, 6]);
    }

    #[test]
    fn t21_four_vms_stay_at_70_percent_and_become_three_at_60() {
        assert_eq!(scaled(FOUR_AT_80, 4 * 70).trace(0).values("target"), [""; 0]);
        assert_eq!(scaled(FOUR_AT_80, 4 * 60).trace(0).values("target"), ["3"]);
    }

    /// The page's 90, 75 and 85 have a mean of 83.3, which here each of the three has.
    #[test]
    fn t22_a_warming_vm_counts_at_the_mean_of_the_others() {
        let rules = "initial_size: 3, cpu_utilization_target: 75, warmup_duration: 10m";
        let trace =
            scaled(rules, 250).and("kind: spike, at: 4m, factor: 1.333, lasts: 1h").trace(0);
        assert_eq!(trace.until(4 * MINUTE).ending(&[WARMUP]), [3]);
        assert_eq!(trace.values("target"), ["4", "5"]);
        assert_eq!(trace.first("5"), 5 * MINUTE);
    }

    #[test]
    fn t23_a_workload_of_450_at_200_each_needs_three_vms() {
        let rules = "initial_size: 2, custom_rules: [{rule_type: workload, target: 200}]";
        assert_eq!(scaled(rules, 450).trace(0).values("target"), ["3"]);
    }
}
