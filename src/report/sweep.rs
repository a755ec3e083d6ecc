//! `rung sweep`.

use super::marks::PilotKeys;
use super::parameters::{number, optional_number};
use super::table::table;
use super::{ErrorReport, Report};
use crate::cost::floor::FloorKeys;
use crate::judge::Entry;
use crate::machine::Model;
use crate::report::plot;
use crate::search::sweep::{Crossover, Extras, Number, Point, Range, Sweep, open, sweep_with};
use crate::support::count::Count;
use crate::support::{escape, writing};
use indexmap::IndexSet;
use rung_lang::Progress;
use rung_lang::{Cause, Result, Settings};
use serde::Serialize;
use std::path::PathBuf;

const LISTED_CROSSOVERS: usize = 20;

#[derive(Clone)]
pub struct SweepRequest {
    pub files: Vec<PathBuf>,
    pub range: Range,
    pub extras: Extras,
    pub settings: Settings,
    /// Without one, the schedules' own.
    pub model: Option<Model>,
    /// Whether the text is CSV.
    pub csv: bool,
    pub plot: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct SweepReport {
    pub model: &'static str,
    pub over: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second: Option<String>,
    /// Series by series.
    pub rows: Vec<SweepRow>,
    pub crossovers: Vec<CrossoverReport>,
    #[serde(skip)]
    pub csv: bool,
}

#[derive(Serialize)]
pub struct SweepRow {
    pub schedule: String,
    #[serde(serialize_with = "number")]
    pub value: Number,
    #[serde(serialize_with = "optional_number", skip_serializing_if = "Option::is_none")]
    pub second_value: Option<Number>,
    #[serde(flatten)]
    pub outcome: PointReport,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum PointReport {
    Scored {
        energy: Count,
        instructions: Count,
        #[serde(flatten)]
        floor: FloorKeys,
        #[serde(flatten)]
        accuracy: Option<PilotKeys>,
    },
    Invalid {
        error: ErrorReport,
    },
}

#[derive(Serialize)]
pub struct CrossoverReport {
    pub cheaper: String,
    pub dearer: String,
    #[serde(serialize_with = "number")]
    pub before: Number,
    #[serde(serialize_with = "number")]
    pub from: Number,
    #[serde(skip)]
    pub sentence: String,
}

impl SweepReport {
    pub fn make(request: &SweepRequest, progress: &Progress) -> Result<SweepReport> {
        let SweepRequest { files, range, settings, .. } = request;
        let first_of_second =
            request.extras.second.iter().flat_map(|second| Some(&second.parameter).zip(second.values.first()));
        let at_first = first_of_second.fold(settings.clone(), |settings, (name, value)| settings.with(name, value));
        let entries = files.iter().map(|path| open(path, &at_first, range)).collect::<Result<Vec<_>>>()?;
        if let Some(path) = &request.plot {
            entries.iter().try_for_each(|entry| entry.spare(path))?;
        }
        let model = request.model.map_or_else(|| common_model(&entries), Ok)?;
        let sweep = sweep_with(&entries, settings, range.clone(), &request.extras, model, progress)?;
        if let Some(path) = &request.plot {
            writing::write_text(path, &plot::curves(&sweep))?;
        }
        Ok(SweepReport::new(&sweep, request.csv))
    }

    fn new(sweep: &Sweep, csv: bool) -> SweepReport {
        let values = &sweep.range.values;
        let mut rows = Vec::new();
        for series in &sweep.series {
            for (value, point) in values.iter().zip(&series.points) {
                rows.push(SweepRow {
                    schedule: series.name.clone(),
                    value: *value,
                    second_value: series.second,
                    outcome: PointReport::new(point),
                });
            }
        }
        let crossover = |crossover: &Crossover| CrossoverReport {
            cheaper: sweep.title(&sweep.series[crossover.cheaper]),
            dearer: sweep.title(&sweep.series[crossover.dearer]),
            before: values[crossover.before],
            from: values[crossover.from],
            sentence: sweep.describe(crossover),
        };
        let crossovers = sweep.crossovers().iter().map(crossover).collect();
        SweepReport {
            model: sweep.model.name(),
            over: sweep.range.parameter.clone(),
            second: sweep.second.clone(),
            rows,
            crossovers,
            csv,
        }
    }

    fn has_accuracy(&self) -> bool {
        self.rows.iter().any(|row| matches!(row.outcome, PointReport::Scored { accuracy: Some(_), .. }))
    }

