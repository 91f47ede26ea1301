//! A unified diff that shows no private line, and whose hunks can each land in one place, once.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Obstacle;

/// Lines of context. More are tried if a hunk fits several places.
const CONTEXTS: [usize; 3] = [3, 6, 12];

/// With its ending, and with `-`, `+` or a space.
type Line<'a> = (char, &'a str);

pub(super) fn lines<'a>(old: &'a str, new: &'a str) -> Vec<Line<'a>> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut lines = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = operation.as_tag_tuple();
        let sign = if tag == DiffTag::Equal { ' ' } else { '-' };
        lines.extend(removed.map(|index| (sign, old[index])));
        lines.extend(added.filter(|_| tag != DiffTag::Equal).map(|index| ('+', new[index])));
    }
    lines
}

/// `name` is the file's path from the folder in which `patch -p1` is to run. A new file has no `old`.
pub(super) fn unified(
    name: &str,
    old: Option<&str>,
    new: &str,
    may_show: &dyn Fn(&str) -> bool,
) -> Result<String, Obstacle> {
    let lines = lines(old.unwrap_or_default(), new);
    if lines.iter().any(|(sign, line)| *sign == '-' && !may_show(line)) {
        return Err(Obstacle::Private);
    }
    let mut choices = CONTEXTS.iter().map(|context| hunks(&lines, *context, may_show));
    let is_safe = |hunk| old.is_none() || lands_once(&lines, hunk);
    let hunks = choices.find(|it| it.iter().cloned().all(is_safe)).ok_or(Obstacle::Ambiguous)?;

    // The tab tells `patch` where a name with spaces ends.
    let tab = if name.contains(' ') { "\t" } else { "" };
    let source = old.map_or("/dev/null".to_owned(), |_| format!("a/{name}{tab}"));
    let mut text = format!("--- {source}\n+++ b/{name}{tab}\n");
    for hunk in hunks {
        let range = |other| {
            let length = side(&lines[hunk.clone()], other).len();
            format!("{},{length}", side(&lines[..hunk.start], other).len() + length.min(1))
        };
        text += &format!("@@ -{} +{} @@\n", range('+'), range('-'));
        for (sign, line) in &lines[hunk] {
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{sign}{line}{ending}");
        }
    }
    Ok(text)
}

/// The old text or the new: all but the lines with the other's sign.
fn side<'a>(lines: &[Line<'a>], other: char) -> Vec<&'a str> {
    lines.iter().filter(|(sign, _)| *sign != other).map(|(_, line)| *line).collect()
}

/// Whether the hunk fits one place before the patch, and none after it.
fn lands_once(lines: &[Line], hunk: Range<usize>) -> bool {
    let sought = side(&lines[hunk.clone()], '+');
    if sought.is_empty() {
        return false;
    }
    let places =
        |other| side(lines, other).windows(sought.len()).filter(|it| *it == sought).count();
    // `patch` puts a hunk with context on one side alone only at that end of the file.
    let (first, last) = (lines[hunk.start].0, lines[hunk.end - 1].0);
    let is_at_an_end = matches!((first, last), (' ', '+') | ('+', ' '));
    places('+') == 1 && places('-') <= usize::from(is_at_an_end)
}

fn hunks(lines: &[Line], context: usize, may_show: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
    let is_context = |line: &&Line| line.0 == ' ' && may_show(line.1);
    let mut changes: Vec<Range<usize>> = Vec::new();
    for index in (0..lines.len()).filter(|index| lines[*index].0 != ' ') {
        let joins = |last: &&mut Range<usize>| {
            index - last.end <= 2 * context
                && lines[last.end..index].iter().all(|it| is_context(&it))
        };
        match changes.last_mut().filter(joins) {
            Some(last) => last.end = index + 1,
            None => changes.push(index..index + 1),
        }
    }
    // `patch` takes less context on one side to mean that the file begins or ends there.
    let widen = |change: Range<usize>| {
        let before =
            lines[..change.start].iter().rev().take(context).take_while(is_context).count();
        let after = lines[change.end..].iter().take(context).take_while(is_context).count();
        let limit = |count, is_edge| if is_edge { context } else { count };
        let width = limit(before, before == change.start)
            .min(limit(after, change.end + after == lines.len()));
        change.start - before.min(width)..change.end + after.min(width)
    };
    changes.into_iter().map(widen).collect()
}
