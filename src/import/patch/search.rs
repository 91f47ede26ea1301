//! Finds the edit that gives one key its new value.
//!
//! Nothing here needs to understand an expression. Each likely edit is made in memory and imported,
//! and the first is taken that gives the value and changes nothing else.

use std::path::Path;

use super::draft::{Draft, Reading};
use super::keys::{Holder, OPTIONAL_SECTIONS};
use super::literal::Literal;
use super::outline::{Item, Shape, Step, Syntax};
use super::privacy::Privacy;
use super::splice::{Action, Edit};
use super::{Folder, Obstacle, diff};
use crate::import::Request;
use crate::import::field::same_key;
use crate::import::terraform::Slot;
use crate::import::tree::{Node, Place};

/// A file on one line offers every value in it.
const MOST_ON_A_LINE: usize = 50;

pub(super) struct Search<'a> {
    pub request: &'a Request<'a>,
    pub folder: &'a dyn Folder,
    /// With no edits. Each key is sought in it, so that what was shared still counts as shared.
    pub draft: Draft,
    pub before: Reading,
    pub privacy: Privacy,
    pub variable_file: Option<String>,
}

pub(super) struct Candidate {
    pub edits: Vec<Edit>,
    pub place: Place,
    /// In the group's own block, so that whatever refers to the group is meant to follow.
    pub is_at_use: bool,
}

pub(super) enum Update {
    Set(Literal),
    /// More items for a list.
    Append(Vec<Literal>),
}

/// An item of a file.
pub(super) struct Found {
    pub path: Vec<Step>,
    pub key: String,
    pub shape: Shape,
    /// Of a literal, without quotes.
    text: String,
}

