//! Each message names the place, the value and what is allowed.

use super::*;

#[track_caller]
fn refusal(text: &str) -> String {
    read(text, &[]).unwrap_err().to_string()
}

#[test]
fn a_message_shows_the_line() {
    assert_eq!(
        refusal("name: Витрина\r\ngroup:\r\n  size: 4\r\n  max_unavailable: 200\r\n"),
        "group.max_unavailable: `200` is out of range; expected a whole number from 0 to 100
 --> web.yaml:4:20
  |
4 |   max_unavailable: 200
  |                    ^^^"
    );
}

#[test]
fn an_unknown_key_gets_the_nearest_one() {
    for (change, meant) in [
        ("max_unavaliable=1", "max_unavailable"),
        ("maxExpansion=1", "max_expansion"),
        ("durtion=1d", "duration"),
        ("boot=1s", "timings.boot"),
        ("health_check.timout=1s", "timeout"),
        ("slo.latency=1s", "max_latency"),
        ("events=[{kind: hang, mtfb: 1d}]", "mtbf"),
        ("events=[{kind: hang, mtbf: 1d, duration: 5m}]", "lasts"),
        ("timings.boot={lognorm: {}}", "lognormal"),
    ] {
        let error = changed(&[change]).unwrap_err();
        assert_says(&error, &[&format!("Did you mean `{meant}`?"), &format!("--> {change}")]);
        assert!(!error.is_invalid_combination());
    }
    assert_says(refusal("group: {max_expansion: 1}\nsize: 4"), &["`group.size`?", "web.yaml:2:1"]);
}

#[test]
fn a_section_pasted_from_the_service_is_told_where_its_keys_go() {
    for (pasted, ours) in [
        ("scale_policy: {fixed_scale: {size: 4}}", "`group.size` or `group.auto_scale`"),
        ("deploy_policy: {max_unavailable: 3}", "its keys directly in `group`"),
        ("allocation_policy: {zones: [a]}", "`group.zones`"),
    ] {
        let advice = format!("a scenario has {ours}.");
        assert_says(refusal(&format!("group:\n  size: 4\n  {pasted}")), &[&advice]);
        assert_says(refusal(&format!("group: {{size: 4}}\n{pasted}")), &[&advice]);
    }
}

#[test]
fn a_value_that_cannot_be_read_is_told_why() {
    for (change, phrase) in [
        ("duration=90", "`90` has no unit"),
        ("duration=1M", "minutes or months"),
        ("duration=1h 30M", "minutes or months"),
        ("duration=1,5h", "decimal point"),
        ("duration=-5s", "is negative"),
        ("duration=10us", "finer than 1ms"),
        ("duration=soon", "`soon` is not a duration"),
        ("size=2.5", "not a whole number"),
        ("size=[4]", "found `[4]`; expected a whole number from 1 to 10000"),
        ("price_per_hour=NaN", "not a number"),
        ("slo.target=99.9", "add %"),
        ("slo.min_serving=1.0", "1 for one VM, or 100%"),
        ("balancer.panic_threshold=1", "1% or 100%"),
        ("healing=rase", "did you mean `race`?"),
        ("preemptible=maybe", "true or false"),
        ("zones=a,b", "expected a list"),
        ("balancer=true", "expected a map"),
        ("health_check=true", "`{}` for the defaults"),
        ("timings.boot=[1s, 2s]", "{samples:"),
        ("events=[{kind: hang, at: 1s, vms: 3}]", "use `count`"),
        ("events.mtbf=1d", "events.0.mtbf"),
        ("events.1.mtbf=1d", "`events` has 0"),
        ("size=", "has no value"),
    ] {
        let error = changed(&[change]).unwrap_err();
        assert_says(&error, &[phrase]);
        assert!(!error.is_invalid_combination(), "{change}");
    }
}

#[test]
fn values_out_of_range_or_in_conflict_are_an_invalid_combination() {
    let cases: [(&[&str], &str); 24] = [
        (&["balancer.checks=false"], "needs `kind: application`"),
        (&["balancer.healthy_threshold=0"], "from 2 to 10"),
        (&["size=null", "auto_scale.initial_size=0"], "needs a custom rule of type workload"),
        (&["max_unavailable=0"], "may not both be 0"),
        (&["size=0"], "from 1 to 10000"),
        (&["size=10001"], "from 1 to 10000"),
        (&["size=null"], "group.size: it is required"),
        (&["runs=10000001"], "from 1 to 10000000"),
        (&["duration=3651d"], "to 3650d"),
        (&["duration=0s"], "from 1ms"),
        (&["startup_duration=61m"], "from 0s to 1h"),
        (&["health_check.unhealthy_threshold=1"], "from 2 to 10"),
        (&["health_check.timeout=2s"], "at least 3s"),
        (&["health_check=[{}, {timeout: 5s}]"], "group.health_check.1:"),
        (&["max_checking_health_duration=500ms"], "at least 1s"),
        (&["zones=[a, A]"], "listed twice"),
        (&["quota=3"], "at least 4"),
        (&["auto_scale.initial_size=2"], "exclude each other"),
        (
            &["size=null", "auto_scale={initial_size: 2, max_size: 5, min_zone_size: 3}"],
            "at least 6",
        ),
        (&["timings.boot={uniform: {min: 2s, max: 1s}}"], "`min` is above `max`"),
        (&["timings.boot={samples: []}"], "is empty"),
        (&["load={demand: 1}"], "load.vm_capacity: it is required"),
        (&["load={demand: 1, vm_capacity: 1, hourly: [1, 2]}"], "expected 24"),
        (&["version=2"], "expected 1"),
    ];
    for (changes, phrase) in cases {
        let error = changed(changes).unwrap_err();
        assert_says(error.one_line(), &[phrase]);
        assert!(error.is_invalid_combination() && !error.one_line().contains('\n'), "{changes:?}");
    }
}

