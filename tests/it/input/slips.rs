//! Slips that could pass for what was meant: each gets a warning or a refusal that names it.

use crate::support::{Sandbox, assert_says, repository};

const GROUP: &str = "duration: 2h\nruns: 1\ngroup: {size: 4, max_unavailable: 1}\n";
const LOAD: &str = "load: {file: t.csv, vm_capacity: 500}";
const REPLAY: &str = "events: [{kind: replay, file: t.csv}]";

fn with_table(section: &str, table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("{GROUP}{section}")).write("t.csv", table);
    sandbox
}

#[track_caller]
fn warnings(sandbox: &Sandbox, command: &str) -> String {
    let ran = sandbox.run(command);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    ran.stderr
}

#[test]
fn demand_in_an_unknown_unit_is_not_taken_for_requests_a_second_unsaid() {
    let minutes = with_table(LOAD, "time,rpm\n0s,6000\n1h,18000");
    assert_says(&minutes.refusal("trace s.yaml"), &["load.per", "write 1m"]);
    let thousands = with_table(LOAD, "time,demand (k rps)\n0s,1\n1h,2");
    assert_says(&warnings(&thousands, "trace s.yaml"), &["`demand (k rps)` is taken as requests"]);
    assert_eq!(warnings(&thousands, "trace s.yaml --set load.per=1ms"), "");
}

#[test]
fn demand_for_each_zone_is_not_halved_unsaid() {
    let sandbox = with_table(LOAD, "time,zone,demand\n0s,a,200\n0s,b,200\n1h,a,300\n1h,b,300");
    assert_says(&warnings(&sandbox, "trace s.yaml"), &["2 of its rows repeat"]);
}

#[test]
fn a_brief_fault_is_not_made_permanent_unsaid() {
    let misnamed = with_table(REPLAY, "time,vm,kind,lenght\n1h,2,hang,5s");
    assert_says(&warnings(&misnamed, "trace s.yaml"), &["no column `length`", "`lenght`"]);
    for table in ["time,vm,kind,length,note\n1h,2,hang,5s,x", "time,vm,kind,note\n1h,2,crash,x"] {
        assert_eq!(warnings(&with_table(REPLAY, table), "trace s.yaml"), "");
    }
}

#[test]
fn a_log_without_seconds_is_refused() {
    let log = "02.03.2026 00:00;web-0 1d RUNNING_ACTUAL -> CLOSING_TRAFFIC
               02.03.2026 00:01;web-0 14s CLOSING_TRAFFIC -> STOPPING_INSTANCE";
    assert_says(&with_table("", log).refusal("calibrate t.csv"), &["no seconds"]);
}

#[test]
fn a_hazard_past_the_longest_life_is_called_a_guess() {
    let sandbox = with_table("", "lifetime_s,ended_by\n600,preempted\n800,stopped");
    assert_says(&sandbox.output("calibrate t.csv"), &["0.39 VM-hours", "No VM lived past 15m"]);
}

#[test]
fn flags_and_values_that_do_not_do_what_they_seem_to_are_named() {
    let sandbox = with_table("", "");
    assert_says(&warnings(&sandbox, "trace s.yaml --var size=3"), &["do nothing", "--set"]);
    assert_says(
        &warnings(&sandbox, "trace s.yaml --set 'zones=[a b]'"),
        &["`a b` is taken as one"],
    );
    assert_says(&sandbox.refusal("trace s.yaml --to 1e30d"), &["limit of 10000d"]);
}

#[test]
fn a_stray_setting_of_a_definition_is_named() {
    let read = |name| std::fs::read_to_string(repository(&format!("examples/terraform/{name}")));
    let example = read("main.tf").unwrap() + &read("variables.tf").unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("infra/main.tf", &example).write("infra/terraform.tfvars", "sise = 3");
    assert_says(&warnings(&sandbox, "import infra"), &["sets sise", "nearest is `size`"]);
    let stray = example.replace("instance_template {", "instance_template {\npreemptible = true");
    let refusal = sandbox.write("infra/main.tf", stray).refusal("import infra");
    assert_says(&refusal, &["scheduling_policy.preemptible"]);
}
