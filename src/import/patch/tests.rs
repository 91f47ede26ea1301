use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};

use super::{Barred, Chore, Folder, Obstacle, diff, write};
use crate::import::{Files, Request, Variables};

const GROUP: &str = r#"resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = 3 }
  }
  allocation_policy {
    zones = ["ru-central1-a"]
  }
  deploy_policy {
    max_unavailable = 3 # all at once
    max_expansion   = 0
  }
}
"#;

const SPECIFICATION: &str = "\
instance_template:
  metadata: {user-data: '${init}'}
scale_policy: {fixed_scale: {size: 3}}
deploy_policy:
  max_unavailable: \"3\"  # all at once
allocation_policy:
  zones:
  - zone_id: ru-central1-a
";

#[derive(Clone)]
struct Tree(BTreeMap<PathBuf, String>);

impl Files for Tree {
    fn read(&self, path: &Path) -> Result<String, String> {
        self.0.get(path).cloned().ok_or_else(String::new)
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        let inside = self.0.keys().filter(|it| it.parent() == Some(directory));
        let names = Vec::from_iter(inside.map(|it| it.file_name().unwrap().display().to_string()));
        if names.is_empty() { Err(String::new()) } else { Ok(names) }
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
        Ok(path.to_owned())
    }
}

impl Folder for Tree {
    fn name(&self, file: &Path) -> Result<String, Barred> {
        let name = file.strip_prefix("in").map_err(|_| Barred::Outside)?;
        Ok(name.display().to_string())
    }

    fn preamble(&self, _: &Path) -> &'static str {
        ""
    }
}

