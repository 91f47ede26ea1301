//! Settings and rules that came after the guide, and have no worked example.

use super::harness::status::*;
use super::harness::{HOUR, MINUTE, SECOND, Scenario, assert_close, assert_seconds};

const HANG: &str = "kind: hang, at: 100s, vms: [2]";

fn four(settings: &str, events: &[&str]) -> Scenario {
    Scenario::new(&format!("size: 4, max_unavailable: 1, {settings}"), events)
}

mod checks_and_deadlines {
    use super::*;

    #[test]
    fn one_of_several_checks_is_enough_to_fail_and_all_must_pass() {
        let checks = "health_check: [{}, {interval: 60s, timeout: 30s}]";
        for trace in four(checks, &["kind: slow, at: 100s, vms: [2], latency: 2s"]).traces() {
            assert_seconds(trace.first("unhealthy"), 103..=105);
            assert_seconds(trace.first(RUNNING) - trace.first(CHECKING), 90..=150);
        }
    }

    #[test]
    fn a_vm_that_misses_the_deadline_of_the_balancer_is_restarted() {
        let balancer = "balancer: {max_opening_traffic_duration: 20s}";
        let trace = four(balancer, &["kind: crash, at: 100s, vms: [2]"]).trace(0);
        assert_eq!(trace.first(CLOSING) - trace.first(OPENING), 20 * SECOND);
        assert_eq!((trace.count(RUNNING), trace.count(CREATING)), (0, 0));
        assert!(trace.count(STARTING) > 20);
    }

    #[test]
    fn a_new_vm_that_misses_a_deadline_is_deleted_and_another_is_made() {
        let settings = "health_check: {}, startup_duration: 5s, max_checking_health_duration: 20s";
        let trace = four(settings, &["kind: resize, at: 100s, size: 5"]).trace(0);
        assert_eq!(trace.first(STOPPING), (100 + 40 + 5 + 20) * SECOND);
        assert_eq!((trace.count(STARTING), &trace.vms(DELETED)[..2]), (0, &[4, 5][..]));
    }

    #[test]
    fn with_no_restarts_allowed_a_vm_that_misses_a_deadline_is_replaced() {
        let events = [
            "kind: hang, at: 100s, vms: [0], cured_by: recreate",
            "kind: crash, at: 101s, vms: [0]",
        ];
        for healing in ["restart-first", "race"] {
            for deadline in [
                "health_check: {}, max_checking_health_duration: 45s",
                "balancer: {max_opening_traffic_duration: 45s}",
            ] {
                let scenario = four(deadline, &events).limits(0, 2).with("group.healing", healing);
                let trace = scenario.trace(0);
                assert_eq!((trace.repairs(), trace.survivors()), ((1, 1), vec![1, 2, 3, 4]));
                let results = scenario.run(5);
                assert_eq!((results.always("recoveries"), results.findings().len()), (1.0, 0));
            }
        }
    }

    #[test]
    fn a_balancer_with_no_check_admits_at_once_and_ejects_none() {
        let balancer = "balancer: {kind: application, checks: false}";
        let hung = four(balancer, &[HANG]).run(1);
        assert_close(hung.always("lost_traffic_share"), 1_700.0 / 1_800.0 / 4.0);

        let healed = four(balancer, &[HANG]).with("group.health_check", "{}").trace(0);
        assert_eq!(healed.values("balancer"), [""; 0]);
        assert_eq!([healed.first(RUNNING), healed.first("yes")], [healed.first("healthy"); 2]);
    }

    #[test]
    fn an_application_balancer_acts_on_one_probe_by_default() {
        let exit = ["kind: exit, at: 100s, vms: [2], lasts: 100s"];
        for trace in four("balancer: {kind: application}", &exit).traces() {
            assert_seconds(trace.first("UNHEALTHY"), 100..=102);
            assert_seconds(trace.first("HEALTHY"), 200..=202);
        }
    }

