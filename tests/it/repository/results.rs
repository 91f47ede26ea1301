//! The table, the folders and the patch of `--all`.

use std::fs::File;
use std::process::Command;

use super::{RELEASES, audit, group, rows, write_pool};
use crate::support::{Sandbox, assert_says, flowed};

#[test]
fn the_worst_comes_first_and_each_group_has_the_results_that_it_has_alone() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "infra", "{ api = 1, web = 3 }");
    let all = audit(&sandbox, &format!("run --all infra {RELEASES} --out all"), 0);
    assert_eq!(rows(&all, &["name", "folder"]), ["web web", "api api"]);
    for name in ["api", "web"] {
        sandbox.output(&format!("run infra --group {name} {RELEASES}"));
    }
    for file in ["api/runs.csv", "web/runs.csv", "web/summary.json"] {
        assert!(
            sandbox.read(&format!("all/{file}")) == sandbox.read(&format!("outputs/infra/{file}"))
        );
    }
    let again = all["reproduce"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
    assert_eq!(audit(&sandbox, &format!("{again} --no-charts"), 0), all);
}

#[test]
fn a_serious_finding_in_any_group_fails_lint() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, ".", "{ api = 1, web = 3 }");
    let command = "lint --all . --set slo.min_serving=2";
    assert_eq!(rows(&audit(&sandbox, command, 1), &["name", "verdict"]), ["web fail", "api pass"]);
    audit(&sandbox, &format!("{command} --allow rollout-breaks-slo,all-unavailable"), 0);
    let notes = sandbox.run(&format!("{command} --out out")).stderr;
    assert!(
        notes.contains("Wrote out/") && !notes.contains("--verbose"),
        "lint has no such flag: {notes}"
    );
}

#[test]
fn names_stay_text_and_the_page_can_be_drawn_again() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "infra", r#"{ "<b>&|`" = 1, "../b" = 1 }"#);
    let gate =
        audit(&sandbox, "check --all infra --runs 2 --max-miss 90% --set 'events=[]' --out out", 0);
    assert_eq!(rows(&gate, &["folder"]), ["b", "b-2"]);
    for file in ["report.html", "groups.svg", "junit.xml"] {
        assert!(!sandbox.read(&format!("out/{file}")).contains("<b>&"), "{file}");
    }
    assert_says(&sandbox.read("out/check.md"), &["| ` <b>&/' ` |"]);
    let page = sandbox.read("out/report.html");
    assert_says(&page, &["href=\"b-2/report.html\""]);
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.output("report out");
    assert!(sandbox.read("out/report.html") == page && sandbox.path("out/junit.xml").exists());
}

#[test]
fn one_patch_mends_groups_that_share_a_line() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, ".", "{ api = 3, cron = 1, web = 3 }");
    let flags = "--limits-only --vary max_expansion=0 --no-sensitivity";
    audit(&sandbox, &format!("tune --all . {flags} {RELEASES} --out tuned"), 0);
    let diff = File::open(sandbox.path("tuned/change.patch")).unwrap();
    let mut patch = Command::new("patch");
    let output = patch.args(["-p1", "--batch"]).current_dir(sandbox.path(".")).stdin(diff).output();
    assert!(output.unwrap().status.success());
    assert_says(&sandbox.read("main.tf"), &["{ api = 1, cron = 1, web = 1 }"]);
    audit(&sandbox, &format!("check --all . {RELEASES}"), 0);
}

#[test]
fn a_caution_about_a_change_is_in_the_summary_of_all_the_groups() {
    let sandbox = Sandbox::new();
    sandbox
        .write("main.tf", group("null", "1").replace(r#", "ru-central1-b", "ru-central1-d""#, ""));
    let command = "tune --all . --no-sensitivity --no-charts --runs 100 \
                   --set 'balancer={kind: network, convergence: 2m}' --set 'events=[\
                   {kind: zone_outage, mean_interval: 200d, lasts: 1h}, {kind: crash, mtbf: 3d}]'";
    let text = flowed(&sandbox.output(command));
    assert_says(&text, &["The change loses more traffic"]);
    assert!(!text.contains("default events"), "{text}");
}

#[test]
fn a_module_that_another_configuration_calls_is_not_patched() {
    let sandbox = Sandbox::new();
    sandbox.write("module/main.tf", group("null", "3"));
    for folder in ["prod", "test"] {
        sandbox.write(&format!("{folder}/main.tf"), "module \"web\" { source = \"../module\" }");
    }
    let flags = "--limits-only --vary max_expansion=0 --no-sensitivity";
    let handover = &audit(&sandbox, &format!("tune prod {flags} {RELEASES}"), 0)["handover"];
    assert_eq!(handover["has_patch"], false);
    assert_says(&handover["left_to_do"].to_string(), &["also changes test"]);
}

#[test]
fn a_patch_outlives_the_next_command_which_says_where_it_is() {
    let flags = "--limits-only --vary max_expansion=0 --no-sensitivity";
    for (input, place) in [("infra", "1-tune"), ("--all infra", "1-tune-all")] {
        let sandbox = Sandbox::new();
        sandbox.write("infra/main.tf", group("\"web\"", "3"));
        sandbox.output(&format!("tune {input} {flags} {RELEASES}"));
        let patch = sandbox.read("outputs/infra/change.patch");
        let moved = format!("outputs/infra/earlier/{place}/change.patch");
        let ran = sandbox.run(&format!("run {input} {RELEASES}"));
        assert_says(&ran.stderr, &[&format!("patch -p1 < {moved}\n")]);
        assert_eq!(sandbox.read(&moved), patch);
    }
}

#[test]
fn a_table_is_set_aside_with_its_groups_and_another_environment_replaces_nothing() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "infra", "{ earlier = 1, web = 1 }");
    sandbox.write("a.tfvars", "").write("b.tfvars", "");
    for file in ["a", "a", "b"] {
        sandbox.output(&format!("run --all infra --var-file {file}.tfvars {RELEASES} --out out"));
    }
    for file in ["summary.json", "web/summary.json", "earlier-group/summary.json"] {
        assert_says(&sandbox.read(&format!("out/earlier/1-run-all/{file}")), &["a.tfvars"]);
        assert_says(&sandbox.read(&format!("out/{file}")), &["b.tfvars"]);
    }
    assert_eq!(sandbox.path("out/earlier").read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn an_interruption_says_which_groups_were_written() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, ".", "{ api = 1, web = 1 }");
    sandbox.write("api.yaml", "group: {from: .}\nruns: 1");
    // It would take hours.
    sandbox.write("web.yaml", "group: {from: .}\nruns: 10000000\nduration: 1000d");
    let mut command = sandbox.command("run --all . --no-charts --threads 1 --out out");
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    while !sandbox.path("out/web").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert_says(
        &String::from_utf8(ended.stderr).unwrap(),
        &["new results in their folders: api\n"],
    );
    assert!(sandbox.path("out/api/runs.csv").exists());
}
