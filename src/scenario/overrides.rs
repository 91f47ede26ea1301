//! Values set from outside the file, and a file laid over a real definition.

use super::defaults::default_timings;
use super::error::{Origin, ScenarioError};
use super::format::{FAMILIES, Form};
use super::keys::canonical_key;
use super::tree::{Node, Value};
use super::typical::word;
use super::{parse, range};
use crate::input::quoted;
use crate::input::yaml::NESTING;
use crate::model::GroupKind;

/// Terraform's key and the service's, for one setting.
const CPU_TARGET: [&str; 2] = ["cpu_utilization_target", "cpu_utilization_rule"];

#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// In full.
    pub(super) key: String,
    pub(super) key_origin: Origin,
    pub(super) value: Node,
}

impl Override {
    /// `typed` is how messages point at it, such as `--set size=4`.
    pub fn new(key: &str, value: &str, typed: &str) -> Result<Self, ScenarioError> {
        let origin = Origin::Override(typed.into());
        let value = match value.trim() {
            "" => {
                let message = format!("{} has no value; to unset a key write null", quoted(key));
                return Err(ScenarioError::unreadable(message, &origin));
            }
            text if text.starts_with(['[', '{', '"', '\'']) => parse::value(text, &origin)?,
            "null" | "Null" | "NULL" | "~" => Node { value: Value::Null, origin: origin.clone() },
            text => Node { value: Value::Text(text.to_owned()), origin: origin.clone() },
        };
        Ok(Self { key: canonical_key(key), key_origin: origin, value })
    }

    /// Reads the `KEY=VALUE` that followed a flag.
    pub fn of_flag(flag: &str, assignment: &str) -> Result<Self, ScenarioError> {
        let typed = format!("{flag} {assignment}");
        let (key, value) = split_assignment(assignment, &typed)?;
        Self::new(key, value, &typed)
    }

    pub(super) fn apply(&self, tree: &mut Node) -> Result<(), ScenarioError> {
        let steps: Vec<&str> = match self.key.strip_prefix("sweep.") {
            Some(axis) => vec!["sweep", axis],
            None => self.key.split('.').collect(),
        };
        if steps.len() > NESTING {
            return Err(self.error("has too many parts"));
        }
        if let ["timings", name, _, ..] = steps[..] {
            self.write_out_default(tree, name)?;
        }
        self.descend(tree, "", &steps)
    }

    /// Lets one parameter of a default distribution be changed and the others stay.
    fn write_out_default(&self, tree: &mut Node, name: &str) -> Result<(), ScenarioError> {
        let origin = &self.key_origin;
        let kind = word(tree, "group.kind").and_then(|it| GroupKind::read(&it).ok());
        let default =
            default_timings(kind.unwrap_or_default()).into_iter().find(|it| it.name == name);
        let timing = tree.slot("timings", origin).slot(name, origin);
        if let (Value::Null, Some(default)) = (&timing.value, default) {
            *timing = parse::value(&default.written(), origin)?;
        }
        Ok(())
    }

