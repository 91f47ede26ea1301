//! Writes a check that asks the application over HTTP. Its port and path are never guessed: they
//! are the balancer's, or else new variables that Terraform asks for.

use serde_json::Value as Json;

use super::draft::Reading;
use super::keys;
use super::literal::Literal;
use super::search::{Candidate, Search, candidate};
use super::splice::{Action, Edit};
use super::{Chore, Obstacle, Written};

use crate::import::field::Field;
use crate::import::tree::Node;
use crate::model::BalancerKind;

/// How the description of a new variable begins.
pub(super) const DESCRIPTION: &str = "description = \"For the health check";
const SSH: u32 = 22;

/// Where the application answers, as far as the definition tells.
#[derive(Default)]
struct Endpoint {
    port: Option<u32>,
    path: Option<String>,
}

impl Search<'_> {
    pub fn new_check(&self, settings: &Json) -> Result<Written, Obstacle> {
        let settings = settings.as_object().filter(|_| self.before.checks().is_empty());
        let entry = |(name, value): (&String, &Json)| {
            let wanted = keys::find(&format!("health_check.{name}"))?.form.read(value, true)?;
            Some((name.clone(), wanted.literal(false)?))
        };
        let entries: Option<Vec<_>> = settings.and_then(|it| it.iter().map(entry).collect());
        let (mut entries, endpoint) = (entries.ok_or(Obstacle::NoPlace)?, self.endpoint(None));
        entries.push(("http_options".to_owned(), Literal::Block(self.options(&endpoint))));
        let block = Literal::Block(entries);

        let group = self.before.resource();
        let conditions =
            self.before.configuration.iter().flat_map(|it| it.conditions(&group.address));
        let dynamic = conditions.map(|condition| {
            let for_each =
                ("for_each".to_owned(), Literal::Code(format!("{condition} ? [1] : []")));
            let body = Literal::Block(vec![for_each, ("content".to_owned(), block.clone())]);
            Action::Add("dynamic \"health_check\"".to_owned(), body)
        });
        let place = &group.node.place;
        let holders = self.sections_at(place);
        let actions =
            [Action::Add("health_check".to_owned(), block.clone())].into_iter().chain(dynamic);
        let candidates =
            actions.filter_map(|it| Some(candidate(place, &holders.last()?.path, vec![it])));
        self.with_endpoint(candidates.collect(), &endpoint, "health_check[", 0)
    }

    /// In place of the TCP check at this index.
    pub fn http_check(&self, index: usize) -> Result<Written, Obstacle> {
        let checks = self.before.checks();
        let tcp = checks.get(index).ok_or(Obstacle::NoPlace)?.at("tcp_options");
        let (endpoint, port) = (self.endpoint(Some(&tcp)), tcp.at("port"));
        let options = self.options(&endpoint);
        let mut candidates = Vec::new();
        // A module may take the options as a map, from which it makes the block.
        for place in port.node().iter().flat_map(|it| [it.written_at(), &it.place]) {
            for mut found in self.on_line(place).into_iter().filter(|it| it.key == "port") {
                found.path.pop();
                if found.path.last().is_some_and(|(key, _)| key == "tcp_options") {
                    let is_block = port.node().is_some_and(|it| it.place == *place);
                    let value =
                        if is_block { Literal::Block } else { Literal::Map }(options.clone());
                    let action = Action::Replace("http_options".to_owned(), value);
                    candidates.push(candidate(place, &found.path, vec![action]));
                }
            }
        }
        let word = format!("health_check[{index}]");
        self.with_endpoint(candidates, &endpoint, &word, index)
    }

    fn with_endpoint(
        &self,
        mut candidates: Vec<Candidate>,
        endpoint: &Endpoint,
        word: &str,
        index: usize,
    ) -> Result<Written, Obstacle> {
        let missing = [
            ("port", "number", endpoint.port.is_none()),
            ("path", "string", endpoint.path.is_none()),
        ];
        let missing: Vec<_> = missing.into_iter().filter(|it| it.2).collect();
        if !missing.is_empty() {
            // A default or a tfvars file cannot refer to a variable, and a module would need it passed.
            let may_refer =
                |edit: &Edit| self.is_in_root(&edit.file) && edit.path[0].0 != "variable";
            candidates.retain(|it| self.draft.is_terraform && it.edits.iter().all(may_refer));
            if candidates.is_empty() {
                return Err(Obstacle::NoEndpoint);
            }
        }
        let home = self.before.configuration.as_ref().and_then(|it| it.variables_file());
        for Candidate { edits, place, .. } in &mut candidates {
            edits.extend(missing.iter().map(|(what, kind, _)| {
                let description = format!(
                    "For the health check: the {what} at which the application answers 200"
                );
                let entries = [
                    ("description", Literal::Text(description)),
                    ("type", Literal::Code((*kind).to_owned())),
                ];
                let block = Literal::Block(entries.map(|(key, it)| (key.to_owned(), it)).to_vec());
                let action = Action::Add(format!("variable \"{}\"", self.variable(what)), block);
                Edit { file: home.clone().unwrap_or(place.file.clone()), path: Vec::new(), action }
            }));
        }
        let is_done = |after: &Reading| {
            let is_http =
                |it: &Field| it.at("http_options").exists() && !it.at("tcp_options").exists();
            after.checks().get(index).is_some_and(is_http)
        };
        let edits = self.first(candidates, word, &is_done)?;

        let names: Vec<_> = missing.iter().map(|(what, ..)| self.variable(what)).collect();
        let mut chores = Vec::from_iter((!names.is_empty()).then_some(Chore::Variables(names)));
        let groups = self
            .before
            .resource()
            .node
            .all("instance_template.network_interface.security_group_ids");
        let is_probed = matches!(self.before.backend(), Some((BalancerKind::Network, ..)));
        if groups.iter().any(|it| !it.is_null()) && !is_probed {
            chores.push(Chore::SecurityGroups(endpoint.port));
        }
        Ok(Written { edits, chores })
    }

    fn options(&self, Endpoint { port, path }: &Endpoint) -> Vec<(String, Literal)> {
        let known = [
            ("port", port.map(|it| Literal::Bare(it.to_string()))),
            ("path", path.clone().map(Literal::Text)),
        ];
        let entry = |(what, value): (&str, Option<Literal>)| {
            (
                what.to_owned(),
                value.unwrap_or_else(|| Literal::Code(format!("var.{}", self.variable(what)))),
            )
        };
        known.map(entry).to_vec()
    }

    /// Named for the group, as a configuration may have several.
    fn variable(&self, what: &str) -> String {
        let group = self.before.resource();
        let address = if self.before.copies > 1 {
            group.address_of_all_copies()
        } else {
            group.address.clone()
        };
        let address = address.replace("yandex_compute_instance_group", "");
        let words = address.split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !["", "module", "this"].contains(word));
        Vec::from_iter(words.chain(["health_check", what])).join("_")
    }

    fn endpoint(&self, tcp: Option<&Field>) -> Endpoint {
        let port = |field: Field| {
            let number = field.node().filter(|it| !it.secret).and_then(Node::number);
            number.map(|it| it as u32).filter(|it| ![0, SSH].contains(it))
        };
        // A query may hold a token.
        let path = |field: Field| {
            field
                .node()
                .filter(|it| !it.secret)?
                .text()
                .filter(|it| it.starts_with('/') && !it.contains('?'))
        };
        let Some((kind, _, backend)) = self.before.backend() else {
            return Endpoint { port: tcp.and_then(|it| port(it.at("port"))), path: None };
        };
        let check = backend
            .at("healthcheck")
            .each()
            .into_iter()
            .next()
            .unwrap_or(backend.at("healthcheck"));
        if kind == BalancerKind::Network {
            let http = check.at("http_options");
            // The provider's default path is the root.
            let root = (http.exists() && !http.at("path").exists()).then(|| "/".to_owned());
            let port = port(http.at("port")).or_else(|| port(check.at("tcp_options.port")));
            return Endpoint { port, path: path(http.at("path")).or(root) };
        }
        // The group's check speaks no TLS, and sends no name of a host.
        if backend.at("tls").exists() {
            return Endpoint::default();
        }
        let (http, own) = (check.at("http_healthcheck"), check.at("healthcheck_port"));
        let is_own = own.exists() && own.node().and_then(Node::number) != Some(0.0);
        let is_plain = !["host", "expected_statuses"].iter().any(|it| http.at(it).exists());
        Endpoint {
            port: port(if is_own { own } else { backend.at("port") }),
            path: path(http.at("path")).filter(|_| is_plain),
        }
    }
}
