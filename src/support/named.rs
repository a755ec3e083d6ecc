//! Serialises a value as its name, and reads it back as people may type it: `#[serde(with = "named")]`.

use rung_lang::Word;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serializer};
use std::marker::PhantomData;

/// One of a few values, each with a name.
pub trait Named: Copy + 'static {
    /// What one is called, in an error.
    const NOUN: &str;
    /// Every value.
    const VALUES: &[Self];

    /// In lower case, with `_` between words.
    fn label(self) -> &'static str;

    /// A value that is not among `VALUES`.
    fn unlisted(_name: &str) -> Option<Self> {
        None
    }

    /// Letter case does not matter, and `-` may stand for `_`.
    fn parse(name: &str) -> Result<Self, String> {
        let plain = name.trim().replace('-', "_");
        let listed = Self::VALUES.iter().copied().find(|value| value.label().eq_ignore_ascii_case(&plain));
        listed.or_else(|| Self::unlisted(&plain)).ok_or_else(|| {
            let known: Vec<_> = Self::VALUES.iter().map(|value| value.label()).collect();
            format!("`{}` is not a {}, which is one of {}", name.escape_debug(), Self::NOUN, known.join(", "))
        })
    }
}

impl Named for Word {
    const NOUN: &str = "word";
    const VALUES: &[Word] = &Word::ALL;

    fn label(self) -> &'static str {
        self.name()
    }
}

pub fn serialize<S: Serializer>(value: &impl Named, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(value.label())
}

pub fn deserialize<'de, D: Deserializer<'de>, T: Named>(reader: D) -> Result<T, D::Error> {
    reader.deserialize_str(NameOf(PhantomData))
}

/// An error that a visitor raises is given the place of the name, and a later one only that of what holds the name.
struct NameOf<T>(PhantomData<T>);

impl<T: Named> Visitor<'_> for NameOf<T> {
    type Value = T;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a string")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<T, E> {
        T::parse(name).map_err(E::custom)
    }
}

/// The same for a value that may be null.
pub mod optional {
    use super::*;

    pub fn serialize<S: Serializer>(value: &Option<impl Named>, out: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(&value.map(Named::label), out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Named>(reader: D) -> Result<Option<T>, D::Error> {
        #[derive(Deserialize)]
        #[serde(transparent, bound = "")]
        struct Given<T: Named>(#[serde(deserialize_with = "super::deserialize")] T);

        Ok(Option::<Given<T>>::deserialize(reader)?.map(|Given(value)| value))
    }
}
