//! What `tune` found out about a learner's accuracy.

use super::marks::PilotKeys;
use super::table::table;
use super::tune::assignments_of;
use crate::search::tune::{FrontPoint, Learned};
use crate::support::count::Count;
use crate::support::escape;
use serde::Serialize;

/// The text shows so many points of the front, and JSON all.
const POINTS_SHOWN: usize = 12;

#[derive(Serialize)]
pub struct LearnerReport {
    pub band: String,
    /// In percent.
    pub needed: f64,
    pub start: Option<PilotKeys>,
    pub best: PilotKeys,
    pub measured: u64,
    pub front: Vec<FrontKeys>,
}

#[derive(Serialize)]
pub struct FrontKeys {
    pub cost: Count,
    #[serde(flatten)]
    pub pilots: PilotKeys,
    pub settings: Vec<String>,
}

impl LearnerReport {
    pub fn new(learned: &Learned) -> LearnerReport {
        let point = |point: &FrontPoint| FrontKeys {
            cost: Count(point.cost.clone()),
            pilots: PilotKeys::new(&point.accuracy),
            settings: assignments_of(&point.settings),
        };
        LearnerReport {
            band: learned.band.to_string(),
            needed: 100.0 * learned.needed,
            start: learned.start.as_ref().map(PilotKeys::new),
            best: PilotKeys::new(&learned.best),
            measured: learned.measured,
            front: learned.front.iter().map(point).collect(),
        }
    }

    pub fn rows(&self) -> [(&'static str, String); 2] {
        let start = self.start.as_ref().map_or(String::new(), |start| format!("; the start had {}", start.text()));
        [
            ("band", format!("{}, which with its margin needs {:.2}%", self.band, self.needed)),
            ("accuracy", format!("{} on {} further pilot draws{start}", self.best.text(), self.best.draws)),
        ]
    }

    pub fn front_text(&self) -> String {
        let last = self.front.len().saturating_sub(1);
        let shown = self.front.len().min(POINTS_SHOWN);
        let points = (0..shown).map(|row| &self.front[row * last / (shown - 1).max(1)]);
        let row =
            |point: &FrontKeys| [point.cost.to_string(), point.pilots.text(), escape::line(&point.settings.join(" "))];
        let heading = ["energy", "accuracy", ""].map(String::from);
        let rows = table(">><", [heading].into_iter().chain(points.map(row)));
        format!("The front of accuracy against energy, of {} settings that were run:\n{rows}", self.measured)
    }
}
