//! Manifests, reports, results logs and the board.

use crate::common;
use serde_json::{Value, json};
use std::fs;
use std::process::Output;
use tempfile::TempDir;

/// A folder with some of the examples, in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for name in ["examples/naive", "examples/panel", "sparse/parity", "sparse/gf2"] {
            let from = common::repository(&format!("schedules/{name}.rung"));
            fs::copy(&from, folder.0.path().join(from.file_name().unwrap())).unwrap();
        }
        fs::create_dir(folder.0.path().join("logs")).unwrap();
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn rung(&self, line: &str) -> Output {
        common::rung().current_dir(self.0.path()).args(line.split(' ')).output().unwrap()
    }

    fn text(&self, line: &str) -> String {
        String::from_utf8(self.rung(line).stdout).unwrap()
    }

    fn json(&self, line: &str) -> (i32, Value) {
        let output = self.rung(&format!("{line} --json"));
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }
}

/// One field of every entry, contest by contest.
fn column(board: &Value, key: &str) -> Value {
    let contest = |contest: &Value| {
        contest["entries"].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect::<Value>()
    };
    board["contests"].as_array().unwrap().iter().map(contest).collect()
}

#[test]
fn a_manifest_sets_the_terms_and_options_override_it() {
    let folder = Folder::new();
    let manifest = "version: 1\nschedule: ../parity.rung\nparameters:\n  n: 2**4\n  m: 30\nband: 80%\nseeds: [5, 10..20]\nauthors: [A, B]\n";
    folder.write("logs/entry.yaml", manifest);
    let (status, json) = folder.json("judge logs/entry.yaml");
    assert_eq!((status, &json["sizes"], &json["total"]), (0, &json!({ "n": 16, "k": 3, "m": 30 }), &json!(11)));
    assert_eq!([&json["name"], &json["band"], &json["authors"]], [&json!("entry"), &json!("80%"), &json!(["A", "B"])]);
    folder.write("logs/entry.yaml", &format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    assert_eq!(folder.json("judge logs/entry.yaml").1, json);
    assert_eq!(folder.json("score logs/entry.yaml").1["energy"], json["energy"]);
    let (_, json) = folder.json("judge logs/entry.yaml -p m=31 --band 20 --seeds 0..4");
    assert_eq!([&json["sizes"]["m"], &json["band"], &json["total"]], [&json!(31), &json!("20%"), &json!(4)]);
}

#[test]
fn a_bad_manifest_names_its_fault() {
    let folder = Folder::new();
    let manifests = [
        ("schedule: naive.rung\nsedes: 0..3", "unknown field `sedes`"),
        ("schedule: naive.rung\nversion: 2", "its version is 2"),
        ("task: matmul", "missing field `schedule`"),
        ("schedule: notes.txt", "is not a .rung"),
        ("schedule: absent.rung", "cannot read absent.rung"),
        ("schedule: naive.rung\nparameters: {m: 3}", "no parameter `m`"),
        ("schedule: naive.rung\nparameters: {n: 3, n: 4}", "duplicate"),
        ("schedule: naive.rung\nband: 5%", "has no band"),
        ("schedule: naive.rung\ntask: [", "in the manifest"),
        ("- é", "expected a manifest"),
    ];
    for (text, expected) in manifests {
        folder.write("bad.yaml", text);
        let (status, json) = folder.json("judge bad.yaml");
        assert!(status != 0 && json["error"]["message"].as_str().unwrap().contains(expected), "{json}");
    }
}

#[test]
fn a_report_reproduces_itself_and_hashes_the_imports() {
    let folder = Folder::new();
    folder.write("entry.yaml", "schedule: parity.rung\nname: '<b>x</b> | [y](z)'\nparameters: {m: 41}\nband: 60");
    let (_, judged) = folder.json("judge entry.yaml --model grid --report out");
    let data: Value = serde_json::from_str(&folder.read("out/data.json")).unwrap();
    assert!(folder.read("out/report.md").starts_with(r"# \<b\>x\</b\> \| \[y\](z)"));
    assert!(folder.read("out/row.md").contains("| 100.00% | — | — | 0.0"));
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
fn logs_merge_without_duplicates_and_rank_by_cost() {
    let folder = Folder::new();
    folder.write("wrong.rung", &folder.read("panel.rung").replace("output C", "output A"));
    folder.write("twin.rung", &(folder.read("panel.rung") + "# the same cost\n"));
    for line in ["naive.rung", "panel.rung", "wrong.rung", "naive.rung -p n=4"] {
        folder.rung(&format!("judge {line} --log logs/a.jsonl"));
    }
    for line in ["panel.rung -p n=2**4", "twin.rung", "parity.rung -p m=21", "parity.rung -p m=21 --seeds 0..50"] {
        folder.rung(&format!("judge {line} --log b.jsonl"));
    }
    let (status, board) = folder.json("board logs/a.jsonl b.jsonl --task matmul");
    assert_eq!((status, &board["duplicates"], &board["failed"]), (0, &json!(1), &json!(1)));
    assert_eq!(column(&board, "name"), json!([["naive"], ["panel", "twin", "naive"]]));
    assert_eq!(column(&board, "rank"), json!([[1], [1, 1, 3]]));
    assert_eq!(column(&board, "cost")[0][0], "1316");
    let board = folder.json("board b.jsonl --task sparse_parity").1;
    assert_eq!((&board["contests"][2]["band"], &column(&board, "rank")[2]), (&json!("60%"), &json!([1, null])));
    assert_eq!(column(&folder.json("board logs/a.jsonl --all").1, "rank")[1], json!([1, 2, null]));
    assert!(folder.text("board logs/a.jsonl --format markdown").contains("| 2 | 340,704 |  | naive |"));
    assert!(folder.text("board logs/a.jsonl --format tsv").contains("matmul\tn=16\t\tdally\t\t2\t340704\t\tnaive\t"));
}

#[test]
fn names_stay_text_on_the_board() {
    let folder = Folder::new();
    folder.write("entry.yaml", "schedule: naive.rung\nname: \"=1+1\\t|x\\n\\e[2J\"\nauthors: <i>");
    folder.rung("judge entry.yaml --log log");
    assert!(folder.text("board log --format tsv").contains("\t'=1+1 |x  [2J\t<i>\t"));
    assert!(folder.text("board log --format markdown").contains(r"| =1+1 \|x  \[2J | \<i\> |"));
    assert!(!folder.text("board log").contains('\x1b'));
}

#[test]
fn verification_flags_what_no_longer_matches() {
    let folder = Folder::new();
    folder.write("gone.rung", &(folder.read("naive.rung") + "# to be removed\n"));
    for line in ["naive.rung", "panel.rung", "gone.rung", "parity.rung", "naive.rung -p n=4 --model grid --seeds 3"] {
        folder.rung(&format!("judge {line} --log logs/all"));
    }
    let (status, board) = folder.json("board logs/all --verify");
    assert_eq!((status, &board["flagged"]), (0, &json!(0)), "{board}");
    let honest = folder.read("logs/all");
    folder.write("logs/all", &(honest.lines().next().unwrap().replace("340704", "999") + "\n" + &honest));
    folder.write("gf2.rung", &(folder.read("gf2.rung") + "# changed\n"));
    fs::remove_file(folder.0.path().join("gone.rung")).unwrap();
    let (status, board) = folder.json("board logs/all --verify");
    assert_eq!((status, &board["flagged"]), (1, &json!(3)));
    assert_eq!(column(&board, "rank")[1], json!([1, 2, null, null]));
    let flags = column(&board, "flag");
    assert_eq!([&flags[1][2], &flags[2][0]], ["score differs: energy is 340704, not 999", "source has changed"]);
    assert!(flags[1][3].as_str().unwrap().starts_with("source is missing"));
}

#[test]
fn concurrent_and_killed_writers_lose_no_line() {
    let folder = Folder::new();
    std::thread::scope(|scope| {
        for n in 1..=16 {
            let folder = &folder;
            scope.spawn(move || folder.rung(&format!("judge naive.rung -p n={n} --log log")));
        }
    });
    let (whole, contests) = (folder.read("log"), |board: &Value| board["contests"].as_array().unwrap().len());
    assert_eq!((whole.lines().count(), contests(&folder.json("board log").1)), (16, 16));
    // What a killed writer leaves; then what it leaves if another writer has already looked at the log's end.
    folder.write("log", &format!("{whole}{}", &whole[..100]));
    folder.rung("judge naive.rung -p n=17 --log log");
    let board = folder.json("board log").1;
    assert_eq!((contests(&board), &board["warnings"]), (17, &json!(["log:17 is left out: it is cut short"])));
    folder.write("log", &format!("{}{whole}{{\"version\":2}}\r\n\r\n", &whole[..100]));
    let board = folder.json("board log").1;
    assert_eq!(
        (contests(&board), &board["warnings"]),
        (16, &json!(["log:17 is left out: its version is 2, and this rung reads 1"]))
    );
    assert_eq!(folder.json("board naive.rung").0, 2);
}
