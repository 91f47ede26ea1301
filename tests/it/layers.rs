//! Imports go one way, as docs/architecture.md says.

use std::fs;
use std::path::{Path, PathBuf};

const LEVELS: [&[&str]; 10] = [
    &["model", "stats"],
    &["input", "policy"],
    &["scenario"],
    &["sim", "calibrate"],
    &["change", "metrics"],
    &["import", "lint"],
    &["experiment"],
    &["decide", "backtest"],
    &["report"],
    &["cli"],
];

/// A part of `sim` imports only from those before it, so there is no circle.
const SIM_PARTS: &[&str] = &[
    "app",
    "random",
    "guesses",
    "timers",
    "observer",
    "finding",
    "fleet",
    "faults",
    "checks",
    "traffic",
    "autoscaler",
    "controller",
    "diagnosis",
    "trouble",
    "needs",
    "run",
    "every_probe",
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

#[test]
fn a_part_of_the_simulator_imports_from_earlier_parts_alone() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/sim");
    let rank = |part: &str| SIM_PARTS.iter().position(|other| *other == part);
    for path in sources_in(&root).into_iter().filter(|path| *path != root.join("mod.rs")) {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let part = name.iter().next().unwrap().to_str().unwrap();
        let own = rank(part).unwrap_or_else(|| panic!("`{part}` is not in SIM_PARTS"));
        let is_top = name.iter().count() == 1 || name.ends_with("mod");
        let source = fs::read_to_string(&path).unwrap();
        let source =
            source.replace(if is_top { "super::" } else { "super::super::" }, "crate::sim::");
        for rest in source.split("crate::sim::").skip(1).filter(|rest| !rest.starts_with('*')) {
            let used = rest.split(|c: char| !c.is_alphabetic() && c != '_').next().unwrap();
            assert!(
                rank(used).is_some_and(|used| used < own),
                "{} imports `{used}`",
                path.display()
            );
        }
    }
}

#[test]
fn the_parts_of_the_command_line_import_in_no_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cli");
    let mut imports = Vec::new();
    for path in sources_in(&root).into_iter().filter(|path| *path != root.join("mod.rs")) {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let part = name.iter().next().unwrap().to_str().unwrap().to_owned();
        let mut source = fs::read_to_string(&path).unwrap();
        if name == Path::new(&part) || name == Path::new(&part).join("mod") {
            source = source.replace("super::", "crate::cli::");
        }
        for rest in source.split("crate::cli::").skip(1) {
            let is_end = |c| if rest.starts_with('{') { c == '}' } else { c == ':' || c == ';' };
            let used = rest.split(is_end).next().unwrap().split(['{', ',']).map(str::trim);
            imports.extend(used.filter(|it| *it != part).map(|it| (part.clone(), it.to_owned())));
        }
    }
    while let Some(leaf) =
        imports.iter().position(|(_, used)| imports.iter().all(|it| it.0 != *used))
    {
        imports.swap_remove(leaf);
    }
    assert_eq!(imports, []);
}
