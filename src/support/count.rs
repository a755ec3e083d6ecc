//! Counts as JSON has them: decimal strings, since they pass 2^53.

use crate::support::figures::grouped;
use dashu_int::{IBig, UBig};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// Far more than any real count has. Parsing takes more than linear time.
const MOST_DIGITS: usize = 10_000;

/// A count of any size. It prints with its thousands set apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Count(pub IBig);

impl Count {
    /// The name of the newtype around its digits, by which a serialiser with large integers can tell it from text.
    pub const SERIALISED_AS: &str = "Count";

    /// From any integer.
    pub fn of(value: impl Into<IBig>) -> Count {
        Count(value.into())
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&grouped(&self.0))
    }
}

impl Serialize for Count {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_newtype_struct(Count::SERIALISED_AS, &format_args!("{}", self.0))
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Count, D::Error> {
        let text = String::deserialize(reader)?;
        let count = (text.len() <= MOST_DIGITS).then(|| text.parse::<UBig>().ok()).flatten();
        count.map(Count::of).ok_or_else(|| Error::custom("a count is not a whole number"))
    }
}