    #[test]
    fn with_ignore_health_checks_a_vm_is_running_before_it_gets_traffic() {
        let balancer = "balancer: {ignore_health_checks: true}";
        let trace = four(balancer, &["kind: crash, at: 100s, vms: [2]"]).trace(0);
        assert_eq!(trace.first(RUNNING), trace.first(STARTING) + 20 * SECOND);
        assert_seconds(trace.first("yes") - trace.first(RUNNING), 32..=34);
    }

    #[test]
    fn a_flaky_vm_serves_until_it_is_stopped() {
        let flaky = "kind: flaky, at: 100s, vms: [2], failure_rate: 50%";
        let trace = four("health_check: {}", &[flaky]).trace(0);
        assert_eq!(trace.times("no"), [trace.first(STOPPING)]);
    }
}

mod actions {
    use super::*;

    #[test]
    fn recreate_deletes_a_failed_vm_first_and_cures_what_a_restart_cannot() {
        let full_disk = "kind: hang, at: 100s, vms: [1, 2], cured_by: recreate";
        let trace = four("health_check: {}, auto_healing_action: recreate", &[full_disk]).trace(0);
        assert_eq!(trace.times(CREATING), trace.times(DELETED));
        assert_eq!((trace.survivors(), trace.fewest(&[RUNNING])), (vec![0, 3, 4, 5], 3));
    }

    #[test]
    fn an_opportunistic_update_reaches_only_a_vm_that_fails() {
        let events = ["kind: update, at: 60s", HANG];
        let trace = four("health_check: {}, strategy: opportunistic", &events).trace(0);
        assert_eq!((trace.vms(UPDATING), trace.ending(&[OUTDATED])), (vec![2], vec![0, 1, 3]));
    }

    #[test]
    fn in_a_pause_an_operation_finishes_and_the_next_waits() {
        let events = ["kind: update, at: 60s", "kind: pause, at: 70s, lasts: 430s"];
        let trace = four("", &events).trace(0);
        assert_eq!((trace.first(STOPPED), trace.first(UPDATING)), (75 * SECOND, 500 * SECOND));
        assert_eq!(trace.survivors(), [0, 1, 2, 3]);
    }

    #[test]
    fn only_powered_time_is_paid_for() {
        let results = four("health_check: {}, price_per_hour: 2.5", &[HANG]).run(1);
        let starting = 20.0 / 3_600.0;
        assert_close(results.always("cost"), (4.0 * 0.5 - starting) * 2.5);
    }
}

mod zones {
    use super::*;

    /// Both VMs of zone a fail, and the shrink removes them.
    fn shrunk(healing: &str) -> Scenario {
        Scenario::new(
            &format!("size: 6, zones: [a, b, d], health_check: {{}}, healing: {healing}"),
            &["kind: hang, at: 100s, vms: [0, 3]", "kind: resize, at: 110s, size: 4"],
        )
    }

    #[test]
    fn after_a_shrink_restart_first_evens_the_zones_out_within_the_limits() {
        for (unavailable, expansion) in [(1, 0), (0, 1), (2, 2)] {
            let trace = shrunk("restart-first").limits(unavailable, expansion).trace(0);
            assert_eq!(trace.survivors_in(["a", "b", "d"]), [1, 2, 1]);
            assert_eq!(trace.fewest(&[RUNNING]), 4 - unavailable.min(1) as usize);
        }
    }

    #[test]
    fn race_leaves_them_uneven() {
        assert_eq!(shrunk("race").limits(1, 1).trace(0).survivors_in(["a", "b", "d"]), [0, 2, 2]);
    }

    #[test]
    fn an_event_for_each_zone_is_one_event_written_for_every_zone() {
        for event in [
            "kind: zone_outage, mean_interval: 20m, lasts: 2m",
            "kind: no_capacity, mean_interval: 20m, lasts: 5m",
            "kind: hang, every: 7m, count: 1",
        ] {
            let settings = "zones: [a, b], health_check: {}, preemptible: true";
            let group = four(settings, &["kind: crash, mtbf: 1h"]);
            let in_zone = |zone| format!("{event}, zone: {zone}");
            let each = group.and(&in_zone("each")).run(20).runs;
            assert_eq!(each, group.and(&in_zone("a")).and(&in_zone("b")).run(20).runs);
            assert_ne!(each, group.and(&in_zone("a")).run(20).runs);
        }
    }
}

