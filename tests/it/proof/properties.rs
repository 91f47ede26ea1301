//! Random scenarios through the trace checker. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more
//! and others; a failure is shrunk, and printed as a scenario to save and trace.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::causes::{assert_adds_up, assert_stages_are_possible};
use super::checker::figures;
use super::harness::status::*;
use super::harness::{HOUR, Scenario, Trace, millis};
use super::random_scenarios::{Mix, scenarios};

fn seeded() -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn checked(scenario: &Scenario) -> Result<Trace, TestCaseError> {
    scenario.try_trace(0).map_err(TestCaseError::fail)
}

/// Resizes at one instant have no order, so any of the last may stand.
fn final_targets(scenario: &Scenario) -> Vec<&Value> {
    let events = scenario.get("events").as_array().unwrap().iter();
    let resizes = events.filter(|event| event["kind"] == "resize");
    match resizes.clone().filter_map(|event| millis(&event["at"])).max() {
        None => vec![scenario.get("group.size")],
        last => resizes.filter(|it| millis(&it["at"]) == last).map(|it| &it["size"]).collect(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn once_faults_stop_the_group_returns_to_exactly_its_target(
        scenario in scenarios(Mix::Healable),
    ) {
        let trace = checked(&scenario)?;
        prop_assert!(final_targets(&scenario).contains(&&trace.survivors().len().into()));
        prop_assert_eq!(trace.ending(&["yes"]), trace.survivors());
    }

    #[test]
    fn any_scenario_keeps_the_rules_and_its_figures_agree_with_its_trace(
        scenario in scenarios(Mix::Anything),
    ) {
        let (trace, results) = (checked(&scenario)?, scenario.run(1));
        prop_assert_eq!(figures::disagreements(&scenario, &trace, &results.runs[0]), [""; 0]);
        assert_adds_up(&results);
assert_stages_are_possible(&scenario, &trace, &results);
        // With no load, the demand is no cause, unless the group is too small for its SLO.
        let causes = results.summary["causes"].as_array().unwrap();
        let is_explained = causes.iter().all(|share| share["cause"] != "demand");
        let [needed, size] = ["slo.min_serving", "group.size"].map(|it| scenario.get(it).as_u64());
        let is_too_small = needed > size;
        prop_assert!(is_explained || is_too_small || !scenario.get("load").is_null(), "{:?}", causes);

        let is_quiet = trace.after(HOUR).0.is_empty();
        let is_overloaded = !scenario.get("load").is_null();
        if is_quiet && !is_overloaded {
            let is_behind = !trace.ending(&[OUTDATED]).is_empty()
                && scenario.get("group.strategy").is_null();
            let is_stalled = results.runs[0]["short_at_end"] > 0.0 || is_behind;
            let findings = results.findings();
            prop_assert!(!is_stalled || !findings.is_empty(), "a stall goes unreported");
            let is_whole = trace.ending(&["yes"]).len() == trace.ending(&[RUNNING, OUTDATED]).len()
                && trace.ending(&[CHECKING, OPENING, STOPPED]).is_empty();
            prop_assert!(is_stalled || !is_whole || findings.is_empty(), "false: {:?}", findings);
        }
    }

    #[test]
    fn a_preemptible_group_keeps_the_rules_as_its_vms_expire(scenario in scenarios(Mix::Expiring)) {
        prop_assert!(checked(&scenario)?.count("no") > 0);
    }
}
