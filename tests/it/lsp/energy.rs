//! The hints and the hover of a buffer, beside `rung score`.

use super::UNTITLED;
use super::client::{Client, position, uri};
use crate::common::repository;
use rung::internal::figures::grouped;
use rung::score::{By, Part, breakdown};
use rung::{Entry, IBig, Terms};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

fn numbers(text: &Value) -> Vec<IBig> {
    text.as_str().unwrap().split(' ').filter_map(|word| word.replace(',', "").parse().ok()).collect()
}

/// The energy of each line's own statements, and that in the libraries which it calls. Lines count from 1.
fn by_line(hints: &[Value]) -> BTreeMap<usize, [IBig; 2]> {
    let mut lines = BTreeMap::new();
    for hint in hints.iter().filter(|hint| !hint["label"].as_str().unwrap().starts_with("total")) {
        let figures = numbers(&hint["tooltip"]);
        let in_libraries = figures.get(1).cloned().unwrap_or_default();
        lines.insert(
            hint["position"]["line"].as_u64().unwrap() as usize + 1,
            [&figures[0] - &in_libraries, in_libraries],
        );
    }
    lines
}

fn assert_agrees_with_score(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    let mut client = Client::new();
    client.open(&uri(path), &text);
    let hints = client.hints(&uri(path));
    let entry = Entry::open(path, Terms::default()).unwrap();
    let own_line = |part: &Part| part.place.clone().filter(|(file, _)| Path::new(file) == path).map(|(_, line)| line);

    let (score, parts) = breakdown(&entry.subject, entry.model(), By::Line).unwrap();
    let mut own = BTreeMap::new();
    let mut in_libraries = IBig::ZERO;
    for part in parts.iter().filter(|part| part.place.is_some() && !part.cost.energy.is_zero()) {
        match own_line(part) {
            Some(line) => drop(own.insert(line, part.cost.energy.clone())),
            None => in_libraries += &part.cost.energy,
        }
    }
    let lines = by_line(&hints);
    let hinted = lines.iter().map(|(line, [own, _])| (*line, own.clone())).filter(|(_, own)| !own.is_zero());
    assert_eq!(hinted.collect::<BTreeMap<_, _>>(), own, "{path:?}");
    assert_eq!(lines.values().map(|[_, called]| called).sum::<IBig>(), in_libraries, "{path:?}");
    assert_eq!(hints.last().map(|total| numbers(&total["label"])[0].clone()).unwrap_or_default(), score.energy());

    let (_, buffers) = breakdown(&entry.subject, entry.model(), By::Buffer).unwrap();
    for buffer in &buffers {
        let Some(line) = own_line(buffer) else { continue };
        let is_declaration = |(at, found): &(usize, &str)| {
            let rest = &text.lines().nth(line - 1).unwrap()[at + found.len()..];
            !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_')
        };
        let declaration = format!("mem {}", buffer.name);
        let (column, _) = text.lines().nth(line - 1).unwrap().match_indices(&declaration).find(is_declaration).unwrap();
        let hover = client.ask_at("hover", &uri(path), &json!({"line": line - 1, "character": column + "mem ".len()}));
        let regions = || buffer.regions.iter();
        let low = regions().map(|region| region.addresses.low).min().unwrap();
        let high = regions().map(|region| region.addresses.high).max().unwrap();
        let addresses = if low == high { format!("address: {low}") } else { format!("addresses: {low} to {high}") };
        let reads = grouped(regions().map(|region| &region.reads).sum::<IBig>());
        let writes = grouped(regions().map(|region| &region.writes).sum::<IBig>());
        let energy = grouped(&buffer.cost.energy);
        let expected = format!("- {addresses}\n- reads: {reads}\n- writes: {writes}\n- energy: {energy} ");
        assert!(hover["contents"]["value"].as_str().unwrap().contains(&expected), "{path:?}: {expected} in {hover}");
    }
}