mod load {
    use super::*;

    fn loaded(demand: u32, settings: &str, events: &[&str]) -> Scenario {
        four(settings, events)
            .with("load", format!("{{demand: {demand}, vm_capacity: 100, overload_latency: 5s}}"))
    }

    #[test]
    fn latency_passes_a_second_beyond_95_percent_and_slowness_alone_loses_nothing() {
        for (demand, availability) in [(379, 1.0), (381, 0.0)] {
            let results = loaded(demand, "", &[]).run(1);
            assert_eq!(results.always("availability"), availability);
            assert_eq!(results.always("lost_traffic_share"), 0.0);
        }
    }

    #[test]
    fn what_exceeds_capacity_is_lost_and_can_miss_the_slo() {
        let spiked = loaded(200, "", &["kind: spike, at: 5m, factor: 3, lasts: 5m"]);
        let lost = 200.0 * 5.0 / (200.0 * 25.0 + 600.0 * 5.0);
        for (allowed, missed) in [("12%", 1.0), ("13%", 0.0)] {
            let slo = format!("{{max_latency: 10s, max_lost_traffic: {allowed}}}");
            let results = spiked.with("slo", slo).run(1);
            assert_close(results.always("lost_traffic_share"), lost);
            assert_eq!(results.always("missed_slo"), missed);
        }
    }

    #[test]
    fn a_daily_profile_repeats() {
        let mut hourly = [1; 24];
        hourly[9] = 3;
        let scenario = loaded(200, "", &[]).with("load.hourly", format!("{hourly:?}"));
        let trace = scenario.with("duration", "2d").trace(0).of(0);
        assert_eq!(trace.times("no"), [9 * HOUR, 33 * HOUR]);
        assert_eq!(trace.times("yes"), [10 * HOUR, 34 * HOUR]);
    }

    #[test]
    fn below_its_panic_threshold_an_application_balancer_sends_traffic_to_failed_vms() {
        let lost = |threshold: u32| {
            let balancer = format!("balancer: {{kind: application, panic_threshold: {threshold}}}");
            let half_down = four(&balancer, &["kind: exit, at: 0s, vms: [0, 1]"]);
            half_down.run(1).always("lost_traffic_share")
        };
        assert!(lost(50) < 0.002);
        assert!(lost(51) > 0.499);
    }

    #[test]
    fn after_growth_the_autoscaler_waits_for_stabilization_before_it_shrinks() {
        let rules = "initial_size: 2, cpu_utilization_target: 50, stabilization_duration: 10m";
        let trace = Scenario::new(&format!("max_unavailable: 1, auto_scale: {{{rules}}}"), &[])
            .with("load", "{demand: 90, vm_capacity: 100, overload_latency: 5s}")
            .and("kind: spike, at: 5m, factor: 2, lasts: 2m")
            .trace(0);
        assert_eq!(trace.values("target"), ["4", "2"]);
        assert_eq!((trace.first("4"), trace.first("2")), (6 * MINUTE, 16 * MINUTE));
    }

    #[test]
    fn an_autoscaled_group_makes_up_for_a_lost_zone_and_evens_out_afterwards() {
        for scope in ["zonal", "regional"] {
            let group = format!(
                "max_unavailable: 1, zones: [a, b, c], balancer: {{kind: network}}, \
                 auto_scale: {{initial_size: 6, cpu_utilization_target: 50, auto_scale_type: {scope}}}"
            );
            let trace = Scenario::new(&group, &["kind: zone_outage, at: 5m, zone: a, lasts: 20m"])
                .with("load", "{demand: 290, vm_capacity: 100, overload_latency: 5s}")
                .with("duration", "2h")
                .trace(0);
            assert_eq!(trace.until(24 * MINUTE).ending(&["yes"]).len(), 6, "{scope}");
            assert_eq!(trace.survivors().len(), 6, "{scope}");
        }
    }
}
