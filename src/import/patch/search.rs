//! Finds the edits that may give an argument a new value. Each sets a literal or adds what is
//! missing, and none touches an expression.

use super::Obstacle;
use super::draft::{Draft, Reading};
use super::literal::Literal;
use super::outline::{Item, Shape, Step};
use super::splice::{Action, Edit};
use crate::import::field::{Field, same_key};
use crate::import::terraform::Slot;
use crate::import::tree::{Node, Place};

/// A file on one line offers every value in it.
const MOST_ON_A_LINE: usize = 50;

/// The sections that may be added for one key. Any other needs more than that key to be valid.
const OPTIONAL_SECTIONS: [&str; 3] =
    ["scheduling_policy", "auto_healing_policy", "load_balancing_config"];

/// In the files as they are now. An edit still fits them after other edits.
pub(super) struct Search {
    pub draft: Draft,
    pub reading: Reading,
    /// The last `--var-file`, which is meant for the values of one environment.
    pub variable_file: Option<String>,
}

pub(super) struct Candidate {
    pub edit: Edit,
    pub place: Place,
}

/// An item of a file.
struct Found {
    path: Vec<Step>,
    key: String,
    shape: Shape,
    /// Of a literal, without quotes.
    text: String,
}

impl Search {
    /// The edits for the value at a path in a block of a resource, the best first. A list that is
    /// written out only gains the items that it lacks.
    pub fn candidates(
        &self,
        (address, block): &(&str, Field),
        path: &str,
        value: &Literal,
    ) -> Result<Vec<Candidate>, Obstacle> {
        let (mut section, mut names) = (block.clone(), Vec::from_iter(path.split('.')));
        while names.len() > 1 && section.at(names[0]).exists() {
            section = section.at(names.remove(0));
        }
        let section = section.each().first().and_then(|it| it.node().cloned());
        let section = section.ok_or(Obstacle::NoPlace)?;

        let Some(node) = section.written(names[0]).filter(|_| names.len() == 1) else {
            return self.additions(&section, &names, value);
        };
        let configuration = self.reading.configuration.iter();
        let file = self.variable_file.as_deref();
        let mut slots = Vec::from_iter(
            configuration.flat_map(|it| it.trail(address, names[0], &node.place, file)),
        );
        let places = slots.iter().map(|it| &it.place).chain([node.written_at()]);
        if let Some(flag) = places.into_iter().find(|it| is_flag(it)) {
            return Err(Obstacle::Flag(flag.file.to_string()));
        }
        let is_gap = |it: &Found| same_key(&it.key, names[0]) && it.text.contains(['$', '{', '<']);
        if !self.draft.is_terraform && self.on_line(&node.place).iter().any(is_gap) {
            return Err(Obstacle::Placeholder);
        }
        if node.secret {
            return Err(Obstacle::Private);
        }
        let (place, name) = (node.place.clone(), names[0].to_owned());
        slots.push(Slot { place, name, is_there: true, keys: Vec::new() });
        let in_slots = slots.iter().flat_map(|slot| self.in_slot(slot, value));
        Ok(in_slots.chain(self.at_origin(&node, value)).collect())
    }

    /// For a key that is not written, and perhaps its section too.
    fn additions(
        &self,
        section: &Node,
        names: &[&str],
        value: &Literal,
    ) -> Result<Vec<Candidate>, Obstacle> {
        let is_crossplane =
            self.reading.resource().dialect.is_terraform && !self.draft.is_terraform;
        match names {
            [name] => Ok(self.add(section, name, value)),
            [parent, name] if OPTIONAL_SECTIONS.contains(parent) && !is_crossplane => Ok(self.add(
                section,
                parent,
                &Literal::Block(vec![(self.spelt(name), value.clone())]),
            )),
            _ => Err(Obstacle::NoPlace),
        }
    }

    /// One more argument or block in a section.
    pub fn add(&self, section: &Node, key: &str, value: &Literal) -> Vec<Candidate> {
        let action = Action::Add(self.spelt(key), value.clone());
        let sections = self.sections_at(&section.place).into_iter();
        sections.map(|path| candidate(&section.place, path, action.clone())).collect()
    }

