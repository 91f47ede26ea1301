//! Functions that search text, for other text or for a regular expression.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::{Call, Function};
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::Outcome;

/// In bytes, once compiled.
const LARGEST_PATTERN: usize = 100_000;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "regex" => |call| {
            let first = matches(call)?.0.into_iter().next();
            call.made(first.ok_or_else(|| call.invalid("finds no match"))?)
        },
        "regexall" => |call| {
            let (found, item) = matches(call)?;
            let found = found.into_iter().map(|value| Node::new(value, call.place));
            Ok(call.made(Value::List(found.collect()))?.typed(Type::List(item.into())))
        },
        "replace" => replace,
        _ => return None,
    })
}

/// Charges for the slowest search of `text` for every match.
fn compile(call: &Call, pattern: &str, text: &str) -> Outcome<Regex> {
    let work = pattern.len().saturating_mul(text.len().saturating_pow(2));
    call.context.scope.workspace.spend_on_text(work.saturating_add(LARGEST_PATTERN / 100))?;
    // The library reads these differently from Terraform, or folds only the case of ASCII.
    let differs = ["&&", "--", "~~", "\\<", "\\>", "\\b{"].iter().any(|it| pattern.contains(it));
    if differs || pattern.contains("(?i") && !(pattern.is_ascii() && text.is_ascii()) {
        return Err(call.unsupported(" with that regular expression"));
    }
    let regex = RegexBuilder::new(pattern).size_limit(LARGEST_PATTERN).build();
    regex.map_err(|_| call.unsupported(" with that regular expression"))
}

/// A match is its text, the list of its groups, or the map of them if they have names.
fn matches(call: &Call) -> Outcome<(Vec<Value>, Type)> {
    let text = call.text(1)?;
    let regex = compile(call, &call.text(0)?, &text)?;
    let names: Vec<_> = regex.capture_names().flatten().map(str::to_owned).collect();
    if !names.is_empty() && names.len() + 1 < regex.captures_len() {
        return Err(call.invalid("mixes groups with and without names"));
    }
    let value = |found: Captures| {
        let groups = found.iter().skip(1).map(|group| {
            Node::new(group.map_or(Value::Null, |it| Value::Text(it.as_str().into())), call.place)
                .typed(Type::Text)
        });
        match found.len() {
            1 => Value::Text(found[0].into()),
            _ if names.is_empty() => Value::List(groups.collect()),
            _ => Value::map(names.iter().cloned().zip(groups)),
        }
    };
    let kind = match regex.captures_len() - 1 {
        0 => Type::Text,
        groups if names.is_empty() => Type::Tuple(vec![Type::Text; groups]),
        _ => Type::Object(names.iter().map(|name| (name.clone(), Type::Text)).collect()),
    };
    Ok((regex.captures_iter(&text).map(value).collect(), kind))
}

/// Text between slashes is a regular expression.
fn replace(call: &Call) -> Outcome {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let workspace = &call.context.scope.workspace;
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        workspace.spend_on_text(text.matches(&old).count().saturating_mul(new.len()))?;
        return call.made_text(text.replace(&old, &new));
    };
    workspace.spend_on_text((text.len() + 1).saturating_mul(new.len()))?;
    call.made_text(compile(call, pattern, &text)?.replace_all(&text, new.as_str()))
}
