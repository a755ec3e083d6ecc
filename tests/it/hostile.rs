//! Files made to take all time or memory. Each must get its refusal with 2 GB of address space.
#![cfg(target_os = "linux")]

use crate::common::{repository, shell};
use flate2::{Compression, write::GzEncoder};
use rayon::prelude::*;
use serde_json::Value;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const COMMANDS: [&str; 9] =
    ["score", "check", "expand", "run", "dmd", "tune", "judge", "formula --in n", "sweep --over n=1..3"];
const LOOPS_HEADER: &str = r#"{"format":"sutro-serial-spatial-affine-v4/1",
    "model_spec_commit":"01a0bd5e0d2564825b0f53dd766f763c82dbc7c0","arithmetic":"fp32-rne; cmp=lt; select=raw-word",
    "placement":"nearest-tile-nearest-legal-cell; reserve-bottom-stage","regions":[{"name":"a","words":4}],"#;

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// The JSON and the standard error of a command, on as many threads as a large machine has.
    fn capped(&self, line: &str) -> (Value, String) {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 2000000 && exec "$0" "$@" --json"#, env!("CARGO_BIN_EXE_rung")]);
        let output = shell.args(line.split(' ')).current_dir(&self.0).env("RAYON_NUM_THREADS", "32").output().unwrap();
        assert!(matches!(output.status.code(), Some(0..=2)), "{line}: {output:?}");
        (serde_json::from_slice(&output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr).into())
    }

    fn refuses(&self, line: &str, expected: &str) {
        let (json, errors) = self.capped(line);
        let message = json["error"]["message"].as_str().unwrap_or_default();
        assert!(message.contains(expected) && errors.contains(expected), "{line}: {json}");
    }
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
}

/// Unpacks to `start` and then 4 GiB of `unit`.
fn bomb(start: &str, unit: &str) -> Vec<u8> {
    [packed(start.as_bytes()), packed(unit.repeat((1 << 22) / unit.len()).as_bytes()).repeat(1 << 10)].concat()
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn every_command_refuses_a_schedule_that_cannot_end() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    let cases = [
        ("proc f(x) { f(x) }\nmem x = 0\nf(x)".to_owned(), "`f` calls itself with the same static arguments"),
        ("proc f(const k) { f(k + 1) }\nf(0)".into(), "calls of `f` nest more than 20000 deep"),
        ("mem x[2 ** 2 ** 99]".into(), "does not fit 64 bits"),
        ("mem x = 2.0 ** 2.0 ** 99".into(), "not a finite number"),
        ("mem x = 0\nunroll i in 0..10 ** 9 { x += 1 }".into(), "more than 3000000 nodes"),
        ("unroll i in 0..10 ** 9 { }".into(), "more than 3000000 nodes"),
        (
            "unroll i in 0..1000 { unroll j in 0..1000 * n { unroll k in 0..1000 { } } }".into(),
            "more than 20000000 steps",
        ),
        (
            format!("mem x = 0\n{}x += 1{}", "unroll i in 0..2 { ".repeat(30), "}".repeat(30)),
            "more than 20000000 steps",
        ),
        (format!("let a = {}", nested("(", ")")), "nest more than 200 deep"),
        (format!("let a = {}", nested("[", "]")), "nest more than 200 deep"),
        (format!("let a = {}", nested("-", "")), "nest more than 200 deep"),
        (nested("{", "}"), "nest more than 200 deep"),
        (format!("let a = {}", nested("1 + ", "")), "chains more than 2000 operators"),
        ("use there".into(), "imports itself"),
        ("for i in 0..4 { mem x = 1".into(), "never closed"),
    ];
    cases.par_iter().for_each(|(text, expected)| {
        let folder = Folder::new();
        folder.write("there.rung", "use back");
        folder.write("back.rung", "use there");
        folder.write("x.rung", format!("param n = 1\n{text}"));
        let compiling = if cfg!(feature = "llvm") { &["lower", "measure"][..] } else { &[] };
        for command in COMMANDS.iter().chain(compiling) {
            let (json, errors) = folder.capped(&format!("{command} x.rung"));
            assert!(errors.contains(expected) || json.to_string().contains(expected), "{command}: {errors}{json}");
        }
    });
}

