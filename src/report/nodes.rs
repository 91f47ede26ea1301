//! Every sentence is written about VMs. For a Kubernetes node group it is reworded here.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::input::printable;
use crate::model::GroupKind;

pub(crate) const PODS: &str = "Pods are not simulated. A node serves while it is ready and not \
    draining, so slo.min_serving is the number of nodes that the pods need.";

/// Only a whole word: `VM-hours`, `my-VM` and `infra/VM` stay.
static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "it has passed the group's checks|VMs?";
    Regex::new(&format!(r"(^|\.\s+|[\s(])({words})([\s.,;:)']|$)")).expect("it is valid")
});

#[derive(Clone, Default)]
pub(crate) struct Wording {
    pub is_of_nodes: bool,
    /// The user's own names, which stay as they are.
    names: Vec<String>,
}

impl Wording {
    pub fn new<'a>(kind: GroupKind, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names = names.into_iter().filter(|it| it.contains("VM")).map(printable).collect();
        Self { is_of_nodes: kind == GroupKind::Nodes, names }
    }

    /// On one line and with no control characters, and with "node" for "VM" if need be.
    pub fn of(&self, text: &str) -> String {
        let text = printable(text);
        if !self.is_of_nodes {
            return text;
        }
        let kept = self.names.iter().flat_map(|it| text.match_indices(it));
        let kept = Vec::from_iter(kept.map(|(start, it)| start..start + it.len()));
        let reword = |found: &Captures| {
            let (before, after) = (&found[1], &found[3]);
            let start = found.get(2).map_or(0, |it| it.start());
            let first = if before.is_empty() || before.starts_with('.') { "N" } else { "n" };
            let words = match &found[2] {
                words if kept.iter().any(|it| it.contains(&start)) => words.to_owned(),
                words @ ("VM" | "VMs") => format!("{first}ode{}", &words[2..]),
                _ => "it has joined the cluster".to_owned(),
            };
            format!("{before}{words}{after}")
        };
        WORDS.replace_all(&text, reword).into_owned()
    }
}