    /// For an argument of a block that an earlier edit adds to a section.
    pub fn set_inside(&self, section: &Node, keys: [&str; 2], value: &Literal) -> Vec<Candidate> {
        let inside = |path: Vec<Step>| [path, keys.map(|key| (key.to_owned(), 0)).into()].concat();
        let paths = self.sections_at(&section.place).into_iter().map(inside);
        paths.map(|path| candidate(&section.place, path, Action::Set(value.clone()))).collect()
    }

    /// The literal that a value comes from, however far it is passed.
    fn at_origin(&self, node: &Node, value: &Literal) -> Vec<Candidate> {
        let is_it = |found: &Found| match found.shape {
            Shape::Literal => node.text().as_ref() == Some(&found.text),
            shape => shape == Shape::List && matches!(value, Literal::List(_)),
        };
        // A default is for all environments, and some may have no file.
        let is_common = |it: &Found| {
            it.path.first().is_some_and(|step| step.0 == "variable") && self.variable_file.is_some()
        };
        let place = node.written_at();
        let found = self.on_line(place).into_iter().filter(|it| is_it(it) && !is_common(it));
        found.map(|it| candidate(place, it.path, Action::Set(value.clone()))).collect()
    }

    fn in_slot(&self, slot: &Slot, value: &Literal) -> Vec<Candidate> {
        let Slot { place, name, is_there, keys } = slot;
        let arguments: Vec<_> = if *is_there {
            let named = self.on_line(place).into_iter().filter(|it| same_key(&it.key, name));
            named.map(|it| it.path).collect()
        } else {
            let holders =
                self.sections_at(place).into_iter().chain(place.line.is_none().then(Vec::new));
            holders.map(|path| [path, vec![(name.clone(), 0)]].concat()).collect()
        };
        let inside = |mut path: Vec<Step>| {
            path.extend(keys.iter().map(|key| (key.clone(), 0)));
            candidate(&self.deepest(place, &path), path, Action::Set(value.clone()))
        };
        arguments.into_iter().map(inside).collect()
    }

    /// The line of the last item on a path that is there, unless that is only the file.
    fn deepest(&self, place: &Place, path: &[Step]) -> Place {
        let line = || {
            let (text, syntax) = self.draft.text(&place.file)?;
            let outline = syntax.outline(&text)?;
            let mut item = &outline;
            let last =
                path.iter().map_while(|step| item.part(step).inspect(|part| item = part)).last()?;
            Some(text[..last.start].matches('\n').count() as u64 + 1)
        };
        Place { file: place.file.clone(), line: line().or(place.line) }
    }

    fn sections_at(&self, place: &Place) -> Vec<Vec<Step>> {
        let is_section = |it: &Found| matches!(it.shape, Shape::Block | Shape::Map);
        self.on_line(place).into_iter().filter(is_section).map(|it| it.path).collect()
    }

    /// Everything that begins on the line of a place, the outermost first.
    fn on_line(&self, place: &Place) -> Vec<Found> {
        let find = || {
            let (text, syntax) = self.draft.text(&place.file)?;
            let mut lengths = text.split_inclusive('\n').map(str::len);
            let start: usize = lengths.by_ref().take(place.line? as usize - 1).sum();
            let outline = syntax.outline(&text)?;
            let found = |(path, item): (Vec<Step>, &Item)| {
                let written =
                    if item.shape == Shape::Literal { &text[item.value.clone()] } else { "" };
                let text = written.trim_matches(['"', '\'']).to_owned();
                Found { path, key: item.key.clone(), shape: item.shape, text }
            };
            let items = outline.beginning_in(&(start..start + lengths.next()?));
            Some(items.into_iter().take(MOST_ON_A_LINE).map(found).collect())
        };
        find().unwrap_or_default()
    }

    /// In lowerCamelCase, if the group's keys are.
    pub fn spelt(&self, key: &str) -> String {
        if !self.reading.resource().node.keys().iter().any(|it| it == "deployPolicy") {
            return key.to_owned();
        }
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let (first, rest) = key.split_once('_').unwrap_or((key, ""));
        first.to_owned() + &rest.split_terminator('_').map(capital).collect::<String>()
    }
}

fn candidate(place: &Place, path: Vec<Step>, action: Action) -> Candidate {
    Candidate {
        edit: Edit { file: place.file.clone(), path, action, after: None },
        place: place.clone(),
    }
}

fn is_flag(place: &Place) -> bool {
    place.line.is_none() && ["--var ", "TF_VAR_"].iter().any(|it| place.file.starts_with(it))
}