#[test]
fn a_score_or_formula_with_exponentially_many_parts_is_refused() {
    let modes = "proc f(c, const d) { if d > 0 { f(c, d - 1); f(c, d - 1) } else { mode c { 0 { } 1 { } } } }";
    let tests = numbered(60, |at| format!("if i == {} * j {{ x += 1 }} else ", at + 1));
    let reals = numbered(60, |at| format!("let a{} = (a{at} + a{at}) / 2\n", at + 1));
    let cases = [
        ("score", format!("{modes}\nf(x, 40)"), "limit on scoring work"),
        ("formula", format!("for i in 0..n {{ for j in 0..n {{ {tests} {{ }} }} }}"), "too long to derive"),
        ("formula", format!("let a0 = real(n)\n{reals}mem y[floor(a60)]"), "too long to derive"),
    ];
    cases.par_iter().for_each(|(command, text, expected)| {
        let folder = Folder::new();
        folder.write("x.rung", format!("param n = 300\nmem x = 0\n{text}"));
        folder.refuses(&format!("{command} x.rung"), expected);
    });
}

#[test]
fn a_schedule_that_grows_without_bound_is_refused() {
    let billion = |before: &str, body: &str| {
        // Bounds that follow an outer index keep the size from being foreseen.
        let unrolled = "unroll i in 0..1000 { unroll j in i..i + 1000 { unroll k in j..j + 1000 {";
        format!("mem x = 0\nfor a in 0..9 {{ {before}\n{unrolled} {body} }} }} }} }}")
    };
    let doubled = |first: &str, operator: &str| {
        format!("let r0 = {first}\n") + &numbered(9, |at| format!("let r{} = r{at} {operator} r{at}\n", at + 1))
    };
    let nodes = "more than 3000000 nodes";
    let steps = "more than 20000000 steps";
    let bytes = "bytes once unrolled";
    let branching = "proc f(const d, const k) { if d > 0 { f(d - 1, 2 * k); f(d - 1, 2 * k + 1) } }\nf(60, 0)";
    let wide_call = format!("proc f({}) {{ }}\n", numbered(500, |at| format!("a{at},")));
    let cases = [
        (branching.to_owned(), nodes),
        (billion("", ""), steps),
        (billion("", "x += 1"), nodes),
        (billion("mem A[9, 9] = 0", "A[a, a] = select(A[a, 0], A[0, a], x)"), nodes),
        (billion("", &format!("let m = {}", vec!["i"; 5000].join(" < "))), steps),
        (billion(&doubled("a * 0.5", "+"), "x = r9"), bytes),
        (wide_call + &billion("", &format!("f({})", "x,".repeat(500))), bytes),
        (format!("proc f(const k, const l) {{ f(k + 1, l) }}\nf(0, [{}])", "1,".repeat(5000)), bytes),
        (format!("proc f(const k) {{ {} f(k + 1) {} }}\nf(0)", "{".repeat(150), "}".repeat(150)), "their blocks nest"),
        ("mem x[4]\nfor i in 0..16_000_000 { x[i] = sin(i) * cos(i) }".into(), "index 4 is outside 0..4"),
        ("mem x\nfor i in 0..16_000_000 { x = 1.0 / (i % 2) }".into(), "has no value in over"),
    ];
    let folder = Folder::new();
    for (text, expected) in cases {
        folder.write("x.rung", text);
        folder.refuses("score x.rung", expected);
    }
}

#[test]
fn an_unroll_is_not_refused_for_a_bound_that_its_body_redefines() {
    let folder = Folder::new();
    let inner = "unroll j in 0..m { x += 1 }";
    for body in [
        format!("let m = 1; {inner}"),
        format!("unroll m in 1..2 {{ {inner} }}"),
        format!("if 0 {{ {inner} }}; x += 1"),
    ] {
        folder.write("x.rung", format!("let m = 10 ** 9; mem x = 0; unroll i in 0..3 {{ {body} }}"));
        assert_eq!(folder.capped("score x.rung").0["instructions"], "7", "{body}");
    }
}

