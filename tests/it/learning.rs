//! The loop of writing a learner: its draws, its marks, and the search under its band.

use crate::common::{repository, rung_json, shared};
use rung::report::draw::{DrawReport, DrawRequest};
use rung::tasks::Task;
use rung::tasks::mnist::Data;
use rung::tune::{Options, tune};
use rung::{Cause, Entry, Progress, Terms};
use serde_json::Value;
use std::collections::HashSet;
use std::time::Duration;

const SMALL: &str = "schedules/mnist/small.yaml";

fn data() -> Option<Data> {
    Some(Data { folder: Some(shared("mnist")?), ..Data::default() })
}

fn with_data(arguments: &[&str]) -> (i32, Value) {
    let folder = shared("mnist").unwrap();
    rung_json(&[arguments, &["--data", folder.to_str().unwrap()]].concat())
}

/// Nearest centroid, with a choice of its test for a class and of what it divides by.
fn centroids(is_own: &str, divisor: &str) -> String {
    format!(
        "task mnist_small
        use compare, tape
        mem x[1000, 9]; mem y[1000]; mem means[10, 9] = 0
        read_examples(1000, x, y)
        for c in 0..10 {{
          mem count = 0
          for i in 0..1000 {{ mem own = select({is_own}, 1, 0); count += own; means[c] += own * x[i] }}
          means[c] /= {divisor}
        }}
        for t in 0..1000 {{
          mem image[9]; mem far[10] = 0; mem least; mem at
          recv image
          for c in 0..10 {{ for p in 0..9 {{ far[c] += (image[p] - means[c, p]) * (image[p] - means[c, p]) }} }}
          argmin(far, least, at)
          send at
        }}"
    )
    .replace("far", "gaps")
}

#[test]
fn a_draw_and_a_run_on_its_seed_are_the_judges() {
    if data().is_none() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let tape = folder.path().join("tape.npy").display().to_string();
    let (_, verdict) = with_data(&["judge", SMALL, "--seeds", "5"]);
    let (_, draw) = with_data(&["draw", "mnist_small", "--seed", "5", "--draws", "official", "-o", &tape]);
    let (_, run) = with_data(&["run", SMALL, "--seed", "5"]);
    assert_eq!(draw["tape_sha256"], verdict["draws"][0]["tape_sha256"]);
    assert_eq!(run["correct"], verdict["correct"]);
    assert_eq!(rung_json(&["run", SMALL, "-i", &tape, "--raw"]).1["outputs"], run["outputs"]);
    let diagonal: u64 = (0..10).map(|class| run["confusion"][class][class].as_u64().unwrap()).sum();
    assert_eq!(run["correct"], diagonal);
    assert_eq!(with_data(&["draw", "matmul"]).0, 2);
}

#[test]
fn a_seed_of_the_original_tier_holds_out_training_images() {
    let Some(data) = data() else { return };
    let images = |seed, name: &str| -> HashSet<Vec<u32>> {
        let request = DrawRequest { seed, data: data.clone(), ..DrawRequest::default() };
        let report = DrawReport::make(Task::named("mnist_original").unwrap(), &request).unwrap();
        report.arrays[name].cells.chunks(28 * 28).map(<[u32]>::to_vec).collect()
    };
    let held_out = images(Some(1), "test");
    assert!(held_out.is_subset(&images(None, "train")));
    assert!(held_out.is_disjoint(&images(Some(1), "train")));
}

#[test]
fn two_bugs_that_give_chance_get_two_hints() {
    let Some(data) = data() else { return };
    let hint = |text: String| {
        let entry = Entry::from_text("test.rung", &text, Terms::default()).unwrap_or_else(|error| panic!("{error}"));
        let options = rung::judge::Options { data: data.clone(), ..Default::default() };
        rung::judge::judge(&entry, &options, &Progress::default()).unwrap().failure.unwrap().hint.clone()
    };
    assert!(hint(centroids("y[i] == c", "count + 1")).unwrap().starts_with("test.rung:7: a received word is compared"));
    let nan = hint(centroids("y[i] == bits(c + 10)", "count")).unwrap();
    assert!(nan.starts_with("at test.rung:8, the first NaN is 0.0 / 0.0, written to `means[0, 0]`"), "{nan}");
    assert_eq!(hint(centroids("y[i] == bits(c)", "count")), None);
}

