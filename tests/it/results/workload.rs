//! The number of runs, where it is not stated and a run is very heavy.

use serde_json::Value;

use crate::support::Sandbox;

/// Its VMs never come up, so a run has as many events as it is long.
const RESTLESS: &str = "
group: {size: 30, max_unavailable: 30, health_check: {}, max_checking_health_duration: 1s}
events: [{kind: crash, at: 1m, vms: all}]
";

/// The runs of the one setting, and whether it was said that they are fewer.
fn planned(flags: &str) -> (u64, bool) {
    let sweep = "sweep s.yaml --vary max_expansion=0 --dry-run --format json";
    let ran = Sandbox::new().write("s.yaml", RESTLESS).run(&format!("{sweep} {flags}"));
    let plan: Value = ran.stdout.parse().unwrap_or_else(|_| panic!("{ran:?}"));
    let runs = plan["runs"].as_u64().unwrap();
    let command = plan["plan"].to_string();
    assert!(command.contains(&format!("--runs {runs} ")), "{command}");
    (runs, ran.stderr.contains(&format!("{runs} are made in place of 1000")))
}

#[test]
fn heavier_runs_are_fewer_unless_their_number_is_stated() {
    assert_eq!(planned("--set duration=1h"), (1_000, false));
    let (runs, is_said) = planned("--set duration=1d --threads 1");
    assert!(is_said && (31..1_000).contains(&runs), "{runs}");
    assert_eq!(planned("--set duration=1d --threads 3"), (runs, true));
    assert_eq!(planned("--set duration=90d"), (30, true));
    assert_eq!(planned("--set duration=90d --runs 1000"), (1_000, false));
}
