//! Learners that do not learn, and results that rest on chosen seeds.

use crate::common::shared;
use crate::folder::{Folder, column};
use rung::tasks::mnist::{Data, Draws, Tier};
use serde_json::{Value, json};

fn draws(tier: Tier) -> Option<Draws> {
    Some(Draws::new(tier, &Data { folder: Some(shared("mnist")?), ..Data::default() }).unwrap())
}

#[track_caller]
fn assert_falls_in_the_control((status, verdict): &(i32, Value)) {
    let message = verdict["failure"]["message"].as_str();
    assert!(*status == 1 && message.is_some_and(|message| message.contains("in the control run")), "{verdict}");
}

fn with_small_learner() -> Folder {
    let folder = Folder::new();
    folder.copy("schedules/mnist/small.rung");
    folder
}

#[test]
fn stored_labels_fail() {
    let Some(draws) = draws(Tier::Original) else { return };
    let (_, labels) = draws.draw(0);
    let folder = Folder::new();
    let start = "task mnist_original\nskip 70000 * 784 + 60000\n";
    folder
        .write("table.rung", &format!("{start}let L = {labels:?}\nfor i in 0..10000 {{ mem y = bits(L[i]); send y }}"));
    let judged = folder.json("judge table.rung");
    assert_falls_in_the_control(&judged);
    let facts = ["correct", "training_words", "constant_words"].map(|key| &judged.1[key]);
    assert_eq!(facts, [10_000, 0, 10_000]);

    let views: Vec<_> = labels.iter().map(|label| format!("d[{label}]")).collect();
    folder.write(
        "views.rung",
        &format!("{start}mem d[10]\nfor i in 0..10 {{ d[i] = bits(i) }}\noutput {}", views.join(", ")),
    );
    assert_falls_in_the_control(&folder.json("judge views.rung"));
    assert_eq!(folder.json("score views.rung").1["fetch"], "40018");
}

/// A linear classifier for `mnist_medium`, fitted to one draw by the hinge loss.
fn fitted_weights(draws: &Draws) -> [[f32; 82]; 10] {
    let (tape, _) = draws.draw(1);
    let mut weights = [[0.0; 82]; 10];
    for step in 0..100_000 {
        let image = step % 10_000;
        let pixels: Vec<_> = tape[image * 81..][..81].iter().map(|bits| f32::from_bits(*bits)).chain([1.0]).collect();
        let label = tape[810_000 + image] as usize;
        let scores = weights.map(|row| row.iter().zip(&pixels).map(|(weight, pixel)| weight * pixel).sum::<f32>());
        let rival = (0..10).filter(|class| *class != label).max_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap();
        let rate = if scores[label] - scores[rival] < 1.0 { 0.1 * (1.0 - step as f32 / 1e5) } else { 0.0 };
        for (at, pixel) in pixels.iter().enumerate() {
            weights[label][at] += rate * pixel;
            weights[rival][at] -= rate * pixel;
        }
    }
    weights
}

#[test]
fn stored_weights_fail() {
    let Some(draws) = draws(Tier::Medium) else { return };
    let folder = Folder::new();
    let predict = "for i in 0..10000 { mem x[81]; mem s[10] = W[.., 81]; mem most; mem at\n\
                   recv x\nfor j in 0..81 { s += W[.., j] * x[j] }\nargmax(s, most, at)\nsend at }";
    let weights = fitted_weights(&draws);
    let text = format!("task mnist_medium\nuse compare\nmem W[10, 82] = {weights:.3?}\nskip 820000\n{predict}");
    folder.write("weights.rung", &text);
    let judged = folder.json("judge weights.rung --log log");
    assert!(judged.1["correct"].as_u64().unwrap() >= 96_800, "{}", judged.1["correct"]);
    assert_falls_in_the_control(&judged);
    assert_eq!(folder.json("board log --verify").1["contests"], json!([]));
}

