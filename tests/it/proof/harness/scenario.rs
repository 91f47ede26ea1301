//! A scenario as a test writes it: YAML, with changes by dotted key.

use std::{fmt, fs};

use serde_json::Value;

use super::{Millis, Results, Trace};
use crate::proof::checker;
use crate::support::{Sandbox, repository};

/// Constant, and all different, so that times can be worked out by hand.
const TIMINGS: &str = "{create: 40s, start: 20s, boot: 30s, drain: 10s, stop: 15s, update: 5s, \
                       delete: 3s, status_poll: 5s}";

#[derive(Clone)]
pub struct Scenario(Value);

impl Scenario {
    pub fn parse(yaml: &str) -> Self {
        Self(value(yaml))
    }

    /// A file of the repository.
    pub fn read(path: &str) -> Self {
        Self::parse(&fs::read_to_string(repository(path)).unwrap())
    }

    /// Half an hour of a group. Both it and the events are given without their braces.
    pub fn new(group: &str, events: &[&str]) -> Self {
        let empty =
            format!("{{duration: 30m, group: {{{group}}}, timings: {TIMINGS}, events: []}}");
        events.iter().fold(Self::parse(&empty), |scenario, event| scenario.and(event))
    }

    /// With one more event.
    pub fn and(&self, event: &str) -> Self {
        let mut root = self.0.clone();
        root["events"].as_array_mut().unwrap().push(value(&format!("{{{event}}}")));
        Self(root)
    }

    pub fn with(&self, key: &str, yaml: impl fmt::Display) -> Self {
        let mut root = self.0.clone();
        let place = key.split('.').fold(&mut root, |node, name| match name.parse::<usize>() {
            Ok(index) => &mut node[index],
            Err(_) => &mut node[name],
        });
        *place = value(&yaml.to_string());
        Self(root)
    }

    pub fn limits(&self, max_unavailable: u32, max_expansion: u32) -> Self {
        self.with("group.max_unavailable", max_unavailable)
            .with("group.max_expansion", max_expansion)
    }

    /// Null where the scenario is silent.
    pub fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.0, |node, name| &node[name])
    }

    /// A folder that holds this scenario as `scenario.yaml`, and those that it needs. A `while_down`
    /// may hold a whole scenario, or name one of those that are shipped.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.write(&sandbox, "scenario.yaml", &mut 0);
        sandbox
    }

    fn write(&self, sandbox: &Sandbox, name: &str, files: &mut usize) {
        let mut root = self.0.clone();
        let events = root.get_mut("events").and_then(Value::as_array_mut).into_iter().flatten();
        for needed in events.filter_map(|event| event.get_mut("while_down")) {
            if let Some(shipped) = needed.as_str() {
                Self::read(&format!("scenarios/{shipped}")).write(sandbox, shipped, files);
            } else if needed["group"].is_object() {
                let name = format!("needed-{files}.yaml");
                *files += 1;
                Self(std::mem::replace(needed, name.clone().into())).write(sandbox, &name, files);
            }
        }
        sandbox.write(name, Self(root).to_string());
    }

    pub fn on_one_line(&self) -> String {
        self.0.to_string()
    }

    /// Every trace that a test reads has been through the checker. The error is its first breach.
    pub fn try_trace(&self, run: u64) -> Result<Trace, String> {
        let command = format!("trace scenario.yaml --format typed --run {run}");
        let trace = Trace::parse(&self.sandbox().output(&command));
        checker::breaches(self, &trace).first().map_or(Ok(trace), |breach| Err(breach.to_string()))
    }

    #[track_caller]
    pub fn trace(&self, run: u64) -> Trace {
        self.try_trace(run).unwrap_or_else(|breach| panic!("run {run}: {breach}\n{self}"))
    }

    /// The first run on each of several seeds.
    pub fn traces(&self) -> impl Iterator<Item = Trace> + use<> {
        let scenario = self.clone();
        (1..=5).map(move |seed| scenario.with("seed", seed).trace(0))
    }

    #[track_caller]
    pub fn run(&self, runs: u64) -> Results {
        Results::of(&self.sandbox(), &format!("run scenario.yaml --runs {runs}"))
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_object().unwrap().iter().try_for_each(|(key, it)| writeln!(f, "{key}: {it}"))
    }
}

/// A property test prints its failing input this way, ready to be saved and traced.
impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

fn value(yaml: &str) -> Value {
    serde_saphyr::from_str(yaml).unwrap_or_else(|error| panic!("{yaml}: {error}"))
}

/// A constant duration; none for a distribution or an absent key.
pub fn millis(value: &Value) -> Option<Millis> {
    value.as_str().map(|text| humantime::parse_duration(text).unwrap().as_millis() as Millis)
}
