//! The document as it is written. Names borrow from the text, which also tells where in it they stand.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// The four keys whose values are fixed.
pub const FIXED: [(&str, &str); 4] = [
    ("format", "sutro-serial-spatial-affine-v4/1"),
    ("model_spec_commit", "01a0bd5e0d2564825b0f53dd766f763c82dbc7c0"),
    ("arithmetic", "fp32-rne; cmp=lt; select=raw-word"),
    ("placement", "nearest-tile-nearest-legal-cell; reserve-bottom-stage"),
];

#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
pub struct Document<'a> {
    #[serde(borrow)]
    pub format: Text<'a>,
    pub model_spec_commit: Text<'a>,
    pub arithmetic: Text<'a>,
    pub placement: Text<'a>,
    pub regions: Vec<Region<'a>>,
    /// Parsed one at a time, so that the memory of each serves the next.
    pub body: Vec<&'a RawValue>,
    #[serde(default, rename = "metadata")]
    _metadata: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region<'a> {
    #[serde(borrow)]
    pub name: Text<'a>,
    pub words: i64,
}

/// A loop or an instruction, by which keys it has.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item<'a> {
    #[serde(borrow, rename = "loop")]
    pub index: Option<Text<'a>>,
    pub start: Option<i64>,
    pub count: Option<i64>,
    pub body: Option<Vec<Item<'a>>>,
    pub op: Option<Text<'a>>,
    pub dst: Option<Operand<'a>>,
    pub src: Option<Vec<Operand<'a>>>,
    pub imm: Option<u32>,
    pub predicate: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operand<'a> {
    #[serde(borrow)]
    pub region: Text<'a>,
    pub offset: i64,
    pub coefficients: Coefficients<'a>,
}

/// A list, since a map for each of a million operands would take most of the time.
pub struct Coefficients<'a>(pub Vec<(Text<'a>, i64)>);

impl<'de: 'a, 'a> Deserialize<'de> for Coefficients<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Coefficients<'de>;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("an object of loop variables and their integer coefficients")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Coefficients)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}
