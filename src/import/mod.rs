//! Turns a group's real definition, in Terraform or the service's own format, into a scenario.
//!
//! Each format (`specification`, `snapshot`, `terraform`) yields resources as a `tree` of values
//! that know their places. `group` takes the settings from one of them, and `writer` prints them.

mod balancer;
mod dialect;
mod document;
mod facts;
mod field;
mod group;
mod ingress;
mod inventory;
mod nodes;
pub(crate) mod patch;
mod per_zone;
mod placement;
mod queue;
mod references;
mod resource;
mod scale;
mod setting;
mod sight;
mod snapshot;
mod specification;
mod state;
mod terraform;
mod tree;
mod unknown;
mod writer;
mod zones;

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::input::printable;
use crate::scenario::Definition;
pub(crate) use dialect::{GROUP_TYPES, NODE_GROUP};
use field::Diagnostics;
pub(crate) use inventory::{Inventory, Member, inventory, short_address};
use resource::Resource;
pub(crate) use resource::is_called;
use terraform::Configuration;
pub(crate) use terraform::{
    Cause, Outline, is_terraform_file, joined, outline, terragrunt_module, variables_set,
};
pub(crate) use writer::scenario_text;

pub(crate) const TERRAGRUNT: &str = "terragrunt.hcl";
/// Follows a folder's name.
pub(crate) const UNDER_TERRAGRUNT: &str = "is under Terragrunt, whose inputs mendsim does not read; \
    run `terragrunt plan -out=plan` there, and pipe `terragrunt show -json plan` to mendsim, with \
    `-` for the scenario";

/// Follows the news that no group was found.
pub(crate) const EXPECTED: &str = "expected a yandex_compute_instance_group or a \
    yandex_kubernetes_node_group in Terraform, or an instance group in the service's YAML or JSON";

/// The files around a definition. Errors are whole messages.
pub(crate) trait Files {
    fn read(&self, path: &Path) -> Result<String, String>;
    /// The names of the files in a directory.
    fn list(&self, directory: &Path) -> Result<Vec<String>, String>;
    fn absolute(&self, path: &Path) -> Result<PathBuf, String>;
}

/// What a `--var` or a `--var-file` gives.
#[derive(Clone)]
pub(crate) enum Variables {
    One { name: String, value: String },
    File(PathBuf),
}

/// What the user asked to import.
#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub path: &'a Path,
    /// What messages call it.
    pub source: &'a str,
    /// The contents of `path`, or none if it is a directory.
    pub text: Option<&'a str>,
    /// Whether the text came through a pipe, and so has no directory around it.
    pub is_piped: bool,
    pub group: Option<&'a str>,
    /// A later one wins.
    pub variables: &'a [Variables],
    /// The variables of the environment that begin with `TF_`.
    pub environment: &'a [(String, String)],
    pub files: Rc<dyn Files>,
}

#[derive(Clone)]
pub(crate) struct Imported {
    pub definition: Definition,
    pub warnings: Vec<String>,
    /// Whether the group is Terraform's resource, and not the service's own specification.
    pub is_terraform: bool,
    /// The names given to `--var` that are needed and are marked as sensitive.
    pub sensitive_variables: Vec<String>,
}

/// Why a definition cannot be imported.
pub(crate) struct ImportError {
    heading: String,
    details: Vec<String>,
    /// Whether it could be read, and holds none.
    pub has_no_group: bool,
}

/// Whether a file defines a real group. Anything else is taken for a scenario, however misspelt.
pub(crate) fn is_definition(path: &Path, text: &str) -> bool {
    if is_terraform(path, text)
        || holds_variables(path)
        || path.ends_with(TERRAGRUNT)
        || is_printed_plan(path, text)
    {
        return true;
    }
    // Avoids parsing most scenarios twice.
    if !["olicy", "emplate", "_version", "planned_values"].iter().any(|mark| text.contains(mark)) {
        return false;
    }
    match document::parse_template("", text, &[]) {
        Ok(documents) => documents.iter().any(|document| {
            snapshot::is_snapshot(document) || !specification::groups(document).is_empty()
        }),
        Err(_) => specification::is_broken_one(text),
    }
}

/// Whether it is a plan or a state, as `terraform show -json` prints them.
pub(crate) fn is_snapshot(text: &str) -> bool {
    let documents = || document::parse_template("", text, &[]).unwrap_or_default();
    text.contains("\"format_version\"") && documents().iter().any(snapshot::is_snapshot)
}

fn is_terraform(path: &Path, text: &str) -> bool {
    let opens_block = |line: &str| {
        let words: Vec<_> = line.split_whitespace().take(2).collect();
        let is_label = |word: &str| word.starts_with('"') || word.starts_with("yandex_");
        matches!(words[..], ["resource" | "module", label] if is_label(label))
    };
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    terraform::is_terraform_file(path) || !is_yaml && text.lines().any(opens_block)
}

/// What `terraform plan` prints for people. It may have the codes of colours between its words.
fn is_printed_plan(path: &Path, text: &str) -> bool {
    let announces = |line: &str| {
        ["will be created", "will be updated", "be replaced"].iter().any(|it| line.contains(it))
            && line.contains("# ")
    };
    let mut lines = text.lines().zip(text.lines().skip(1));
    !is_terraform_file(path)
        && lines.any(|(first, next)| announces(first) && next.contains(" resource \""))
}

