//! What all the modules of one import share: the files, the values found so far, and the limits.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::inputs::Inputs;
use super::module::{Module, joined};
use crate::import::Files;
use crate::import::tree::{Node, Value};
use crate::import::unknown::{Outcome, Unknown};

/// A step is one value made or passed on, so this bounds both time and memory.
const MOST_STEPS: usize = 2_000_000;
/// How deep expressions may nest, counting through references.
const DEEPEST_EVALUATION: usize = 400;
/// How deep lists and maps may nest.
const DEEPEST_VALUE: usize = 100;
const TEXT_BYTES_PER_STEP: usize = 32;

pub(super) struct Workspace {
    pub files: Rc<dyn Files>,
    pub root: PathBuf,
    pub inputs: Inputs,
    /// The addresses whose value was taken from `--var`.
    pub supplied: RefCell<BTreeSet<String>>,
    /// The files and flags that gave a value which is marked as sensitive.
    pub sensitive: RefCell<BTreeSet<String>>,
    modules: RefCell<BTreeMap<PathBuf, Result<Rc<Module>, String>>>,
    values: RefCell<BTreeMap<String, Node>>,
    /// The addresses being worked out, the outermost first.
    pending: RefCell<Vec<String>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Workspace {
    pub fn new(files: Rc<dyn Files>, root: PathBuf, inputs: Inputs) -> Self {
        Self {
            files,
            root,
            inputs,
            supplied: RefCell::default(),
            sensitive: RefCell::default(),
            modules: RefCell::default(),
            values: RefCell::default(),
            pending: RefCell::default(),
            steps: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    pub fn module(&self, directory: &Path) -> Result<Rc<Module>, String> {
        let load = || Module::load(directory, &*self.files).map(Rc::new);
        self.modules.borrow_mut().entry(directory.to_owned()).or_insert_with(load).clone()
    }

    pub fn tofu_files(&self) -> Vec<String> {
        self.modules.borrow().values().flatten().filter_map(|it| it.tofu_file.clone()).collect()
    }

    /// A path that is relative to the root module, from the top of the file system.
    pub fn absolute(&self, path: &str) -> Outcome<String> {
        let root = self.files.absolute(&self.root).map_err(Unknown::refused)?;
        Ok(joined(&root, path).to_string_lossy().into_owned())
    }

    pub fn mark_sensitive(&self, node: Node) -> Node {
        let mut pending = vec![&node];
        while let Some(part) = pending.pop() {
            self.sensitive.borrow_mut().insert(part.written_at().file.to_string());
            pending.extend(part.parts());
        }
        node.secret_if(true)
    }

    /// The value at an address, worked out once.
    pub fn once(&self, address: String, compute: impl FnOnce() -> Node) -> Outcome {
        if let Some(node) = self.values.borrow().get(&address) {
            return Ok(node.clone());
        }
        let pending = self.pending.borrow().iter().position(|other| *other == address);
        if let Some(first) = pending {
            let cycle = self.pending.borrow()[first..].join(" -> ");
            return Err(Unknown::refused(format!("there is a cycle: {cycle} -> {address}")));
        }
        self.spend(1 + address.len() / TEXT_BYTES_PER_STEP)?;
        self.pending.borrow_mut().push(address.clone());
        let node = compute();
        self.pending.borrow_mut().pop();
        self.values.borrow_mut().insert(address, node.clone());
        Ok(node)
    }

    /// The values refer back to the workspace, which would otherwise never be freed.
    pub fn forget(&self) {
        self.values.take();
    }

    /// Evaluates one level deeper, and charges for the result.
    pub fn nested(&self, evaluate: impl FnOnce() -> Outcome) -> Outcome {
        self.spend(1)?;
        if self.depth.get() >= DEEPEST_EVALUATION {
            return Err(Unknown::refused(format!(
                "expressions and references nest deeper than the limit of {DEEPEST_EVALUATION}"
            )));
        }
        self.depth.update(|depth| depth + 1);
        let outcome = evaluate();
        self.depth.update(|depth| depth - 1);
        outcome.and_then(|node| self.weigh(&node, 0).map(|()| node))
    }

    /// Parts that are shared count each time, since a function may copy them all.
    fn weigh(&self, node: &Node, depth: usize) -> Outcome<()> {
        if depth > DEEPEST_VALUE {
            let cause = format!("a value nests deeper than the limit of {DEEPEST_VALUE}");
            return Err(Unknown::refused(cause));
        }
        let part = |inner| self.spend(1).and_then(|()| self.weigh(inner, depth + 1));
        match &node.value {
            Value::Text(text) => self.spend_on_text(text.len()),
            Value::List(items) | Value::Set(items) => items.iter().try_for_each(part),
            Value::Map(entries) => entries
                .iter()
                .try_for_each(|(key, inner)| self.spend_on_text(key.len()).and(part(inner))),
            _ => Ok(()),
        }
    }

    pub fn renew(&self) -> Outcome<()> {
        let outcome = self.spend(0);
        self.steps.set(0);
        outcome
    }

    pub fn spend_on_text(&self, bytes: usize) -> Outcome<()> {
        self.spend(bytes / TEXT_BYTES_PER_STEP)
    }

    pub fn spend(&self, steps: usize) -> Outcome<()> {
        self.steps.update(|spent| spent.saturating_add(steps));
        if self.steps.get() <= MOST_STEPS {
            return Ok(());
        }
        Err(Unknown::refused(format!(
            "evaluating it takes more than the limit of {MOST_STEPS} steps; {}",
            super::USE_A_PLAN
        )))
    }
}
