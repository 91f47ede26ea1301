//! Terraform's types: finding a common one, converting to it, and comparing values.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::number::{Number, NumberError};
use super::operator::overflow;
use crate::import::tree::{Node, Place, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

pub(super) fn of(node: &Node) -> Type {
    if let Some(declared) = &node.declared {
        return Type::clone(declared);
    }
    match &node.value {
        Value::Null => Type::Any,
        Value::Bool(_) => Type::Bool,
        Value::Number(_) | Value::LongNumber(_) => Type::Number,
        Value::Text(_) => Type::Text,
        Value::List(items) => Type::Tuple(items.iter().map(of).collect()),
        Value::Map(entries) => {
            Type::Object(entries.iter().map(|(key, node)| (key.clone(), of(node))).collect())
        }
        Value::Set(_) | Value::Block(_) | Value::Unknown(_) => Type::Unsure,
    }
}

impl Type {
    /// The types directly inside it.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => vec![Self::clone(item)],
            Self::Tuple(items) => items.clone(),
            Self::Object(fields) => fields.values().cloned().collect(),
            _ => Vec::new(),
        }
    }

    pub fn holds(&self, inner: &Self) -> bool {
        self == inner || self.parts().iter().any(|part| part.holds(inner))
    }

    /// Whether a value of this type could be converted. A null or an empty list has only its type.
    fn fits(&self, to: &Self) -> bool {
        match (self, to) {
            (Self::Any | Self::Unsure, _) | (_, Self::Any | Self::Unsure) => true,
            (Self::Bool, Self::Number) | (Self::Number, Self::Bool) => false,
            (Self::List(_) | Self::Set(_) | Self::Tuple(_), Self::List(item) | Self::Set(item))
            | (Self::Map(_) | Self::Object(_), Self::Map(item)) => {
                self.parts().iter().all(|part| part.fits(item))
            }
            (Self::Tuple(_), Self::Tuple(_))
            | (Self::Map(_) | Self::Object(_), Self::Object(_)) => true,
            _ => self.is_primitive() && to.is_primitive(),
        }
    }

    fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::Text)
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }
}

/// The type to which Terraform converts all of these.
pub(super) fn common(types: &[Type], place: &Place) -> Outcome<Type> {
    unify(types).ok_or_else(|| {
        Unknown::refused(format!("the values at {place} have types that do not go together"))
    })
}

fn unify(types: &[Type]) -> Option<Type> {
    let known: Vec<_> = types.iter().filter(|it| !matches!(it, Type::Any | Type::Unsure)).collect();
    let Some(&first) = known.first() else {
        return Some(if types.contains(&Type::Unsure) { Type::Unsure } else { Type::Any });
    };
    if known.iter().all(|it| it.is_primitive()) {
        return match known.contains(&&Type::Text) {
            true => Some(Type::Text),
            false if types.contains(&Type::Unsure) => Some(Type::Unsure),
            false => known.iter().all(|it| *it == first).then(|| first.clone()),
        };
    }
    // A bare null beside a collection leaves the type open.
    if known.len() < types.len() {
        return unify(&Vec::from_iter(known.into_iter().cloned())).map(|_| Type::Unsure);
    }
    let parts: Vec<_> = types.iter().map(Type::parts).collect();
    let item = || unify(&parts.concat()).map(Rc::new);
    let columns = || -> Option<Vec<_>> {
        let column = |i: usize| unify(&Vec::from_iter(parts.iter().map(|row| row[i].clone())));
        (0..parts[0].len()).map(column).collect()
    };
    let has_same_shape = types.iter().all(|other| match (first, other) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.keys().eq(b.keys()),
        _ => false,
    });
    let has = |is_kind: fn(&Type) -> bool| types.iter().any(is_kind);
    match first {
        Type::Object(fields) if has_same_shape => {
            Some(Type::Object(fields.keys().cloned().zip(columns()?).collect()))
        }
        _ if has_same_shape => columns().map(Type::Tuple),
        _ if !has(|it| !matches!(it, Type::Map(_) | Type::Object(_))) => item().map(Type::Map),
        _ if has(|it| !it.is_sequence()) => None,
        _ if !has(|it| matches!(it, Type::Set(_))) => item().map(Type::List),
        // A set must fit a list beside it as that list is, and a tuple must so fit a set.
        _ => {
            let has_list = has(|it| matches!(it, Type::List(_)));
            let leads =
                |it: &&Type| matches!((it, has_list), (Type::List(_), _) | (Type::Set(_), false));
            let own = unify(&Vec::from_iter(types.iter().filter(leads).flat_map(Type::parts)))?;
            let item = item()
                .filter(|item| **item == own || own == Type::Any || item.holds(&Type::Unsure))?;
            Some(if has_list { Type::List(item) } else { Type::Set(item) })
        }
    }
}