#[test]
fn a_gzip_bomb_is_refused_as_every_kind_of_file() {
    let folder = Folder::new();
    let zeros = bomb("", "0 ");
    folder.write("echo.rung", "mem x[4]; input x; output x");
    folder.write("user.rung", "use module");
    let long = "holds more than 65536 bytes";
    let longer = "more than 67108864 bytes";
    let longest = "more than 1073741824 bytes";
    for (name, line, expected) in [
        ("x.rung.gz", "score x.rung.gz", longer),
        ("module.rung", "score user.rung", longer),
        ("x.yaml", "score x.yaml", long),
        ("x.json.gz", "score x.json.gz", longest),
        ("x", "score x", longest),
        ("x.jsonl", "board x.jsonl", longest),
        ("x.txt.gz", "run echo.rung -i x.txt.gz", "holds more than 16778240 bytes"),
    ] {
        folder.write(name, &zeros);
        folder.refuses(line, expected);
    }
    folder.write("x.ir.gz", bomb("1\n", "add 1,1\n"));
    folder.refuses("score x.ir.gz", longest);
    folder.refuses("check x.ir.gz", longest);
}

#[test]
fn data_that_lies_about_its_size_is_refused() {
    let folder = Folder::new();
    let judge = format!("judge {} --data .", repository("schedules/mnist/original.yaml").display());
    let header = [0, 0, 8, 3, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 28, 0, 0, 0, 28];
    for (bytes, expected) in [(header.to_vec(), "is not MNIST's"), (bomb("", "0"), "holds more than 67108864 bytes")] {
        folder.write("train-images-idx3-ubyte.gz", bytes);
        folder.refuses(&judge, expected);
    }
    folder.write("echo.rung", "mem x[4]; input x; output x");
    let npy = |shape: &str, length: Option<u32>| {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x02\0", &length.unwrap_or(header.len() as u32).to_le_bytes()[..], header.as_bytes(), &[0; 16]]
            .concat()
    };
    for (bytes, expected) in [
        (npy("(1000000000000,)", None), "cut short at item 4"),
        (npy("(4294967296, 4294967296)", None), "its shape is not valid"),
        (npy("(4,)", Some(u32::MAX)), "its header is cut short"),
        (npy(&format!("(4,),\n'x': {}", "[".repeat(60)), None), "not that of a plain array"),
        ("[".repeat(100_000).into(), "recursion limit"),
    ] {
        folder.write("input", bytes);
        folder.refuses("run echo.rung -i input", expected);
    }
}

