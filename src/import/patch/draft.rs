//! A definition with edits that exist only in memory, and what it then comes to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Texts;
use super::outline::Syntax;
use super::splice::{self, Edit};
use crate::change::Holder;
use crate::import::field::{Diagnostics, Field, same_key};
use crate::import::resource::{self, Resource};
use crate::import::terraform::{Configuration, Survey};
use crate::import::tree::Node;
use crate::import::{
    Files, Request, balancer, document, is_terraform, load, short_address, snapshot,
};
use crate::input::listed;
use crate::model::BalancerKind;

#[derive(Clone)]
pub(super) struct Draft {
    files: Rc<dyn Files>,
    pub is_terraform: bool,
    pub edited: Texts,
}

/// What a draft imports as.
pub(super) struct Reading {
    pub resources: Vec<Resource>,
    index: usize,
    /// Above 1, the group is the first of a resource's copies, one for each zone.
    pub copies: usize,
    pub configuration: Option<Configuration>,
    survey: Survey,
    notes: Diagnostics,
}

impl Files for Draft {
    fn read(&self, path: &Path) -> Result<String, String> {
        self.edited.get(path).cloned().map_or_else(|| self.files.read(path), Ok)
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        self.files.list(directory)
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
        self.files.absolute(path)
    }
}

impl Draft {
    pub fn new(request: &Request, edited: Texts) -> Self {
        let is_terraform = request.text.is_none_or(|text| is_terraform(request.path, text));
        Self { files: request.files.clone(), is_terraform, edited }
    }

    pub fn text(&self, file: &str) -> Option<(String, Syntax)> {
        let text = self.read(Path::new(file)).ok()?;
        let syntax = Syntax::of(file, &text, self.is_terraform);
        Some((text, syntax))
    }

    pub fn with(&self, edit: &Edit) -> Option<Self> {
        let (text, syntax) = self.text(&edit.file)?;
        let mut draft = self.clone();
        draft.edited.insert(PathBuf::from(&*edit.file), splice::apply(&text, syntax, edit)?);
        Some(draft)
    }

    /// A plan or a state gives nothing: it is not what its owner edits.
    pub fn reading(&self, request: &Request) -> Option<Reading> {
        let text = self.edited.get(request.path).map(String::as_str).or(request.text);
        let request = Request { text, files: Rc::new(self.clone()), ..*request };
        let notes = Diagnostics::default();
        let (resources, configuration) = load(&request, &notes).ok()?;
        let mut survey = configuration.as_ref().map(Configuration::survey).unwrap_or_default();
        if let Some(configuration) = &configuration {
            configuration.finish(&notes).ok()?;
        } else {
            let documents = document::parse_template(request.source, text?, &[]).ok()?;
            if documents.iter().any(snapshot::is_snapshot) {
                return None;
            }
            for (index, document) in documents.iter().enumerate() {
                flatten(document, format!("document[{index}]"), &mut survey);
            }
        }
        let groups = resource::meant_groups(&resources, request.group);
        let (group, copies) =
            (*groups.first().filter(|_| resource::are_copies(&groups))?, groups.len());
        let index = resources.iter().position(|it| std::ptr::eq(it, group))?;
        Some(Reading { resources, index, copies, configuration, survey, notes })
    }
}

fn flatten(node: &Node, address: String, survey: &mut Survey) {
    for (index, item) in node.items().unwrap_or_default().iter().enumerate() {
        flatten(item, format!("{address}[{index}]"), survey);
    }
    for (key, value) in node.entries() {
        flatten(&value, format!("{address}.{key}"), survey);
    }
    survey.values.extend(node.text().map(|text| (address, text)));
}

impl Reading {
    pub fn resource(&self) -> &Resource {
        &self.resources[self.index]
    }

    pub fn group(&self) -> Field<'_> {
        Field::root(self.resource().node.clone(), &self.notes)
    }

    pub fn checks(&self) -> Vec<Field<'_>> {
        self.group().at(self.resource().dialect.health_checks).each()
    }

    /// The balancer that is simulated, and its block for the group.
    pub fn backend(&self) -> Option<(BalancerKind, &Resource, Node)> {
        balancer::backend(&self.group(), self.resource(), &self.resources)
    }

    /// The blocks that a key's path starts from, each with the address of its resource.
    pub fn holders(&self, holder: Holder) -> Vec<(&str, Field<'_>)> {
        let (group, Resource { address, dialect, .. }) = (self.group(), self.resource());
        let own = match holder {
            Holder::Group => vec![group],
            Holder::Check => self.checks(),
            Holder::Link => {
                let links = [dialect.network_balancer, dialect.application_balancer];
                Vec::from_iter(links.into_iter().map(|it| group.at(it)).find(Field::exists))
            }
            Holder::Backend => {
                let backend = self.backend().into_iter();
                return backend
                    .map(|(_, it, block)| (&*it.address, group.beside(block, "")))
                    .collect();
            }
        };
        own.into_iter().map(|block| (address.as_str(), block)).collect()
    }

    /// What differs from `before`, other than the arguments at these paths in one block, or in each
    /// of the group's copies: one address, or else a list in which a group has its short name.
    pub fn side_effect(&self, before: &Self, paths: &[String]) -> Option<String> {
        let is_in = |address: &str, it: &Resource| address.starts_with(&format!("{}.", it.address));
        let mut changed =
            Vec::from_iter(BTreeSet::from_iter(self.survey.differences(&before.survey)));
        // The group's own come first, so that it is never named as the other one.
        changed.sort_by_key(|address| !is_in(address, self.resource()));
        let mut blocks = BTreeSet::new();
        changed.retain(|address| {
            let block = paths.iter().find_map(|path| block_of(address, path));
            block.is_none_or(|block| blocks.insert(block) && blocks.len() > self.copies)
        });
        let name = |address: &&String| {
            let mut others =
                self.resources.iter().filter(|it| it.address != self.resource().address);
            match others.find(|it| it.is_group() && is_in(address, it)) {
                Some(group) if changed.len() > 1 => short_address(&group.address),
                _ => address.replace("[0].", "."),
            }
        };
        let mut names = Vec::from_iter(changed.iter().map(name));
        names.dedup();
        (!names.is_empty()).then(|| listed(names))
    }
}

/// What comes before a path in an address, which may have indexes in it and more after it.
fn block_of(address: &str, path: &str) -> Option<String> {
    let (steps, wanted) = (Vec::from_iter(address.split('.')), Vec::from_iter(path.split('.')));
    let is_step =
        |(step, key): (&&str, &&str)| same_key(step.split('[').next().unwrap_or(step), key);
    let start = steps.windows(wanted.len()).rposition(|it| it.iter().zip(&wanted).all(is_step))?;
    Some(steps[..start].join("."))
}
