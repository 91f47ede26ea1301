//! Makes one edit in the text of a file, and leaves every other byte as it is.

use std::ops::Range;
use std::rc::Rc;

use super::literal::{Layout, Literal};
use super::outline::{Item, Shape, Step, Syntax};

#[derive(Clone, PartialEq)]
pub(super) struct Edit {
    pub file: Rc<str>,
    /// The maps that it lacks are made.
    pub path: Vec<Step>,
    pub action: Action,
    /// The index of the part that a new one follows, unless it goes to its usual place.
    pub after: Option<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Action {
    /// In place of a literal, or of nothing. A list keeps its items, and gains the others.
    Set(Literal),
    /// One more part of a block or a map.
    Add(String, Literal),
}

/// A new part goes after the last of these that is there.
const NEIGHBOURS: [(&str, &[&str]); 2] = [
    ("health_check", &["deploy_policy", "health_check"]),
    ("max_checking_health_duration", &["deploy_policy", "health_check"]),
];
/// Terraform's style keeps these at the end of a block.
const LAST: [&str; 2] = ["depends_on", "lifecycle"];

struct Text<'a> {
    text: &'a str,
    syntax: Syntax,
    after: Option<usize>,
}

type Splice = (Range<usize>, String);

pub(super) fn apply(text: &str, syntax: Syntax, edit: &Edit) -> Option<String> {
    let (root, file) = (syntax.outline(text)?, Text { text, syntax, after: edit.after });
    let (mut item, mut missing) = (&root, &edit.path[..]);
    while let Some(part) = missing.first().and_then(|step| item.part(step)) {
        (item, missing) = (part, &missing[1..]);
    }
    let splices = match (&edit.action, missing) {
        (Action::Add(key, value), []) => file.add(item, key, value)?,
        (Action::Set(value), [(key, _), inner @ ..]) if item.shape != Shape::List => {
            let nest = |value, (key, _): &Step| Literal::Map(vec![(key.clone(), value)]);
            file.add(item, key, &inner.iter().rfold(value.clone(), nest))?
        }
        _ if edit.after.is_some() => return None,
        (Action::Set(Literal::List(all)), []) if item.shape == Shape::List => {
            let Some(next) = all.get(item.parts.len()) else {
                return (all.len() == item.parts.len()).then(|| text.to_owned());
            };
            return apply(&file.with(file.add(item, "", next)?), syntax, edit);
        }
        (Action::Set(value), []) if item.shape == Shape::Literal => vec![file.set(item, value)],
        _ => return None,
    };
    Some(file.with(splices))
}

