//! What a definition shows beside the settings that are simulated. Nothing here is an error.

use super::field::Field;
use super::resource::Resource;
use super::tree::Node;
use super::{balancer, ingress};
use crate::model::BalancerKind;
use crate::model::facts::{Facts, Probe, Sender};

const GIBIBYTE: f64 = (1 << 30) as f64;

pub(super) fn read(group: &Field, resource: &Resource, neighbours: &[Resource]) -> Facts {
    let checks = resource.node.all(resource.dialect.health_checks);
    let mut probes = Vec::from_iter(checks.iter().map(|it| probe(Sender::Group, it, None)));
    if let Some((kind, _, backend)) = balancer::backend(group, resource, neighbours) {
        probes.extend(balancer_probe(kind, &backend));
    }
    Facts {
        resources: resources(&resource.node),
        probes,
        traffic_ports: balancer::traffic_ports(resource, neighbours)
            .into_iter()
            .flatten()
            .collect(),
        is_terraform: resource.dialect.is_terraform,
        ingress: ingress::read(resource, neighbours),
        immutable: Vec::new(),
    }
}

pub(super) fn resources(group: &Node) -> Vec<(&'static str, f64)> {
    let paths = ["instance_template.resources", "instance_template.resources_spec"];
    let Some(section) = paths.iter().flat_map(|it| group.all(it)).find(Node::is_map) else {
        return Vec::new();
    };
    let written = |key| section.all(key).pop().filter(|it| it.number() != Some(0.0));
    let amounts = [
        ("cores", written("cores").and_then(|it| it.number())),
        ("core_fraction", written("core_fraction").map_or(Some(100.0), |it| it.number())),
        ("memory", written("memory").as_ref().and_then(gibibytes)),
    ];
    amounts.into_iter().filter_map(|(key, amount)| Some((key, amount?))).collect()
}

/// Terraform counts gibibytes. The service counts bytes, or takes a unit, as in `2g`.
fn gibibytes(memory: &Node) -> Option<f64> {
    let text = memory.text()?.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number: f64 = number.trim().parse().ok()?;
    match unit.trim_end_matches(['i', 'b']) {
        "" if number >= f64::from(1 << 20) => Some(number / GIBIBYTE),
        "" | "g" => Some(number),
        "m" => Some(number / 1024.0),
        _ => None,
    }
}

/// The first check of a balancer's block for the group.
pub(super) fn balancer_probe(kind: BalancerKind, backend: &Node) -> Option<Probe> {
    let check = backend.all("healthcheck").into_iter().next()?;
    Some(match kind {
        BalancerKind::Network => probe(Sender::NetworkBalancer, &check, None),
        BalancerKind::Application => probe(Sender::ApplicationBalancer, &check, Some(backend)),
    })
}

