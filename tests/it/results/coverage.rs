//! Intervals against the truth, on one VM that crashes and is back 100 seconds after a poll sees it.

use super::{numbers, table};
use crate::support::Sandbox;

/// Any downtime misses the SLO, so the chance of that is the chance of a crash.
const SCENARIO: &str = "
duration: 1d
runs: 100
group: {size: 1, max_unavailable: 1}
timings: {status_poll: 2s, drain: 0s, stop: 0s, start: 100s, boot: 0s}
events: [{kind: crash, mtbf: 1d}]
slo: {target: 99.99999%}
sweep: {seed: 1..600}
";

/// The share of independent experiments whose interval holds the true value.
fn coverage(sandbox: &Sandbox, column: &str, truth: f64) -> f64 {
    let rows = table(sandbox, "out/sweep.csv");
    let [lows, highs] = ["low", "high"].map(|end| numbers(&rows, &format!("{column}_{end}")));
    let covered = lows.iter().zip(highs).filter(|(low, high)| (**low..=*high).contains(&truth));
    covered.count() as f64 / rows.len() as f64
}

#[test]
fn intervals_cover_the_closed_forms_at_about_their_stated_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO).output("sweep s.yaml --no-charts --out out");
    let (day, repair) = (86_400.0, 101.0);
    let unavailability = repair / (day + repair);
    for (column, truth) in [
        ("downtime_s", day * unavailability),
        ("availability", 1.0 - unavailability),
        ("lost_traffic_share", unavailability),
        ("missed_slo", 1.0 - (-1.0_f64).exp()),
    ] {
        // Three standard errors either side of 95%.
        let coverage = coverage(&sandbox, column, truth);
        assert!((0.923..=0.977).contains(&coverage), "{column} is covered in {coverage}");
    }
}

#[test]
fn rare_downtime_gets_no_interval_but_its_chance_is_still_covered() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO);
    sandbox.output("sweep s.yaml --set events.0.mtbf=20d --no-charts --out out");
    assert!(table(&sandbox, "out/sweep.csv").iter().all(|row| row["downtime_s_high"].is_empty()));
    let coverage = coverage(&sandbox, "missed_slo", 1.0 - (-0.05_f64).exp());
    assert!((0.93..=0.99).contains(&coverage), "{coverage}");
}

#[test]
fn intervals_cover_the_average_over_the_guesses() {
    let sandbox = Sandbox::new();
    let guesses =
        "--set 'events.0.mtbf={between: [8h, 3d]}' --set 'timings.start={between: [50s, 200s]}'";
    sandbox
        .write("s.yaml", SCENARIO)
        .output(&format!("sweep s.yaml {guesses} --no-charts --out out"));
    let mean = |[least, most]: [f64; 2], function: &dyn Fn(f64) -> f64| {
        let at = |step| least * (most / least).powf((f64::from(step) + 0.5) / 200.0);
        (0..200).map(|step| function(at(step))).sum::<f64>() / 200.0
    };
    let (day, mtbf) = (86_400.0, [28_800.0, 259_200.0]);
    let down = |mtbf: f64| mean([50.0, 200.0], &|start| day * (start + 1.0) / (mtbf + start + 1.0));
    for (column, truth) in [
        ("downtime_s", mean(mtbf, &down)),
        ("missed_slo", mean(mtbf, &|mtbf| 1.0 - (-day / mtbf).exp())),
    ] {
        let coverage = coverage(&sandbox, column, truth);
        println!("{column} is covered in {coverage}");
        assert!((0.923..=0.977).contains(&coverage), "{column} is covered in {coverage}");
    }
}
