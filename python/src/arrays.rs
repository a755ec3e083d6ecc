//! NumPy's arrays as a run's input and output.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rung::Word;
use rung::internal::words::{Given, Numbers, Words};

/// A contiguous array, with the name of the input that it fills if it has one.
#[derive(FromPyObject)]
pub struct Input<'py>(Option<String>, Vec<u64>, Typed<'py>);

#[derive(FromPyObject)]
enum Typed<'py> {
    I32(PyReadonlyArrayDyn<'py, i32>),
    F32(PyReadonlyArrayDyn<'py, f32>),
    I64(PyReadonlyArrayDyn<'py, i64>),
    F64(PyReadonlyArrayDyn<'py, f64>),
}

impl Input<'_> {
    pub fn given(&self) -> PyResult<Given<'_>> {
        let Input(name, shape, typed) = self;
        let numbers = match typed {
            Typed::I32(array) => Numbers::I32(array.as_slice()?),
            Typed::F32(array) => Numbers::F32(array.as_slice()?),
            Typed::I64(array) => Numbers::I64(array.as_slice()?),
            Typed::F64(array) => Numbers::F64(array.as_slice()?),
        };
        Ok(Given { name: name.clone(), shape: shape.clone(), numbers })
    }
}

pub fn by_name(py: Python<'_>, arrays: impl IntoIterator<Item = (String, Words)>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, words) in arrays {
        dict.set_item(name, array(py, words)?)?;
    }
    Ok(dict)
}

/// Of the type that `-o FILE.npy` writes. NumPy takes over the memory.
fn array(py: Python<'_>, words: Words) -> PyResult<Bound<'_, PyAny>> {
    let Words { coding, cells, shape } = words;
    let cells = shaped(py, cells, &shape)?;
    match coding.word {
        Word::I8 => cells.call_method1("astype", ("int8",)),
        Word::I32 => cells.call_method1("view", ("int32",)),
        Word::F32 if coding.raw => Ok(cells),
        Word::F32 => cells.call_method1("view", ("float32",)),
    }
}

fn shaped<'py, T: Element>(py: Python<'py>, items: Vec<T>, shape: &[u64]) -> PyResult<Bound<'py, PyAny>> {
    let shape: Vec<_> = shape.iter().map(|length| *length as usize).collect();
    Ok(PyArray1::from_vec(py, items).reshape(shape)?.into_any())
}
