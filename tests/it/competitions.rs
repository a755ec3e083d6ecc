//! The sparse tasks and episodic MNIST, with the entries that ship.

use crate::common::{self, rung_json};
use crate::tasks::{fails, judged, terms};
use rung::judge::{self, Entry, Options};
use rung::tasks::mnist::Data;
use rung::tasks::mnist::episodes::Episodes;
use rung::tasks::sparse::{Rule, Sizes};
use std::collections::HashSet;

#[test]
fn the_sparse_entries_recover_their_secrets() {
    let exchanging = "parity.rung -p n=32 -p k=5 -p m=18 -p exchanges=45";
    for (entry, least) in [("parity.rung", 2028), ("sum.rung", 2028), ("and.rung", 2028), (exchanging, 410)] {
        let line = format!("judge schedules/sparse/{entry}");
        let (status, json) = rung_json(&line.split(' ').collect::<Vec<_>>());
        assert!(status == 0 && json["correct"].as_u64().unwrap() >= least, "{json}");
        assert!(json["total"] == 2048 && json["pilot"].is_null() && json["streams"] == false, "{json}");
    }
}

#[test]
fn a_fixed_mask_fails() {
    let text = "word i8\nmem mask[20]\nskip 40 * 21\nmask = 0\nmask[..3] = 1\noutput mask";
    for task in ["sparse_parity", "sparse_sum", "sparse_and"] {
        let verdict = judged(Entry::from_text("fixed.rung", text, terms(task, &[("k", 3)])));
        assert!(verdict.findings.accuracy.as_ref().unwrap().correct < 20);
        fails(verdict, "the band of 20% needs 410");
    }
    fails(judged(Entry::from_text("fixed.rung", text, terms("sparse_sum", &[("k", 3), ("m", 39)]))), "m is 39");
    for settings in [&[][..], &[("k", 0)], &[("k", 20)]] {
        let entry = Entry::from_text("fixed.rung", text, terms("sparse_sum", settings)).unwrap();
        assert_eq!(
            judge::judge(&entry, &Options::default(), &Default::default()).err().unwrap().cause,
            rung::Cause::Usage
        );
    }
    assert!(Entry::from_text("fixed.rung", text, terms("sort", &[("k", 3)])).is_err());
}

#[test]
fn instances_have_exactly_one_solution() {
    let cases = [(Rule::Parity, 4, 8), (Rule::Parity, 1, 3), (Rule::Sum, 5, 5), (Rule::Sum, 3, 4), (Rule::And, 2, 9)];
    for (rule, k, m) in cases {
        let n = 11;
        let mut masks = HashSet::new();
        for seed in 0..100 {
            let (input, mask) = rule.instance(Sizes { n, k, m }, seed).unwrap();
            let solves = |set: &u32| {
                input.chunks(n).zip(&input[n * m..]).all(|(row, label)| {
                    let ones: u32 = (0..n).map(|at| row[at] & set >> at).sum();
                    *label == [ones % 2, ones, (ones == k as u32).into()][rule as usize]
                })
            };
            let solutions: Vec<_> = (0..1u32 << n).filter(|set| set.count_ones() == k as u32).filter(solves).collect();
            assert_eq!(solutions, [mask.iter().rev().fold(0, |set, bit| 2 * set + bit)]);
            masks.insert(mask);
        }
        assert!(masks.len() > 10);
    }
}

#[test]
fn sizes_without_unique_instances_are_refused() {
    for (rule, n, k, m) in [(Rule::Parity, 32, 5, 4), (Rule::And, 64, 20, 5), (Rule::Sum, 200, 40, 50)] {
        assert_eq!(rule.instance(Sizes { n, k, m }, 0).unwrap_err().cause, rung::Cause::Limit);
    }
}

#[test]
fn episodes_are_balanced_and_relabelled() {
    let Some(folder) = common::shared("mnist") else { return };
    let episodes = Episodes::new(&Data { folder: Some(folder), ..Data::default() }).unwrap();
    let mut faintest = HashSet::new();
    for seed in 0..100 {
        let (input, answers) = episodes.episode(seed);
        assert!(input.len() == 3240 && answers.len() == 10 && input.iter().all(|byte| *byte < 128));
        let ink = |label| {
            let examples: Vec<_> = input[..2600].chunks(65).filter(|example| example[64] == label).collect();
            assert_eq!(examples.len(), 4);
            examples.iter().flat_map(|example| &example[..64]).sum::<u32>()
        };
        // The digit 1 has the least ink, and must turn up under every label.
        faintest.extend((0..10).min_by_key(|label| ink(*label)));
    }
    assert_eq!(faintest.len(), 10);
}

#[test]
fn the_episodic_entry_passes_as_a_trace_and_a_table_pays_for_its_lines() {
    let Some(data) = common::shared("mnist") else { return };
    let schedule = "schedules/episodic/centroid.rung";
    let folder = tempfile::tempdir().unwrap();
    let judge = |file: &str, seeds: &[&str]| {
        rung_json(&[&["judge", file, "--task", "mnist_episodic", "--data", data.to_str().unwrap()], seeds].concat())
    };
    let (status, json) = judge(schedule, &[]);
    assert!(status == 0 && json["total"] == 10_000 && json["correct"].as_u64().unwrap() >= 5_000, "{json}");

    let trace = String::from_utf8(common::rung().args(["expand", schedule]).output().unwrap().stdout).unwrap();
    let (inputs, rest) = trace.split_once('\n').unwrap();
    let with_table = |entries: usize| {
        let path = folder.path().join("centroid.ir");
        std::fs::write(&path, format!("{inputs}\n{}{rest}", "set 9999,7\n".repeat(entries))).unwrap();
        judge(path.to_str().unwrap(), &["--seeds", "0..100"]).1
    };
    let number = |json: &serde_json::Value, key: &str| json[key].as_str().unwrap().parse::<usize>().unwrap();
    let plain = with_table(0);
    let lines = trace.lines().count() - 2;
    assert_eq!(plain["correct"], judge(schedule, &["--seeds", "0..100"]).1["correct"]);
    assert_eq!([number(&plain, "cost"), number(&json, "cost")], [number(&plain, "energy") + lines; 2]);
    let full = with_table(200_000 - lines);
    assert_eq!((&full["passed"], &full["energy"]), (&true.into(), &plain["energy"]));
    assert_eq!(number(&full, "cost"), number(&plain, "energy") + 200_000);
    assert_eq!(with_table(200_001 - lines)["failure"]["message"], "the trace has 200001 lines, and may have 200000");
}
