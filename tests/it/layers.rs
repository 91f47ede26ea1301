//! Imports go one way, as docs/architecture.md says.

use std::fs;
use std::path::{Path, PathBuf};

const LEVELS: [&[&str]; 9] = [
    &["model", "stats"],
    &["input", "policy"],
    &["scenario"],
    &["sim", "import", "lint", "calibrate"],
    &["metrics"],
    &["experiment"],
    &["decide"],
    &["report"],
    &["cli"],
];

fn level_of(module: &str) -> usize {
    let level = LEVELS.iter().position(|modules| modules.contains(&module));
    level.unwrap_or_else(|| panic!("`{module}` has no level"))
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources_in(&path) } else { vec![path] }).collect()
}

#[test]
fn a_module_imports_from_lower_levels_alone() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for module in LEVELS.concat() {
        for path in sources_in(&root.join(module)) {
            let source = fs::read_to_string(&path).unwrap();
            for rest in source.split("crate::").skip(1) {
                let used = rest.split(|c: char| !c.is_alphabetic()).next().unwrap();
                let allowed = used == module || level_of(used) < level_of(module);
                assert!(allowed, "{} imports {used}", path.display());
            }
        }
    }
}
