//! Resources and their nested blocks as values, and the ways that Terraform repeats a block.

use std::rc::Rc;

use super::USE_A_PLAN;
use super::expression::Context;
use super::source::Declaration;
use crate::import::tree::{Block, Entries, Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

const MOST_INSTANCES: usize = 10_000;

/// The copies that `count` or `for_each` make of a block, each with its `count` or `each`.
pub(super) enum Instances {
    Single(Context),
    Counted(Vec<Context>),
    Keyed(Vec<(String, Context)>),
}

impl Instances {
    pub fn of(context: &Context, declaration: &Declaration) -> Outcome<Self> {
        let place = &declaration.place;
        let refuse = |problem: &str| Unknown::refused(format!("the block at {place} {problem}"));
        if let Some(count) = context.argument(declaration, "count") {
            let allowed = |n: &f64| n.fract() == 0.0 && (0.0..=MOST_INSTANCES as f64).contains(n);
            let count = count?.number().filter(allowed).ok_or_else(|| {
                refuse(&format!("needs a whole `count` from 0 to the limit of {MOST_INSTANCES}"))
            })? as usize;
            context.scope.workspace.spend(count)?;
            let instance = |index| {
                context.with("count", object([("index", Node::count(index, place))], place))
            };
            return Ok(Self::Counted((0..count).map(instance).collect()));
        }
        let Some(collection) = context.argument(declaration, "for_each") else {
            return Ok(Self::Single(context.clone()));
        };
        let collection = collection?;
        let instance = |(key, value): (Node, Node)| {
            // Terraform wants a set, and refuses a list, whose keys would be its indices.
            let key = if collection.is_map() { key } else { value.clone().known()? };
            let name = key.text().ok_or_else(|| refuse("needs a map or a set in `for_each`"))?;
            if key.secret {
                return Err(refuse("has a sensitive `for_each`, which Terraform does not allow"));
            }
            Ok((name, context.with("each", object([("key", key), ("value", value)], place))))
        };
        pairs(&collection)?.into_iter().map(instance).collect::<Outcome<_>>().map(Self::Keyed)
    }

    /// Each with what its address ends in: nothing, `[0]` or `["a"]`.
    pub fn each(self) -> Vec<(String, Context)> {
        match self {
            Self::Single(context) => vec![(String::new(), context)],
            Self::Counted(all) => all
                .into_iter()
                .enumerate()
                .map(|(i, context)| (format!("[{i}]"), context))
                .collect(),
            Self::Keyed(all) => {
                all.into_iter().map(|(key, context)| (format!("[{key:?}]"), context)).collect()
            }
        }
    }

    /// As a reference sees them: one value, a list or a map.
    pub fn gather(self, place: &Place, make: impl Fn(&str, Context) -> Value) -> Outcome {
        let is_counted = matches!(self, Self::Counted(_));
        let keys: Option<Vec<_>> = match &self {
            Self::Keyed(all) => Some(all.iter().map(|(key, _)| key.clone()).collect()),
            _ => None,
        };
        let node = |(suffix, context): (String, _)| Node::new(make(&suffix, context), place);
        let mut nodes: Vec<_> = self.each().into_iter().map(node).collect();
        Ok(match keys {
            Some(keys) => Node::new(Value::map(keys.into_iter().zip(nodes)), place),
            None if is_counted => Node::new(Value::List(nodes.into()), place),
            None => nodes.remove(0),
        })
    }
}

/// The keys and values that a `for` or a `for_each` goes through.
pub(super) fn pairs(collection: &Node) -> Outcome<Vec<(Node, Node)>> {
    let key = |value| Node::new(value, &collection.place).secret_if(collection.secret);
    match (&collection.value, collection.items()) {
        (Value::Set(_), Some(items)) => Ok(items.into_iter().map(|x| (x.clone(), x)).collect()),
        (_, Some(items)) => {
            Ok((0..).map(|i| Node::count(i, &collection.place)).zip(items).collect())
        }
        _ if collection.is_map() => {
            let pair = |(name, value): (String, _)| (key(Value::Text(name.into())), value);
            Ok(collection.entries().into_iter().map(pair).collect())
        }
        _ => Err(Unknown::invalid(format!(
            "a loop needs a list, a set or a map, not {} ({})",
            collection.kind(),
            collection.written_at()
        ))),
    }
}

fn object<const N: usize>(members: [(&str, Node); N], place: &Place) -> Node {
    let entries: Entries = members.into_iter().map(|(key, node)| (key.into(), node)).collect();
    Node::new(Value::map(entries), place)
}

pub(super) fn resource(context: Context, declaration: &Rc<Declaration>, address: String) -> Value {
    let (declaration, resource) = (declaration.clone(), address.as_str().into());
    Value::Block(Rc::new(Body { context, declaration, address, resource }))
}

/// The blocks that a nested one stands for: itself, unless it is `dynamic`.
pub(super) fn expand(
    context: &Context,
    kind: &str,
    block: &Rc<Declaration>,
) -> Outcome<Vec<(Context, Rc<Declaration>)>> {
    if !block.is_dynamic {
        return Ok(vec![(context.clone(), block.clone())]);
    }
    let place = &block.place;
    let content = block.blocks.get("content").and_then(|content| content.first());
    let Some((content, collection)) = content.zip(context.argument(block, "for_each")) else {
        let cause = format!("the dynamic block at {place} needs `for_each` and `content`");
        return Err(Unknown::refused(cause));
    };
    let iterator = block.literal("iterator").unwrap_or_else(|| kind.into());
    let instance = |(key, value)| {
        let each = object([("key", key), ("value", value)], place);
        (context.with(&iterator, each), content.clone())
    };
    Ok(pairs(&collection?)?.into_iter().map(instance).collect())
}

/// A resource, a data source, or a block inside one.
struct Body {
    context: Context,
    declaration: Rc<Declaration>,
    address: String,
    /// The address of the outermost block.
    resource: Rc<str>,
}

impl Body {
    fn nested(&self, kind: &str, written: &[Rc<Declaration>]) -> Outcome<Value> {
        let mut blocks = Vec::new();
        for declaration in written {
            for (context, declaration) in expand(&self.context, kind, declaration)? {
                let place = declaration.place.clone();
                let address = format!("{}.{kind}[{}]", self.address, blocks.len());
                let body = Self { context, declaration, address, resource: self.resource.clone() };
                blocks.push(Node::new(Value::Block(Rc::new(body)), &place));
            }
        }
        Ok(Value::List(blocks.into()))
    }

    /// A data source stands for whatever it looks up, by id or by the name of a target group.
    fn resources(&self) -> Vec<String> {
        let mut resources = vec![self.resource.to_string()];
        if self.resource.split('.').any(|step| step == "data") {
            let ids = ["instance_group_id", "target_group_id"].map(|key| self.get(key));
            resources.extend(ids.iter().flatten().flat_map(Node::resources));
            if self.resource.contains("_target_group.") {
                resources.extend(self.get("name").and_then(|name| name.text()));
            }
        }
        resources
    }
}

impl Block for Body {
    fn keys(&self) -> Vec<String> {
        self.declaration.attributes.keys().chain(self.declaration.blocks.keys()).cloned().collect()
    }

    fn get(&self, key: &str) -> Option<Node> {
        let once = |place, compute: &dyn Fn() -> Outcome| {
            let address = format!("{}.{key}", self.address);
            let workspace = &self.context.scope.workspace;
            let node = || Node::or_unknown(compute().map_err(Unknown::uncatchable), place);
            Node::or_unknown(workspace.once(address, node), place)
        };
        if let Some(attribute) = self.declaration.attributes.get(key) {
            let place = &attribute.place;
            return Some(once(place, &|| {
                let node = self.context.attribute(attribute)?;
                let is_literal = attribute.expression.as_str().is_some();
                let source = (!is_literal).then(|| node.written_at().clone());
                Ok(Node { place: place.clone(), source, ..node })
            }));
        }
        let written = self.declaration.blocks.get(key)?;
        let place = &written.first()?.place;
        Some(once(place, &|| Ok(Node::new(self.nested(key, written)?, place))))
    }

    fn unwritten(&self, key: &str) -> Outcome {
        let address = format!("{}.{key}", self.address);
        self.context.scope.supplied(&address).unwrap_or_else(|| {
            let cause =
                format!("{address} ({}) is known only to the cloud", self.declaration.place);
            let unknown =
                Unknown::missing(cause, format!("pass --var {address}=VALUE, or {USE_A_PLAN}"));
            Err(unknown.of(self.resources()))
        })
    }
}
