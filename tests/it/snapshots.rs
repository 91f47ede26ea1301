//! The whole text of each command, so that other tests need not pin its wording.
//!
//! After rewording, this rewrites the files in `snapshots/`. Read `git diff` before you commit.
//!
//! ```sh
//! INSTA_UPDATE=always cargo test --test it snapshots
//! ```

use std::fs;

use crate::support::{Sandbox, repository};

/// Bursts that one restart slot heals too slowly, and two or three heal in time.
const WEB: &str = "
name: web
duration: 2d
runs: 100
group: {size: 6, zones: [a, b], max_unavailable: 1, health_check: {}, price_per_hour: 2}
events:
  - {kind: crash, mtbf: 10d}
  - {kind: hang, mean_interval: 1d, share: 50%}
slo: {min_serving: 5, target: 99.7%}
";

/// `web.yaml`, the example Terraform in `infra`, and `console.log`.
fn inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB);
    for (name, source) in [
        ("infra/main.tf", "examples/terraform/main.tf"),
        ("infra/variables.tf", "examples/terraform/variables.tf"),
        ("console.log", "tests/cases/console.log"),
    ] {
        sandbox.write(name, fs::read(repository(source)).unwrap());
    }
    sandbox
}

/// A command, all that it prints, and its exit status.
fn transcript(sandbox: &Sandbox, arguments: &str) -> String {
    let mut command = sandbox.command(arguments);
    let ran = command.env_remove("COLUMNS").env_remove("CLICOLOR_FORCE").output().unwrap();
    let [stdout, stderr] = [ran.stdout, ran.stderr].map(|it| String::from_utf8(it).unwrap());
    let stderr = if stderr.is_empty() { stderr } else { format!("[stderr]\n{stderr}") };
    format!("$ mendsim {arguments}\n{stdout}{stderr}[status {}]\n", ran.status.code().unwrap())
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// The status is named here, so that a refusal cannot be accepted as the new wording.
#[track_caller]
fn assert_prints(name: &str, arguments: &str, status: i32) -> Sandbox {
    let sandbox = inputs();
    let text = transcript(&sandbox, arguments);
    assert!(text.ends_with(&format!("[status {status}]\n")), "{text}");
    assert_snapshot(name, &text);
    sandbox
}

#[test]
fn run() {
    assert_prints("run", "run web.yaml --no-charts", 0);
}

#[test]
fn sweep() {
    let grid = "--vary max_unavailable=0..2 --vary max_expansion=0,2";
    assert_prints("sweep", &format!("sweep web.yaml {grid} --no-charts"), 0);
}

#[test]
fn compare() {
    assert_prints("compare", "compare web.yaml --with max_unavailable=3 --no-charts", 0);
}

#[test]
fn check() {
    let sandbox = assert_prints("check", "check web.yaml --no-charts", 1);
    assert_snapshot("check_md", &sandbox.read("outputs/web/check.md"));
}

#[test]
fn tune() {
    assert_prints("tune", "tune web.yaml --max-miss 20% --vary max_expansion=0,1 --no-charts", 0);
}

#[test]
fn trace() {
    assert_prints("trace", "trace web.yaml --run 1 --incident", 0);
}

#[test]
fn lint() {
    assert_prints("lint", "lint web.yaml --set health_check=null --set max_unavailable=6", 1);
}

#[test]
fn import() {
    assert_prints("import", "import infra", 0);
}

#[test]
fn calibrate() {
    assert_prints("calibrate", "calibrate console.log", 0);
}

#[test]
fn help() {
    let sandbox = Sandbox::new();
    let mut pages = vec![transcript(&sandbox, "--help")];
    let list = pages[0].lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = list
        .map_while(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .map(|name| format!("{name} --help"))
        .collect();
    assert!(commands.contains(&"run --help".to_owned()), "{}", pages[0]);
    pages.extend(commands.iter().map(|arguments| transcript(&sandbox, arguments)));
    assert_snapshot("help", &pages.join("\n"));
}
