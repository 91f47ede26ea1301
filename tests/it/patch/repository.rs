//! A patch changes one group in one environment, and shows no secret.

use std::fs;

use serde_json::Value;

use super::{OUTAGE, QUICK, apply, edit, imported, left_to_do, patch_text};
use crate::support::{Sandbox, assert_says};

fn case(name: &str) -> Sandbox {
    super::case(&format!("tests/cases/patch/{name}"))
}

fn tune(sandbox: &Sandbox, arguments: &str) -> Value {
    super::tune(sandbox, &format!("{arguments} {OUTAGE}"))
}

#[test]
fn tuning_staging_leaves_production_as_it_is() {
    let sandbox = case("shrinks-prod");
    let production = imported(&sandbox, "infra --var-file infra/prod.tfvars");
    let tuning = tune(&sandbox, "infra --var-file infra/stage.tfvars");
    assert_says(
        &left_to_do(&tuning),
        &["infra/stage.tfvars:1, change size from 4 to", "also changes"],
    );
    apply(&sandbox);
    assert_eq!(imported(&sandbox, "infra --var-file infra/prod.tfvars"), production);

    // The new SLO is staging's alone.
    let scenario = sandbox.read("infra/web.mendsim.yaml");
    assert_says(&scenario, &["var_files: [stage.tfvars]", "min_serving: 3"]);
    for (file, is_used) in [("stage", true), ("prod", false)] {
        let notes = sandbox.run(&format!("lint infra --var-file infra/{file}.tfvars")).stderr;
        assert_eq!(notes.contains("web.mendsim.yaml"), is_used, "{notes}");
    }
}

#[test]
fn a_switch_and_a_module_of_two_groups_are_by_hand() {
    let sandbox = case("off-switch");
    let module = sandbox.read("unit/main.tf");
    let tuning = tune(&sandbox, ". --group first");
    let phrases =
        ["unit/main.tf:9, change size from 1 to", "module.second", "May two VMs run at once?"];
    assert_says(&left_to_do(&tuning), &phrases);
    apply(&sandbox);
    assert_eq!(sandbox.read("unit/main.tf"), module);
}

#[test]
fn a_file_that_another_root_reads_is_by_hand() {
    let sandbox = case("shared-yaml");
    let stage = imported(&sandbox, "stage");
    let tuning = tune(&sandbox, "prod");
    assert_says(
        &left_to_do(&tuning),
        &["common.yaml:1, change size from 4 to", "also changes stage"],
    );
    apply(&sandbox);
    assert_eq!((imported(&sandbox, "stage"), &*sandbox.read("common.yaml")), (stage, "size: 4\n"));
}

#[test]
fn a_module_or_a_linked_file_of_a_root_outside_the_folder_is_by_hand() {
    for is_linked in [false, true] {
        let sandbox = case("sibling-module");
        fs::create_dir(sandbox.path(".git")).unwrap();
        if is_linked {
            fs::remove_file(sandbox.path("stage/main.tf")).unwrap();
            std::os::unix::fs::symlink("../prod/ig/main.tf", sandbox.path("stage/main.tf"))
                .unwrap();
        }
        let mut command = sandbox.command(&format!("tune . {OUTAGE} {QUICK}"));
        let output = command.current_dir(sandbox.path("prod")).output().unwrap();
        let tuning: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_says(
            &left_to_do(&tuning),
            &["ig/main.tf:", "change size from 4", "changes ../stage"],
        );
        let patch =
            fs::read_to_string(sandbox.path("prod/.tuned/change.patch")).unwrap_or_default();
        assert!(!patch.contains("+++ b/ig/main.tf"), "{patch}");
    }
}

#[test]
fn a_default_is_overridden_in_the_variable_file_and_never_edited() {
    let sandbox = case("varfile-no-newline");
    let arguments = "infra --var-file infra/prod.tfvars";
    let variables = sandbox.read("infra/variables.tf");
    // No line of it may be shown, so a hunk would apply any number of times.
    let tuning = tune(&sandbox, arguments);
    assert_says(&left_to_do(&tuning), &["at infra/prod.tfvars, change size from 4 to"]);
    assert!(!patch_text(&sandbox).contains("SEKRET"));

    edit(&sandbox, "infra/prod.tfvars", "db", "a = 1\nb = 2\ndb");
    let tuning = tune(&sandbox, arguments);
    assert!(!patch_text(&sandbox).contains("SEKRET"));
    apply(&sandbox);
    assert_eq!(imported(&sandbox, arguments)["size"], tuning["recommended"]["size"]);
    assert_eq!(sandbox.read("infra/variables.tf"), variables);
}

#[test]
fn a_hunk_cannot_land_on_another_group_once_the_lines_have_moved() {
    // With the images gone, the lines around the size may be shown, and tell the groups apart.
    for has_context in [false, true] {
        let sandbox = case("no-context");
        if has_context {
            edit(&sandbox, "infra/terraform.tfvars", "\"ubuntu-2204\"", "null");
        }
        let tuning = tune(&sandbox, "infra --group web");
        edit(&sandbox, "infra/terraform.tfvars", "groups", "\n\n\n\ngroups");
        apply(&sandbox);
        assert_eq!(imported(&sandbox, "infra --group api")["size"], 4);
        assert_eq!(imported(&sandbox, "infra --group web")["size"] != 4, has_context);
        assert_eq!(left_to_do(&tuning).contains("terraform.tfvars:8, change size"), !has_context);
    }
}

#[test]
fn no_comment_and_no_text_of_a_variable_file_is_in_any_result() {
    for (name, is_patched) in
        [("comment-leak", true), ("comment-leak-inline", false), ("path-leak", true)]
    {
        let sandbox = case(name);
        let ran =
            sandbox.run(&format!("tune infra {OUTAGE} --runs 100 --no-sensitivity --out .tuned"));
        let results = walkdir::WalkDir::new(sandbox.path(".tuned")).into_iter().flatten();
        let results = results.filter_map(|it| fs::read_to_string(it.path()).ok());
        for text in results.chain([ran.stdout, ran.stderr]) {
            assert!(!text.contains("SEKRET"), "{name}: {text}");
        }
        apply(&sandbox);
        assert_eq!(imported(&sandbox, "infra")["size"] != 4, is_patched, "{name}");
    }
}

#[test]
fn an_autoscaled_group_s_floor_is_raised() {
    let sandbox = case("autoscaled");
    tune(&sandbox, "infra");
    apply(&sandbox);
    assert!(imported(&sandbox, "infra")["auto_scale"]["min_zone_size"].as_u64().unwrap() > 0);
}

#[test]
fn the_output_of_yc_is_patched_after_its_line_of_progress() {
    let sandbox = case("done-line");
    let tuning = tune(&sandbox, "infra/spec.yaml");
    assert!(!patch_text(&sandbox).contains("SEKRET"));
    apply(&sandbox);
    assert_eq!(imported(&sandbox, "infra/spec.yaml")["size"], tuning["recommended"]["size"]);
    sandbox.output(super::gate(&tuning));
}

#[test]
fn a_definition_outside_the_folder_gets_no_patch() {
    let (there, here) = (case("path-leak"), Sandbox::new());
    let tuning = tune(&here, &format!("'{}'", there.path("infra").display()));
    assert_says(&left_to_do(&tuning), &["terraform.tfvars:4, change size", "outside this folder"]);
    assert_eq!(patch_text(&here), "");
}
