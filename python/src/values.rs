//! Serialises a result into dicts, lists and numbers. They are those of its JSON, except that counts are ints.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList};
use rung::Count;
use serde::ser::{self, Impossible, Serialize};
use std::fmt;

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    value.serialize(Values(py)).map_err(|Fault(error)| error)
}

#[derive(Clone, Copy)]
struct Values<'py>(Python<'py>);

#[derive(Debug)]
struct Fault(PyErr);

type Value<'py> = Result<Bound<'py, PyAny>, Fault>;

struct List<'py>(Bound<'py, PyList>);

struct Dict<'py> {
    dict: Bound<'py, PyDict>,
    /// The key whose value comes next.
    key: Option<Bound<'py, PyAny>>,
}

macro_rules! plain {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Value<'py> {
            Ok(value.into_bound_py_any(self.0)?)
        }
    )*};
}

impl<'py> ser::Serializer for Values<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Fault;
    type SerializeSeq = List<'py>;
    type SerializeTuple = List<'py>;
    type SerializeMap = Dict<'py>;
    type SerializeStruct = Dict<'py>;
    type SerializeTupleStruct = Impossible<Self::Ok, Fault>;
    type SerializeTupleVariant = Impossible<Self::Ok, Fault>;
    type SerializeStructVariant = Impossible<Self::Ok, Fault>;

    plain!(serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128));
    plain!(serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128));
    plain!(serialize_bool(bool), serialize_f32(f32), serialize_f64(f64));
    plain!(serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]));

    fn serialize_none(self) -> Value<'py> {
        Ok(self.0.None().into_bound(self.0))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Value<'py> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Value<'py> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Value<'py> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Value<'py> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Value<'py> {
        let inner = value.serialize(self)?;
        if name == Count::SERIALISED_AS { Ok(self.0.get_type::<PyInt>().call1((inner,))?) } else { Ok(inner) }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Value<'py> {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List<'py>, Fault> {
        Ok(List(PyList::empty(self.0)))
    }

    fn serialize_tuple(self, _: usize) -> Result<List<'py>, Fault> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Dict<'py>, Fault> {
        Ok(Dict { dict: PyDict::new(self.0), key: None })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Dict<'py>, Fault> {
        self.serialize_map(None)
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Result<Self::SerializeTupleStruct, Fault> {
        Err(unsupported(name))
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Fault> {
        Err(unsupported(name))
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Fault> {
        Err(unsupported(name))
    }
}

/// No result has a type of these shapes.
fn unsupported(name: &str) -> Fault {
    ser::Error::custom(format!("`{name}` has no form in Python"))
}

impl<'py> ser::SerializeSeq for List<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Fault;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        Ok(self.0.append(value.serialize(Values(self.0.py()))?)?)
    }

    fn end(self) -> Value<'py> {
        Ok(self.0.into_any())
    }
}

impl<'py> ser::SerializeTuple for List<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Fault;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Value<'py> {
        ser::SerializeSeq::end(self)
    }
}

impl<'py> ser::SerializeMap for Dict<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        self.key = Some(key.serialize(Values(self.dict.py()))?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        Ok(self.dict.set_item(self.key.take(), value.serialize(Values(self.dict.py()))?)?)
    }

    fn end(self) -> Value<'py> {
        Ok(self.dict.into_any())
    }
}

impl<'py> ser::SerializeStruct for Dict<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Fault> {
        ser::SerializeMap::serialize_entry(self, key, value)
    }

    fn end(self) -> Value<'py> {
        ser::SerializeMap::end(self)
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Fault {
        Fault(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Fault {}

impl ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Fault {
        Fault(PyValueError::new_err(message.to_string()))
    }
}
