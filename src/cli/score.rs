use super::gap;
use super::names::one_of;
use super::options::{Input, Machine};
use super::output::{Output, grouped, table};
use rung::access::Access;
use rung::lang::Op;
use rung::lang::number::Number;
use rung::lang::program::Setting;
use rung::machine::{Cost, grid};
use rung::score::{By, Part, Region, breakdown};
use rung::{Cause, Diagnostic, IBig, Model, Result, Score, Subject, floor};
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::process::ExitCode;

/// Exact energy, in closed form
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung score schedules/examples/panel.rung -p n=8192 -p rows=256 -p cols=128
  rung score schedules/examples/blur.rung --model grid --by line
  rung score schedules/mnist/original.yaml --json
  echo '1,2; mul 3,1,2; 3' | rung score -")]
pub struct ScoreCommand {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Split the energy into parts that sum to it
    #[arg(long, value_name = "PART", value_parser = one_of(By::ALL, By::name), ignore_case = true)]
    by: Option<By>,
    /// Show the reads beyond each radius against the fewest that the floor allows
    #[arg(long)]
    gap: bool,
    /// Draw where in memory the energy goes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl ScoreCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if self.by.is_none() && self.plot.is_none() && !self.gap && self.input.is_long_trace() {
            let score =
                rung::trace::score_file(&self.input.file, self.input.word, self.machine.model.unwrap_or(Model::Dally))?;
            return output.print(|| Value::Object(score_json(&score)), || table("<<", score_rows(&score)));
        }
        let entry = self.input.entry_with(Default::default())?;
        let (subject, model) = (&entry.subject, self.machine.model.unwrap_or(entry.model()));
        let (score, parts) = match self.by {
            Some(by) => breakdown(subject, model, by).map(|(score, parts)| (score, Some(parts)))?,
            None => (rung::score(subject, model)?, None),
        };
        let floor = floor::of(&entry, &score);
        let gaps = self.gap.then(|| floor.as_ref().ok_or_else(no_floor)?.class.gaps(subject)).transpose()?;
        if let Some(path) = &self.plot {
            let title = format!("{} {}", entry.name, parameters_text(subject));
            rung::files::write_text(path, &rung::plot::memory(&title, subject, model)?)?;
        }
        let json = || {
            let mut fields = score_json(&score);
            fields.extend(floor::json(floor.as_ref(), &score.energy()));
            fields.extend(gaps.as_ref().map(|gaps| ("gap".into(), gap::json(gaps))));
            fields.insert("parameters".into(), parameters_json(subject));
            fields.extend(
                parts.as_ref().map(|parts| ("parts".into(), parts.iter().map(|part| part_json(part, model)).collect())),
            );
            Value::Object(fields)
        };
        let text = || {
            let mut rows =
                vec![vec!["program".into(), format!("{} {}", entry.file.display(), parameters_text(subject))]];
            rows.extend(score_rows(&score));
            rows.extend(floor.iter().map(|floor| vec!["floor".into(), floor.describe(&score.energy())]));
            table("<<", &rows)
                + &parts.as_ref().map_or(String::new(), |parts| format!("\n{}", parts_text(parts, &score)))
                + &gaps.as_ref().map_or(String::new(), |gaps| format!("\n{}", gap::text(gaps)))
        };
        output.print(json, text)
    }
}

fn no_floor() -> Diagnostic {
    let hint = "floors are for `dally`, and for programs other than learners whose outputs depend on `input`s";
    Cause::Unsupported.error("no floor is established for this program, so there is no gap to show").hint(hint)
}

fn parameters(subject: &Subject) -> &[rung::lang::program::Parameter] {
    if let Subject::Program(program) = subject { &program.parameters } else { &[] }
}

pub fn parameters_text(subject: &Subject) -> String {
    let assignments: Vec<_> =
        parameters(subject).iter().map(|parameter| format!("{}={}", parameter.name, parameter.value)).collect();
    assignments.join(" ")
}