#[derive(Default)]
struct Case {
    files: Vec<(&'static str, String)>,
    group: Option<&'static str>,
    variables: Vec<Variables>,
}

struct Patched {
    /// Each changed line, with its sign, and the name of its file before the first.
    lines: Vec<String>,
    diff: String,
    chores: Vec<Chore>,
}

fn case(files: &[(&'static str, &str)]) -> Case {
    Case {
        files: files.iter().map(|(name, it)| (*name, it.to_string())).collect(),
        ..Case::default()
    }
}

impl Case {
    fn patch(&self, changes: Value) -> Patched {
        let tree =
            Tree(self.files.iter().map(|(name, text)| (name.into(), text.clone())).collect());
        let (first, text) = &self.files[0];
        let is_folder = first.ends_with(".tf");
        let source = if is_folder { "in" } else { first };
        let request = Request {
            path: Path::new(source),
            source,
            text: (!is_folder).then_some(text),
            is_piped: false,
            group: self.group,
            variables: &self.variables,
            environment: &[],
            files: Rc::new(tree.clone()),
        };
        let changes = Vec::from_iter(changes.as_object().unwrap().clone());
        let patch = write(&request, &changes, &tree).unwrap();
        let mut lines = Vec::new();
        for (path, new) in &patch.texts {
            lines.push(tree.name(path).ok().unwrap());
            let changed = diff::lines(&tree.0[path], new).into_iter().filter(|it| it.0 != ' ');
            lines.extend(
                changed.map(|(sign, line)| format!("{sign}{}", line.trim_end_matches('\n'))),
            );
        }
        Patched { lines, diff: patch.diff(&tree, &tree).unwrap(), chores: patch.chores }
    }
}

impl Patched {
    fn added(&self) -> Vec<&str> {
        let kept = self.lines.iter().filter(|it| !it.starts_with('-'));
        kept.map(|it| it.strip_prefix('+').unwrap_or(it)).collect()
    }

    fn obstacles(&self) -> Vec<Obstacle> {
        let obstacle = |chore: &Chore| match chore {
            Chore::Unwritten { obstacle, .. } => Some(obstacle.clone()),
            _ => None,
        };
        self.chores.iter().filter_map(obstacle).collect()
    }
}

fn sized(expression: &str, more: &str) -> String {
    GROUP.replace("size = 3", &format!("size = {expression}")) + more
}

#[test]
fn literals_change_in_place_and_new_keys_keep_the_alignment() {
    let changes = json!({
        "size": 4, "max_unavailable": 1, "max_deleting": 2, "startup_duration": "1m",
        "zones": ["ru-central1-a", "ru-central1-b"],
    });
    let patched = case(&[("in/main.tf", GROUP)]).patch(changes);
    let expected = [
        "main.tf",
        "    fixed_scale { size = 4 }",
        "    zones = [\"ru-central1-a\", \"ru-central1-b\"]",
        "    max_unavailable = 1 # all at once",
        "",
        "    startup_duration = 60",
        "    max_deleting     = 2",
    ];
    assert_eq!(patched.added(), expected);
    assert_eq!(patched.chores, [Chore::Subnets(vec!["ru-central1-b".to_owned()])]);
}

#[test]
fn a_value_changes_where_it_comes_from() {
    let variable = sized("var.n", "variable \"n\" { default = 3 }\n");
    let local =
        sized("local.n", "locals {\n  n = var.on ? 3 : 1\n}\nvariable \"on\" { default = true }\n");
    let decoded = sized("yamldecode(file(\"sizes.yaml\")).web", "");
    for (files, expected) in [
        (vec![("in/main.tf", &*variable)], ["main.tf", "variable \"n\" { default = 4 }"]),
        (
            vec![("in/main.tf", &variable), ("in/terraform.tfvars", "n = \"2\"")],
            ["terraform.tfvars", "n = \"4\""],
        ),
        (
            vec![("in/main.tf", &variable), ("in/a.auto.tfvars.json", "{\"n\": 2}")],
            ["a.auto.tfvars.json", "{\"n\": 4}"],
        ),
        (vec![("in/main.tf", &local)], ["main.tf", "  n = var.on ? 4 : 1"]),
        (
            vec![("in/main.tf", &decoded), ("in/sizes.yaml", "web: 3\ndb: 3\n")],
            ["sizes.yaml", "web: 4"],
        ),
    ] {
        assert_eq!(case(&files).patch(json!({"size": 4})).added(), expected);
    }
    let files = case(&[("in/main.tf", &variable), ("in/prod.tfvars", "on = true\n")]);
    let prod = Case { variables: vec![Variables::File("in/prod.tfvars".into())], ..files };
    assert_eq!(prod.patch(json!({"size": 4})).added(), ["prod.tfvars", "n  = 4"]);
}

#[test]
fn a_shared_value_changes_where_it_is_used() {
    for other in [
        "resource \"yandex_compute_disk\" \"d\" { count = var.n }",
        "resource \"yandex_compute_disk\" \"d\" { name = \"${var.n}-${yandex_vpc_network.n.id}\" }",
        "module \"far\" {\n source = \"a/b/c\"\n n = var.n\n}",
    ] {
        let text = sized("var.n", &format!("variable \"n\" {{ default = 3 }}\n{other}\n"));
        let patched = case(&[("in/main.tf", &text)]).patch(json!({"size": 4}));
        assert_eq!(patched.added(), ["main.tf", "    fixed_scale { size = 4 }"], "{other}");
    }
    let text =
        sized("var.n", "variable \"n\" { default = 3 }\n").replace("able = 3", "able = var.n");
    let patched = case(&[("in/main.tf", &text)]).patch(json!({"size": 4, "max_unavailable": 1}));
    assert_eq!(
        patched.added()[1..],
        ["    fixed_scale { size = 4 }", "    max_unavailable = 1 # all at once"]
    );
}

#[test]
fn other_groups_stay_as_they_are() {
    let root = r#"locals {
  groups = {
    api = { size = 3 }
    web = { size = 3 }
  }
}
module "pool" {
  source   = "./pool"
  for_each = local.groups
  name     = each.key
  cfg      = each.value
}
"#;
    let module = sized("var.cfg.size", "variable \"cfg\" {}\nvariable \"name\" {}\n")
        .replace("able = 3", "able = try(var.cfg.out, 3)");
    let files = case(&[("in/main.tf", root), ("in/pool/main.tf", &module)]);
    let changes = json!({"size": 4, "max_unavailable": 1, "max_expansion": 2, "max_deleting": 1});
    let expected = [
        "main.tf",
        "    api = { size = 4, out = 1 }",
        "pool/main.tf",
        "    max_expansion   = var.name == \"api\" ? 2 : 0",
        "    max_deleting    = var.name == \"api\" ? 1 : null",
    ];
    assert_eq!(
        Case { group: Some("module.pool[\"api\"]"), ..files }.patch(changes).added(),
        expected
    );
}

#[test]
fn a_zone_is_added_by_its_count_or_for_one_group_alone() {
    let changes = json!({"zones": ["ru-central1-a", "ru-central1-b"]});
    let added = |zones: &str| {
        let text = GROUP.replace(r#"["ru-central1-a"]"#, zones).replacen(
            "{\n",
            "{\n  for_each = local.pools\n",
            1,
        ) + "locals {\n  pools = {\n    api = { n = 1 }\n    web = { n = 2 }\n  }\n  \
               all = [\"ru-central1-a\", \"ru-central1-b\"]\n}\n";
        let files = case(&[("in/main.tf", &text)]);
        Case { group: Some("web[api]"), ..files }.patch(changes.clone()).added()[1..].concat()
    };
    assert_eq!(added("slice(local.all, 0, each.value.n)"), "    api = { n = 2 }");
    let edit = added("slice(local.all, 0, each.value.n + 0)");
    assert!(edit.contains(r#"each.key == "api" ? ["ru-central1-b"] : []"#), "{edit}");
}

#[test]
fn no_zone_is_added_beside_one_without_a_name() {
    for variable in ["", "default = \"ru-central1-a\"\nsensitive = true"] {
        let text = GROUP.replace("\"ru-central1-a\"", "var.zone")
            + &format!("variable \"zone\" {{\n{variable}\n}}\n");
        let patched =
            case(&[("in/main.tf", &text)]).patch(json!({"zones": ["zone-1", "ru-central1-a"]}));
        assert_eq!((patched.obstacles(), &*patched.diff), (vec![Obstacle::UnnamedZone], ""));
    }
}

#[test]
fn a_modules_default_is_overridden_by_its_caller() {
    let module =
        sized("var.scale.size", "variable \"scale\" {\n  default = { size = 3, spare = 1 }\n}\n")
            .replace("= 0", "= var.scale.spare");
    let root = "module \"pool\" {\n  source = \"../pool\"\n}\n";
    let files = case(&[("in/main.tf", root), ("pool/main.tf", &module)]);
    let patched = files.patch(json!({"size": 4, "max_unavailable": 1}));
    assert_eq!(
        patched.added(),
        ["main.tf", "", "  scale = {", "    size  = 4", "    spare = 1", "  }"]
    );
    assert_eq!(patched.obstacles(), [Obstacle::File("pool/main.tf:9".into(), Barred::Outside)]);
}

#[test]
fn a_value_from_the_command_line_is_left() {
    let files = case(&[("in/main.tf", &sized("var.n", "variable \"n\" {}\n"))]);
    let given = Variables::One { name: "n".into(), value: "3".into() };
    let patched = Case { variables: vec![given], ..files }.patch(json!({"size": 4}));
    assert_eq!((patched.obstacles(), &*patched.diff), (vec![Obstacle::Flag("--var n".into())], ""));
}

fn behind(balancer: &str) -> String {
    GROUP.replacen("  deploy_policy", "  load_balancer {}\n  deploy_policy", 1)
        + "resource \"yandex_lb_network_load_balancer\" \"lb\" {\n  attached_target_group {\n    \
           target_group_id = yandex_compute_instance_group.web.load_balancer[0].target_group_id\n    \
           healthcheck {\n      "
        + balancer
        + "\n    }\n  }\n}\n"
}

#[test]
fn a_new_check_asks_what_the_balancer_asks_or_else_its_owner() {
    let changes = json!({"health_check": {"interval": "10s", "timeout": "5s"}, "max_checking_health_duration": "20m"});
    let text = behind("http_options {\nport = 8080\npath = \"/ping\"\n}");
    let patched = case(&[("in/main.tf", &text)]).patch(changes.clone());
    let expected = "main.tf health_check { interval = 10 timeout = 5 http_options { port = 8080 \
                    path = \"/ping\" } } max_checking_health_duration = 1200";
    assert_eq!(Vec::from_iter(patched.added().join(" ").split_whitespace()).join(" "), expected);
    assert_eq!(patched.chores, []);

    let [port, path] = ["web_health_check_port", "web_health_check_path"].map(str::to_owned);
    for (text, names) in [
        (behind("tcp_options { port = 8080 }"), vec![path.clone()]),
        (behind("tcp_options { port = 22 }"), vec![port.clone(), path.clone()]),
        (GROUP.to_owned(), vec![port, path]),
    ] {
        let patched = case(&[("in/main.tf", &text)]).patch(changes.clone());
        assert_eq!(patched.diff.matches("+variable ").count(), names.len());
        assert_eq!(patched.chores, [Chore::Variables(names)]);
    }
    let patched = case(&[("in/web.yaml", SPECIFICATION)]).patch(changes);
    assert_eq!(patched.obstacles(), [Obstacle::NoEndpoint, Obstacle::NeedsCheck]);
}

#[test]
fn an_http_check_takes_the_place_of_a_tcp_one() {
    let check =
        "  health_check {\n    interval = 5\n    tcp_options { port = 22 }\n  }\n  deploy_policy";
    let text = behind("http_options {\nport = 8080\n}").replacen("  deploy_policy", check, 1);
    let changes = json!({"health_check.sees": "application", "health_check.timeout": "3s", "balancer.interval": "4s"});
    let expected = [
        "main.tf",
        "    timeout  = 3",
        "    http_options {",
        "      port = 8080",
        "      path = \"/\"",
        "    }",
        "",
        "      interval = 4",
    ];
    assert_eq!(case(&[("in/main.tf", &text)]).patch(changes).added(), expected);
}

#[test]
fn a_specification_keeps_its_style() {
    let changes = json!({
        "size": 4, "max_unavailable": 1, "startup_duration": "1m", "auto_healing_action": "recreate",
        "zones": ["ru-central1-a", "ru-central1-b"],
    });
    let expected = [
        "web.yaml",
        "scale_policy: {fixed_scale: {size: 4}}",
        "  max_unavailable: \"1\"  # all at once",
        "  startup_duration: 60s",
        "  - zone_id: ru-central1-b",
        "auto_healing_policy:",
        "  auto_healing_action: RECREATE",
    ];
    assert_eq!(case(&[("in/web.yaml", SPECIFICATION)]).patch(changes.clone()).added(), expected);
    let windows = case(&[("in/web.yaml", &SPECIFICATION.replace('\n', "\r\n"))]).patch(changes);
    assert_eq!(
        windows.added()[1..],
        Vec::from_iter(expected[1..].iter().map(|it| format!("{it}\r")))
    );

    let rest = "{\n \"scalePolicy\": {\"fixedScale\": {\"size\": \"3\"}},\n \"deployPolicy\": {\n  \
                \"maxUnavailable\": \"3\"\n },\n \"allocationPolicy\": {\"zones\": [{\"zoneId\": \"ru-central1-a\"}]}\n}";
    let changes = json!({"max_expansion": 1, "zones": ["ru-central1-a", "ru-central1-b"]});
    let expected = [
        "  \"maxUnavailable\": \"3\",",
        "  \"maxExpansion\": 1",
        " \"allocationPolicy\": {\"zones\": [{\"zoneId\": \"ru-central1-a\"}, {\"zoneId\": \"ru-central1-b\"}]}",
    ];
    assert_eq!(case(&[("in/web.json", rest)]).patch(changes).added()[1..], expected);
}

#[test]
fn an_anchor_that_is_used_again_and_a_placeholder_are_left() {
    let text = SPECIFICATION.replace("size: 3", "size: &n 3").replace("\"3\"", "*n");
    let patched = case(&[("in/web.yaml", &text)]).patch(json!({"size": 4, "max_unavailable": 1}));
    assert_eq!(patched.added()[1..], ["  max_unavailable: 1  # all at once"]);
    assert_eq!(patched.obstacles(), [Obstacle::Shared("in/web.yaml:3".into())]);

    let files = case(&[("in/web.yaml", &SPECIFICATION.replace("size: 3", "size: ${n}"))]);
    let given = Variables::One { name: "n".into(), value: "3".into() };
    let patched = Case { variables: vec![given], ..files }.patch(json!({"size": 4}));
    assert_eq!(patched.obstacles(), [Obstacle::Placeholder("in/web.yaml:3".into())]);
}

#[test]
fn no_secret_is_shown() {
    let text = sized("var.n", "variable \"n\" {}\n");
    let values = "db = \"swordfish\"\nn = 3\n# swordfish: 1\n";
    let patched =
        case(&[("in/main.tf", &text), ("in/terraform.tfvars", values)]).patch(json!({"size": 4}));
    assert_eq!(
        patched.diff,
        "--- a/terraform.tfvars\n+++ b/terraform.tfvars\n@@ -2,1 +2,1 @@\n-n = 3\n+n = 4\n"
    );

    let text = sized("var.web.n", "variable \"web\" {}\n");
    let values = "web = { n = 3, db = \"swordfish\" }\n";
    let patched =
        case(&[("in/main.tf", &text), ("in/terraform.tfvars", values)]).patch(json!({"size": 4}));
    assert_eq!(patched.added(), ["main.tf", "    fixed_scale { size = 4 }"]);

    let text = GROUP.replace("all at once", "password swordfish");
    let patched =
        case(&[("in/main.tf", &text)]).patch(json!({"max_unavailable": 1, "max_expansion": 1}));
    assert_eq!(patched.obstacles(), [Obstacle::Private("in/main.tf:9".into())]);
    assert!(patched.diff.contains("+    max_expansion") && !patched.diff.contains("swordfish"));
}
