//! Options that several calls share, as the command line reads them.

use pyo3::prelude::*;
use rung::backend::Backend;
use rung::internal::Named;
use rung::tasks::mnist::Data;
use rung::tasks::{Protocol, Seeds, Task};
use rung::{Cause, Diagnostic, Result, Settings, Terms};
use std::path::PathBuf;
use std::str::FromStr;

/// Each parameter with the expression that `-p` would take.
pub type Assignments = Vec<(String, String)>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct LoadOptions {
    parameters: Assignments,
    task: Option<String>,
    word: Option<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DataOptions {
    folder: Option<PathBuf>,
    download: bool,
    mirror: Option<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DrawOptions {
    draws: Option<String>,
    tape_order: Option<String>,
}

impl DrawOptions {
    pub fn protocol(self) -> Result<Protocol> {
        Ok(Protocol { draws: named(self.draws)?, tape_order: named(self.tape_order)?, ..Protocol::default() })
    }
}

impl LoadOptions {
    pub fn terms(self) -> Result<Terms> {
        let settings = settings(self.parameters);
        Ok(Terms { settings, task: task(self.task)?, word: named(self.word)?, ..Terms::default() })
    }
}

impl DataOptions {
    pub fn data(self) -> Data {
        Data { folder: self.folder, download: self.download, mirror: self.mirror }
    }
}

pub fn settings(values: Assignments) -> Settings {
    Settings { values, ..Settings::default() }
}

pub fn task(name: Option<String>) -> Result<Option<Task>> {
    name.as_deref().map(Task::find).transpose()
}

pub fn seeds(text: Option<String>) -> Result<Option<Seeds>> {
    text.as_deref().map(str::parse).transpose()
}

pub fn each<T: FromStr<Err = Diagnostic>>(texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| text.parse()).collect()
}

pub fn named<T: Named>(name: Option<String>) -> Result<Option<T>> {
    name.map(|name| T::parse(&name).map_err(|why| Cause::Usage.error(why))).transpose()
}

pub fn backend(name: Option<String>) -> Result<Option<Backend>> {
    name.map(|name| one_of("backend", &name, &Backend::ALL.map(|backend| (backend.name(), backend)))).transpose()
}

/// Letter case does not matter, and `_` may stand for `-`.
pub fn one_of<T: Copy>(option: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    let plain = given.replace('_', "-");
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&plain));
    found.map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        Cause::Usage.error(format!("`{option}` is one of {}, and not `{given}`", names.join(", ")))
    })
}
