//! A unified diff whose context stops short of any line that may be private.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::privacy::Privacy;

const CONTEXT: usize = 3;

/// Each line with its ending, and with `-`, `+` or a space.
pub(super) fn lines<'a>(old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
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

/// `name` is the file's path from the folder in which `patch -p1` is to run.
pub(super) fn unified(name: &str, [old, new]: [&str; 2], privacy: &Privacy) -> String {
    // The tab tells `patch` where a name with spaces ends.
    let tab = if name.contains(' ') { "\t" } else { "" };
    let mut text = format!("--- a/{name}{tab}\n+++ b/{name}{tab}\n");
    let lines = lines(old, new);
    for hunk in hunks(&lines, privacy) {
        let side = |other: char| {
            let count =
                |range: Range<usize>| lines[range].iter().filter(|it| it.0 != other).count();
            let length = count(hunk.clone());
            format!("{},{length}", count(0..hunk.start) + length.min(1))
        };
        text += &format!("@@ -{} +{} @@\n", side('+'), side('-'));
        for (sign, line) in &lines[hunk] {
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{sign}{line}{ending}");
        }
    }
    text
}

fn hunks(lines: &[(char, &str)], privacy: &Privacy) -> Vec<Range<usize>> {
    let is_context = |line: &&(char, &str)| line.0 == ' ' && privacy.may_surround(line.1);
    let mut changes: Vec<Range<usize>> = Vec::new();
    for index in (0..lines.len()).filter(|index| lines[*index].0 != ' ') {
        let joins = |last: &&mut Range<usize>| {
            index - last.end <= 2 * CONTEXT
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
            lines[..change.start].iter().rev().take(CONTEXT).take_while(is_context).count();
        let after = lines[change.end..].iter().take(CONTEXT).take_while(is_context).count();
        let limit = |count, is_edge| if is_edge { CONTEXT } else { count };
        let width = limit(before, before == change.start)
            .min(limit(after, change.end + after == lines.len()));
        change.start - before.min(width)..change.end + after.min(width)
    };
    changes.into_iter().map(widen).collect()
}
