mod any_input;
mod files;
mod forms;
mod guesses;
mod overrides;
mod refusals;
mod version_1;

use super::tree::Value;
use super::*;

/// Files by name. A definition is given as a scenario with its `group`.
struct Given(Vec<(String, String)>);

impl Files for Given {
    fn text(&self, path: &str) -> Result<String, String> {
        let file = self.0.iter().find(|(name, _)| name == path);
        file.map(|(_, text)| text.clone()).ok_or(format!("cannot read {path}"))
    }

    fn definition(&self, from: &Reference) -> Result<Definition, String> {
        let path = &*from.path;
        let tree = parse::file(path, &self.text(path)?).unwrap();
        let settings = settings(tree.find("group").unwrap());
        Ok(Definition {
            kind: Default::default(),
            name: path.into(),
            zones: Vec::new(),
            preemptible: false,
            settings,
            facts: Facts::default(),
        })
    }
}

fn settings(section: &Node) -> Vec<Setting> {
    let setting = |entry: &tree::MapEntry| {
        let content = match &entry.node.value {
            Value::List(all) if all[0].is_map() => {
                Content::Sections(all.iter().map(settings).collect())
            }
            Value::List(names) => Content::Names(names.iter().map(Node::to_string).collect()),
            Value::Map(_) => Content::Section(settings(&entry.node)),
            _ => Content::Value(entry.node.to_string()),
        };
        Setting::of(entry.key.clone().leak(), content, "")
    };
    section.entries().iter().map(setting).collect()
}

fn read(text: &str, files: &[(&str, &str)]) -> Result<Scenario, ScenarioError> {
    let files = Given(files.iter().map(|&(name, text)| (name.into(), text.into())).collect());
    Scenario::read(Source { label: "web.yaml", name: "web", text, files }, vec![])
}

#[track_caller]
fn valid(text: &str) -> Scenario {
    read(text, &[]).unwrap_or_else(|error| panic!("{error}"))
}

const SMALL: &str = "group: {size: 4, zones: [a, b], max_unavailable: 1}\n";

/// The small scenario with some `KEY=VALUE`s.
fn changed(changes: &[&str]) -> Result<Scenario, ScenarioError> {
    let pairs: Vec<_> = changes.iter().map(|change| change.split_once('=').unwrap()).collect();
    valid(SMALL).with(&pairs)
}

#[track_caller]
fn config(changes: &[&str]) -> Config {
    changed(changes).unwrap_or_else(|error| panic!("{error}")).config().clone()
}

#[track_caller]
fn assert_says(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
