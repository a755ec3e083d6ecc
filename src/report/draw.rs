//! `rung draw`.

use super::Report;
use super::table::facts;
use crate::formats::words::{Coding, Words};
use crate::support::hash;
use crate::tasks::mnist::{Data, Lessons};
use crate::tasks::{Protocol, Task};
use indexmap::IndexMap;
use rung_lang::{Result, Word};
use serde::Serialize;
use std::path::PathBuf;

const REALS: Coding = Coding { word: Word::F32, raw: false };
const LABELS: Coding = Coding { word: Word::I32, raw: false };

#[derive(Clone, Default)]
pub struct DrawRequest {
    /// Without one, `mnist_original` gives its official split, and the other tasks take 0.
    pub seed: Option<u64>,
    pub protocol: Protocol,
    pub data: Data,
    /// An .npz file takes the arrays, and any other the tape.
    pub output: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct DrawReport {
    pub task: &'static str,
    pub seed: Option<u64>,
    pub shapes: IndexMap<&'static str, Vec<u64>>,
    pub tape_sha256: String,
    pub file: Option<String>,
    /// Those of the tape in order, and then `test_labels`. Labels are `i32`.
    #[serde(skip)]
    pub arrays: IndexMap<&'static str, Words>,
}

impl DrawReport {
    pub fn make(task: Task, request: &DrawRequest) -> Result<DrawReport> {
        let lessons = Lessons::new(task, &request.protocol, &request.data)?;
        let official = if request.seed.is_none() { lessons.official_split() } else { None };
        let seed = official.is_none().then(|| request.seed.unwrap_or(0));
        let lesson = official.unwrap_or_else(|| lessons.draw(seed.unwrap_or(0)));

        let mut arrays = IndexMap::new();
        let mut rest = &lesson.tape[..];
        for section in lessons.sections() {
            let cells = rest.split_off(..section.words() as usize).expect("the sections fill the tape").to_vec();
            let coding = if section.is_labels() { LABELS } else { REALS };
            arrays.insert(section.name, Words { coding, cells, shape: section.shape.clone() });
        }
        let cells = lesson.test_labels.iter().map(|label| u32::from(*label)).collect();
        arrays.insert("test_labels", Words { coding: LABELS, cells, shape: vec![lessons.answers()] });

        let tape_sha256 = hash::of_words(&lesson.tape);
        match &request.output {
            Some(path) if Words::is_archive(path) => {
                Words::write_archive(path, arrays.iter().map(|(name, array)| (*name, array)))?;
            }
            Some(path) => Words { coding: REALS, cells: lesson.tape, shape: vec![lessons.words()] }.write(path)?,
            None => {}
        }
        let shapes = arrays.iter().map(|(name, array)| (*name, array.shape.clone())).collect();
        let file = request.output.as_ref().map(|path| path.display().to_string());
        Ok(DrawReport { task: task.name(), seed, shapes, tape_sha256, file, arrays })
    }
}

impl Report for DrawReport {
    fn text(&self) -> String {
        let which = self.seed.map_or("the official split".to_owned(), |seed| format!("seed {seed}"));
        let mut rows = vec![("draw", format!("{which} of {}", self.task))];
        rows.extend(self.shapes.iter().map(|(name, shape)| (*name, format!("{shape:?}"))));
        rows.push(("tape", format!("SHA-256 {}", self.tape_sha256)));
        facts(rows)
    }
}
