//! The platform, the spare zones and the ties.

use serde_json::{Value, json};

use super::{group, group_block};
use crate::support::Sandbox;

fn imported(template: &str, rest: &str, more: &str) -> Value {
    let block = group_block("web", "3", &format!("instance_template {{\n{template}\n}}\n{rest}"));
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", block.replace("\"north\", \"south\"", "\"ru-central1-a\"") + more);
    group(&sandbox, ".")
}

#[test]
fn a_spare_zone_has_a_subnet_in_the_group_s_network_and_its_platform() {
    let subnets = r#"
resource "yandex_vpc_network" "own" {}
resource "yandex_vpc_network" "other" {}
resource "yandex_vpc_subnet" "all" {
  for_each   = toset(["a", "b", "c", "d"])
  zone       = "ru-central1-${each.key}"
  network_id = yandex_vpc_network.own.id
}
resource "yandex_vpc_subnet" "far" {
  zone       = "ru-central1-e"
  network_id = yandex_vpc_network.other.id
}"#;
    let interface = "network_interface { subnet_ids = [yandex_vpc_subnet.all[\"a\"].id] }";
    let old = imported(interface, "", subnets);
    assert_eq!(
        [&old["platform"], &old["spare_zones"]],
        [&json!("standard-v1"), &json!(["ru-central1-b"])]
    );
    let new = imported(&format!("{interface}\nplatform_id = \"standard-v3\""), "", subnets);
    assert_eq!(new["spare_zones"], json!(["ru-central1-b", "ru-central1-d"]));
    assert_eq!(imported(interface, "", "").get("spare_zones"), None);
}

#[test]
fn each_tie_is_found_and_its_look_alike_is_not() {
    let placed = "placement_policy { placement_group_id = yandex_compute_placement_group.p.id }";
    let placement =
        |strategy| format!("resource \"yandex_compute_placement_group\" \"p\" {{ {strategy} }}");
    let variables = "variables = { name_1 = \"a\" }";
    for (template, rest, more, tie) in [
        ("filesystem { filesystem_id = \"f\" }", "", "", Some("file_store")),
        ("reserved_instance_pool_id = \"p\"", "", "", Some("reserved_pool")),
        ("boot_disk { disk_id = \"d\" }", "", "", Some("boot_disk")),
        ("boot_disk { mode = \"READ_WRITE\" }", "", "", None),
        ("name = \"{name_{instance.zone_id}}\"", variables, "", Some("zone_variables")),
        ("", "variables = { \"db_ru-central1-a\" = \"a\" }", "", Some("zone_variables")),
        ("metadata = { n = \"{name_{instance.index}}\" }", variables, "", Some("index_variables")),
        ("name = \"{name_1}-{instance.index}\"", variables, "", None),
        (placed, "", &placement("placement_strategy_spread = true"), Some("spread_placement")),
        (placed, "", &placement("placement_strategy_partitions = 3"), None),
    ] {
        let ties = imported(template, rest, more)["ties"].take();
        assert_eq!(ties, tie.map_or(Value::Null, |it| json!([it])), "{template} {rest} {more}");
    }
}