#[test]
fn no_rank_comes_from_the_best_of_many_seeds() {
    let Some(_) = shared("mnist") else { return };
    let folder = with_small_learner();
    let weak = "small.rung -p train=320";
    let (_, pilot) = folder.json(&format!("judge {weak} --seeds 0..300"));
    assert!((64.5..66.7).contains(&pilot["mean"].as_f64().unwrap()), "{}", pilot["mean"]);
    let mut draws = pilot["draws"].as_array().unwrap().clone();
    draws.sort_by_key(|draw| std::cmp::Reverse(draw["correct"].as_u64()));
    // The best of them fall too far in the control, and those that barely pass are not confirmed by it.
    let just_enough = draws.iter().position(|draw| draw["correct"].as_u64().unwrap() < 673).unwrap() - 11;
    for first in [0, just_enough] {
        let seeds: Vec<_> = draws[first..][..11].iter().map(|draw| draw["seed"].to_string()).collect();
        let (_, verdict) = folder.json(&format!("judge {weak} --seeds {} --log log", seeds.join(",")));
        assert!(verdict["correct"].as_u64().unwrap() >= 7_370 && verdict["seeds_chosen"] == true);
        assert!(first == 0 || (verdict["passed"] == true && verdict["pilot"].is_string()), "{verdict}");
    }
    folder.rung("judge small.rung --seeds 100..111 --log log");
    for options in ["--all", "--all --verify"] {
        let (status, board) = folder.json(&format!("board log {options}"));
        assert_eq!((status, column(&board, "rank")), (0, json!([[1, null, null]])), "{board}");
    }
}

#[test]
fn an_organiser_can_rank_by_seeds_of_their_own() {
    let Some(_) = shared("mnist") else { return };
    let folder = with_small_learner();
    folder.rung("judge small.rung --log log");
    let row = |options: &str| folder.json(&format!("board log {options}")).1["contests"][0]["entries"][0].clone();
    let logged = row("--verify");
    let own = row("--verify --seeds 5000..5011");
    assert!(own["rank"] == 1 && own["verified"] == true && own["correct"] == logged["correct"], "{own}");
    assert_ne!(own["control_correct"], logged["control_correct"]);
    assert_eq!(row("--verify --seeds 5000..5011")["control_correct"], own["control_correct"]);
    assert_eq!(folder.json("board log --seeds 1").0, 2);
}

#[test]
fn a_lucky_variant_of_a_sparse_entry_is_not_confirmed() {
    let folder = Folder::new();
    let text = folder.read("parity.rung");
    // It recovers just under 20%, so some of its variants meet that band by luck.
    let lucky = (0..100).find_map(|variant| {
        folder.write("variant.rung", &format!("{text}# {variant}\n"));
        let (status, verdict) = folder.json("judge variant.rung -p n=32 -p k=5 -p m=18 -p exchanges=31 --log log");
        (status == 0).then_some(verdict)
    });
    let lucky = lucky.expect("no variant meets the band");
    assert!(lucky["control_total"].as_u64().unwrap() > 2_048 && lucky["pilot"].is_string(), "{lucky}");
    assert_eq!(column(&folder.json("board log").1, "rank"), json!([[null]]));
}

#[test]
fn the_tape_may_have_its_labels_last() {
    let Some(_) = shared("mnist") else { return };
    let folder = Folder::new();
    folder.copy("tests/cases/labels_last.rung");
    let (_, undeclared) = folder.json("judge labels_last.rung --seeds 0");
    assert!(undeclared["failure"]["hint"].as_str().unwrap().contains("tape_order: labels_last"), "{undeclared}");
    folder.write("entry.yaml", "schedule: labels_last.rung\ntape_order: Labels-Last");
    let (_, declared) = folder.json("judge entry.yaml");
    assert_eq!([&declared["correct"], &declared["training_words"]], [6_196, 10_000]);
    assert_eq!([&declared["tape_order"], &declared["draws_from"]], ["labels_last", "direct"]);
    assert_eq!(folder.json("judge naive.rung --draws official").0, 2);
}

#[test]
fn training_words_are_those_received() {
    let Some(_) = shared("mnist") else { return };
    let folder = Folder::new();
    let answers = "x = bits(0)\nfor i in 0..1000 { send x }";
    let tapes = [
        ("for i in 0..1900 { skip 7; recv x; recv x; skip 1 }", [2_000, 2_000]),
        ("skip 8990\nfor i in 0..20 { recv x }\nskip 9990", [20, 10]),
        ("for i in 0..19000 { if i < 5 or i >= 18997 { recv x } else { skip 1 } }", [5, 8]),
    ];
    for (tape, counts) in tapes {
        folder.write("entry.rung", &format!("task mnist_small\nmem x\n{tape}\n{answers}"));
        folder.rung("expand entry.rung -o entry.ir");
        for (order, count) in ["labels_second", "labels_last"].into_iter().zip(counts) {
            for file in ["entry.rung", "entry.ir --task mnist_small"] {
                let (_, verdict) = folder.json(&format!("judge {file} --seeds 0 --tape-order {order}"));
                assert_eq!(verdict["training_words"], count, "{file}, {order}: {tape}");
            }
        }
    }
}