/// An error about a scenario would quote its lines, and these files are where passwords are kept.
fn holds_variables(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(".tfvars"))
}

pub(crate) fn import(request: &Request) -> Result<Imported, ImportError> {
    if request.text.is_some() && holds_variables(request.path) {
        let remedy = "name the Terraform directory, and pass this file with --var-file";
        return Err(format!("{} holds only variables; {remedy}", request.source).into());
    }
    if request.text.is_some_and(|text| is_printed_plan(request.path, text)) {
        let remedy =
            "run `terraform plan -out=plan`, and give the output of `terraform show -json plan`";
        return Err(
            format!("{} is a plan as it is printed for people; {remedy}", request.source).into()
        );
    }
    if request.path.ends_with(TERRAGRUNT) {
        let folder = joined(request.path, "..");
        return Err(format!("{} {UNDER_TERRAGRUNT}", folder.display()).into());
    }
    let notes = diagnostics(request);
    let (resources, configuration) = load(request, &notes)?;
    if !resources.iter().any(Resource::is_group) {
        configuration.iter().flat_map(Configuration::absences).for_each(|it| notes.warn(it.reason));
    }
    let definition = convert(&resources, request, &notes);
    configuration.iter().try_for_each(|it| it.finish(&notes))?;
    Ok(Imported::new(definition?, &notes, configuration.as_ref()))
}

impl Imported {
    fn new(definition: Definition, notes: &Diagnostics, source: Option<&Configuration>) -> Self {
        Self {
            is_terraform: definition.facts.is_terraform,
            definition,
            warnings: notes.warnings.take().iter().map(|it| printable(it)).collect(),
            sensitive_variables: source.map(Configuration::sensitive_variables).unwrap_or_default(),
        }
    }
}

/// The resources, with their configuration if they are in Terraform's own files.
fn load(
    request: &Request,
    notes: &Diagnostics,
) -> Result<(Vec<Resource>, Option<Configuration>), ImportError> {
    if let Some(text) = request.text.filter(|text| !is_terraform(request.path, text)) {
        return Ok((from_documents(request, text, notes)?, None));
    }
    let configuration = Configuration::load(request, notes)?;
    Ok((configuration.resources(request.text.map(|_| request.source))?, Some(configuration)))
}

fn diagnostics(request: &Request) -> Diagnostics {
    let base = if request.text.is_some() { request.path.parent() } else { Some(request.path) };
    Diagnostics { base: joined(base.unwrap_or(request.path), "."), ..Diagnostics::default() }
}

fn from_documents(
    request: &Request,
    text: &str,
    notes: &Diagnostics,
) -> Result<Vec<Resource>, String> {
    let pair = |given: &Variables| match given {
        Variables::One { name, value } => Ok((name.clone(), value.clone())),
        Variables::File(_) => {
            Err(format!("--var-file is for Terraform's own files, which {} is not", request.source))
        }
    };
    let variables = request.variables.iter().map(pair).collect::<Result<Vec<_>, _>>()?;
    for (name, _) in variables.iter().filter(|(name, _)| !text.contains(name)) {
        notes
            .warn(format!("--var {name} was not used: {} has no such placeholder", request.source));
    }
    let resources = |document| match snapshot::is_snapshot(document) {
        true => snapshot::resources(document),
        false if specification::is_foreign(document) => Vec::new(),
        false => specification::groups(document),
    };
    let documents = document::parse_template(request.source, text, &variables)?;
    Ok(documents.iter().flat_map(resources).collect())
}

fn convert(
    resources: &[Resource],
    request: &Request,
    notes: &Diagnostics,
) -> Result<Definition, ImportError> {
    let source = request.source;
    if !resources.iter().any(Resource::is_group) {
        let heading = format!("{source} defines no instance group; {EXPECTED}");
        return Err(ImportError { heading, details: notes.warnings.take(), has_no_group: true });
    }
    let matching = resource::meant_groups(resources, request.group);
    if matching.len() < resource::matching_groups(resources, request.group).len() {
        notes.warn(format!("{source} has node groups too; take them with --group or --all"));
    }

    let [resource] = matching[..] else {
        return per_zone::read(&matching, resources, notes)
            .map_err(|difference| resource::choice(resources, request.group, source, difference));
    };
    convert_group(resource, resources, notes)
}

fn convert_group(
    resource: &Resource,
    resources: &[Resource],
    notes: &Diagnostics,
) -> Result<Definition, ImportError> {
    let refuse =
        |details| ImportError { details, ..format!("cannot import {}:", resource.address).into() };
    if let Some(unknown) = resource.node.unknown() {
        let place = &resource.node.place;
        return Err(refuse(vec![format!(
            "{place}: its instances cannot be worked out: {unknown}"
        )]));
    }
    let mut definition = group::read(resource, resources, notes);
    placement::add(&mut definition, &[resource], resources);
    match notes.errors.take() {
        errors if errors.is_empty() => Ok(definition),
        errors => Err(refuse(errors)),
    }
}

impl From<String> for ImportError {
    fn from(heading: String) -> Self {
        Self { heading, details: Vec::new(), has_no_group: false }
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.heading))?;
        self.details.iter().try_for_each(|detail| write!(f, "\n  {}", printable(detail)))
    }
}
