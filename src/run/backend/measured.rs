//! The figures of a program on a card. They exist in every build, since a verdict can hold them.

use crate::support::count::Count;
use serde::Serialize;

/// One run on a card, as `rung measure` finds it. docs/output.schema.json describes each key.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct GpuFigures {
    #[serde(flatten)]
    pub median: WindowFigures,
    pub card: String,
    pub windows: Vec<WindowFigures>,
    pub empty_run_mj: f64,
    pub known_load_joules_per_1e12: f64,
    pub known_load_after_joules_per_1e12: f64,
    pub spread: f64,
    pub sham_watts: f64,
    pub meters_differ: f64,
    /// Whether the leaderboard takes its figures.
    #[serde(skip)]
    pub is_a100: bool,
}

/// One run, as the mean over a window of many.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct WindowFigures {
    pub runs: Count,
    pub time_ms: f64,
    /// Above idle.
    pub energy_mj: f64,
    pub gross_mj: f64,
    pub idle_watts: f64,
}
