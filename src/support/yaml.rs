//! Parses untrusted YAML. The library takes quadratic time over open brackets, and copies an alias at each use.

use crate::support::limits;
use rung_lang::source::{FileId, Sources, Span};
use rung_lang::{Cause, Diagnostic, Result};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess};
use serde::de::{VariantAccess, Visitor};
use std::cell::Cell;
use yaml_serde::{Mapping, Value};

/// Far more than the 128 levels that the library accepts, since brackets in texts and comments count too.
const OPEN_BRACKETS: usize = 2_000;

/// `kind` says what the file should be, such as `manifest`.
pub fn parse<T: DeserializeOwned>(kind: &str, name: &str, text: String) -> Result<T> {
    if deepest_brackets(&text) > OPEN_BRACKETS {
        return Err(Cause::Limit.error(format!("in the {kind} {name}: brackets nest too deeply")));
    }
    let size = Cell::new(0);
    let parsed = match Size(&size).deserialize(yaml_serde::Deserializer::from_str(&text)) {
        Ok(()) => yaml_serde::from_str(&text),
        Err(error) => Err(error),
    };
    parsed.map_err(|error| {
        let cause = if size.get() > limits::MANIFEST_EXPANDED { Cause::Limit } else { Cause::Syntax };
        let diagnostic = suggest_key(cause.error(format!("in the {kind} {name}: {error}")));
        match error.location().map(|place| place.index()).filter(|at| text.is_char_boundary(*at)) {
            Some(at) => diagnostic.at(Span::new(FileId(0), at, at)).within(&Sources::single(name, text)),
            None => diagnostic,
        }
    })
}

/// Refuses any version but the one that is known.
pub fn version<'de, D: Deserializer<'de>>(reader: D, known: &str) -> std::result::Result<(), D::Error> {
    converted(reader, |value| match expression(&value)? {
        own if own == known => Ok(()),
        other => Err(Error::custom(format!("its version is {other}, and this rung reads version {known}"))),
    })
}

pub fn parameters<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<Vec<(String, String)>, D::Error> {
    converted(reader, |value| {
        let pairs = Option::<Mapping>::deserialize(value)?.unwrap_or_default();
        pairs.iter().map(|(name, value)| Ok((expression(name)?, expression(value)?))).collect()
    })
}

/// Reads any value and converts it. An error of the conversion is given the value's key and place.
pub fn converted<'de, D: Deserializer<'de>, T>(
    reader: D,
    convert: impl FnOnce(Value) -> yaml_serde::Result<T>,
) -> std::result::Result<T, D::Error> {
    reader.deserialize_any(Conversion(convert))
}

struct Conversion<F>(F);

impl<T, F: FnOnce(Value) -> yaml_serde::Result<T>> Conversion<F> {
    fn of<E: Error>(self, value: impl Into<Value>) -> std::result::Result<T, E> {
        self.0(value.into()).map_err(E::custom)
    }
}

impl<'de, T, F: FnOnce(Value) -> yaml_serde::Result<T>> Visitor<'de> for Conversion<F> {
    type Value = T;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a number, a text, a list or a mapping")
    }

    fn visit_bool<E: Error>(self, value: bool) -> std::result::Result<T, E> {
        self.of(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> std::result::Result<T, E> {
        self.of(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> std::result::Result<T, E> {
        self.of(value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> std::result::Result<T, E> {
        self.of(value)
    }

    fn visit_str<E: Error>(self, value: &str) -> std::result::Result<T, E> {
        self.of(value)
    }

    fn visit_unit<E: Error>(self) -> std::result::Result<T, E> {
        self.of(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> std::result::Result<T, A::Error> {
        self.of(Value::deserialize(SeqAccessDeserializer::new(items))?)
    }

    fn visit_map<A: MapAccess<'de>>(self, pairs: A) -> std::result::Result<T, A::Error> {
        self.of(Value::deserialize(MapAccessDeserializer::new(pairs))?)
    }
}

/// A value as `-p` would take it.
pub fn expression(value: &Value) -> yaml_serde::Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(truth) => Ok(u8::from(*truth).to_string()),
        Value::Sequence(items) => Ok(format!("[{}]", expressions(items)?.join(", "))),
        _ => Err(Error::custom("expected a number, a text or a list")),
    }
}

pub fn expressions(values: &[Value]) -> yaml_serde::Result<Vec<String>> {
    values.iter().map(expression).collect()
}

fn deepest_brackets(text: &str) -> usize {
    let mut open = 0usize;
    let mut deepest = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
}

/// Where serde has found an unknown key, hints at the nearest of those that its message lists.
fn suggest_key(error: Diagnostic) -> Diagnostic {
    let Some((_, rest)) = error.message.split_once("unknown field `") else { return error };
    let names: Vec<String> = rest.split('`').step_by(2).map(str::to_owned).collect();
    error.suggest(&names[0], names[1..].iter().map(String::as_str))
}

/// Adds up the bytes of a document's texts, and one for each value.
#[derive(Clone, Copy)]
struct Size<'a>(&'a Cell<usize>);

type Counted<E> = std::result::Result<(), E>;

impl Size<'_> {
    fn add<E: Error>(self, bytes: usize) -> Counted<E> {
        self.0.set(self.0.get() + bytes);
        if self.0.get() <= limits::MANIFEST_EXPANDED {
            return Ok(());
        }
        Err(E::custom(format!("its aliases stand for more than {} bytes", limits::MANIFEST_EXPANDED)))
    }
}

impl<'de> DeserializeSeed<'de> for Size<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Counted<D::Error> {
        self.add(1)?;
        reader.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($kind:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $kind)?) -> Counted<E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Size<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("any value")
    }

    pass_over!(visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64));
    pass_over!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_str<E: Error>(self, text: &str) -> Counted<E> {
        self.add(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Counted<A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Counted<A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Counted<A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}