fn tuned_small(start: &[(&str, &str)], ranges: &[&str]) -> Option<rung::Result<rung::tune::Tuned>> {
    let terms = start.iter().fold(Terms::default(), |terms, (name, value)| terms.with(name, value));
    let options = Options {
        model: rung::Model::Grid,
        budget: 40,
        time: Duration::from_secs(3_600),
        placement: false,
        ranges: ranges.iter().map(|range| range.parse().unwrap()).collect(),
        margin: 2.0,
        data: data()?,
        ..Options::default()
    };
    Some(tune(Entry::open(repository(SMALL), terms).unwrap(), &options, &Progress::default()))
}

#[test]
fn tuning_brings_a_failing_learner_into_its_band_and_the_result_stands_alone() {
    let ranges = ["train=80..1000+40", "ridge=0.003..3*2"];
    let Some(tuned) = tuned_small(&[("train", "80"), ("ridge", "1.536")], &ranges) else { return };
    let tuned = tuned.unwrap_or_else(|error| panic!("{error}"));
    let learned = tuned.learned.as_ref().unwrap();
    assert!(learned.start.as_ref().unwrap().share() < 0.67 && learned.best.share() >= learned.needed);
    assert!(learned.needed > 0.675, "{}", learned.needed);
    let rises = |pair: &[rung::tune::FrontPoint]| {
        pair[0].cost < pair[1].cost && pair[0].accuracy.share() < pair[1].accuracy.share()
    };
    assert!(learned.front.len() > 2 && learned.front.windows(2).all(rises));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tuned.rung");
    std::fs::write(&file, &tuned.text).unwrap();
    let (status, verdict) = with_data(&["judge", file.to_str().unwrap(), "--seeds", "500..540"]);
    assert_eq!((status, &verdict["energy"]), (0, &tuned.best.energy().to_string().into()));
}

#[test]
fn tuning_refuses_when_nothing_meets_the_band() {
    let Some(tuned) = tuned_small(&[("train", "40")], &["train=40,80"]) else { return };
    let error = tuned.err().unwrap();
    assert_eq!(error.cause, Cause::Task);
    assert!(error.hint.as_ref().unwrap().contains("-p train=80"), "{error}");
}

#[test]
fn a_tuned_file_holds_its_settings_and_its_users_imports() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("twice.rung", "word f32\nuse linalg\nparam gain = 2.0\nproc twice(x[n], y) { sum(x, y); y *= gain }\n");
    let main = "use twice; use compare\nparam n = 2\nparam pad = 0.9 in 0.2..1.0 # of the storage\n\
        mem unused[floor(10 * pad)]; mem x[n]; mem y\ninput x; twice(x, y); clamp(y, 0, 100); output y\n";
    write("main.rung", main);
    let terms = || Terms::default().with("n", "2 + 1").with("gain", 5);
    let run =
        |options: &Options| tune(Entry::open(folder.path().join("main.rung"), terms())?, options, &Progress::default());
    let options = Options { placement: false, ..Options::default() };
    let tuned = run(&options).unwrap_or_else(|error| panic!("{error}"));
    assert!(tuned.stands_alone && tuned.best.energy() < tuned.start.energy());
    let alone = Entry::from_text("elsewhere/alone.rung", &tuned.text, Terms::default()).unwrap();
    assert_eq!(alone.score().unwrap().energy(), tuned.best.energy());
    assert_eq!(alone.run(&[1f32, 2., 3.]).unwrap(), [30.]);

    write("main.rung", &format!("{main}proc sum(x) {{ x = 0 }}\n"));
    assert!(!run(&options).unwrap().stands_alone);
}

#[test]
fn a_range_of_reals_needs_a_real_parameter_and_two_ends() {
    for range in ["1 in 0.5..2.0", "1.0 in 2.0..0.5", "1.0 in 0.5..2.0 by 0.0"] {
        let error = Entry::from_text("test.rung", &format!("param x = {range}"), Terms::default()).err().unwrap();
        assert_eq!(error.cause, Cause::Value, "{range}");
    }
}

#[test]
fn a_sweep_takes_two_parameters_and_shows_accuracy() {
    if data().is_none() {
        return;
    }
    let (status, sweep) =
        with_data(&["sweep", SMALL, "--over", "ridge=0.01,3.0", "--over", "train=80,560", "--accuracy"]);
    assert_eq!((status, &sweep["second"]), (0, &"train".into()));
    let rows = sweep["rows"].as_array().unwrap();
    let places: Vec<_> = rows.iter().map(|row| format!("{} {}", row["value"], row["second_value"])).collect();
    assert_eq!(places, ["0.01 80", "3.0 80", "0.01 560", "3.0 560"]);
    let accuracy = |row: usize| rows[row]["accuracy"].as_f64().unwrap();
    assert!(accuracy(2) > 67.0 && accuracy(2) > accuracy(0) + 3.0 && accuracy(2) > accuracy(3) + 3.0);
}