impl Text<'_> {
    fn with(&self, mut splices: Vec<Splice>) -> String {
        splices.sort_by_key(|(range, _)| range.start);
        let mut edited = self.text.to_owned();
        for (range, new) in splices.into_iter().rev() {
            let ending = self.line_ending(range.start);
            edited.replace_range(range, &new.replace("\r\n", "\n").replace('\n', ending));
        }
        edited
    }

    fn set(&self, item: &Item, value: &Literal) -> Splice {
        let old = &self.text[item.value.clone()];
        let quote = old.chars().next().filter(|it| "\"'".contains(*it));
        let new = match (quote, value) {
            (Some(quote), Literal::Bare(word) | Literal::Text(word))
                if !word.contains(['"', '\'', '\\', '{']) =>
            {
                format!("{quote}{word}{quote}")
            }
            _ => self.layout(item, self.indent(item.start), true).value(value),
        };
        (item.value.clone(), new)
    }

    fn add(&self, holder: &Item, key: &str, value: &Literal) -> Option<Vec<Splice>> {
        let is_list = holder.shape == Shape::List;
        if matches!(holder.shape, Shape::Literal | Shape::Computed) || is_list != key.is_empty() {
            return None;
        }
        let has_brackets =
            holder.shape != Shape::File && self.text[holder.value.clone()].starts_with(['{', '[']);
        let chosen = self.after.map_or(Some(None), |index| holder.parts.get(index).map(Some))?;
        let Some(after) = chosen.or_else(|| self.predecessor(holder, key, value)) else {
            return Some(vec![self.add_first(holder, key, value)]);
        };
        let end = after.value.end;
        let closes_here = has_brackets && self.line_end(end) >= holder.value.end;
        if closes_here && holder.shape == Shape::Block {
            return Some(vec![self.add_first(holder, key, value)]);
        }
        if closes_here {
            let entry = self.layout(holder, "", true).entry(key, 0, value);
            return Some(vec![(end..end, format!(", {entry}"))]);
        }

        let is_dashed = is_list && !has_brackets;
        let indent = self.column(if is_dashed { holder.value.start } else { after.start });
        let layout = self.layout(holder, &indent, false);
        let (gap, width) = self.spacing(holder, after, key, value);
        let entry = match is_dashed {
            true => layout.dashed(value),
            false => layout.entry(key, width, value),
        };
        let has_comma = self.text[end..].trim_start_matches([' ', '\t']).starts_with(',');
        let needs_comma = has_brackets && (is_list || self.syntax != Syntax::Hcl) && !has_comma;
        let (line_end, comma) = (self.line_end(end), if has_comma { "," } else { "" });
        let mut splices = Vec::from_iter(needs_comma.then(|| (end..end, ",".to_owned())));
        splices.push((line_end..line_end, format!("{gap}\n{indent}{entry}{comma}")));
        Some(splices)
    }

    /// Into something empty, or a block on one line, which may hold only one argument.
    fn add_first(&self, holder: &Item, key: &str, value: &Literal) -> Splice {
        if holder.shape == Shape::File {
            let entry = self.layout(holder, "", false).entry(key, 0, value);
            return (0..0, entry + "\n");
        }
        let inside = holder.value.start + 1..holder.value.end - 1;
        let outer = self.indent(holder.start);
        let indent = outer.to_owned() + &self.layout(holder, "", false).step;
        let layout = self.layout(holder, &indent, self.syntax != Syntax::Hcl);
        if !self.is_on_one_line(holder) {
            let end = self.line_end(inside.start);
            return (end..end, format!("\n{indent}{}", layout.entry(key, 0, value)));
        }
        if holder.shape != Shape::Block {
            let entry = self.layout(holder, "", true).entry(key, 0, value);
            let pad = if self.syntax == Syntax::Hcl && !key.is_empty() { " " } else { "" };
            return (inside.start..inside.start, format!("{pad}{entry}{pad}"));
        }
        let width = holder.parts.iter().map(|it| it.key.len()).fold(key.len(), usize::max);
        let kept =
            |it: &Item| format!("\n{indent}{:width$} = {}", it.key, &self.text[it.value.clone()]);
        let kept: String = holder.parts.iter().map(kept).collect();
        (inside, format!("{kept}\n{indent}{}\n{outer}", layout.entry(key, width, value)))
    }

    fn predecessor<'i>(&self, holder: &'i Item, key: &str, value: &Literal) -> Option<&'i Item> {
        if !matches!(holder.shape, Shape::Block) {
            return holder.parts.last();
        }
        let last = |is_fit: &dyn Fn(&Item) -> bool| holder.parts.iter().rfind(|it| is_fit(it));
        let neighbours = NEIGHBOURS.iter().find(|(name, _)| key.contains(name));
        let is_ordinary = |it: &Item| !LAST.contains(&&*it.key);
        let is_argument =
            |it: &Item| it.shape != Shape::Block && !matches!(value, Literal::Block(_));
        neighbours
            .and_then(|(_, names)| {
                last(&|it| names.iter().any(|name| self.heading(it).contains(name)))
            })
            .or_else(|| last(&|it| is_ordinary(it) && is_argument(it)))
            .or_else(|| last(&is_ordinary))
            .or(holder.parts.last())
    }

    /// A blank line if one is needed, and the width of the key. `terraform fmt` aligns neighbours,
    /// so a key that is too long for their column stands apart, and their lines need no change.
    fn spacing(&self, holder: &Item, after: &Item, key: &str, value: &Literal) -> (&str, usize) {
        if self.syntax != Syntax::Hcl || key.is_empty() {
            return ("", 0);
        }
        let width = self.heading(after).rfind('=').map_or(0, |at| at.saturating_sub(1));
        let is_above = |it: &&Item| {
            it.start < after.start && self.text[it.start..after.start].matches('\n').count() == 1
        };
        let above = holder.parts.iter().find(is_above);
        let is_tidy = above.is_none_or(|it| self.heading(it).len() == self.heading(after).len());
        if value.is_section() || after.shape == Shape::Block || !self.is_on_one_line(after) {
            ("\n", 0)
        } else if !is_tidy {
            ("", 0)
        } else if key.len() > width {
            ("\n", 0)
        } else {
            ("", width)
        }
    }

    fn layout(&self, item: &Item, indent: &str, is_inline: bool) -> Layout {
        let inner = item.parts.first().filter(|_| item.shape != Shape::File);
        let step = inner.and_then(|it| self.indent(it.start).strip_prefix(self.indent(item.start)));
        let step = step.filter(|it| !it.is_empty()).unwrap_or("  ").to_owned();
        Layout { syntax: self.syntax, indent: indent.to_owned(), step, is_inline }
    }

    fn heading(&self, item: &Item) -> &str {
        &self.text[item.start..item.value.start]
    }

    fn is_on_one_line(&self, item: &Item) -> bool {
        !self.text[item.start..item.value.end].contains('\n')
    }

    fn before(&self, offset: usize) -> &str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    fn indent(&self, offset: usize) -> &str {
        let line = self.before(offset);
        &line[..line.len() - line.trim_start().len()]
    }

    /// White space up to an offset, in place of a dash or a bracket before it.
    fn column(&self, offset: usize) -> String {
        self.before(offset).chars().map(|c| if c == '\t' { c } else { ' ' }).collect()
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    fn line_ending(&self, offset: usize) -> &'static str {
        let next = self.text[offset..].find('\n').map(|length| offset + length);
        let feed = next.or_else(|| self.text.rfind('\n'));
        if feed.is_some_and(|at| self.text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
    }
}
