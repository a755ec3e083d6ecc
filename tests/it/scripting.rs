//! docs/scripting.md names every key that a command gives.

use crate::common::{self, rung_json};
use serde_json::Value;

/// Objects whose keys come from the program.
const OPEN: [&str; 4] = ["parameters", "sizes", "opcodes", "values"];

fn keys<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    for item in value.as_array().into_iter().flatten() {
        keys(item, found);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        found.push(key);
        if !OPEN.contains(&key.as_str()) {
            keys(inner, found);
        }
    }
}

#[test]
fn every_key_is_documented() {
    let read = |name: &str| std::fs::read_to_string(common::repository(name)).unwrap();
    let page = read("docs/scripting.md");
    let folder = tempfile::tempdir().unwrap();
    let section = |title: &str| page.split("\n## ").find(|text| text.starts_with(&format!("{title}\n"))).expect(title);
    let lines = [
        "score naive.rung --by line --gap",
        "score blur.rung --model grid",
        "score naive.rung -p n=-1",
        "check naive.rung",
        "expand naive.rung -p n=2",
        "expand blur.rung --emit loops -o OUT",
        "run blur.rung -p images=0 --input IN",
        "run blur.rung -p images=0 --input IN -o OUT",
        "judge naive.rung --log LOG",
        "judge schedules/sparse/live-20.yaml --suite mask-dev --log LOG",
        "judge schedules/sparse/live-20.yaml --log LOG",
        "board LOG --verify",
        "sweep naive.rung strassen.rung panel.rung --over n=1,2,3,64",
        "tune naive.rung --budget 20",
        "tune tests/cases/sort_tuned.rung -p n=16 --no-placement",
        "sweep panel.rung --over rows=2,4 --over cols=2,4",
        "score strassen.rung --by proc --top 2",
        "run blur.rung -p images=0 --input IN --first-nan --watch taps",
        "judge schedules/symmetry/pairs-6.yaml",
        "run schedules/mnist/small.yaml --seed 1 --data MNIST",
        "draw mnist_small --data MNIST",
        "sweep schedules/mnist/small.yaml --over train=560 --accuracy --data MNIST",
        "tune schedules/mnist/small.yaml --over train=560,1000 --margin 0 --no-placement --data MNIST",
        "dmd naive.rung",
        "lower naive.rung --emit ptx",
        "schedules",
        "schedules naive",
        "schedules --copy DIR",
        "completions bash",
    ];
    std::fs::write(folder.path().join("IN"), "1 ".repeat(9)).unwrap();
    let mnist = common::shared("mnist");
    for line in lines.into_iter().filter(|line| mnist.is_some() || !line.contains("MNIST")) {
        let argument = |word: &str| match word {
            "IN" | "OUT" | "LOG" | "DIR" => folder.path().join(word).display().to_string(),
            "MNIST" => mnist.as_ref().unwrap().display().to_string(),
            _ if word.ends_with(".rung") && !word.contains('/') => format!("schedules/examples/{word}"),
            _ => word.to_owned(),
        };
        let arguments: Vec<_> = line.split(' ').map(argument).collect();
        let (status, json) = rung_json(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        let expected = match line {
            "score naive.rung -p n=-1" => 1,
            "lower naive.rung --emit ptx" if cfg!(not(feature = "llvm")) => 2,
            _ => 0,
        };
        assert_eq!(status, expected, "rung {line}: {json}");
        let more = match &arguments[0][..] {
            "expand" => section("score").to_owned(),
            "board" => read("docs/board.md"),
            _ => String::new(),
        };
        let text = [section(&arguments[0]), section("Errors"), "`schema`", &more].concat();
        let mut found = Vec::new();
        keys(&json, &mut found);
        found.retain(|key| !text.contains(&format!("`{key}`")));
        assert!(found.is_empty(), "docs/scripting.md lacks {found:?}, from `rung {line}`");
    }
}
