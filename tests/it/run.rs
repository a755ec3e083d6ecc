//! `rung run`, and the files of numbers that it reads and writes.

use crate::common::{self, rung_json};
use serde_json::{Value, json};
use std::path::Path;

/// Runs a program that gives back its six inputs.
fn echo(folder: &Path, word: &str, input: &[u8], options: &[&str]) -> (i32, Value) {
    let program = folder.join("echo.ir");
    let file = folder.join("input");
    std::fs::write(&program, "1,2,3,4,5,6;1,2,3,4,5,6").unwrap();
    std::fs::write(&file, input).unwrap();
    rung_json(
        &[&["run", program.to_str().unwrap(), "--word", word, "--input", file.to_str().unwrap()], options].concat(),
    )
}

pub fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16 + 1).to_le_bytes()[..], header.as_bytes(), b"\n", data].concat()
}

#[test]
fn every_spelling_of_an_input_gives_the_same_words() {
    let folder = tempfile::tempdir().unwrap();
    let doubles: Vec<_> = [1.0, -2.0, 3.0, 4.0, 5.0, 6.0f64].iter().flat_map(|value| value.to_be_bytes()).collect();
    let inputs = [
        b"1 -2 3 4 5 6".to_vec(),
        "\u{feff}# two rows\r\n1,-2,\t+3\r\n\r\n4.0;5e0; \"6\" # the end\r\n".into(),
        b"# old line ends\r1 -2 3\r4 5 6".to_vec(),
        b" [[1, -2, 3], [4.0, \"5\", 6]]\n".to_vec(),
        br#"{"schema": 1, "outputs": [1, -2, 3, 4, 5, 6]}"#.to_vec(),
        npy("{'descr': '>f8', 'fortran_order': False, 'shape': (6,), }", &doubles),
        npy("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", &[1, 4, 254, 5, 3, 6]),
    ];
    for input in &inputs {
        assert_eq!(echo(folder.path(), "i8", input, &[]).1["outputs"], json!([1, -2, 3, 4, 5, 6]));
        assert_eq!(echo(folder.path(), "f32", input, &[]).1["outputs"], json!([1.0, -2.0, 3.0, 4.0, 5.0, 6.0]));
    }
    assert_eq!(
        echo(folder.path(), "i8", b"127 128 255 256 -129 0xff", &[]).1["outputs"],
        json!([127, -128, -1, 0, 127, -1])
    );
    assert_eq!(
        echo(folder.path(), "f32", b"3 1.0 0 0 0 0", &["--raw"]).1["outputs"],
        json!([3, 0x3f80_0000, 0, 0, 0, 0])
    );
}

#[test]
fn every_format_reads_back_what_it_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let cases: [(_, &[u8]); 3] = [
        ("f32", b"0.1 -0.0 inf -inf 1e-45 3.4028235e38"),
        ("i32", b"-2147483648 2147483647 0 1 2 3"),
        ("i8", b"-128 127 0 1 2 3"),
    ];
    for ((word, input), name) in
        cases.iter().flat_map(|case| ["out.npy", "out.JSON", "out.txt"].map(|name| (case, name)))
    {
        let path = folder.path().join(name);
        assert_eq!(echo(folder.path(), word, input, &["--output", path.to_str().unwrap()]).1["shape"], json!([6]));
        let bits = |input: &[u8]| echo(folder.path(), word, input, &[]).1["outputs"].to_string();
        assert_eq!(bits(&std::fs::read(&path).unwrap()), bits(input), "{word} {name}");
    }
}

