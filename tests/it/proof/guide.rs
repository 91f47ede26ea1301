//! A test for each statement and example of Yandex Cloud's guide to auto-healing, in its order.

use super::harness::status::*;
use super::harness::{HOUR, SECOND, Scenario, assert_seconds};

const HANG: &str = "kind: hang, at: 100s, vms: [2]";

fn checked(limits: &str, events: &[&str]) -> Scenario {
    Scenario::new(&format!("size: 4, health_check: {{}}, {limits}"), events)
}

mod kinds_of_check {
    use super::*;

    #[test]
    fn the_deploy_policy_decides_between_a_restart_and_a_new_vm() {
        assert_eq!(checked("max_unavailable: 1", &[HANG]).trace(0).repairs(), (1, 0));
        assert_eq!(checked("max_expansion: 1", &[HANG]).trace(0).repairs(), (0, 1));
    }

    #[test]
    fn the_check_of_the_balancer_never_starts_healing() {
        let group = "size: 4, max_unavailable: 1, max_expansion: 1, balancer: {}";
        let trace = Scenario::new(group, &[HANG]).trace(0);
        assert_eq!(trace.vms("UNHEALTHY"), [2]);
        assert!(trace.values("status").is_empty());
    }

    #[test]
    fn a_starting_vm_opens_traffic_until_the_balancer_calls_it_healthy() {
        for trace in checked("max_unavailable: 1, balancer: {interval: 20s}", &[HANG]).traces() {
            assert_eq!(trace.first(RUNNING), trace.first("HEALTHY"));
            assert_seconds(trace.first(RUNNING) - trace.first(OPENING), 20..=40);
        }
    }

    #[test]
    fn after_the_first_healthy_the_group_stops_watching_the_balancer() {
        let events = ["kind: crash, at: 100s, vms: [2]", "kind: hang, at: 300s, vms: [2]"];
        let group = "size: 4, max_unavailable: 1, balancer: {max_opening_traffic_duration: 1m}";
        let trace = Scenario::new(group, &events).trace(0);
        assert!(trace.first("HEALTHY") < 300 * SECOND);
        assert_eq!(trace.after(300 * SECOND).vms("UNHEALTHY"), [2]);
        assert!(trace.after(300 * SECOND).values("status").is_empty());
    }

    #[test]
    fn a_vm_that_is_stopped_in_error_or_crashed_is_found_within_a_poll_and_started() {
        for kind in ["stop", "error", "crash"] {
            let fault = format!("kind: {kind}, at: 100s, vms: [2]");
            for trace in Scenario::new("size: 4, max_unavailable: 1", &[&fault]).traces() {
                assert_seconds(trace.first(STOPPED), 100..=105);
                assert_eq!(trace.times(STARTING), [trace.first(STOPPED)]);
            }
        }
    }

    #[test]
    fn a_vm_that_is_found_down_also_gets_a_new_one_if_the_policy_allows() {
        let crash = ["kind: crash, at: 100s, vms: [2]"];
        let trace = Scenario::new("size: 4, max_expansion: 1", &crash).trace(0);
        assert_eq!(trace.repairs(), (1, 1));
        assert_eq!(trace.first(CREATING), trace.first(STARTING));
        assert_eq!(trace.survivors().len(), 4);
    }

    #[test]
    fn the_application_check_finds_a_hang_an_exit_and_slow_answers() {
        let faults = [("hang", 103), ("exit", 102), ("slow, latency: 2s", 103)];
        for (kind, earliest) in faults {
            let fault = format!("kind: {kind}, at: 100s, vms: [2]");
            for trace in checked("max_unavailable: 1", &[&fault]).traces() {
                assert_seconds(trace.first("unhealthy"), earliest..=earliest + 2);
                assert_eq!(trace.vms(STARTING), [2]);
            }
        }
    }

    #[test]
    fn without_the_application_check_a_hang_goes_unseen() {
        let trace = Scenario::new("size: 4, max_unavailable: 1", &[HANG]).trace(0);
        assert_eq!(trace.repairs(), (0, 0));
        assert_eq!(trace.ending(&["yes"]), [0, 1, 3]);
    }