#[test]
fn an_event_takes_the_keys_of_its_kind() {
    for (event, phrase) in [
        ("at: 1h", "`kind` is required"),
        ("kind: hang, vms: all", "exactly one of at, every, schedule, mean_interval, mtbf"),
        ("kind: hang, at: 1h, mtbf: 1d", "both `at` and `mtbf`"),
        ("kind: hang, at: 1h", "exactly one of vms, count, share"),
        ("kind: hang, mtbf: 1d, count: 2", "each VM on its own"),
        ("kind: hang, at: 1h, vms: [4]", "slots from 0 to 3"),
        ("kind: hang, mtbf: 1d, zone: c", "expected one of a, b"),
        ("kind: hang, mtbf: 0s", "from 1ms"),
        ("kind: hang, at: 1h, vms: all, cured_by: nothing", "needs `lasts` and `vms: all`"),
        ("kind: update, hazard: google-2019", "hazard: it does not apply to `update`"),
        ("kind: update, schedule: noon", "schedule: `noon` is not a cron line"),
        ("kind: hang, after_boot: 1s, count: 1", "count: `mtbf`, `hazard` and `after_boot`"),
        ("kind: update, at: 1h, bad: {kind: hang}", "bad.chance: it is required"),
        ("kind: update, at: 1h, bad: {chance: 1, kind: crash}", "not a fault of the application"),
        ("kind: update, at: 1h, bad: {chance: 1, kind: hang, latency: 1s}", "does not apply"),
        ("kind: crash, mtbf: 1d, lasts: 1m", "lasts: it does not apply to `crash`"),
        ("kind: update, mtbf: 1d", "mtbf: it does not apply to `update`"),
        ("kind: slow, mtbf: 1d", "latency: it is required"),
        ("kind: zone_outage, at: 1h, lasts: 1h", "zone: it is required"),
        ("kind: pause, at: 1h", "lasts: it is required"),
        ("kind: replay", "file: it is required"),
        (
            "kind: preempt, hazard: [{until: 2h, per_hour: 1}, {until: 1h, per_hour: 1}]",
            "must rise",
        ),
        ("kind: hang, mtbf: 100ms", "104 million events, over the limit of 50 million"),
    ] {
        assert_says(refusal(&format!("{SMALL}events:\n- {{{event}}}")), &[phrase, "web.yaml:3:"]);
    }
}

#[test]
fn a_clash_points_at_the_override_that_caused_it() {
    let error = valid("group: {size: 4, max_unavailable: 0, max_expansion: 1}")
        .with(&[("max_expansion", "0")]);
    assert_says(error.unwrap_err(), &["--> max_expansion=0"]);
}

#[test]
fn text_that_is_no_scenario_is_refused() {
    for text in ["", "# nothing\n", "[1, 2]", "hello"] {
        assert_says(refusal(text), &["not a scenario"]);
    }
    assert_says(refusal("group: {size: 4\nruns: [1"), &["not valid YAML", "web.yaml:"]);
    assert_says(refusal(&format!("{SMALL}runs: 1\nruns: 2")), &["duplicate", "web.yaml:3:"]);
    assert_says(refusal(&format!("{SMALL}runs: 1\nRuns: 2")), &["`runs` is given twice"]);
    assert_says(refusal(&format!("{SMALL}---\n{SMALL}")), &["second YAML document", "web.yaml:3:"]);
}

#[test]
fn text_past_a_limit_is_refused() {
    assert_says(refusal(&"#".repeat(5 << 20)), &["limit of 4 MiB"]);
    assert_says(refusal(&format!("name: {}{}", "[".repeat(100), "]".repeat(100))), &["nesting"]);
    assert_says(refusal(&format!("name: {}", "[".repeat(100_000))), &["nesting"]);
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", vec![format!("*k{}", n - 1); 9].join(","));
    let aliases = format!("k0: &k0 [x]\n{}", (1..12).map(level).collect::<String>());
    assert_says(refusal(&aliases), &["limit", "aliases"]);
}

#[test]
fn a_message_stays_short_and_cannot_command_a_terminal() {
    let message = refusal(&format!("{SMALL}runs: \"\\e[2J{}\" # \u{9b}", "x".repeat(10_000)));
    assert!(message.len() < 1_000, "{message}");
    assert!(message.chars().all(|c| c == '\n' || !c.is_control()), "{message:?}");
}

#[test]
fn a_slip_in_the_yaml_gets_advice() {
    for (text, phrase) in [
        ("group:\n  size:4\n  max_expansion: 1", "a colon with no space after it"),
        ("group: {size:4}", "Put a space after the colon"),
        ("group:\n\tsize: 4", "indent with spaces"),
        ("```yaml\ngroup: {}\n```", "remove the lines of backticks"),
        ("events:\n  kind: hang", "lines that begin with `- `"),
        ("group:\r  size: 0\r", "web.yaml:2:9"),
    ] {
        assert_says(refusal(text), &[phrase]);
    }
}

#[test]
fn a_later_version_is_named_before_its_keys() {
    assert_says(refusal("regions: 2\nversion: 2"), &["needs a later mendsim", "web.yaml:2:10"]);
}
