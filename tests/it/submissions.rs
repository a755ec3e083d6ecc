//! The folder that `--report` writes.

use crate::common::shared;
use crate::folder::Folder;
use serde_json::{Value, json};
use std::fs;

fn data(folder: &Folder) -> Value {
    folder.read("out/data.json").parse().unwrap()
}

fn last_row(folder: &Folder) -> Vec<String> {
    folder
        .read("out/row.md")
        .lines()
        .last()
        .unwrap()
        .trim_matches('|')
        .split(" | ")
        .map(|cell| cell.trim().to_owned())
        .collect()
}

#[test]
fn a_report_reproduces_itself_and_hashes_the_imports() {
    let folder = Folder::new();
    folder.write("entry.yaml", "schedule: parity.rung\nname: '<b>x</b> | [y](z)'\nparameters: {m: 41}\nband: 60");
    let (_, judged) = folder.json("judge entry.yaml --model grid --report out");
    let data: Value = serde_json::from_str(&folder.read("out/data.json")).unwrap();
    assert!(folder.read("out/report.md").starts_with(r"# \<b\>x\</b\> \| \[y\](z)"));
    assert!(folder.read("out/row.md").contains("(100.00%; tested; "));
    assert_eq!(folder.read("out/hashes.txt").lines().filter(|line| line.ends_with(".rung")).count(), 2);
    for command in data["commands"].as_array().unwrap() {
        let (status, again) = folder.json(command.as_str().unwrap().strip_prefix("rung ").unwrap());
        assert_eq!((status, &again["energy"], &again["cycles"]), (0, &judged["energy"], &data["cycles"]));
    }
    folder.write("gf2.rung", &(folder.read("gf2.rung") + "# changed\n"));
    assert_ne!(folder.json("judge entry.yaml").1["source_sha256"], judged["source_sha256"]);
}

#[test]
fn a_report_gives_the_description_as_text() {
    let folder = Folder::new();
    folder.write("entry.yaml", "schedule: naive.rung\ndescription: |\n  Three loops.\n\n  No <b>tiles</b>.");
    folder.json("judge entry.yaml --report out");
    assert!(folder.read("out/report.md").contains("describe it\n\n- Three loops.\n- No \\<b\\>tiles\\</b\\>.\n"));
}

#[test]
fn a_score_with_modes_is_marked_as_a_worst_case() {
    let folder = Folder::new();
    let swap = "mode swap { 0 { } 1 { swap = x[0]; x[0] = x[1]; x[1] = swap } }";
    folder.write(
        "two.rung",
        &format!("task sort\nword i32\nmem x[2]\ninput x\nmem swap = x[1] < x[0]\n{swap}\noutput x"),
    );
    let (status, json) = folder.json("judge two.rung --report out --log log");
    assert_eq!((status, &json["worst_case"]), (0, &json!(true)));
    assert!(folder.read("out/report.md").contains("the worst case") && folder.read("out/row.md").contains('≤'));
    assert!(folder.text("board log").contains("worst case"));
}

#[test]
fn a_folder_stands_alone_and_its_row_has_the_cost_of_its_export() {
    let folder = Folder::new();
    let parameters = "parameters: { n: 32, k: 5, m: 18, exchanges: 45 }";
    folder.write("live-20.yaml", &format!("schedule: parity.rung\n{parameters}\nband: 20%\nauthors: [A. Person]"));
    let (_, judged) = folder.json("judge live-20.yaml --report out");
    for name in ["live-20.yaml", "parity.rung", "gf2.rung"].iter() {
        fs::remove_file(folder.path(name)).unwrap();
    }
    let (_, again) = folder.json("judge out/source/entry.yaml --report out");
    for key in ["passed", "program_sha256", "correct", "band", "name", "authors"] {
        assert_eq!(again[key], judged[key], "{key}");
    }
    let (_, export) = folder.json("judge out/export.ir --task sparse_parity");
    assert_eq!((&export["published"], &export["energy"]), (&json!("accepted"), &data(&folder)["export"]["energy"]));
    let row = last_row(&folder);
    assert_eq!(json!(row[1].replace(',', "")), export["energy"]);
    assert!(row[2].starts_with("[ir](submissions/out/export.ir), [report](submissions/out/report.md)"), "{row:?}");
}

