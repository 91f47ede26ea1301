//! Takes the secrets out of the `--var` flags of a printed command.
//!
//! Whatever can go without changing the group goes, as any of it may be a password. Each cut is
//! tried by importing the definition again.

use hcl_edit::expr::{Expression, Object, ObjectKey};

use crate::cli::definition::DefinitionArgs;
use crate::import::Variables;
use crate::scenario::{Content, Definition, Setting};

/// Takes the place of a secret whose value makes no difference.
const STAND_IN: &str = "hidden";
/// Takes the place of a secret that the reader must fill in.
const PLACEHOLDER: &str = "<secret>";
/// A name with one of these is taken for a secret's, though nothing marks it.
const SECRET_WORDS: [&str; 4] = ["password", "passwd", "secret", "token"];

/// Variables that give the same groups as those of `args`, unless one has a placeholder.
pub(super) fn variables(args: &DefinitionArgs) -> Vec<Variables> {
    let imports = args.imports();
    let gives_same = |variables: &[Variables]| {
        imports.iter().all(|(path, first)| {
            // The facts do not count: a check's path may be a secret.
            let Definition { name, settings, .. } = &first.definition;
            args.import_again(path, variables)
                .is_ok_and(|it| it.definition.name == *name && it.definition.settings == *settings)
        })
    };
    let (mut working, mut shown) = (args.variables.clone(), Vec::new());
    for index in (0..working.len()).rev() {
        let given = working.remove(index);
        let Variables::One { name, value } = &given else {
            shown.push(given.clone());
            working.insert(index, given);
            continue;
        };
        if gives_same(&working) {
            continue;
        }
        let with = |value: &str| Variables::One { name: name.clone(), value: value.to_owned() };
        let works = |value: &str| {
            gives_same(&[&working[..index], &[with(value)], &working[index..]].concat())
        };
        let bare_name = name.strip_prefix("var.").unwrap_or(name);
        let mut marked = imports.values().flat_map(|it| &it.sensitive_variables);
        let is_secret = marked.any(|it| it == bare_name) || sounds_secret(name);
        let is_public =
            |word: &str| imports.values().any(|it| is_setting(word, &it.definition.settings));
        let cut = Redactor { works: &works, is_public: &is_public };
        let (needed, harmless) = cut.value(value, is_secret);
        shown.push(with(&harmless));
        working.insert(index, with(&needed));
    }
    shown.reverse();
    shown
}

fn sounds_secret(name: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word))
}

/// Whether the imported group shows this value anyway.
fn is_setting(word: &str, settings: &[Setting]) -> bool {
    let shows_it = |setting: &Setting| match &setting.content {
        Content::Value(value) => value == word || value.strip_suffix(['s', '%']) == Some(word),
        Content::Section(inner) => is_setting(word, inner),
        Content::Sections(all) => all.iter().any(|inner| is_setting(word, inner)),
        Content::Names(_) | Content::Absent => false,
    };
    ["true", "false", "null", ""].contains(&word) || settings.iter().any(shows_it)
}

struct Redactor<'a> {
    /// Whether the variable gives the same groups with this value.
    works: &'a dyn Fn(&str) -> bool,
    is_public: &'a dyn Fn(&str) -> bool,
}

/// Tries the whole value with one part of it changed.
type Attempt<'a> = &'a dyn Fn(&Expression) -> bool;

impl Redactor<'_> {
    /// The least of a value that works, and the same with placeholders for the secrets in it.
    fn value(&self, text: &str, is_secret: bool) -> (String, String) {
        let parsed = hcl_edit::parser::parse_expr(text.trim()).ok();
        let collection = parsed.filter(|it| it.is_object() || it.is_array());
        // JSON stays JSON, for a variable that is decoded.
        let is_json = serde_json::from_str::<serde_json::Value>(text).is_ok();
        let works = |whole: &Expression| (self.works)(&written(whole, is_json));
        if let Some(whole) = collection.filter(works) {
            let (needed, harmless) = self.part(&whole, is_secret, &works);
            return (written(&needed, is_json), written(&harmless, is_json));
        }
        let is_secret = is_secret || text.contains([':', '=']) && sounds_secret(text);
        if !is_secret || (self.is_public)(text) {
            return (text.into(), text.into());
        }
        match [STAND_IN, "1"].into_iter().find(|other| (self.works)(other)) {
            Some(other) => (other.into(), other.into()),
            None => (text.into(), PLACEHOLDER.into()),
        }
    }

    fn part(&self, part: &Expression, is_secret: bool, works: Attempt) -> (Expression, Expression) {
        let unless_needed = |other: Expression| works(&other).then(|| (other.clone(), other));
        if let Some(nothing) = unless_needed(Expression::null()) {
            return nothing;
        }
        let (keys, mut values): (Vec<_>, Vec<_>) = match part {
            Expression::Array(items) => items.iter().map(|item| (None, Some(item.clone()))).unzip(),
            Expression::Object(object) => {
                object.iter().map(|(key, it)| (Some(key.clone()), Some(it.expr().clone()))).unzip()
            }
            _ if !is_secret || (self.is_public)(written(part, false).trim_matches('"')) => {
                return (part.clone(), part.clone());
            }
            _ => {
                let other = unless_needed(STAND_IN.into()).or_else(|| unless_needed(1.into()));
                return other.unwrap_or_else(|| (part.clone(), PLACEHOLDER.into()));
            }
        };
        let whole = |values: &[Option<Expression>]| match part {
            Expression::Array(_) => Expression::Array(values.iter().flatten().cloned().collect()),
            _ => {
                let pairs = keys.iter().cloned().zip(values.iter().cloned());
                Object::from_iter(pairs.filter_map(|(key, value)| key.zip(value))).into()
            }
        };
        let mut harmless = values.clone();
        for index in 0..values.len() {
            let works_with = |value: Option<&Expression>| {
                let mut values = values.clone();
                values[index] = value.cloned();
                works(&whole(&values))
            };
            let is_secret =
                is_secret || keys[index].as_ref().is_some_and(|it| sounds_secret(&name(it)));
            let kept = values[index].as_ref().filter(|_| !works_with(None));
            let kept = kept.map(|it| self.part(it, is_secret, &|it| works_with(Some(it))));
            (values[index], harmless[index]) = kept.unzip();
        }
        (whole(&values), whole(&harmless))
    }
}

fn name(key: &ObjectKey) -> String {
    match key {
        ObjectKey::Ident(name) => name.as_str().to_owned(),
        ObjectKey::Expression(key) => written(key, false),
    }
}

/// On one line, and without comments.
fn written(value: &Expression, is_json: bool) -> String {
    match value {
        Expression::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| written(it, is_json))).join(","))
        }
        Expression::Object(object) => {
            let sign = if is_json { ':' } else { '=' };
            let pairs = object
                .iter()
                .map(|(key, it)| format!("{}{sign}{}", name(key), written(it.expr(), is_json)));
            format!("{{{}}}", Vec::from_iter(pairs).join(","))
        }
        _ => {
            let mut bare = value.clone();
            hcl_edit::Decorate::decor_mut(&mut bare).clear();
            bare.to_string()
        }
    }
}
