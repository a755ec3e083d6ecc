//! What a call gives back: a command's result, or `rung.Error`.

use crate::values::to_python;
use pyo3::prelude::*;
use rung::Diagnostic;
use rung::report::{ErrorReport, Report};

pub type Result<T> = std::result::Result<T, Raised>;

/// An error of the library or of Python, so that `?` takes both.
pub enum Raised {
    Rung(Diagnostic),
    Python(PyErr),
}

/// A result whose keys and text are made only when they are asked for, since a search reads few of them.
#[pyclass(frozen, module = "_rung.native")]
pub struct Outcome(Box<dyn AnyReport>);

trait AnyReport: Send + Sync {
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>>;
    fn text(&self) -> String;
    fn warnings(&self) -> String;
}

impl<R: Report + Sync> AnyReport for R {
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self)
    }

    fn text(&self) -> String {
        Report::text(self)
    }

    fn warnings(&self) -> String {
        Report::warnings(self)
    }
}

impl Outcome {
    pub fn of(report: impl Report + Sync + 'static) -> Outcome {
        Outcome(Box::new(report))
    }
}

#[pymethods]
impl Outcome {
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.keys(py)
    }

    fn text(&self) -> String {
        self.0.text()
    }

    fn warnings(&self) -> String {
        self.0.warnings()
    }
}

impl From<Diagnostic> for Raised {
    fn from(error: Diagnostic) -> Raised {
        Raised::Rung(error)
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Raised {
        Raised::Python(error)
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> PyErr {
        match raised {
            Raised::Python(error) => error,
            Raised::Rung(error) => Python::attach(|py| exception(py, &error).unwrap_or_else(|failure| failure)),
        }
    }
}

fn exception(py: Python<'_>, error: &Diagnostic) -> PyResult<PyErr> {
    let class = py.import("rung")?.getattr("Error")?;
    let keys = to_python(py, &ErrorReport::new(error))?;
    Ok(PyErr::from_value(class.call1((error.to_string(), keys))?))
}
