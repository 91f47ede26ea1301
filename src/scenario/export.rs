//! A scenario as a file of its own, with its overrides and its definition written out.

use super::error::Origin;
use super::tree::{Node, Value};
use super::{Scenario, flow_scalar};

impl Scenario {
    /// `locate` gives the path by which the new file can find one that this scenario names.
    pub(crate) fn to_yaml(&self, locate: &dyn Fn(&str) -> String) -> String {
        let mut tree = self.input.tree(&self.overrides).expect("the scenario was built from it");
        tree.retain(|key| !["sweep", "name", "version"].contains(&key));
        tree.slot("group", &Origin::Unknown).retain(|key| key != "from");
        let mut text = format!("version: 1\nname: {}\n", flow_scalar(self.name()));
        for entry in tree.entries() {
            let mut node = entry.node.clone();
            relocate(&mut node, locate);
            let lines: Vec<_> = match &node.value {
                Value::Map(entries) => {
                    entries.iter().map(|it| format!("{}: {}", it.key, it.node)).collect()
                }
                Value::List(items) => items.iter().map(|item| format!("- {item}")).collect(),
                _ => Vec::new(),
            };
            text += &match lines.is_empty() {
                true => format!("{}: {node}\n", entry.key),
                false => format!("{}:\n  {}\n", entry.key, lines.join("\n  ")),
            };
        }
        text
    }
}

fn relocate(node: &mut Node, locate: &dyn Fn(&str) -> String) {
    if let Value::List(items) = &mut node.value {
        items.iter_mut().for_each(|item| relocate(item, locate));
    } else if let Some(Node { value: Value::Text(path), origin }) = node.find("file").cloned() {
        node.slot("file", &origin).value = Value::Text(locate(path.trim()));
    }
}
