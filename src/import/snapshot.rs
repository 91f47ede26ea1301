//! Finds the groups and balancers in a Terraform plan or state, as `terraform show -json` prints it.

use std::collections::BTreeMap;

use super::dialect::Dialect;
use super::references::PlanConfiguration;
use super::resource::{Resource, Role};
use super::tree::{Node, Value};
use super::unknown::Unknown;

/// A plan calls these unknown when they are not written, and the service then takes its default.
const COMPUTED: [&str; 9] = [
    "allocation_policy",
    "deploy_policy",
    "scheduling_policy",
    "strategy",
    "warmup_duration",
    "stabilization_duration",
    "network_interface.ip_address",
    "network_interface.ipv6_address",
    "network_interface.nat_ip_address",
];

pub(super) fn is_snapshot(document: &Node) -> bool {
    ["terraform_version", "format_version", "planned_values"]
        .iter()
        .any(|key| document.get(key).is_some())
}

pub(super) fn resources(document: &Node) -> Vec<Resource> {
    let root = ["planned_values.root_module", "values.root_module"].map(|path| document.all(path));
    let Some(root) = root.iter().flatten().next() else { return from_state_file(document) };
    let instances = instances(root);
    let addresses: Vec<_> = instances.iter().filter_map(|it| it.text_at("address")).collect();
    let configuration = PlanConfiguration::new(document, &addresses);
    let by_address = |change: Node| Some((change.text_at("address")?, change.get("change")?));
    let changes: BTreeMap<_, _> =
        document.all("resource_changes").into_iter().filter_map(by_address).collect();
    let resource = |instance: &Node| {
        let (role, address) = (role(instance)?, instance.text_at("address")?);
        let marks = PlanFlags {
            unknown: changes.get(&address).and_then(|change| change.get("after_unknown")),
            sensitive: instance.get("sensitive_values"),
            written: configuration.expressions(&address),
        };
        let refers_to = |expression: &Node| configuration.resources(&address, expression);
        let node = marks.apply(instance.get("values"), "", &refers_to)?;
        Some(Resource { role, address, node, dialect: Dialect::of(&instance.text_at("type")?) })
    };
    instances.iter().filter_map(resource).collect()
}

fn instances(module: &Node) -> Vec<Node> {
    let inner = module.all("child_modules");
    module.all("resources").into_iter().chain(inner.iter().flat_map(instances)).collect()
}

fn role(resource: &Node) -> Option<Role> {
    let kind = resource.text_at("type")?;
    let (_, role) = Role::KINDS.into_iter().find(|(name, _)| *name == kind)?;
    (resource.text_at("mode").as_deref() != Some("data")).then_some(role)
}

/// `terraform.tfstate` itself.
fn from_state_file(document: &Node) -> Vec<Resource> {
    let read = |resource: &Node, instance: Node| {
        let steps = ["module", "type", "name"].iter().filter_map(|key| resource.text_at(key));
        let index = instance.get("index_key").and_then(|key| match key.is_text() {
            true => Some(format!("[{:?}]", key.text()?)),
            false => Some(format!("[{}]", key.text()?)),
        });
        let address = steps.collect::<Vec<_>>().join(".") + &index.unwrap_or_default();
        // Only a name or a zone could be printed, so one mark hides them all.
        let secret = instance.all("sensitive_attributes").iter().any(|path| {
            let first = path.items().and_then(|steps| steps.first()?.text_at("value"));
            matches!(first.as_deref(), Some("name" | "allocation_policy"))
        });
        let node = instance.get("attributes")?.secret_if(secret);
        Some(Resource {
            role: role(resource)?,
            address,
            node,
            dialect: Dialect::of(&resource.text_at("type")?),
        })
    };
    let each = |resource: &Node| -> Vec<_> {
        resource.all("instances").into_iter().filter_map(|it| read(resource, it)).collect()
    };
    document.all("resources").iter().flat_map(each).collect()
}

/// What a plan says about a value, in trees of the value's own shape.
struct PlanFlags {
    unknown: Option<Node>,
    sensitive: Option<Node>,
    written: Option<Node>,
}

impl PlanFlags {
    /// A plan leaves out what it does not know, which must not pass for a default.
    fn apply(
        &self,
        value: Option<Node>,
        path: &str,
        refers_to: &dyn Fn(&Node) -> Vec<String>,
    ) -> Option<Node> {
        let set = |mark: &Option<Node>| mark.clone().filter(|mark| mark.truth() == Some(true));
        let reference = self.written.as_ref().filter(|it| it.get("references").is_some());
        let left_out = reference.filter(|_| value.is_none()).cloned();
        if let Some(mark) = left_out
            .or(set(&self.unknown).filter(|_| !COMPUTED.iter().any(|it| path.ends_with(it))))
        {
            let cause = "the plan leaves it until after the apply".to_owned();
            let unknown = Unknown::missing(cause, "import the state instead".into());
            let resources = reference.map(refers_to).unwrap_or_default();
            return Some(Node::or_unknown(Err(unknown.of(resources)), &mark.place));
        }
        let node = value?.secret_if(set(&self.sensitive).is_some());
        let value = if let Some(items) = node.items() {
            let item =
                |(i, item): (_, Node)| self.item(i, &item).apply(Some(item), path, refers_to);
            Value::List(items.into_iter().enumerate().filter_map(item).collect())
        } else if node.is_map() {
            let marked = [&self.unknown, &self.written].into_iter().flatten().flat_map(Node::keys);
            let keys: std::collections::BTreeSet<_> = marked.chain(node.keys()).collect();
            Value::map(keys.into_iter().filter_map(|name| {
                let path = format!("{path}.{name}");
                let inner = self.member(&name).apply(node.get(&name), &path, refers_to)?;
                Some((name, inner))
            }))
        } else {
            return Some(node);
        };
        Some(Node { value, ..node })
    }

    fn member(&self, key: &str) -> Self {
        let member = |mark: &Option<Node>| mark.as_ref()?.get(key);
        let (unknown, sensitive) = (member(&self.unknown), member(&self.sensitive));
        Self { unknown, sensitive, written: member(&self.written) }
    }

    fn item(&self, index: usize, value: &Node) -> Self {
        let item = |mark: &Option<Node>| mark.as_ref()?.items()?.get(index).cloned();
        // A set of blocks is not in written order, so a block is known by its constants.
        let written = match self.written.as_ref().and_then(Node::items) {
            Some(blocks) => {
                item(&self.written).into_iter().chain(blocks).find(|it| agrees(it, value))
            }
            None => self.written.clone().filter(|_| !value.is_map()),
        };
        Self { unknown: item(&self.unknown), sensitive: item(&self.sensitive), written }
    }
}

fn agrees(written: &Node, value: &Node) -> bool {
    if let Some(constant) = written.get("constant_value") {
        return constant.text().is_none_or(|text| value.text() == Some(text));
    }
    match (written.items(), value.items()) {
        (Some(blocks), Some(values)) => {
            blocks.iter().all(|it| values.iter().any(|v| agrees(it, v)))
        }
        _ => {
            written.entries().iter().all(|(key, it)| value.get(key).is_none_or(|v| agrees(it, &v)))
        }
    }
}