pub fn parameters_json(subject: &Subject) -> Value {
    fn value(setting: &Setting) -> Value {
        match setting {
            Setting::Number(Number::Int(value)) => json!(value),
            Setting::Number(Number::Real(value)) => json!(value),
            Setting::List(items) => items.iter().map(value).collect(),
        }
    }
    Value::Object(
        parameters(subject).iter().map(|parameter| (parameter.name.to_string(), value(&parameter.value))).collect(),
    )
}

fn exact(count: impl ToString) -> Value {
    count.to_string().into()
}

fn cost_json(cost: &Cost, model: Model) -> Map<String, Value> {
    let cycles = (model == Model::Grid).then(|| ("cycles".to_owned(), exact(&cost.time)));
    let time = model.femtoseconds().map(|unit| ("time_fs".to_owned(), exact(&cost.time * unit)));
    [("energy".to_owned(), exact(&cost.energy))].into_iter().chain(cycles).chain(time).collect()
}

fn with(mut fields: Map<String, Value>, more: Value) -> Map<String, Value> {
    fields.extend(more.as_object().expect("it is written as an object").clone());
    fields
}

/// What the components of a score are called, with how many accesses or words each has.
fn components(score: &Score) -> Vec<(&'static str, IBig, &Cost)> {
    let accesses = Access::ALL
        .into_iter()
        .zip(&score.accesses)
        .map(|(access, traffic)| (access.name(), traffic.count.clone(), &traffic.cost));
    let ports = [
        ("tape_in", score.counts.input_words(), &score.tape_in),
        ("tape_out", score.counts.output_words(), &score.tape_out),
    ];
    accesses.chain(ports.into_iter().filter(|_| score.model == Model::Grid)).collect()
}

pub fn score_json(score: &Score) -> Map<String, Value> {
    let (model, counts) = (score.model, &score.counts);
    let opcodes = Op::OPCODES
        .iter()
        .map(|op| (op.name(), counts.of(*op)))
        .chain([("skip", &counts.skipped_words), ("mode", &counts.selections)]);
    let component = |(name, count, cost): (&str, IBig, _)| {
        (name.to_owned(), with(cost_json(cost, model), json!({ "count": exact(count) })).into())
    };
    let mut fields = with(Map::new(), json!({ "model": model.name() }));
    fields.extend(cost_json(&score.cost(), model));
    let fields = with(
        fields,
        json!({
            "instructions": exact(score.instructions()),
            "fetch": exact(&score.fetch),
            "energy_with_fetch": exact(score.energy() + &score.fetch),
            "worst_case": score.is_worst_case(),
            "top_address": exact(score.top_address),
            "input_words": exact(counts.input_words()),
            "output_words": exact(counts.output_words()),
            "opcodes": opcodes.filter(|(_, count)| !count.is_zero()).map(|(name, count)| (name.to_owned(), exact(count))).collect::<Map<_, _>>(),
            "components": components(score).into_iter().map(component).collect::<Map<_, _>>(),
        }),
    );
    if model != Model::Grid {
        return fields;
    }
    with(
        fields,
        json!({
            "hops": exact(score.energy()),
            "peak_bytes": exact(grid::peak_bytes(score.top_address)),
            "tiles": exact(grid::tiles_used(score.top_address)),
            "processors": exact(score.processors()),
        }),
    )
}

/// Femtojoules or femtoseconds in millis, to two significant figures.
fn millis(femtos: &IBig) -> String {
    rung::figures::two_figures(femtos.to_f64().value() / 1e12)
}

fn energy_text(energy: &IBig, model: Model) -> String {
    if model == Model::Dally { grouped(energy) } else { format!("{} fJ = {} mJ", grouped(energy), millis(energy)) }
}

fn share(part: &IBig, whole: &IBig) -> String {
    if whole.is_zero() {
        String::new()
    } else {
        format!("{:.1}%", (part * 100_000u32 / whole).to_f64().value() / 1000.0)
    }
}