    #[test]
    fn the_application_is_probed_at_the_interval_that_was_set() {
        let scenario = checked("max_unavailable: 1", &[HANG]);
        for trace in scenario.with("group.health_check.interval", "60s").traces() {
            assert_seconds(trace.first("unhealthy"), 161..=221);
        }
    }

    #[test]
    fn the_application_is_probed_only_while_the_group_is_active() {
        let pause = "kind: pause, at: 50s, lasts: 450s";
        for trace in checked("max_unavailable: 1", &[pause, HANG]).traces() {
            assert_seconds(trace.first("unhealthy"), 503..=505);
        }
    }
}

mod a_soft_check_beside_a_strict_balancer {
    use super::*;

    fn answering_in(latency: &str) -> Scenario {
        let group = "size: 4, max_unavailable: 1, balancer: {timeout: 1s}, \
                     health_check: {interval: 31s, timeout: 30s}";
        let fault = format!("kind: slow, at: 100s, vms: [2], latency: {latency}, lasts: 10m");
        Scenario::new(group, &[&fault])
    }

    #[test]
    fn a_vm_that_takes_three_to_five_seconds_loses_its_traffic_but_is_not_restarted() {
        for trace in ["3s", "5s"].into_iter().flat_map(|latency| answering_in(latency).traces()) {
            assert_eq!(trace.of(2).values("balancer"), ["UNHEALTHY", "HEALTHY"]);
            assert_eq!(trace.repairs(), (0, 0));
        }
    }

    #[test]
    fn a_vm_that_takes_more_than_thirty_seconds_is_healed() {
        for trace in answering_in("31s").traces() {
            assert_seconds(trace.first("unhealthy"), 161..=192);
            assert_eq!(trace.vms(STARTING), [2]);
        }
    }
}

mod deploy_policy {
    use super::*;

    const ALL_HANG: &str = "kind: hang, at: 100s, vms: all";

    #[test]
    fn each_limit_takes_values_from_0_to_100() {
        let scenario = checked("max_unavailable: 1, max_expansion: 1", &[HANG]);
        for limit in ["max_unavailable", "max_expansion", "max_creating", "max_deleting"] {
            let with = |value: i32| scenario.with(&format!("group.{limit}"), value);
            for value in [0, 100] {
                assert_eq!(with(value).trace(0).ending(&["yes"]).len(), 4);
            }
            for value in [-1, 101] {
                assert!(with(value).sandbox().refusal("trace scenario.yaml").contains(limit));
            }
        }
    }

    #[test]
    fn max_expansion_caps_the_vms_beyond_the_target() {
        let results = checked("max_expansion: 2", &[ALL_HANG]).run(10);
        assert_eq!(results.always("peak_vms"), 6.0);
        assert_eq!(results.always("short_at_end"), 0.0);
    }

    #[test]
    fn a_new_vm_passes_every_check_before_the_failed_one_is_deleted() {
        let scenario = checked("max_expansion: 1, startup_duration: 5s, balancer: {}", &[HANG]);
        for trace in scenario.traces() {
            let (old, new) = (trace.of(2), trace.of(4));
            assert_eq!(new.values("status"), [CREATING, STARTUP, CHECKING, OPENING, RUNNING]);
            assert_eq!(old.values("status"), [CLOSING, STOPPING, STOPPED, DELETING, DELETED]);
            assert_eq!(old.first(CLOSING), new.first(RUNNING));
        }
    }

    #[test]
    fn max_unavailable_caps_the_vms_that_are_restarted_at_once() {
        for trace in checked("max_unavailable: 2", &[ALL_HANG]).traces() {
            assert_eq!(trace.fewest(&[RUNNING]), 2);
            assert_eq!(trace.count("max_unavailable"), 2);
            assert_eq!(trace.sorted_vms(STARTING), [0, 1, 2, 3]);
        }
    }

    #[test]
    fn max_unavailable_does_not_hold_back_vms_that_are_already_down() {
        let events = [
            HANG,
            "kind: crash, at: 110s, vms: [0]",
            "kind: error, at: 110s, vms: [1]",
            "kind: stop, at: 110s, vms: [3]",
        ];
        for trace in checked("max_unavailable: 1", &events).traces() {
            let early = trace.until(115 * SECOND);
            assert_eq!(early.ending(&[STOPPING]), [2]);
            assert_eq!(early.ending(&[STARTING]), [0, 1, 3]);
        }
    }

