//! Seeing inside a run: watched buffers, the first NaN, and where the energy goes.

use crate::common::rung_json;
use rung::report::Report;
use rung::report::run::{Probe, RunReport, RunRequest};
use rung::report::score::{ScoreReport, ScoreRequest};
use rung::score::By;
use rung::{Cause, Entry, IBig, Progress, Terms};
use serde_json::{Value, json};

fn entry(text: &str) -> Entry {
    Entry::from_text("test.rung", text, Terms::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn inspect(text: &str, input: &[f32], watched: &[&str], first_nan: bool) -> rung::Result<RunReport> {
    let watched = watched.iter().map(|text| text.parse()).collect::<rung::Result<_>>()?;
    let request = RunRequest { probe: Probe { watched, first_nan }, ..RunRequest::default() };
    let input: Vec<_> = input.iter().map(|value| value.to_bits()).collect();
    RunReport::on_words(&entry(text), &input, &request, &Progress::default())
}

fn as_json(report: &impl Report) -> Value {
    serde_json::to_value(report).unwrap()
}

const LIVES: &str = "for i in 0..3 {
  mem x[2, 2]
  recv x[0]
  if i == 0 { x[1] = x[0] * 2 }
  send x[0, 0]
  { mem other[4] = 9; send other[0] }
}";

#[test]
fn a_watched_buffer_shows_one_life_alone() {
    let report = inspect(LIVES, &[1., 2., 3., 4., 5., 6.], &["x", "x:0", "x:7"], false).unwrap();
    let json = as_json(&report);
    let seen = |at: usize| ["life", "lives", "unwritten", "values"].map(|key| json["watched"][at][key].clone());
    assert_eq!(seen(0), [json!(2), json!(3), json!(2), json!([[5., 6.], [0., 0.]])]);
    assert_eq!(seen(1), [json!(0), json!(3), json!(0), json!([[1., 2.], [2., 4.]])]);
    assert_eq!(json["outputs"], json!([1., 9., 3., 9., 5., 9.]));
    assert!(report.text().contains("had 3 lives, so there is no life 7"), "{}", report.text());
}

#[test]
fn a_spread_buffer_is_shown_as_it_is_written() {
    let text = "mem x[3, p in 0..2] on (p, 0)
        par p in 0..2 on (p, 0) { for i in 0..3 { x[i, p] = 10 * i + p } }";
    let json = as_json(&inspect(text, &[], &["x"], false).unwrap());
    assert_eq!(json["watched"][0]["values"], json!([[0., 1.], [10., 11.], [20., 21.]]));
}

#[test]
fn a_wrong_watch_is_bad_usage() {
    for watched in ["y", "x:last", "x:-1", ""] {
        assert_eq!(inspect(LIVES, &[0.; 6], &[watched], false).err().unwrap().cause, Cause::Usage, "{watched}");
    }
    assert_eq!(inspect(LIVES, &[0.; 5], &["x"], false).err().unwrap().cause, Cause::Usage);
}

#[test]
fn the_first_nan_has_its_line_indices_and_origin() {
    let text = "proc scale(x[n], y[n]) {
          for j in 0..n {
            mem inverse = 1 / x[j]
            y[j] = inverse * x[j]
          }
        }
        mem mask = bits(0x7fffffff)
        mem x[2, 3]; mem y[2, 3]
        recv x
        for i in 0..2 { scale(x[i], y[i]) }
        send y, mask";
    let report = inspect(text, &[1., 2., 4., 8., 0., 0.], &["y"], true).unwrap();
    let json = as_json(&report);
    let nan = &json["first_nan"];
    assert_eq!(nan["message"], "the first NaN is inf * 0.0, written to `y[1, 1]`");
    assert_eq!((&nan["at"]["line"], &nan["values"]), (&json!(4), &json!({"i": "1", "j": "1"})));
    assert_eq!(nan["hint"], "the first infinite result came at test.rung:3");
    assert_eq!(json["watched"][0]["values"], json!([[1., 1., 1.], [1., "NaN", 0.]]));
    assert!(!report.is_success());
    assert!(inspect(text, &[1.; 6], &[], true).unwrap().is_success());
}

#[test]
fn an_archive_takes_the_watched_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.txt", "out.npz"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, "1 2 3 4 5 6 7 8").unwrap();
    let naive = "schedules/examples/naive.rung";
    assert_eq!(rung_json(&["run", naive, "-p", "n=2", "-i", &input, "--watch", "B", "-o", &output]).0, 0);
    let coding = rung::internal::words::Coding { word: rung::Word::I32, raw: false };
    assert_eq!(coding.read(output.as_ref()).unwrap(), [19, 22, 43, 50, 5, 6, 7, 8]);
}

#[test]
fn a_label_compared_with_a_real_gets_a_warning() {
    let warnings = |test: &str| {
        let text = format!(
            "task mnist_small
            proc is_of(label, const class, truth) {{ truth = {test} }}
            mem labels[4]; mem own; mem truth
            recv labels
            for c in 0..10 {{ own = labels[1]; is_of(own, c, truth); send truth }}"
        );
        entry(&text).warnings()
    };
    for wrong in ["label == 3", "3 != label", "label == class", "select(label == 7, 1, 0)"] {
        assert!(matches!(&warnings(wrong)[..], [only] if only.starts_with("test.rung:2: ")), "{wrong}");
    }
    for right in ["label == bits(3)", "label == bits(class)", "label == 0", "label > 3", "label + 1 == 3"] {
        assert_eq!(warnings(right), Vec::<String>::new(), "{right}");
    }
}

#[test]
fn a_pool_of_constants_is_suspect_only_if_it_holds_no_raw_class() {
    let warnings = |fill: &str| {
        let text = format!(
            "task mnist_small
            mem pool[11]; mem label; mem truth
            pool[10] = 2
            {fill}
            recv label
            for c in 0..10 {{ truth = label == pool[c]; send truth }}"
        );
        entry(&text).warnings().len()
    };
    assert_eq!(warnings("for c in 0..10 { pool[c] = bits(c) }"), 0);
    assert_eq!(warnings("unroll c in 0..10 { pool[c] = bits(c) }"), 0);
    assert_eq!(warnings("unroll c in 0..10 { pool[c] = c }"), 1);
}

#[test]
fn procedures_include_their_callees_and_parts_sum_to_the_whole() {
    let text = "proc leaf(x[n]) { x += x }
        proc once(x[n]) { leaf(x) }
        proc thrice(x[n]) { once(x); leaf(x); x *= x }
        mem x[4]; input x; once(x); thrice(x); output x";
    let entry = entry(text);
    let parts = |top| {
        let request = ScoreRequest { by: Some(By::Proc), top, ..ScoreRequest::default() };
        ScoreReport::make(&entry, &request).unwrap().parts.unwrap().parts
    };
    // Reading the four cells once costs 1 + 2 + 2 + 2, and each statement reads them twice.
    let row = |name: &str, own: u32, all: u32| (name.to_owned(), IBig::from(own), Some(IBig::from(all)));
    let rows: Vec<_> = parts(None).into_iter().map(|part| (part.name, part.cost.energy, part.with_callees)).collect();
    assert_eq!(rows, [row("(top level)", 7, 63), row("leaf", 42, 42), row("thrice", 14, 42), row("once", 0, 28)]);
    let few = parts(Some(1));
    assert_eq!((few.len(), &*few[1].name, &few[1].cost.energy), (2, "(3 more)", &IBig::from(56)));
}
