//! Every command and flag that the output suggests is accepted.

use super::sandbox_with_groups;
use crate::support::flowed;

const SCALED: &str = "
duration: 1d
group:
  max_unavailable: 1
  auto_scale: {initial_size: 3, max_size: 3, cpu_utilization_target: 75}
load: {demand: 150, vm_capacity: 100}
events: [{kind: hang, mean_interval: 1d, share: 70%}]
";

#[test]
fn whatever_a_result_suggests_runs() {
    let sandbox = sandbox_with_groups();
    sandbox.write("my group.yaml", SCALED);
    let (mut commands, mut flags) = (0, 0);
    for command in [
        "run 'my group.yaml' --set 'timings.boot=1m 30s'",
        "sweep nine --vary size=6,12 --vary 'zones=[a, b],[a]'",
        "compare nine --with size=6",
        "compare quorum.yaml --with max_creating=1 timings.boot=9m",
        "check quorum.yaml --baseline lossy.yaml --max-miss 5%",
        "check nine --baseline web/infra",
        "tune 'my group.yaml' --no-sensitivity",
        "tune nine --vary size=12 --no-sensitivity",
    ] {
        let ran = sandbox.run(&format!("{command} --runs 40 --no-charts --out first --verbose"));
        let summary: serde_json::Value = sandbox.read("first/summary.json").parse().unwrap();
        let lines = ran.stdout.lines().chain(summary["reproduce"].as_str());
        for suggested in lines.filter_map(|line| line.trim().strip_prefix("mendsim ")) {
            let again = sandbox.run(suggested);
            assert!(matches!(again.status, Some(0 | 1 | 3)), "{suggested}: {}", again.stderr);
            commands += 1;
        }
        let prose = ran.stdout.lines().filter(|line| !line.trim().starts_with("mendsim "));
        let prose = flowed(&prose.collect::<Vec<_>>().join(" "));
        let words: Vec<_> =
            prose.split(' ').map(|it| it.trim_end_matches(['.', ',', ';', ')'])).collect();
        for (flag, next) in words.iter().zip(&words[1..]).filter(|it| it.0.starts_with("--")) {
            let value = match *flag {
                "--vary" | "--set" | "--runs" | "--allow" => next,
                "--tolerance" => "1m",
                _ => "",
            };
            let again = sandbox.run(&format!("{command} {flag} {value} --no-charts"));
            assert!(matches!(again.status, Some(0 | 1 | 3)), "{command} {flag}: {}", again.stderr);
            flags += 1;
        }
    }
    assert!(commands >= 14 && flags >= 2, "{commands} commands and {flags} flags");
}
