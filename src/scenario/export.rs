//! A scenario as a file of its own, with its overrides and its definition written out.

use super::error::Origin;
use super::tree::{Node, Value};
use super::{Scenario, flow_scalar};

impl Scenario {
    /// `locate` gives the path by which the new file can find one that this scenario names.
    pub(crate) fn to_yaml(&self, locate: &dyn Fn(&str) -> String) -> String {
        let mut tree = self.tree();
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
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| relocate(item, locate)),
        Value::Map(entries) => {
            for entry in entries {
                if ["file", "while_down"].iter().any(|key| entry.key.eq_ignore_ascii_case(key)) {
                    relocate_paths(&mut entry.node, locate);
                }
            }
        }
        _ => {}
    }
}

/// Of a path, or of a map of `path`, `group` and `var_files`.
fn relocate_paths(node: &mut Node, locate: &dyn Fn(&str) -> String) {
    match &mut node.value {
        Value::Text(path) => *path = locate(path.trim()),
        Value::List(items) => items.iter_mut().for_each(|item| relocate_paths(item, locate)),
        Value::Map(entries) => {
            let paths = entries.iter_mut().filter(|it| !it.key.eq_ignore_ascii_case("group"));
            paths.for_each(|entry| relocate_paths(&mut entry.node, locate));
        }
        Value::Null => {}
    }
}
