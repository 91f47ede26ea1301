//! Adds a check that asks the application over HTTP. With a wrong port or path every VM fails it, so
//! they are copied only from a check that already asks in the same way.

use super::literal::Literal;
use super::search::Search;
use super::task::{Task, literal};
use super::{Entry, Obstacle, Work};
use crate::change::{CHECK_HEALTHY, CHECK_INTERVAL, CHECK_TIMEOUT, CHECK_UNHEALTHY, Value};
use crate::import::facts::balancer_probe;
use crate::model::{BalancerKind, Check};

const ON_THE_PATH: &str = "must not depend on another service: a failure restarts the VM";

impl Search {
    /// Beside the checks that the group has.
    pub fn new_check(&self, check: Check) -> Task {
        let (group, dialect) = (self.reading.resource(), self.reading.resource().dialect);
        let numbers = [
            (&CHECK_INTERVAL, Value::Time(check.interval)),
            (&CHECK_TIMEOUT, Value::Time(check.timeout)),
            (&CHECK_UNHEALTHY, Value::Count(check.unhealthy_threshold)),
            (&CHECK_HEALTHY, Value::Count(check.healthy_threshold)),
        ];
        let is_terraform = dialect.is_terraform;
        let entries = numbers.iter().map(|(key, value)| {
            Some((self.path_of(key)?.to_owned(), literal(key, value, is_terraform, !is_terraform)?))
        });
        let (entries, (port, path)) = (Option::<Vec<_>>::from_iter(entries), self.endpoint());
        let words = entries.iter().flatten().map(|(key, value)| format!("{key} {}", value.word()));
        let count = self.reading.checks().len();
        let work = Work::Check {
            numbers: words.collect(),
            port,
            path: path.clone(),
            is_second: count > 0,
        };

        let candidates = match (entries, port, path) {
            (Some(mut entries), Some(port), Some(path)) => {
                let options = [
                    ("port".to_owned(), Literal::Bare(port.to_string())),
                    ("path".to_owned(), Literal::Commented(path, ON_THE_PATH)),
                ];
                entries.push(("http_options".to_owned(), Literal::Block(options.into())));
                Ok(self.add(&group.node, dialect.health_checks, &Literal::Block(entries)))
            }
            (None, ..) => Err(Obstacle::NoPlace),
            _ => Err(Obstacle::NoEndpoint),
        };
        Task {
            entry: Entry { place: group.node.place.to_string(), work },
            candidates,
            paths: vec![dialect.health_checks.to_owned()],
            is_done: Box::new(move |after| after.checks().len() == count + 1),
            flaw: Box::new(|_| None),
        }
    }

    /// Whether a security group may keep a new check's probes out. Those of a network balancer
    /// already reach the port that is copied from it.
    pub fn may_block_probes(&self) -> bool {
        let paths = ["network_interface", "network_interface_specs"];
        let ids = |it| {
            self.reading.resource().node.all(&format!("instance_template.{it}.security_group_ids"))
        };
        let is_probed = matches!(self.reading.backend(), Some((BalancerKind::Network, ..)));
        paths.iter().any(|it| !ids(it).is_empty()) && !(is_probed && self.endpoint().0.is_some())
    }

    /// The port and the path of the balancer's check, if that is plain HTTP/1.1.
    fn endpoint(&self) -> (Option<u32>, Option<String>) {
        let Some((kind, _, backend)) = self.reading.backend() else { return (None, None) };
        let Some(probe) = balancer_probe(kind, &backend).filter(|it| it.protocol == "http") else {
            return (None, None);
        };
        let at = |key| {
            ["http_options", "http_healthcheck"]
                .map(|it| backend.all(&format!("healthcheck.{it}.{key}")))
                .concat()
        };
        // The group's check sends no name of a host, and takes only 200. A variable or a query may
        // hold a token.
        let is_plain = at("host").is_empty() && at("expected_statuses").is_empty();
        let is_public = at("path").iter().all(|it| !it.is_private());
        // The vendor advises that a readiness check test the database.
        let may_copy = |path: &String| {
            let is_for_readiness =
                ["ready", "readi"].iter().any(|it| path.to_lowercase().contains(it));
            is_plain
                && is_public
                && path.starts_with('/')
                && !path.contains('?')
                && !is_for_readiness
        };
        (probe.port, probe.path.filter(may_copy))
    }
}
