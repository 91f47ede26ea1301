//! A patch assumes nothing about the application or the cloud.

use serde_json::json;

use super::{HANGS, OUTAGE, apply, edit, gate, imported, left_to_do, patch_text, tune};
use crate::support::{Sandbox, assert_says};

fn case(name: &str) -> Sandbox {
    super::case(&format!("tests/cases/cloud/{name}"))
}

#[test]
fn a_port_and_a_path_that_are_not_plainly_right_are_asked_for() {
    for (name, phrase) in [
        ("h2", "port PORT and path PATH"),
        ("nlbpg", "beside the TCP one"),
        ("nlbpg", "port PORT and path PATH"),
        ("nlbready", "port 8080 and path PATH"),
        ("nlb22sg", "security groups"),
    ] {
        let sandbox = case(name);
        assert_says(
            &left_to_do(&tune(&sandbox, &format!(". {HANGS}"))),
            &[phrase, "At which port and path"],
        );
        let patch = patch_text(&sandbox);
        let mut changed = patch.lines().filter(|it| it.starts_with(['+', '-']));
        assert!(changed.all(|it| !it.contains("_options") && !it.contains("checking")), "{patch}");
    }
}

#[test]
fn a_plain_check_is_copied_with_a_warning_and_a_tcp_check_is_kept() {
    let sandbox = case("nlbready");
    edit(&sandbox, "main.tf", "/ready", "/alive");
    let tcp =
        "  health_check {\n    tcp_options {\n      port = 8080\n    }\n  }\n  load_balancer {";
    edit(&sandbox, "main.tf", "  load_balancer {", tcp);
    let tuning = tune(&sandbox, &format!(". {HANGS}"));
    apply(&sandbox);
    assert_says(
        &sandbox.read("main.tf"),
        &["tcp_options", "\"/alive\" # must not depend on another service"],
    );
    assert_eq!(imported(&sandbox, ".")["health_check"].as_array().unwrap().len(), 2);
    assert_eq!(left_to_do(&tuning), "");
    sandbox.output(gate(&tuning));
}

#[test]
fn a_zone_is_patched_in_only_if_the_group_then_has_a_subnet_there() {
    let subnets = "resource \"yandex_vpc_subnet\" \"s\" {\n  \
                   for_each = toset([\"ru-central1-a\", \"ru-central1-b\", \"ru-central1-d\"])\n  \
                   zone = each.key\n}";
    for (ids, reason) in [
        ("", Some("new-zone-N is any zone")),
        ("[yandex_vpc_subnet.s[\"ru-central1-d\"].id]", Some("show no subnet there")),
        ("[for it in yandex_vpc_subnet.s : it.id]", None),
    ] {
        let sandbox = case("zoned");
        if !ids.is_empty() {
            edit(&sandbox, "main.tf", "variable \"subnet_ids\" {}", subnets);
            edit(&sandbox, "main.tf", "var.subnet_ids", ids);
        }
        let tuning = tune(&sandbox, &format!(". {}", OUTAGE.replace("central1-a", "central1-d")));
        apply(&sandbox);
        let zones = imported(&sandbox, ".")["zones"].take();
        match reason {
            Some(reason) => {
                assert_says(
                    &left_to_do(&tuning),
                    &["change zones from [ru-central1-d] to", reason],
                );
                assert_eq!(zones, json!(["ru-central1-d"]));
            }
            None => assert_eq!(zones, tuning["recommended"]["zones"]),
        }
    }
}