impl Search<'_> {
    /// `word` is in the name of the argument that changes.
    pub fn first(
        &self,
        candidates: Vec<Candidate>,
        word: &str,
        is_done: &dyn Fn(&Reading) -> bool,
    ) -> Result<Vec<Edit>, Obstacle> {
        let mut obstacle = Obstacle::NoPlace;
        for Candidate { edits, place, is_at_use } in candidates {
            let Some(draft) = self.draft.with(&edits) else { continue };
            let Some(after) = draft.reading(self.request).filter(|it| is_done(it)) else {
                continue;
            };
            if !after.differs_only_in(&self.before, word, is_at_use && draft.is_terraform) {
                if !matches!(obstacle, Obstacle::Private(_)) {
                    obstacle = Obstacle::Shared(place.to_string());
                }
            } else if let Some(barred) =
                draft.edited.keys().find_map(|it| self.folder.name(it).err())
            {
                return Err(Obstacle::File(place.to_string(), barred));
            } else if !self.may_show(&draft) {
                obstacle = Obstacle::Private(place.to_string());
            } else {
                return Ok(edits);
            }
        }
        Err(obstacle)
    }

    pub fn may_show(&self, draft: &Draft) -> bool {
        draft.edited.iter().all(|(path, new)| {
            let (old, _) =
                self.draft.text(&path.to_string_lossy()).unwrap_or((String::new(), Syntax::Hcl));
            let mut changed = diff::lines(&old, new).into_iter().filter(|(sign, _)| *sign != ' ');
            changed.all(|(_, line)| {
                line.contains(super::check::DESCRIPTION) || self.privacy.may_change(line)
            })
        })
    }

    /// The edits that may update the value at a path, the best first.
    pub fn candidates(
        &self,
        holder: Holder,
        path: &str,
        update: &Update,
    ) -> Result<Vec<Candidate>, Obstacle> {
        let (address, mut section) = self.before.holder(holder).ok_or(Obstacle::NoPlace)?;
        let mut names: Vec<_> = path.split('.').collect();
        while names.len() > 1 && section.at(names[0]).exists() {
            section = section.at(names.remove(0));
        }
        let section =
            section.each().first().and_then(|it| it.node().cloned()).ok_or(Obstacle::NoPlace)?;
        let configuration = self.before.configuration.as_ref();
        let conditions = configuration.map(|it| it.conditions(address)).unwrap_or_default();
        let written = section.keys().into_iter().find(|key| same_key(key, names[0]));
        let Some(node) = written.and_then(|key| section.get(&key)).filter(|_| names.len() == 1)
        else {
            return self.additions(&section, &names, update, &conditions);
        };
        let (name, origin) = (names[0], node.written_at());
        let trail = configuration
            .map(|it| it.trail(address, name, &node.place, self.variable_file.as_deref()));
        let trail = trail.unwrap_or_default();
        if let Some(flag) = trail.iter().map(|it| &it.place).chain([origin]).find(|it| is_flag(it))
        {
            return Err(Obstacle::Flag(flag.file.to_string()));
        }
        let own = Slot {
            place: node.place.clone(),
            name: name.to_owned(),
            is_there: true,
            keys: Vec::new(),
            default: None,
            conditions,
        };
        if !self.draft.is_terraform
            && self
                .on_line(&own.place)
                .iter()
                .any(|it| same_key(&it.key, name) && it.text.contains(['$', '{', '<']))
        {
            return Err(Obstacle::Placeholder(own.place.to_string()));
        }

        let mut candidates = Vec::new();
        // The lines that give a sensitive value are best left out of a diff.
        let trail = if node.secret { Vec::new() } else { trail };
        trail
            .iter()
            .for_each(|slot| candidates.extend(self.in_slot(slot, update, Manner::Literal)));
        if !node.secret && (node.place != *origin || self.draft.is_terraform) {
            candidates.extend(self.at_origin(&node, update));
        }
        for slot in &trail {
            candidates.extend(self.in_slot(slot, update, Manner::Any));
        }
        for slot in &trail {
            candidates.extend(
                slot.conditions.iter().flat_map(|it| self.in_slot(slot, update, Manner::If(it))),
            );
        }
        // An edit for all the groups of a block may leave the others as they are only by chance.
        let mut manners = Vec::from_iter(own.conditions.iter().map(|it| Manner::If(it)));
        manners.insert(if self.before.shares_block() { manners.len() } else { 0 }, Manner::Any);
        let at_use = manners.into_iter().flat_map(|manner| self.in_slot(&own, update, manner));
        candidates.extend(at_use.map(|it| Candidate { is_at_use: true, ..it }));
        Ok(candidates)
    }

    /// For a key that is not written, and perhaps its section too.
    fn additions(
        &self,
        section: &Node,
        names: &[&str],
        update: &Update,
        conditions: &[String],
    ) -> Result<Vec<Candidate>, Obstacle> {
        let (Update::Set(value), [parents @ .., name]) = (update, names) else {
            return Err(Obstacle::NoPlace);
        };
        let is_crossplane = self.before.resource().dialect.is_terraform && !self.draft.is_terraform;
        let (key, action) = match parents {
            [] => (name, Action::Set(value.clone())),
            [parent] if OPTIONAL_SECTIONS.contains(parent) && !is_crossplane => {
                (parent, Action::Set(Literal::Block(vec![(self.spelt(name), value.clone())])))
            }
            _ => return Err(Obstacle::NoPlace),
        };
        let conditional = conditions
            .iter()
            .filter(|_| parents.is_empty())
            .flat_map(|it| actions(update, Manner::If(it), None));
        let mut candidates = Vec::new();
        for action in [vec![action]].into_iter().chain(conditional) {
            for Found { mut path, .. } in self.sections_at(&section.place) {
                path.push((self.spelt(key), 0));
                candidates.push(Candidate {
                    is_at_use: true,
                    ..candidate(&section.place, &path, action.clone())
                });
            }
        }
        Ok(candidates)
    }

    /// The literal that a value comes from, however far it is passed.
    fn at_origin(&self, node: &Node, update: &Update) -> Vec<Candidate> {
        let is_it = |found: &Found| match update {
            Update::Set(_) => {
                found.shape == Shape::Literal && node.text().as_ref() == Some(&found.text)
            }
            Update::Append(_) => found.shape == Shape::List,
        };
        let place = node.written_at();
        let edit = |Found { path, shape, .. }| {
            let actions = actions(update, Manner::Literal, Some(shape)).into_iter();
            actions.map(move |actions| candidate(place, &path, actions))
        };
        self.on_line(place).into_iter().filter(is_it).flat_map(edit).collect()
    }

    fn in_slot(&self, slot: &Slot, update: &Update, manner: Manner) -> Vec<Candidate> {
        let Slot { place, name, keys, .. } = slot;
        let arguments: Vec<_> = if slot.is_there {
            let named = self.on_line(place).into_iter().filter(|it| same_key(&it.key, name));
            named.map(|it| it.path).collect()
        } else {
            let holders = self.sections_at(place).into_iter().map(|it| it.path);
            let holders = holders.chain(place.line.is_none().then(Vec::new));
            holders.map(|path| [path, vec![(name.clone(), 0)]].concat()).collect()
        };
        let is_whole = keys.is_empty() && matches!(update, Update::Set(_));
        let seed = slot.default.as_ref().filter(|_| !is_whole).and_then(|it| self.default_at(it));
        let mut candidates = Vec::new();
        for argument in arguments {
            let path = Vec::from_iter(
                argument.iter().cloned().chain(keys.iter().map(|it| (it.clone(), 0))),
            );
            let first =
                candidate(place, &argument, Vec::from_iter(seed.clone().map(Action::SetIfAbsent)));
            let shape = self.draft.with(&first.edits).and_then(|draft| {
                let (text, syntax) = draft.text(&place.file)?;
                path.iter().try_fold(&syntax.outline(&text)?, Item::part).map(|it| it.shape)
            });
            for actions in actions(update, manner, shape) {
                let mut whole = candidate(place, &path, actions);
                whole.edits.splice(..0, first.edits.clone());
                candidates.push(whole);
            }
        }
        candidates
    }

    fn default_at(&self, place: &Place) -> Option<Literal> {
        let path = self.on_line(place).into_iter().find(|it| it.key == "default")?.path;
        let (text, syntax) = self.draft.text(&place.file)?;
        let outline = syntax.outline(&text)?;
        let item = path.iter().try_fold(&outline, Item::part).filter(|it| !it.parts.is_empty())?;
        Some(Literal::copy(item, &text))
    }

    pub fn sections_at(&self, place: &Place) -> Vec<Found> {
        let mut found = self.on_line(place);
        found.retain(|it| matches!(it.shape, Shape::Block | Shape::Map));
        found
    }

    /// Everything that begins on the line of a place, the outermost first.
    pub fn on_line(&self, place: &Place) -> Vec<Found> {
        let find = || {
            let (text, syntax) = self.draft.text(&place.file)?;
            let mut lengths = text.split_inclusive('\n').map(str::len);
            let start: usize = lengths.by_ref().take(place.line? as usize - 1).sum();
            let outline = syntax.outline(&text)?;
            let found = |(path, item): (Vec<Step>, &Item)| {
                let written =
                    if item.shape == Shape::Literal { &text[item.value.clone()] } else { "" };
                Found {
                    path,
                    key: item.key.clone(),
                    shape: item.shape,
                    text: written.trim_matches(['"', '\'']).to_owned(),
                }
            };
            let items = outline.beginning_in(&(start..start + lengths.next()?));
            Some(items.into_iter().take(MOST_ON_A_LINE).map(found).collect())
        };
        find().unwrap_or_default()
    }

    /// In lowerCamelCase, if the group's keys are.
    pub fn spelt(&self, key: &str) -> String {
        if !self.before.resource().node.keys().iter().any(|it| it == "deployPolicy") {
            return key.to_owned();
        }
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let (first, rest) = key.split_once('_').unwrap_or((key, ""));
        first.to_owned() + &rest.split_terminator('_').map(capital).collect::<String>()
    }

    /// Whether a file is of the module in which `terraform` runs.
    pub fn is_in_root(&self, file: &str) -> bool {
        let folder = |path: &Path| crate::import::terraform::joined(path, "..");
        let root = match self.request.text {
            Some(_) => folder(self.request.path),
            None => crate::import::terraform::joined(self.request.path, "."),
        };
        folder(Path::new(file)) == root && file.ends_with(".tf")
    }
}

