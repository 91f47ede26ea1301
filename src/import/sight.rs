//! What a check can see, from its kind and its port.
//!
//! A port that cannot be worked out is no error: the check is then taken to be on the right one.

use super::field::Field;
use super::tree::Node;
use crate::model::Sees;
use crate::scenario::Setting;

const SSH: u32 = 22;

/// The `sees` of the group's check or of a balancer's. An HTTP or gRPC check needs none.
/// `effect` is what a failed check does to a VM, such as "healed".
/// `traffic` has the ports that balancers send traffic to, each None if it is unknown.
pub(super) fn read(check: &Field, traffic: &[Option<u32>], effect: &str) -> Option<Setting> {
    let is_there = |it: &Field| it.exists() && it.node().is_some_and(|it| it.unknown().is_none());
    let (tcp, stream) = (check.at("tcp_options"), check.at("stream_healthcheck"));
    let (options, port) = if is_there(&tcp) {
        (tcp.clone(), tcp.at("port"))
    } else if is_there(&stream) && !awaits_reply(&stream) {
        (stream, check.at("healthcheck_port"))
    } else {
        return None;
    };
    let number = port.node().and_then(Node::port);
    let is_elsewhere =
        |port| !traffic.is_empty() && traffic.iter().all(|it| it.is_some_and(|it| it != port));
    let (sees, what) = match number {
        Some(SSH) => (Sees::Host, "a TCP check of the SSH port"),
        Some(port) if is_elsewhere(port) => {
            (Sees::Host, "a TCP check of a port that the balancer sends no traffic to")
        }
        _ => (Sees::Port, "a TCP check"),
    };
    if sees == Sees::Host {
        options.warn(&format!(
            "is {what}, so it does not watch the application: a hung one still passes, and is \
             never {effect}"
        ));
    }
    let note = format!("{what} ({})", options.origin());
    Some(Setting { note, ..Setting::read("sees", sees.name(), &options) })
}

/// A stream check that expects some text back waits for the application.
fn awaits_reply(stream: &Field) -> bool {
    stream.at("receive").node().is_some_and(|text| text.text().is_none_or(|it| !it.is_empty()))
}
