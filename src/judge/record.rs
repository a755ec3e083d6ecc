//! The result of one judgement, as logs keep it and as JSON gives it.

use super::{Entry, Verdict};
use crate::figures::joined;
use crate::tasks::{Check, Draw};
use crate::{Score, floor, hash};
use rung_lang::Op;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Counts that can pass 2^53 are decimal strings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub passed: bool,
    pub task: String,
    pub sizes: Map<String, Value>,
    pub band: Option<String>,
    pub correct: Option<u64>,
    pub total: Option<u64>,
    pub pilot: Option<String>,
    pub model: String,
    pub energy: String,
    pub fetch: String,
    /// What a board ranks by.
    pub cost: String,
    pub instructions: String,
    pub worst_case: bool,
    /// Whether any word passes by `recv` or `send`, which some machines give for free.
    pub streams: bool,
    pub name: String,
    pub authors: Vec<String>,
    pub file: String,
    /// As they were set, in order.
    pub parameters: Map<String, Value>,
    pub word: String,
    pub seeds: Option<String>,
    pub seeds_chosen: bool,
    pub source_sha256: String,
    /// Of the source together with the value of every parameter.
    pub program_sha256: String,
    pub data_sha256: Option<String>,
    /// The version of rung.
    pub judge: String,
}

impl Record {
    pub fn new(entry: &Entry, verdict: &Verdict) -> Record {
        let (findings, score) = (&verdict.findings, &verdict.score);
        let sizes = entry.sizes.iter().map(|(name, value)| (name.clone(), value.to_string()));
        let data = findings.data.iter().map(|(_, hash)| *hash);
        Record {
            passed: verdict.passed(),
            task: verdict.task.name().into(),
            sizes: by_name(&findings.sizes),
            band: verdict.band.map(|band| band.to_string()),
            correct: findings.accuracy.as_ref().map(|accuracy| accuracy.correct),
            total: findings.accuracy.as_ref().map(|accuracy| accuracy.total),
            pilot: findings.pilot.clone(),
            model: score.model.name().into(),
            energy: score.energy().to_string(),
            fetch: score.fetch.to_string(),
            cost: verdict.cost().to_string(),
            instructions: score.instructions().to_string(),
            worst_case: score.is_worst_case(),
            streams: streams(score),
            name: entry.name.clone(),
            authors: entry.authors.clone(),
            file: entry.file.display().to_string(),
            parameters: entry
                .settings
                .values
                .iter()
                .cloned()
                .chain(sizes)
                .map(|(name, to)| (name, to.into()))
                .collect(),
            word: verdict.word.name().into(),
            seeds: findings.seeds.as_ref().map(ToString::to_string),
            seeds_chosen: entry.seeds.is_some() && findings.seeds.is_some(),
            source_sha256: entry.source_hash(),
            program_sha256: entry.program_hash(),
            data_sha256: (!findings.data.is_empty()).then(|| hash::of_hashes(data)),
            judge: env!("CARGO_PKG_VERSION").into(),
        }
    }
}

/// The record, with all that a log leaves out.
pub fn details(entry: &Entry, verdict: &Verdict) -> Value {
    let (findings, score) = (&verdict.findings, &verdict.score);
    let check = |check: &Check| json!({ "method": check.method, "sizes": by_name(&check.sizes), "text": check.text });
    let draw = |Draw { seed, correct, total, tape_sha256, labels_sha256 }: &Draw| {
        json!({
            "seed": seed, "correct": correct, "total": total, "tape_sha256": tape_sha256, "labels_sha256": labels_sha256
        })
    };
    let hashed = |name: &str, hash: &str| json!({ "file": name, "sha256": hash });
    let (accuracy, on_grid) = (findings.accuracy.as_ref(), score.grid_use());
    let more = json!({
        "failure": verdict.failure.as_ref().map(|failure| &failure.message),
        "checks": findings.checks.iter().map(check).collect::<Vec<_>>(),
        "notes": findings.notes,
        "mean": accuracy.map(|accuracy| accuracy.percent()),
        "deviation": accuracy.and_then(|accuracy| accuracy.deviation()),
        "draws": accuracy.iter().flat_map(|accuracy| &accuracy.draws).map(draw).collect::<Vec<_>>(),
        "cycles": on_grid.map(|_| score.cost().time.to_string()),
        "peak_bytes": on_grid.map(|used| used.peak_bytes.to_string()),
        "tiles": on_grid.map(|used| used.tiles.to_string()),
        "processors": on_grid.map(|used| used.processors.to_string()),
        "backend": findings.backend.map(|backend| backend.name()),
        "sources": entry.file_hashes().iter().map(|(name, hash)| hashed(name, hash)).collect::<Vec<_>>(),
        "data": findings.data.iter().map(|(name, hash)| hashed(name, hash)).collect::<Vec<_>>(),
    });
    joined([json!(Record::new(entry, verdict)), more, floor::json(verdict.floor.as_ref(), &score.energy())])
}

pub(super) fn streams(score: &Score) -> bool {
    let counts = &score.counts;
    !(counts.of(Op::Recv).is_zero() && counts.of(Op::Send).is_zero() && counts.skipped_words.is_zero())
}

fn by_name(sizes: &[(&str, u64)]) -> Map<String, Value> {
    sizes.iter().map(|(name, value)| (name.to_string(), (*value).into())).collect()
}