#[test]
fn a_learners_row_has_bare_figures_and_labels_the_one_that_needs_skip() {
    let Some(_) = shared("mnist") else { return };
    let folder = Folder::new();
    for name in ["small.rung", "small.yaml"] {
        folder.copy(&format!("schedules/mnist/{name}"));
    }
    folder.json("judge small.yaml --report out");
    let row = last_row(&folder);
    assert!(row[1].contains("% ± ") && row[1].ends_with(" pp"), "{row:?}");
    assert_eq!(row[2..5], ["—", "—", "0.00056"]);
    assert!(row[6].contains("(tested; 0.00043 mJ and ") && row[6].contains("with `skip`"), "{row:?}");
    assert_eq!(folder.json("score out/export.json").1["energy"], data(&folder)["export"]["energy"]);
    let page = folder.read("out/report.md");
    for fact in
        ["Draws: official", "(labels_second)", "Control: ", "Training: it receives 5,600 of", "Left to a reader"]
    {
        assert!(page.contains(fact), "{fact}: {page}");
    }
}

#[test]
fn a_report_is_replaced_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.json("judge parity.rung -p n=32 -p k=5 -p m=18 -p exchanges=60 --report out");
    folder.write("out/source/mine.rung", "# not the report's");
    let before = ["report.md", "data.json", "row.md", "export.ir"].map(|name| folder.read(&format!("out/{name}")));
    fs::remove_file(folder.path("out/hashes.txt")).unwrap();
    fs::create_dir(folder.path("out/hashes.txt")).unwrap();
    assert_eq!(folder.json("judge naive.rung -p n=5 --report out").0, 2);
    assert_eq!(
        ["report.md", "data.json", "row.md", "export.ir"].map(|name| folder.read(&format!("out/{name}"))),
        before
    );

    fs::remove_dir(folder.path("out/hashes.txt")).unwrap();
    assert_eq!(folder.json("judge naive.rung -p n=5 --report out").0, 0);
    let mut sources: Vec<_> =
        folder.path("out/source").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    sources.sort();
    assert_eq!(sources, ["entry.yaml", "mine.rung", "naive.rung"]);
    assert!(!folder.path("out/export.ir").exists() && last_row(&folder)[1] == "—");
}

#[test]
fn an_optimised_trace_is_handed_in_by_following_what_is_printed() {
    let folder = Folder::new();
    let optimised = folder.text("optimise naive.rung -p n=4 --seconds 0 -o mine.ir");
    let (_, command) = optimised.trim_end().split_once("to judge  rung ").unwrap();
    let judged = folder.text(&format!("{command} --report out"));
    assert!(judged.contains("out, whose row.md") && judged.contains("authors: add them"), "{judged}");

    let manifest = folder.read("out/source/entry.yaml").replace("authors: []", "authors: [A. Person]  # me");
    folder.write("out/source/entry.yaml", &manifest);
    let judged = folder.text("judge out/source/entry.yaml --report out");
    assert!(judged.contains("passed") && !judged.contains("lacks"), "{judged}");
    assert_eq!((&last_row(&folder)[3][..], folder.read("out/source/entry.yaml")), ("A. Person", manifest));
    // The manifest would then no longer give the verdict of the report.
    assert_eq!(folder.json("judge out/source/entry.yaml --seeds 3 --report out").0, 2);
}

#[test]
fn a_report_for_the_a100_holds_the_file_to_hand_in_or_says_why_not() {
    let Some(_) = shared("mnist") else { return };
    let folder = Folder::new();
    let text =
        "task mnist_a100\nskip 1209999\nmem label; recv label\nlabel = bits(1)\nfor i in 0..10000 { send label }";
    folder.write("same.rung", text);
    let judged = folder.text("judge same.rung --seeds 7 --report out");
    let row = last_row(&folder);
    if cfg!(feature = "llvm") {
        assert_eq!(folder.read("out/submission.py"), folder.text("lower same.rung --emit submission"));
        assert!(row[3].starts_with("[py](submissions/out/submission.py), [report]"), "{row:?}");
    } else {
        assert!(judged.contains("submission.py, the file to hand in: only a build"), "{judged}");
    }
    assert_eq!(row.len(), 6);
}

#[test]
fn an_entry_that_is_copied_alone_is_told_where_its_modules_are() {
    let folder = Folder::new();
    folder.copy("schedules/mnist/a100-1.rung");
    let (_, result) = folder.json("score a100-1.rung");
    let command = result["error"]["hint"].as_str().unwrap().split('`').nth(3).unwrap();
    assert!(folder.text(command.strip_prefix("rung ").unwrap()).contains("proc split_product"));
}