/// Names and values, for a table.
pub fn score_rows(score: &Score) -> Vec<Vec<String>> {
    let (model, Cost { energy, time }) = (score.model, score.cost());
    let worst = if score.is_worst_case() { ", in the worst case over its modes" } else { "" };
    let mut rows = vec![("machine", model.name().to_owned()), ("energy", energy_text(&energy, model) + worst)];
    if model != Model::Dally {
        let priced = components(score).into_iter().filter(|(_, _, cost)| !cost.energy.is_zero());
        let line = |(name, _, cost): (&str, _, &Cost)| {
            ("", format!("{:>6} {name}: {}", share(&cost.energy, &energy), grouped(&cost.energy)))
        };
        rows.extend(priced.map(line));
    }
    rows.extend(model.femtoseconds().map(|unit| {
        let count = if model == Model::Grid {
            format!("{} cycles", grouped(&time))
        } else {
            format!("{}.{} ps", grouped(&time / 10), &time % 10u8)
        };
        ("time", format!("{count} = {} ms", millis(&(&time * unit))))
    }));
    rows.push((
        "fetch",
        format!("{}, with which the energy is {}", grouped(&score.fetch), grouped(&energy + &score.fetch)),
    ));
    rows.push(("instructions", grouped(score.instructions())));
    rows.push(("top address", grouped(score.top_address)));
    if model == Model::Grid {
        let (bytes, tiles) = (grid::peak_bytes(score.top_address), grid::tiles_used(score.top_address));
        let figures = [("hops", grouped(&energy)), ("peak bytes", grouped(bytes)), ("tiles", grouped(tiles))];
        rows.extend(figures.into_iter().chain([("processors", grouped(score.processors()))]));
    }
    rows.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect()
}

fn part_json(part: &Part, model: Model) -> Value {
    let region = |region: &Region| {
        let fields = json!({
            "buffer": region.buffer,
            "first_address": exact(region.addresses.low),
            "last_address": exact(region.addresses.high),
            "reads": exact(&region.reads),
            "writes": exact(&region.writes),
        });
        Value::Object(with(with(Map::new(), fields), cost_json(&region.cost, model).into()))
    };
    let (file, line) = part.place.clone().unzip();
    let fields = with(
        with(Map::new(), json!({ "name": part.name, "file": file, "line": line })),
        cost_json(&part.cost, model).into(),
    );
    Value::Object(with(
        fields,
        json!({
            "instructions": exact(&part.instructions),
            "reads": exact(part.regions.iter().map(|region| &region.reads).sum::<IBig>()),
            "writes": exact(part.regions.iter().map(|region| &region.writes).sum::<IBig>()),
            "regions": part.regions.iter().map(region).collect::<Vec<_>>(),
        }),
    ))
}

fn parts_text(parts: &[Part], score: &Score) -> String {
    let total = score.energy();
    let mut rows = vec![["energy", "share", "reads", "writes", "addresses", ""].map(String::from).to_vec()];
    for part in parts {
        let file_name = |file: &str| file.rsplit(['/', '\\']).next().unwrap_or(file).to_owned();
        let place = part.place.as_ref().map_or(String::new(), |(file, line)| format!("{}:{line}  ", file_name(file)));
        let name: String = part.name.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        let figures = |region: &Region| {
            let (low, high) = (region.addresses.low, region.addresses.high);
            [
                grouped(&region.reads),
                grouped(&region.writes),
                if low == high { low.to_string() } else { format!("{low} to {high}") },
            ]
        };
        let heading = |figures: [String; 3]| {
            [grouped(&part.cost.energy), share(&part.cost.energy, &total)]
                .into_iter()
                .chain(figures)
                .chain([format!("{place}{name}")])
                .collect()
        };
        match &part.regions[..] {
            [only] if only.buffer == part.name => rows.push(heading(figures(only))),
            regions => {
                rows.push(heading(Default::default()));
                let row = |region| [String::new(), String::new()].into_iter().chain(figures(region));
                rows.extend(regions.iter().map(|region| {
                    row(region).chain([format!("    {}: {}", region.buffer, grouped(&region.cost.energy))]).collect()
                }));
            }
        }
    }
    rows.push(vec![
        grouped(&total),
        share(&total, &total),
        String::new(),
        String::new(),
        String::new(),
        "total".into(),
    ]);
    table(">>>>><", &rows)
}
