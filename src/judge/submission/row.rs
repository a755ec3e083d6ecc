//! row.md, the entry's row in the format of its leaderboard, under that table's heading.
//!
//! Where the task has a published judge, the figures are those that it gives for the export. A cheaper figure of
//! rung's own stands beside the link, with a label.

use super::{NONE, Submission, export_name, launcher, source};
use crate::cost::score::Score;
use crate::support::escape::{markdown, url_part};
use crate::support::figures::{grouped, grouped_figure, millis, two_figures};
use crate::tasks::Task;
use crate::tasks::mnist::Tier;

const GRID_HEADING: &str = "| Date | Accuracy | Energy on A100 (mJ) | Time on A100 (ms) | Energy in grid model (mJ) \
    | Time in grid model (ms) | submission |\n| --- | ---: | ---: | ---: | ---: | ---: | --- |\n";
const A100_HEADING: &str = "| Date | mJ | ms | Submission | Entrant | Description |\n| - | -: | -: | - | - | - |\n";
const TRACE_HEADING: &str = "| Date | Cost | Submission | Contributors | Description |\n| - | -: | - | - | - |\n";

impl Submission<'_> {
    pub(super) fn row(&self) -> String {
        let (heading, cells) = match Tier::of(self.verdict.task) {
            Some(_) => (GRID_HEADING, self.grid_cells()),
            None if self.verdict.task == Task::MNIST_A100 => (A100_HEADING, self.a100_cells()),
            None => (TRACE_HEADING, self.trace_cells()),
        };
        format!("{heading}| {} |\n", cells.join(" | "))
    }

    fn grid_cells(&self) -> Vec<String> {
        let mut cells = vec![self.date().to_owned(), self.accuracy_text().unwrap_or(NONE.to_owned())];
        cells.extend(match self.verdict.gpu.as_ref().filter(|gpu| gpu.is_a100) {
            Some(gpu) => [gpu.median.energy_mj, gpu.median.time_ms].map(|figure| grouped_figure(&two_figures(figure))),
            None => [NONE; 2].map(String::from),
        });
        cells.extend(self.export().map_or([NONE; 2].map(String::from), |export| millis_of(&export.score)));
        let mut remarks = self.remarks();
        if self.verdict.score.model == self.verdict.task.model() && self.has_own_figure() {
            let [energy, time] = millis_of(&self.verdict.score);
            remarks.push(format!("{}{energy} mJ and {time} ms {}", self.bound(), self.own_label()));
        }
        cells.push(format!("{} ({})", self.link(&self.record().name, "report.md"), remarks.join("; ")));
        cells
    }

    /// Only the competition's own scorer can give that table its figures.
    fn a100_cells(&self) -> Vec<String> {
        let remarks: Vec<_> = self.accuracy_text().into_iter().chain(self.remarks()).collect();
        let mut cells = vec![self.date().to_owned(), NONE.to_owned(), NONE.to_owned()];
        cells.extend(self.credits(self.launcher().map(|_| self.link("py", launcher::NAME)), &remarks));
        cells
    }

    /// The links, the authors and the description. `file` is the link to what the organisers run.
    fn credits(&self, file: Option<String>, remarks: &[String]) -> [String; 3] {
        let record = self.record();
        let mut links = Vec::from_iter(file);
        links.extend([self.link("report", "report.md"), self.link("rung", source::MANIFEST)]);
        let summary = self.entry.description().and_then(|text| text.lines().next()).unwrap_or(&record.name);
        let description = format!("{} ({})", markdown(summary), remarks.join("; "));
        [links.join(", "), markdown(&record.authors.join(", ")), description]
    }

    fn trace_cells(&self) -> Vec<String> {
        let record = self.record();
        let own_cost = format!("{}{}", self.bound(), record.cost);
        let mut remarks: Vec<_> = self.accuracy_text().into_iter().chain(self.remarks()).collect();
        let cost = match self.export() {
            Some(export) => grouped(export.score.energy()),
            None if self.verdict.task.definition().published.is_some() => NONE.to_owned(),
            None => own_cost.clone(),
        };
        if cost != own_cost {
            remarks.push(format!("{own_cost} {}", self.own_label()));
        }
        if record.model != record.task.model() {
            remarks.push(format!("judged on {}", record.model.name()));
        }
        let mut cells = vec![self.date().to_owned(), cost];
        cells
            .extend(self.credits(self.export().map(|export| self.link(export.ending, &export_name(export))), &remarks));
        cells
    }

    fn accuracy_text(&self) -> Option<String> {
        self.details.accuracy().map(|accuracy| accuracy.leaderboard_text())
    }

    fn remarks(&self) -> Vec<String> {
        let record = self.record();
        let mut remarks = vec![if record.passed { record.evidence.name() } else { "failed" }.to_owned()];
        remarks.extend(record.pilot.as_ref().map(|_| "pilot".to_owned()));
        remarks
    }

    fn has_own_figure(&self) -> bool {
        self.export().is_none_or(|export| export.score.energy() != self.verdict.score.energy())
    }

    fn own_label(&self) -> &'static str {
        if self.verdict.score.tiled.is_some() {
            "on many processors, which only rung has scored"
        } else if self.verdict.score.counts.skipped_words.is_zero() {
            "as written, which only rung has scored"
        } else {
            "with `skip`, which only rung has scored"
        }
    }

    fn bound(&self) -> &'static str {
        if self.record().worst_case { "≤ " } else { "" }
    }

    /// From the competition's front page, once the folder is among its submissions.
    fn link(&self, text: &str, file: &str) -> String {
        format!("[{}](submissions/{}/{file})", markdown(text), url_part(&self.folder))
    }
}

/// Millijoules and milliseconds on the grid.
fn millis_of(score: &Score) -> [String; 2] {
    let figure = |femtos| grouped_figure(&millis(&femtos));
    [figure(score.energy()), score.femtoseconds().map_or(NONE.to_owned(), figure)]
}
