//! Functions of text.

use super::{Call, Function};
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "lower" => |call| call.made_text(recased(call, char::to_lowercase)?),
        "upper" => |call| call.made_text(recased(call, char::to_uppercase)?),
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
        "basename" => |call| {
            let path = call.text(0)?;
            let name = path.rsplit('/').find(|name| !name.is_empty());
            call.made_text(name.unwrap_or(if path.is_empty() { "." } else { "/" }))
        },
        "split" => split,
        "join" => join,
        "substr" => substring,
        "format" => |call| call.made_text(format(call, &call.text(0)?, &call.arguments[1..])?),
        "formatlist" => format_list,
        _ => return None,
    })
}

/// Terraform counts a letter with its accents as one, and that takes the tables of Unicode.
pub(super) fn letters(call: &Call, text: &str) -> Outcome<Vec<char>> {
    let stands_alone = |c| matches!(c, ..'\u{300}' | 'Ѐ'..='ҁ' | '‐'..='‧' | '№');
    match text.chars().all(stands_alone) && !text.contains("\r\n") {
        true => Ok(text.chars().collect()),
        false => Err(call.unsupported(" for text beyond Latin and Cyrillic letters")),
    }
}

/// A letter such as ß, which has no single letter in the other case, stays.
fn recase<I: ExactSizeIterator<Item = char>>(letter: char, change: fn(char) -> I) -> char {
    let mut changed = change(letter);
    if changed.len() == 1 || letter == 'İ' { changed.next().unwrap_or(letter) } else { letter }
}

fn recased<I: ExactSizeIterator<Item = char>>(
    call: &Call,
    change: fn(char) -> I,
) -> Outcome<String> {
    Ok(call.text(0)?.chars().map(|letter| recase(letter, change)).collect())
}

fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0)?, call.text(1)?);
    call.context.scope.workspace.spend(text.matches(&separator).count())?;
    let parts = text.split(&separator).filter(|part| !separator.is_empty() || !part.is_empty());
    call.made_texts(parts)
}

fn join(call: &Call) -> Outcome {
    let (separator, mut parts) = (call.text(0)?, Vec::new());
    for index in 1..call.arguments.len() {
        for item in call.list_of(index, Type::Text)? {
            parts.push(call.as_text(&item)?);
        }
    }
    call.context.scope.workspace.spend_on_text(parts.len().saturating_mul(separator.len()))?;
    call.made_text(parts.join(&separator))
}

fn title(call: &Call) -> Outcome {
    let ends_word = |c: char| c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
    let text = call.text(0)?;
    let letters = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    let letter = |(before, c)| if ends_word(before) { recase(c, char::to_uppercase) } else { c };
    call.made_text(letters.map(letter).collect::<String>())
}

/// A negative offset counts from the end, and a negative length takes the rest.
fn substring(call: &Call) -> Outcome {
    let (text, offset) = (letters(call, &call.text(0)?)?, call.whole(1)?);
    let from_end = || text.len().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| from_end());
    let length = match call.whole(2)? {
        // Terraform has a bug here and takes the rest, so this does too.
        0 if offset < 0 => usize::MAX,
        length => usize::try_from(length).unwrap_or(usize::MAX),
    };
    call.made_text(text.iter().skip(start).take(length).collect::<String>())
}

/// Knows the verbs `%s`, `%v`, `%t` and `%d`, with a width as in `%02d`, and `%.0f`.
fn format(call: &Call, mut pattern: &str, values: &[Node]) -> Outcome<String> {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, rest)) = pattern.split_once('%') {
        text += before;
        let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let verb = [".0f", "%", "s", "v", "t", "d"].into_iter().find(|it| rest.starts_with(it));
        let width = if digits.is_empty() { Ok(0) } else { digits.parse::<u8>().map(usize::from) };
        let (Some(verb), Ok(width)) = (verb, width) else {
            return Err(call.unsupported(" with that verb"));
        };
        pattern = &rest[verb.len()..];
        let mut next = || values.next().ok_or_else(|| call.invalid("has too few arguments"));
        let value = match verb {
            "%" | "t" | ".0f" if width > 0 => return Err(call.unsupported(" with that width")),
            "%" => "%".to_owned(),
            _ => formatted(call, verb, &next()?.clone().known()?)?,
        };
        let length = if width > 0 { letters(call, &value)?.len() } else { 0 };
        let padding = if digits.starts_with('0') { "0" } else { " " };
        let has_sign_first = verb == "d" && padding == "0" && value.starts_with('-');
        let (sign, value) = value.split_at(has_sign_first.into());
        text += &[sign, &padding.repeat(width.saturating_sub(length)), value].concat();
    }
    if values.next().is_some() {
        return Err(call.invalid("has too many arguments"));
    }
    text += pattern;
    call.context.scope.workspace.spend_on_text(text.len())?;
    Ok(text)
}

fn formatted(call: &Call, verb: &str, node: &Node) -> Outcome<String> {
    // Beyond these, `%v` writes an exponent.
    let is_plain = |number: f64| number == 0.0 || (1e-4..1e6).contains(&number.abs());
    match verb {
        "t" => Ok(call.expect(node, "true or false", Node::truth)?.to_string()),
        "d" => match call.as_number(node)?.exact {
            whole if whole.is_integer() => Ok(whole.to_string()),
            _ => Err(call.invalid("needs a whole number for %d")),
        },
        ".0f"
            if !matches!(node.value, Value::LongNumber(_))
                || node.number().is_some_and(|n| n.fract().abs() != 0.5) =>
        {
            Ok(format!("{:.0}", call.as_number(node)?.near))
        }
        "s" => call.as_text(node),
        "v" if node.text().is_some()
            && (!node.is_number() || node.number().is_some_and(is_plain)) =>
        {
            call.as_text(node)
        }
        _ => Err(call.unsupported(" with that value")),
    }
}

fn format_list(call: &Call) -> Outcome {
    let pattern = call.text(0)?;
    let lists: Vec<_> = call.arguments[1..].iter().map(|node| (node, node.items())).collect();
    let lengths = || lists.iter().filter_map(|(_, items)| items.as_ref().map(Vec::len));
    let rows = lengths().next().unwrap_or(1);
    if lengths().any(|length| length != rows) {
        return Err(call.invalid("has lists of different lengths"));
    }
    call.context.scope.workspace.spend(rows.saturating_mul(lists.len()))?;
    let row = |index: usize| {
        let cell = |(node, items): &(&Node, Option<Vec<Node>>)| {
            items.as_ref().map_or(*node, |items| &items[index]).clone()
        };
        format(call, &pattern, &Vec::from_iter(lists.iter().map(cell)))
    };
    call.made_texts((0..rows).map(row).collect::<Outcome<Vec<_>>>()?)
}
