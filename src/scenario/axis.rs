//! A key that a sweep varies, and its values.

use std::collections::BTreeSet;

use super::decode::decode;
use super::error::{Origin, ScenarioError};
use super::format::File;
use super::keys::canonical_key;
use super::overrides::{Override, split_assignment};
use super::tree::{MapEntry, Node, Value};
use super::{limits, parse};
use crate::input::quoted;

/// Both are as they were typed, and `Scenario::with` takes them as they are.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Axis {
    pub key: String,
    /// Never empty, and without repeats.
    pub values: Vec<String>,
}

/// Reads the `KEY=VALUES` that followed a flag, trying each value on the scenario's `tree`.
pub(super) fn of_flag(flag: &str, assignment: &str, tree: &Node) -> Result<Axis, ScenarioError> {
    let typed = format!("{flag} {assignment}");
    let (key, values) = split_assignment(assignment, &typed)?;
    let origin = Origin::Override(typed.as_str().into());
    let node = list(values, &origin)?;
    let mut entry = MapEntry { key: key.trim().to_owned(), origin, node };
    // `[0, 1]` is two values for a key that takes numbers, but one for a key that takes a list.
    if let Value::List(items) = &entry.node.value
        && let [only @ Node { value: Value::List(_), .. }] = &items[..]
        && try_on(tree, &entry, only).is_err()
    {
        entry.node = only.clone();
    }
    of_entry(&entry, Some(tree))
}

fn list(values: &str, origin: &Origin) -> Result<Node, ScenarioError> {
    parse::value(&format!("[{values}]"), origin).map_err(|_| {
        let message = format!(
            "{} cannot be read; expected a range such as 0..3, or values between commas as in 1s,5s",
            quoted(values)
        );
        ScenarioError::unreadable(message, origin)
    })
}

/// Reads the `sweep` section. With `checked`, each value is tried on the tree.
pub(super) fn of_section(tree: &Node, checked: bool) -> Result<Vec<Axis>, ScenarioError> {
    let entries = tree.find("sweep").map_or(&[][..], Node::entries);
    let mut axes = Vec::new();
    for entry in entries {
        axes.push(of_entry(entry, checked.then_some(tree))?);
        count_combinations(&axes)
            .map_err(|error| ScenarioError::unreadable(error.one_line(), &entry.origin))?;
    }
    Ok(axes)
}

/// The size of a grid. It is an error if a key is varied twice, or the grid is over the limit.
pub(crate) fn count_combinations(axes: &[Axis]) -> Result<usize, ScenarioError> {
    let refuse = |message: String| Err(ScenarioError::unreadable(message, &Origin::Unknown));
    let keys: Vec<String> = axes.iter().map(|axis| canonical_key(&axis.key)).collect();
    if let Some((_, key)) =
        keys.iter().enumerate().find(|(index, key)| keys[..*index].contains(key))
    {
        return refuse(format!("{} is varied twice; give all its values at once", quoted(key)));
    }
    let count = axes.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.values.len()));
    if count > limits::COMBINATIONS {
        return refuse(too_many());
    }
    Ok(count)
}

fn too_many() -> String {
    format!(
        "the sweep is over the limit of {} combinations; vary fewer keys or values",
        limits::COMBINATIONS
    )
}

fn of_entry(entry: &MapEntry, tree: Option<&Node>) -> Result<Axis, ScenarioError> {
    // `1s,5s`, as after `--vary`.
    let listed = entry.node.text().filter(|text| text.contains(','));
    let listed = listed.map(|text| list(text, &entry.node.origin)).transpose()?;
    let node = listed.as_ref().unwrap_or(&entry.node);
    let items = match &node.value {
        Value::List(items) => &items[..],
        Value::Null => &[],
        _ => std::slice::from_ref(node),
    };
    let mut values = Vec::new();
    for item in items {
        let expanded = expand(item)?;
        if values.len() + expanded.len() > limits::COMBINATIONS {
            return Err(ScenarioError::unreadable(too_many(), &item.origin));
        }
        // If the last number of a range makes sense for the key, the others do.
        if let (Some(tree), Some(last)) = (tree, expanded.last()) {
            try_on(tree, entry, last)?;
        }
        values.extend(expanded.iter().map(Node::to_string));
    }
    let mut seen = BTreeSet::new();
    values.retain(|value| seen.insert(value.clone()));
    if values.is_empty() {
        let message = format!(
            "{} has no values; expected a list, or a range such as 0..3",
            quoted(&entry.key)
        );
        return Err(ScenarioError::unreadable(message, &entry.origin));
    }
    Ok(Axis { key: entry.key.clone(), values })
}

/// The numbers of a range, or else the value itself.
fn expand(item: &Node) -> Result<Vec<Node>, ScenarioError> {
    let range = item.text().filter(|text| text.starts_with(|c: char| c.is_ascii_digit()));
    let range = range.and_then(|text| text.split_once(".."));
    let Some((first, last)) = range else { return Ok(vec![item.clone()]) };
    let refuse = |message: String| Err(ScenarioError::unreadable(message, &item.origin));
    let node =
        |number: u64| Node { value: Value::Text(number.to_string()), origin: item.origin.clone() };
    match (first.trim().parse::<u64>(), last.trim().parse::<u64>()) {
        (Ok(first), Ok(last)) if first > last => {
            refuse(format!("the range `{first}..{last}` is empty; write {last}..{first}"))
        }
        (Ok(first), Ok(last)) if last - first >= limits::COMBINATIONS as u64 => refuse(too_many()),
        (Ok(first), Ok(last)) => Ok((first..=last).map(node).collect()),
        _ => refuse(format!(
            "{} is not a range of whole numbers such as 0..3; list other values, as in 1s,5s",
            quoted(&format!("{first}..{last}"))
        )),
    }
}

/// Fails on a misspelt key or a senseless value. One that is only out of range is skipped later.
fn try_on(tree: &Node, entry: &MapEntry, value: &Node) -> Result<(), ScenarioError> {
    let key = canonical_key(&entry.key);
    let mut tree = tree.only(key.split('.').next().unwrap_or_default());
    Override { key, key_origin: entry.origin.clone(), value: value.clone() }.apply(&mut tree)?;
    match decode::<File>(&tree) {
        Err(error) if !error.is_invalid_combination() => Err(error),
        _ => Ok(()),
    }
}