#[test]
fn lines_and_buffers_have_the_figures_of_score() {
    let usual = ["mnist/original", "examples/strassen", "examples/ldl", "sparse/live"];
    for name in usual {
        assert_agrees_with_score(&repository(&format!("schedules/{name}.rung")));
    }
    assert_agrees_with_score(&repository("tests/cases/mesh_library.rung"));
    let folder = tempfile::tempdir().unwrap();
    let modes = folder.path().join("modes.rung");
    let arms = "mode c {\n0 { dot(A[i], A[0], t) }\n1 { dot(A[9 - i], A[9 - i], t) }\n}";
    std::fs::write(&modes, format!("use linalg\nmem c; mem t; mem A[10, 9]\ninput c, A\nfor i in 0..10 {{ {arms} }}"))
        .unwrap();
    assert_agrees_with_score(&modes);
    if std::env::var_os("RUNG_LARGEST").is_some() {
        for (name, _) in rung::shipped::SCHEDULES.files.iter().filter(|(name, _)| name.ends_with(".rung")) {
            assert_agrees_with_score(&repository("schedules").join(name));
        }
    }
}

#[test]
fn each_call_pays_for_its_own_work_in_a_library() {
    // Both calls share one copy of `dot`. Its product is at 1 and its sum at 2, x at 3 and 4, y at 5 and 6, t at 7.
    // One call reads the product once and the sum twice, which costs 5, and then each cell of its view twice.
    let text = "use linalg\nmem x[2]; mem y[2]; mem t\ninput x, y\nproc f(v[2], t) {\n  dot(v, v, t)\n}\ndot(x, x, t)\nf(y, t)\n";
    let hints = Client::with_untitled(text).hints(UNTITLED);
    let expected = [(5, [0, 5 + 12]), (7, [0, 5 + 8])].map(|(line, energies)| (line, energies.map(IBig::from)));
    assert_eq!(by_line(&hints), BTreeMap::from(expected));
    let labels: Vec<_> = hints.iter().map(|hint| json!([hint["position"], hint["label"]])).collect();
    let at = |marked| position(text, marked);
    assert_eq!(json!(labels), json!([[at("v, t)|"), "56.7%"], [at("x, t)|"), "43.3%"], [at("linalg|"), "total 30"]]));
}

#[test]
fn a_library_that_crosses_links_is_charged_as_if_it_stood_on_the_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("moves.rung"), "proc put(a, b) { b = a }\nproc fetch(a, b) { put(a, b) }")
        .unwrap();
    let called = "use moves\nmem near[4, i in 0..2] on (125 + i, 1) = 1\nmem far on (0, 9) = 1\nmem x\nfetch(near[0, 1], x)\nfetch(far, x)";
    let inlined = called.replace("fetch(near[0, 1], x)", "x = near[0, 1]").replace("fetch(far, x)", "x = far");
    let uri = uri(&folder.path().join("entry.rung"));
    let mut client = Client::new();
    let [called, inlined] = [called, &inlined].map(|text| {
        client.open(&uri, text);
        by_line(&client.hints(&uri))
    });
    for line in [5, 6] {
        assert_eq!(called[&line][1], inlined[&line][0]);
    }
    let hover = client.ask_at("hover", &uri, &json!({"line": 1, "character": 4})).to_string();
    assert!(hover.contains(r"shape: `[4, 2]`\n- tiles: 2\n- addresses: 1 to 4"), "{hover}");
}

#[test]
fn figures_follow_each_edit_and_go_with_an_error() {
    let text = "# größe 𝑥\r\nparam n = 2 * 2  # of 𝑥\r\nmem x[n]\r\ninput x\r\noutput x  # 𝑥\r\n";
    let mut client = Client::with_untitled(text);
    let hints = client.hints(UNTITLED);
    assert_eq!((&hints[0]["position"], &hints[0]["tooltip"]), (&position(text, "x  # 𝑥|"), &json!("7")));
    assert_eq!(client.hover(UNTITLED, text, "[|n]"), "```rung\nparam n = 2 * 2\n```\n\n`n` is 4.\n\nof 𝑥");

    let two = json!({"start": position(text, "* |2"), "end": position(text, "* 2|")});
    client.change(UNTITLED, json!({"range": two, "text": "3"}));
    assert_eq!(client.hints(UNTITLED)[0]["tooltip"], "13");
    assert!(client.hover(UNTITLED, text, "input |x").contains("shape: `[6]`\n- addresses: 1 to 6\n- reads: 6"));

    client.change(UNTITLED, json!({"text": text.replace("input x", "skip 1")}));
    assert_eq!(client.hints(UNTITLED), [(); 0].map(Value::from));
    assert_eq!(client.hover(UNTITLED, text, "mem |x"), "```rung\nmem x[n]\n```");
    assert!(client.hover(UNTITLED, text, "[|n]").contains("`n` is 4."));
}
