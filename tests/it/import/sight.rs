//! What an imported check sees.

use super::{group, group_block};
use crate::support::Sandbox;

const TARGETS: &str = "yandex_compute_instance_group.web.load_balancer[0].target_group_id";

fn network(listener: &str, check: &str) -> String {
    format!(
        r#"resource "yandex_lb_network_load_balancer" "web" {{
  listener {{
    {listener}
  }}
  attached_target_group {{
    target_group_id = {TARGETS}
    healthcheck {{
      {check}
    }}
  }}
}}"#
    )
}

fn application(check: &str) -> String {
    format!(
        r#"resource "yandex_alb_backend_group" "web" {{
  stream_backend {{
    port             = 80
    target_group_ids = [{TARGETS}]
    healthcheck {{
      {check}
    }}
  }}
}}"#
    )
}

/// What the group's check and the balancer's see.
fn sight(check: &str, balancer: &str) -> String {
    let link = if balancer.contains("alb") { "application_load_balancer" } else { "load_balancer" };
    let rest = format!("{link} {{}}\nhealth_check {{\n{check}\n}}");
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", group_block("web", "2", &rest)).write("more.tf", balancer);
    let group = group(&sandbox, ".");
    ["health_check", "balancer"].map(|it| group[it]["sees"].as_str().unwrap_or("-")).join(" ")
}

#[test]
fn a_tcp_check_sees_the_port_that_gets_traffic_and_otherwise_the_host() {
    let (http, tcp) =
        ("http_options { port = 9000 }", |port| format!("tcp_options {{ port = {port} }}"));
    assert_eq!(sight(http, &network("port = 80", http)), "- -");
    assert_eq!(sight(&tcp("80"), ""), "port -");
    assert_eq!(sight(&tcp("22"), ""), "host -");
    assert_eq!(sight(&tcp("80"), &network("port = 80", &tcp("81"))), "port host");
    assert_eq!(sight(&tcp("80"), &network("port = 80\ntarget_port = 81", &tcp("81"))), "host port");
    assert_eq!(sight(&tcp("81"), &application("stream_healthcheck {}")), "host port");
    assert_eq!(
        sight(&tcp("80"), &application("stream_healthcheck { receive = \"OK\" }")),
        "port -"
    );
    assert_eq!(sight(http, &application("healthcheck_port = 22\nstream_healthcheck {}")), "- host");
}

#[test]
fn a_port_that_cannot_be_worked_out_is_taken_for_the_right_one() {
    let unknown = "data.external.it.result.port";
    let check = format!("tcp_options {{ port = {unknown} }}");
    assert_eq!(sight(&check, &network("port = 80", &check)), "port port");
    let known = "tcp_options { port = 81 }";
    assert_eq!(sight(known, &network(&format!("port = {unknown}"), known)), "port port");
}
