//! `--all`, and what is said when no group is found.

mod absent;
mod environments;
mod finding;
mod gate;
mod results;
mod team;

use serde_json::Value;

use crate::support::Sandbox;

/// With these, a group misses its SLO in every run if a release takes out two VMs, or else never.
const RELEASES: &str = "--set 'events=[{kind: update, at: 1h}]' --set duration=1d \
                        --set slo.min_serving=2 --set slo.target=99.99% --runs 60 --no-charts";

/// Three VMs in three zones. `name` and `out` are expressions.
fn group(name: &str, out: &str) -> String {
    format!(
        r#"resource "yandex_compute_instance_group" "this" {{
  name = {name}
  scale_policy {{
    fixed_scale {{ size = 3 }}
  }}
  allocation_policy {{ zones = ["ru-central1-a", "ru-central1-b", "ru-central1-d"] }}
  deploy_policy {{
    max_unavailable = {out}
    max_expansion   = 0
  }}
  health_check {{
    interval            = 10
    timeout             = 5
    unhealthy_threshold = 3
    http_options {{
      port = 80
      path = "/"
    }}
  }}
  max_checking_health_duration = 600
}}
"#
    )
}

/// A configuration that calls a module for each entry of `outs`, a map from a name to `max_unavailable`.
fn write_pool(sandbox: &Sandbox, folder: &str, outs: &str) {
    let module = group("var.name", "var.out") + "variable \"name\" {}\nvariable \"out\" {}\n";
    let call = "module \"pool\" {\n  source = \"./pool\"\n  for_each = local.outs\n  \
                name = each.key\n  out = each.value\n}\n";
    sandbox.write(&format!("{folder}/pool/main.tf"), module);
    sandbox.write(&format!("{folder}/main.tf"), format!("locals {{\n  outs = {outs}\n}}\n{call}"));
}

/// The summary of a command that must end with this status.
#[track_caller]
fn audit(sandbox: &Sandbox, arguments: &str, status: i32) -> Value {
    let ran = sandbox.run(&format!("{arguments} --format json"));
    assert_eq!(ran.status, Some(status), "{ran:#?}");
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:#?}"))
}

/// For each group, these fields with a space between them.
fn rows(audit: &Value, fields: &[&str]) -> Vec<String> {
    let row = |group: &Value| {
        Vec::from_iter(fields.iter().map(|it| group[it].as_str().unwrap_or("-"))).join(" ")
    };
    audit["groups"].as_array().unwrap().iter().map(row).collect()
}
