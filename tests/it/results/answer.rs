//! The short answer in the terminal, and what the page adds to it.

use std::fs;

use super::{numbers, table};
use crate::support::{Sandbox, assert_says, flowed, repository};

/// Each release of ten VMs takes ceil(10 / max_unavailable) * 90 s, and is down if over two are out.
const RELEASE: &str = "
duration: 2h
runs: 100
group: {size: 10, max_unavailable: 1, healing: restart-first, health_check: {}}
timings: {stop: 0s, update: 0s, start: 87s, boot: 0s}
events: [{kind: update, at: 1m}]
slo: {min_serving: 8}
";

fn with(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", scenario);
    sandbox
}

#[test]
fn each_answer_fits_its_lines_with_the_one_that_says_where_the_results_are() {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(repository("scenarios")).unwrap() {
        let input = format!("'{}' --runs 4 --no-charts", file.unwrap().path().display());
        for (command, most) in [
            (format!("run {input}"), 15),
            (format!("check {input}"), 15),
            (format!("compare {input} --with max_unavailable=3"), 15),
            (format!("sweep {input} --vary max_unavailable=1..3"), 25),
        ] {
            let ran = sandbox.run(&command);
            assert!(ran.stderr.lines().last().unwrap().starts_with("Wrote outputs/"), "{ran:?}");
            assert!((3..most).contains(&ran.stdout.lines().count()), "{command}\n{}", ran.stdout);
        }
    }
}

#[test]
fn a_table_that_is_cut_says_so_and_keeps_the_current_setting() {
    let sandbox = with(&RELEASE.replace("max_unavailable: 1", "max_unavailable: 10"));
    let sweep =
        "sweep s.yaml --runs 3 --vary max_unavailable=1..10 --vary max_creating=0..3 --no-charts";
    let [short, whole] = ["", "--verbose"].map(|it| sandbox.output(&format!("{sweep} {it}")));
    let rows = |text: &str| text.lines().filter(|it| it.contains('%')).count();
    assert!(short.lines().count() < 25 && rows(&whole) >= 40, "{short}{whole}");
    assert_says(&flowed(&short), &["More rows with --verbose", "(current) 10 no limit"]);
    assert!(!whole.contains("More rows") && !short.contains("Assumed"));
}

#[test]
fn a_sweep_shows_rollout_time_and_marks_the_settings_that_nothing_beats() {
    let sandbox = with(RELEASE);
    let text = sandbox.output("sweep s.yaml --vary max_deleting=0,10 --vary max_unavailable=1,2,5 --vary slo.target=99.9%,90% --out out");
    let rollouts = numbers(&table(&sandbox, "out/sweep.csv"), "rollout_s");
    let rollouts = Vec::from_iter(rollouts.iter().map(|it| (it / 10.0).round() * 10.0));
    assert_eq!(rollouts[..6], [900.0, 900.0, 450.0, 450.0, 180.0, 180.0]);
    assert_says(&flowed(&text), &["Rollout", "none seen 15m", "none seen 7m 3", "3m 3m 1s"]);
    let chart = sandbox.read("out/trade-off.svg");
    let is_unbeaten = |limit| {
        chart.lines().any(|it| {
            it.starts_with("unbeaten") && it.contains(&format!("max_unavailable={limit}"))
        })
    };
    assert_eq!([1, 2, 5].map(is_unbeaten), [false, true, true]);
    // max_deleting makes no difference.
    let map = sandbox.read("out/heat-map-max_unavailable-slo_target.svg");
    assert_says(&map, &["keeps the SLO: misses it in under 5%", "misses the SLO in over 5%"]);
    assert_says(
        &sandbox.read("out/report.html"),
        &["Ranked on the same faults by missing the SLO"],
    );
}

#[test]
fn the_page_claims_no_more_of_a_storm_than_it_knows() {
    let sandbox = Sandbox::new();
    sandbox
        .output(&format!("run '{}' --runs 30 --out out", repository("scenarios/retry-storm.yaml")));
    let page = sandbox.read("out/report.html");
    let row = page.split_once("Fewest VMs serving").unwrap().1.split("</tr>").next().unwrap();
    assert!(row.ends_with(">-</td>"), "{row}");
    assert_says(&page, &["Only its start is drawn", "The start of the incident in"]);
}

