//! Tasks that users define in a YAML file.

use crate::common::{repository, rung_json};
use rung::tasks::{Evidence, Task};
use rung::{Cause, Entry, Terms};
use std::path::PathBuf;
use tempfile::TempDir;

const SUM: &str = "param n = 8\nmem x[n]; mem total = 0\ninput x\nfor i in 0..n { total += x[i] }\noutput total\n";
const TASK: &str = "name: total\nreference: total.rung\ninputs: {normal: [0, 1]}\ntolerance: 1e-5\n";

struct Folder(TempDir);

impl Folder {
    fn new(task: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("total.rung", SUM);
        folder.write("total.task.yaml", task);
        folder
    }

    fn write(&self, name: &str, text: &str) -> String {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name).display().to_string()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn task(&self) -> rung::Result<Task> {
        Task::open(self.path("total.task.yaml"))
    }
}

fn verdict(task: Task, name: &str, text: &str) -> rung::judge::Verdict {
    Entry::from_text(name, text, Terms { task: Some(task), ..Terms::default() }).unwrap().judge().unwrap()
}

#[test]
fn symmetry_is_proved_at_the_published_costs() {
    for (n, cost) in [(6, 20), (8, 29)] {
        let entry = Entry::open(repository(&format!("schedules/symmetry/pairs-{n}.yaml")), Terms::default()).unwrap();
        let verdict = entry.judge().unwrap();
        assert!(verdict.passed() && verdict.findings.evidence == Evidence::Proved);
        assert_eq!(verdict.cost(), cost.into());
    }
}

#[test]
fn a_trace_that_ignores_one_pair_fails_on_a_named_input() {
    let task = Task::open(repository("schedules/symmetry/six.task.yaml")).unwrap();
    let failure = verdict(task, "two.ir", "1,2,3,4,5,6\ncmp 1,1,6,eq\ncmp 2,2,5,eq\nand 1,1,2\n1").failure.unwrap();
    assert_eq!(failure.message, "output 0 is 1, and the reference gives 0");
    assert_eq!(failure.values, [("input".to_owned(), "0 0 1 0 0 0".to_owned())]);
}

#[test]
fn the_tolerance_admits_rounding_and_nothing_else() {
    let backwards = SUM.replace("x[i]", "x[n - 1 - i]");
    let task = Folder::new(TASK).task().unwrap();
    let passing = verdict(task, "a.rung", &backwards);
    assert!(passing.passed() && passing.findings.evidence == Evidence::Tested);
    for wrong in [SUM.replace("0..n", "1..n"), SUM.replace("x[i]", "x[i] * 0 / 0"), SUM.replace("n = 8", "n = 9")] {
        assert_eq!(verdict(task, "a.rung", &wrong).failure.unwrap().cause, Cause::Task, "{wrong}");
    }
    let exact = Folder::new(&TASK.replace("1e-5", "0")).task().unwrap();
    assert!(!verdict(exact, "a.rung", &backwards).passed() && verdict(exact, "a.rung", SUM).passed());
}

#[test]
fn the_hash_follows_the_terms_and_not_their_layout() {
    let name = |task: &str| Folder::new(task).task().unwrap().name();
    let plain = name(TASK);
    assert_eq!(
        name(&format!("\u{feff}# A note\n{TASK}description: Sums.\nparameters: {{n: 4 + 4}}\n").replace('\n', "\r\n")),
        plain
    );
    let changed =
        [TASK.replace("1e-5", "1e-4"), TASK.replace("normal", "uniform"), format!("{TASK}parameters: {{n: 9}}")];
    assert!(changed.iter().all(|task| name(task) != plain && name(task).starts_with("total@")));
    let folder = Folder::new(TASK);
    folder.write("total.rung", &SUM.replace("+=", "-="));
    assert_ne!(folder.task().unwrap().name(), plain);
}

#[test]
fn a_faulty_task_file_names_its_fault() {
    for (old, new, says) in [
        ("total.rung", "../total.rung", "no schedule"),
        ("total.rung", "linalg.rung", "no schedule"),
        ("name: total", "name: a|b", "a name has"),
        ("tolerance: 1e-5", "tolerance: -1", "`tolerance`"),
        ("tolerance: 1e-5", "tolerence: 1", "unknown field"),
        ("tolerance: 1e-5", "cases: 0", "`cases`"),
        ("tolerance: 1e-5", "version: 2", "version"),
        ("{normal: [0, 1]}", "{normal: [0, 0]}", "deviation"),
        ("{normal: [0, 1]}", "{integers: [3, 1]}", "ascend"),
        ("{normal: [0, 1]}", "{}", "needs one of"),
        ("{normal: [0, 1]}", "[{words: 3, normal: [0, 1]}, {words: 4, uniform: [0, 1]}]", "has 7 words"),
        ("{normal: [0, 1]}", "[{normal: [0, 1]}, {uniform: [0, 1]}]", "needs `words`"),
    ] {
        let error = Folder::new(&TASK.replace(old, new)).task().unwrap_err();
        assert!(error.message.contains(says), "{new}: {error}");
    }
}

#[test]
fn a_wrong_value_is_shown_on_its_own_line() {
    for line in ["machine: dolly", "version: 2", "parameters: {n: {a: 1}}", "inputs: {words: two}"] {
        let error = Folder::new(&format!("name: total\nreference: total.rung\n{line}\n")).task().unwrap_err();
        assert!(error.to_string().contains(&format!("3 | {line}")), "{error}");
    }
}

#[test]
fn a_board_keeps_tasks_apart_and_verifies_against_their_files() {
    let folder = Folder::new(TASK);
    let [log, report] = ["log.jsonl", "report"].map(|name| folder.path(name).display().to_string());
    let manifest = folder.write("entry.yaml", "schedule: total.rung\ntask: total.task.yaml\n");
    let looser = folder.write("looser.task.yaml", &TASK.replace("1e-5", "1e-3"));
    let (status, first) = rung_json(&["judge", &manifest, "--log", &log, "--report", &report]);
    assert_eq!(status, 0, "{first}");
    assert_eq!(rung_json(&["judge", &manifest, "--task", &looser, "--log", &log]).0, 0);
    let (status, board) = rung_json(&["board", &log, "--verify"]);
    assert_eq!((status, board["contests"].as_array().unwrap().len()), (0, 2), "{board}");
    assert_eq!(board["contests"][0]["entries"][0]["rank"], 1);

    folder.write("total.task.yaml", &TASK.replace("1e-5", "1"));
    let (status, board) = rung_json(&["board", &log, "--verify"]);
    assert_eq!((status, &board["flagged"]), (1, &1.into()));
    assert_eq!(rung_json(&["judge", &format!("{report}/source/entry.yaml")]).1["task"], first["task"]);
}
