//! The environments of a Terraform root: the root alone, and with each of its files of variables.

use std::path::{Path, PathBuf};

use super::definition::DefinitionArgs;
use crate::import::{self, Inventory, Variables};

pub(super) struct Environment {
    /// The variable files that make it. The plain root has none.
    pub files: Vec<PathBuf>,
    /// The flags that read it.
    pub flags: DefinitionArgs,
    pub inventory: Result<Inventory, String>,
    /// Why the root does not import in this way, though it does in another. Then it is no
    /// environment: nobody deploys it so.
    pub refusal: Option<String>,
}

/// Reads the root with each set of variable files, as `Tree::environments` lists them. Each also
/// gets the variables of `flags`, which win.
pub(super) fn environments(
    root: &Path,
    sets: Vec<Vec<PathBuf>>,
    flags: &DefinitionArgs,
) -> Vec<Environment> {
    let read = |files: Vec<PathBuf>| {
        let mut flags = flags.with_files(flags.files.clone());
        flags.variables.splice(..0, files.iter().cloned().map(Variables::File));
        let inventory = flags.request(root, import::inventory);
        let inventory = inventory.and_then(|it| it.map_err(|refusal| refusal.to_string()));
        Environment { files, flags, inventory, refusal: None }
    };
    let mut all = Vec::from_iter(sets.into_iter().map(read));
    let refusals = Vec::from_iter(all.iter().map(|it| refusal(it, &all)));
    if refusals.contains(&None) {
        all.iter_mut().zip(refusals).for_each(|(it, refusal)| it.refusal = refusal);
    }
    all
}

/// A group that imports in no environment is the fault of none.
fn refusal(environment: &Environment, all: &[Environment]) -> Option<String> {
    let inventories = || all.iter().flat_map(|it| &it.inventory);
    let inventory = match &environment.inventory {
        Ok(inventory) => inventory,
        Err(error) => return inventories().next().map(|_| error.clone()),
    };
    // While its `count` is unknown, a group's address has no key.
    let bare = |address: &str| String::from_iter(address.split(['[', ']']).step_by(2));
    let imports_elsewhere = |address: &str| {
        inventories().any(|other| {
            let mut copies = other.members.iter().filter(|it| bare(&it.address) == bare(address));
            copies.clone().next().is_some() && copies.all(|it| it.imported.is_ok())
        })
    };
    let members = inventory.members.iter().filter(|it| imports_elsewhere(&it.address));
    members.filter_map(|it| it.imported.as_ref().err()).next().cloned()
}
