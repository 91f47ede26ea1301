//! Functions of text.

use super::{Call, Function};
use crate::import::tree::{Node, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "lower" => |call| call.made_text(call.text(0)?.to_lowercase()),
        "upper" => |call| call.made_text(call.text(0)?.to_uppercase()),
        "title" => title,
        "trimspace" => |call| call.made_text(call.text(0)?.trim()),
        "chomp" => |call| call.made_text(call.text(0)?.trim_end_matches(['\r', '\n'])),
        "trim" => |call| {
            let unwanted: std::collections::BTreeSet<_> = call.text(1)?.chars().collect();
            call.made_text(call.text(0)?.trim_matches(|c| unwanted.contains(&c)))
        },
        "trimprefix" => |call| {
            let text = call.text(0)?;
            call.made_text(text.strip_prefix(&call.text(1)?).unwrap_or(&text))
        },
        "trimsuffix" => |call| {
            let text = call.text(0)?;
            call.made_text(text.strip_suffix(&call.text(1)?).unwrap_or(&text))
        },
        "startswith" => |call| call.made(Value::Bool(call.text(0)?.starts_with(&call.text(1)?))),
        "endswith" => |call| call.made(Value::Bool(call.text(0)?.ends_with(&call.text(1)?))),
        "strcontains" => |call| call.made(Value::Bool(call.text(0)?.contains(&call.text(1)?))),
        "split" => split,
        "join" => join,
        "substr" => substring,
        "format" => |call| call.made_text(format(call, &call.text(0)?, &call.arguments[1..])?),
        "formatlist" => format_list,
        _ => return None,
    })
}

fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0)?, call.text(1)?);
    call.context.scope.workspace.spend(text.matches(&separator).count())?;
    let parts = text.split(&separator).filter(|part| !separator.is_empty() || !part.is_empty());
    call.made_list(parts.map(|part| Value::Text(part.into())))
}

fn join(call: &Call) -> Outcome {
    let (separator, mut parts) = (call.text(0)?, Vec::new());
    for list in &call.arguments[1..] {
        for item in call.as_list(list)? {
            parts.push(call.as_text(&item)?);
        }
    }
    call.context.scope.workspace.spend_on_text(parts.len().saturating_mul(separator.len()))?;
    call.made_text(parts.join(&separator))
}

fn title(call: &Call) -> Outcome {
    let text = call.text(0)?;
    let capitalised = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + rest
    };
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    call.made_text(words.map(capitalised).collect::<String>())
}

/// A negative offset counts from the end, and a negative length takes the rest.
fn substring(call: &Call) -> Outcome {
    let (text, offset) = (call.text(0)?, call.whole(1)?);
    let from_end = || text.chars().count().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| from_end());
    let length = usize::try_from(call.whole(2)?).unwrap_or(usize::MAX);
    call.made_text(text.chars().skip(start).take(length).collect::<String>())
}

/// Knows the verbs `%s`, `%v`, `%t` and `%d`, with a width as in `%02d`, and `%.0f`.
fn format(call: &Call, mut pattern: &str, values: &[Node]) -> Outcome<String> {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, rest)) = pattern.split_once('%') {
        text += before;
        let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let mut next = || values.next().ok_or_else(|| call.invalid("has too few arguments"));
        if let ("", Some(rest)) = (digits, rest.strip_prefix(".0f")) {
            text += &format!("{:.0}", call.as_number(next()?)?);
            pattern = rest;
            continue;
        }
        match rest.chars().next() {
            Some('%') => text.push('%'),
            Some('s' | 'v' | 't' | 'd') => {
                let (value, width) =
                    (call.as_text(next()?)?, digits.parse::<u8>().unwrap_or(0).into());
                text += &match digits.starts_with('0') {
                    true => format!("{value:0>width$}"),
                    false => format!("{value:>width$}"),
                };
            }
            _ => return Err(call.unsupported(" with that verb")),
        }
        pattern = &rest[1..];
    }
    text += pattern;
    call.context.scope.workspace.spend_on_text(text.len())?;
    Ok(text)
}

fn format_list(call: &Call) -> Outcome {
    let pattern = call.text(0)?;
    let lists: Vec<_> = call.arguments[1..].iter().map(|node| (node, node.items())).collect();
    let rows =
        lists.iter().filter_map(|(_, items)| items.as_ref().map(Vec::len)).min().unwrap_or(1);
    call.context.scope.workspace.spend(rows.saturating_mul(lists.len()))?;
    let row = |index: usize| {
        let cell = |(node, items): &(&Node, Option<Vec<Node>>)| {
            items.as_ref().map_or(*node, |items| &items[index]).clone()
        };
        let values: Vec<_> = lists.iter().map(cell).collect();
        Ok(Value::Text(format(call, &pattern, &values)?.into()))
    };
    call.made_list((0..rows).map(row).collect::<Outcome<Vec<_>>>()?.into_iter())
}
