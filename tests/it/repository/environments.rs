//! A row for each environment of a root.

use walkdir::WalkDir;

use super::{RELEASES, audit, group, rows};
use crate::support::{Sandbox, assert_says, repository};

fn with_case(name: &str) -> Sandbox {
    let (sandbox, top) = (Sandbox::new(), repository(&format!("tests/cases/gate/{name}")));
    for file in WalkDir::new(&top).into_iter().flatten().filter(|it| it.path().is_file()) {
        let name = file.path().strip_prefix(&top).unwrap().to_str().unwrap();
        sandbox.write(name, std::fs::read(file.path()).unwrap());
    }
    sandbox
}

fn found(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let command = format!("run --all {arguments} --runs 1 --set duration=1h --no-charts");
    let mut rows = rows(&audit(sandbox, &command, 0), &["name", "scenario"]);
    rows.sort();
    rows
}

#[test]
fn a_scenario_keeps_to_the_environment_of_the_group_that_it_names() {
    let (sandbox, names) = (with_case("shop"), ["api", "store", "web", "workers"]);
    let staging = found(&sandbox, ". --var-file infra/env/staging.tfvars");
    assert_eq!(staging, names.map(|it| format!("staging-{it} -")));
    let prod = names.map(|it| format!("prod-{it} (prod) sim/{it}.yaml"));
    assert_eq!(found(&sandbox, ". --exclude infra/env/staging.tfvars"), prod);
    let staging = names.map(|it| format!("staging-{it} (staging) -"));
    assert_eq!(found(&sandbox, "."), [prod, staging].concat());
}

#[test]
fn only_a_variable_file_of_the_root_makes_an_environment() {
    let sandbox = Sandbox::new();
    let root = group("\"web\"", "var.out") + "variable \"out\" { default = 1 }";
    sandbox.write("infra/main.tf", root).write("infra/dns/main.tf", "variable \"out\" {}");
    for file in [
        "infra/terraform.tfvars",
        "infra/a.auto.tfvars",
        "infra/dns/dns.tfvars",
        "infra/stage/terraform.tfvars",
        "vars/prod.tfvars",
    ] {
        sandbox.write(file, "out = 2");
    }
    sandbox.write("infra/backend.tfvars", "bucket = 1").write("other.tfvars", "out = 2\nttl = 1");
    sandbox.write("infra/test.tfvars.json", r#"{"out": 2}"#);
    assert_eq!(found(&sandbox, "."), ["web (prod) -", "web (stage) -", "web (test) -", "web -"]);
}

#[test]
fn a_cut_in_a_variable_file_fails() {
    let sandbox = with_case("gate-tfvars");
    let gate = audit(&sandbox, "check --all new --baseline old --runs 100 --no-charts", 1);
    assert_eq!(rows(&gate, &["name", "verdict"]), ["web (prod) fail", "web unchanged"]);
    audit(
        &sandbox,
        "check new --var-file new/prod.tfvars --baseline old --runs 100 --no-charts",
        1,
    );
}

#[test]
fn a_variable_file_that_does_not_import_gets_a_note_unless_it_used_to() {
    let sandbox = Sandbox::new();
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/main.tf"), group("null", "var.out") + "variable \"out\" {}");
        sandbox.write(&format!("{side}/prod.tfvars"), "out = 1");
        sandbox.write(&format!("{side}/stage.tfvars"), "out = 1");
        sandbox.write(&format!("{side}/draft.tfvars"), "");
    }
    let command = format!("check --all new --baseline old {RELEASES}");
    assert_says(&audit(&sandbox, &command, 0)["notes"].to_string(), &["left out new/draft.tfvars"]);
    for broken in ["", "out = ["] {
        let gate = audit(sandbox.write("new/prod.tfvars", broken), &command, 2);
        assert_eq!(
            rows(&gate, &["name", "verdict"]),
            ["this (prod) error", "this (stage) unchanged"]
        );
    }
    std::fs::remove_file(sandbox.path("new/prod.tfvars")).unwrap();
    assert_eq!(rows(&audit(&sandbox, &command, 0), &["verdict"]), ["unchanged", "removed"]);
}

#[test]
fn a_group_that_may_have_moved_into_an_unread_module_is_not_removed() {
    let sandbox = with_case("gate-remote");
    let gate = audit(&sandbox, "check --all new --baseline old --no-charts", 2);
    assert_eq!(rows(&gate, &["verdict"]), ["error", "unchanged"]);
    assert_says(&gate["groups"][0]["reasons"].to_string(), &["module.web", "terraform init"]);

    // A module that was there before has not taken it.
    let module = "module \"vpc\" { source = \"acme/vpc/yandex\" }";
    sandbox.write("a/vpc.tf", module).write("b/vpc.tf", module);
    sandbox.write("a/web.tf", group("\"web\"", "1"));
    for side in ["a", "b"] {
        sandbox.write(&format!("{side}/api/main.tf"), group("\"api\"", "1"));
    }
    let gate = audit(&sandbox, "check --all b --baseline a --no-charts", 0);
    assert_eq!(rows(&gate, &["verdict"]), ["unchanged", "removed"]);
}
