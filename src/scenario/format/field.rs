//! How the scalars and lists of the format meet serde and JSON Schema.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Unexpected, Visitor};

use crate::input::quoted;
use crate::scenario::defaults::DefaultValue;

/// A kind of scalar: how it is read, and how it is described to people and to editors.
pub(crate) trait Form {
    type Value;
    fn read(text: &str) -> Result<Self::Value, ValueError>;
    fn allowed() -> String;
    fn schema() -> Schema;
}

pub(crate) enum ValueError {
    /// Continues a sentence about the text: "has no unit".
    Unreadable(String),
    OutOfRange,
}

impl From<&str> for ValueError {
    fn from(reason: &str) -> Self {
        Self::Unreadable(reason.to_owned())
    }
}

/// A scalar that must be there.
pub(crate) struct Required<F: Form>(pub F::Value);

impl<'de, F: Form> Deserialize<'de> for Required<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(ScalarVisitor(PhantomData::<F>)).map(Self)
    }
}

struct ScalarVisitor<F>(PhantomData<F>);

impl<F: Form> Visitor<'_> for ScalarVisitor<F> {
    type Value = F::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&F::allowed())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<F::Value, E> {
        read::<F, E>(text, &self)
    }
}

fn read<F: Form, E: de::Error>(text: &str, expected: &dyn de::Expected) -> Result<F::Value, E> {
    F::read(text).map_err(|error| match error {
        ValueError::OutOfRange => E::invalid_value(Unexpected::Other(&quoted(text)), expected),
        ValueError::Unreadable(why) => {
            E::custom(format!("{} {why}; expected {expected}", quoted(text)))
        }
    })
}

impl<F: Form> JsonSchema for Required<F> {
    fn schema_name() -> Cow<'static, str> {
        F::allowed().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        F::schema()
    }
}

/// A scalar that may be left out or `null`.
pub(crate) struct Optional<F: Form>(Option<F::Value>);

impl<F: Form<Value: Copy>> Optional<F> {
    pub fn or_default(&self, default: &DefaultValue) -> F::Value {
        self.0.or_else(|| F::read(default.written).ok()).expect("the default is valid")
    }
}

impl<F: Form> Deref for Optional<F> {
    type Target = Option<F::Value>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<F: Form> Default for Optional<F> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, F: Form> Deserialize<'de> for Optional<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Required<F>>::deserialize(deserializer)?.map(|scalar| scalar.0)))
    }
}

impl<F: Form> JsonSchema for Optional<F> {
    fn schema_name() -> Cow<'static, str> {
        format!("{} or null", F::allowed()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Option::<Required<F>>::json_schema(generator)
    }
}

/// What a key takes in place of a scalar.
pub(crate) trait Nested {
    const IS_LIST: bool;
    const ALLOWED: &str;
}

/// A scalar, or else a list or a map.
pub(crate) enum ScalarOr<F: Form, T> {
    Scalar(F::Value),
    Nested(T),
}

impl<'de, F: Form, T: Nested + Deserialize<'de>> Deserialize<'de> for ScalarOr<F, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData::<Self>))
    }
}

struct ShapeVisitor<T>(PhantomData<T>);

impl<'de, F: Form, T: Nested + Deserialize<'de>> Visitor<'de> for ShapeVisitor<ScalarOr<F, T>> {
    type Value = ScalarOr<F, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, or {}", F::allowed(), T::ALLOWED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        read::<F, E>(text, &self).map(ScalarOr::Scalar)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        if !T::IS_LIST {
            return Err(de::Error::invalid_type(Unexpected::Seq, &self));
        }
        T::deserialize(SeqAccessDeserializer::new(items)).map(ScalarOr::Nested)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        if T::IS_LIST {
            return Err(de::Error::invalid_type(Unexpected::Map, &self));
        }
        T::deserialize(MapAccessDeserializer::new(entries)).map(ScalarOr::Nested)
    }
}

impl<F: Form, T: JsonSchema> JsonSchema for ScalarOr<F, T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{} or {}", F::allowed(), T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [F::schema(), T::json_schema(generator)] })
    }
}

/// A map, or a list of such maps.
pub(crate) struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData::<Self>))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for ShapeVisitor<OneOrMany<T>> {
    type Value = OneOrMany<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map of settings, `{}` for the defaults, a list of such maps, or `null`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(OneOrMany)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(|one| OneOrMany(vec![one]))
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("one or many of {}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [T::json_schema(generator), Vec::<T>::json_schema(generator)] })
    }
}