#[test]
fn a_bad_input_names_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    let header = |descr: &str, shape: &str| format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}");
    let inputs = [
        (b"1 2 3\n4 five 6".to_vec(), "`five` is not a number at line 2"),
        (b"1 2 3\r4 five 6".to_vec(), "`five` is not a number at line 2"),
        (b"1,2,,3,4,5,6".to_vec(), "a field is empty at line 1, column 5"),
        (b"1,2,3\r\n,4,5,6".to_vec(), "a field is empty at line 2, column 1"),
        (b"1,2,3, # more\n4,5,6".to_vec(), "a field is empty at line 1, column 7"),
        (b"1;2; \t,3;4;5;6".to_vec(), "a field is empty at line 1, column 5"),
        (b"1,2,3\n;\n4,5,6".to_vec(), "a field is empty at line 2, column 1"),
        (b"1,\" \",2,3,4,5,6".to_vec(), "a field is empty at line 1, column 3"),
        (b"1 2 \"\" 3 4 5 6".to_vec(), "a field is empty at line 1, column 5"),
        (b"1 2 3 4 5 6.5".to_vec(), "cannot hold 6.5"),
        (b"1 2 3 4 5".to_vec(), "the input has 5 words, but the program takes 6"),
        (b"[1, 2, 3, 4, 5, null]".to_vec(), "line 1"),
        (b"[1, 2, 3, 4, 5, 6".to_vec(), "EOF"),
        (b"{\"a\": [1]}".to_vec(), "`inputs`"),
        (vec![b'['; 100_000], "recursion limit"),
        (vec![0xff, 0xfe, b'1', 0], "UTF-8"),
        (npy(&header("<i4", "(6,)"), &[0; 20]), "cut short"),
        (npy(&header("<i4", "(1000000000000,)"), &[]), "cut short"),
        (npy(&header("<i4", "(4294967296, 4294967296)"), &[]), "shape"),
        (npy(&header("<c8", "(6,)"), &[0; 48]), "<c8"),
        (npy(&header("<i4", &"(".repeat(9_000)), &[]), "header"),
        (b"\x93NUMPY".to_vec(), "header"),
    ];
    for (input, expected) in inputs {
        let (status, json) = echo(folder.path(), "i32", &input, &[]);
        assert!(status == 2 && json["error"]["message"].as_str().unwrap().contains(expected), "{json}");
    }
}

#[test]
fn instances_give_a_row_each_and_the_one_that_stops_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [program, good, bad] = [("divide.ir", "1,2;div 3,1,2;3,1"), ("good", "-7 2 9 3 300 1"), ("bad", "1 1 1 0 1 0")]
        .map(|(name, text)| {
            std::fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name).display().to_string()
        });
    let run = |options: &[&str]| rung_json(&[&["run", &program, "--input", &good], options].concat());
    assert_eq!(run(&["--task", "sparse_sum", "--instances", "3"]).1["outputs"], json!([[-4, -7], [3, 9], [44, 44]]));
    let (status, json) = run(&["--word", "i32", "--input", &bad, "--instances", "6"]);
    assert_eq!((status, &json["error"]["values"]), (1, &json!({ "instance": "4" })));
    assert_eq!(run(&["--instances", "3"]).0, 2);
    let text =
        common::rung().args(["run", &program, "-i", &good, "--word", "i8", "--instances", "3"]).output().unwrap();
    assert_eq!(text.stdout, b"-4 -7\n3 9\n44 44\n");
}

#[test]
fn progress_counts_up_to_what_was_planned() {
    let text = "word i32\nmem x[100] = 1\nfor i in 0..100000 { x += x * x }\nsend x";
    let subject = rung::Source::from_text("long.rung", text).unwrap().load(&Default::default(), None).unwrap();
    let progress = rung::backend::Progress::default();
    let interp = Some(rung::backend::Backend::Interp);
    rung::backend::run(&subject, rung::Word::I32, interp, &[], 3, &progress).unwrap();
    assert_eq!([progress.done.into_inner(), progress.planned.into_inner()], [3 * 20_000_200; 2]);
}

#[test]
fn check_tries_every_back_end_and_counts_the_runs_that_stop() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("divide.rung");
    std::fs::write(&path, "word i32\nmem x[40]\ninput x\nx = 7 / x\noutput x").unwrap();
    let compared = &rung_json(&["check", path.to_str().unwrap()]).1["compared"][0];
    let backends = if cfg!(feature = "llvm") { json!(["interp", "cpu"]) } else { json!(["interp"]) };
    assert_eq!([&compared["backends"], &compared["stopped"]], [&backends, &json!(1)]);
}

#[test]
fn a_plain_check_compiles_only_a_text_that_is_quick_to_compile() {
    use rung::backend::Backend;
    for (statements, backends) in [(100, Backend::on_host()), (100_001, &[Backend::Interp][..])] {
        let text = format!("mem x[7]\ninput x\nunroll i in 0..{statements} {{ x[i % 7] += x[i % 5] }}\noutput x");
        let entry = rung::Entry::from_text("long.rung", &text, Default::default()).unwrap();
        let checks = rung::check::check(&entry, Default::default()).unwrap();
        assert_eq!(checks.compared[0].agreement.backends, backends);
    }
}
