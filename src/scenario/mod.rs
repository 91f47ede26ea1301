//! The scenario format: reading it, changing it from outside, and saying what is wrong with it.
//!
//! Text becomes a `tree` that remembers its places. `overrides` edit the tree, `decode` checks each
//! value against the `format`, and `build` checks them against each other and makes the config.

mod axis;
mod build;
mod cron;
mod decode;
mod default_events;
pub(crate) mod defaults;
mod definition;
mod demand;
mod difference;
mod error;
mod export;
mod format;
mod history;
mod keys;
pub(crate) mod limits;
mod listed;
mod overrides;
mod parse;
pub(crate) mod range;
mod series;
mod shared_events;
mod sources;
mod tree;
mod typical;
mod yardstick;
mod zones;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub(crate) use axis::{Axis, count_combinations};
pub(crate) use default_events::default_events;
pub(crate) use defaults::{Assumption, DEFAULT_TIMINGS, default_timings};
pub(crate) use definition::{Content, Definition, Setting};
pub(crate) use difference::KeyChange;
pub use error::ScenarioError;
pub(crate) use format::{Word, read_share, schema};
pub(crate) use keys::{canonical_key, short_key};
pub(crate) use listed::{CauseKind, ListedEvent};
pub(crate) use overrides::{Override, split_assignment};
pub(crate) use sources::{Files, NoFiles, Reference};
pub(crate) use tree::flow_scalar;
pub(crate) use yardstick::{Held, percentage};
pub(crate) use zones::flow_list;

use crate::model::Config;
use crate::model::facts::{Facts, Placement};
use build::Built;
use error::Origin;
use sources::Sources;
use tree::Node;

/// An instance group, what happens to it, and how often to run it. It is always valid.
///
/// ```
/// let mut scenario: mendsim::Scenario = "group: {size: 6, max_unavailable: 1}".parse()?;
/// scenario.set("runs", "200")?;
/// assert_eq!((scenario.runs(), scenario.seed()), (200, 1));
/// assert!(scenario.set("max_unavailable", "0").is_err());
/// # Ok::<(), mendsim::ScenarioError>(())
/// ```
#[derive(Clone)]
pub struct Scenario {
    input: Arc<Input>,
    overrides: Vec<Override>,
    built: Built,
}

/// A scenario's text, and what surrounds it.
pub(crate) struct Source<'a, F> {
    /// What messages call the text: the path of its file.
    pub label: &'a str,
    /// For a scenario that has no `name`.
    pub name: &'a str,
    pub text: &'a str,
    pub files: F,
}

/// What all the variations of a scenario share.
struct Input {
    name: String,
    written: Node,
    sources: Sources,
    /// The real definition that it was made from, so that its timings and events are defaults.
    imported: Option<Arc<Definition>>,
}

impl Input {
    /// The file laid over the definition that it names, with the overrides on top.
    fn tree(&self, overrides: &[Override]) -> Result<Node, ScenarioError> {
        let mut tree = self.written.clone();
        let names_definition =
            |it: &Override| it.key == "group" || it.key.starts_with("group.from");
        let split = overrides.iter().rposition(|it| it.key == "group").map_or(0, |last| last + 1);
        let (early, late) = overrides.split_at(split);
        let mut first = early.iter().chain(late.iter().filter(|it| names_definition(it)));
        first.try_for_each(|it| it.apply(&mut tree))?;
        if let Some(origin) = tree.find("group.from").map(|from| from.origin.clone()) {
            let mut group = self.sources.definition(&reference(&tree)?, &origin)?.group();
            let own = tree.slot("group", &origin);
            overrides::lay_over(&mut group, own);
            own.value = group.value;
        }
        // An override may name a typical event by its number, or may itself be `typical`.
        for (index, it) in late.iter().enumerate() {
            typical::write_out(&mut tree, &late[index..])?;
            it.apply(&mut tree)?;
        }
        typical::write_out(&mut tree, &[])?;
        Ok(tree)
    }
}

/// Of a tree that has a `group.from`.
fn reference(tree: &Node) -> Result<Reference, ScenarioError> {
    let mut tree = tree.only("group");
    tree.slot("group", &Origin::Unknown).retain(|key| key == "from");
    let group = decode::decode::<format::File>(&tree)?.group;
    Ok(group.and_then(|group| group.reference()).unwrap_or_default())
}

