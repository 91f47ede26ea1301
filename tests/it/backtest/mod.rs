//! `mendsim backtest`, on logs written from the model's own traces and on a real one.

mod own_traces;
mod verdicts;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Sandbox;

/// The log that the service would have written of one run of `group.yaml`, as its console shows it:
/// in whole seconds, from 09:00, the newest line first.
fn log_of(sandbox: &Sandbox, run: u64) -> String {
    let trace = sandbox.output(&format!("trace group.yaml --seed 99 --run {run} --format csv"));
    let (mut statuses, mut lines) = (BTreeMap::new(), Vec::new());
    for row in trace.lines().skip(1) {
        let [time, vm, _, event, value, _] = row.splitn(6, ',').collect::<Vec<_>>()[..] else {
            panic!("{row}");
        };
        let message = match event {
            "status" => match statuses.insert(vm, value) {
                None if value == "RUNNING_ACTUAL" => continue,
                from => format!("0s {} -> {value}", from.unwrap_or("DELETED")),
            },
            "health" => format!("is {}", value.to_lowercase()),
            _ => continue,
        };
        let time = time.parse::<f64>().unwrap() as u64 + 9 * 3_600;
        let (day, hour) = (1 + time / 86_400, time / 3_600 % 24);
        let clock = format!("{hour:02}:{:02}:{:02}", time / 60 % 60, time % 60);
        lines.push(format!(
            "{day:02}.03.2026, в {clock}\tweb-{vm}.ru-central1.internal {message}\n"
        ));
    }
    lines.into_iter().rev().collect()
}

fn backtest(sandbox: &Sandbox, flags: &str) -> Value {
    let command =
        format!("backtest group.yaml --log group.log --runs 200 --no-charts --format json {flags}");
    serde_json::from_str(&sandbox.output(&command)).unwrap()
}
