//! A definition with edits that exist only in memory, and what it then comes to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::keys::Holder;
use super::outline::Syntax;
use super::splice::{self, Edit};
use crate::import::field::{Diagnostics, Field};
use crate::import::resource::{self, Resource};
use crate::import::terraform::{Configuration, Survey};
use crate::import::tree::Node;
use crate::import::{Files, Request, balancer, document, from_documents, is_terraform, snapshot};
use crate::model::BalancerKind;

#[derive(Clone)]
pub(super) struct Draft {
    files: Rc<dyn Files>,
    pub is_terraform: bool,
    /// The new text of each file that has been edited.
    pub edited: BTreeMap<PathBuf, String>,
}

/// What a draft imports as.
pub(super) struct Reading {
    resources: Vec<Resource>,
    index: usize,
    /// Above 1, the group is the first of a resource's copies, one for each zone.
    pub copies: usize,
    pub configuration: Option<Configuration>,
    pub survey: Survey,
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
    pub fn new(request: &Request) -> Self {
        let is_terraform = request.text.is_none_or(|text| is_terraform(request.path, text));
        Self { files: request.files.clone(), is_terraform, edited: BTreeMap::new() }
    }

    pub fn text(&self, file: &str) -> Option<(String, Syntax)> {
        let text = self.read(Path::new(file)).ok()?;
        let syntax = Syntax::of(file, &text, self.is_terraform);
        Some((text, syntax))
    }

    pub fn with(&self, edits: &[Edit]) -> Option<Self> {
        let mut draft = self.clone();
        for edit in edits {
            let (text, syntax) = draft.text(&edit.file)?;
            draft.edited.insert(PathBuf::from(&*edit.file), splice::apply(&text, syntax, edit)?);
        }
        Some(draft)
    }

    /// A plan or a state gives nothing: it is not what its owner edits.
    pub fn reading(&self, request: &Request) -> Option<Reading> {
        let text = self.edited.get(request.path).map(String::as_str).or(request.text);
        let request = Request { text, files: Rc::new(self.clone()), ..*request };
        let (notes, mut survey) = (Diagnostics::default(), Survey::default());
        let (resources, configuration) = match text.filter(|_| !self.is_terraform) {
            Some(text) => {
                let documents = document::parse_template(request.source, text, &[]).ok()?;
                if documents.iter().any(snapshot::is_snapshot) {
                    return None;
                }
                for (index, document) in documents.iter().enumerate() {
                    flatten(document, index.to_string(), &mut survey.values);
                }
                (from_documents(&request, text, &notes).ok()?, None)
            }
            None => {
                let configuration = Configuration::load(&request, &notes).ok()?;
                let resources = configuration.resources(text.map(|_| request.source)).ok()?;
                survey = configuration.survey();
                configuration.finish(&notes).ok()?;
                (resources, Some(configuration))
            }
        };
        let groups = resource::matching_groups(&resources, request.group);
        let (group, copies) =
            (*groups.first().filter(|_| resource::are_copies(&groups))?, groups.len());
        let index = resources.iter().position(|it| std::ptr::eq(it, group))?;
        Some(Reading { resources, index, copies, configuration, survey, notes })
    }
}

fn flatten(node: &Node, address: String, values: &mut BTreeMap<String, String>) {
    for (index, item) in node.items().unwrap_or_default().iter().enumerate() {
        flatten(item, format!("{address}[{index}]"), values);
    }
    for (key, value) in node.entries() {
        flatten(&value, format!("{address}.{key}"), values);
    }
    values.extend(node.text().map(|text| (address, text)));
}

impl Reading {
    pub fn resource(&self) -> &Resource {
        &self.resources[self.index]
    }

    /// Whether the group's block makes other groups too.
    pub fn shares_block(&self) -> bool {
        let is_alike = |it: &&Resource| it.node.place == self.resource().node.place;
        self.resources.iter().filter(is_alike).count() > self.copies
    }

    pub fn group(&self) -> Field<'_> {
        Field::root(self.resource().node.clone(), &self.notes)
    }

    pub fn checks(&self) -> Vec<Field<'_>> {
        self.group().at(self.resource().dialect.health_checks).each()
    }

    /// The balancer that is simulated, and its block for the group.
    pub fn backend(&self) -> Option<(BalancerKind, &Resource, Field<'_>)> {
        let (kind, balancer, block) =
            balancer::backend(&self.group(), self.resource(), &self.resources)?;
        Some((kind, balancer, Field::root(block, &self.notes)))
    }

    /// With the address of its resource.
    pub fn holder(&self, holder: Holder) -> Option<(&str, Field<'_>)> {
        let (group, Resource { address, dialect, .. }) = (self.group(), self.resource());
        let links = [dialect.network_balancer, dialect.application_balancer];
        Some(match holder {
            Holder::Group => (address, group),
            Holder::Check(index) => (address, self.checks().into_iter().nth(index)?),
            Holder::Link => {
                (address, links.into_iter().map(|it| group.at(it)).find(Field::exists)?)
            }
            Holder::Backend => self.backend().map(|(_, it, block)| (it.address.as_str(), block))?,
        })
    }

    /// Whether `self` differs from `before` in one argument alone, whose name has `word` in it.
    /// The group's copies must all differ in it.
    /// With `may_follow`, so may others that have another name: they refer to that argument.
    pub fn differs_only_in(&self, before: &Self, word: &str, may_follow: bool) -> bool {
        let (new, old) = (&self.survey.values, &before.survey.values);
        let changed = new.keys().chain(old.keys()).filter(|key| new.get(*key) != old.get(*key));
        let bare = |text: &str| text.replace('_', "").to_lowercase();
        let owner = |address: &String| {
            let address = bare(address);
            let owner = &address[..address.rfind(&bare(word))?];
            // One `dynamic` block may make all the checks of a group.
            let (block, _) = owner
                .rsplit_once('[')
                .filter(|it| it.0.ends_with("healthcheck") && it.1.ends_with("]."))
                .unzip();
            Some(block.unwrap_or(owner).to_owned())
        };
        let mut owners: Vec<_> =
            changed.map(owner).filter(|it| it.is_some() || !may_follow).collect();
        owners.sort();
        owners.dedup();
        let is_group = |owner: &String| owner.contains(&bare("yandex_compute_instance_group"));
        match &owners[..] {
            [Some(only)] if !is_group(only) => true,
            _ => owners.len() == self.copies && owners.iter().all(Option::is_some),
        }
    }
}