    #[test]
    fn with_both_limits_a_failed_vm_is_restarted_and_replaced_at_once() {
        for trace in checked("max_unavailable: 1, max_expansion: 1", &[HANG]).traces() {
            let verdict = trace.first("unhealthy");
            assert_eq!([trace.first(STOPPING), trace.first(CREATING)], [verdict; 2]);
        }
    }

    #[test]
    fn the_first_to_pass_its_checks_stays_and_the_other_is_deleted() {
        let race = checked("max_unavailable: 1, max_expansion: 1", &[HANG]);
        assert_eq!(race.with("timings.create", "60s").trace(0).survivors(), [0, 1, 2, 3]);
        assert_eq!(race.with("timings.create", "10s").trace(0).survivors(), [0, 1, 3, 4]);
    }

    #[test]
    fn max_creating_counts_vms_being_created_and_vms_being_started() {
        let limits = "max_unavailable: 4, max_expansion: 1, max_creating: 2";
        for trace in checked(limits, &[ALL_HANG]).traces() {
            let busy = trace.until(125 * SECOND);
            assert_eq!(busy.repairs(), (1, 1));
            assert_eq!(busy.ending(&[STOPPED]).len(), 3);
            assert_eq!(trace.most(&[CREATING, STARTING]), 2);
        }
    }

    #[test]
    fn max_deleting_counts_vms_being_stopped_since_a_deletion_begins_with_a_stop() {
        let shrink = ["kind: resize, at: 100s, size: 1"];
        let trace = checked("max_unavailable: 1, max_deleting: 1", &shrink).trace(0);
        assert_eq!(trace.times(STOPPING), [100, 115, 130].map(|time| time * SECOND));
        assert_eq!(trace.times(DELETED), [118, 133, 148].map(|time| time * SECOND));
    }

    #[test]
    fn max_creating_and_max_deleting_of_0_set_no_limit() {
        let limits = "max_unavailable: 4, max_creating: 0, max_deleting: 0";
        let trace = checked(limits, &[ALL_HANG]).trace(0);
        assert_eq!((trace.most(&[STOPPING]), trace.most(&[STARTING])), (4, 4));
    }
}

mod healing_that_is_no_longer_needed {
    use super::*;

    fn ten_hang(limit: &str) -> Scenario {
        checked(limit, &["kind: hang, at: 100s, vms: all, lasts: 30s"]).with("group.size", 10)
    }

    #[test]
    fn the_first_three_of_ten_are_restarted_and_seven_that_recover_are_left_alone() {
        for trace in ten_hang("max_unavailable: 3").traces() {
            assert_eq!(trace.vms(STARTING), trace.vms("unhealthy")[..3]);
            assert_eq!(trace.ending(&["yes"]).len(), 10);
        }
    }

    #[test]
    fn three_creations_begin_and_no_old_vm_goes_until_a_new_one_is_ready() {
        for trace in ten_hang("max_expansion: 3").with("events.0.lasts", "1h").traces() {
            assert_eq!(trace.until(trace.first(RUNNING)).count(CREATING), 3);
            assert_eq!(trace.first(STOPPING), trace.first(RUNNING));
        }
    }

    #[test]
    fn creations_are_cancelled_when_every_vm_recovers() {
        for trace in ten_hang("max_expansion: 3").traces() {
            assert_eq!(trace.sorted_vms(DELETED), [10, 11, 12]);
            assert_eq!(trace.last(DELETING), trace.last("healthy"));
            assert_eq!(trace.count(RUNNING), 0);
        }
    }
}

mod updates_and_resizing {
    use super::*;

    const UPDATE: &str = "kind: update, at: 60s";

    fn hundred(events: &[&str]) -> Scenario {
        checked("max_unavailable: 1", events).with("group.size", 100).with("duration", "3h")
    }

