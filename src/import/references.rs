//! Follows references through the `configuration` of a plan, where ids are not yet known.

use std::collections::BTreeSet;

use super::tree::Node;

pub(super) struct PlanConfiguration<'a> {
    root: Option<Node>,
    /// The address of every instance in the plan.
    addresses: &'a [String],
}

/// The names of the calls that lead from the root to a module.
type Calls = Vec<String>;

impl<'a> PlanConfiguration<'a> {
    pub fn new(plan: &Node, addresses: &'a [String]) -> Self {
        Self { root: plan.all("configuration.root_module").pop(), addresses }
    }

    /// The arguments of the resource at an address, as they are written.
    pub fn expressions(&self, address: &str) -> Option<Node> {
        let (calls, name) = split(address);
        let resources = self.module(&calls)?.all("resources");
        resources
            .iter()
            .find(|it| it.text_at("address").as_ref() == Some(&name))?
            .get("expressions")
    }

    /// The addresses of the instances that an expression of the resource at `from` refers to.
    pub fn resources(&self, from: &str, expression: &Node) -> Vec<String> {
        let mut pending = vec![(split(from).0, expression.clone())];
        let mut seen = BTreeSet::new();
        while let Some((calls, expression)) = pending.pop() {
            for reference in expression.all("references").iter().filter_map(Node::text) {
                if seen.insert((calls.clone(), reference.clone())) {
                    pending.extend(self.behind(&calls, &reference));
                }
            }
        }
        let is_named = |address: &&String| seen.contains(&split(address));
        let named: Vec<_> = self.addresses.iter().filter(is_named).cloned().collect();
        // Among copies, it means the one whose key it spells out, or else the one of its own key.
        let spelt: BTreeSet<_> = seen.iter().flat_map(|(_, reference)| keys(reference)).collect();
        let is_meant = |address: &String| {
            keys(address).iter().all(|key| spelt.contains(key) || keys(from).contains(key))
        };
        let meant: Vec<_> = named.iter().filter(|address| is_meant(address)).cloned().collect();
        if meant.is_empty() { named } else { meant }
    }

    /// The expression that a variable or a module's output stands for.
    fn behind(&self, calls: &Calls, reference: &str) -> Option<(Calls, Node)> {
        match steps(reference).as_slice() {
            ["var", variable] => {
                let (call, outer) = calls.split_last()?;
                let arguments =
                    self.module(outer)?.get("module_calls")?.get(call)?.get("expressions")?;
                Some((outer.to_vec(), arguments.get(variable)?))
            }
            ["module", call, output] => {
                let inner = [calls.as_slice(), &[(*call).to_owned()]].concat();
                let expression =
                    self.module(&inner)?.get("outputs")?.get(output)?.get("expression")?;
                Some((inner, expression))
            }
            _ => None,
        }
    }

    fn module(&self, calls: &[String]) -> Option<Node> {
        let called =
            |module: Node, call: &String| module.get("module_calls")?.get(call)?.get("module");
        calls.iter().try_fold(self.root.clone()?, called)
    }
}

/// `module.web["a"].kind.name[0]` as `[web]` and `kind.name`.
fn split(address: &str) -> (Calls, String) {
    let steps = steps(address);
    let calls = steps.chunks_exact(2).take_while(|pair| pair[0] == "module");
    let calls: Calls = calls.map(|pair| pair[1].to_owned()).collect();
    let name = steps[2 * calls.len()..].join(".");
    (calls, name)
}

/// The names in an address, without the keys in brackets.
fn steps(address: &str) -> Vec<&str> {
    let outside = address.split(['[', ']']).step_by(2);
    outside.flat_map(|part| part.split('.')).filter(|step| !step.is_empty()).collect()
}

/// The keys of the copies in an address, each of which follows a pair of names. The index of a
/// nested block, as in `kind.name.load_balancer[0]`, does not.
fn keys(address: &str) -> Vec<&str> {
    let parts: Vec<_> = address.split(['[', ']']).collect();
    let is_copy = |before: &str| steps(before).len().is_multiple_of(2) && !before.is_empty();
    parts.chunks_exact(2).take_while(|pair| is_copy(pair[0])).map(|pair| pair[1]).collect()
}