/// Its protocol is `http` only for plain HTTP/1.1.
fn probe(sender: Sender, check: &Node, backend: Option<&Node>) -> Probe {
    const PROTOCOLS: [(&str, &str); 5] = [
        ("http_options", "http"),
        ("tcp_options", "tcp"),
        ("http_healthcheck", "http"),
        ("grpc_healthcheck", "grpc"),
        ("stream_healthcheck", "tcp"),
    ];
    let written = PROTOCOLS.iter().find_map(|(key, name)| Some((check.all(key).pop()?, *name)));
    let Some((options, protocol)) = written.filter(|(options, _)| options.is_map()) else {
        return Probe { sender, protocol: "unknown", port: None, path: None };
    };
    let holders = [&options, check].into_iter().chain(backend);
    let is_on =
        |key| holders.clone().flat_map(|it| it.all(key)).any(|it| it.truth() != Some(false));
    let protocol = match protocol {
        "http" if is_on("tls") || is_on("transport_settings") => "https",
        "http" if is_on("http2") => "http2",
        "http" if is_on("enable_proxy_protocol") => "proxy",
        other => other,
    };
    let mut ports = holders.flat_map(|it| [it.all("healthcheck_port"), it.all("port")].concat());
    Probe {
        sender,
        protocol,
        port: ports.find(|it| it.number() != Some(0.0)).and_then(|it| it.port()),
        path: options.all("path").pop().map_or(Some("/".to_owned()), |it| it.text()),
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::rc::Rc;

    use crate::import::{Files, Request, import};
    use crate::model::facts::{Facts, Sender};

    struct NoFiles;

    impl Files for NoFiles {
        fn read(&self, _: &Path) -> Result<String, String> {
            Err(String::new())
        }

        fn list(&self, _: &Path) -> Result<Vec<String>, String> {
            Err(String::new())
        }

        fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
            Ok(path.to_owned())
        }
    }

    fn facts(text: &str) -> Facts {
        let request = Request {
            path: Path::new("-"),
            source: "-",
            text: Some(text),
            is_piped: true,
            group: None,
            variables: &[],
            environment: &[],
            files: Rc::new(NoFiles),
        };
        import(&request).unwrap_or_else(|error| panic!("{error}")).definition.facts
    }

    const GROUP: &str = r#"resource "yandex_compute_instance_group" "web" {
  instance_template {
    resources {
      cores  = 4
      memory = 8
    }
    network_interface { security_group_ids = [yandex_vpc_security_group.web.id] }
  }
  scale_policy {
    fixed_scale { size = 3 }
  }
  allocation_policy { zones = ["ru-central1-a"] }
  deploy_policy { max_unavailable = 1 }
  health_check {
    tcp_options { port = 22 }
  }
  application_load_balancer {}
}
resource "yandex_alb_backend_group" "web" {
  http_backend {
    port             = 8080
    target_group_ids = [yandex_compute_instance_group.web.application_load_balancer[0].target_group_id]
    healthcheck {
      http_healthcheck { path = "/ping" }
    }
  }
}
resource "yandex_vpc_security_group" "other" {}
resource "yandex_vpc_security_group" "web" {
  ingress {
    protocol       = "TCP"
    port           = 8080
    v4_cidr_blocks = ["198.18.235.0/24"]
  }
  ingress {
    protocol       = "UDP"
    v4_cidr_blocks = var.unknown
  }
}
resource "yandex_vpc_security_group_rule" "probes" {
  security_group_binding = yandex_vpc_security_group.web.id
  direction              = "ingress"
  from_port              = 9000
  to_port                = 9100
  predefined_target      = "loadbalancer_healthchecks"
}
variable "unknown" {}
"#;

    #[test]
    fn the_machine_the_probes_and_the_rules_are_read() {
        let Facts { resources, probes, traffic_ports, ingress, .. } = facts(GROUP);
        assert_eq!(resources, [("cores", 4.0), ("core_fraction", 100.0), ("memory", 8.0)]);
        let probes = Vec::from_iter(probes.iter().map(|it| (it.sender, it.protocol, it.port)));
        let balancers = (Sender::ApplicationBalancer, "http", Some(8080));
        assert_eq!(probes, [(Sender::Group, "tcp", Some(22)), balancers]);
        assert_eq!(traffic_ports, [8080]);
        let rules = ingress.unwrap().into_iter().map(|it| (it.ports, it.admits_balancer_probes));
        assert_eq!(Vec::from_iter(rules), [(8080..=8080, [true, false]), (9000..=9100, [true; 2])]);

        for (old, new) in [
            ("\"ingress\"", "\"egress\""),
            (
                "binding = yandex_vpc_security_group.web",
                "binding = yandex_vpc_security_group.other",
            ),
        ] {
            assert_eq!(facts(&GROUP.replace(old, new)).ingress.unwrap().len(), 1, "{new}");
        }
    }

    #[test]
    fn what_is_unknown_may_admit_anything() {
        for (old, new) in [
            ("group.web.id]", "group.web.id, \"enp0\"]"),
            ("[yandex_vpc_security_group.web.id]", "var.unknown"),
            ("\"UDP\"", "\"ANY\""),
            ("\"UDP\"", "var.unknown"),
            ("= 9100", "= var.unknown"),
            ("binding = yandex_vpc_security_group.web.id", "binding = var.unknown"),
            ("  direction ", "  for_each = var.unknown\n  direction "),
            (
                "  ingress {",
                "  dynamic \"ingress\" {\nfor_each = var.unknown\ncontent {}\n}\ningress {",
            ),
            ("variable", "module \"far\" { source = \"a/b/c\" }\nvariable"),
        ] {
            let rules = facts(&GROUP.replacen(old, new, 1)).ingress.unwrap();
            assert!(
                rules.iter().any(|it| it.sources == ["unknown"] && it.ports.contains(&1)),
                "{new}"
            );
        }
        assert_eq!(facts(&GROUP.replace("[yandex_vpc_security_group.web.id]", "[]")).ingress, None);
    }

    #[test]
    fn the_service_counts_memory_in_bytes_or_with_a_unit() {
        for memory in ["'4294967296'", "4g", "4096MB"] {
            let text = format!(
                "instanceTemplate: {{resourcesSpec: {{memory: {memory}, coreFraction: '20'}}}}\n\
                 scalePolicy: {{fixedScale: {{size: 2}}}}\ndeployPolicy: {{maxExpansion: 1}}\n\
                 allocationPolicy: {{zones: [{{zoneId: a}}]}}"
            );
            assert_eq!(facts(&text).resources, [("core_fraction", 20.0), ("memory", 4.0)]);
        }
    }
}