pub(super) fn convert(node: Node, to: &Type, place: &Place) -> Outcome {
    let mismatch = || {
        let (kind, source) = (node.kind(), node.written_at());
        Unknown::invalid(format!("{kind} ({source}) does not have the type that {place} needs"))
    };
    let items = |item: &Type| -> Outcome<Vec<_>> {
        node.items().ok_or_else(mismatch)?.into_iter().map(|it| convert(it, item, place)).collect()
    };
    let entries = |kind: &dyn Fn(&str) -> Option<Type>| -> Outcome<_> {
        let entry = |(key, inner): (String, Node)| {
            let inner = convert(inner, &kind(&key).ok_or_else(mismatch)?, place)?;
            Ok((key, inner))
        };
        let entries = node.is_map().then(|| node.entries()).ok_or_else(mismatch)?;
        Ok(Value::map(entries.into_iter().map(entry).collect::<Outcome<Vec<_>>>()?))
    };
    if node.unknown().is_none() && node.declared.as_ref().is_some_and(|own| !own.fits(to)) {
        return Err(mismatch());
    }
    let value = match (to, &node.value) {
        (Type::Any, _) | (Type::Unsure, Value::Text(_) | Value::Block(_)) => return Ok(node),
        (_, Value::Null | Value::Unknown(_)) => return Ok(node.typed(to.clone())),
        (Type::Unsure, Value::List(_)) => Value::List(items(to)?.into()),
        (Type::Unsure, Value::Set(_)) => Value::Set(items(to)?.into()),
        (Type::Unsure, Value::Map(_)) => entries(&|_| Some(Type::Unsure))?,
        (Type::Unsure, value) => value.clone(),
        (Type::Bool, _) => Value::Bool(node.truth().ok_or_else(mismatch)?),
        (Type::Text, _) => Value::Text(node.text().ok_or_else(mismatch)?.into()),
        (Type::Number, value) if node.is_number() => value.clone(),
        (Type::Number, _) => {
            let number = Number::of(&node).map_err(|error| match error {
                NumberError::NotANumber => mismatch(),
                NumberError::OutOfRange => overflow(place),
            })?;
            return Ok(Node { value: number.value(), bits: number.bits, declared: None, ..node });
        }
        (Type::List(item), _) => Value::List(items(item)?.into()),
        (Type::Set(item), _) => set(items(item)?),
        (Type::Map(item), _) => entries(&|_| Some(Type::clone(item)))?,
        (Type::Object(fields), _) => entries(&|key| fields.get(key).cloned())?,
        (Type::Tuple(kinds), _) => {
            let items = node.items().filter(|it| it.len() == kinds.len()).ok_or_else(mismatch)?;
            let pairs = items.into_iter().zip(kinds);
            Value::List(pairs.map(|(it, kind)| convert(it, kind, place)).collect::<Outcome<_>>()?)
        }
    };
    Ok(Node { value, ..node }.typed(to.clone()))
}

/// A list, a set or a map, whose items take their common type.
pub(super) fn collect(node: Node, kind: fn(Rc<Type>) -> Type, place: &Place) -> Outcome {
    let items = match of(&node) {
        Type::Unsure => vec![Type::Unsure],
        own => own.parts(),
    };
    convert(node, &kind(Rc::new(common(&items, place)?)), place)
}

/// In Terraform's order. Items that are not wholly known cannot be compared, and stay at the end.
pub(super) fn set(items: Vec<Node>) -> Value {
    let (mut distinct, mut unknown) = (BTreeMap::new(), Vec::new());
    for item in items {
        match identity(&item) {
            Ok(identity) => drop(distinct.entry((item.text(), identity)).or_insert(item)),
            Err(_) => unknown.push(item),
        }
    }
    let mut known: Vec<_> = distinct.into_values().collect();
    let number = |item: &Node| item.number().filter(|_| item.is_number()).unwrap_or(0.0);
    known.sort_by(|a, b| a.is_null().cmp(&b.is_null()).then(number(a).total_cmp(&number(b))));
    Value::Set(known.into_iter().chain(unknown).collect())
}

/// Equal for equal values of one type. Terraform sorts a set of collections by this text.
pub(super) fn identity(node: &Node) -> Outcome<String> {
    let ended = |part: &Node| Ok(identity(part)? + ";");
    Ok(match &node.value {
        Value::Null => "~".into(),
        Value::Bool(flag) => if *flag { "T" } else { "F" }.into(),
        Value::Number(number) => (number + 0.0).to_string(),
        Value::LongNumber(digits) => digits.to_string(),
        Value::Text(text) => format!("{text:?}"),
        Value::List(_) | Value::Set(_) => {
            format!("[{}]", node.parts().map(ended).collect::<Outcome<String>>()?)
        }
        Value::Map(entries) => {
            let has_keys = matches!(of(node), Type::Map(_) | Type::Unsure);
            let entry = |(key, part): (&String, _)| match has_keys {
                true => Ok(format!("{key:?}:{}", ended(part)?)),
                false => ended(part),
            };
            let entries = entries.iter().map(entry).collect::<Outcome<String>>()?;
            if has_keys { format!("{{{entries}}}") } else { format!("<{entries}>") }
        }
        Value::Block(block) => identity(&block.unwritten("id")?)?,
        Value::Unknown(unknown) => return Err(unknown.clone()),
    })
}

/// Values of different types are never equal: not `1` and `"1"`, nor an empty list and `[]`.
pub(super) fn equal(a: &Node, b: &Node, place: &Place) -> Outcome<bool> {
    let (a, b) = (&a.clone().known()?, &b.clone().known()?);
    if a.is_null() || b.is_null() {
        return Ok(a.is_null() && b.is_null());
    }
    a.wholly_known().and(b.wholly_known())?;
    let types = [of(a), of(b)];
    if !types.iter().any(|it| it.holds(&Type::Unsure)) {
        return Ok(types[0] == types[1] && identity(a)? == identity(b)?);
    }
    if !could_be_equal(a, b) {
        return Ok(false);
    }
    let cause = format!("the comparison at {place} depends on a type that the files do not tell");
    Err(Unknown::missing(cause, super::USE_A_PLAN.into()))
}

/// Whether some conversion would make them so.
fn could_be_equal(a: &Node, b: &Node) -> bool {
    let is_within = |a: &Node, b: &Node| a.parts().all(|x| b.parts().any(|y| could_be_equal(x, y)));
    match (a.items(), b.items()) {
        (Some(a), Some(b)) => a.is_empty() == b.is_empty(),
        _ if a.is_map() && b.is_map() => a.keys() == b.keys() && is_within(a, b),
        _ => a.text() == b.text() || a.number().is_some() && a.number() == b.number(),
    }
}
