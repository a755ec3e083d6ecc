//! The CUDA C under NVIDIA's own compiler, and the commands that write it.

use super::gpu::{assert_exact, selections, shipped_programs};
use super::*;
use crate::folder::Folder;
use rayon::prelude::*;
use rung::internal::kernels::gpu::Device;
use std::io::Write;
use std::process::{Command, Stdio};

/// The PTX and the log, unless NVRTC is missing.
fn nvrtc(source: &str, options: &[&str]) -> Option<(String, String)> {
    let Some(library) = std::env::var_os("NVRTC") else {
        assert!(std::env::var_os("CI").is_none(), "NVRTC is missing");
        common::skip("NVRTC is missing; scripts/test installs it");
        return None;
    };
    let mut python = Command::new("python3");
    python.arg(common::repository("tests/it/compiled/nvrtc.py")).arg(library).arg("-std=c++17").args(options);
    let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    Some((String::from_utf8(output.stdout).unwrap(), log))
}

/// NVRTC fuses by default, so this shows that the text itself forbids it. Optimising takes a minute in all, so without
/// `RUNG_LARGEST` only one entry is optimised and assembled.
#[test]
fn every_example_and_entry_compiles_without_fusing_or_flushing() {
    shipped_programs().into_par_iter().for_each(|(name, subject)| {
        let source = Device::plan(&subject.program().unwrap()).unwrap().cuda();
        let is_assembled = name.contains("a100-1");
        let options: &[&str] = match std::env::var_os("RUNG_LARGEST") {
            _ if is_assembled => &["-arch=sm_80", "--ptxas-options=-v"],
            Some(_) => &["-arch=compute_80"],
            None => &["-arch=compute_80", "--Ofast-compile=max"],
        };
        let Some((ptx, log)) = nvrtc(&source, options) else { return };
        assert!(ptx.contains(".target sm_80") && ptx.contains(".entry kernel0("), "{name}");
        assert_exact(&name, &ptx);
        let mut frames = log.lines().filter(|line| line.contains("bytes stack frame")).peekable();
        assert_eq!(frames.peek().is_some(), is_assembled, "{log}");
        assert!(frames.all(|line| line.contains(" 0 bytes stack frame, 0 bytes spill stores")), "{name}: {log}");
    });
}

/// A minimum or maximum would differ from a selection in zeros and NaNs.
#[test]
fn selections_stay_selections_and_exact_nans_compare_no_reals() {
    let source = Device::plan(program(&selections(1, 1))).unwrap().cuda();
    let Some((ptx, _)) = nvrtc(&source, &["-arch=compute_80"]) else { return };
    assert!(ptx.contains("selp.") && !ptx.contains("min.f32") && !ptx.contains("max.f32"));
    let Some((ptx, _)) = nvrtc(&source, &["-arch=compute_80", "-DEXACT_NANS"]) else { return };
    let mut real = ptx.split_whitespace().filter(|word| word.ends_with(".f32") && *word != ".f32");
    let allowed = ["add.", "sub.", "mul.", "div.", "mov.", "ld.", "st."];
    assert_eq!(real.find(|opcode| !allowed.iter().any(|start| opcode.starts_with(start))), None);
}

#[test]
fn the_c_has_the_names_and_loops_of_the_source_and_repeats_nothing() {
    let text = "word f32\nmem table[70000, 30]; mem first[70000]; mem second[70000]; mem third[70000]; input table\n\
        proc shrink(x[n, k], sums[n], const factor) { for row in 0..n { mem total = 0\n\
        for term in 0..k { total = select(total < x[row, term], total * factor, total + x[row, term] / 7) }\n\
        sums[row] = total } }\n\
        shrink(table, first, 0.25); shrink(table[1..], second[1..], 0.5); shrink(table[2..], third[2..], 0.75)\n\
        output first, second[1..], third[2..]";
    let source = Device::plan(program(&schedule(text))).unwrap().cuda();
    assert!(source.contains("first[70000]") && source.contains("(term,"), "{source}");
    assert_eq!(source.matches("total=select(total<").count(), 1, "{source}");
}

#[test]
fn both_submissions_fit_and_do_nothing_at_import() {
    let statements = "import ast, sys\n\
        kinds = ast.Expr, ast.Import, ast.ImportFrom, ast.Assign, ast.FunctionDef\n\
        for node in ast.parse(open(sys.argv[1]).read()).body:\n \
         assert isinstance(node, kinds) and isinstance(getattr(node, 'value', ast.Constant(0)), ast.Constant)\n \
         print(getattr(node, 'name', ''))";
    let folder = Folder::new();
    for name in ["a100-1", "a100-2"] {
        let manifest = common::repository(&format!("schedules/mnist/{name}.yaml"));
        let (status, json) = folder.json(&format!("lower {} --emit submission -o entry.py", manifest.display()));
        let file = folder.path("entry.py");
        let bytes = std::fs::metadata(&file).unwrap().len();
        assert!(status == 0 && json["file_bytes"] == bytes && bytes <= 20_480, "{json}");
        assert!(common::printed(Command::new("python3").args(["-c", statements]).arg(file)).ends_with("\nlearn\n"));
    }
}

#[test]
fn a_submission_is_refused_if_the_competition_would_and_nothing_is_written() {
    let entry = "task mnist_a100\nparam words = 1210000\nmem x[words]; recv x\nmem y[10000]\n\
        for i in 0..10000 { y[i] = x[i] * random(1, i % 2000) }\nsend y";
    let folder = Folder::new();
    folder.write("large.rung", entry);
    let refusal = |arguments: &str| {
        let (status, json) = folder.json(&format!("lower large.rung --emit submission {arguments}"));
        assert_ne!(status, 0);
        json["error"]["message"].as_str().unwrap().to_owned()
    };
    let message = refusal("-o entry.py").replace(',', "");
    let sizes: Vec<u64> = message.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(sizes.len() == 3 && sizes[0] == sizes[1] + 20_480 && sizes[2] == 20_480, "{message}");
    assert!(refusal("-p words=1210001 -o entry.py").contains("has 1210000 input words"));
    assert!(refusal("-o large.rung").contains("would destroy it"));
    assert!(!folder.path("entry.py").exists());
}
