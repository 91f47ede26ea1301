//! Results about a Kubernetes node group. Every sentence is written about VMs, and reworded here.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;

use super::html::Page;
use super::results::layout::paragraph;
use crate::model::GroupKind;

pub(crate) const PODS: &str = "Pods are not simulated. A node serves while it is ready and not \
    draining, so slo.min_serving is the number of nodes that the pods need.";
/// The fields of a summary that hold users' text, or commands.
const VERBATIM: [&str; 9] =
    ["name", "zones", "path", "scenario", "values", "reproduce", "trace", "check", "folder"];
/// Only a whole word: `VM-hours`, `my-VM` and `infra/VM` stay. A label keeps its width.
static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"VMs created  |it has passed the group(?:'|&#\w+;)s checks|VMs?";
    Regex::new(&format!(r#"(^|[.>]\s*|[\s(])({words})([\s.,;:)<'&"]|$)"#)).expect("it is valid")
});

/// Changes nothing, unless it is for a node group.
pub(crate) struct Wording {
    is_of_nodes: bool,
    verbatim: Vec<String>,
}

impl Wording {
    pub fn new(kind: GroupKind, name: &str) -> Self {
        Self { is_of_nodes: kind == GroupKind::Nodes, verbatim: vec![name.to_owned()] }
    }

    /// For results that have a `group_kind` at any depth.
    pub fn of(summary: &impl Serialize) -> Self {
        let mut wording = Self { is_of_nodes: false, verbatim: Vec::new() };
        wording.visit("", &serde_json::json!(summary));
        wording
    }

    fn visit(&mut self, key: &str, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, it)| self.visit(key, it)),
            Value::Array(items) => items.iter().for_each(|it| self.visit(key, it)),
            Value::String(kind) if key == "group_kind" => self.is_of_nodes |= kind == "nodes",
            Value::String(text) if VERBATIM.contains(&key) && text.contains("VM") => {
                self.verbatim.push(text.clone());
            }
            _ => {}
        }
    }

    /// Says "node" for "VM".
    pub fn reworded(&self, text: &str) -> String {
        if !self.is_of_nodes {
            return text.to_owned();
        }
        let kept = self.verbatim.iter().flat_map(|it| text.match_indices(it));
        let kept = Vec::from_iter(kept.map(|(start, it)| start..start + it.len()));
        let reword = |found: &Captures| {
            let (before, after) = (&found[1], &found[3]);
            let start = found.get(2).map_or(0, |it| it.start());
            let first = if before.is_empty() || before.starts_with(['.', '>']) { "N" } else { "n" };
            let words = match &found[2] {
                words if kept.iter().any(|it| it.contains(&start)) => words.to_owned(),
                words @ ("VM" | "VMs") => format!("{first}ode{}", &words[2..]),
                "VMs created  " => "Nodes created".to_owned(),
                _ => "it has joined the cluster".to_owned(),
            };
            format!("{before}{words}{after}")
        };
        WORDS.replace_all(text, reword).into_owned()
    }

    /// A command's whole text, which says once that pods are left out.
    pub fn text(&self, text: String) -> String {
        if self.is_of_nodes { self.reworded(&text) + "\n" + &paragraph(PODS) } else { text }
    }

    /// The same for a page and its charts.
    pub fn files(&self, mut page: Page, png: bool) -> Vec<(String, Vec<u8>)> {
        page.details.extend(self.is_of_nodes.then(|| ("Pods".to_owned(), PODS.to_owned())));
        let reword = |(name, bytes): (String, Vec<u8>)| match str::from_utf8(&bytes) {
            Ok(text) if self.is_of_nodes => (name, self.reworded(text).into_bytes()),
            _ => (name, bytes),
        };
        page.files(png).into_iter().map(reword).collect()
    }
}
