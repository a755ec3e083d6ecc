//! Diagnostics, in the open file and in its libraries.

use super::client::{Client, position, uri};
use super::{UNTITLED, path_of};
use crate::common::repository;
use serde_json::{Value, json};

fn starts(errors: &[Value]) -> Vec<Value> {
    errors.iter().map(|error| error["range"]["start"].clone()).collect()
}

#[test]
fn all_errors_come_at_their_places_and_go_when_mended() {
    let text = "\u{feff}mem größe𝑥 = = 1\r\nmem y\r\nfor i 0..2 { y = ) }\r\n";
    let mut client = Client::with_untitled(text);
    assert_eq!(starts(&client.errors(UNTITLED)), ["= |= 1", "0..2", ")"].map(|marked| position(text, marked)));

    let text = "mem 𝑥 = 1; mem total = totl + nothing";
    client.change(UNTITLED, json!({"text": text}));
    let errors = client.errors(UNTITLED);
    assert_eq!(starts(&errors), ["totl", "nothing"].map(|marked| position(text, marked)));
    assert_eq!((&errors[1]["range"]["end"], &errors[1]["code"]), (&position(text, "nothing|"), &json!("name")));

    for valid in ["mem x = 1", "", "# nothing yet"] {
        client.change(UNTITLED, json!({"text": valid}));
        assert_eq!(starts(&client.errors(UNTITLED)).len(), 0, "{valid}");
    }
}

#[test]
fn errors_of_shapes_and_bounds_come_together_without_their_consequences() {
    let text = "proc f(v[n]) { for i in 0..9 { v[i] = 1 } }
        mem x[4] = 0; mem y[5]; mem never[2]
        y = x
        mem z[3] = y[1..3]
        x[0] = y[0] + z[7]
        f(x)
        output x, y, z, never";
    let errors = Client::with_untitled(text).errors(UNTITLED);
    let mut found: Vec<_> =
        errors.iter().map(|error| (error["range"]["start"]["line"].as_u64(), error["code"].as_str())).collect();
    found.sort_unstable();
    let expected = [(0, "bounds"), (2, "shape"), (3, "shape"), (4, "bounds")];
    assert_eq!(found, expected.map(|(line, code)| (Some(line), Some(code))), "{errors:?}");

    let text = "mem a; mem b; mem c\nmem d = a\nc = b + d\noutput c, d";
    let errors = Client::with_untitled(text).errors(UNTITLED);
    assert_eq!(errors.iter().map(|error| &error["code"]).collect::<Vec<_>>(), ["unwritten"; 2], "{errors:?}");
}

#[test]
fn an_error_has_its_values_its_hint_and_its_calls() {
    let text = "proc f(v[n]) { for i in 0..5 { v[i] = 0 } }\nmem x[4]\nf(x)";
    let errors = Client::with_untitled(text).errors(UNTITLED);
    assert!(errors[0]["message"].as_str().unwrap().contains("\nwhen i = 4"), "{errors:?}");
    assert_eq!(errors[0]["relatedInformation"][0]["location"]["range"]["start"], position(text, "f(x)"));

    let errors = Client::with_untitled("task matmull").errors(UNTITLED);
    assert!(errors[0]["message"].as_str().unwrap().ends_with("\nhelp: did you mean `matmul`?"), "{errors:?}");
}

#[test]
fn warnings_and_refusals_of_the_machine_are_shown() {
    let text = "task mnist_small\nmem label; recv label\nmem same = label == 3\nsend same";
    let errors = Client::with_untitled(text).errors(UNTITLED);
    assert_eq!((&errors[0]["severity"], &errors[0]["range"]["start"]["line"]), (&json!(2), &json!(2)));

    let text = "task mnist_small\nmem x[10 ** 10] = 0";
    assert_eq!(starts(&Client::with_untitled(text).errors(UNTITLED)), [position(text, "mem")]);
}

#[test]
fn a_valid_program_whose_energy_cannot_be_split_gets_only_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("long.rung"), "proc f(x) { unroll i in 0..2000 { x += x } }").unwrap();
    let entry = uri(&folder.path().join("entry.rung"));
    let mut client = Client::new();
    client.open(&entry, &format!("use long\nmem x = 1\n{}", "f(x)\n".repeat(1_600)));
    let errors = client.errors(&entry);
    assert_eq!(errors.iter().map(|error| &error["severity"]).collect::<Vec<_>>(), [2]);
}

