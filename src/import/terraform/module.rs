//! The declarations of one directory.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::source::{self, Declaration};
use crate::import::Files;
use crate::import::tree::Place;

pub(super) struct Module {
    pub directory: PathBuf,
    /// By the name that refers to each: `var.size`, `local.zones`, `data.kind.name`, `kind.name`,
    /// `module.web`, and `output.id`. A local is a block with the one argument `value`.
    pub declarations: BTreeMap<String, Rc<Declaration>>,
    /// Where a name was declared for the second time.
    pub repeats: BTreeMap<String, Place>,
    /// The first of its files that only OpenTofu reads.
    pub tofu_file: Option<String>,
}

impl Module {
    pub fn empty(directory: PathBuf) -> Self {
        Self { directory, declarations: BTreeMap::new(), repeats: BTreeMap::new(), tofu_file: None }
    }

    pub fn load(directory: &Path, files: &dyn Files) -> Result<Self, String> {
        let mut module = Self::empty(directory.to_owned());
        for path in terraform_files(directory, files)? {
            module.add(&path.to_string_lossy(), &files.read(&path)?)?;
        }
        Ok(module)
    }

    pub fn add(&mut self, file: &str, text: &str) -> Result<(), String> {
        let (source, body) = source::parse(file, text)?;
        if file.trim_end_matches(".json").ends_with(".tofu") {
            self.tofu_file.get_or_insert_with(|| file.to_owned());
        }
        for block in body.into_blocks() {
            let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
            let name = match (block.ident.as_str(), labels.as_slice()) {
                ("variable", [name]) => format!("var.{name}"),
                ("resource", [kind, name]) => format!("{kind}.{name}"),
                ("data", [kind, name]) => format!("data.{kind}.{name}"),
                (kind @ ("module" | "output"), [name]) => format!("{kind}.{name}"),
                ("locals", []) => {
                    self.add_locals(Declaration::new(block, &source));
                    continue;
                }
                _ => continue,
            };
            self.declare(name, Declaration::new(block, &source));
        }
        Ok(())
    }

    fn add_locals(&mut self, locals: Declaration) {
        for (name, attribute) in locals.attributes {
            let mut local = Declaration::empty(attribute.place.clone());
            local.attributes.insert("value".into(), attribute);
            self.declare(format!("local.{name}"), local);
        }
    }

    fn declare(&mut self, name: String, declaration: Declaration) {
        match self.declarations.get_mut(&name).map(Rc::make_mut) {
            None => drop(self.declarations.insert(name, Rc::new(declaration))),
            Some(first) if is_override(Path::new(&*declaration.place.file)) => {
                first.attributes.extend(declaration.attributes);
                first.blocks.extend(declaration.blocks);
            }
            Some(_) => drop(self.repeats.insert(name, declaration.place)),
        }
    }

    /// The names of one kind of declaration, such as `module` or a type of resource.
    pub fn names(&self, kind: &str) -> impl Iterator<Item = &String> {
        let prefix = format!("{kind}.");
        let from_first = self.declarations.range(prefix.clone()..).map(|(name, _)| name);
        from_first.take_while(move |name| name.starts_with(&prefix))
    }
}

pub(crate) fn is_terraform_file(path: &Path) -> bool {
    [".tf", ".tf.json", ".tofu", ".tofu.json"]
        .iter()
        .any(|ending| path.to_string_lossy().ends_with(ending))
}

/// In the order that OpenTofu reads them. It leaves out hidden files, and `a.tf` beside `a.tofu`.
pub(super) fn terraform_files(directory: &Path, files: &dyn Files) -> Result<Vec<PathBuf>, String> {
    let names = files.list(directory)?;
    let is_replaced = |name: &String| {
        [(".tf", ".tofu"), (".tf.json", ".tofu.json")].iter().any(|(ending, other)| {
            name.strip_suffix(ending).is_some_and(|stem| names.contains(&format!("{stem}{other}")))
        })
    };
    let visible = names.iter().filter(|name| !name.starts_with('.') && !is_replaced(name));
    let mut paths: Vec<_> = visible.map(|name| joined(directory, name)).collect();
    paths.retain(|path| is_terraform_file(path));
    paths.sort_by_key(|path| (is_override(path), path.clone()));
    Ok(paths)
}

fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".json").trim_end_matches(".tf").trim_end_matches(".tofu");
    stem == "override" || stem.ends_with("_override")
}

/// With `.` and `..` resolved as Terraform does, so that a directory has one name.
pub(crate) fn joined(directory: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for step in directory.join(relative).components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(step),
        }
    }
    if path.as_os_str().is_empty() { ".".into() } else { path }
}
