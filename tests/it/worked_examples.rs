//! The figures in the manual's worked examples, and in the README's table of records.

use crate::common::{repository, rung_json, shared};
use rung::internal::figures::{grouped, two_figures};
use rung::{Entry, Terms};
use serde_json::Value;

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn entry(text: &str, terms: Terms) -> Entry {
    Entry::from_text("example.rung", text, terms).unwrap()
}

/// However the page breaks its lines.
fn assert_says(page: &str, words: &str) {
    assert!(page.replace('\n', " ").contains(words), "the page lacks `{words}`");
}

#[test]
fn scores_of_a_box_a_mode_and_a_formula() {
    let page = read("rfc/scoring.md");
    let [rows, mode, sum] = blocks(&page, "rung")[..] else { panic!("the page should have three schedules") };
    let energy = |text, terms| entry(text, terms).score().unwrap().energy();
    assert_says(&page, &format!("6 × 4 = {}.", energy(rows, Terms::default())));
    assert_says(&page, &format!("8 × 3 + 8 = {}.", energy(mode, Terms::default())));
    assert_says(&page, &format!("715 + 260 = {},", energy(sum, Terms::default().with("n", 50))));
    let formula = entry(sum, Terms::default()).formula("n").unwrap().text();
    let formula = formula.lines().find_map(|line| line.strip_prefix("energy(n) = ")).unwrap();
    assert_says(&page, &format!("`{formula}`"));
}

#[test]
fn scores_of_two_tiles_that_contend() {
    let page = read("rfc/tiles.md");
    let text = blocks(&page, "rung")[0];
    let score = entry(text, Terms::default()).score().unwrap();
    assert_says(&page, &format!("takes {} cycles", score.time().unwrap()));
    assert_says(&page, &format!("makes {} fJ", score.energy()));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("example.rung");
    std::fs::write(&file, text).unwrap();
    let (_, expanded) = rung_json(&["expand", file.to_str().unwrap()]);
    assert_eq!(expanded["trace"], blocks(&page, "text")[0]);
}

#[test]
fn scores_have_the_floor_of_the_proof() {
    let (_, score) = rung_json(&["score", "schedules/examples/naive.rung", "-p", "n=4"]);
    assert_says(&read("rfc/floors.md"), &format!("16 + 7 = {}.", score["floor"].as_str().unwrap()));
}

#[test]
fn the_optimiser_places_as_shown() {
    let page = read("docs/searching.md");
    let rows = blocks(&page, "text")[0].lines().map(|line| line.split_once("  ").unwrap());
    let (start, placed): (Vec<_>, Vec<_>) = rows.map(|(left, right)| (left, right.trim())).unzip();
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["start.ir", "placed.ir"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, start.join("\n")).unwrap();
    let (_, result) = rung_json(&["optimise", &input, "--word", "i32", "--seconds", "0", "-o", &output]);
    assert_eq!(std::fs::read_to_string(&output).unwrap().lines().collect::<Vec<_>>(), placed);
    let [before, after] = ["energy_at_start", "energy"].map(|key| result[key].as_str().unwrap());
    assert_says(&page, &format!("falls from {before} to {after}."));
}

#[test]
fn the_verdict_on_a_band_is_reached_as_shown() {
    let Some(data) = shared("mnist") else { return };
    let (_, verdict) = rung_json(&["judge", "schedules/mnist/small.yaml", "--data", data.to_str().unwrap()]);
    let page = read("rfc/tasks.md");
    let control = &verdict["control"];
    assert_eq!(control["total"], verdict["total"], "the first draws no longer settle the band");
    assert_says(&page, &format!("It gets {},", grouped(&verdict["correct"])));
    assert_says(&page, &format!("Its control gets {},", grouped(&control["correct"])));
    assert_says(&page, &format!("{:.2} points below", control["allowance"].as_f64().unwrap()));
}

#[test]
fn the_readme_states_the_energy_of_each_entry() {
    let readme = read("README.md");
    let rows: Vec<_> = readme.lines().filter(|line| line.contains("| `rung judge ")).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let manifest = row.split([' ', '`']).find(|word| word.ends_with(".yaml")).unwrap();
        let figure = if let Some(name) = manifest.strip_prefix("schedules/mnist/") {
            // The tests of the entries hold each report to its schedule.
            let report = read(&format!("schedules/mnist/reports/{}/data.json", name.trim_end_matches(".yaml")));
            let report: Value = serde_json::from_str(&report).unwrap();
            let femtojoules: f64 = report["published_cost"].as_str().unwrap().parse().unwrap();
            two_figures(femtojoules / 1e12)
        } else {
            grouped(Entry::open(repository(manifest), Terms::default()).unwrap().score().unwrap().energy())
        };
        assert_eq!(row.split(" | ").nth(1), Some(&*figure), "{row}");
    }
}