#[test]
fn no_library_is_blamed_for_standing_alone() {
    let mut client = Client::new();
    let standard = rung::shipped::STDLIB.files.iter().map(|(name, _)| format!("stdlib/{name}"));
    for name in standard.chain(["schedules/mnist/quadratic.rung".into(), "schedules/mnist/tiled/medium.rung".into()]) {
        let uri = uri(&repository(&name));
        client.open(&uri, &std::fs::read_to_string(repository(&name)).unwrap());
        assert_eq!(client.hints(&uri).len(), 0, "{name}");
        assert_eq!(client.diagnostics[&uri], json!([]), "{name}");
        client.close(&uri);
    }
}

#[test]
fn importers_see_the_unsaved_text_of_a_library() {
    let folder = tempfile::Builder::new().prefix("my wörk (1)").tempdir().unwrap();
    let saved = "proc clear(x) { x = 0 }\n";
    std::fs::write(folder.path().join("inner.rung"), saved).unwrap();
    std::fs::write(folder.path().join("outer.rung"), "use inner\nproc reset(x) { clear(x) }").unwrap();
    let [entry, inner] = ["entry.rung", "inner.rung"].map(|name| uri(&folder.path().join(name)));
    let text = "use linalg, outer\nmem x\nreset(x)\noutput x";
    let mut client = Client::new();
    client.open(&entry, text);
    assert_eq!(client.errors(&entry).len(), 0);

    // The library and its importer both find this, and it is shown once.
    let misspelt = "proc clear(x) { x = zero }";
    client.open(&inner, misspelt);
    let errors = client.errors(&entry);
    assert_eq!(starts(&errors), [position(text, "outer")]);
    assert!(errors[0]["message"].as_str().unwrap().starts_with("in inner.rung:1: `zero` is not defined"));
    assert_eq!(errors[0]["relatedInformation"][0]["location"]["uri"], inner);
    assert_eq!(starts(&client.errors(&inner)), [position(misspelt, "zero")]);

    // Only the importer can find this.
    let unwritten = "\nproc clear(x) { x += 1 }";
    client.change(&inner, json!({"text": unwritten}));
    assert_eq!(starts(&client.errors(&entry)), [position(text, "reset")]);
    assert_eq!(client.errors(&inner)[0]["range"]["start"]["line"], 1);

    client.close(&inner);
    assert_eq!(client.errors(&entry).len(), 0);
    assert_eq!(client.diagnostics[&inner], json!([]));
}

#[test]
fn a_library_may_be_new_or_change_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sizes.rung");
    let entry = uri(&folder.path().join("entry.rung"));
    let mut client = Client::new();
    client.open(&entry, "use sizes\nmem x[n]; input x; output x");
    assert_eq!(client.errors(&entry).len(), 1);
    client.open(&uri(&path), "let n = 1");
    assert_eq!(client.hints(&entry)[0]["tooltip"], "1");
    client.close(&uri(&path));

    std::fs::write(&path, "\u{feff}let n = )").unwrap();
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri(&path), "type": 1}]}));
    let errors = client.errors(&entry);
    let place = &errors[0]["relatedInformation"][0]["location"];
    assert_eq!((path_of(&place["uri"]), &place["range"]["start"]["character"]), (path, &json!(8)));

    // Closing the importer clears what it found in the library.
    client.close(&entry);
    client.ask("shutdown", Value::Null);
    assert!(client.diagnostics.values().all(|list| *list == json!([])), "{:?}", client.diagnostics);
}

#[test]
#[cfg(unix)]
fn no_import_leaves_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("inside")).unwrap();
    std::fs::write(folder.path().join("private.rung"), "# a secret\nlet key = 1").unwrap();
    std::os::unix::fs::symlink("../private.rung", folder.path().join("inside/link.rung")).unwrap();
    let entry = uri(&folder.path().join("inside/entry.rung"));
    let text = "use link\nmem x = key";
    let mut client = Client::new();
    client.open(&entry, text);
    assert!(client.errors(&entry)[0]["message"].as_str().unwrap().contains("leaves the schedule's folder"));
    assert_eq!(client.hover(&entry, text, "link") + &client.hover(&entry, text, "key"), "");
}