    #[test]
    fn an_update_restarts_a_hundred_vms_one_after_another() {
        let trace = hundred(&[UPDATE]).trace(0);
        assert_eq!(trace.sorted_vms(UPDATING), Vec::from_iter(0..100));
        assert_eq!(trace.times(STOPPING)[1..], trace.times(RUNNING)[..99]);
    }

    #[test]
    fn a_vm_that_fails_during_an_update_goes_to_the_head_of_the_queue() {
        let trace = hundred(&[UPDATE, "kind: hang, at: 90s, vms: [50]"]).trace(0);
        assert_eq!(trace.vms(STOPPING)[..3], [0, 50, 1]);
    }

    #[test]
    fn healing_outranks_an_update_for_an_extra_vm_too() {
        let trace = checked("max_expansion: 1", &[UPDATE, HANG]).trace(0);
        assert_eq!(trace.vms(DELETED)[0], 2);
    }

    #[test]
    fn a_shrink_deletes_failed_vms_first() {
        let events = ["kind: hang, at: 100s, vms: [0, 2]", "kind: resize, at: 110s, size: 2"];
        for trace in checked("max_unavailable: 1", &events).traces() {
            assert_eq!(trace.survivors(), [1, 3]);
        }
    }

    fn two_of_four_fail_as_the_target_becomes_six(limits: &str) -> Scenario {
        checked(limits, &["kind: hang, at: 100s, vms: [0, 1]", "kind: resize, at: 106s, size: 6"])
    }

    #[test]
    fn three_vms_are_created_at_once_two_for_growth_and_one_for_healing() {
        for trace in two_of_four_fail_as_the_target_becomes_six("max_expansion: 1").traces() {
            assert_eq!(trace.until(106 * SECOND).count(CREATING), 3);
            assert_eq!(trace.most(&[CREATING]), 3);
        }
    }

    #[test]
    fn growth_goes_on_beside_healing_only_as_far_as_max_creating_allows() {
        let limits = "max_expansion: 1, max_creating: 2";
        for trace in two_of_four_fail_as_the_target_becomes_six(limits).traces() {
            assert_eq!(trace.most(&[CREATING]), 2);
            assert_eq!(trace.ending(&["yes"]).len(), 6);
        }
    }
}

mod preemptible_vms {
    use super::*;

    #[test]
    fn healing_waits_until_the_zone_has_room_again() {
        let events = ["kind: no_capacity, at: 50s, lasts: 950s", HANG];
        let scenario = checked("preemptible: true, max_unavailable: 1, max_expansion: 1", &events);
        let trace = scenario.trace(0);
        assert_eq!(trace.first("capacity"), trace.first("unhealthy"));
        assert_eq!([trace.first(STOPPING), trace.first(CREATING)], [1_000 * SECOND; 2]);
    }

    #[test]
    fn a_shortage_holds_back_neither_another_zone_nor_ordinary_vms() {
        let events = ["kind: no_capacity, at: 50s, zone: b, lasts: 1h", HANG];
        let scenario = checked("preemptible: true, zones: [a, b], max_unavailable: 1", &events);
        assert_eq!(scenario.trace(0).vms(STARTING), [2]);
        let ordinary = scenario.with("group.preemptible", false).with("events.0.zone", "a");
        assert_eq!(ordinary.trace(0).vms(STARTING), [2]);
    }

    fn a_hundred_for_a_day() -> Scenario {
        let group = "size: 100, preemptible: true, max_unavailable: 1";
        Scenario::new(group, &[]).with("duration", "25h")
    }

    #[test]
    fn each_is_stopped_at_a_random_moment_between_22_and_24_hours() {
        let trace = a_hundred_for_a_day().trace(0);
        let by_hour = |hour| trace.until(hour * HOUR).count(STOPPING);
        assert_eq!((by_hour(22), by_hour(24)), (0, 100));
        assert!((35..=65).contains(&by_hour(23)));
        assert!(trace.fewest(&["yes"]) >= 90, "the group never restarts all at once");
    }

    #[test]
    fn one_that_the_group_has_not_stopped_loses_power_at_24_hours() {
        let trace = a_hundred_for_a_day().and("kind: pause, at: 21h, lasts: 210m").trace(0);
        assert_eq!(trace.times("no"), [24 * HOUR; 100]);
    }
}
