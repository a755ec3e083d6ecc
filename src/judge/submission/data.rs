//! data.json, the exact values of a submission.

use super::{DATA, FIXED_NAMES, Submission, export_name, source};
use crate::formats::subject::Subject;
use crate::judge::Details;
use crate::run::backend::GpuFigures;
use crate::support::count::Count;
use crate::support::files;
use crate::support::hardware::hardware;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Rises when a key changes its meaning or goes away.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    details: &'a Details,
    failure: Option<&'a str>,
    version: u32,
    time: &'a str,
    scoring_seconds: f64,
    judging_seconds: f64,
    hardware: String,
    gpu: Option<&'a GpuFigures>,
    commands: [String; 2],
    export: Option<ExportData<'a>>,
    files: &'a [String],
    buffers: Vec<Placed>,
}

#[derive(Serialize)]
struct ExportData<'a> {
    file: String,
    model: &'static str,
    energy: Count,
    cycles: Option<Count>,
    instructions: Count,
    rewrites: &'a [&'static str],
}

/// A buffer or a temporary.
#[derive(PartialEq, Serialize)]
pub(super) struct Placed {
    pub name: String,
    pub first: i64,
    pub last: i64,
    /// In a tiled program, where the addresses are those within each of these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiles: Option<Spread>,
}

/// The tiles that hold a buffer.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) struct Spread {
    pub count: usize,
    /// The lowest and the highest.
    pub columns: [i64; 2],
    pub rows: [i64; 2],
}

impl Submission<'_> {
    pub(super) fn data(&self, files: &[String]) -> String {
        let export = self.export().map(|export| ExportData {
            file: export_name(export),
            model: export.score.model.name(),
            energy: Count(export.score.energy()),
            cycles: export.score.grid_use().map(|_| Count(export.score.cost().time)),
            instructions: Count(export.score.instructions()),
            rewrites: &export.rewrites,
        });
        let data = Data {
            details: &self.details,
            failure: self.verdict.failure.as_ref().map(|failure| failure.message.as_str()),
            version: VERSION,
            time: &self.time,
            scoring_seconds: self.verdict.scoring_time.as_secs_f64(),
            judging_seconds: self.verdict.judging_time.as_secs_f64(),
            hardware: hardware(),
            gpu: self.verdict.gpu.as_ref(),
            commands: self.commands(),
            export,
            files,
            buffers: self.buffers(),
        };
        serde_json::to_string_pretty(&data).expect("the data is JSON") + "\n"
    }

    /// By ascending address.
    pub(super) fn buffers(&self) -> Vec<Placed> {
        let Subject::Program(program) = &self.entry.subject else { return Vec::new() };
        let mut placed = Vec::new();
        let mesh = program.mesh.as_deref();
        for (number, buffer) in mesh.map_or(&program.buffers, |mesh| &mesh.shares).iter().enumerate() {
            let shape = if buffer.shape.is_empty() { String::new() } else { format!("{:?}", buffer.shape) };
            let name = format!("{}{shape}", buffer.name);
            let tiles = mesh.map(|mesh| mesh.spreads[number]).map(|(count, [low, high])| Spread {
                count,
                columns: [low[0], high[0]],
                rows: [low[1], high[1]],
            });
            if buffer.cells().count() > 0 && tiles.is_none_or(|tiles| tiles.count > 0) {
                placed.push(Placed { name, first: buffer.cells().low, last: buffer.cells().high, tiles });
            }
        }
        for address in mesh.map_or(&program.temporaries, |mesh| &mesh.temporaries) {
            let name = "(temporary)".to_owned();
            placed.push(Placed { name, first: address.value(), last: address.value(), tiles: None });
        }
        placed.sort_by(|a, b| (a.first, a.last, &a.name).cmp(&(b.first, b.last, &b.name)));
        placed.dedup();
        placed
    }
}

/// The files of the report that a folder now holds. Its list is untrusted, so only names that a report can have count.
pub(super) fn listed_files(folder: &Path) -> Vec<String> {
    #[derive(Deserialize)]
    struct Listing {
        files: Vec<String>,
    }
    let path = folder.join(DATA);
    let bytes = if path.is_file() { files::read(&path).unwrap_or_default() } else { Vec::new() };
    let mut names = serde_json::from_slice::<Listing>(&bytes).map_or(Vec::new(), |listing| listing.files);
    names.retain(|name| FIXED_NAMES.contains(&name.as_str()) || source::is_copy(name));
    names
}