#[test]
fn nested_and_aliased_documents_are_refused() {
    let loops = numbered(100_000, |at| format!(r#"{{"loop":"i{at}","start":0,"count":1,"body":["#));
    let aliases = numbered(12, |at| format!("  a{}: &a{} [{}]\n", at + 1, at + 1, format!("*a{at},").repeat(9)));
    let wide =
        format!("  a: &a {}\n  b: &b [{}]\n  c: [{}]", "x".repeat(30_000), "*a,".repeat(5000), "*b,".repeat(5000));
    let folder = Folder::new();
    for (name, text, expected) in [
        ("x.json", "[".repeat(100_000), "this is not loop JSON"),
        ("x.json", format!(r#"{LOOPS_HEADER}"body":[{loops}{}]}}"#, "]}".repeat(100_000)), "more than 64 deep"),
        ("x.yaml", format!("authors: {}", "[".repeat(100_000)), "holds more than 65536 bytes"),
        ("x.yaml", format!("authors: {}", "{".repeat(65_000)), "brackets nest too deeply"),
        ("x.yaml", format!("parameters:\n  a0: &a0 [1]\n{aliases}"), "repetition limit"),
        ("x.yaml", format!("parameters:\n{wide}"), "its aliases stand for more than"),
    ] {
        folder.write(name, text);
        folder.refuses(&format!("score {name}"), expected);
    }
    folder.write("log", "x\n".repeat(200_000));
    folder.refuses("board log", "lines that hold no result");
}

#[test]
fn a_truncated_file_is_refused() {
    let folder = Folder::new();
    let json = format!(r#"{LOOPS_HEADER}"body":[]}}"#);
    for (name, text, expected) in [
        ("x.rung", "mem x[4] = 0; for i in 0..4 { x[i] += 1 }", "never closed"),
        ("x.ir", "1,2\nadd 3,1,2\n3", "ends without its output"),
        ("x.json", &json, "but the file ends"),
        ("x.yaml", "{schedule: x.rung}", "in the manifest"),
    ] {
        folder.write(name, &text[..text.len() - 1]);
        folder.refuses(&format!("score {name}"), expected);
        let whole = packed(text.as_bytes());
        folder.write(name, &whole[..whole.len() - 1]);
        folder.refuses(&format!("score {name}"), "cannot unpack");
    }
}

#[test]
fn a_run_takes_the_memory_that_it_touches_or_is_refused() {
    let folder = Folder::new();
    folder.write("sparse.rung", "word i32\nfor i in 0..2 { mem x[2 ** 36]; x[i * 2 ** 35] = 7; send x[i * 2 ** 35] }");
    assert_eq!(folder.capped("run sparse.rung --backend interp").0["outputs"], serde_json::json!([7, 7]));
    folder.write("dense.rung", "mem x[2 ** 39] = 1; output x[0]");
    folder.refuses("run dense.rung", if cfg!(feature = "llvm") { "bytes of memory" } else { "too large to hold" });
    folder.write("talkative.rung", "mem x = 1; for i in 0..2 ** 29 { send x }");
    folder.refuses("run talkative.rung --backend interp", "more memory than the system grants");
}

/// The judge asks for 144 MB of zeros, to hold this program's inputs. The cap is some way above what it needs to start.
#[test]
fn a_refusal_of_zeroed_memory_is_an_error_too() {
    const STEP_KB: u64 = 32_000;
    let text = "task sparse_parity; word i8; param k = 1; mem x[132 * 133]; input x; output x[..132]";
    let folder = Folder::new();
    folder.write("wide.rung", text);
    let capped = |command: &str, steps: u64| {
        let line = format!("ulimit -v {} && RAYON_NUM_THREADS=1 rung {command} wide.rung", steps * STEP_KB);
        shell(&line, folder.0.path()).output().unwrap()
    };
    let least = (1..100).find(|steps| capped("score", *steps).status.success()).unwrap();
    let output = capped("judge", least + 2);
    assert!(String::from_utf8_lossy(&output.stderr).contains("more memory than the system grants"), "{output:?}");
}

#[test]
fn ordinary_commands_work_under_the_cap() {
    let folder = Folder::new();
    folder.write("x.rung", std::fs::read(repository("schedules/examples/naive.rung")).unwrap());
    let compiling = if cfg!(feature = "llvm") { &["lower", "judge -p n=128 --backend cpu"][..] } else { &[] };
    for command in COMMANDS.iter().chain(compiling).filter(|command| **command != "run") {
        let (json, errors) = folder.capped(&format!("{command} x.rung"));
        assert!(json["error"].is_null(), "{command}: {errors}");
    }
}

#[test]
fn no_import_or_manifest_shows_a_file_from_outside_its_folder() {
    let folder = Folder::new();
    let private = ["keys.json", "notes", "module.rung"].map(|name| folder.write(name, r#"{"key": "hunter2"}"#));
    let entry = folder.write("entry/user.rung", "use module");
    symlink(&private[2], entry.with_file_name("module.rung")).unwrap();
    symlink(&private[1], entry.with_file_name("notes.rung")).unwrap();
    symlink(&private[0], entry.with_file_name("keys.rung")).unwrap();
    for (name, text, expected) in [
        ("entry/x.rung", "use module", "is a link that leaves the schedule's folder"),
        ("entry/x.rung", "use ../module", "expected a name"),
        ("entry/x.yaml", "schedule: user.rung", "is a link that leaves the schedule's folder"),
        ("entry/x.yaml", "schedule: notes.rung", "is a link that leaves the manifest's folder"),
        ("entry/x.yaml", "schedule: ../notes", "is not a .rung, .ir or .json file"),
        ("entry/x.yaml", "schedule: keys.rung", "outside the manifest's folder, is not a program"),
        ("entry/x.yaml", "schedule: ../keys.json", "outside the manifest's folder, is not a program"),
    ] {
        folder.write(name, text);
        let (json, errors) = folder.capped(&format!("score {name}"));
        assert!(errors.contains(expected) && !format!("{json}{errors}").contains("hunter2"), "{text}: {errors}");
    }
}
