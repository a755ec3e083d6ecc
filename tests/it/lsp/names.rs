//! Definitions, hover and completion, which need only syntax.

use super::client::{Client, position, uri};
use super::{UNTITLED, path_of};
use serde_json::{Value, json};

const SCOPES: &str = "\
use compare, linalg
let n = 4
mem x[n] = 0
proc scale(v[n], w[n, late], const k) {
  for i in 0..n { mem t = v[i] * k; w[i, 0] = t }
  max(v[0], v[1], w[0, 0])
  v[0] = late + after + x
}
{
  let n = n + 1
  par i in 0..n on (i, 0) { mem x = max(i, 1); x += 1 }
  mem spread[j in 0..2] on (j, 1)
}
x[n - 1] = i
param after = 2
mem scale
scale(x, scale)
";

#[test]
fn a_name_leads_to_the_definition_that_is_in_scope() {
    let mut client = Client::with_untitled(SCOPES);
    for (used, defined) in [
        ("x[|n] = 0", Some("let |n = 4")),
        ("w[|n, late]", Some("v[|n]")),
        ("0..n| { mem t", Some("v[|n]")),
        ("= |v[i]", Some("v[n]")),
        ("* |k", Some("const |k")),
        ("= |t }", Some("mem |t")),
        ("= |late", Some("late]")),
        ("+ |after", Some("param |after")),
        ("after + |x", None),
        ("= |n + 1", Some("let |n = 4")),
        ("0..|n on", Some("let |n = n")),
        ("on (|i", Some("par |i")),
        ("; |x += 1", Some("mem |x = max")),
        ("= |max(i", None),
        ("on (|j", Some("j in")),
        ("x[n - 1]", Some("mem |x[n]")),
        ("x[|n - 1]", Some("let |n = 4")),
        ("1] = |i", None),
        ("scale(x,", Some("proc |scale")),
        ("x, |scale", Some("mem |scale")),
    ] {
        let found = client.ask_at("definition", UNTITLED, &position(SCOPES, used));
        assert_eq!(found["range"]["start"], defined.map_or(Value::Null, |marked| position(SCOPES, marked)), "{used}");
    }
}

#[test]
fn the_standard_library_opens_as_a_read_only_file() {
    let mut client = Client::with_untitled(SCOPES);
    let found = client.ask_at("definition", UNTITLED, &position(SCOPES, "max(v"));
    let path = path_of(&found["uri"]);
    let (_, text) = rung::shipped::STDLIB.find("compare").unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    assert!(path.starts_with(client.cache()) && path.metadata().unwrap().permissions().readonly());
    assert_eq!(found["range"]["start"], position(text, "proc |max("));

    std::fs::remove_file(&path).unwrap();
    std::fs::write(&path, "# changed").unwrap();
    assert_eq!(client.ask_at("definition", UNTITLED, &position(SCOPES, "compare"))["uri"], found["uri"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
}

#[test]
fn hover_gives_headings_and_comments() {
    let text = "task matmul\nuse linalg\n\n# Twice\n# over.\nproc f(x,\n  y) { }\nmem a[2] far  # kept\nf(a, len(a))\ndot(a, a, a[0])";
    let mut client = Client::with_untitled(text);
    let mut hover = |marked| client.hover(UNTITLED, text, marked);
    assert_eq!(hover("f(a"), "```rung\nproc f(x,\n  y)\n```\n\nTwice\nover.");
    for (marked, expected) in [
        ("dot", "```rung\nproc dot(x[n], y[n], total)\n```\n\n"),
        ("linalg", "```rung\nuse linalg\n```\n\n"),
        ("matmul", "A and then B in"),
        ("len", "The length of a list"),
        ("far", "above all ordinary"),
        ("proc", "A procedure."),
        ("f(|a", "kept"),
    ] {
        assert!(hover(marked).contains(expected), "{marked}: {}", hover(marked));
    }
    assert_eq!(hover("kept") + &hover("2]"), "");
}

#[test]
fn completion_works_on_a_line_that_is_still_an_error() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.rung"), "use tape\nlet width = 3\nproc wipe(x) { let hidden = 1 }")
        .unwrap();
    let uri = uri(&folder.path().join("entry.rung"));
    let mut client = Client::new();
    for (marked, offered, withheld) in [
        (
            "use mine\nmem x\nproc f(v[n]) {\n  for i in 0..n { v[i] = (wi|",
            "width v n i select pi",
            "x wipe hidden mem",
        ),
        ("use mine, linalg\nmem x = = 1\nmem y\n{ mem z }\nw|\nmem later", "wipe dot y for", "z later read_labels"),
        ("mem x\nfor i in 0..2 {\n  x = x + |\n}\nlet k = 1", "x i", "k"),
        ("proc f() { | }\nproc g() { }\nmem x", "f g", "x"),
        ("use linalg, |", "mine tape", "entry dot"),
        ("task |", "matmul sparse_parity", "mem"),
        ("word i|", "i8 f32", "if"),
        ("mem x\nmem |", "", "x mem"),
        ("mem x # |", "", "x"),
    ] {
        let text = marked.replace('|', "");
        client.open(&uri, &text);
        let list = client.ask_at("completion", &uri, &position(&text, marked));
        let labels: Vec<_> = list["items"].as_array().into_iter().flatten().map(|item| &item["label"]).collect();
        assert!(offered.split_whitespace().all(|name| labels.contains(&&json!(name))), "{marked}: {labels:?}");
        assert!(!withheld.split_whitespace().any(|name| labels.contains(&&json!(name))), "{marked}: {labels:?}");
    }
}

#[test]
fn of_very_many_names_those_typed_are_offered() {
    let text = (0..2_000).map(|number| format!("let n{number} = 1\n")).collect::<String>() + "mem x = n12";
    let list = Client::with_untitled(&text).ask_at("completion", UNTITLED, &position(&text, "= n12|"));
    assert_eq!(list["isIncomplete"], true);
    assert!(list["items"].as_array().unwrap().iter().any(|item| item["label"] == "n12"));
}
