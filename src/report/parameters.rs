//! The values that a program's parameters have.

use rung_lang::number::Number;
use rung_lang::program::{Parameter, Setting};
use serde::{Serialize, Serializer};
use std::fmt;

/// An object in JSON, and `n=4 rows=2` in text.
#[derive(Clone)]
pub struct Parameters(pub Vec<Parameter>);

impl Serialize for Parameters {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        // A module's parameter may share its name with a later one, whose value then stands.
        let values: indexmap::IndexMap<_, _> = self.0.iter().map(|own| (&*own.name, Value(&own.value))).collect();
        values.serialize(out)
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let assignments: Vec<_> = self.0.iter().map(|own| format!("{}={}", own.name, own.value)).collect();
        out.write_str(&assignments.join(" "))
    }
}

pub(super) fn number<S: Serializer>(number: &Number, out: S) -> Result<S::Ok, S::Error> {
    match *number {
        Number::Int(value) => out.serialize_i64(value),
        Number::Real(value) => out.serialize_f64(value),
    }
}

pub(super) fn optional_number<S: Serializer>(value: &Option<Number>, out: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => number(value, out),
        None => out.serialize_none(),
    }
}

struct Value<'a>(&'a Setting);

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Setting::Number(value) => number(value, out),
            Setting::List(items) => out.collect_seq(items.iter().map(Value)),
        }
    }
}