#[derive(Clone, Copy)]
enum Manner<'a> {
    /// No expression is touched.
    Literal,
    Any,
    /// Only where this condition holds.
    If(&'a str),
}

/// The ways to update something of this shape, or something absent.
fn actions(update: &Update, manner: Manner, shape: Option<Shape>) -> Vec<Vec<Action>> {
    let is_computed = shape == Some(Shape::Computed);
    // A list may be a set, which `concat` refuses.
    let join = |more: String| {
        ["concat", "setunion"]
            .map(|it| vec![Action::Wrap(format!("{it}("), format!(", {more})"))])
            .to_vec()
    };
    match (update, manner) {
        (_, Manner::Literal) if is_computed => Vec::new(),
        (Update::Set(value), Manner::If(condition)) => {
            vec![vec![Action::Wrap(format!("{condition} ? {} : ", value.code()), String::new())]]
        }
        (Update::Set(value), _) => vec![vec![Action::Set(value.clone())]],
        (Update::Append(items), Manner::If(condition)) => {
            join(format!("{condition} ? {} : []", Literal::List(items.clone()).code()))
        }
        (Update::Append(items), _) if is_computed => join(Literal::List(items.clone()).code()),
        (Update::Append(items), _) => {
            vec![items.iter().map(|item| Action::Add(String::new(), item.clone())).collect()]
        }
    }
}

pub(super) fn candidate(place: &Place, path: &[Step], actions: Vec<Action>) -> Candidate {
    let edit = |action| Edit { file: place.file.clone(), path: path.to_vec(), action };
    Candidate {
        edits: actions.into_iter().map(edit).collect(),
        place: place.clone(),
        is_at_use: false,
    }
}

fn is_flag(place: &Place) -> bool {
    place.line.is_none() && ["--var ", "TF_VAR_"].iter().any(|it| place.file.starts_with(it))
}
