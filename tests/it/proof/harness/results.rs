//! What `run` and `sweep` print and write.

use std::collections::BTreeMap;
use std::ops::Index;

use serde_json::Value;

use crate::support::Sandbox;

pub struct Results {
    pub printed: String,
    pub runs: Vec<Figures>,
    pub summary: Value,
}

/// The numbers in a row of `runs.csv`, by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures(pub BTreeMap<String, f64>);

impl Index<&str> for Figures {
    type Output = f64;

    #[track_caller]
    fn index(&self, column: &str) -> &f64 {
        self.0.get(column).unwrap_or_else(|| panic!("no {column} in {self:?}"))
    }
}

/// A mean over runs, and its standard error.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    pub error: f64,
}

impl Estimate {
    pub fn of(values: Vec<f64>) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, error: (squares / (count - 1.0) / count).sqrt() }
    }
}

impl Results {
    #[track_caller]
    pub fn of(sandbox: &Sandbox, command: &str) -> Self {
        let printed = sandbox.output(&format!("{command} --verbose --no-charts --out out"));
        let table = sandbox.read("out/runs.csv");
        let runs = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
        let numbers = |row: BTreeMap<String, String>| {
            let cells = row.into_iter();
            Figures(cells.filter_map(|(name, cell)| Some((name, cell.parse().ok()?))).collect())
        };
        Self {
            printed,
            runs: runs.map(|row| numbers(row.unwrap())).collect(),
            summary: serde_json::from_str(&sandbox.read("out/summary.json")).unwrap(),
        }
    }

    pub fn column(&self, name: &str) -> Vec<f64> {
        self.runs.iter().map(|run| run[name]).collect()
    }

    pub fn mean(&self, name: &str) -> f64 {
        self.estimate(|run| run[name]).mean
    }

    pub fn estimate(&self, of_a_run: impl Fn(&Figures) -> f64) -> Estimate {
        Estimate::of(self.runs.iter().map(of_a_run).collect())
    }

    /// The value that every run has in a column.
    #[track_caller]
    pub fn always(&self, name: &str) -> f64 {
        let column = self.column(name);
        assert!(column.iter().all(|&value| value == column[0]), "{name} varies: {column:?}");
        column[0]
    }

    /// A number in `summary.json`, by its JSON pointer.
    #[track_caller]
    pub fn number(&self, pointer: &str) -> f64 {
        let number = self.summary.pointer(pointer).and_then(Value::as_f64);
        number.unwrap_or_else(|| panic!("no {pointer} in {:#}", self.summary))
    }

    pub fn findings(&self) -> Vec<&str> {
        let findings = self.summary["findings"].as_array().unwrap();
        findings.iter().map(|finding| finding["code"].as_str().unwrap()).collect()
    }
}
