//! How a command finds its scenario, and the files that the scenario names.

use std::fs::{self, File};

use crate::support::{Sandbox, assert_says, repository};

const WEB: &str = "name: Витрина\nduration: 1h\ngroup: {size: 2, max_unavailable: 1}\nevents: [{kind: crash, at: 1m, vms: [0]}]\n";

const TERRAFORM: &str = r#"
variable "size" {}
variable "password" {}
resource "yandex_compute_instance_group" "web" {
  instance_template {
    metadata = { password = var.password }
  }
  scale_policy {
    fixed_scale { size = var.size }
  }
  allocation_policy { zones = ["ru-central1-a"] }
  deploy_policy {
    max_unavailable = 1
    max_expansion   = 0
  }
}"#;

#[test]
fn the_scenarios_of_version_1_still_run() {
    for name in ["scenario", "scenario-scaled", "scenario-from"] {
        let path = repository(&format!("tests/fixtures/v1/{name}.yaml"));
        let sandbox = Sandbox::new();
        sandbox.output(&format!("run '{path}' --no-charts"));
        assert_eq!(sandbox.read(&format!("outputs/{name}/runs.csv")).lines().count(), 21);
    }
}

#[test]
fn a_scenario_can_be_piped_in_or_saved_as_utf_16() {
    let sandbox = Sandbox::new();
    let wide: Vec<u8> =
        format!("\u{feff}{WEB}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = sandbox
        .write("web.yaml", WEB)
        .write("wide.yaml", wide)
        .output("trace web.yaml --format csv");
    assert_eq!(sandbox.output("trace wide.yaml --format csv"), clean);
    let piped = sandbox
        .command("trace - --format csv")
        .stdin(File::open(sandbox.path("web.yaml")).unwrap())
        .output();
    assert_eq!(piped.unwrap().stdout, clean.as_bytes());
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", b"name: \xc2\xe8\xf2\xf0\xe8\xed\xe0");
    File::create(sandbox.path("huge.yaml")).unwrap().set_len(65 << 20).unwrap();
    assert_says(&sandbox.refusal("trace gone.yaml"), &["cannot read gone.yaml"]);
    assert_says(&sandbox.refusal("trace old.yaml"), &["old.yaml is not UTF-8"]);
    assert_says(&sandbox.refusal("trace huge.yaml"), &["huge.yaml is larger than the limit"]);
}

#[test]
fn a_refusal_points_at_the_line_or_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB).write("bad.yaml", WEB.replace("1h", "90"));
    assert_says(
        &sandbox.refusal("run bad.yaml"),
        &["error: duration: `90` has no unit", "bad.yaml:2:11"],
    );
    assert_says(&sandbox.refusal("run web.yaml --set sise=3"), &["`size`?", "--> --set sise=3"]);
    assert_says(&sandbox.refusal("run web.yaml --runs -1"), &["from 1 to", "--> --runs -1"]);
}

#[test]
fn paths_are_relative_to_the_scenario() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB).write("ops/past.csv", "Time;VM;Kind\r\n00:01:00;0;Crash\r\n");
    sandbox.write("ops/web.yaml", WEB.replace("crash, at: 1m, vms: [0]", "replay, file: past.csv"));
    assert_eq!(
        sandbox.output("trace ops/web.yaml --format csv"),
        sandbox.output("trace web.yaml --format csv")
    );
}

#[test]
fn a_definition_runs_as_it_is_and_its_secrets_are_not_repeated() {
    let sandbox = Sandbox::new();
    sandbox.write("infra/main.tf", TERRAFORM);
    sandbox.write("web.yaml", "group: {from: infra}\nevents: [{kind: crash, mtbf: 1d}]");
    for (path, is_definition) in [("infra", true), ("web.yaml", false)] {
        let flags = "--runs 20 --no-charts -v --out results --var size=3 --var password=hunter2";
        let ran = sandbox.run(&format!("run {path} {flags}"));
        assert_says(
            &ran.stdout,
            &[&format!("mendsim trace {path} --var size=3 --"), "timings.boot"],
        );
        assert_eq!(ran.stderr.contains("default events"), is_definition, "{ran:?}");
        assert!(!format!("{ran:?}{}", sandbox.read("results/summary.json")).contains("hunter2"));
    }
}

#[test]
fn no_name_leads_the_results_out_of_their_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("...yaml", WEB.replace("Витрина", "../../away")).write("моя группа.yaml", WEB);
    sandbox.output("run ...yaml --runs 1 --no-charts");
    sandbox.output("run 'моя группа.yaml' --runs 1 --no-charts");
    let mut folders: Vec<_> =
        fs::read_dir(sandbox.path("outputs")).unwrap().map(|it| it.unwrap().file_name()).collect();
    folders.sort();
    assert_eq!(folders, ["scenario", "моя-группа"]);
}

/// A release that never starts, where nothing but the deadline takes any time.
const ENDLESS: &str = "\
group: {size: 1, max_unavailable: 1, health_check: {}, max_checking_health_duration: 1s}
timings: {create: 0s, start: 0s, boot: 0s, drain: 0s, stop: 0s, update: 0s, delete: 0s, status_poll: 0s}
events: [{kind: update, at: 0s, broken: true}]";

#[test]
fn timings_of_nothing_end_in_a_result_or_at_the_limit() {
    let sandbox = Sandbox::new();
    let run = "run web.yaml --runs 1 --no-charts";
    sandbox.write("web.yaml", ENDLESS).output(&format!("{run} --set duration=1h"));
    let refusal = sandbox
        .refusal(&format!("{run} --set duration=3650d --set size=5 --set max_unavailable=5"));
    assert_says(&refusal, &["the limit", "timings of 0s"]);
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB).write("web.log", include_str!("../../cases/console.log"));
    for arguments in ["init", "schema", "calibrate web.log", "trace web.yaml"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = sandbox.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((ran.status.code(), &ran.stderr[..]), (Some(0), &b""[..]), "{arguments}");
    }
}
