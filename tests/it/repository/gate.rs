//! `check --all`.

use super::{RELEASES, audit, group, rows, write_pool};
use crate::support::{Sandbox, assert_says};

const FIELDS: [&str; 3] = ["name", "change", "verdict"];

#[test]
fn only_what_changed_is_simulated_and_a_new_group_faces_only_the_limit() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "base", "{ worse = 1, better = 3, same = 3, gone = 1 }");
    write_pool(&sandbox, ".", "{ worse = 3, better = 1, same = 3, fresh = 1 }");
    let gate = audit(&sandbox, &format!("check --all . --baseline base {RELEASES} --out gate"), 1);
    assert_eq!(
        rows(&gate, &FIELDS),
        [
            "worse changed fail",
            "better changed pass",
            "fresh new pass",
            "same unchanged unchanged",
            "gone removed removed"
        ]
    );
    assert!(
        sandbox.path("gate/worse/summary.json").exists() && !sandbox.path("gate/same").exists()
    );
    assert_says(
        &sandbox.read("gate/check.md"),
        &["The check fails", "max_unavailable from 1 to 3"],
    );
    let junit = sandbox.read("gate/junit.xml");
    assert_says(&junit, &[r#"tests="5" failures="1" errors="0" skipped="2""#]);
    assert_eq!(junit.matches("<testcase ").count(), 5);
}

#[test]
fn a_group_that_is_not_read_never_passes() {
    let sandbox = Sandbox::new();
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/a/main.tf"), group("\"a\"", "1"));
        sandbox.write(&format!("{side}/b/main.tf"), group("\"b\"", "var.missing"));
    }
    let command = format!("check --all new --baseline old {RELEASES} --out gate");
    assert_eq!(
        rows(&audit(&sandbox, &command, 2), &FIELDS),
        ["b - error", "a unchanged unchanged"]
    );
    assert_says(&sandbox.read("gate/junit.xml"), &[r#"errors="1""#]);

    sandbox.write("new/b/main.tf", group("\"b\"", "3")).write("new/a/main.tf", group("\"a\"", "+"));
    assert_eq!(rows(&audit(&sandbox, &command, 1), &FIELDS), ["b unknown fail", "a - error"]);
}

#[test]
fn a_group_that_moves_keeps_its_baseline_and_each_side_reads_its_own_variables() {
    let sandbox = Sandbox::new();
    let definition = group("\"web\"", "var.out") + "variable \"out\" {}";
    sandbox.write("old/here/main.tf", &definition).write("old/prod.tfvars", "out = 1");
    sandbox.write("new/there/main.tf", &definition).write("new/prod.tfvars", "out = 3");
    let command = format!("check --all new --baseline old --var-file new/prod.tfvars {RELEASES}");
    assert_eq!(rows(&audit(&sandbox, &command, 1), &FIELDS), ["web changed fail"]);
}

#[test]
fn too_few_runs_leave_the_whole_undecided() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, ".", "{ a = 1, b = 1 }");
    audit(&sandbox, &format!("check --all . {RELEASES}"), 0);
    let gate = audit(&sandbox, &format!("check --all . {RELEASES} --max-miss 1%"), 3);
    assert_eq!(gate["verdict"], "undecided");
}

#[test]
fn a_change_that_the_runs_cannot_see_is_never_unchanged() {
    let (sandbox, web) = (Sandbox::new(), group("\"web\"", "1"));
    sandbox.write("old/main.tf", &web).write("new/main.tf", web.replace("port = 80", "port = 81"));
    let command = format!("check --all new --baseline old {RELEASES} --out gate");
    assert_eq!(rows(&audit(&sandbox, &command, 1), &FIELDS), ["web changed fail"]);
    for file in ["gate/check.md", "gate/junit.xml"] {
        assert_says(&sandbox.read(file), &["--allow not-simulated"]);
    }
    let allowed = audit(&sandbox, &format!("{command} --allow not-simulated"), 0);
    assert_eq!(rows(&allowed, &FIELDS), ["web changed pass"]);
}