impl Scenario {
    pub(crate) fn read(
        source: Source<impl Files + 'static>,
        overrides: Vec<Override>,
    ) -> Result<Self, ScenarioError> {
        let written = parse::file(source.label, source.text)?;
        // A later format has other keys, and an error about one of them would mislead.
        if let Some(version) = written.find("version")
            && version.to_string().parse::<u64>().is_ok_and(|number| number > 1)
        {
            let message = format!("version: `{version}` needs a later mendsim; this one reads 1");
            return Err(ScenarioError::unreadable(message, &version.origin));
        }
        let input = Input {
            name: source.name.to_owned(),
            written,
            sources: Sources::new(source.files),
            imported: None,
        };
        let scenario = Self::build(Arc::new(input), overrides)?;
        // Overrides may remove what the sweep refers to, so it is tried on the file alone.
        if let Ok(tree) = scenario.input.tree(&[])
            && decode::decode::<format::File>(&tree).is_ok()
        {
            axis::of_section(&tree, true)?;
        }
        Ok(scenario)
    }

    pub(crate) fn of_definition(
        definition: &Definition,
        files: impl Files + 'static,
        overrides: Vec<Override>,
    ) -> Result<Self, ScenarioError> {
        let (name, written) = (definition.name.clone(), definition.tree()?);
        let imported = Some(Arc::new(definition.clone()));
        let input = Input { name, written, sources: Sources::new(files), imported };
        Self::build(Arc::new(input), overrides)
    }

    fn build(input: Arc<Input>, overrides: Vec<Override>) -> Result<Self, ScenarioError> {
        let built =
            build::build(&input.tree(&overrides)?, &input.sources, input.imported.is_some())?;
        Ok(Self { input, overrides, built })
    }

    fn tree(&self) -> Node {
        self.input.tree(&self.overrides).expect("the scenario was built from it")
    }

    /// Changes one key, as `--set` does: `set("health_check.interval", "5s")`.
    ///
    /// # Errors
    ///
    /// If the key is unknown, or the scenario would not be valid. It then stays as it was.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ScenarioError> {
        *self = self.with(&[(key, value)])?;
        Ok(())
    }

    /// How many runs to make.
    pub fn runs(&self) -> u64 {
        self.built.runs
    }

    /// The seed from which every run's faults and timings are drawn.
    pub fn seed(&self) -> u64 {
        self.built.seed
    }

    /// A copy with all these keys changed, and only then checked.
    pub(crate) fn with(
        &self,
        changes: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Self, ScenarioError> {
        let mut overrides = self.overrides.clone();
        for (key, value) in changes.iter().map(|(key, value)| (key.as_ref(), value.as_ref())) {
            overrides.push(Override::new(key, value, &format!("{key}={value}"))?);
        }
        Self::build(self.input.clone(), overrides)
    }

    /// Free of control characters, as are the names of zones.
    pub(crate) fn name(&self) -> &str {
        self.built.name.as_deref().unwrap_or(&self.input.name)
    }

    pub(crate) fn config(&self) -> &Config {
        &self.built.config
    }

    pub(crate) fn warnings(&self) -> &[String] {
        &self.built.warnings
    }

    /// The defaults that can make a difference to this scenario.
    pub(crate) fn assumptions(&self) -> &[Assumption] {
        &self.built.assumptions
    }

    /// Its `group.from`.
    pub(crate) fn definition(&self) -> Option<&Reference> {
        self.built.definition.as_ref()
    }

    pub(crate) fn placement(&self) -> &Placement {
        &self.built.placement
    }

    /// Empty if the group has no real definition.
    pub(crate) fn facts(&self) -> Facts {
        let named = |from| self.input.sources.definition(from, &Origin::Unknown).ok();
        let definition = self.definition().and_then(named).or(self.input.imported.clone());
        definition.map(|it| it.facts.clone()).unwrap_or_default()
    }

    /// The axes of its `sweep` section.
    pub(crate) fn sweep(&self) -> Result<Vec<Axis>, ScenarioError> {
        axis::of_section(&self.tree(), false)
    }

    /// Reads what follows `--vary`.
    pub(crate) fn axis(&self, assignment: &str) -> Result<Axis, ScenarioError> {
        axis::of_flag("--vary", assignment, &self.tree())
    }

    /// What is written for a key, on one line; `None` if it is left to its default.
    pub(crate) fn written(&self, key: &str) -> Option<String> {
        self.tree().find(&canonical_key(key)).map(Node::to_string)
    }
}

/// Reads YAML or JSON. The text cannot refer to other files.
impl FromStr for Scenario {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        Self::read(Source { label: "scenario", name: "scenario", text, files: NoFiles }, Vec::new())
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Scenario");
        fields.field("name", &self.name()).field("runs", &self.runs()).field("seed", &self.seed());
        fields.field("config", self.config()).finish()
    }
}

#[cfg(test)]
mod tests;