    fn descend(&self, node: &mut Node, name: &str, steps: &[&str]) -> Result<(), ScenarioError> {
        let Some((&step, rest)) = steps.split_first() else {
            *node = self.value.clone();
            return Ok(());
        };
        let is_named = |event: &Node| {
            event.find("name").and_then(Node::text).map(as_step) == Some(as_step(step))
        };
        match (&mut node.value, step.parse::<usize>()) {
            (Value::Null, Err(_)) if matches!(self.value.value, Value::Null) => Ok(()),
            (Value::List(checks), Err(_)) if name == "health_check" && !checks.is_empty() => {
                checks.iter_mut().try_for_each(|check| self.descend(check, "", steps))
            }
            (Value::List(events), Err(_)) if name == "events" && events.iter().any(is_named) => {
                let mut named = events.iter_mut().filter(|event| is_named(event));
                named.try_for_each(|event| self.descend(event, step, rest))
            }
            (value, Err(_))
                if name == "events"
                    || matches!(value, Value::List(_)) && name != "health_check" =>
            {
                Err(self
                    .error(&format!("needs the number of an item, from 0, as in {name}.0.{step}")))
            }
            (_, Ok(index)) => self.descend(self.item(node, name, index)?, step, rest),
            (_, Err(_)) => {
                if FAMILIES.contains(&step) {
                    node.retain(|key| {
                        key == step || !FAMILIES.contains(&key) && !range::KEYS.contains(&key)
                    });
                } else if range::KEYS.contains(&step) {
                    node.retain(|key| !FAMILIES.contains(&key));
                } else if CPU_TARGET.contains(&step) && !self.only_clears_one_of_two(node) {
                    node.retain(|key| key == step || !CPU_TARGET.contains(&key));
                }
                self.descend(node.slot(step, &self.key_origin), step, rest)
            }
        }
    }

    /// Whether it is a `null` that follows an override of the CPU target, which is meant to stay.
    fn only_clears_one_of_two(&self, scale: &Node) -> bool {
        let mut written = CPU_TARGET.iter().filter_map(|key| scale.find(key));
        matches!(self.value.value, Value::Null) && written.any(Node::is_overridden)
    }

    /// The item at an index. The one just past the end is added.
    fn item<'a>(
        &self,
        node: &'a mut Node,
        name: &str,
        index: usize,
    ) -> Result<&'a mut Node, ScenarioError> {
        if !matches!(node.value, Value::List(_)) {
            let single = name == "health_check" && matches!(node.value, Value::Map(_));
            let items = if single { vec![node.clone()] } else { Vec::new() };
            *node = Node { value: Value::List(items), origin: self.key_origin.clone() };
        }
        let Value::List(items) = &mut node.value else { unreachable!("it was just made a list") };
        let count = items.len();
        if index == count && self.key.ends_with(&format!("{name}.{index}")) {
            items.push(Node::default());
        }
        items.get_mut(index).ok_or_else(|| {
            self.error(&format!(
                "names no item: `{name}` has {count}, and they are numbered from 0"
            ))
        })
    }

    fn error(&self, problem: &str) -> ScenarioError {
        ScenarioError::unreadable(
            format!("the key {} {problem}", quoted(&self.key)),
            &self.key_origin,
        )
    }
}

/// How a key names the events that have this name: `events.lost_zones.lasts`.
pub(super) fn as_step(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(' ', "_")
}

pub(crate) fn split_assignment<'a>(
    assignment: &'a str,
    typed: &str,
) -> Result<(&'a str, &'a str), ScenarioError> {
    assignment.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(|| {
        let message =
            format!("found {}; expected KEY=VALUE, as in max_expansion=2", quoted(assignment));
        ScenarioError::unreadable(message, &Origin::Override(typed.into()))
    })
}

/// Lays a scenario's `group` over that of the definition which it names.
pub(super) fn lay_over(definition: &mut Node, own: &Node) {
    const ALTERNATIVES: [[&str; 2]; 2] = [["size", "auto_scale"], CPU_TARGET];
    for entry in own.entries() {
        let key = entry.key.to_ascii_lowercase();
        let rivals = ALTERNATIVES.iter().find(|pair| pair.contains(&key.as_str()));
        if let (Some(rivals), Some(_)) = (rivals, own.find(&key)) {
            definition.retain(|other| {
                other == key || !rivals.contains(&other) || own.entry(other).is_some()
            });
        }
        let below = definition.slot(&key, &entry.origin);
        match (&mut below.value, &entry.node.value) {
            (Value::Map(_), Value::Map(_)) => lay_over(below, &entry.node),
            (Value::List(checks), Value::Map(_)) if key == "health_check" && !checks.is_empty() => {
                checks.iter_mut().for_each(|check| lay_over(check, &entry.node));
            }
            _ => *below = entry.node.clone(),
        }
    }
}