    /// The cells up to the energy, or their headings.
    fn leading(&self, schedule: String, value: String, second: Option<String>, accuracy: String) -> Vec<String> {
        [schedule, value].into_iter().chain(second).chain(self.has_accuracy().then_some(accuracy)).collect()
    }

    fn leading_headings(&self) -> Vec<String> {
        self.leading("schedule".to_owned(), self.over.clone(), self.second.clone(), "accuracy".to_owned())
    }

    fn leading_cells(&self, row: &SweepRow, name: String, show: fn(&PilotKeys) -> String) -> Vec<String> {
        let accuracy = match &row.outcome {
            PointReport::Scored { accuracy: Some(accuracy), .. } => show(accuracy),
            _ => String::new(),
        };
        self.leading(name, row.value.to_string(), row.second_value.map(|value| value.to_string()), accuracy)
    }

    fn as_csv(&self) -> String {
        let mut text = self.leading_headings().join(",") + ",energy,floor,ratio,floor_class,error\n";
        for row in &self.rows {
            let leading = self.leading_cells(row, escape::csv(&row.schedule), |keys| format!("{:.4}", keys.accuracy));
            let cells = row.outcome.cells(|count| count.0.to_string()).map(|cell| escape::csv(&cell));
            text += &format!("{},{}\n", leading.join(","), cells.join(","));
        }
        text
    }

    fn as_table(&self) -> String {
        let row = |row: &SweepRow| {
            let [energy, floor, ratio, class, error] = row.outcome.cells(Count::to_string);
            let mut cells = self.leading_cells(row, escape::line(&row.schedule), PilotKeys::text);
            cells.extend([energy, floor, ratio, class + &error]);
            cells
        };
        let mut heading = self.leading_headings();
        heading.extend([&format!("energy on {}", self.model), "floor", "ratio", ""].map(String::from));
        let alignment = format!("<{}<", ">".repeat(heading.len() - 2));
        table(&alignment, [heading].into_iter().chain(self.rows.iter().map(row)))
    }

    /// Each reason for which a schedule lacks a floor, once, and then the crossovers.
    fn remarks(&self) -> Vec<String> {
        let mut reasons = IndexSet::new();
        for row in &self.rows {
            if let PointReport::Scored { floor: FloorKeys { no_floor: Some(why), .. }, .. } = &row.outcome {
                reasons.insert((&row.schedule, why));
            }
        }
        let mut remarks: Vec<_> = reasons.iter().map(|(name, why)| format!("{name} has no floor: {why}")).collect();
        remarks.extend(self.crossovers.iter().take(LISTED_CROSSOVERS).map(|crossover| crossover.sentence.clone()));
        if let unlisted @ 1.. = self.crossovers.len().saturating_sub(LISTED_CROSSOVERS) {
            remarks.push(format!("and {unlisted} more crossovers, which `--json` lists"));
        }
        remarks
    }
}

impl Report for SweepReport {
    fn text(&self) -> String {
        if self.csv {
            return self.as_csv();
        }
        let remarks: String = self.remarks().iter().map(|remark| escape::line(remark) + "\n").collect();
        if remarks.is_empty() { self.as_table() } else { format!("{}\n{remarks}", self.as_table()) }
    }
}

impl PointReport {
    fn new(point: &Result<Point>) -> PointReport {
        match point {
            Ok(Point { energy, instructions, floor, accuracy }) => PointReport::Scored {
                energy: Count(energy.clone()),
                instructions: Count(instructions.clone()),
                floor: FloorKeys::new(floor, energy),
                accuracy: accuracy.as_ref().map(PilotKeys::new),
            },
            Err(error) => PointReport::Invalid { error: ErrorReport::new(error) },
        }
    }

    /// Energy, floor, ratio, the floor's class, and why there is no energy.
    fn cells(&self, show: fn(&Count) -> String) -> [String; 5] {
        let cells = match self {
            PointReport::Scored { energy, floor, .. } => [
                Some(show(energy)),
                floor.floor.as_ref().map(show),
                floor.ratio.map(|ratio| format!("{ratio:.3}")),
                floor.floor_class.map(str::to_owned),
                None,
            ],
            PointReport::Invalid { error } => [None, None, None, None, Some(escape::line(&error.message))],
        };
        cells.map(Option::unwrap_or_default)
    }
}

fn common_model(entries: &[Entry]) -> Result<Model> {
    let model = entries.first().map_or(Model::Dally, Entry::model);
    if entries.iter().any(|entry| entry.model() != model) {
        return Err(Cause::Usage.error("the schedules' own machines differ").hint("choose one with `--model`"));
    }
    Ok(model)
}
