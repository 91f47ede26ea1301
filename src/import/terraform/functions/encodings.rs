//! Functions that read or write JSON, YAML and network addresses.

use std::net::Ipv4Addr;
use std::rc::Rc;

use super::{Call, Function};
use crate::import::document::MOST_VALUES;
use crate::import::terraform::number::LARGEST;
use crate::import::tree::{Entries, Node, Place, Type, Value};
use crate::import::unknown::Outcome;
use crate::input::yaml::{self, Located, Raw};

/// Stands for the key `<<`, and has as many bytes.
const MERGE: &str = "«";

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "jsondecode" | "yamldecode" => decode,
        "jsonencode" => |call| {
            call.argument(0)?.wholly_known()?;
            if has_unsure_scalar(&call.argument(0)?) {
                return Err(call.unsupported(" for a value whose type the files do not tell"));
            }
            call.made_text(json(&call.argument(0)?))
        },
        "cidrsubnet" => subnet,
        _ => return None,
    })
}

fn decode(call: &Call) -> Outcome {
    let (text, source) = (call.text(0)?, call.argument(0)?);
    let is_json = call.name == "jsondecode";
    if is_json && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err() {
        return Err(call.invalid("cannot read its text"));
    }
    if text.trim().is_empty() {
        return Err(call.invalid("has no text to read"));
    }
    let origin = source.written_at();
    let name =
        if origin.line.is_some() { format!("the text at {origin}") } else { origin.to_string() };
    let text = with_plain_merge_keys(text);
    let documents = yaml::documents::<Located<Raw>>(&text, MOST_VALUES).ok();
    let decoder = Decoder { call, text: &text, file: name.into() };
    let node = match documents.filter(|all| all.len() <= 1).map(|mut all| all.pop()) {
        Some(Some(raw)) => decoder.node(raw.value, raw.place, raw.place)?,
        Some(None) if ["null", "~"].contains(&text.trim()) => Node::new(Value::Null, origin),
        _ => return Err(call.unsupported(" for this text, which must be one valid document")),
    };
    Ok(node.secret_if(source.secret))
}

/// The parser lets a map's own keys win over those that `<<` brings. In Terraform the later wins.
fn with_plain_merge_keys(mut text: String) -> String {
    let tokens = text.contains("<<").then(|| yaml::tokens(&text)).flatten();
    for (_, bytes) in tokens.unwrap_or_default() {
        if &text[bytes.clone()] == "<<" && text[bytes.end..].trim_start().starts_with(':') {
            text.replace_range(bytes, MERGE);
        }
    }
    text
}

struct Decoder<'a> {
    call: &'a Call<'a>,
    text: &'a str,
    file: Rc<str>,
}

impl Decoder<'_> {
    /// `named` is where its key is.
    fn node(&self, raw: Raw, written: yaml::Place, named: yaml::Place) -> Outcome {
        let place = Place { file: self.file.clone(), line: Some(named.line()) };
        let value = match raw {
            Raw::List(items) => {
                let items = items.into_iter().map(|it| self.node(it.value, it.place, it.place));
                Value::List(items.collect::<Outcome<_>>()?)
            }
            Raw::Map(entries) => {
                let mut members = Entries::new();
                for (key, raw) in entries {
                    let member = self.node(raw.value, raw.place, key.place)?;
                    if [MERGE, "<<"].contains(&&*key.value) {
                        if !member.is_map() {
                            return Err(self.call.invalid("can merge only a map"));
                        }
                        members.extend(member.entries());
                        continue;
                    }
                    let name = Node::new(self.scalar(Raw::Text(key.value), key.place)?, &place);
                    let name =
                        name.text().ok_or_else(|| self.call.unsupported(" for a null key"))?;
                    members.insert(name, member);
                }
                Value::map(members)
            }
            scalar => self.scalar(scalar, written).unwrap_or_else(Value::Unknown),
        };
        Ok(Node::new(value, &place))
    }

    /// Terraform reads a word without quotes by rules of its own: `yes` is true, and `1_0` is text.
    fn scalar(&self, raw: Raw, place: yaml::Place) -> Outcome<Value> {
        let bytes = place.bytes(self.text);
        let (before, word) = (self.text[..bytes.start].trim_end(), &self.text[bytes]);
        let mark = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let unclear =
            || self.call.unsupported(&format!(" for line {} unless it is quoted", place.line()));
        let is_marked = mark.trim_start_matches(['[', '{', ',']).starts_with(['!', '|', '>']);
        match raw {
            Raw::Text(text) if text != word || is_marked && !mark.contains('!') => {
                return Ok(Value::Text(text.into()));
            }
            Raw::Null if !is_marked => return Ok(Value::Null),
            _ if is_marked => return Err(unclear()),
            _ => {}
        }
        let is = |words: &str| words.split(' ').any(|it| it == word);
        let digits = word.trim_start_matches(['-', '+']);
        let is_date =
            word.get(..5).is_some_and(|it| it.ends_with('-') && it[..4].parse::<u16>().is_ok());
        let is_special =
            ["0x", "0o", ".inf", ".nan"].iter().any(|it| digits.to_lowercase().starts_with(it));
        let number = word.parse::<f64>().ok().filter(|_| !digits.starts_with(char::is_alphabetic));
        Ok(match number {
            _ if is("y Y yes Yes YES on On ON true True TRUE") => Value::Bool(true),
            _ if is("n N no No NO off Off OFF false False FALSE") => Value::Bool(false),
            _ if is("~ null Null NULL") => Value::Null,
            Some(number) if number.abs() <= LARGEST && word.len() <= 16 => Value::Number(number),
            None if !is_date && !is_special => Value::Text(word.into()),
            _ => return Err(unclear()),
        })
    }
}

/// Terraform may have turned such a number into text.
fn has_unsure_scalar(node: &Node) -> bool {
    node.text().is_some() && node.declared.as_deref() == Some(&Type::Unsure)
        || node.parts().any(has_unsure_scalar)
}

fn json(node: &Node) -> String {
    let quoted = |text: &str| {
        let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", c as u32));
        "<>&\u{2028}\u{2029}".chars().fold(serde_json::Value::from(text).to_string(), escape)
    };
    if let Some(items) = node.items() {
        format!("[{}]", Vec::from_iter(items.iter().map(json)).join(","))
    } else if node.is_map() {
        let entry = |(key, inner): (String, Node)| format!("{}:{}", quoted(&key), json(&inner));
        format!("{{{}}}", Vec::from_iter(node.entries().into_iter().map(entry)).join(","))
    } else {
        node.text().map_or("null".into(), |text| if node.is_text() { quoted(&text) } else { text })
    }
}

fn subnet(call: &Call) -> Outcome {
    let (prefix, extra, number) = (call.text(0)?, call.whole(1)?, call.whole(2)?);
    let network = prefix.split_once('/').and_then(|(address, length)| {
        Some((address.parse::<Ipv4Addr>().ok()?, length.parse::<u8>().ok().filter(|n| *n <= 32)?))
    });
    let Some((address, length)) = network.filter(|_| extra >= 0 && number >= 0) else {
        return Err(call.unsupported(" for other than an IPv4 network and numbers from 0"));
    };
    let longer = i64::from(length) + extra;
    if longer > 32 || number >> extra > 0 {
        return Err(call.invalid("has no room for that subnet"));
    }
    let base = i64::from(address.to_bits()) >> (32 - length) << (32 - length);
    let address = Ipv4Addr::from_bits((base | number << (32 - longer)) as u32);
    call.made_text(format!("{address}/{longer}"))
}
