//! The MNIST entries: their costs, their verdicts, and that their reports and pages still tell the truth.

use crate::common::{self, repository, rung_json};
use rung::internal::figures::{grouped, two_figures};
use rung::judge::{Entry, Terms};
use rung::{IBig, Model, Score};
use serde_json::Value;

/// Each manifest, with the most millijoules that it may cost.
const ENTRIES: [(&str, f64); 8] = [
    ("original", 0.5),
    ("original-60000", 2.0),
    ("medium-2", 150.0),
    ("medium-3", 0.15),
    ("medium-5", 0.045),
    ("medium-8", 0.025),
    ("medium-12", 0.015),
    ("small", 0.0008),
];

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn open(name: &str) -> (Entry, Score) {
    let entry = Entry::open(repository(&format!("schedules/mnist/{name}.yaml")), Terms::default()).unwrap();
    let score = rung::score(&entry.subject, Model::Grid).unwrap();
    (entry, score)
}

fn reported(name: &str) -> Value {
    serde_json::from_str(&read(&format!("schedules/mnist/reports/{name}/data.json"))).unwrap()
}

fn millijoules(energy: &IBig) -> f64 {
    energy.to_f64().value() / 1e12
}

#[test]
fn each_entry_is_within_its_budget_and_its_report_is_current() {
    for (name, budget) in ENTRIES {
        let (entry, score) = open(name);
        let report = reported(name);
        assert!(millijoules(&score.energy()) <= budget, "{name} costs {} fJ", score.energy());
        let stale = format!("the report of {name} is stale: docs/architecture.md says how to write it again");
        assert_eq!(report["program_sha256"], entry.program_hash().unwrap(), "{stale}");
        assert_eq!(report["energy"], score.energy().to_string(), "{stale}");
        let export = rung::internal::loops::export(&entry.subject.program().unwrap()).unwrap();
        assert_eq!(report["published_cost"], export.score.energy().to_string(), "{stale}");
        assert_eq!(report["passed"], true);
    }
}

#[test]
fn reports_and_the_leaderboard_state_the_true_figures() {
    let leaderboard = read("docs/entries.md");
    for (name, _) in ENTRIES {
        let (entry, score) = open(name);
        let report = read(&format!("schedules/mnist/reports/{name}/report.md"));
        let program = entry.subject.program().unwrap();
        let train = grouped(&program.parameters.iter().find(|parameter| &*parameter.name == "train").unwrap().value);
        let export: IBig = reported(name)["published_cost"].as_str().unwrap().parse().unwrap();
        let [energy, export] = [score.energy(), export].map(|fj| two_figures(millijoules(&fj)));
        assert!(report.contains(&format!("learns from {train} of")), "{name} learns from {train}");

        let row = leaderboard.lines().find(|line| line.contains(&format!("reports/{name}/report.md"))).unwrap();
        let cells = format!("| {train} | {} | **{export}** | {energy} |", grouped(&reported(name)["correct"]));
        assert!(row.contains(&cells), "{row} lacks {cells}");
    }
}

#[test]
fn the_walk_quotes_the_schedule_and_shows_its_energy() {
    let (entry, score) = open("original");
    let lines: Vec<_> = entry.subject.sources().files().flat_map(|file| file.text.lines().map(str::trim)).collect();
    let page = read("docs/entries.md");
    for quoted in page.split("```\n").skip(1).step_by(2).flat_map(str::lines) {
        assert!(lines.contains(&quoted.trim()), "no line of the schedule is `{quoted}`");
    }
    assert!(read("docs/original.svg").contains(&grouped(score.energy())), "the picture is stale");
}

#[test]
fn reduced_instances_agree_with_the_oracle() {
    let cascade = "images=250 train=200 test=50 sample=20 directions=6";
    let linear = "images=500 train=200 test=20 sample=40";
    let instances = [
        ("original", cascade),
        ("medium-2", "images=120 train=100 test=50 sample=10 directions=4"),
        ("medium-3", cascade),
        ("medium-5", linear),
        ("medium-8", linear),
        ("medium-12", "images=500 train=200 test=20"),
        ("small", "images=500 train=280 test=100"),
    ];
    for (name, parameters) in instances {
        let mut command = common::rung();
        command.args(["check", "--full", &format!("schedules/mnist/{name}.rung")]);
        let output = command.args(parameters.split(' ').flat_map(|setting| ["-p", setting])).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

/// Judges at full size, on the first `draws` of those reported, and expects the very labels of the report.
fn repeats_its_report(name: &str, draws: usize) {
    let Some(data) = common::shared("mnist") else { return };
    let manifest = format!("schedules/mnist/{name}.yaml");
    let report = reported(name);
    let all = report["draws"].as_array().unwrap();
    let seeds = all[..draws].iter().map(|draw| draw["seed"].to_string()).collect::<Vec<_>>().join(",");
    let mut arguments = vec!["judge", &manifest, "--data", data.to_str().unwrap()];
    if draws < all.len() {
        arguments.extend(["--seeds", &seeds]);
    }
    let (status, verdict) = rung_json(&arguments);
    assert_eq!(verdict["draws"].as_array().unwrap()[..], all[..draws], "{name}");
    if draws == all.len() {
        assert_eq!((status, &verdict["passed"], &verdict["pilot"]), (0, &true.into(), &Value::Null), "{name}");
    }
}

#[test]
fn original_passes_in_full() {
    repeats_its_report("original", 1);
    repeats_its_report("original-60000", 1);
}

#[test]
fn the_cheap_entries_pass_in_full() {
    for name in ["medium-3", "medium-5", "medium-8", "medium-12", "small"] {
        repeats_its_report(name, 11);
    }
}

#[test]
fn medium_2_repeats_two_of_its_draws() {
    repeats_its_report("medium-2", 2);
}