#[test]
fn run_warns_of_a_finding_that_its_runs_cannot_show() {
    let sandbox = with(RELEASE);
    let flags = "--set balancer.hand_made_targets=true --no-charts --set max_expansion";
    let [replaces, restarts] =
        [1, 0].map(|it| flowed(&sandbox.output(&format!("run s.yaml {flags}={it}"))));
    assert_says(&replaces, &["! warning [hand-made-targets]", "which the runs do not show"]);
    assert!(!restarts.contains("hand-made-targets"), "{restarts}");
}

#[test]
fn groups_are_ranked_by_their_share_of_downtime_and_shown_by_their_own_measure() {
    let sandbox = Sandbox::new();
    let group = "scale_policy: {fixed_scale: {size: 1}}\ndeploy_policy: {max_unavailable: 1}\n\
        allocation_policy: {zones: [{zone_id: ru-central1-a}]}";
    let long = "a-group-with-a-name-that-is-far-longer-than-a-label";
    for (name, keys, outage) in [
        ("month", "duration: 30d", "2h"),
        ("week", "duration: 7d", "1h"),
        ("api", "duration: 30d\nslo: {requests: 99.9%}\nload: {demand: 1, vm_capacity: 9}", "1h"),
    ] {
        sandbox.write(&format!("all/{name}/g.yaml"), format!("name: {long}-{name}\n{group}"));
        let events = format!("events: [{{kind: hang, at: 1h, vms: all, lasts: {outage}}}]");
        sandbox.write(
            &format!("all/{name}/g.mendsim.yaml"),
            format!("group: {{from: g.yaml}}\n{keys}\n{events}"),
        );
    }
    let text = flowed(&sandbox.output("run --all all --runs 2 --out out"));
    let rows = ["-week 100% 1h in 7d -", "-month 100% 2h in 30d -", "-api 100% - 0.2%"];
    assert!(
        rows.map(|row| text.find(row).unwrap_or_else(|| panic!("{row} in {text}"))).is_sorted()
    );
    assert_says(
        &sandbox.read("out/groups.svg"),
        &[&format!("{long}-week"), &format!("{long}-month")],
    );
    assert_says(&sandbox.read("out/report.html"), &["[no-health-check]"]);

    let own = format!("out/{long}-week");
    let page = sandbox.read(&format!("{own}/report.html"));
    assert_says(&page, &[&format!("<title>{long}-week: "), "href=\"../report.html\""]);
    sandbox.output(&format!("report {own}"));
    assert_eq!(sandbox.read(&format!("{own}/report.html")), page);
}

#[test]
fn routes_that_change_at_once_are_said_to_be_assumed() {
    let sandbox = with(RELEASE);
    let says_so = |input: &str| {
        sandbox.output(&format!("run {input} --runs 1 -v --no-charts")).contains("convergence: 0s")
    };
    assert!(says_so("s.yaml --set balancer.kind=network"));
    assert!(!says_so("s.yaml --set balancer.kind=network --set balancer.convergence=0s"));
    assert!(!says_so("s.yaml --set balancer.kind=application"));
    assert!(!says_so(&format!("'{}'", repository("tests/cases/cloud/nlb22sg"))));
}

#[test]
fn a_better_setting_that_still_storms_says_so_in_the_answer() {
    let storm = repository("scenarios/retry-storm.yaml");
    let text = Sandbox::new()
        .output(&format!("compare '{storm}' --runs 30 --with max_unavailable=1 --no-charts"));
    assert_says(&flowed(&text), &["With the change: An overload kept itself going"]);
}

#[test]
fn the_page_of_tune_has_the_patch_and_its_command_when_it_is_drawn_again() {
    let sandbox = Sandbox::new();
    for file in ["main.tf", "variables.tf"] {
        let text = fs::read(repository(&format!("examples/terraform/{file}"))).unwrap();
        sandbox.write(&format!("infra/{file}"), text);
    }
    let text = sandbox.output("tune infra --runs 100 --limits-only --vary size=9,13 --out out");
    assert!(text.lines().count() < 25, "{text}");
    fs::rename(sandbox.path("out"), sandbox.path("moved")).unwrap();
    sandbox.output("report moved");
    let page = sandbox.read("moved/report.html");
    assert_says(
        &page,
        &["infra/variables.tf, and then", " moved/change.patch\n", "\n+  default = 13\n"],
    );
}
