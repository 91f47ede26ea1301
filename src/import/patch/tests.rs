use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Attempt, Editor, Folder, Obstacle, Texts, diff};
use crate::change::*;
use crate::import::{Files, Request, Variables};
use crate::model::Check;

const GROUP: &str = r#"resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = 3 }
  }
  allocation_policy {
    zones = ["ru-central1-a"]
  }
  deploy_policy {
    max_unavailable = 3
    max_expansion   = 0
  }
}
"#;

const SPECIFICATION: &str = "\
instance_template:
  metadata: {user-data: '${init}'}
scale_policy: {fixed_scale: {size: 3}}
deploy_policy:
  max_unavailable: \"3\"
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
    fn name(&self, file: &Path) -> Result<String, Obstacle> {
        let name = file.strip_prefix("in").map_err(|_| Obstacle::Outside)?;
        Ok(name.display().to_string())
    }

    fn original(&self, file: &Path) -> Option<String> {
        self.0.get(file).cloned()
    }
}

#[derive(Default)]
struct Case {
    files: Vec<(&'static str, String)>,
    group: Option<&'static str>,
    variables: Vec<Variables>,
}

/// The name of each changed file, followed by its new lines.
type Added = Result<Vec<String>, Vec<Obstacle>>;

fn case(files: &[(&'static str, &str)]) -> Case {
    Case {
        files: files.iter().map(|(name, it)| (*name, it.to_string())).collect(),
        ..Case::default()
    }
}

impl Case {
    fn patch(&self, changes: &[(&'static Key, Value)]) -> Added {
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
        let changes =
            Vec::from_iter(changes.iter().cloned().map(|(key, value)| Change { key, value }));
        let editor = Editor::new(&request, &tree, &|_| None).unwrap();
        let Attempt { obstacles, texts, .. } =
            editor.attempt(&Texts::new(), &changes, Some(Check::default()));
        let mut added = Vec::new();
        for (path, new) in &texts {
            added.push(tree.name(path).unwrap());
            let lines = diff::lines(&tree.0[path], new).into_iter().filter(|it| it.0 == '+');
            added.extend(lines.map(|(_, line)| line.trim_end_matches('\n').to_owned()));
        }
        if obstacles.is_empty() { Ok(added) } else { Err(obstacles) }
    }

    fn resized(&self) -> Added {
        self.patch(&[(&SIZE, Value::Count(4))])
    }
}

fn lines(lines: &[&str]) -> Added {
    Ok(lines.iter().map(|it| it.to_string()).collect())
}

fn sized(expression: &str, more: &str) -> String {
    GROUP.replace("size = 3", &format!("size = {expression}")) + more
}

fn two_zones() -> (&'static Key, Value) {
    (&ZONES, Value::Zones(vec!["ru-central1-a".to_owned(), "ru-central1-b".to_owned()]))
}

#[test]
fn literals_change_in_place_and_new_keys_keep_the_alignment() {
    let changes = [
        (&SIZE, Value::Count(4)),
        (&MAX_UNAVAILABLE, Value::Count(1)),
        (&MAX_DELETING, Value::Count(2)),
        (&STARTUP_DURATION, Value::Time(60_000)),
    ];
    let expected = [
        "main.tf",
        "    fixed_scale { size = 4 }",
        "    max_unavailable = 1",
        "",
        "    startup_duration = 60",
        "    max_deleting     = 2",
    ];
    assert_eq!(case(&[("in/main.tf", GROUP)]).patch(&changes), lines(&expected));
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
        assert_eq!(case(&files).resized(), lines(&expected));
    }
    let files = case(&[("in/main.tf", &variable), ("in/prod.tfvars", "on = true\n")]);
    let prod = Case { variables: vec![Variables::File("in/prod.tfvars".into())], ..files };
    assert_eq!(prod.resized(), lines(&["prod.tfvars", "n  = 4"]));
}

#[test]
fn a_value_that_is_shared_or_computed_is_by_hand() {
    let disk = "resource \"yandex_compute_disk\" \"d\"";
    for (other, address) in [
        (format!("{disk} {{ count = var.n }}"), "yandex_compute_disk.d[3]"),
        (
            format!("{disk} {{ name = \"${{var.n}}-${{yandex_vpc_network.n.id}}\" }}"),
            "yandex_compute_disk.d.name",
        ),
        ("module \"far\" {\n source = \"a/b/c\"\n n = var.n\n}".to_owned(), "module.far.n"),
    ] {
        let text = sized("var.n", &format!("variable \"n\" {{ default = 3 }}\n{other}\n"));
        assert_eq!(
            case(&[("in/main.tf", &text)]).resized(),
            Err(vec![Obstacle::SideEffect(address.into())])
        );
    }
    let text = sized("var.n + 1", "variable \"n\" { default = 2 }\n");
    assert_eq!(case(&[("in/main.tf", &text)]).resized(), Err(vec![Obstacle::NoPlace]));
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
  cfg      = each.value
}
"#;
    let module = sized("var.cfg.size", "variable \"cfg\" {}\n")
        .replace("able = 3", "able = try(var.cfg.out, 3)");
    let files = case(&[("in/main.tf", root), ("in/pool/main.tf", &module)]);
    let api = Case { group: Some("module.pool[\"api\"]"), ..files };
    let changes = [(&SIZE, Value::Count(4)), (&MAX_UNAVAILABLE, Value::Count(1))];
    assert_eq!(api.patch(&changes), lines(&["main.tf", "    api = { size = 4, out = 1 }"]));
    let other =
        "module.pool[\"web\"].yandex_compute_instance_group.web.deploy_policy.max_expansion";
    assert_eq!(
        api.patch(&[(&MAX_EXPANSION, Value::Count(2))]),
        Err(vec![Obstacle::SideEffect(other.into())])
    );

    let root = root.replace("    web =", "    db = { size = 3 }\n    web =");
    let files = case(&[("in/main.tf", &root), ("in/pool/main.tf", &module)]);
    let api = Case { group: Some("module.pool[\"api\"]"), ..files };
    assert_eq!(
        api.patch(&[(&MAX_EXPANSION, Value::Count(2))]),
        Err(vec![Obstacle::SideEffect("pool[db].web, pool[web].web".into())])
    );
}

#[test]
fn a_zone_is_added_to_a_list_or_by_its_count_and_its_subnet_may_follow() {
    let more = "resource \"yandex_vpc_subnet\" \"s\" {\n  for_each = toset(local.all)\n  zone = each.key\n}\n";
    let template = "  instance_template {\n    network_interface {\n      \
                    subnet_ids = [for it in local.own : yandex_vpc_subnet.s[it].id]\n    }\n  }\n  scale_policy";
    let group =
        GROUP.replace("[\"ru-central1-a\"]", "local.own").replace("  scale_policy", template);
    for (own, expected) in [
        ("[\"ru-central1-a\"]", "  own = [\"ru-central1-a\", \"ru-central1-b\"]"),
        ("slice(local.all, 0, local.n)", "  n = 2"),
    ] {
        let all = "all = [\"ru-central1-a\", \"ru-central1-b\"]";
        let text = format!("{group}{more}locals {{\n  {all}\n  own = {own}\n  n = 1\n}}\n");
        assert_eq!(
            case(&[("in/main.tf", &text)]).patch(&[two_zones()]),
            lines(&["main.tf", expected])
        );
    }
    assert_eq!(case(&[("in/main.tf", GROUP)]).patch(&[two_zones()]), Err(vec![Obstacle::NoSubnet]));
}

#[test]
fn no_zone_is_added_beside_one_without_a_name() {
    for variable in ["", "default = \"ru-central1-a\"\nsensitive = true"] {
        let text = GROUP.replace("\"ru-central1-a\"", "var.zone")
            + &format!("variable \"zone\" {{\n{variable}\n}}\n");
        assert_eq!(
            case(&[("in/main.tf", &text)]).patch(&[two_zones()]),
            Err(vec![Obstacle::UnnamedZone])
        );
    }
}

#[test]
fn a_module_s_default_is_overridden_by_its_caller() {
    let module = sized("var.n", "variable \"n\" { default = 3 }\n");
    let root = "module \"pool\" {\n  source = \"../pool\"\n}\n";
    let files = case(&[("in/main.tf", root), ("pool/main.tf", &module)]);
    assert_eq!(files.resized(), lines(&["main.tf", "  n      = 4"]));
    assert_eq!(files.patch(&[(&MAX_UNAVAILABLE, Value::Count(1))]), Err(vec![Obstacle::Outside]));
}

#[test]
fn a_value_from_the_command_line_is_by_hand() {
    let files = case(&[("in/main.tf", &sized("var.n", "variable \"n\" {}\n"))]);
    let variables = vec![Variables::One { name: "n".into(), value: "3".into() }];
    assert_eq!(Case { variables, ..files }.resized(), Err(vec![Obstacle::Flag("--var n".into())]));
}

fn behind(backend: &str, check: &str) -> Case {
    let text = GROUP.replacen(
        "  deploy_policy",
        "  application_load_balancer {}\n  deploy_policy",
        1,
    ) + "variable \"path\" { default = \"/ping\" }\n\
           resource \"yandex_alb_backend_group\" \"lb\" {\n  http_backend {\n    port = 8080\n    \
           target_group_ids = [yandex_compute_instance_group.web.application_load_balancer[0].target_group_id]\n"
        + &format!("    {backend}\n    healthcheck {{\n      {check}\n    }}\n  }}\n}}\n");
    case(&[("in/main.tf", &text)])
}

#[test]
fn a_new_check_is_copied_only_from_a_plain_one() {
    let (changes, plain) = (
        [(&HEALTH_CHECK, Value::Check(Check::default()))],
        "http_healthcheck { path = \"/ping\" }",
    );
    let added = behind("", plain).patch(&changes).unwrap().join("\n");
    assert!(added.contains("port = 8080\n      path = \"/ping\" # must not depend"), "{added}");
    for (backend, check) in [
        ("http2 = true", plain),
        ("tls {}", plain),
        ("enable_proxy_protocol = true", plain),
        ("", "grpc_healthcheck {}"),
        ("", "stream_healthcheck {}"),
        ("", "http_healthcheck { path = \"/health/Readiness\" }"),
        ("", "http_healthcheck { path = \"/ping?token=1\" }"),
        ("", "http_healthcheck { path = var.path }"),
        ("", "http_healthcheck { host = \"shop\" }"),
    ] {
        assert_eq!(
            behind(backend, check).patch(&changes),
            Err(vec![Obstacle::NoEndpoint]),
            "{backend}{check}"
        );
    }
}

#[test]
fn the_block_for_an_application_balancer_is_never_edited() {
    for (change, obstacle) in [
        ((&IGNORE_HEALTH_CHECKS, Value::Flag(true)), Obstacle::NeverSent),
        ((&OPENING_DEADLINE, Value::Time(60_000)), Obstacle::ReplacesGroup),
    ] {
        assert_eq!(behind("", "").patch(&[change]), Err(vec![obstacle]));
    }
}

#[test]
fn a_specification_keeps_its_style() {
    let changes = [
        (&SIZE, Value::Count(4)),
        (&MAX_UNAVAILABLE, Value::Count(1)),
        (&STARTUP_DURATION, Value::Time(60_000)),
        (&HEALING_ACTION, Value::Word("recreate")),
    ];
    let expected = [
        "web.yaml",
        "scale_policy: {fixed_scale: {size: 4}}",
        "  max_unavailable: \"1\"",
        "  startup_duration: 60s",
        "auto_healing_policy:",
        "  auto_healing_action: RECREATE",
    ];
    assert_eq!(case(&[("in/web.yaml", SPECIFICATION)]).patch(&changes), lines(&expected));
    let windows = case(&[("in/web.yaml", &SPECIFICATION.replace('\n', "\r\n"))]).patch(&changes);
    assert_eq!(
        windows.unwrap()[1..],
        Vec::from_iter(expected[1..].iter().map(|it| format!("{it}\r")))
    );

    let rest = "{\n \"scalePolicy\": {\"fixedScale\": {\"size\": \"3\"}},\n \"deployPolicy\": {\n  \
                \"maxUnavailable\": \"3\"\n },\n \"allocationPolicy\": {\"zones\": [{\"zoneId\": \"ru-central1-a\"}]}\n}";
    let expected = ["web.json", "  \"maxUnavailable\": \"3\",", "  \"maxExpansion\": 1"];
    assert_eq!(
        case(&[("in/web.json", rest)]).patch(&[(&MAX_EXPANSION, Value::Count(1))]),
        lines(&expected)
    );
}

#[test]
fn an_anchor_an_alias_and_a_placeholder_are_by_hand() {
    let text = SPECIFICATION.replace("size: 3", "size: &n 3").replace("\"3\"", "*n");
    let (files, alias) =
        (case(&[("in/web.yaml", &text)]), "document.deploy_policy.max_unavailable");
    assert_eq!(files.resized(), Err(vec![Obstacle::SideEffect(alias.into())]));
    assert!(files.patch(&[(&MAX_UNAVAILABLE, Value::Count(1))]).is_err());

    let files = case(&[("in/web.yaml", &SPECIFICATION.replace("size: 3", "size: ${n}"))]);
    let variables = vec![Variables::One { name: "n".into(), value: "3".into() }];
    assert_eq!(Case { variables, ..files }.resized(), Err(vec![Obstacle::Placeholder]));
}

#[test]
fn a_line_with_a_comment_or_with_text_is_by_hand() {
    let text = sized("var.web.n", "variable \"web\" {}\n");
    let values = "web = { n = 3, db = \"swordfish\" }\n";
    let commented = GROUP.replace("size = 3 }", "size = 3 } # swordfish");
    for files in [
        vec![("in/main.tf", &*text), ("in/terraform.tfvars", values)],
        vec![("in/main.tf", &commented)],
    ] {
        assert_eq!(case(&files).resized(), Err(vec![Obstacle::Private]));
    }
}

#[test]
fn a_hunk_fits_one_place_before_the_patch_and_none_after() {
    let hunk = |old, new| {
        let text = diff::unified("f", Some(old), new, &|line| !line.starts_with('#'));
        text.map(|it| it.lines().skip(2).collect::<Vec<_>>().join("|"))
    };
    assert_eq!(hunk("#\na\n#\n", "#\nb\n#\n"), Ok("@@ -2,1 +2,1 @@|-a|+b".to_owned()));
    assert_eq!(hunk("#\na\n", "#\na\nb\n"), Ok("@@ -2,1 +2,2 @@| a|+b".to_owned()));
    for (old, new) in
        [("a\n#\na\n#\n", "a\n#\nb\n#\n"), ("a\n#\n", "a\n#\nb\n"), ("#\na\n#\n", "#\na\nb\n#\n")]
    {
        assert_eq!(hunk(old, new), Err(Obstacle::Ambiguous), "{new}");
    }
}
