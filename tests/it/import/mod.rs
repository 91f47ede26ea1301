//! `import` and `lint`.

mod balancers;
mod encodings;
mod expressions;
mod limits;
mod lint;
mod misread;
mod modules;
mod per_zone;
mod placement;
mod secrets;
mod sight;
mod snapshots;
mod specifications;
mod terraform;
mod variables;

use std::io::{self, Write};
use std::thread;

use serde_json::Value;

use crate::support::Sandbox;

/// A group whose `size` is on line 4, with `rest` from line 12 on.
fn group_block(name: &str, size: &str, rest: &str) -> String {
    format!(
        r#"resource "yandex_compute_instance_group" "{name}" {{
  scale_policy {{
    fixed_scale {{
      size = {size}
    }}
  }}
  deploy_policy {{
    max_unavailable = 1
    max_expansion   = 0
  }}
  allocation_policy {{ zones = ["north", "south"] }}
  {rest}
}}
"#
    )
}

/// A directory whose `main.tf` has the group `web` of this size, and whose `more.tf` has `more`.
fn sized(size: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", group_block("web", size, "")).write("more.tf", more);
    sandbox
}

/// The same, for a group of 3 in these zones.
fn zoned(zones: &str, more: &str) -> Sandbox {
    let sandbox = sized("3", more);
    sandbox.write("main.tf", sandbox.read("main.tf").replace(r#"["north", "south"]"#, zones));
    sandbox
}

#[track_caller]
fn scenario(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.output(&format!("import {arguments} --format json"))).unwrap()
}

#[track_caller]
fn group(sandbox: &Sandbox, arguments: &str) -> Value {
    scenario(sandbox, arguments)["group"].take()
}

/// The comment on the first line that sets `key`.
#[track_caller]
fn origin(scenario: &str, key: &str) -> String {
    let line = scenario.lines().find(|line| line.trim_start().starts_with(&format!("{key}:")));
    line.unwrap().split_once("# ").unwrap().1.to_owned()
}

/// Standard output of a command that reads the file `input` through a pipe.
#[track_caller]
fn piped(sandbox: &Sandbox, arguments: &str, input: &str) -> String {
    let (text, (reader, mut writer)) = (sandbox.read(input), io::pipe().unwrap());
    thread::spawn(move || writer.write_all(text.as_bytes()));
    let done = sandbox.command(arguments).stdin(reader).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}
